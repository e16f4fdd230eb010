package clients

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// gateway is Model Context Gateway. Its source (d4eaa27) takes the command line in url, and its runbook shows
// command, args and env. Both forms are read, and an edit keeps the form that it finds.
func gateway() *Client {
	f := usualFields("http", "streamable")
	f.lineInURL, f.anyCase, f.nullIsAbsent, f.bareURL, f.toggle = true, true, true, evidence.SSE, "enabled"
	f.unchecked, f.refusesLine = []string{"custom"}, gatewayRefuses
	return &Client{
		Rules: evidence.Rules{
			Client: "gateway", Title: "Model Context Gateway", ClientName: "model-context-gateway",
			// It passes on its caller's initialize, and copies of its source differ on the limit.
			Offers: "2025-11-25", StartLimit: 5000,
			InstallHint: "the gateway's plain image has no Node, Python or uv; use its latest-full image",
			Unconfirmed: []evidence.Rule{evidence.RuleFolder, evidence.RuleStartLimit, evidence.RuleProtocol},
		},
		withoutNode: true,
		owns: func(root *document.Node) bool {
			return gatewayEntry(root) || len(root.Items) > 0 && gatewayEntry(root.Items[0])
		},
		places: func(m Machine) []place {
			const container = "/app/data/custom_servers.json"
			return append(projectFiles(m, "data/custom_servers.json"), separateFiles(m.byOS(container, "", ""))...)
		},
		endings: []string{"custom_servers.json"},
		syntax:  document.JSON,
		accepts: []document.FlawKind{document.BOM, document.UTF16},
		listed:  "id",
		fields:  f,
		refine:  refineGateway,
		spawn:   evidence.SpawnDirect,
		inherit: everything,
		folder: func(_ Source, m Machine) string {
			if endsWith(m.configPath, "data/custom_servers.json") { // that lies in its own folder
				return m.parent(m.parent(m.configPath))
			}
			return m.Dir
		},
	}
}

// gatewayEntry reports an object that names itself as the gateway's entries do.
func gatewayEntry(node *document.Node) bool {
	has := func(key string) bool { return is(node.Get(anyCase(node, key)), document.String) }
	return has("id") && (has("url") || has("command"))
}

func sendGatewayKey(r *reader, key string) {
	own := r.optional("customHeaderName")
	switch strings.ToLower(r.optional("authShape")) {
	case "basic":
		r.headers = append(r.headers, "Authorization=Basic "+key)
	case "raw":
		r.headers = append(r.headers, "Authorization="+key)
	case "x-api-key":
		r.headers = append(r.headers, "X-API-Key="+key)
	case "custom-header":
		r.headers = append(r.headers, cmp.Or(own, "X-Auth-Token")+"="+key)
	case "query":
		r.seal("the gateway adds its key to the address; to check it, give mcp-doctor that address")
	default:
		r.headers = append(r.headers, "Authorization=Bearer "+key)
	}
}

func refineGateway(r *reader) {
	r.requireEnabled("so the gateway switches it off at its next start", false)
	if key := r.optional("apiKey"); key != "" && r.server.URL != "" {
		sendGatewayKey(r, key)
	} else if key != "" {
		r.passed = append(r.passed, "MCP_API_KEY="+key, cmp.Or(r.optional("secretItemKey"), "API_KEY")+"="+key)
	}
	if headers := parseJSON([]byte(r.optional("headersJson"))); headers != nil {
		for _, header := range headers.Members {
			r.headers = append(r.headers, header.Key+"="+header.Value.Text)
		}
	}
	if r.layout == lineInURL && len(r.server.Argv) > 0 && gatewayRefuses(slices.Concat(r.server.Proxy, r.server.Argv)) {
		r.invalid("refused", r.get("url"), "the gateway refuses a shell as the program, and any of | ` ; & < > $ * in the command line",
			"put the command in a script, and give the script's path instead")
	}
}

func gatewayRefuses(words []string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "cmd", "powershell", "pwsh"}, launchers.Program(words[0])) ||
		strings.ContainsAny(strings.Join(words, ""), "|`;&<>$*\r\n")
}
