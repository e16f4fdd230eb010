package standalone

import (
	"io"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/traffic"
	"mcp-doctor/platform"
)

const (
	// eofWait is how long a server gets to end by itself once the client has left, as SDK clients give it.
	// While the client still listens, one that writes or computes gets it anew, up to owedWait.
	// One that owes a reply gets owedWait, anew with each bit of traffic, up to owedLimit.
	eofWait   = 2 * time.Second
	owedWait  = 10 * time.Second
	owedLimit = time.Minute
	// termWait is the time between SIGTERM and SIGKILL.
	termWait = 5 * time.Second
	// drainWait is for the last output of a server whose children hold its pipes open, and heldWait for when
	// nothing in its tree is left to do so.
	drainWait = 250 * time.Millisecond
	heldWait  = time.Second
	// closeDelay tells a server that closes stdout from one that ends, whose log should be whole before the client learns of it.
	closeDelay = 100 * time.Millisecond

	tick = 250 * time.Millisecond
	// surveyTicks is how often the tree is looked at, which remembers its members and reaps its orphans.
	surveyTicks = 40
)

// meteredReader and meteredWriter let the supervisor see whether a stream moves, and whom it waits for.
type meteredReader struct {
	from    io.Reader
	reading atomic.Bool
	reads   atomic.Int64
}

func (m *meteredReader) Read(buffer []byte) (int, error) {
	m.reading.Store(true)
	defer m.reading.Store(false)
	m.reads.Add(1)
	return m.from.Read(buffer)
}

type meteredWriter struct {
	to io.Writer
	// begun and ended count writes.
	begun, ended atomic.Int64
	broken       atomic.Bool
	midLine      atomic.Bool
}

func (m *meteredWriter) Write(chunk []byte) (int, error) {
	m.begun.Add(1)
	defer m.ended.Add(1)
	n, err := m.to.Write(chunk)
	m.broken.Store(err != nil)
	if n > 0 {
		m.midLine.Store(chunk[n-1] != '\n')
	}
	return n, err
}

func (m *meteredWriter) busy() bool { return m.ended.Load() < m.begun.Load() }

// parting times the server's end once the client has left.
type parting struct {
	// waited leaves out the time in which the client was slow to read. quiet is the part since traffic last moved,
	// and idle the part of that since the server last computed.
	waited, quiet, idle time.Duration
	traffic             int64
}

// supervise passes on signals until the server has ended, and then ends what is left of its tree.
func (r *run) supervise() (shutdown evidence.Shutdown) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var left *parting
	var closeOut, kill <-chan time.Time
	var terminatedAt time.Time
	terminated := func() {
		if terminatedAt.IsZero() {
			terminatedAt, kill = time.Now(), time.After(termWait)
		}
	}
	inEnded, outEnded, greeted, peer := r.inEnded, r.outEnded, r.recorder.Greeted(), platform.WatchPeer()
	for ticks := 0; ; {
		select {
		case <-r.session.Done():
			r.afterExit(&shutdown, terminatedAt)
			return shutdown
		case <-greeted:
			greeted = nil
			r.recordRuntime()
		case <-outEnded:
			outEnded, closeOut = nil, time.After(closeDelay)
		case <-closeOut:
			if closer, ok := r.Stdout.(io.Closer); ok {
				closer.Close()
			}
			peer = func() (bool, bool) { return false, false } // its descriptor may be used again
		case <-inEnded:
			if inEnded = nil; left == nil {
				left = &parting{}
			}
		case received := <-r.signals:
			if r.forward(received); received == syscall.SIGTERM {
				terminated()
			}
		case <-kill:
			shutdown.IgnoredTerm = true
			r.recorder.Add(recording.Say(recording.Signal, "", "SIGKILL, because SIGTERM was not enough"))
			r.session.Signal(os.Kill)
		case <-ticker.C:
			if ticks++; ticks%surveyTicks == 1 {
				r.session.Members()
			}
			inGone, outGone := peer()
			// A relay that waits for the server to read cannot see the end of its input.
			deaf := outGone || r.out.broken.Load()
			if left == nil && (deaf || inGone && !r.in.reading.Load()) {
				left = &parting{}
				r.recorder.Add(recording.Say(recording.Closed, traffic.Client, "the client went away"))
			} else if left != nil && terminatedAt.IsZero() && r.overdue(left, deaf) {
				shutdown.IgnoredEOF = inEnded == nil && !r.recorder.Owed()
				r.recorder.Add(recording.Say(recording.Signal, "", "SIGTERM, because the client has left"))
				r.session.Signal(syscall.SIGTERM)
				terminated()
			}
		}
	}
}

func (r *run) overdue(p *parting, deaf bool) bool {
	if !r.out.busy() {
		p.waited, p.quiet, p.idle = p.waited+tick, p.quiet+tick, p.idle+tick
	}
	if traffic := r.in.reads.Load() + r.out.ended.Load(); traffic != p.traffic {
		p.traffic, p.quiet, p.idle = traffic, 0, 0
	}
	switch {
	case deaf:
		return p.waited >= eofWait
	case r.recorder.Owed():
		return p.quiet >= owedWait || p.waited >= owedLimit
	case r.session.Observe().State == evidence.Busy:
		p.idle = 0
	}
	return p.idle >= eofWait || p.waited >= owedWait
}

// forward gives a signal that ends programs to the whole tree, as a terminal does, since a launcher may not pass it on.
func (r *run) forward(received os.Signal) {
	r.recorder.Add(recording.Say(recording.Signal, traffic.Client, platform.SignalName(received)))
	if slices.Contains(platform.EndSignals(), received) {
		r.session.Signal(received)
	} else if server, err := os.FindProcess(r.session.PID); err == nil {
		_ = server.Signal(received)
		_ = server.Release()
	}
}

func (r *run) afterExit(shutdown *evidence.Shutdown, terminatedAt time.Time) {
	exit := r.session.Exit()
	r.recorder.Add(&recording.Event{Type: recording.Exited, Extra: &recording.Extra{Exit: &exit}})
	r.drain()
	if exit.Code != 0 && terminatedAt.IsZero() && exit.Signal != "SIGINT" && r.err.begun.Load() > 0 {
		r.recordFailure()
	}
	waitAtMost(probeWait, r.runtimeAsked.Wait)

	grace := termWait
	if members := r.session.Members(); !terminatedAt.IsZero() {
		grace = max(termWait-time.Since(terminatedAt), 0)
	} else if len(members) > 0 && !r.session.Gone(drainWait) {
		shutdown.Orphans = members
		r.recorder.Add(recording.Say(recording.Signal, "", "SIGTERM, because the server has ended without them"))
	}
	r.session.Close(grace)
}

// drain passes on the rest of the output, however slowly the client reads stdout. Some never read stderr.
func (r *run) drain() {
	const step = 10 * time.Millisecond
	var idle, stuck time.Duration
	for moved := int64(-1); !r.session.Drain(step) && idle < heldWait && stuck < termWait; {
		if idle == drainWait && !r.session.Gone(0) {
			return
		}
		switch ended := r.err.ended.Load(); {
		case r.out.busy():
		case !r.err.busy():
			idle += step
		case ended == moved:
			stuck += step
		default:
			moved, stuck = ended, 0
		}
		select {
		case received := <-r.signals:
			if slices.Contains(platform.EndSignals(), received) {
				return
			}
		default:
		}
	}
}

// waitAtMost waits for work that may never end.
func waitAtMost(limit time.Duration, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}
