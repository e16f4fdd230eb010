package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/platform"
)

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestWrapAndUnwrapRestoreTheFile(t *testing.T) {
	t.Parallel()
	server := quoted(serverPath)
	for name, text := range map[string]string{
		".cursor/mcp.json":     `{"mcpServers": {"notes": {"command": ` + server + `}, "other": {"command": ` + server + `}}}`,
		".vscode/mcp.json":     "{\r\n\t// mine\r\n\t\"servers\": {\"notes\": {\r\n\t\t\"command\": " + server + ",\r\n\t\t\"args\": [\"--\", \"a b\",], // why\r\n\t}}\r\n}",
		"mcp.json":             `{"mcpServers":{"notes":{"args":[],"command":` + server + `}}}` + "\n",
		"~/.codex/config.toml": "model = \"x\"\n\n[mcp_servers.notes] # mine\ncommand = " + server + "\nargs = ['a']\n",
		"opencode.json":        `{"mcp": {"notes": {"type": "local", "command": [` + server + `, "a"]}}}`,
	} {
		l := newLab(t)
		path := l.write(name, text)
		l.expect(0, []string{"wrap", path, "--server", "notes", "--dry-run"}, "Nothing was changed")
		l.expect(0, []string{"unwrap", path, "--server", "notes"}, "not wrapped")
		l.expect(0, []string{"wrap", path, "--server", "notes"}, "notes is wrapped")
		wrapped := l.read(name)
		result, out := l.diagnose(path, "--server", "notes")
		if s := result.Servers[0]; s.Status != "ok" || s.Case.Launch.Argv[0] != serverPath || !platform.SameFile(s.Case.Server.Proxy[0], doctorPath) {
			t.Errorf("%s: %v", name, out)
		}
		if l.expect(0, []string{"wrap", path, "--server", "notes"}, "wrapped already"); l.read(name) != wrapped {
			t.Errorf("%s: a second wrap changed it", name)
		}
		for _, step := range []struct {
			args []string
			want string
		}{{[]string{"unwrap", path, "--server", "notes"}, text}, {[]string{"undo"}, wrapped}, {[]string{"undo"}, text}} {
			if l.expect(0, step.args); l.read(name) != step.want {
				t.Errorf("%s after %v:\n%s", name, step.args, l.read(name))
			}
		}
	}
}

func TestWrapFindsTheServerOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.config("~/.cursor/mcp.json", map[string]entry{"notes": fake(), "twice": fake(), "web": {URL: "http://127.0.0.1:1/mcp"}})
	l.config("~/.gemini/settings.json", map[string]entry{"twice": fake()})
	l.write("broken.json", `{"mcpServers": {`)
	before := l.read("~/.cursor/mcp.json")
	for args, want := range map[string]string{
		"": "notes, twice, web", "--server none": "no server called", "--server twice": "add --client", "--server web": "remote server",
		"broken.json --server notes": "mended first", "--server notes -- --slow soon": "give a time", "--server notes -- npx": "only flags",
		"--server notes -- --log-dir logs": "full path",
	} {
		l.expect(2, strings.Fields("wrap "+args), want)
	}
	temporary := l.install(filepath.Join(l.env.Get("TMPDIR"), "go-build1", "x"))
	temporary = filepath.Join(filepath.Dir(temporary), exe("mcp-doctor"))
	l.must(copyProgram(doctorPath, temporary))
	command := l.command("wrap", "--server", "notes")
	command.Path = temporary
	if out := l.finish(command); out.status != 2 || !strings.Contains(out.stderr, "temporary folder") || l.read("~/.cursor/mcp.json") != before {
		t.Error(out)
	}
	l.expect(0, strings.Fields("wrap --server twice --client gemini -- --slow 2s"), `"--slow"`)
	l.expect(0, strings.Fields("unwrap --server twice"), "unwrapped")
}

func TestAWrappedEntryWhoseProxyIsGone(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.config("mcp.json", map[string]entry{"notes": commandEntry(l.path(exe("old/mcp-doctor")), "proxy", "--live", "--", serverPath)})
	l.expect(1, []string{"mcp.json"}, "no longer there", "command-not-found")
	l.expect(0, []string{"wrap", "mcp.json", "--server", "notes"}, "is wrapped")
	l.expect(0, []string{"mcp.json"})
	l.holds(l.read("mcp.json"), "--live")
}

