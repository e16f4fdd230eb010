package conformance

import (
	"cmp"
	"context"
	"sync"
	"time"

	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// session is one launch of a server, or one connection to it.
type session struct {
	*mcpclient.Line
	// direct means that replies come only in the response to their request, as in Streamable HTTP.
	direct  bool
	changed chan struct{}
	// open ends with the session, and work counts the messages that are on their way.
	open context.Context
	stop context.CancelFunc
	work sync.WaitGroup

	mu sync.Mutex
	// byID finds the exchange of each request. A reply to none goes to the latest two, a probe and its routine request.
	byID   map[wire.ID]*exchange
	latest [2]*exchange
}

func openSession(ctx context.Context, options Options) (*session, error) {
	s := &session{direct: options.Launch.Transport == evidence.HTTP, changed: make(chan struct{}, 1), byID: map[wire.ID]*exchange{}}
	options.Client.Offers = options.Hello.Protocol
	line, err := options.Client.Open(ctx, options.Launch, func(event wire.Event) { s.hear(event, nil) })
	if err != nil {
		return nil, err
	}
	s.Line = line
	s.open, s.stop = context.WithCancel(ctx)
	return s, nil
}

func (s *session) close() {
	s.Close(s.open)
	s.stop()
	s.work.Wait()
}

func (s *session) change(edit func()) {
	s.mu.Lock()
	edit()
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// begin sends messages side by side.
func (s *session) begin(messages []message) *exchange {
	e := &exchange{session: s, sending: len(messages), methods: map[wire.ID]string{}, replies: map[wire.ID]wire.Event{}}
	s.change(func() {
		for _, m := range messages {
			for _, id := range m.ids {
				s.byID[id], e.methods[id], e.firstID = e, m.method, cmp.Or(e.firstID, id)
			}
		}
		s.latest = [2]*exchange{s.latest[1], e}
	})
	for _, m := range messages {
		s.work.Go(func() {
			m.Replies = len(m.ids)
			s.Send(s.open, m.Raw, e.see)
			s.change(func() { e.sending-- })
		})
	}
	return e
}

// hear takes a message from the server. within is the exchange whose response held it, or nil.
func (s *session) hear(event wire.Event, within *exchange) {
	if !event.IsReply() {
		return
	}
	s.change(func() {
		switch e := s.byID[event.ID]; {
		case e != nil:
			e.take(event)
		case within != nil:
			within.takeStray(event)
		default:
			for _, e := range s.latest {
				if e != nil {
					e.takeStray(event)
				}
			}
		}
	})
}

// await waits up to limit for done, which is asked under the lock.
func (s *session) await(ctx context.Context, limit time.Duration, done func() bool) {
	timeout := time.After(limit)
	for {
		s.mu.Lock()
		finished := done()
		s.mu.Unlock()
		if finished {
			return
		}
		select {
		case <-s.changed:
		case <-s.Gone():
			return
		case <-timeout:
			return
		case <-ctx.Done():
			return
		}
	}
}

// exchange is some messages that were sent together, and what has come back so far. The session's lock guards it.
type exchange struct {
	session *session
	sending int
	firstID wire.ID
	methods map[wire.ID]string
	replies map[wire.ID]wire.Event
	seen    evidence.Probe
}

func (e *exchange) see(response mcpclient.Response) {
	e.session.change(func() {
		// Of requests side by side, the one that was refused is what matters.
		if e.seen.Status/100 <= 2 {
			e.seen.Status, e.seen.ContentType = response.Status, clip.Words(response.MediaType, maxQuoted)
		}
		e.seen.HasBody = e.seen.HasBody || response.HasBody
	})
	for _, event := range response.Messages {
		e.session.hear(event, e)
	}
}

func (e *exchange) take(reply wire.Event) {
	if _, known := e.replies[reply.ID]; known {
		e.seen.Repeated++
		return
	}
	e.replies[reply.ID] = reply
}

// takeStray keeps the code, since a request that is refused unread gets an error without its id.
func (e *exchange) takeStray(reply wire.Event) {
	e.seen.Stray, e.seen.Code = clip.Words(string(cmp.Or(reply.ID, "null")), maxQuoted), reply.Code
}

func (e *exchange) complete() bool {
	refused := e.session.direct || e.seen.Status/100 > 2
	return e.sending == 0 && (refused || len(e.replies) == len(e.methods))
}

// first is the reply to the first request, or the zero event.
func (e *exchange) first() *wire.Event {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	reply := e.replies[e.firstID]
	return &reply
}

func (e *exchange) probe() evidence.Probe {
	reply := e.first()
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	probe := e.seen
	probe.Unanswered = len(e.methods) - len(e.replies)
	switch {
	case reply.Kind == wire.Error:
		probe.Reply, probe.Code = evidence.GotError, reply.Code
	case reply.IsError:
		probe.Reply = evidence.GotToolError
	case reply.Kind == wire.Result:
		probe.Reply = evidence.GotResult
	}
	return probe
}

// maxQuoted is the most that is kept of a server's id, revision or media type.
const maxQuoted = 100
