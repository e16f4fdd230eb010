package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// Both are in the files that the real clients wrote, as a call's argument and as its result.
const (
	loggedArgument = "oat milk for Robin"
	loggedResult   = "the safe is behind the painting"
)

const claudeTranscript = "claude-code/transcript.jsonl"

var claudeLogs = placed("~/.cache/claude-cli-nodejs/project/mcp-logs-")

var loggedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

func newLogLab(t *testing.T) *lab {
	t.Parallel()
	l := newLab(t)
	l.unixOnly() // Windows does not read TZ
	l.setenv("TZ=UTC", "GEMINI_CLI_TRUST_WORKSPACE=true")
	return l
}

// realLog gives a file that a real client wrote, as if it had been written in this lab, starting so long ago.
func (l *lab) realLog(name string, age time.Duration) string {
	l.Helper()
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join("..", "..", "internal", "clientlog", "testdata", name))
		l.must(err)
		return string(data)
	}
	// All of one client's files move by the same time.
	client, _, _ := strings.Cut(name, "/")
	first, err := time.Parse(time.RFC3339, loggedTime.FindString(read(client+"/transcript.jsonl")))
	l.must(err)
	shift := time.Since(first).Truncate(time.Minute) - age
	return loggedTime.ReplaceAllStringFunc(strings.ReplaceAll(read(name), "/home/sam", l.home), func(stamp string) string {
		at, _ := time.Parse(time.RFC3339, stamp)
		return at.Add(shift).Format(time.RFC3339Nano)
	})
}

func (l *lab) age(name string, age time.Duration) {
	l.Helper()
	l.must(os.Chtimes(l.path(name), time.Time{}, time.Now().Add(-age)))
}

// notesServer lists the tool that the logs are about.
func notesServer(habits ...string) entry {
	return fake(append(habits, `result=tools/list:{"tools":[{"name":"find","inputSchema":{"type":"object"}}]}`)...)
}

// oldConfig writes a config that has not changed since before any log.
func (l *lab) oldConfig(name string, servers map[string]entry) {
	l.Helper()
	l.config(name, servers)
	l.age(name, 30*24*time.Hour)
}

func (l *lab) useClaude(server, log string, age time.Duration) {
	l.Helper()
	text := l.realLog("claude-code/"+log+".jsonl", age)
	l.write(fmt.Sprintf("%s%s/%s.jsonl", claudeLogs, server, age), text)
	var first struct{ SessionID string }
	l.must(json.NewDecoder(strings.NewReader(text)).Decode(&first))
	l.write("~/.claude/projects/project/"+first.SessionID+".jsonl", l.realLog(claudeTranscript, age))
}

func (l *lab) expectVerdicts(want map[string]string, args ...string) output {
	l.Helper()
	result, out := l.diagnose(args...)
	if len(result.Servers) != len(want) {
		l.Fatalf("want %d servers, got %v", len(want), out)
	}
	for _, v := range result.Servers {
		if v.summary() != want[v.Name] {
			l.Errorf("%s: want %q, got %q: %+v", v.Name, want[v.Name], v.summary(), v.Findings)
		}
	}
	return out
}

func TestAPlainCheckWarnsOfWhatRealClientsLogged(t *testing.T) {
	const warns = "warning ready "
	calls := map[string]string{"works": "ok ready", "crashes": warns + "crashed", "hangs": warns + "call-timeout", "refuses": warns + "env-missing",
		"rejects": warns + "backend-unreachable", "malformed": warns + "result-invalid"}
	starts := map[string]string{"absent": warns + "command-not-found", "nostart": warns + "env-missing", "mute": warns + "no-reply",
		"badhello": warns + "initialize-invalid"}
	for client, c := range map[string]struct {
		config string
		files  map[string]string
		more   []map[string]string
	}{
		"claude-code": {"~/.claude.json", nil, []map[string]string{starts, {"garbles": warns + "stdout-noise", "oversized": warns + "tool-dropped"}}},
		"codex":       {"~/.codex/config.toml", map[string]string{"transcript.jsonl": "~/.codex/sessions/2026/01/02/rollout-1.jsonl"}, nil},
		"gemini": {"~/.gemini/settings.json", map[string]string{"transcript.jsonl": "~/.gemini/tmp/project/chats/session-1.jsonl"},
			[]map[string]string{{"misshapen": warns + "result-invalid"}}},
		"copilot": {"~/.copilot/mcp-config.json", map[string]string{"transcript.jsonl": "~/.copilot/session-state/1/events.jsonl",
			"process.log": "~/.copilot/logs/process-1-1.log"}, []map[string]string{starts}},
	} {
		t.Run(client, func(t *testing.T) {
			l := newLogLab(t)
			want, servers, toml := map[string]string{}, map[string]entry{}, ""
			for _, part := range append(c.more, calls) {
				for name, verdict := range part {
					want[name], servers[name] = verdict, notesServer()
					toml += fmt.Sprintf("[mcp_servers.%s]\ncommand = %q\nargs = [%q]\n", name, serverPath, notesServer().Args[0])
					if client == "claude-code" {
						l.useClaude(name, name, time.Hour)
					}
				}
			}
			l.config(c.config, servers)
			if client == "codex" {
				l.write(c.config, toml)
			}
			l.age(c.config, 2*time.Hour)
			for from, to := range c.files {
				l.write(to, l.realLog(client+"/"+from, time.Hour))
			}
			out := l.expectVerdicts(want, "--report", "report.md")
			for _, text := range []string{out.stdout, l.read("report.md")} {
				if strings.Contains(text, loggedArgument) || strings.Contains(text, loggedResult) {
					t.Errorf("part of the conversation got out:\n%s", text)
				}
			}
			if reopened := l.run("analyze", "report.md"); reopened.status != 0 || !strings.Contains(reopened.stdout, "[call-timeout]") {
				t.Errorf("the report does not open as it was: %v", reopened)
			}
		})
	}
}

