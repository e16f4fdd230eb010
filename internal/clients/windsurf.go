package clients

import (
	"slices"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// windsurf is closed source, and its guide (December 2026, as Devin Desktop) covers little more than the fields.
func windsurf() *Client {
	f := usualFields("http", "streamable-http")
	f.url, f.bareURL, f.looseTypes = []string{"serverUrl", "url"}, evidence.HTTP, true
	f.toggle, f.scalars = "disabled", perhapsRefused
	f.triesBoth, f.dropList = true, "disabledTools"
	return &Client{
		Rules: evidence.Rules{
			Client: "windsurf", Title: "Windsurf", ClientName: "windsurf",
			Offers: "2025-11-25", StartLimit: 60_000, MaxTools: 100,
			Unconfirmed: []evidence.Rule{evidence.RuleEnvironment, evidence.RuleFolder, evidence.RuleStartLimit,
				evidence.RuleProtocol, evidence.RuleNoise, evidence.RuleStderr},
		},
		Editor:   true,
		programs: []string{"windsurf"},
		places: func(m Machine) []place {
			devin := m.xdgConfig("devin/mcp_config.json")
			return slices.Concat(separateFiles(m.home(".codeium/windsurf/mcp_config.json"), m.home(".codeium/mcp_config.json")),
				projectFiles(m, ".devin/mcp_config.json"), userFiles(m.byOS(devin, devin, m.appData("devin/mcp_config.json"))))
		},
		endings: []string{"windsurf/mcp_config.json", ".codeium/mcp_config.json", "devin/mcp_config.json"},
		adapt: func(c *Client, source Source) {
			if endsWith(source.Path, "devin/mcp_config.json") || endsWith(source.Path, ".devin/mcp_config.json") {
				c.fields.typeKey = "transport"
			}
		},
		fromDesktop: true,
		syntax:      document.JSON,
		doubtful:    append(jsonc(), document.BOM),
		root:        "mcpServers",
		fields:      f,
		variables:   variables{forms: inAll(envColon | fileColon)},
		inherit:     everything,
	}
}
