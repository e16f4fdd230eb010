package clientlog

import (
	"slices"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// fence stands for each place at which a pasted log begins or ends, so that the prose around it is not taken for stderr.
const fence = "```"

const (
	quoteMarks lazy.Pattern = `^(?: {0,3}> ?)+`
	// A selection often misses the first digit of the year.
	framedLine lazy.Pattern = `^(?:[\x60~]+\w*?)?\s*2?(0\d\d-\d\d-\d\d[T ]\d\d:.*)`
	markupLine lazy.Pattern = `^(?:\x60{3}|~~~[a-z]*$|</?(?:details|summary|p|pre|code)>)`
)

// paste takes off what an issue or a chat puts around the lines of a log.
type paste struct{ quoted bool }

func (p *paste) lines(line string) (lines []string) {
	line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), "\r\n")
	if strings.HasPrefix(strings.TrimLeft(line, " "), ">") {
		line = quoteMarks.Regexp().ReplaceAllString(line, "")
		p.quoted = p.quoted || framedLine.Matches(line) // npm begins lines of its own with this sign
	} else if p.quoted && line != "" {
		p.quoted, lines = false, []string{fence}
	}
	if strings.HasPrefix(line, "20") || strings.HasPrefix(line, `{"`) { // as in nearly every line of a long file
		return append(lines, closed(line)...)
	}
	if _, timed := framedLine.Find([]string{line}); timed != "" && !strings.HasPrefix(line, " ") {
		return append(lines, closed("2"+timed)...)
	} else if markupLine.Matches(strings.TrimSpace(line)) {
		return append(lines, fence)
	}
	return append(lines, closed(line)...)
}

// closed splits off a backtick that has no partner in its line.
func closed(line string) []string {
	if strings.HasSuffix(line, "`") && strings.Count(line, "`")%2 == 1 {
		return []string{strings.TrimRight(line, "`"), fence}
	}
	return []string{line}
}

// failUnfinished takes the error at which an excerpt stops for its failure. In a live log, more may still follow.
func (l *Log) failUnfinished() {
	for _, run := range l.current {
		var stderr []string
		for _, line := range run.Stderr {
			stderr = append(stderr, line.Text)
		}
		switch said := complaint.Read(stderr...); {
		case run.Failure != nil, slices.ContainsFunc(run.Calls, func(c *Call) bool { return c.Failure != nil }):
		case run.Stage != evidence.StageReady && !run.stopped && said.Line != "" && !said.Survived:
			run.Failure = &Failure{At: run.LastLine, Kind: Closed, Unfinished: true}
		case len(run.Noise) > 0:
			run.Failure = &Failure{At: run.Noise[len(run.Noise)-1].At, Kind: Noisy, Unfinished: true}
		case run.grievance.Text != "" && !run.stopped:
			run.Failure = new(run.grievance)
			run.Failure.Unfinished = true
		}
	}
}
