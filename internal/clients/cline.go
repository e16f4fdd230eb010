package clients

import (
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// cline follows the source of the editor extension 4.1.12. The Cline CLI reads the same file by other rules.
func cline() *Client {
	f := usualFields("streamableHttp")
	f.bareURL, f.toggle, f.nested, f.limitUnit = evidence.SSE, "disabled", "transport", time.Second
	f.limitOptional = true
	return &Client{
		Rules: evidence.Rules{
			Client: "cline", Title: "Cline", ClientName: "Cline",
			Offers: "2025-11-25", StartLimit: 60_000, LimitSetting: "timeout", HonoursCwd: true, FirstPageOnly: true, Noise: evidence.NoiseFatalLate,
			Unconfirmed: []evidence.Rule{evidence.RuleFolder, evidence.RuleNoise},
			Calls:       evidence.CallRules{Limit: 60_000, Setting: "timeout"},
		},
		programs:     []string{"cline"},
		givesSockets: true,
		fromDesktop:  true,
		pathKey:      "PATH",
		places: func(m Machine) []place {
			places := userFiles(clineFile(m))
			// Older releases read these, and newer ones copy from them once.
			for _, folder := range m.editorFolders() {
				places = append(places, place{path: m.join(folder, "globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"), peer: true})
			}
			return append(places, place{path: m.home("Documents/Cline/MCP/cline_mcp_settings.json"), peer: true})
		},
		endings:      []string{"cline_mcp_settings.json"},
		syntax:       document.JSON,
		root:         "mcpServers",
		allOrNothing: true,
		fields:       f,
		variables:    variables{forms: inAll(envColon)},
		refine: func(r *reader) {
			r.is("auto-approve", "autoApprove", r.node.Get("autoApprove"), document.Array)
			r.server.Rules.StartLimit = min(max(r.server.Rules.StartLimit, 1000), 3_600_000)
		},
		admit:     skipMigrated,
		reactions: typeScriptSDK,
		inherit:   sdkVariables,
	}
}

func clineData(m Machine, rest string) string {
	return m.join(m.setting("CLINE_DATA_DIR", m.join(m.setting("CLINE_DIR", m.home(".cline")), "data")), rest)
}

func clineFile(m Machine) string {
	return m.setting("CLINE_MCP_SETTINGS_PATH", clineData(m, "settings/cline_mcp_settings.json"))
}

func skipMigrated(r *reader) {
	m := r.machine
	for _, source := range members(m.settings(clineData(m, "globalState.json")).Get("__vscodeLegacyMcpSettingsMigration").Get("sources")) {
		if m.same(textOf(source.Value.Get("path")), r.config.file()) {
			r.switchOff("Cline has copied this older file, and now reads only %s", clineFile(m))
		}
	}
}
