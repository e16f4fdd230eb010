package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func rpcRefusal(status int, message string) http.HandlerFunc {
	return canned(status, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"`+message+`"}}`, "Content-Type", "application/json")
}

// fewSessions numbers its sessions. admits says whether another may open, and keeps whether one is still served.
func fewSessions(admits func(opened, ended int) bool, keeps func(session, opened int) bool) http.Handler {
	var mu sync.Mutex
	opened, ended := 0, 0
	return quirks{
		"DELETE": func(http.ResponseWriter, *http.Request, posted) {
			mu.Lock()
			defer mu.Unlock()
			ended++
		},
		"POST": func(w http.ResponseWriter, r *http.Request, m posted) {
			mu.Lock()
			defer mu.Unlock()
			session, _ := strconv.Atoi(r.Header.Get("Mcp-Session-Id"))
			switch {
			case m.Method == "initialize" && admits(opened, ended):
				opened++
				canned(200, m.reply(), "Content-Type", "application/json", "Mcp-Session-Id", strconv.Itoa(opened))(w, r)
			case m.Method == "initialize" || !keeps(session, opened):
				rpcRefusal(400, "besetzt")(w, r)
			case m.ID == nil:
				w.WriteHeader(http.StatusAccepted)
			default:
				canned(200, m.reply(), "Content-Type", "application/json")(w, r)
			}
		},
	}
}

// newestStream is an HTTP+SSE server that keeps its transport in one variable.
func newestStream() http.Handler {
	var newest atomic.Pointer[chan string]
	return quirks{
		"GET": func(w http.ResponseWriter, r *http.Request, _ posted) {
			events := make(chan string, 8)
			newest.Store(&events)
			w.Header().Set("Content-Type", eventStream)
			for event := "event: endpoint\ndata: /messages"; ; {
				_, _ = io.WriteString(w, event+"\n\n")
				w.(http.Flusher).Flush()
				select {
				case event = <-events:
				case <-r.Context().Done():
					return
				}
			}
		},
		"POST": func(w http.ResponseWriter, _ *http.Request, m posted) {
			if m.ID != nil {
				*newest.Load() <- "data: " + m.reply()
			}
			w.WriteHeader(http.StatusAccepted)
		},
	}
}

func TestRemoteSessions(t *testing.T) {
	always := func(int, int) bool { return true }
	oneRequest := func() http.Handler {
		var used atomic.Bool
		return quirks{"POST": func(w http.ResponseWriter, r *http.Request, m posted) {
			if used.Swap(true) {
				rpcRefusal(500, "kaputt")(w, r)
				return
			}
			canned(200, m.reply(), "Content-Type", "application/json")(w, r)
		}}
	}
	const restart = "restart the server"
	checkFaults(t, []fault{
		{name: "one session ever", want: "failed initialize http-single-session", mentions: []string{restart, "this check has used", "besetzt"},
			build: served("http", "/mcp", fewSessions(func(opened, _ int) bool { return opened == 0 }, always))},
		{name: "one at a time", want: "warning ready http-single-session", mentions: []string{"second client"},
			build: served("http", "/mcp", fewSessions(func(opened, ended int) bool { return opened == ended }, always))},
		{name: "the newest wins", want: "warning ready http-single-session", mentions: []string{"another connects"},
			build: served("http", "/mcp", fewSessions(always, func(session, opened int) bool { return session == opened }))},
		{name: "the newest stream wins", build: served("sse", "/sse", newestStream()), want: "warning ready http-single-session"},
		{name: "any number", build: served("http", "/mcp", fewSessions(always, always)), want: "ok ready"},
		{name: "one request", build: served("http", "/mcp", oneRequest()), want: "failed initialized http-single-session", mentions: []string{restart, "first request"}},
		{name: "one request, spent on the probe", client: "claude-code", build: served("http", "/mcp", oneRequest()), want: "failed initialize http-single-session"},
		{name: "taken before the check", want: "failed initialize http-single-session", mentions: []string{restart},
			build: served("http", "/mcp", rpcRefusal(400, "Invalid Request: Server already initialized"))},
		{name: "a fault that is not the sessions'", want: "failed initialized http-rejected", mentions: []string{"kaputt (-32000)"},
			build: served("http", "/mcp", quirks{"notifications/initialized": instead(rpcRefusal(500, "kaputt"))})},
	})
}

func TestRemoteTransportRules(t *testing.T) {
	okToNotifications := served("http", "/mcp", quirks{"notifications/initialized": instead(canned(200, ""))})
	badStream := func(status int) func(*lab) entry {
		return served("http", "/mcp", quirks{"GET": instead(canned(status, "no"))})
	}
	framed := func(contentType, format string) func(*lab) entry {
		return served("http", "/mcp", quirks{"initialize": func(w http.ResponseWriter, r *http.Request, m posted) {
			canned(200, fmt.Sprintf(format, m.reply()), "Content-Type", contentType)(w, r)
		}})
	}
	const notMCP = "failed initialize http-not-mcp"
	checkFaults(t, []fault{
		{name: "200 to a notification", build: okToNotifications, want: "warning ready http-nonconforming", mentions: []string{"202"}},
		{name: "200 to a notification, tolerated", client: "claude-code", build: okToNotifications, want: "ok ready"},
		{name: "400 to the GET", client: "gemini", build: badStream(400), want: "failed initialize http-nonconforming", mentions: []string{"405"}},
		{name: "404 to the GET", client: "gemini", build: badStream(404), want: "ok ready"},
		{name: "a type that only begins right", build: framed("application/json-rpc", "%s"), want: notMCP, mentions: []string{"application/json-rpc"}},
		{name: "JSON called a stream", build: framed(eventStream, "%s\n"), want: notMCP, mentions: []string{"plain JSON"}},
		{name: "a stream called JSON", build: framed("application/json", "data: %s\n\n"), want: notMCP, mentions: []string{"sends an event stream"}},
		{name: "an event of another name", build: framed(eventStream, "event: reply\ndata: %s\n\n"), want: notMCP, mentions: []string{`"reply"`}},
		{name: "served at the root", build: served("http", "/mcp", routes{"/": quirks{}}), want: notMCP, fixed: true},
		{name: "the answer names the path", want: notMCP, fixed: true,
			build: served("http", "/mcp", routes{"/maps/v2/mcp": quirks{}, "": canned(404, `{"endpoint": "/maps/v2/mcp"}`)})},
	})
}

// oauthSite asks for a sign-in and is its own authorization server, but for one replacement in its metadata.
func oauthSite(old, replacement string) func(*lab) entry {
	document := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			canned(200, strings.ReplaceAll(strings.Replace(text, old, replacement, 1), "SELF", "http://"+r.Host))(w, r)
		}
	}
	return served("http", "/mcp", routes{
		"/mcp": canned(401, ""),
		"/.well-known/oauth-protected-resource/mcp": document(`{"resource": "SELF/mcp", "authorization_servers": ["SELF/auth"]}`),
		"/auth/.well-known/openid-configuration": document(`{"issuer":"SELF/auth", "authorization_endpoint": "SELF/a", "token_endpoint": "SELF/t",
			"registration_endpoint": "SELF/r", "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}`),
	})
}

