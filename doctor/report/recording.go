package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
)

// Recording is what a proxied run adds to the verdict on its server, which has the same place in Result.Servers.
type Recording struct {
	Path    string    `json:"path"`
	Started time.Time `json:"started"`
	// Client is the name that the client gave itself.
	Client       string             `json:"client,omitempty"`
	Ending       string             `json:"ending"`
	Notes        []string           `json:"notes,omitempty"`
	DamagedLines int                `json:"damagedLines,omitempty"`
	Profile      transcript.Profile `json:"profile"`
	// Flags are the first few of each kind. The profile counts them all.
	Flags []transcript.Alert `json:"flags,omitempty"`
}

// Comparison is how two launches differ. A and B name them.
type Comparison struct {
	A           string       `json:"a" redact:"-"`
	B           string       `json:"b" redact:"-"`
	Differences []Difference `json:"differences"`
	// OnlyA and OnlyB name the variables that one lacks. Those in Masked could not be compared.
	OnlyA  []string `json:"onlyA,omitempty"`
	OnlyB  []string `json:"onlyB,omitempty"`
	Masked []string `json:"masked,omitempty"`
	// others counts the variables that a screen leaves out.
	others int
}

// Difference is one thing as each launch has it. A variable's name has $ in front.
type Difference struct {
	What string `json:"what"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// maxRows bounds the tools and the differences that are listed, unless everything is asked for.
const maxRows = 25

// analysis is the screen of a result that has recordings.
func (r Result) analysis(w io.Writer, secrets *redact.Redactor, style Style) error {
	r = r.redacted(secrets)
	p := &page{Style: style}
	if r.Reopened {
		p.provenance(r)
	}
	if style.Verbose {
		p.host(r)
	}
	if len(r.Recordings) > 1 && r.Comparison == nil {
		p.overview(r)
		_, err := io.WriteString(w, p.String())
		return err
	}
	for i, recording := range r.Recordings {
		s, title := r.Servers[i], "Recording"
		if len(r.Recordings) > 1 {
			title = []string{"First recording", "Second recording"}[min(i, 1)]
		}
		p.blank()
		p.hanging(p.paint(color.Bold, title)+"  ", 2, p.tilde(inert(recording.Path)))
		p.blank()
		p.server(s, 0)
		p.blank()
		for _, line := range recording.lines(s, style.Verbose) {
			p.line(0, "%s", p.Wrap("  "+p.tilde(line)))
		}
	}
	if c := r.Comparison; c != nil {
		p.blank()
		p.line(0, "%s", p.paint(color.Bold, c.title(r.Reopened)))
		p.blank()
		if !style.Verbose {
			c = c.bearingOn(r.Servers)
		}
		for _, line := range c.lines(style.Verbose) {
			p.line(0, "%s", p.Wrap("  "+p.tilde(line)))
		}
	}
	p.blank()
	for i, recording := range r.Recordings {
		verdict := recording.verdict(r.Servers[i])
		if len(r.Recordings) > 1 {
			verdict = []string{"First: ", "Second: "}[min(i, 1)] + verdict
		}
		p.prose(0, verdict)
	}
	if s := r.Servers[0]; !r.Reopened && len(r.Servers) == 1 && s.Status == causes.Failed && s.Findings[0].Owner != "client" && s.Case.Config != "" && !s.Stage.After(evidence.StageToolsList) {
		p.line(0, "To look for a repair by experiment, run:\n  %s", inert(launchers.Quote(s.Case.OS, "mcp-doctor", s.Case.Config, "--server", s.Name)))
	}
	if s := r.Servers[0]; !r.Reopened && len(r.Servers) == 1 && s.Stage == evidence.StageCall && strings.HasSuffix(r.Recordings[0].Path, ".jsonl") {
		words := slices.DeleteFunc([]string{"mcp-doctor", s.Case.Config, "--replay", r.Recordings[0].Path}, isEmpty)
		p.line(0, "To make the failed calls again, run:\n  %s", inert(launchers.Quote(s.Case.OS, words...)))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// overview sums up the newest recording of each server.
func (p *page) overview(r Result) {
	p.line(0, "%s", p.paint(color.Bold, "The newest recording of each server"))
	failed := 0
	for i, recording := range r.Recordings {
		s := r.Servers[i]
		p.blank()
		p.server(s, 0)
		p.row(4, "recorded", fmt.Sprintf("%s, with %s", recording.Started.Format(time.DateTime), count(recording.Profile.Overall.Calls, "call")))
		if s.Status == causes.Failed {
			failed++
		}
	}
	p.blank()
	p.line(0, "%d of %d servers failed. For one in full, run:\n  mcp-doctor analyze --server NAME", failed, len(r.Recordings))
}

// withoutCount sums up a ready server for which a count of tools would mislead, and is empty for any other.
func (s server) withoutCount() string {
	switch trace := s.Case.Trace; {
	case trace.End == evidence.EndExited:
		return "started, but ended after " + trace.Took.String()
	case trace.Tools.Pages == 0 && s.Case.Launch.Source == evidence.Recorded && (trace.Hello == nil || slices.Contains(trace.Hello.Capabilities, "tools")):
		return "ready in " + trace.Took.String() + "; the client did not ask for its tools"
	}
	return ""
}

// verdict says which side is to blame.
func (r Recording) verdict(s server) string {
	switch {
	case s.Status == causes.Skipped:
		return "The server is still starting."
	case s.Status == causes.Failed && s.Findings[0].Code == "client-gave-up" && s.Case.Trace.Hello == nil:
		return "The client left before it began a session. The server did not fail."
	case s.Status == causes.Failed && s.Findings[0].Code == "client-gave-up":
		return "The client gave up after a good reply. The server did not fail."
	case s.Status == causes.Failed && s.Stage == evidence.StageCall:
		return "The server started, and a tool call failed."
	case s.Status == causes.Failed && s.Stage == evidence.StageReady:
		return "The server started, and failed later."
	case s.Status == causes.Failed:
		return "The server failed."
	}
	flags := 0
	for _, n := range r.Profile.Flags {
		flags += n
	}
	if flags > 0 {
		return fmt.Sprintf("The server started and answered, with %s in the log.", count(flags, "flag"))
	}
	return "The server started and answered."
}

func (r Recording) lines(s server, all bool) []string {
	var lines []string
	row := func(label, text string) {
		if text != "" {
			lines = append(lines, fmt.Sprintf("%-9s  %s", label, clip.Runes(inert(text), maxShown)))
		}
	}
	client := r.Client
	if rules := s.Case.Server.Rules; rules.Client != genericClient && rules.Title != "" {
		client = rules.Title
	}
	row("client", client)
	row("started", r.Started.Format("2006-01-02 15:04:05 -07:00"))
	row("ending", r.Ending)
	for _, note := range r.Notes {
		row("note", note)
	}
	if r.DamagedLines > 0 {
		row("note", "skipped "+count(r.DamagedLines, "damaged line")+" of the recording")
	}
	profile := r.Profile
	if !all {
		profile.Tools = profile.Tools[:min(len(profile.Tools), maxRows)]
	}
	lines = append(lines, profile.Lines()...)
	if more := len(r.Profile.Tools) - len(profile.Tools); more > 0 {
		lines = append(lines, fmt.Sprintf("and %s; see --verbose", count(more, "more tool")))
	}
	if len(r.Flags) > 0 {
		lines = append(lines, "")
	}
	for _, alert := range r.Flags {
		lines = append(lines, clip.Runes(inert(fmt.Sprintf("%-11s  %7s  %s: %s", alert.Flag, alert.At, alert.Subject, alert.Detail)), maxShown))
	}
	return lines
}

func (c Comparison) title(reopened bool) string {
	switch {
	case c.B != "terminal":
		return "How the two recordings differ"
	case reopened:
		return "How the recorded launch differs from their terminal"
	}
	return "How the recorded launch differs from this terminal"
}

func (c Comparison) lines(all bool) []string {
	var lines []string
	width, shown := max(len(c.A), len(c.B)), c.Differences
	limit := 2 * maxShown
	if all {
		limit = 1 << 20
	} else {
		shown = shown[:min(len(shown), maxRows)]
	}
	pair := func(what, a, b string) {
		lines = append(lines, clip.Runes(inert(what), 60))
		for i, text := range []string{a, b} {
			lines = append(lines, fmt.Sprintf("  %-*s  %s", width, inert([]string{c.A, c.B}[i]), clip.Runes(inert(cmp.Or(text, "(none)")), limit)))
		}
	}
	for _, d := range shown {
		pair(d.What, d.A, d.B)
	}
	if more := len(c.Differences) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more; see --verbose", more))
	}
	if len(slices.Concat(c.OnlyA, c.OnlyB)) > 0 {
		pair("variables that only one has", strings.Join(c.OnlyA, " "), strings.Join(c.OnlyB, " "))
	}
	if c.others > 0 {
		lines = append(lines, "--verbose also lists "+count(c.others, "variable")+" with no sign of a bearing on the verdict")
	}
	if len(lines) == 0 {
		lines = append(lines, "no difference in program, runtime, folder, PATH or variables")
	}
	if len(c.Masked) > 0 {
		lines = append(lines, clip.Runes(inert("masked, so not compared: "+strings.Join(c.Masked, " ")), limit))
	}
	return lines
}

// recordings adds the profiles and the comparison to a report.
func (m *markup) recordings(r Result) {
	for i, recording := range r.Recordings {
		if i < len(r.Servers) {
			m.section("Recorded traffic", recording.lines(r.Servers[i], false))
		}
	}
	if r.Comparison != nil {
		m.section(r.Comparison.title(r.Reopened), r.Comparison.lines(false))
	}
}
