package conformance

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/evidence"
)

const grace = 200 * time.Millisecond

// judged probes a server, and gives the findings of the case as it would be saved.
func judged(t *testing.T, revision string, options Options) (findings []string) {
	options.Hello = evidence.Hello{Protocol: revision, Modern: revision == modern, Capabilities: []string{"resources", "tools"}}
	options.Timeout, options.Grace = time.Minute, grace
	options.Client = mcpclient.Client{Script: mcpclient.Script{Timeout: time.Minute}, Slots: make(chan struct{}, 1),
		Waits: mcpclient.Waits{Pause: grace / 2, EOF: 2 * grace, Term: 5 * grace}}
	c := evidence.Case{Launch: options.Launch, Conformance: Run(t.Context(), options),
		Trace: evidence.Trace{Stage: evidence.StageReady, End: evidence.EndReady, Offered: revision, Hello: &options.Hello,
			Tools: evidence.Tools{Count: 1}, HTTP: &evidence.Exchange{Loopback: true}}}
	saved, _ := json.Marshal(c)
	var reopened evidence.Case
	if err := json.Unmarshal(saved, &reopened); err != nil {
		t.Fatal(err)
	}
	for _, f := range causes.Classify(&reopened).Findings {
		findings = append(findings, string(f.Severity)+": "+f.Message)
	}
	return findings
}

func overHTTP(t *testing.T, transport evidence.Transport, handler http.Handler) Options {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Options{Launch: evidence.Launch{Transport: transport, URL: server.URL}}
}

