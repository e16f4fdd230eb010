package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

func stoppedProbing(in *inquiry) *Finding {
	c := in.Conformance
	if c == nil || c.Stopped == "" {
		return nil
	}
	return conformanceIncomplete.finding(observed, "the conformance check stopped after %s: %s", count(len(c.Probes), "probe"), c.Stopped).
		as(Warning).help("remove that reason, and run the check again")
}

// IsBreach reports whether a finding is a departure from the specification that --conformance found.
func IsBreach(f Finding) bool { return f.Code == specViolation || f.Code == specDeviation }

// breaches gives one finding for each rule that a probe of --conformance broke. A probe counts under its first only.
func breaches(in *inquiry) (findings []Finding) {
	c := in.Conformance
	if c == nil {
		return nil
	}
	rules := specRules(c, in.Trace)
	broken := make([][]string, len(rules))
	for _, probe := range c.Probes {
		at := slices.IndexFunc(rules, func(r specRule) bool { return slices.Contains(r.checks, probe.Check) && r.broken(probe) })
		if at >= 0 {
			broken[at] = append(broken[at], sent(probe)+" "+outcome(probe))
		}
	}
	for i, rule := range rules {
		if len(broken[i]) == 0 {
			continue
		}
		cause := specViolation
		if rule.severity == Info {
			cause = specDeviation
		}
		f := cause.finding(observed, "%s, but %s (%s, %s)", broken[i][0], rule.asks, c.Revision, rule.section.title).as(rule.severity).
			with("also", broken[i][1:]...).help("see https://modelcontextprotocol.io/specification/%s/%s", c.Revision, rule.section.page)
		findings = append(findings, *f.decidedBy("conformance"))
	}
	return findings
}

// sent words a probe as the subject of a sentence.
func sent(p evidence.Probe) string {
	if p.Check == evidence.CheckList && p.Pages > 1 {
		return fmt.Sprintf("page %d of %s", p.Pages, p.Method)
	}
	return cmp.Or(map[evidence.Check]string{
		evidence.CheckInitialized:    "notifications/initialized",
		evidence.CheckDiscover:       "server/discover",
		evidence.CheckList:           p.Method,
		evidence.CheckBadCursor:      p.Method + " with a made-up cursor",
		evidence.CheckStringID:       "a request with a string as its id",
		evidence.CheckZeroID:         "a request with the id 0",
		evidence.CheckUnknownMethod:  "an unknown method",
		evidence.CheckUnknownTool:    "a call of an unknown tool",
		evidence.CheckNotification:   "an unknown notification",
		evidence.CheckCancelUnknown:  "cancelling an unknown request",
		evidence.CheckCancelFinished: "cancelling a request that had its reply",
		evidence.CheckSideBySide:     "sending requests side by side",
		evidence.CheckBatch:          "a batch of two requests",
		evidence.CheckMalformed:      "a message that is not JSON",
		evidence.CheckUnknownVersion: "asking for a revision that does not exist",
		evidence.CheckMissingMeta:    "a request without clientCapabilities in its _meta",
		evidence.CheckOrigin:         "a request from a foreign Origin",
		evidence.CheckStream:         "a GET",
		evidence.CheckVersionHeader:  "a wrong MCP-Protocol-Version header",
		evidence.CheckMethodHeader:   "a request without Mcp-Method",
		evidence.CheckSessionID:      "the session's id",
		evidence.CheckNoSession:      "a request without its session's id",
		evidence.CheckEndedSession:   "a request in a session that was deleted",
	}[p.Check], string(p.Check))
}

// outcome words what came of a probe, to follow sent.
func outcome(p evidence.Probe) string {
	switch {
	case p.Exit != nil:
		return "made the server end with " + p.Exit.String()
	case p.Fatal:
		return "made the server stop answering"
	case p.Check == evidence.CheckSessionID:
		return p.Defect
	case p.Endless:
		return "gave the cursor of an earlier page, so the list never ends"
	case p.Overlaps && p.Reply == evidence.GotResult && p.Defect == "":
		return "ended a list that has an item on two pages"
	}
	var got []string
	if p.Status != 0 {
		status := fmt.Sprint("HTTP ", p.Status)
		if p.ContentType != "" && p.Reply == "" && (p.HasBody || p.Check == evidence.CheckStream) {
			status += " (" + p.ContentType + ")"
		} else if p.HasBody && p.Reply == "" {
			status += " with a body"
		}
		got = append(got, status)
	}
	if reply := replyIn(p); reply != "" {
		got = append(got, reply)
	}
	return "got " + strings.Join(got, " and ")
}

func replyIn(p evidence.Probe) string {
	reply := map[evidence.ReplyKind]string{evidence.GotResult: "a result", evidence.GotToolError: "a result with isError",
		evidence.GotError: fmt.Sprint("error ", p.Code)}[p.Reply]
	switch {
	case p.Repeated > 0:
		return "more than one reply to a request"
	case p.Unanswered > 0 && (p.Check == evidence.CheckSideBySide || p.Check == evidence.CheckBatch):
		return "no reply to " + count(p.Unanswered, "request")
	case reply == "" && p.Stray != "" && p.Code != 0:
		return fmt.Sprintf("error %d with the id %s", p.Code, p.Stray)
	case reply == "" && p.Stray != "":
		return "a reply with the id " + p.Stray
	case reply == "" && (p.Status == 0 || p.Unanswered > 0):
		return "no reply"
	case p.Version != "":
		return "the revision " + p.Version
	case p.Defect != "" && p.Reply == evidence.GotError:
		return reply + " that " + p.Defect
	case p.Defect != "":
		return "a reply that " + p.Defect
	}
	return reply
}
