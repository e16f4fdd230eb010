package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

// Line is an open link on which the caller sends what it likes. The server's own requests are answered for it.
type Line struct {
	talk *dialogue
	// One of these is set.
	process *process
	remote  *remote
}

// Raw is one line or HTTP request.
type Raw struct {
	Body []byte
	// Replies is how many are due.
	Replies int
	// Verb is POST if it is empty. Header overrides the usual ones, and an empty value leaves one out.
	Verb   string
	Header http.Header
}

// Response is what HTTP answered to a Raw.
type Response struct {
	Status    int
	MediaType string
	HasBody   bool
	Messages  []wire.Event
}

// Open launches or connects. hear gets each message that comes on stdout or on the stream of HTTP+SSE.
func (c Client) Open(ctx context.Context, launch evidence.Launch, hear func(wire.Event)) (*Line, error) {
	l := &Line{talk: newDialogue(c, launch)}
	var batches wire.Unbatcher
	l.talk.divert = func(e *wire.Event) {
		if batches.Take(e); e.Type == wire.Said && e.From == wire.Server && launch.Transport != evidence.HTTP {
			hear(*e)
		}
	}
	if launch.Transport == evidence.Stdio {
		err := startProcess(ctx, l.talk)
		l.process, _ = l.talk.link.(*process)
		return l, err
	}
	var err error
	if l.remote, err = newRemote(l.talk); err != nil {
		return nil, err
	}
	l.remote.longestResume = c.Waits.Pause
	l.remote.start(ctx)
	for began := time.Now(); launch.Transport == evidence.SSE && l.endpoint() == nil; time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > c.Timeout || ctx.Err() != nil || l.isGone() {
			l.Close(ctx)
			return nil, errors.New("the stream named no endpoint")
		}
	}
	return l, nil
}

func (l *Line) endpoint() (endpoint *url.URL) {
	l.remote.change(func() { endpoint = l.remote.endpoint })
	return endpoint
}

// Send returns once the message is delivered. Over HTTP it tells seen of the status, and then of each part of the body.
func (l *Line) Send(ctx context.Context, m Raw, seen func(Response)) {
	r := l.remote
	if r == nil {
		l.process.send(outgoing{body: m.Body})
		return
	}
	header := r.header(jsonType+", "+streamType, "")
	header.Set("Content-Type", jsonType)
	maps.Copy(header, m.Header)
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })
	response, failure := r.client.Do(ctx, cmp.Or(m.Verb, http.MethodPost), cmp.Or(l.endpoint(), r.client.URL), header, m.Body)
	if response == nil {
		return
	}
	defer response.Close()
	r.change(func() { r.session = cmp.Or(r.session, response.Header("Mcp-Session-Id")) })
	mediaType, _, _ := strings.Cut(strings.ToLower(response.Header("Content-Type")), ";")
	head := Response{Status: response.Status(), MediaType: strings.TrimSpace(mediaType)}
	seen(head)
	receive := func(text []byte) (isMessage, answered bool) {
		part := head
		l.talk.record(func(at wire.Span) { part.Messages = l.talk.takeText(at, wire.Server, bytes.Clone(text)) }) // a stream reuses its buffer
		part.HasBody = len(text) > 0
		seen(part)
		m.Replies -= len(slices.DeleteFunc(part.Messages, func(e wire.Event) bool { return !e.IsReply() }))
		return true, m.Replies <= 0
	}
	if failure == nil && response.Is(streamType) && m.Replies > 0 {
		r.readReplies(ctx, response, receive)
	} else if m.Verb == "" {
		body, _ := response.Body(transcript.MaxMessage)
		receive(body)
	}
}

// Gone is closed once nothing more can come.
func (l *Line) Gone() <-chan struct{} { return l.talk.link.lost() }

func (l *Line) isGone() bool {
	select {
	case <-l.Gone():
		return true
	default:
		return false
	}
}

// Exit is nil unless the server's process has ended.
func (l *Line) Exit() *evidence.Exit {
	if l.process == nil || !l.isGone() {
		return nil
	}
	return new(l.process.session.Exit())
}

// SessionID is the Mcp-Session-Id that the server gave, or "".
func (l *Line) SessionID() (id string) {
	if l.remote != nil {
		l.remote.change(func() { id = l.remote.session })
	}
	return id
}

// Close leaves nothing running, and ends the server's session.
func (l *Line) Close(ctx context.Context) {
	if l.remote != nil {
		l.remote.hangUp(ctx)
		l.remote.client.Close()
		return
	}
	l.process.session.Members() // its children are easiest to find while it lives
	l.process.hangUp()
	l.process.freeSlot()
	l.process.awaitExit(ctx, l.talk.Waits.EOF)
	l.process.session.Close(l.talk.Waits.Term)
}
