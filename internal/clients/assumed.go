package clients

import (
	"cmp"
	"slices"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// assumed is a client of which little more than its files is known. It takes the form that most share, forgives what
// some refuse, and has every rule marked as a guess.
func assumed(name, title string, places func(Machine) []place) *Client {
	f := usualFields("http", "streamable-http", "streamableHttp")
	f.bareURL, f.triesBoth, f.looseTypes, f.scalars, f.toggle = evidence.HTTP, true, true, perhapsRefused, "disabled"
	return &Client{
		Rules: evidence.Rules{
			Client: name, Title: title, ClientName: name, Offers: "2025-11-25", StartLimit: 60_000,
			Unconfirmed: []evidence.Rule{evidence.RuleEnvironment, evidence.RuleFolder, evidence.RuleStartLimit,
				evidence.RuleProtocol, evidence.RuleNoise, evidence.RuleTools},
		},
		Assumed:  true,
		places:   places,
		syntax:   document.JSON,
		doubtful: append(jsonc(), document.BOM),
		root:     "mcpServers",
		fields:   f,
		inherit:  everything,
	}
}

// projectAndHome is for a client that has one file in a project, which wins, and the same in the home folder.
func projectAndHome(name string) func(Machine) []place {
	return func(m Machine) []place { return append(projectFiles(m, name), userFiles(m.home(name))...) }
}

// antigravity is known from quotations of its guide, and from install-antigravity.md in github/github-mcp-server.
func antigravity() *Client {
	c := assumed("antigravity", "Antigravity", func(m Machine) []place {
		return slices.Concat(projectFiles(m, ".agents/mcp_config.json"), userFiles(m.home(".gemini/config/mcp_config.json")),
			separateFiles(m.home(".gemini/antigravity/mcp_config.json")))
	})
	c.fields.url, c.fields.dropList = []string{"serverUrl", "url"}, "disabledTools"
	c.programs, c.HonoursCwd, c.fromDesktop = []string{"antigravity", "agy"}, true, true
	return c
}

// kiro follows kiro.dev/docs/mcp. Its editor expands only the variables that the user has approved, and asks about the rest.
func kiro() *Client {
	c := assumed("kiro", "Kiro", projectAndHome(".kiro/settings/mcp.json"))
	c.fields.dropList, c.variables.forms = "disabledTools", inAll(braced)
	c.alsoUnder = document.Path{"powers", "mcpServers"}
	c.programs, c.fromDesktop = []string{"kiro", "kiro-cli"}, true
	return c
}

// amazonQ is Kiro's forerunner, from custom_tool.rs in aws/amazon-q-developer-cli.
func amazonQ() *Client {
	c := assumed("amazon-q", "Amazon Q", func(m Machine) []place {
		return append(projectFiles(m, ".amazonq/mcp.json"), userFiles(m.home(".aws/amazonq/mcp.json"))...)
	})
	c.variables.forms = [partCount]form{inEnv: envColon, inHeaders: envColon}
	c.StartLimit, c.LimitSetting, c.fields.limitUnit = 120_000, "timeout", time.Millisecond
	c.withoutNode = true
	return c
}

// lmStudio documents Cursor's form, and nothing of the launch.
func lmStudio() *Client {
	c := assumed("lm-studio", "LM Studio", func(m Machine) []place {
		return separateFiles(m.home(".lmstudio/mcp.json"), m.home(".cache/lm-studio/mcp.json"))
	})
	c.fromDesktop = true
	return c
}

// junie is JetBrains' own agent, from its help.
func junie() *Client {
	c := assumed("junie", "Junie", projectAndHome(".junie/mcp/mcp.json"))
	c.withoutNode, c.fromDesktop = true, true
	return c
}

// openClaw follows src/agents/mcp-transport-config.ts at 084ca59b. Its file is JSON5.
func openClaw() *Client {
	c := assumed("openclaw", "OpenClaw", func(m Machine) []place { return userFiles(m.home(".openclaw/openclaw.json")) })
	c.root, c.nestedRoot, c.nestedOnly, c.settings, c.endings = "mcp", true, true, true, []string{"openclaw.json"}
	c.accepts = append(jsonc(), document.BOM, document.SingleQuotes, document.BareKey)
	f := &c.fields
	f.typeKey, f.types, f.bareURL, f.triesBoth, f.looseTypes = "transport", usualFields("streamable-http").types, evidence.SSE, false, false
	f.scalars, f.eitherToggle, f.limitUnit = converted, true, time.Millisecond
	c.StartLimit, c.LimitSetting, c.HonoursCwd, c.variables.forms = 30_000, "connectionTimeoutMs", true, inAll(braced)
	c.refine = func(r *reader) { r.server.Cwd = cmp.Or(r.server.Cwd, r.optional("workingDirectory")) }
	return c
}

// The rest are known by the files that stacklok/toolhive and docker/mcp-gateway write for them.

// byPathAlone leaves references to a client that may well expand them.
func byPathAlone(name, title string, places func(Machine) []place) *Client {
	c := assumed(name, title, places)
	c.variables, c.fields.eitherToggle = generic().variables, true
	return c
}

func trae() *Client {
	c := byPathAlone("trae", "Trae", func(m Machine) []place { return userFiles(m.appData("Trae/User/mcp.json")) })
	c.fromDesktop = true
	return c
}

func amp() *Client {
	c := byPathAlone("amp", "Amp", func(m Machine) []place {
		return separateFiles(m.home(".config/amp/settings.json"), m.byOS("", "", m.appData("amp/settings.json")))
	})
	c.root, c.settings, c.owns = "amp.mcpServers", true, holding("amp.mcpServers", document.Object)
	return c
}

func factory() *Client {
	return byPathAlone("factory", "Factory", func(m Machine) []place { return userFiles(m.home(".factory/mcp.json")) })
}

func kimi() *Client {
	c := byPathAlone("kimi", "Kimi CLI", func(m Machine) []place { return userFiles(m.home(".kimi/mcp.json")) })
	c.withoutNode = true
	return c
}

func crush() *Client {
	c := byPathAlone("crush", "Crush", func(m Machine) []place {
		return append(projectFiles(m, ".crush.json", "crush.json"), userFiles(m.xdgConfig("crush/crush.json"), m.byOS("", "", m.localAppData("crush/crush.json")))...)
	})
	c.root, c.settings, c.withoutNode, c.endings = "mcp", true, true, []string{"crush.json", ".crush.json"}
	return c
}
