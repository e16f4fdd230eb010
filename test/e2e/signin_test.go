package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const accessToken = "Vb48nq" + "Zr27KxWm5c"

// visitor follows each link that the doctor prints, as a user who agrees at once.
type visitor struct {
	text  bytes.Buffer
	links int
}

func (v *visitor) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "http://127.0.0.1:") {
			continue
		}
		v.links++
		if page, err := http.Get(strings.TrimSpace(line)); err == nil {
			page.Body.Close()
		}
	}
	return v.text.Write(text)
}

// signIn runs a check with --sign-in, and checks its exit status, its words, and that it keeps the token to itself.
func (l *lab) signIn(status int, args []string, texts ...string) (links int) {
	l.Helper()
	l.setenv("BROWSER=" + doctorPath + " --version") // a program that opens nothing
	var stdout bytes.Buffer
	var user visitor
	command := l.command(append([]string{"--sign-in", "--report", "report.md"}, args...)...)
	command.Stdout, command.Stderr = &stdout, &user
	_ = command.Run()
	out := output{stdout.String(), user.text.String(), command.ProcessState.ExitCode()}
	lacks := func(text string) bool { return !strings.Contains(out.stdout, text) }
	if out.status != status || slices.ContainsFunc(texts, lacks) || strings.Contains(out.stdout+out.stderr+l.read("report.md"), accessToken) {
		l.Errorf("want exit %d, %q and no token, got %v", status, texts, out)
	}
	if reopened := l.run("analyze", "report.md"); reopened.status != status {
		l.Errorf("the report gets another verdict: %v", reopened)
	}
	return user.links
}

func jsonAnswer(status int, format string, args ...any) http.HandlerFunc {
	return canned(status, fmt.Sprintf(format, args...), "Content-Type", "application/json")
}

func returns(query string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query+"&state="+r.FormValue("state"), http.StatusFound)
	}
}

func grants(token, more string) http.HandlerFunc {
	return jsonAnswer(200, `{"access_token":%q,"token_type":"Bearer","scope":"read","expires_in":3600%s}`, token, more)
}

// byGrant answers the exchange of a code soundly, and a refresh as it is told.
func byGrant(refresh http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("resource") == "" {
			jsonAnswer(400, `{"error":"invalid_target"}`)(w, r)
		} else if r.FormValue("grant_type") == "refresh_token" {
			refresh.ServeHTTP(w, r)
		} else {
			grants(accessToken, `,"refresh_token":"again-4Hq9z"`)(w, r)
		}
	}
}

// protected puts a server behind an authorization server on another origin, which is sound but for these routes.
func (l *lab) protected(server http.Handler, faults routes) (address string, authority *site) {
	paths := routes{"/register": jsonAnswer(201, `{"client_id":"new"}`), "/authorize": returns("code=Kd83mPq1"), "/token": byGrant(grants(accessToken, ""))}
	authority = l.unstartedSite(paths)
	paths["/.well-known/oauth-authorization-server"] = jsonAnswer(200, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",`+
		`"registration_endpoint":"%[1]s/register","response_types_supported":["code"]}`, "http://"+authority.Listener.Addr().String())
	maps.Copy(paths, faults)
	authority.Start()
	resource := l.site(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch sent := r.Header.Get("Authorization"); {
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			jsonAnswer(200, `{"resource":"http://%s/mcp","authorization_servers":[%q]}`, r.Host, authority.URL)(w, r)
		case sent == "Bearer "+accessToken:
			server.ServeHTTP(w, r)
		default:
			http.Error(w, "not good: "+sent, http.StatusUnauthorized)
		}
	}))
	return resource.URL + "/mcp", authority
}

