// Package report words a run for the screen, for programs and for bug reports.
// Each form passes the whole result through the redactor before anything is shortened.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// formatVersion is that of the JSON. Fields may be added without raising it.
const formatVersion = 1

// genericClient stands for any client, so its title is not the name of a program.
const genericClient = evidence.GenericClient

// Result is a run with its verdicts. It is the document that --json prints.
type Result struct {
	Version int           `json:"version"`
	Doctor  string        `json:"doctor" redact:"-"`
	Host    evidence.Host `json:"host"`
	Configs []config      `json:"configs"`
	Servers []server      `json:"servers"`
	// Reopened means that the result was read from a file, so its advice is for another machine.
	Reopened bool `json:"reopened,omitempty"`
	// Cut says what a report left out to fit an issue.
	Cut []string `json:"cut,omitempty"`
	// Recordings hold the profiles of what analyze was given, and Comparison how their launches differ.
	Recordings []Recording `json:"recordings,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`
	// Tried is set by try, and Changes by --fix.
	Tried   *Tried    `json:"tried,omitempty"`
	Changes []Written `json:"changes,omitzero"`
}

type config struct {
	evidence.Config
	Findings []causes.Finding `json:"findings"`
}

type server struct {
	Name     string           `json:"name"`
	Client   string           `json:"client" redact:"-"`
	Status   causes.Status    `json:"status"`
	Stage    evidence.Stage   `json:"stage"`
	Tools    int              `json:"tools"`
	Reason   string           `json:"reason,omitempty"`
	Findings []causes.Finding `json:"findings"`
	// Brief means that a report gave only the name and status, so the case is empty.
	Brief bool `json:"brief,omitempty"`
	// Carried means that masking hid what the findings rest on, so they cannot be worked out again.
	Carried bool `json:"carried,omitempty"`
	// Case is the evidence, from which the rest can be worked out again.
	Case *evidence.Case `json:"case"`
}

// Judge classifies every case of a record.
func Judge(record evidence.Record) Result {
	result := Result{Version: formatVersion, Doctor: record.Doctor, Host: record.Host, Configs: []config{}, Servers: []server{}}
	for _, file := range record.Configs {
		result.Configs = append(result.Configs, config{file, causes.ConfigFindings(file)})
	}
	for _, c := range record.Cases {
		diagnosis := causes.Classify(c)
		result.Servers = append(result.Servers, server{Name: c.Server.Name, Client: c.Server.Rules.Client, Status: diagnosis.Status,
			Stage: diagnosis.Stage, Tools: c.Trace.Tools.Count, Reason: c.Server.Skip, Findings: diagnosis.Findings, Case: c})
	}
	return result
}

func isError(f causes.Finding) bool { return f.Severity == causes.Error }

// Failed reports whether any config or server fails.
func (r Result) Failed() bool {
	return slices.ContainsFunc(r.Configs, func(c config) bool { return slices.ContainsFunc(c.Findings, isError) }) ||
		slices.ContainsFunc(r.Servers, func(s server) bool { return s.Status == causes.Failed })
}

// Works reports whether every server has listed its tools, and none fails.
func (r Result) Works() bool {
	return !slices.ContainsFunc(r.Servers, func(s server) bool { return s.Stage != evidence.StageReady || s.Status == causes.Failed })
}

// Hindered reports whether the doctor was kept from judging a server.
func (r Result) Hindered() bool {
	return slices.ContainsFunc(r.Servers, func(s server) bool { return causes.Hindered(s.Findings) })
}

// serversOf lists the servers that came from one config.
func (r Result) serversOf(file config) []server {
	return slices.DeleteFunc(slices.Clone(r.Servers), func(s server) bool { return s.Case.Config != file.Path || s.Client != file.Client })
}

// JSON writes the result for programs.
func (r Result) JSON(w io.Writer, secrets *redact.Redactor) error {
	if r.Reopened { // it has been shared already, and stays whole
		return writeJSON(w, r.redacted(secrets))
	}
	return writeJSON(w, r.shared(secrets))
}

func writeJSON[T any](w io.Writer, document T) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := w.Write(escapeControls(encoded.Bytes()))
	return err
}

// escapeControls also escapes the characters that JSON allows in strings but a terminal would obey.
func escapeControls(encoded []byte) []byte {
	safe := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = append(safe, string(r)...)
		}
	}
	return safe
}
