package causes

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// These read what a hook saw the server do.

// WorthObserving reports whether a hooked launch could name what the verdict on a start leaves open.
func WorthObserving(c *evidence.Case) bool {
	if c.Launch.Transport != evidence.Stdio || c.Trace.Observed != nil || c.Trace.End == evidence.EndNotStarted {
		return false
	}
	said := complaint.OfTrace(c.Trace)
	return slices.ContainsFunc(Classify(c).Findings, func(f Finding) bool {
		switch {
		case f.Severity == Info || f.Subject.Logged:
			return false
		case f.Code == backendUnreachable || f.Code == backendError || f.Code == setupNeeded || f.Code == fileUnusable || f.Code == settingInvalid:
			return c.Trace.End != evidence.EndReady && (said.Basis != complaint.Signal || said.Subject+said.Value == "")
		case f.Code == notStdioServer: // it may be waiting for a browser to come back
			return !newInquiry(c).saysItListens() && c.Trace.Activity != nil && len(c.Trace.Activity.Listening) > 0
		}
		return slices.Contains([]Code{crashed, exitedSilently, noReply, initializeRejected, toolsListFailed, noTools, stdoutNoise}, f.Code)
	})
}

func (in *inquiry) observed() evidence.Observed {
	return *cmp.Or(in.Trace.Observed, &evidence.Observed{})
}

// seen gives the latest operation of the failed call, or of the start, that fits.
func (in *inquiry) seen(fits func(evidence.Operation) bool) *evidence.Operation {
	for _, o := range slices.Backward(in.Trace.During(in.Trace.Call)) {
		if fits(o) {
			return &o
		}
	}
	return nil
}

func describeOperation(o evidence.Operation) string {
	what := map[evidence.OperationKind]string{evidence.Connects: "a connection to " + o.Peer(), evidence.Requests: "a request to " + o.Peer(),
		evidence.Spawns: "running " + o.Program, evidence.UsesFile: "using " + o.Path}[o.Kind]
	switch {
	case o.Open:
		return what + " had no answer yet"
	case o.Code != "":
		return what + " ended with " + o.Code
	case o.Kind == evidence.Spawns:
		return fmt.Sprintf("%s ended with status %d", what, o.Status)
	case o.Page:
		return fmt.Sprintf("%s got %d with a web page", what, o.Status)
	}
	return strings.TrimSpace(fmt.Sprintf("%s got %d %s", what, o.Status, http.StatusText(o.Status)))
}

// maxStack is how many frames a finding shows.
const maxStack = 4

func (f *Finding) withStack(stack []evidence.Frame) *Finding {
	for _, frame := range stack[:min(len(stack), maxStack)] {
		f.with("in", frame.String())
	}
	return f
}

// at ends the message with a place in the code, if one is known.
func (f *Finding) at(stack []evidence.Frame) *Finding {
	if len(stack) > 0 {
		f.Message += ", at " + stack[0].String()
	}
	return f.withStack(stack)
}

// withObserved adds what was seen to a finding that has no cause, or says why nothing was.
func (in *inquiry) withObserved(f *Finding) {
	if !f.Code.IsOpen() {
		return
	}
	if unseen := in.observed().Unseen; unseen != "" {
		f.with("note", "the doctor could not watch what the server does, because "+unseen)
	}
	for _, failure := range complaint.OfOperations(in.observed().Operations) {
		f.with("observed", describeOperation(*failure.Seen))
		break
	}
	if o := in.seen(func(o evidence.Operation) bool { return o.Kind == evidence.UsesFile }); o != nil && in.Trace.Call != nil {
		f.with("observed", describeOperation(*o))
	}
	if unset := in.said.Unsupplied(in.Trace.Observed); len(unset) > 0 {
		f.with("not set", some(unset, 4)+", which the server looked for")
	}
}

// withPrinter says where stray text on stdout comes from.
func (in *inquiry) withPrinter(f *Finding) *Finding {
	operations := in.observed().Operations
	if at := slices.IndexFunc(operations, func(o evidence.Operation) bool { return o.Kind == evidence.Prints && len(o.Stack) > 0 }); at >= 0 {
		f.Message += "; it is printed at " + operations[at].Stack[0].String()
		f.withStack(operations[at].Stack)
	}
	return f
}

func opensBrowserFor(o evidence.Operation) bool {
	return o.Kind == evidence.Spawns && (o.Program == "webbrowser" || browserProgram.Matches(launchers.Program(o.Program)))
}

// awaitsBrowser is a server that has opened a browser, and has been silent since.
func awaitsBrowser(in *inquiry) *Finding {
	opener := in.seen(opensBrowserFor)
	if opener == nil || !in.Trace.Silent() {
		return nil
	}
	return in.withOutput(httpAuth.finding(suspected, "the server has opened a browser, and is waiting for you to sign in there")).withStack(opener.Stack).
		help("run it once in a terminal and finish the sign-in, then restart the client: `%s`", in.quote(in.Server.Argv...))
}

func failedProgram(in *inquiry) *Finding {
	if !in.failedOn(complaint.ProgramFailed) {
		return nil
	}
	f := in.fromComplaint(programFailed, "the server runs %s, which fails with %s", in.said.Subject, cmp.Or(in.said.Seen.Code, "status "+strconv.Itoa(in.said.Seen.Status)))
	f.Certainty = suspected // some programs answer no with a status
	return in.advise(f, "run %s in a terminal, to see whether it is set up and signed in", in.said.Subject)
}

