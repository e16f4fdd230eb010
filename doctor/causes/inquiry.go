package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
)

type pattern = lazy.Pattern

// inquiry is a case while it is being judged. A detector states its experiments as if they ran at once:
// one that the case does not hold yet comes back Untried, and the first such becomes the wanted one.
type inquiry struct {
	*evidence.Case
	rules  evidence.Rules
	run    launchers.Invocation
	env    environ.Env
	stderr []string
	said   complaint.Reading
	wanted *Trial
	// declined are the fixes that the engine did not try for want of a yes, by ID.
	declined map[string]fixes.Fix
}

func newInquiry(c *evidence.Case) *inquiry {
	run := launchers.Parse(c.Launch.Argv)
	return &inquiry{Case: c, rules: c.Server.Rules, run: run, stderr: plainLines(c.Trace.Stderr), said: complaint.OfTrace(c.Trace),
		env: environ.Env{OS: c.OS, Vars: c.Launch.Env}.With(run.Env...), declined: map[string]fixes.Fix{}}
}

// plainLines drops colour codes, which some runtimes write even to a pipe.
func plainLines(lines []string) []string {
	plain := make([]string, len(lines))
	for i, line := range lines {
		plain[i] = redact.Printable(line)
	}
	return plain
}

// try gives the result of a trial, and changes no finding.
func (in *inquiry) try(trial Trial) evidence.Experiment {
	if e, ok := in.tried(trial.ID); ok {
		if e.Reason == evidence.NeedsConsent {
			in.declined[e.ID] = trial.Fix
		}
		return e
	}
	if in.wanted == nil {
		trial.Calls = trial.Calls || in.Trace.Call != nil
		in.wanted = &trial
	}
	return evidence.Experiment{}
}

// prove tries fixes in order, each with a control, and confirms the finding by the first that helps.
// It gives the verdict on the last one that it tried.
func (in *inquiry) prove(f *Finding, candidates ...fixes.Fix) (verdict evidence.Verdict) {
	for _, fix := range candidates {
		e := in.try(Trial{Fix: fix, Against: f.Code, Controlled: true, Calls: f.stage == evidence.StageCall})
		verdict = e.Verdict
		if verdict.Helped() {
			in.confirm(f, fix, e)
			break
		}
	}
	return verdict
}

func (in *inquiry) confirm(f *Finding, fix fixes.Fix, e evidence.Experiment) {
	change := "with the fix"
	switch {
	case fix.Vary.FreshCache:
		change = "from a fresh copy"
	case !fix.Applicable():
		change = "when we " + fix.Title
	}
	result := fmt.Sprintf("lists %s %s", count(e.Trial.Tools, "tool"), change)
	if in.Trace.Call != nil || f.stage == evidence.StageCall {
		result = "the call works " + change
	}
	if !e.Trial.Works {
		result = "gets past this " + change
	}
	control := "fails again unchanged"
	if in.Trace.End == evidence.EndReady {
		control = "does the same again unchanged"
	} else if fix.Vary.FreshCache {
		control = "fails again from this one"
	}
	f.Certainty, f.next = confirmed, e.Next
	f.with(string(confirmed), result+", "+control)
	if e.Verdict == evidence.Cured && fix.Applicable() {
		f.remedy = &fix
	} else if fix.Applicable() {
		f.Help = fix.Title
	}
}

func guess(fix fixes.Fix) fixes.Fix {
	fix.Guess = true
	return fix
}

// restsOn lowers the certainty of a finding that depends on a guess about the client. A launch that failed stays
// failed, but a server that works is not failed on a guess.
func (in *inquiry) restsOn(rule evidence.Rule, f *Finding) *Finding {
	if !in.rules.Doubts(rule) || in.Launch.Source == evidence.Recorded && (rule == evidence.RuleEnvironment || rule == evidence.RulePath || rule == evidence.RuleFolder) {
		return f
	}
	f.with("note", fmt.Sprintf("this rests on an unconfirmed fact about %s (%s)", in.rules.Title, rule))
	if f.Severity == Error && in.Trace.End == evidence.EndReady {
		f.Severity = Warning
	} else if f.Severity == Error {
		f.Certainty = suspected
	}
	return f
}