func TestAnalyzeKnowsAWrappedEntrysPlaceholder(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	notes := fake("stderr=not allowed", "exit=1")
	notes.Env = map[string]string{"NOTES_KEY": "YOUR_API_KEY"}
	l.config("mcp.json", map[string]entry{"notes": notes})
	l.expect(0, []string{"wrap", "mcp.json", "--server", "notes"})
	l.asClient("mcp.json").wait()
	l.expect(1, []string{"analyze"}, "NOTES_KEY still holds an example value", "--server notes")
}

// asClient starts a wrapped entry as a client would that adds these variables, in the folder "workspace".
func (l *lab) asClient(config string, more ...string) *talk {
	l.Helper()
	var file struct{ McpServers map[string]entry }
	l.must(json.Unmarshal([]byte(l.read(config)), &file))
	notes := file.McpServers["notes"]
	command := exec.Command(notes.Command, notes.Args...)
	env := l.env.Without("MCP_DOCTOR_HOME").With(more...)
	for name, value := range notes.Env {
		env = env.With(name + "=" + value)
	}
	command.Env, command.Dir = env.Vars, filepath.Dir(l.write("~/workspace/file", ""))
	return l.talk(command)
}

func TestACheckUsesARecordingOfTheSameEntryAndClient(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("MCP_DOCTOR_HOME=" + l.path("~/state"))
	phrase, token := "open "+"sesame 4711", "Jq8"+"zK2mVx91LbT5wRn7"
	notes := fake("needs-env=NODE_FROM_CLIENT", "needs-file=file", "needs-env=PHRASE", "echo")
	notes.Env = map[string]string{"PHRASE": phrase, "PORT": "80"}
	const config = "~/.cursor/mcp.json"
	l.config(config, map[string]entry{"notes": notes})
	l.expect(0, []string{"wrap", "--server", "notes"})
	wrapped := l.read(config)
	check := func(why string, want evidence.Source) verdict {
		t.Helper()
		result, out := l.diagnose("--no-experiments")
		if s := result.Servers[0]; s.Case.Launch.Source != want || (s.Status == "ok") != (want == evidence.Recorded) {
			t.Fatalf("%s: %v", why, out)
		}
		return result.Servers[0]
	}
	for _, other := range []string{"claude-ai", "inspector-cli"} {
		l.asClient(config, "NODE_FROM_CLIENT=1").greet(other).leave()
		check("under "+other, evidence.Modelled)
	}
	l.asClient(config, "NODE_FROM_CLIENT=1", "SESSION_TOKEN="+token).greet("cursor-vscode").leave()
	if _, log, jsonl := l.newest(); strings.Contains(log+jsonl, phrase) {
		t.Errorf("the config's value is in the log:\n%s", log)
	}
	launch := check("under its own client", evidence.Recorded).Case.Launch
	if !slices.Equal(launch.Unknown, []string{"SESSION_TOKEN"}) || strings.Contains(strings.Join(launch.Env, " "), "SESSION_TOKEN") {
		t.Errorf("got %+v", launch)
	}
	l.expect(0, nil, "launch as recorded")
	for _, change := range [][2]string{{`"80"`, `"81"`}, {`"echo"`, `"other"`}, {",\n        \"PORT\": \"80\"", ""}} {
		l.write(config, strings.Replace(wrapped, change[0], change[1], 1))
		check("with "+change[0]+" changed", evidence.Modelled)
	}
	l.write(config, wrapped+"\n")
	check("with the rest of the file changed", evidence.Recorded)
}

func TestAMaskedVariableIsNotBlamedOnTheClient(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("NOTES_TOKEN=" + "Jq8" + "zK2mVx91LbT5wRn7")
	l.config("mcp.json", map[string]entry{"notes": fake("needs-env=NOTES_TOKEN")})
	l.expect(0, []string{"wrap", "mcp.json", "--server", "notes"})
	l.asClient("mcp.json").greet("test").leave()
	l.expect(0, []string{"mcp.json"}, "2 tools", "launch as recorded")
	l.env = l.env.Without("NOTES_TOKEN")
	if result, _ := l.diagnose("mcp.json"); result.Servers[0].Status != "warning" || !strings.Contains(result.Servers[0].Findings[0].Help, "analyze") {
		t.Errorf("%+v", result.Servers[0].Findings)
	}
}

