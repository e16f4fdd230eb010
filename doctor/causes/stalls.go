package causes

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

func (in *inquiry) pending() complaint.Pending {
	stdout := complaint.Read(append(slices.Clone(in.Trace.Stdout.Noise), in.Trace.Stdout.Unended)...).Pending()
	return cmp.Or(complaint.Read(in.Trace.Stderr...).Pending(), stdout)
}

// awaitsAnswer is a server that asks a question, and takes the client's first message for the answer.
func awaitsAnswer(in *inquiry) *Finding {
	asked := in.pending().Question
	if in.said.Says(complaint.QuotesRequest) { // its error quotes what it took for the answer
		asked = cmp.Or(asked, strings.TrimSpace(in.Trace.Stdout.Unended))
	}
	if asked == "" || in.Trace.Hello != nil || !in.Trace.Silent() && !in.diedAtStart() {
		return nil
	}
	return in.withOutput(terminalNeeded.finding(suspected, "the server prompts for input, as in an interactive terminal, and nobody can answer: %s", clipped(asked))).
		help("give it the answer as a setting, or run it once in a terminal: `%s`", in.quote(in.Server.Argv...))
}

// stillWorking is a server that does a long job before it answers, and was at it until the end.
func stillWorking(in *inquiry) *Finding {
	work, activity := in.pending().Work, in.Trace.Activity
	if work == "" || in.Trace.End != evidence.EndTimeout || activity == nil || activity.State == evidence.Installing || activity.IdleFor > in.Trace.Took/3 {
		return nil
	}
	return in.withStderr(slowStart.finding(suspected, "the server does a long job before it answers, and was still at it after %s: %s", in.Trace.Took, clipped(work))).
		help("let it finish once, by running mcp-doctor with --timeout 10m; if it does this at every start, ask its author to answer first")
}

// awaitsBackend is a server that waits on the network, for the address that it last named, the only one in its entry, or those that it is connected to.
func awaitsBackend(in *inquiry) *Finding {
	const help = "see that the service there is up and reachable, through any VPN, proxy or firewall, and that its address is right"
	if in.failedOn(complaint.Waiting) {
		return in.fromComplaint(backendUnreachable, "the server is waiting for %s%s, which has not answered", in.backendName(), in.setIn()).help(help)
	}
	activity := in.Trace.Activity
	if !in.Trace.Silent() || in.Trace.End == evidence.EndGaveUp || activity == nil || activity.State != evidence.OnNetwork {
		return nil
	}
	address := cmp.Or(in.pending().Address, in.checked().Given, peers(*activity))
	if address == "" {
		return nil
	}
	return in.withOutput(backendUnreachable.finding(suspected, "the server is waiting on the network, probably for %s, which has not answered in %s", address, in.Trace.Took)).
		help(help)
}

func overlooksRequest(in *inquiry) *Finding {
	if !in.Trace.Silent() || in.Trace.Stage != evidence.StageToolsList || in.Trace.Tools.Pages > 0 || in.Launch.Transport != evidence.Stdio || in.explainsSilence() {
		return nil
	}
	f := requestOverlooked.finding(suspected, "the server overlooks tools/list when it arrives together with the notification before it, and leaves it in its input buffer").
		help("tell the server's author: it has to handle every line that it has read before it waits for more")
	if !in.prove(f, fixes.Vary("paced", "pause before tools/list", fixes.Variation{Paced: true})).Helped() {
		return nil
	}
	return f
}

// stuckInRoot is a server that takes the folder it starts in for its project, when that is the whole disk.
func stuckInRoot(in *inquiry) *Finding {
	if !in.startsInRoot() || in.Trace.End != evidence.EndTimeout || in.concernsData() || in.explainsSilence() {
		return nil
	}
	f := in.withOutput(wrongCwd.finding(suspected, "%s starts the server in %s, and it gets stuck on that working directory, probably taking it for a project", in.caller(), in.Launch.Dir)).
		help("give the server your project's full path, as its instructions say, or make it start in that folder")
	if !in.prove(f, emptyFolder()).Helped() {
		return nil
	}
	return in.restsOn(evidence.RuleFolder, f)
}
