package causes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcp-doctor/internal/redact"
)

// pattern is a regular expression that is compiled on first use, since this binary is also the proxy.
type pattern string

var compiled sync.Map

func (p pattern) regexp() *regexp.Regexp {
	if known, ok := compiled.Load(p); ok {
		return known.(*regexp.Regexp)
	}
	fresh := regexp.MustCompile(string(p))
	compiled.Store(p, fresh)
	return fresh
}

func (p pattern) matches(text string) bool { return p.regexp().MatchString(text) }

// find gives the last line that matches, and the first group of it that is not empty.
func (p pattern) find(lines []string) (line, group string) {
	for _, line := range slices.Backward(lines) {
		if match := p.regexp().FindStringSubmatch(line); match != nil {
			for _, group := range match[1:] {
				if group != "" {
					return line, group
				}
			}
			return line, ""
		}
	}
	return "", ""
}

// plainLines drops colour codes, which some runtimes write even to a pipe.
func plainLines(lines []string) []string {
	plain := make([]string, len(lines))
	for i, line := range lines {
		plain[i] = redact.Printable(line)
	}
	return plain
}

const (
	// chatter is what launchers and runtimes print around an error, or print when all is well.
	chatter pattern = `^\s+at |^\s*(\^|~)[\^~ ]*$|^\s*[{}\[\],]+\s*$|^Node\.js v|^npm (warn|WARN|notice)|^npm (error|ERR!)\s*$|complete log of this run|` +
		`^Require stack|^- (?:[/~]|[A-Z]:)|^Traceback \(|^\s+File "|^(Installed|Resolved|Prepared|Downloading|Downloaded|Resolving|Saved lockfile)|^Bun v|` +
		`\.py:\d+: \w*Warning: |^\s+warnings\.warn\(|^\(node:\d+\) .*Warning: |^\(Use .node --trace-|` +
		`^… .* left out|^node:internal|^\s*throw |^\s+(code|errno|syscall|requireStack|url): `
	// headline is the line in which a runtime states an uncaught error.
	headline pattern = `^(Uncaught |<ref \*\d+> )?[\w.]*(Error|Exception)( \[\w+\])?(:|$)|^(panic|fatal error): |^Exception in thread|^Unhandled exception| panicked at `
	// uncaught is what runtimes print along with an error whose message may take several lines.
	uncaught pattern = `^Node\.js v|^Bun v|^Traceback \(|^goroutine \d|^Exception in thread|^Unhandled exception| panicked at `
	alarm    pattern = `(?i)error|fatal|fail|cannot|can't|could not|unable|denied|refused|invalid|missing|not found|required|\bERR`
)

const (
	usageHeading pattern = `(?i)^usage:`
	// parserError follows the usage in Python's argparse and click.
	parserError pattern = `(?i)^(?:\S+: )?error:`
)

// withoutUsage drops the instructions that a program prints after its complaint, since they name every option.
func withoutUsage(lines []string) []string {
	from := max(len(lines)-300, 0)
	at := from + slices.IndexFunc(lines[from:], usageHeading.matches)
	if at <= from || !slices.ContainsFunc(lines[max(at-3, 0):at], alarm.matches) || slices.ContainsFunc(lines[at:], (headline+"|"+uncaught+"|"+parserError).matches) {
		return lines
	}
	return lines[:at]
}

// telling picks the few stderr lines that say most about a failure: a runtime's uncaught error, and otherwise
// the last lines, with the last alarming one if it came earlier.
func (in *inquiry) telling() []string {
	if words := in.lastWords(); len(words) > 0 && headline.matches(words[0]) {
		if last := words[len(words)-1]; len(words) > 1 && !indented(last) {
			return []string{words[0], last}
		}
		return words[:1]
	}
	lines := slices.DeleteFunc(slices.Clone(in.stderr[max(len(in.stderr)-300, 0):]), chatter.matches)
	last := lines[max(len(lines)-3, 0):]
	if at := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "npm error") || strings.HasPrefix(line, "npm ERR!")
	}); at >= 0 {
		return lines[at:min(at+3, len(lines))]
	}
	if line, _ := alarm.find(lines); line != "" && !slices.Contains(last, line) {
		return append([]string{line}, last...)
	}
	return last
}

// withStderr adds the lines that matter.
func (in *inquiry) withStderr(f *Finding) *Finding { return f.with("stderr", in.telling()...) }

// complaints are the server's last words. Working servers print alarming lines too, so a line that
// was followed by another uncaught error, or by much else, is not taken for the cause.
func (in *inquiry) complaints() []string {
	lines := in.lastWords()
	if in.Trace.Error != nil {
		return []string{in.Trace.Error.Message}
	}
	if !in.exited() {
		return lines
	}
	// Some servers complain on stdout.
	return append(slices.Clone(in.Trace.Stdout.Noise), lines...)
}

// lastWords runs from the last uncaught error, within 25 lines that are not chatter. Most detectors ask for it.
func (in *inquiry) lastWords() []string {
	if in.last == nil {
		in.last = []string{}
		for _, line := range slices.Backward(in.stderr) {
			if chatter.matches(line) {
				continue
			}
			if in.last = append(in.last, line); len(in.last) == 25 || headline.matches(line) {
				break
			}
		}
		slices.Reverse(in.last)
		// An error that the server only logged, and then talked past, is not its last word.
		if len(in.last) > 1 && headline.matches(in.last[0]) && !indented(in.last[len(in.last)-1]) {
			if line, _ := uncaught.find(in.stderr[max(len(in.stderr)-300, 0):]); line == "" {
				in.last = slices.DeleteFunc(in.last[1:], indented)
			}
		}
	}
	return slices.Clone(in.last)
}

func indented(line string) bool { return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") }

const incidental pattern = `\S*[/\\]|\d+`

// symptom is a failure without the paths and numbers that change from one launch to the next.
func (in *inquiry) symptom() string {
	text := strings.Join(in.telling(), "\n")
	if in.Trace.Error != nil {
		text = in.Trace.Error.Message
	}
	return fmt.Sprint(in.Trace.End, in.Trace.Exit, in.Trace.Invalid, in.Trace.HTTP != nil) + incidental.regexp().ReplaceAllString(text+in.Trace.StartError, "")
}
