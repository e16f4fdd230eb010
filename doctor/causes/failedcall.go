package causes

import (
	"cmp"
	"net/http"
	"strings"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// These word a call that failed with an error which names no cause.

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
	said, logged := clip.FirstLine(call.Error.Message, 2*maxQuote), complaint.Read(call.Stderr...)
	f := callFailed.finding(observed, "%s fails: %s", call.Name(), said)
	// Frameworks keep an exception's text from the client, and log it.
	if !logged.Wordless() && !strings.Contains(call.Error.Message, logged.Message) && !strings.Contains(logged.Message, said) {
		f.Message += "; meanwhile the server logs: " + clipped(logged.Message)
	}
	action := "do what the error says"
	if request := in.lastRequest(); request != nil && request.Status/100 == 2 {
		f.with("observed", describeOperation(*request)+", and the call failed after that")
		action += "; if it is about missing or odd fields, the server does not fit what " + request.Peer() + " sends, so update it"
		return in.withThrow(in.withCallError(f)).help("%s, or send its author a report", action)
	}
	if len(call.Arguments) > 0 {
		action += ", and check the arguments: " + some(call.Arguments, 4)
	}
	return in.withThrow(in.withCallError(f)).help("%s; if the call is right, send the server's author a report", action)
}

func (in *inquiry) lastRequest() *evidence.Operation {
	return in.seen(func(o evidence.Operation) bool { return o.Kind == evidence.Requests })
}

// thrown is the exception behind a failed call, as the hook saw it or the server logged it. Its Code may be empty.
func (in *inquiry) thrown() evidence.Operation {
	raised := in.seen(func(o evidence.Operation) bool { return o.Kind == evidence.Raises && len(o.Stack) > 0 })
	return *cmp.Or(raised, &evidence.Operation{Stack: complaint.Read(in.Trace.Call.Stderr...).Stack()})
}

func (in *inquiry) withThrow(f *Finding) *Finding {
	thrown := in.thrown()
	if thrown.Code != "" {
		f.with("observed", "the server raised "+thrown.Code)
	}
	return f.withStack(thrown.Stack)
}

// slipOfCode is an exception that the runtime raises for a programming error, and that no author means a user to read.
const slipOfCode pattern = `\b(?:Reference|Name|UnboundLocal|Attribute|Key|Index|Type|Recursion|ZeroDivision)Error\b`

func buggyCall(in *inquiry) *Finding {
	call := in.Trace.Call
	if call == nil || call.Error == nil {
		return nil
	}
	thrown, logged := in.thrown(), complaint.Read(call.Stderr...)
	said := thrown.Code + ": " + clip.FirstLine(call.Error.Message, 2*maxQuote)
	if thrown.Code == "" && logged.Is(complaint.Defect) {
		said = clipped(logged.Message)
	}
	// Authors raise a TypeError on purpose too, so its words have to be the runtime's.
	if len(thrown.Stack) == 0 || !slipOfCode.Matches(said) || !complaint.Read(said).Is(complaint.Defect) {
		return nil
	}
	data := "these arguments, its settings or its stored data"
	if request := in.lastRequest(); request != nil && request.Status != 0 {
		data = "these arguments, or what " + request.Peer() + " answers"
	}
	return in.withCallError(serverBug.finding(suspected, "%s trips over a bug in the server, at %s: %s", call.Name(), thrown.Stack[0], said)).withStack(thrown.Stack).
		help("its code may not expect %s: update the server, or send its author a report", data)
}

func unfollowedRedirect(in *inquiry) *Finding {
	request := in.lastRequest()
	if in.Trace.Call == nil || in.Trace.Call.Error == nil || request == nil || request.Status/100 != 3 || request.Status == http.StatusNotModified {
		return nil
	}
	return in.withCallError(backendError.finding(suspected, "%s redirects the server with HTTP %d, and the server does not follow", request.Peer(), request.Status)).
		with("observed", describeOperation(*request)).help("the address has moved, often from http:// to https://: correct it if the entry holds it, and otherwise update the server")
}
