package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/traffic"
	"mcp-doctor/internal/transcript"
)

const (
	// Beyond queuedBodies bytes the queue takes messages without their bodies. Beyond queuedEvents it takes
	// only flags and the proxy's own events, and beyond queuedFlags only the latter.
	queuedBodies = 2 << 20
	queuedEvents = 10000
	queuedFlags  = 14000
	// lastWords is how many dropped lines of stderr are held back for the end, where they may explain a crash.
	lastWords = 40
	// maxSpared is how many messages of the handshake are let past the limits.
	maxSpared = 64
	flushSize = 64 << 10
	// openAfter and pruneAfter leave the first moments of a run to the server. Events wait in the queue meanwhile.
	openAfter  = 8 * time.Millisecond
	pruneAfter = 100 * time.Millisecond
)

// writer masks events and writes them to both logs.
type writer struct {
	Options
	start time.Time

	mu    sync.Mutex
	queue []*Event
	// events and bytes count what is queued or being written.
	events, bytes int
	dropped       traffic.Dropped
	// unsaid are the latest lines of stderr, if they were dropped.
	unsaid []*Event
	wake   chan struct{}
	done   chan Outcome
	// steps counts the start and the end of each event's rendering, which may take long. It is odd in between.
	steps  atomic.Int64
	spared atomic.Int64

	files      *files
	prune      func()
	masker     masker
	clock      clock
	jsonl, log bytes.Buffer
	encoder    *json.Encoder
	written    int
	// full is how many steps towards the size limit the logs have announced.
	full int
	// lost counts the events dropped since the last one that was written.
	lost int
}

func newWriter(options Options, start time.Time) *writer {
	w := &writer{Options: options, start: start, wake: make(chan struct{}, 1), done: make(chan Outcome, 1), masker: masker{secrets: options.Secrets}}
	w.encoder = json.NewEncoder(&w.jsonl)
	w.encoder.SetEscapeHTML(false)
	return w
}

// isTraffic is false for the few events that the proxy makes itself.
func (e *Event) isTraffic() bool {
	return e.Type == Message || e.Type == Text || e.Type == Stderr || e.Type == Partial || e.Type == Flagged
}

func (e *Event) hasSpareBody() bool {
	return e.Type == Message && e.Body != "" && (!isHandshake(e.Method) || e.At > tickUntil)
}

// spares reports whether an event that would be dropped must stay: without its handshake, a server seems not to have answered.
func (w *writer) spares(e *Event) bool {
	return e.Type == Message && (isHandshake(e.Method) || e.Method == transcript.Initialized) && w.spared.Add(1) <= maxSpared
}

// weight is the memory that an event's texts take.
func (e *Event) weight() int { return len(e.Body) + len(e.Reason) }

// offer never waits for the disk.
func (w *writer) offer(events []*Event) {
	if len(events) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// A raised limit on bodies asks for memory to be spent on them.
	room := max(queuedBodies, min(4*w.MaxBody, w.MaxLog))
	for _, e := range events {
		if w.bytes >= room && e.hasSpareBody() {
			e.Body, e.Cut = "", true
			w.dropped.Bodies++
		}
		overloaded := w.events >= queuedFlags || e.Type != Flagged && (w.events >= queuedEvents || w.bytes >= 2*room)
		if overloaded && e.isTraffic() && !w.spares(e) {
			w.drop(e)
			if last := len(w.queue) - 1; last < 0 || w.queue[last].Type != Gap {
				w.queue, w.events = append(w.queue, &Event{Type: Gap, At: e.At, Extra: &Extra{Dropped: &traffic.Dropped{}}}), w.events+1
			}
			w.queue[len(w.queue)-1].Dropped.Events++
			continue
		}
		if e.Type == Stderr {
			w.unsaid = nil
		}
		w.queue, w.events, w.bytes = append(w.queue, e), w.events+1, w.bytes+e.weight()
	}
	nudge(w.wake)
}

// drop must be called with the lock held.
func (w *writer) drop(e *Event) {
	if w.dropped.Events++; e.Type == Stderr && len(e.Body) <= minText+margin {
		w.unsaid = append(w.unsaid[max(len(w.unsaid)+1-lastWords, 0):], e)
	}
}

func (w *writer) run() {
	time.Sleep(openAfter)
	w.open()
	for range w.wake {
		for batch := w.next(nil); len(batch) > 0; batch = w.next(batch) {
			for _, e := range batch {
				if e.Type == End {
					w.end(e)
					return
				}
				// The queue's accounts need the event as it was.
				w.admit(*e)
			}
		}
		w.flush()
	}
}

// next releases the events that have been written and takes some more.
func (w *writer) next(finished []*Event) []*Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, e := range finished {
		w.events, w.bytes, finished[i] = w.events-1, w.bytes-e.weight(), nil
	}
	count := min(len(w.queue), 128)
	batch := w.queue[:count:count]
	w.queue = w.queue[count:]
	return batch
}

