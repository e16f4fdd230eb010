package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// Screen writes the result for a person. fixCommand is what would repair it, or "" if --fix was just tried.
func (r Result) Screen(w io.Writer, secrets *redact.Redactor, style Style, fixCommand string) error {
	secrets = secrets.OnScreen()
	if len(r.Recordings) > 0 {
		return r.analysis(w, secrets, style)
	}
	r = r.redacted(secrets)
	p := &page{Style: style}
	if r.Reopened {
		p.provenance(r)
	}
	if style.Verbose {
		p.host(r)
	}
	if style.ByClient {
		p.byClient(r)
	} else {
		p.tabled = r.overview(style)
		for _, file := range r.Configs {
			p.config(r, file)
		}
		p.table()
	}
	if !style.ByClient || style.Interrupted {
		p.blank()
		fixCommand = inert(secrets.Text(fixCommand))
		p.line(0, "%s", style.Wrap(r.conclusion(style, fixCommand), fixCommand))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// stagesWidth is the room that the stages take after a server's name.
const stagesWidth = len("  x   connect x  initialize x  initialized x  tools/list x")

func (p *page) config(r Result, file config) {
	servers := slices.DeleteFunc(r.serversOf(file), func(s server) bool { return s.Status == causes.OK && p.alreadyShown(s) || p.tableSuffices(s) })
	if len(servers)+len(file.Findings) == 0 && len(r.Servers) > 0 {
		return
	}
	p.blank()
	p.hanging(p.paint(color.Bold, inert(file.ClientTitle))+"  ", 2, p.tilde(inert(file.Path)))
	p.blank()
	for _, f := range file.Findings {
		p.finding(f, 2, p.mark(severityMark(f))+" ")
	}
	width := 0
	for _, s := range servers {
		if n := columns(nameOf(s)); p.Width == 0 || n+stagesWidth <= p.Width {
			width = max(width, n)
		}
	}
	for _, s := range servers {
		p.server(s, width)
	}
	if r.Reopened && len(file.Unchecked) > 0 {
		p.blank()
		p.row(2, "not checked", clip.Runes(inert(strings.Join(file.Unchecked, ", ")), maxShown))
	}
}

// alreadyShown reports whether the user has just seen a server with this very verdict.
func (p *page) alreadyShown(s server) bool {
	return p.Shown != nil && !slices.Contains(p.Repaired, s.Name) && slices.ContainsFunc(p.Shown.Servers, func(before server) bool {
		return before.Name == s.Name && before.Client == s.Client && before.Case.Config == s.Case.Config &&
			before.Status == s.Status && slices.EqualFunc(before.Findings, s.Findings, sameCause)
	})
}

func nameOf(s server) string { return clip.Runes(inert(s.Name), 60) }

func severityMark(f causes.Finding) mark {
	if isError(f) {
		return bad
	}
	return doubtful
}

func statusMark(s server) mark {
	return map[causes.Status]mark{causes.OK: good, causes.Warned: doubtful, causes.Failed: bad, causes.Skipped: unreached}[s.Status]
}

// stopsShort reports whether a server that is not known to fail has not listed its tools either.
func (s server) stopsShort() bool { return s.Status == causes.Warned && s.Stage != evidence.StageReady }

// summary is what follows a server's name.
func (p *page) summary(s server) string {
	summary := cmp.Or(s.withoutCount(), fmt.Sprintf("%s in %s", count(s.Tools, "tool"), s.Case.Trace.Took))
	switch {
	case s.Status == causes.Skipped:
		return "skipped: " + p.tilde(inert(s.Reason))
	case s.Case.ClientLog.Decides():
		return s.byLog()
	case s.unchecked():
		summary = notChecked
	case s.Stage != evidence.StageReady:
		summary = p.stages(s)
	}
	if s.Case.Launch.Source == evidence.Recorded {
		summary += p.paint(color.Faint, "  (launch as recorded)")
	}
	return summary
}

// shown leaves out what is only information, unless everything is asked for.
func (p *page) shown(findings []causes.Finding) []causes.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f causes.Finding) bool { return !isFault(f) && !causes.IsBreach(f) && !p.Verbose })
}

