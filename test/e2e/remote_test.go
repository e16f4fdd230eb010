package e2e

import (
	"compress/gzip"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	eventStream        = "text/event-stream"
	unsupportedVersion = `{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}`
)

// served is an entry of a type for a path on a new site. headers are names and values in turn.
func served(kind, path string, handler http.Handler, headers ...string) func(*lab) entry {
	return func(l *lab) entry {
		server := entry{Type: kind, URL: l.site(handler).URL + path, Headers: map[string]string{}}
		for i := 0; i < len(headers); i += 2 {
			server.Headers[headers[i]] = headers[i+1]
		}
		return server
	}
}

func bearer() string { return "Bearer " + "Qm27xVt" + "93LpZ0wHc" }

func TestRemoteHealthy(t *testing.T) {
	var faults []fault
	for _, client := range []string{"generic", "claude-code"} { // the second opens with server/discover
		for name, build := range map[string]func(*lab) entry{
			"stateful":     served("http", "/mcp", officialHTTP(nil)),
			"stateless":    served("http", "/mcp", officialHTTP(&mcp.StreamableHTTPOptions{Stateless: true})),
			"JSON replies": served("http", "/mcp", officialHTTP(&mcp.StreamableHTTPOptions{JSONResponse: true})),
			"SSE":          served("sse", "/events", officialSSE()),
			"modern only":  served("http", "/mcp", modernSite(400, unsupportedVersion)),
		} {
			faults = append(faults, fault{name: name + " for " + client, client: client, build: build, want: "ok ready"})
		}
	}
	asked, resumed := make(chan struct{}), make(chan string, 1)
	var polls atomic.Int32
	const initialized = "notifications/initialized"
	accepted := instead(canned(http.StatusAccepted, ""))
	checkFaults(t, append(faults, []fault{
		{name: "probe refused with another id", client: "claude-code", want: "ok ready", build: served("http", "/mcp", quirks{"server/discover": instead(
			canned(400, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Missing session ID"}}`))})},
		{name: "retired", want: "failed initialize http-not-mcp", mentions: []string{"any more"}, build: served("http", "/mcp", canned(404, "<p>This service has been shut down.</p>"))},
		{name: "initialize is an unknown method", want: "ok ready", build: served("http", "/mcp", modernSite(404, `{"code":-32601,"message":"no"}`))},
		{name: "no type falls back", build: served("", "/events", officialSSE()), want: "ok ready"},
		{name: "no type, and Streamable HTTP at /sse", build: served("", "/sse", quirks{}), want: "ok ready"},
		{name: "client falls back", client: "cursor", build: served("http", "/events", officialSSE()), want: "ok ready"},
		{name: "client ignores sse", client: "cursor", build: served("sse", "/mcp", quirks{}), want: "ok ready"},
		{name: "redirect that keeps the request", want: "ok ready",
			build: served("http", "/mcp", routes{"/mcp": http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect), "/mcp/": officialHTTP(nil)})},
		{name: "stream stays open after the reply", want: "ok ready", build: served("http", "/mcp", quirks{initialized: accepted, "POST": func(w http.ResponseWriter, r *http.Request, m posted) {
			openStream(200, eventStream, ": hello\r\n\r\nid: 1\r\ndata:\r\n\r\ndata: "+m.reply()+"\r\n\r\n")(w, r)
		}})},
		{name: "server asks before it answers", want: "ok ready", build: served("http", "/mcp", quirks{initialized: accepted,
			"GET": instead(openStream(200, eventStream, `data: {"jsonrpc":"2.0","id":"r","method":"roots/list"}`+"\n\n")),
			"POST": func(w http.ResponseWriter, r *http.Request, m posted) {
				switch m.Method {
				case "":
					close(asked)
				case "tools/list":
					select {
					case <-asked:
					case <-r.Context().Done():
					}
				}
				canned(200, m.reply(), "Content-Type", "application/json")(w, r)
			}})},
		{name: "packed, with a byte order mark", want: "ok ready", build: served("http", "/mcp", quirks{initialized: accepted, "POST": func(w http.ResponseWriter, r *http.Request, m posted) {
			canned(200, "", "Content-Type", "application/json", "Content-Encoding", "gzip")(w, r)
			packed := gzip.NewWriter(w)
			fmt.Fprint(packed, "\ufeff"+m.reply())
			packed.Close()
		}}, "Accept-Encoding", "gzip, br")},
		{name: "stream is resumed more than once", want: "ok ready", build: served("http", "/mcp", quirks{
			"tools/list": func(w http.ResponseWriter, r *http.Request, m posted) {
				resumed <- m.reply()
				canned(200, "id: e7\nretry: 10\ndata:\n\n", "Content-Type", eventStream)(w, r)
			},
			"GET": func(w http.ResponseWriter, r *http.Request, _ posted) {
				switch {
				case r.Header.Get("Last-Event-ID") != "e7":
				case polls.Add(1) < 3:
					canned(200, ": not yet\n\n", "Content-Type", eventStream)(w, r)
				default:
					canned(200, "data: "+<-resumed+"\n\n", "Content-Type", eventStream)(w, r)
				}
			}})},
	}...))
}

// proxyTo relays requests to one site of the test's, whatever they name.
func (l *lab) proxyTo(target *site) *site {
	address := target.Listener.Addr().String()
	relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Host = address }, Transport: target.Client().Transport}
	return l.site(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			relay.ServeHTTP(w, r)
		} else if far, err := net.Dial("tcp", address); err == nil {
			near, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(far, near); far.Close() }()
			_, _ = io.Copy(near, far)
			near.Close()
		}
	}))
}

