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

// gemini follows the source of Gemini CLI at 5411f11 and a run of 0.72.0.
func gemini() *Client {
	f := usualFields("http")
	f.url, f.bareURL, f.limitUnit = []string{"url", "httpUrl"}, evidence.HTTP, time.Millisecond
	f.looseTypes, f.scalars, f.textOnlyEnv, f.nullUnsets = true, converted, true, true
	f.triesBoth = true
	f.typeBinds, f.keepList, f.dropList = true, "includeTools", "excludeTools"
	return &Client{
		Rules: evidence.Rules{
			Client: "gemini", Title: "Gemini CLI", ClientName: "gemini-cli-mcp-client",
			Offers: "2025-11-25", Roots: true, StartLimit: 600_000, LimitSetting: "timeout", HonoursCwd: true,
			Noise: evidence.NoiseFatalLate, StderrLimit: 400_000, FirstPageOnly: true, NeedsTools: true, BundledRoots: true,
			Calls:   evidence.CallRules{Limit: 600_000, Setting: "timeout", MaxCharacters: 40_000, AwaitsLists: true},
			Refuses: []evidence.HTTPFault{evidence.NoStream}, // measured on 0.72.0
		},
		logs:         geminiLogs,
		Restart:      "end that session and start a new one",
		programs:     []string{"gemini"},
		givesSockets: true,
		pathKey:      "PATH",
		places:       geminiPlaces,
		InTerminal:   true,
		syntax:       document.JSON,
		accepts:      []document.FlawKind{document.Comment},
		root:         "mcpServers",
		settings:     true,
		fields:       f,
		variables:    variables{forms: inAll(bare | braced | defaulted), emptiesEnv: true, values: geminiVariables},
		refine:       refineGemini,
		admit:        admitGemini,
		plugins:      geminiExtensions,
		removal:      "gemini mcp remove --scope %s %s",
		drops: strings.Fields(`NODE_OPTIONS NODE_CLI_FLAGS _FORCE_NODE_OPTIONS NODE_PATH ELECTRON_RUN_AS_NODE PYTHONPATH PYTHONSTARTUP
			RUBYOPT RUBYLIB PERL5OPT PERL5LIB PERL5DB LD_PRELOAD LD_AUDIT LD_DEBUG LD_PROFILE LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES
			DYLD_FORCE_FLAT_NAMESPACE DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FALLBACK_FRAMEWORK_PATH
			BASH_ENV ENV JAVA_TOOL_OPTIONS _JAVA_OPTIONS CLASSPATH DOTNET_STARTUP_HOOKS CORECLR_PROFILER_PATH CORECLR_ENABLE_PROFILING`),
		measured:  true,
		reactions: typeScriptSDK,
		naming:    naming{form: "mcp_%s_%s", kept: "_-.:", replacement: '_', limit: 63},
		inherit: func(m Machine) environ.Env {
			if m.unapproved && geminiTrust(m) != trusted {
				// A project's .env file can run the project's code, through NODE_OPTIONS for one.
				m.Dir = ""
			}
			return without(geminiVariables(m), geminiWithholds).With("GEMINI_CLI=1")
		},
	}
}

