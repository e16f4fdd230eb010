package e2e

import (
	"strings"
	"testing"
)

func TestAValueOfTheServersEnvFileReachesNoOutput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	const password = "Summer2024!"
	l.write(".env", "SMTP_PASS="+password+"\n")
	server := l.write("server", "#!/bin/sh\necho \"input_value='$(cut -d= -f2 \"${0%/*}/.env\")'\" >&2; exit 1\n")
	const masked = "input_value='[masked:SMTP_PASS]'"
	config := l.config("mcp.json", map[string]entry{"atlas": commandEntry(server)})
	asJSON := l.expect(1, []string{config, "--client", "claude-desktop", "--no-experiments", "--json", "--report", "report.md"}, masked)
	l.feed("", "proxy", "--", server)
	path, log, _ := l.newest()
	l.holds(log, masked)
	l.forbid(asJSON.stdout+l.read("report.md")+l.read(path)+log, password)
}

func TestOnlyTheOwnScreenShowsAHostAndNoOutputAPassword(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server := fake("postgresql://app:2024#Winterx@db/app", "scott/Tiger2024@db:1521/orcl", "echo", "exit=1")
	server.Env = map[string]string{"DB_HOST": "notes.internal.test", "DB_PASSWORD": "$UNSHINE_DAY1"}
	config := l.config("mcp.json", map[string]entry{"atlas": server})
	screen := l.expect(1, []string{config, "--no-experiments", "--verbose", "--report", "report.md"})
	_, asJSON := l.diagnose(config, "--no-experiments")
	shared := asJSON.stdout + l.read("report.md")
	l.forbid(screen.stdout+shared, "Winterx", "Tiger2024", "UNSHINE")
	l.forbid(shared, "notes.internal.test")
	if strings.Contains(screen.stdout, "[masked:DB_HOST]") {
		t.Error(screen.stdout)
	}
}

func TestASyntaxExcerptHidesAPasswordWithAQuoteInIt(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.write("mcp.json", "{\"mcpServers\": {\"atlas\": {\"command\": \"x\", \"env\": {\n\"DB_PASSWORD\": \"Tr0u\"b4dor x\"\n}}}}")
	out := l.expect(1, []string{config, "--report", "report.md"}, `"DB_PASSWORD": "[masked:DB_PASSWORD]"`)
	l.forbid(out.stdout+l.read("report.md"), "Tr0u", "b4dor")
}

func TestARecordingHidesAPasswordOfACallButNotItsIDs(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	const id = "3f2b8c1e-9a4d-4e7b-b6c5-1d2e3f4a5b6c"
	server := l.write("server", `#!/bin/sh
read call; echo "signing in with hunter2pw" >&2; sleep 0.1
echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"no"}}'`)
	l.feed(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"open","arguments":{"page":"`+id+`","password":"hunter2pw"}}}`+"\n",
		"proxy", "--max-body", "150", "--", server)
	_, log, jsonl := l.newest()
	l.holds(log, "signing in with [masked:password]")
	l.forbid(log+jsonl, "hunter2pw", "[masked:argument")
	l.holds(jsonl, id)
}
