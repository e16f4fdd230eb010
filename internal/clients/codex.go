package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// codex follows the source of Codex CLI 0.159 and a run of 0.177.3. A conversation starts its servers in
// its own folder; only the app server's status listing starts them in ~/.codex.
func codex() *Client {
	f := usualFields()
	f.headers, f.bareURL, f.toggle, f.limitUnit = []string{"http_headers"}, evidence.HTTP, "enabled", time.Second
	f.passList, f.keepList, f.dropList = "env_vars", "enabled_tools", "disabled_tools"
	return &Client{
		Rules: evidence.Rules{
			Client: "codex", Title: "Codex", ClientName: "codex-mcp-client",
			Offers: "2025-06-18", Modern: true, Probes: true, Recovers: true, AnyRevision: true,
			Declares:   `{"experimental":{"codex/auth-change":{}},"extensions":{"codex/connection-lease":{}},"elicitation":{"form":{},"url":{}}}`,
			StartLimit: 30_000, LimitSetting: "startup_timeout_sec", HonoursCwd: true,
			Calls: evidence.CallRules{Limit: 300_000, Setting: "tool_timeout_sec", MaxCharacters: 12_000, IgnoresOutputSchema: true,
				Unasked: []string{"resources/list", "prompts/list"}},
			Refuses: []evidence.HTTPFault{evidence.NotAccepted}, // measured on 0.177.3
		},
		logs:        codexLogs,
		withoutNode: true,
		SkipsBOM:    true,
		Restart:     "end that session and start a new one",
		programs:    []string{"codex"},
		owns:        holding("mcp_servers", document.Object),
		places: func(m Machine) []place {
			const unix = "/etc/codex/config.toml"
			return slices.Concat(projectFiles(m, ".codex/config.toml"), userFiles(codexFolder(m, "config.toml")),
				systemFiles(m.byOS(unix, unix, m.programData("OpenAI/Codex/config.toml"))))
		},
		InTerminal:   true,
		admit:        admitCodex,
		plugins:      codexPlugins,
		syntax:       document.TOML,
		accepts:      []document.FlawKind{document.BOM},
		root:         "mcp_servers",
		settings:     true,
		allOrNothing: true,
		merges:       true,
		fields:       f,
		refine:       refineCodex,
		measured:     true,
		reactions: func() reactions {
			return rustSDK().with(DropsTool, evidence.RootKeyword, evidence.ScalarProperty, evidence.InnerKeyword, evidence.TupleItems)
		},
		naming: naming{form: "mcp__%s__%s", kept: "_", replacement: '_', limit: 128, separates: true},
		inherit: func(m Machine) environ.Env {
			const certificates = ` SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO CARGO_HTTP_CAINFO
				PIP_CERT BUNDLE_SSL_CA_CERT npm_config_cafile NPM_CONFIG_CAFILE`
			if m.windows() {
				return m.Env.Only(strings.Fields(`PATH PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE USERNAME USERDOMAIN USERPROFILE
					HOMEDRIVE HOMEPATH PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROGRAMDATA LOCALAPPDATA APPDATA TEMP TMP
					POWERSHELL PWSH SHELL TMPDIR WINDIR` + certificates)...)
			}
			return m.Env.Only(strings.Fields("HOME LOGNAME PATH SHELL USER __CF_USER_TEXT_ENCODING LANG LC_ALL TERM TMPDIR TZ" + certificates)...)
		},
	}
}

const codexName lazy.Pattern = `^[\w:@/.-]+$`

func refineCodex(r *reader) {
	r.refuseMixed()
	refuseOtherTransport(r)
	r.number("tool_timeout_sec")
	if !codexName.Matches(r.server.Name) {
		r.invalid("name", r.node, "Codex does not start a server whose name has spaces or such signs", "rename the server with letters, digits, - and _ alone")
	}
	if ms, ok := r.number("startup_timeout_ms"); ok && ms > 0 && r.node.Get("startup_timeout_sec") == nil {
		r.server.Rules.StartLimit = evidence.Millis(ms)
	}
	if r.node.Get("http_headers_helper") != nil && r.server.URL != "" {
		r.seal("its headers come from a helper command, which only Codex runs")
	}
	env := r.machine.Env
	if names := r.node.Get("env_vars"); r.is("env-vars", "env_vars", names, document.Array) {
		for _, name := range names.Items {
			// An item is a name, or a table that holds one.
			r.passed = append(r.passed, env.Only(cmp.Or(name.Get("name"), name).Text).Vars...)
		}
	}
	if headers := r.node.Get("env_http_headers"); headers != nil {
		for _, header := range headers.Members {
			if value := env.Get(header.Value.Text); value != "" {
				r.headers = append(r.headers, header.Key+"="+value)
			}
		}
	}
	if node := r.node.Get("bearer_token_env_var"); is(node, document.String) {
		if token := env.Get(node.Text); token != "" {
			r.headers = append(r.headers, "Authorization=Bearer "+token)
		} else {
			// People paste the token itself here, so the name is not shown.
			r.report(node, evidence.Problem{ID: "bearer-token", Code: evidence.VariableUnresolved,
				Message: "the variable that bearer_token_env_var names is not set here, and Codex does not connect without it",
				Help:    "give the name of a variable, not the token itself, and set that variable before starting Codex"}, nil)
		}
	}
}