// rawServer answers every connection with these bytes, once it has been sent something.
func rawServer(greeting string) func(*lab) entry {
	return served("http", "/mcp", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, greeting)
		conn.Close()
	}))
}

func TestRemoteUnreachable(t *testing.T) {
	const unreachable = "failed connect http-unreachable"
	proxied := func(proxy http.Handler, build func(*lab) entry, more ...string) func(*lab) entry {
		return func(l *lab) entry {
			address := l.site(proxy).URL
			l.setenv(append(more, "HTTP_PROXY="+address, "HTTPS_PROXY="+address)...)
			return build(l)
		}
	}
	healthy, far := served("http", "/mcp", quirks{}), is(entry{Type: "http", URL: "https://atlas.test/mcp"}) // only a proxy hears that name
	dead := func(l *lab) entry { return entry{Type: "http", URL: "http://" + l.deadAddress() + "/mcp"} }
	checkFaults(t, []fault{
		{name: "refused", build: dead, want: unreachable, mentions: []string{"nothing listens on 127.0.0.1:"}},
		{name: "name that cannot exist", build: is(entry{Type: "http", URL: "http://atlas..test/mcp"}), want: unreachable, mentions: []string{"is not found"}},
		{name: "handshake never ends", flags: []string{"--timeout", "1"}, want: unreachable, mentions: []string{"was made within"}, build: func(l *lab) entry {
			return entry{Type: "sse", URL: "https://" + l.unstartedSite(quirks{}).Listener.Addr().String()}
		}},
		{name: "closed without an answer", build: rawServer(""), want: unreachable, mentions: []string{"closes it without an answer"}},
		{name: "https on a plain port", want: unreachable, mentions: []string{"does not speak TLS"}, build: func(l *lab) entry {
			return entry{URL: strings.Replace(healthy(l).URL, "http", "https", 1)}
		}},
		{name: "proxy captures loopback", build: proxied(canned(503, "no such host"), healthy), want: unreachable, certainty: "confirmed",
			mentions: []string{"add 127.0.0.1 to NO_PROXY", "503"}},
		{name: "proxy captures a stopped server", build: proxied(canned(502, ""), dead), want: unreachable, mentions: []string{"nothing listens", "NO_PROXY"}},
		{name: "proxy hides a wrong path", build: proxied(canned(502, ""), served("http", "/", routes{})), want: unreachable, mentions: []string{"404"}},
		{name: "loopback is exempt", build: proxied(canned(503, ""), healthy, "NO_PROXY=example.test, 127.0.0.1"), want: "ok ready"},
		{name: "proxy passes an error on", want: "failed initialize http-rejected", build: func(l *lab) entry {
			target := l.site(canned(500, "out of disk"))
			l.setenv("HTTP_PROXY=" + l.proxyTo(target).URL)
			return entry{Type: "http", URL: target.URL}
		}},
		{name: "proxy is down", want: unreachable, mentions: []string{"the proxy 127.0.0.1:", "HTTPS_PROXY"}, build: func(l *lab) entry {
			l.setenv("HTTPS_PROXY=" + l.deadAddress())
			return far(l)
		}},
		{name: "proxy wants a password", build: proxied(canned(407, ""), far), want: unreachable, mentions: []string{"user and password"}},
		{name: "proxy forbids the host", build: proxied(canned(403, ""), far), want: unreachable, mentions: []string{"does not connect to atlas.test"}},
		{name: "proxy and its authority work", want: "ok ready", build: func(l *lab) entry {
			l.setenv("HTTPS_PROXY="+l.proxyTo(l.tlsSite(officialHTTP(&mcp.StreamableHTTPOptions{DisableLocalhostProtection: true}), nil)).URL, "NODE_EXTRA_CA_CERTS="+l.path("ca.pem"))
			return far(l)
		}},
		{name: "URL with another scheme", build: is(entry{Type: "http", URL: "ftp://atlas.test/mcp"}), want: "failed connect config-invalid-entry"},
		{name: "colon in a header's name", build: served("http", "/mcp", quirks{}, "Authorization:", "x"), want: "failed connect config-invalid-entry", fixed: true},
		{name: "line break in a header", build: served("http", "/mcp", quirks{}, "X-Team", "a\nb"), want: "failed connect config-invalid-entry", mentions: []string{"X-Team"}},
	})
}

