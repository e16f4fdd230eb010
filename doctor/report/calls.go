package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// maxResultLines is how much of a tool's result is shown without --verbose.
const maxResultLines = 12

// called lists the calls that the doctor made itself.
func (s server) called() []evidence.Call {
	return slices.DeleteFunc(slices.Clone(s.Case.Trace.Calls), func(call evidence.Call) bool { return !call.Requested })
}

// results shows the calls that succeeded. The others have findings.
func (p *page) results(s server) {
	for _, call := range s.called() {
		if call.End != evidence.EndReady {
			continue
		}
		p.row(6, "call", fmt.Sprintf("%s answers in %s", inert(call.Tool), call.Took))
		lines := slices.Collect(strings.Lines(call.Result))
		for i, line := range lines {
			if i == maxResultLines && !p.Verbose {
				p.row(6, "result", fmt.Sprintf("and %s; see --verbose", count(len(lines)-i, "more line")))
				break
			}
			p.row(6, "result", clip.Runes(inert(strings.TrimRight(line, "\r\n")), 4*maxShown))
		}
	}
}

// failedCall is the one that the server's first finding is about.
func (s server) failedCall() *evidence.Call {
	trace := s.Case.Trace
	if trace.Call != nil || s.Stage != evidence.StageCall || len(s.Findings) == 0 {
		return trace.Call
	}
	for _, call := range slices.Backward(trace.Calls) {
		if call.Name() == s.Findings[0].Subject.Call {
			return &call
		}
	}
	return nil
}

// call puts a failed call at the head of a report.
func (m *markup) call(s server) {
	call := s.failedCall()
	if call == nil {
		return
	}
	var found facts
	found.add("tool", "%s", call.Name())
	found.add("arguments", "%s", middle(cmp.Or(call.Values, strings.Join(call.Arguments, ", "), "none"), 2*maxShown))
	if call.Error != nil {
		lines := strings.Split(strings.TrimSpace(call.Error.Message), "\n")
		for _, line := range lines[:min(len(lines), 8)] {
			found.add("error", "%s", middle(line, maxShown))
		}
	}
	found.add("time", "%s, starting %s after the launch", call.Took, call.At)
	if !call.Requested {
		found.add("client", "%s", s.Case.Trace.Client)
	}
	for _, line := range call.Stderr[max(len(call.Stderr)-10, 0):] {
		found.add("stderr", "%s", middle(line, maxShown))
	}
	m.block(found.lines())
}

// FailedCalls gives the failed calls of a reopened report, to be made again, and the name of their server.
func (r Result) FailedCalls() (failed []evidence.ToolCall, server string) {
	for _, s := range r.Servers {
		failed = loggedCalls(s.Case)
		for _, call := range s.Case.Trace.Calls {
			again := evidence.ToolCall{Tool: call.Tool, Arguments: json.RawMessage(cmp.Or(call.Values, "{}"))}
			switch {
			case call.Method != "" || call.End == evidence.EndReady && s.Stage != evidence.StageCall:
				continue
			case call.Values == "" && slices.ContainsFunc(failed, func(logged evidence.ToolCall) bool { return logged.Tool == call.Tool }):
				continue
			case call.Values == "" && len(call.Arguments) > 0:
				again.Unsendable = "the report gives only its arguments' names: " + strings.Join(call.Arguments, ", ")
			case redact.HasMask(call.Values) || !json.Valid(again.Arguments):
				again.Unsendable = "its arguments were masked or cut"
			}
			failed = append(failed, again)
		}
		if len(failed) > 0 {
			return failed, s.Name
		}
	}
	return nil, ""
}
