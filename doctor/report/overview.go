package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
)

// fewServers fit on a screen without a table.
const fewServers = 4

// overview gives the servers if they are many enough for a table.
func (r Result) overview(style Style) []server {
	if len(r.Servers) <= fewServers || r.Reopened || style.Interrupted {
		return nil
	}
	return r.Servers
}

// sharers are the servers in the table, in order, that have this finding of s in the same words but for their
// client's name. A cause that is still open is never shared, since only its evidence tells it apart.
func (p *page) sharers(s server, f causes.Finding) []server {
	if p.Verbose || f.Code.IsOpen() {
		return nil
	}
	words := func(s server, f causes.Finding) string {
		return strings.ReplaceAll(fmt.Sprint(f.Code, f.Severity, f.Message, cmp.Or(f.Fix, f.Help)), s.Case.Server.Rules.Title, "")
	}
	own := words(s, f)
	return slices.DeleteFunc(slices.Clone(p.tabled), func(other server) bool {
		return !slices.ContainsFunc(other.Findings, func(theirs causes.Finding) bool { return words(other, theirs) == own })
	})
}

// unsaid are the findings to show under a server: each shared one stands under the first that has it, and names the rest.
func (p *page) unsaid(s server) (findings []causes.Finding) {
	for _, f := range p.shown(s.Findings) {
		sharers := p.sharers(s, f)
		if len(sharers) > 1 && sharers[0].Case != s.Case {
			continue
		}
		if len(sharers) > 1 {
			var names []string
			for _, other := range sharers[1:] {
				names = append(names, other.Case.Server.Label())
			}
			f.Evidence = append([]causes.Evidence{{Source: "also in", Text: strings.Join(names, ", ")}}, f.Evidence...)
		}
		findings = append(findings, f)
	}
	return findings
}

// tableSuffices reports whether a server's own section would add nothing to its row and to what stands above.
func (p *page) tableSuffices(s server) bool {
	switch {
	case p.tabled == nil || p.Verbose || slices.Contains(p.Repaired, s.Name) || len(cmp.Or(s.Case.ClientLog, &evidence.ClientLog{}).Unread) > 0:
		return false
	case len(p.shown(s.Findings)) > 0:
		return p.alreadyShown(s) || p.unsaid(s) == nil
	}
	return p.alreadyShown(s) || s.Status == causes.OK && s.Case.Conformance == nil && s.Case.Facts.LogError == ""
}

// table has one row for each server, with its client and its verdict.
func (p *page) table() {
	const longestName = 30
	if p.tabled == nil {
		return
	}
	name := func(s server) string { return clip.Runes(nameOf(s), longestName) }
	nameWidth, clientWidth := 0, 0
	for _, s := range p.tabled {
		nameWidth, clientWidth = max(nameWidth, columns(name(s))), max(clientWidth, columns(titleOf(s)))
	}
	padded := func(text string, width int) string { return text + strings.Repeat(" ", width-columns(text)+2) }
	p.blank()
	for _, s := range p.tabled {
		verdict := cmp.Or(p.codes(s), s.withoutCount(), count(s.Tools, "tool"))
		if s.Status == causes.Skipped {
			verdict = "skipped"
		} else if s.unchecked() {
			verdict = notChecked
		} else if s.Case.ClientLog.Decides() {
			verdict = cmp.Or(p.codes(s), s.byLog())
		}
		start := "  " + p.mark(statusMark(s)) + " " + padded(name(s), nameWidth) + padded(titleOf(s), clientWidth)
		p.hanging(start, columns(start), verdict)
	}
}
