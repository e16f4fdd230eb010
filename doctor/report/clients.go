package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"mcp-doctor/doctor/causes"
)

// byClient shows each server as a table of clients, and then each cause once.
func (p *page) byClient(r Result) {
	var names []string
	for _, s := range r.Servers {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	for _, name := range names {
		servers := slices.DeleteFunc(slices.Clone(r.Servers), func(s server) bool { return s.Name != name })
		p.blank()
		p.line(0, "%s", p.paint(color.Bold, nameOf(servers[0])))
		p.blank()
		p.clientTable(servers)
		p.sharedCauses(servers)
		p.blank()
		p.prose(0, clientTally(servers))
	}
}

func titleOf(s server) string { return inert(s.Case.Server.Rules.Title) }

// inShort is a server's verdict in a few words.
func (s server) inShort() string {
	switch {
	case s.Status == causes.Skipped:
		return "skipped: " + inert(s.Reason)
	case s.Status == causes.Failed:
		return "fails at " + string(s.Stage)
	case s.unchecked():
		return notChecked
	case s.stopsShort():
		return "stops at " + string(s.Stage)
	}
	return count(s.Tools, "tool")
}

func (p *page) clientTable(servers []server) {
	width := 0
	for _, s := range servers {
		width = max(width, columns(titleOf(s)))
	}
	for _, s := range servers {
		verdict := s.inShort()
		if codes := p.codes(s); codes != "" {
			verdict = fmt.Sprintf("%-20s %s", verdict, p.paint(color.Faint, codes))
		}
		p.hanging(fmt.Sprintf("  %s %-*s  ", p.mark(statusMark(s)), width, titleOf(s)), width+6, verdict)
	}
}

// sharedCauses gives each cause in the words of the first client that it hits hardest, and names all that it hits.
func (p *page) sharedCauses(servers []server) {
	var findings []causes.Finding
	affected := map[causes.Code][]string{}
	for _, s := range servers {
		for _, f := range p.shown(s.Findings) {
			at := slices.IndexFunc(findings, func(other causes.Finding) bool { return other.Code == f.Code })
			if at < 0 {
				findings = append(findings, f)
			} else if isError(f) && !isError(findings[at]) {
				findings[at] = f
			}
			affected[f.Code] = slices.Compact(append(affected[f.Code], titleOf(s)))
		}
	}
	for _, f := range firstErrors(findings) {
		where := strings.Join(affected[f.Code], ", ")
		if len(affected[f.Code]) == len(servers) {
			where = "all"
		}
		f.Evidence = append([]causes.Evidence{{Source: "clients", Text: where}}, f.Evidence...)
		p.blank()
		p.finding(f, 2, p.mark(severityMark(f))+" ")
	}
}

func firstErrors(findings []causes.Finding) []causes.Finding {
	others := slices.DeleteFunc(slices.Clone(findings), isError)
	return append(slices.DeleteFunc(findings, func(f causes.Finding) bool { return !isError(f) }), others...)
}

func clientTally(servers []server) string {
	var working, warned, failed int
	for _, s := range servers {
		switch {
		case s.Status == causes.Failed:
			failed++
		case s.Status == causes.Skipped || s.stopsShort():
		case s.Status == causes.Warned:
			working, warned = working+1, warned+1
		default:
			working++
		}
	}
	text := fmt.Sprintf("It starts and lists its tools in %d of %d clients", working, len(servers))
	if warned > 0 {
		text += fmt.Sprintf(", %d with a warning", warned)
	}
	if open := len(servers) - working - failed; open > 0 {
		text += fmt.Sprintf("; %d could not be checked", open)
	}
	if failed+warned > 0 {
		return text + ". For one client in full, give its name to --client."
	}
	return text + "."
}
