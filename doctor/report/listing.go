package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/fixes"
	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/redact"
)

// Listing is what list and tools print.
type Listing struct {
	Version int      `json:"version"`
	Servers []Listed `json:"servers"`
	// Faulty are the files that their client cannot use, and whose entries may be missing.
	Faulty []string `json:"faultyConfigs,omitempty"`
}

// Listed is one entry. Its fields and tools come masked. Tools is nil unless they were listed.
type Listed struct {
	Name        string        `json:"name" redact:"-"`
	Client      string        `json:"client" redact:"-"`
	ClientTitle string        `json:"-" redact:"-"`
	Config      string        `json:"config,omitempty"`
	Skipped     string        `json:"skipped,omitempty"`
	Fields      []fixes.Field `json:"fields,omitempty" redact:"-"`
	Tools       []causes.Tool `json:"tools,omitzero" redact:"-"`
}

// ReadBaseline takes the output of tools --json, also as PowerShell saves it.
func ReadBaseline(data []byte) (l Listing, err error) {
	err = json.Unmarshal([]byte(strings.TrimPrefix(charset.Decode(data), "\ufeff")), &l)
	if err != nil || !slices.ContainsFunc(l.Servers, func(s Listed) bool { return s.Tools != nil }) {
		return l, errors.New("it is not the output of mcp-doctor tools --json for a server that works")
	}
	return l, nil
}

func (l Listing) redacted(secrets *redact.Redactor) Listing {
	l = redact.Value(secrets, l)
	l.Version, l.Servers = formatVersion, append([]Listed{}, l.Servers...)
	for i := range l.Servers {
		l.Servers[i].Name = secrets.Name(l.Servers[i].Name)
	}
	return l
}

// JSON writes the listing for programs.
func (l Listing) JSON(w io.Writer, secrets *redact.Redactor) error {
	return writeJSON(w, l.redacted(secrets))
}

// Screen writes the listing for a person.
func (l Listing) Screen(w io.Writer, secrets *redact.Redactor, style Style) error {
	p, heading := &page{Style: style}, ""
	l = l.redacted(secrets.OnScreen())
	for _, s := range l.Servers {
		if next := p.paint(color.Bold, s.ClientTitle) + " (--client " + s.Client + ") " + p.tilde(" "+inert(s.Config)); next != heading {
			heading = next
			p.blank()
			p.line(0, "%s", heading)
		}
		p.blank()
		p.line(2, "%s", p.paint(color.Bold, inert(s.Name)))
		p.row(4, "skipped", inert(s.Skipped))
		width := labelWidth
		for _, field := range s.Fields {
			width = max(width, min(len(field.Name), 32))
		}
		for _, field := range s.Fields {
			p.line(4, "%-*s  %s", width, inert(field.Name), spelt(field.Value))
		}
		for _, tool := range s.Tools {
			p.tool(tool)
		}
		if s.Tools != nil && len(s.Tools) == 0 {
			p.line(4, "it has no tools")
		}
	}
	for _, path := range l.Faulty {
		p.blank()
		p.prose(0, "The client cannot use "+inert(path)+" as written; a check says why.")
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// spelt puts quotes around a value whose ends or line breaks would not show.
func spelt(value string) string {
	if value == "" || strings.TrimSpace(value) != value || inert(value) != value {
		return strconv.Quote(value)
	}
	return value
}

func (p *page) tool(tool causes.Tool) {
	compact := func(raw json.RawMessage) string { return inert(strings.Join(strings.Fields(string(raw)), " ")) }
	p.blank()
	p.hanging("    "+p.paint(color.Bold, inert(tool.Name))+"  ", 6, inert(cmp.Or(tool.Description, tool.Title)))
	p.row(6, "input", compact(tool.InputSchema))
	p.row(6, "output", compact(tool.OutputSchema))
	p.row(6, "hints", compact(tool.Annotations))
}
