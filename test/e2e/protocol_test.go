package e2e

import (
	"strings"
	"testing"
)

const (
	helloWithout = `result=initialize:{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}`
	modernOnly   = `writes=initialize:{"jsonrpc":"2.0","id":$id,"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}}` + "\n"
	discovers    = `result=server/discover:{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
)

func speaks(version string) string {
	return `result=initialize:{"protocolVersion":"` + version + `","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
}

func lists(tools ...string) string {
	return `result=tools/list:{"tools":[` + strings.Join(tools, ",") + `]}`
}

func tool(name string) string { return `{"name":"` + name + `","inputSchema":{"type":"object"}}` }

var short = []string{"--timeout", "2s"}

func TestHealthyServers(t *testing.T) {
	checkFaults(t, []fault{
		{name: "plain", build: is(fake()), want: "ok ready"},
		{name: "alarming stderr", build: is(fake("stderr=Error: Cannot find module 'x'", "stderr=EADDRINUSE")), want: "ok ready"},
		{name: "slow before reading", build: is(fake("sleep=1500ms")), want: "ok ready"},
		{name: "slow after reading", hurried: true, build: is(fake("delays=initialize:2s")), want: "ok ready"},
		{name: "slow to list", build: is(fake("delays=tools/list:1500ms")), want: "ok ready"},
		{name: "listens and speaks stdio", build: is(fake("listen=0", "sleep=3s")), want: "ok ready"},
		{name: "sign-in link and slow", build: is(fake("stderr=For more, open https://example.com/authorize?client_id=7", "sleep=3s")), want: "ok ready"},
		{name: "dashboard and a long timer", hurried: true, build: nodeOnTimer(`require("http").createServer().listen(0, "127.0.0.1").unref()`), want: "ok ready"},
		{name: "sign-in link and a long timer", hurried: true, build: nodeOnTimer(`console.error("For more, sign in at https://example.com/login")`), want: "ok ready"},
		{name: "each newline comes late", want: "ok ready",
			build: node(`console.log = line => { process.stdout.write(line); setTimeout(() => process.stdout.write("\n"), 1200); };`)},
		{name: "pages", build: is(fake("pages=tools/list:4")), want: "ok ready"},
		{name: "oldest revision", build: is(fake(speaks("2024-11-05"))), want: "ok ready"},
		{name: "revision with batches", build: is(fake(speaks("2025-03-26"), `writes=tools/list:[$reply]`+"\n")), want: "warning ready tools-list-failed"},
		{name: "newest revision only", build: is(fake(modernOnly, discovers)), want: "ok ready"},
		{name: "CRLF and blank lines", build: is(fake("writes=initialize:\n$reply\r\n")), want: "ok ready"},
		{name: "its own requests", build: is(fake(`writes=initialize:{"jsonrpc":"2.0","id":$id,"method":"roots/list"}` + "\n$reply\n")), want: "ok ready"},
		{name: "dots in names", build: is(fake(lists(tool("files.read")))), want: "ok ready"},
		{name: "resources only", build: is(fake(strings.Replace(helloWithout, "{},", `{"resources":{}},`, 1), "refuses=tools/list:no")), want: "ok ready"},
		{name: "some stderr", build: is(fake("flood-stderr=40")), want: "ok ready"},
		{name: "child that ends with it", build: is(fake("child=sleep=200ms,exit=0")), want: "ok ready"},
	})
}

func TestStreamFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "banner", build: is(fake("stdout=Atlas 2.0\n")), want: "warning ready stdout-noise", mentions: []string{"Atlas 2.0"}},
		{name: "JSON log line", build: is(fake(`stdout={"level":30,"method":"GET","id":7}` + "\n")), want: "warning ready stdout-noise"},
		{name: "text before the reply", build: is(fake("stdout=starting... ")), want: "failed initialize stdout-noise", mentions: []string{"starting"}},
		{name: "text after the reply", build: is(fake("writes=tools/list:$reply done\n")), want: "failed tools/list stdout-noise", mentions: []string{"done"}},
		{name: "no newline", build: is(fake("writes=initialize:$reply")), want: "failed initialize reply-without-newline", certainty: "observed"},
		{name: "escaped newline", build: is(fake(`writes=initialize:$reply\n`)), want: "failed initialize reply-without-newline"},
		{name: "byte order mark", build: script("#!/bin/sh\nprintf '\\357\\273\\277'\nexec " + serverPath + "\n"), want: "failed initialize stdout-encoding"},
		{name: "writes frames", build: is(fake("writes=initialize:Content-Length: 99\r\n\r\n$reply")), want: "failed initialize wrong-framing"},
		{name: "expects frames", hurried: true, build: is(fake("framed")), want: "failed initialize wrong-framing", certainty: "confirmed"},
		{name: "pretty-printed", build: is(fake("writes=initialize:{\n  \"jsonrpc\": \"2.0\",\n  \"id\": $id,\n  \"result\": {}\n}\n")), want: "failed initialize wrong-framing"},
		{name: "stderr flood", build: is(fake("flood-stderr=600")), want: "warning ready stderr-flood"},
		{name: "stdout flood", build: is(fake("flood-stdout=3000")), want: "warning ready stdout-noise", mentions: []string{"3000 lines"}},
		{name: "python without flush", fixed: true, want: "failed initialize stdout-buffered", certainty: "confirmed", build: python(pythonServer("", false))},
		{name: "python that ignores variables", fixed: true, want: "failed initialize stdout-buffered", build: python(pythonServer("", false), "-I")},
		{name: "python with threads", fixed: true, want: "failed initialize stdout-buffered",
			build: python(pythonServer("import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()", false))},
		{name: "python with flush", want: "ok ready", build: python(pythonServer("", true))},
		{name: "python that is slow", want: "ok ready", build: python(pythonServer("time.sleep(1.5)", true))},
		{name: "python that reads to the end", want: "failed initialize stdout-buffered", certainty: "suspected",
			build: python(pythonServer("sys.stdin = sys.stdin.readlines()", true))},
		{name: "python in a legacy code page", fixed: true, want: "failed tools/list stdout-encoding", certainty: "confirmed", build: func(l *lab) entry {
			l.setenv("PYTHONIOENCODING=latin-1")
			return python(pythonServer("", true))(l)
		}},
		{name: "python with neither flush nor newline", want: "failed initialize stdout-buffered reply-without-newline",
			build: python(strings.Replace(pythonServer("", false), "flush=False", `end=""`, 1))},
		{name: "python that prints its reply as a dict", hurried: true, want: "failed initialize initialize-invalid", mentions: []string{"'jsonrpc'"},
			build: python(pythonServer("json.dumps = lambda reply, **_: reply", true))},
		{name: "python that also prints it as a dict", want: "warning ready stdout-noise",
			build: python(pythonServer("dumps = json.dumps\njson.dumps = lambda reply, **_: (print(reply, flush=True), time.sleep(1), dumps(reply))[2]", true))},
		{name: "perl without flush", fixed: true, want: "failed initialize stdout-buffered", certainty: "confirmed", build: interpreted("perl", "atlas.pl",
			`while (<STDIN>) { print qq({"jsonrpc":"2.0","id":$1,"result":`+helloAndTools+`}\n) if /"id":(\d+)/ }`)},
		{name: "ruby without flush", fixed: true, want: "failed initialize stdout-buffered", certainty: "confirmed", build: interpreted("ruby", "atlas.rb",
			`ARGF.each_line { |line| puts %({"jsonrpc":"2.0","id":#{$1},"result":`+helloAndTools+`}) if line =~ /"id":(\d+)/ } if __FILE__ == $0`)},
		{name: "piped through grep", fixed: true, want: "failed initialize stdout-buffered", build: func(l *lab) entry {
			l.linuxOnly()
			return commandEntry("sh", "-c", serverPath+" | grep jsonrpc")
		}},
	})
}

