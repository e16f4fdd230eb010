package clients

import (
	"strings"
	"testing"
	"time"

	"mcp-doctor/internal/evidence"
)

func TestExpansion(t *testing.T) {
	const args = `["$V", "${V}", "${U}", "${U:-d}", "${env:V}", "${env:U}", "{env:V}", "~/a", "${workspaceFolder}", "${userHome}"]`
	const literal = "$V ${V} ${U} ${U:-d} ${env:V} ${env:U} {env:V} ~/a ${workspaceFolder} ${userHome}"
	for client, want := range map[string]string{
		"claude-desktop": literal, "zed": literal,
		"claude-code": "$V v ${U} d ${env:V} ${env:U} {env:V} ~/a ${workspaceFolder} ${userHome}",
		"gemini":      "v v ${U} d ${env:V} ${env:U} {env:V} ~/a ${workspaceFolder} ${userHome}",
		"vscode":      "$V ${V} ${U} ${U:-d} v  {env:V} /home/sam/a /home/sam/project /home/sam",
		"cursor":      "$V ${V} ${U} ${U:-d} v ${env:U} {env:V} ~/a /home/sam/project /home/sam",
		"roo":         "$V ${V} ${U} ${U:-d} v ${env:U} {env:V} ~/a /home/sam/project ${userHome}",
		"cline":       "$V ${V} ${U} ${U:-d} v ${env:U} {env:V} ~/a ${workspaceFolder} ${userHome}",
		"generic":     "$V v ${U} d v ${env:U} v ~/a /home/sam/project /home/sam",
	} {
		entry := one(t, client, `{"command": "x", "args": `+args+`}`, linux("V=v")).Entries[0]
		expect(t, client, strings.Join(entry.Launch.Argv[1:], " "), want)
		expect(t, client+" as written", strings.Join(entry.Server.Argv[1:], " "), literal)
	}
}

func TestEnvironment(t *testing.T) {
	m := machine("linux", files{
		"/home/sam/project/.env": "# mine\nexport A=1 # one\nB=\"two\nlines\"\r\nC='#3'\nNOTES=file\n", "/home/sam/key": "k\n",
	}, "NOTES=n", "NOTES_TOKEN=t", "LANG=C", "OTEL_X=1", "PROXY=http://u:"+"p@h")
	const own = `{"command": "x", "env": {"PATH": "/mine", "NODE_OPTIONS": "-x"}}`
	for _, c := range []struct{ client, entry, want string }{
		{"claude-desktop", notes, "PATH=/usr/bin:/bin NOTES=(unset) USER=sam"},
		{"claude-desktop", own, "PATH=/mine"},
		{"claude-desktop", `{"command": "x", "environment": {"A": "1"}}`, "A=(unset)"},
		{"claude-code", notes, "NOTES_TOKEN=t OTEL_X=(unset) CLAUDECODE=1 CLAUDE_PROJECT_DIR=/home/sam/project"},
		{"roo", notes, "PATH=/opt/node/bin:/usr/bin LANG=(unset)"},
		{"roo", `{"type": "sse", "url": "http://h"}`, "PROXY=http://u:" + "p@h"},
		{"vscode", own, "PATH=/opt/node/bin:/usr/bin:/mine NOTES=n"},
		{"vscode", `{"command": "x", "envFile": "${workspaceFolder}/.env", "env": {"LANG": null, "A": 5}}`, "LANG=(unset) A=5 B=two\nlines C=#3 NOTES=file"},
		{"gemini", `{"command": "x", "env": {"MY_KEY": "$NOTES_TOKEN", "P": "pa$sword"}}`, "NOTES=n NOTES_TOKEN=(unset) PROXY=(unset) MY_KEY=t P=pa A=1 GEMINI_CLI=1"},
		{"codex", "command = 'x'\nenv_vars = ['NOTES_TOKEN']", "NOTES=(unset) NOTES_TOKEN=t LANG=C"},
		{"copilot", `{"command": "x", "args": ["$NOTES"]}`, "NOTES=n NOTES_TOKEN=t PYTHONUNBUFFERED=1"},
		{"gemini", own, "PATH=/mine NODE_OPTIONS=(unset)"},
		{"opencode", `{"type": "local", "command": ["x"], "environment": {"K": "{file:~/key}", "E": "{env:U}"}}`, "K=k E= OPENCODE=1"},
		{"goose", strings.Replace(own, "command", "cmd", 1), "PATH=/home/sam/.local/bin:/usr/local/bin:/opt/node/bin:/usr/bin NODE_OPTIONS=(unset)"},
		{"continue", `{"command": "x", "env": {"PATH": "/mine", "S": "${{ secrets.A }}"}}`, "PATH=/opt/node/bin:/usr/bin S=1"},
		{"gateway", `{"type": "stdio", "url": "x", "ApiKey": "k"}`, "MCP_API_KEY=k API_KEY=k NOTES=n"},
	} {
		entry := one(t, c.client, c.entry, m).Entries[0]
		for pair := range strings.SplitSeq(c.want, " ") {
			name, want, _ := strings.Cut(pair, "=")
			expect(t, c.client+" "+name, variable(entry, name), want)
		}
	}
}