// withContext adds to a root cause what anybody helping would ask for next.
func (in *inquiry) withContext(f *Finding) *Finding {
	in.allowForUnknown(f)
	in.withBridge(f)
	if f.Certainty != confirmed && in.leftOut(evidence.OutOfTime) {
		f.with("note", "some experiments were left out for lack of time; a longer --timeout allows them")
	}
	if in.Trace.End == evidence.EndExplained && f.Certainty == suspected && in.Trace.Call == nil && in.Launch.Transport == evidence.Stdio {
		f.with("note", fmt.Sprintf("the doctor stopped waiting after %s; if the server may only be slow, --timeout 2m waits in full", in.Trace.Took))
	}
	if len(in.Facts.Copies) > 0 && (f.Code == crashed || f.Code == noReply || f.Code == exitedSilently) {
		f.with("note", fmt.Sprintf("a copy of this server is running (pid %d); if it works in your client, quit that and check again", in.Facts.Copies[0].PID))
	}
	in.withSuggestions(f)
	in.withOwnLog(f)
	in.withObserved(f)
	in.withUsage(f)
	in.withClientLog(f)
	return f.with("leftover", processNames(in.Facts.Leftovers)...)
}

// leftOut reports whether the engine has declined a trial for this reason.
func (in *inquiry) leftOut(reason evidence.Reason) bool {
	return slices.ContainsFunc(in.Experiments, func(e evidence.Experiment) bool { return e.Reason == reason })
}

func (in *inquiry) exited() bool { return in.Trace.End == evidence.EndExited && in.Trace.Exit != nil }

// diedAtStart reports whether the process ended before it had introduced itself.
func (in *inquiry) diedAtStart() bool {
	return in.exited() && in.Trace.Stage == evidence.StageInitialize
}

// answeredSomehow reports whether the server produced a reply, usable or not.
func (in *inquiry) answeredSomehow() bool {
	out := in.Trace.Stdout
	return in.Trace.End == evidence.EndRefused || in.Trace.End == evidence.EndGarbled || in.held() || out.UnendedReply
}

// mayDependOnSurroundings reports whether other variables, another folder or another runtime could change the outcome.
func (in *inquiry) mayDependOnSurroundings() bool {
	return in.Launch.Transport == evidence.Stdio && (in.exited() || in.Trace.Error != nil || in.Trace.End == evidence.EndTimeout)
}

// program is the launcher's resolution, inside any wrapper.
func (in *inquiry) program() *evidence.Resolution {
	if in.Facts.Inner != nil {
		return in.Facts.Inner
	}
	return in.Facts.Command
}

// runtime is the one that the server runs on, as far as it was probed.
func (in *inquiry) runtime() evidence.Runtime {
	if in.Facts.Stdio == nil {
		return evidence.Runtime{}
	}
	for _, runtime := range in.Facts.Runtimes {
		if runtime.Name == in.Facts.Stdio.Runtime {
			return runtime
		}
	}
	return evidence.Runtime{Name: in.Facts.Stdio.Runtime}
}

func (in *inquiry) quote(words ...string) string { return launchers.Quote(in.OS, words...) }

// caller names the client within a sentence.
func (in *inquiry) caller() string {
	if in.rules.Generic() {
		return "the client"
	}
	return in.rules.Title
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// some lists the first few names.
func some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// base is the last part of a path from any system.
func base(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

func processNames(processes []evidence.Process) []string {
	var names []string
	for _, process := range processes {
		names = append(names, strings.TrimSpace(fmt.Sprintf("pid %d (%s) %s", process.PID, process.Name, process.Command)))
	}
	return names
}

// after is empty for a time that a log does not give.
func after(took evidence.Millis) string {
	if took == 0 {
		return ""
	}
	return " after " + took.String()
}
