package doctor

import (
	"context"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
)

const (
	// maxTrials bounds the experiments on one server. Halving a few hundred variables takes about ten.
	maxTrials = 32
	// maxChain bounds how many faults are followed, one behind another.
	maxChain = 4
	// minMargin is the least time for experiments beyond the timeout, and searchTime the least for quick launches in all.
	minMargin  = 4 * time.Second
	searchTime = 30 * time.Second
	// guessWait is how long a guess gets to answer, when the server was silent without it.
	guessWait = 8 * time.Second
)

// scope is which of the wanted trials are run.
type scope bool

const (
	looksOnly scope = false
	allTrials scope = true
)

// investigate is the experiment engine: it runs what the catalogue asks for, until that is satisfied.
func (d *Doctor) investigate(ctx context.Context, s *subject, why purpose, runs scope) causes.Diagnosis {
	for {
		diagnosis := causes.Classify(s.last)
		trial := diagnosis.Wanted
		if trial == nil || ctx.Err() != nil || d.mayOpenBrowser(s) {
			return diagnosis
		}
		var e evidence.Experiment
		switch {
		case trial.Supersedes != nil:
			e = d.lookAgain(ctx, s, *trial, why)
		case runs == allTrials && s.trials < maxTrials:
			s.trials++
			e = d.experiment(ctx, s, *trial)
		default:
			return diagnosis
		}
		e.ID, e.Title, e.Passed = trial.ID, trial.Title, trial.Vary.Inherit
		s.last.Experiments = append(s.last.Experiments, e)
		if s.depth == 0 && runs == allTrials {
			d.announce(ctx, s, false)
		}
	}
}

// mayOpenBrowser reports whether a launch of this command may have done so, after which it is not started again.
func (d *Doctor) mayOpenBrowser(s *subject) bool {
	_, opened := d.openedBrowser.Load(s.command)
	return opened
}

// lookAgain launches the same entry in another way, and takes the result for the case if it is the clearer one.
func (d *Doctor) lookAgain(ctx context.Context, s *subject, trial causes.Trial, why purpose) evidence.Experiment {
	if trial.Guess && (d.options.NoExperiments || !why.first) {
		return *untried(evidence.TurnedOff, "it is a guess")
	}
	changed := s.looking(trial.Vary)
	trial.Calls = false // a second look makes only a call that has not been made
	if objection := d.objection(s, changed, trial); objection != nil {
		return *objection
	}
	var e evidence.Experiment
	why.title = trial.Title
	if trial.Guess {
		why.first, why.helloLimit = false, d.trialWait(s.last.Trace, trial)
	}
	second := d.launch(ctx, changed, why)
	e.Trial, e.Verdict = causes.Summarise(second, ""), evidence.NoBetter
	if trial.Supersedes(second.Trace) {
		second.Experiments, e.Verdict = s.last.Experiments, evidence.Superseded
		s.last = second
		s.stay = max(s.stay, trial.Vary.Stay)
		s.probeFailed = s.probeFailed || trial.Vary.SkipProbe
		if trial.Vary.AsModelled {
			s.recorded = nil
		}
	}
	return e
}

func (d *Doctor) experiment(ctx context.Context, s *subject, trial causes.Trial) evidence.Experiment {
	why := purpose{title: trial.Title, calls: trial.Calls, helloLimit: d.trialWait(s.last.Trace, trial)}
	var inTime bool
	why.timeout, inTime = d.timeFor(s, trial)
	switch {
	case !inTime:
		return *untried(evidence.OutOfTime, "the time was used up")
	case trial.Calls && trial.Guess && s.last.Trace.Silent():
		return *untried(evidence.WouldHang, "each guess would hang as long")
	}
	changed, err := d.with(s, trial.Fix)
	if err != nil {
		e := untried(evidence.Unwritable, err.Error())
		e.Verdict, e.Trial.Stage = evidence.NoBetter, evidence.StageConfig
		return *e
	}
	if objection := d.objection(s, changed, trial); objection != nil {
		return *objection
	}
	var e evidence.Experiment
	d.options.Progress(s.entry.Server.Label(), "trying: "+trial.Title)
	helps := func() bool {
		d.examine(ctx, changed, why)
		e.Trial, e.Verdict = causes.Summarise(changed.last, trial.Against), evidence.NoBetter
		if e.Trial.Works {
			e.Verdict = evidence.Cured
		} else if causes.Progressed(s.last, changed.last, trial) {
			e.Verdict = evidence.Further
		}
		return e.Verdict != evidence.NoBetter
	}
	failsUnchanged := func() bool {
		control := d.control(ctx, s, e.Trial, trial.Calls)
		e.Control = new(causes.Summarise(control, trial.Against))
		if e.Control.Works {
			e.Verdict = evidence.Flaky
		} else if e.Verdict == evidence.Further && trial.Guess && causes.Progressed(s.last, control, trial) {
			e.Verdict = evidence.NoBetter // its words change by themselves
		}
		return e.Verdict.Helped()
	}
	// A second launch often works just because a download has finished, hence the control.
	if !helps() || !trial.Controlled || !failsUnchanged() {
		return e
	}
	// A flaky server would bear out one guess in four, so a guess must hold three times, and not in strict turns.
	mayRepeat := s.last.Launch.Transport == evidence.Stdio && !d.mayOpenBrowser(s) && s.refusals == 0
	if trial.Guess && !s.last.Trace.Silent() && mayRepeat {
		for _, holds := range []func() bool{failsUnchanged, helps, helps, failsUnchanged} {
			if !holds() {
				return e
			}
		}
	}
	if !trial.Applicable() || changed.depth > maxChain {
		return e
	}
	behind := d.investigate(ctx, changed, purpose{}, allTrials)
	if len(behind.Plan) > 0 || e.Verdict == evidence.Further {
		e.Next = changed.last
	}
	if len(behind.Plan) > 0 {
		e.Verdict = evidence.Cured
	}
	return e
}