func (w *writer) open() {
	header := w.Describe()
	header.Format, header.Version, header.Time = formatName, formatVersion, w.start.Truncate(time.Millisecond)
	header.Server, header.Settings = w.Server, w.Settings
	header = redact.Value(w.Secrets, header)
	var err error
	if w.files, err = create(w.Dir, header); err != nil {
		w.Warn(err)
		return
	}
	stem := w.files.stem
	_ = w.encoder.Encode(header)
	writeHeader(&w.log, header)
	w.flush()
	w.prune = sync.OnceFunc(func() { prune(w.Dir, max(TotalSize-int64(w.MaxLog), 0), stem) })
	time.AfterFunc(pruneAfter, w.prune)
}

// admit applies the limit on the size of the logs. At half of it bodies go, and at three quarters all but flags.
func (w *writer) admit(e Event) {
	size := w.written + w.jsonl.Len() + w.log.Len()
	step := 0
	for _, quarters := range []int{2, 3, 4} {
		if size >= w.MaxLog/4*quarters {
			step++
		}
	}
	if step > w.full {
		w.full = step
		kept := []string{"messages are logged without their bodies", "only flags are logged", "only the end of the run is logged"}[step-1]
		w.write(Event{Type: Note, At: e.At, Extra: &Extra{Detail: "the logs are near their size limit; from here on " + kept}})
	}
	switch {
	case e.Type == Gap && step >= 2:
		w.lost += e.Dropped.Events
		return
	case step >= 2 && w.spares(&e):
		e.Body, e.Cut = "", true
	case step == 3 && (e.isTraffic() || e.Type == Signal), step == 2 && e.isTraffic() && e.Type != Flagged:
		w.mu.Lock()
		w.drop(new(e))
		w.mu.Unlock()
		if w.lost++; w.lost == 1 {
			w.write(*Say(Gap, "", "").at(e.At))
		}
		if w.Live != nil {
			w.render(e, false)
		}
		return
	case e.hasSpareBody() && (step == 1 || size+2*len(e.Body) > w.MaxLog):
		e.Body, e.Cut = "", true
		w.mu.Lock()
		w.dropped.Bodies++
		w.mu.Unlock()
	}
	w.write(e)
}

func (e *Event) at(at traffic.Span) *Event {
	e.At = at
	return e
}

func (w *writer) write(e Event) {
	if w.files != nil || w.Live != nil {
		w.render(e, w.files != nil)
	}
}

func (w *writer) render(e Event, toFiles bool) {
	w.steps.Add(1)
	w.masker.mask(&e)
	e.Time = w.clock.format(w.start.Add(time.Duration(e.At)))
	from := w.log.Len()
	writeEvent(&w.log, &e, max(w.MaxBody, minText))
	if w.Live != nil && e.Type != Stderr && e.Type != End && w.log.Len() > from {
		_, _ = w.Live.Write(liveLine(w.log.Bytes()[from:]))
	}
	if toFiles {
		e.preserveBytes()
		_ = w.encoder.Encode(&e)
	} else {
		w.log.Truncate(from)
	}
	if w.steps.Add(1); w.jsonl.Len() >= flushSize {
		w.flush()
	}
}

func (w *writer) flush() {
	if w.files != nil && w.jsonl.Len() > 0 {
		w.written += w.jsonl.Len() + w.log.Len()
		if err := w.files.write(w.jsonl.Bytes(), w.log.Bytes()); err != nil {
			w.files.close()
			w.files = nil
			w.Warn(err)
		}
	}
	if w.jsonl.Cap() > 4*flushSize {
		w.jsonl, w.log = bytes.Buffer{}, bytes.Buffer{}
	}
	w.jsonl.Reset()
	w.log.Reset()
}

func (w *writer) end(e *Event) {
	w.mu.Lock()
	unsaid, profile := w.unsaid, *e.Profile
	w.dropped.Events -= len(unsaid)
	profile.Dropped = w.dropped
	w.mu.Unlock()
	for _, line := range unsaid {
		w.write(*line)
	}
	w.write(Event{Type: End, At: e.At, Extra: &Extra{Shutdown: e.Shutdown, Profile: &profile}})
	w.flush()
	outcome := Outcome{Profile: redact.Value(w.Secrets, profile)}
	if w.files != nil {
		outcome.Log = w.files.log.Name()
		w.files.close()
	}
	if w.prune != nil {
		w.prune()
	}
	w.done <- outcome
}

func (w *writer) finish(end *Event) Outcome {
	w.offer([]*Event{end})
	for before := int64(-1); ; {
		select {
		case outcome := <-w.done:
			return outcome
		case <-time.After(flushWait):
		}
		if steps := w.steps.Load(); steps != before || steps%2 == 1 {
			before = steps
		} else {
			w.Warn(fmt.Errorf("%s: %w", w.Dir, errStalled))
			return Outcome{Profile: redact.Value(w.Secrets, *end.Profile)}
		}
	}
}

var errStalled = errors.New("the disk does not answer")
