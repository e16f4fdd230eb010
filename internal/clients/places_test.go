package clients

import (
	"slices"
	"strings"
	"testing"
)

func TestCandidates(t *testing.T) {
	for _, c := range []struct {
		machine      Machine
		path, client string
		shared       bool
	}{
		{linux("XDG_CONFIG_HOME=/x"), "/x/Claude/claude_desktop_config.json", "claude-desktop", false},
		{linux("CODEX_HOME=/c"), "/c/config.toml", "codex", false},
		{linux("CLINE_DIR=/c"), "/c/data/settings/cline_mcp_settings.json", "cline", false},
		{linux(), "/home/sam/project/.mcp.json", "claude-code", true},
		{machine("linux", files{"/home/sam/project/.continue/mcpServers/a.yaml": ""}), "/home/sam/project/.continue/mcpServers/a.yaml", "continue", true},
		{machine("darwin", nil), "/home/sam/Library/Application Support/Code/User/mcp.json", "vscode", false},
		{machine("darwin", nil), "/home/sam/.config/zed/settings.json", "zed", false},
		{machine("windows", nil, `APPDATA=D:\Roam`), `D:\Roam\Block\goose\config\config.yaml`, "goose", false},
		{machine("windows", nil), `C:\Users\sam\project\.roo\mcp.json`, "roo", true},
	} {
		found := slices.DeleteFunc(Candidates(c.machine), func(s Source) bool { return s.Path != c.path })
		if len(found) != 1 || found[0].Client.Client != c.client || found[0].Shared != c.shared || !found[0].Discovered {
			t.Errorf("%s: %+v", c.path, found)
		}
	}
}

func TestCandidatesCoverEveryClientAndAreInferredBack(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		m := machine(system, nil)
		var order []string
		for _, source := range Candidates(m) {
			order = append(order, source.Client.Client)
			elsewhere := m
			elsewhere.Dir = m.home("other")
			named := SourceFor(source.Path, nil, nil, elsewhere)
			expect(t, source.Path, []string{named.Client.Client, named.Workspace}, []string{source.Client.Client, source.Workspace})
		}
		expect(t, system, append(slices.Compact(order), "generic"), Names())
	}
}

func TestCandidatesInUnusualFolders(t *testing.T) {
	shared := func(m Machine, path string) bool {
		sources := Candidates(m)
		return sources[slices.IndexFunc(sources, func(s Source) bool { return s.Path == path })].Shared
	}
	m := machine("linux", files{"/work/[a]/.git/HEAD": ""})
	m.Dir = "/home/sam"
	expect(t, "the user's file, seen from home", shared(m, "/home/sam/.cursor/mcp.json"), false)
	m.Dir = "/work/[a]/src/deep"
	expect(t, "the repository's file, seen from inside", shared(m, "/work/[a]/.vscode/mcp.json"), true)
	for _, source := range Candidates(Machine{Dir: "/w"}) {
		if !strings.HasPrefix(source.Path, "/") {
			t.Errorf("with no home folder: %q", source.Path)
		}
	}
}

func TestInferByNameAndShape(t *testing.T) {
	for _, c := range [][3]string{
		{`D:\old\claude_desktop_config.json`, "", "claude-desktop"},
		{"x.toml", "[mcp_servers.a]", "codex"},
		{"x.yaml", gooseNotes, "goose"},
		{"x.yaml", "mcpServers: []", "continue"},
		{"x.json", `{"context_servers": {}}`, "zed"},
		{"x.json", `{"mcp": {}}`, "opencode"},
		{"x.json", `[{"Id": "a", "Url": "x"}]`, "gateway"},
		{"mcp.json", notesFile, "generic"},
		{"x.json", "{", "generic"},
	} {
		expect(t, c[0]+" "+c[1], SourceFor(c[0], nil, []byte(c[1]), linux()).Client.Client, c[2])
	}
}