func geminiPlaces(m Machine) []place {
	folder := m.byOS("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	system := m.setting("GEMINI_CLI_SYSTEM_SETTINGS_PATH", m.join(folder, "settings.json"))
	return slices.Concat(systemFiles(system), filesIn(m, []string{m.Dir}, ".gemini/settings.json"), userFiles(geminiFolder(m, "settings.json")),
		systemFiles(m.setting("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", m.join(m.parent(system), "system-defaults.json"))))
}

func geminiFolder(m Machine, rest string) string {
	return m.join(m.setting("GEMINI_CLI_HOME", m.Env.Home()), ".gemini/"+rest)
}

// geminiVariables adds the nearest .env file, which never overrides the terminal.
func geminiVariables(m Machine) environ.Env {
	return withNearestDotenv(m, ".gemini/.env", geminiFolder(m, ".env"))
}

// withNearestDotenv is given the client's own such file in a project, and the user's.
func withNearestDotenv(m Machine, inProject, own string) environ.Env {
	var files []string
	for folder := m.Dir; folder != ""; folder = m.parent(folder) {
		files = append(files, m.join(folder, inProject), m.join(folder, ".env"))
	}
	for _, file := range append(files, own, m.home(".env")) {
		if data, err := m.read(file); err == nil {
			return environ.Env{OS: m.Env.OS, Vars: dotenv(data)}.With(m.Env.Vars...)
		}
	}
	return m.Env
}

type trust uint8

const (
	undecided trust = iota
	trusted
	distrusted
)

func geminiTrustFile(m Machine) string {
	return m.setting("GEMINI_CLI_TRUSTED_FOLDERS_PATH", geminiFolder(m, "trustedFolders.json"))
}

// geminiTrust is what the user has told Gemini CLI about the current folder. The longest rule counts.
func geminiTrust(m Machine) trust {
	switch told := m.Env.Get("GEMINI_CLI_TRUST_WORKSPACE"); {
	case told == "false":
		return distrusted
	case told == "true", says(m.settings(geminiFolder(m, "settings.json")).Get("security").Get("folderTrust").Get("enabled"), "false"):
		return trusted
	}
	decision, longest := undecided, ""
	for _, rule := range members(m.settings(geminiTrustFile(m))) {
		folder := rule.Key
		if says(rule.Value, "TRUST_PARENT") {
			folder = m.parent(folder)
		}
		if (m.holds(folder, m.Dir) || m.holds(folder, m.resolved(m.Dir))) && len(rule.Key) > len(longest) {
			decision, longest = distrusted, rule.Key
			if says(rule.Value, "TRUST_FOLDER") || says(rule.Value, "TRUST_PARENT") {
				decision = trusted
			}
		}
	}
	return decision
}

const geminiSecret lazy.Pattern = `-----BEGIN [A-Z ]*(PRIVATE KEY|CERTIFICATE)|(?i:https?|ftp|smtp)://[^:\s]+:[^@\s]+@|` +
	`(gh[pousr]|github_pat)_\w{36}|AIzaSy[\w-]{33}|AKIA[A-Z0-9]{16}|eyJ[\w-]*\.[\w-]*\.|[sr]k_(live|test)_\w{24}|xox[abpr]-\w`

func geminiWithholds(name, value string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GEMINI_CLI_") || strings.HasPrefix(name, "GIT_CONFIG_") {
		return false
	}
	words := strings.Fields("TOKEN SECRET PASSWORD PASSWD KEY AUTH CREDENTIAL CREDS PRIVATE CERT")
	names := strings.Fields(`CLIENT_ID DB_URI CONNECTION_STRING AWS_DEFAULT_REGION AZURE_CLIENT_ID AZURE_TENANT_ID
		SLACK_WEBHOOK_URL TWILIO_ACCOUNT_SID DATABASE_URL GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_ACCOUNT FIREBASE_PROJECT_ID`)
	return slices.Contains(names, name) || geminiSecret.Matches(value) ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

func refineGemini(r *reader) {
	for _, filter := range r.server.Filters {
		for i, name := range filter.Names {
			if filter.Keeps {
				filter.Names[i], _, _ = strings.Cut(name, "(") // a tool may be written with arguments
			}
		}
	}
	if r.aimless() && r.config.Plugin == nil && slices.ContainsFunc(geminiExtensions(r.machine), func(s Source) bool {
		return r.machine.settings(s.Path).Get("mcpServers").Get(r.server.Name) != nil
	}) {
		r.yields = true
		r.skip("it only adjusts an extension's server, which is checked with these fields")
	}
}

func admitGemini(r *reader) {
	m, name := r.machine, r.server.Name
	if says(m.settings(geminiFolder(m, "mcp-server-enablement.json")).Get(strings.ToLower(name)).Get("enabled"), "false") {
		r.switchOff("disabled in Gemini CLI; to switch it on, run %s", m.commandLine("gemini", "mcp", "enable", name))
	}
	decision := geminiTrust(m)
	files := []string{r.config.file()}
	for _, p := range geminiPlaces(m) {
		if r.config.Installed() && (p.project == "" || decision != distrusted) {
			files = append(files, p.path)
		}
	}
	for _, file := range files {
		lists := m.settings(file).Get("mcp")
		if slices.Contains(texts(lists.Get("excluded")), name) {
			r.switchOff("it is blocked; to use it, remove it from mcp.excluded in %s", file)
		}
		if allowed := texts(lists.Get("allowed")); len(allowed) > 0 && !slices.Contains(allowed, name) {
			r.switchOff("it is not allowed; to use it, add it to mcp.allowed in %s", file)
		}
	}
	if p := r.config.Plugin; p != nil && len(p.sealed) > 0 { // every server of an extension gets all its settings
		r.seal(sealedBy(r.client))
	}
	// A new terminal opens in the home folder, while the user works in one that they have trusted.
	worksElsewhere := len(members(m.settings(geminiTrustFile(m)))) > 0 && m.same(m.Dir, m.Env.Home())
	if decision == distrusted || decision == undecided && !worksElsewhere && r.config.Installed() {
		r.holdUntrusted(m.Dir, fmt.Sprintf(`type /permissions trust in Gemini CLI, or set %q to "TRUST_FOLDER" in %s`, m.Dir, geminiTrustFile(m)), decision == undecided)
	}
}

func geminiExtensions(m Machine) (sources []Source) {
	for _, folder := range m.glob(geminiFolder(m, "extensions"), "*") {
		root := folder
		if install := m.settings(m.join(folder, ".gemini-extension-install.json")); says(install.Get("type"), "link") {
			root = textOf(install.Get("source"))
		}
		file := m.join(root, "gemini-extension.json")
		if m.exists(file) {
			sources = append(sources, Source{Path: file, Plugin: geminiExtension(m, folder, file)})
		}
	}
	return sources
}

func geminiExtension(m Machine, folder, file string) *Plugin {
	_, name := m.split(folder)
	manifest, separator := m.settings(file), m.byOS("/", "/", `\`)
	p := &Plugin{Name: cmp.Or(textOf(manifest.Get("name")), name), manifest: true,
		adjustments: m.settings(geminiFolder(m, "settings.json")).Get("mcpServers"),
		values:      map[string][]string{"extensionPath": {m.parent(file)}, "workspacePath": {m.Dir}, "/": {separator}, "pathSeparator": {separator}}}
	// The last rule that matches the folder counts, and one that starts with ! switches the extension off.
	for _, rule := range texts(m.settings(geminiFolder(m, "extensions/extension-enablement.json")).Get(p.Name).Get("overrides")) {
		pattern, disables := strings.CutPrefix(rule, "!")
		if !wildcard(pattern, strings.TrimSuffix(slashed("/"+m.Dir), "/")+"/") {
			continue
		}
		p.off = ""
		if disables {
			p.off = "its extension is disabled here; to switch it on, run " + m.commandLine("gemini", "extensions", "enable", p.Name)
		}
	}
	data, _ := m.read(m.join(folder, ".env"))
	saved := environ.Env{Vars: dotenv(data)}
	for _, setting := range items(manifest.Get("settings")) {
		variable := textOf(setting.Get("envVar"))
		if saved.Has(variable) {
			p.env = append(p.env, variable+"="+saved.Get(variable))
		} else if says(setting.Get("sensitive"), "true") && !m.Env.Has(variable) {
			p.sealed = append(p.sealed, variable)
		}
	}
	return p
}