func (p *page) server(s server, width int) {
	name := nameOf(s) + strings.Repeat(" ", max(width-columns(nameOf(s)), 0)+1)
	if s.Brief {
		p.brief(s, name)
		return
	}
	start, summary := "  "+p.mark(statusMark(s))+" "+name+"  ", p.summary(s)
	if s.Status != causes.Skipped && p.Width > 0 && columns(start+summary) > p.Width { // the stages stay on one line
		p.line(0, "%s", start)
		start = "      "
	}
	p.hanging(start, 6, summary)
	if s.Status == causes.Skipped {
		p.unread(s.Case.ClientLog)
		return
	}
	if p.alreadyShown(s) {
		p.row(6, "as above", p.codes(s))
		return
	}
	if s.Status != causes.Failed && s.Case.ClientLog == nil && !slices.Contains(p.Repaired, s.Name) { // otherwise a finding has it
		p.row(6, "client log", clip.Runes(inert(s.Case.Facts.LogError), maxShown))
	}
	if slices.Contains(p.Repaired, s.Name) && !p.Verbose {
		p.row(6, "tools", clip.Runes(inert(strings.Join(s.Case.Trace.Tools.Names, ", ")), 2*maxShown))
	}
	p.unread(s.Case.ClientLog)
	p.conformance(s)
	p.results(s)
	for _, f := range p.unsaid(s) {
		p.blank()
		p.finding(f, 4, "")
	}
	if p.Verbose {
		p.logNotes(s.Case.ClientLog)
		p.details(s.Case)
	} else if len(s.Case.Launches) > 0 && s.Status == causes.Failed && p.tabled == nil {
		p.line(4, "%s", p.paint(color.Faint, launchCount(s.Case)))
		p.blank()
	}
}

const notChecked = "could not be checked"

// unchecked reports whether something other than the server kept the doctor from a verdict on it.
func (s server) unchecked() bool {
	return s.Status == causes.Warned && causes.Unchecked(s.Findings)
}

func launchCount(c *evidence.Case) string {
	if c.Launch.Transport != evidence.Stdio {
		return "this check made " + count(len(c.Launches), "connection")
	} else if len(c.Launches) == 1 {
		return "this check made 1 launch"
	}
	return fmt.Sprintf("this check made %d launches", len(c.Launches))
}

func (p *page) stages(s server) string {
	if s.Stage == evidence.StageConfig {
		return "config " + p.mark(bad)
	}
	stages := []evidence.Stage{evidence.StageSpawn, evidence.StageInitialize, evidence.StageInitialized, evidence.StageToolsList}
	if s.Case.Launch.Transport != evidence.Stdio {
		stages[0] = evidence.StageConnect
	}
	if s.Stage == evidence.StageCall {
		stages = append(slices.Delete(stages, 2, 3), s.Stage) // so that the line is no longer
	}
	var parts []string
	for _, stage := range stages {
		m := unreached
		if stage == s.Stage && causes.AwaitsSignIn(s.Findings) {
			m = doubtful
		} else if stage == s.Stage {
			m = bad
		} else if s.Stage.After(stage) {
			m = good
		}
		parts = append(parts, string(stage)+" "+p.mark(m))
	}
	return strings.Join(parts, "  ")
}

func (p *page) codes(s server) string {
	var codes []string
	for _, f := range p.shown(s.Findings) {
		codes = append(codes, inert(string(f.Code)))
	}
	return strings.Join(slices.Compact(codes), ", ")
}

const hedge = "probably, "

func (p *page) message(f causes.Finding) string {
	message := p.tilde(clip.Runes(inert(f.Message), maxShown))
	if f.Certainty == "suspected" {
		return hedge + message
	}
	return message
}

func (p *page) finding(f causes.Finding, indent int, prefix string) {
	start := strings.Repeat(" ", indent) + prefix
	p.hanging(start, columns(start), p.message(f)+"  "+p.paint(color.Faint, "["+inert(string(f.Code))+"]"))
	p.commands = f.Commands
	for _, e := range f.Evidence {
		source, text := inert(e.Source), inert(e.Text)
		if f.Column > maxShown && strings.HasPrefix(source, "line ") { // a file on one line
			runes := []rune(text)
			text = "..." + string(runes[min(f.Column-maxShown/2, max(len(runes)-maxShown/2, 0)):])
		}
		if !slices.Contains(f.Commands, e.Text) { // one that is cut, or has ~ in quotes, would not run
			text = p.tilde(clip.Runes(text, maxShown))
		}
		p.row(indent+2, source, text)
	}
	fix, help := "fix", "help"
	if p.foreign {
		fix, help = "their fix", "for them"
	}
	if f.Fix != "" {
		p.row(indent+2, fix, p.tilde(inert(f.Fix)))
	} else {
		p.row(indent+2, help, inert(f.Help))
	}
	if p.Verbose && f.Rule != "" {
		p.row(indent+2, "rule", inert(f.Rule))
	}
	if !p.foreign && f.Fix == "" && redact.HasMask(f.Help) {
		p.row(indent+2, "note", unmaskNote)
	}
	p.blank()
}

// unmaskNote follows advice that cannot be copied as it stands.
const unmaskNote = "put your own value in place of each [masked:...]"

const labelWidth = 9

func (p *page) row(indent int, label, text string) {
	if text != "" {
		p.hanging(strings.Repeat(" ", indent)+p.paint(color.Faint, fmt.Sprintf("%-*s", labelWidth, label))+"  ", indent+labelWidth+2, text)
	}
}
