package recording

import (
	"bytes"
	"time"

	"mcp-doctor/internal/scan"
	"mcp-doctor/internal/traffic"
	"mcp-doctor/proxy"
)

const (
	// margin is kept beyond a body's limit until it is masked, since half a secret may not be recognised.
	margin = 1 << 10
	// The classifier needs the handshake whole, whatever the limit on bodies. openingBudget covers all its lines.
	openingLine   = 1 << 20
	openingBudget = 4 << 20
	// openingRequests is among how many of the client's first lines its introduction is expected.
	openingRequests = 2
	// minText is the least limit for stderr and stray lines, which a diagnosis quotes.
	minText = 8 << 10
	// overdueAfter is when a line without its newline is logged as it is.
	overdueAfter = traffic.Span(time.Second)
	// tickUntil is when the log stops noting that the handshake is still open.
	tickUntil = traffic.Span(10 * time.Minute)
)

// line is the one that a stream is in the middle of.
type line struct {
	scanner scan.Scanner
	head    []byte
	size    int
	number  int
	grewAt  traffic.Span
	// shown is the size at which it was last logged unfinished.
	shown int
}

// parser turns chunks into events. It belongs to one goroutine.
type parser struct {
	maxBody int
	out     *writer
	tracker *traffic.Tracker
	lines   [3]line
	// alerts wait for the message that raised them.
	alerts []traffic.Alert
	events []*Event

	// budget is what is left for the handshake, and awaited whether a request of it is open.
	budget  int
	awaited bool
	tickAt  traffic.Span
	greeted chan struct{}
	spoke   bool
}

func newParser(options Options, out *writer) *parser {
	p := &parser{maxBody: options.MaxBody, out: out, budget: openingBudget, greeted: make(chan struct{})}
	p.tracker = traffic.NewTracker(options.Settings, func(alert traffic.Alert) { p.alerts = append(p.alerts, alert) })
	return p
}

func (p *parser) take(batch inbox, now traffic.Span) {
	data := batch.data
	for _, next := range batch.items {
		switch {
		case next.event != nil:
			next.event.At = next.at
			p.emit(next.event)
		case next.size > 0:
			p.chunk(next.at, next.stream, data[:next.size])
			data = data[next.size:]
		default:
			p.endLine(next.at, next.stream, true)
			switch next.stream {
			case proxy.Stdin:
				p.emit(&Event{Type: Closed, At: next.at, From: traffic.Client, Extra: &Extra{Detail: "the client closed stdin"}})
			case proxy.Stdout:
				p.emit(&Event{Type: Closed, At: next.at, From: traffic.Server, Extra: &Extra{Detail: "the server's stdout ended"}})
			}
		}
	}
	clear(batch.items)
	p.noteOverdue(now)
	p.flush()
}

func (p *parser) chunk(at traffic.Span, stream proxy.Stream, chunk []byte) {
	l := &p.lines[stream]
	for len(chunk) > 0 {
		piece, rest, ended := bytes.Cut(chunk, []byte{'\n'})
		if stream != proxy.Stderr {
			l.scanner.Feed(piece)
		}
		keep := max(p.maxBody, minText)
		if p.awaited && stream == proxy.Stdout || l.number < openingRequests && stream == proxy.Stdin {
			keep = max(keep, min(p.budget, openingLine))
		}
		if len(l.head) == l.size {
			l.head = append(l.head, piece[:min(len(piece), max(keep+margin-l.size, 0))]...)
		}
		l.size, l.grewAt, chunk = l.size+len(piece), at, rest
		if ended {
			p.endLine(at, stream, false)
		}
	}
}

