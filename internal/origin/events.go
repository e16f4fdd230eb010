package origin

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"time"
)

// Event is one server-sent event. Data is valid until the next is read.
type Event struct {
	Name string
	Data []byte
}

// Events reads a text/event-stream as the HTML standard describes it.
type Events struct {
	// LastID and Retry are what the stream has said about resuming it.
	LastID string
	Retry  time.Duration

	response *Response
	lines    *bufio.Scanner
	limit    int
	data     []byte
	begun    bool
	afterCR  bool
	// searched is how much of an unfinished line is known to hold no line end.
	searched int
}

// Events reads the body as a stream in which no event is over the limit.
func (r *Response) Events(limit int) *Events {
	e := &Events{response: r, lines: bufio.NewScanner(r.answer.Body), limit: limit}
	e.lines.Buffer(nil, limit+len("\ufeffdata: \r\n"))
	e.lines.Split(e.split)
	r.read = []byte{}
	return e
}

// split ends a line at LF, CRLF or CR. It does not wait to see whether LF follows CR.
func (e *Events) split(data []byte, _ bool) (advance int, line []byte, err error) {
	start := 0
	if e.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, e.searched)
	end := bytes.IndexAny(data[from:], "\r\n")
	if end < 0 {
		e.searched = len(data)
		return 0, nil, nil
	}
	end += from
	e.afterCR, e.searched = data[end] == '\r', 0
	return end + 1, data[start:end], nil
}

// Next skips comments and events without data. It returns io.EOF at the end, where an unfinished event is lost.
func (e *Events) Next() (Event, error) {
	name, id := "", e.LastID
	for e.data = e.data[:0]; e.lines.Scan(); {
		line := e.lines.Bytes()
		if !e.begun {
			line, e.begun = bytes.TrimPrefix(line, []byte("\ufeff")), true
		}
		if kept := &e.response.read; len(*kept) <= maxKept {
			*kept = append(append(*kept, line[:min(len(line), maxKept+1)]...), '\n')
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.Retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if len(e.data)+len(value) > e.limit {
				return Event{}, ErrTooLarge
			}
			e.data = append(append(e.data, value...), '\n')
		}
		if len(line) > 0 {
			continue
		}
		if e.LastID = id; len(e.data) > 1 {
			return Event{cmp.Or(name, "message"), e.data[:len(e.data)-1]}, nil
		}
		name, e.data = "", e.data[:0]
	}
	if errors.Is(e.lines.Err(), bufio.ErrTooLong) {
		return Event{}, ErrTooLarge
	}
	return Event{}, cmp.Or(e.lines.Err(), io.EOF)
}
