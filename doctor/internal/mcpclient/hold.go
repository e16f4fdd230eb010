package mcpclient

import (
	"context"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

// lastWords is how many lines of stderr are kept of a session that was lost.
const lastWords = 20

// hold leaves the session idle, and then asks for the tools again. It sends no ping, which would keep the session alive.
func (t *dialogue) hold(ctx context.Context) {
	before := ask(t, (*transcript.Transcript).Trace)
	began := time.Now()
	t.link.idle()
	t.Watch = func(evidence.Trace) evidence.Ending { return "" }
	t.Holding()
	end := t.await(ctx, began.Add(t.Hold), never)
	held := &evidence.Hold{Idle: evidence.Ms(min(time.Since(began), t.Hold))}
	if end == evidence.EndTimeout {
		t.record(func(wire.Span) { t.relisting = true })
		t.request(transcript.ListTools, t.versioned(Params{}))
		wait := t.Timeout
		if !ask(t, (*transcript.Transcript).DeclaresTools) {
			wait = t.Waits.Undeclared
		}
		end = t.await(ctx, time.Now().Add(wait), func(*transcript.Transcript) bool { return t.relisted != nil })
	}
	if end == "" && t.relisted.Kind == wire.Error {
		end, held.Error = evidence.EndRefused, &evidence.RPCError{Code: t.relisted.Code, Message: t.relisted.Reason}
	}
	// A server without tools may refuse the question, or pass over it.
	if end == evidence.EndExited || end != evidence.EndGaveUp && ask(t, (*transcript.Transcript).DeclaresTools) {
		held.Lost = end
	}
	if held.Lost != "" {
		stderr := ask(t, (*transcript.Transcript).Trace).Stderr
		held.Stderr = slices.DeleteFunc(stderr[max(len(stderr)-lastWords, 0):], func(line string) bool { return slices.Contains(before.Stderr, line) })
	}
	t.held = held
}

// followHold is part of take.
func (t *dialogue) followHold(e *wire.Event) {
	if t.relisting && t.relisted == nil && e.From == wire.Server && e.IsReply() && e.Method == transcript.ListTools {
		t.relisted = new(*e)
	}
}

// concludeHold adds what only a remote link knows, once it has hung up.
func (r *remote) concludeHold(ctx context.Context, held *evidence.Hold) {
	held.StreamCut = r.streamCut
	if held.Lost == "" {
		return
	}
	if r.failure != nil {
		held.Answer = *r.failure
	}
	again, refusal := r.visit(ctx, r.talk.isModern(), r.talk.Waits.Probe)
	again.leave(ctx)
	held.Reconnects = refusal == nil
}
