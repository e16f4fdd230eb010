// Package transcript follows one conversation and sums it up as a trace. It only listens, so a live
// launch and a recording of a real client are judged by the same code.
package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
)

// Method names that decide the stage.
const (
	Discover    = "server/discover"
	Initialize  = "initialize"
	Initialized = "notifications/initialized"
	ListTools   = "tools/list"
)

// ModernVersion is the first revision without a handshake.
const ModernVersion = "2026-07-28"

// LegacyVersions are the revisions that open with initialize, newest first.
func LegacyVersions() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

const maxEvents = 80

// Transcript is not safe for concurrent use. Times count from the start of the launch.
type Transcript struct {
	trace      evidence.Trace
	stageStart time.Duration
	// awaited is the open request that the stage depends on.
	awaited *Message
	// probe is a server/discover that may yet be answered, although initialize followed it.
	probe *Message
	// others are the ids of the client's remaining open requests.
	others   map[string]bool
	notified bool
	refused  bool
	cursors  map[string]bool
	next     *string
	names    map[string]bool
	changed  bool
	stdout   stdoutState
	stderr   stderrState
}

// New starts a transcript at the first stage after spawn or connect.
func New() *Transcript {
	return &Transcript{trace: evidence.Trace{Stage: evidence.StageInitialize}, others: map[string]bool{}}
}

// Started records how long spawn or connect took.
func (t *Transcript) Started(at time.Duration, stage evidence.Stage) {
	t.trace.Timings = append(t.trace.Timings, evidence.Timing{Stage: stage, Took: evidence.Ms(at)})
	t.stageStart = at
}

// Note adds a line to the timeline. Its end is kept in preference to its middle.
func (t *Transcript) Note(at time.Duration, from, what string) {
	if len(t.trace.Timeline) == maxEvents {
		t.trace.Timeline[maxEvents/2-1].What = "(events left out)"
		t.trace.Timeline = slices.Delete(t.trace.Timeline, maxEvents/2, maxEvents/2+1)
	}
	t.trace.Timeline = append(t.trace.Timeline, evidence.Event{At: evidence.Ms(at), From: from, What: clip(what, maxKept)})
}

func (t *Transcript) enter(at time.Duration, stage evidence.Stage) {
	if !stage.After(t.trace.Stage) {
		return
	}
	t.trace.Timings = append(t.trace.Timings, evidence.Timing{Stage: t.trace.Stage, Took: evidence.Ms(at - t.stageStart)})
	t.trace.Stage, t.stageStart = stage, at
}

// End records why the conversation ended. The first ending stands.
func (t *Transcript) End(at time.Duration, end evidence.Ending) {
	if t.trace.End != "" {
		return
	}
	t.trace.End, t.trace.Took = end, evidence.Ms(at)
	t.trace.Answered = t.awaited == nil && t.trace.Hello != nil
	if end == evidence.EndReady {
		t.enter(at, evidence.StageReady)
	} else {
		t.trace.Timings = append(t.trace.Timings, evidence.Timing{Stage: t.trace.Stage, Took: evidence.Ms(at - t.stageStart)})
	}
}

// Sent records one line that the client wrote.
func (t *Transcript) Sent(at time.Duration, line []byte) {
	for _, m := range parse(line) {
		t.Note(at, "client", m.summary())
		if t.trace.End != "" && m.isRequest() && len(t.others) < maxTools {
			t.others[string(m.ID)] = true
		} else if t.trace.End == "" {
			t.sent(at, m)
		}
	}
}

func (t *Transcript) sent(at time.Duration, m Message) {
	var params struct {
		ProtocolVersion string
		Cursor          *string
	}
	_ = json.Unmarshal(m.Params, &params)
	switch {
	case m.Method == "":
	case !m.isRequest():
		t.notified = true
	case m.Method == Discover && t.trace.Hello == nil:
		t.awaited, t.probe, t.trace.Probed = &m, &m, true
	case m.Method == Initialize:
		t.awaited, t.trace.Offered = &m, params.ProtocolVersion
	case m.Method == ListTools && (t.awaited == nil || t.awaited.Method != ListTools):
		t.enter(at, evidence.StageToolsList)
		if params.Cursor == nil {
			t.trace.Tools, t.cursors, t.names, t.changed = evidence.Tools{}, map[string]bool{}, map[string]bool{}, false
		}
		t.awaited = &m
	case len(t.others) < maxTools:
		t.others[string(m.ID)] = true
	}
}

// Received records one message that the server wrote, and returns any requests in it.
// It reports false if the text is not JSON-RPC.
func (t *Transcript) Received(at time.Duration, line []byte) (requests []Message, ok bool) {
	messages := parse(line)
	for _, m := range messages {
		t.Note(at, "server", m.summary())
		switch {
		case m.isRequest():
			requests = append(requests, m)
		case m.Method != "":
			t.changed = t.changed || m.Method == "notifications/tools/list_changed"
		default:
			t.reply(at, m)
		}
	}
	return requests, len(messages) > 0
}