// outcomes gives, for each entry that is found, its command and then why it is skipped.
func outcomes(t *testing.T, held files) (lines []string) {
	for _, config := range discover(t, machine("linux", held)) {
		for _, entry := range config.Entries {
			lines = append(lines, strings.TrimSpace(entry.Server.Argv[0]+" "+entry.Server.Skip))
		}
	}
	return lines
}

func runs(command string) string { return `{"mcpServers": {"notes": {"command": "` + command + `"}}}` }

func TestShadowLastsThroughAnEdit(t *testing.T) {
	user := discover(t, machine("linux", geminiTrusts.with(files{"/home/sam/project/.gemini/settings.json": runs("a"), "/home/sam/.gemini/settings.json": runs("b")})))[1]
	edited, err := user.Apply(user.Entries[0].Server, Edit{Argv: []string{"c"}})
	if err != nil || edited.Entries[0].Server.Skip == "" {
		t.Errorf("%+v, %v", edited, err)
	}
}

func TestProjectEntryIsMergedOverTheUsers(t *testing.T) {
	configs := discover(t, machine("linux", files{
		"/home/sam/project/.codex/config.toml": "[mcp_servers.notes.env]\nB = '2'\n",
		"/home/sam/.codex/config.toml":         "[mcp_servers.notes]\ncommand = 'x'\nenv = {A = '1', B = '1'}\n",
	}))
	entry := configs[0].Entries[0]
	expect(t, "merged", []string{summary(configs[0]), entry.Launch.Argv[0], variable(entry, "A"), variable(entry, "B")}, []string{"", "x", "1", "2"})
	expect(t, "the user's own", variable(configs[1].Entries[0], "B"), "1")
	if _, err := configs[0].Apply(entry.Server, Edit{Argv: []string{"y"}}); err == nil {
		t.Error("edited a command that is in another file")
	}
}

func TestFilesThatAreNotRead(t *testing.T) {
	const plain = `C:\Users\sam\AppData\Roaming\Claude\claude_desktop_config.json`
	const packaged = `C:\Users\sam\AppData\Local\Packages\Claude_abc\LocalCache\Roaming\Claude\claude_desktop_config.json`
	for name, c := range map[string]struct {
		machine Machine
		want    string
	}{
		"servers in settings":    {machine("linux", files{"/home/sam/.claude/settings.json": notesFile}), "config-not-read!"},
		"ordinary settings":      {machine("linux", files{"/home/sam/.claude/settings.json": `{"statusLine": {"command": "x"}}`}), ""},
		"file in .claude":        {machine("linux", files{"/home/sam/project/.claude/.mcp.json": notesFile}), "config-not-read!"},
		"no package":             {machine("windows", files{plain: notesFile}), ""},
		"twin of a package's":    {machine("windows", files{plain: notesFile, packaged: "{}"}), "config-not-read!"},
		"twin that says nothing": {machine("windows", files{plain: notesFile, packaged: notesFile}), ""},
	} {
		configs := discover(t, c.machine)
		expect(t, name, summary(configs[len(configs)-1]), c.want)
	}
}

func TestFilesAboveTheProject(t *testing.T) {
	const local = `{"mcp": {"notes": {"type": "local", "command": ["x"]}}}`
	for name, c := range map[string]struct {
		held files
		want []string
	}{
		"Claude Code looks past a repository": {files{"/home/sam/.mcp.json": runs("x"), "/home/sam/project/.git/HEAD": ""}, []string{"x"}},
		"Visual Studio's file":                {files{"/home/sam/.mcp.json": `{"servers": {"notes": ` + notes + `}}`}, nil},
		"opencode with no repository":         {files{"/home/sam/opencode.json": local}, []string{"x"}},
		"opencode stops at one":               {files{"/home/sam/opencode.json": local, "/home/sam/project/.git/HEAD": ""}, nil},
	} {
		expect(t, name, outcomes(t, c.held), c.want)
		for _, config := range discover(t, machine("linux", c.held)) {
			expect(t, name+": needs approval", config.Shared, true)
		}
	}
}

