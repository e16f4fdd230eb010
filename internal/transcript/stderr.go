package transcript

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/wire"
)

// The start of stderr says what was launched and its end says what went wrong, so the middle is what is dropped.
const (
	stderrHead = 32 << 10
	stderrTail = 96 << 10
)

type stderrState struct {
	head, tail                  []string
	headSize, tailSize, dropped int
	// unended is the last line while it has no newline, and unendedSize its whole length.
	unended     string
	unendedSize int
	atReady     []string
}

func (t *Transcript) logged(e *wire.Event) {
	if t.over() && (t.gaveUp || t.signalled) {
		return
	}
	s := &t.stderr
	line := clip.Words(strings.TrimRight(charset.Decode([]byte(e.Body)), " \t\r\n"), maxKept)
	if start := s.unended[:min(len(s.unended), 20)]; !strings.HasPrefix(line, start) {
		s.add(s.unended) // it was not given again, since only its newline followed
		s.unendedSize = 0
	}
	t.loggedBytes += e.Size + 1 - s.unendedSize
	if !e.Unended {
		t.logForCalls(e.At, line)
	}
	if t.trace.End == "" && t.workedAt == 0 && t.listedAt == 0 {
		t.trace.StderrBytes += e.Size + 1 - s.unendedSize
	}
	s.unended, s.unendedSize = "", 0
	if e.Unended {
		s.unended, s.unendedSize = line, e.Size+1
	} else {
		s.add(line)
	}
}

func (s *stderrState) add(line string) {
	switch {
	case line == "":
	case s.headSize < stderrHead:
		s.head, s.headSize = append(s.head, line), s.headSize+len(line)+1
	default:
		s.tail, s.tailSize = append(s.tail, line), s.tailSize+len(line)+1
	}
	for s.tailSize > stderrTail {
		size := len(s.tail[0]) + 1
		s.tail, s.tailSize, s.dropped = s.tail[1:], s.tailSize-size, s.dropped+size
	}
}

func (s *stderrState) lines() []string {
	lines := slices.Clone(s.head)
	if s.dropped > 0 {
		lines = append(lines, fmt.Sprintf("… %d bytes left out …", s.dropped))
	}
	lines = append(lines, s.tail...)
	if s.unended != "" {
		lines = append(lines, s.unended)
	}
	return lines
}

// maxKept is the most that is kept of one line, and maxGist of an error in a flag.
const maxKept, maxGist = 8 << 10, 2 << 10
