package causes

import (
	"net/http"
	"slices"

	"mcp-doctor/internal/evidence"
)

// specRule is one demand of the specification. A MUST is a Warning, and anything less is Info.
type specRule struct {
	checks   []evidence.Check
	severity Severity
	section  specSection
	// asks is the demand, worded to follow "but".
	asks   string
	broken func(evidence.Probe) bool
}

type specSection struct{ title, page string }

// The error codes of JSON-RPC and of the specification.
const (
	codeUnknownMethod  = -32601
	codeInvalidParams  = -32602
	codeHeaderMismatch = -32020
	codeUnknownVersion = -32022
)

func on(checks ...evidence.Check) []evidence.Check { return checks }

// unanswered means that a request did not get exactly one reply, or that the server did not survive it.
func unanswered(p evidence.Probe) bool { return p.Fatal || p.Unanswered > 0 || p.Repeated > 0 }
func defective(p evidence.Probe) bool  { return p.Defect != "" }
func fatal(p evidence.Probe) bool      { return p.Fatal }

func lacksError(code int) func(evidence.Probe) bool {
	return func(p evidence.Probe) bool { return p.Reply != evidence.GotError || p.Code != code }
}

func lacksStatus(status int) func(evidence.Probe) bool {
	return func(p evidence.Probe) bool { return p.Status != status }
}

// specRules are those of a revision and transport. Of the rules for one check, the gravest and most exact comes first.
func specRules(c *evidence.Conformance, trace evidence.Trace) []specRule {
	modern := trace.Hello != nil && trace.Hello.Modern
	var rules []specRule
	if c.Transport != evidence.Stdio {
		rules = append(rules, originRule(c, trace, modern))
	}
	switch {
	case modern && c.Transport == evidence.HTTP:
		rules = slices.Concat(rules, modernHTTPRules(), modernRules())
	case modern:
		rules = modernRules()
	case c.Transport == evidence.HTTP:
		rules = slices.Concat(rules, streamableRules(), handshakeRules(c.Revision, trace.Offered))
	default:
		rules = append(rules, handshakeRules(c.Revision, trace.Offered)...)
	}
	return append(rules, messageRules(c.Transport, modern)...)
}

func messageRules(transport evidence.Transport, modern bool) []specRule {
	messages, paging := specSection{"Messages", "basic"}, specSection{"Pagination", "server/utilities/pagination"}
	cancellation, capabilities := specSection{"Cancellation", "basic/utilities/cancellation"}, specSection{"Capability Negotiation", "basic/lifecycle"}
	servesLists := "a capability that a server declares tells clients that they can ask for its list"
	if modern {
		cancellation.page, capabilities = "basic/patterns/cancellation", specSection{"Discovery", "server/discover"}
		servesLists = "a server must serve the list of each capability that it declares"
	}
	requests := on(evidence.CheckDiscover, evidence.CheckList, evidence.CheckBadCursor, evidence.CheckUnknownMethod, evidence.CheckUnknownTool, evidence.CheckSideBySide)
	return []specRule{
		{on(evidence.CheckStringID, evidence.CheckZeroID), Warning, messages, "any string or whole number is an id, and must come back as it is in one reply", unanswered},
		{requests, Warning, messages, "each request must get one reply with its id", unanswered},
		{on(evidence.CheckBatch), Warning, specSection{"Batching", "basic"}, "a server of this revision must take batches", unanswered},
		{on(evidence.CheckUnknownMethod), Warning, messages, "a request that cannot be carried out must get an error",
			func(p evidence.Probe) bool { return p.Reply != evidence.GotError }},
		{requests, Warning, specSection{"Schema", "schema"}, "each reply must fit the schema of its request", defective},
		// Over HTTP, an error without an id may explain a status.
		{on(evidence.CheckInitialized, evidence.CheckNotification, evidence.CheckCancelFinished, evidence.CheckCancelUnknown), Warning, messages,
			"a notification must get no reply", func(p evidence.Probe) bool { return p.Stray != "" && p.Status < 400 }},
		{on(evidence.CheckCancelFinished), Warning, cancellation, "a server must cope with a cancellation that comes too late", fatal},
		// Templates are optional, and a list that fails for another reason, such as a database that is down, breaks no rule.
		{on(evidence.CheckList), Warning, capabilities, servesLists, func(p evidence.Probe) bool {
			return p.Code == codeUnknownMethod && p.Method != "resources/templates/list"
		}},

		{on(evidence.CheckUnknownMethod), Info, messages, "JSON-RPC's code for that is -32601", lacksError(codeUnknownMethod)},
		{on(evidence.CheckUnknownTool), Info, specSection{"Tools, Error Handling", "server/tools"}, "an unknown tool counts as a JSON-RPC error",
			func(p evidence.Probe) bool { return p.Reply != evidence.GotError }},
		{on(evidence.CheckList), Info, paging, "cursors should be stable and lead through the list once",
			func(p evidence.Probe) bool {
				return p.Endless || p.Overlaps || p.Pages > 1 && p.Reply == evidence.GotError
			}},
		{on(evidence.CheckBadCursor), Info, paging, "a cursor that is not valid should get error -32602", lacksError(codeInvalidParams)},
		{on(evidence.CheckCancelUnknown), Info, cancellation, "a server should ignore that", fatal},
		{on(evidence.CheckNotification), Info, messages, "a notification is one-way, and one that is not known can be ignored", fatal},
		// A client must not send such a thing, so surviving it is no demand of the specification's.
		{on(evidence.CheckMalformed), Info, messages, "JSON-RPC provides an error for that, after which a server can go on",
			func(p evidence.Probe) bool {
				return p.Fatal || transport == evidence.HTTP && p.Status/100 != 4 && p.Stray == ""
			}},
	}
}

