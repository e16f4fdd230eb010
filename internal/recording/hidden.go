package recording

import (
	"slices"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/redact"
)

// Hidden lists the parts of a header that masking has changed, so that nobody takes their text for the real one.
type Hidden struct {
	// Variables and Empty name those of the launch, and References those of the entry.
	Variables  []string `json:"variables,omitempty"`
	Empty      []string `json:"empty,omitempty"`
	References []string `json:"references,omitempty"`
	// Args are indexes into the command.
	Args []int `json:"args,omitempty"`
	Dir  bool  `json:"dir,omitempty"`
}

// Masked gives the header as it is saved.
func (h Header) Masked(secrets *redact.Redactor) Header {
	masked := redact.Value(secrets, h)
	masked.Launch.Env = redact.Inherited(masked.Launch.Env, func(name string) bool { return h.Entry != nil && slices.Contains(h.Entry.Sets, name) })
	masked.Hidden = masked.hidden(h)
	return masked
}

// hidden compares a masked header with the real one.
func (h Header) hidden(real Header) *Hidden {
	hidden := &Hidden{Dir: h.Launch.Dir != real.Launch.Dir || h.Entry != nil && h.Entry.Cwd != real.Entry.Cwd}
	for i, word := range h.Launch.Argv {
		if word != real.Launch.Argv[i] {
			hidden.Args = append(hidden.Args, i)
		}
	}
	for i, pair := range h.Launch.Env {
		name, _ := environ.Split(pair)
		if real.Launch.Env[i] == name+"=" {
			hidden.Empty = append(hidden.Empty, name)
		} else if real.Launch.Env[i] != pair {
			hidden.Variables = append(hidden.Variables, name)
		}
	}
	for i := 0; h.Entry != nil && i < len(h.Entry.References); i++ {
		if name, _ := environ.Split(h.Entry.References[i]); h.Entry.References[i] != real.Entry.References[i] {
			hidden.References = append(hidden.References, name)
		}
	}
	return hidden
}

// migrateHidden is for the first release's headers, in which only the masks themselves show what is hidden.
func (h *Header) migrateHidden() {
	differing := func(texts []string) (other []string) {
		for _, text := range texts {
			if name, value := environ.Split(text); value == "[empty]" {
				text = name + "="
			} else if redact.HasMask(text) || value == "[only-whitespace]" || text == "[empty]" {
				text = ""
			}
			other = append(other, text)
		}
		return other
	}
	real := *h
	real.Launch.Argv, real.Launch.Env, real.Launch.Dir = differing(h.Launch.Argv), differing(h.Launch.Env), differing([]string{h.Launch.Dir})[0]
	if h.Entry != nil {
		real.Entry = &Entry{References: differing(h.Entry.References), Cwd: differing([]string{h.Entry.Cwd})[0]}
	}
	h.Hidden = h.hidden(real)
}
