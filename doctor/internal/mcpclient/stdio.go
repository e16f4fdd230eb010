package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
	"mcp-doctor/proxy"
)

const (
	// installWait lets npx roll an install back. Killing it instead is what damages its cache.
	installWait = 15 * time.Second
	// drainWait is for the last output of a server whose children hold its pipes open.
	drainWait = 250 * time.Millisecond
	// maxStderrLine and maxFrames are how much is read of a line of stderr, and of output that is not yet a whole frame.
	maxStderrLine = 9 << 10
	maxFrames     = 1 << 20
	// maxStray is how much is read of a line that is not JSON. It may still hold a reply behind other text.
	maxStray = 2 << 20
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

	// splitter and frames are guarded by the dialogue's lock.
	splitter wire.Splitter
	frames   []byte
	// lastOutput is nil until the trace is complete.
	lastOutput []byte
	// heard counts the chunks of output. closed means that stdout has ended.
	heard   atomic.Int64
	closed  atomic.Bool
	started []string
	sampler
}

func startProcess(_ context.Context, talk *dialogue) error {
	talk.Slots <- struct{}{}
	p := &process{talk: talk, run: launchers.Parse(talk.launch.Argv), outbox: make(chan []byte, 256), gone: make(chan struct{}),
		freeSlot: sync.OnceFunc(func() { <-talk.Slots })}
	p.splitter = wire.Splitter{Keep: p.keep, Emit: func(e *wire.Event, head []byte) {
		e.Body, e.Cut = string(head), len(head) < e.Size
		talk.take(e)
	}}
	talk.link, talk.start = p, time.Now()
	p.activeAt = talk.start

	launch := talk.launch
	if env := (environ.Env{OS: runtime.GOOS, Vars: launch.Env}); talk.Preload != "" {
		launch.Env = env.With(fmt.Sprintf(`NODE_OPTIONS=%s --require "%s"`, env.Get("NODE_OPTIONS"), filepath.ToSlash(talk.Preload))).Vars
	}
	input, feed := io.Pipe()
	session, err := proxy.Start(launch, proxy.Ends{In: input, Out: io.Discard, Err: io.Discard}, p.tap)
	if err != nil {
		p.freeSlot()
		return err
	}
	p.session = session
	talk.emit(wire.Event{Type: wire.Started})
	hungUp := make(chan struct{})
	p.hangUp = sync.OnceFunc(func() {
		talk.emit(wire.Event{Type: wire.Closed, From: wire.Client, Detail: "closed stdin"})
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
		talk.emit(wire.Event{Type: wire.Exited, Exit: new(session.Exit())})
		session.Drain(drainWait)
		close(p.gone)
	}()
	return nil
}

func (p *process) keep(stream wire.Stream) int {
	if stream == wire.Stderr {
		return maxStderrLine
	} else if p.splitter.IsStray(stream) {
		return maxStray
	}
	return transcript.MaxMessage
}

func (p *process) tap(stream wire.Stream, chunk []byte) {
	if stream == wire.Stdin {
		return
	}
	p.heard.Add(1)
	if stream == wire.Stdout && chunk == nil {
		p.closed.Store(true)
	}
	p.talk.record(func(at wire.Span) {
		if p.lastOutput != nil {
			p.lastOutput = append(p.lastOutput, chunk[:min(len(chunk), maxFrames-len(p.lastOutput))]...)
		} else if stream == wire.Stdout && p.talk.ContentLength {
			p.unframe(at, chunk)
		} else {
			p.splitter.Write(at, stream, chunk)
		}
	})
}

// unframe takes each JSON value for a message, since a server may answer frames with plain lines.
func (p *process) unframe(at wire.Span, chunk []byte) {
	p.frames = append(p.frames, chunk[:min(len(chunk), maxFrames-len(p.frames))]...)
	for {
		start := bytes.IndexByte(p.frames, '{')
		var body json.RawMessage
		if start < 0 || json.NewDecoder(bytes.NewReader(p.frames[start:])).Decode(&body) != nil {
			return
		}
		p.talk.takeText(at, wire.Server, body)
		p.frames = p.frames[start+len(body):]
	}
}

func (p *process) showUnended() {
	p.talk.record(func(at wire.Span) { p.splitter.ShowUnended(at, 0) })
}

// send drops a message when the server has stopped reading and the queue is full.
func (p *process) send(m outgoing) {
	line := append(m.body, '\n')
	if p.talk.ContentLength {
		line = fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(m.body), m.body)
	}
	select {
	case p.outbox <- line:
	default:
	}
}

func (p *process) idle() { p.freeSlot() }

func (p *process) lost() <-chan struct{} { return p.gone }

// close shuts the server down as the protocol says: stdin, then SIGTERM, then SIGKILL.
func (p *process) close(ctx context.Context, end evidence.Ending) evidence.Trace {
	began, waits := time.Now(), p.talk.Waits
	p.showUnended()
	sofar := p.talk.end(end)
	sofar.End = cmp.Or(p.talk.abandoned, sofar.End)
	members, grace := p.session.Members(), waits.Term // its children are easiest to find while it lives
	p.noteStarted(members)
	var shutdown evidence.Shutdown
	var activity *evidence.Activity
	if held := p.talk.held; held != nil && held.Lost == evidence.EndExited {
		held.Exit = new(p.session.Exit())
	}
	if sofar.End == evidence.EndExited {
		shutdown.Orphans = members
	} else if sofar.Silent() {
		activity = new(p.sample())
		if p.run.Installs() && sofar.Stage == evidence.StageInitialize && activity.Input != evidence.InputRead {
			grace = installWait
		}
		if p.talk.Hanging != nil && ctx.Err() == nil {
			p.talk.Hanging()
		}
	}
	p.hangUp()
	p.freeSlot()

	switch {
	case ctx.Err() != nil:
	case sofar.End == evidence.EndReady:
		outstays := p.session.Outstays(ctx, func() proxy.Patience { return proxy.Patience{Idle: waits.EOF, Most: waits.Term, WorkCounts: true} })
		// One that has asked for something waits for an answer that a client, which stays longer, would have given.
		shutdown.IgnoredEOF = outstays && !p.talk.askedLate.Load() && ask(p.talk, idle)
		if !outstays {
			<-p.gone
			shutdown.Orphans = p.session.Orphans(waits.Orphans)
		}
	case sofar.End == evidence.EndStalled || sofar.End == evidence.EndTimeout || p.talk.abandoned != "":
		p.awaitExit(ctx, transcript.HeldWait)
	default:
		p.awaitExit(ctx, 50*time.Millisecond)
	}
	p.showUnended()
	trace := p.talk.conclude()
	shutdown.Exit, shutdown.Stderr, shutdown.FailedAfter = trace.Shutdown.Exit, trace.Shutdown.Stderr, trace.Shutdown.FailedAfter
	if activity != nil && p.talk.Ending != nil && ctx.Err() == nil {
		p.talk.record(func(wire.Span) { p.lastOutput = []byte{} })
		p.talk.Ending(p.session.Members(), func() (text string) {
			p.talk.record(func(wire.Span) { text = string(p.lastOutput) })
			return text
		})
	}
	shutdown.IgnoredTerm = p.session.Close(grace)
	shutdown.Took = evidence.Ms(time.Since(began))
	trace.Shutdown, trace.Activity, trace.Started = shutdown, activity, p.started
	return trace
}

// awaitExit also waits for the last output of a server that ends within the limit.
func (p *process) awaitExit(ctx context.Context, limit time.Duration) {
	select {
	case <-p.session.Done():
		<-p.gone
	case <-time.After(limit):
	case <-ctx.Done():
	}
}
