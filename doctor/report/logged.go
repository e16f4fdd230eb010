package report

import (
	"cmp"
	"encoding/json"
	"slices"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// byLog sums up a server that was judged by its client's log alone.
func (s server) byLog() string {
	if s.Status == causes.Failed && s.Stage != evidence.StageReady {
		return "failed at " + inert(string(s.Stage)) + ", by the client's log"
	}
	return "started, by the client's log"
}

func (p *page) logNotes(log *evidence.ClientLog) {
	if log == nil {
		return
	}
	for _, note := range log.Notes {
		p.row(6, "client log", p.tilde(clip.Runes(inert(note), maxShown)))
	}
}

func (p *page) unread(log *evidence.ClientLog) {
	for _, note := range cmp.Or(log, &evidence.ClientLog{}).Unread {
		p.row(6, "not read", p.tilde(clip.Runes(inert(note), maxShown)))
	}
}

// failedInClient reports whether a server that starts for the doctor has a warning from its client's log.
func (s server) failedInClient() bool {
	return s.Status == causes.Warned && slices.ContainsFunc(s.Findings, func(f causes.Finding) bool { return f.Severity == causes.Warning && f.Subject.Logged })
}

// loggedOutput is all that a server said in its client's log, for the redactor to learn from.
func loggedOutput(log *evidence.ClientLog) (lines []string) {
	if log == nil {
		return nil
	}
	for _, failure := range log.Failures {
		lines = append(lines, failure.Words)
		if trace := failure.Trace; trace != nil {
			lines = slices.Concat(lines, trace.Stderr, trace.Stdout.Noise)
		}
	}
	return lines
}

// loggedCalls are those that failed in the client, to be made again.
func loggedCalls(c *evidence.Case) (calls []evidence.ToolCall) {
	for _, failure := range cmp.Or(c.ClientLog, &evidence.ClientLog{}).Failures {
		call := evidence.ToolCall{Tool: failure.Tool, Arguments: json.RawMessage(failure.Arguments)}
		switch {
		case !failure.Replayable:
			continue
		case failure.Arguments == "":
			call.Unsendable = "the report lacks its arguments, which its author can add with --with-arguments"
		case redact.HasMask(failure.Arguments) || !json.Valid(call.Arguments):
			call.Unsendable = "its arguments were masked or cut"
		}
		calls = append(calls, call)
	}
	return calls
}

// loggedSections give the stderr of each failure in a client's log.
func (m *markup) loggedSections(log *evidence.ClientLog) {
	if log == nil {
		return
	}
	for _, failure := range log.Failures {
		if failure.Arguments != "" && failure.Arguments != "{}" {
			m.section("Arguments of the call that failed in the client", []string{failure.Tool + " " + failure.Arguments})
		}
		if failure.Trace != nil {
			m.section("Stderr in the client's log, "+evidence.Moment(failure.At), failure.Trace.Stderr)
		}
	}
}
