package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"mcp-doctor/doctor/demo"
)

const toolsWithSchemas = `{"tools":[
{"name":"add","inputSchema":{"type":"object","properties":{"text":{"type":"string"},"key":{"type":"string"}}}},
{"name":"find","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}},
{"name":"count","inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"n":{"type":"integer"},"to":{"pattern":"^(?!x)"}},"required":["n"]}}]}`

func textResult(text string, failed bool) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"content":[{"type":"text","text":%s}],"isError":%v}`, quoted, failed)
}

// toolServer is the fake server's habit of having tools, which all behave as "KIND:text" says. It counts calls in ~/calls.
func toolServer(behaviour string) {
	kind, text, _ := strings.Cut(behaviour, ":")
	for lines := bufio.NewReaderSize(os.Stdin, 1<<20); ; {
		line, err := lines.ReadBytes('\n')
		var r demo.Request
		if err != nil || json.Unmarshal(line, &r) != nil {
			os.Exit(0)
		}
		reply := demo.Answer(r)
		switch r.Method {
		case "tools/list":
			reply = r.Reply(strings.ReplaceAll(toolsWithSchemas, "\n", ""))
		case "tools/call":
			home, _ := os.UserHomeDir()
			if log, err := os.OpenFile(home+"/calls", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
				_, _ = log.Write(line)
				log.Close()
			}
			reply = runTool(r, kind, text, string(line), lines)
		}
		if reply != "" {
			fmt.Println(reply)
		}
	}
}

var madeCalls int

func runTool(r demo.Request, kind, text, request string, input *bufio.Reader) string {
	switch kind {
	case "fails":
		return r.Reply(textResult(text, true))
	case "fails-from": // the calls from the first number up to the second, counted from 0
		var from, to int
		_, _ = fmt.Sscanf(text, "%d:%d", &from, &to)
		madeCalls++
		return r.Reply(textResult("401 Unauthorized: the token has expired", madeCalls > from && madeCalls <= to))
	case "echoes":
		return r.Reply(textResult("bad call: "+strings.NewReplacer(`"`, " ", ":", " ", "key", "").Replace(request), true))
	case "needs":
		return r.Reply(textResult("no such note", !strings.Contains(request, text)))
	case "returns":
		return r.Reply(text)
	case "writes":
		return strings.Replace(text, "$id", string(r.ID), 1)
	case "hangs":
		return ""
	case "dials":
		if service, err := net.Dial("tcp", text); err == nil {
			_, _ = service.Read(make([]byte, 1))
		}
	case "dies":
		die(1, text)
	case "prints":
		fmt.Print(text)
	case "ends":
		fmt.Print(r.Reply(textResult("1 note", false)) + "\n" + text)
		return ""
	case "hides":
		fmt.Fprintln(os.Stderr, text)
		return r.Reply(textResult("Error calling tool", true))
	case "ignores":
		child := exec.Command(text)
		if _, err := child.StdoutPipe(); err == nil {
			_ = child.Run()
		}
	case "logs":
		fmt.Fprint(os.Stderr, strings.Repeat("still looking\n", 80_000))
	case "large":
		return r.Reply(textResult(strings.Repeat("milk ", 300_000), false))
	case "sleeps":
		time.Sleep(1500 * time.Millisecond)
	case "runs":
		child := exec.Command(text)
		child.Stdin = os.Stdin
		if err := child.Run(); err != nil {
			return r.Reply(textResult(err.Error(), true))
		}
	case "asks":
		fmt.Printf(`{"jsonrpc":"2.0","id":"q","method":%q}`+"\n", text)
		answer, _ := input.ReadString('\n')
		return r.Reply(textResult("done", !strings.Contains(answer, `"result"`)))
	}
	return r.Reply(textResult("1 note", false))
}

func tools(behaviour string) entry { return fake("tools=" + behaviour) }

func (l *lab) calls() int {
	text, _ := os.ReadFile(l.path("~/calls"))
	return strings.Count(string(text), "\n")
}

// offPath has a tool that runs a program which only the terminal finds.
func offPath(l *lab) entry {
	l.unixOnly()
	l.write("~/envs/work/bin/notes-grep", "#!/bin/sh\n")
	l.setenv("PATH=" + l.path("~/envs/work/bin") + ":" + l.env.Get("PATH"))
	return tools("runs:notes-grep")
}