func wantFindings(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

type row struct {
	revision, habit string
	want            []string
}

func TestOverStdio(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []row{
		{legacy, "", nil}, {modern, "", nil}, {batchRevision, "", nil},
		{legacy, "slow", nil}, {legacy, "asks-back", nil}, {legacy, "database-down", nil}, {legacy, "no-batches", nil},
		{batchRevision, "no-batches", []string{"warning: a batch of two requests got no reply to 2 requests"}},
		{legacy, "ignores-ping", []string{"warning: ping got no reply, but a server must answer it with an empty result (2025-11-25, Ping)"}},
		{legacy, "pongs", []string{"warning: ping got a reply that is not empty"}},
		{legacy, "loses-one", []string{"warning: sending requests side by side got no reply to 1 request"}},
		{legacy, "drops-id-0", []string{"warning: a request with the id 0 got no reply"}},
		{legacy, "numbers-ids", []string{"warning: a request with a string as its id got a reply with the id 70001"}},
		{legacy, "answers-twice", []string{"warning: a call of an unknown tool got more than one reply"}},
		{legacy, "answers-notifications", []string{"warning: notifications/initialized got error -32601 with the id null"}},
		{legacy, "ignores-unknown", []string{"warning: an unknown method got no reply"}},
		{legacy, "accepts-unknown", []string{"warning: an unknown method got a result"}},
		{legacy, "wrong-code", []string{"info: an unknown method got error -32603"}},
		{legacy, "tool-error", []string{"info: a call of an unknown tool got a result with isError"}},
		{legacy, "no-resources", []string{"warning: resources/list got error -32601"}},
		{legacy, "nameless-resource", []string{"warning: resources/list got a reply that lacks resources[0].name"}},
		{legacy, "endless", []string{"info: page 2 of tools/list gave the cursor of an earlier page"}},
		{legacy, "overlaps", []string{"info: page 2 of tools/list ended a list that has an item on two pages"}},
		{legacy, "refuses-own-cursor", []string{"info: page 2 of tools/list got error -32602"}},
		{legacy, "ignores-cursor", []string{"info: tools/list with a made-up cursor got a result"}},
		{legacy, "dies-of-cursor", []string{"warning: tools/list with a made-up cursor made the server end with status 3"}},
		{legacy, "dies-of-malformed", []string{"info: a message that is not JSON made the server end"}},
		{legacy, "dies-of-unknown-cancel", []string{"info: cancelling an unknown request made the server end"}},
		{legacy, "dies-of-cancel", []string{"warning: cancelling a request that had its reply made", "info: cancelling an unknown request made"}},
		{legacy, "dies-of-lists", []string{"warning: the conformance check stopped", "warning: a request with a string", "warning: tools/list made"}},
		{legacy, "echoes-version", []string{"warning: asking for a revision that does not exist got the revision 2999-01-01"}},
		{legacy, "falls-back-too-far", []string{"info: asking for a revision that does not exist got the revision 2024-11-05"}},
		{modern, "no-result-type", []string{"warning: server/discover got a reply that lacks resultType"}},
		{modern, "ignores-meta", []string{"warning: asking for a revision that does not exist got", "warning: a request without clientCapabilities"}},
	} {
		t.Run(c.revision+"/"+c.habit, func(t *testing.T) {
			t.Parallel()
			launch := evidence.Launch{Transport: evidence.Stdio, Argv: []string{self, c.revision, c.habit}, Dir: t.TempDir(),
				Env: []string{"CONFORMANCE_FAKE=1", "GORACE=atexit_sleep_ms=0", "SystemRoot=" + os.Getenv("SystemRoot")}}
			wantFindings(t, judged(t, c.revision, Options{Launch: launch}), c.want)
		})
	}
}

func TestOverStreamableHTTP(t *testing.T) {
	t.Parallel()
	for _, c := range []row{
		{legacy, "", nil}, {modern, "", nil}, {batchRevision, "any-version-header", nil}, {legacy, "polls", nil},
		{legacy, "any-origin", []string{"warning: a request from a foreign Origin got HTTP 200"}},
		{legacy, "notification-200", []string{"warning: notifications/initialized got HTTP 200"}},
		{legacy, "get-404", []string{"warning: a GET got HTTP 404"}},
		{legacy, "any-version-header", []string{"warning: a wrong MCP-Protocol-Version header got HTTP 200"}},
		{legacy, "spaced-session", []string{"warning: the session's id holds a space"}},
		{legacy, "ended-session-400", []string{"warning: a request in a session that was deleted got HTTP 400"}},
		{legacy, "no-session-500", []string{"info: a request without its session's id got HTTP 500"}},
		{legacy, "malformed-500", []string{"info: a message that is not JSON got HTTP 500"}},
		{legacy, "rate-limited", []string{"warning: the conformance check stopped after 11 probes: the server limits"}},
		{modern, "always-200", []string{"warning: an unknown method got HTTP 200", "warning: asking for a revision", "warning: a request without clientCapabilities",
			"warning: a wrong MCP-Protocol-Version", "warning: a request without Mcp-Method"}},
	} {
		t.Run(c.revision+"/"+c.habit, func(t *testing.T) {
			t.Parallel()
			server := &web{fake: fake{c.revision, c.habit}, sessions: map[string]bool{}}
			wantFindings(t, judged(t, c.revision, overHTTP(t, evidence.HTTP, server)), c.want)
			server.mu.Lock()
			defer server.mu.Unlock()
			if len(server.sessions) > 0 {
				t.Errorf("sessions were left open: %v", server.sessions)
			}
		})
	}
}

// The SDK checks no Origin unless it is told to, and refuses an unknown method in plain text.
func TestOfficialGoSDK(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, &mcp.ServerOptions{PageSize: 1})
	for _, name := range []string{"a", "b"} {
		server.AddResource(&mcp.Resource{Name: name, URI: "notes://" + name}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
			t.Error("a tool was called")
			return nil, struct{}{}, nil
		})
	}
	get := func(*http.Request) *mcp.Server { return server }
	const anyOrigin, plainText = "warning: a request from a foreign Origin", "warning: an unknown method got HTTP 400"
	streamable := overHTTP(t, evidence.HTTP, mcp.NewStreamableHTTPHandler(get, nil))
	wantFindings(t, judged(t, legacy, streamable), []string{anyOrigin, plainText})
	wantFindings(t, judged(t, batchRevision, streamable), []string{anyOrigin, plainText})
	stateless := overHTTP(t, evidence.HTTP, mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true}))
	wantFindings(t, judged(t, modern, stateless), []string{anyOrigin})
	wantFindings(t, judged(t, "2024-11-05", overHTTP(t, evidence.SSE, mcp.NewSSEHandler(get, nil))), []string{anyOrigin, plainText})
}
