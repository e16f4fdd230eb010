package mcpclient

import (
	"context"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcp-doctor/doctor/internal/origin"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

const (
	// farewellWait bounds the DELETE that ends a session, and metadataWait the search for OAuth metadata.
	farewellWait = 2 * time.Second
	metadataWait = 5 * time.Second
	// maxQueued is the largest message that waits behind others. An answer repeats an id of any size.
	maxQueued = 64 << 10
)

// remote is the link to a server behind a URL, by either transport.
type remote struct {
	talk   *dialogue
	client *origin.Client
	outbox chan outgoing
	gone   chan struct{}
	stop   context.CancelFunc
	work   sync.WaitGroup
	// visiting marks a further session, and listened is closed once the optional GET has its answer.
	visiting bool
	listened chan struct{}
	replies  atomic.Int32
	// longestResume, unless it is 0, cuts short the pause that a server asks for before a stream is resumed.
	longestResume time.Duration

	mu sync.Mutex
	// failure is the first, and declined is how the server refused server/discover.
	failure, declined *evidence.Failure
	// notifying means that the server has not yet taken notifications/initialized.
	notifying bool
	session   string
	// firstStatus is that of the first POST's answer.
	firstStatus int
	lapses      []evidence.Failure
	streamCut   evidence.Millis
	// stream is that of HTTP+SSE, and endpoint is where it said to post.
	stream   *origin.Response
	openedAt time.Time
	endpoint *url.URL
}

// connect only starts the link, so that the dialogue's deadline covers connecting too.
func connect(ctx context.Context, talk *dialogue) error {
	r, err := newRemote(talk)
	if err == nil {
		r.start(ctx)
	}
	return err
}

// Origin is how the client reaches a launch's URL.
func (c Client) Origin(launch evidence.Launch) origin.Options {
	return origin.Options{URL: launch.URL, Headers: launch.Headers, Env: environ.Env{OS: runtime.GOOS, Vars: launch.Env},
		Dir: launch.Dir, Node: c.OnNode, UserAgent: "mcp-doctor/" + c.Release}
}

func newRemote(talk *dialogue) (*remote, error) {
	options := talk.Origin(talk.launch)
	options.Connected = func() { talk.emit(wire.Event{Type: wire.Connected}) }
	if talk.Token != nil {
		options.Token = func(ctx context.Context, refused string) string { return talk.Token(ctx, options.URL, refused) }
	}
	client, err := origin.New(options)
	if err != nil {
		return nil, err
	}
	return &remote{talk: talk, client: client, outbox: make(chan outgoing, 256), gone: make(chan struct{}), listened: make(chan struct{})}, nil
}

func (r *remote) start(ctx context.Context) {
	ctx, r.stop = context.WithCancel(ctx)
	r.talk.link, r.talk.start = r, time.Now()
	r.work.Go(func() {
		if r.talk.launch.Transport == evidence.HTTP {
			r.deliver(ctx, r.postStreamable)
		} else if r.openStream(ctx) {
			r.deliver(ctx, r.postToEndpoint)
		}
	})
}

// deliver posts messages in order. It waits for all but requests, during which a server may ask something back.
func (r *remote) deliver(ctx context.Context, post func(context.Context, outgoing) *evidence.Failure) {
	for {
		var m outgoing
		select {
		case m = <-r.outbox:
		case <-ctx.Done():
			return
		}
		switch {
		case m.Kind == wire.Request:
			r.work.Go(func() { r.settle(ctx, m, post(ctx, m)) })
		case m.IsReply():
			post(ctx, m) // if the server needed that answer, its own reply will be missing
		default:
			r.change(func() { r.notifying = true })
			if failure := post(ctx, m); failure != nil {
				r.fail(ctx, failure)
				return
			}
			r.change(func() { r.notifying = false })
		}
	}
}

// settle takes the end of a request. Servers with a handshake refuse server/discover in every possible way.
func (r *remote) settle(ctx context.Context, m outgoing, failure *evidence.Failure) {
	if failure == nil || ctx.Err() != nil {
		return
	}
	final := failure.Status == http.StatusUnauthorized || failure.Status == http.StatusTooManyRequests || r.client.Facts().Peer == ""
	if m.Method != transcript.Discover || !r.talk.Probes || final {
		r.fail(ctx, failure)
		return
	}
	r.change(func() { r.declined = failure })
	r.talk.record(func(at wire.Span) {
		r.talk.log.Note(at, wire.Server, "declines "+transcript.Discover)
		r.talk.log.ProbeDeclined()
	})
}

func (r *remote) change(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
}

// fail ends the conversation, unless the link is closing and so caused the failure itself.
func (r *remote) fail(ctx context.Context, failure *evidence.Failure) {
	r.change(func() {
		if r.failure == nil && ctx.Err() == nil {
			r.failure = failure
			close(r.gone)
		}
	})
}

// receive records one message. answered means that the stream which brought it has done its part.
func (r *remote) receive(message []byte) (isMessage, answered bool) {
	r.talk.record(func(at wire.Span) {
		events := r.talk.takeText(at, wire.Server, message)
		isMessage = len(events) > 0
		if isMessage && events[0].IsReply() {
			r.replies.Add(1)
		}
		answered = !r.talk.log.Waiting() && isMessage
		if r.talk.log.Ending() != "" {
			answered = slices.ContainsFunc(events, isReply)
		}
	})
	return isMessage, answered
}

// send drops a message when a server asks faster than it takes the answers.
func (r *remote) send(m outgoing) {
	if len(m.body) > maxQueued && len(r.outbox) > 0 {
		return
	}
	select {
	case r.outbox <- m:
	default:
	}
}

func isReply(e wire.Event) bool { return e.IsReply() }

func (r *remote) beginCall() {}

func (r *remote) idle() {}

func (r *remote) lost() <-chan struct{} { return r.gone }

func (r *remote) watch() evidence.Ending {
	sofar := ask(r.talk, (*transcript.Transcript).Trace)
	sofar.HTTP = new(r.client.Facts())
	if end := r.talk.report(sofar); end != "" {
		return end
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.talk.Patient && r.stream != nil && r.endpoint == nil && time.Since(r.openedAt) > r.talk.Waits.Endpoint {
		return evidence.EndExplained
	}
	return ""
}

// close ends the streams and the session, and says where the exchange stopped.
func (r *remote) close(ctx context.Context, end evidence.Ending) evidence.Trace {
	defer r.client.Close()
	began := time.Now()
	r.talk.end(end)
	trace := r.talk.conclude()
	exchange := r.client.Facts()
	hasSessions := trace.End == evidence.EndReady && !r.talk.isModern()
	if hasSessions && r.talk.launch.Transport == evidence.HTTP {
		select {
		case <-r.listened:
		case <-time.After(r.talk.Waits.Pause): // some servers hold the answer back until they have something to say
		}
	}
	r.hangUp(ctx)
	trace.Shutdown.Took = evidence.Ms(time.Since(began))

	exchange.Transport, exchange.Session, exchange.Endpoint = r.talk.launch.Transport, r.session != "", r.endpoint != nil
	exchange.Lapses, trace.HTTP = r.lapses, &exchange
	if r.notifying && (r.failure != nil || trace.End != evidence.EndReady) {
		// The dialogue had gone on to tools/list, which was never sent.
		if trace.Stage = evidence.StageInitialized; r.failure != nil {
			trace.End = evidence.EndExited
		}
	}
	if held := r.talk.held; held != nil {
		r.concludeHold(ctx, held)
		hasSessions = hasSessions && held.Lost == ""
	}
	if trace.End == evidence.EndReady {
		if hasSessions {
			exchange.Sharing = r.sharing(ctx, trace.Took.Duration())
		}
		return trace
	}
	exchange.Failure = r.firstFailure(&trace, exchange.Peer != "")
	if exchange.Peer == "" || exchange.Fault == evidence.ProxyRefused && trace.Hello == nil {
		trace.Stage, trace.Timings = evidence.StageConnect, []evidence.Timing{{Stage: evidence.StageConnect, Took: trace.Took}}
	}
	if trace.Call == nil {
		exchange.Sharing = r.usedUp(ctx, exchange.Failure)
	}
	ctx, cancel := context.WithTimeout(ctx, min(metadataWait, r.talk.Timeout))
	defer cancel()
	switch {
	case exchange.Status == http.StatusUnauthorized && len(exchange.Credentials) == 0:
		exchange.SignIn, _, _ = r.client.Discover(ctx, exchange.Challenge)
	case exchange.Fault == evidence.ConnectRefused || exchange.Fault == evidence.NoConnection:
		exchange.OtherFamily = r.client.OtherFamily(ctx)
	}
	return trace
}

func (r *remote) hangUp(ctx context.Context) {
	r.stop()
	r.work.Wait()
	r.endSession(ctx)
}

func (r *remote) firstFailure(trace *evidence.Trace, connected bool) evidence.Failure {
	// A server without a handshake refuses initialize, which only hides why it refused the probe.
	hidden := r.declined != nil && (r.declined.Status == http.StatusForbidden || r.declined.Status >= 500) && trace.Hello == nil
	switch {
	case r.failure != nil && r.failure.Status == http.StatusBadRequest && hidden:
		return *r.declined
	case r.failure != nil:
		return *r.failure
	case !connected:
		return evidence.Failure{Fault: evidence.ConnectTimeout}
	case r.stream != nil && r.endpoint == nil:
		return *r.stream.Failure(evidence.NoEndpoint, nil)
	}
	return evidence.Failure{}
}
