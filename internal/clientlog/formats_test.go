package clientlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// summary puts all that is judged of a run on one line.
func summary(r *Run) string {
	parts := []string{string(r.Stage)}
	if r.Failure != nil {
		parts = append(parts, described(r.Failure))
	}
	for _, call := range r.Calls {
		switch {
		case call.Failure != nil:
			parts = append(parts, fmt.Sprintf("%s(%s) %s", call.Tool, call.Arguments, described(call.Failure)))
		case !call.Ended.IsZero():
			parts = append(parts, fmt.Sprintf("%s(%s) ok", call.Tool, call.Arguments))
		}
	}
	for _, dropped := range r.Dropped {
		parts = append(parts, fmt.Sprintf("dropped %.4s: %s", dropped.Tool, dropped.Reason))
	}
	for _, line := range r.Stderr {
		parts = append(parts, "stderr "+line.Text)
	}
	for _, line := range r.Noise {
		parts = append(parts, "stdout "+line.Text)
	}
	return strings.Join(parts, "; ")
}

func described(f *Failure) string {
	switch f.Kind {
	case Closed:
		if f.Exit != nil {
			return "closed with " + f.Exit.String()
		}
	case Rejected:
		return fmt.Sprintf("rejected %d %s", f.Code, f.Text)
	case ToolError, Invalid, Unknown:
		return string(f.Kind) + " " + f.Text
	}
	return string(f.Kind)
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The real clients wrote these files. test/realclients renews them.
func TestFilesOfRealClients(t *testing.T) {
	const (
		find    = `ready; find({"text":"oat milk for Robin"}) `
		noKey   = "tool-error NOTES_API_KEY is not set"
		refused = "connect ECONNREFUSED 127.0.0.1:5432"
		notText = "invalid text: Invalid input: expected string, received number"
	)
	for file, servers := range map[string]map[string]string{
		"claude-code/works.jsonl":     {"": "ready; find() ok; stderr ERROR: no cache yet"},
		"claude-code/crashes.jsonl":   {"": "ready; find() closed"},
		"claude-code/hangs.jsonl":     {"": "ready; find() timed-out"},
		"claude-code/refuses.jsonl":   {"": "ready; find() " + noKey},
		"claude-code/rejects.jsonl":   {"": "ready; find() rejected 0 " + refused},
		"claude-code/malformed.jsonl": {"": "ready; find() " + notText},
		"claude-code/garbles.jsonl":   {"": "ready; find() timed-out; stdout working"},
		"claude-code/oversized.jsonl": {"": "ready; dropped ffff: its name has 146 characters and the API accepts at most 128"},
		"claude-code/absent.jsonl":    {"": "initialize; not-started"},
		"claude-code/nostart.jsonl":   {"": "initialize; closed; stderr Error: NOTES_TOKEN is required"},
		"claude-code/mute.jsonl":      {"": "initialize; timed-out"},
		"claude-code/badhello.jsonl":  {"": "initialize; invalid protocolVersion: Invalid input: expected string, received number"},
		"claude-code/nohello.jsonl":   {"": "initialize; rejected -32603 database is locked"},
		"claude-code/nolist.jsonl":    {"": "tools/list; rejected 0 database is locked"},
		"claude-code/transcript.jsonl": {"works": "ready; find() ok", "crashes": find + "closed", "hangs": find + "timed-out",
			"refuses": find + "rejected 0 NOTES_API_KEY is not set"},
		"codex/transcript.jsonl": {"works": "ready; find() ok", "crashes": find + "closed", "hangs": find + "timed-out", "refuses": find + noKey,
			"rejects": find + "rejected -32603 " + refused, "malformed": find + "invalid Unexpected response type"},
		"gemini/transcript.jsonl": {"works": "ready; find() ok", "crashes": find + "closed", "hangs": find + "timed-out", "refuses": find + noKey,
			"rejects": find + "rejected -32603 " + refused, "malformed": find + notText,
			"misshapen": find + "invalid Tool find has an output schema but did not return structured content"},
		"copilot/transcript.jsonl": {"works": "ready; find() ok", "crashes": find + "closed", "hangs": find + "timed-out", "refuses": find + noKey,
			"rejects": find + "rejected -32603 " + refused, "malformed": find + "invalid expected CallToolResult from tools/call"},
		"copilot/process.log": {"works": "ready", "absent": "initialize; not-started", "mute": "initialize; timed-out",
			"nostart":  "initialize; closed with status 1; stderr Error: NOTES_TOKEN is required",
			"badhello": "initialize; invalid expect initialized result", "nohello": "initialize; rejected -32603 database is locked"},
	} {
		format, log := Recognise(file, strings.Lines(fixture(t, file)), time.UTC)
		if client, _, _ := strings.Cut(file, "/"); format == nil || format.Client != client || log.Damaged > 0 {
			t.Fatalf("%s was read as %+v: %+v", file, format, log)
		}
		for server, want := range servers {
			expectRuns(t, file+" "+server, Place{Format: format, Server: server}.Of(log), want)
		}
	}
}

func expectRuns(t *testing.T, name string, runs []*Run, want ...string) {
	t.Helper()
	var got []string
	for _, run := range runs {
		got = append(got, summary(run))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", name, got, want)
	}
}

// timed writes a log from lines that start with their second, such as "61 TEXT". A line that starts with "|" has no time.
func timed(prefix func(time.Time) string, lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		if bare, ok := strings.CutPrefix(line, "|"); ok {
			text.WriteString(bare + "\r\n")
			continue
		}
		second, rest, _ := strings.Cut(line, " ")
		wait, _ := time.ParseDuration(second + "s")
		text.WriteString(prefix(time.Date(2026, 10, 1, 9, 0, 0, 0, time.UTC).Add(wait)) + rest + "\r\n")
	}
	return text.String()
}

