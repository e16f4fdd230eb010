package clients

import (
	"slices"

	"mcp-doctor/internal/evidence"
)

// kilo is made from opencode. Its files are from its guide, and it has not been run.
func kilo() *Client {
	c := opencode()
	c.Client, c.Title, c.ClientName, c.programs = "kilo", "Kilo Code", "kilo", []string{"kilo", "kilocode"}
	c.owns, c.endings, c.measured = nil, []string{"kilo.json", "kilo.jsonc"}, false
	c.Unconfirmed = []evidence.Rule{evidence.RuleStartLimit, evidence.RuleProtocol, evidence.RuleStderr, evidence.RuleTools}
	c.places = func(m Machine) []place {
		return slices.Concat(projectFiles(m, ".kilo/kilo.jsonc", ".kilo/kilo.json", "kilo.jsonc", "kilo.json"),
			userFiles(m.xdgConfig("kilo/kilo.jsonc"), m.xdgConfig("kilo/kilo.json"), m.xdgConfig("kilo/config.json")))
	}
	c.inherit = everything
	return c
}