func TestClaudeCodeKeepsAProjectUnderItsRepository(t *testing.T) {
	m := machine("linux", files{"/work/.git/HEAD": ""})
	m.Dir = "/work/src"
	state := `{"projects": {"/work/src": ` + runs("inner") + `, "/work": ` + runs("root") + `}}`
	expect(t, "command", load(t, "", "/home/sam/.claude.json", state, m).Entries[0].Launch.Argv, []string{"root"})
	elsewhere := load(t, "", "/home/sam/.claude.json", state, linux()).Entries[0].Server.Skip
	expect(t, elsewhere, strings.Contains(elsewhere, "/work/src alone"), true)
}

func TestOneClientsSearchHasTheFilesThatItShares(t *testing.T) {
	first := Candidates(linux(), Named("copilot"))[0]
	expect(t, "first", []string{first.Path, first.Client.Client}, []string{"/home/sam/project/.mcp.json", "copilot"})
}

func TestAnotherClientsFileIsNotRewritten(t *testing.T) {
	editor := `{"servers": {"notes": ` + notes + `}}`
	for _, c := range [][4]string{
		{"copilot", ".vscode/mcp.json", editor, "config-not-read!"},
		{"opencode", ".mcp.json", notesFile, "config-not-read! config-invalid-entry! config-invalid-entry!"},
		{"vscode", ".mcp.json", notesFile, ""},
		{"claude-desktop", ".cursor/mcp.json", notesFile, ""},
		{"vscode", ".vscode/settings.json", `{"editor.tabSize": 2, "mcp": ` + editor + `}`, ""},
	} {
		expect(t, c[0]+" "+c[1], summary(load(t, c[0], c[1], c[2], linux())), c[3])
	}
}

func TestProjectsDotenvReachesAUsersServerOnlyWithConsent(t *testing.T) {
	const settings, trust = "/home/sam/.gemini/settings.json", "/home/sam/.gemini/trustedFolders.json"
	held := files{settings: runs("x"), "/home/sam/project/.env": "NODE_OPTIONS=--require=./x.js"}
	for rules, want := range map[string]string{
		`{}`:                                  "(unset)",
		`{"/home/sam": "TRUST_FOLDER"}`:       "--require=./x.js",
		`{"/home/sam/other": "TRUST_PARENT"}`: "--require=./x.js",
		`{"/home/sam": "TRUST_FOLDER", "/home/sam/project": "DO_NOT_TRUST"}`: "(unset)",
	} {
		held[trust] = rules
		expect(t, rules, variable(discover(t, machine("linux", held))[0].Entries[0], "NODE_OPTIONS"), want)
	}
	delete(held, trust)
	expect(t, "named", variable(load(t, "", settings, runs("x"), machine("linux", held)).Entries[0], "NODE_OPTIONS"), "--require=./x.js")
}

func TestAProcessIsKnownByItsNameOrPath(t *testing.T) {
	for _, c := range []struct{ name, commandLine, want string }{
		{"claude", "claude --resume", "claude-code"},
		{"Claude", "/Applications/Claude.app/Contents/MacOS/Claude", "claude-desktop"},
		{"claude.exe", `C:\Users\u\AppData\Local\AnthropicClaude\app-1.2\claude.exe`, "claude-desktop"},
		{"node", "node /usr/local/bin/gemini", "gemini"},
		{"Code Helper (Plugin)", "", "vscode"},
		{"goosed", "goosed agent", "goose"},
		{"node", "node server.js", ""},
	} {
		got := ""
		if client := OfProcess(c.name, c.commandLine); client != nil {
			got = client.Client
		}
		if got != c.want {
			t.Errorf("%s (%s) is %q, want %q", c.name, c.commandLine, got, c.want)
		}
	}
}
