package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestModernCallCarriesHeadersAndCapabilities(t *testing.T) {
	t.Parallel()
	l, server := newLab(t), mcp.NewServer(&mcp.Implementation{Name: "atlas", Version: "1"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"City"},
		"view":{"type":"object","properties":{"zoom":{"type":"integer","x-mcp-header":"Zoom"}}}}}`)
	server.AddTool(&mcp.Tool{Name: "locate", InputSchema: schema}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		declared, err := json.Marshal(call.Params.Meta)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: call.Extra.Header.Get("Mcp-Param-Zoom") + string(declared)}}}, err
	})
	s := l.site(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	l.expect(0, []string{s.URL, "--client", "claude-code", "--call", "locate", "--args", `{"city":"Zürich","view":{"zoom":7}}`}, "7{", `"elicitation"`)
}

func TestModernFaults(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	result := func(body string) func(http.ResponseWriter, *http.Request, posted) {
		return func(w http.ResponseWriter, r *http.Request, m posted) {
			jsonAnswer(200, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, body)(w, r)
		}
	}
	marked := l.site(quirks{"server/discover": result(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`),
		"tools/list": result(`{"tools":[{"name":"locate","inputSchema":{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"The City"}}}}]}`)})
	l.expect(1, []string{marked.URL, "--client", "claude-code"}, "x-mcp-header of city", "drops that tool")

	later := l.site(quirks{"server/discover": func(w http.ResponseWriter, r *http.Request, m posted) {
		jsonAnswer(400, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32022,"message":"no","data":{"supported":["2099-01-01"]}}}`, m.ID)(w, r)
	}})
	l.expect(1, []string{later.URL, "--client", "claude-code"}, "speaks protocol 2099-01-01")
}
