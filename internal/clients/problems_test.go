package clients

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcp-doctor/internal/evidence"
)

const (
	notes      = `{"command": "node", "args": ["s.js"]}`
	notesFile  = `{"mcpServers": {"notes": ` + notes + `}}`
	gooseNotes = "extensions:\n  notes:\n    name: notes\n    enabled: true\n    type: stdio\n    cmd: node\n    args: [s.js]\n"
)

func TestFileFaults(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(notesFile)
	swap := func(old, updated string) string { return strings.Replace(notesFile, old, updated, 1) }
	for _, c := range []struct{ name, client, text, problems, mended string }{
		{"byte order mark", "claude-desktop", "\ufeff" + notesFile, "config-encoding!+", notesFile},
		{"accepted byte order mark", "claude-code", "\ufeff" + notesFile, "", ""},
		{"doubtful byte order mark", "cursor", "\ufeff" + notesFile, "config-encoding+", notesFile},
		{"UTF-16", "claude-desktop", wide, "config-encoding!+", notesFile},
		{"trailing comma", "gemini", swap(`"]`, `"],`), "config-syntax!+", notesFile},
		{"accepted comma and comment", "vscode", "// mine\n" + `{"servers": {"notes": ` + notes + `,}}`, "", ""},
		{"doubtful comment is kept", "cursor", "// mine\n" + notesFile, "config-syntax", ""},
		{"two faults", "roo", swap(`"node",`, `“node”`), "config-syntax!+ config-syntax!+", notesFile},
		{"Markdown fence", "claude-desktop", "```json\n" + notesFile + "\n```\n", "config-syntax!+", notesFile + "\n"},
		{"same entry twice", "generic", swap(notes, notes+`, "notes": `+notes), "config-duplicate+", notesFile},
		{"different entries of one name", "generic", swap(notes, `{"command": "x"}, "notes": `+notes), "config-duplicate", ""},
		{"a command and an address of one name", "claude-code", swap(notes, `{"type": "http", "url": "http://h"}, "notes": `+notes), "config-duplicate", ""},
		{"a disabled copy", "roo", swap(notes, `{"command": "node", "disabled": true}, "notes": `+notes), "config-duplicate", ""},
		{"a copy that the last one includes", "roo", swap(notes, `{"command": "node"}, "notes": `+notes), "config-duplicate+", notesFile},
		{"two tables for two servers", "codex", "[mcp_servers.notes]\nurl = 'http://h'\n[mcp_servers.notes]\ncommand = 'node'\nargs = ['s.js']\n", "config-duplicate!", ""},
		{"# where // is accepted", "vscode", "# mine\n// kept\n" + swap("mcpServers", "servers"), "config-syntax!+", "// kept\n" + swap("mcpServers", "servers")},
		{"no name", "claude-desktop", `{"mcpServers": ` + notes + `}`, "config-wrong-key!", ""},
		{"opencode's nested root", "opencode", `{"mcp": {"timeout": {"startup": 1}, "servers": {"notes": {"type": "local", "command": ["node", "s.js"]}}}}`, "", ""},
		{"a move that keeps the comments", "zed", `{/* mine */ "theme": 1, "notes": ` + notes + "}", "config-wrong-key!+",
			`{/* mine */ "theme": 1, "context_servers": {"notes": ` + notes + "}}"},
		{"a move that would lose one", "zed", `{"theme": 1, "notes": {/* mine */` + notes[1:] + "}", "config-wrong-key!", ""},
		{"dotted TOML root", "codex", "# mine\n[mcp.servers.notes]\ncommand = 'node'\nargs = ['s.js']\n", "config-wrong-key!+",
			"# mine\n\n[mcp_servers.notes]\ncommand = \"node\"\nargs = [\"s.js\"]\n"},
		{"duplicate among other settings", "gemini", swap(`{"mcp`, `{"ui": 1, "ui": 2, "mcp`), "", ""},
		{"another client's root", "vscode", notesFile, "config-wrong-key!+", swap("mcpServers", "servers")},
		{"misspelt root", "cursor", swap("mcpServers", "mcp-servers"), "config-wrong-key!+", notesFile},
		{"both roots", "claude-code", swap(`{"mcp`, `{"servers": {"notes": `+notes+`}, "mcp`), "", ""},
		{"empty root beside the wrong one", "cursor", swap(`{"mcpServers"`, `{"mcpServers": {}, "servers"`), "config-wrong-key!+", notesFile},
		{"no wrapper", "claude-desktop", `{"notes": ` + notes + `}`, "config-wrong-key!+", notesFile},
		{"no wrapper and no braces", "claude-desktop", `"notes": ` + notes, "config-syntax!+ config-wrong-key!+", notesFile},
		{"wrapper twice", "claude-desktop", `{"mcpServers": ` + notesFile + `}`, "config-wrong-key!+", notesFile},
		{"one entry on its own", "claude-desktop", notes, "config-wrong-key!", ""},
		{"list in place of an object", "cursor", `{"mcpServers": [` + notes + `]}`, "config-wrong-key!", ""},
		{"object in place of a list", "continue", "mcpServers:\n  notes:\n    command: node\n    args: [s.js]\n", "config-wrong-key!", ""},
		{"TOML root", "codex", "[mcpServers.notes]\ncommand = 'node'\nargs = ['s.js']\n", "config-wrong-key!+", "[mcp_servers.notes]\ncommand = 'node'\nargs = ['s.js']\n"},
		{"YAML root", "goose", strings.Replace(gooseNotes, "extensions", "mcpServers", 1), "config-wrong-key!+", gooseNotes},
		{"root and fields", "opencode", notesFile, "config-wrong-key!+ config-invalid-entry!+ config-invalid-entry!+",
			`{"mcp": {"notes": {"command": ["node", "s.js"], "type": "local"}}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := load(t, c.client, "/tmp/config", c.text, linux())
			expect(t, "problems", summary(config), c.problems)
			if len(config.Entries) != 1 {
				t.Fatalf("%d entries", len(config.Entries))
			}
			expect(t, "argv", config.Entries[0].Launch.Argv, []string{"node", "s.js"})
			checkProblems(t, config)
			checkMended(t, config, c.mended)
		})
	}
}

func checkProblems(t *testing.T, config *Config) {
	t.Helper()
	for _, p := range config.problems() {
		if p.Line == 0 || p.Column == 0 || p.Text == "" || p.Help == "" {
			t.Errorf("incomplete problem: %+v", p)
		}
		if strings.Contains(p.ID+p.Message+p.Help+p.Repair, "hush") || strings.Contains(p.ID, "notes") {
			t.Errorf("a value is quoted: %+v", p)
		}
	}
}

// checkMended expects every problem to be gone, or when want is empty, nothing to be changed.
func checkMended(t *testing.T, config *Config, want string) {
	t.Helper()
	mended := mendAll(t, config)
	if want == "" {
		want = string(config.Data)
	} else {
		expect(t, "problems left", summary(mended), "")
	}
	expect(t, "mended", string(mended.Data), want)
}

func TestEntryFaults(t *testing.T) {
	for _, c := range []struct{ name, client, entry, problems, mended string }{
		{"numbers in env", "claude-desktop", `{"command": "x", "env": {"A": 1, "B": true, "C": "hush"}}`, "config-invalid-entry!+", `{"command": "x", "env": {"A": "1", "B": "true", "C": "hush"}}`},
		{"accepted number", "vscode", `{"command": "x", "env": {"A": 1, "B": null}}`, "", ""},
		{"doubtful number", "cursor", `{"command": "x", "args": [1]}`, "config-invalid-entry+", `{"command": "x", "args": ["1"]}`},
		{"object in env", "generic", `{"command": "x", "env": {"A": {"b": "hush"}}}`, "config-invalid-entry!", ""},
		{"env as a list", "generic", `{"command": "x", "env": ["A=hush"]}`, "config-invalid-entry!+", `{"command": "x", "env": {"A": "hush"}}`},
		{"args as one string", "generic", `{"command": "npx", "args": "-y pkg '/my dir'"}`, "config-invalid-entry!+", `{"command": "npx", "args": ["-y", "pkg", "/my dir"]}`},
		{"args with a doubtful space", "generic", `{"command": "node", "args": "/my dir/s.js"}`, "config-invalid-entry!", ""},
		{"command as a list", "claude-desktop", `{"command": ["node", "s.js"]}`, "config-invalid-entry!+", `{"command": "node", "args": ["s.js"]}`},
		{"foreign command", "claude-desktop", `{"cmd": "x"}`, "config-wrong-key!+", `{"command": "x"}`},
		{"foreign env", "opencode", `{"type": "local", "command": ["x"], "env": {"A": "hush"}}`, "config-wrong-key+", `{"type": "local", "command": ["x"], "environment": {"A": "hush"}}`},
		{"foreign url", "claude-code", `{"type": "http", "serverUrl": "http://h"}`, "config-wrong-key!+", `{"type": "http", "url": "http://h"}`},
		{"foreign headers", "codex", "url = 'http://h'\nheaders = {A = 'hush'}", "config-wrong-key+", "url = 'http://h'\nhttp_headers = {A = 'hush'}"},
		{"foreign toggle", "vscode", `{"command": "x", "disabled": true}`, "config-wrong-key", ""},
		{"foreign type", "roo", `{"type": "http", "url": "http://h"}`, "config-invalid-entry!+", `{"type": "streamable-http", "url": "http://h"}`},
		{"no type", "claude-code", `{"url": "http://h/sse"}`, "config-invalid-entry!+", `{"url": "http://h/sse", "type": "sse"}`},
		{"type against the fields", "claude-code", `{"type": "http", "command": "x"}`, "config-invalid-entry!+", `{"type": "stdio", "command": "x"}`},
		{"SSE is gone", "goose", `{"name": "notes", "type": "sse", "uri": "http://h", "enabled": true}`, "config-invalid-entry!", ""},
		{"required fields", "goose", `{"type": "stdio", "cmd": "x"}`, "config-invalid-entry!+ config-invalid-entry+ config-invalid-entry!+", `{"type": "stdio", "cmd": "x", args: [], enabled: true, name: notes}`},
		{"url for Claude Desktop", "claude-desktop", `{"url": "http://h"}`, "config-invalid-entry!", ""},
		{"command and url", "codex", "command = 'x'\nurl = 'http://h'", "config-invalid-entry!", ""},
		{"nothing to start", "cursor", `{"args": []}`, "config-invalid-entry!", ""},
		{"not an object", "cursor", `"npx"`, "config-invalid-entry!", ""},
		{"limit in quotes", "roo", `{"command": "x", "timeout": "9"}`, "config-invalid-entry!+", `{"command": "x", "timeout": 9}`},
		{"limit out of range", "roo", `{"command": "x", "timeout": 60000}`, "config-invalid-entry!", ""},
		{"tab in a path", "claude-desktop", `{"command": "C:\tools\node.exe"}`, "config-syntax!+", `{"command": "C:\\tools\\node.exe"}`},
		{"missing envFile", "vscode", `{"command": "x", "envFile": ".env"}`, "config-invalid-entry!", ""},
		{"unread envFile", "claude-code", `{"command": "x", "envFile": ".env"}`, "config-wrong-key", ""},
		{"null as Zed writes it", "zed", `{"command": {"path": "x", "args": [], "env": null}, "settings": {}}`, "", ""},
		{"env beside a url", "codex", "url = 'http://h'\nenv = {A = 'hush'}", "config-invalid-entry!", ""},
		{"token beside a command", "codex", "command = 'x'\nbearer_token_env_var = 'HOME'", "config-invalid-entry!", ""},
		{"a token written out", "codex", "url = 'http://h'\nbearer_token = 'hush'", "config-invalid-entry!", ""},
		{"toggle as a number", "codex", "command = 'x'\nenabled = 1", "config-invalid-entry!", ""},
		{"approvals as a switch", "cline", `{"command": "x", "autoApprove": true}`, "config-invalid-entry!", ""},
		{"server inside a server", "cursor", `{"command": "x", "b": {"command": "y", "args": []}}`, "config-wrong-key", ""},
		{"a command for each system", "generic", `{"command": "x", "windows": {"command": "y", "args": []}}`, "", ""},
		{"curly quotes in YAML", "continue", `{"command": “x”, "args": [‘a’, "“b”"]}`, "config-syntax+", `{"command": x, "args": [a, "“b”"]}`},
		{"shell for the gateway", "gateway", `{"type": "stdio", "url": "sh -c x", "enabled": true}`, "config-invalid-entry!", ""},
		{"the gateway's runbook form", "gateway", `{"type": "stdio", "command": "x", "enabled": true}`, "config-invalid-entry", ""},

		{"home written out", "claude-desktop", `{"command": "x", "args": ["${HOME}/a", "$HOME/b"], "env": {"A": "~/c"}}`, "variable-unresolved+",
			`{"command": "x", "args": ["/home/sam/a", "/home/sam/b"], "env": {"A": "/home/sam/c"}}`},
		{"secret is not copied", "claude-desktop", `{"command": "x", "env": {"T": "${NOTES_TOKEN}"}}`, "variable-unresolved", ""},
		{"nor one under a harmless name", "claude-desktop", `{"command": "x", "env": {"T": "${DATABASE}"}}`, "variable-unresolved", ""},
		{"nor a default quoted", "zed", `{"command": "x", "args": [], "env": {"T": "${NOTES_TOKEN:-hush}"}}`, "variable-unresolved", ""},
		{"editor's syntax", "vscode", `{"url": "http://h", "headers": {"A": "Bearer ${NOTES_TOKEN}"}}`, "variable-unresolved+", `{"url": "http://h", "headers": {"A": "Bearer ${env:NOTES_TOKEN}"}}`},
		{"shell's syntax", "claude-code", `{"command": "~/x", "env": {"T": "${env:NOTES_TOKEN}"}}`, "variable-unresolved+", `{"command": "${HOME}/x", "env": {"T": "${NOTES_TOKEN}"}}`},
		{"opencode's syntax", "opencode", `{"type": "local", "command": ["x", "${env:HOME}"]}`, "variable-unresolved+", `{"type": "local", "command": ["x", "{env:HOME}"]}`},
		{"Codex passes by name", "codex", "command = 'x'\nenv = {NOTES_TOKEN = '${NOTES_TOKEN}', A = 'b'}", "variable-unresolved+", "command = 'x'\nenv = {A = 'b'}\nenv_vars = [\"NOTES_TOKEN\"]"},
		{"unset", "claude-code", `{"command": "x", "args": ["${NOTES_UNSET}"]}`, "variable-unresolved", ""},
		{"unset bearer variable", "codex", "url = 'http://h'\nbearer_token_env_var = 'hush'", "variable-unresolved", ""},
		{"undefined input", "vscode", `{"command": "x", "args": ["${input:key}"]}`, "variable-unresolved!", ""},
		{"missing file", "opencode", `{"type": "local", "command": ["x", "{file:key}"]}`, "variable-unresolved!", ""},
		{"password that gets cut", "gemini", `{"command": "x", "env": {"A": "pa$hush"}}`, "variable-unresolved", ""},
		{"password that is escaped", "gemini", `{"command": "x", "env": {"A": "pa\\$hush", "B": "a$1"}}`, "", ""},
		{"input outside VS Code", "cursor", `{"command": "x", "args": ["${input:key}"]}`, "variable-unresolved", ""},
		{"shell line", "claude-desktop", `{"command": "/bin/bash", "args": ["-lc", "cd ~ && $HOME/x ${NOTES_TOKEN}"]}`, "", ""},
		{"shell line in a container", "claude-desktop", `{"command": "docker", "args": ["run", "i", "sh", "-c", "x $HOME"]}`, "", ""},
		{"editor's name in a shell line", "claude-desktop", `{"command": "sh", "args": ["-c", "x ${workspaceFolder}"]}`, "variable-unresolved", ""},
		{"passwords", "claude-desktop", `{"command": "x", "env": {"A": "pa$HOME9", "B": "$HUSH", "C": "$2b$10$abc", "D": "a%C3%A9%20", "E": "a${b}c", "F": "x$USER!"}}`, "", ""},
		{"mcp-remote's own syntax", "claude-desktop", `{"command": "npx", "args": ["mcp-remote", "--header", "A:${AUTH}"], "env": {"AUTH": "hush"}}`, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := one(t, c.client, c.entry, linux("NOTES_TOKEN=/hush", "DATABASE=pg://u:hush@h"))
			expect(t, "problems", summary(config), c.problems)
			checkProblems(t, config)
			if c.mended != "" {
				c.mended = wrap(c.client, c.mended)
			}
			checkMended(t, config, c.mended)
		})
	}
}

func TestProblemPointsAtItsLine(t *testing.T) {
	text := "\ufeff{\"mcpServers\": {\r\n\t\"notes\": {\r\n\t\t\"command\": \"x\",\r\n\t\t\"env\": {\"PORT\": 80}\r\n\t}\r\n}}"
	p := load(t, "claude-code", ".mcp.json", text, linux()).Entries[0].Server.Problems[0]
	expect(t, "problem", p, evidence.Problem{ID: "env-text", Code: "config-invalid-entry", Fatal: true, Line: 4, Column: 19,
		Text: "\t\t\"env\": {\"PORT\": 80}", Message: "PORT in env is a number, but must be text in quotes",
		Help: "put quotes around the value", Repair: "put quotes around the value"})
}

func TestTildeThatTheServerMayExpandHasItsOwnID(t *testing.T) {
	for entry, id := range map[string]string{
		`{"command": "npx", "args": ["pkg", "~/Desktop"]}`: "variable-tilde",
		`{"command": "node", "args": ["~/s.js"]}`:          "variable",
		`{"command": "~/bin/x"}`:                           "variable",
	} {
		expect(t, entry, one(t, "claude-desktop", entry, linux()).Entries[0].Server.Problems[0].ID, id)
	}
}

func TestFaultThatCostsTheWholeFileSaysSo(t *testing.T) {
	const text = `{"mcpServers": {"notes": {"command": 1, "disabled": true}}}`
	for file, drops := range map[string]bool{".roo/mcp.json": true, "cline_mcp_settings.json": true, "mcp_settings.json": false} {
		server := load(t, "", file, text, linux()).Entries[0].Server
		expect(t, file, server.Skip == "" && strings.Contains(server.Problems[0].Message, "drops every server"), drops)
	}
}

func TestEntryPastedAfterTheWrapper(t *testing.T) {
	config := load(t, "claude-desktop", "c.json", `{"mcpServers": {"a": {"command": "x"}}, "b": {"command": "y"}}`, linux())
	expect(t, "problems", summary(config), "config-wrong-key+ config-wrong-key!")
	expect(t, "the entry that is read", config.Entries[0].Server.Problems, nil)
	checkMended(t, config, `{"mcpServers": {"a": {"command": "x"}, "b": {"command": "y"}}}`)
}

func TestFileWithoutServers(t *testing.T) {
	for _, c := range []struct{ client, text, named, discovered string }{
		{"zed", `{"theme": "x", "proxy": {"url": "http://p"}}`, "", ""},
		{"claude-desktop", "", "config-syntax!", ""},
		{"claude-desktop", `{"mcpServers": {},}`, "config-syntax!+", ""},
		{"claude-desktop", `{"mcpServers": {}}`, "", ""},
		{"gemini", `{"theme": }`, "config-syntax!", ""},
		{"gemini", `{"mcpServers": }`, "config-syntax!", "config-syntax!"},
		{"claude-code", `{"statusLine": {"type": "command", "command": "x"}}`, "", ""},
		{"goose", "extensions:\n  developer:\n    type: builtin\n", "", ""},
	} {
		for discovered, want := range map[bool]string{false: c.named, true: c.discovered} {
			config, err := Load(Source{Path: "/tmp/c", Client: Named(c.client), Discovered: discovered}, []byte(c.text), linux())
			if err != nil {
				t.Fatal(err)
			}
			expect(t, c.text, summary(config), want)
			expect(t, "entries", len(config.Entries), 0)
		}
	}
}

func TestFatalProblemsOfAnEntryAreMendedTogether(t *testing.T) {
	config := one(t, "opencode", `{"command": "x", "args": ["a"], "env": {"A": "1"}}`, linux())
	expect(t, "title", config.Entries[0].Server.Problems[1].Repair, `put the program and its arguments in one list, and set type to "local"`)
	mended, err := config.Apply(config.Entries[0].Server, Edit{Repair: "command-shape"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "what is left", summary(mended), "config-wrong-key+")
}

func TestRenamedEnvTakesItsReferencesAlong(t *testing.T) {
	config := one(t, "opencode", `{"type": "local", "command": ["x"], "env": {"A": "${HOME}"}}`, linux())
	mended, err := config.Apply(config.Entries[0].Server, Edit{Repair: "env-key"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "A", variable(mended.Entries[0], "A"), "/home/sam")
}

func TestLessUsualSpellingsOfAField(t *testing.T) {
	entry := func(client, text string) Entry { return one(t, client, text, linux("NOTES=1")).Entries[0] }
	expect(t, "escaped $", variable(entry("gemini", `{"command": "x", "env": {"A": "pa\\$sword"}}`), "A"), "pa$sword")
	expect(t, "table in env_vars", variable(entry("codex", "command = 'x'\nenv_vars = [{name = 'NOTES'}]"), "NOTES"), "1")
	stepwise := entry("opencode", `{"type": "local", "command": ["x"], "timeout": {"startup": 9000}}`).Server
	expect(t, "limit for each step", []int{int(stepwise.Rules.StartLimit), len(stepwise.Problems)}, []int{9000, 0})
}

func TestAFileThatIsNotUTF8IsNamedEvenWhenItCannotBeRead(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(notesFile)
	for _, text := range []string{wide, strings.Replace(notesFile, `"node"`, "\x93node\x94", 1)} {
		configs := discover(t, machine("linux", files{"/home/sam/.cursor/mcp.json": text}))
		expect(t, "problems", summary(configs[0]), "config-encoding!")
	}
}

func TestASnippetPastedInsideAnEntryIsUnwrapped(t *testing.T) {
	config := one(t, "vscode", `{"servers": {"inner": `+notes+`}}`, linux())
	expect(t, "problems", summary(config), "config-wrong-key!+")
	expect(t, "command", mendAll(t, config).Entries[0].Launch.Argv, []string{"node", "s.js"})
	expect(t, "two servers", summary(one(t, "vscode", `{"servers": {"a": `+notes+`, "b": `+notes+`}}`, linux())), "config-wrong-key!")
}
