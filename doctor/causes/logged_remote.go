package causes

import (
	"cmp"
	"strings"

	"mcp-doctor/internal/evidence"
)

// These are the words of the official SDKs' HTTP clients, of the editors and of mcp-remote.
const (
	overTheWeb    pattern = `(?i)^mcp-remote: |Error POSTing|Streamable HTTP error|SSE error|status sending message|Tool call returned 40|unexpected server response|^insufficient scope$`
	unknownID     pattern = `(?i)session(?: ?id)? (?:was |has been |is )?(?:not found|expired|terminated)|(?:no valid|invalid|unknown|expired|missing) (?:or \w+ )?session|no transport found|server not initialized`
	loggedScope   pattern = `(?i)\bscope[:=] ?"?([^")]+)`
	loggedStatus  pattern = `(?i)(?:HTTP|status(?: code)?|returned) \(?([45]\d\d)\b|\b([45]\d\d) status`
	asksToSignIn  pattern = `(?i)^(?:\w*Error: )?(?:unauthorized|auth(?:entication|orization)? required)|requires re-auth`
	noEnrolment   pattern = `(?i)dynamic client registration`
	streamCutOff  pattern = `(?i)SSE stream disconnected|Error reading from async stream|Body Timeout Error`
	cannotConnect pattern = `(?i)fetch failed|ECONNREFUSED|ENOTFOUND|ETIMEDOUT|Unable to connect`
	badIssuer     pattern = `(?i)self.signed|certificate`
)

func forgotten() *Finding {
	return sessionLost.finding(observed, "the server no longer knew the session, as after a restart or a long pause").
		help("reconnect the server in your client; to see whether a pause does it, check it with --hold 10m")
}

// forgottenBehindBridge is a call that a bridge could not deliver. Its error is not the tool's.
func forgottenBehindBridge(in *inquiry) *Finding {
	failure := in.Trace.Error
	if in.Trace.Call == nil || failure == nil || !overTheWeb.Matches(failure.Message) || !unknownID.Matches(failure.Message) {
		return nil
	}
	return in.withReply(forgotten())
}

// loggedByURL reads a client's words about its own HTTP request. It is nil for those of the server or a tool.
func (in *inquiry) loggedByURL(logged evidence.LoggedFailure) *Finding {
	words := logged.Words
	remote := in.Launch.Transport != evidence.Stdio && (logged.Trace == nil || logged.Trace.Error == nil || logged.Trace.Error.Code == 0)
	unplaced := in.ClientLog.OnlyWitness && logged.Trace == nil
	if logged.FromTool || !remote && !unplaced && !overTheWeb.Matches(words) {
		return nil
	}
	recheck := "check its URL with mcp-doctor, which says more"
	_, status := loggedStatus.Find([]string{words})
	switch {
	case tooLittleScope.Matches(words):
		_, scope := loggedScope.Find([]string{words})
		return httpAuth.finding(observed, "the sign-in or token had too little scope: the server wants %s", cmp.Or(scope, "more")).
			help("sign in again from %s and grant that, or use a token that has it; --sign-in with --call shows what is needed and what is granted", in.caller())
	case noEnrolment.Matches(words):
		return signInFailed.finding(observed, "the client could not register for the sign-in").help("get a client ID or a token from whoever runs the server")
	case unknownID.Matches(words):
		return forgotten()
	case streamCutOff.Matches(words):
		return sessionLost.finding(observed, "the server's event stream was cut").as(Warning).help(keepStreamOpen)
	case status == "401" || asksToSignIn.Matches(words):
		return in.askedToSignIn(logged)
	case logged.Call && !overTheWeb.Matches(words):
		return nil
	case status == "404" || status == "405":
		return httpNotMCP.finding(suspected, "the URL answered with status %s, so its path or the entry's type may be wrong", status).help("%s", recheck)
	case status != "":
		return httpRejected.finding(observed, "the server refused a request with status %s", status).help("do what its answer says, or show it to whoever runs the server")
	case badIssuer.Matches(words):
		return tlsUntrusted.finding(observed, "the server's certificate was not trusted").help("%s", recheck)
	case cannotConnect.Matches(words) && !strings.HasPrefix(words, "spawn"):
		return httpUnreachable.finding(observed, "the server could not be reached").help("start the server or connect to its network; then %s", recheck)
	}
	return nil
}

// askedToSignIn is how every sign-in begins, so by itself it is no fault.
func (in *inquiry) askedToSignIn(logged evidence.LoggedFailure) *Finding {
	f := httpAuth.finding(observed, "the server asked for a sign-in").help("sign in from %s, unless you have since", in.caller())
	switch {
	case len(in.conversation().Credentials) > 0:
		return f.reworded("the server refused the entry's token").help("it may have expired; put a new one in the entry")
	case logged.Successes > 0:
		return f.reworded("the sign-in had run out").help("sign in again from %s; --sign-in tests whether tokens are renewed", in.caller())
	case in.ClientLog.OnlyWitness, logged.Call && in.Trace.End == evidence.EndReady: // no call of that tool has worked since
		return f
	}
	return f.as(Info)
}
