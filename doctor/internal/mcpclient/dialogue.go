package mcpclient

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

// link carries a dialogue to a server, and reports what comes back through dialogue.record.
type link interface {
	// send must not block.
	send(m outgoing)
	// lost is closed once the server is gone and all that it sent has been recorded.
	lost() <-chan struct{}
	// watch is called now and then while a reply is awaited. It returns a reason to stop waiting, or "".
	watch() evidence.Ending
	// beginCall is told just before a tool is called.
	beginCall()
	// idle is told that nothing will be sent for a long time.
	idle()
	// close ends the conversation and all that the link opened, and adds to the trace what only the link knows.
	close(ctx context.Context, end evidence.Ending) evidence.Trace
}

// outgoing is a message of the client's, with what decides how it travels.
type outgoing struct {
	wire.Message
	body []byte
}

// dialogue is one conversation with one launch of a server.
type dialogue struct {
	Client
	launch   evidence.Launch
	link     link
	start    time.Time
	deadline time.Time
	lastID   int
	// probing means that server/discover is open, and initialize is still to be tried.
	probing bool
	// using means that the handshake is over, and abandoned is why the client stopped waiting for a call.
	using     bool
	abandoned evidence.Ending
	misuse    string
	unsent    []string
	held      *evidence.Hold
	// askedLate means that the server made a request after the conversation had ended.
	askedLate atomic.Bool
	panicked  atomic.Pointer[string]

	mu  sync.Mutex
	log *transcript.Transcript
	// divert, if it is set, gets the events in place of the transcript.
	divert func(*wire.Event)
	// asked are the server's requests that are still to be answered.
	asked []wire.Event
	// making is the call being made, and inputRequired its result if that asks for more.
	making        *evidence.ToolCall
	inputRequired wire.Object
	// relisting means that the tools are asked for after a hold, and relisted is the reply.
	relisting bool
	relisted  *wire.Event
	changed   chan struct{}
}

func newDialogue(c Client, launch evidence.Launch) *dialogue {
	log := transcript.New(transcript.Settings{Slow: transcript.DefaultSlow}, func(transcript.Alert) {})
	return &dialogue{Client: c, launch: launch, log: log, changed: make(chan struct{}, 1)}
}

