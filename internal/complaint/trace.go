package complaint

import (
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

// The sources of a reading, as evidence names them.
const (
	Stderr = "stderr"
	Stdout = "stdout"
	Reply  = "reply"
	Log    = "log"
)

func readFrom(source string, texts ...string) Reading {
	r := Read(texts...)
	r.Source = source
	return r
}

// mayComplain spares the check of a healthy server the compiling of any pattern.
func mayComplain(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"no ", "not ", "n't", "miss", "requir", "need", "must", "please", "without", "unset", "empty", "err", "fail", "refus", "unable", "invalid", "expired", "unauth", "未"},
		func(word string) bool { return strings.Contains(text, word) })
}

// OfTrace reads what a server said about its failure. It is the one way from a trace to a complaint, so that probes
// check the same one that causes judge.
func OfTrace(trace evidence.Trace) Reading {
	said := ofOutput(trace)
	if trace.OwnLog != nil && (!said.isSpecific() || said.Survived) {
		if logged := readFrom(Log, trace.OwnLog.Text); logged.isSpecific() {
			said = logged
		}
	}
	said.output = slices.Concat(trace.Stdout.Noise, []string{trace.Stdout.Unended}, trace.Stderr)
	if trace.End != evidence.EndReady || trace.Tools.Count == 0 {
		return said.withObserved(trace)
	}
	return said
}

// logFile leaves out npm's own, which only repeats what npm has printed.
const logFile pattern = `\S*-debug-\d+\.log|((?:[A-Za-z]:|~|\.)?[/\\][^\s:'"]*(?: [A-Z][^\s:'"]*)*\.log)\b`

// LogsNamedIn lists the log files that a server's last lines point to.
func LogsNamedIn(trace evidence.Trace) []string {
	lines := slices.Concat(trace.Stdout.Noise, trace.Stderr[max(len(trace.Stderr)-maxSkipped, 0):])
	if trace.Error != nil {
		lines = append(lines, trace.Error.Message)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, ".log") })
	if len(lines) == 0 {
		return nil
	}
	return slices.DeleteFunc(logFile.Groups(strings.Join(lines, "\n")), func(name string) bool { return name == "" })
}

func ofOutput(trace evidence.Trace) Reading {
	if trace.End == evidence.EndReady && !slices.ContainsFunc(trace.Stderr, mayComplain) {
		return Reading{Source: Stderr}
	}
	stderr := readFrom(Stderr, trace.Stderr...)
	switch {
	case trace.Error != nil:
		// A reply often says only that something failed, and stderr what.
		reply := readFrom(Reply, trace.Error.Message)
		if !reply.isSpecific() && stderr.isSpecific() && !stderr.Survived && !stderr.Is(Usage) {
			return stderr
		}
		reply.Survived = false
		return reply
	case trace.End != evidence.EndReady && (!stderr.isSpecific() || stderr.Survived):
		// Some servers complain on stdout.
		stdout := readFrom(Stdout, append(slices.Clone(trace.Stdout.Noise), trace.Stdout.Unended)...)
		saysLittle := stderr.Wordless() || consequence.Matches(stderr.Message)
		if stdout.Line != "" && !stdout.Survived && saysLittle {
			return stdout
		}
	}
	if trace.Exit != nil && trace.Exit.Code != 0 && stderr.Line == "" {
		stderr.Complaint = stderr.lastLine()
	}
	return stderr
}

// lastLine takes what a program said just before it failed for its error, although no word of it is one that we know.
func (r Reading) lastLine() Complaint {
	at := len(r.statements) - 1
	if at < 0 || r.statements[at].head().level != unmarked || (progress + "|" + starting).Matches(r.statements[at].text()) {
		return Complaint{}
	}
	return r.complaintAt(at)
}

const starting pattern = `(?i)\b(?:starting|loading|initiali[sz]ing|connecting|using|running)\b|\bv?\d+\.\d+\.\d+$`
