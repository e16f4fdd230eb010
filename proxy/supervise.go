package proxy

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/wire"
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

	// surveyTicks is how often the tree is looked at, which remembers its members and reaps its orphans.
	surveyTicks = 40
)

// supervisor is the state of one run's end.
type supervisor struct {
	*run
	shutdown evidence.Shutdown
	// outstayed says whether the server has to be ended, once the client has left. killed says how that went.
	outstayed, killed chan bool
	// deaf means that the client no longer reads.
	deaf atomic.Bool
}

// supervise passes on signals until the server has ended, and then ends what is left of its tree.
func (r *run) supervise() evidence.Shutdown {
	s := &supervisor{run: r}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var closeOut <-chan time.Time
	inEnded, outEnded, greeted, peer := r.inEnded, r.outEnded, r.recorder.Greeted(), platform.WatchPeer()
	for ticks := 0; ; {
		select {
		case <-r.session.Done():
			s.afterExit()
			return s.shutdown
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
			inEnded = nil
			s.clientLeft()
		case received := <-r.signals:
			s.forward(received)
		case outstayed := <-s.outstayed:
			if outstayed && s.killed == nil {
				s.shutdown.IgnoredEOF = inEnded == nil && !r.recorder.Owed()
				r.recorder.Say(wire.Signalled, "", "SIGTERM, because the client has left")
				s.terminate()
			}
		case <-ticker.C:
			ticks++
			r.recordObserved()
			if ticks%surveyTicks == 1 {
				r.session.Members()
			}
			inGone, outGone := peer()
			s.deaf.Store(outGone || r.out.broken.Load())
			// A relay that waits for the server to read cannot see the end of its input.
			if s.outstayed == nil && (s.deaf.Load() || inGone && !r.in.reading.Load()) {
				r.recorder.Say(wire.Closed, wire.Client, "the client went away")
				s.clientLeft()
			}
		}
	}
}

func (s *supervisor) clientLeft() {
	if s.outstayed == nil {
		s.outstayed = make(chan bool, 1)
		go func() { s.outstayed <- s.session.Outstays(context.Background(), s.patience) }()
	}
}

func (s *supervisor) patience() Patience {
	switch {
	case s.deaf.Load():
		return Patience{Idle: eofWait, Most: eofWait}
	case s.recorder.Owed():
		return Patience{Idle: owedWait, Most: owedLimit}
	}
	return Patience{Idle: eofWait, Most: owedWait, WorkCounts: true}
}

// spare lets the jobs that the server has detached run on, as they would without the proxy.
func (s *supervisor) spare(all bool) {
	for _, job := range s.session.Spare(all) {
		s.recorder.Say(recording.Note, "", fmt.Sprintf("the server has detached %s (pid %d), which is left running", job.Name, job.PID))
	}
}

func (s *supervisor) terminate() {
	s.spare(false)
	s.killed = make(chan bool, 1)
	go func() { s.killed <- s.session.End(termWait) }()
}

// forward gives a signal that ends programs to the whole tree, as a terminal does, since a launcher may not pass it on.
func (s *supervisor) forward(received os.Signal) {
	s.recorder.Say(wire.Signalled, wire.Client, platform.SignalName(received))
	switch {
	case received == syscall.SIGTERM && s.killed == nil:
		s.terminate()
	case slices.Contains(platform.EndSignals(), received):
		s.spare(false)
		s.session.Signal(received)
	default:
		if server, err := os.FindProcess(s.session.PID); err == nil {
			_ = server.Signal(received)
			_ = server.Release()
		}
	}
}

func (s *supervisor) afterExit() {
	exit, terminated := s.session.Exit(), s.killed != nil
	s.recorder.Add(wire.Event{Type: wire.Exited, Exit: &exit}, nil)
	s.drain()
	if exit.Code != 0 && !terminated && exit.Signal != "SIGINT" && s.err.begun.Load() > 0 {
		s.recordFailure()
	}
	waitAtMost(probeWait, s.runtimeAsked.Wait)

	if terminated {
		s.shutdown.IgnoredTerm = <-s.killed
	} else {
		// What holds none of the server's pipes is no part of it any more.
		if !s.session.Gone(drainWait) {
			s.spare(s.session.Drain(time.Millisecond))
		}
		s.shutdown.Orphans = s.session.Orphans(0)
	}
	if s.shutdown.IgnoredTerm {
		s.recorder.Say(wire.Signalled, "", "SIGKILL, because SIGTERM was not enough")
	} else if s.shutdown.Orphans != nil {
		s.recorder.Say(wire.Signalled, "", "SIGTERM, because the server has ended without them")
	}
	s.session.Close(termWait)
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
