package transcript

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/wire"
)

const (
	// DefaultSlow is the time over which a request is slow.
	DefaultSlow = wire.Span(5 * time.Second)

	stormFailures = 3
	stormWindow   = wire.Span(10 * time.Second)
	// maxOpen bounds the requests that are awaited at once, and maxCancelled those whose late reply is expected.
	maxOpen      = 10000
	maxCancelled = 2000
	// requestTimeout is the error code of the TypeScript SDK, which its servers and mcp-remote give other errors too.
	requestTimeout = -32001
)

// Settings are what the flags depend on besides the traffic.
type Settings struct {
	Slow wire.Span `json:"slowMs"`
	// Installs means that a launcher may first have to install the server, which makes no request slow.
	Installs bool `json:"installs,omitempty"`
}

type key struct {
	from wire.Side
	id   wire.ID
}

type request struct {
	key
	method, tool string
	at           wire.Span
	// waited is the tracker's count of time spent on people when the request was made.
	waited wire.Span
}

// Tracker matches replies to requests, flags what went wrong and sums a run up as a profile. It is not safe for concurrent use.
type Tracker struct {
	settings Settings
	raise    func(Alert)
	open     map[key]request
	// cancelled has two generations, so that the oldest are forgotten.
	cancelled [2]map[key]request
	// owed counts the client's open requests that are due a prompt reply.
	owed int
	// asking counts open questions to a person or model, since askedAt. waited is the total before that.
	asking          int
	askedAt, waited wire.Span
	// heardAt is when the server first wrote a message.
	heardAt wire.Span
	heard   bool
	// fellBack means that the client has gone on from server/discover to initialize.
	fellBack bool
	// refusal is the error for server/discover, which is no fault if the client has another way to begin.
	refusal *Alert
	tally
}

// NewTracker returns a tracker that hands each flag to raise.
func NewTracker(settings Settings, raise func(Alert)) *Tracker {
	t := &Tracker{settings: settings, open: map[key]request{}, cancelled: [2]map[key]request{{}, {}}, tally: newTally()}
	t.raise = func(alert Alert) {
		t.profile.Flags[alert.Flag]++
		raise(alert)
	}
	return t
}

func asksPerson(method string) bool {
	return method == "elicitation/create" || method == "sampling/createMessage"
}

// patient methods stay open for as long as they like.
func patient(method string) bool {
	return asksPerson(method) || method == "subscriptions/listen" || method == "tasks/result"
}

// mayAsk methods can lead the server to ask a person.
func mayAsk(method string) bool {
	return method == CallTool || method == "prompts/get" || method == "resources/read"
}

// Owed counts the client's requests that are still due a reply.
func (t *Tracker) Owed() int { return t.owed }

// IsOpen reports whether the client awaits a reply with this id.
func (t *Tracker) IsOpen(id wire.ID) bool {
	_, open := t.open[key{wire.Client, id}]
	return open
}

// Take follows the next event. A reply gets its request's method and tool, and the time since that request.
func (t *Tracker) Take(e *wire.Event) {
	switch {
	case e.Type == wire.Said:
		e.Took = cmp.Or(t.match(e.At, e.From, &e.Message), e.Took)
	case e.Type == wire.Text && e.From == wire.Server:
		t.raise(Alert{Flag: Noise, At: e.At, Subject: "stdout", Detail: fmt.Sprintf("a line of %d bytes is not JSON-RPC", e.Size)})
	case e.Type == wire.Gap: // the replies may have passed unseen
		t.forget(e.At)
	}
}

func (t *Tracker) match(at wire.Span, from wire.Side, m *wire.Message) (took wire.Span) {
	if from == wire.Server && !t.heard {
		t.heard, t.heardAt = true, at
	}
	switch m.Kind {
	case wire.Request:
		t.ask(request{key{from, m.ID}, m.Method, m.Tool, at, t.waitedBy(at)})
	case wire.Notification:
		if m.Cancels != "" {
			t.cancel(at, from, m)
		}
	default:
		took = t.reply(at, from, m)
	}
	t.count(from, m)
	return took
}