func desktopLog(lines ...string) string {
	return timed(func(at time.Time) string { return at.Format("2006-01-02T15:04:05.000Z") + " [my notes] " }, lines...)
}

func editorLog(lines ...string) string {
	return timed(func(at time.Time) string { return at.Format("2006-01-02 15:04:05.000 ") }, lines...)
}

type sample struct {
	name  string
	lines []string
	want  []string
}

func then(start []string, more ...string) []string { return slices.Concat(start, more) }

func runs(want ...string) []string { return want }

func expectSamples(t *testing.T, client string, write func(...string) string, samples []sample) {
	t.Helper()
	for _, s := range samples {
		format, log := Recognise("", strings.Lines(write(s.lines...)), time.UTC)
		if format == nil || format.Client != client {
			t.Errorf("%s: read as %+v", s.name, format)
			continue
		}
		expectRuns(t, s.name, log.Runs, s.want...)
	}
}

func TestClaudeDesktop(t *testing.T) {
	const (
		meta       = " { metadata: undefined }"
		fromClient = " [info] Message from client: "
		fromServer = " [info] Message from server: "
		unexpected = " [info] Server transport closed unexpectedly, this is likely due to the process exiting early. See the guide" + meta
	)
	started := []string{"0 [info] Initializing server..." + meta, "0 [info] Server started and connected successfully" + meta}
	asked := then(started, "0"+fromClient+`method="initialize" id=0 params`+meta)
	ready := then(asked, "1"+fromServer+"id=0 result"+meta, "1"+fromClient+`method="tools/list" id=1 params`+meta, "1"+fromServer+"id=1 result"+meta)
	called := then(ready, "5"+fromClient+`method="tools/call" id=2 params`+meta)
	whole := then(started, "0"+fromClient+`{"method":"initialize","params":{},"jsonrpc":"2.0","id":0}`, "1"+fromServer+`{"jsonrpc":"2.0","id":0,"result":{}}`,
		"5"+fromClient+`{"method":"tools/call","params":{"name":"find","arguments":{"q":1}},"jsonrpc":"2.0","id":2}`+meta)
	cancel := fromClient + `method="notifications/cancelled" params` + meta
	expectSamples(t, "claude-desktop", desktopLog, []sample{
		{"still starting", asked, runs("initialize")},
		{"crash", then(asked, "|Error: no such module", "|    at x", "1 [info] Server transport closed"+meta, "1"+unexpected),
			runs("initialize; closed; stderr Error: no such module; stderr     at x")},
		{"not found", then(started, "0 [error] spawn uvx ENOENT {", "|  metadata: {", "|    stack: 'Error: spawn'", "|  }", "|}", "0"+unexpected), runs("initialize; not-started")},
		{"silent start", then(asked, "60"+cancel, "60 [info] Client transport closed", "60"+unexpected), runs("initialize; timed-out")},
		{"quit while starting", then(asked, "2 [info] Shutting down server...", "2"+unexpected), runs("initialize")},
		{"quit", then(ready, "9 [info] Client transport closed", "9 [info] Server transport closed", "9"+unexpected), runs("ready")},
		{"dies when idle", then(ready, "|out of memory", "9"+unexpected), runs("ready; closed; stderr out of memory")},
		{"no prompts", then(ready, "2"+fromClient+`method="prompts/list" id=2`, "2"+fromServer+"id=2 error(code=-32601)"), runs("ready")},
		{"second copy", then(ready, "3 [error] Couldn't start this server for Cowork and Code sessions: spawn x ENOENT"), runs("ready")},
		{"call works", then(called, "6"+fromServer+"id=2 result(1 blocks)"+meta), runs("ready; () ok")},
		{"call fails", then(called, "6"+fromServer+"id=2 error(code=-32603)"+meta), runs("ready; () rejected -32603 error(code=-32603)")},
		{"call times out", then(called, "245"+cancel, "250"+fromServer+"id=2 result"), runs("ready; () timed-out")},
		{"call stopped by the user", then(called, "95"+cancel), runs("ready")},
		{"crash in a call", then(called, "|KeyError: 'a'", "6 [info] Server transport closed", "6"+unexpected), runs("ready; () closed; stderr KeyError: 'a'")},
		{"stray line", then(ready, `2 [error] Unexpected token 'S', "Starting n"... is not valid JSON { metadata: { context: 'connection' } }`), runs("ready; noisy; stdout Starting n")},
		{"restart", slices.Concat(asked, []string{"1" + unexpected}, ready), runs("initialize; closed", "ready")},
		{"whole error", then(whole, "6"+fromServer+`{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"no key"}],"isError":true}}`+meta),
			runs(`ready; find({"q":1}) tool-error no key`)},
		{"whole time-out", then(whole, "9"+fromClient+`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2,"reason":"Error: MCP error -32001: Request timed out"}}`),
			runs(`ready; find({"q":1}) timed-out`)},
		{"result cut short", then(whole, "6"+fromServer+`{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","te[9000 chars truncated]}]}}`+meta), runs("ready; find() ok")},
	})

	shared := "2026-10-01T09:00:00.000Z [info] [a] Initializing server...\n2026-10-01T09:00:00.000Z [error] [b] spawn b ENOENT\n"
	format, log := Recognise("", strings.Lines(shared), time.UTC)
	expectRuns(t, "shared log", Place{Format: format, Server: "b"}.Of(log), "initialize; not-started")
}

