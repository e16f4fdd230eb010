package doctor

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/platform"
	"mcp-doctor/proxy"
)

const (
	// eofWait is how long SDK clients give a server to end once its stdin is closed. A busy one gets termWait.
	eofWait  = 2 * time.Second
	termWait = 5 * time.Second
	// installWait lets npx roll an install back. Killing it instead is what damages its cache.
	installWait = 15 * time.Second
	// heldWait is how long after the end of stdin a reply still counts as released by it.
	heldWait = 250 * time.Millisecond
	// drainWait is for the last output of a server whose children hold its pipes open.
	drainWait  = 250 * time.Millisecond
	orphanWait = time.Second
)

// process is the link to a stdio server, through the proxy.
type process struct {
	talk    *dialogue
	session *proxy.Session
	run     launchers.Invocation
	outbox  chan []byte
	hangUp  func()
	gone    chan struct{}
	// freeSlot lets another server start.
	freeSlot func()

	// heard counts the chunks of output. closedAt is when stdout ended.
	heard    atomic.Int64
	closedAt atomic.Int64
	watcher
}

func startProcess(talk *dialogue, slots chan struct{}) error {
	slots <- struct{}{}
	p := &process{talk: talk, run: launchers.Parse(talk.subject.Launch.Argv), outbox: make(chan []byte, 256), gone: make(chan struct{}),
		freeSlot: sync.OnceFunc(func() { <-slots })}
	talk.link, talk.start = p, time.Now()
	p.activeAt = talk.start

	input, feed := io.Pipe()
	session, err := proxy.Start(talk.subject.Launch, proxy.Ends{In: input, Out: io.Discard, Err: io.Discard}, p.tap)
	if err != nil {
		p.freeSlot()
		return err
	}
	p.session = session
	talk.record(func(log *transcript.Transcript, at time.Duration) { log.Started(at, evidence.StageSpawn) })
	hungUp := make(chan struct{})
	p.hangUp = sync.OnceFunc(func() {
		close(hungUp)
		feed.Close()
	})
	go func() {
		for {
			select {
			case line := <-p.outbox:
				_, _ = feed.Write(line)
			case <-hungUp:
				return
			}
		}
	}()
	go func() {
		session.Members() // the first look is the dearest, so it is taken while the server starts
		<-session.Done()
		session.Drain(drainWait)
		close(p.gone)
	}()
	return nil
}

func (p *process) tap(stream proxy.Stream, chunk []byte) {
	if stream == proxy.Stdin {
		return
	}
	p.heard.Add(1)
	var requests []transcript.Message
	p.talk.record(func(log *transcript.Transcript, at time.Duration) {
		switch {
		case stream == proxy.Stderr:
			log.Stderr(chunk)
		case chunk == nil:
			p.closedAt.Store(int64(at))
		case p.talk.contentLength:
			requests = log.Framed(at, chunk)
		default:
			requests = log.Stdout(at, chunk)
		}
	})
	p.talk.answer(requests)
}

// send drops a message when the server has stopped reading and the queue is full.
func (p *process) send(message []byte) {
	line := append(message, '\n')
	if p.talk.contentLength {
		line = fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(message), message)
	}
	select {
	case p.outbox <- line:
	default:
	}
}

func (p *process) lost() <-chan struct{} { return p.gone }

// close shuts the server down as the protocol says: stdin, then SIGTERM, then SIGKILL.
func (p *process) close(ctx context.Context, seen *sighting) {
	trace := &seen.trace
	seen.registry, seen.staleLock = p.registry.Load(), p.staleLock
	p.stopAsking()
	began := time.Now()
	grace := termWait
	if trace.End == evidence.EndExited {
		exit := p.session.Exit()
		trace.Exit, trace.Shutdown.Orphans = &exit, p.session.Members()
	} else {
		p.session.Members() // its children are easiest to find while it lives
	}
	if trace.Silent() || trace.End == evidence.EndExited {
		trace.Stdout.UnendedReply = ask(p.talk, (*transcript.Transcript).UnendedReply)
	}
	if trace.Silent() {
		p.observe()
		activity := p.activity
		trace.Activity, trace.Stdout.Closed = &activity, p.closedAt.Load() != 0
		if p.run.Installs() && trace.Stage == evidence.StageInitialize && activity.Input != evidence.InputRead {
			grace = installWait
		}
	}
	p.hangUp()
	p.freeSlot()

	switch {
	case ctx.Err() != nil:
	case trace.End == evidence.EndReady:
		p.seeOff(ctx, &trace.Shutdown)
	case trace.End == evidence.EndStalled || trace.End == evidence.EndTimeout:
		if p.ended(ctx, heldWait) {
			<-p.gone
		}
		// An error does not count: a slow server may cancel its open requests when stdin closes.
		trace.Stdout.Held = !trace.Stdout.UnendedReply &&
			(ask(p.talk, (*transcript.Transcript).Succeeded) || ask(p.talk, (*transcript.Transcript).UnendedReply))
	default:
		p.ended(ctx, 50*time.Millisecond)
	}
	trace.Shutdown.IgnoredTerm = p.session.Close(grace)
	trace.Shutdown.Took = evidence.Ms(time.Since(began))
	for _, lines := range [][]string{trace.Stderr, trace.Stdout.Noise} {
		for i, line := range lines {
			lines[i] = platform.DecodeConsole([]byte(line))
		}
	}
}

// ended waits for the server's own process to end.
func (p *process) ended(ctx context.Context, limit time.Duration) bool {
	select {
	case <-p.session.Done():
		return true
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return false
}

// seeOff notes how a working server takes the end of its input.
func (p *process) seeOff(ctx context.Context, shutdown *evidence.Shutdown) {
	for began := time.Now(); !p.ended(ctx, eofWait/4); {
		p.observe()
		if waited := time.Since(began); waited >= termWait || waited >= eofWait && !p.busy || ctx.Err() != nil {
			shutdown.IgnoredEOF = true
			return
		}
	}
	if !p.session.Gone(orphanWait) {
		shutdown.Orphans = p.session.Members()
	}
}
