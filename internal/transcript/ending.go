package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

const (
	// gaveUpAfter is how long a request must have been open for the end of stdin to mean that the client gave up on it.
	// A script closes stdin at once, and reads the replies afterwards.
	gaveUpAfter = wire.Span(time.Second)
	// HeldWait is how soon after the end of stdin a reply counts as released by it.
	HeldWait = 250 * time.Millisecond
)

// parting is how the two sides came apart.
type parting struct {
	// left is the client's first step to end the run, and exit the server's end.
	left, exit *wire.Event
	// signalled means that the server was sent a signal before its exit, and owedAtExit that a request was open then.
	signalled, owedAtExit bool
	gaveUp, gap           bool
	last                  wire.Span
}

// over reports whether the client has left a conversation that had ended. What the server prints then is no evidence.
func (t *Transcript) over() bool { return t.left != nil && t.trace.End != "" }

func (t *Transcript) part(e *wire.Event) {
	if e.From == wire.Server {
		t.stdout.closed = t.left == nil
		return
	}
	if t.exit != nil || e.From == wire.Client && slices.Contains([]string{"SIGUSR1", "SIGUSR2", "SIGALRM"}, e.Detail) {
		return
	}
	t.Note(e.At, e.From, e.Detail)
	t.signalled = t.signalled || e.Type == wire.Signalled
	if t.left != nil {
		return
	}
	t.left = new(*e)
	if t.Waiting() && !t.gap && t.DeclaresTools() && (e.Type == wire.Signalled || e.At-t.awaited.At >= gaveUpAfter) {
		t.End(e.At, evidence.EndGaveUp)
	}
	t.gaveUp = t.trace.Silent()
}

func (t *Transcript) exited(e *wire.Event) {
	if e.Exit != nil {
		t.exit, t.owedAtExit = new(*e), t.Owed() > 0
		t.Note(e.At, wire.Server, "ended with "+e.Exit.String())
	}
}

func (t *Transcript) noteRelease(e *wire.Event) {
	if t.gaveUp && !t.trace.Stdout.UnendedReply && t.released(e) {
		t.trace.Stdout.Held = true
	}
}

// released reports whether a reply came because stdin was closed. An error does not count: a slow server may cancel its requests then.
func (t *Transcript) released(e *wire.Event) bool {
	if t.left == nil || t.left.Type != wire.Closed || e.Kind == wire.Error {
		return false
	}
	at := e.At
	if t.exit != nil { // the last output is read after the exit
		at = min(at, t.exit.At)
	}
	return at-t.left.At <= wire.Span(HeldWait)
}

// End records why the handshake ended. The first ending stands. A client that stops waiting says why through it.
func (t *Transcript) End(at wire.Span, end evidence.Ending) {
	if t.trace.End != "" {
		return
	}
	t.trace.End, t.trace.Took = end, ms(at)
	t.trace.Answered = t.awaited == nil && t.trace.Hello != nil
	if end == evidence.EndReady {
		t.enter(at, evidence.StageReady)
		t.stderr.atReady = t.stderr.lines()
	} else {
		t.trace.Timings = append(t.trace.Timings, evidence.Timing{Stage: t.trace.Stage, Took: ms(at - t.stageStart)})
	}
}

// Conclude sums up a conversation whose events have all been taken. If it is still running and has not long been
// starting, it has no ending.
func (t *Transcript) Conclude(running bool) evidence.Trace {
	if t.trace.StartError != "" {
		return evidence.Trace{Stage: evidence.StageSpawn, End: evidence.EndNotStarted, StartError: t.trace.StartError}
	}
	t.endIfReady()
	// A server that fails right after the client closes stdin, as a script does, has still failed by itself.
	byItself := t.exit != nil && (t.left == nil || !t.signalled && t.exit.Exit.Code != 0 && !t.gaveUp)
	switch {
	case byItself:
		t.End(t.exit.At, evidence.EndExited)
	case t.left != nil:
		t.End(t.left.At, evidence.EndGaveUp)
	case !running:
		t.End(t.last, evidence.EndGaveUp)
	case t.Waiting() && !t.gap && t.last-t.awaited.At >= hungAfter:
		t.End(t.last, evidence.EndTimeout)
	}
	trace := t.Trace()
	trace.Stdout.Closed = t.stdout.closed && trace.Silent() && !trace.Answered
	owed := t.owedAtExit && t.Owed() > 0 // a last reply can be read after the exit
	switch {
	case trace.End == evidence.EndExited && t.exit != nil:
		trace.Exit = t.exit.Exit
	case trace.End == evidence.EndGaveUp && trace.Hello == nil && trace.Offered == "":
		// A server that was not asked to introduce itself has not failed to.
		trace.Answered = !t.gaveUp && !t.gap && t.Owed() == 0 && !trace.Stdout.Closed && trace.Stdout.Unended == ""
	case trace.End == evidence.EndReady && byItself && (owed || t.left == nil && t.exit.Exit.Code != 0):
		trace.End, trace.Exit, trace.Took = evidence.EndExited, t.exit.Exit, ms(t.exit.At)
	case trace.End == evidence.EndReady:
		if t.exit != nil && byItself && t.exit.Exit.Code != 0 {
			late := trace.Stderr[min(len(t.stderr.atReady), len(trace.Stderr)):]
			trace.Shutdown = evidence.Shutdown{Exit: t.exit.Exit, Stderr: late[max(len(late)-maxCallLines, 0):], FailedAfter: ms(t.exit.At - t.left.At)}
		}
		trace.Stderr = t.stderr.atReady
	}
	return t.concludeCalls(trace, trace.End == evidence.EndExited && t.exit != nil, running)
}

// endIfReady is for a server that has shown itself to work, but has listed no tool.
func (t *Transcript) endIfReady() {
	at := cmp.Or(t.listedAt, t.workedAt)
	if at == 0 && (!t.DeclaresTools() || t.gap) {
		at = t.greetedAt
	}
	if at > 0 && (!t.Waiting() || t.gap || !t.DeclaresTools()) {
		t.End(at, evidence.EndReady)
	}
}

// Story says who ended the run, and how. It is empty if the events do not show that.
func (t *Transcript) Story() string {
	switch {
	case t.trace.StartError != "":
		return "the server could not be started"
	case t.left == nil && t.exit != nil:
		return fmt.Sprintf("the server ended by itself with %s after %s, while the client was still there", t.exit.Exit, t.exit.At)
	case t.left == nil:
		return ""
	}
	how := t.left.Detail
	if t.left.Type == wire.Signalled {
		how = "the client sent " + how
	}
	how = fmt.Sprintf("%s after %s", how, t.left.At)
	if t.exit != nil {
		how += fmt.Sprintf(", and the server ended with %s %s later", t.exit.Exit, t.exit.At-t.left.At)
	}
	return how
}