func TestRemoteCertificates(t *testing.T) {
	const untrusted = "failed connect tls-untrusted"
	secured := func(flaw func(*x509.Certificate), variable, file string) func(*lab) entry {
		return func(l *lab) entry {
			l.setenv(variable + "=" + l.path(file))
			return entry{Type: "http", URL: l.tlsSite(officialHTTP(nil), flaw).URL + "/mcp"}
		}
	}
	checkFaults(t, []fault{
		{name: "unknown issuer", build: secured(nil, "UNRELATED", "ca.pem"), want: untrusted,
			mentions: []string{"issuer: Acme Inspection", "atlas.test, 127.0.0.1", "from 2020-01-01 to ", "NODE_EXTRA_CA_CERTS"}},
		{name: "NODE_EXTRA_CA_CERTS", build: secured(nil, "NODE_EXTRA_CA_CERTS", "ca.pem"), client: "claude-code", want: "ok ready"},
		{name: "SSL_CERT_FILE", build: secured(nil, "SSL_CERT_FILE", "ca.pem"), want: "ok ready"},
		{name: "an authority that Node lacks", build: secured(nil, "SSL_CERT_FILE", "ca.pem"), client: "gemini", want: "warning ready tls-untrusted", mentions: []string{"Acme Inspection"}},
		{name: "an authority that Node is given", build: secured(nil, "NODE_EXTRA_CA_CERTS", "ca.pem"), client: "gemini", want: "ok ready"},
		{name: "SSL_CERT_DIR", build: secured(nil, "SSL_CERT_DIR", "."), want: "ok ready"},
		{name: "missing file of authorities", build: secured(nil, "NODE_EXTRA_CA_CERTS", "gone.pem"), want: untrusted, mentions: []string{"gone.pem, but"}},
		{name: "expired", want: untrusted, mentions: []string{"expired on 2021-03-04"},
			build: secured(func(c *x509.Certificate) { c.NotAfter = time.Date(2021, 3, 4, 0, 0, 0, 0, time.UTC) }, "NODE_EXTRA_CA_CERTS", "ca.pem")},
		{name: "another name", want: untrusted, mentions: []string{"is not for 127.0.0.1", "atlas.test"},
			build: secured(func(c *x509.Certificate) { c.IPAddresses = nil }, "NODE_EXTRA_CA_CERTS", "ca.pem")},
		{name: "http on a TLS port", want: "failed initialize http-not-mcp", mentions: []string{"write https://"},
			build: served("http", "/mcp", canned(400, "The plain HTTP request was sent to HTTPS port"))},
	})
}

