package e2e

import (
	"context"
	"errors"
	"net/http"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// pathIn gives the path in a variable, or skips the test.
func (l *lab) pathIn(variable, what string) string {
	path := os.Getenv(variable)
	if path == "" {
		l.Skipf("set %s to %s", variable, what)
	}
	return path
}

func TestCallsOnTheOfficialSDKs(t *testing.T) {
	t.Parallel()
	t.Run("TypeScript", func(t *testing.T) {
		t.Parallel()
		l := newLab(t)
		script := l.pathIn("MCP_DOCTOR_TEST_EVERYTHING", "dist/index.js of an installed @modelcontextprotocol/server-everything")
		l.need("node")
		l.expect(0, []string{"--call", "get-structured-content", "--args", `{"location": "Chicago"}`, "--", "node", script}, "temperature")
	})
	t.Run("Python", func(t *testing.T) {
		t.Parallel()
		l := newLab(t)
		python := l.pathIn("MCP_DOCTOR_TEST_PYTHON_SDK", "a Python that has version 1 of the mcp package")
		script := l.write("server.py", `from mcp.server.fastmcp import Context, FastMCP
app = FastMCP("notes")

@app.tool()
async def count(ctx: Context) -> int:
    await ctx.info("counting")
    raise ValueError("%d roots" % len((await ctx.session.list_roots()).roots))

app.run()
`)
		l.expect(1, []string{"--client", "claude-code", "--call", "count", "--", python, script}, "call-failed", "1 roots")
	})
	t.Run("Go", func(t *testing.T) {
		t.Parallel()
		type number struct {
			Value int `json:"value"`
		}
		l, server := newLab(t), mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "halve"}, func(_ context.Context, _ *mcp.CallToolRequest, n number) (*mcp.CallToolResult, number, error) {
			if n.Value%2 != 0 {
				return nil, n, errors.New("that one is odd")
			}
			return nil, number{n.Value / 2}, nil
		})
		// A stateless server speaks 2026-07-28 to a client that asks for it.
		for client, stateless := range map[string]bool{"generic": false, "claude-code": true} {
			s := l.site(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
			l.expect(0, []string{s.URL, "--client", client, "--call", "halve", "--args", `{"value": 84}`}, `{"value":42}`)
			l.expect(1, []string{s.URL, "--client", client, "--call", "halve", "--args", `{"value": 1}`}, "call-failed", "that one is odd")
		}
	})
}
