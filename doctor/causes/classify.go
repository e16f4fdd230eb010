package causes

import (
	"cmp"
	"fmt"
	"slices"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// Status sums up a server.
type Status string

const (
	OK      Status = "ok"
	Warned  Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Diagnosis is the verdict on one case.
type Diagnosis struct {
	Status Status
	// Stage is where the server stops for its client.
	Stage evidence.Stage
	// Findings put the root cause first.
	Findings []Finding
	// Plan is the proven fixes, each to be applied to the result of the one before.
	Plan []fixes.Fix
	// Wanted is the experiment that would add most, or nil. Classify again once the case holds its result.
	Wanted *Trial
}

// Trial asks for an experiment.
type Trial struct {
	fixes.Fix
	// Against is the code of the finding that the fix should remove.
	Against Code
	// Controlled trials are followed by the unchanged launch.
	Controlled bool
	// Calls means that the launch has to make the calls that the user asked for.
	Calls bool
	// Supersedes makes it a second look at the same entry. It says whether the new trace is to replace the case's own.
	Supersedes func(evidence.Trace) bool
}

// Classify judges a case by the evidence and experiments that it holds.
func Classify(c *evidence.Case) (diagnosis Diagnosis) {
	defer func() {
		if failure := recover(); failure != nil {
			diagnosis = afterPanic(c, fmt.Sprint(failure))
		}
	}()
	return classify(c)
}

// Judges is Classify for evidence that was masked, cut or read from a file. The causes rely on what every real
// run records, so ok is false for evidence that contradicts itself.
func Judges(c *evidence.Case) (diagnosis Diagnosis, ok bool) {
	defer func() { ok = recover() == nil }()
	return classify(c), true
}

func classify(c *evidence.Case) Diagnosis {
	switch {
	case c.Panic != "":
		return afterPanic(c, c.Panic)
	case c.ClientLog.Decides():
		return byLogAlone(c)
	case c.Server.Skip != "":
		return Diagnosis{Status: Skipped, Stage: evidence.StageConfig, Findings: []Finding{}}
	}
	in := newInquiry(c)
	findings := []Finding{}
	if c.Trace.End == evidence.EndReady {
		findings = append(findings, in.remarks()...)
	} else {
		findings = append(findings, *in.explain())
	}
	findings = append(findings, in.otherCalls()...)
	findings = append(findings, in.fromClientLog(findings)...)
	findings = append(findings, in.remainingProblems(findings)...)
	findings = append(findings, breaches(in)...)
	findings = append(findings, changedTools(in)...)
	if f := in.disturbed(); f != nil {
		findings = append(findings, *f.decidedBy("disturbed"))
	}
	in.adviseForURL(findings)
	sortBySeverity(findings)
	if len(findings) > 0 {
		in.withLeads(&findings[0])
	}

	d := Diagnosis{Status: OK, Stage: c.Trace.Stage, Findings: findings, Wanted: in.wanted}
	if len(findings) > 0 {
		d.Status = []Status{Failed, Warned, OK}[rank(findings[0])]
	}
	if d.Status == Failed && c.Trace.End == evidence.EndReady {
		// The doctor got further than the client would.
		d.Stage = evidence.StageInitialize
		if slices.Contains([]Code{toolSchemaInvalid, toolNameInvalid, noTools, cursorLoop, toolsListFailed, toolsFiltered}, findings[0].Code) {
			d.Stage = evidence.StageToolsList
		}
	}
	if d.Status == Failed && findings[0].stage != "" {
		d.Stage = findings[0].stage
	}
	if d.Status == Failed && findings[0].Code == httpUnreachable && c.Trace.HTTP != nil && c.Trace.Hello == nil {
		d.Stage = evidence.StageConnect // whatever took the connection was not the server
	}
	d.follow(c)
	return d
}

func rank(f Finding) int { return slices.Index([]Severity{Error, Warning, Info}, f.Severity) }

func sortBySeverity(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(rank(a), rank(b)) })
}

// explain gives the root cause of a failure.
func (in *inquiry) explain() *Finding {
	f := in.firstFinding(in.source())
	in.withCall(f)
	return in.withContext(f)
}

