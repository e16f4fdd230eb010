package clients

import (
	"slices"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// qwen is made from an earlier Gemini CLI. These facts come from its guide and from running 0.24.4.
func qwen() *Client {
	c := gemini()
	c.Rules = evidence.Rules{
		Client: "qwen", Title: "Qwen Code", ClientName: "qwen-cli-mcp-client",
		Offers: "2025-11-25", Roots: true, StartLimit: 30_000, LimitSetting: "discoveryTimeoutMs", HonoursCwd: true,
		Calls:       evidence.CallRules{Limit: 600_000, Setting: "timeout"},
		Unconfirmed: []evidence.Rule{evidence.RuleNoise, evidence.RuleTools},
	}
	c.programs, c.removal = []string{"qwen"}, "qwen mcp remove --scope %s %s"
	c.logs, c.plugins, c.drops, c.measured, c.reactions, c.naming = nil, nil, nil, false, nil, naming{}
	c.places = func(m Machine) []place {
		return append(filesIn(m, []string{m.Dir}, ".qwen/settings.json"), userFiles(m.home(".qwen/settings.json"))...)
	}
	c.fields.bareURL, c.fields.triesBoth, c.fields.url = evidence.SSE, false, []string{"httpUrl", "url"}
	c.variables = variables{forms: inAll(bare | braced)}
	c.refine = func(r *reader) {
		if r.server.URL != "" && r.node.Get(c.LimitSetting) == nil {
			r.server.Rules.StartLimit = 5000
		}
	}
	c.admit = func(r *reader) {
		lists, matches := r.config.doc.Root.Get("mcp"), func(pattern string) bool { return wildcard(pattern, r.server.Name) }
		if allowed := texts(lists.Get("allowed")); slices.ContainsFunc(texts(lists.Get("excluded")), matches) || len(allowed) > 0 && !slices.ContainsFunc(allowed, matches) {
			r.switchOff("it is kept out by mcp.allowed or mcp.excluded in this file")
		}
	}
	c.inherit = func(m Machine) environ.Env { return m.Env }
	return c
}
