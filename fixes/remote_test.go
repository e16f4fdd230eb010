package fixes

import (
	"testing"

	"mcp-doctor/internal/evidence"
)

func TestURLFixesKeepVariables(t *testing.T) {
	path := func(c *evidence.Case) Fix { return SetPath(c, TransportOption, "path", "/mcp", "") }
	loopback := func(c *evidence.Case) Fix { return SetLoopback(c, "::1") }
	for _, test := range []struct {
		fix               func(*evidence.Case) Fix
		written, expanded string
		// want is empty where only a variable's value could be changed.
		want string
	}{
		{path, "https://a.test", "https://a.test", "https://a.test/mcp"},
		{path, "https://a.test/?k=${KEY}", "https://a.test/?k=1", "https://a.test/mcp?k=${KEY}"},
		{path, "${BASE}/sse", "https://a.test/sse", "${BASE}/mcp"},
		{path, "${BASE}", "https://a.test/sse?k=1", ""},
		{path, "https://a.test/${KEY}", "https://a.test/1", ""},
		{loopback, "http://localhost:${PORT}/localhost", "http://localhost:1/localhost", "http://[::1]:${PORT}/localhost"},
		{loopback, "http://${HOST}:1", "http://localhost:1", ""},
	} {
		fix := test.fix(&evidence.Case{Server: evidence.Server{URL: test.written}, Launch: evidence.Launch{URL: test.expanded}})
		if fix.Applicable() != (test.want != "") || fix.Applicable() && fix.Edit.URL != test.want {
			t.Errorf("%s: want %q, got %+v", test.written, test.want, fix)
		}
	}
}
