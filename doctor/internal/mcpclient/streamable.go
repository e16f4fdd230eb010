package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"mcp-doctor/doctor/internal/origin"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"

	// resumeWait is the SDKs' pause before they resume a stream that named none. minResumeWait keeps a loop slow,
	// and doubles each time until it is as long.
	resumeWait    = time.Second
	minResumeWait = 50 * time.Millisecond
)

// header holds what Streamable HTTP asks of a request. method is empty when no message is sent.
func (r *remote) header(accept, method string) http.Header {
	header := http.Header{"Accept": {accept}}
	version := ""
	if hello := ask(r.talk, (*transcript.Transcript).Hello); method == transcript.Discover {
		version = transcript.ModernVersion
	} else if r.talk.divert != nil { // a Line's caller makes its own handshake
		version = r.talk.Offers
	} else if hello != nil && method != transcript.Initialize && (hello.Modern || r.talk.AnyRevision || transcript.Accepts(r.talk.Offers, hello.Protocol)) {
		version = hello.Protocol
	}
	if version != "" {
		header.Set("MCP-Protocol-Version", version)
	}
	if version == transcript.ModernVersion && method != "" {
		header.Set("Mcp-Method", method)
	}
	r.change(func() {
		if r.session != "" && version != transcript.ModernVersion && method != transcript.Initialize {
			header.Set("Mcp-Session-Id", r.session)
		}
	})
	return header
}

