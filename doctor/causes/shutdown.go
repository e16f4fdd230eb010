package causes

import (
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

func lingering(in *inquiry) *Finding {
	shutdown := in.Trace.Shutdown
	if !shutdown.IgnoredEOF {
		return nil
	}
	f := ignoresEOF.finding(observed, "the server keeps running after its stdin is closed").as(Warning).
		with("leftover", processNames(in.Facts.Leftovers)...).help("tell the server's author; until then, copies of it may pile up")
	if shutdown.IgnoredTerm && in.OS != "windows" {
		f.with("note", "it ignored SIGTERM too, and had to be killed")
	}
	return f
}

func orphans(in *inquiry) *Finding {
	left, earlier := in.Trace.Shutdown.Orphans, processNames(in.Facts.Leftovers)
	switch {
	case len(left) > 0:
		return leavesOrphans.finding(observed, "the server ends, but leaves %s running", count(len(left), "program")).as(Warning).
			with("ended by us", processNames(left)...).with("leftover", earlier...).help("tell the server's author")
	case len(earlier) > 0 && !in.Trace.Shutdown.IgnoredEOF:
		return leavesOrphans.finding(suspected, "a copy of this server from an earlier launch seems to be left running").as(Info).
			with("leftover", earlier...).by(user).help("end it yourself if no client is using it")
	}
	return nil
}

const (
	// promptExit is how soon an exit counts as the answer to the end of stdin, whatever its status.
	promptExit = 150 * time.Millisecond
	// stayMargin is how much longer than it lived such a server is held open.
	stayMargin = time.Second
)

// lateFailure is a server that died while it was being shut down. Held open, it shows whether it would have died anyway.
func lateFailure(in *inquiry) *Finding {
	shutdown := in.Trace.Shutdown
	said := complaint.Read(shutdown.Stderr...)
	prompt := promptExit
	if len(in.Trace.Calls) > 0 { // the doctor has already stayed a while after the call
		prompt /= 3
	}
	isPrompt := shutdown.FailedAfter.Duration() < prompt && !said.OfNetwork()
	if shutdown.Exit == nil || said.Line == "" || isPrompt || said.Says(complaint.EndOfInput) {
		return nil
	}
	const id = "look:stay"
	if len(in.Trace.Calls) == 0 {
		in.try(secondLook(id, "stay connected", fixes.Variation{Stay: shutdown.FailedAfter.Duration() + stayMargin}, func(held evidence.Trace) bool { return held.End == evidence.EndExited }))
	}
	f := crashed.finding(suspected, "the server started, but ended with %s %s later: %s", shutdown.Exit, shutdown.FailedAfter, clipped(said.Message)).as(Warning).
		with("stderr", said.Line).help("its stdin had been closed by then; if it fails in your client too, this error is the likely reason")
	if _, tried := in.tried(id); tried {
		f.as(Info).with("note", "it does not do so while a client stays connected")
	}
	return f
}
