package doctor

import (
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
)

// maxCallWait bounds the wait for a call under a client that would wait longer.
const maxCallWait = 10 * time.Minute

// callTimeout is the client's own limit and a little more, so that a reply which just misses it is still seen.
func (d *Doctor) callTimeout(rules evidence.CallRules) time.Duration {
	if d.options.CallTimeout > 0 {
		return d.options.CallTimeout
	}
	return max(d.options.Timeout, min(rules.Limit.Duration()+5*time.Second, maxCallWait))
}

// noteCalls remembers a call that may have had effects.
func (h *history) noteCalls(trace evidence.Trace) {
	if at := slices.IndexFunc(trace.Calls, func(c evidence.Call) bool { return c.Requested && !c.ReadOnly }); at >= 0 {
		h.called = trace.Calls[at].Tool
	}
}
