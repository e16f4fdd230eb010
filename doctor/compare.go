package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
)

const notFound = "(not found)"

// side is one of two launches that are compared. Its variables are masked.
type side struct {
	name         string
	env          environ.Env
	dir, program string
	argv         []string
	runtime      evidence.Runtime
	// recording is nil for the terminal.
	recording *recording.Recording
}

func compare(a, b side) *report.Comparison {
	c := &report.Comparison{A: a.name, B: b.name, Differences: []report.Difference{}}
	add := func(what, a, b string) {
		if a != b {
			c.Differences = append(c.Differences, report.Difference{What: what, A: a, B: b})
		}
	}
	both := func(what string, describe func(side) string) { add(what, describe(a), describe(b)) }
	both("system", func(s side) string { return s.env.OS })
	if b.recording != nil {
		both("client", func(s side) string { return s.recording.Client })
		both("parent", side.parent)
		both("protocol", side.protocol)
		both("outcome", side.outcome)
		both("command", func(s side) string { return launchers.Quote(s.env.OS, s.argv...) })
	}
	both("program", func(s side) string { return s.program })
	if a.runtime.Path != b.runtime.Path || a.runtime.Version != "" && b.runtime.Version != "" {
		both("runtime", side.describeRuntime)
	}
	both("folder", func(s side) string { return s.dir })

	pathA, pathB := a.env.Path(), b.env.Path()
	onlyA, onlyB := missingFrom(pathB, pathA), missingFrom(pathA, pathB)
	if len(onlyA)+len(onlyB) > 0 {
		add("folders that only one PATH has", a.env.JoinPath(onlyA...), b.env.JoinPath(onlyB...))
	} else {
		add("order of PATH", a.env.JoinPath(pathA...), b.env.JoinPath(pathB...))
	}

	varsA, varsB := a.variables(), b.variables()
	namesA, namesB := slices.Sorted(maps.Keys(varsA)), slices.Sorted(maps.Keys(varsB))
	c.OnlyA, c.OnlyB = missingFrom(namesB, namesA), missingFrom(namesA, namesB)
	for _, name := range namesA {
		valueA := varsA[name]
		switch valueB, shared := varsB[name]; {
		case !shared:
		case valueA == redact.Unshown || valueB == redact.Unshown:
			c.Masked = append(c.Masked, name)
		case redact.HasMask(valueA) && redact.HasMask(valueB) && flaws(valueA) == flaws(valueB):
			c.Masked = append(c.Masked, name)
		case b.recording == nil && (redact.HasMask(valueA) || redact.HasMask(valueB)):
			c.Masked = append(c.Masked, name) // the terminal's value may be the very secret that the recording hides
		default:
			add("$"+name, valueA, valueB)
		}
	}
	return c
}

// flaws is what a mask says is wrong with its value.
func flaws(masked string) [2]bool {
	return [2]bool{strings.Contains(masked, ":placeholder"), strings.Contains(masked, ":stray-whitespace")}
}

func missingFrom(list, items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(list, item) })
}

// variables leaves out PATH, which is compared by its folders, and what every shell sets for itself.
func (s side) variables() map[string]string {
	variables := map[string]string{}
	for _, pair := range s.env.Without("PATH", "PWD", "OLDPWD", "SHLVL", "_").Vars {
		name, value := environ.Split(pair)
		if s.env.OS == "windows" {
			name = strings.ToUpper(name)
		}
		if !strings.HasPrefix(name, "=") {
			variables[name] = value
		}
	}
	return variables
}

func (s side) describeRuntime() string {
	if s.runtime.Name == "" {
		return ""
	}
	return strings.Join(strings.Fields(s.runtime.Name+" "+s.runtime.Version), " ") + "  " + cmp.Or(s.runtime.Path, notFound)
}

func (s side) parent() string {
	if parents := s.recording.Host.Parents; len(parents) > 0 {
		return parents[0].Name
	}
	return ""
}

func (s side) protocol() string {
	trace := s.recording.Trace
	var parts []string
	if trace.Probed {
		parts = append(parts, "opened with server/discover")
	}
	if trace.Offered != "" {
		parts = append(parts, "offered "+trace.Offered)
	}
	if trace.Hello != nil {
		parts = append(parts, "the server chose "+trace.Hello.Protocol)
	}
	return strings.Join(parts, ", ")
}

func (s side) outcome() string {
	trace := s.recording.Trace
	if trace.End == evidence.EndReady {
		return fmt.Sprintf("ready, tools listed: %d", trace.Tools.Count)
	}
	return fmt.Sprintf("stopped at %s (%s)", trace.Stage, cmp.Or(string(trace.End), "still running"))
}