// It runs alone: the proxy gives its look at the cache only a few seconds, so as not to hold up the client.
func TestProxyFixSetsOnlyADamagedFolderAside(t *testing.T) {
	l := newLab(t)
	server, modules := l.registry().installed()
	for name, value := range server.Env {
		l.setenv(name + "=" + value)
	}
	start := func(flags ...string) *talk {
		return l.talk(l.command(slices.Concat([]string{"proxy"}, flags, []string{"--", server.Command}, server.Args)...))
	}
	aside := func() int {
		found, _ := filepath.Glob(filepath.Dir(modules) + evidence.AsideMark + "*")
		return len(found)
	}
	if start("--fix").greet("test").leave(); aside() > 0 {
		t.Fatal("a healthy folder was set aside")
	}
	deleteMaps(l, modules)
	broken := start()
	broken.send(initializeLine("Roo Code"))
	broken.wait()
	if l.expect(1, []string{"analyze"}, "npx-cache-corrupt", "lacks lib/maps.js"); aside() > 0 {
		t.Fatal("it was set aside unasked")
	}
	start("--fix").greet("test").leave()
	if _, log, _ := l.newest(); aside() != 1 || !strings.Contains(log, "lib/maps.js: missing), so it was set aside") {
		t.Errorf("%d aside:\n%s", aside(), log)
	}
}

// useWithSDK lists a server's tools and makes these calls with the official client.
func (l *lab) useWithSDK(argv []string, calls []mcp.CallToolParams) (results []string) {
	l.Helper()
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.Dir = l.env.Vars, l.work
	ctx := context.Background()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	l.must(err)
	note := func(result any, err error) {
		data, _ := json.Marshal(result)
		if results = append(results, string(data)); err != nil {
			results = append(results, err.Error())
		}
	}
	note(session.InitializeResult(), nil)
	for _, call := range calls {
		note(session.CallTool(ctx, &call))
	}
	note(session.ListTools(ctx, nil))
	note(nil, session.Close())
	return results
}

func (l *lab) sameThroughTheProxy(argv []string, calls ...mcp.CallToolParams) {
	l.Helper()
	direct, through := l.useWithSDK(argv, calls), l.useWithSDK(append([]string{doctorPath, "proxy", "--"}, argv...), calls)
	if !reflect.DeepEqual(direct, through) {
		_, log, _ := l.newest()
		l.Errorf("directly:\n%.3000s\nthrough the proxy:\n%.3000s\n%s", direct, through, log[max(len(log)-2000, 0):])
	}
}

// It runs alone: under Wine, with other tests starting processes, the end of stdin can come later than the client waits.
func TestTheOfficialClientWorksThroughTheProxy(t *testing.T) {
	l := newLab(t)
	failing := mcp.CallToolParams{Name: "sync_notes"}
	l.sameThroughTheProxy([]string{doctorPath, "demo-traffic"}, mcp.CallToolParams{Name: "find_notes"}, failing, failing, mcp.CallToolParams{Name: "share_note"})
	l.expect(1, []string{"analyze"}, "tools/list ✓", "tools/call ✗", "SILENT-FAIL")
}

func TestServerEverythingWorksThroughTheProxy(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	script := os.Getenv("MCP_DOCTOR_TEST_EVERYTHING")
	if script == "" {
		t.Skip("set MCP_DOCTOR_TEST_EVERYTHING to dist/index.js of an installed @modelcontextprotocol/server-everything")
	}
	l.need("node")
	node, err := exec.LookPath("node")
	l.must(err)
	l.sameThroughTheProxy([]string{node, script},
		mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"message": strings.Repeat("é\n", 300000)}},
		mcp.CallToolParams{Name: "get-sum", Arguments: map[string]int{"a": 2, "b": 3}},
		mcp.CallToolParams{Name: "get-tiny-image", Arguments: map[string]int{}}, mcp.CallToolParams{Name: "no-such-tool"})
	l.expect(0, []string{"analyze"}, "SILENT-FAIL", "no-such-tool", "The server started and answered")
}
