package clients

import (
	"slices"
	"strings"
	"testing"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// ids gives the problems of a config's entries, with ? for a suspected one and () around a note.
func ids(config *Config) string {
	var words []string
	for _, p := range config.problems() {
		word := p.ID
		if p.Suspected {
			word += "?"
		}
		if p.Aside {
			word = "(" + word + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestTheSpellingOfPathOnWindows(t *testing.T) {
	for _, c := range []struct{ client, key, path, problems string }{
		{"vscode", "Path", `C:\node;C:\own`, ""},
		{"vscode", "PATH", `C:\own`, "path-replaced"},
		{"vscode", "path", `C:\node`, "path-ignored"},
		{"cline", "PATH", `C:\own`, ""},
		{"cline", "Path", `C:\node`, "path-ignored"},
		{"claude-desktop", "Path", `C:\Windows`, "path-ignored?"},
		{"cursor", "Path", `C:\own`, ""},
	} {
		config := one(t, c.client, `{"command": "x", "env": {"`+c.key+`": "C:\\own"}}`, machine("windows", nil))
		expect(t, c.client+" "+c.key, environ.Env{OS: "windows", Vars: config.Entries[0].Launch.Env}.Get("PATH"), c.path)
		expect(t, c.client+" "+c.key, ids(config), c.problems)
		expect(t, "once mended", ids(mendAll(t, config)), "")
	}
}

func TestHazardsOfASystem(t *testing.T) {
	for _, c := range []struct{ system, client, entry, want string }{
		{"windows", "roo", `{"command": "node", "args": ["db?a=1&b=2"]}`, "cmd-argument"},
		{"windows", "roo", `{"command": "npx", "args": ["notes@^1", "%USERPROFILE%", "mcp <2"]}`, ""},
		{"windows", "roo", `{"command": "cmd", "args": ["/c", "a&b"]}`, ""},
		{"linux", "roo", `{"command": "node", "args": ["a&b"]}`, ""},
		{"windows", "continue", `{"command": "uvx", "args": ["mcp<2"]}`, "cmd-argument"},
		{"windows", "continue", `{"command": "node", "args": ["a&b"]}`, ""},
		{"windows", "continue", `{"command": "node", "cwd": "C:\\notes"}`, "cwd-drive"},
		{"windows", "claude-code", `{"command": "npx", "args": ["pa^ss"]}`, "batch-argument?"},
		{"windows", "claude-desktop", `{"command": "npx", "args": ["C:\\My Notes"]}`, "(batch-argument?)"},
		{"windows", "claude-desktop", `{"command": "node", "args": ["a&b"]}`, ""},
		{"windows", "zed", `{"command": "npx", "args": []}`, "powershell-shim?"},
		{"windows", "zed", `{"command": "npx.cmd", "args": []}`, ""},
		{"darwin", "claude-desktop", `{"command": "x", "env": {"URL": "http://192.168.1.4:8123"}}`, "(local-network?)"},
		{"darwin", "claude-desktop", `{"command": "x", "args": ["--host=nas.local"]}`, "(local-network?)"},
		{"darwin", "claude-desktop", `{"command": "x", "args": ["/a/settings.local", ".env.local", "http://172.32.0.1"]}`, ""},
		{"linux", "claude-desktop", `{"command": "x", "args": ["10.0.0.2"]}`, ""},
		{"linux", "roo", `{"type": "sse", "url": "http://h", "env": {}}`, "mixed-env"},
		{"linux", "roo", `{"command": "x", "headers": {"A": "1"}}`, "mixed"},
		{"linux", "cline", `{"command": "x", "timeout": "soon"}`, ""},
		{"linux", "continue", `{"type": "http", "url": "http://h"}`, "type"},
		{"linux", "zed", `{"command": "x"}`, "args-missing"},
		{"linux", "gateway", `{"type": "stdio", "url": "x"}`, "enabled-missing?"},
	} {
		expect(t, c.system+" "+c.client+" "+c.entry, ids(one(t, c.client, c.entry, machine(c.system, nil))), c.want)
	}
}

func TestWhatOnlyThisTerminalHas(t *testing.T) {
	held := files{"/venv/notes": "", "/venv/python3": "", "/venv/node": "", "/usr/bin/python3": "", "/profile/uvx": "", "/usr/bin/git": ""}
	m := machine("linux", held, "PATH=/venv:/profile:/usr/bin", "TYPED=1", "KEPT=1")
	m.Login = func() []string { return []string{"PATH=/profile:/usr/bin", "KEPT=1"} }
	for entry, want := range map[string]string{
		`{"command": "notes"}`:                            "login-path?",
		`{"command": "python3"}`:                          "login-path?",
		`{"command": "/venv/npx"}`:                        "login-path?",
		`{"command": "/venv/notes"}`:                      "",
		`{"command": "notes", "env": {"PATH": "/venv"}}`:  "",
		`{"command": "uvx"}`:                              "",
		`{"command": "git", "env": {"A": "${env:KEPT}"}}`: "",
		`{"command": "git", "args": ["${env:TYPED}"]}`:    "login-variable?",
	} {
		expect(t, entry, ids(one(t, "vscode", entry, m)), want)
	}
	expect(t, "a client that runs in the terminal", ids(one(t, "claude-code", `{"command": "notes"}`, m)), "")
	m.Login = nil
	expect(t, "a login shell that does not answer", ids(one(t, "vscode", `{"command": "notes"}`, m)), "")
}

func TestVisualStudiosFileIsNotClaudeCodes(t *testing.T) {
	const file, servers = "/home/sam/project/.mcp.json", `"servers": {"notes": {"command": "x"}}`
	solution := machine("linux", files{"/home/sam/project/Shop.slnx": ""})
	for _, config := range []*Config{load(t, "", file, "{"+servers+"}", solution), load(t, "", file, `{"inputs": [], `+servers+"}", linux())} {
		expect(t, "client", config.Client.Client, "visual-studio")
		expect(t, "problems", summary(config), "")
	}
	expect(t, "without a mark", summary(load(t, "", file, "{"+servers+"}", linux())), "config-wrong-key!+")
	expect(t, "Claude Code's", summary(load(t, "visual-studio", file, notesFile, solution)), "")
	both := load(t, "", file, `{"mcpServers": {"maps": {"command": "y"}}, `+servers+"}", solution)
	expect(t, "a file for both", summary(both), "")
	expect(t, "mentioned", strings.Contains(both.Entries[1].Server.Skip, "--client visual-studio"), true)
}

func TestAProjectBehindALink(t *testing.T) {
	m := machine("linux", files{"/home/sam/.claude.json": `{"projects": {"/disk/project": {"mcpServers": {"notes": {"command": "x"}}}}}`})
	expect(t, "another folder", discover(t, m)[0].Entries[0].Server.Skip == "", false)
	m.Resolve = func(path string) string { return strings.Replace(path, "/home/sam/project", "/disk/project", 1) }
	expect(t, "the same folder", discover(t, m)[0].Entries[0].Server.Skip, "")
}

func TestClineReadsAnOlderFileOnlyUntilItHasCopiedIt(t *testing.T) {
	const older = "/home/sam/Documents/Cline/MCP/cline_mcp_settings.json"
	held := files{older: notesFile}
	expect(t, "before", discover(t, machine("linux", held))[0].Entries[0].Server.Skip, "")
	held["/home/sam/.cline/data/globalState.json"] = `{"__vscodeLegacyMcpSettingsMigration": {"sources": {"a": {"path": "` + older + `"}}}}`
	expect(t, "after", strings.Contains(discover(t, machine("linux", held))[0].Entries[0].Server.Skip, "has copied"), true)
}

func TestAPackagedAppHasCachesOfItsOwn(t *testing.T) {
	const cache = `C:\Users\sam\AppData\Local\Packages\Claude_a\LocalCache\Local\npm-cache`
	entry := one(t, "claude-desktop", `{"command": "x"}`, machine("windows", files{cache + `\_npx`: ""})).Entries[0]
	expect(t, "caches", []string{variable(entry, "npm_config_cache"), variable(entry, "UV_CACHE_DIR")}, []string{cache, "(unset)"})
}

func TestProcessesOnAMac(t *testing.T) {
	const app = "/Applications/Claude.app/Contents/"
	for _, c := range [][3]string{
		{"Claude", app + "MacOS/Claude", "claude-desktop"},
		{"chrome-native-host", app + "Helpers/chrome-native-host", ""},
		{"chrome_crashpad_handler", app + "Frameworks/Electron Framework.framework/Helpers/chrome_crashpad_handler", ""},
		{"claude", "/Users/sam/Library/Application Support/Claude/claude-code/2.1.3/claude.app/Contents/MacOS/claude", "claude-code"},
		{"2.1.233", "claude --resume", "claude-code"},
		{"2.1.233", "other", ""},
		{"2.1.233", "/Users/sam/.local/share/claude/versions/2.1.233 --bg-spare", ""},
	} {
		got := ""
		if client := OfProcess(c[0], c[1]); client != nil && !IsHelper(c[1]) {
			got = client.Client
		}
		expect(t, c[1], got, c[2])
	}
}

func TestFurtherClientsAreDiscovered(t *testing.T) {
	const entry = `{"notes": {"command": "node", "args": ["s.js"]}}`
	for client, file := range map[string][2]string{
		"antigravity":   {".gemini/config/mcp_config.json", notesFile},
		"kiro":          {"project/.kiro/settings/mcp.json", `{"mcpServers": {}, "powers": {"mcpServers": ` + entry + `}}`},
		"amazon-q":      {".aws/amazonq/mcp.json", notesFile},
		"visual-studio": {"project/.vs/mcp.json", `{"servers": ` + entry + `}`},
		"kilo":          {"project/.kilo/kilo.json", `{"mcp": {"notes": {"type": "local", "command": ["node", "s.js"]}}}`},
		"qwen":          {".qwen/settings.json", notesFile},
		"lm-studio":     {".cache/lm-studio/mcp.json", notesFile},
		"junie":         {".junie/mcp/mcp.json", notesFile},
		"openclaw":      {".openclaw/openclaw.json", `{mcp: {idle: 5, servers: {notes: {command: 'node', args: ['s.js'],}}}} // mine`},
		"trae":          {".config/Trae/User/mcp.json", notesFile},
		"amp":           {".config/amp/settings.json", `{"amp.mcpServers": ` + entry + `}`},
		"factory":       {".factory/mcp.json", notesFile},
		"kimi":          {".kimi/mcp.json", notesFile},
		"crush":         {"project/.crush.json", `{"lsp": {"go": {"command": "gopls"}}, "mcp": ` + entry + `}`},
	} {
		configs := discover(t, machine("linux", files{"/home/sam/" + file[0]: file[1]}))
		if len(configs) != 1 || len(configs[0].Entries) != 1 {
			t.Errorf("%s: %+v", client, configs)
			continue
		}
		found := configs[0].Entries[0]
		expect(t, client, []string{found.Server.Rules.Client, summary(configs[0]), found.Server.Skip}, []string{client, "", ""})
		expect(t, client, found.Launch.Argv, []string{"node", "s.js"})
	}
}

func TestServersUnderAnotherKeyAreMentioned(t *testing.T) {
	config := load(t, "cursor", "/tmp/c", `{"mcpServers": {"a": {"command": "x"}}, "spare": {"b": {"command": "y"}}, "team": {"servers": {"c": {"url": "http://h"}}}}`, linux())
	var skipped []string
	for _, entry := range config.Entries {
		if strings.Contains(entry.Server.Skip, "does not read") {
			skipped = append(skipped, entry.Server.Name)
		}
	}
	expect(t, "skipped", skipped, []string{"b", "c"})
	expect(t, "an editor's own programs", len(load(t, "zed", "/tmp/c", `{"agent_servers": {"a": {"command": "x"}}}`, linux()).Entries), 0)
}

func TestNoSecretIsAdvisedIntoASharedFile(t *testing.T) {
	for file, want := range map[string]string{".cursor/mcp.json": "write ${env:NOTES_TOKEN} instead", ".zed/settings.json": "your own config"} {
		client := strings.TrimPrefix(strings.Split(file, "/")[0], ".")
		config := load(t, "", "/home/sam/project/"+file, wrap(client, `{"command": "x", "args": [], "env": {"T": "${NOTES_TOKEN}"}}`), linux())
		if !slices.ContainsFunc(config.problems(), func(p evidence.Problem) bool { return strings.Contains(p.Help, want) }) {
			t.Errorf("%s: %+v", file, config.problems())
		}
	}
}

func TestKiloTakesNoVariableInAProjectsFile(t *testing.T) {
	text := wrap("kilo", `{"type": "local", "command": ["x", "{env:USER}"]}`)
	expect(t, "the user's", ids(load(t, "", "/home/sam/.config/kilo/kilo.json", text, linux())), "")
	expect(t, "a project's", strings.HasPrefix(ids(load(t, "", "/home/sam/project/kilo.json", text, linux())), "project-variable"), true)
}

func TestQwenTakesAURLForSSE(t *testing.T) {
	mended := mendAll(t, one(t, "qwen", `{"type": "http", "url": "http://h"}`, linux()))
	expect(t, "mended", strings.Contains(string(mended.Data), `"httpUrl"`), true)
	expect(t, "transport", one(t, "qwen", `{"url": "http://h"}`, linux()).Entries[0].Launch.Transport, evidence.SSE)
}

func TestASoundEntryBesideOneThatCostsTheFile(t *testing.T) {
	const text = `{"mcpServers": {"notes": {"command": "x"}, "maps": {"command": "y", "args": [1]}}}`
	for client, want := range map[string]string{"continue": "spoiled args-text", "claude-desktop": "args-text"} {
		config := load(t, client, "/tmp/c.json", text, linux())
		expect(t, client, ids(config), want)
		expect(t, "once mended", ids(mendAll(t, config)), "")
	}
}

func TestTheGatewaysOwnFileMustBeAList(t *testing.T) {
	const entry = `{"id": "notes", "type": "stdio", "url": "x", "enabled": true}`
	expect(t, "its file", summary(load(t, "gateway", "/app/data/custom_servers.json", entry, linux())), "config-wrong-key!")
	expect(t, "a snippet", summary(load(t, "gateway", "/tmp/notes.json", entry, linux())), "")
}
