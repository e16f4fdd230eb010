package probes

import (
	"cmp"
	"slices"

	"mcp-doctor/internal/evidence"
)

// Runtime finds the one runtime that a launch runs on. Its name is empty if that is not known.
func (p *Prober) Runtime(launch evidence.Launch) evidence.Runtime {
	facts := p.Facts(evidence.Server{}, launch, evidence.Trace{}, "", Quick)
	if facts.Stdio == nil || !slices.Contains([]string{"node", "python", "bun", "deno"}, facts.Stdio.Runtime) {
		return evidence.Runtime{}
	}
	s, name := subjectOf(launch), facts.Stdio.Runtime
	if s.Installs() && name == "python" {
		name = "uv" // it brings a Python of its own choice
	}
	if path := runtimePath(s, cmp.Or(facts.Inner, facts.Command), name); path != "" {
		return p.version(name, path, s)
	}
	return evidence.Runtime{Name: name}
}
