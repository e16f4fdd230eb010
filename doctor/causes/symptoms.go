package causes

import (
	"regexp"
	"slices"
	"strings"

	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/evidence"
)

// Symptom is something that a client says, which more than one cause can lie behind.
type Symptom struct {
	Meaning string
	// Causes put the likeliest first.
	Causes []Code

	// kind is what a log's reader makes of the words. also matches those that a client only shows on its screen.
	kind clientlog.Kind
	also string
}

// symptoms go from the most telling words to the least, since a pasted message often holds several.
func symptoms() []Symptom {
	return []Symptom{{
		Meaning: "The client could not start the server's command, so none of the server's code ran. A client often has a shorter PATH than your terminal.",
		Causes:  []Code{commandNotOnClientPath, commandNotFound, windowsShim, commandHasArguments, cwdMissing, commandNotExecutable},
		kind:    clientlog.NotStarted, also: `\bspawn\b.*\bE[A-Z]{4,}|^(?:ENOENT|EACCES|EINVAL)$|program not found|command not found|is not recognized as an internal`,
	}, {
		Meaning: "The server wrote something on stdout that is not a message. Logs and banners belong on stderr.",
		Causes:  []Code{stdoutNoise, stdoutEncoding, wrongFraming},
		also:    `is not valid JSON|unexpected token|non-JSON|JSON parse error|failed to parse message|(?:^|\s)-32700\b`,
	}, {
		Meaning: "The server answered, but the client cannot use the answer.",
		Causes:  []Code{toolSchemaInvalid, initializeInvalid, resultInvalid, protocolVersion},
		kind:    clientlog.Invalid, also: `invalid_(?:type|union|literal)|ZodError|failed to (?:get|fetch) tools|protocol version|invalid JSON schemas?|(?:^|\s)-32600\b`,
	}, {
		Meaning: "The client stopped waiting for an answer. The server was running, but it was slow or stuck, or its answer never arrived as a whole line.",
		Causes:  []Code{slowStart, stdoutBuffered, callTimeout, notStdioServer, registryUnreachable, stdinInherited, noReply},
		kind:    clientlog.TimedOut, also: `timed? ?out|waiting for server to respond|deadline exceeded|(?:^|\s)-?32001\b`,
	}, {
		Meaning: "The server's process ended while the client still needed it. The reason is usually in its last lines of stderr, which most clients do not show.",
		Causes:  []Code{envMissing, moduleMissing, scriptNotFound, runtimeVersion, argumentMissing, npxCacheCorrupt, crashed},
		kind:    clientlog.Closed, also: `(?:connection|transport|client) closed|server disconnected|broken pipe|\bEPIPE\b|(?:^|\s)-?32000\b`,
	}, {
		Meaning: "A remote server wants a sign-in or a key, or refused the one that it got.",
		Causes:  []Code{httpAuth},
		also:    `needs? ?auth|unauthori[sz]ed|\b40[13]\b`,
	}, {
		Meaning: "The server does not know a method that the client asked for. That is harmless for prompts/list and resources/list, which a server may leave out.",
		Causes:  []Code{toolsListFailed, protocolVersion},
		also:    `method not found|(?:^|\s)-?32601\b`,
	}, {
		Meaning: "The server refused a request with an error of its own. The words after the number say why.",
		Causes:  []Code{callFailed, initializeRejected, toolsListFailed},
		kind:    clientlog.Rejected, also: `invalid params|internal error|(?:^|\s)-?3260[23]\b`,
	}, {
		Meaning: "The client does not have the tool. The server did not start, or the client dropped the tool or the whole list.",
		Causes:  []Code{toolDropped, toolSchemaInvalid, toolNameInvalid, noTools, toolsHidden},
		also:    `no such tool|unavailable tool|unsupported call|no tools|skipping tool|is not sent to`,
	}, {
		Meaning: "The client could not get as far as the server's tools, and does not say why.",
		Causes:  []Code{commandNotOnClientPath, envMissing, httpUnreachable, crashed},
		also: `failed to (?:re)?connect|connection failed|could not (?:attach|connect)|unable to connect|fetch failed|MCP issues detected|server unavailable|` +
			`no server info found|failed to start|startup failed|^(?:failed|disconnected)$`,
	}}
}

// SymptomOf finds what a client's own words mean.
func SymptomOf(words string) (Symptom, bool) {
	kind, all := clientlog.KindOf(words), symptoms()
	at := slices.IndexFunc(all, func(s Symptom) bool { return s.kind == kind || regexp.MustCompile("(?i)"+s.also).MatchString(words) })
	// The server's own error, within a client's words or alone, says more than they do.
	if cause, ok := causeOfError(words); ok && (at < 0 || all[at].kind == clientlog.Rejected) {
		return Symptom{Meaning: "This is the server's own error, and not the client's.", Causes: []Code{cause}}, true
	} else if at < 0 {
		return Symptom{}, false
	}
	return all[at], true
}

// causeOfError judges a server that died with these as its last words.
func causeOfError(words string) (Code, bool) {
	died := &evidence.Case{Launch: evidence.Launch{Transport: evidence.Stdio},
		Trace: evidence.Trace{Stage: evidence.StageInitialize, End: evidence.EndExited, Exit: &evidence.Exit{Code: 1}, Stderr: strings.Split(words, "\n")}}
	cause := newInquiry(died).explain().Code
	return cause, cause != crashed
}
