package clients

import (
	"slices"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// vscode is VS Code's built-in client, from its source and its configuration reference of November 2026.
func vscode() *Client {
	f := usualFields("http")
	f.bareURL, f.looseTypes, f.envFile, f.nullUnsets, f.scalars = evidence.HTTP, true, true, true, converted
	forms := inAll(envColon | workspaceFolder | editorNames | prompted)
	forms[inCommand] |= tilde
	forms[inArgs] |= tilde
	forms[inCwd] |= tilde
	f.triesBoth, f.envFileVital = true, true
	f.unchecked = []string{"unix", "pipe"}
	return &Client{
		Rules: evidence.Rules{
			Client: "vscode", Title: "VS Code", ClientName: "Visual Studio Code",
			Offers: "2025-11-25", Roots: true, EnvPath: evidence.PathAppended, HonoursCwd: true,
			Declares:      `{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}}}`,
			DropsBadTools: true, MaxTools: 128,
		},
		logs:     vscodeLogs,
		Editor:   true,
		programs: []string{"code", "code-insiders", "codium"},
		owns: func(root *document.Node) bool {
			return is(root.Get("servers"), document.Object) && is(root.Get("inputs"), document.Array)
		},
		givesSockets: true,
		fromDesktop:  true,
		pathKey:      "Path",
		places: func(m Machine) []place {
			places := append(projectFiles(m, ".vscode/mcp.json"), userFiles(m.appData("Code/User/mcp.json"))...)
			return slices.Concat(places, separateFiles(m.appData("Code - Insiders/User/mcp.json"),
				m.appData("VSCodium/User/mcp.json"), m.home(".vscode-server/data/User/mcp.json")),
				separateFiles(m.glob(m.appData("Code/User/profiles"), "*/mcp.json")...))
		},
		endings: []string{"Code/User/mcp.json"},
		adapt: func(c *Client, source Source) {
			// The files that it shares with other clients follow their rules.
			if endsWith(source.Path, ".mcp.json") || endsWith(source.Path, "mcp-config.json") {
				c.root, c.fields.envFile, c.HonoursCwd = "mcpServers", false, !endsWith(source.Path, ".mcp.json")
				c.variables = variables{forms: inAll(braced | defaulted)}
			}
			// Older releases keep the servers among the settings, and newer ones move them from there.
			c.settings = endsWith(source.Path, "settings.json")
			c.nestedRoot = c.settings
		},
		admit: func(r *reader) {
			file := r.machine.appData("Code/User/settings.json")
			ours := r.config.Shared || r.machine.same(r.machine.parent(file), r.machine.parent(r.config.file()))
			if ours && says(r.machine.settings(file).Get("chat.mcp.access"), "none") {
				r.switchOff(`VS Code loads no MCP server; to use it, set chat.mcp.access to "all" in %s`, file)
			}
		},
		syntax:    document.JSON,
		accepts:   append(jsonc(), document.BOM),
		doubtful:  []document.FlawKind{document.MissingComma, document.OddSpace},
		root:      "servers",
		fields:    f,
		variables: variables{forms: forms, unsetIsEmpty: true},
		reactions: func() reactions {
			// It checks nothing but the input schema, against draft-07. Its chat refuses an array without items for some models.
			return reactions{evidence.UndeclaredTools: LosesServer, evidence.Nameless: MayLoseServer, evidence.WrongMember: MayDropTool,
				evidence.UntypedItems: MayDropTool}.
				with(DropsTool, evidence.RootKeyword, evidence.ScalarProperty, evidence.InnerKeyword, evidence.InnerValue)
		},
		inherit: everything,
		folder:  workspaceOrHome,
	}
}
