package clientlog

import (
	"cmp"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// maxShownLines is how many lines of each stream go into the evidence.
const maxShownLines = 40

// String says what failed.
func (i Incident) String() string {
	switch {
	case i.Dropped != nil:
		return cmp.Or(i.Dropped.Tool, "a tool") + " was dropped"
	case i.Call != nil:
		return "a call of " + cmp.Or(i.Call.Tool, "a tool") + " failed"
	case i.Run.Stage == evidence.StageReady:
		return "the server died"
	}
	return "the server failed to start"
}

// Events are those that the client's words imply: the way to the failing request, what the server wrote, and the end.
// They have no bodies but the server's own lines, and none of the arguments of a call.
func (i Incident) Events() []wire.Event {
	events, hide := i.impliedEvents(), i.Run.hider()
	for at := range events {
		e := &events[at]
		e.Body, e.Reason, e.Detail = hide(e.Body), hide(e.Reason), hide(e.Detail)
	}
	return events
}

// Words are the client's for the failure, or for why it dropped a tool.
func (i Incident) Words() string {
	if i.Dropped != nil {
		return i.Dropped.Reason
	}
	return i.Run.hider()(i.Failure().Text)
}

// Stderr gives the server's last lines.
func (i Incident) Stderr() (lines []string) {
	hide := i.Run.hider()
	for _, line := range i.during(i.Run.Stderr) {
		lines = append(lines, hide(line.Text))
	}
	return lines
}

// Noise gives the last lines of stdout that were no messages.
func (i Incident) Noise() (lines []string) {
	hide := i.Run.hider()
	for _, line := range i.during(i.Run.Noise) {
		lines = append(lines, hide(line.Text))
	}
	return lines
}

func (i Incident) impliedEvents() []wire.Event {
	run, failure := i.Run, i.Failure()
	if failure.Kind == NotStarted {
		return []wire.Event{{Type: wire.Failed, Detail: failure.Text}}
	}
	from := cmp.Or(run.Started, failure.At)
	request := wire.Message{Kind: wire.Request, ID: "0", Method: initialize}
	events := []wire.Event{{Type: wire.Started}, said(0, wire.Client, request)}
	if run.Stage != evidence.StageInitialize {
		const instant = wire.Span(time.Nanosecond)
		events = append(events, said(instant, wire.Server, wire.Message{Kind: wire.Result, ID: request.ID}),
			said(instant, wire.Client, wire.Message{Kind: wire.Notification, Method: initialized}))
		request = wire.Message{Kind: wire.Request, ID: "1", Method: listTools}
		switch {
		case i.Call != nil:
			from, request.Method, request.Tool = i.Call.Sent, callTool, i.Call.Tool
			events = append(events, wire.Event{Type: wire.Gap, At: instant}, said(instant, wire.Client, request))
		case run.Stage == evidence.StageToolsList:
			events = append(events, said(instant, wire.Client, request))
		default:
			events = append(events, wire.Event{Type: wire.Gap, At: instant})
		}
	}
	at := wire.Span(max(failure.At.Sub(from), time.Nanosecond))
	for _, line := range i.during(run.Stderr) {
		events = append(events, wire.Event{Type: wire.Logged, At: at, Body: line.Text, Size: len(line.Text)})
	}
	for _, line := range i.during(run.Noise) {
		events = append(events, wire.Event{Type: wire.Text, At: at, From: wire.Server, Body: line.Text, Size: len(line.Text)})
	}
	return append(events, failure.event(at, request))
}

// during gives the last lines that bear on an incident. A server's last words can be logged just after its end.
func (i Incident) during(lines []Line) []Line {
	lines = slices.DeleteFunc(slices.Clone(lines), func(line Line) bool {
		return i.Call != nil && (line.At.Before(i.Call.Sent) || line.At.After(i.At.Add(time.Second)))
	})
	return lines[max(len(lines)-maxShownLines, 0):]
}

func said(at wire.Span, from wire.Side, message wire.Message) wire.Event {
	return wire.Event{Type: wire.Said, At: at, From: from, Message: message, Cut: true}
}

// event is how a request came to this end.
func (f *Failure) event(at wire.Span, request wire.Message) wire.Event {
	switch f.Kind {
	case Closed:
		return wire.Event{Type: wire.Exited, At: at, Exit: cmp.Or(f.Exit, &evidence.Exit{Code: -1, Unknown: true})}
	case TimedOut:
		if request.Method != callTool {
			return wire.Event{Type: wire.Signalled, At: at, From: wire.Client, Detail: f.Text}
		}
		return said(at, wire.Client, wire.Message{Kind: wire.Notification, Method: cancellation, Cancels: request.ID, Reason: "Request timed out"})
	case ToolError:
		return said(at, wire.Server, wire.Message{Kind: wire.Result, ID: request.ID, IsError: true, Reason: f.Text})
	case Invalid:
		reply := said(at, wire.Server, wire.Message{Kind: wire.Result, ID: request.ID})
		reply.Detail = f.Text
		return reply
	}
	return said(at, wire.Server, wire.Message{Kind: wire.Error, ID: request.ID, Code: f.Code, Reason: f.Text})
}