func TestSignInNamesTheStep(t *testing.T) {
	t.Parallel()
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"https://id.example","aud":"billing","exp":4102444800,"email":"robin@example.com"}`))
	for name, row := range map[string]struct {
		faults routes
		status int
		want   []string
	}{
		"sound":               {nil, 0, []string{"1 tool"}},
		"registration":        {routes{"/register": canned(403, "approved clients only")}, 1, []string{"refuses the registration", "approved clients only"}},
		"registered redirect": {routes{"/register": jsonAnswer(400, `{"error":"invalid_redirect_uri"}`)}, 1, []string{"with the redirect to http://127.0.0.1:"}},
		"redirect":            {routes{"/authorize": canned(400, "<p>redirect_uri mismatch")}, 1, []string{"refuses the redirect"}},
		"login page":          {routes{"/authorize": canned(200, "<input name=redirect_uri>")}, 1, []string{"never finished"}},
		"denied":              {routes{"/authorize": returns("error=access_denied")}, 1, []string{"was denied"}},
		"scope":               {routes{"/authorize": returns("error=invalid_scope")}, 1, []string{"invalid_scope", "asked for"}},
		"state":               {routes{"/authorize": returns("code=Kd83mPq1&state=other")}, 1, []string{"the state that was sent"}},
		"issuer":              {routes{"/authorize": returns("code=Kd83mPq1&iss=https://id.example")}, 1, []string{"another issuer"}},
		"exchange":            {routes{"/token": jsonAnswer(400, `{"error":"invalid_grant","error_description":"PKCE failed"}`)}, 1, []string{"exchange", "PKCE failed"}},
		"audience":            {routes{"/token": grants("e30."+claims+"."+accessToken, "")}, 1, []string{"issuer https://id.example, audience billing, expiry 2100-01-01"}},
		"opaque token":        {routes{"/token": grants(accessToken+"x", "")}, 1, []string{"refuses the token that its own"}},
		"no refresh":          {routes{"/token": grants(accessToken, "")}, 0, []string{"gives no refresh token", "after 1h"}},
		"refresh":             {routes{"/token": byGrant(jsonAnswer(400, `{"error":"invalid_grant"}`))}, 0, []string{"refresh of the token fails (invalid_grant)"}},
		"renewed":             {routes{"/token": byGrant(grants(accessToken+"2", ""))}, 0, []string{"refuses the token that a refresh gives"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			address, authority := l.protected(officialHTTP(nil), row.faults)
			config := l.config("mcp.json", map[string]entry{"atlas": {Type: "http", URL: address, Headers: map[string]string{"X-Team": "maps"}}})
			l.signIn(row.status, []string{config, "--timeout", "5s"}, row.want...)
			if slices.ContainsFunc(authority.seen(), func(r *http.Request) bool { return r.Header.Get("X-Team")+r.Header.Get("Authorization") != "" }) {
				t.Error("the authorization server got the entry's header or a token")
			}
		})
	}
}

func TestSignInOnceForEveryClientWithTheEntrysClientID(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	address, authority := l.protected(officialHTTP(nil), routes{"/register": http.NotFoundHandler()})
	l.setenv("APP_ID=ours")
	config := l.write("mcp.json", fmt.Sprintf(`{"mcpServers":{"a":{"type":"http","url":%q,"oauth":{"clientId":"${APP_ID}","scopes":["read","write"]}}}}`, address))
	if links := l.signIn(0, []string{config, "--conformance"}, "1 tool"); links != 1 {
		t.Errorf("it opened %d pages", links)
	}
	if query := authority.seen()[1].URL.Query(); query.Get("client_id") != "ours" || query.Get("scope") != "read write" {
		t.Errorf("it asked with %v", query)
	}
	address, _ = l.protected(officialHTTP(nil), nil)
	if links := l.signIn(0, []string{address, "--client", "all"}); links != 1 {
		t.Errorf("for all clients it opened %d pages", links)
	}
}

func TestPlainCheckStopsAtTheSignIn(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	address, authority := l.protected(officialHTTP(nil), nil)
	l.expect(0, []string{address}, "--sign-in")
	l.expect(1, []string{address, "--call", "locate"}, "locate was not called")
	if len(authority.seen()) > 0 {
		t.Error("it went to another origin")
	}
}

// oauthServer starts a server of testdata/oauth, and gives its URL and its further lines.
func (l *lab) oauthServer(words ...string) (string, *bufio.Scanner) {
	server := exec.Command(words[0], words[1:]...)
	server.Env, server.Stderr = append(slices.Clone(l.env.Vars), "PYTHONWARNINGS=ignore"), os.Stderr
	stdout, err := server.StdoutPipe()
	l.must(cmp.Or(err, server.Start()))
	limit := time.AfterFunc(2*time.Minute, func() { _ = server.Process.Kill() })
	l.Cleanup(func() {
		limit.Reset(0)
		_ = server.Wait()
	})
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	return lines.Text(), lines
}

func TestSignInOnTheOfficialSDKs(t *testing.T) {
	t.Parallel()
	typeScript := func(l *lab, fault string) []string {
		l.need("node")
		return []string{"node", filepath.Join("testdata", "oauth", "server.cjs"), l.pathIn("MCP_DOCTOR_TEST_EVERYTHING", "dist/index.js of server-everything"), fault}
	}
	python := func(l *lab, _ string) []string {
		return []string{l.pathIn("MCP_DOCTOR_TEST_PYTHON_SDK", "a Python that has version 1 of the mcp package"), filepath.Join("testdata", "oauth", "server.py")}
	}
	for name, command := range map[string]func(*lab, string) []string{"TypeScript": typeScript, "Python": python} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			address, lines := l.oauthServer(command(l, "")...)
			l.signIn(0, []string{address, "--call", "count", "--hold", "1s", "--fail-on", "warning"}, "three notes")
			for _, want := range []string{"revoked, 1 left", "revoked, 0 left"} {
				if lines.Scan(); lines.Text() != want {
					t.Errorf("want %q, got %q", want, lines.Text())
				}
			}
		})
	}
	for fault, want := range map[string]string{"scope": "needs the scope write, but the sign-in granted read", "redirect": "refuses the redirect"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			address, _ := l.oauthServer(typeScript(l, fault)...)
			l.signIn(1, []string{address, "--call", "count"}, want)
		})
	}
}

func TestBridgeOpensABrowserOnlyWithSignIn(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	l.hurry()
	address, _ := l.protected(officialHTTP(nil), nil)
	browser := l.write("browser.cjs", `require("fs").writeFileSync("opened", "")`)
	bridge := l.write("mcp-remote/proxy.mjs", fmt.Sprintf(`import { spawn } from "node:child_process";
