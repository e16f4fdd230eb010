package clients

import (
	"maps"
	"testing"
)

func (held files) with(more files) files {
	joined := maps.Clone(held)
	maps.Copy(joined, more)
	return joined
}

const kit = home + ".claude/plugins/cache/market/kit/1.0.0"

func claudeKit() files {
	return files{
		home + ".claude/plugins/installed_plugins.json": `{"plugins": {"kit@market": [{"scope": "user", "installPath": "` + kit + `"}]}}`,
		home + ".claude/settings.json":                  `{"enabledPlugins": {"kit@market": true}, "pluginConfigs": {"kit@market": {"options": {"a": "mine"}}}}`,
		kit + "/.mcp.json":                              `{"notes": {"command": "${CLAUDE_PLUGIN_ROOT}/s"}}`,
	}
}

func TestClaudeCodePlugins(t *testing.T) {
	const manifest, own = kit + "/.claude-plugin/plugin.json", kit + "/s"
	option := func(declared string) files {
		return claudeKit().with(files{manifest: `{"userConfig": {"a": {}, "b": ` + declared + `},
			"mcpServers": {"more": {"command": "x", "args": ["${user_config.a}", "${user_config.b}"]}}}`})
	}
	checkStates(t, map[string]stateCase{
		"enabled":           {claudeKit(), lines(own)},
		"disabled here":     {claudeKit().with(files{project + ".claude/settings.local.json": `{"enabledPlugins": {"kit@market": false}}`}), lines(own + " | off: *claude plugin enable kit@market")},
		"never enabled":     {claudeKit().with(files{home + ".claude/settings.json": "{}"}), lines(own + " | off: *")},
		"another project's": {claudeKit().with(files{home + ".claude/plugins/installed_plugins.json": `{"plugins": {"kit@market": [{"projectPath": "/other", "installPath": "` + kit + `"}]}}`}), nil},
		"a file of its own": {claudeKit().with(files{manifest: `{"mcpServers": "./more.json"}`, kit + "/more.json": runs("more")}), lines(own, "more")},
		"options":           {option(`{"default": 5}`), lines(own, "x mine 5")},
		"a secret":          {option(`{"sensitive": true, "required": true}`), lines(own, "x mine  | sealed: *")},
		"a missing option":  {option(`{"required": true}`), lines(own, "x mine  | variable-unresolved: *setting b*/plugin configure kit@market*")},
		"from a folder": {claudeKit().with(files{"/src/kit/.mcp.json": runs("${CLAUDE_PLUGIN_ROOT}/s"),
			home + ".claude/plugins/known_marketplaces.json": `{"market": {"source": {"source": "directory", "path": "/src"}}}`,
			home + ".claude/plugins/installed_plugins.json":  `{"plugins": {"kit@market": [{"entryDeclarations": {"relativeSource": "./kit"}}]}}`}), lines("/src/kit/s")},
	})
	entry := discover(t, machine("linux", claudeKit()))[1].Entries[0]
	expect(t, "launch", []string{entry.Server.Name, entry.Launch.Dir, variable(entry, "CLAUDE_PLUGIN_DATA")},
		[]string{"plugin:kit:notes", "/home/sam/project", home + ".claude/plugins/data/kit-market"})
}

func TestAPluginsFileOffersNoRepairEvenWhenNamed(t *testing.T) {
	config := load(t, "", kit+"/.mcp.json", `{"notes": {"command": "x", "args": "s.js"},}`, machine("linux", claudeKit()))
	expect(t, "problems", summary(config), "config-syntax! config-invalid-entry!")
	expect(t, "plugin", config.Entries[0].Server.Plugin, "kit@market")
}

func TestCodexPlugins(t *testing.T) {
	const user, cache = home + ".codex/config.toml", home + ".codex/plugins/cache/market/kit/"
	held := files{user: "[plugins.'kit@market']\nenabled = true\n", cache + "1.9.0/.mcp.json": runs("old"),
		cache + "1.10.0/.mcp.json": `{"mcpServers": {"notes": {"type": "stdio", "command": "new", "cwd": "."}}}`}
	checkStates(t, map[string]stateCase{
		"enabled":       {held, lines("new")},
		"disabled":      {held.with(files{user: "[plugins.'kit@market']\nenabled = false\n"}), lines("new | off: *enabled = true*")},
		"not installed": {held.with(files{user: ""}), nil},
		"overridden":    {held.with(files{user: held[user] + "[mcp_servers.notes]\ncommand = 'user'"}), lines("user", "new | off: this plugin-scope*user-scope*")},
		"Claude Code's variable": {held.with(files{cache + "1.10.0/.codex-plugin/plugin.json": runs("${CLAUDE_PLUGIN_ROOT}/s")}),
			lines("${CLAUDE_PLUGIN_ROOT}/s | variable-unresolved: Codex does not expand*ask its author*")},
	})
	configs := discover(t, machine("linux", held))
	expect(t, "folder", configs[len(configs)-1].Entries[0].Launch.Dir, cache+"1.10.0")
}

