package clientlog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
)

// Run is what a client wrote down about one process of one server.
type Run struct {
	// Server is empty when the file does not name it.
	Server string
	File   string
	// Dir is the client's folder, and Session names its transcript.
	Dir, Session string
	// Started is zero when the start is not on record, as in a transcript.
	Started, LastLine time.Time
	// Stage is the step that the client was waiting for at the end.
	Stage evidence.Stage
	// Failure is why the server never became ready, or how it died between calls.
	Failure *Failure
	// Argv and Path are the launch as logged. With ProgramOnly, the log leaves out the arguments.
	Argv, Path  []string
	ProgramOnly bool

	Stderr, Noise []Line
	Calls         []*Call
	Dropped       []Dropped

	stopped bool
	// serverLeft means that the server closed its end before the client did.
	serverLeft bool
	// grievance is the client's last complaint about the connection, which it may have got over.
	grievance Failure
}

// Line is one line of a server's output.
type Line struct {
	At   time.Time
	Text string
}

// Call is a tool call. One that has not Ended was still open, or was cancelled by the user.
type Call struct {
	// Tool is empty where the client does not log it.
	Tool        string
	Sent, Ended time.Time
	// Arguments are dropped once the call has succeeded.
	Arguments json.RawMessage
	Failure   *Failure

	id   string
	open bool
}

// Again gives a failed call as it would be repeated.
func (c *Call) Again() evidence.ToolCall {
	again := evidence.ToolCall{Tool: c.Tool, Arguments: c.Arguments}
	switch {
	case c.Arguments == nil:
		again.Unsendable = "the client does not keep its arguments"
	case string(c.Arguments) == "null":
		again.Arguments = json.RawMessage("{}")
	}
	return again
}

// Dropped is a tool that the client kept from its model. Tool is empty where the client does not say which.
type Dropped struct {
	At           time.Time
	Tool, Reason string
}

const (
	// maxLines is how many of the last lines of stderr, and of stray stdout, a run keeps.
	maxLines = 200
	// maxText cuts a line or an error. A client's own account of an invalid result is about 4 kB.
	maxText = 8 << 10
)

func (r *Run) reach(stage evidence.Stage) {
	if stage.After(r.Stage) {
		r.Stage = stage
	}
}

func (r *Run) addStderr(at time.Time, text string) { r.Stderr = appendLines(r.Stderr, at, text) }

// addNoise leaves out a message that follows the stray text, since it may be a tool's result.
func (r *Run) addNoise(at time.Time, text string) {
	before, _, _ := strings.Cut(text, `{"`)
	r.Noise = appendLines(r.Noise, at, cmp.Or(before, "{"))
}

func appendLines(lines []Line, at time.Time, text string) []Line {
	for line := range strings.Lines(text) {
		lines = append(lines, Line{at, clip.Words(strings.TrimRight(line, "\r\n"), maxText)})
	}
	return lines[max(len(lines)-maxLines, 0):]
}

// fail keeps the first reason, since clients follow it with general notices. What follows a stop is no failure.
func (r *Run) fail(failure Failure) {
	if r.stopped || failure.Kind == cancelled {
		r.stopped = true
		return
	}
	during := false
	for _, call := range r.Calls {
		if call.open && failure.Kind == Closed {
			call.end(failure)
			during = true
		}
	}
	switch {
	case during:
		r.stopped = true
	case r.Failure == nil:
		r.Failure = &failure
	case r.Failure.Kind == Closed && r.Failure.Exit == nil:
		r.Failure.Exit = failure.Exit
	}
}

// failStart is for words that mean nothing once the server is ready.
func (r *Run) failStart(failure Failure) {
	if r.Stage != evidence.StageReady {
		r.fail(failure)
	}
}

func (r *Run) call(at time.Time, id, tool string, arguments json.RawMessage) *Call {
	r.reach(evidence.StageReady)
	call := &Call{Tool: tool, Sent: at, Arguments: arguments, id: id, open: true}
	r.Calls = append(r.Calls, call)
	return call
}

// maxOpenCalls is how far back an answer is matched to its call.
const maxOpenCalls = 100

// openCall gives the latest open call with this id, or nil.
func (r *Run) openCall(id string) *Call {
	for _, call := range slices.Backward(r.Calls[max(len(r.Calls)-maxOpenCalls, 0):]) {
		if call.open && call.id == id {
			return call
		}
	}
	return nil
}

// answered is for logs that name the tool in its answer. The call itself may lie before the part that was read.
func (r *Run) answered(at time.Time, tool string) *Call {
	if call := r.openCall(tool); call != nil {
		return call
	}
	return r.call(at, tool, tool, nil)
}

func (c *Call) succeed(at time.Time) { c.Ended, c.Arguments, c.open = at, nil, false }

func (c *Call) end(failure Failure) {
	c.open = false
	if failure.Kind != cancelled {
		c.Ended, c.Failure = failure.At, &failure
	}
}
