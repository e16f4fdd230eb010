package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/wire"
)

// The lists that clients ask for besides the tools.
const (
	ListResources = "resources/list"
	ListPrompts   = "prompts/list"
)

const (
	// maxCalls bounds the calls in a trace and those that are replayed, and maxCallLines the stderr kept of each.
	maxCalls     = 20
	maxCallLines = 80
	maxWorked    = 100_000
	// lateStderr is how long after a failure a line still belongs to it, since the two pipes are read apart.
	lateStderr = wire.Span(250 * time.Millisecond)
	// listOverdue is how long a list of resources or prompts must have been open to be worth a word.
	listOverdue = wire.Span(1500 * time.Millisecond)
	// hungAfter is how long a call must have been open at the end to count as timed out, and not just as left behind.
	hungAfter = wire.Span(30 * time.Second)
)

// calls follows the requests that come after the handshake.
type calls struct {
	pending map[wire.ID]*toolCall
	// kept are the failed calls and those that the doctor made, oldest first.
	kept      []*toolCall
	tallies   map[string]*callTally
	succeeded int
	// Worked gathers when each distinct call last succeeded, if the caller makes it.
	Worked map[CallKey]wire.Span
	// recent are the latest lines of stderr, and loggedBytes the size of all.
	recent      []loggedLine
	loggedBytes int
}

type toolCall struct {
	evidence.Call
	request wire.Event
	endedAt wire.Span
}

type callTally struct{ tries, failures, streak int }

type loggedLine struct {
	at   wire.Span
	text string
}

func (t *Transcript) followCall(e *wire.Event) {
	isCall := e.Method == CallTool || e.Method == ListResources || e.Method == ListPrompts
	switch {
	case e.Kind == wire.Request && e.From == wire.Client && isCall && t.IsOpen(e.ID):
		c := &toolCall{Call: evidence.Call{Tool: e.Tool, At: ms(e.At)}, request: *e}
		if e.Method != CallTool {
			c.Method = e.Method
		}
		t.pending[e.ID] = c
	case e.Kind == wire.Request && asksPerson(e.Method):
		for _, c := range t.pending {
			c.Asked = slices.Compact(append(c.Asked, e.Method))
		}
	case e.From == wire.Client && t.pending[e.Cancels] != nil:
		if c := t.pending[e.Cancels]; timedOut(e.Reason, e.At-c.request.At) || c.Stdout.UnendedReply {
			t.endCall(c, e.At, evidence.EndGaveUp)
		}
		delete(t.pending, e.Cancels)
	case e.Kind == wire.Result && e.Method == ListTools && !e.Cut:
		t.list(e.Body)
	case e.From == wire.Server && e.IsReply():
		t.callAnswered(e)
	}
}

func (t *Transcript) callAnswered(e *wire.Event) {
	c := t.pending[e.ID]
	if c == nil {
		t.noteLateReply(e)
		t.noteStrayResult(e)
		return
	}
	c.Size, c.Stdout = e.Size, evidence.Stdout{}
	switch {
	case e.InputRequired: // the client makes the call anew, with its answers
		delete(t.pending, e.ID)
		return
	case e.Kind == wire.Error:
		c.Error = rpcError(e)
	case e.IsError:
		reason := cmp.Or(wire.ResultText(e.Body), detailIn(e.Members().Object("result"), "structuredContent"))
		c.Error = &evidence.RPCError{Message: cmp.Or(clip.Words(reason, maxKept), e.Reason, "(the tool gave no reason)")}
	case e.Detail != "": // a client's log has its verdict, but not the reply
		c.Invalid = e.Detail
	case c.Method == "":
		t.checkResult(&c.Call, e)
	}
	if c.Error != nil || c.Invalid != "" {
		t.endCall(c, e.At, evidence.EndRefused)
	} else {
		t.endCall(c, e.At, evidence.EndReady)
	}
}

// noteLateReply is for a call that was given up, and that the end of stdin has released.
func (t *Transcript) noteLateReply(e *wire.Event) {
	for _, c := range t.kept {
		if c.request.ID == e.ID && c.End != evidence.EndReady && c.End != evidence.EndRefused && !c.Stdout.UnendedReply {
			c.Stdout.Held = t.released(e)
		}
	}
}

// noteStrayResult is for a tool's result under an id that no request had. Until a first call has ended, it cannot be the repeat of an earlier one.
func (t *Transcript) noteStrayResult(e *wire.Event) {
	if e.Method != "" || t.gap || t.succeeded+len(t.kept) > 0 || len(t.pending) != 1 {
		return
	}
	if open := t.openCalls()[0]; open.Method == "" && e.Members().Object("result")["content"] != nil {
		open.Invalid = wrongID(e.ID, open.request.ID)
		t.endCall(open, e.At, evidence.EndRefused)
	}
}