// refuseOtherTransport reports a field of a command in an entry with a url, and the reverse.
func refuseOtherTransport(r *reader) {
	if r.get(r.commandKey) != nil && r.get(r.urlKey) != nil || r.aimless() {
		return
	}
	foreign, has, help := []string{"http_headers", "env_http_headers", "bearer_token_env_var", "bearer_token"}, "command", "remove it; a command gets its secrets from env or env_vars"
	if r.server.URL != "" {
		foreign, has, help = []string{"args", "env", "env_vars", "cwd", "bearer_token"}, "url", "remove it; a url gets its secrets from bearer_token_env_var or http_headers"
	}
	for _, key := range foreign {
		if node := r.get(key); node != nil {
			r.invalid("other-transport", node, fmt.Sprintf("Codex refuses %s in an entry with a %s", key, has), help)
		}
	}
}

func codexFolder(m Machine, rest string) string {
	return m.join(m.setting("CODEX_HOME", m.home(".codex")), rest)
}

func admitCodex(r *reader) {
	m := r.machine
	const unix = "/etc/codex/requirements.toml"
	requirements := m.byOS(unix, unix, m.programData("OpenAI/Codex/requirements.toml"))
	if allowed := m.settings(requirements).Get("mcp_servers"); allowed != nil && r.config.Plugin == nil && allowed.Get(r.server.Name) == nil {
		r.switchOff("it is not allowed; ask your administrator to add it under mcp_servers in %s", requirements)
	}
	user := codexFolder(m, "config.toml")
	projects := members(m.settings(user).Get("projects"))
	if !r.config.Shared || len(projects) == 0 && !m.exists(codexFolder(m, "sessions")) {
		return
	}
	// Trust is given to the folder itself or to its repository, and not to a folder above them.
	folders := m.projectFolders()
	for _, folder := range []string{r.config.Workspace, folders[len(folders)-1]} {
		at := slices.IndexFunc(projects, func(project document.Member) bool {
			return m.same(project.Key, folder) || m.same(project.Key, m.resolved(folder))
		})
		if at >= 0 && says(projects[at].Value.Get("trust_level"), "trusted") {
			return
		} else if at >= 0 {
			break
		}
	}
	r.holdUntrusted(r.config.Workspace, fmt.Sprintf(`set trust_level = "trusted" under [projects.%q] in %s`, r.config.Workspace, user), false)
}

// codexPlugins are in Claude Code's format, but Codex expands nothing in them.
func codexPlugins(m Machine) (sources []Source) {
	user := codexFolder(m, "config.toml")
	for _, plugin := range members(m.settings(user).Get("plugins")) {
		name, market, _ := strings.Cut(plugin.Key, "@")
		versions := m.glob(codexFolder(m, "plugins/cache/"+market+"/"+name), "[^.]*")
		if len(versions) == 0 {
			continue
		}
		root := slices.MaxFunc(versions, newerVersion)
		p := Plugin{Name: plugin.Key, root: root, adjustments: plugin.Value.Get("mcp_servers")}
		if says(plugin.Value.Get("enabled"), "false") {
			p.off = fmt.Sprintf("its plugin is disabled; to switch it on, set enabled = true under [plugins.%q] in %s", plugin.Key, user)
		}
		manifest := m.join(root, ".codex-plugin/plugin.json")
		if !m.exists(manifest) {
			manifest = m.join(root, ".claude-plugin/plugin.json")
		}
		// What the manifest declares takes the place of .mcp.json.
		files := p.declared(m, root, manifest)
		if files == nil {
			files = p.files(m, root, manifest)
		}
		sources = append(sources, files...)
	}
	return sources
}

// newerVersion orders paths that differ in a version, so that 1.10 follows 1.9.
func newerVersion(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