func TestALoggedFailureBecomesHistory(t *testing.T) {
	const stands, history = "warning ready env-missing", "ok ready"
	servers := map[string]entry{"notes": notesServer()}
	mended := notesServer()
	mended.Env = map[string]string{"NOTES_API_KEY": "Vc39hTk8Ds52Ew"}
	backUp := func(l *lab) {
		l.config("~/.claude/backups/.claude.json.backup.1", servers)
		l.age("~/.claude/backups/.claude.json.backup.1", time.Hour)
	}
	for name, c := range map[string]struct {
		then       func(*lab)
		want, note string
	}{
		"nothing happens":      {func(*lab) {}, stands, ""},
		"the call works":       {func(l *lab) { l.useClaude("notes", "works", 10*time.Minute) }, history, "but it worked on"},
		"only a start works":   {func(l *lab) { l.useClaude("notes", "oversized", 10*time.Minute) }, "warning ready tool-dropped env-missing", ""},
		"the entry changes":    {func(l *lab) { backUp(l); l.config("~/.claude.json", map[string]entry{"notes": mended}) }, history, "the entry has changed since"},
		"the client rewrites":  {func(l *lab) { backUp(l); l.config("~/.claude.json", servers) }, stands, ""},
		"no backup, same lack": {func(l *lab) { l.config("~/.claude.json", servers) }, stands, ""},
		"the tool is gone":     {func(l *lab) { l.oldConfig("~/.claude.json", map[string]entry{"notes": fake()}) }, history, ""},
		"a week passes": {func(l *lab) {
			l.write(claudeLogs+"notes/1h0m0s.jsonl", l.realLog("claude-code/refuses.jsonl", 8*24*time.Hour))
		}, history, ""},
		"the log is damaged": {func(l *lab) { l.write(claudeLogs+"notes/1h0m0s.jsonl", "\x00\x01 not a log") }, history, "its format is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLogLab(t)
			l.oldConfig("~/.claude.json", servers)
			l.useClaude("notes", "refuses", time.Hour)
			c.then(l)
			l.expectVerdicts(map[string]string{"notes": c.want})
			if c.note != "" {
				l.expect(0, []string{"--verbose"}, c.note)
			}
		})
	}
}

func TestAnotherProjectsServerOfTheSameNameIsNotBlamed(t *testing.T) {
	l := newLogLab(t)
	l.oldConfig("~/.claude.json", map[string]entry{"notes": notesServer()})
	l.write(claudeLogs+"notes/1.jsonl", strings.ReplaceAll(l.realLog("claude-code/nostart.jsonl", time.Hour), l.work, l.path("~/shop")))
	l.write("~/shop/README", "")
	l.expect(0, nil, "it ran in ~/shop, and ours in ~/project")
	l.config("~/shop/.mcp.json", map[string]entry{"notes": fake("exit=1")})
	l.expectVerdicts(map[string]string{"notes": "ok ready"})
}

func TestOurLaunchWorksWhereTheClientsFailed(t *testing.T) {
	l := newLogLab(t)
	l.setenv("NOTES_TOKEN=Zn15bQr7Jk83Ux")
	l.must(os.Symlink(serverPath, filepath.Join(l.bin, "notes-server")))
	l.oldConfig("~/.claude.json", map[string]entry{"nostart": notesServer(), "absent": {Command: "notes-server"}, "mute": notesServer()})
	for _, name := range []string{"nostart", "absent", "mute"} {
		l.useClaude(name, name, time.Hour)
	}
	out := l.run()
	for _, text := range []string{"our own launch works", "our launch has NOTES_TOKEN", "our launch finds it at ~", "ours was ready in"} {
		if !strings.Contains(strings.Join(strings.Fields(out.stdout), " "), text) {
			t.Errorf("the output lacks %q: %v", text, out)
		}
	}
}

