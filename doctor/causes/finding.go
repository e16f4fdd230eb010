package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
)

// Finding is one fault: what it is, what shows it, and what to do.
type Finding struct {
	Code      Code       `json:"code"`
	Severity  Severity   `json:"severity"`
	Certainty Certainty  `json:"certainty"`
	Message   string     `json:"message"`
	Evidence  []Evidence `json:"evidence"`
	Help      string     `json:"help"`
	Owner     Owner      `json:"owner"`
	// Fix says what --fix would do. It is empty when --fix cannot help.
	Fix    string `json:"fix,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`

	// Rule is the id of the detector that decided, followed by that of any error rule that it relied on.
	Rule string `json:"rule,omitempty" redact:"-"`

	Subject Subject `json:"-"`
	// Commands are the parts of Help and Evidence that the user may copy into a terminal.
	Commands []string `json:"-"`
	// Unchecked means that something other than the server kept the doctor from a verdict.
	Unchecked bool `json:"-"`

	problem evidence.Problem
	remedy  *fixes.Fix
	next    *evidence.Case
	// stage is set for a finding about a call.
	stage evidence.Stage
}

// Subject is what a finding is about, as far as other parts need to know.
type Subject struct {
	Variables []string
	// Call is the name of the tool or list, and Logged means that it failed in the client and not for the doctor.
	Call   string
	Logged bool
}

// Evidence is one observation. In JSON it has the form "source: text".
type Evidence struct{ Source, Text string }

func (e Evidence) String() string { return e.Source + ": " + e.Text }

// MarshalText is for JSON.
func (e Evidence) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText is for JSON.
func (e *Evidence) UnmarshalText(text []byte) error {
	e.Source, e.Text, _ = strings.Cut(string(text), ": ")
	return nil
}

// Severity is how much a finding matters.
type Severity string

const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Certainty is how a finding is known.
type Certainty string

const (
	confirmed Certainty = "confirmed" // by an experiment with a control
	observed  Certainty = "observed"  // the evidence leaves no doubt
	suspected Certainty = "suspected"
)

func (c Code) finding(certainty Certainty, format string, args ...any) *Finding {
	cause, _ := Lookup(c)
	return &Finding{Code: c, Severity: Error, Certainty: certainty, Owner: cause.Owner, Message: fmt.Sprintf(format, args...), Evidence: []Evidence{}}
}

func (f *Finding) as(severity Severity) *Finding {
	f.Severity = severity
	return f
}

func (f *Finding) by(owner Owner) *Finding {
	f.Owner = owner
	return f
}

// commandMark stands around a command while a text is put together. No argument of a command can hold it.
const commandMark = "\x00"

// help sets the action. In the format, a command stands between backticks.
func (f *Finding) help(format string, args ...any) *Finding {
	f.Help = f.withCommands(fmt.Sprintf(strings.ReplaceAll(format, "`", commandMark), args...))
	return f
}

// withCommands notes the marked parts of a text, and gives it without the marks.
func (f *Finding) withCommands(marked string) string {
	parts := strings.Split(marked, commandMark)
	for i := 1; i < len(parts); i += 2 {
		f.Commands = append(f.Commands, parts[i])
	}
	return strings.Join(parts, "")
}

func (f *Finding) about(variables ...string) *Finding {
	f.Subject.Variables = variables
	return f
}

func (f *Finding) unchecked() *Finding {
	f.Unchecked = true
	return f.as(Warning)
}

func (f *Finding) cites(source string) bool {
	return slices.ContainsFunc(f.Evidence, func(e Evidence) bool { return e.Source == source })
}

func (f *Finding) with(source string, lines ...string) *Finding {
	for _, line := range lines {
		if !slices.Contains(f.Evidence, Evidence{source, line}) {
			f.Evidence = append(f.Evidence, Evidence{source, line})
		}
	}
	return f
}

func (f *Finding) reworded(message string) *Finding {
	f.Message = message
	return f
}

func (f *Finding) atCall() *Finding {
	f.stage = evidence.StageCall
	return f
}