func handshakeRules(revision, offered string) []specRule {
	negotiation, version := specSection{"Version Negotiation", "basic/lifecycle"}, on(evidence.CheckUnknownVersion)
	return []specRule{
		{on(evidence.CheckPing), Warning, specSection{"Ping", "basic/utilities/ping"}, "a server must answer it with an empty result",
			func(p evidence.Probe) bool { return unanswered(p) || defective(p) || p.Reply != evidence.GotResult }},
		// The same page shows an error as the answer, so that passes too.
		{version, Warning, negotiation, "a server must then name one that it supports", func(p evidence.Probe) bool {
			return p.Reply == "" || p.Reply == evidence.GotResult && (p.Version < firstRevision || p.Version == evidence.UnknownRevision)
		}},
		{version, Warning, negotiation, "a server that supports that one must agree to it when it is offered",
			func(p evidence.Probe) bool { return p.Version != "" && p.Version == offered && offered != revision }},
		{version, Info, negotiation, "a server should then name its newest", func(p evidence.Probe) bool { return p.Version != "" && p.Version < revision }},
	}
}

// Revisions are dates, so they compare as text.
const (
	firstRevision = "2024-11-05"
	// forbiddenRevision is the first that names the status for a foreign Origin.
	forbiddenRevision = "2025-11-25"
)

func modernRules() []specRule {
	return []specRule{
		{on(evidence.CheckUnknownVersion), Warning, specSection{"Protocol Version Negotiation", "basic/versioning"}, "that must get error -32022 with the supported revisions",
			func(p evidence.Probe) bool { return lacksError(codeUnknownVersion)(p) || defective(p) }},
		{on(evidence.CheckMissingMeta), Warning, specSection{"_meta", "basic"}, "a request that lacks a required field must get error -32602", lacksError(codeInvalidParams)},
	}
}

func originRule(c *evidence.Conformance, trace evidence.Trace, modern bool) specRule {
	rule := specRule{on(evidence.CheckOrigin), Warning, specSection{"Transports, Security", "basic/transports"},
		"a server must refuse it, or any web page can use the server", func(p evidence.Probe) bool { return p.Status/100 == 2 }}
	if modern {
		rule.section.page = "basic/transports/streamable-http"
	}
	switch {
	case trace.HTTP == nil || !trace.HTTP.Loopback:
		// The server decides which origins are valid, and a public one may mean to serve them all.
		rule.severity, rule.asks = Info, "a server must refuse it unless it means to serve every web page"
	case c.Revision >= forbiddenRevision && c.Transport == evidence.HTTP:
		rule.asks, rule.broken = "a server must refuse it with 403, so that no web page can use the server", lacksStatus(http.StatusForbidden)
	}
	return rule
}

