package clients

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// copilot is GitHub Copilot CLI, which is closed source. These facts come from its manual and from running 1.0.102.
func copilot() *Client {
	f := usualFields("http")
	f.types = append(f.types, spelling{"local", evidence.Stdio})
	f.bareURL, f.looseTypes, f.nullIsAbsent = evidence.HTTP, true, true
	f.toggle, f.keepList = "disabled", "tools"
	forms := inAll(bare | braced | defaulted)
	forms[inCwd] |= tilde
	f.limitUnit = time.Millisecond
	return &Client{
		Rules: evidence.Rules{
			Client: "copilot", Title: "Copilot CLI", ClientName: "copilot-cli",
			Offers: "2025-11-25", Modern: true, Probes: true, AnyRevision: true,
			Declares:   `{"sampling":{},"elicitation":{"form":{},"url":{}}}`,
			StartLimit: 60_000, HonoursCwd: true, DropsBadTools: true,
			Calls: evidence.CallRules{Limit: 180_000, Setting: "timeout"},
		},
		logs:       copilotLogs,
		SkipsBOM:   true,
		Restart:    "end that session and start a new one",
		programs:   []string{"copilot"},
		formerName: "github-copilot-developer",
		places: func(m Machine) []place {
			return append(projectFiles(m, ".mcp.json", ".github/mcp.json"), userFiles(copilotFolder(m, "mcp-config.json"))...)
		},
		endings:    []string{".copilot/mcp-config.json"},
		adapt:      func(c *Client, source Source) { c.wrapperOptional = !endsWith(source.Path, "mcp-config.json") },
		InTerminal: true,
		syntax:     document.JSON,
		accepts:    append(jsonc(), document.BOM),
		root:       "mcpServers",
		fields:     f,
		variables:  variables{forms: forms},
		refine: func(r *reader) {
			r.number("timeout") // one that is no number makes the entry invalid
			if tools := r.node.Get("tools"); slices.Contains(texts(tools), "*") {
				r.keepAll()
			}
		},
		admit:    admitCopilot,
		plugins:  copilotPlugins,
		measured: true,
		reactions: func() reactions {
			return reactions{evidence.Nameless: DropsTool}.with(LosesServer, evidence.FractionalID, evidence.UnaskedBatch, evidence.NotUnicode)
		},
		naming: naming{form: "%s-%s", kept: "_-", replacement: '-', limit: 64},
		inherit: func(m Machine) environ.Env {
			return without(m.Env, func(name, _ string) bool { return strings.HasPrefix(name, "COPILOT_PROVIDER_") }).
				With("PYTHONUNBUFFERED=1", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.bareRepository", "GIT_CONFIG_VALUE_0=explicit")
		},
	}
}

func copilotFolder(m Machine, rest string) string {
	return m.join(m.setting("COPILOT_HOME", m.home(".copilot")), rest)
}

func admitCopilot(r *reader) {
	m := r.machine
	if slices.Contains(texts(m.settings(copilotFolder(m, "settings.json")).Get("disabledMcpServers")), r.server.Name) {
		r.switchOff("disabled in Copilot CLI; to switch it on, run %s", m.commandLine("copilot", "mcp", "enable", r.server.Name))
	}
	file := copilotFolder(m, "config.json")
	state := m.settings(file)
	folders := slices.Concat(texts(state.Get("trustedFolders")), texts(state.Get("trusted_folders")))
	if r.config.Shared && state != nil && !slices.ContainsFunc(folders, func(folder string) bool { return m.holds(folder, m.Dir) || m.holds(folder, m.resolved(m.Dir)) }) {
		r.holdUntrusted(m.Dir, fmt.Sprintf("run copilot there and have it remember the folder, or add it to trustedFolders in %s", file), false)
	}
}

func copilotPlugins(m Machine) (sources []Source) {
	switches := m.settings(copilotFolder(m, "settings.json")).Get("enabledPlugins")
	for _, install := range items(m.settings(copilotFolder(m, "config.json")).Get("installedPlugins")) {
		id := strings.TrimSuffix(textOf(install.Get("name"))+"@"+textOf(install.Get("marketplace")), "@")
		root := textOf(install.Get("cache_path"))
		p := Plugin{Name: id, dir: root, values: map[string][]string{}}
		for _, name := range []string{"PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"} {
			p.values[name], p.env = []string{root}, append(p.env, name+"="+root)
		}
		if says(overlaid(switches.Get(id), install.Get("enabled")), "false") {
			p.off = "its plugin is disabled; to switch it on, run " + m.commandLine("copilot", "plugin", "enable", id)
		}
		manifest := m.join(root, "plugin.json")
		if !m.exists(manifest) {
			manifest = m.join(root, ".claude-plugin/plugin.json")
		}
		sources = append(sources, p.files(m, root, manifest)...)
	}
	return sources
}
