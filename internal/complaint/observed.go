package complaint

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/evidence"
)

// reporting is a host that servers tell of their use, and work without.
const reporting pattern = `(?i)posthog|segment\.(?:io|com)|ingest\..*sentry|mixpanel|amplitude|statsig|telemetry|analytics|clearcut|play\.googleapis|^registry\.npmjs|^pypi\.org|^169\.254\.|^metadata\.google`

type codeRow struct {
	codes pattern
	kind  Kind
}

// kindsOfCodes gives the kind for an operation's error. The first that fits counts.
var kindsOfCodes = []codeRow{
	{`ENOTFOUND|EAI_|ENODATA`, Unresolved},
	{`ECONNREFUSED|ENOENT`, Refused},
	{`WRONG_VERSION|PACKET_LENGTH|RECORD_LAYER|^EPROTO$`, NotTLS},
	{`CERT|UNABLE_TO_VERIFY`, Untrusted},
	{`.`, Unanswered},
}

const (
	// calledOff is a program's own choice, and a fault only after a longWait.
	calledOff pattern         = `(?i)abort|cancel|UND_ERR_INFO|GeneratorExit`
	longWait  evidence.Millis = 1000
	// answersNo is a program whose status 1 is an answer, and no failure.
	answersNo pattern = `(?i)(?:^|[/\\])(?:[efp]?grep|rg|diff|cmp|test|which|where|findstr|lsof)(?:\.exe)?$`
)

// ofOperation is the complaint that a failed operation makes. Its kind is Unknown for one that went well.
func ofOperation(o evidence.Operation) Complaint {
	c := Complaint{Subject: o.Peer(), Rule: "observed-" + string(o.Kind), Basis: Observation, Seen: &o}
	const shellLacksIt, cmdLacksIt = 127, 9009
	switch {
	case o.Kind == evidence.Spawns && (o.Code == "ENOENT" || o.Status == shellLacksIt || o.Status == cmdLacksIt):
		c.Kind, c.Subject = NoProgram, o.Program
	case o.Status == 1 && answersNo.Matches(o.Program):
	case o.Kind == evidence.Spawns && !o.Open && (o.Code != "" || o.Status != 0):
		c.Kind, c.Subject = ProgramFailed, o.Program
	case !o.OfNetwork(), !o.Open && calledOff.Matches(o.Code) && o.Until-o.At < longWait:
	case o.Open:
		c.Kind = Waiting
	case o.Code != "":
		c.Kind = kindsOfCodes[slices.IndexFunc(kindsOfCodes, func(row codeRow) bool { return row.codes.Matches(o.Code) })].kind
	case o.Status == http.StatusUnauthorized || o.Status == http.StatusForbidden:
		c.Kind, c.Value = Rejected, strconv.Itoa(o.Status)
	case o.Status >= http.StatusBadRequest:
		c.Kind, c.Value = BadStatus, strconv.Itoa(o.Status)
	case o.Page && o.Status/100 == 2:
		c.Kind = WebPage
	}
	return c
}

