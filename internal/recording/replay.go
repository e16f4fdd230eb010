package recording

import (
	"cmp"
	"fmt"
	"slices"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

const maxNotes = 10

// replay plays a recording's events to a transcript, and keeps those that only the proxy makes.
type replay struct {
	Recording
	log      *transcript.Transcript
	last     wire.Span
	shutdown evidence.Shutdown
	heard    bool
	dropped  int
	// inGap means that messages are being left out, and unrecorded counts the failures that were flagged meanwhile.
	inGap      bool
	unrecorded int
	// closing means that the transcript raises the flags of a run's end.
	closing  bool
	observed *evidence.Observed
}

func newReplay(header Header) *replay {
	r := &replay{Recording: Recording{Header: header}}
	// The flags are read rather than raised again, unless the proxy had no time to raise them.
	r.log = transcript.New(header.Settings, func(alert transcript.Alert) {
		if r.closing {
			r.quote(alert)
		}
	})
	r.Worked = map[transcript.CallKey]wire.Span{}
	r.log.Worked = r.Worked
	return r
}

func (r *replay) quote(alert transcript.Alert) {
	same := 0
	for _, earlier := range r.Alerts {
		if earlier.Flag == alert.Flag {
			same++
		}
	}
	if same < maxAlerts && slices.Contains(transcript.Flags(), alert.Flag) {
		r.Alerts = append(r.Alerts, alert)
	}
}

func (r *replay) take(e *Event) {
	r.last = max(r.last, e.At)
	r.log.Take(&e.Event)
	switch e.Type {
	case wire.Said:
		if e.From == wire.Client {
			r.Client, r.OutlivedNoise = cmp.Or(r.Client, e.Client), r.OutlivedNoise || r.heard && e.Kind == wire.Request
		}
		r.heard, r.inGap = r.heard || e.From == wire.Server, false
	case wire.Text:
		r.OutlivedNoise = r.OutlivedNoise && e.From != wire.Server
	case wire.Gap:
		r.inGap = true
		if e.Dropped != nil {
			r.dropped += e.Dropped.Events
		}
	case Flagged:
		if r.inGap && (e.Flag == transcript.Errored || e.Flag == transcript.SilentFail || e.Flag == transcript.Unanswered) {
			r.unrecorded++
		}
		r.quote(transcript.Alert{Flag: e.Flag, At: e.At, Subject: e.Subject, ID: e.ID, Detail: e.Detail})
	case WholeCall:
		if !e.Cut {
			r.log.Restore(e.ID, e.Body)
		}
	case Probed:
		r.learn(e.Facts)
	case Seen:
		r.observe(e.Observed)
	case Note:
		if len(r.Notes) < maxNotes {
			r.Notes = append(r.Notes, e.Detail)
		}
	case End:
		if e.Profile != nil && e.Shutdown != nil {
			r.Finished, r.Profile, r.shutdown = true, *e.Profile, *e.Shutdown
		}
	}
}

// maxObserved bounds the operations that are held while a recording is read.
const maxObserved = 20_000

// observe lets the end of an operation take the place of its start.
func (r *replay) observe(news *evidence.Observed) {
	if news == nil {
		return
	}
	r.observed = cmp.Or(r.observed, &evidence.Observed{})
	all := r.observed.Operations
	for _, o := range news.Operations {
		recent := all[max(len(all)-1000, 0):]
		if at := slices.IndexFunc(recent, func(earlier evidence.Operation) bool { return earlier.ID == o.ID }); at >= 0 {
			recent[at] = o
		} else {
			all = append(all, o)
		}
	}
	r.observed.Operations = all[max(len(all)-maxObserved, 0):]
	r.observed.Unset = append(r.observed.Unset, news.Unset...)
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
	r.Trace, r.Story = r.log.Conclude(running), cmp.Or(r.log.Story(), r.whyItStops(running))
	r.Trace.Unrecorded = r.unrecorded
	if r.observed != nil {
		r.Trace.Keep(*r.observed)
	}
	late := r.Trace.Shutdown
	r.Trace.Shutdown, r.Failed = r.shutdown, r.log.FailedCalls()
	r.Trace.Shutdown.Exit, r.Trace.Shutdown.Stderr, r.Trace.Shutdown.FailedAfter = late.Exit, late.Stderr, late.FailedAfter
	if !r.Finished {
		r.closing = !running
		if r.closing {
			r.log.Close(r.last)
		}
		r.Profile = r.log.Profile(r.last)
		r.Profile.Dropped.Events = r.dropped
	}
	return &r.Recording
}

func (r *replay) whyItStops(running bool) string {
	switch {
	case running:
		return "the proxy is still running"
	case r.Finished:
		return "the recording does not say why it ends"
	}
	return fmt.Sprintf("the recording stops after %s without an end: the proxy was killed, which is how some clients stop a server, or its log was lost", r.last)
}
