package clients

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// claudeDesktop is closed source. These facts come from its debugging guide and from users' logs up to October 2026.
func claudeDesktop() *Client {
	f := usualFields()
	f.url, f.headers = nil, nil
	return &Client{
		Rules: evidence.Rules{
			Client: "claude-desktop", Title: "Claude Desktop", ClientName: "claude-ai",
			Offers: "2025-11-25", StartLimit: 60_000, ToolNames: `^[a-zA-Z0-9_-]{1,64}$`,
			Unconfirmed: []evidence.Rule{evidence.RulePath, evidence.RuleNoise, evidence.RuleTools},
			Calls:       evidence.CallRules{Limit: 240_000, MaxBytes: 1 << 20},
		},
		logs:             claudeDesktopLogs,
		OverwritesConfig: true,
		Restart:          "quit it completely, from its menu or tray icon, and start it again",
		programs:         []string{"claude-desktop"},
		installedIn:      []string{"claude.app/", "/anthropicclaude/", "/windowsapps/claude_"},
		givesSockets:     true,
		places:           claudeDesktopPlaces,
		endings:          []string{"claude_desktop_config.json"},
		plugins:          claudeBundles,
		admit:            admitClaudeDesktop,
		syntax:           document.JSON,
		root:             "mcpServers",
		fields:           f,
		// Cowork and Code sessions refuse such calls, and chat does not (anthropics/claude-code#86142).
		reactions: func() reactions { return unmeasured().with(RefusesSomeCalls, evidence.OutputDraft07) },
		pathKey:   "PATH",
		inherit: func(m Machine) environ.Env {
			return sdkVariables(m).With("PATH=" + m.Env.JoinPath(claudeDesktopPath(m)...)).With(packagedCaches(m)...)
		},
		folder: func(_ Source, m Machine) string {
			return m.byOS("/", "/", cmp.Or(m.Env.Get("SystemRoot"), `C:\Windows`)+`\System32`)
		},
	}
}

func claudeDesktopPlaces(m Machine) []place {
	const name = "Claude/claude_desktop_config.json"
	plain := place{path: m.appData(name)}
	if !m.windows() {
		return []place{plain}
	}
	packages := claudePackages(m)
	if len(packages) == 0 {
		packages = []string{m.localAppData("Packages/Claude_pzs8sxrjxfjjc")}
	}
	var places []place
	for _, pkg := range packages {
		packaged := m.join(pkg, "LocalCache/Roaming/"+name)
		places = append(places, place{path: packaged, separate: true})
		// Windows shows a packaged app the plain file only for as long as the package has no copy of its own.
		if _, err := m.read(packaged); err == nil {
			plain.instead = packaged
		}
	}
	return append(places, plain)
}

// claudePackages are the folders of the app's MSIX builds.
func claudePackages(m Machine) []string {
	if !m.windows() {
		return nil
	}
	return m.glob(m.localAppData("Packages"), "Claude_*")
}

// packagedCaches point the launchers at the caches that an MSIX build's servers have made. Windows redirects those
// without a variable, but not for us (anthropics/claude-code#93152).
func packagedCaches(m Machine) (pairs []string) {
	for _, pkg := range claudePackages(m) {
		for _, cache := range [][2]string{{"npm_config_cache", "npm-cache"}, {"UV_CACHE_DIR", "uv/cache"}} {
			if folder := m.join(pkg, "LocalCache/Local/"+cache[1]); m.exists(folder) {
				pairs = append(pairs, cache[0]+"="+folder)
			}
		}
	}
	return pairs
}

// claudeDesktopPath is the login shell's, and then the folders that the app adds. Their order is a guess. It adds every
// nvm version in the order of their names, whichever is nvm's default.
func claudeDesktopPath(m Machine) (folders []string) {
	if m.windows() {
		programs := cmp.Or(m.Env.Get("ProgramFiles"), `C:\Program Files`)
		folders = slices.Concat(m.glob(programs, "nodejs"), m.glob(m.localAppData("Programs/Python"), "Python3*"),
			m.glob(m.localAppData("Programs/Python"), "Python3*/Scripts"), m.glob(programs, "Git/cmd"), m.DesktopPath)
		return distinct(folders)
	}
	folders = slices.Concat(m.login().Path(), m.glob(m.home(".nvm/versions/node"), "*/bin"))
	known := strings.Fields(`.local/bin .volta/bin .orbstack/bin .rd/bin .local/share/mise/shims .asdf/shims .pyenv/shims .nix-profile/bin
		/nix/var/nix/profiles/default/bin /opt/local/bin`)
	for _, folder := range known {
		if folder := m.within(m.Env.Home(), folder); m.exists(folder) {
			folders = append(folders, folder)
		}
	}
	return distinct(slices.Concat(folders, strings.Fields(m.byOS("", "/usr/local/bin /opt/homebrew/bin", "")), m.DesktopPath))
}

func distinct(folders []string) (kept []string) {
	for _, folder := range folders {
		if !slices.Contains(kept, folder) {
			kept = append(kept, folder)
		}
	}
	return kept
}

