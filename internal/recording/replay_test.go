package recording

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcp-doctor/internal/evidence"
)

const (
	header      = `{"format":"mcp-doctor-recording","version":1,"launch":{"argv":["server"]}}`
	initialize  = `"type":"message","from":"client","kind":"request","id":1,"method":"initialize","cut":true`
	hello       = `"type":"message","from":"server","kind":"result","id":1,"method":"initialize","cut":true`
	initialized = `"type":"message","from":"client","kind":"notification","method":"notifications/initialized","cut":true`
	list        = `"type":"message","from":"client","kind":"request","id":2,"method":"tools/list","cut":true`
	tools       = `"type":"message","from":"server","kind":"result","id":2,"method":"tools/list","tools":3,"cut":true`
	call        = `"type":"message","from":"client","kind":"request","id":3,"method":"tools/call","tool":"a","cut":true`
	answer      = `"type":"message","from":"server","kind":"result","id":3,"method":"tools/call","cut":true`
	probe       = `"type":"message","from":"client","kind":"request","id":0,"method":"server/discover","cut":true`
	refusal     = `"type":"message","from":"server","kind":"error","id":0,"method":"server/discover","code":-32601,"cut":true`
	eof         = `"type":"closed","from":"client"`
	term        = `"type":"signal","from":"client","detail":"SIGTERM"`
	exit0       = `"type":"exit","exit":{"code":0}`
	exit1       = `"type":"exit","exit":{"code":1}`
	// wait lets a minute pass.
	wait = `"type":"tick"`
)

func script(events ...string) string {
	text, ms := header+"\n", 0
	for _, event := range events {
		if ms++; event == wait {
			ms += 60000
		}
		text += fmt.Sprintf(`{"ms":%d,%s}`+"\n", ms, event)
	}
	return text
}

func TestEndings(t *testing.T) {
	for _, c := range []struct {
		name, want string
		events     []string
	}{
		{"an ordinary run", "ready ready", []string{initialize, hello, initialized, list, tools, eof, exit0}},
		{"a script that sends all at once", "ready ready", []string{initialize, initialized, list, eof, hello, tools, exit0}},
		{"a call comes first", "ready ready", []string{call, answer, eof, exit0}},
		{"no list of tools", "ready ready", []string{initialize, hello, initialized, call, answer, term, exit1}},
		{"a bad status after the client left", "ready ready", []string{initialize, hello, initialized, list, tools, eof, exit1}},
		{"the last reply is read after the exit", "ready ready", []string{initialize, hello, initialized, list, tools, call, exit0, answer}},
		{"killed when ready", "ready ready", []string{initialize, hello, initialized, list, tools}},
		{"the client leaves after a good reply", "gave-up initialized answered", []string{initialize, hello, wait, eof, exit0}},
		{"the client kills after a good reply", "gave-up initialized answered", []string{initialize, hello}},
		{"the client asks nothing", "gave-up initialize answered", []string{wait, eof, exit0}},
		{"the client does not fall back", "gave-up initialize answered", []string{probe, refusal, eof, exit0}},
		{"no reply to the probe", "gave-up initialize", []string{probe, eof, exit0}},
		{"no reply to a call that comes first", "gave-up initialize", []string{call, wait, eof, exit0}},
		{"no reply", "gave-up initialize", []string{initialize, wait, eof, exit1}},
		{"no reply to an impatient client", "gave-up initialize", []string{initialize, eof, exit0}},
		{"a reply that is too late", "gave-up initialize", []string{initialize, wait, eof, wait, hello, exit0}},
		{"a reply that the end of stdin releases", "gave-up initialize held", []string{initialize, wait, eof, hello, exit0}},
		{"no tools", "gave-up tools/list", []string{initialize, hello, initialized, list, wait, term, exit1}},
		{"a crash", "exited initialize", []string{initialize, exit1}},
		{"a crash under a script", "exited initialize", []string{initialize, eof, exit1}},
		{"a crash during a call", "exited tools/call", []string{initialize, hello, initialized, list, tools, call, exit1}},
		{"a reply without a newline", "gave-up initialize unended", []string{initialize,
			`"type":"partial","from":"server","unended":true,"body":"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}"`, wait}},
		{"a later release's event", "ready ready", []string{call, `"type":"weather","sky":"blue"`, answer}},
	} {
		r, err := Read(strings.NewReader(script(c.events...)), func(Header) time.Duration { return 0 })
		if err != nil {
			t.Fatal(err)
		}
		trace := r.Trace
		got := fmt.Sprint(trace.End, " ", trace.Stage)
		for word, holds := range map[string]bool{" answered": trace.Answered && trace.End == evidence.EndGaveUp, " held": trace.Stdout.Held, " unended": trace.Stdout.UnendedReply} {
			if holds {
				got += word
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestARunningProxyIsNotJudgedYet(t *testing.T) {
	r, err := Read(strings.NewReader(script(initialize)), func(Header) time.Duration { return time.Second })
	if err != nil || r.Trace.End != "" || len(r.Alerts) > 0 {
		t.Errorf("got %v, %+v", err, r)
	}
}

func TestAKilledProxysRefusedProbeIsQuoted(t *testing.T) {
	r, err := Read(strings.NewReader(script(probe, refusal)), func(Header) time.Duration { return 0 })
	if err != nil || len(r.Alerts) != 1 || r.Alerts[0].Subject != "server/discover" {
		t.Errorf("got %v, %+v", err, r)
	}
}

func TestARecordingCutAnywhereOpens(t *testing.T) {
	text := script(initialize, hello, initialized, list, tools, call, answer, eof, exit0)
	for size := len(header); size <= len(text); size++ {
		if r, err := Read(strings.NewReader(text[:size]), func(Header) time.Duration { return 0 }); err != nil || r.Unread > 1 {
			t.Fatalf("cut at %d: %v", size, err)
		}
	}
}

func TestBadHeaders(t *testing.T) {
	for text, want := range map[string]string{
		"":          "not a recording",
		header[:50]: "damaged",
		strings.Replace(header, `"version":1`, `"version":2`, 1): "use a newer one",
		strings.Replace(header, `["server"]`, `[]`, 1):           "lacks",
	} {
		if _, err := Read(strings.NewReader(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestWhatHasLongBeenOpenInALiveRecordingIsJudged(t *testing.T) {
	live := func(events ...string) evidence.Trace {
		r, err := Read(strings.NewReader(script(events...)), func(Header) time.Duration { return 35 * time.Second })
		if err != nil {
			t.Fatal(err)
		}
		return r.Trace
	}
	if trace := live(initialize); trace.End != evidence.EndTimeout {
		t.Errorf("a start: %+v", trace)
	}
	if trace := live(initialize, hello, initialized, list, tools, call); len(trace.Calls) != 1 || !trace.Calls[0].Open {
		t.Errorf("a call: %+v", trace)
	}
	if trace := live(initialize, hello, initialized, list, tools, call, answer); len(trace.Calls) != 0 {
		t.Errorf("an answered call: %+v", trace)
	}
}

func TestFailuresBeyondTheLimitAreCounted(t *testing.T) {
	const gap, flag = `"type":"gap"`, `"type":"flag","flag":"ERROR"`
	r, err := Read(strings.NewReader(script(initialize, hello, initialized, list, tools, flag, gap, flag, flag)), func(Header) time.Duration { return 0 })
	if err != nil || r.Trace.Unrecorded != 2 {
		t.Errorf("got %v, %+v", err, r.Trace)
	}
}
