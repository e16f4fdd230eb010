package clients

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// claudeCode is closed source. These facts come from its manual (2.1.240) and from running 2.1.358.
func claudeCode() *Client {
	f := usualFields("http", "streamable-http")
	f.unchecked, f.httpFallsBack = []string{"ws", "sdk"}, true
	f.limitUnit = time.Millisecond
	return &Client{
		Rules: evidence.Rules{
			Client: "claude-code", Title: "Claude Code", ClientName: "claude-code",
			Offers: "2025-11-25", Roots: true, Modern: true, Probes: true, Recovers: true, StartLimit: 30_000,
			Declares:        `{"roots":{"listChanged":true},"elicitation":{"form":{},"url":{}}}`,
			EmptyCursorEnds: true,
			Calls:           evidence.CallRules{Limit: 1_800_000, Setting: "timeout", ProgressExtends: true, MaxCharacters: 100_000, IgnoresOutputSchema: true},
		},
		logs:         claudeCodeLogs,
		Restart:      "end that session and start a new one",
		programs:     []string{"claude"},
		local:        claudeLocal,
		givesSockets: true,
		places:       claudeCodePlaces,
		endings:      []string{".claude.json", "managed-mcp.json"},
		adapt:        func(c *Client, source Source) { c.settings = !endsWith(source.Path, ".mcp.json") },
		InTerminal:   true,
		syntax:       document.JSON,
		accepts:      []document.FlawKind{document.BOM},
		root:         "mcpServers",
		fields:       f,
		variables: variables{forms: inAll(braced | defaulted), values: claudeVariables, helpToSet: claudeHelpToSet,
			guarded: strings.Fields(`NPM_TOKEN NODE_AUTH_TOKEN ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
				AWS_BEARER_TOKEN_BEDROCK GOOGLE_APPLICATION_CREDENTIALS AZURE_CLIENT_SECRET`)},
		admit:     admitClaudeCode,
		elsewhere: claudeElsewhere,
		plugins:   claudePlugins,
		backups: func(c *Config) ([]string, bool) {
			return c.machine.glob(claudeFolder(c.machine, "backups"), ".claude.json.backup.*"), endsWith(c.Path, ".claude.json")
		},
		removal: "claude mcp remove --scope %s %s",
		refine: func(r *reader) {
			if limit, err := strconv.Atoi(claudeEnvironment(r.machine).Get("MCP_TIMEOUT")); err == nil && limit > 0 {
				r.server.Rules.StartLimit = evidence.Millis(limit)
			}
			r.number("timeout") // one that is no number makes the entry invalid
			r.server.Rules.Calls = claudeCalls(r)
			if slices.Contains([]string{"workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"}, r.server.Name) {
				r.invalid("name", r.node, "Claude Code keeps this name for a server of its own", "give the server another name")
			}
			if r.node.Get("headersHelper") != nil && r.server.URL != "" {
				r.seal("its headers come from a helper command, which only Claude Code runs")
			}
		},
		measured: true,
		reactions: func() reactions {
			return reactions{}.with(LosesServer, evidence.NullInHello, evidence.NullInList, evidence.UndeclaredTools,
				evidence.MixedReply, evidence.ExtraMember, evidence.UnaskedBatch).
				with(DropsTool, evidence.Nameless, evidence.WrongMember, evidence.BadExecution, evidence.RootType, evidence.RootKeyword,
					evidence.RootCombinator, evidence.WrongOutput).
				// A switch that Anthropic sets from afar decides between dropping these and sending them to a service that may refuse them.
				with(MayDropTool, evidence.PropertyKey, evidence.ScalarProperty, evidence.InnerKeyword, evidence.InnerValue, evidence.TupleItems)
		},
		naming: naming{form: "mcp__%s__%s", kept: "_-", replacement: '_', limit: 128, dropsLong: true},
		inherit: func(m Machine) environ.Env {
			m.Env = claudeEnvironment(m)
			env := without(m.Env, func(name, _ string) bool { return strings.HasPrefix(name, "OTEL_") })
			if m.Env.Get("CLAUDE_CODE_MCP_ALLOWLIST_ENV") == "1" {
				env = sdkVariables(m)
			}
			return env.With("CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+m.Dir, "NoDefaultCurrentDirectoryInExePath=1", "COREPACK_ENABLE_AUTO_PIN=0")
		},
	}
}

// claudeCalls has the stricter of two limits: one on the whole call, and one on silence, which progress ends.
func claudeCalls(r *reader) evidence.CallRules {
	calls, env := r.client.Calls, claudeEnvironment(r.machine)
	if r.server.URL != "" {
		calls.Limit = 300_000
	}
	if silence, err := strconv.Atoi(env.Get("CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT")); err == nil && silence >= 0 {
		calls.Limit = evidence.Millis(silence)
	}
	whole, ok := r.callLimit()
	if !ok || whole < 1000 { // it ignores a timeout that looks like seconds
		fromEnv, _ := strconv.Atoi(env.Get("MCP_TOOL_TIMEOUT"))
		whole = evidence.Millis(fromEnv)
	}
	if whole > 0 && (calls.Limit == 0 || whole <= calls.Limit) {
		calls.Limit, calls.ProgressExtends = whole, false
	}
	if tokens, err := strconv.Atoi(env.Get("MAX_MCP_OUTPUT_TOKENS")); err == nil && tokens > 0 {
		calls.MaxCharacters = 4 * tokens
	}
	return calls
}

func claudeHelpToSet(_ *reader, name string) string {
	if name == "CLAUDE_PROJECT_DIR" {
		return "write ${CLAUDE_PROJECT_DIR:-.}, since Claude Code sets that variable only for the server itself"
	}
	return ""
}

func claudeState(m Machine) string {
	return m.join(m.setting("CLAUDE_CONFIG_DIR", m.Env.Home()), ".claude.json")
}

func claudeFolder(m Machine, rest string) string {
	return m.join(m.setting("CLAUDE_CONFIG_DIR", m.home(".claude")), rest)
}

func claudeManaged(m Machine, rest string) string {
	return m.join(m.byOS("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`), rest)
}

func claudeCodePlaces(m Machine) []place {
	shared := filesIn(m, m.upwards(), ".mcp.json")
	// Visual Studio keeps a file of the same name, with another key, in the home folder.
	for i := range shared {
		shared[i].doubtful = !slices.Contains(m.projectFolders(), shared[i].project) || m.same(shared[i].project, m.Env.Home())
	}
	return slices.Concat(
		[]place{{path: claudeManaged(m, "managed-mcp.json"), system: true, exclusive: true}},
		shared,
		userFiles(claudeState(m)),
		unread(m.join(m.Dir, ".mcp.json"), projectFiles(m, ".claude/settings.json", ".claude/settings.local.json", ".claude/.mcp.json", ".claude/mcp.json")),
		unread(claudeState(m), userFiles(claudeFolder(m, "settings.json"), claudeFolder(m, "settings.local.json"), claudeFolder(m, ".mcp.json"), claudeFolder(m, "mcp.json"))),
	)
}

// claudeProject is the key under which ~/.claude.json keeps the current project, or "". In a repository that is its root.
func claudeProject(state *document.Node, m Machine) string {
	if projects := state.Get("projects"); projects != nil {
		for _, folder := range slices.Backward(slices.Concat(m.projectFolders(), m.physical().projectFolders())) {
			for _, project := range projects.Members {
				if m.same(project.Key, folder) {
					return project.Key
				}
			}
		}
	}
	return ""
}

func claudeLocal(state *document.Node, m Machine) document.Path {
	if project := claudeProject(state, m); project != "" {
		return document.Path{"projects", project, "mcpServers"}
	}
	return nil
}

func claudeElsewhere(c *Config) (groups []group) {
	here := claudeProject(c.doc.Root, c.site())
	// Looking each of thousands of projects up by its path would be quadratic, so only those with a new name are.
	seen := map[string]bool{}
	for _, project := range members(c.doc.Root.Get("projects")) {
		folder, servers, known := project.Key, project.Value.Get("mcpServers"), len(seen)
		if folder == here {
			continue
		}
		for _, name := range keys(servers) {
			seen[name] = true
		}
		if len(seen) > known || len(items(servers)) > 0 {
			path := document.Path{"projects", folder, "mcpServers"}
			groups = append(groups, group{path: path, slots: c.slotsAt(path...),
				notHere: "it was added for the folder " + folder + " alone; to have it everywhere, add it again with claude mcp add --scope user"})
		}
	}
	return groups
}

// claudeUserSettings are the files of settings that no project has a say in, weakest first.
func claudeUserSettings(m Machine) []string {
	return []string{claudeFolder(m, "settings.json"), claudeManaged(m, "managed-settings.json")}
}

// claudeSettings has the project's between those two.
func claudeSettings(m Machine) []string {
	var project []string
	for _, p := range slices.Backward(projectFiles(m, ".claude/settings.local.json", ".claude/settings.json")) {
		project = append(project, p.path)
	}
	return slices.Insert(claudeUserSettings(m), 1, project...)
}

func withEnvOf(m Machine, files []string) environ.Env {
	env := m.Env.With(assignments(m.settings(claudeState(m)).Get("env"))...)
	for _, file := range files {
		env = env.With(assignments(m.settings(file).Get("env"))...)
	}
	return env
}

// claudeVariables are what references stand for. They are expanded before a project's settings apply.
func claudeVariables(m Machine) environ.Env { return withEnvOf(m, claudeUserSettings(m)) }

// claudeEnvironment is what Claude Code itself runs with.
func claudeEnvironment(m Machine) environ.Env {
	// A project's settings can run the project's code, through NODE_OPTIONS for one.
	if m.unapproved && !claudeTrusts(m) {
		return claudeVariables(m)
	}
	return withEnvOf(m, claudeSettings(m))
}

// claudeTrusts reports whether the user trusts this folder or one above it, within its repository if it is in one.
func claudeTrusts(m Machine) bool {
	m = m.physical()
	folders, inRepository := m.upToRepository()
	return slices.ContainsFunc(members(m.settings(claudeState(m)).Get("projects")), func(project document.Member) bool {
		return m.holds(project.Key, m.Dir) && (!inRepository || m.holds(folders[len(folders)-1], project.Key)) &&
			says(project.Value.Get("hasTrustDialogAccepted"), "true")
	})
}

func admitClaudeCode(r *reader) {
	m, name := r.machine, r.server.Name
	state := m.settings(claudeState(m))
	if endsWith(r.config.Path, ".claude.json") {
		state = r.config.doc.Root
	}
	project := state.Get("projects").Get(claudeProject(state, m))
	applyClaudePolicy(r)
	r.noteBatchArgument()
	if slices.Contains(texts(project.Get("disabledMcpServers")), name) {
		r.switchOff("switched off for this project; to switch it on, type /mcp in Claude Code and enable it")
	}
	const accept = "run claude there and accept its question about trust"
	trusts := claudeTrusts(m)
	if r.config.Plugin != nil || !endsWith(r.config.Path, ".mcp.json") {
		// In a folder that it has never seen, Claude Code asks before it does anything.
		if says(project.Get("hasTrustDialogAccepted"), "false") && !trusts && !m.same(m.Dir, m.Env.Home()) {
			r.holdUntrusted(m.Dir, accept, true)
			// claude mcp add leaves this state, and no session gets past the question without a yes.
			if held := Hold(r.server); held != nil {
				held.Aside = true
			}
		}
		return
	}
	used := len(members(state.Get("projects"))) > 0
	approved := false
	for _, file := range append(claudeSettings(m), claudeState(m)) {
		settings := m.settings(file)
		if file == claudeState(m) {
			settings = project
		}
		if slices.Contains(texts(settings.Get("disabledMcpjsonServers")), name) {
			r.yields = true
			r.switchOff("it was rejected in Claude Code; to be asked again, remove it from disabledMcpjsonServers in %s", file)
		}
		// A repository cannot approve itself until it is trusted.
		counts := trusts || !used || file == claudeState(m) || slices.Contains(claudeUserSettings(m), file)
		approves := slices.Contains(texts(settings.Get("enabledMcpjsonServers")), name) || says(settings.Get("enableAllProjectMcpServers"), "true")
		approved = approved || approves && counts
	}
	r.yields = r.yields || !approved
	switch {
	case approved || !used:
	case !trusts:
		r.holdUntrusted(m.Dir, accept+", then approve the server", false)
	default:
		r.hold(evidence.ApprovalPending, "Claude Code does not load this project's server until you approve it",
			fmt.Sprintf("run claude in %s and approve it when asked, or add %q to enabledMcpjsonServers in .claude/settings.local.json", m.Dir, name))
	}
}

// applyClaudePolicy reads the lists that deny and allow servers and their tools.
func applyClaudePolicy(r *reader) {
	var allowed []*document.Node
	var allowedIn string
	prefix := "mcp__" + respelt(r.server.Name, "_-", '_')
	for _, file := range claudeSettings(r.machine) {
		settings := r.machine.settings(file)
		if slices.ContainsFunc(items(settings.Get("deniedMcpServers")), r.matchesClaudeRule) {
			r.switchOff("Claude Code hides it, because it is denied; to use it, remove it from deniedMcpServers in %s", file)
		}
		if list := settings.Get("allowedMcpServers"); is(list, document.Array) {
			allowed, allowedIn = append(allowed, list.Items...), file
		}
		var tools []string
		for _, rule := range texts(settings.Get("permissions").Get("deny")) {
			if rule == prefix || rule == prefix+"__*" || rule == "mcp__*" {
				r.withholdAll("permissions.deny in " + file)
			} else if tool, ok := strings.CutPrefix(rule, prefix+"__"); ok && !strings.ContainsAny(tool, "*(") {
				tools = append(tools, tool)
			}
		}
		r.withhold("permissions.deny in "+file, tools)
	}
	// Once the list names any command or address, a server of that kind is no longer let in by its name.
	exact := "serverCommand"
	if r.server.URL != "" {
		exact = "serverUrl"
	}
	if slices.ContainsFunc(allowed, func(rule *document.Node) bool { return rule.Get(exact) != nil }) {
		allowed = slices.DeleteFunc(allowed, func(rule *document.Node) bool { return rule.Get(exact) == nil })
	} else {
		exact = "serverName"
	}
	if allowedIn != "" && !slices.ContainsFunc(allowed, r.matchesClaudeRule) {
		r.switchOff("Claude Code hides it, because it is not allowed; to use it, add its %s to allowedMcpServers in %s", exact, allowedIn)
	}
}

func (r *reader) matchesClaudeRule(rule *document.Node) bool {
	command, address := texts(rule.Get("serverCommand")), textOf(rule.Get("serverUrl"))
	return textOf(rule.Get("serverName")) == r.server.Name ||
		len(command) > 0 && slices.Equal(command, slices.Concat(r.server.Proxy, r.launch.Argv)) ||
		r.launch.URL != "" && address != "" && wildcard(address, r.launch.URL)
}

func claudePlugins(m Machine) (sources []Source) {
	folder := claudeFolder(m, "plugins")
	for _, installed := range members(m.settings(m.join(folder, "installed_plugins.json")).Get("plugins")) {
		installs := items(installed.Value)
		if is(installed.Value, document.Object) { // the first version of the file has one install for each
			installs = []*document.Node{installed.Value}
		}
		at := slices.IndexFunc(installs, func(install *document.Node) bool {
			project := textOf(install.Get("projectPath"))
			return project == "" || slices.ContainsFunc(m.projectFolders(), func(folder string) bool { return m.same(folder, project) })
		})
		if at >= 0 {
			sources = append(sources, claudePlugin(m, installed.Key, installs[at])...)
		}
	}
	return sources
}

func claudePlugin(m Machine, id string, install *document.Node) []Source {
	name, market, _ := strings.Cut(id, "@")
	root := textOf(install.Get("installPath"))
	// A plugin from a marketplace that is a folder runs where it lies.
	origin := m.settings(claudeFolder(m, "plugins/known_marketplaces.json")).Get(market).Get("source")
	if relative := textOf(install.Get("entryDeclarations").Get("relativeSource")); relative != "" && says(origin.Get("source"), "directory") {
		root = m.within(textOf(origin.Get("path")), relative)
	}
	data := claudeFolder(m, "plugins/data/"+respelt(id, "_-", '-'))
	p := Plugin{Name: id, prefix: "plugin:" + name + ":", setUp: "type /plugin configure " + id + " in Claude Code",
		env:    []string{"CLAUDE_PLUGIN_ROOT=" + root, "CLAUDE_PLUGIN_DATA=" + data},
		values: map[string][]string{"CLAUDE_PLUGIN_ROOT": {root}, "CLAUDE_PLUGIN_DATA": {data}, "CLAUDE_PROJECT_DIR": {m.Dir}}}
	var enabled, options *document.Node
	for _, file := range claudeSettings(m) {
		enabled = overlaid(m.settings(file).Get("enabledPlugins").Get(id), enabled)
	}
	if enabled == nil || says(enabled, "false") {
		p.off = "its plugin is disabled; to switch it on, run " + m.commandLine("claude", "plugin", "enable", id)
	}
	for _, file := range claudeUserSettings(m) {
		options = overlaid(m.settings(file).Get("pluginConfigs").Get(id).Get("options"), options)
	}
	manifest := m.join(root, ".claude-plugin/plugin.json")
	declared := m.settings(manifest).Get("userConfig")
	p.readOptions(declared, options)
	for _, option := range members(declared) {
		if says(option.Value.Get("sensitive"), "true") {
			p.sealed = append(p.sealed, "user_config."+option.Key)
		}
	}
	return p.files(m, root, manifest)
}
