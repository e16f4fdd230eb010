package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var callRead = []string{"--call", "read", "--timeout", "4s"}

// nodeTool is a server whose tool runs this code, and hides whatever that throws.
func nodeTool(body string) string {
	return `async function tool() {
` + body + `
}
` + strings.Replace(nodeServer(""), "#!/usr/bin/env node", "", 1) + `
results["tools/call"] = () => undefined;
const log = console.log;
console.log = line => line.includes('"result"') || line.includes('"error"') || line[0] !== "{" ? log(line) : tool()
  .then(text => ({content: [{type: "text", text}]}), () => ({isError: true, content: [{type: "text", text: "Sorry"}]}))
  .then(result => log(JSON.stringify({...JSON.parse(line), result})));
`
}

// pythonTool is the same for Python. The body is one line, and is the file's third.
func pythonTool(body string) string {
	return strings.Replace(pythonServer("def tool(): "+body, true), `    print(json`, `    if request["method"] == "tools/call":
        try:
            result = {"content": [{"type": "text", "text": tool()}]}
        except Exception:
            result = {"isError": True, "content": [{"type": "text", "text": "Sorry"}]}
    print(json`, 1)
}

// failingService gives the URL of a loopback service with one fault.
func failingService(l *lab, fault string) string {
	service := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answerWith(w, r, fault) }))
	service.Config.ErrorLog = quietLog
	l.Cleanup(service.Close)
	switch fault {
	case "refused":
		return "http://127.0.0.1:" + freePort(l)
	case "certificate":
		service.StartTLS()
	default:
		service.Start()
	}
	return service.URL
}