const link = "http://127.0.0.1/authorize?code_challenge=1";
console.error("Please authorize this client by visiting: " + link);
spawn(process.execPath, [%q, link]);
process.stdin.resume();
`, browser))
	for _, flags := range [][]string{nil, {"--sign-in", "--timeout", "4s"}} {
		l.expect(1, append(flags, "--", "node", bridge, address), "http-auth")
		if _, err := os.Stat(l.path("opened")); (err == nil) != (flags != nil) {
			t.Errorf("with %v: %v", flags, err)
		}
	}
}

func TestHold(t *testing.T) {
	t.Parallel()
	secondList := func(handler http.HandlerFunc) http.Handler {
		var lists atomic.Int32
		return quirks{"tools/list": func(w http.ResponseWriter, r *http.Request, m posted) {
			if lists.Add(1) == 1 {
				jsonAnswer(200, "%s", m.reply())(w, r)
			} else {
				handler(w, r)
			}
		}}
	}
	cut := func(stream http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(1500 * time.Millisecond))
			}
			stream.ServeHTTP(w, r)
		}
	}
	broken := func(w http.ResponseWriter, r *http.Request) {
		jsonAnswer(200, `{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"pool closed"}}`)(w, r)
	}
	for name, row := range map[string]struct {
		build         func(*lab) entry
		verdict, want string
	}{
		"kept":            {served("http", "/mcp", officialHTTP(nil)), "ok ready", ""},
		"kept over SSE":   {served("sse", "/sse", officialSSE()), "ok ready", ""},
		"kept process":    {func(*lab) entry { return fake() }, "ok ready", ""},
		"404":             {served("http", "/mcp", secondList(canned(404, ""))), "warning ready session-lost", "forgotten the session after 3s idle"},
		"400":             {served("http", "/mcp", secondList(canned(400, ""))), "failed tools/list session-lost", "says so with 400"},
		"error":           {served("http", "/mcp", secondList(broken)), "failed tools/list session-lost", "pool closed"},
		"optional stream": {served("http", "/mcp", cut(quirks{"GET": instead(openStream(200, eventStream, ": hello\n\n"))})), "warning ready session-lost", "stream was cut after"},
		"only stream":     {served("sse", "/sse", cut(officialSSE())), "failed tools/list session-lost", "which ends the session"},
		"exit 0":          {leavesWhenIdle(0), "failed tools/list session-lost", "ended with status 0"},
		"exit 1":          {leavesWhenIdle(1), "failed tools/list session-lost", "ended with status 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			result, out := l.diagnose(l.config("mcp.json", map[string]entry{"atlas": row.build(l)}), "--hold", "3s")
			if server := result.Servers[0]; server.summary() != row.verdict || server.Case.Trace.Hold == nil || !strings.Contains(fmt.Sprint(server.Findings), row.want) {
				t.Errorf("got %s, %v: %v", server.summary(), server.Findings, out.stderr)
			}
		})
	}
}

func leavesWhenIdle(status int) func(*lab) entry {
	return func(l *lab) entry {
		l.need("node")
		return commandEntry("node", l.write("idle.cjs", fmt.Sprintf(`require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = method === "initialize" ? { protocolVersion: "2025-03-26", capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } }
    : { tools: [{ name: "locate", inputSchema: { type: "object" } }] };
  if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  if (result.tools && id) setTimeout(() => process.exit(%d), 1500).unref();
});`, status)))
	}
}
