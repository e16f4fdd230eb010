package proxy

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
	"mcp-doctor/platform"
	"mcp-doctor/proxy/internal/recorder"
)

// Options are everything that a run takes from outside.
type Options struct {
	Launch evidence.Launch
	// Env, if it is set, takes the place of the variables that the recording gives.
	Env []string
	// Stdin, Stdout and Stderr are this process's own.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Server names the logs.
	Server, LogDir  string
	MaxBody, MaxLog int
	Slow            wire.Span
	Live, Quiet     bool
	// Output is where to save the profile, or "".
	Output string
	// Warnings are about settings that were ignored.
	Warnings []string

	Secrets *redact.Redactor
	Hooks
}

// run is one launch.
type run struct {
	Options
	recorder   *recorder.Recorder
	began      time.Time
	messages   *messages
	in         *meteredReader
	out, err   *meteredWriter
	session    *Session
	signals    chan os.Signal
	complaints tail
	// inEnded and outEnded are closed at the end of stdin and of the server's stdout.
	inEnded, outEnded chan struct{}
	// askRuntime starts to find the runtime's version, and runtimeAsked waits for that.
	askRuntime   sync.Once
	runtimeAsked sync.WaitGroup
}

// Run relays until the server has ended, and returns how it did. Trouble with the logs is only a warning.
func Run(options Options) evidence.Exit {
	r := &run{Options: options, signals: make(chan os.Signal, 16), inEnded: make(chan struct{}), outEnded: make(chan struct{}),
		in: &meteredReader{from: options.Stdin}, out: &meteredWriter{to: options.Stdout}, err: &meteredWriter{to: options.Stderr}}
	// A write to a closed stdout or stderr must fail rather than end us. The server would inherit Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	for _, each := range slices.Concat(platform.EndSignals(), platform.OtherSignals()) {
		if !signal.Ignored(each) {
			signal.Notify(r.signals, each)
		}
	}
	r.messages = newMessages(r.err, options.Secrets, options.Quiet)
	defer r.messages.close()
	for _, warning := range options.Warnings {
		r.messages.say("%s", warning)
	}
	r.record()
	if options.Repair != nil {
		r.repair()
	}

	here := r.Launch
	here.Dir = "" // the folder is inherited, even if it could not be entered anew
	if r.Env != nil {
		here.Env = r.Env
	}
	session, err := start(here, r.in, r.out, r.err, r.tap)
	if err != nil {
		r.notStarted(err)
		if errors.Is(err, fs.ErrNotExist) {
			return evidence.Exit{Code: 127}
		}
		return evidence.Exit{Code: 126}
	}
	r.session = session
	r.recorder.Add(wire.Event{Type: wire.Started}, &recording.Extra{PID: session.PID})
	shutdown := r.supervise()
	r.recordObserved()
	r.report(r.recorder.Finish(shutdown))
	return session.Exit()
}

func (r *run) record() {
	options := recorder.Options{Dir: r.LogDir, Server: r.Server, MaxBody: min(r.MaxBody, r.MaxLog/4), MaxLog: r.MaxLog, Secrets: r.Secrets, Describe: r.Describe,
		Settings: transcript.Settings{Slow: r.Slow, Installs: launchers.Parse(r.Launch.Argv).Installs()},
		Warn:     func(err error) { r.messages.say("cannot write the log, so the run goes on without it: %v", err) }}
	if r.Live {
		options.Live = r.messages
	}
	r.began, r.recorder = time.Now(), recorder.Start(options)
}

func (r *run) tap(stream wire.Stream, chunk []byte) {
	r.recorder.Tap(stream, chunk)
	switch {
	case stream == wire.Stderr:
		r.complaints.add(chunk)
	case chunk != nil:
	case stream == wire.Stdin:
		close(r.inEnded)
	case stream == wire.Stdout:
		close(r.outEnded)
	}
}
