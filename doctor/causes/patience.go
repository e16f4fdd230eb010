package causes

import (
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

const (
	// A server that has taken the request and idles has stalled after FirstStall if it is blocked reading stdin,
	// after bufferStall if it runs on Python, which buffers, and otherwise after idleStall.
	FirstStall  = 120 * time.Millisecond
	bufferStall = 600 * time.Millisecond
	idleStall   = 5 * time.Second
	// readerWait is how long a tool's child may wait on the server's stdin.
	readerWait = 2 * time.Second
	// complaintWait is how long a server's output is left unread while it works.
	complaintWait = 2 * time.Second
	// Never is the stall of a launch that is waited out.
	Never = time.Duration(1 << 62)

	// hastyTimeout is the longest --timeout under which a mere sign ends the wait. Beyond it, patience was asked for.
	hastyTimeout = time.Minute
	// A timer that is due after lastTimer says nothing about a slow start: every HTTP server on Node has one of
	// 30 seconds. timerSlack lets a server act on its timer.
	lastTimer  = 27 * time.Second
	timerSlack = 500 * time.Millisecond
)

// Patience decides how long a silent server is waited for.
type Patience struct {
	// Stall is how long it may idle on a request before its stdin is closed. With 0 that depends on what it is doing.
	Stall, Timeout time.Duration
	// Scale shortens the long waits, for tests.
	Scale func(time.Duration) time.Duration
}

// StopWaiting judges a launch that is still running, and gives a reason to end it or "".
func (p Patience) StopWaiting(c *evidence.Case) evidence.Ending {
	activity, facts := *c.Trace.Activity, c.Facts
	// A launcher that computes may be working from its cache or a tarball, on a slow machine.
	launcherWaits := activity.LauncherOnly && !activity.LauncherBusy
	if launcherWaits && (facts.Registry != nil && facts.Registry.Error != "" || facts.Cache != nil && facts.Cache.StaleLock != "") {
		return evidence.EndExplained
	}
	if c.Trace.End != "" {
		return p.stopCall(activity)
	}
	idles := activity.IdleFor.Duration() >= FirstStall
	if !idles && c.Trace.Took.Duration() < p.Scale(complaintWait) {
		return "" // reading its output now would only slow a healthy start
	}
	if in := newInquiry(c); in.explainsSilence() {
		return p.stopComplaining(in)
	} else if !idles {
		return ""
	}
	switch sign, idle := Silence(c); {
	case sign && p.Timeout <= hastyTimeout && hasIdled(activity, p.Scale(idle)):
		return evidence.EndExplained
	case !sign && !MayOpenBrowser(c) && p.stalled(activity, c.Trace.Stage):
		return evidence.EndStalled
	}
	return ""
}

// stopCall ends the wait for a call only when it is sure to hang.
func (p Patience) stopCall(activity evidence.Activity) evidence.Ending {
	if activity.StdinReader != nil && !activity.Sleeping && hasIdled(activity, p.Scale(readerWait)) {
		return evidence.EndExplained
	}
	return ""
}

// stopComplaining is for a server whose error explains its silence. It may still get round that, so it has as long as its client gives it.
func (p Patience) stopComplaining(in *inquiry) evidence.Ending {
	if limit := in.rules.StartLimit.Duration(); limit > 0 && p.Timeout <= hastyTimeout && in.Trace.Took.Duration() >= p.Scale(limit) {
		return evidence.EndExplained
	}
	return ""
}

// Likely words the cause that a launch which is still running points to, or is empty.
func Likely(sofar *evidence.Case) string {
	if sofar.Trace.End != "" || sofar.Trace.Took.Duration() < complaintWait || !newInquiry(sofar).explainsSilence() {
		return ""
	}
	stopped := *sofar
	stopped.Trace.End = evidence.EndExplained
	return newInquiry(&stopped).explain().Message
}

// hasIdled also waits for a timer that was pending at the end of that time, since a slow start may hang on it.
func hasIdled(activity evidence.Activity, enough time.Duration) bool {
	if due := activity.TimerDue.Duration(); enough > 0 && activity.TimerSet.Duration() <= enough && due < lastTimer {
		enough = max(enough, due+timerSlack)
	}
	return activity.IdleFor.Duration() >= enough
}

func (p Patience) stalled(activity evidence.Activity, stage evidence.Stage) bool {
	isPython := func(member evidence.Process) bool { return strings.HasPrefix(launchers.Program(member.Name), "python") }
	switch idle := activity.IdleFor.Duration(); {
	case activity.Input == evidence.InputUnread || activity.Sleeping || activity.LauncherOnly:
		return false
	case p.Stall != 0:
		return idle >= p.Stall
	case activity.AwaitsInput:
		return true
	case stage != evidence.StageInitialize:
		return false
	case slices.ContainsFunc(activity.Processes, isPython):
		return hasIdled(activity, bufferStall)
	}
	// Starting over is worth it only where it saves most of the timeout.
	return p.Timeout >= 8*p.Scale(idleStall) && hasIdled(activity, p.Scale(idleStall))
}

const (
	opensBrowser pattern = `(?i)\b(?:open|launch|start)(?:ed|ing|s)?\b.{0,30}\bbrowser|\bbrowser\b.{0,30}\b(?:open|launch)(?:ed|ing|s)?\b`
	// noBrowser is a failure to open one, as automation libraries word it.
	noBrowser      pattern = `(?i)fail|cannot|can't|could not|unable|error|headless`
	browserProgram pattern = `(?i)^(?:xdg-open|open|wslview|sensible-browser?|x-www-browser|gio|explorer|rundll32|firefox(?:-esr)?|msedge|safari)$`
)

// MayOpenBrowser reports whether a launch shows any sign of having sent the user to a web page.
func MayOpenBrowser(c *evidence.Case) bool {
	trace := c.Trace
	if trace.End == evidence.EndNotStarted {
		return false
	}
	if behind := c.Facts.Bridged; behind != nil && behind.Trace.HTTP != nil && behind.Trace.HTTP.SignIn != nil && trace.Silent() {
		return true
	}
	says := func(line string) bool {
		return signIn.Matches(line) || opensBrowser.Matches(line) && !noBrowser.Matches(line)
	}
	runs := func(name string) bool { return browserProgram.Matches(launchers.Program(name)) }
	return slices.ContainsFunc(trace.Started, runs) || slices.ContainsFunc(trace.During(nil), opensBrowserFor) || slices.ContainsFunc(trace.Stdout.Noise, says) ||
		slices.ContainsFunc(trace.Stderr[max(len(trace.Stderr)-300, 0):], says)
}
