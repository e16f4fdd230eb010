// Package transcript sums up the events of one conversation, as a trace and as a profile. It only listens, so a
// live launch and a recording of a real client are judged by the same code.
package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

const maxEvents = 80

// Transcript is not safe for concurrent use.
type Transcript struct {
	// Tracker matches each reply to its request before the rest reads it.
	*Tracker
	trace      evidence.Trace
	stageStart wire.Span
	batches    wire.Unbatcher
	handshake
	parting
	calls
	catalogue
	stdout stdoutState
	stderr stderrState
}

// New starts a transcript at the first stage after spawn or connect. raise gets each flag.
func New(settings Settings, raise func(Alert)) *Transcript {
	return &Transcript{Tracker: NewTracker(settings, raise), trace: evidence.Trace{Stage: evidence.StageInitialize},
		calls: calls{pending: map[wire.ID]*toolCall{}, tallies: map[string]*callTally{}}, catalogue: catalogue{tools: map[string]Tool{}}}
}

// Take records the next event. A reply gets the method of its request, and a message of a batch its own body.
func (t *Transcript) Take(e *wire.Event) {
	t.last = max(t.last, e.At)
	t.skipBOM(e)
	if e.IsError && e.Reason == "" {
		e.Reason = clip.FirstLine(wire.ResultText(e.Body), maxGist)
	}
	t.Tracker.Take(e)
	switch e.Type {
	case wire.Said:
		t.batches.Take(e)
		t.message(e)
	case wire.Text, wire.Partial:
		if e.From == wire.Server {
			t.text(e)
		}
	case wire.Logged:
		t.logged(e)
	case wire.Started:
		t.begin(e.At, evidence.StageSpawn)
	case wire.Connected:
		t.begin(e.At, evidence.StageConnect)
	case wire.Failed:
		t.trace.StartError = cmp.Or(e.Detail, "unknown error")
	case wire.Closed, wire.Signalled:
		t.part(e)
	case wire.Exited:
		t.exited(e)
	case wire.Gap:
		t.gap = true
		clear(t.pending) // their replies may pass unseen
	}
}

func (t *Transcript) message(e *wire.Event) {
	switch {
	case e.From == wire.Client:
		t.followCall(e)
		t.sent(e)
	case e.Unended:
		t.text(e)
	default:
		t.checkLine(e)
		t.received(e)
		t.followCall(e)
	}
}

func ms(at wire.Span) evidence.Millis { return evidence.Ms(time.Duration(at)) }

func (t *Transcript) begin(at wire.Span, stage evidence.Stage) {
	t.trace.Timings = append(t.trace.Timings, evidence.Timing{Stage: stage, Took: ms(at)})
	t.stageStart = at
}

func (t *Transcript) enter(at wire.Span, stage evidence.Stage) {
	if stage.After(t.trace.Stage) {
		t.trace.Timings = append(t.trace.Timings, evidence.Timing{Stage: t.trace.Stage, Took: ms(at - t.stageStart)})
		t.trace.Stage, t.stageStart = stage, at
	}
}

// Note adds a line to the timeline. Its end is kept in preference to its middle.
func (t *Transcript) Note(at wire.Span, from wire.Side, what string) {
	if len(t.trace.Timeline) == maxEvents {
		t.trace.Timeline[maxEvents/2-1].What = "(events left out)"
		t.trace.Timeline = slices.Delete(t.trace.Timeline, maxEvents/2, maxEvents/2+1)
	}
	t.trace.Timeline = append(t.trace.Timeline, evidence.Event{At: ms(at), From: cmp.Or(string(from), "doctor"), What: clip.Words(what, maxKept)})
}

func summary(e *wire.Event) string {
	switch id := clip.Words(string(e.ID), 200); e.Kind {
	case wire.Request:
		return fmt.Sprintf("%s (id %s)", e.Method, id)
	case wire.Notification:
		return e.Method
	case wire.Error:
		return fmt.Sprintf("error %d (id %s): %s", e.Code, cmp.Or(id, "null"), e.Reason)
	default:
		return fmt.Sprintf("result (id %s), %d bytes", cmp.Or(id, "null"), max(e.Size, len(e.Body)))
	}
}

// Ending is empty until the conversation has ended.
func (t *Transcript) Ending() evidence.Ending { return t.trace.End }

// Stage is where the conversation stands.
func (t *Transcript) Stage() evidence.Stage { return t.trace.Stage }

// Trace sums up the conversation so far.
func (t *Transcript) Trace() evidence.Trace {
	trace := t.trace
	trace.Timeline, trace.Timings = slices.Clone(trace.Timeline), slices.Clone(trace.Timings)
	trace.Tools.Defects = slices.Clone(trace.Tools.Defects)
	trace.Stderr, trace.Stdout.Noise = t.stderr.lines(), nil
	for _, line := range t.trace.Stdout.Noise {
		trace.Stdout.Noise = append(trace.Stdout.Noise, charset.Decode([]byte(line)))
	}
	return trace
}