func (t *Tracker) ask(r request) {
	if t.fellBack = t.fellBack || r.method == Initialize; r.method == Initialize || r.method == Discover {
		t.refusal = nil
	}
	if r.method == CallTool {
		t.called(r.tool)
	}
	if earlier, reused := t.open[r.key]; reused {
		t.settle(r.at, earlier)
	} else if len(t.open) == maxOpen {
		t.profile.Untracked++
		return
	}
	t.open[r.key] = r
	if asksPerson(r.method) {
		if t.asking++; t.asking == 1 {
			t.askedAt = r.at
		}
	} else if r.from == wire.Client && !patient(r.method) {
		t.owed++
	}
}

func (t *Tracker) settle(at wire.Span, r request) {
	delete(t.open, r.key)
	if asksPerson(r.method) {
		if t.asking--; t.asking == 0 {
			t.waited += at - t.askedAt
		}
	} else if r.from == wire.Client && !patient(r.method) {
		t.owed--
	}
}

func (t *Tracker) waitedBy(at wire.Span) wire.Span {
	if t.asking > 0 {
		return t.waited + at - t.askedAt
	}
	return t.waited
}

// worked is a request's age, less the time that was not the server's.
func (t *Tracker) worked(at wire.Span, r request) wire.Span {
	began := r.at
	if t.settings.Installs && t.heard {
		began = max(began, t.heardAt)
	}
	if mayAsk(r.method) {
		began += t.waitedBy(at) - r.waited
	}
	return max(at-began, 0)
}

func (t *Tracker) cancel(at wire.Span, from wire.Side, m *wire.Message) {
	r, ok := t.open[key{from, m.Cancels}]
	if !ok { // a server ends a subscription by the client's id
		if r, ok = t.open[key{from.Other(), m.Cancels}]; !ok || r.method != "subscriptions/listen" {
			return
		}
	}
	t.settle(at, r)
	if len(t.cancelled[0]) == maxCancelled {
		t.cancelled = [2]map[key]request{{}, t.cancelled[0]}
	}
	t.cancelled[0][r.key], m.Tool = r, r.tool
	if patient(r.method) {
		return
	}
	t.profile.Cancelled++
	if !timedOut(m.Reason, at-r.at) {
		return
	}
	t.profile.Timeouts++
	t.flag(Slow, at, r, fmt.Sprintf("the %s gave up after %s", from, at-r.at))
	if r.method != CallTool {
		return
	}
	if tool := t.tool(r.tool); tool.name == r.tool {
		t.failure(at, r, tool)
	}
}

// timedOut tells a cancellation for a time-out from one by the user. Without a reason, the shortest usual limit decides.
func timedOut(reason string, after wire.Span) bool {
	reason = strings.ToLower(reason)
	return strings.Contains(reason, "timed out") || strings.Contains(reason, "timeout") || strings.Contains(reason, "deadline") || reason == "" && after >= hungAfter
}