func TestClaudeDesktopOnEachSystem(t *testing.T) {
	mac := one(t, "claude-desktop", notes, machine("darwin", files{"/home/sam/.nvm/versions/node/v22.0.0/bin/node": "", "/home/sam/.nvm/versions/node/v14.0.0/bin/node": ""})).Entries[0]
	expect(t, "macOS PATH", variable(mac, "PATH"), "/home/sam/.nvm/versions/node/v14.0.0/bin:/home/sam/.nvm/versions/node/v22.0.0/bin:"+
		"/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin")
	m := machine("linux", files{"/home/sam/.local/bin/uvx": ""})
	m.Login = func() []string { return []string{"PATH=/home/sam/tools:/usr/bin"} }
	expect(t, "Linux PATH", variable(one(t, "claude-desktop", notes, m).Entries[0], "PATH"), "/home/sam/tools:/usr/bin:/home/sam/.local/bin:/bin")
	windows := one(t, "claude-desktop", notes, machine("windows", nil)).Entries[0]
	expect(t, "Windows variables", windows.Launch.Env, []string{`USERPROFILE=C:\Users\sam`, `SystemRoot=C:\Windows`, `PATH=C:\Windows`})
	expect(t, "Windows folder", windows.Launch.Dir, `C:\Windows\System32`)
}

func TestFolder(t *testing.T) {
	const cwd = `{"command": "x", "cwd": "sub"}`
	for _, c := range []struct{ client, file, entry, want string }{
		{"claude-desktop", "c.json", cwd, "/"},
		{"claude-code", "/work/app/.mcp.json", cwd, "/work/app"},
		{"cursor", "/home/sam/.cursor/mcp.json", cwd, "/home/sam"},
		{"vscode", "/work/app/.vscode/mcp.json", cwd, "/work/app/sub"},
		{"generic", "/work/app/.vscode/mcp.json", cwd, "/home/sam/project/sub"},
		{"goose", "c.yaml", `{"cmd": "x", "cwd": "/gone"}`, "/home/sam/project"},
	} {
		expect(t, c.client, load(t, c.client, c.file, wrap(c.client, c.entry), linux()).Entries[0].Launch.Dir, c.want)
	}
}

