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
	// guessWait is how long a guess gets to answer, when the server was silent without it.
	guessWait = 8 * time.Second
)

// investigate runs the experiments that the catalogue asks for, until it is satisfied.
func (d *Doctor) investigate(ctx context.Context, p *patient, depth int, budget *int) causes.Diagnosis {
	for {
		diagnosis := causes.Classify(p.last)
		if diagnosis.Wanted == nil || *budget == 0 || ctx.Err() != nil {
			return diagnosis
		}
		*budget--
		experiment := d.experiment(ctx, p, *diagnosis.Wanted, depth, budget)
		p.last.Experiments = append(p.last.Experiments, experiment)
	}
}

func (d *Doctor) experiment(ctx context.Context, p *patient, trial causes.Trial, depth int, budget *int) evidence.Experiment {
	e := evidence.Experiment{ID: trial.ID, Title: trial.Title, Verdict: evidence.NoBetter}
	changed, err := d.with(p, trial.Fix)
	if err != nil {
		e.Trial = evidence.Outcome{Stage: evidence.StageConfig, Symptom: "not tried: " + err.Error()}
		return e
	}
	d.options.Progress(p.entry.Server.Name, "trying: "+trial.Title)
	helps := func() bool {
		changed.last = d.examine(ctx, changed, look{helloLimit: trialWait(p.last.Trace, trial)})
		e.Trial, e.Verdict = causes.Summarise(changed.last, trial.Against), evidence.NoBetter
		if e.Trial.Works {
			e.Verdict = evidence.Cured
		} else if causes.Progressed(p.last, changed.last, trial) {
			e.Verdict = evidence.Further
		}
		return e.Verdict != evidence.NoBetter
	}
	failsUnchanged := func() bool {
		outcome := causes.Summarise(d.examine(ctx, p, controlLook(p.last.Trace, e.Trial)), trial.Against)
		if e.Control = &outcome; outcome.Works {
			e.Verdict = evidence.Flaky
		}
		return !outcome.Works
	}
	// A second launch often works just because a download has finished, hence the control.
	if !helps() || !trial.Controlled || !failsUnchanged() {
		return e
	}
	// A flaky server would bear out one guess in four, so a guess must hold three times, and not in strict turns.
	if trial.Guess && !p.last.Trace.Silent() && p.last.Launch.Transport == evidence.Stdio {
		for _, holds := range []func() bool{failsUnchanged, helps, helps, failsUnchanged} {
			if !holds() {
				return e
			}
		}
	}
	if !trial.Applicable() || depth == maxChain {
		return e
	}
	behind := d.investigate(ctx, changed, depth+1, budget)
	if len(behind.Plan) > 0 || e.Verdict == evidence.Further {
		e.Next = changed.last
	}
	if len(behind.Plan) > 0 {
		e.Verdict = evidence.Cured
	}
	return e
}

// controlLook gives a server that was silent three times as long as its trial took, rather than the whole timeout.
func controlLook(trace evidence.Trace, trial evidence.Outcome) look {
	control := look{control: true, stall: never}
	if trace.Silent() {
		control.helloLimit = 3*trial.Took.Duration() + 2*time.Second
	}
	if trace.End == evidence.EndStalled {
		control.stall = max(3*trial.Took.Duration(), firstStall)
	}
	return control
}

// trialWait keeps guesses about a silent server from costing the whole timeout each. 0 is the whole timeout.
func trialWait(trace evidence.Trace, trial causes.Trial) time.Duration {
	if trace.HTTP != nil && trace.HTTP.Peer != "" && trial.Guess {
		return guessWait // the host is up, so a guess that is right is answered soon
	}
	activity := trace.Activity
	if !trace.Silent() || !trial.Guess || trial.Vary.FreshCache || activity == nil || activity.State == evidence.Installing {
		return 0
	}
	working := min((trace.Took - activity.IdleFor).Duration(), guessWait)
	if len(activity.Listening) > 0 && trace.End == evidence.EndExplained {
		return 2*working + time.Second
	}
	return working + guessWait
}

// repeatAlone gives a server a launch of its own if the others, or their load, may have spoilt its first.
func (d *Doctor) repeatAlone(ctx context.Context, p *patient) {
	trace := p.last.Trace
	before := causes.Summarise(p.last, "")
	crowded := trace.End == evidence.EndExited || trace.Error != nil || trace.End == evidence.EndReady && trace.Took > p.entry.Server.Rules.StartLimit && p.entry.Server.Rules.StartLimit > 0 ||
		trace.End == evidence.EndTimeout && trace.Activity != nil && trace.Activity.IdleFor < trace.Took/2
	if before.Works || !crowded || p.last.Launch.Transport != evidence.Stdio {
		return
	}
	d.options.Progress(p.entry.Server.Name, "trying it alone")
	p.last = d.examine(ctx, p, look{first: true})
	if after := causes.Summarise(p.last, ""); after.Works {
		p.last.Experiments = append(p.last.Experiments, evidence.Experiment{ID: causes.Alone, Title: "start it while no other server starts",
			Verdict: evidence.Cured, Trial: after, Control: &before})
	}
}
