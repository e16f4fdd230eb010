// Package proxy starts a server and relays its bytes unchanged, showing each chunk to a tap on the way.
// The doctor launches through a Session. Run adds what the proxy in a client's config needs: it supervises and records.
package proxy

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
	"mcp-doctor/platform"
)

// Tap sees each chunk just before it is passed on, so it sees a request before the reply, and nil at the end of
// a stream. It delays the chunk, so it should only copy it. Each stream calls it from a goroutine of its own.
// The chunk is reused once the tap returns.
type Tap func(stream wire.Stream, chunk []byte)

// Ends are the client's side of the three pipes.
type Ends struct {
	In       io.Reader
	Out, Err io.Writer
}

// Session is a running server. The caller must call Close.
type Session struct {
	*platform.Child
	in       *meteredReader
	out, err *meteredWriter
	drained  chan struct{}
}

const (
	chunkSize = 64 << 10
	// widePipe spares a large message most of its switches between processes. Pipes get it only once one comes, because
	// Linux limits what all of a user's pipes may hold.
	widePipe = 512 << 10
)

// Start runs a launch and relays between it and the ends. The end of In closes the server's stdin.
func Start(launch evidence.Launch, ends Ends, tap Tap) (*Session, error) {
	return start(launch, &meteredReader{from: ends.In}, &meteredWriter{to: ends.Out}, &meteredWriter{to: ends.Err}, tap)
}

func start(launch evidence.Launch, in *meteredReader, out, stderr *meteredWriter, tap Tap) (*Session, error) {
	child, err := platform.Start(launch)
	if err != nil {
		return nil, err
	}
	session := &Session{Child: child, in: in, out: out, err: stderr, drained: make(chan struct{})}
	go func() {
		relay(child.Stdin, in, wire.Stdin, widening(tap, in.from, child.Stdin))
		child.Stdin.Close()
	}()
	var output sync.WaitGroup
	output.Go(func() { relay(out, child.Stdout, wire.Stdout, widening(tap, child.Stdout, out.to)) })
	output.Go(func() { relay(stderr, child.Stderr, wire.Stderr, tap) })
	go func() {
		output.Wait()
		close(session.drained)
	}()
	return session, nil
}

// widening is a tap that also widens the pipes on both sides of a stream, at the first chunk that is half a pipeful.
func widening(tap Tap, from io.Reader, to io.Writer) Tap {
	widen := sync.OnceFunc(func() {
		if pipe, ok := from.(*os.File); ok {
			platform.WidenPipe(pipe, widePipe)
		}
		if pipe, ok := to.(*os.File); ok {
			platform.WidenPipe(pipe, widePipe)
		}
	})
	return func(stream wire.Stream, chunk []byte) {
		if len(chunk) >= chunkSize/2 {
			widen()
		}
		tap(stream, chunk)
	}
}

// relay keeps reading after a write fails, so that the writer on the far side never blocks.
func relay(to io.Writer, from io.Reader, stream wire.Stream, tap Tap) {
	buffer := make([]byte, chunkSize)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			tap(stream, buffer[:n])
			if !writeAll(to, buffer[:n]) {
				to = io.Discard
			}
		}
		if err != nil && !again(err) {
			tap(stream, nil)
			return
		}
	}
}

func writeAll(to io.Writer, chunk []byte) bool {
	for {
		n, err := to.Write(chunk)
		if err == nil || !again(err) {
			return err == nil
		}
		chunk = chunk[n:]
	}
}

// again waits a moment if a file was not ready. Node makes a pipe non-blocking for all who share it, at any time.
func again(err error) bool {
	if !errors.Is(err, syscall.EAGAIN) {
		return false
	}
	time.Sleep(time.Millisecond)
	return true
}

// Drain waits up to limit for the end of stdout and stderr, and reports whether it came.
// A process that outlives the server can hold them open.
func (s *Session) Drain(limit time.Duration) bool {
	select {
	case <-s.drained:
		return true
	case <-time.After(limit):
		return false
	}
}