func (t *Tracker) reply(at wire.Span, from wire.Side, m *wire.Message) (took wire.Span) {
	// The official SDKs take "1" for 1.
	if number := wire.ID(strings.Trim(string(m.ID), `"`)); from == wire.Server && number != m.ID && !t.IsOpen(m.ID) && t.IsOpen(number) {
		m.ID = number
	}
	asked := key{from.Other(), m.ID}
	r, ok := t.open[asked]
	if !ok {
		for _, generation := range t.cancelled {
			if r, late := generation[asked]; late {
				delete(generation, asked)
				m.Method, m.Tool = r.method, r.tool
				return at - r.at
			}
		}
		if m.Kind != wire.Error {
			return 0
		} else if probe, only := t.onlyProbe(); only && from == wire.Server { // some refuse it without its id
			t.settle(at, probe)
			t.refused(at, probe, m)
		} else {
			t.raise(Alert{Errored, at, "(no request)", m.ID, describeError(from, m)})
		}
		return 0
	}
	m.Method, m.Tool = r.method, r.tool
	worked := t.worked(at, r)
	t.settle(at, r)
	failed := m.Kind == wire.Error || r.method == CallTool && m.IsError && !m.InputRequired
	if m.Kind == wire.Error && r.method == Discover && from == wire.Server {
		t.refused(at, r, m)
	} else if m.Kind == wire.Error {
		t.flag(Errored, at, r, describeError(from, m))
		if m.Code == requestTimeout && timedOut(m.Reason, at-r.at) {
			t.profile.Timeouts++
		}
	} else if failed {
		t.flag(SilentFail, at, r, cmp.Or(m.Reason, "the result has isError: true"))
	}
	if worked > t.settings.Slow && !patient(r.method) {
		t.flag(Slow, at, r, fmt.Sprintf("took %s, which is over %s", worked, t.settings.Slow))
	}
	if r.method == CallTool {
		if tool := t.tallyAnswer(r.tool, worked, failed); failed && tool.name == r.tool {
			t.failure(at, r, tool)
		}
	}
	return at - r.at
}

// onlyProbe finds a server/discover beside which no request is open.
func (t *Tracker) onlyProbe() (probe request, only bool) {
	for _, r := range t.open {
		return r, len(t.open) == 1 && r.from == wire.Client && r.method == Discover
	}
	return probe, false
}

// refused holds the flag back, since this is how a client learns to fall back to initialize or another revision.
func (t *Tracker) refused(at wire.Span, probe request, m *wire.Message) {
	if !t.fellBack {
		t.refusal = &Alert{Errored, at, Discover, probe.id, describeError(wire.Server, m)}
	}
}

func describeError(from wire.Side, m *wire.Message) string {
	return strings.TrimSpace(fmt.Sprintf("the %s answered with error %d: %s", from, m.Code, m.Reason))
}

func (t *Tracker) failure(at wire.Span, r request, tool *toolTally) {
	// Time-outs lie far apart even when each call follows the last at once.
	last := len(tool.failures) - 1
	if follows := last >= 0 && at-r.at > stormWindow && r.at >= tool.failures[last] && r.at-tool.failures[last] <= stormWindow; !follows {
		tool.failures = slices.DeleteFunc(tool.failures, func(earlier wire.Span) bool { return at-earlier > stormWindow })
	}
	tool.failures = append(tool.failures, at)
	if len(tool.failures) == stormFailures {
		t.flag(RetryStorm, at, r, fmt.Sprintf("failed %d times in %s", stormFailures, at-tool.failures[0]))
		tool.failures = tool.failures[:0]
	}
}

func (t *Tracker) flag(flag Flag, at wire.Span, r request, detail string) {
	t.raise(Alert{flag, at, cmp.Or(r.tool, r.method), r.id, detail})
}

func (t *Tracker) forget(at wire.Span) {
	for _, r := range t.open {
		t.settle(at, r)
	}
}

// Close flags the requests that are still open, and a refused server/discover that the client did not get past.
func (t *Tracker) Close(at wire.Span) {
	if t.refusal != nil {
		t.raise(*t.refusal)
		t.refusal = nil
	}
	open := slices.SortedFunc(maps.Values(t.open), func(a, b request) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.id, b.id)) })
	for _, r := range open {
		if patient(r.method) || t.asking > 0 && mayAsk(r.method) || t.fellBack && r.method == Discover {
			continue
		}
		t.flag(Unanswered, at, r, fmt.Sprintf("the %s had not answered after %s", r.from.Other(), at-r.at))
		if t.worked(at, r) > t.settings.Slow {
			t.profile.Timeouts++
		}
	}
	t.forget(at)
}