func TestRemoteAuthorization(t *testing.T) {
	const refused, signIn = "failed initialize http-auth", "warning initialize http-auth"
	metadata := canned(200, `{"authorization_servers":["https://login.test"]}`)
	locked := func(challenge string) http.Handler { return canned(401, "", "WWW-Authenticate", challenge) }
	oauth := routes{"/meta": metadata, "": locked(`Bearer resource_metadata="/meta"`)}
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != bearer() {
			oauth.ServeHTTP(w, r)
			return
		}
		quirks{}.ServeHTTP(w, r)
	})
	withToken := func(build func(*lab) entry) func(*lab) entry {
		return func(l *lab) entry {
			l.setenv("ATLAS_TOKEN=" + strings.TrimPrefix(bearer(), "Bearer "))
			return build(l)
		}
	}
	checkFaults(t, []fault{
		{name: "token from a variable", client: "claude-code", build: withToken(served("http", "/mcp", guarded, "Authorization", "Bearer ${ATLAS_TOKEN}")), want: "ok ready"},
		{name: "variable in another client's syntax", client: "cursor", want: "failed initialize variable-unresolved", fixed: true,
			build: withToken(served("http", "/mcp", guarded, "Authorization", "Bearer {env:ATLAS_TOKEN}"))},
		{name: "variable not set", client: "cursor", build: served("http", "/mcp", guarded, "Authorization", "Bearer ${env:ATLAS_TOKEN}"),
			want: "failed initialize variable-unresolved", mentions: []string{"ATLAS_TOKEN", "401"}},
		{name: "token refused", build: served("http", "/mcp", guarded, "Authorization", bearer()+"x"), want: refused, mentions: []string{"refuses the token", "401"}},
		{name: "example token", build: served("http", "/mcp", guarded, "Authorization", "Bearer YOUR_API_KEY"), want: refused, mentions: []string{"example value"}},
		{name: "key in the URL refused", build: served("sse", "/sse?api_key=Zr81"+"kPw2Qx7", oauth), want: refused, mentions: []string{"api_key"}},
		{name: "key refused with 403", build: served("http", "/mcp", canned(403, "Invalid API key"), "X-API-Key", "Zr81"+"kPw2Qx7"), want: refused},
		{name: "bare 403 for a token", build: served("http", "/mcp", canned(403, "Forbidden"), "Authorization", bearer()), want: refused, certainty: "suspected"},
		{name: "key refused after falling back", want: refused, mentions: []string{"GET /sse got 403"},
			build: served("", "/sse", quirks{"POST": instead(canned(404, "")), "GET": instead(canned(403, "Invalid API key"))}, "Authorization", bearer())},
		{name: "too little scope", want: refused, mentions: []string{`"maps:read"`}, build: served("http", "/mcp",
			canned(403, "", "WWW-Authenticate", `Bearer error="insufficient_scope", scope="maps:read"`), "Authorization", bearer())},
		{name: "no token and no metadata", build: served("http", "/mcp", locked("Bearer")), want: refused, mentions: []string{"hold none"}},
		{name: "metadata without a server", want: refused, build: served("http", "/mcp", routes{"/mcp": locked("Bearer"), "": canned(200, `{"authorization_servers":[]}`)})},
		{name: "sign-in", build: served("http", "/mcp", oauth, "X-Team", "maps"), want: signIn, mentions: []string{"https://login.test"}},
		{name: "sign-in behind a gateway", build: served("http", "/mcp", oauth, "CF-Access-Client-Secret", "Zr81"+"kPw2Qx7"), want: signIn},
		{name: "sign-in for a client that probes", client: "claude-code", build: served("http", "/mcp", oauth), want: signIn},
		{name: "sign-in after falling back", build: served("", "/sse", routes{"/meta": metadata, "": quirks{"POST": instead(canned(404, "")), "GET": instead(oauth.ServeHTTP)}}), want: signIn},
		{name: "sign-in by the well-known path", want: signIn, build: served("http", "/v1/mcp", routes{"/.well-known/oauth-protected-resource/v1/mcp": metadata, "": locked("")})},
		{name: "sign-in as in 2025-03-26", want: signIn, build: served("sse", "/sse", routes{"": locked(""),
			"/.well-known/oauth-authorization-server": canned(200, `{"issuer":"https://login.test","authorization_endpoint":"https://login.test/a",
				"token_endpoint":"https://login.test/t","registration_endpoint":"https://login.test/r","response_types_supported":["code"]}`)})},
		{name: "sign-in only for the tools", want: "warning tools/list http-auth",
			build: served("http", "/mcp", routes{"/meta": metadata, "": quirks{"tools/list": instead(oauth.ServeHTTP)}})},
	})
}