func TestCallFaults(t *testing.T) {
	find, add, count := []string{"--call", "find"}, []string{"--call", "add"}, []string{"--call", "count"}
	checkFaults(t, []fault{
		{name: "works", flags: find, want: "ok ready", build: is(tools("works"))},
		{name: "asks for roots", flags: find, want: "ok ready", build: is(tools("asks:roots/list"))},
		{name: "asks a person", flags: find, want: "ok ready", build: is(tools("asks:elicitation/create"))},
		{name: "needs a model", flags: find, want: "warning tools/call call-failed", mentions: []string{"could not be checked"}, build: is(tools("asks:sampling/createMessage"))},
		{name: "an error", flags: add, want: "failed tools/call call-failed", mentions: []string{"add fails: the shelf is wobbly"}, build: is(tools("fails:the shelf is wobbly"))},
		{name: "an error without isError", flags: add, want: "warning tools/call env-missing", mentions: []string{"NOTES_KEY", "lacks isError"},
			build: is(tools("returns:" + textResult("Error: NOTES_KEY is not set", false)))},
		{name: "a note about errors", flags: add, want: "ok ready", build: is(tools("returns:" + textResult("Errors to avoid: NOTES_KEY is not set", false)))},
		{name: "no content", flags: add, want: "warning ready result-invalid", mentions: []string{"no content"}, build: is(tools(`returns:{"notes":["milk"]}`))},
		{name: "waits for a service", flags: append(add, "--timeout", "3s"), want: "failed tools/call call-timeout", mentions: []string{"waiting for 127.0.0.1:"},
			build: func(l *lab) entry { l.linuxOnly(); return tools("dials:127.0.0.1:" + l.holdPort()) }},
		{name: "the reason is in the error's data", flags: add, want: "failed tools/call env-missing", mentions: []string{"NOTES_KEY"},
			build: is(tools(`writes:{"jsonrpc":"2.0","id":$id,"error":{"code":-32603,"message":"Internal error","data":{"detail":"NOTES_KEY is not set"}}}`))},
		{name: "the reason is in structured content", flags: add, want: "failed tools/call env-missing",
			build: is(tools(`returns:{"isError":true,"content":[],"structuredContent":{"error":"NOTES_KEY is not set"}}`))},
		{name: "text after the reply", flags: add, want: "failed tools/call stdout-noise", mentions: []string{"its next reply"}, build: is(tools("ends:done..."))},
		{name: "a stray line ends the connection", client: "gemini", flags: add, want: "failed tools/call stdout-noise", build: is(tools("prints:working\n"))},
		{name: "an error in indented JSON", flags: add, want: "failed tools/call call-failed", mentions: []string{`add fails: { "shelf": "wobbly" }`}, build: is(tools("fails:{\n  \"shelf\": \"wobbly\"\n}"))},
		{name: "the reason is only logged", flags: add, want: "failed tools/call call-failed", mentions: []string{"the server logs: ", "wobbly"}, build: is(tools("hides:ERROR the shelf is wobbly"))},
		{name: "a child's output is not read", flags: append(add, "--timeout", "3s"), want: "failed tools/call call-timeout", mentions: []string{"fills a pipe"},
			build: func(l *lab) entry { l.linuxOnly(); return tools("ignores:yes") }},
		{name: "a variable", flags: add, want: "failed tools/call env-missing", mentions: []string{"NOTES_KEY"}, build: is(tools("fails:NOTES_KEY is not set"))},
		{name: "a crash", flags: add, want: "failed tools/call server-bug", mentions: []string{"out of cheese"}, build: is(tools("dies:panic: out of cheese"))},
		{name: "no reply", flags: append(add, "--timeout", "3s"), want: "failed tools/call call-timeout", mentions: []string{"idle"}, build: is(tools("hangs"))},
		{name: "text before the reply", flags: add, want: "failed tools/call stdout-noise", build: is(tools("prints:working..."))},
		{name: "a whole stray line", flags: add, want: "warning ready stdout-noise", build: is(tools("prints:working\n"))},
		{name: "unknown block", flags: add, want: "failed tools/call result-invalid", mentions: []string{`"json"`}, build: is(tools(`returns:{"content":[{"type":"json"}]}`))},
		{name: "text is no string", flags: add, want: "failed tools/call result-invalid", build: is(tools(`returns:{"content":[{"type":"text","text":{}}]}`))},
		{name: "structured content is a list", flags: add, want: "failed tools/call result-invalid", build: is(tools(`returns:{"content":[],"structuredContent":[3]}`))},
		{name: "not a number", flags: add, want: "failed tools/call result-invalid", mentions: []string{"NaN"}, build: is(tools(`returns:{"content":[],"structuredContent":{"n":NaN}}`))},
		{name: "quotes without escapes", flags: add, want: "failed tools/call result-invalid", mentions: []string{"not valid JSON"},
			build: is(tools(`writes:{"jsonrpc":"2.0","id":$id,"result":{"content":[{"type":"text","text":"a "b" c"}]}}`))},
		{name: "another id", flags: add, want: "failed tools/call result-invalid", mentions: []string{"the id 77"}, build: is(tools(`writes:{"jsonrpc":"2.0","id":77,"result":{"content":[]}}`))},
		{name: "schema met", flags: count, want: "ok ready", build: is(tools(`returns:{"content":[],"structuredContent":{"n":3}}`))},
		{name: "schema broken", flags: count, want: "failed tools/call result-invalid", mentions: []string{"n has the type"}, build: is(tools(`returns:{"content":[],"structuredContent":{"n":"3"}}`))},
		{name: "no structured content", flags: count, want: "failed tools/call result-invalid", build: is(tools("works"))},
		{name: "too large", client: desktop, flags: add, want: "failed tools/call result-too-large", build: is(tools("large"))},
		{name: "stderr is not drained", client: "gemini", flags: add, want: "failed tools/call stderr-flood", build: is(tools("logs"))},
		{name: "stderr is drained", client: desktop, flags: add, want: "ok ready", build: is(tools("logs"))},
		{name: "over the entry's limit", client: "roo", flags: find, want: "failed tools/call call-timeout", fixed: true, build: func(*lab) entry {
			server := tools("sleeps")
			server.Timeout = 1
			return server
		}},
		{name: "a child reads stdin", flags: add, want: "failed tools/call stdin-inherited", build: func(l *lab) entry { l.linuxOnly(); return tools("runs:cat") }},
		{name: "a program off the PATH", client: desktop, flags: find, want: "failed tools/call command-not-on-client-path", mentions: []string{"runs notes-grep", "the call works"}, fixed: true, build: offPath},
		{name: "dies soon after it is ready", want: "failed ready server-bug", mentions: []string{"out of cheese"}, build: is(fake("dies-after=600ms", "lingers"))},
		{name: "a list fails", want: "warning ready call-failed", mentions: []string{"resources/list"}, build: is(fake("refuses=resources/list:the shelf is wobbly",
			`result=initialize:{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"resources":{},"prompts":{}},"serverInfo":{"name":"n","version":"1"}}`))},
	})
}