func TestRemoteOAuthMetadata(t *testing.T) {
	const signIn, invalid = "warning initialize http-auth", "failed initialize oauth-invalid"
	checkFaults(t, []fault{
		{name: "sound", build: oauthSite("", ""), want: signIn},
		{name: "for the whole origin", build: oauthSite("SELF/mcp", "SELF"), want: signIn},
		{name: "for another host", build: oauthSite("SELF/mcp", "http://atlas.test/mcp"), want: invalid, mentions: []string{"atlas.test"}},
		{name: "for the path with a slash", build: oauthSite("SELF/mcp", "SELF/mcp/"), want: invalid},
		{name: "for no resource", build: oauthSite(`"resource"`, `"name"`), want: signIn, mentions: []string{"may fail"}},
		{name: "no token endpoint", build: oauthSite("SELF/t", "/t"), want: invalid, mentions: []string{"token_endpoint"}},
		{name: "no S256", build: oauthSite("S256", "plain"), want: invalid, mentions: []string{"S256"}},
		{name: "scopes as one text", build: oauthSite(`"response_types`, `"scopes_supported": "read write", "response_types`), want: invalid},
		{name: "an empty endpoint", build: oauthSite(`"response_types`, `"revocation_endpoint": "", "response_types`), want: invalid, mentions: []string{"revocation_endpoint"}},
		{name: "a page", build: oauthSite(`{"issuer"`, "<html>"), want: invalid},
		{name: "no registration", build: oauthSite("registration_endpoint", "x"), want: invalid, mentions: []string{"client ID"}},
		{name: "a URL as the client's ID", build: oauthSite(`"registration_endpoint": "SELF/r"`, `"client_id_metadata_document_supported": true`), want: signIn},
		{name: "another issuer", build: oauthSite(`"issuer":"SELF/auth"`, `"issuer":"https://login.test"`), want: signIn, mentions: []string{"login.test"}},
	})
}