func TestReplayLastRecoversWhatTheClientDropped(t *testing.T) {
	l := newLogLab(t)
	l.oldConfig("~/.claude.json", map[string]entry{"crashes": notesServer("dies-on=tools/call:ModuleNotFoundError: No module named 'yaml'"),
		"refuses": notesServer(`result=tools/call:{"content":[{"type":"text","text":"\u0074` + loggedResult[1:] + `"}]}`), "works": notesServer()})
	for _, name := range []string{"crashes", "refuses", "works"} {
		l.useClaude(name, name, time.Hour)
	}
	for name, want := range map[string]string{"crashes": "failed tools/call module-missing", "refuses": "ok ready"} {
		out := l.expectVerdicts(map[string]string{name: want}, "--server", name, "--replay", "last", "--yes")
		if strings.Contains(out.stdout, loggedArgument) || strings.Contains(out.stdout, loggedResult) {
			t.Errorf("%s: part of the conversation got out", name)
		}
	}
	l.expect(2, []string{"--server", "crashes", "--replay", "last"}, loggedArgument, "--yes")
	l.expect(2, []string{"--server", "works", "--replay", "last", "--yes"}, "no failed call")
}

func TestAnErrorThatEchoesItsArgumentIsCleansed(t *testing.T) {
	l := newLogLab(t)
	l.oldConfig("~/.claude.json", map[string]entry{"refuses": notesServer()})
	l.useClaude("refuses", "refuses", time.Hour)
	log := claudeLogs + "refuses/1h0m0s.jsonl"
	l.write(log, strings.ReplaceAll(l.read(log), "NOTES_API_KEY is not set", "no note about "+loggedArgument))
	if _, out := l.diagnose(); strings.Contains(out.stdout, loggedArgument) || !strings.Contains(out.stdout, "no note about [argument]") {
		t.Errorf("%v", out)
	}
}

func TestAReplayKeepsAnEchoedArgumentOutOfJSON(t *testing.T) {
	l := newLogLab(t)
	echo := `result=tools/call:{"isError":true,"content":[{"type":"text","text":"no note about \u006f` + loggedArgument[1:] + `"}]}`
	l.oldConfig("~/.claude.json", map[string]entry{"refuses": notesServer(echo)})
	l.useClaude("refuses", "refuses", time.Hour)
	result, out := l.diagnose("--replay", "last", "--yes")
	if strings.Contains(out.stdout, loggedArgument) || !strings.Contains(result.Servers[0].Findings[0].Message, "no note about [argument]") {
		t.Errorf("%+v", result.Servers[0].Findings)
	}
}

func TestAServerWithSealedSecretsIsJudgedByItsLog(t *testing.T) {
	l := newLogLab(t)
	manifest := placed("~/.config/Claude/Claude Extensions/kit/manifest.json")
	l.write(manifest, `{"name": "kit", "user_config": {"key": {}}, "server": {"mcp_config": {"command": "kit", "env": {"KEY": "${user_config.key}"}}}}`)
	l.age(manifest, 2*time.Hour)
	l.write(placed("~/.config/Claude/Claude Extensions Settings/kit.json"), `{"isEnabled": true, "userConfig": {"key": "__encrypted__:abc"}}`)
	line := time.Now().UTC().Add(-time.Hour).Format(time.RFC3339) + " [kit] [info] "
	asked := line + "Initializing server...\n" + line + `Message from client: method="initialize" id=0` + "\n"
	for end, want := range map[string]string{
		"": "skipped config",
		line + "Message from server: id=0 result":                                         "ok ready",
		"Error: connect ECONNREFUSED 127.0.0.1:5432\n" + line + "Server transport closed": "failed initialize backend-unreachable",
	} {
		l.write(placed("~/.config/Claude/logs/mcp-server-kit.log"), asked+end)
		l.expectVerdicts(map[string]string{"kit": want})
	}
}

func TestArgumentsThatALogLeavesOutAreNotTakenToBeMissing(t *testing.T) {
	l := newLogLab(t)
	const line = "2026-10-01T09:00:00.000Z [notes] [info] "
	l.write("notes.log", line+"Using MCP server command: /usr/bin/npx with path: {\n}\nnpm error code E404\n"+
		"npm error 404 Not Found - GET https://registry.example/nope - Not found\n"+line+"Server transport closed\n")
	l.expectVerdicts(map[string]string{"notes": "failed initialize package-not-found"}, "analyze", "notes.log")
}

