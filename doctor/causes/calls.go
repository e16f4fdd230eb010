package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

var (
	callFailed = Cause{"call-failed",
		"A tool answers with an error that fits no known cause. In a recording this is a fault only if every call of the tool failed.",
		"From a result with isError, or an error reply. A result that only reads like an error is a warning, as is an error for the lists of resources and prompts.",
		"Do what the error says. If the call is right, send the server's author the file from --report.", user, callsArea}
	callTimeout = Cause{"call-timeout",
		"A tool call takes longer than the client waits, or never ends.",
		"Its time is compared with that client's limit. In a recording, the client cancelled it for a time-out. The finding says what the process was doing.",
		"Raise the limit where the client has a setting, or ask for less at a time. If the server was idle, tell its author.", author, callsArea}
	stdinInherited = Cause{"stdin-inherited",
		"A tool starts a program that shares the server's stdin and waits for input there. The call hangs, and the program swallows the client's next messages.",
		"A program that was started during the call is reading the server's stdin, or the reply comes as soon as stdin is closed.",
		"The server's author has to start it without stdin, as with stdin=subprocess.DEVNULL or stdio: 'ignore'.", author, callsArea}
	resultInvalid = Cause{"result-invalid",
		"A tool's result breaks the protocol or the tool's own outputSchema, so the client shows an error in its place.",
		"Each content block is checked, and structuredContent is validated against the schema. A client that ignores the schema gets only a warning.",
		"The server's author has to mend the result or the schema.", author, callsArea}
	resultTooLarge = Cause{"result-too-large",
		"A tool's result is larger than the client takes, or than it shows to the model.",
		"Its size is compared with that client's limits.",
		"Ask for less: most such tools take a limit, a page or a filter.", user, callsArea}
)

func callDetectors() []detector {
	return []detector{
		{detect: inheritedStdin, step: readBytes, causes: []Cause{stdinInherited}},
		{detect: invalidResult, step: readReply, causes: []Cause{resultInvalid}},
		{detect: blockedCall, step: readReply, causes: []Cause{stderrFlood}},
		{detect: unansweredQuestion, step: readReply, causes: []Cause{callFailed}},
		{detect: hungCall, step: admitCall, causes: []Cause{callTimeout}},
		{detect: failedCall, step: admitCall, causes: []Cause{callFailed}},
		{detect: unrecordedFailures, step: remark, causes: []Cause{callFailed}},
		{detect: openList, step: remark, causes: []Cause{callTimeout}},
		{detect: slowCall, step: remark, causes: []Cause{callTimeout}},
		{detect: mismatchedResult, step: remark, causes: []Cause{resultInvalid}},
		{detect: largeResult, step: remark, causes: []Cause{resultTooLarge}},
		{detect: floodingCall, step: remark, causes: []Cause{stderrFlood}},
	}
}

func (f *Finding) atCall() *Finding {
	f.stage = evidence.StageCall
	return f
}

func invalidResult(in *inquiry) *Finding {
	if call := in.Trace.Call; call != nil && call.Invalid != "" {
		return resultInvalid.finding(observed, "clients refuse the result of %s: %s", call.Name(), call.Invalid).help("update the server, or tell its author")
	}
	return nil
}

// blockedCall is for a recording, in which the proxy has passed the client's full pipe on to the server.
func blockedCall(in *inquiry) *Finding {
	call, client := in.Trace.Call, clients.Named(in.rules.Client)
	if call == nil || call.End != evidence.EndGaveUp || client == nil || client.StderrLimit == 0 || call.StderrBytes < pipeSize {
		return nil
	}
	return in.flooded(*call, suspected)
}

func floodingCall(in *inquiry) *Finding {
	limit := in.rules.StderrLimit
	return in.firstCall(func(call evidence.Call) *Finding {
		if limit == 0 || call.StderrBytes <= limit || in.Trace.StderrBytes > limit {
			return nil
		}
		return in.restsOn(evidence.RuleStderr, in.flooded(call, observed))
	})
}

func (in *inquiry) flooded(call evidence.Call, certainty Certainty) *Finding {
	return stderrFlood.finding(certainty, "the server has written %d KiB to stderr by the end of %s, and blocks because %s does not read it",
		call.StderrBytes>>10, call.Name(), in.caller()).help("lower the server's log level, or make it log to a file")
}

