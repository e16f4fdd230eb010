package causes

import (
	"slices"
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
)

const (
	heldAgain = "look:held"
	waitedOut = "look:patient"
)

// secondLook is a trial of the unchanged entry, whose trace replaces the case's own if it is the clearer one.
func secondLook(id, title string, vary fixes.Variation, supersedes func(evidence.Trace) bool) Trial {
	return Trial{Fix: fixes.Fix{ID: id, Title: title, Reach: fixes.SameLaunch, Vary: vary}, Supersedes: supersedes}
}

func (in *inquiry) tried(id string) (evidence.Experiment, bool) {
	at := slices.IndexFunc(in.Experiments, func(e evidence.Experiment) bool { return e.ID == id })
	if at < 0 {
		return evidence.Experiment{}, false
	}
	return in.Experiments[at], true
}

// held reports whether the reply came only when stdin closed, and no second look speaks against that.
func (in *inquiry) held() bool {
	again, checked := in.tried(heldAgain)
	_, waited := in.tried(waitedOut)
	return in.Trace.Stdout.Held && !waited && (!checked || again.Verdict == evidence.Superseded && in.Trace.End == evidence.EndStalled)
}

// checkHeld rules out a slow reply that came just as stdin closed. It cannot do so twice, at different times.
func checkHeld(in *inquiry) *Finding {
	// A lone process that is blocked reading stdin cannot be slow.
	if activity := in.Trace.Activity; !in.held() || activity == nil || in.Trace.Call != nil || activity.AwaitsInput && len(activity.Processes) == 1 {
		return nil
	}
	stall, stalled := time.Second, in.Trace.End == evidence.EndStalled
	if stalled {
		stall = 2*in.Trace.Activity.IdleFor.Duration() + 100*time.Millisecond
	}
	in.try(secondLook(heldAgain, "close its stdin at another time", fixes.Variation{Stall: stall}, func(second evidence.Trace) bool {
		return stalled || !second.Silent() || second.Stdout.Held && second.End == evidence.EndStalled
	}))
	return nil
}

// waitOut is for a server that is slow, stuck, or waiting for another framing or transport. Only the last is quick to rule out.
func waitOut(in *inquiry) *Finding {
	other := fixes.Vary("look:framed", "send Content-Length frames", fixes.Variation{ContentLength: true, Stall: Never})
	switch trace := in.Trace; {
	case trace.Call != nil:
		return nil
	case trace.HTTP != nil && trace.End == evidence.EndExplained && !in.Launch.FallsBack:
		// A stream that names no endpoint is what many Streamable HTTP servers give to a GET.
		other = fixes.Vary("look:streamable", "post to the URL", fixes.Variation{Transport: evidence.HTTP})
	case trace.End != evidence.EndStalled || in.held():
		return nil
	}
	if in.Trace.Stage == evidence.StageInitialize {
		never := func(evidence.Trace) bool { return false }
		if in.try(Trial{Fix: other, Supersedes: never}).Trial.Stage.After(evidence.StageInitialize) {
			return nil
		}
	}
	in.try(secondLook(waitedOut, "wait for the whole timeout", fixes.Variation{Stall: Never}, func(evidence.Trace) bool { return true }))
	return nil
}

// findFatalMessage pauses after the notification. tools/list follows it at once, so either may have killed the server.
func findFatalMessage(in *inquiry) *Finding {
	if in.exited() && in.Trace.Stage == evidence.StageToolsList && in.Trace.Tools.Pages == 0 {
		in.try(secondLook("look:paced", "pause before tools/list", fixes.Variation{Paced: true, Stall: Never}, func(paced evidence.Trace) bool {
			return paced.End == evidence.EndExited && paced.Stage == evidence.StageInitialized
		}))
	}
	return nil
}

// skipProbe is what some clients do when server/discover ends the server, or is turned away.
func skipProbe(in *inquiry) *Finding {
	trace := in.Trace
	turnedAway := trace.HTTP != nil && trace.Offered == "" && (trace.HTTP.Status == 401 || trace.HTTP.Status == 429)
	if in.rules.Recovers && trace.Probed && trace.Stage == evidence.StageInitialize && (in.exited() || turnedAway) {
		in.try(secondLook("look:legacy", "open with initialize, as its client then does", fixes.Variation{SkipProbe: true}, func(evidence.Trace) bool { return true }))
	}
	return nil
}

// tryModern is what a client of both eras does after a refusal. A process commits to one era, so it takes a new one.
func tryModern(in *inquiry) *Finding {
	trace := in.Trace
	refused := trace.Stage == evidence.StageInitialize && (trace.Error != nil || trace.HTTP != nil && trace.HTTP.Status == 400)
	if refused && in.rules.Modern && !trace.Probed && trace.Offered == in.rules.Offers {
		in.try(secondLook("look:modern", "speak "+transcript.ModernVersion, fixes.Variation{Protocol: transcript.ModernVersion, Stall: Never},
			func(modern evidence.Trace) bool { return modern.Hello != nil }))
	}
	return nil
}

// dropRecording keeps a recording from faulting a healthy server. It may lack masked values, and a client that is
// started from a terminal will next have this terminal's variables, not those of the day it was recorded.
func dropRecording(in *inquiry) *Finding {
	client := clients.Named(in.rules.Client)
	if in.Launch.Source == evidence.Recorded && in.Trace.Call == nil && (len(in.Launch.Unknown) > 0 || client != nil && client.InTerminal) {
		in.try(secondLook("look:modelled", "start it as its client would now, not as recorded", fixes.Variation{AsModelled: true},
			func(now evidence.Trace) bool { return now.End == evidence.EndReady }))
	}
	return nil
}