// headerText encodes what a header cannot hold, as 2026-07-28 has it.
func headerText(text string) string {
	looksEncoded := strings.HasPrefix(text, "=?base64?") && strings.HasSuffix(text, "?=")
	if !looksEncoded && strings.TrimSpace(text) == text && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

// postStreamable sends one message, and reads until a request has its reply.
func (r *remote) postStreamable(ctx context.Context, m outgoing) *evidence.Failure {
	header := r.header(jsonType+", "+streamType, m.Method)
	header.Set("Content-Type", jsonType)
	if m.Tool != "" && header.Get("Mcp-Method") != "" {
		header.Set("Mcp-Name", headerText(m.Tool))
		arguments := wire.AsObject(m.body).Object("params")["arguments"]
		for name, value := range ask(r.talk, func(log *transcript.Transcript) transcript.Tool { return log.Tool(m.Tool) }).Headers(arguments) {
			header.Set("Mcp-Param-"+name, headerText(value))
		}
	}
	response, failure := r.client.Do(ctx, http.MethodPost, r.client.URL, header, m.body)
	if response == nil {
		return failure
	}
	defer response.Close()
	r.change(func() { r.firstStatus = cmp.Or(r.firstStatus, response.Status()) })
	if session := response.Header("Mcp-Session-Id"); session != "" && m.Method == transcript.Initialize {
		r.change(func() { r.session = session })
	} else if session != "" && m.Method == transcript.Discover {
		// Some servers open a session even for a request that they refuse.
		r.work.Go(func() { r.delete(ctx, http.Header{"Mcp-Session-Id": {session}}) })
	}
	switch {
	case failure != nil:
		body, _ := response.Body(transcript.MaxMessage)
		if m.Method == transcript.Initialize && (failure.Status == http.StatusBadRequest || failure.Status == http.StatusNotFound) ||
			m.Method == transcript.Discover && transcript.OnlyLater(wire.AsObject(body)) {
			r.refused(ctx, body, failure)
		}
		return failure
	case m.Method == transcript.Initialized && !r.visiting:
		if response.Status() != http.StatusAccepted {
			r.note(response.Lapse(evidence.NotAccepted))
		}
		r.work.Go(func() { r.listen(ctx) })
		return nil
	case m.Kind != wire.Request:
		return nil
	case response.Accepted():
		return response.Failure(evidence.Unanswered, nil)
	case response.Is(streamType):
		return r.readReplies(ctx, response, r.receive)
	case !response.Is(jsonType):
		return response.Failure(evidence.NotMessage, nil)
	}
	body, err := response.Body(transcript.MaxMessage)
	if err != nil {
		return brokenOff(response, err)
	}
	switch isMessage, answered := r.receive(bytes.TrimPrefix(body, []byte("\ufeff"))); { // as fetch does
	case !isMessage:
		return response.Failure(evidence.NotMessage, nil)
	case !answered:
		return response.Failure(evidence.Unanswered, nil)
	}
	return nil
}

// refused reads the body that came with a bad status, since a server without a handshake puts its error there.
// Either half would wake the dialogue, so both are recorded in one step.
func (r *remote) refused(ctx context.Context, body []byte, failure *evidence.Failure) {
	r.talk.record(func(at wire.Span) {
		r.fail(ctx, failure)
		r.talk.takeText(at, wire.Server, body)
	})
}

func brokenOff(response *origin.Response, err error) *evidence.Failure {
	if errors.Is(err, origin.ErrTooLarge) {
		return response.Failure(evidence.Oversized, nil)
	}
	return response.Failure(evidence.Unanswered, err)
}

// readReplies follows a stream to the reply. A server may close it early, any number of times, and expect the client to resume it.
func (r *remote) readReplies(ctx context.Context, response *origin.Response, receive func([]byte) (isMessage, answered bool)) *evidence.Failure {
	for lastID, wait, least := "", resumeWait, minResumeWait; ; {
		events := response.Events(transcript.MaxMessage)
		event, err := events.Next()
		for ; err == nil; event, err = events.Next() {
			if event.Name == "endpoint" {
				failure := response.Failure(evidence.OldStream, nil)
				failure.Body = "" // it holds a session id
				return failure
			} else if event.Name != "message" {
				continue
			}
			if _, answered := receive(event.Data); answered {
				response.Close()
				return nil
			}
		}
		failure := brokenOff(response, err)
		lastID, wait = cmp.Or(events.LastID, lastID), cmp.Or(events.Retry, wait)
		if failure.Fault == evidence.Oversized || lastID == "" || !response.Is(streamType) || r.talk.isModern() {
			return failure
		}
		select {
		case <-time.After(min(max(wait, least), cmp.Or(r.longestResume, time.Hour))):
			least = min(2*least, resumeWait)
		case <-ctx.Done():
			return failure
		}
		header := r.header(streamType, "")
		header.Set("Last-Event-ID", lastID)
		var refused *evidence.Failure
		if response, refused = r.client.Do(ctx, http.MethodGet, r.client.URL, header, nil); refused != nil {
			return failure
		}
	}
}

// listen opens the stream on which a server may ask for roots or announce tools. It is free to have none.
func (r *remote) listen(ctx context.Context) {
	response, failure := r.client.Do(ctx, http.MethodGet, r.client.URL, r.header(streamType, ""), nil)
	streams := failure == nil && response.Is(streamType)
	if response != nil && !streams && response.Status() != http.StatusMethodNotAllowed {
		r.note(response.Lapse(evidence.NoStream))
	}
	close(r.listened)
	for streams && r.follow(ctx, response) {
		response, failure = r.client.Do(ctx, http.MethodGet, r.client.URL, r.header(streamType, ""), nil)
		streams = failure == nil && response.Is(streamType)
	}
	if response != nil {
		response.Close()
	}
}

// follow relays the optional stream, and reports whether to open it again, as clients do in a session that lasts.
func (r *remote) follow(ctx context.Context, stream *origin.Response) bool {
	opened, events := time.Now(), stream.Events(transcript.MaxMessage)
	err := r.relay(events)
	stream.Close()
	lasted := time.Since(opened)
	if r.talk.Hold == 0 || ctx.Err() != nil || lasted < resumeWait/2 { // one that ends at once was never kept
		return false
	}
	if polls := errors.Is(err, io.EOF) && (events.LastID != "" || events.Retry > 0); !polls {
		r.change(func() { r.streamCut = cmp.Or(r.streamCut, evidence.Ms(lasted)) })
	}
	select {
	case <-time.After(max(events.Retry, resumeWait)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *remote) note(lapse evidence.Failure) {
	r.change(func() { r.lapses = append(r.lapses, lapse) })
}

// relay records the messages of a stream until it ends.
func (r *remote) relay(events *origin.Events) error {
	for {
		event, err := events.Next()
		if err != nil {
			return err
		} else if event.Name == "message" {
			r.receive(event.Data)
		}
	}
}

func (r *remote) endSession(ctx context.Context) {
	if r.session != "" {
		header := r.header(jsonType+", "+streamType, "")
		header.Set("Mcp-Session-Id", r.session)
		r.delete(ctx, header)
	}
}

// delete ends a session, also after Ctrl-C. A server may refuse to.
func (r *remote) delete(ctx context.Context, header http.Header) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellWait)
	defer cancel()
	if response, _ := r.client.Do(ctx, http.MethodDelete, r.client.URL, header, nil); response != nil {
		response.Close()
	}
}
