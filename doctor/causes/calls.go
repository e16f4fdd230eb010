package causes

import (
	"cmp"
	"fmt"
	"slices"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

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
		unchecked().by(client).help("try it in your client, and record that with mcp-doctor wrap")
}

// firstCall asks about each tool call that succeeded.
func (in *inquiry) firstCall(detect func(evidence.Call) *Finding) *Finding {
	for _, call := range in.Trace.Calls {
		if call.End != evidence.EndReady || call.Method != "" {
			continue
		}
		if f := detect(call); f != nil {
			f.Subject.Call = call.Name()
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
func mayBeCallersMistake(code Code) bool {
	return slices.Contains([]Code{callFailed, fileMissing, fileForbidden, fileUnusable, backendError}, code)
}

// blamesArguments reports whether a tool's error about a missing or wrong value is about the call, and not about the entry.
func (in *inquiry) blamesArguments() bool {
	return in.Trace.Call != nil && (in.said.Source == complaint.Reply || in.said.Source == complaint.Log) && in.said.Command == "" && !in.said.Says(complaint.Credential) &&
		in.said.Is(complaint.NoSetting, complaint.BadSetting, complaint.NoArgument, complaint.BadArgument, complaint.Usage, complaint.Demand)
}

// withCall names the call that a finding is about, whichever detector made it.
func (in *inquiry) withCall(f *Finding) {
	call := in.Trace.Call
	if call == nil {
		return
	}
	text := call.Name()
	if call.Took > 0 {
		text += "," + after(call.Took)
	}
	if call.Tries > 1 {
		text += fmt.Sprintf("; %d of its %d calls failed", call.Failures, call.Tries)
	}
	if call.Streak > 1 && call.Streak < call.Tries {
		text += fmt.Sprintf(", the last %d in a row", call.Streak)
	}
	f.Subject.Call = call.Name()
	f.atCall().Evidence = slices.Insert(f.Evidence, 0, Evidence{"call", text})
	if call.Unmarked {
		f.with("note", "the result lacks isError, so the client shows it as a success")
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

// refusedCall is a remote server that turns away only a call.
func (c conversation) refusedCall() *Finding {
	f := cmp.Or(c.unauthorized(), c.turnedAway(), c.rejected())
	if f == nil || c.Fault == "" {
		return nil
	}
	return f.as(Error).with("note", "it lists its tools all the same, and turns away only the call")
}