func admitClaudeDesktop(r *reader) {
	m, argv := r.machine, r.launch.Argv
	if r.config.Plugin != nil && len(argv) > 0 && slices.Contains([]string{"node", "uv"}, argv[0]) && !m.finds(argv[0], claudeDesktopPath(m)) {
		r.seal("it runs on the " + argv[0] + " that is built into Claude Desktop")
	}
	noteLoginPath(r)
	r.noteBatchArgument()
	if m.Env.OS != "darwin" {
		return
	}
	noteLocalNetwork(r)
	// The app starts servers through a helper that gives up the app's own rights (anthropics/claude-code#64685).
	for _, name := range []string{"Documents", "Desktop", "Downloads", "Library/Mobile Documents"} {
		if folder := m.home(name); slices.ContainsFunc(argv, func(word string) bool { return m.holds(folder, word) }) {
			r.server.Problems = append(r.server.Problems, evidence.Problem{ID: "protected", Code: evidence.FolderProtected, Aside: true,
				Message: "the entry uses " + folder + ", which macOS may keep from Claude Desktop's servers although this terminal can read it",
				Help:    `if the server reports "Operation not permitted" there, move its files to another folder`})
			return
		}
	}
}

const lanAddress lazy.Pattern = `(?i)(?:^|[=@]|://)((?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+|[\w-]+\.local)(?:[:/]|$)`

// noteLocalNetwork rests on reports from macOS 15 and later, such as anthropics/claude-code#55169.
func noteLocalNetwork(r *reader) {
	if slices.ContainsFunc(slices.Concat(r.launch.Argv, r.server.Env), lanAddress.Matches) {
		r.suspect(evidence.Problem{ID: "local-network", Code: evidence.BackendUnreachable, Aside: true,
			Message: "the entry names an address on your local network, which macOS may keep from Claude Desktop's servers although this terminal can reach it",
			Help:    `if the server reports "no route to host" there, allow Claude in System Settings under Privacy & Security > Local Network`})
	}
}

// noteLoginPath reports a command that builds before 2026 do not find, nor any build whose login shell is slow.
func noteLoginPath(r *reader) {
	m, argv := r.machine, r.launch.Argv
	if m.windows() || r.config.Plugin != nil || len(argv) == 0 || strings.Contains(argv[0], "/") || (environ.Env{Vars: r.server.Env}).Has("PATH") {
		return
	}
	always := m.DesktopPath
	if m.Env.OS == "darwin" {
		always = slices.Concat(always, m.glob(m.home(".nvm/versions/node"), "*/bin"), []string{"/usr/local/bin", "/opt/homebrew/bin"})
	}
	folders := claudeDesktopPath(m)
	at := slices.IndexFunc(folders, func(folder string) bool { return m.finds(argv[0], []string{folder}) })
	if at >= 0 && !m.finds(argv[0], always) {
		r.suspect(evidence.Problem{ID: evidence.LoginPathProblem, Code: evidence.NotOnClientPath,
			Message: argv[0] + " is not on the system's PATH; current versions of Claude Desktop look in " + folders[at] + " too, but older ones do not",
			Help:    "if Claude Desktop cannot start it, write its full path as the command: " + m.join(folders[at], argv[0])})
	}
}

// claudeBundles finds the unpacked .mcpb bundles. Their format is that of MANIFEST.md in modelcontextprotocol/mcpb.
func claudeBundles(m Machine) (sources []Source) {
	for _, config := range claudeDesktopPlaces(m) {
		folder := m.parent(config.path)
		for _, file := range m.glob(m.join(folder, "Claude Extensions"), "*/manifest.json") {
			if m.settings(file).Get("server").Get("mcp_config") != nil {
				_, id := m.split(m.parent(file))
				sources = append(sources, Source{Path: file, Plugin: claudeBundle(m, file, m.settings(m.join(folder, "Claude Extensions Settings/"+id+".json")))})
			}
		}
	}
	return sources
}

func claudeBundle(m Machine, file string, settings *document.Node) *Plugin {
	manifest, separator := m.settings(file), m.byOS("/", "/", `\`)
	name := cmp.Or(textOf(manifest.Get("display_name")), textOf(manifest.Get("name")), "extension")
	p := &Plugin{Name: name, manifest: true, entry: document.Path{"server", "mcp_config"}, setUp: "fill it in under Settings > Extensions in Claude Desktop",
		values: map[string][]string{"__dirname": {m.parent(file)}, "HOME": {m.Env.Home()}, "DESKTOP": {m.home("Desktop")},
			"DOCUMENTS": {m.home("Documents")}, "DOWNLOADS": {m.home("Downloads")}, "/": {separator}, "pathSeparator": {separator}}}
	if override := manifest.Get("server").Get("mcp_config").Get("platform_overrides").Get(m.byOS("linux", "darwin", "win32")); override != nil {
		p.adjustments = &document.Node{Kind: document.Object, Members: []document.Member{{Key: name, Value: override}}}
	}
	if says(settings.Get("isEnabled"), "false") {
		p.off = "its extension is disabled; switch it on under Settings > Extensions in Claude Desktop"
	}
	p.readOptions(manifest.Get("user_config"), settings.Get("userConfig"))
	for option, values := range p.values {
		if slices.ContainsFunc(values, func(value string) bool { return strings.HasPrefix(value, "__encrypted__:") }) {
			p.sealed, p.values[option] = append(p.sealed, option), []string{""}
		}
	}
	return p
}
