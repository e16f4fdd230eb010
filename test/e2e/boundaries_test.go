package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// shellServer runs some lines of sh, and then becomes a healthy server. Each launch leaves its variables in ~/seen.
func (l *lab) shellServer(lines string) entry {
	l.unixOnly()
	return commandEntry(l.write("~/tools/notes/serve", fmt.Sprintf("#!/bin/sh\n{ echo launch; env; pwd; } >>%s\n%s\nexec %s\n", l.path("~/seen"), lines, serverPath)))
}

func (l *lab) launches() int { return strings.Count(l.read("~/seen"), "launch\n") }

func (l *lab) checkAs(client string, server entry, flags ...string) verdict {
	l.Helper()
	result, _ := l.diagnose(append([]string{l.config("mcp.json", map[string]entry{"notes": server}), "--client", client}, flags...)...)
	if saved := len(result.Servers[0].Case.Launches); saved != l.launches() {
		l.Errorf("%d launches are saved, of %d", saved, l.launches())
	}
	return result.Servers[0]
}

func TestARunningCopyStopsAllExperiments(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ holds, want, names string }{
		"a lock, in unknown words":  {`exec 9>notes.db; flock -n 9 || { echo besetzt >&2; exit 1; }`, "warning initialize already-running", "notes.db"},
		"a lock that is waited for": {`exec 9>notes.db; flock 9`, "warning initialize already-running", "notes.db"},
		"a pid file":                {`[ -e notes.pid ] && exit 1; echo $$ >notes.pid`, "warning initialize already-running", "notes.pid"},
		"a folder as a lock":        {`mkdir held 2>/dev/null || { echo "another instance is running" >&2; exit 1; }`, "warning initialize already-running", "pid"},
		"an unrelated crash":        {`exec 9>notes.db; flock -n 9 || { echo "TypeError: x is not a function" >&2; exit 1; }`, "failed initialize crashed", ""},
		"an empty lock":             {`mkdir notes.lock 2>/dev/null || { echo kaputt >&2; exit 1; }`, "warning initialize already-running", "notes.lock"},
		"a locked account":          {`exec 9>notes.db; flock -n 9 || { echo "Error: account is locked" >&2; exit 1; }`, "failed initialize credentials-rejected", ""},
		"nothing held":              {`mkdir once 2>/dev/null || { echo kaputt >&2; exit 1; }`, "failed initialize crashed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.linuxOnly()
			server := l.shellServer(test.holds + "\n: >ready\n" + serverPath + "; exit")
			l.runCopy(server)
			l.write("~/seen", "")
			l.write("~/tools/notes/.env", "")

			got := l.checkAs("generic", server, "--timeout", "2s")
			if got.summary() != test.want || !strings.Contains(got.Findings[0].Message, test.names) || got.Findings[0].Fix != "" {
				t.Errorf("%s: %+v", got.summary(), got.Findings)
			}
			if got.Status == "warning" && l.launches() != 1 || strings.Contains(l.read("~/seen"), "\n"+l.path("~/tools/notes")+"\n") {
				t.Errorf("it was started %d times: %+v", l.launches(), got.Case.Launches)
			}
		})
	}
}

// runCopy starts a server as its client would have, and waits until it has made the file "ready".
func (l *lab) runCopy(server entry) {
	own := exec.Command(server.Command, server.Args...)
	own.Env, own.Dir = l.env.Vars, l.work
	stdin, err := own.StdinPipe()
	l.must(err)
	l.must(own.Start())
	l.Cleanup(func() { stdin.Close(); _ = own.Wait() })
	l.waitUntil("the copy is up", func() bool { _, err := os.Stat(l.path("ready")); return err == nil })
}

func TestACopyIsKnownUnderAnotherCommandLine(t *testing.T) {
	t.Parallel()
	const listens = `require("net").createServer().listen("atlas.sock", () => require("fs").writeFileSync("ready", "")).unref();`
	for name, build := range map[string]func(*lab) entry{
		"a title": func(l *lab) entry { return node(`process.title = "atlas ` + l.closedPort() + `";` + listens)(l) },
		"a wrapper": func(l *lab) entry {
			node(listens)(l)
			return commandEntry(l.write("run.sh", "#!/bin/sh\nexec node app/atlas.js"))
		},
		"npm start": func(l *lab) entry {
			l.need("npm")
			node(listens)(l)
			l.write("package.json", `{"scripts": {"start": "node app/atlas.js"}}`)
			return commandEntry("npm", "--silent", "--no-update-notifier", "start")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.linuxOnly()
			server := build(l)
			l.runCopy(server)
			l.expect(0, []string{l.config("mcp.json", map[string]entry{"atlas": server})}, "[already-running]", "atlas.sock")
		})
	}
}

func TestWhatTheLoginShellLeavesIsNotTheServers(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.setenv("SHELL=" + l.write("~/shell", "#!/bin/sh\n: >~/ran\nsleep 30 >/dev/null 2>&1 &\nenv"))
	l.expect(0, []string{l.config("mcp.json", map[string]entry{"atlas": fake()}), "--client", desktop, "--fail-on", "warning"})
	if _, err := os.Stat(l.path("~/ran")); err != nil {
		t.Error(err)
	}
}

func TestVariablesThatAreAskedForInTurnAreAllNamed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("NOTES_TOKEN=Qm4"+"Zt61VbJd82k", "NOTES_TEAM_ID=T04AB7")
	server := l.shellServer(`: "${NOTES_TOKEN?}" "${NOTES_TEAM_ID?}"`)
	if got := l.checkAs(desktop, server); !strings.Contains(got.Findings[0].Message, "NOTES_TOKEN and NOTES_TEAM_ID") {
		t.Errorf("%+v", got.Findings)
	}
}