func TestRemoteEntries(t *testing.T) {
	for _, c := range []struct {
		client, entry string
		transport     evidence.Transport
		header        string
	}{
		{"claude-code", `{"type": "streamable-http", "url": "http://h/${P}", "headers": {"A": "${P}"}}`, evidence.HTTP, "A=p"},
		{"cline", `{"url": "http://h/p"}`, evidence.SSE, ""},
		{"cline", `{"transport": {"type": "streamableHttp", "url": "http://h/p"}}`, evidence.HTTP, ""},
		{"windsurf", `{"serverUrl": "http://h/${env:P}"}`, evidence.HTTP, ""},
		{"gemini", `{"url": "http://old", "httpUrl": "http://h/$P", "type": "sse"}`, evidence.HTTP, ""},
		{"codex", "url = 'http://h/p'\nbearer_token_env_var = 'P'\nenv_http_headers = {A = 'P', B = 'U'}", evidence.HTTP, "A=p,Authorization=Bearer p"},
		{"goose", `{"name": "n", "enabled": true, "type": "streamable_http", "uri": "http://h/$P", "env_keys": ["P"], "envs": {"Q": "q"}, "headers": {"A": "${Q}"}}`, evidence.HTTP, "A=q"},
		{"continue", `{"type": "sse", "url": "http://h/p", "apiKey": "k", "requestOptions": {"headers": {"A": "1"}}}`, evidence.SSE, "A=1,Authorization=Bearer k"},
		{"gateway", `{"URL": "http://h/p", "Enabled": true, "headersJson": "{\"A\": \"1\"}"}`, evidence.SSE, "A=1"},
		{"generic", `{"transport": "sse", "uri": "http://h/p", "http_headers": {"A": "1"}}`, evidence.SSE, "A=1"},
	} {
		config := one(t, c.client, c.entry, linux("P=p"))
		launch := config.Entries[0].Launch
		expect(t, c.client, []string{summary(config), launch.URL, string(launch.Transport), strings.Join(launch.Headers, ",")},
			[]string{"", "http://h/p", string(c.transport), c.header})
	}
}

func TestStartLimit(t *testing.T) {
	for _, c := range []struct {
		client, entry string
		want          evidence.Millis
	}{
		{"claude-code", `{"command": "x", "timeout": 5}`, 9000},
		{"roo", `{"command": "x", "timeout": 5}`, 60_000},
		{"cline", `{"command": "x", "timeout": 5}`, 5000},
		{"gemini", `{"command": "x", "timeout": 5}`, 5},
		{"codex", "command = 'x'\nstartup_timeout_ms = 700", 700},
		{"codex", "command = 'x'\nstartup_timeout_ms = 700\nstartup_timeout_sec = 1.5", 1500},
		{"vscode", notes, 0},
	} {
		expect(t, c.client, one(t, c.client, c.entry, linux("MCP_TIMEOUT=9000")).Entries[0].Server.Rules.StartLimit, c.want)
	}
}

func TestSkippedEntries(t *testing.T) {
	for _, c := range []struct{ client, entry, reason string }{
		{"roo", `{"command": "x", "disabled": true}`, "disabled"},
		{"codex", "command = 'x'\nenabled = false", "disabled"},
		{"opencode", `{"enabled": false}`, "disabled"},
		{"opencode", `{"enabled": true}`, "defined elsewhere"},
		{"vscode", `{"command": "x", "env": {"K": "${config:key}"}}`, "${config:key}"},
		{"zed", `{"settings": {}}`, "extension"},
		{"goose", `{"cmd": "x", "env_keys": ["K"]}`, "keyring"},
		{"claude-code", `{"type": "ws", "url": "ws://h"}`, "transport"},
	} {
		config := one(t, c.client, c.entry, linux())
		if skip := config.Entries[0].Server.Skip; !strings.Contains(skip, c.reason) || summary(config) != "" {
			t.Errorf("%s: skip %q, problems %q", c.entry, skip, summary(config))
		}
	}
}

func TestInputWithoutADefault(t *testing.T) {
	config := load(t, "", "x.json", `{"inputs": [{"id": "key"}], "servers": {"n": {"command": "x", "args": ["${input:key}"]}}}`, linux())
	expect(t, "skip", config.Entries[0].Server.Skip, "it needs ${input:key}, whose value only VS Code has")
}

