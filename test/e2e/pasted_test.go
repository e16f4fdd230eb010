package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPastedLogs(t *testing.T) {
	t.Parallel()
	// Each line that starts with @ or % gets the time of an editor's log, or of Claude Desktop's.
	timed := strings.NewReplacer("\n@", "\n2026-03-01 09:00:01.100 ", "\n%", "\n2026-03-01T09:00:01.100Z [notes] ")
	const (
		starts    = "\n@[info] Starting server notes\n@[info] Connection state: Running"
		connects  = "\n@[info] Handling CreateClient action\n@[info] Successfully connected to stdio server"
		greeted   = "\n%[info] Message from client: method=\"initialize\" id=0\n%[info] Message from server: id=0 result"
		noModule  = "ModuleNotFoundError: No module named 'httpx'"
		record    = "\n  {\n    \"%s\": %q,\n    \"timestamp\": \"2025-07-01T10:00:00.000Z\",\n    \"cwd\": \"/srv\"\n  },"
		codexCall = `{"timestamp":"2026-03-01T09:00:00Z","type":"event_msg","payload":{"type":"item_completed","item":{"type":"McpToolCall","server":"notes","tool":"find","error":{"message":%q}}}}`
	)
	for name, row := range map[string]struct{ log, want string }{
		"stops at the error":   {starts + "\n@[warning] [server stderr] " + noModule, "failed initialize module-missing"},
		"stops at a greeting":  {starts + "\n@[warning] [server stderr] notes server running on stdio", "skipped config"},
		"stderr comes first":   {noModule + "\n%[info] Server transport closed", "failed initialize module-missing"},
		"prose follows":        {"```\n%[info] Initializing server...\n" + noModule + "\n```\nError: EACCES: permission denied, open '/a' is what I got before", "failed initialize module-missing"},
		"dies once connected":  {greeted + "\n" + noModule + "\n%[info] Server transport closed\n%[info] Client transport closed\n%[info] Server transport closed unexpectedly", "failed ready module-missing"},
		"the app quits":        {greeted + "\n%[info] Client transport closed\n%[info] Server transport closed\n%[info] Server transport closed unexpectedly", "ok ready"},
		"stray text":           {greeted + "\n%[error] Unexpected token 'L', \"Loading\" is not valid JSON", "warning ready stdout-noise"},
		"dropped for text":     {connects + "\n@[error] Client error: Unexpected token 'L', \"Loading\" is not valid JSON\n@[warning] [V2 FSM] connection:transport_error: conn=connected -> conn=failed", "failed ready stdout-noise"},
		"no optional stream":   {connects + "\n@[error] Client error for command Streamable HTTP error: Failed to open SSE stream: Bad Request", "ok ready"},
		"short names":          {"\n@[info] otes: Handling CreateClient action\n@[error] otes: Client error for command Dynamic client registration failed: HTTP 403", "failed initialize sign-in-failed"},
		"session is forgotten": {starts + "\n@[info] Discovered 2 tools\n@[info] Connection state: Error 404 status sending message to http://localhost/mcp: Session not found", "failed ready session-lost"},
		"no log level":         {starts + "\n@[error] Failed to set MCP server log level: Error: MPC -32601: Method not found", "ok ready"},
		"URL is down":          {starts + "\n@[info] Connection state: Error Error sending message to http://localhost/mcp: TypeError: fetch failed", "failed initialize http-unreachable"},
		"JSON list":            {"[" + fmt.Sprintf(record+record, "error", "Server stderr: "+noModule, "debug", "Connection failed: McpError: MCP error -32000: Connection closed"), "failed initialize module-missing"},
		"debug output":         {"[ERROR] MCP server \"notes\" Server stderr: " + noModule + "\n[DEBUG] MCP server \"notes\": Connection failed: Connection closed", "failed initialize module-missing"},
		"scope":                {fmt.Sprintf(codexCall, "tool call error: x\n\nCaused by:\n Transport send error: Transport [a<b>] error: Insufficient scope"), "failed tools/call http-auth"},
		"bridge":               {fmt.Sprintf(codexCall, "tool call error: x\n\nCaused by:\n Mcp error: -32001: mcp-remote: Error POSTing to endpoint (HTTP 404): Session not found"), "failed tools/call session-lost"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, log := newLab(t), strings.TrimPrefix(timed.Replace(row.log), "\n")
			for form, text := range map[string]string{"plain": log, "fenced": "It fails:\r\n```log\r\n" + strings.ReplaceAll(log, "\n", "\r\n") + "\r\n```\r\nAny idea?",
				"quoted": "> " + strings.ReplaceAll(log, "\n", "\n> ") + "\n\nThanks"} {
				out := l.run("analyze", l.write("pasted.txt", text), "--json")
				var result verdicts
				if json.Unmarshal([]byte(out.stdout), &result) != nil || len(result.Servers) != 1 {
					t.Errorf("%s: %v", form, out)
				} else if got := result.Servers[0].summary(); got != row.want {
					t.Errorf("%s: want %s, got %s: %v", form, row.want, got, result.Servers[0].Findings)
				}
			}
		})
	}
}

func TestAReportIsReplayableOnlyWithTheUsersConsent(t *testing.T) {
	const argument = "oat milk for Robin"
	l := newLogLab(t)
	args, _ := json.Marshal(notesServer().Args)
	l.write("~/.codex/config.toml", fmt.Sprintf("[mcp_servers.notes]\ncommand = %q\nargs = %s\n", serverPath, args))
	l.write("~/.codex/sessions/2026/01/01/rollout-1.jsonl", fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"type":"item_completed","item":`+
		`{"type":"McpToolCall","server":"notes","tool":"find","arguments":{"text":%q},"status":"failed"}}}`+"\n", time.Now().Format(time.RFC3339), argument))
	replay := append([]string{"--replay", "report.md", "--yes", "--", serverPath}, notesServer().Args...)

	l.expect(0, []string{"--server", "notes", "--report", "report.md"})
	if strings.Contains(l.read("report.md"), argument) {
		t.Error("the report holds an argument unasked")
	}
	l.expect(2, replay, "--with-arguments")
	l.expect(0, []string{"--server", "notes", "--report", "report.md", "--with-arguments"})
	l.expect(1, replay, argument, "find fails")
}