func TestClaudeDesktopLaunch(t *testing.T) {
	const using = "0 [info] Using MCP server command: /opt/my tools/npx with "
	paths := []string{`|    paths: [ '/opt/bin', 'C:\\a', [length]: 2 ]`, "|  }", "|} %o"}
	for want, lines := range map[string][]string{
		`["/opt/my tools/npx" "-y" "it's"] ["/opt/bin" "C:\\a"] false`: then([]string{using + "args and path: {", "|  metadata: {", `|    args: [ '-y', "it's", [length]: 2 ],`}, paths...),
		`["/opt/my tools/npx"] ["/opt/bin" "C:\\a"] true`:              then([]string{using + "path: {", "|  metadata: {"}, paths...),
		`["/opt/my tools/npx"] ["/bin"] true`:                          {using + "path: { metadata: { paths: [ '/bin', [length]: 1 ] } } %o"},
		`["/opt/my tools/npx"] [] true`:                                {using + "path: {", "|  metadata: {", "|    paths: [ '/opt/b"},
	} {
		_, log := Recognise("", strings.Lines(desktopLog(lines...)), time.UTC)
		if run := log.Runs[0]; fmt.Sprintf("%q %q %t", run.Argv, run.Path, run.ProgramOnly) != want || run.Stderr != nil {
			t.Errorf("want %s, got %+v", want, run)
		}
	}
}

