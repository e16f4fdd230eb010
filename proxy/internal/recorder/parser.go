package recorder

import (
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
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
	overdueAfter = wire.Span(time.Second)
	// tickUntil is when the log stops noting that the handshake is still open.
	tickUntil = wire.Span(10 * time.Minute)
)

// entry is an event on its way to the logs.
type entry struct {
	recording.Event
	// limit is the most that is logged of the body, which until then is longer so that it can be masked.
	limit int
	// unlogged means that the entry is only there for the redactor to learn from.
	unlogged bool
}

func entryOf(e wire.Event) *entry { return &entry{Event: recording.Event{Event: e}} }

// parser turns chunks into entries, and decides how much of each body to keep. It belongs to one goroutine.
type parser struct {
	maxBody  int
	out      *writer
	splitter wire.Splitter
	tracker  *transcript.Tracker
	// alerts wait for the message that raised them.
	alerts  []transcript.Alert
	entries []*entry
	held    heldCalls

	// budget is what is left for the handshake, and awaited whether a request of it is open.
	budget      int
	awaited     bool
	clientLines int
	tickAt      wire.Span
	greeted     chan struct{}
	spoke       bool
}

func newParser(options Options, out *writer) *parser {
	p := &parser{maxBody: options.MaxBody, out: out, budget: openingBudget, greeted: make(chan struct{})}
	p.held.requests = map[wire.ID]wire.Event{}
	p.splitter = wire.Splitter{Keep: p.keep, Emit: p.line}
	p.tracker = transcript.NewTracker(options.Settings, func(alert transcript.Alert) { p.alerts = append(p.alerts, alert) })
	return p
}

func (p *parser) take(batch inbox, now wire.Span) {
	data := batch.data
	for _, next := range batch.items {
		if next.entry != nil {
			next.entry.At = next.at
			p.emit(next.entry)
			continue
		}
		p.splitter.Write(next.at, next.stream, data[:next.size])
		data = data[next.size:]
	}
	clear(batch.items)
	// A killed proxy would otherwise take these with it.
	p.splitter.ShowUnended(now, overdueAfter)
	p.releaseOverdue(now, overdueAfter)
	starting := p.awaited && now < tickUntil && now-p.tickAt >= max(overdueAfter*9/10, now/20)
	if starting || p.tracker.Owed() > 0 && now-p.tickAt >= callTick {
		p.tickAt = now
		p.emit(entryOf(wire.Event{Type: recording.Tick, At: now}))
	}
	p.flush()
}

func (p *parser) keep(stream wire.Stream) int {
	keep := max(p.maxBody, minText)
	method := p.splitter.Method(stream)
	mayIntroduce := stream == wire.Stdin && p.clientLines < openingRequests && (method == "" || transcript.IsHandshake(method))
	if mayIntroduce || p.awaited && stream == wire.Stdout {
		keep = max(keep, min(p.budget, openingLine))
	}
	if stream == wire.Stdin {
		keep = max(keep, maxRequest)
	}
	return keep + margin
}

func (p *parser) line(event *wire.Event, head []byte) {
	e := entryOf(*event)
	if e.IsError && p.maxBody > 0 {
		e.Reason = clip.FirstLine(wire.ResultText(string(head)), 2<<10)
	}
	p.tracker.Take(&e.Event.Event)
	limit, opening := max(p.maxBody, minText), p.awaited && e.Type != wire.Logged
	if e.Type == wire.Said {
		limit, opening = p.maxBody, transcript.IsHandshake(e.Method)
		p.follow(e, opening)
	}
	if e.From == wire.Client {
		p.clientLines++
	}
	if opening && e.Size > limit && e.Size == len(head) && e.Size <= p.budget {
		limit, p.budget = e.Size, p.budget-e.Size
	}
	if limit > 0 {
		e.Body = string(head[:min(len(head), limit+margin)])
	}
	e.limit, e.Cut = limit, len(e.Body) < e.Size
	if e.Type == wire.Said {
		p.followCall(e, head)
	}
	p.emit(e)
}

// follow keeps track of the handshake.
func (p *parser) follow(e *entry, opening bool) {
	if opening {
		p.awaited = e.Kind == wire.Request || p.awaited && p.tracker.Owed() > 0 && e.Method != transcript.ListTools
	}
	if e.From == wire.Server && e.Kind == wire.Result && !p.spoke {
		p.spoke = true
		close(p.greeted)
	}
}

func (p *parser) emit(e *entry) {
	p.entries = append(p.entries, e)
	p.emitAlerts()
	if len(p.entries) >= 256 {
		p.flush()
	}
}

func (p *parser) emitAlerts() {
	for _, alert := range p.alerts {
		e := entryOf(wire.Event{Type: recording.Flagged, At: alert.At, Message: wire.Message{ID: alert.ID}, Detail: alert.Detail})
		e.Extra = &recording.Extra{Flag: alert.Flag, Subject: alert.Subject}
		p.entries = append(p.entries, e)
	}
	p.alerts = p.alerts[:0]
}

func (p *parser) flush() {
	p.out.offer(p.entries)
	clear(p.entries)
	p.entries = p.entries[:0]
}

func (p *parser) finish(at wire.Span) transcript.Profile {
	p.splitter.Flush(at)
	p.releaseOverdue(at, 0)
	p.tracker.Close(at)
	p.emitAlerts()
	p.flush()
	return p.tracker.Profile(at)
}

// callTick dates a proxy that is killed while a call is open.
const callTick = wire.Span(5 * time.Second)
