package clients

import (
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// goose follows the source of Goose 1.50.
func goose() *Client {
	f := usualFields()
	f.command, f.env, f.url, f.argsRequired = "cmd", []string{"envs", "env"}, []string{"uri"}, true
	f.typeKey, f.typeRequired, f.types = "type", true, []spelling{{"stdio", evidence.Stdio}, {"streamable_http", evidence.HTTP}}
	f.toggle, f.nameKey, f.scalars = "enabled", "name", perhapsRefused
	f.keepList = "available_tools"
	f.limitUnit = time.Second
	return &Client{
		Rules: evidence.Rules{
			Client: "goose", Title: "Goose", ClientName: "goose",
			Offers: "2025-11-25", Modern: true, Probes: true, StartLimit: 300_000, EnvPath: evidence.PathIgnored, HonoursCwd: true,
			Unconfirmed: []evidence.Rule{evidence.RuleStartLimit, evidence.RuleNoise},
			Calls:       evidence.CallRules{Limit: 300_000, Setting: "timeout"},
		},
		withoutNode: true,
		programs:    []string{"goose", "goosed"},
		owns:        holding("extensions", document.Object),
		places: func(m Machine) []place {
			if root := m.Env.Get("GOOSE_PATH_ROOT"); root != "" && m.within(m.Dir, root) == root {
				return userFiles(m.join(root, "config/config.yaml"))
			}
			unix := m.xdgConfig("goose/config.yaml")
			return userFiles(m.byOS(unix, unix, m.appData("Block/goose/config/config.yaml")))
		},
		endings:  []string{"goose/config.yaml", "goose/config/config.yaml"},
		syntax:   document.YAML,
		accepts:  []document.FlawKind{document.BOM},
		root:     "extensions",
		settings: true,
		fields:   f,
		variables: variables{forms: [partCount]form{inCwd: bare | braced, inURL: bare | braced, inHeaders: bare | braced}, ownOnly: true,
			helpToSet: func(r *reader, name string) string {
				return "add " + name + " to the entry's " + r.envKey + " or env_keys"
			}},
		refine: refineGoose,
		// It hands any schema to the model's service, which may refuse it.
		reactions: func() reactions { return rustSDK().with(MayLoseServer, evidence.RootType, evidence.RootKeyword) },
		inherit: func(m Machine) environ.Env {
			folders := append(texts(parseJSON([]byte(m.Env.Get("GOOSE_SEARCH_PATHS")))), m.home(".local/bin"))
			folders = append(folders, strings.Fields(m.byOS("/usr/local/bin", "/usr/local/bin /opt/homebrew/bin /opt/local/bin", ""))...)
			folders = slices.DeleteFunc(append(folders, m.Env.Path()...), func(folder string) bool { return folder == "" })
			return m.Env.With("PATH=" + m.Env.JoinPath(folders...))
		},
		drops: strings.Fields(`PATH PATHEXT SystemRoot windir LD_LIBRARY_PATH LD_PRELOAD LD_AUDIT LD_DEBUG LD_BIND_NOW
			LD_ASSUME_KERNEL DYLD_LIBRARY_PATH DYLD_INSERT_LIBRARIES DYLD_FRAMEWORK_PATH PYTHONPATH PYTHONHOME NODE_OPTIONS
			RUBYOPT GEM_PATH GEM_HOME CLASSPATH GO111MODULE GOROOT APPINIT_DLLS SESSIONNAME ComSpec TEMP TMP LOCALAPPDATA
			USERPROFILE HOMEDRIVE HOMEPATH`),
		forgivesCwd: true,
		folder:      func(_ Source, m Machine) string { return m.setting("GOOSE_WORKING_DIR", m.Dir) },
	}
}

func refineGoose(r *reader) {
	if len(items(r.node.Get("available_tools"))) == 0 {
		r.keepAll()
	}
	if r.node.Get("name") == nil && !r.aimless() {
		r.mendable("name", r.node, "the entry has no name field, which only some releases supply by themselves", "add the name", false,
			func(s *splicer) { s.set(document.Text(r.server.Name), r.field("name")...) })
	}
	r.requireEnabled("so Goose skips it", true)
	if seconds, ok := r.number("timeout"); ok && seconds > 0 {
		r.server.Rules.StartLimit = evidence.Millis(seconds * 1000)
	}
	for _, name := range texts(r.node.Get("env_keys")) {
		if value, ok := r.machine.Env.Lookup(name); ok {
			r.passed = append(r.passed, name+"="+value)
		} else if !(environ.Env{Vars: r.server.Env}).Has(name) {
			r.seal("it needs a secret that Goose keeps in its keyring; set the variables under env_keys in this terminal to check it")
		}
	}
}

// builtIntoGoose reports an extension that is part of Goose, and no MCP server of the user's.
func builtIntoGoose(entry *document.Node) bool {
	return slices.ContainsFunc([]string{"builtin", "platform", "frontend", "inline_python"},
		func(kind string) bool { return says(entry.Get("type"), kind) })
}