func (t *Transcript) reply(at time.Duration, m Message) {
	switch {
	case t.probe != nil && m.answers(t.probe):
		if t.awaited == t.probe {
			t.awaited = nil
		}
		t.probe = nil
		t.discovered(m)
	case t.awaited != nil && (m.answers(t.awaited) || !m.hasID() && m.Error != nil && !t.notified):
		method := t.awaited.Method
		t.awaited, t.refused = nil, m.Error != nil
		if t.trace.End == "" && method != Discover {
			t.answered(at, method, m)
		}
	case t.others[string(m.ID)]:
		delete(t.others, string(m.ID))
	case !m.hasID() && t.notified:
		t.trace.Unasked = clip(string(m.raw), maxKept)
	case t.awaited != nil && t.trace.End == "" && (m.Result != nil || m.hasID()) && t.resembles(m):
		t.trace.Invalid = fmt.Sprintf("the reply has the id %s, but the request had %s", cmp.Or(clip(string(m.ID), 200), "missing"), t.awaited.ID)
		t.End(at, evidence.EndRefused)
	}
}

// resembles reports whether a reply with the wrong id is plainly meant for the awaited request.
func (t *Transcript) resembles(m Message) bool {
	var result struct{ ProtocolVersion, Tools json.RawMessage }
	_ = json.Unmarshal(m.Result, &result)
	if t.awaited.Method == ListTools {
		return result.Tools != nil
	}
	return result.ProtocolVersion != nil && t.trace.Hello == nil
}

func (t *Transcript) answered(at time.Duration, method string, m Message) {
	switch {
	case m.Error != nil && method == ListTools && !t.DeclaresTools():
		t.End(at, evidence.EndReady) // a server without tools may refuse the question
		return
	case m.Error != nil:
		t.trace.Error = m.rpcError()
	case m.Version != "2.0":
		t.trace.Invalid = `the reply lacks "jsonrpc": "2.0"`
	case method == Initialize:
		t.trace.Invalid = t.hello(m.Result)
	default:
		t.trace.Invalid = t.page(m.Result)
	}
	if t.trace.Error != nil || t.trace.Invalid != "" || t.trace.Tools.Loop != "" {
		t.End(at, evidence.EndRefused)
	} else if method == Initialize {
		if !Accepts(t.trace.Offered, t.trace.Hello.Protocol) {
			t.End(at, evidence.EndRefused)
			return
		}
		t.enter(at, evidence.StageInitialized)
	}
}

// Accepts reports whether a client that offered one revision can go on with the server's choice.
// Every SDK takes its own revision and the older ones, which began with a draft.
func Accepts(offered, chosen string) bool {
	return chosen == offered || chosen == "2024-10-07" || slices.Contains(LegacyVersions(), chosen) && chosen < offered
}

// Waiting reports whether the request that the stage depends on is still open.
func (t *Transcript) Waiting() bool { return t.awaited != nil }

// Succeeded reports whether that request has been answered with a result, even after the end.
func (t *Transcript) Succeeded() bool { return t.awaited == nil && !t.refused }

// Ending is empty until the conversation has ended.
func (t *Transcript) Ending() evidence.Ending { return t.trace.End }

// Stage is where the conversation stands.
func (t *Transcript) Stage() evidence.Stage { return t.trace.Stage }

// Hello is nil until the server has introduced itself.
func (t *Transcript) Hello() *evidence.Hello { return t.trace.Hello }

// DeclaresTools is false only when the server has introduced itself without that capability.
func (t *Transcript) DeclaresTools() bool {
	return t.trace.Hello == nil || slices.Contains(t.trace.Hello.Capabilities, "tools")
}

// NextCursor is nil after the last page of tools.
func (t *Transcript) NextCursor() *string { return t.next }

// ToolCount is the number of tools listed so far.
func (t *Transcript) ToolCount() int { return t.trace.Tools.Count }

// ToolsChanged reports whether the server has announced other tools since they were last asked for.
func (t *Transcript) ToolsChanged() bool { return t.changed }

// Trace sums up the conversation so far.
func (t *Transcript) Trace() evidence.Trace {
	trace := t.trace
	trace.Timeline, trace.Stdout.Noise = slices.Clone(trace.Timeline), slices.Clone(trace.Stdout.Noise)
	trace.Stderr, trace.StderrBytes = t.stderr.lines(), t.stderr.total
	trace.Stdout.Unended = clip(string(t.stdout.line), maxKept)
	return trace
}
