package report

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
)

// maxReport leaves room for an issue's own text within GitHub's 65,536 characters. It counts bytes, and two
// for each line end, so that it holds however they are counted.
const maxReport = 60_000

func fits(text string) bool { return len(text)+strings.Count(text, "\n") <= maxReport }

// allowance is how much is kept of each stderr, other list, and piece of text.
type allowance struct{ lines, items, characters int }

// allowances are tried in order.
func allowances() []allowance {
	return []allowance{{400, 200, 4000}, {160, 100, 2000}, {80, 80, 1000}, {40, 40, 500}, {20, 16, 300}, {8, 6, 200}}
}

// No more servers than these can have their evidence, or their names, in a report.
const (
	maxDetailed = 40
	maxListed   = 500
)

// fit writes as much of a redacted result as an issue holds. Detail goes first, then the sections that
// repeat the evidence, then the evidence of the later servers, then their names, and last the first one's evidence.
func fit(r Result) string {
	all := allowances()
	detailed := r.detailed()
	if detailed <= maxDetailed && len(r.Servers) <= maxListed {
		for _, allowed := range all {
			// Checking the cuts is slow, and can only make the report longer.
			cut := r.within(allowed, unchecked)
			text, ok := fitting(cut, len(r.Servers))
			if ok && len(cut.Cut) > len(r.Cut) {
				text, ok = fitting(r.within(allowed, checked), len(r.Servers))
			}
			if ok {
				return text
			}
		}
	}
	cut := r.withEvidenceOf(maxDetailed).within(all[len(all)-1], checked)
	for withEvidence, named := maxDetailed, maxListed; ; {
		shown := cut.withEvidenceOf(withEvidence).withNamesOf(named)
		shown.Cut = slices.Clone(cut.Cut)
		if shown.detailed() > 1 {
			shown.Cut = append(shown.Cut, "the sections of every server but the first, which repeat the evidence")
		}
		if lost := detailed - shown.detailed(); lost > 0 {
			shown.Cut = append(shown.Cut, "the evidence of "+count(lost, "server")+"; add --server NAME for a report on one")
		}
		if lost := len(r.Servers) - len(shown.Servers); lost > 0 {
			shown.Cut = append(shown.Cut, fmt.Sprintf("the names of %d of %d servers", lost, len(r.Servers)))
		}
		switch text, ok := fitting(shown, 1); {
		case ok:
			return text
		case withEvidence == 0 && named == 1:
			return writeMarkdown(shown, 1)
		case withEvidence > 1:
			withEvidence = withEvidence * 3 / 4
		case named > 1:
			named = named * 3 / 4
		default:
			withEvidence, named = 0, maxDetailed
		}
	}
}

// fitting words a result, unless its evidence alone is too long, which is much quicker to find out.
func fitting(r Result, sections int) (text string, ok bool) {
	if len(r.compactEvidence()) > maxReport {
		return "", false
	}
	text = writeMarkdown(r, sections)
	return text, fits(text)
}

func (r Result) detailed() int {
	return len(slices.DeleteFunc(slices.Clone(r.Servers), func(s server) bool { return s.Brief }))
}

func (r Result) withEvidenceOf(keep int) Result {
	r.Servers = slices.Clone(r.Servers)
	for i, s := range r.Servers {
		if s.Brief {
			continue
		} else if keep--; keep < 0 {
			r.Servers[i] = s.brief()
		}
	}
	return r
}

// withNamesOf keeps those that fail first, so that the result still fails.
func (r Result) withNamesOf(keep int) Result {
	r.Servers = firstOf(r.Servers, keep, func(s server) bool { return s.Status == causes.Failed || !s.Brief })
	r.Configs = firstOf(r.Configs, keep, func(file config) bool { return slices.ContainsFunc(file.Findings, isError) })
	return r
}

// firstOf keeps at most n items, the urgent ones before the others.
func firstOf[T any](items []T, n int, urgent func(T) bool) []T {
	if len(items) <= n {
		return items
	}
	rest := slices.DeleteFunc(slices.Clone(items), urgent)
	return append(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !urgent(item) }), rest...)[:n]
}

const checked, unchecked = true, false

// within cuts a copy of the result down to an allowance, and notes what went.
func (r Result) within(allowed allowance, check bool) Result {
	r = asSaved(r)
	earlier := len(r.Cut)
	all := &trimmer{allowance: allowed, holds: func() bool { return true }}
	all.trim(&r.Host)
	all.trim(&r.Recordings)
	all.trim(r.Comparison)
	for i := range r.Configs {
		file := &r.Configs[i]
		if over := len(file.Problems) - allowed.items; over > 0 {
			file.Problems = firstOf(file.Problems, allowed.items, func(p evidence.Problem) bool { return p.Fatal })
			all.note("problems", over, "item")
		}
		all.trim(&file.Config)
		file.Findings = causes.ConfigFindings(file.Config)
	}
	for i := range r.Servers {
		s := &r.Servers[i]
		t := &trimmer{allowance: allowed, holds: all.holds}
		if check && !s.Brief && !s.Carried {
			t.holds = func() bool { d, ok := rejudge(s.Case); return ok && s.agrees(d) }
		}
		for _, f := range s.Findings {
			for _, line := range f.Evidence {
				_, quoted, _ := strings.Cut(line, ": ")
				t.quoted = append(t.quoted, quoted)
			}
			t.said += f.Message + "\n"
		}
		eachCase(s.Case, func(c *evidence.Case) { t.stderr(&c.Trace.Stderr) })
		eachCase(s.Case, t.withheld)
		t.trim(s.Case)
		s.Reason = s.Case.Server.Skip
		if s.Name = s.Case.Server.Name; s.Brief || s.Carried {
			t.trim(&s.Findings)
		} else if check && len(t.notes) > 0 {
			s.Findings = causes.Classify(s.Case).Findings
		}
		if len(t.notes) > 0 && len(r.Cut) < earlier+maxNotes {
			r.Cut = append(r.Cut, fmt.Sprintf("of %s: %s", shorten(s.Name, 60), t.summary()))
		}
	}
	if len(all.notes) > 0 {
		r.Cut = append(r.Cut, all.summary())
	}
	return r
}

const maxNotes = 20

// eachCase visits a case and those behind its experiments.
func eachCase(c *evidence.Case, visit func(*evidence.Case)) {
	visit(c)
	for _, e := range c.Experiments {
		if e.Next != nil {
			eachCase(e.Next, visit)
		}
	}
}
