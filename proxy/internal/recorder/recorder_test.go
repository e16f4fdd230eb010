package recorder

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

var secret = "k7Qz" + "Vw93LmXc" + "20pRt5Yb" + "hN41"

func testHeader() recording.Header {
	return recording.Header{PID: 1, Launch: evidence.Launch{Argv: []string{"server"}, Env: []string{"NOTES_KEY=" + secret}}}
}

func testOptions(t *testing.T) Options {
	secrets := redact.New()
	secrets.LearnInherited(testHeader().Launch.Env)
	return Options{Dir: t.TempDir(), Server: "notes", MaxBody: recording.DefaultMaxBody, MaxLog: recording.DefaultMaxLog, Secrets: secrets,
		Settings: transcript.Settings{Slow: wire.Span(time.Hour)}, Describe: testHeader, Warn: func(err error) { t.Error(err) }}
}

type logs struct {
	Outcome
	log, jsonl string
	events     []recording.Event
}

func finish(t *testing.T, r *Recorder) logs {
	t.Helper()
	l := logs{Outcome: r.Finish(evidence.Shutdown{})}
	log, _ := os.ReadFile(l.Log)
	jsonl, _ := os.ReadFile(strings.TrimSuffix(l.Log, ".log") + ".jsonl")
	l.log, l.jsonl = string(log), string(jsonl)
	_, rest, _ := strings.Cut(l.jsonl, "\n")
	for line := range strings.Lines(rest) {
		e := recording.Event{Extra: &recording.Extra{}}
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		l.events = append(l.events, e)
	}
	return l
}

func (l logs) count(kind wire.Type) (events, bodies int) {
	for _, e := range l.events {
		if e.Type == kind {
			if events++; e.Body != "" {
				bodies++
			}
		}
	}
	return events, bodies
}

