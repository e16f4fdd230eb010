package standalone

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/platform"
)

const (
	// voiceLines is how many lines wait for a client that is slow to read stderr. Live events get half of them.
	voiceLines = 2048
	voiceWait  = time.Second
)

// voice is all that the proxy itself prints. It never waits, because some clients never read stderr.
type voice struct {
	secrets *redact.Redactor
	quiet   bool
	// A nil line ends the queue.
	lines   chan []byte
	done    chan struct{}
	skipped atomic.Int64
}

func newVoice(stderr *meteredWriter, secrets *redact.Redactor, quiet bool) *voice {
	v := &voice{secrets: secrets, quiet: quiet, lines: make(chan []byte, voiceLines), done: make(chan struct{})}
	go func() {
		defer close(v.done)
		for line := range v.lines {
			if line == nil {
				return
			}
			if stderr.midLine.Swap(false) {
				line = append([]byte{'\n'}, line...)
			}
			_, _ = stderr.to.Write(line)
		}
	}()
	return v
}

func (v *voice) send(line []byte) {
	select {
	case v.lines <- line:
	default:
	}
}

// Write takes a live event, which is masked already.
func (v *voice) Write(line []byte) (int, error) {
	if len(v.lines) >= voiceLines/2 {
		v.skipped.Add(1)
	} else if !v.quiet {
		v.send(bytes.Clone(line))
	}
	return len(line), nil
}

func (v *voice) say(format string, args ...any) {
	if !v.quiet {
		v.send([]byte("mcp-doctor: " + redact.Printable(v.secrets.Text(fmt.Sprintf(format, args...))) + "\n"))
	}
}

func (v *voice) close() {
	v.send(nil)
	select {
	case <-v.done:
	case <-time.After(voiceWait):
	}
}

func (r *run) report(outcome recording.Outcome) {
	r.save(outcome)
	if skipped := r.voice.skipped.Load(); skipped > 0 {
		r.voice.say("%d live events came too fast to be shown", skipped)
	}
	lines := strings.ReplaceAll(strings.Join(outcome.Profile.Lines(), "\n  "), "\n  \n", "\n\n")
	r.voice.say("profile of %s\n  %s", r.Server, lines)
	r.nameLog(outcome)
}

func (r *run) nameLog(outcome recording.Outcome) {
	if outcome.Log != "" {
		r.voice.say("the log is %s", outcome.Log)
	}
}

func (r *run) save(outcome recording.Outcome) {
	if r.Output == "" {
		return
	}
	data, err := json.MarshalIndent(outcome.Profile, "", "  ")
	if err == nil {
		err = r.writeOutput(append(data, '\n'))
	}
	if err != nil {
		r.voice.say("cannot save the profile: %v", err)
	}
}

// writeOutput replaces only an earlier profile, so a mistyped name costs no file.
func (r *run) writeOutput(data []byte) error {
	info, err := os.Stat(r.Output)
	if err != nil {
		return platform.ReplaceFile(r.Output, data)
	}
	isOurs := func(stream io.Writer) bool {
		file, ok := stream.(*os.File)
		if !ok {
			return false
		}
		own, err := file.Stat()
		return err == nil && os.SameFile(info, own)
	}
	switch {
	case isOurs(r.Stderr):
		r.voice.send(data)
		return nil
	case isOurs(r.Stdout):
		return fmt.Errorf("%s is the client's connection", r.Output)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file", r.Output)
	case info.Size() > 0 && !bytes.Contains(platform.Head(r.Output), []byte(`"durationMs"`)):
		return fmt.Errorf("%s is not an earlier profile, so it is left as it is", r.Output)
	}
	return platform.ReplaceFile(r.Output, data)
}
