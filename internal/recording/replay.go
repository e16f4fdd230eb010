package recording

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/scan"
	"mcp-doctor/internal/traffic"
)

const maxNotes = 10

// replay sums up the events of a recording.
type replay struct {
	Recording
	tracker *traffic.Tracker
	opening opening
	last    traffic.Span

	startError string
	shutdown   evidence.Shutdown
	// left is the client's first step to end the run, and exit the server's end.
	left, exit *Event
	// ended means that the proxy or the client signalled the server before its exit.
	ended bool
	// owed is whether a request was open at the exit, and unanswered whether one was at the end.
	owed, unanswered bool
	heard            bool
	dropped          int
	// closing means that the tracker raises the flags of a run's end.
	closing bool
}

func newReplay(header Header) *replay {
	r := &replay{Recording: Recording{Header: header}, opening: newOpening()}
	// The flags are read rather than raised again, unless the proxy had no time to raise them.
	r.tracker = traffic.NewTracker(header.Settings, func(alert traffic.Alert) {
		if r.closing {
			r.quote(alert)
		}
	})
	return r
}

func (r *replay) quote(alert traffic.Alert) {
	same := 0
	for _, earlier := range r.Alerts {
		if earlier.Flag == alert.Flag {
			same++
		}
	}
	if same < maxAlerts && slices.Contains(traffic.Flags(), alert.Flag) {
		r.Alerts = append(r.Alerts, alert)
	}
}

func (r *replay) take(e *Event) {
	r.last = max(r.last, e.At)
	at := time.Duration(e.At)
	switch e.Type {
	case Message:
		if e.From == traffic.Client {
			r.Client, r.OutlivedNoise = cmp.Or(r.Client, e.Client), r.OutlivedNoise || r.heard && e.Kind == scan.Request
		}
		r.heard = r.heard || e.From == traffic.Server
		r.tracker.Message(e.At, e.From, &e.Message)
		r.opening.message(e)
	case Text, Partial:
		if e.From == traffic.Server && e.Type == Text {
			r.tracker.Noise(e.At, e.Size)
			r.OutlivedNoise = false
		}
		r.opening.text(e)
	case Stderr:
		r.opening.stderr(e)
	case Flagged:
		r.quote(traffic.Alert{Flag: e.Flag, At: e.At, Subject: e.Subject, ID: e.ID, Detail: e.Detail})
	case Started:
		r.opening.log.Started(at, evidence.StageSpawn)
	case Failed:
		r.startError = cmp.Or(e.Detail, "unknown error")
	case Closed, Signal:
		r.parting(e)
	case Exited:
		if e.Exit != nil {
			r.exit, r.owed = e, r.tracker.Owed() > 0
			r.opening.log.Note(at, "server", "ended with "+e.Exit.String())
		}
	case Probed:
		r.learn(e.Facts)
	case Note:
		if len(r.Notes) < maxNotes {
			r.Notes = append(r.Notes, e.Detail)
		}
	case Gap:
		r.tracker.Forget(e.At)
		if r.opening.gap = true; e.Dropped != nil {
			r.dropped += e.Dropped.Events
		}
	case End:
		if e.Profile != nil && e.Shutdown != nil {
			r.Finished, r.Profile, r.shutdown = true, *e.Profile, *e.Shutdown
		}
	}
}

func (r *replay) parting(e *Event) {
	if e.From == traffic.Server {
		r.opening.closedAt = e.At
		return
	}
	if r.exit != nil || e.From == traffic.Client && slices.Contains([]string{"SIGUSR1", "SIGUSR2", "SIGALRM"}, e.Detail) {
		return
	}
	r.opening.log.Note(time.Duration(e.At), cmp.Or(string(e.From), "doctor"), describe(e))
	r.ended = r.ended || e.Type == Signal
	if r.left == nil {
		r.left = e
		r.opening.clientLeft(e)
	}
}

// learn adds what the proxy found out later. It asks for the runtime's version apart from the rest.
func (r *replay) learn(facts *evidence.Facts) {
	switch {
	case facts == nil:
	case facts.Command == nil:
		r.Facts.Runtimes = facts.Runtimes
	default:
		facts.Runtimes, facts.Placeholders, facts.Blank = r.Facts.Runtimes, r.Facts.Placeholders, r.Facts.Blank
		r.Facts = *facts
	}
}

func (r *replay) finish(running bool) *Recording {
	r.unanswered = r.tracker.Owed() > 0
	r.owed = r.owed && r.unanswered // a last reply can be read after the exit
	if !r.Finished {
		if r.closing = !running; r.closing {
			r.tracker.Close(r.last)
		}
		r.Profile = r.tracker.Profile(r.last)
		r.Profile.Dropped.Events = r.dropped
	}
	r.Trace, r.Story = r.trace(running), r.story(running)
	return &r.Recording
}

// trace has no ending while a running server is still starting.
func (r *replay) trace(running bool) evidence.Trace {
	if r.startError != "" {
		return evidence.Trace{Stage: evidence.StageSpawn, End: evidence.EndNotStarted, StartError: r.startError}
	}
	// A server that fails right after the client closes stdin, as a script does, has still failed by itself.
	byItself := r.exit != nil && (r.left == nil || !r.ended && r.exit.Exit.Code != 0 && !r.opening.gaveUp)
	end, at := evidence.EndGaveUp, r.last
	switch {
	case byItself:
		end, at = evidence.EndExited, r.exit.At
	case r.left != nil:
		at = r.left.At
	case running:
		end = ""
	}
	trace := r.opening.finish(time.Duration(at), end)
	switch {
	case trace.End == evidence.EndExited:
		trace.Exit = r.exit.Exit
	case trace.End == evidence.EndGaveUp && trace.Hello == nil && trace.Offered == "":
		// A server that was not asked to introduce itself has not failed to.
		trace.Answered = !r.opening.gaveUp && !r.opening.gap && !r.unanswered && !trace.Stdout.Closed && r.opening.unended == ""
	case trace.End == evidence.EndReady && byItself && (r.owed || r.left == nil && r.exit.Exit.Code != 0):
		trace.End, trace.Exit, trace.Took = evidence.EndExited, r.exit.Exit, evidence.Ms(time.Duration(r.exit.At))
		trace.Stderr = r.opening.log.Trace().Stderr
	}
	trace.Shutdown = r.shutdown
	return trace
}

func (r *replay) story(running bool) string {
	switch {
	case r.startError != "":
		return "the server could not be started"
	case r.exit != nil && r.left == nil:
		return fmt.Sprintf("the server ended by itself with %s after %s, while the client was still there", r.exit.Exit, r.exit.At)
	case r.left == nil && running:
		return "the proxy is still running"
	case r.left == nil && r.Finished:
		return "the recording does not say why it ends"
	case r.left == nil:
		return fmt.Sprintf("the recording stops after %s without an end: the proxy was killed, which is how some clients stop a server, or its log was lost", r.last)
	}
	how := r.left.Detail
	if r.left.Type == Signal {
		how = "the client sent " + how
	}
	if how = fmt.Sprintf("%s after %s", how, r.left.At); r.exit != nil {
		how += fmt.Sprintf(", and the server ended with %s %s later", r.exit.Exit, r.exit.At-r.left.At)
	}
	return how
}
