package redact

import (
	"bytes"
	"io"
	"io/fs"
	"sync"
)

const (
	// maxLine is how much of one line is held before a part of it is written.
	maxLine = 256 << 10
	// overlap is how far the search sees on both sides of a cut in a long line.
	overlap = 16 << 10
	// lineContext is how much of the previous line the search sees.
	lineContext = 256
)

// Writer returns a writer that passes whole lines through Text to w, so a
// secret split across writes is still found. Close writes an unfinished last
// line and leaves w open. It is safe for concurrent use.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser { return &writer{redactor: r, out: w} }

type writer struct {
	redactor *Redactor
	out      io.Writer

	mu      sync.Mutex
	buffer  []byte
	written int // buffer[:written] is out already, and kept as context
	err     error
	closed  bool
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := 0
	for w.err == nil && taken < len(p) {
		chunk := p[taken:min(len(p), taken+maxLine)]
		taken += len(chunk)
		w.buffer = append(w.buffer, chunk...)
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			end := len(w.buffer) - len(chunk) + i + 1
			w.emit(end, end, lineContext)
		} else if len(w.buffer)-w.written >= maxLine {
			w.emit(len(w.buffer)-overlap, len(w.buffer), overlap)
		}
	}
	return taken, w.err
}

// emit writes the buffer up to end, searching it up to seen, and keeps some of
// what it wrote as context.
func (w *writer) emit(end, seen, context int) {
	text := string(w.buffer[:seen])
	masked := w.redactor.replace(text, w.written, end, w.redactor.find(text))
	if masked != text[w.written:end] {
		masked = w.redactor.Text(masked)
	}
	_, w.err = io.WriteString(w.out, masked)
	w.written = min(end, context)
	w.buffer = append(w.buffer[:0], w.buffer[end-w.written:]...)
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil && len(w.buffer) > w.written {
		w.emit(len(w.buffer), len(w.buffer), 0)
	}
	err := w.err
	if err == nil {
		w.err = fs.ErrClosed
	}
	if w.closed {
		return nil
	}
	w.closed = true
	return err
}