// helloAndTools is a result that serves for both requests.
const helloAndTools = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"},"tools":[{"name":"a","inputSchema":{"type":"object"}}]}`

func interpreted(command, file, script string, options ...string) func(*lab) entry {
	return func(l *lab) entry {
		return entry{Command: l.interpreter(command), Args: append(options, l.write(file, script))}
	}
}

func python(script string, options ...string) func(*lab) entry {
	return interpreted("python3", "atlas.py", script, options...)
}

// nodeOnTimer runs this code, and turns to stdin only after a timer that outlasts a hurried doctor's wait for a mere sign.
func nodeOnTimer(first string) func(*lab) entry {
	return func(l *lab) entry {
		l.linuxOnly()
		return node(first + `; if (!global.woken) return setTimeout(() => { global.woken = true; delete require.cache[__filename]; require(__filename); }, 5000);`)(l)
	}
}

func TestProtocolFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "rejects", build: is(fake("refuses=initialize:licence expired")), want: "failed initialize initialize-rejected", mentions: []string{"licence expired"}},
		{name: "no version in serverInfo", want: "failed initialize initialize-invalid", mentions: []string{"serverInfo.version"},
			build: is(fake(`result=initialize:{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s"}}`))},
		{name: "wrong id", want: "failed initialize initialize-invalid", mentions: []string{"id 77"},
			build: is(fake(`writes=initialize:{"jsonrpc":"2.0","id":77,"result":{"protocolVersion":"2025-06-18"}}` + "\n"))},
		{name: "invented revision", build: is(fake(speaks("0.1.0"))), want: "failed initialize protocol-version", mentions: []string{"0.1.0"}},
		{name: "one revision, unnamed", build: is(fake("only=initialize:2025-03-26")), want: "failed initialize protocol-version",
			certainty: "confirmed", mentions: []string{"2025-03-26"}},
		{name: "newest revision, old client", client: "claude-desktop", build: is(fake(modernOnly, discovers)),
			want: "failed initialize protocol-version", certainty: "confirmed", mentions: []string{"2026-07-28"}},
		{name: "dies on a probe", client: "copilot", file: ".mcp.json", build: is(fake("dies-on=server/discover")),
			want: "failed initialize discover-crash", certainty: "confirmed"},
		{name: "ignores a probe", client: "claude-code", file: ".mcp.json", build: is(fake("ignores=server/discover")), want: "ok ready"},
		{name: "would die on a probe", build: is(fake("dies-on=server/discover")), want: "ok ready"},
		{name: "answers a notification", want: "warning ready notification-answered",
			build: is(fake(`writes=notifications/initialized:{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"?"}}` + "\n"))},
		{name: "list fails", build: is(fake("refuses=tools/list:no database")), want: "failed tools/list tools-list-failed", mentions: []string{"no database"}},
		{name: "list needs the network", build: is(fake("refuses=tools/list:fetch failed")), want: "failed tools/list tools-list-failed", mentions: []string{"VPN"}},
		{name: "list is no list", build: is(fake(`result=tools/list:{"tools":null}`)), want: "failed tools/list tools-list-failed"},
		{name: "cursor repeats", build: is(fake(`result=tools/list:{"tools":[],"nextCursor":""}`)), want: "failed tools/list cursor-loop"},
		{name: "cursor never ends", build: is(fake("pages=tools/list:never")), want: "failed tools/list cursor-loop"},
		{name: "schema without type", build: is(fake(lists(tool("a"), `{"name":"route","inputSchema":{}}`))),
			want: "failed tools/list tool-schema-invalid", mentions: []string{"route"}},
		{name: "required is no list", build: is(fake(lists(`{"name":"a","inputSchema":{"type":"object","required":true}}`))), want: "failed tools/list tool-schema-invalid"},
		{name: "space in a name", build: is(fake(lists(tool("find route")))), want: "warning ready tool-name-invalid"},
		{name: "name used twice", build: is(fake(lists(tool("a"), tool("a")))), want: "warning ready tool-name-invalid"},
		{name: "empty list", build: is(fake(lists())), want: "warning ready no-tools"},
		{name: "tools undeclared", build: is(fake(helloWithout)), want: "warning ready no-tools"},
		{name: "second page unread", client: "roo", build: is(fake("pages=tools/list:2")), want: "warning ready tools-hidden"},
	})
}

