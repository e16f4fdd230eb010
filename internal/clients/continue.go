package clients

import (
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// continueIDE follows the source of Continue's editor extension at d0a3c0b, which uses the TypeScript SDK 1.29.0.
func continueIDE() *Client {
	f := usualFields("streamable-http")
	f.headers, f.bareURL, f.limitUnit = []string{"requestOptions", "headers"}, evidence.HTTP, time.Millisecond
	f.triesBoth, f.typeBinds = true, true
	return &Client{
		Rules: evidence.Rules{
			Client: "continue", Title: "Continue", ClientName: "continue-client",
			Offers: "2025-11-25", StartLimit: 20_000, LimitSetting: "connectionTimeout",
			EnvPath: evidence.PathIgnored, HonoursCwd: true, FirstPageOnly: true,
			Calls: evidence.CallRules{Limit: 60_000},
		},
		owns:         holding("mcpServers", document.Array),
		givesSockets: true,
		fromDesktop:  true,
		places: func(m Machine) []place {
			var places []place
			for _, pattern := range []string{"*.yaml", "*.yml", "*.json"} {
				for _, file := range m.glob(m.join(m.Dir, ".continue/mcpServers"), pattern) {
					places = append(places, place{path: file, project: m.Dir, separate: true})
				}
				places = append(places, separateFiles(m.glob(continueFolder(m, "mcpServers"), pattern)...)...)
			}
			return append(separateFiles(continueFolder(m, "config.yaml")), places...)
		},
		endings: []string{".continue/config.yaml"},
		adapt: func(c *Client, source Source) {
			// Files copied from other clients are converted, and lose what those clients lack.
			if strings.HasSuffix(strings.ToLower(source.Path), ".json") {
				c.syntax, c.accepts, c.listed, c.settings, c.entryAsFile = document.JSON, jsonc(), "", false, true
				c.HonoursCwd, c.LimitSetting, c.fields.headers = false, "", []string{"headers"}
				c.fields.types = usualFields("http").types
				c.variables = variables{} // they are converted only after the secrets have been filled in
			}
		},
		syntax:       document.YAML,
		accepts:      []document.FlawKind{document.BOM},
		root:         "mcpServers",
		listed:       "name",
		settings:     true,
		allOrNothing: true,
		throughCmd:   strings.Fields("npx uv uvx pnpx dlx nx bunx"),
		fields:       f,
		variables: variables{forms: inAll(secrets), values: continueSecrets,
			helpToSet: func(_ *reader, name string) string { return "add " + name + " to the .env file in Continue's folder" }},
		refine: func(r *reader) {
			if r.aimless() && r.node.Get("uses") != nil {
				r.skip("it is a block that Continue fetches from its hub")
			}
			refuseUnnamedBlock(r)
			noteWindowsCwd(r)
			if folder, ok := strings.CutPrefix(r.server.Cwd, r.machine.byOS("file://", "file://", "file:///")); ok {
				r.server.Cwd = strings.ReplaceAll(folder, "%20", " ")
			}
			if key := r.node.Get("apiKey"); is(key, document.String) && r.server.URL != "" {
				r.headers = append(r.headers, "Authorization=Bearer "+r.expand(inHeaders, "apiKey", key.Text))
			}
		},
		reactions: typeScriptSDK,
		inherit:   sdkVariables,
	}
}

// refuseUnnamedBlock reports a YAML file under mcpServers that lacks the head which Continue demands of every block.
func refuseUnnamedBlock(r *reader) {
	root := r.config.doc.Root
	if r.client.syntax != document.YAML || !endsWith(r.machine.parent(r.config.file()), "mcpServers") || root.Get("mcpServers") == nil ||
		root.Get("name") != nil && root.Get("version") != nil {
		return
	}
	r.mendable("block-head", r.node, "the file has no name and version at its top, so Continue refuses it", "add a name and a version", true,
		func(s *splicer) {
			for _, field := range [][2]string{{"name", r.server.Name}, {"version", "0.0.1"}} {
				if root.Get(field[0]) == nil {
					s.set(document.Text(field[1]), field[0])
				}
			}
		})
}

// noteWindowsCwd reports a folder that Continue looks for inside the project, because it does not start with a slash.
func noteWindowsCwd(r *reader) {
	if !r.machine.windows() || !r.client.HonoursCwd {
		return
	}
	// A fix has to go another way too.
	r.server.Rules.HonoursCwd = false
	if cwd := r.server.Cwd; len(cwd) > 2 && cwd[1] == ':' {
		address := "file:///" + slashed(cwd)
		repair := "write it as " + address
		r.server.Cwd = ""
		r.report(r.get("cwd"), evidence.Problem{ID: "cwd-drive", Code: evidence.ConfigInvalidEntry, Help: repair, Repair: repair,
			Message: "Continue ignores a cwd that starts with a drive letter"}, func(s *splicer) { s.set(document.Text(address), r.field("cwd")...) })
	}
}

func continueFolder(m Machine, rest string) string {
	return m.join(m.setting("CONTINUE_GLOBAL_DIR", m.home(".continue")), rest)
}

// continueSecrets lays the project's .env files over the environment, and Continue's own over those.
func continueSecrets(m Machine) environ.Env {
	env := m.Env
	for _, file := range []string{m.join(m.Dir, ".env"), m.join(m.Dir, ".continue/.env"), continueFolder(m, ".env")} {
		if data, err := m.read(file); err == nil {
			env = env.With(dotenv(data)...)
		}
	}
	return env
}
