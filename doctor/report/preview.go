package report

import (
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// Preview words a server while others are still being checked: its line, and its cause if it has one.
// Until it is settled an experiment may overturn both, so they say no more than is known.
func Preview(c *evidence.Case, settled bool, secrets *redact.Redactor, style Style) (line, cause string) {
	s := Judge(evidence.Record{Cases: []*evidence.Case{c}}).redacted(secrets.OnScreen()).Servers[0]
	p := &page{Style: style}
	name := nameOf(s)
	if style.ByClient {
		name = titleOf(s)
	} else if !c.Server.Rules.Generic() {
		name += " (" + titleOf(s) + ")"
	}
	line = p.mark(statusMark(s)) + " " + name + "   " + s.inShort()
	at := slices.IndexFunc(s.Findings, func(f causes.Finding) bool { return f.Severity != causes.Info })
	if at < 0 {
		return line, ""
	}
	f := s.Findings[at]
	if !settled && f.Certainty != "confirmed" && s.Status == causes.Failed {
		return line, "likely cause: " + strings.TrimPrefix(p.message(f), hedge)
	}
	return line, p.message(f)
}