// margin is the time for experiments beyond the timeout.
func (d *Doctor) margin() time.Duration { return max(d.options.Timeout/4, minMargin) }

// timeFor keeps a server's launches within its budget. A trial with evidence behind it is exempt unless the server
// timed out, since a slow start or a fresh install may need the whole timeout again.
func (d *Doctor) timeFor(s *subject, trial causes.Trial) (timeout time.Duration, ok bool) {
	timedOut, left := s.last.Trace.Silent() && s.last.Trace.End == evidence.EndTimeout, s.budget.left()
	switch {
	case timedOut && !trial.Guess:
		return max(left, d.margin()), true
	case timedOut:
		return left, left >= time.Second
	}
	return 0, !trial.Guess || s.budget.allowsSearch()
}

// control launches unchanged. A server that was silent gets three times as long as its trial took, not the whole timeout.
func (d *Doctor) control(ctx context.Context, s *subject, trial evidence.Outcome, calls bool) *evidence.Case {
	why, unchanged := purpose{title: "unchanged, as a control", control: true, calls: calls}, *s
	unchanged.vary.Stall = causes.Never
	if s.last.Trace.Silent() {
		why.helloLimit = 3*trial.Took.Duration() + 2*time.Second
	}
	if s.last.Trace.End == evidence.EndStalled {
		unchanged.vary.Stall = max(3*trial.Took.Duration(), causes.FirstStall)
	}
	return d.launch(ctx, &unchanged, why)
}

// trialWait keeps guesses about a silent server from costing the whole timeout each. 0 is the whole timeout.
func (d *Doctor) trialWait(trace evidence.Trace, trial causes.Trial) time.Duration {
	if trace.HTTP != nil && trace.HTTP.Peer != "" && trial.Guess {
		return d.scaled(guessWait) // the host is up, so a guess that is right is answered soon
	}
	activity := trace.Activity
	if !trace.Silent() || !trial.Guess || trial.Vary.FreshCache || activity == nil || activity.State == evidence.Installing {
		return 0
	}
	working := min((trace.Took - activity.IdleFor).Duration(), guessWait)
	if len(activity.Listening) > 0 && trace.End == evidence.EndExplained || trial.Supersedes != nil {
		return 2*working + time.Second
	}
	return working + d.scaled(guessWait)
}

// repeatAlone gives a server a launch of its own if the others, or their load, may have spoilt its first.
func (d *Doctor) repeatAlone(ctx context.Context, s *subject) {
	trace, limit := s.last.Trace, s.entry.Server.Rules.StartLimit
	before := causes.Summarise(s.last, "")
	crowded := trace.End == evidence.EndExited || trace.Error != nil || trace.End == evidence.EndReady && limit > 0 && trace.Took > limit ||
		trace.End == evidence.EndTimeout && trace.Activity != nil && trace.Activity.IdleFor < trace.Took/2
	if before.Works || !crowded || trace.Call != nil || s.last.Launch.Transport != evidence.Stdio || d.mayOpenBrowser(s) || s.refusals > 0 || causes.Unchecked(causes.Classify(s.last).Findings) {
		return
	}
	const title = "start it while no other server starts"
	d.options.Progress(s.entry.Server.Label(), "trying it alone")
	d.examine(ctx, s, purpose{title: title, first: true})
	if after := causes.Summarise(s.last, ""); after.Works {
		s.last.Experiments = append(s.last.Experiments, evidence.Experiment{ID: causes.Alone, Title: title, Verdict: evidence.Cured, Trial: after, Control: &before})
	}
}
