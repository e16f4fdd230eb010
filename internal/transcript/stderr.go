package transcript

import (
	"bytes"
	"fmt"
	"strings"
)

// The start of stderr says what was launched and its end says what went wrong, so the middle is what is dropped.
const (
	stderrHead = 32 << 10
	stderrTail = 96 << 10
)

type stderrState struct {
	head, tail []byte
	total      int
}

// Stderr records bytes that the server wrote there.
func (t *Transcript) Stderr(chunk []byte) {
	s := &t.stderr
	s.total += len(chunk)
	room := min(stderrHead-len(s.head), len(chunk))
	s.head = append(s.head, chunk[:room]...)
	s.tail = append(s.tail, chunk[room:]...)
	if len(s.tail) > 2*stderrTail {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-stderrTail:]...)
	}
}

func (s *stderrState) lines() []string {
	text := string(s.head) + string(s.tail)
	if dropped := s.total - len(text); dropped > 0 {
		// Both cuts move to a line end, or failing that by a long way, so that no piece of a secret is left.
		head := s.head[:max(bytes.LastIndexByte(s.head, '\n'), len(s.head)-maxKept)]
		from := bytes.IndexByte(s.tail[:maxKept], '\n') + 1
		if from == 0 {
			from = maxKept
		}
		tail := s.tail[from:]
		text = fmt.Sprintf("%s\n… %d bytes left out …\n%s", head, s.total-len(head)-len(tail), tail)
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, clip(line, maxKept))
		}
	}
	return lines
}
