package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

const (
	// maxLine is above anything that the proxy writes with its default limit on a run.
	maxLine = 256 << 20
	// maxAlerts is how many flags of each kind are quoted.
	maxAlerts = 5
)

// Recording is a run as its .jsonl tells it.
type Recording struct {
	Header
	Path string
	// Client is the name that the client gave itself.
	Client  string
	Trace   evidence.Trace
	Profile transcript.Profile
	// Failed are the calls that can be replayed.
	Failed []evidence.ToolCall
	// Worked has the distinct calls that succeeded.
	Worked map[transcript.CallKey]wire.Span
	// Alerts are the first few of each flag.
	Alerts []transcript.Alert
	// Story says how the run ended, and Notes what else the proxy remarked.
	Story string
	Notes []string
	// OutlivedNoise means that the client went on after the last stray line on stdout.
	OutlivedNoise bool
	// Finished is false if the proxy was killed or is still running.
	Finished bool
	// Unread counts lines that are damaged.
	Unread int
}

// Is reports whether a file that starts like this is a recording.
func Is(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.Contains(first[:min(len(first), 64)], []byte(`"`+Format+`"`))
}

// IsLog reports whether a file that starts like this is the readable twin of a recording.
func IsLog(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(first, []byte("mcp-doctor ")) && bytes.Contains(first, []byte(" proxy log, "))
}

func newLines(from io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLine)
	return lines
}

func readHeader(lines *bufio.Scanner) (header Header, err error) {
	if !lines.Scan() || !Is(lines.Bytes()) {
		return header, errors.Join(errors.New("it is not a recording"), lines.Err())
	}
	err = json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")), &header)
	switch {
	case header.Version > Version:
		return header, fmt.Errorf("it has version %d of the format, and this mcp-doctor reads up to %d; use a newer one", header.Version, Version)
	case err != nil:
		return header, fmt.Errorf("its first line is damaged: %w", err)
	case header.Version < 1 || len(header.Launch.Argv) == 0:
		return header, errors.New("its first line lacks the version or the command")
	}
	if header.Settings.Slow == 0 {
		header.Settings.Slow = transcript.DefaultSlow
	}
	if header.Hidden == nil {
		header.migrateHidden()
	}
	return header, nil
}

// Gap is a line that stands for those which a reader of a long recording leaves out.
const Gap = "\n" + `{"type":"` + string(wire.Gap) + `"}` + "\n"

// Peek reads no more than the launch, who the client is, and whether the server answered it.
func Peek(from io.Reader) (*Recording, bool) {
	lines := newLines(from)
	header, err := readHeader(lines)
	if err != nil {
		return nil, false
	}
	r := &Recording{Header: header}
	for read := 0; read < 1000 && !r.Launch.Answered && lines.Scan(); read++ {
		var e Event
		if json.Unmarshal(lines.Bytes(), &e) == nil && e.From == wire.Client {
			r.Client = cmp.Or(r.Client, e.Client)
		}
		r.Launch.Answered = e.From == wire.Server && e.Kind == wire.Result
	}
	return r, true
}

// Read replays a recording. Lines that are damaged, as the last of a killed proxy may be, are skipped and counted.
// runsFor says for how long the proxy of a recording without an end has been at work, or 0 if it is gone.
func Read(from io.Reader, runsFor func(Header) time.Duration) (*Recording, error) {
	lines := newLines(from)
	header, err := readHeader(lines)
	if err != nil {
		return nil, err
	}
	r := newReplay(header)
	for lines.Scan() {
		e := Event{Extra: &Extra{}}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		} else if json.Unmarshal(lines.Bytes(), &e) != nil {
			r.Unread++
			continue
		}
		if e.Bytes != nil {
			e.Body = string(e.Bytes)
		}
		r.take(&e)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it has a line of more than %d MiB", maxLine>>20)
	} else if lines.Err() != nil {
		return nil, lines.Err()
	}
	var age time.Duration
	if !r.Finished {
		age = runsFor(header)
	}
	if age > 0 {
		r.take(&Event{Event: wire.Event{Type: Tick, At: max(r.last, wire.Span(age))}})
	}
	return r.finish(age > 0), nil
}
