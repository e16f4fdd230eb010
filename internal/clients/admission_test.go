package clients

import (
	"fmt"
	"strings"
	"testing"

	"mcp-doctor/internal/evidence"
)

const (
	home    = "/home/sam/"
	project = home + "project/"
)

// states describes each entry that is found: its command, why it is skipped, its problems and its filters.
func states(t *testing.T, m Machine) (lines []string) {
	for _, config := range discover(t, m) {
		for _, entry := range config.Entries {
			s := entry.Server
			line := strings.Join(entry.Launch.Argv, " ") + entry.Launch.URL
			if s.Skip != "" {
				line += fmt.Sprintf(" | %s: %s", map[bool]string{false: "off", true: "sealed"}[s.Sealed], s.Skip)
			}
			for _, p := range s.Problems {
				line += " | " + p.Code + ": " + p.Message + "; " + p.Help
			}
			for _, f := range s.Filters {
				line += fmt.Sprintf(" | filter: %+v", f)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

type stateCase struct {
	held files
	// want has a line for each entry, in which * stands for anything.
	want []string
}

func checkStates(t *testing.T, cases map[string]stateCase) {
	t.Helper()
	for name, c := range cases {
		got := states(t, machine("linux", c.held).Remembering())
		matches := len(got) == len(c.want)
		for i := 0; matches && i < len(got); i++ {
			matches = wildcard(c.want[i], got[i])
		}
		if !matches {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func lines(want ...string) []string { return want }

func TestWhatClaudeCodeLoads(t *testing.T) {
	const state, shared, settings = home + ".claude.json", project + ".mcp.json", home + ".claude/settings.json"
	const approval, trusts, distrusts = `{"enabledMcpjsonServers": ["notes"]}`, `"hasTrustDialogAccepted": true`, `"hasTrustDialogAccepted": false`
	here := func(fields string) string { return `{"projects": {"/home/sam/project": {` + fields + `}}}` }
	withUser := func(state string) string { return strings.TrimSuffix(state, "}") + ", " + runs("user")[1:] }
	above := withUser(`{"projects": {"/home/sam": {` + trusts + `}, "/home/sam/project": {` + distrusts + `}}}`)
	remote := `{"mcpServers": {"notes": {"type": "http", "url": "https://a.example/mcp"}}}`
	checkStates(t, map[string]stateCase{
		"no state":            {files{shared: runs("project")}, lines("project")},
		"never used anywhere": {files{shared: runs("project"), state: runs("user")}, lines("project", "user")},
		"awaits approval":     {files{shared: runs("project"), state: withUser(here(trusts))}, lines("project | approval-pending: *enabledMcpjsonServers*", "user")},
		"approved": {files{shared: runs("project"), state: withUser(here(trusts)), project + ".claude/settings.local.json": approval},
			lines("project | config-duplicate: this project-scope entry overrides the user-scope*", "user | off: this user-scope*project-scope*claude mcp remove --scope project notes")},
		"all approved":                     {files{shared: runs("project"), state: here(distrusts), settings: `{"enableAllProjectMcpServers": true}`}, lines("project")},
		"approved by an untrusted project": {files{shared: runs("project"), state: here(distrusts), project + ".claude/settings.json": approval}, lines("project | folder-untrusted: *")},
		"rejected": {files{shared: runs("project"), state: withUser(here(trusts + `, "disabledMcpjsonServers": ["notes"]`))},
			lines("project | off: *disabledMcpjsonServers in "+state, "user")},
		"untrusted":                       {files{state: withUser(here(distrusts))}, lines("user | folder-untrusted: *run claude there*")},
		"trusted above":                   {files{state: above}, lines("user")},
		"trusted above the repository":    {files{state: above, project + ".git/HEAD": ""}, lines("user | folder-untrusted: *")},
		"a folder that it has never seen": {files{state: withUser(`{"projects": {"/other": {` + trusts + `}}}`)}, lines("user")},
		"switched off":                    {files{state: withUser(here(`"disabledMcpServers": ["notes"]`))}, lines("user | off: */mcp*")},
		"another folder":                  {files{state: `{"projects": {"/a": ` + runs("a") + `, "/b": ` + runs("b") + `}}`}, lines("a | off: *folder /a alone*--scope user")},
		"another folder and here":         {files{state: withUser(`{"projects": {"/a": ` + runs("a") + `}}`)}, lines("user")},
		"local over all": {files{shared: runs("project"), state: withUser(here(runs("local")[1 : len(runs("local"))-1]))},
			lines("project | off: this project-scope*local-scope*", "local | config-duplicate: *", "user | off: this user-scope*local-scope*--scope local notes")},
		"managed":           {files{"/etc/claude-code/managed-mcp.json": `{"mcpServers": {}}`, state: runs("user")}, lines("user | off: *loads only the servers in /etc/*")},
		"denied by name":    {files{state: runs("user"), settings: `{"deniedMcpServers": [{"serverName": "notes"}]}`}, lines("user | off: *deniedMcpServers in " + settings)},
		"denied by command": {files{state: runs("user"), project + ".claude/settings.json": `{"deniedMcpServers": [{"serverCommand": ["user"]}]}`}, lines("user | off: *denied*")},
		"denied by address": {files{state: remote, settings: `{"deniedMcpServers": [{"serverUrl": "https://*.example/*"}]}`}, lines("https://a.example/mcp | off: *denied*")},
		"others denied":     {files{state: runs("user"), settings: `{"deniedMcpServers": [{"serverName": "x"}, {"serverCommand": ["user", "x"]}, {"serverUrl": "*"}]}`}, lines("user")},
		"allowed":           {files{state: runs("user"), settings: `{"allowedMcpServers": [{"serverName": "notes"}]}`}, lines("user")},
		"none allowed":      {files{state: runs("user"), "/etc/claude-code/managed-settings.json": `{"allowedMcpServers": []}`}, lines("user | off: *allowedMcpServers in /etc/*")},
		"allowed by name where commands count": {files{state: runs("user"), settings: `{"allowedMcpServers": [{"serverName": "notes"}, {"serverCommand": ["x"]}]}`},
			lines("user | off: *add its serverCommand*")},
		"tools denied": {files{state: runs("user"), settings: `{"permissions": {"deny": ["mcp__notes", "mcp__notes__add", "mcp__notes2"]}}`},
			lines("user | filter: *All:true} | filter: *Names:[add]*")},
	})
}

func TestClaudeCodeSettingsGiveVariables(t *testing.T) {
	held := files{
		home + ".claude.json":             `{"mcpServers": {"notes": {"command": "x", "args": ["${MINE}", "${THEIRS:-unset}"]}}}`,
		home + ".claude/settings.json":    `{"env": {"MINE": "settings", "MCP_TIMEOUT": 90000}}`,
		project + ".claude/settings.json": `{"env": {"THEIRS": "project"}}`,
	}
	entry := discover(t, machine("linux", held, "MINE=terminal"))[0].Entries[0]
	expect(t, "arguments", entry.Launch.Argv, []string{"x", "settings", "unset"})
	expect(t, "limit", entry.Server.Rules.StartLimit, evidence.Millis(90_000))
	expect(t, "variables", []string{variable(entry, "MINE"), variable(entry, "THEIRS")}, []string{"settings", "(unset)"})

	held[home+".claude.json"] = `{"projects": {"/home/sam/project": {"hasTrustDialogAccepted": true}}, ` + runs("x")[1:]
	expect(t, "in a trusted folder", variable(discover(t, machine("linux", held))[0].Entries[0], "THEIRS"), "project")
}

func TestWhatCodexLoads(t *testing.T) {
	const user, shared = home + ".codex/config.toml", project + ".codex/config.toml"
	entry := func(command string) string { return "[mcp_servers.notes]\ncommand = '" + command + "'\n" }
	level := func(folder, level string) string {
		return "[projects.'" + folder + "']\ntrust_level = '" + level + "'\n"
	}
	checkStates(t, map[string]stateCase{
		"no state":      {files{shared: entry("project")}, lines("project")},
		"trusted":       {files{shared: entry("project"), user: entry("user") + level("/home/sam/project", "trusted")}, lines("project", "user | off: *fields of both")},
		"untrusted":     {files{shared: entry("project"), user: entry("user") + level("/home/sam/project", "untrusted")}, lines(`project | folder-untrusted: *trust_level = "trusted"*`, "user")},
		"trusted above": {files{shared: entry("project"), user: level("/home/sam", "trusted")}, lines("project | folder-untrusted: *")},
		"disabled":      {files{user: entry("user") + "enabled = false"}, lines(`user | off: disabled*"enabled"`)},
		"not required":  {files{user: entry("user"), "/etc/codex/requirements.toml": "[mcp_servers.other.identity]\ncommand = 'x'"}, lines("user | off: *requirements.toml")},
		"filters":       {files{user: entry("user") + "enabled_tools = []\ndisabled_tools = ['a']"}, lines("user | filter: *Keeps:true Names:[] * | filter: *Keeps:false Names:[a]*")},
		"helper":        {files{user: "[mcp_servers.notes]\nurl = 'http://h'\nhttp_headers_helper = 'x'"}, lines("http://h | sealed: *helper*")},
	})
}

var geminiTrusts = files{home + ".gemini/trustedFolders.json": `{"/home/sam": "TRUST_FOLDER"}`}

func TestWhatGeminiLoads(t *testing.T) {
	const user, shared, folders = home + ".gemini/settings.json", project + ".gemini/settings.json", home + ".gemini/trustedFolders.json"
	const distrust = `{"/home/sam": "TRUST_FOLDER", "/home/sam/project": "DO_NOT_TRUST"}`
	checkStates(t, map[string]stateCase{
		"freshly installed":          {files{user: runs("user")}, lines("user | folder-untrusted: *")},
		"project over user":          {geminiTrusts.with(files{shared: runs("project"), user: runs("user")}), lines("project | config-duplicate: *", "user | off: *gemini mcp remove --scope project notes")},
		"a file that it cannot read": {geminiTrusts.with(files{shared: "\ufeff" + runs("project"), user: runs("user")}), lines("project", "user")},
		"distrusted":                 {files{user: runs("user"), folders: distrust}, lines("user | folder-untrusted: */permissions trust*")},
		"not yet asked":              {files{user: runs("user"), folders: `{"/other": "TRUST_FOLDER"}`}, lines("user | folder-untrusted: *")},
		"trusted with its parent":    {files{user: runs("user"), folders: `{"/home/sam/other": "TRUST_PARENT"}`}, lines("user")},
		"trust switched off":         {files{user: `{"security": {"folderTrust": {"enabled": false}}, ` + runs("user")[1:], folders: distrust}, lines("user")},
		"disabled":                   {files{user: runs("user"), home + ".gemini/mcp-server-enablement.json": `{"notes": {"enabled": false}}`}, lines("user | off: *gemini mcp enable notes")},
		"excluded by the project":    {files{user: runs("user"), shared: `{"mcp": {"excluded": ["notes"]}}`}, lines("user | off: *mcp.excluded in " + shared)},
		"not allowed":                {files{shared: runs("project"), user: `{"mcp": {"allowed": ["other"]}}`}, lines("project | off: *mcp.allowed in " + user)},
		"filter":                     {geminiTrusts.with(files{user: `{"mcpServers": {"notes": {"command": "x", "includeTools": ["add(a)"]}}}`}), lines("x | filter: *Names:[add]*")},
	})
}

func TestWhatOtherClientsLoad(t *testing.T) {
	const copilot, shared, opencode = home + ".copilot/", project + ".github/mcp.json", home + ".config/opencode/opencode.json"
	local := func(settings string) string {
		return `{` + settings + `, "mcp": {"notes": {"type": "local", "command": ["x"]}}}`
	}
	checkStates(t, map[string]stateCase{
		"Copilot's switch":     {files{copilot + "mcp-config.json": runs("x"), copilot + "settings.json": `{"disabledMcpServers": ["notes"]}`}, lines("x | off: *copilot mcp enable notes")},
		"Copilot, no state":    {files{shared: runs("x")}, lines("x")},
		"Copilot, untrusted":   {files{shared: runs("x"), copilot + "config.json": "// managed\n{}"}, lines("x | folder-untrusted: *trustedFolders*")},
		"Copilot, trusted":     {files{shared: runs("x"), copilot + "config.json": `{"trustedFolders": ["/home/sam"]}`}, lines("x")},
		"Copilot, all tools":   {files{copilot + "mcp-config.json": `{"mcpServers": {"notes": {"command": "x", "tools": ["*"]}}}`}, lines("x")},
		"Cursor loads both":    {files{project + ".cursor/mcp.json": runs("project"), home + ".cursor/mcp.json": runs("user")}, lines("project", "user")},
		"VS Code, no access":   {files{project + ".vscode/mcp.json": `{"servers": {"notes": {"command": "x"}}}`, home + ".config/Code/User/settings.json": `{"chat.mcp.access": "none"}`}, lines("x | off: *chat.mcp.access*")},
		"opencode, all denied": {files{opencode: local(`"tools": {"notes*": false, "other_*": false}`)}, lines("x | filter: *All:true}")},
		"opencode, one let in": {files{opencode: local(`"permission": {"notes_*": "deny", "notes_add": "allow"}`)}, lines("x")},
		"opencode, one agent":  {files{opencode: local(`"tools": {"notes*": false}, "agent": {"a": {"tools": {"notes*": true}}}`)}, lines("x")},
		"Goose, no list":       {files{home + ".config/goose/config.yaml": gooseNotes + "    available_tools: []\n"}, lines("node s.js")},
		"JetBrains":            {files{home + ".config/github-copilot/intellij/mcp.json": "// mine\n" + `{"servers": {"notes": {"command": "x"}}}`}, lines("x")},
		"Continue, no head":    {files{project + ".continue/mcpServers/a.yaml": "mcpServers:\n  - name: notes\n    command: x\n"}, lines("x | config-invalid-entry: *no name and version*")},
	})
}

func TestACopyIsNotJudgedByTheClientsTrust(t *testing.T) {
	m := machine("linux", files{home + ".gemini/trustedFolders.json": `{"/home/sam/project": "DO_NOT_TRUST"}`})
	expect(t, "problems", summary(load(t, "gemini", "/tmp/copy.json", runs("x"), m)), "")
}

func TestReferencesThatNeverReachARemoteServer(t *testing.T) {
	m := linux("NPM_TOKEN=n", "GITHUB_TOKEN=g")
	for _, c := range []struct{ client, written, sent, problems string }{
		{"claude-code", "${NPM_TOKEN}", "", "variable-unresolved"},
		{"claude-code", "${GITHUB_TOKEN}", "g", ""},
		{"gemini", "${process.env.GITHUB_TOKEN}", "${process.env.GITHUB_TOKEN}", "variable-unresolved+"},
	} {
		config := one(t, c.client, `{"type": "http", "url": "http://h", "headers": {"K": "`+c.written+`"}}`, m)
		expect(t, c.written, []string{config.Entries[0].Launch.Headers[0], summary(config)}, []string{"K=" + c.sent, c.problems})
	}
}

func TestPassingAVariableByName(t *testing.T) {
	config := one(t, "codex", "command = 'x'\nenv_vars = ['A']", linux("TOKEN=t"))
	changed, err := config.Apply(config.Entries[0].Server, Edit{Pass: []string{"A", "TOKEN"}})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "value", variable(changed.Entries[0], "TOKEN"), "t")
	expect(t, "listed", texts(changed.doc.Find([]string{"mcp_servers", "notes", "env_vars"})), []string{"A", "TOKEN"})
	other := one(t, "cursor", notes, linux())
	_, err = other.Apply(other.Entries[0].Server, Edit{Pass: []string{"TOKEN"}})
	expect(t, "another client", err, ErrUnsupported)
}