// unansweredQuestion keeps the blame off a tool that needs what only a real client can give.
func unansweredQuestion(in *inquiry) *Finding {
	call := in.Trace.Call
	if call == nil || !call.Requested || len(call.Asked) == 0 || call.Error == nil {
		return nil
	}
	return in.withCallError(callFailed.finding(suspected, "%s could not be checked: it sends %s, which only a person or a model can answer", call.Name(), call.Asked[0])).
		as(Warning).by(client).help("try it in your client, and record that with mcp-doctor wrap")
}

func (in *inquiry) withCallError(f *Finding) *Finding {
	if failure := in.Trace.Error; failure.Code != 0 {
		in.withReply(f)
	} else if lines := strings.Split(strings.TrimSpace(failure.Message), "\n"); len(lines) > 1 {
		f.with("result", lines[:min(len(lines), 4)]...)
	}
	return f.with("stderr", in.stderr[max(len(in.stderr)-3, 0):]...)
}

func failedCall(in *inquiry) *Finding {
	call := in.Trace.Call
	if call == nil || call.Error == nil {
		return nil
	}
	said, logged := gist(call.Error.Message), complaint.Read(call.Stderr...)
	f := callFailed.finding(observed, "%s fails: %s", call.Name(), said)
	// Frameworks keep an exception's text from the client, and log it.
	if !logged.Wordless() && !strings.Contains(call.Error.Message, logged.Message) && !strings.Contains(logged.Message, said) {
		f.Message += "; meanwhile the server logs: " + clipped(logged.Message)
	}
	action := "do what the error says"
	if len(call.Arguments) > 0 {
		action += ", and check the arguments: " + some(call.Arguments, 4)
	}
	return in.withCallError(f).help("%s; if the call is right, send the server's author a report", action)
}

// gist is the first line of an error, or all of one that is indented JSON.
func gist(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) > 1 {
		return line
	}
	return clipped(strings.Join(strings.Fields(text), " "))
}

// firstCall asks about each tool call that succeeded.
func (in *inquiry) firstCall(detect func(evidence.Call) *Finding) *Finding {
	for _, call := range in.Trace.Calls {
		if call.End != evidence.EndReady || call.Method != "" {
			continue
		}
		if f := detect(call); f != nil {
			return f.atCall()
		}
	}
	return nil
}

func mismatchedResult(in *inquiry) *Finding {
	return in.firstCall(func(call evidence.Call) *Finding {
		if call.Mismatch == "" && call.Contentless {
			return resultInvalid.finding(observed, "the result of %s has no content, so a client shows the model nothing, or refuses it", call.Name()).as(Warning).
				help("tell the server's author: a tool has to put what it returns into a content list")
		} else if call.Mismatch == "" {
			return nil
		}
		f := resultInvalid.finding(observed, "the result of %s is invalid: %s", call.Name(), call.Mismatch).help("update the server, or tell its author")
		if in.rules.Calls.IgnoresOutputSchema {
			f.as(Warning).with("note", in.caller()+" does not check this, but most clients refuse such a result")
		}
		return f
	})
}

func largeResult(in *inquiry) *Finding {
	rules := in.rules.Calls
	return in.firstCall(func(call evidence.Call) *Finding {
		const help = "ask for less: look for a limit, page or filter among the tool's arguments"
		switch {
		case rules.MaxBytes > 0 && call.Size > rules.MaxBytes:
			return resultTooLarge.finding(observed, "the result of %s has %d KiB, and %s takes %d at most", call.Name(), call.Size>>10, in.caller(), rules.MaxBytes>>10).help(help)
		case rules.MaxCharacters > 0 && call.Characters > rules.MaxCharacters:
			return resultTooLarge.finding(observed, "the result of %s has %d characters, and %s shows the model only about %d",
				call.Name(), call.Characters, in.caller(), rules.MaxCharacters).as(Warning).help(help)
		}
		return nil
	})
}

// otherCalls judges each failed call that the trace does not stand at, by the same detectors but without experiments.
func (in *inquiry) otherCalls() (findings []Finding) {
	for _, call := range in.Trace.Calls {
		isCurrent := in.Trace.Call != nil && in.Trace.Call.At == call.At && in.Trace.Call.Name() == call.Name()
		if call.End == evidence.EndReady || isCurrent || call.Recovered() || call.Method != "" && (call.Error == nil || call.Error.Code == methodNotFound) {
			continue
		}
		at := *in.Case
		at.Trace, at.Experiments, at.Server.Problems = in.Trace.AtCall(call), nil, nil
		f := newInquiry(&at).explain()
		switch {
		case call.Method != "", call.Open && f.Certainty == suspected:
			f.as(Warning)
		case call.Error != nil && !call.Requested && isSlip(call.Streak, call.Tries, in.Trace.CallsWorked) && mayBeCallersMistake(f.Code):
			f.as(Info)
		}
		findings = append(findings, *f)
	}
	return findings
}

