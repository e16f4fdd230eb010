package clients

import (
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// kilo is made from opencode. These facts come from its guide and from running its CLI 7.7.9.
func kilo() *Client {
	c := opencode()
	c.Client, c.Title, c.ClientName, c.programs = "kilo", "Kilo Code", "kilo", []string{"kilo", "kilocode"}
	c.owns, c.endings, c.measured = nil, []string{"kilo.json", "kilo.jsonc"}, false
	c.Unconfirmed = []evidence.Rule{evidence.RuleFolder, evidence.RuleStartLimit, evidence.RuleStderr, evidence.RuleTools}
	c.places = func(m Machine) []place {
		return slices.Concat(projectFiles(m, ".kilo/kilo.jsonc", ".kilo/kilo.json", "kilo.jsonc", "kilo.json"),
			userFiles(m.xdgConfig("kilo/kilo.jsonc"), m.xdgConfig("kilo/kilo.json"), m.xdgConfig("kilo/config.json")))
	}
	c.HonoursCwd, c.fields.eitherToggle, c.fields.limitStep = false, false, "" // its guide lists cwd, but the CLI ignores it
	c.inherit = func(m Machine) environ.Env { return m.Env.With("KILO=1", "OPENCODE=1", "AGENT=1") }
	c.adapt = func(c *Client, source Source) {
		if source.Shared {
			c.variables.forms = inAll(plainFile)
		}
	}
	asOpencode := c.refine
	c.refine = func(r *reader) {
		asOpencode(r)
		if node := search(r.node, func(n *document.Node) bool { return strings.Contains(n.Text, "{env:") }); node != nil && r.config.Shared {
			r.spared = false
			r.invalid("project-variable", node, "Kilo Code refuses {env:NAME} in a project's file",
				"leave the variable out, since a server inherits Kilo Code's own, or move the entry to "+r.machine.xdgConfig("kilo/kilo.json"))
		}
	}
	return c
}