func TestVSCode(t *testing.T) {
	const waiting = " [info] Waiting for server to respond to `initialize` request..."
	started := []string{"0 [info] Starting server notes", "0 [info] Connection state: Starting", "0 [info] Starting server from LocalProcess extension host"}
	ready := then(started, "1 [warning] [server stderr] ready", "1 [info] Discovered 2 tools")
	expectSamples(t, "vscode", editorLog, []sample{
		{"works", then(ready, "9 [info] Stopping server notes", "9 [info] Connection state: Stopped"), runs("ready; stderr ready")},
		{"crash", then(started, "1 [warning] [server stderr] no key", "1 [info] Connection state: Error Process exited with code 2",
			"1 [error] Server exited before responding to `initialize` request."), runs("initialize; closed with status 2; stderr no key")},
		{"quiet end", then(started, "1 [info] Connection state: Stopped", "1 [error] Server exited before responding to `initialize` request."), runs("initialize; closed")},
		{"not found, in German", []string{"0 [info] Server notes wird gestartet", started[2], "0 [info] Verbindungsstatus: Fehler spawn uv ENOENT"}, runs("initialize; not-started")},
		{"slow", then(started, "5"+waiting, "20"+waiting, "22 [info] Discovered 2 tools"), runs("ready")},
		{"starting", then(started, "5"+waiting), runs("initialize")},
		{"silent", then(started, "5"+waiting, "65"+waiting, "70 [info] Stopping server notes", "70 [error] Server exited before responding to `initialize` request."),
			runs("initialize; timed-out")},
		{"dies later", then(ready, "9 [info] Connection state: Error Process exited with code 1"), runs("ready; closed with status 1; stderr ready")},
		{"window closed", then(ready, "9 [info] Connection state: Error Process exited with code null"), runs("ready; stderr ready")},
		{"refuses", then(started, "1 [error] Error: MPC -32603: no database"), runs("initialize; rejected -32603 no database")},
		{"drops tools", then(started, "1 [info] Discovered 2 tools", "1 [warning] 1 tools have invalid JSON schemas and will be omitted"),
			runs("ready; dropped : 1 tools have invalid JSON schemas and will be omitted")},
		{"stray text before a result", then(started, `1 [warning] Failed to parse message: "done{\"result\":\"private\"}\n"`), runs("initialize; noisy; stdout done")},
		{"debug level", then(started, "1 [info] Discovered 2 tools", `2 [debug] [editor -> server] {"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"find","arguments":{}}}`,
			`3 [debug] [server -> editor] {"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"locked"}}`), runs("ready; find({}) rejected -32603 locked")},
	})
}

func TestCursor(t *testing.T) {
	started := []string{"0 [info] Handling CreateClient action", "0 [info] Starting new stdio process with command: npx -y notes"}
	ready := then(started, "1 [info] Successfully connected to stdio server")
	called := then(ready, "5 [info] Calling tool 'find' with toolCallId: 7")
	current := []string{"0 [info] [V2 FSM] connection:connect_start: conn=idle,auth=unknown -> conn=connecting,auth=unknown"}
	const failure = "1 [warning] [V2 FSM] connection:connect_failure: conn=connecting,auth=unknown -> conn=failed,auth=unknown"
	expectSamples(t, "cursor", editorLog, []sample{
		{"works", then(called, "6 [error] looking", "| undefined", "6 [info] Successfully called tool 'find'", "7 [error] No server info found"), runs("ready; find() ok; stderr looking")},
		{"crash", then(started, "1 [error] Traceback:", "|KeyError: 'a'", "1 [info] Client closed for command"), runs("initialize; closed; stderr Traceback:; stderr KeyError: 'a'")},
		{"not found", then(started, "0 [error] Client error for command A system error occurred (spawn npx ENOENT)", "0 [info] Client closed for command"), runs("initialize; not-started")},
		{"call times out", then(called, "65 [error] Error calling tool 'find': MCP error -32001: Request timed out"), runs("ready; find() timed-out")},
		{"call stopped by the user", then(called, "9 [error] Error calling tool 'find': MCP error -32001: AbortError: This operation was aborted",
			`9 [error] Client error for command Received a response for an unknown message ID: {"result":"private"}`), runs("ready")},
		{"stray line", then(ready, `2 [error] Client error for command Unexpected token 'U', "Usage:" is not valid JSON`), runs("ready; noisy; stdout Usage:")},
		{"old process ends late", then(started, "0 [info] Client closed for command", ready[2]), runs("initialize; closed", "ready")},
		{"2026, fails", then(current, "1 [warning] Connection failed: MCP error -32000: Connection closed", failure), runs("initialize; closed")},
		{"2026, no reason", then(current, failure), runs("initialize; unknown connection failed")},
		{"2026, works", then(current, "1 [info] [V2 FSM] connection:connect_success: conn=connecting -> conn=connected"), runs("ready")},
		{"shared log", []string{"0 [info] user-a: Starting new stdio process with command: a", "1 [info] user-b: Successfully connected to stdio server",
			"1 [info] user-a: Client closed for command"}, runs("initialize; closed", "ready")},
	})
}

