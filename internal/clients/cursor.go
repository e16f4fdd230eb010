package clients

import (
	"cmp"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// cursor is closed source. These facts come from its MCP guide and from users' logs up to mid-2026.
func cursor() *Client {
	f := usualFields("http", "streamable-http", "streamableHttp")
	f.bareURL, f.looseTypes, f.envFile, f.scalars, f.toggle = evidence.HTTP, true, true, perhapsRefused, "disabled"
	f.triesBoth = true
	return &Client{
		Rules: evidence.Rules{
			Client: "cursor", Title: "Cursor", ClientName: "cursor-vscode",
			Offers: "2025-11-25", Roots: true, StartLimit: 60_000, ToolNameBudget: 60,
			Declares:    `{"roots":{},"elicitation":{}}`,
			Unconfirmed: []evidence.Rule{evidence.RuleEnvironment, evidence.RuleFolder, evidence.RuleNoise, evidence.RuleTools},
			Calls:       evidence.CallRules{Limit: 300_000},
		},
		logs:         cursorLogs,
		Editor:       true,
		programs:     []string{"cursor"},
		givesSockets: true,
		fromDesktop:  true,
		places: func(m Machine) []place {
			// Its logs show a user's and a project's entry of one name side by side.
			return append(projectFiles(m, ".cursor/mcp.json"), separateFiles(m.home(".cursor/mcp.json"))...)
		},
		syntax:    document.JSON,
		doubtful:  append(jsonc(), document.BOM),
		root:      "mcpServers",
		fields:    f,
		variables: variables{forms: inAll(envColon | workspaceFolder | editorNames)},
		refine: func(r *reader) {
			splitCommandLine(r)
			if says(r.node.Get("disabled"), "true") && r.server.Skip != "" {
				r.server.Skip += " (Cursor does not document that field, and may start it anyway)"
			}
		},
		inherit: func(m Machine) environ.Env { return m.Env.With("WORKSPACE_FOLDER_PATHS=" + m.Dir) },
		folder:  workspaceOrHome,
	}
}

// splitCommandLine takes a whole line in command as words, which Cursor's own install links rely on.
func splitCommandLine(r *reader) {
	if len(r.server.Argv) != 1 || len(r.server.Proxy) > 0 {
		return
	}
	line := r.server.Argv[0]
	words := splitWords(line)
	// A path with a space in it is one word.
	if len(words) < 2 || r.layout != commandAndArgs || strings.HasPrefix(line, words[0]) && strings.ContainsAny(words[0], `/\`) &&
		!r.machine.exists(words[0]) && !strings.HasPrefix(launchers.Program(words[0]), "mcp-doctor") {
		return
	}
	r.server.Proxy, r.server.Argv = splitProxy(words)
	r.layout = lineInCommand
}

func workspaceOrHome(source Source, m Machine) string {
	if source.Shared {
		return m.Dir
	}
	return cmp.Or(m.Env.Home(), m.Dir)
}
