package doctor

import (
	"os"
	"slices"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
)

// history is what a subject has in common with its trials.
type history struct {
	// command is the server's, as its entry first gave it.
	command  string
	launches []evidence.Attempt
	trials   int
	// answers are the user's, by question.
	answers map[string]bool
	// called names a tool that was called and may have had effects.
	called string
	// refusals counts the launches whose credentials were refused.
	refusals int
	budget   budget
	scratch  string

	shared *sharedLaunches
	// repeats counts how often each launch has been asked for.
	repeats map[string]int
}

// sharedLaunches holds the launches of one command, so that each client that has it need not start it anew.
// The entries of one command take turns, so it needs no lock.
type sharedLaunches struct{ made map[string][]madeLaunch }

type madeLaunch struct {
	evidence.Case
	script mcpclient.Script
}

// serves reports whether a client with this script would have seen the same. Two habits show only with some servers.
func (m madeLaunch) serves(script mcpclient.Script) bool {
	hello := m.Trace.Hello
	if hello == nil {
		return true
	}
	hasLists := slices.Contains(hello.Capabilities, "resources") || slices.Contains(hello.Capabilities, "prompts")
	return (!hasLists || slices.Equal(m.script.Unasked, script.Unasked) && m.script.AwaitsLists == script.AwaitsLists) &&
		(m.script.AnyRevision == script.AnyRevision || hello.Modern || transcript.Accepts(script.Offers, hello.Protocol))
}

func (s *sharedLaunches) launch(identity string, script mcpclient.Script, repeat int) *evidence.Case {
	fitting := slices.DeleteFunc(slices.Clone(s.made[identity]), func(m madeLaunch) bool { return !m.serves(script) })
	if repeat < len(fitting) {
		return &fitting[repeat].Case
	}
	return nil
}

// refused finds a launch of the same entry, perhaps for another client, whose credentials were refused.
func (s *sharedLaunches) refused(c *evidence.Case) *evidence.Case {
	given := func(c *evidence.Case) []string {
		secrets := slices.DeleteFunc(slices.Clone(c.Launch.Env), func(pair string) bool {
			name, _ := environ.Split(pair)
			return !redact.SecretName(name)
		})
		return slices.Concat(c.Launch.Argv, c.Server.Env, c.Launch.Headers, slices.Sorted(slices.Values(secrets)))
	}
	for _, launches := range s.made {
		for _, m := range launches {
			if causes.CredentialsRefused(&m.Case) && slices.Equal(given(&m.Case), given(c)) {
				return &m.Case
			}
		}
	}
	return nil
}

// onlyTimedOut reports whether the command has been waited out, and has never answered.
func (s *sharedLaunches) onlyTimedOut() bool {
	timedOut := false
	for _, launches := range s.made {
		for _, m := range launches {
			if m.Trace.Hello != nil || m.Trace.Activity != nil && m.Trace.Activity.State == evidence.Installing {
				return false
			}
			timedOut = timedOut || m.Trace.End == evidence.EndTimeout
		}
	}
	return timedOut
}

func (s *sharedLaunches) remember(identity string, script mcpclient.Script, c *evidence.Case) {
	if s.made == nil {
		s.made = map[string][]madeLaunch{}
	}
	s.made[identity] = append(s.made[identity], madeLaunch{*c, script})
}

// begin forgets earlier launches, which a repair has put out of date.
func (h *history) begin(shared *sharedLaunches) {
	h.shared, h.repeats, h.trials, h.budget.spent = shared, map[string]int{}, 0, 0
}

func (h *history) scratchFolder() (path string, err error) {
	if h.scratch == "" {
		if h.scratch, err = os.MkdirTemp("", "mcp-doctor-trial-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(h.scratch, "")
}

func (h *history) cleanUp() {
	if h.scratch != "" {
		_ = os.RemoveAll(h.scratch)
		h.scratch = ""
	}
}

// budget is the time for one server's launches.
type budget struct {
	// limit is for all of them. Where launches end by themselves, a search may go on up to searchLimit.
	limit, searchLimit time.Duration
	spent              time.Duration
}

func (b budget) left() time.Duration { return b.limit - b.spent }

func (b budget) allowsSearch() bool { return b.spent < max(b.limit, b.searchLimit) }
