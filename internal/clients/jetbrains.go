package clients

import (
	"slices"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// jetBrains is GitHub Copilot in JetBrains' editors, which is closed source. It writes its file with comments, but
// refuses a trailing comma (microsoft/copilot-intellij-feedback#358, stacklok/toolhive#814).
func jetBrains() *Client {
	f := usualFields("http")
	f.headers, f.bareURL, f.looseTypes, f.scalars, f.triesBoth = []string{"requestInit", "headers"}, evidence.HTTP, true, perhapsRefused, true
	return &Client{
		Rules: evidence.Rules{
			Client: "jetbrains", Title: "Copilot for JetBrains", ClientName: "JetBrains", Offers: "2025-11-25", StartLimit: 60_000,
			Unconfirmed: []evidence.Rule{evidence.RuleEnvironment, evidence.RuleFolder, evidence.RuleStartLimit,
				evidence.RuleProtocol, evidence.RuleNoise, evidence.RuleTools},
		},
		places: func(m Machine) []place {
			const name = "github-copilot/intellij/mcp.json"
			return userFiles(m.byOS(m.xdgConfig(name), m.xdgConfig(name), m.localAppData(name)))
		},
		endings:     []string{"intellij/mcp.json"},
		fromDesktop: true,
		syntax:      document.JSON,
		accepts:     []document.FlawKind{document.Comment},
		doubtful:    []document.FlawKind{document.BOM},
		root:        "servers",
		fields:      f,
		variables:   variables{forms: inAll(envColon | prompted)},
		refine: func(r *reader) {
			// Whether it also reads headers from the entry itself is not known.
			if r.headersIgnored {
				r.headersIgnored = false
				r.server.Problems = slices.DeleteFunc(r.server.Problems, func(p evidence.Problem) bool { return p.ID == "headers-key" })
			}
		},
		inherit: everything,
	}
}
