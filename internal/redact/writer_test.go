package redact

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

type failer interface{ Fatal(args ...any) }

// through returns text after it has been written to r.Writer in pieces.
func through(t failer, r *Redactor, text string, size int) string {
	var out strings.Builder
	w := r.Writer(&out)
	for piece := range slices.Chunk([]byte(text), size) {
		if _, err := w.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriterHoldsOnlyTheUnfinishedLine(t *testing.T) {
	var out strings.Builder
	w := New().Writer(&out)
	fmt.Fprint(w, "one\nTOKEN=a")
	if out.String() != "one\n" {
		t.Errorf("before Close: %q", out.String())
	}
	fmt.Fprint(w, "bc")
	if err := errors.Join(w.Close(), w.Close()); err != nil || out.String() != "one\nTOKEN=[masked:TOKEN]" {
		t.Errorf("after Close: %q, %v", out.String(), err)
	}
	if _, err := io.WriteString(w, "late\n"); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("a write after Close returned %v", err)
	}
}

func TestWriterCutsALongLineWithoutLeaking(t *testing.T) {
	r := New()
	r.LearnConfigured("KEY", filler)
	for _, cut := range []int{maxLine - overlap, maxLine} {
		text := strings.Repeat(".", cut-3) + filler + strings.Repeat(".", 3*maxLine)
		got := through(t, r, text, 4096)
		if rest := strings.ReplaceAll(got, "[masked:KEY]", ""); rest != strings.Repeat(".", len(text)-len(filler)) {
			t.Errorf("cut at %d leaves %q in %d bytes", cut, strings.Trim(rest, "."), len(rest))
		}
	}
	w := r.Writer(io.Discard).(*writer)
	if _, err := w.Write(make([]byte, 16*maxLine)); err != nil || cap(w.buffer) > 4*maxLine {
		t.Errorf("holds %d bytes, error %v", cap(w.buffer), err)
	}
}

func TestWriterReportsAFailedWrite(t *testing.T) {
	reader, pipe := io.Pipe()
	reader.Close()
	w := New().Writer(pipe)
	if _, err := io.WriteString(w, "line\n"); !errors.Is(err, io.ErrClosedPipe) || !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Errorf("Write returned %v", err)
	}
}
