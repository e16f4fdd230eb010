package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
)

// Tried is how a change of the user's own fared. The result's one server is the changed entry.
type Tried struct {
	Change    string            `json:"change"`
	Verdict   evidence.Verdict  `json:"verdict"`
	Changed   evidence.Outcome  `json:"changed"`
	Unchanged *evidence.Outcome `json:"unchanged,omitempty"`
	// NoControl says why there is no outcome for the unchanged entry.
	NoControl string `json:"noControl,omitempty"`
	// Failed are the earlier releases that were tried in vain.
	Failed []string `json:"failedReleases,omitempty"`
}

const duration lazy.Pattern = `\b[\d.]+m?s\b`

func untimed(symptom string) string { return duration.Regexp().ReplaceAllString(symptom, "") }

// sentence is the verdict in words.
func (t Tried) sentence() string {
	switch {
	case t.Verdict == evidence.Cured && t.Unchanged == nil:
		return "it works with the change, but was not compared with the unchanged entry"
	case t.Verdict == evidence.Cured:
		return "confirmed: it works with the change, and not without"
	case t.Verdict == evidence.Further:
		return "gets further: the change helps, and the next fault follows"
	case t.Verdict == evidence.Flaky:
		return "it works without the change too, so that is not needed"
	case t.Unchanged != nil && t.Unchanged.Works:
		return "no better: it works without the change, and fails with it"
	case t.Unchanged != nil && untimed(t.Unchanged.Symptom) != untimed(t.Changed.Symptom):
		return "no better, though it fails in other words; if those show progress, keep this change and add the next"
	}
	return "no better: it fails with the change too"
}

// Attempt writes the result of try for a person: the verdict, and the diagnosis of the changed entry if it has one.
func (r Result) Attempt(w io.Writer, secrets *redact.Redactor, style Style) error {
	r = r.redacted(secrets.OnScreen())
	p, t, s := &page{Style: style}, r.Tried, r.Servers[0]
	outcome := func(o evidence.Outcome) string {
		if !o.Works {
			return fmt.Sprintf("fails at %s: %s", o.Stage, p.tilde(clip.Runes(inert(o.Symptom), maxShown)))
		} else if len(s.called()) > 0 && causes.CallsEarned(s.Case.Trace) {
			return "the call works"
		} else if len(s.called()) > 0 {
			return "the server answers the call"
		}
		return fmt.Sprintf("lists %s in %s", count(o.Tools, "tool"), o.Took)
	}
	p.line(0, "%s  %s", p.paint(color.Bold, nameOf(s)), inert(r.Configs[0].ClientTitle))
	p.row(2, "failed", inert(strings.Join(t.Failed, ", ")))
	p.row(2, "change", p.tilde(inert(t.Change)))
	p.row(2, "with it", outcome(t.Changed))
	if t.Unchanged != nil {
		p.row(2, "without", outcome(*t.Unchanged))
	} else {
		p.row(2, "without", "not tried: "+t.NoControl)
	}
	verdict := map[evidence.Verdict]mark{evidence.Cured: good, evidence.Further: doubtful, evidence.Flaky: doubtful, evidence.NoBetter: bad}[t.Verdict]
	p.blank()
	p.hanging("  "+p.mark(verdict)+" ", 4, t.sentence())
	if len(p.shown(s.Findings))+len(s.called()) > 0 || r.Failed() || p.Verbose {
		p.blank()
		p.line(0, "With the change:")
		p.config(r, r.Configs[0])
	}
	p.blank()
	_, err := io.WriteString(w, p.String())
	return err
}
