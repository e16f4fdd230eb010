package report

import (
	"io"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

type briefConfig struct {
	Path     string           `json:"path"`
	Client   string           `json:"client"`
	Findings []causes.Finding `json:"findings"`
}

type briefServer struct {
	Name     string           `json:"name"`
	Client   string           `json:"client"`
	Config   string           `json:"config,omitempty"`
	Status   causes.Status    `json:"status"`
	Stage    evidence.Stage   `json:"stage"`
	Tools    int              `json:"tools"`
	Reason   string           `json:"reason,omitempty"`
	Findings []causes.Finding `json:"findings"`
}

// BriefJSON writes the verdicts without the cases and the host, so it cannot be reopened.
func (r Result) BriefJSON(w io.Writer, secrets *redact.Redactor) error {
	r = r.shared(secrets)
	brief := struct {
		Version int           `json:"version"`
		Doctor  string        `json:"doctor"`
		Configs []briefConfig `json:"configs"`
		Servers []briefServer `json:"servers"`
		Tried   *Tried        `json:"tried,omitempty"`
		Changes []Written     `json:"changes,omitzero"`
	}{r.Version, r.Doctor, []briefConfig{}, []briefServer{}, r.Tried, r.Changes}
	for _, file := range r.Configs {
		brief.Configs = append(brief.Configs, briefConfig{file.Path, file.Client, file.Findings})
	}
	for _, s := range r.Servers {
		brief.Servers = append(brief.Servers, briefServer{s.Name, s.Client, s.Case.Config, s.Status, s.Stage, s.Tools, s.Reason, s.Findings})
	}
	return writeJSON(w, brief)
}