func TestGeminiExtensions(t *testing.T) {
	const folder, user = home + ".gemini/extensions/", home + ".gemini/settings.json"
	manifest := func(settings string) string {
		return `{"name": "kit", "settings": [` + settings + `], "mcpServers": {"notes": {"command": "${extensionPath}${/}s", "args": ["${workspacePath}"]}}}`
	}
	const line, secret = folder + "kit/s /home/sam/project", `{"envVar": "KIT_KEY", "sensitive": true}`
	held := geminiTrusts.with(files{folder + "kit/gemini-extension.json": manifest("")})
	rules := func(list string) files {
		return held.with(files{folder + "extension-enablement.json": `{"kit": {"overrides": [` + list + `]}}`})
	}
	checkStates(t, map[string]stateCase{
		"enabled":            {held, lines(line)},
		"disabled":           {rules(`"!/home/sam/*"`), lines(line + " | off: *gemini extensions enable kit")},
		"enabled again here": {rules(`"!/home/sam/*", "/home/sam/project/*"`), lines(line)},
		"disabled elsewhere": {rules(`"!/home/sam/pro/*"`), lines(line)},
		"a secret":           {files{folder + "kit/gemini-extension.json": manifest(secret)}, lines(line + " | sealed: *")},
		"a saved setting":    {held.with(files{folder + "kit/gemini-extension.json": manifest(secret), folder + "kit/.env": "KIT_KEY=k"}), lines(line)},
		"linked":             {files{folder + "kit/.gemini-extension-install.json": `{"type": "link", "source": "/src"}`, "/src/gemini-extension.json": manifest("")}, lines("/src/s *")},
		"overridden":         {held.with(files{user: runs("user")}), lines("user | config-duplicate: *", "* | off: this plugin-scope*")},
		"adjusted":           {held.with(files{user: `{"mcpServers": {"notes": {"excludeTools": ["a"]}}}`}), lines(" | off: it only adjusts*", line+" | filter: *Names:[a]*")},
	})
}

func TestCopilotPlugins(t *testing.T) {
	held := files{home + ".copilot/config.json": `{"installedPlugins": [{"name": "kit", "marketplace": "m", "cache_path": "/kit", "enabled": true}]}`,
		"/kit/.mcp.json": runs("${PLUGIN_ROOT}/s")}
	checkStates(t, map[string]stateCase{
		"enabled":  {held, lines("/kit/s")},
		"disabled": {held.with(files{home + ".copilot/settings.json": `{"enabledPlugins": {"kit@m": false}}`}), lines("/kit/s | off: *copilot plugin enable kit@m")},
	})
}

func TestClaudeDesktopBundles(t *testing.T) {
	const root, settings = home + ".config/Claude/Claude Extensions/local.kit", home + ".config/Claude/Claude Extensions Settings/local.kit.json"
	held := files{"/usr/bin/node": "", root + "/manifest.json": `{"name": "kit", "display_name": "My Kit", "homepage": {"url": "http://h"},
		"user_config": {"folders": {"multiple": true, "default": ["${HOME}/a", "${DOCUMENTS}"]}, "key": {"required": true}},
		"server": {"mcp_config": {"command": "node", "args": ["${__dirname}/s.js", "${user_config.folders}"], "env": {"KEY": "${user_config.key}", "OS": "any"},
			"platform_overrides": {"linux": {"env": {"OS": "linux"}}, "win32": {"command": "x.exe"}}}}}`,
		settings: `{"isEnabled": true, "userConfig": {"key": "pa$HOME"}}`}
	const line = "node " + root + "/s.js /home/sam/a /home/sam/Documents"
	withoutNode := held.with(nil)
	delete(withoutNode, "/usr/bin/node")
	checkStates(t, map[string]stateCase{
		"enabled":       {held, lines(line)},
		"disabled":      {held.with(files{settings: `{"isEnabled": false}`}), lines(line + " | off: *Settings > Extensions*")},
		"encrypted":     {held.with(files{settings: `{"userConfig": {"key": "__encrypted__:abc"}}`}), lines(line + " | sealed: *secret*")},
		"not filled in": {held.with(files{settings: `{"isEnabled": true}`}), lines(line + " | variable-unresolved: *setting key*")},
		"built-in Node": {withoutNode, lines(line + " | sealed: *built into*")},
	})
	entry := discover(t, machine("linux", held))[0].Entries[0]
	expect(t, "launch", []string{entry.Server.Name, variable(entry, "KEY"), variable(entry, "OS")}, []string{"My Kit", "pa$HOME", "linux"})
}

func TestAFolderThatMacOSProtects(t *testing.T) {
	for entry, want := range map[string]string{`{"command": "x", "args": ["/home/sam/Documents/s.js"]}`: "folder-protected", notes: ""} {
		expect(t, entry, summary(one(t, "claude-desktop", entry, machine("darwin", nil))), want)
	}
}
