package clients

import (
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// roo follows the source of Roo Code 3.52.1, which uses the TypeScript SDK 1.12.0.
func roo() *Client {
	f := usualFields("streamable-http")
	// Its schema fills in the type of a bare url before the check that would demand one.
	f.bareURL, f.toggle, f.dropList = evidence.SSE, "disabled", "disabledTools"
	f.limitUnit = time.Second
	return &Client{
		Rules: evidence.Rules{
			Client: "roo", Title: "Roo Code", ClientName: "Roo Code",
			Offers: "2025-03-26", StartLimit: 60_000, HonoursCwd: true, FirstPageOnly: true,
			Calls: evidence.CallRules{Limit: 60_000, Setting: "timeout", Unasked: []string{"prompts/list"}},
		},
		givesSockets: true,
		fromDesktop:  true,
		pathKey:      "PATH",
		places: func(m Machine) []place {
			places := projectFiles(m, ".roo/mcp.json")
			for _, folder := range m.editorFolders() {
				places = append(places, place{path: m.join(folder, "globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"), peer: true})
			}
			return places
		},
		endings:   []string{"mcp_settings.json"},
		adapt:     func(c *Client, source Source) { c.allOrNothing = endsWith(source.Path, ".roo/mcp.json") },
		syntax:    document.JSON,
		root:      "mcpServers",
		fields:    f,
		variables: variables{forms: inAll(envColon | workspaceFolder), forwardSlashes: true},
		refine: func(r *reader) {
			r.refuseMixed()
			for _, pair := range [][2]string{{"args", "url"}, {"env", "url"}, {"headers", "command"}} {
				if node := r.get(pair[0]); node != nil && r.get(pair[1]) != nil {
					r.refuseField(pair[0], pair[1], node)
				}
			}
			r.is("always-allow", "alwaysAllow", r.node.Get("alwaysAllow"), document.Array)
			// The limit is for tool calls, but a value out of range makes the entry invalid.
			if seconds, ok := r.number("timeout"); ok && (seconds < 1 || seconds > 3600) {
				r.invalid("timeout", r.node.Get("timeout"), "timeout is in seconds here, and must be from 1 to 3600",
					"set timeout to a number of seconds, such as 60")
			}
		},
		spawn: evidence.SpawnCmd,
		// That release of the SDK knows fewer members, and looks no further than the root of a schema.
		reactions: func() reactions {
			return typeScriptSDK().with(Accepts, evidence.BooleanProperty, evidence.ScalarProperty, evidence.BadExecution).with(MayLoseServer, evidence.NullMember)
		},
		inherit: func(m Machine) environ.Env { return sdkVariables(m).Without("PROGRAMFILES") },
	}
}