func TestStartingAfreshProvesNothing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"XDG_DATA_HOME", "NOTES_DIR"} {
		l := newLab(t)
		l.setenv(name + "=" + l.bin)
		server := l.shellServer(`[ -n "$` + name + `" ] || { echo "database disk image is malformed" >&2; exit 1; }`)
		if got := l.checkAs(desktop, server); strings.Contains(got.summary(), "env-missing") {
			t.Errorf("%s: %+v", name, got.Findings)
		}
	}
	for want, lines := range map[string]string{
		"failed initialize crashed":     `[ ! -e "${NOTES_STORE:-$HOME}/.notes" ] || { echo kaputt >&2; exit 1; }`,
		"failed initialize env-missing": `[ -n "$NOTES_STORE" ] || { echo kaputt >&2; exit 1; }`,
	} {
		l := newLab(t)
		l.setenv("NOTES_STORE=" + l.work)
		l.write("~/.notes", "")
		if got := l.checkAs(desktop, l.shellServer(lines)); got.summary() != want {
			t.Errorf("want %s: %+v", want, got.Findings)
		}
	}
}

func TestAFolderThatOnlyLacksTheDataIsNoCure(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server := l.shellServer(`[ ! -e notes.json ] || { echo kaputt >&2; exit 1; }`)
	l.write("notes.json", "{}")
	l.write("~/tools/notes/.env", "")
	if got := l.checkAs("generic", server); got.summary() != "failed initialize crashed" || !strings.Contains(fmt.Sprint(got.Findings), "what it has stored") {
		t.Errorf("%s: %+v", got.summary(), got.Findings)
	}
}

func TestWithheldValuesStayWithheld(t *testing.T) {
	t.Parallel()
	values := map[string]string{"CLOUD_SECRET": "Qm4" + "Zt61VbJd82k", "DATABASE_URL": "postgres://prod-db.invalid/app", "AWS_PROFILE": "production", "NOTES_HOST": "live.invalid"}
	for name, test := range map[string]struct {
		lines, want, names string
		flags              []string
	}{
		"an unrelated crash":     {lines: "exit 3", want: "failed initialize crashed"},
		"a name that is needed":  {lines: `[ -n "$DATABASE_URL" ] || exit 1`, want: "failed initialize env-missing", names: "DATABASE_URL"},
		"a value that is tested": {lines: `[ -n "$NOTES_HOST" ] || { echo one >&2; exit 1; }; echo two >&2; exit 1`, want: "failed initialize env-missing", names: "--share-env"},
		"with --share-env":       {lines: `[ "$AWS_PROFILE" = production ] || exit 1`, want: "failed initialize env-missing", names: "AWS_PROFILE", flags: []string{"--share-env"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			for name, value := range values {
				l.setenv(name + "=" + value)
			}
			got := l.checkAs(desktop, l.shellServer(test.lines), test.flags...)
			if got.summary() != test.want || !strings.Contains(fmt.Sprint(got.Findings), test.names) {
				t.Errorf("%s: %+v", got.summary(), got.Findings)
			}
			seen := l.read("~/seen")
			for name, value := range values {
				if strings.Contains(seen, value) != (test.flags != nil) {
					t.Errorf("%s: given %v", name, test.flags == nil)
				}
			}
			l.holds(seen, "LANG=C.UTF-8")
		})
	}
}

func TestAnotherFolderNeedsAReason(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ file, lines, want string }{
		"none":                        {"~/tools/notes/notes.log", "exit 3", "failed initialize crashed"},
		"a .env":                      {"~/tools/notes/.env", "[ -e .env ] || exit 3", "failed initialize wrong-cwd"},
		"a file that the error names": {"data/notes.json", `[ -e data/notes.json ] || { echo "Fehler: $PWD/data/notes.json" >&2; exit 3; }`, "failed initialize wrong-cwd"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.write(test.file, "")
			got := l.checkAs(desktop, l.shellServer(test.lines))
			if moved := strings.Contains(l.read("~/seen"), "PWD="+l.home); got.summary() != test.want || moved != (name != "none") {
				t.Errorf("%s, moved %v: %+v", got.summary(), moved, got.Findings)
			}
		})
	}
}

func TestWhatMayOpenABrowserIsStartedOnce(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string]string{
		"it says so":         `echo "Opening your browser..." >&2; exit 1`,
		"it prints the link": `echo "https://accounts.invalid/authorize?client_id=7" >&2; exit 1`,
		"it runs the opener": `"$HOME/xdg-open" 3; exit 1`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			server := l.shellServer(lines)
			l.write("~/xdg-open", "#!/bin/sh\nsleep $1\n")
			other := server
			other.Env = map[string]string{"AREA": "north"}
			l.diagnose(l.config("mcp.json", map[string]entry{"notes": server, "same": other, "healthy": fake()}), "--client", desktop)
			if l.launches() != 1 {
				t.Errorf("it was started %d times", l.launches())
			}
		})
	}
}

func TestAnOldRecordingDoesNotFaultAMendedPath(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.install("~/tools/atlas")
	config := l.config("~/.claude.json", map[string]entry{"notes": fake("needs-program=atlas")})
	l.expect(0, []string{"wrap", config, "--server", "notes"})
	wrapped := l.asClient(config)
	wrapped.leave()
	l.expect(0, []string{"unwrap", config, "--server", "notes"})
	if result, _ := l.diagnose(config); result.Servers[0].Status != "failed" {
		t.Fatalf("before the PATH is mended: %s", result.Servers[0].summary())
	}
	l.setenv("PATH=" + l.env.Get("PATH") + string(os.PathListSeparator) + l.path("~/tools"))
	if result, _ := l.diagnose(config); result.Servers[0].summary() != "ok ready" {
		t.Errorf("%+v", result.Servers[0].Findings)
	}
}