func (p *parser) endLine(at traffic.Span, stream proxy.Stream, unended bool) {
	p.endAnswered(stream)
	l := &p.lines[stream]
	blank := l.scanner.Blank()
	messages, batch := l.scanner.End()
	from := traffic.Server
	if stream == proxy.Stdin {
		from = traffic.Client
	}
	switch {
	case stream == proxy.Stderr && (l.size > l.shown || !unended && l.shown == 0):
		p.emit(p.withBody(&Event{Type: Stderr, At: at, Unended: unended}, l, max(p.maxBody, minText), false))
	case blank:
	case len(messages) == 0:
		if from == traffic.Server {
			p.tracker.Noise(at, l.size)
		}
		p.emit(p.withBody(&Event{Type: Text, At: at, From: from, Unended: unended}, l, max(p.maxBody, minText), p.awaited))
	}
	for i, m := range messages {
		event := &Event{Type: Message, At: at, From: from, Message: m, Unended: unended}
		event.Took = p.tracker.Message(at, from, &event.Message)
		if batch {
			event.Part = i + 1
		}
		opening := isHandshake(event.Method)
		if i == 0 {
			p.withBody(event, l, p.maxBody, opening)
		}
		p.follow(event, opening)
		p.emit(event)
	}
	if cap(l.head) > 4*minText {
		l.head = nil
	}
	l.head, l.size, l.shown, l.number = l.head[:0], 0, 0, l.number+1
}

// endAnswered ends the other side's line if this stream's line answers it. A peer that decodes a stream of JSON,
// as the Go SDK does, need not wait for the newline.
func (p *parser) endAnswered(stream proxy.Stream) {
	other := proxy.Stdin
	if stream == proxy.Stdin {
		other = proxy.Stdout
	}
	replies, requests := p.lines[stream].scanner.Whole(), p.lines[other].scanner.Whole()
	if len(replies) == 0 || replies[0].Kind != scan.Result && replies[0].Kind != scan.Error {
		return
	}
	if len(requests) > 0 && requests[0].Kind == scan.Request && requests[0].ID == replies[0].ID {
		p.endLine(p.lines[other].grewAt, other, false)
	}
}

// follow keeps track of the handshake.
func (p *parser) follow(event *Event, opening bool) {
	if opening {
		p.awaited = event.Kind == scan.Request || p.awaited && p.tracker.Owed() > 0 && event.Method != "tools/list"
	}
	if event.From == traffic.Server && event.Kind == scan.Result && !p.spoke {
		p.spoke = true
		close(p.greeted)
	}
}

func (p *parser) withBody(event *Event, l *line, limit int, opening bool) *Event {
	if opening && l.size > limit && l.size == len(l.head) && l.size <= p.budget {
		limit, p.budget = l.size, p.budget-l.size
	}
	event.Size, event.limit = l.size, limit
	if limit > 0 {
		event.Body = string(l.head[:min(len(l.head), limit+margin)])
	}
	event.Cut = len(event.Body) < l.size
	return event
}

// noteOverdue logs what a killed proxy would otherwise take with it.
func (p *parser) noteOverdue(now traffic.Span) {
	for _, stream := range []proxy.Stream{proxy.Stdout, proxy.Stderr} {
		if l := &p.lines[stream]; l.size > 0 && l.shown == 0 && now-l.grewAt >= overdueAfter {
			event := &Event{Type: Partial, At: now, From: traffic.Server, Unended: true}
			if stream == proxy.Stderr {
				event.Type, event.From = Stderr, ""
			}
			p.emit(p.withBody(event, l, max(p.maxBody, minText), p.awaited))
			l.shown = l.size
		}
	}
	if p.awaited && now < tickUntil && now-p.tickAt >= max(overdueAfter*9/10, now/20) {
		p.tickAt = now
		p.emit(&Event{Type: Tick, At: now})
	}
}

func (p *parser) emit(event *Event) {
	p.events = append(p.events, event)
	p.emitAlerts()
}

func (p *parser) emitAlerts() {
	for _, alert := range p.alerts {
		p.events = append(p.events, &Event{Type: Flagged, At: alert.At, Message: scan.Message{ID: alert.ID},
			Extra: &Extra{Flag: alert.Flag, Subject: alert.Subject, Detail: alert.Detail}})
	}
	if p.alerts = p.alerts[:0]; len(p.events) >= 256 {
		p.flush()
	}
}

func (p *parser) flush() {
	p.out.offer(p.events)
	clear(p.events)
	p.events = p.events[:0]
}

func (p *parser) finish(at traffic.Span) traffic.Profile {
	for stream := range p.lines {
		p.endLine(at, proxy.Stream(stream), true)
	}
	p.tracker.Close(at)
	p.emitAlerts()
	p.flush()
	return p.tracker.Profile(at)
}
