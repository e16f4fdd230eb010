package launchers

import (
	"strings"
	"testing"

	"mcp-doctor/internal/environ"
)

func TestBridge(t *testing.T) {
	env := environ.Env{Vars: []string{"AUTH=Bearer ${x}"}}
	for line, want := range map[string]string{
		"npx -y mcp-remote https://a.test/mcp":                                      "https://a.test/mcp",
		"cmd /c npx mcp-remote@latest https://a.test 9696 --transport sse-only":     "https://a.test sse-only",
		"npx -p mcp-remote@0.1.0 mcp-remote --header A:${AUTH}-${B} https://a.test": "https://a.test  A=Bearer ${x}-${B}",
		"node /x/node_modules/mcp-remote/dist/proxy.js http://localhost:1":          "http://localhost:1",
		"/usr/bin/mcp-remote http://a.test --allow-http":                            "http://a.test",
		"mcp-remote http://a.test":                                                  "",
		"mcp-remote https://a.test --header-file h.txt":                             "",
		"mcp-remote":                           "",
		"npx mcp-remote-macos https://a.test":  "",
		"docker run mcp-remote https://a.test": "",
		"":                                     "",
	} {
		got := ""
		if bridge, ok := Parse(strings.Fields(line)).Bridge(env.Lookup); ok {
			got = strings.TrimSpace(strings.Join(append([]string{bridge.URL, bridge.Strategy}, bridge.Headers...), " "))
		}
		if got != want {
			t.Errorf("%s: want %q, got %q", line, want, got)
		}
	}
}
