package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

const (
	// MaxMessage is the longest line that is read. It is the Go SDK's limit; the TypeScript SDK stops at 10 MiB.
	MaxMessage = 16 << 20
	// maxSpill bounds a message that is spread over several lines.
	maxSpill = 1 << 20
	maxNoise = 20
)

type stdoutState struct {
	// spill gathers consecutive stray lines that may be one pretty-printed message.
	spill  string
	closed bool
}

func (t *Transcript) checkLine(e *wire.Event) {
	out := &t.trace.Stdout
	if t.over() {
		return
	}
	out.Unended, out.UnendedReply, t.stdout.spill = "", false, ""
	out.LateBlank = out.LateBlank || e.AfterBlank && t.trace.Hello != nil
	if !e.Cut && !utf8.ValidString(e.Body) && !t.remote() {
		out.Encoding = evidence.NotUTF8
	}
	if e.Size > MaxMessage && t.Waiting() && t.trace.End == "" {
		t.trace.Invalid = "a message is larger than 16 MiB, which is more than clients read"
		t.End(e.At, evidence.EndRefused)
	}
}

// skipBOM turns a stray line into the message that some clients see in it.
func (t *Transcript) skipBOM(e *wire.Event) {
	text, marked := strings.CutPrefix(e.Body, "\ufeff")
	if !marked || !t.skipsBOM || e.Type != wire.Text || e.From != wire.Server || e.Unended {
		return
	}
	if messages := wire.Parse(e.At, e.From, []byte(text)); len(messages) == 1 {
		*e = messages[0]
	}
}

func (t *Transcript) remote() bool {
	return len(t.trace.Timings) > 0 && t.trace.Timings[0].Stage == evidence.StageConnect
}

// text takes what the server wrote on stdout that no client would take for a message.
func (t *Transcript) text(e *wire.Event) {
	if t.spoilsCall(e) {
		return
	}
	if e.Unended {
		t.unended(e)
		return
	}
	if t.over() {
		return
	}
	out := &t.trace.Stdout
	out.Unended, out.UnendedReply = "", false
	if t.trace.End == "" && t.Waiting() && t.garbled(e.Body) {
		t.Note(e.At, wire.Server, "the reply, in a form that clients cannot read")
		end := evidence.EndGarbled
		if t.trace.Invalid != "" {
			end = evidence.EndRefused
		}
		t.End(e.At, end)
		return
	}
	if !out.LateNoise {
		out.InCall = slices.ContainsFunc(t.openCalls(), func(c *toolCall) bool { return c.Method == "" })
	}
	out.LateNoise = out.LateNoise || t.trace.Hello != nil
	out.NoiseLines++
	if len(out.Noise) < maxNoise {
		text := clip.Words(strings.TrimRight(e.Body, "\r"), maxKept)
		out.Noise = append(out.Noise, text)
		t.Note(e.At, wire.Server, "not JSON-RPC: "+text)
	}
}

func (t *Transcript) unended(e *wire.Event) {
	isReply := t.Waiting() && (e.IsReply() && e.ID == t.awaited.ID || t.holdsReply(strings.TrimSuffix(e.Body, `\n`)) || t.fusedAt(e.Body) > 0)
	if t.over() {
		if isReply {
			t.noteRelease(e)
		}
		return
	}
	out := &t.trace.Stdout
	out.Unended, out.UnendedReply = clip.Words(e.Body, maxKept), isReply
	if isReply && out.Framing == evidence.ContentLength {
		t.End(e.At, evidence.EndGarbled)
	}
}

// UnendedReply reports whether the awaited reply has been written, but without a newline.
func (t *Transcript) UnendedReply() bool {
	return t.trace.Stdout.UnendedReply || slices.ContainsFunc(t.openCalls(), func(c *toolCall) bool { return c.Stdout.UnendedReply })
}