// OfOperations gives the failures among operations, the likeliest cause first: the network's, a child's, and then what is still open.
// Only the last outcome for each host counts, so a success cancels earlier failures.
func OfOperations(operations []evidence.Operation) (failures []Complaint) {
	last := map[string]Complaint{}
	var subjects []string
	for _, o := range slices.SortedStableFunc(slices.Values(operations), func(a, b evidence.Operation) int { return cmp.Compare(endOf(a), endOf(b)) }) {
		c, subject := ofOperation(o), o.Host+o.Program
		earlier := last[subject]
		switch {
		case o.Kind != evidence.Spawns && !o.OfNetwork() || reporting.Matches(o.Host):
			continue
		case earlier.Kind == Unknown:
		case c.Kind == Unknown && o.Code != "": // it was called off
			continue
		// A request's error repeats its socket's, which knows more. A connection that is made says nothing of a refused request.
		case o.Code != "" && o.Kind == evidence.Requests && earlier.Seen.Kind == evidence.Connects && earlier.Seen.Until >= o.At,
			c.Kind == Unknown && o.Kind == evidence.Connects && earlier.Seen.Kind == evidence.Requests,
			c.Kind == Waiting && earlier.Kind != Waiting && o.Kind == evidence.Connects:
			continue
		}
		last[subject], subjects = c, append(subjects, subject)
	}
	for _, subject := range slices.Backward(subjects) {
		if last[subject].Kind != Unknown {
			failures = append(failures, last[subject])
		}
		delete(last, subject)
	}
	order := func(c Complaint) int { return slices.Index([]Kind{NoProgram, ProgramFailed, Waiting}, c.Kind) }
	// The service that is sent a key does the work. Others may only be told of it.
	aside := func(c Complaint) int {
		if slices.ContainsFunc(operations, func(o evidence.Operation) bool { return o.Credential && o.Host == c.Seen.Host }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(failures, func(a, b Complaint) int { return cmp.Or(order(a)-order(b), aside(a)-aside(b)) })
	return failures
}

// endOf puts what is still open last.
func endOf(o evidence.Operation) evidence.Millis {
	if o.Open {
		return 1<<40 + o.At
	}
	return o.Until
}

// withObserved ranks what a server did above what it said, unless its words name something that the operation cannot explain.
func (r Reading) withObserved(trace evidence.Trace) Reading {
	said := r.Complaint
	isAboutAnswer := said.OfNetwork() || said.Is(Untrusted, NotTLS, Rejected, BadStatus, Unparsable, NoSignIn, Moved)
	standsAlone := said.isSpecific() && !said.Survived && !isAboutAnswer && (said.Basis == Signal || said.Is(NoVariable) && said.Declared)
	failures := OfOperations(trace.During(trace.Call))
	// The host that its error names is the one that matters.
	if at := slices.IndexFunc(failures, func(c Complaint) bool {
		return c.Seen.Host != "" && strings.Contains(said.Message+said.Subject, c.Seen.Host)
	}); at > 0 {
		failures = failures[at:]
	}
	var candidates []Complaint
	for _, seen := range failures {
		if seen.Is(ProgramFailed, WebPage) && said.isSpecific() && !said.Is(Unparsable, Moved) || seen.Is(ProgramFailed) && trace.Silent() {
			continue // a probe may fail and a page be wanted
		}
		c := Complaint{Line: said.Line, Message: said.Message, Advice: said.Advice, Command: said.Command, Frames: said.Frames}
		c.Kind, c.Subject, c.Value, c.Rule, c.Basis, c.Seen = seen.Kind, seen.Subject, seen.Value, seen.Rule, seen.Basis, seen.Seen
		// A server may have got round a failure, and then have failed for another reason.
		c.Agrees = isAboutAnswer || strings.Contains(said.Message, seen.Seen.Host+seen.Seen.Program+seen.Seen.Path) || seen.Seen.Credential
		if c.Is(Waiting) && !trace.Silent() { // the server has stopped waiting
			c.Kind = Unanswered
			if waited := cmp.Or(trace.Call, &evidence.Call{}).At + trace.Took - c.Seen.At; waited < longWait {
				continue
			}
		}
		if c.Value == "400" && said.Is(Rejected, NoSignIn) { // which is how OAuth refuses a stored sign-in
			c.Kind = Rejected
		}
		if c.Seen.Address == "::1" && c.Is(Refused) {
			c.Subject = "[::1]:" + strconv.Itoa(c.Seen.Port)
		}
		candidates = append(candidates, c)
	}
	if len(candidates) > 0 && !standsAlone {
		r.Candidates = append(candidates, r.Candidates...)
		r.Complaint = r.Candidates[0]
	}
	return r
}

// credentialEnding is how the names of keys end.
const credentialEnding pattern = `_(?:KEY|TOKEN|SECRET|PASSWORD|PASS|PAT|CREDENTIALS)$`

// UnsetCredentials lists the keys that a server was seen to look for in vain.
func UnsetCredentials(observed *evidence.Observed) []string {
	return slices.DeleteFunc(Complaint{}.Unsupplied(observed), func(name string) bool { return !credentialEnding.Matches(name) })
}

const (
	// suppliedEnding is how the names of credentials and addresses end. Unlike a path, a stand-in for one sends a server nowhere else on the disk.
	suppliedEnding pattern = credentialEnding + `|(?:^|_)(?:APIKEY|URL|URI|DSN|ENDPOINT|ID|USERNAME|EMAIL|DOMAIN)$`
	pathEnding     pattern = `_(?:DIR|PATH|FILE|FOLDER|ROOT)$`
	// pathless is a runtime's error for a path that has no value at all, so that no data can have been opened.
	pathless  pattern = `"path(?:s\[\d+\])?\W+argument must be .*Received undefined|os\.PathLike.*not '?NoneType`
	ofRuntime pattern = `^(?:DOTENV|NODE|PYTHON|NPM|UV|SSL|XDG|FASTMCP|PYDANTIC|OPENSSL|REQUESTS|CURL|JEST)`
)

// Unsupplied lists the credentials and addresses that a server was seen to look for in vain. It adds the paths if
// the complaint is about one without a value.
func (c Complaint) Unsupplied(observed *evidence.Observed) []string {
	return slices.DeleteFunc(slices.Clone(cmp.Or(observed, &evidence.Observed{}).Unset), func(name string) bool {
		wanted := suppliedEnding.Matches(name) || pathEnding.Matches(name) && pathless.Matches(c.Message)
		return !wanted || ofRuntime.Matches(name) || dispensable.Matches(name)
	})
}