func streamableRules() []specRule {
	section := func(title string) specSection { return specSection{"Streamable HTTP, " + title, "basic/transports"} }
	isStream := func(p evidence.Probe) bool { return p.ContentType == "text/event-stream" }
	accepted := func(p evidence.Probe) bool { return p.Status == http.StatusAccepted && !p.HasBody }
	return []specRule{
		{on(evidence.CheckInitialized, evidence.CheckNotification, evidence.CheckCancelFinished, evidence.CheckCancelUnknown), Warning, section("Sending Messages"),
			"a notification must get 202 and no body, or an error status", func(p evidence.Probe) bool { return p.Status/100 == 2 && !accepted(p) }},
		{on(evidence.CheckPing, evidence.CheckList, evidence.CheckBadCursor, evidence.CheckUnknownMethod, evidence.CheckUnknownTool), Warning, section("Sending Messages"),
			"a request must get its reply as application/json or text/event-stream",
			func(p evidence.Probe) bool {
				return p.Status != 0 && !isStream(p) && p.ContentType != "application/json"
			}},
		// A server may hold back the headers of a stream until it has an event.
		{on(evidence.CheckStream), Warning, section("Listening for Messages"), "it must get an event stream or 405", func(p evidence.Probe) bool {
			return p.Fatal || p.Status != 0 && p.Status != http.StatusMethodNotAllowed && (p.Status != http.StatusOK || !isStream(p))
		}},
		{on(evidence.CheckVersionHeader), Warning, section("Protocol Version Header"), "it must get 400", lacksStatus(http.StatusBadRequest)},
		{on(evidence.CheckSessionID), Warning, section("Session Management"), "it must be visible ASCII only", defective},
		{on(evidence.CheckEndedSession), Warning, section("Session Management"), "it must get 404, which tells a client to start a new one", lacksStatus(http.StatusNotFound)},
		// A server that carries the request out does not require the id.
		{on(evidence.CheckNoSession), Info, section("Session Management"), "a server that requires the id should answer 400",
			func(p evidence.Probe) bool { return p.Status != http.StatusBadRequest && p.Reply != evidence.GotResult }},
	}
}

func modernHTTPRules() []specRule {
	section := func(title string) specSection {
		return specSection{"Streamable HTTP, " + title, "basic/transports/streamable-http"}
	}
	lacks := func(status, code int) func(evidence.Probe) bool {
		return func(p evidence.Probe) bool { return p.Status != status || p.Code != code }
	}
	return []specRule{
		{on(evidence.CheckUnknownMethod), Warning, section("Protocol Version Header"), "it must get 404 with error -32601", lacks(http.StatusNotFound, codeUnknownMethod)},
		{on(evidence.CheckUnknownVersion), Warning, section("Protocol Version Header"), "it must get 400 with error -32022", lacks(http.StatusBadRequest, codeUnknownVersion)},
		{on(evidence.CheckMissingMeta), Warning, specSection{"_meta", "basic"}, "it must get 400 with error -32602", lacks(http.StatusBadRequest, codeInvalidParams)},
		// The header names an unknown revision and differs from the body, so either error is right.
		{on(evidence.CheckVersionHeader), Warning, section("Server Validation"), "it must get 400 with error -32020 or -32022", func(p evidence.Probe) bool {
			return lacks(http.StatusBadRequest, codeHeaderMismatch)(p) && lacks(http.StatusBadRequest, codeUnknownVersion)(p)
		}},
		{on(evidence.CheckMethodHeader), Warning, section("Server Validation"), "it must get 400 with error -32020", lacks(http.StatusBadRequest, codeHeaderMismatch)},
	}
}
