package e2e

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestRemoteSessionIsCarriedAndEnded(t *testing.T) {
	t.Parallel()
	l, server := newLab(t), officialServer()
	s := l.site(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	config := l.config("mcp.json", map[string]entry{"atlas": {Type: "http", URL: s.URL, Headers: map[string]string{"X-Team": "maps"}}})
	l.expect(0, []string{config, "--verbose"}, "1 tool in", "Streamable HTTP, with a session", "X-Team", "no proxy")
	opened, ended := 0, map[string]bool{}
	for i, r := range s.seen() {
		session, version := r.Header.Get("Mcp-Session-Id"), r.Header.Get("MCP-Protocol-Version")
		if r.Header.Get("X-Team") != "maps" || (session != "") != (version == "2025-11-25") {
			t.Errorf("request %d has the headers %v", i, r.Header)
		}
		if session == "" {
			opened++
		} else if r.Method == http.MethodDelete {
			ended[session] = true
		}
	}
	if opened != 3 || len(ended) != 3 {
		t.Errorf("%d sessions were opened, and %d ended", opened, len(ended))
	}
}

func TestRemoteLeavesOtherOriginsAlone(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		kind, want string
		lure       func(other string) http.Handler
	}{
		"307": {"http", "failed http-not-mcp", func(other string) http.Handler {
			return http.RedirectHandler(other+"/mcp?state=hidden", http.StatusTemporaryRedirect)
		}},
		"302": {"", "failed http-not-mcp", func(other string) http.Handler {
			return http.RedirectHandler(other+"/login?state=hidden", http.StatusFound)
		}},
		"endpoint": {"sse", "failed http-rejected", func(other string) http.Handler {
			return openStream(200, eventStream, "event: endpoint\ndata: "+other+"/messages?id=hidden\n\n")
		}},
		"metadata": {"http", "warning http-auth", func(other string) http.Handler {
			return routes{"/mcp": canned(401, "", "WWW-Authenticate", `Bearer resource_metadata="`+other+`/meta"`), "": http.RedirectHandler(other, http.StatusFound)}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			other := l.site(quirks{})
			server := served(test.kind, "/mcp", test.lure(other.URL), "X-Team", "maps")(l)
			result, out := l.diagnose(l.config("mcp.json", map[string]entry{"atlas": server}))
			got := result.Servers[0]
			if got.Status+" "+strings.Join(got.codes(), " ") != test.want || !strings.Contains(fmt.Sprint(got.Findings), other.URL) {
				t.Errorf("want %s, naming the other origin: %+v", test.want, got.Findings)
			}
			if len(other.seen()) > 0 || strings.Contains(out.stdout, "hidden") {
				t.Errorf("the other origin got %d requests, or its query was shown: %v", len(other.seen()), out)
			}
		})
	}
}

func TestRemoteMasksSecrets(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	password, key, segment := "Hk4v"+"Tn82sQ", "Zr81"+"kPw2Qx7", "c9Xe41Lm"+"Tz07Ub5RqA3wNd68"
	echo := func(status int) string {
		return l.site(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			canned(status, fmt.Sprintln(r.URL, r.Header), "WWW-Authenticate", "Bearer realm="+r.Header.Get("Authorization"))(w, r)
		})).URL
	}
	// The token lies across the place at which the body is cut.
	cut := l.site(canned(500, strings.Repeat("x ", 504)+bearer())).URL
	config := l.config("mcp.json", map[string]entry{
		"header":   {URL: echo(401), Headers: map[string]string{"Authorization": bearer()}},
		"cut":      {URL: cut, Headers: map[string]string{"Authorization": bearer()}},
		"password": {URL: strings.Replace(echo(500), "//", "//sam:"+password+"@", 1)},
		"path":     {URL: echo(404) + "/" + segment + "?token=" + key},
		"refused":  {URL: "http://" + l.deadAddress() + "/" + segment + "?token=" + key},
	})
	shown := l.expect(1, []string{config, "--verbose"}, "401 Unauthorized", "404 Not Found").stdout + l.run(config, "--json").stdout
	for _, secret := range []string{bearer()[7:15], password, key, segment, base64.StdEncoding.EncodeToString([]byte("sam:" + password))} {
		if at := strings.Index(shown, secret); at >= 0 {
			t.Errorf("%q is shown after %q", secret, shown[max(at-100, 0):at])
		}
	}
}

func TestRemoteURLOnTheCommandLine(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	s := l.site(routes{"/mcp": officialHTTP(nil), "/events": officialSSE(), "/locked": canned(401, ""),
		"/.well-known/oauth-protected-resource": canned(200, `{"authorization_servers":["https://login.test"]}`)})
	l.expect(0, []string{s.URL + "/mcp"}, "1 tool in")
	l.expect(0, []string{s.URL + "/events", "--verbose"}, "1 tool in", "(HTTP+SSE)")
	l.expect(0, []string{s.URL + "/events", "--client", "claude-code"}, "1 tool in")
	if out := l.expect(1, []string{s.URL}, "[http-not-mcp]", "change the URL's path to /mcp"); strings.Contains(out.stdout, "--fix") {
		t.Errorf("--fix is offered, but there is no file to repair: %v", out)
	}
	if out := l.expect(0, []string{s.URL + "/locked"}, "needs a sign-in"); strings.Contains(out.stdout, "works") || strings.Contains(out.stdout, "✗") {
		t.Errorf("a server that needs a sign-in neither works nor fails: %v", out)
	}
}