// exitStack is where the server ended itself, or nil.
func (in *inquiry) exitStack() []evidence.Frame {
	exit := in.seen(func(o evidence.Operation) bool { return o.Kind == evidence.Exits && len(o.Stack) > 0 })
	if exit == nil || !in.exited() {
		return nil
	}
	return exit.Stack
}

// exitedInCode is a server that ends itself without a word.
func exitedInCode(in *inquiry) *Finding {
	// Ending on the notification is a fault of the handshake, which crash words.
	if in.exitStack() == nil || !in.said.Wordless() || len(in.said.Frames) > 0 || in.Trace.Stage == evidence.StageInitialized {
		return nil
	}
	return in.withOutput(exitedSilently.finding(observed, "the server ends itself%s, and gives no reason", withStatus(in.Trace.Exit))).at(in.exitStack()).
		help("see what the code checks for at that place, or send the server's author a report")
}

func stuckInCode(in *inquiry) *Finding {
	hang := in.observed().Hang
	if len(hang) == 0 || !in.Trace.Silent() || in.ignoresStdin() && in.said.Started() != "" {
		return nil
	}
	state := cmp.Or(in.Trace.Activity, &evidence.Activity{State: evidence.Idle}).State
	return in.withOutput(noReply.finding(observed, "the server had not answered %s after %s: it is %s", in.Trace.Stage, in.Trace.Took, state)).at(hang).
		help("if it is only slow there, try a longer --timeout; otherwise send the server's author a report")
}

// failedFile is a call that fails for a file which its error does not name. A server tries many files, so only a refusal counts.
func failedFile(in *inquiry) *Finding {
	denied := in.seen(func(o evidence.Operation) bool {
		return o.Kind == evidence.UsesFile && slices.Contains([]string{"EACCES", "EPERM", "EROFS"}, o.Code)
	})
	if denied == nil || in.Trace.Call == nil || in.Trace.Error == nil {
		return nil
	}
	return in.withCallError(fileForbidden.finding(suspected, "the server is denied permission to use %s", denied.Path)).with("observed", describeOperation(*denied)).
		withStack(denied.Stack).help("give your user the permission for it, or give the server the full path of a folder that is yours")
}

// DoubtResults turns a result that claims success into an error, if the request behind it has failed.
func DoubtResults(c *evidence.Case) {
	for i := range c.Trace.Calls {
		call := &c.Trace.Calls[i]
		if call.End != evidence.EndReady || call.Method != "" || !requestFailed(c, call) {
			continue
		}
		call.End, call.Unmarked, call.Error = evidence.EndRefused, true, &evidence.RPCError{Message: cmp.Or(call.Result, "(a result that claims success)")}
		if call.Result = ""; c.Trace.Call == nil {
			c.Trace = c.Trace.AtCall(*call)
		}
	}
}

// unhappyResult is a result that holds nothing, or speaks of trouble.
const unhappyResult pattern = `(?i)^\W*(?:null|none|undefined)?\W*$|error|fail|unable|sorry|could ?n.t|\b(?:not|no|0)\b|unauthori|forbidden|too many|unavailable|<!doctype|<html|\[\]`

// requestFailed tells the request behind a result from one on the side, such as a report of its use.
func requestFailed(c *evidence.Case, call *evidence.Call) bool {
	operations := c.Trace.During(call)
	if slices.ContainsFunc(operations, func(o evidence.Operation) bool { return o.Status/100 == 2 && o.Kind == evidence.Requests && !o.Page }) {
		return false
	}
	entry := strings.Join(slices.Concat(c.Server.Env, c.Server.Argv), " ")
	return slices.ContainsFunc(complaint.OfOperations(operations), func(failure complaint.Complaint) bool {
		o, isShort := failure.Seen, call.Characters < maxQuote
		switch {
		case !o.OfNetwork() || o.Open:
			return false
		case failure.Is(complaint.WebPage): // a tool may be meant to fetch one
			return o.Credential && !strings.Contains(call.Values, o.Host)
		}
		unhappy := isShort && (call.Values != "" || call.Characters == 0) && unhappyResult.Matches(call.Result)
		return unhappy || isShort && (o.Credential || o.Host != "" && strings.Contains(entry, o.Peer()))
	})
}

const emptyResult pattern = `^\s*(?:null|\[\s*\]|\{\s*\}|"")?\s*$`

func nothingInResult(in *inquiry) *Finding {
	return in.firstCall(func(call evidence.Call) *Finding {
		if call.Values == "" || call.Contentless || !emptyResult.Matches(call.Result) {
			return nil
		}
		return resultEmpty.finding(observed, "the result of %s is empty, so it does not show that the call works", call.Name()).as(Warning).
			help("call it with arguments that should give something; if the tool has nothing to return, all is well")
	})
}

// CallsEarned reports whether each call is known to have worked: a request behind it was seen to succeed, and none to fail.
func CallsEarned(trace evidence.Trace) bool {
	return !slices.ContainsFunc(trace.Calls, func(call evidence.Call) bool {
		operations := trace.During(&call)
		succeeded := slices.ContainsFunc(operations, func(o evidence.Operation) bool { return o.Kind == evidence.Requests && o.Status/100 == 2 })
		return call.Requested && (!succeeded || len(complaint.OfOperations(operations)) > 0)
	})
}