// spoilsCall reports whether stray text holds the reply to a call, which no client then gets.
func (t *Transcript) spoilsCall(e *wire.Event) bool {
	if len(t.pending) == 0 {
		return false
	}
	line := e.Body
	id, fused := t.fused(line)
	if members := wire.AsObject([]byte(line)); !e.Unended && miscased(members) != "" {
		if c := t.pending[t.replyIn(strings.ToLower(line))]; c != nil {
			c.Invalid = miscased(members)
			t.endCall(c, e.At, evidence.EndRefused)
			return true
		}
	}
	if broken, fault := t.malformed(line); id == "" && !e.Unended && t.pending[broken] != nil {
		t.pending[broken].Invalid = fault
		t.endCall(t.pending[broken], e.At, evidence.EndRefused)
		return true
	}
	if start := replyStart(line); id == "" && e.Cut && start > 0 { // too long to be kept whole, so its id may be missing
		id, fused = t.openCalls()[0].request.ID, line[:start]
	}
	switch c := t.pending[id]; {
	case c != nil && e.Unended:
		c.Stdout = evidence.Stdout{Unended: clip.Words(fused, maxKept), UnendedReply: true}
	case c != nil:
		c.Stdout = evidence.Stdout{Fused: clip.Words(fused, maxKept)}
		t.endCall(c, e.At, evidence.EndGarbled)
	case e.Unended && e.IsReply() && t.pending[e.ID] != nil:
		t.pending[e.ID].Stdout = evidence.Stdout{Unended: "(the reply to the call)", UnendedReply: true}
	default:
		return false
	}
	return true
}

func (t *Transcript) openCalls() []*toolCall {
	return slices.SortedFunc(maps.Values(t.pending), func(a, b *toolCall) int {
		return cmp.Or(cmp.Compare(a.request.At, b.request.At), cmp.Compare(a.request.ID, b.request.ID))
	})
}

func (t *Transcript) endCall(c *toolCall, at wire.Span, end evidence.Ending) {
	delete(t.pending, c.request.ID)
	c.End, c.Took, c.endedAt, c.StderrBytes = end, ms(at-c.request.At), at, t.loggedBytes
	if t.tallies[c.Name()] == nil && len(t.tallies) < maxToolRows {
		t.tallies[c.Name()] = &callTally{}
	}
	tally := cmp.Or(t.tallies[c.Name()], &callTally{})
	tally.tries++
	if end != evidence.EndReady {
		tally.failures++
		tally.streak++
	} else if tally.streak = 0; c.Method == "" {
		t.succeeded++
		if t.Worked != nil && c.Mismatch == "" && len(t.Worked) < maxWorked {
			t.Worked[c.key()] = at
		}
	}
	if end == evidence.EndReady && c.Mismatch == "" && !c.Contentless && c.Size < largeResult && !c.Requested {
		return
	}
	for _, line := range t.recent {
		if line.at >= c.request.At {
			c.Stderr = append(c.Stderr, line.text)
		}
	}
	// The latest failure of each kind for each tool outlasts its repeats.
	if len(t.kept) == maxCalls {
		at := slices.IndexFunc(t.kept, func(old *toolCall) bool { return t.latestLike(old) != old })
		t.kept = slices.Delete(t.kept, max(at, 0), max(at, 0)+1)
	}
	t.kept = append(t.kept, c)
}

func (t *Transcript) latestLike(c *toolCall) *toolCall {
	for _, other := range slices.Backward(t.kept) {
		if other.Name() == c.Name() && other.End == c.End && (other.Invalid == "") == (c.Invalid == "") {
			return other
		}
	}
	return c
}

func (t *Transcript) logForCalls(at wire.Span, text string) {
	if text == "" {
		return
	}
	t.recent = append(t.recent[max(len(t.recent)+1-maxCallLines, 0):], loggedLine{at, text})
	for _, c := range t.kept {
		if at-c.endedAt <= lateStderr && !t.over() && len(c.Stderr) < 2*maxCallLines {
			c.Stderr = append(c.Stderr, text)
		}
	}
}

// Request marks a call as the doctor's own, so that it is kept even if it succeeds.
func (t *Transcript) Request(id wire.ID, made evidence.ToolCall) {
	if c := t.pending[id]; c != nil {
		c.Requested = true
		if made.Typed {
			c.Values = clip.Words(string(made.Arguments), maxKept)
		}
	}
}

// Calling reports whether a call or list is open.
func (t *Transcript) Calling() bool { return len(t.pending) > 0 }

// Abandon ends the open calls, because the client has stopped waiting for this reason.
func (t *Transcript) Abandon(at wire.Span, end evidence.Ending) {
	for _, c := range t.openCalls() {
		t.endCall(c, at, end)
	}
}

