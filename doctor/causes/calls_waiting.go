package causes

import (
	"cmp"
	"fmt"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// These are for a call that is answered late or never.

func inheritedStdin(in *inquiry) *Finding {
	call, activity := in.Trace.Call, in.Trace.Activity
	if call == nil || !in.Trace.Silent() {
		return nil
	}
	f := stdinInherited.finding(suspected, "%s answers only once stdin is closed, as when a program that it runs waits for input there", call.Name()).
		help("tell the server's author: start child programs without stdin (stdin=subprocess.DEVNULL, stdio: 'ignore')")
	switch {
	case activity != nil && activity.StdinReader != nil:
		f.Certainty = observed
		f.reworded(fmt.Sprintf("%s runs %s, which waits for input on the server's stdin", call.Name(), activity.StdinReader.Name)).
			with("process", processNames([]evidence.Process{*activity.StdinReader})...)
	case !call.Stdout.Held || activity != nil && len(activity.Children) == 0:
		return nil
	case activity != nil:
		f.with("process", processNames(activity.Children)...)
	}
	if call.Stdout.Held {
		f.with("note", "the reply came as soon as stdin was closed")
	}
	return f
}

func hungCall(in *inquiry) *Finding {
	call, rules := in.Trace.Call, in.rules.Calls
	if call == nil || !in.Trace.Silent() {
		return nil
	}
	f := callTimeout.finding(observed, "%s had not answered after %s", call.Name(), call.Took).help("%s; otherwise send the server's author a report", in.howToWait())
	switch {
	case call.End == evidence.EndGaveUp:
		f.Message = fmt.Sprintf("%s had not answered when the client gave up%s", call.Name(), after(call.Took))
	case call.Open && (rules.Limit == 0 || rules.Limit > call.Took):
		f.Certainty, f.Message = suspected, fmt.Sprintf("%s is still open after %s", call.Name(), call.Took)
	case rules.Limit > 0 && rules.Limit <= call.Took:
		f.Message += fmt.Sprintf(", and %s waits only %s", in.caller(), rules.Limit)
	default:
		f.Certainty = suspected
		f.with("note", fmt.Sprintf("%s waits %s; a longer --timeout shows whether the call is only slow", in.caller(), cmp.Or(limitText(rules.Limit), "longer")))
	}
	if in.said.Is(complaint.Waiting) {
		return f.reworded(f.Message+": the server is still waiting for "+in.backendName()+in.setIn()).withStack(in.said.Seen.Stack).
			help("see that the service there answers, through any VPN, proxy or firewall; %s", in.howToWait())
	}
	if activity := in.Trace.Activity; activity != nil {
		doing, action := describeWork(*activity)
		f.reworded(f.Message+": the server is "+doing).help("%s; %s", action, in.howToWait()).with("process", processNames(activity.Children[:min(len(activity.Children), 3)])...)
	}
	return in.withOutput(f.at(in.observed().Hang))
}

func limitText(limit evidence.Millis) string {
	if limit == 0 {
		return ""
	}
	return limit.String()
}

// describeWork says what a server was doing instead of answering, and what that suggests.
func describeWork(activity evidence.Activity) (doing, action string) {
	doing, action = string(activity.State), "send the server's author a report"
	switch {
	case activity.State == evidence.OnNetwork && activity.Peers != nil:
		doing, action = "on the network, waiting for "+peers(activity), "see that the service there answers, or restart it"
	case activity.State == evidence.Busy:
		action = "if even a small request does this, it is in an endless loop, so send the server's author a report"
	case activity.State == evidence.Idle && len(activity.Children) == 0:
		doing = "idle, and has been for " + activity.IdleFor.String()
	}
	if len(activity.Children) == 0 {
		return doing, action
	}
	child := activity.Children[0]
	if activity.PipeFull {
		doing, action = "blocked, because its output fills a pipe that the server does not read", "tell the server's author: it has to read a child's output while it waits"
	} else if activity.Peers == nil {
		action = "run that command in a terminal, to see whether it ends by itself"
	}
	return fmt.Sprintf("waiting for a child process (%s), which is %s", clipped(cmp.Or(child.Command, child.Name)), doing), action
}

func (in *inquiry) howToWait() string {
	if setting := in.rules.Calls.Setting; setting != "" {
		return fmt.Sprintf("if the call is only slow, raise %s in the entry", setting)
	}
	return fmt.Sprintf("if the call is only slow, ask for less at a time or with other arguments, since %s has no setting for its limit in the entry", in.caller())
}

func openList(in *inquiry) *Finding {
	if len(in.Trace.OpenLists) == 0 {
		return nil
	}
	f := callTimeout.finding(suspected, "the server had not answered %s when the check ended", in.Trace.OpenLists[0]).
		help("if your client is slow to connect or shows no tools, tell the server's author: each list that it advertises needs an answer")
	if in.rules.Calls.AwaitsLists {
		f.Message += ", and " + in.caller() + " offers no tool until it does"
		f.stage = evidence.StageToolsList
		return f
	}
	return f.as(Info)
}

func slowCall(in *inquiry) *Finding {
	rules := in.rules.Calls
	return in.firstCall(func(call evidence.Call) *Finding {
		if !call.Requested || rules.Limit == 0 || call.Took <= rules.Limit {
			return nil
		}
		f := callTimeout.finding(observed, "%s answers after %s, but %s waits only %s", call.Name(), call.Took, in.caller(), rules.Limit).
			atCall().help("%s", in.howToWait())
		if rules.ProgressExtends {
			f.with("note", "progress notifications from the server would extend that")
		}
		if rules.Setting != "" {
			fix := fixes.RaiseLimit(rules.Setting, call.Took.Duration())
			fix.ID, fix.Edit = "raise-call-limit", clients.Edit{CallLimit: fix.Edit.StartLimit}
			in.prove(f.by(user).help("%s", fix.Title), fix)
		}
		return f
	})
}