// garbled reports whether a stray line holds the awaited reply, and notes what spoils it.
func (t *Transcript) garbled(line string) bool {
	out, state := &t.trace.Stdout, &t.stdout
	if strings.HasPrefix(line, "Content-Length:") {
		out.Framing = evidence.ContentLength
	}
	isMarkOrNul := func(r rune) bool { return r == utf8.RuneError || r == 0 }
	if strings.HasPrefix(strings.TrimLeftFunc(line, isMarkOrNul), "{\x00\"\x00") {
		out.Encoding = evidence.UTF16
		return true
	}
	if _, fused := t.fused(line); fused == "\ufeff" {
		out.Encoding = evidence.ByteOrderMark
		return true
	} else if fused != "" {
		out.Fused = clip.Words(fused, maxKept)
		return true
	}
	if members := wire.AsObject([]byte(line)); members != nil && t.holdsReply(strings.ToLower(line)) {
		t.trace.Invalid = miscased(members)
		return t.trace.Invalid != ""
	}
	if id, fault := t.malformed(line); id != "" {
		t.trace.Invalid = fault
		return true
	}
	if strings.HasPrefix(line, "{") {
		state.spill = ""
	} else if state.spill == "" || line == "" {
		return false
	}
	if len(state.spill)+len(line) < maxSpill {
		state.spill += line
	}
	if line[0] == ' ' || line[0] == '\t' || !t.holdsReply(state.spill) {
		return false
	}
	out.Framing, out.Noise, out.NoiseLines = evidence.MultiLine, nil, 0
	return true
}

// malformed finds the open request that a line would answer if it were valid JSON, and words the fault.
func (t *Transcript) malformed(line string) (id wire.ID, fault string) {
	opening, _, hasResult := strings.Cut(line, `"result":`)
	if !hasResult || !strings.HasPrefix(line, "{") || !strings.HasSuffix(strings.TrimSpace(line), "}") {
		return "", ""
	}
	if id := t.replyIn(strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(line)); id != "" {
		return id, "the reply holds NaN or Infinity, which JSON does not allow"
	}
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal([]byte(line), new(json.RawMessage)), &syntax) || int(syntax.Offset) >= len(line) {
		return "", "" // it may go on in the next line
	}
	return t.replyIn(opening + `"result":0}`), fmt.Sprintf("the reply is not valid JSON at byte %d, as when text is put in without escapes", syntax.Offset)
}

// miscased words the fault of a reply whose members have the right names in the wrong case, or is empty.
func miscased(members wire.Object) string {
	var have, want []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		lower := strings.ToLower(name)
		if lower != name && members[lower] == nil && slices.Contains([]string{"jsonrpc", "id", "result", "error"}, lower) && string(members[name]) != "null" {
			have, want = append(have, name), append(want, lower)
		}
	}
	if len(have) == 0 {
		return ""
	}
	return fmt.Sprintf("the reply spells %s with capitals, where clients read only %s in lower case (Go and C# structs need JSON names)",
		strings.Join(have, ", "), strings.Join(want, ", "))
}

// replyIn gives the id of the client's open request that a text answers, or "".
func (t *Transcript) replyIn(text string) wire.ID {
	for _, e := range wire.Parse(0, wire.Server, []byte(text)) {
		if e.IsReply() && t.IsOpen(e.ID) {
			return e.ID
		}
	}
	return ""
}

func (t *Transcript) holdsReply(text string) bool { return t.replyIn(text) != "" }

// fused finds a reply on a line, and the text that stands before or behind it.
func (t *Transcript) fused(line string) (id wire.ID, text string) {
	if at := t.fusedAt(line); at > 0 {
		return t.replyIn(line[at:]), line[:at]
	}
	if end := strings.LastIndexByte(line, '}') + 1; end > 0 && end < len(line) && t.holdsReply(line[:end]) {
		return t.replyIn(line[:end]), line[end:]
	}
	return "", ""
}

// replyStart is where a reply seems to begin on a line that was cut, or -1.
func replyStart(line string) int {
	return max(strings.Index(line, `{"jsonrpc"`), strings.Index(line, `{"result"`))
}

// fusedAt finds a reply behind other text on a line, and returns its offset or 0.
func (t *Transcript) fusedAt(line string) int {
	if !strings.Contains(line, `"jsonrpc"`) {
		return 0
	}
	for at, tries := 0, 0; tries < 16; tries++ {
		next := strings.Index(line[at+1:], `{"`)
		if next < 0 {
			break
		}
		at += 1 + next
		if t.holdsReply(line[at:]) {
			return at
		}
	}
	return 0
}