func TestRemoteUnderAClientWithoutSSEOrNode(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	codex := func(url string) []string {
		return []string{l.write("config.toml", fmt.Sprintf("[mcp_servers.atlas]\nurl = %q\n", url)), "--client", "codex"}
	}
	l.expect(1, codex(l.site(routes{"/sse": officialSSE()}).URL+"/sse"), "[http-wrong-transport]", "which Codex does not", "mcp-remote")
	l.expect(0, append(codex(l.site(routes{"/sse": officialSSE(), "/mcp": quirks{}}).URL+"/sse"), "--fix", "--yes"), "path to /mcp")

	l.setenv("NODE_EXTRA_CA_CERTS=" + l.path("ca.pem"))
	l.expect(1, codex(l.tlsSite(quirks{}, nil).URL), "[tls-untrusted]", "SSL_CERT_FILE")
}

func TestRemoteOnTheOtherFamily(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	_, port, _ := net.SplitHostPort(l.deadAddress())
	listener, err := net.Listen("tcp6", "[::1]:"+port)
	if err != nil {
		t.Skip("needs IPv6 on loopback")
	}
	s := l.unstartedSite(quirks{})
	s.Listener.Close()
	s.Listener = listener
	s.Start()
	l.expect(1, []string{"http://127.0.0.1:" + port}, "[http-unreachable]", "write [::1]:"+port)
	if len(s.seen()) > 0 {
		t.Error("an address that the entry does not name got a request")
	}
	// Where localhost stands for both families, clients find the server by themselves.
	config := l.config("mcp.json", map[string]entry{"atlas": {URL: "http://localhost:" + port + "/mcp"}})
	if result, _ := l.diagnose(config); result.Servers[0].Status != "ok" {
		l.expect(0, []string{config, "--fix", "--yes"}, "write [::1] in place of localhost")
	}
}

// bridge is a program called mcp-remote that has these habits of the fake server, whatever its URL.
func bridge(path string, handler http.Handler, habits ...string) func(*lab) entry {
	return func(l *lab) entry {
		program := l.path(exe("mcp-remote"))
		l.must(os.Link(serverPath, program))
		return entry{Command: program, Env: map[string]string{"ATLAS_AUTH": bearer()},
			Args: append([]string{l.site(handler).URL + path, "--header", "Authorization:${ATLAS_AUTH}"}, habits...)}
	}
}

func TestRemoteBehindABridge(t *testing.T) {
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != bearer() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		quirks{}.ServeHTTP(w, r)
	})
	untouched := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a URL was asked without need") })
	checkFaults(t, []fault{
		{name: "working", client: "claude-desktop", build: bridge("/mcp", untouched), want: "ok ready"},
		{name: "bridge at fault", client: "claude-desktop", build: bridge("/mcp", guarded, "stderr=Fatal error", "exit=1"),
			want: "failed initialize crashed", mentions: []string{"lists 1 tool without mcp-remote"}},
		{name: "old server, bridge at fault", build: bridge("/sse", officialSSE(), "exit=1"), want: "failed initialize crashed", mentions: []string{"server is not at fault"}},
		{name: "token refused", build: bridge("/mcp", canned(401, ""), "exit=1"), want: "failed initialize http-auth", mentions: []string{"bridge is not at fault"}},
		{name: "server down", build: bridge("/mcp", canned(502, ""), "exit=1"), want: "failed initialize http-rejected"},
		{name: "bridge cannot load", build: bridge("/mcp", canned(502, ""), "stderr=Error: Cannot find module 'open'", "exit=1"),
			want: "failed initialize module-missing", mentions: []string{"it answers 502"}},
		{name: "only Node distrusts it", want: "failed initialize tls-untrusted", mentions: []string{"NODE_EXTRA_CA_CERTS"}, build: func(l *lab) entry {
			server := bridge("", untouched, "stderr=code: 'SELF_SIGNED_CERT_IN_CHAIN'", "exit=1")(l)
			server.Args[0], server.Env["SSL_CERT_FILE"] = l.tlsSite(guarded, nil).URL, l.path("ca.pem")
			return server
		}},
		{name: "wrong path", want: "failed initialize http-not-mcp", certainty: "confirmed", fixed: true, build: func(l *lab) entry {
			l.unixOnly()
			script := l.write("mcp-remote", "#!/bin/sh\ncase $1 in */mcp) exec "+serverPath+";; esac\nexit 1\n")
			return commandEntry(script, l.site(routes{"/mcp": quirks{}}).URL+"/docs")
		}},
		{name: "wrong strategy", want: "failed initialize http-wrong-transport", fixed: true, build: func(l *lab) entry {
			l.unixOnly()
			script := l.write("mcp-remote", "#!/bin/sh\n[ $3 = http-only ] && exec "+serverPath+"\nexit 1\n")
			return commandEntry(script, l.site(quirks{}).URL+"/mcp", "--transport", "sse-only")
		}},
	})
}