func TestInputWithADefault(t *testing.T) {
	entry := load(t, "", "x.json", `{"inputs": [{"id": "dir", "default": "/d"}], "servers": {"n": {"command": "x", "args": ["${input:dir}"]}}}`, linux()).Entries[0]
	expect(t, "launch", []string{entry.Server.Rules.Client, entry.Server.Skip, entry.Launch.Argv[1]}, []string{"vscode", "", "/d"})
}

func TestGenericReadsEveryDialect(t *testing.T) {
	for _, c := range [][2]string{
		{"c.json", `{"servers": {"notes": ` + notes + `}}`},
		{"c.json", `{"mcp": {"servers": {"notes": ` + notes + `}}}`},
		{"c.json", `{"mcp": {"notes": {"type": "local", "command": ["node", "s.js"]}}}`},
		{"c.json", `{"context_servers": {"notes": {"command": {"path": "node", "args": ["s.js"]}}}}`},
		{"c.json", `{"notes": ` + notes + `}`},
		{"c.json", `{"id": "notes", "command": "node", "args": ["s.js"]}`},
		{"c.json", `[{"id": "notes", "type": "stdio", "url": "node 's.js'"}]`},
		{"c.json", `{"mcpServers": {"_comment": "mine", "notes": {"command": "mcp-doctor", "args": ["proxy", "--", "node", "s.js"]}}}`},
		{"notes.json", notes},
		{"c.toml", "[mcp_servers.notes]\ncommand = 'node'\nargs = ['s.js']"},
		{"c.yml", gooseNotes},
		{"c.yaml", "mcpServers:\n- name: notes\n  command: node\n  args: [s.js]\n"},
	} {
		config := load(t, "generic", c[0], c[1], linux())
		if len(config.Entries) != 1 {
			t.Fatalf("%d entries in %s", len(config.Entries), c[1])
		}
		entry := config.Entries[0]
		expect(t, c[1], append([]string{summary(config), entry.Server.Name}, entry.Launch.Argv...), []string{"", "notes", "node", "s.js"})
	}
}

func TestGenericLeavesAShellLineAndACommandLineAlone(t *testing.T) {
	config := one(t, "generic", `{"command": "sh", "args": ["-c", "x ${V} ${W}"], "env": {"V": "own", "W": "own"}}`, linux("V=terminal"))
	expect(t, "shell line", []string{summary(config), config.Entries[0].Launch.Argv[2]}, []string{"", "x ${V} ${W}"})
	config, _ = Single(Named("generic"), "n", Edit{Argv: []string{"x", "${HOME}"}}, linux())
	expect(t, "command line", []string{summary(config), config.Entries[0].Launch.Argv[1]}, []string{"", "${HOME}"})
}

func TestCursorSplitsALineButNotAPath(t *testing.T) {
	for command, want := range map[string][]string{"npx -y pkg": {"npx", "-y", "pkg"}, "/my apps/x": {"/my apps/x"}} {
		expect(t, command, one(t, "cursor", `{"command": "`+command+`"}`, linux()).Entries[0].Launch.Argv, want)
	}
}

func TestTheLimitOnCalls(t *testing.T) {
	m := linux("MCP_TOOL_TIMEOUT=7000")
	for _, c := range []struct {
		client, entry string
		want          evidence.Millis
	}{
		{"claude-code", notes, 7000},
		{"claude-code", `{"command": "x", "timeout": 60}`, 7000},
		{"claude-code", `{"command": "x", "timeout": 5000}`, 5000},
		{"codex", "command = 'x'\ntool_timeout_sec = 2.5", 2500},
		{"gemini", notes, 600_000},
		{"roo", `{"command": "x", "timeout": 90}`, 90_000},
		{"opencode", `{"type": "local", "command": ["x"]}`, 60_000},
	} {
		config := one(t, c.client, c.entry, m)
		expect(t, c.client, config.Entries[0].Server.Rules.Calls.Limit, c.want)
		raised, err := config.Apply(config.Entries[0].Server, Edit{CallLimit: 2 * time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, c.client+" raised", raised.Entries[0].Server.Rules.Calls.Limit, 120_000)
	}
}