func TestRemoteAddress(t *testing.T) {
	const wrongTransport, notMCP = "failed initialize http-wrong-transport", "failed initialize http-not-mcp"
	page := canned(200, "<!doctype html><title>Atlas docs</title>"+strings.Repeat("<p>Welcome</p>", 200), "Content-Type", "text/html")
	checkFaults(t, []fault{
		{name: "sse for a stateful server", client: "claude-code", build: served("sse", "/mcp", officialHTTP(nil)), want: wrongTransport, certainty: "confirmed", fixed: true},
		{name: "sse for a server with a silent stream", want: wrongTransport, fixed: true,
			build: served("sse", "/mcp", quirks{"GET": instead(openStream(200, eventStream, ": hello\n\n"))})},
		{name: "no type means sse", client: "cline", build: served("", "/mcp", quirks{}), want: wrongTransport, fixed: true},
		{name: "http for an old server", client: "gemini", build: served("http", "/sse", officialSSE()), want: wrongTransport, fixed: true},
		{name: "old server streams to a POST", flags: []string{"--no-experiments"}, want: wrongTransport, certainty: "suspected",
			build: served("http", "/", openStream(200, eventStream, "event: endpoint\ndata: /messages\n\n"))},
		{name: "path left out", build: served("http", "", routes{"/mcp": quirks{}}), want: notMCP, certainty: "confirmed", fixed: true, mentions: []string{"404"}},
		{name: "page beside an old server", build: served("http", "/?team=maps", routes{"/sse": officialSSE(), "": page}), want: notMCP, fixed: true,
			mentions: []string{"a web page", "Atlas docs", "path to /sse"}},
		{name: "path that is not escaped", build: served("http", "/my café", routes{"/mcp": quirks{}}), want: notMCP, fixed: true},
		{name: "old path is gone", client: "roo", build: served("sse", "/v2/sse", routes{"/v2/mcp": quirks{}}), want: notMCP, fixed: true},
		{name: "redirect that loses the request", want: notMCP, fixed: true,
			build: served("http", "/api", routes{"/api": http.RedirectHandler("/api/v2", http.StatusMovedPermanently), "/api/v2": quirks{}})},
		{name: "path comes from a variable", client: "claude-code", want: notMCP, certainty: "confirmed", build: func(l *lab) entry {
			l.setenv("ATLAS_URL=" + l.site(routes{"/mcp": quirks{}}).URL + "/docs")
			return entry{Type: "http", URL: "${ATLAS_URL}"}
		}},
		{name: "right path needs a sign-in", build: served("http", "", routes{"/mcp": canned(401, "")}), want: notMCP + " http-auth", certainty: "suspected", mentions: []string{"path to /mcp"}},
		{name: "markup that speaks of origins and tokens", want: notMCP, fixed: true, build: served("http", "/", routes{"/mcp": quirks{}, "": canned(403,
			`<meta name="referrer" content="strict-origin-when-cross-origin"><script>let token</script><h1>No entry</h1>`, "Content-Type", "text/html")})},
		{name: "site that guards its forms", want: notMCP, fixed: true, build: served("http", "/", routes{"/mcp": quirks{}, "": canned(403, "CSRF token missing")})},
		{name: "404 as a JSON-RPC error", want: notMCP, fixed: true, build: served("http", "/", routes{"/mcp": quirks{},
			"": canned(404, `{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"Not found"}}`, "Content-Type", "application/json")})},
		{name: "home page leads elsewhere", want: notMCP, fixed: true, build: func(l *lab) entry {
			return served("http", "/", routes{"/mcp": quirks{}, "": http.RedirectHandler(l.site(page).URL, http.StatusFound)})(l)
		}},
		{name: "only a page", build: served("", "/mcp", page), want: notMCP, certainty: "observed"},
		{name: "another API", build: served("http", "/mcp", canned(200, `{"ok":true}`, "Content-Type", "application/json")), want: notMCP, mentions: []string{`{"ok":true}`}},
		{name: "another protocol", build: rawServer("SSH-2.0-OpenSSH\r\n"), want: notMCP, mentions: []string{"does not speak HTTP"}},
		{name: "redirect loop", build: served("http", "/mcp", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect)), want: notMCP},
		{name: "wrong content type", want: notMCP, mentions: []string{"Content-Type text/plain"}, build: served("http", "/mcp", quirks{"POST": func(w http.ResponseWriter, r *http.Request, m posted) {
			canned(200, m.reply(), "Content-Type", "text/plain")(w, r)
		}})},
	})
}