func TestCallsThatNeverReachedTheServerAreNoFailures(t *testing.T) {
	const at = `"timestamp":"2026-10-01T09:00:00Z",`
	for client, text := range map[string]string{
		"claude-code": `{` + at + `"debug":"Tool 'find' failed after 3s: MCP error -32001: AbortError: The operation was aborted."}`,
		"codex": `{` + at + `"type":"event_msg","payload":{"type":"item_completed","item":{"type":"McpToolCall","server":"notes","tool":"find",` +
			`"status":"failed","error":{"message":"user rejected MCP tool call"}}}}`,
		"gemini": `{` + at + `"type":"gemini","toolCalls":[{` + at + `"displayName":"find (notes MCP Server)","status":"error",` +
			`"result":[{"functionResponse":{"response":{"error":"params must have required property 'q'"}}}]}]}`,
		"copilot": `{` + at + `"type":"tool.execution_start","data":{"toolCallId":"1","mcpServerName":"notes","mcpToolName":"find"}}` + "\n" +
			`{` + at + `"type":"tool.execution_complete","data":{"toolCallId":"1","success":false,"error":{"message":"no","code":"denied"}}}`,
	} {
		_, log := Recognise("", strings.Lines(text), time.UTC)
		expectRuns(t, client, log.Runs, "ready")
	}
}

func TestAServersOwnErrorIsNotTakenForTheClientsWords(t *testing.T) {
	for _, words := range []string{"MCP error -32603: upstream request timed out", "connection closed by the database", "Not connected to Slack", "spawn ffmpeg ENOENT"} {
		if f := callFailure(time.Time{}, words); f.Kind != Rejected {
			t.Errorf("%q was read as %s", words, f.Kind)
		}
	}
}

func TestConversationsAreNoLogs(t *testing.T) {
	talk := `{"type":"response_item","payload":{"type":"message","text":"what is \"McpToolCall\" (notes MCP Server)?","x":"McpToolCall"}}`
	for _, text := range []string{"", "hello\n", "{}", talk, "2026-10-01 09:00:00.000 [info] update#setState idle"} {
		if format, _ := Recognise("", strings.Lines(text), time.UTC); format != nil {
			t.Errorf("%q was read as a log of %s", text, format.Client)
		}
	}
}

func TestDamagedFilesAreSurvived(t *testing.T) {
	names, _ := filepath.Glob("testdata/*/*")
	texts := []string{desktopLog("0 [info] Using MCP server command: x with path: {", "|paths: [ 'a' ]", "|}", `1 [info] Message from server: {"id":1,"result":{}}`),
		editorLog("0 [info] Starting server a", "1 [error] Error: MPC -1: x", "1 [error] Error calling tool 'a': b")}
	for _, name := range names {
		texts = append(texts, fixture(t, strings.TrimPrefix(filepath.ToSlash(name), "testdata/")))
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(texts).Draw(t, "file")
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		to := rapid.IntRange(from, min(from+40, len(text))).Draw(t, "to")
		if _, log := Recognise("", strings.Lines(text[:from]+rapid.String().Draw(t, "damage")+text[to:]), time.UTC); log != nil {
			for _, incident := range Incidents(log.Runs) {
				if incident.Failure() == nil && incident.Dropped == nil {
					t.Fatalf("an incident without a reason: %+v", incident)
				}
			}
		}
	})
}