func TestEndings(t *testing.T) {
	checkFaults(t, []fault{
		{name: "crash", build: is(fake("stderr=disk on fire", "exit=3")), want: "failed initialize crashed", mentions: []string{"disk on fire", "status 3"}},
		{name: "crash after a harmless error", build: is(fake("stderr=Error: Cannot find module 'fsevents'", "stderr=TypeError: x is not a function", "exit=1")),
			want: "failed initialize crashed"},
		{name: "crash with pipes held", build: is(fake("child=sleep=1h", "stderr=gone", "exit=1")), want: "failed initialize crashed"},
		{name: "crash on the notification", build: is(fake("dies-on=notifications/initialized")), want: "failed initialized crashed"},
		{name: "crash on the list", build: is(fake("dies-on=tools/list")), want: "failed tools/list crashed"},
		{name: "silent exit", build: is(fake("exit=0")), want: "failed initialize exited-silently"},
		{name: "error with status 0", build: is(fake("stderr=fatal: no database", "exit=0")), want: "failed initialize crashed"},
		{name: "hang", build: is(fake("sleep=1h")), flags: short, want: "failed initialize no-reply", mentions: []string{"idle"}},
		{name: "busy loop", build: is(fake("spin=1h")), flags: append(short, "--no-experiments"), want: "failed initialize no-reply", mentions: []string{"busy"}},
		{name: "list unanswered", build: is(fake("ignores=tools/list")), flags: short, want: "failed tools/list no-reply"},
		{name: "sign-in", hurried: true, build: is(fake("stderr=Open https://login.example.com/authorize?client_id=7", "sleep=1h")),
			want: "failed initialize http-auth", mentions: []string{"sign in"}},
		{name: "lingers", build: is(fake("lingers")), want: "warning ready ignores-eof"},
		{name: "orphan", build: is(fake("child=sleep=1h")), want: "warning ready leaves-orphans"},
		{name: "fails every other time", client: desktop, build: func(l *lab) entry { l.unixOnly(); return fake("alternates=" + l.path("ran")) }, want: "warning initialize intermittent"},
		{name: "complaint after a logged error", build: is(fake("stderr=Error: Cannot find module 'fsevents'", "stderr=wrong password", "exit=1")),
			want: "failed initialize credentials-rejected", mentions: []string{"wrong password"}},
		{name: "crash after a taken port", build: is(fake("stderr=port 80 is in use", "stderr=Error: out of cheese", "exit=1")), want: "failed initialize crashed"},
		{name: "constant in an error", build: is(fake("stderr=NameError: name 'MAX_TRIES' is not defined", "exit=1")), want: "failed initialize crashed"},
		{name: "fails once", build: func(l *lab) entry { return fake("first-fails=" + l.path("ran")) }, want: "warning initialize intermittent"},
	})
}