func TestRemoteRejected(t *testing.T) {
	const rejected = "failed initialize http-rejected"
	var first, once sync.Once
	rpcError := func(w http.ResponseWriter, r *http.Request, m posted) {
		canned(200, `{"jsonrpc":"2.0","id":`+string(m.ID)+`,"error":{"code":-32603,"message":"MAPS_KEY is not set"}}`, "Content-Type", "application/json")(w, r)
	}
	checkFaults(t, []fault{
		{name: "the SDK's Host check", build: served("http", "/mcp", officialHTTP(nil), "Host", "atlas.test"), want: rejected, mentions: []string{"Host header"}},
		{name: "Host check is no bad token", build: served("http", "/mcp", canned(403, "Blocked host: 127.0.0.1; no token helps"), "Authorization", bearer()),
			want: rejected, mentions: []string{"Host check"}},
		{name: "misdirected", build: served("sse", "/sse", canned(421, "")), want: rejected, mentions: []string{"Host check"}},
		{name: "Origin check", build: served("http", "/mcp", canned(403, "Invalid Origin header"), "Origin", "https://atlas.test"), want: rejected, mentions: []string{"Origin header"}},
		{name: "plain 403", build: served("http", "/mcp", canned(403, "go away")), want: rejected, mentions: []string{"go away"}},
		{name: "a firewall's page is no bad token", want: rejected, build: served("http", "/mcp", canned(403, "<h1>Blocked</h1>", "Content-Type", "text/html"), "Authorization", bearer())},
		{name: "old server is down, after falling back", want: rejected, mentions: []string{"503"},
			build: served("", "/sse", quirks{"POST": instead(canned(405, "")), "GET": instead(canned(503, ""))})},
		{name: "rate limit", build: served("", "/mcp", canned(429, "slow down", "Retry-After", "90")), want: rejected, mentions: []string{"429", "Retry-After: 90"}},
		{name: "first status is kept", want: rejected, mentions: []string{"503", "warming up"}, build: served("", "/mcp", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := canned(404, "")
			first.Do(func() { answer = canned(503, "warming up") })
			answer(w, r)
		}))},
		{name: "refused only once", want: "warning initialize intermittent", mentions: []string{"404", "whoever runs the server"},
			build: served("http", "/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer := http.Handler(quirks{})
				once.Do(func() { answer = canned(404, "") })
				answer.ServeHTTP(w, r)
			}))},
		{name: "notification taken for a request", want: "failed initialized http-rejected", mentions: []string{"the notification", "Request: id is required"},
			build: served("http", "/mcp", quirks{"notifications/initialized": instead(canned(400, "id is required"))})},
		{name: "a new transport for each request", want: "failed initialized http-rejected", mentions: []string{"forgotten the session"},
			build: served("http", "/mcp", quirks{"notifications/initialized": instead(canned(400, "Server not initialized"))})},
		{name: "notification refused", want: "failed initialized http-rejected", build: served("http", "/mcp", quirks{"notifications/initialized": instead(canned(500, "no id"))})},
		{name: "session forgotten", want: "failed tools/list http-rejected", mentions: []string{"forgotten the session"},
			build: served("http", "/mcp", quirks{"tools/list": instead(canned(404, ""))})},
		{name: "error in the reply", build: served("http", "/mcp", quirks{"initialize": rpcError}), want: "failed initialize initialize-rejected"},
		{name: "error for the tools", build: served("http", "/mcp", quirks{"tools/list": rpcError}), want: "failed tools/list tools-list-failed"},
		{name: "client too old", client: "roo", build: served("streamable-http", "/mcp", modernSite(400, unsupportedVersion)), want: "failed initialize protocol-version", certainty: "confirmed"},
		{name: "client too old to be told so", client: "roo", build: served("streamable-http", "/mcp", modernSite(404, `{"code":-32601,"message":"no"}`)),
			want: "failed initialize protocol-version", certainty: "confirmed"},
		{name: "response ends early", want: "failed tools/list no-reply", build: served("http", "/mcp", quirks{"tools/list": instead(canned(200, ": bye\n\n", "Content-Type", eventStream))})},
	})
}