func TestACallIsMadeOnlyAsOftenAsAllowed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		flags       string
		status      int
		least, most int
		says        string
	}{
		"a plain check":         {"", 0, 0, 0, "--call"},
		"with effects":          {"--call add", 1, 1, 1, "only once"},
		"with effects, --fix":   {"--call add --fix --dry-run", 1, 1, 1, "only once"},
		"with --yes":            {"--call add --yes", 1, 1, 1, "--repeat-calls"},
		"with --repeat-calls":   {"--call add --repeat-calls", 1, 3, 30, "confirmed"},
		"an unknown tool":       {"--call fnid", 2, 0, 0, "add, find, count"},
		"a wrong argument":      {`--call add --args {"text":7}`, 2, 0, 0, "text (string)"},
		"arguments not in JSON": {"--call add --args text=milk", 2, 0, 0, "JSON object"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			config := l.config("mcp.json", map[string]entry{"notes": offPath(l)})
			l.expect(test.status, append([]string{config, "--client", desktop}, strings.Fields(test.flags)...), test.says)
			if calls := l.calls(); calls < test.least || calls > test.most {
				t.Errorf("%d calls were made", calls)
			}
		})
	}
}

func TestACallGoesToOneServerAndShowsItsResult(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"notes": tools("works"), "other": tools("works")})
	l.expect(2, []string{config, "--call", "add"}, "--server")
	l.expect(0, []string{config, "--call", "add", "--server", "notes", "--report", "report.md"}, "1 note")
	if l.calls() != 1 || strings.Contains(l.read("report.md"), "1 note") {
		t.Errorf("%d calls, and the report is:\n%s", l.calls(), l.read("report.md"))
	}
}