func TestAPlainCheckWarnsOfAFailedCallInARecording(t *testing.T) {
	l := newLogLab(t)
	server := notesServer("refuses=tools/call:NOTES_API_KEY is not set")
	proxy := l.command(slices.Concat([]string{"proxy", "--server", "notes", "--", server.Command}, server.Args)...)
	proxy.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/list"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"find","arguments":{}}}
`)
	l.finish(proxy)
	config := l.config("servers.json", map[string]entry{"notes": server})
	l.expectVerdicts(map[string]string{"notes": "warning ready env-missing"}, config)
	server.Env = map[string]string{"NOTES_API_KEY": "Vc39hTk8Ds52Ew"}
	l.config("servers.json", map[string]entry{"notes": server})
	l.expectVerdicts(map[string]string{"notes": "ok ready"}, config)
}

func TestTheLogsOfDesktopApps(t *testing.T) {
	l := newLogLab(t)
	at := time.Now().UTC().Add(-time.Hour)
	lines := func(prefix string, texts ...string) string { return prefix + strings.Join(texts, "\n"+prefix) + "\n" }
	desktop, editor := at.Format(time.RFC3339)+" [desktop] [info] ", at.Format("2006-01-02 15:04:05.000 ")
	const missing = "ModuleNotFoundError: No module named 'yaml'"
	logs := map[string]string{
		placed("~/.config/Claude/logs/mcp-server-desktop.log"): lines(desktop, "Initializing server...", `Message from client: method="initialize" id=0`+"\n"+missing,
			"Server transport closed unexpectedly, this is likely due to the process exiting early."),
		placed("~/.config/Cursor/logs/1/mcp-server-user-cursor.log"): lines(editor, "[info] [V2 FSM] connection:connect_start", "[error] "+missing,
			"[warning] Connection failed: MCP error -32000: Connection closed"),
		placed("~/.config/Code/logs/1/window1/mcpServer.mcp.config.usrlocal.vscode.log"): lines(editor, "[info] Starting server vscode",
			"[warning] [server stderr] "+missing, "[info] Connection state: Error Process exited with code 1"),
	}
	l.oldConfig(placed("~/.config/Claude/claude_desktop_config.json"), map[string]entry{"desktop": fake()})
	l.oldConfig("~/.cursor/mcp.json", map[string]entry{"cursor": fake()})
	l.write(placed("~/.config/Code/User/mcp.json"), fmt.Sprintf(`{"servers": {"vscode": {"command": %q}}}`, serverPath))
	l.age(placed("~/.config/Code/User/mcp.json"), 2*time.Hour)
	for path, text := range logs {
		l.write(path, text)
		// As a user attaches it: under another name, and saved again by Notepad.
		l.write("attached.txt", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
		if result, out := l.diagnose("analyze", "attached.txt"); out.status != 1 || result.Servers[0].summary() != "failed initialize module-missing" {
			t.Errorf("%s: %v", path, out)
		}
	}
	const want = "warning ready module-missing"
	l.expectVerdicts(map[string]string{"desktop": want, "cursor": want, "vscode": want})
}

func TestAnalyzeOpensEveryFileOfARealClient(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	paths, _ := filepath.Glob(filepath.Join("..", "..", "internal", "clientlog", "testdata", "*", "*"))
	if len(paths) == 0 {
		t.Fatal("there are no files")
	}
	for _, path := range paths {
		path, err := filepath.Abs(path)
		l.must(err)
		out := l.run("analyze", path, "--json")
		harmless := slices.Contains([]string{"works.jsonl", "misshapen.jsonl", "oversized.jsonl"}, filepath.Base(path))
		if out.status != map[bool]int{true: 0, false: 1}[harmless] || strings.Contains(out.stdout, loggedArgument) || strings.Contains(out.stdout, loggedResult) {
			t.Errorf("%s: %v", path, out)
		}
	}
}

func TestExplainTakesAClientsWords(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	for code, args := range map[string][]string{
		"env-missing":                {"MCP error -32000: Connection closed"},
		"command-not-on-client-path": {"Error:", "spawn", "npx", "ENOENT"},
		"stdout-buffered":            {"-32001"},
		"call-timeout":               {"--", "-32001"},
		"stdout-noise":               {`Unexpected token 'S', "Starting"... is not valid JSON`},
		"module-missing":             {"ModuleNotFoundError: No module named 'yaml'"},
	} {
		l.expect(0, append([]string{"explain"}, args...), code)
	}
	l.expect(2, []string{"explain", "good morning"}, "mcp-doctor explain lists")
	l.expect(0, []string{"explain", "--help"}, "Usage")
}
