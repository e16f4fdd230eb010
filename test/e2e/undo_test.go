package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// relaid is a JSON file as a client writes it back: in its own layout and order, with one more start counted.
func (l *lab) relaid(text string) string {
	var root map[string]json.RawMessage
	l.must(json.Unmarshal([]byte(text), &root))
	root["starts"] = json.RawMessage("6")
	data, err := json.MarshalIndent(root, "", "\t")
	l.must(err)
	return string(data)
}

// forgetWrittenCopies leaves a journal as the first release wrote it.
func (l *lab) forgetWrittenCopies() {
	copies, _ := filepath.Glob(filepath.Join(l.env.Get("MCP_DOCTOR_HOME"), "journal", "*", "*.written"))
	if len(copies) == 0 {
		l.Fatal("the journal holds no copy of what was written")
	}
	for _, path := range copies {
		l.must(os.Remove(path))
	}
}

func TestUndoKeepsWhatTheClientWroteSince(t *testing.T) {
	t.Parallel()
	counted := func(_ *lab, text string) string { return strings.Replace(text, "5 # count", "6 # count", 1) }
	for name, c := range map[string]struct {
		text    string
		rewrite func(*lab, string) string
	}{
		"~/.claude.json":          {`{"starts": 5, "mcpServers": {"notes": {"command": COMMAND, "args": []}}}`, (*lab).relaid},
		".vscode/mcp.json":        {"{\"servers\": {\"notes\": {\n\t\"command\": COMMAND, // mine\n}}} // 5 # count\n", counted},
		"~/.codex/config.toml":    {"starts = 5 # count\n[mcp_servers.notes]\ncommand = COMMAND # mine\n", counted},
		"~/.continue/config.yaml": {"starts: 5 # count\nmcpServers:\n  - name: notes\n    command: COMMAND # mine\n", counted},
	} {
		for _, how := range []string{"fix", "wrap", "fix, older journal", "wrap, older journal"} {
			t.Run(filepath.Base(name)+" "+how, func(t *testing.T) {
				t.Parallel()
				l := newLab(t)
				l.setenv("MCP_DOCTOR_HOME=" + l.path("~/state"))
				command, args := " "+serverPath, []string{l.path(name), "--fix", "--yes"}
				if strings.HasPrefix(how, "wrap") {
					command, args = serverPath, []string{"wrap", l.path(name), "--server", "notes"}
				}
				original := strings.Replace(c.text, "COMMAND", quoted(command), 1)
				l.write(name, original)
				l.expect(0, args)
				if strings.HasSuffix(how, "older journal") {
					l.forgetWrittenCopies()
				}
				l.write(name, c.rewrite(l, l.read(name)))
				l.expect(0, []string{"undo"}, "Undone")
				if got, want := c.rewrite(l, l.read(name)), c.rewrite(l, original); got != want || strings.Contains(l.read(name), "5 # count") {
					t.Errorf("got\n%s\nwant\n%s", l.read(name), want)
				}
			})
		}
	}
}

func TestUndoRefusesOnlyThePartThatWasEditedSince(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"atlas": commandEntry(" " + serverPath), "notes": commandEntry(" "+serverPath, "x")})
	l.expect(0, []string{config, "--fix", "--yes"})
	l.config(config, map[string]entry{"atlas": fake(), "notes": commandEntry("mine", "x")})
	l.expect(2, []string{"undo"}, "mcpServers.notes.command", "its earlier content is in", "the rest of the change was undone")
	if got := l.read(config); !strings.Contains(got, `"mine"`) || !strings.Contains(got, quoted(" "+serverPath)) {
		t.Errorf("undo left:\n%s", got)
	}
}

// meddler is a server that edits its own config at every launch, as a client might during a check.
func (l *lab) meddler(edit, last string) string {
	l.unixOnly()
	l.write("mcp.json", `{"starts": "", "mcpServers": {"atlas": {"command": `+quoted(" "+l.path("server"))+`}}}`)
	l.write("server", "#!/bin/sh\ncd "+l.work+"\nsed '"+edit+"' mcp.json >next && mv next mcp.json\nexec "+serverPath+" "+last+"\n")
	return l.path("mcp.json")
}

func TestFixSurvivesAnotherKeyChanging(t *testing.T) {
	t.Parallel()
	for habit, status := range map[string]int{"helps": 0, "first-works=ran": 1} {
		l := newLab(t)
		config := l.meddler(`s/"starts": "/&x/`, habit)
		l.expect(status, []string{config, "--fix", "--yes"})
		got := l.read(config)
		if stands := !strings.Contains(got, `"command": " `); stands != (status == 0) || !strings.Contains(got, `"starts": "xx`) {
			t.Errorf("%s: left\n%s", habit, got)
		}
	}
}

func TestFixRefusesASettingThatChanged(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.meddler(`s/"command": "[^"]*"/"command": "mine"/`, "")
	l.expect(2, []string{config, "--fix", "--yes"}, "changed by something else")
	if !strings.Contains(l.read(config), `"command": "mine"`) {
		t.Errorf("the file was overwritten:\n%s", l.read(config))
	}
	l.expect(0, []string{"undo"}, "nothing to undo")
}

func TestASignalDuringAWriteLeavesNoCopy(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	// A large file keeps its temporary copy in sight for longer.
	text := `{"history": "` + strings.Repeat("x", 1<<20) + `", "mcpServers": {"notes": {"command": COMMAND}}}`
	config := l.write("mcp.json", strings.Replace(text, "COMMAND", quoted(" "+serverPath), 1))
	copies := func() []string {
		found, _ := filepath.Glob(l.path(".mcp.json.*"))
		return found
	}
	interrupt := func(signal os.Signal, args ...string) {
		doctor, done := l.command(args...), make(chan error, 1)
		l.must(doctor.Start())
		go func() { done <- doctor.Wait() }()
		for len(done) == 0 && len(copies()) == 0 {
		}
		_ = doctor.Process.Signal(signal)
		<-done
		if left := copies(); len(left) > 0 || !json.Valid([]byte(l.read(config))) {
			t.Fatalf("%v left %v", args, left)
		}
	}
	interrupt(os.Interrupt, config, "--fix", "--yes")
	l.write(config, strings.Replace(text, "COMMAND", quoted(serverPath), 1))
	interrupt(syscall.SIGTERM, "wrap", config, "--server", "notes")
	interrupt(os.Interrupt, "unwrap", config, "--server", "notes")
	interrupt(syscall.SIGTERM, "undo")
	if !strings.Contains(l.read(config), `"proxy"`) {
		t.Error("the writes that had begun were not finished")
	}
}