func answerWith(w http.ResponseWriter, r *http.Request, fault string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	var status int
	switch _, err := fmt.Sscan(fault, &status); {
	case err == nil:
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"message":%q}`, http.StatusText(status))
	case fault == "page":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<!DOCTYPE html><p>Welcome, guest</p>")
	case fault == "stall":
		<-r.Context().Done()
	case fault == "reset":
		connection, _, _ := w.(http.Hijacker).Hijack()
		connection.Close()
	}
}

const privatePath = "/v1/Fern7gully?key=Moss4quay"

func TestObservedOutages(t *testing.T) {
	t.Parallel()
	tools := map[string]func(*lab, string) entry{
		"fetch": func(l *lab, url string) entry {
			l.need("node")
			return commandEntry("node", l.write("atlas.js", nodeTool(`const reply = await fetch("`+url+`"); await reply.json(); if (!reply.ok) throw 1; return "1 map";`)))
		},
		"http": func(l *lab, url string) entry {
			l.need("node")
			return commandEntry("node", l.write("atlas.js", nodeTool(`await new Promise((_, no) => require("`+strings.Split(url, ":")[0]+`").get("`+url+`", no).on("error", no));`)))
		},
		"urllib": func(l *lab, url string) entry {
			return python(pythonTool(`import urllib.request; return str(json.load(urllib.request.urlopen("` + url + `")))`))(l)
		},
		"httpx": func(l *lab, url string) entry {
			return commandEntry(l.pathIn("MCP_DOCTOR_TEST_PYTHON_SDK", "a Python that has httpx"),
				l.write("atlas.py", pythonTool(`import asyncio, httpx; return str(asyncio.run(httpx.AsyncClient(timeout=60).get("`+url+`")).raise_for_status().json())`)))
		},
	}
	for library, tool := range tools {
		for fault, words := range map[string]string{"refused": "nothing is listening", "certificate": "does not trust the certificate", "401": "credentials are rejected",
			"429": "HTTP 429", "page": "a web page", "stall": "still waiting for", "reset": "reset or closed"} {
			t.Run(library+"/"+fault, func(t *testing.T) {
				t.Parallel()
				l := newLab(t)
				url := failingService(l, fault)
				server := tool(l, url+privatePath)
				server.Env = map[string]string{"ATLAS_TOKEN": "Reed2marsh"}
				result, out := l.diagnose(append([]string{l.config("mcp.json", map[string]entry{"atlas": server})}, callRead...)...)
				l.holds(result.Servers[0].Findings[0].Message, words, strings.Split(url, "//")[1])
				if observed := fmt.Sprint(*result.Servers[0].Case.Trace.Observed); strings.Contains(observed, "Fern7") || strings.Contains(observed, "Moss4") || strings.Contains(out.stdout, "hook.cjs") {
					t.Errorf("too much was noted or saved: %s", observed)
				}
			})
		}
	}
}

func TestObservedFaults(t *testing.T) {
	script := func(text string) func(*lab) entry {
		return func(l *lab) entry {
			l.need("node")
			return commandEntry("node", l.write("atlas.js", strings.ReplaceAll(text, "CLOSED", freePort(l))))
		}
	}
	served := func(status, body string) func(*lab) entry {
		return func(l *lab) entry {
			return script(nodeTool(strings.ReplaceAll(body, "URL", failingService(l, status))))(l)
		}
	}
	with := func(build func(*lab) entry, name, value string) func(*lab) entry {
		return func(l *lab) entry {
			server := build(l)
			server.Env = map[string]string{name: value}
			return server
		}
	}
	inPackage := func(code string) func(*lab) entry {
		return func(l *lab) entry {
			l.write("package.json", `{"name": "atlas"}`)
			l.write("README.md", "Set ATLAS_API_KEY.")
			return script(code)(l)
		}
	}
	sdkTool := func(body string) func(*lab) entry {
		return func(l *lab) entry {
			return commandEntry(l.pathIn("MCP_DOCTOR_TEST_PYTHON_SDK", "a Python that has the SDK"),
				l.write("atlas.py", "from mcp.server.fastmcp import FastMCP\napp = FastMCP()\n@app.tool()\ndef read(): "+body+"\napp.run()\n"))
		}
	}
	checkFaults(t, []fault{
		{name: "a spin in Node", flags: callRead, build: script(nodeTool("for (;;);")), want: "failed tools/call call-timeout", mentions: []string{"atlas.js:2 (tool)"}},
		{name: "a deadlock in Python", flags: callRead, build: python(pythonTool("import threading; threading.Event().wait()")),
			want: "failed tools/call call-timeout", mentions: []string{"atlas.py:3 (tool)"}},
		{name: "stuck at the start", flags: []string{"--timeout", "2s"}, build: python(pythonServer("import threading; threading.Event().wait()", true)),
			want: "failed initialize no-reply", mentions: []string{"atlas.py:3"}},
		{name: "a stray print", build: script(nodeServer(`console.log("ready");`)), want: "warning ready stdout-noise", mentions: []string{"printed at", "atlas.js:2"}},
		{name: "an exit without a word", build: python(pythonServer("sys.exit(3)", true)), want: "failed initialize exited-silently", mentions: []string{"atlas.py:3"}},
		{name: "a missing program behind other words", flags: callRead, build: python(pythonTool(`import subprocess; subprocess.run(["atlas-index", "--key=Fern7gully"])`)),
			want: "failed tools/call command-not-found", mentions: []string{"atlas-index"}},
		{name: "a swallowed error at the start", build: script(`require("net").connect(CLOSED, "127.0.0.1").on("error", () => process.exit(1));`),
			want: "failed initialize backend-unreachable", certainty: "suspected"},
		{name: "a refusal as an ordinary result", flags: callRead, build: served("401", `return (await fetch("URL")).text();`), want: "warning tools/call credentials-rejected"},
		{name: "a refusal for want of a key", flags: callRead, build: served("401", `process.env.ATLAS_API_KEY; await fetch("URL"); throw 1;`),
			want: "failed tools/call env-missing", mentions: []string{"ATLAS_API_KEY"}},
		{name: "a failed request on the side", flags: callRead, build: served("500", `await fetch("URL"); return "1 map: the harbour";`), want: "ok ready"},
		{name: "a failed request on the side of a failed one", flags: callRead, want: "failed tools/call backend-error", mentions: []string{"HTTP 429"},
			build: served("429", `await fetch("URL", {headers: {"x-api-key": "k"}}); await fetch("http://localhost:CLOSED");`)},
		{name: "a child with restricted permissions", flags: callRead, want: "ok ready", build: script(nodeTool(
			`const children = require("child_process"), words = [process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission", "-p", "42"];` +
				`await require("util").promisify(children.execFile)(process.execPath, words); return "1 map: " + children.execFileSync(process.execPath, words);`))},
		{name: "a function that is pickled", flags: callRead, want: "ok ready",
			build: python(pythonTool(`import pickle, socket; pickle.loads(pickle.dumps([open, sys.exit, socket.getaddrinfo])); return "1 map"`))},
		{name: "a search that finds nothing", flags: callRead, want: "failed tools/call call-failed",
			build: python(pythonTool(`import subprocess; subprocess.run(["grep", "harbour", "/dev/null"]); raise ValueError`))},
		{name: "a failure that may have been got round", flags: callRead, build: served("refused", `await fetch("URL").catch(() => {}); throw 1;`),
			want: "failed tools/call backend-unreachable", certainty: "suspected"},
		{name: "an empty result", flags: callRead, build: script(nodeTool(`return "[]";`)), want: "warning ready result-empty"},
		{name: "an address without its scheme", flags: callRead, build: with(script(nodeTool(`await fetch(process.env.ATLAS_URL);`)), "ATLAS_URL", "localhost:8000"),
			want: "failed tools/call setting-invalid", mentions: []string{"http:// at the start of ATLAS_URL"}},
		{name: "a scheme where a host is wanted", build: with(script(`console.error("Error: getaddrinfo ENOTFOUND https"); process.exit(1);`), "ATLAS_HOST", "https://atlas.example"),
			want: "failed initialize setting-invalid", mentions: []string{"remove https:// from ATLAS_HOST"}},
		{name: "a list of commands without a heading", build: script(`console.error("atlas 4\n\n  export   write maps\n  talk     answer a client"); process.exit(2);`),
			want: "failed initialize crashed", mentions: []string{"answer a client"}},
		{name: "a path of a URL in a parser's error", flags: callRead, build: script(nodeTool(`console.error("Error: invalid character '<' looking for beginning of value (/v1/maps/all)"); throw 1;`)),
			want: "failed tools/call call-failed"},
		{name: "a request that is forbidden without any key", flags: callRead, build: served("403", `await fetch("URL"); throw 1;`), want: "failed tools/call backend-error", mentions: []string{"forbids"}},
		{name: "an endpoint that is gone", flags: callRead, build: served("410", `await fetch("URL"); throw 1;`), want: "failed tools/call backend-error", mentions: []string{"update the server"}},
		{name: "a stored sign-in that is refused", flags: callRead, build: served("400", `await fetch("URL"); console.error("Error: the token is no longer valid"); throw 1;`),
			want: "failed tools/call credentials-rejected"},
		{name: "a redirect that is not followed", flags: callRead, build: served("301", `await fetch("URL", {redirect: "manual"}); throw 1;`),
			want: "failed tools/call backend-error", mentions: []string{"does not follow"}},
		{name: "a service that is connected and stuck", flags: callRead, build: served("stall", `await fetch("URL", {signal: AbortSignal.timeout(1500)});`),
			want: "failed tools/call backend-unreachable", mentions: []string{"takes the server's request"}},
		{name: "a failure after a good answer", flags: callRead, build: served("200", `await fetch("URL"); throw 1;`), want: "failed tools/call call-failed", mentions: []string{"does not fit what 127.0.0.1"}},
		{name: "a bug that is only logged", flags: callRead, build: script(nodeTool(`try { [][0].name } catch (error) { console.error(error); throw 1; }`)),
			want: "failed tools/call server-bug", mentions: []string{"atlas.js:2"}},
		{name: "a bug that the Python SDK hides", flags: []string{"--call", "read"}, build: sdkTool(`return {}["title"]`), want: "failed tools/call server-bug", mentions: []string{"KeyError", "atlas.py:4 (read)"}},
		{name: "an error that is raised on purpose", flags: []string{"--call", "read"}, build: sdkTool(`raise TypeError("give a map's name")`), want: "failed tools/call call-failed"},
		{name: "a variable that nothing reads", build: with(inPackage(nodeServer("process.env.ATLAS_API_KEY;")), "ATLAS_APIKEY", "Reed2marsh"),
			want: "warning ready env-missing", mentions: []string{"rename ATLAS_APIKEY to ATLAS_API_KEY"}},
		{name: "a variable for a library", build: with(inPackage(nodeServer("process.env.ATLAS_API_KEY;")), "ATLAS_TOKEN", "Reed2marsh"), want: "ok ready"},
		{name: "a subcommand in the usage", fixed: true, want: "failed initialize argument-missing",
			build: script(nodeServer(`if (!process.argv[2]) { console.error("Commands:\n  atlas http   over HTTP\n  atlas stdio  over stdin"); process.exit(1); }`))},
	})
}

