package clients

import (
	"strconv"
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// zed follows its source of 2026. It starts a server through the system shell with every word quoted, so nothing expands.
func zed() *Client {
	f := usualFields()
	f.bareURL, f.toggle, f.nested, f.nullIsAbsent = evidence.HTTP, "enabled", "command", true
	f.limitUnit = time.Second
	return &Client{
		Rules: evidence.Rules{
			Client: "zed", Title: "Zed", ClientName: "Zed", Offers: "2025-11-25", StartLimit: 60_000, LimitSetting: "timeout", FirstPageOnly: true,
			Unconfirmed: []evidence.Rule{evidence.RuleStartLimit, evidence.RuleTools},
			Calls:       evidence.CallRules{Limit: 60_000, Setting: "timeout", Unasked: []string{"resources/list"}},
		},
		withoutNode: true,
		programs:    []string{"zed", "zed-editor"},
		owns:        holding("context_servers", document.Object),
		places: func(m Machine) []place {
			user := m.byOS(m.xdgConfig("zed/settings.json"), m.home(".config/zed/settings.json"), m.appData("Zed/settings.json"))
			return append(projectFiles(m, ".zed/settings.json"), userFiles(user)...)
		},
		endings:     []string{"zed/settings.json"},
		fromDesktop: true,
		syntax:      document.JSON,
		accepts:     jsonc(),
		doubtful:    []document.FlawKind{document.BOM},
		root:        "context_servers",
		settings:    true,
		fields:      f,
		refine: func(r *reader) {
			if r.aimless() && (r.node.Get("settings") != nil || says(r.node.Get("source"), "extension")) {
				r.skip("a Zed extension provides its command")
			}
			if seconds, err := strconv.Atoi(textOf(r.config.doc.Root.Get("context_server_timeout"))); err == nil && seconds > 0 && r.node.Get("timeout") == nil {
				r.server.Rules.StartLimit, r.server.Rules.Calls.Limit = f.millis(float64(seconds)), f.millis(float64(seconds))
			}
			if len(r.server.Argv) > 0 && r.get(r.argsKey) == nil && r.config.Path != "" {
				r.mendable("args-missing", r.node, "the entry has no args, which some releases require", "add an empty list as args", false,
					func(s *splicer) { s.set(document.Strings(), r.field(r.argsKey)...) })
			}
		},
		admit:   notePowerShellShim,
		inherit: everything,
	}
}

// notePowerShellShim reports a name under which PowerShell finds a script first. PowerShell 7 allows those by default.
func notePowerShellShim(r *reader) {
	if m := r.machine; r.startsShim() && !strings.Contains(r.launch.Argv[0], ".") && !m.finds("pwsh", m.DesktopPath) {
		command := r.launch.Argv[0]
		r.suspect(evidence.Problem{ID: "powershell-shim", Code: evidence.WindowsShim, Help: "write " + command + ".cmd as the command",
			Message: "Zed starts servers through Windows PowerShell, where " + command + " means " + command + ".ps1, which its default execution policy refuses"})
	}
}
