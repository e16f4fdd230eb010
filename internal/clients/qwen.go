package clients

import (
	"slices"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// qwen is made from an earlier Gemini CLI. These facts come from its guide and from running 0.24.4.
func qwen() *Client {
	c := gemini()
	c.Rules = evidence.Rules{
		Client: "qwen", Title: "Qwen Code", ClientName: "qwen-cli-mcp-client",
		Offers: "2025-11-25", Roots: true, StartLimit: 30_000, LimitSetting: "discoveryTimeoutMs", HonoursCwd: true,
		StderrLimit: 400_000, EmptyCursorEnds: true, BundledRoots: true,
		Calls:       evidence.CallRules{Limit: 600_000, Setting: "timeout"},
		Unconfirmed: []evidence.Rule{evidence.RuleNoise, evidence.RuleTools},
	}
	c.programs, c.removal = []string{"qwen"}, "qwen mcp remove --scope %s %s"
	c.logs, c.plugins, c.drops, c.measured, c.naming = nil, nil, nil, false, naming{}
	c.reactions = func() reactions {
		return typeScriptSDK().with(Accepts, evidence.OutputRoot, evidence.BooleanProperty, evidence.UndeclaredTools)
	}
	c.places = func(m Machine) []place {
		return append(filesIn(m, []string{m.Dir}, ".qwen/settings.json"), userFiles(m.home(".qwen/settings.json"))...)
	}
	c.fields.bareURL, c.fields.triesBoth, c.fields.url = evidence.SSE, false, []string{"httpUrl", "url"}
	c.accepts, c.fields.textOnlyEnv = append(c.accepts, document.BOM), false
	c.variables = variables{forms: inAll(bare | braced), values: qwenVariables}
	c.refine, c.admit = refineQwen, admitQwen
	c.inherit = qwenVariables
	return c
}

func qwenVariables(m Machine) environ.Env {
	if m.unapproved { // a project's .env file can run the project's code
		m.Dir = ""
	}
	return withNearestDotenv(m, ".qwen/.env", m.home(".qwen/.env"))
}

func refineQwen(r *reader) {
	if r.server.URL != "" && r.node.Get(r.client.LimitSetting) == nil {
		r.server.Rules.StartLimit = 5000
	}
	if r.urlKey == "url" && r.server.Transport == evidence.HTTP {
		r.mendable("url-key", r.get("url"), "Qwen Code takes url for SSE, whatever the type says", `rename "url" to "httpUrl"`, true,
			func(s *splicer) { s.rename("httpUrl", r.field("url")...) })
	}
}

func admitQwen(r *reader) {
	m, name := r.machine, r.server.Name
	lists, matches := r.config.doc.Root.Get("mcp"), func(pattern string) bool { return wildcard(pattern, name) }
	allowed := texts(lists.Get("allowed"))
	if slices.ContainsFunc(texts(lists.Get("excluded")), matches) || len(allowed) > 0 && !slices.ContainsFunc(allowed, matches) {
		r.switchOff("it is kept out by mcp.allowed or mcp.excluded in this file")
	}
	approves := func(project document.Member) bool {
		return m.same(project.Key, m.resolved(m.Dir)) && says(project.Value.Get(name).Get("status"), "approved")
	}
	if r.config.Shared && m.exists(m.home(".qwen")) && !slices.ContainsFunc(members(m.settings(m.home(".qwen/mcpApprovals.json"))), approves) {
		r.hold(evidence.ApprovalPending, "Qwen Code does not load this project's server until you approve it", "run "+m.commandLine("qwen", "mcp", "approve", name))
	}
}