// record gives access to the transcript, wakes the dialogue to look at the result, and answers what the server has asked.
func (t *dialogue) record(change func(at wire.Span)) {
	for _, request := range t.changeLog(change) {
		t.answer(request)
	}
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// changeLog runs on the link's goroutines, so it keeps a panic for the caller of Converse.
func (t *dialogue) changeLog(change func(at wire.Span)) (asked []wire.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer func() {
		if failure := recover(); failure != nil {
			t.panicked.Store(new(fmt.Sprint(failure)))
		}
	}()
	change(wire.Span(time.Since(t.start)))
	asked, t.asked = t.asked, nil
	return asked
}

// take and takeText are for use within record.
func (t *dialogue) take(e *wire.Event) {
	if t.divert != nil {
		t.divert(e)
	} else {
		t.log.Take(e)
		t.followCall(e)
		t.followHold(e)
	}
	if e.Type == wire.Said && e.From == wire.Server && e.Kind == wire.Request {
		t.asked = append(t.asked, *e)
		if t.log.Ending() != "" && !t.log.Calling() {
			t.askedLate.Store(true)
		}
	}
}

func (t *dialogue) takeText(at wire.Span, from wire.Side, text []byte) []wire.Event {
	events := wire.Parse(at, from, text)
	for i := range events {
		t.take(&events[i])
	}
	return events
}

func (t *dialogue) emit(e wire.Event) {
	t.record(func(at wire.Span) {
		e.At = at
		t.take(&e)
	})
}

// end says why the client stops, unless the conversation has ended by itself, and gives the trace so far.
func (t *dialogue) end(end evidence.Ending) evidence.Trace {
	t.record(func(at wire.Span) {
		t.log.End(at, end)
		if t.abandoned != "" {
			t.log.Abandon(at, t.abandoned)
		}
	})
	return ask(t, (*transcript.Transcript).Trace)
}

func (t *dialogue) conclude() evidence.Trace {
	return ask(t, func(log *transcript.Transcript) evidence.Trace { return log.Conclude(false) })
}

// report shows the caller a wait. A probe that a server has read and ignores is given up sooner, as a stall.
func (t *dialogue) report(sofar evidence.Trace) evidence.Ending {
	sofar.Took = evidence.Ms(time.Since(t.start))
	if t.using && t.making != nil {
		sofar.Stage = evidence.StageCall
	}
	end, activity := t.watched(sofar), sofar.Activity
	if !t.probing || activity == nil || end == evidence.EndExplained {
		return end
	}
	if activity.Input != evidence.InputUnread && !activity.Sleeping && !activity.LauncherOnly && activity.IdleFor.Duration() >= t.Waits.ProbeIdle {
		return evidence.EndStalled
	}
	return ""
}

// watched ends the wait if the caller panics, so that the server is still shut down.
func (t *dialogue) watched(sofar evidence.Trace) (end evidence.Ending) {
	defer func() {
		if failure := recover(); failure != nil {
			t.panicked.Store(new(fmt.Sprint(failure)))
			end = evidence.EndExplained
		}
	}()
	return t.Watch(sofar)
}

func ask[T any](t *dialogue, question func(*transcript.Transcript) T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return question(t.log)
}

func (t *dialogue) play(ctx context.Context) evidence.Ending {
	if end := t.greet(ctx); end != "" {
		return end
	}
	if !t.isModern() {
		t.write(Message{Method: transcript.Initialized})
	}
	if t.Paced && !t.isModern() {
		if end := t.linger(ctx, never); end != "" {
			return end
		}
	}
	end := t.listTools(ctx)
	isEmpty := end == evidence.EndReady && ask(t, (*transcript.Transcript).Ending) == "" && ask(t, (*transcript.Transcript).DeclaresTools)
	if isEmpty && t.linger(ctx, (*transcript.Transcript).ToolsChanged) == "" && ask(t, (*transcript.Transcript).ToolsChanged) {
		return t.listTools(ctx)
	}
	return end
}

func (t *dialogue) isModern() bool {
	hello := ask(t, (*transcript.Transcript).Hello)
	return hello != nil && hello.Modern || t.divert != nil && t.Offers == transcript.ModernVersion
}

// greet returns "" once the server has introduced itself.
func (t *dialogue) greet(ctx context.Context) evidence.Ending {
	deadline := t.deadline
	if t.HelloLimit > 0 {
		deadline = earlier(deadline, t.start.Add(t.HelloLimit))
	}
	if t.Offers == transcript.ModernVersion && !t.Probes {
		t.request(transcript.Discover, Params{Meta: t.meta()})
		if end := t.await(ctx, deadline, answered); end != "" || t.isModern() {
			return end
		}
		return evidence.EndRefused
	}
	if t.Probes {
		t.request(transcript.Discover, Params{Meta: t.meta()})
		t.probing = true
		end := t.await(ctx, earlier(deadline, time.Now().Add(t.Waits.Probe)), answered)
		t.probing = false
		if end != "" && end != evidence.EndTimeout && end != evidence.EndStalled || t.isModern() {
			return end
		}
	}
	t.request(transcript.Initialize, Params{ProtocolVersion: t.Offers, Capabilities: t.capabilities(), ClientInfo: t.info()})
	return t.await(ctx, deadline, answered)
}

func (t *dialogue) listTools(ctx context.Context) evidence.Ending {
	declared := ask(t, (*transcript.Transcript).DeclaresTools)
	for cursor := (*string)(nil); ; {
		t.request(transcript.ListTools, t.versioned(Params{Cursor: cursor}))
		if !declared {
			if t.await(ctx, earlier(t.deadline, time.Now().Add(t.Waits.Undeclared)), answered) != "" {
				return evidence.EndReady
			}
		} else if end := t.await(ctx, t.deadline, answered); end != "" {
			return end
		}
		if cursor = ask(t, (*transcript.Transcript).NextCursor); cursor == nil {
			return evidence.EndReady
		}
	}
}

func answered(log *transcript.Transcript) bool { return !log.Waiting() }

// linger waits briefly for something that may not come, and returns "" unless the conversation ends.
func (t *dialogue) linger(ctx context.Context, done func(*transcript.Transcript) bool) evidence.Ending {
	if end := t.await(ctx, time.Now().Add(t.Waits.Pause), done); end != evidence.EndTimeout {
		return end
	}
	return ""
}

// await returns "" when done holds, and otherwise the reason why it never will.
func (t *dialogue) await(ctx context.Context, deadline time.Time, done func(*transcript.Transcript) bool) evidence.Ending {
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	interval := 20 * time.Millisecond
	tick := time.NewTimer(interval)
	defer tick.Stop()
	for reason := evidence.Ending(""); ; {
		if end := ask(t, (*transcript.Transcript).Ending); end != "" && !t.using {
			return end
		} else if ask(t, done) {
			return ""
		} else if reason != "" {
			return reason
		}
		select {
		case <-t.changed:
		case <-t.link.lost():
			reason = evidence.EndExited
		case <-timeout.C:
			reason = evidence.EndTimeout
		case <-ctx.Done():
			return evidence.EndGaveUp
		case <-tick.C:
			reason = t.link.watch()
			interval = min(interval*5/4, 250*time.Millisecond)
			tick.Reset(interval)
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
