package report

import (
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/redact"
)

// fewVariables that only the recorded launch has are most likely its entry's own.
const fewVariables = 3

// bearingOn keeps, of the variables that are only named, those that can explain the verdicts.
// A terminal always has dozens that a client lacks.
func (c Comparison) bearingOn(servers []server) *Comparison {
	var said []string
	failed := 0
	for _, s := range servers {
		if s.Status == causes.Failed {
			failed++
			said = append(said, s.Case.Trace.Stderr...)
		}
		for _, f := range s.Findings {
			said = append(said, f.Subject.Variables...)
		}
	}
	named := strings.FieldsFunc(strings.Join(said, " "), func(c rune) bool { return c != '_' && (c < 'A' || c > 'Z') && (c < '0' || c > '9') })
	// Two recordings of one client differ in little, and the user has asked what.
	isBeside := func(name string) bool {
		mayExplain := failed > 0 && (redact.SecretName(name) || redact.BearsOnLaunch(name) && !describesSession(name))
		return !mayExplain && !slices.Contains(named, name) && (len(servers) == 1 || describesSession(name))
	}
	all := len(c.OnlyA) + len(c.OnlyB)
	if len(c.OnlyA) > fewVariables {
		c.OnlyA = slices.DeleteFunc(slices.Clone(c.OnlyA), isBeside)
	}
	c.OnlyB = slices.DeleteFunc(slices.Clone(c.OnlyB), isBeside)
	c.Masked = slices.DeleteFunc(slices.Clone(c.Masked), isBeside)
	c.others = all - len(c.OnlyA) - len(c.OnlyB)
	return &c
}

// describesSession reports whether a variable belongs to a terminal, desktop or version manager rather than to a server.
func describesSession(name string) bool {
	return slices.ContainsFunc(strings.Fields("TERM COLORTERM SHELL LANG LC_ XDG_ SSH_ DBUS_ TMUX LS_COLORS NVM_ FNM_ TMPDIR CI"), func(start string) bool {
		return strings.HasPrefix(name, start)
	})
}