func TestAnAddressWithASlashLostIsNamed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	server := commandEntry("node", l.write("atlas.js", nodeTool(`if (!process.env.ATLAS_URL.includes("//")) throw 1; return "1 map";`)))
	server.Env = map[string]string{"ATLAS_URL": "https:/atlas.example"}
	result, _ := l.diagnose(append([]string{l.config("mcp.json", map[string]entry{"atlas": server})}, callRead...)...)
	l.holds(result.Servers[0].Findings[0].Message, "ATLAS_URL starts with https:/ for https://")
}

func TestObservingKeepsTheUsersOwnPreloads(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	inNode := commandEntry("node", l.write("atlas.js", nodeTool(`return global.mine;`)))
	inNode.Env = map[string]string{"NODE_OPTIONS": "--require " + filepath.ToSlash(l.write("mine.js", `global.mine = "prepared";`))}
	inPython := python(pythonTool("return sys.mine"))(l)
	inPython.Env = map[string]string{"PYTHONPATH": filepath.Dir(l.write("mine/sitecustomize.py", `import sys; sys.mine = "prepared"`))}
	for _, server := range []entry{inNode, inPython} {
		l.expect(0, append([]string{l.config("mcp.json", map[string]entry{"atlas": server})}, callRead...), "prepared", "The server answered the call")
	}
}

