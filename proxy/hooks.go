package proxy

import (
	"bufio"
	"io"
	"strings"
	"sync"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/wire"
)

// Hooks are the diagnosis and repair that the proxy is given. The facts are gathered during the run, because
// analyze starts nothing and may run on another day or machine.
type Hooks struct {
	// Describe gives the launch as it is, and teaches the redactor its secrets. It runs beside the relay.
	Describe func() recording.Header
	// Runtime asks the server's runtime for its version.
	Runtime func() evidence.Runtime
	// Failure looks at the files of a server that ended before its first result.
	Failure func(stderr []string) evidence.Facts
	// Explain words why the server could not be started.
	Explain func(error) []string
	// Observed may be nil. It gives what a hook has seen the server do since it was last called.
	Observed func(began time.Time) evidence.Observed
	// Repair may be nil. It runs before the server starts, and says what it did or "".
	Repair func() string
}

const (
	// probeWait is how long a probe may delay the exit.
	probeWait = 2 * time.Second
	// helloWait is for the first message of a client whose server did not start, since it names the client.
	helloWait = 100 * time.Millisecond
)

func (r *run) addFacts(facts evidence.Facts) {
	r.recorder.Add(wire.Event{Type: recording.Probed}, &recording.Extra{Facts: &facts})
}

func (r *run) recordObserved() {
	if r.Observed == nil {
		return
	}
	if news := r.Observed(r.began); len(news.Operations)+len(news.Unset) > 0 {
		r.recorder.Add(wire.Event{Type: recording.Seen}, &recording.Extra{Observed: &news})
	}
}

// recordRuntime waits until the server has answered or failed, so as not to slow its start.
func (r *run) recordRuntime() {
	r.askRuntime.Do(func() {
		r.runtimeAsked.Go(func() {
			if found := r.Runtime(); found.Path != "" {
				r.addFacts(evidence.Facts{Runtimes: []evidence.Runtime{found}})
			}
		})
	})
}

func (r *run) recordFailure() {
	select {
	case <-r.recorder.Greeted():
	default:
		r.recordRuntime()
		waitAtMost(probeWait, func() { r.addFacts(r.Failure(r.complaints.lines())) })
	}
}

// notStarted records a command that could not be started, and says why.
func (r *run) notStarted(err error) {
	waitAtMost(helloWait, func() {
		if line, _ := bufio.NewReader(io.LimitReader(r.Stdin, 64<<10)).ReadBytes('\n'); len(line) > 0 {
			r.recorder.Tap(wire.Stdin, line)
		}
	})
	r.recorder.Say(wire.Failed, "", err.Error())
	outcome := r.recorder.Finish(evidence.Shutdown{})
	r.messages.say("cannot start the server: %v", err)
	for _, line := range r.Explain(err) {
		r.messages.say("%s", line)
	}
	r.save(outcome)
	r.nameLog(outcome)
}

func (r *run) repair() {
	note := r.Repair()
	if note == "" {
		return
	}
	r.recorder.Say(recording.Note, "", note)
	if !r.Live {
		r.messages.say("%s", note)
	}
}

// tail keeps the end of stderr, which tells the probes where to look.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) add(chunk []byte) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, chunk[max(len(chunk)-keep, 0):]...); len(t.text) > 2*keep {
		t.text = append(t.text[:0], t.text[len(t.text)-keep:]...)
	}
}

func (t *tail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.FieldsFunc(string(t.text), func(r rune) bool { return r == '\n' || r == '\r' })
}