// concludeCalls ends those that are still open, and adds them all to a trace.
func (t *Transcript) concludeCalls(trace evidence.Trace, crashed, running bool) evidence.Trace {
	for _, c := range t.openCalls() {
		switch {
		case crashed:
			t.endCall(c, t.exit.At, evidence.EndExited)
			c.Stderr = append(c.Stderr, t.stderr.unended)
		case running && len(c.Asked) == 0 && t.last-c.request.At >= hungAfter:
			c.Open = true
			t.endCall(c, t.last, evidence.EndTimeout)
		case !running && len(c.Asked) == 0 && (t.last-c.request.At >= hungAfter || c.Stdout.UnendedReply):
			t.endCall(c, t.last, evidence.EndGaveUp)
		}
		if c.Method != "" && !crashed && (!running || c.Open) && t.last-c.request.At >= listOverdue {
			trace.OpenLists = append(trace.OpenLists, c.Method)
		}
	}
	trace.CallsWorked = t.succeeded
	for _, c := range t.kept {
		if c.Requested || t.latestLike(c) == c {
			tally := cmp.Or(t.tallies[c.Name()], &callTally{1, 1, 1})
			c.Streak = tally.streak
			c.Tries, c.Failures, c.ReadOnly, c.Arguments = tally.tries, tally.failures, t.Tool(c.Tool).ReadOnly, describeArguments(c.arguments())
			c.Stderr = slices.DeleteFunc(c.Stderr, func(line string) bool { return line == "" })
			trace.Calls = append(trace.Calls, c.Call)
		}
	}
	ends := func(c evidence.Call) bool {
		return c.Method == "" && (c.Requested && c.End != evidence.EndReady || c.End == evidence.EndExited)
	}
	if at := slices.IndexFunc(trace.Calls, ends); at >= 0 && trace.Stage == evidence.StageReady {
		if t.exit != nil {
			trace.Exit = t.exit.Exit
		}
		// A call that ends the server comes first, since only the trace can hold its exit status.
		if fatal := slices.IndexFunc(trace.Calls, func(c evidence.Call) bool { return ends(c) && c.End == evidence.EndExited }); fatal >= 0 {
			at = fatal
		}
		return trace.AtCall(trace.Calls[at])
	}
	return trace
}

func (c *toolCall) arguments() wire.Object {
	return c.request.Members().Object("params").Object("arguments")
}

// SinceSucceeded is why a call is not made again.
const SinceSucceeded = "it has since succeeded"

// CallKey is equal for calls of one tool with the same arguments.
type CallKey [sha256.Size]byte

// KeyOf allows for another order and spacing of the arguments.
func KeyOf(call evidence.ToolCall) CallKey {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments)
	ordered, _ := json.Marshal(arguments)
	return sha256.Sum256(append(ordered, call.Tool...))
}

func (c *toolCall) key() CallKey {
	if c.request.Cut {
		return c.keyOfCut()
	}
	return KeyOf(evidence.ToolCall{Tool: c.Tool, Arguments: c.request.Members().Object("params")["arguments"]})
}

// keyOfCut has only the size to go by, to within the digits of an id.
func (c *toolCall) keyOfCut() CallKey {
	return sha256.Sum256(fmt.Append(nil, c.Tool, c.request.Size-len(c.request.ID)))
}

// Restore gives a call the whole of its request, which a recording keeps apart from the cut one.
func (t *Transcript) Restore(id wire.ID, body string) {
	if c := t.pending[id]; c != nil {
		c.request.Body, c.request.Cut = body, false
	}
}

// FailedCalls lists the latest distinct calls that failed, to be made again. It follows Conclude.
func (t *Transcript) FailedCalls() (failed []evidence.ToolCall) {
	for _, c := range t.kept {
		again := evidence.ToolCall{Tool: c.Tool}
		switch members := c.request.Members(); {
		case c.Method != "" || c.End == evidence.EndReady && c.Mismatch == "":
			continue
		case c.Open:
			again.Unsendable = "the server is still working on it"
		case t.Worked[c.key()] > c.request.At || t.Worked[c.keyOfCut()] > c.request.At:
			again.Arguments, again.Unsendable = members.Object("params")["arguments"], SinceSucceeded
		case members == nil:
			again.Unsendable = "its arguments were cut"
		case redact.HasMask(c.Tool + string(members.Object("params")["arguments"])):
			again.Arguments, again.Unsendable = members.Object("params")["arguments"], "a secret in its arguments was masked"
		default:
			again.Arguments = members.Object("params")["arguments"]
		}
		if !slices.ContainsFunc(failed, func(other evidence.ToolCall) bool { return fmt.Sprint(other) == fmt.Sprint(again) }) {
			failed = append(failed, again)
		}
	}
	return failed
}