// isSlip reports whether the last failures of a tool are few enough to be the caller's, beside calls that work.
func isSlip(streak, tries, worked int) bool {
	const mostSlips = 2
	return worked > 0 && (tries == 1 || streak < tries && streak <= mostSlips)
}

func unrecordedFailures(in *inquiry) *Finding {
	if in.Trace.Unrecorded == 0 {
		return nil
	}
	return callFailed.finding(suspected, "%s failed after the recording had reached its limit, so it does not show why", count(in.Trace.Unrecorded, "request")).
		as(Warning).help("restart the client and repeat what failed, or give the proxy a larger --max-log")
}

const methodNotFound = -32601

// mayBeCallersMistake lists the causes that a wrong path or id in a call gives too.
func mayBeCallersMistake(code string) bool {
	return slices.ContainsFunc([]Cause{callFailed, fileMissing, fileForbidden, fileUnusable, backendError}, func(c Cause) bool { return c.Code == code })
}

const credentialWord pattern = `(?i)api.?key|token|secret|password|credential|environment|\benv\b|config`

// blamesArguments reports whether a tool's error about a missing or wrong value is about the call, and not about the entry.
func (in *inquiry) blamesArguments() bool {
	return in.Trace.Call != nil && (in.said.Source == complaint.Reply || in.said.Source == complaint.Log) && in.said.Command == "" && !credentialWord.Matches(in.said.Message) &&
		in.said.Is(complaint.NoSetting, complaint.BadSetting, complaint.NoArgument, complaint.BadArgument, complaint.Usage, complaint.Demand)
}

// withCall names the call that a finding is about, whichever detector made it.
func (in *inquiry) withCall(f *Finding) {
	call := in.Trace.Call
	if call == nil {
		return
	}
	text := fmt.Sprintf("%s, after %s", call.Name(), call.Took)
	if call.Tries > 1 {
		text += fmt.Sprintf("; %d of its %d calls failed", call.Failures, call.Tries)
	}
	if call.Streak > 1 && call.Streak < call.Tries {
		text += fmt.Sprintf(", the last %d in a row", call.Streak)
	}
	f.atCall().Evidence = slices.Insert(f.Evidence, 0, "call: "+text)
	if call.Unmarked {
		f.with("note", "the result reads like an error, but lacks isError, so the client shows it as a success")
	}
	if call.Unmarked && f.Certainty != confirmed {
		f.as(Warning).Certainty = suspected
	}
	if in.leftOut(evidence.RepeatsCall) && f.Certainty != confirmed {
		f.with("note", "a call may have effects, so it was made only once; --repeat-calls allows the repeats that could prove and repair this")
	}
	if len(in.Trace.Unsent) > 0 {
		f.with("not sent", "the later calls of "+some(in.Trace.Unsent, 8)+", since the server could take no more")
	}
}

func remoteBackend(in *inquiry) *Finding {
	if !in.failedOn(complaint.Refused, complaint.Unresolved, complaint.Unanswered) {
		return nil
	}
	return in.fromComplaint(backendUnreachable, "the server cannot reach %s", cmp.Or(in.said.Subject, "something that it depends on")).
		help("start that service where the server runs, or tell whoever runs it")
}

// failedTool explains a call to a remote server. Its variables, files and programs are not this machine's, so only some causes apply.
func (c call) failedTool() *Finding {
	for _, detect := range []func(call) *Finding{call.unauthorized, call.turnedAway, call.rejected} {
		if f := detect(c); f != nil && c.Fault != "" {
			return f.as(Error).with("note", "it lists its tools all the same, and turns away only the call")
		}
	}
	if f := c.misframed(); f != nil {
		return f
	}
	for _, detect := range []func(*inquiry) *Finding{invalidResult, unansweredQuestion, hungCall, remoteBackend, rejectedCredentials, failingBackend, failedCall} {
		if f := detect(c.inquiry); f != nil {
			return f
		}
	}
	if c.Fault == evidence.Oversized {
		return resultTooLarge.finding(observed, "the result of %s is larger than 16 MiB, which is more than clients read", c.Trace.Call.Name()).help("ask for less at a time")
	}
	return c.unanswered()
}