func TestRemoteCalls(t *testing.T) {
	t.Parallel()
	for want, onCall := range map[string]func(http.ResponseWriter, demo.Request){
		"ok ready":                      func(w http.ResponseWriter, r demo.Request) { fmt.Fprint(w, r.Reply(textResult("1 note", false))) },
		"failed tools/call call-failed": func(w http.ResponseWriter, r demo.Request) { fmt.Fprint(w, r.Refuse(-32603, "wobbly")) },
		"tools/call http-not-mcp": func(w http.ResponseWriter, r demo.Request) {
			w.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(w, r.Reply(textResult("1 note", false)))
		},
		"tools/call http-auth":     func(w http.ResponseWriter, _ demo.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"tools/call http-rejected": func(w http.ResponseWriter, _ demo.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			var r demo.Request
			w.Header().Set("Content-Type", "application/json")
			switch {
			case json.NewDecoder(request.Body).Decode(&r) != nil:
				w.WriteHeader(http.StatusMethodNotAllowed)
			case r.ID == nil:
				w.WriteHeader(http.StatusAccepted)
			case r.Method == "tools/call":
				onCall(w, r)
			default:
				fmt.Fprint(w, demo.Answer(r))
			}
		}))
		result, _ := newLab(t).diagnose(server.URL+"/mcp", "--call", "find_notes")
		server.Close()
		if got := result.Servers[0]; !strings.HasSuffix(got.summary(), want) {
			t.Errorf("want %s, got %s: %+v", want, got.summary(), got.Findings)
		}
	}
}