// follow takes the first proven fix, and adds what came to light behind it.
func (d *Diagnosis) follow(c *evidence.Case) {
	at := slices.IndexFunc(d.Findings, func(f Finding) bool { return f.remedy != nil || f.next != nil })
	if at < 0 {
		return
	}
	first := &d.Findings[at]
	first.leaveToAuthor(c.Server.Plugin)
	var behind Diagnosis
	if first.next != nil {
		behind = Classify(first.next)
	}
	if first.remedy != nil {
		d.Plan = append([]fixes.Fix{*first.remedy}, behind.Plan...)
		first.Fix = first.remedy.Title
		if c.Config != "" || first.remedy.Edit.IsZero() {
			first.helpToFix(c)
		} else {
			first.Help = first.Fix
		}
	}
	var more []Finding
	for _, f := range behind.Findings {
		known := slices.ContainsFunc(d.Findings, func(old Finding) bool { return old.Code == f.Code && old.Message == f.Message })
		if !known && (f.Severity == Error || f.Fix != "") {
			f.Evidence = append([]Evidence{{"note", "this shows once the fault above is fixed"}}, f.Evidence...)
			if first.remedy == nil && f.Fix != "" {
				f.Help, f.Fix = f.Fix, ""
			}
			if first.Severity != Error {
				f.Severity = first.Severity
			}
			more = append(more, f)
		}
	}
	d.Findings = slices.Insert(d.Findings, at+1, more...)
}

func (f *Finding) helpToFix(c *evidence.Case) {
	if c.Config == "" {
		f.help("run the same command with --fix")
	} else {
		f.help("run `%s`", launchers.Quote(c.OS, "mcp-doctor", c.Config, "--client", c.Server.Rules.Client, "--server", c.Server.Name, "--fix"))
	}
}

// Summarise says how the launch of an experiment went. It works if it is ready and free of the finding in question.
func Summarise(c *evidence.Case, against Code) evidence.Outcome {
	outcome := evidence.Outcome{Works: c.Trace.End == evidence.EndReady, Stage: c.Trace.Stage, Tools: c.Trace.Tools.Count, Took: c.Trace.Took}
	if !outcome.Works {
		outcome.Asks = complaint.OfTrace(c.Trace).Variables
	}
	if c.Trace.HTTP != nil {
		outcome.Status = c.Trace.HTTP.Status
	}
	launchAlone := *c
	launchAlone.ClientLog = nil // it tells of earlier launches
	for _, f := range Classify(&launchAlone).Findings {
		if f.Severity == Error || f.Severity == Warning && (f.Code == against || c.Trace.End != evidence.EndReady) {
			outcome.Works, outcome.Symptom = false, f.Message
			break
		}
	}
	return outcome
}

// Progressed reports whether a trial that still fails got past the fault that it was aimed at.
func Progressed(before, after *evidence.Case, trial Trial) bool {
	old, changed := newInquiry(before), newInquiry(after)
	switch {
	case before.Trace.HTTP != nil && before.Trace.Hello == nil && after.Trace.Hello == nil && before.Trace.Stage != evidence.StageConnect:
		return foundServer(after.Trace) && !foundServer(before.Trace)
	case after.Trace.Stage != before.Trace.Stage:
		return after.Trace.Stage.After(before.Trace.Stage)
	case before.Trace.End == evidence.EndReady:
		return Summarise(after, trial.Against).Symptom != Summarise(before, trial.Against).Symptom
	case changed.couldNotInstall():
		return false
	case old.listensOnly() && namedVariable(changed) != nil: // over HTTP, each request may bring its own key
		return true
	case changed.answeredSomehow() && (before.Trace.End == evidence.EndExited || old.held() && !changed.held()):
		return true
	}
	// A stand-in value is refused in other words than a missing one.
	return (!trial.Guess || len(trial.Vary.Inherit) > 0 && !before.Trace.Silent()) && !after.Trace.Silent() && old.symptom() != changed.symptom()
}

// ConfigFindings are the faults of a file as a whole.
func ConfigFindings(config evidence.Config) []Finding {
	findings := []Finding{}
	for _, problem := range config.Problems {
		f := problemFinding(problem)
		if problem.Repair != "" {
			f.Fix, f.Help = problem.Repair, "run the same command with --fix"
		}
		findings = append(findings, *f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) }) // error, warning
	return findings
}
