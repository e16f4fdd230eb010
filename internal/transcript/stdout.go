package transcript

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"

	"mcp-doctor/internal/evidence"
)

const (
	// MaxMessage is the longest line that is read. It is the Go SDK's limit; the TypeScript SDK stops at 10 MiB.
	MaxMessage = 16 << 20
	// maxSpill bounds a message that is spread over several lines.
	maxSpill = 1 << 20
	maxNoise = 20
)

type stdoutState struct {
	line     []byte
	overlong bool
	// spill gathers consecutive stray lines that may be one pretty-printed message.
	spill []byte
}

// Stdout records bytes that the server wrote there, and returns its requests.
func (t *Transcript) Stdout(at time.Duration, chunk []byte) (requests []Message) {
	state := &t.stdout
	for len(chunk) > 0 {
		part, rest, ended := bytes.Cut(chunk, []byte("\n"))
		chunk = rest
		if need := len(state.line) + len(part); need > MaxMessage {
			state.overlong = true
		} else if !state.overlong {
			if need > cap(state.line) { // few, large steps leave little garbage behind a flood
				state.line = slices.Grow(state.line, min(8*need, MaxMessage)-len(state.line))
			}
			state.line = append(state.line, part...)
		}
		if ended {
			requests = append(requests, t.line(at, state.line)...)
			state.line, state.overlong = state.line[:0], false
		}
	}
	if len(state.line) > 0 && len(state.line) < maxSpill && t.trace.End == "" && t.trace.Stdout.Framing == evidence.ContentLength {
		if t.holdsReply(state.line) {
			t.End(at, evidence.EndGarbled)
		}
	}
	return requests
}

// Framed is Stdout for a trial that expects Content-Length frames. A server may answer those with plain lines.
func (t *Transcript) Framed(at time.Duration, chunk []byte) (requests []Message) {
	pending := append(t.stdout.line, chunk...)
	for {
		start := bytes.IndexByte(pending, '{')
		if start < 0 {
			break
		}
		var body json.RawMessage
		if json.NewDecoder(bytes.NewReader(pending[start:])).Decode(&body) != nil {
			break
		}
		more, _ := t.Received(at, body)
		requests, pending = append(requests, more...), pending[start+len(body):]
	}
	t.stdout.line = pending[:min(len(pending), maxSpill)]
	return requests
}

// UnendedReply reports whether the awaited reply has been written, but without a newline.
func (t *Transcript) UnendedReply() bool {
	line := t.stdout.line
	t.trace.Stdout.UnendedReply = t.holdsReply(bytes.TrimSuffix(line, []byte(`\n`))) || t.fusedAt(line) > 0
	return t.trace.Stdout.UnendedReply
}

func (t *Transcript) line(at time.Duration, line []byte) []Message {
	out := &t.trace.Stdout
	if t.stdout.overlong {
		if bytes.HasPrefix(line, []byte("{")) && t.awaited != nil && t.trace.End == "" {
			t.trace.Invalid = "a message is larger than 16 MiB, which is more than clients read"
			t.End(at, evidence.EndRefused)
			return nil
		}
	} else if requests, ok := t.Received(at, line); ok {
		if !utf8.Valid(line) {
			out.Encoding = evidence.NotUTF8
		}
		out.UnendedReply, t.stdout.spill = false, nil
		return requests
	}
	if len(bytes.Trim(line, " \t\r\x00")) == 0 {
		return nil
	}
	if t.trace.End == "" && t.garbled(line) {
		t.Note(at, "server", "the reply, in a form that clients cannot read")
		t.End(at, evidence.EndGarbled)
		return nil
	}
	out.LateNoise = out.LateNoise || t.trace.Hello != nil
	if out.NoiseLines++; len(out.Noise) < maxNoise {
		text := clip(string(bytes.TrimRight(line[:min(len(line), maxKept+1)], "\r")), maxKept)
		out.Noise = append(out.Noise, text)
		t.Note(at, "server", "not JSON-RPC: "+text)
	}
	return nil
}

// garbled reports whether a stray line holds the awaited reply, and notes what spoils it.
func (t *Transcript) garbled(line []byte) bool {
	out, state := &t.trace.Stdout, &t.stdout
	if bytes.HasPrefix(line, []byte("Content-Length:")) {
		out.Framing = evidence.ContentLength
	}
	if t.awaited == nil {
		return false
	}
	if len(line) < maxSpill && bytes.Count(line, []byte{0}) > len(line)/3 {
		narrow := bytes.TrimLeft(bytes.ReplaceAll(line, []byte{0}, nil), "\xff\xfe")
		if t.holdsReply(narrow) {
			out.Encoding = evidence.UTF16
			return true
		}
	}
	if at := t.fusedAt(line); at > 0 {
		if string(line[:at]) == "\ufeff" {
			out.Encoding = evidence.ByteOrderMark
		} else {
			out.Fused = clip(string(line[:min(at, maxKept+1)]), maxKept)
		}
		return true
	}
	if end := bytes.LastIndexByte(line, '}') + 1; end > 0 && end < len(line) && t.holdsReply(line[:end]) {
		out.Fused = clip(string(line[end:min(len(line), end+maxKept+1)]), maxKept)
		return true
	}
	if line[0] == '{' {
		state.spill = state.spill[:0]
	}
	if (line[0] == '{' || len(state.spill) > 0) && len(state.spill)+len(line) < maxSpill {
		state.spill = append(state.spill, line...)
		if line[0] != ' ' && line[0] != '\t' && t.holdsReply(state.spill) {
			out.Framing, out.Noise, out.NoiseLines = evidence.MultiLine, nil, 0
			return true
		}
	}
	return false
}

func (t *Transcript) holdsReply(text []byte) bool {
	return t.awaited != nil && slices.ContainsFunc(parse(text), func(m Message) bool { return m.answers(t.awaited) })
}

// fusedAt finds the awaited reply behind other text on a line, and returns its offset or 0.
func (t *Transcript) fusedAt(line []byte) int {
	if len(line) == 0 || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		return 0
	}
	for at, tries := 0, 0; tries < 16; tries++ {
		next := bytes.Index(line[at+1:], []byte(`{"`))
		if next < 0 {
			break
		}
		if at += 1 + next; t.holdsReply(line[at:]) {
			return at
		}
	}
	return 0
}