func TestObservingIsLeftOutOfAHealthyCheckAndLeavesNoVariableDangling(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	options := l.path("options")
	script := l.write("atlas.js", nodeTool(`return "1 map";`)+fmt.Sprintf(`require("fs").writeFileSync(%q, process.env.NODE_OPTIONS || "");`, options))
	l.expect(0, []string{"--", "node", script})
	if l.read(options) != "" {
		t.Errorf("a plain check set NODE_OPTIONS to %s", l.read(options))
	}
	l.expect(0, append(callRead, "--", "node", script))
	survivor := exec.Command("node", "-e", "")
	survivor.Env = l.env.With("NODE_OPTIONS="+l.read(options), "MCP_DOCTOR_OBSERVE="+l.path("gone")).Vars
	if said, err := survivor.CombinedOutput(); err != nil || l.read(options) == "" {
		t.Errorf("a child that outlives the check fails: %v %s", err, said)
	}
}

func TestObservingSaysWhenItCouldNot(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server := python(pythonTool("1 / 0"), "-I")(l)
	l.expect(1, append([]string{l.config("mcp.json", map[string]entry{"atlas": server})}, callRead...), "could not watch")
}

func TestObservingThroughTheProxy(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	url := failingService(l, "refused")
	script := l.write("atlas.js", nodeTool(`await fetch("`+url+privatePath+`");`))
	l.feed(initializeLine("test")+"\n"+`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"read"}}`+"\n", "proxy", "--observe", "--", "node", script)
	l.expect(1, []string{"analyze"}, "backend-unreachable", strings.Split(url, "//")[1])
	l.must(filepath.WalkDir(l.home, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); path != script && strings.Contains(string(text), "Fern7gully") {
			t.Errorf("%s holds a URL's path", path)
		}
		return err
	}))
}

func TestObservingAGoServerThatHangs(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	source := l.write("atlas/main.go", "package main\n\nimport \"time\"\n\nfunc main() { time.Sleep(time.Hour) }\n")
	if said, err := exec.Command("go", "build", "-o", l.path("atlas/atlas"), source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	l.expect(1, []string{"--timeout", "2s", "--", l.path("atlas/atlas")}, "no-reply", "main.go:5")
}

var quietLog = log.New(io.Discard, "", 0)