// recordCalls uses a server through the proxy. A call is "TOOL ARGUMENTS"; with a reason, each is then cancelled.
func (l *lab) recordCalls(server, behaviour, reason string, calls ...string) string {
	lines := []string{initializeLine("notes-app"), initializedLine, listLine}
	for i, call := range calls {
		tool, arguments, _ := strings.Cut(call, " ")
		lines = append(lines, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, i+3, tool, arguments))
		if reason != "" {
			lines = append(lines, fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d,"reason":%q}}`, i+3, reason))
		}
	}
	command := l.command(proxied("--server "+server, "tools="+behaviour)...)
	command.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	l.finish(command)
	l.write("~/calls", "")
	path, _, _ := l.newest()
	return path
}

func TestARecordedArgumentStaysOutOfReports(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	path := l.recordCalls("notes", "echoes", "", `find {"text":"Robin Vale"}`, `find {"text":"Robin Vale"}`)
	l.expect(1, []string{"analyze", path, "--report", "analysis.md"}, "Robin Vale")
	l.expect(1, []string{"--replay", path, "--yes", "--report", "replay.md", "--", serverPath, "tools=echoes"}, "Robin Vale")
	for _, report := range []string{l.read("analysis.md"), l.read("replay.md")} {
		l.holds(report, "[argument]")
		l.forbid(report, "Robin")
	}
}

func TestAnalyzeJudgesCalls(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		behaviour, reason string
		calls             []string
		want              string
		says              []string
	}{
		"time-outs":            {"hangs", "Request timed out", []string{"find {}", "find {}", "find {}"}, "failed tools/call call-timeout", []string{"SLOW", "RETRY-STORM"}},
		"the user cancels":     {"hangs", "user pressed Escape", []string{"find {}"}, "ok ready", nil},
		"every call fails":     {"fails:the shelf is wobbly", "", []string{"find {}", "find {}"}, "failed tools/call call-failed", []string{"find: the shelf is wobbly"}},
		"a long error":         {"fails:wobbly " + strings.Repeat("shelf ", 2000), "", []string{"find {}"}, "failed tools/call call-failed", []string{"wobbly shelf"}},
		"one error among more": {"needs:milk", "", []string{"find {}", `find {"text":"milk"}`}, "ok ready", nil},
		"one beside others":    {"needs:milk", "", []string{"find {}", `add {"text":"milk"}`}, "ok ready", nil},
		"a crash":              {"dies:panic: out of cheese", "", []string{"find {}"}, "failed tools/call server-bug", []string{"out of cheese"}},
		"a destroyed reply":    {"prints:working...", "", []string{"find {}"}, "failed tools/call stdout-noise", []string{"destroys"}},
		"an invalid result":    {"works", "", []string{"count {}"}, "failed tools/call result-invalid", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.recordCalls("notes", test.behaviour, test.reason, test.calls...)
			result, out := l.diagnose("analyze")
			if got := result.Servers[0]; got.summary() != test.want {
				t.Fatalf("got %s: %+v", got.summary(), got.Findings)
			}
			l.expect(out.status, []string{"analyze"}, test.says...)
		})
	}
}

func TestBareAnalyzeSumsUpEachServer(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.recordCalls("mail", "works", "", "find {}")
	l.recordCalls("notes", "works", "", "find {}")
	l.recordCalls("mail", "fails:wobbly", "", "find {}")
	l.recordCalls("notes", "works", "", "find {}")
	if result, out := l.diagnose("analyze"); len(result.Servers) != 2 || result.Servers[1].Status != "failed" || out.status != 1 {
		t.Errorf("%v", out)
	}
	l.expect(1, []string{"analyze"}, "mail", "notes", "wobbly")
	l.expect(0, []string{"analyze", "--server", "notes"})
	l.expect(2, []string{"analyze", "--server", "nobody"}, "mail")
}

func TestReplay(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	secret, long := "Rk61"+"sYb3Fq07Md", strings.Repeat("bread ", 5000)
	recording := l.recordCalls("notes", "needs:milk", "", `add {"text":"milk"}`, `add {"text":"`+long+`"}`, `add {"api_key":"`+secret+`"}`, `add {"text":"`+long+long+long+`"}`)
	config := l.config("mcp.json", map[string]entry{"notes": tools("needs:milk"), "other": fake()})

	l.expect(2, []string{config, "--replay", recording}, "--yes")
	l.expect(1, []string{config, "--replay", recording, "--yes"}, "was masked", "were cut", "no such note")
	if sent := l.read("~/calls"); l.calls() != 1 || !strings.Contains(sent, long) {
		t.Errorf("%d calls were sent", l.calls())
	}
	l.config("mcp.json", map[string]entry{"notes": tools("works")})
	if _, out := l.diagnose(config, "--replay", recording, "--yes"); out.status != 0 || strings.Contains(out.stdout, "bread") || strings.Contains(out.stdout, "1 note") {
		t.Errorf("%v", out)
	}
}

func TestAReportLeadsWithTheFailedCall(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	secret := "Rk61" + "sYb3Fq07Md"
	l.recordCalls("notes", "echoes", "", `add {"api_key":"`+secret+`"}`)
	if _, log, jsonl := l.newest(); strings.Contains(log+jsonl, secret) {
		t.Errorf("an error that repeats a key is logged:\n%s", log)
	}
	l.recordCalls("notes", "fails:the shelf is wobbly", "", `add {"text":"my private diary"}`)
	l.expect(1, []string{"analyze", "--report", "recorded.md"})
	head, _, _ := strings.Cut(l.read("recorded.md"), "<details>")
	l.holds(head, "tools/call", "text (string)", "the shelf is wobbly", "notes-app 1")
	if strings.Contains(l.read("recorded.md"), "diary") {
		t.Error("the report holds an argument's value")
	}

	config := l.config("mcp.json", map[string]entry{"notes": tools("fails:wobbly")})
	l.expect(1, []string{config, "--call", "add", "--args", `{"text":"milk"}`, "--report", "typed.md"})
	l.expect(1, []string{"analyze", "typed.md"}, "wobbly")
	l.expect(1, []string{config, "--replay", "typed.md", "--yes"}, "milk")
	l.expect(2, []string{config, "--replay", "recorded.md", "--yes"}, "only its arguments' names")
}