func (l logs) read(t *testing.T) *recording.Recording {
	t.Helper()
	r, err := recording.Read(strings.NewReader(l.jsonl), func(recording.Header) time.Duration { return 0 })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func say(r *Recorder, stream wire.Stream, format string, args ...any) {
	r.Tap(stream, fmt.Appendf(nil, format+"\n", args...))
}

func calls(r *Recorder, n int, text string) {
	for i := range n {
		say(r, wire.Stdin, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo"}}`, i)
		say(r, wire.Stdout, `{"jsonrpc":"2.0","id":%d,"result":{"text":%q}}`, i, text)
	}
}

// stalled records while the writer cannot begin.
func stalled(t *testing.T, work func(*Recorder)) logs {
	options, resume := testOptions(t), make(chan struct{})
	options.Describe = func() recording.Header {
		<-resume
		return testHeader()
	}
	r := Start(options)
	work(r)
	for range 2 { // once the parser has made room for these, it has passed on all that came before
		r.Tap(wire.Stdin, []byte(strings.Repeat(" ", inboxLimit)))
	}
	r.Tap(wire.Stdin, []byte(" "))
	close(resume)
	return finish(t, r)
}

func TestThreeThousandCallsSurviveAStalledDisk(t *testing.T) {
	l := stalled(t, func(r *Recorder) { calls(r, 3000, strings.Repeat("x", 64)) })
	if events, bodies := l.count(wire.Said); events != 6000 || bodies != 6000 || l.Profile.Dropped != (transcript.Dropped{}) {
		t.Errorf("%d messages, %d bodies, dropped %+v", events, bodies, l.Profile.Dropped)
	}
}

func TestBodiesAreDroppedBeforeEvents(t *testing.T) {
	l := stalled(t, func(r *Recorder) { calls(r, 3000, strings.Repeat("x ", 1000)) })
	if events, bodies := l.count(wire.Said); events != 6000 || bodies == 6000 || l.Profile.Dropped != (transcript.Dropped{Bodies: 6000 - bodies}) {
		t.Errorf("%d messages, %d bodies, dropped %+v", events, bodies, l.Profile.Dropped)
	}
}

func TestDroppedEventsAreCountedAndFlagsKept(t *testing.T) {
	l := stalled(t, func(r *Recorder) {
		calls(r, 9000, "x")
		say(r, wire.Stdout, "stray")
		say(r, wire.Stderr, "last words")
	})
	events, _ := l.count(wire.Said)
	if events == 18000 || l.Profile.Dropped.Events != 18001-events || l.Profile.Overall.Answered != 9000 {
		t.Errorf("%d messages, profile %+v", events, l.Profile)
	}
	for _, want := range []string{"!! NOISE", "last words", "events were dropped here"} {
		if !strings.Contains(l.log, want) {
			t.Errorf("the log lacks %q", want)
		}
	}
}

func TestTheHandshakeSurvivesAFlood(t *testing.T) {
	play := func(r *Recorder) {
		for range queueRoom / entrySize {
			say(r, wire.Stderr, "loading")
		}
		say(r, wire.Stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		say(r, wire.Stdout, `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}}`)
	}
	options := testOptions(t)
	options.MaxLog = 20 << 10
	small := Start(options)
	play(small)
	for name, l := range map[string]logs{"a small log": finish(t, small), "a stalled disk": stalled(t, play)} {
		if trace := l.read(t).Trace; trace.End != evidence.EndReady || trace.Tools.Count != 1 || l.Profile.Dropped.Events == 0 {
			t.Errorf("%s: %s with %d tools, dropped %+v", name, trace.End, trace.Tools.Count, l.Profile.Dropped)
		}
	}
}

func TestOnlyAnIntroductionIsKeptWholeAmongTheFirstLines(t *testing.T) {
	params := `"params":{"note":"` + strings.Repeat("word ", 20000) + `"}`
	for members, whole := range map[string]bool{
		`"method":"initialize",` + params: true,
		params + `,"method":"initialize"`: true,
		`"method":"tools/call",` + params: false,
	} {
		r := Start(testOptions(t))
		for piece := range slices.Chunk([]byte(`{"jsonrpc":"2.0","id":1,`+members+"}\n"), 4096) {
			r.Tap(wire.Stdin, piece)
		}
		if first := finish(t, r).events[0]; first.Cut == whole {
			t.Errorf("%.30s: %d of %d bytes were kept", members, len(first.Body), first.Size)
		}
	}
}

func TestOneRunIsBounded(t *testing.T) {
	options := testOptions(t)
	options.MaxLog = 200 << 10
	r := Start(options)
	calls(r, 2000, "x")
	for range 2000 {
		say(r, wire.Stdout, "stray")
	}
	say(r, wire.Stderr, "last words")
	l := finish(t, r)
	if size := len(l.log) + len(l.jsonl); size > options.MaxLog+4<<10 || !strings.Contains(l.log, "last words") {
		t.Errorf("%d bytes, ending in %s", size, l.log[len(l.log)-600:])
	}
	if p := l.read(t).Profile; p.Overall.Answered != 2000 || p.Flags[transcript.Noise] != 2000 || p.Dropped.Bodies == 0 || p.Dropped.Events == 0 {
		t.Errorf("got %+v", p)
	}
}

func TestNoPieceOfASecretIsLogged(t *testing.T) {
	options := testOptions(t)
	options.MaxBody = 200
	r := Start(options)
	token := "gh" + "p_" + strings.Repeat("Zx81", 9)
	for _, at := range []int{100, 200 + margin} { // across the limit, and across the end of what is kept
		for shift := range 100 {
			say(r, wire.Stdout, `{"id":1,"result":"%s %s %s and more"}`, strings.Repeat(".", at-shift+40), secret, token)
		}
	}
	say(r, wire.Stdin, `{"jsonrpc":"2.0","id":%[1]q,"method":"tools/call","params":{"name":%[1]q}}`, secret)
	say(r, wire.Stdout, `{"jsonrpc":"2.0","id":%[1]q,"error":{"code":1,"message":"bad key %[1]s"}}`, secret)
	r.Tap(wire.Stderr, []byte("key "+secret[:10]))
	say(r, wire.Stderr, "%s", secret[10:])
	say(r, wire.Stdout, "%s", strings.Join(strings.Split("key "+secret, ""), "\x00"))
	l := finish(t, r)
	profile, _ := json.Marshal(l.Profile)
	all := strings.NewReplacer(`\x00`, "", `\u0000`, "").Replace(l.log + l.jsonl + string(profile))
	for _, piece := range []string{secret[:5], secret[len(secret)-5:], token[:8]} {
		if at := strings.Index(all, piece); at >= 0 {
			t.Errorf("%q is in: %s", piece, all[max(at-80, 0):at+20])
		}
	}
}

func TestTextStaysOnItsLineAndBytesSurvive(t *testing.T) {
	r := Start(testOptions(t))
	say(r, wire.Stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a\nb\u001b[2J"}}`)
	say(r, wire.Stdout, "caf\xe9 \x1b]0;title\a")
	l := finish(t, r)
	if strings.ContainsAny(l.log+l.jsonl, "\x1b\a") || !strings.Contains(l.log, `UNANSWERED a\nb id 1`) {
		t.Errorf("got %q", l.log)
	}
	if noise := l.read(t).Trace.Stdout.Noise; len(noise) != 1 || !strings.HasPrefix(noise[0], "caf") || !strings.HasPrefix(string(l.events[1].Bytes), "caf\xe9 ") {
		t.Errorf("got %q", noise)
	}
}

func TestABatchIsMatched(t *testing.T) {
	r := Start(testOptions(t))
	say(r, wire.Stdin, `[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}},{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"b"}}]`)
	say(r, wire.Stdout, `[{"jsonrpc":"2.0","id":2,"result":{"isError":true}},{"jsonrpc":"2.0","id":1,"result":{}}]`)
	if got := finish(t, r).read(t); len(got.Alerts) != 1 || got.Alerts[0].Subject != "b" || got.Trace.End != evidence.EndReady {
		t.Errorf("got %+v, %s", got.Alerts, got.Trace.End)
	}
}

func TestAReplyMayComeBeforeItsRequestsNewline(t *testing.T) {
	for asks, answers := range map[wire.Stream]wire.Stream{wire.Stdin: wire.Stdout, wire.Stdout: wire.Stdin} {
		r := Start(testOptions(t))
		r.Tap(asks, []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
		say(r, answers, `{"jsonrpc":"2.0","id":1,"result":{}}`)
		say(r, asks, "")
		l := finish(t, r)
		if messages, _ := l.count(wire.Said); messages != 2 || l.events[1].Method != "ping" || len(l.read(t).Alerts) > 0 {
			t.Errorf("stream %d asks: %s", asks, l.log)
		}
	}
}

func TestAToolListOfAnySizeIsCounted(t *testing.T) {
	for _, tools := range []int{500, 40000} {
		r := Start(testOptions(t))
		say(r, wire.Stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		say(r, wire.Stdout, `{"jsonrpc":"2.0","id":1,"result":{"tools":[%s{"name":"bad"}]}}`, strings.Repeat(`{"name":"t","inputSchema":{"type":"object"}},`, tools-1))
		trace := finish(t, r).read(t).Trace
		if checked := len(trace.Tools.BadSchemas) == 1; trace.End != evidence.EndReady || trace.Tools.Count != tools || checked != (tools == 500) || trace.Stdout.NoiseLines > 0 {
			t.Errorf("%d tools: %s with %d, checked %v", tools, trace.End, trace.Tools.Count, checked)
		}
	}
}

func TestMasksInAToolListAreNoFault(t *testing.T) {
	r := Start(testOptions(t))
	for page, cursor := range []string{`"` + secret + `"`, `"` + secret + `"`, "null"} {
		say(r, wire.Stdin, `{"jsonrpc":"2.0","id":%d,"method":"tools/list","params":{"cursor":%s}}`, page, []string{"null", `"a"`, `"b"`}[page])
		say(r, wire.Stdout, `{"jsonrpc":"2.0","id":%d,"result":{"tools":[{"name":"read-%s","inputSchema":{"type":"object"}}],"nextCursor":%s}}`, page, secret, cursor)
	}
	if trace := finish(t, r).read(t).Trace; trace.End != evidence.EndReady || trace.Tools.Count != 3 || len(trace.Tools.BadNames) > 0 {
		t.Errorf("got %s, %+v", trace.End, trace.Tools)
	}
}

func TestARunPrunesItsFolder(t *testing.T) {
	options := testOptions(t)
	for i := range maxRuns + 5 {
		if err := os.WriteFile(filepath.Join(options.Dir, fmt.Sprintf("mcp-20200101-000000.000-notes-%d.jsonl", i)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	l := finish(t, Start(options))
	if found := List(options.Dir); len(found) != maxRuns || found[0] != strings.TrimSuffix(l.Log, "log")+"jsonl" {
		t.Errorf("%d runs, the newest being %s", len(found), found[0])
	}
}

func TestPruneRemovesOnlyOurOldest(t *testing.T) {
	dir := t.TempDir()
	names := []string{"mcp-server-notes.log", "notes.jsonl"}
	for i := range 4 {
		stem := fmt.Sprintf("mcp-20260101-00000%d.000-notes-7", i)
		names = append(names, stem+".log", stem+".jsonl")
	}
	for i, name := range names {
		path, written := filepath.Join(dir, name), time.Now().Add(time.Duration(i-100)*time.Hour)
		if err := os.WriteFile(path, make([]byte, 100), 0o600); err != nil || os.Chtimes(path, written, written) != nil {
			t.Fatal(err)
		}
	}
	prune(dir, 450, "mcp-20260101-000000.000-notes-7")
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); (err != nil) != strings.Contains(name, "000001.") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if found := List(dir, dir); len(found) != 3 || !strings.Contains(found[0], "000003.") {
		t.Errorf("got %v", found)
	}
}