func TestRemoteEndsAtTheTimeout(t *testing.T) {
	// What comes before each stall must fit in the timeout on a busy machine too.
	brief, filler := []string{"--timeout", "5"}, strings.Repeat("x", 1<<16)
	stall := instead(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	checkFaults(t, []fault{
		{name: "stalled", flags: brief, build: served("", "/mcp", quirks{"POST": stall}), want: "failed initialize no-reply"},
		{name: "stalled notification", flags: brief, build: served("http", "/mcp", quirks{"notifications/initialized": stall}), want: "failed initialized no-reply"},
		{name: "stalled GET on a Streamable HTTP server", hurried: true, flags: brief, build: served("sse", "/mcp", quirks{"GET": stall}), want: "failed initialize http-wrong-transport", fixed: true},
		{name: "stalled body", flags: brief, build: served("http", "/mcp", openStream(200, "application/json", "{")), want: "failed initialize no-reply"},
		{name: "stalled refusal", build: served("http", "/mcp", openStream(503, "text/plain", "busy")), want: "failed initialize http-rejected"},
		{name: "endless requests", flags: brief, want: "failed initialize no-reply",
			build: served("http", "/mcp", endlessBody(200, eventStream, "", `data: {"jsonrpc":"2.0","id":9,"method":"ping"}`+"\n\n"))},
		{name: "endless resuming", flags: brief, want: "failed initialize no-reply",
			build: served("http", "/mcp", canned(200, "id: 1\nretry: 0\n\n", "Content-Type", eventStream))},
		{name: "some other stream", hurried: true, flags: brief, build: served("sse", "/news", quirks{"GET": instead(openStream(200, eventStream, "data: rain\n\n")), "POST": instead(canned(405, ""))}),
			want: "failed initialize http-not-mcp", mentions: []string{"rain"}},
		{name: "endless body", build: served("http", "/mcp", routes{"/mcp": endlessBody(200, "application/json", "[", filler)}), want: "failed initialize http-not-mcp", mentions: []string{"16 MiB"}},
		{name: "endless event", want: "failed tools/list tools-list-failed", build: served("http", "/mcp", quirks{"tools/list": instead(endlessBody(200, eventStream, "data: ", filler))})},
		{name: "endless refusal", build: served("http", "/mcp", endlessBody(500, "text/plain", "oops ", filler)), want: "failed initialize http-rejected", mentions: []string{"oops"}},
	})
}

func TestRemoteCompressedStream(t *testing.T) {
	heldBack := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", eventStream)
		w.Header().Set("Content-Encoding", "gzip")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	const want = "failed initialize http-nonconforming"
	checkFaults(t, []fault{
		{name: "by its type", build: served("sse", "/sse", heldBack), flags: []string{"--timeout", "5s"}, want: want, mentions: []string{"gzip"}},
		{name: "after a fall back", build: served("", "/sse", heldBack), client: "cursor", want: want, mentions: []string{"gzip"}},
	})
}
