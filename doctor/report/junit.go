package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/redact"
)

const junitName = "mcp-doctor"

// IsJUnit reports whether a file starts as Result.JUnit writes it.
func IsJUnit(start []byte) bool {
	return strings.HasPrefix(readable(start), xml.Header+`<testsuites name="`+junitName+`"`)
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitTotals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Out     string        `xml:"system-out,omitempty"`
	Err     string        `xml:"system-err,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (t *junitTotals) add(c junitCase) {
	t.Tests++
	if c.Failure != nil {
		t.Failures++
	} else if c.Skipped != nil {
		t.Skipped++
	}
}

// JUnit writes a suite for each config and client, with a test case for each of its servers, and one for
// the file if that has a fault of its own. A warning is a failure only if warningsFail.
func (r Result) JUnit(w io.Writer, secrets *redact.Redactor, warningsFail bool) error {
	r = r.redacted(secrets)
	run := junitRun{Name: junitName}
	for _, file := range r.Configs {
		suite := junitSuite{Name: inert(strings.TrimSpace(file.ClientTitle + " " + file.Path))}
		if slices.ContainsFunc(file.Findings, isFault) {
			suite.Cases = append(suite.Cases, newJUnitCase("config "+file.Path, file.Client, file.Findings, warningsFail))
		}
		for _, s := range r.serversOf(file) {
			suite.Cases = append(suite.Cases, s.junitCase(warningsFail))
		}
		for _, c := range suite.Cases {
			suite.add(c)
			run.add(c)
		}
		if suite.Tests > 0 {
			run.Suites = append(run.Suites, suite)
		}
	}
	text, err := xml.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (s server) junitCase(warningsFail bool) junitCase {
	c := newJUnitCase(s.Name, s.Client, s.Findings, warningsFail)
	c.Seconds = fmt.Sprintf("%.3f", s.Case.Trace.Took.Duration().Seconds())
	switch {
	case c.Failure != nil:
		stderr := s.Case.Trace.Stderr
		for _, line := range stderr[max(len(stderr)-stderrShown, 0):] {
			c.Err += clip.Runes(inert(line), maxShown) + "\n"
		}
	case s.Status == causes.Skipped || s.stopsShort():
		c.Skipped = &junitOutcome{Message: cmp.Or(inert(s.Reason), "it "+notChecked)}
	}
	return c
}

func newJUnitCase(name, client string, findings []causes.Finding, warningsFail bool) junitCase {
	c := junitCase{Name: inert(name), Class: inert(client), Seconds: "0.000"}
	p := &page{}
	for _, f := range p.shown(findings) {
		p.finding(f, 0, "")
	}
	at := slices.IndexFunc(findings, isError)
	if at < 0 && warningsFail {
		at = slices.IndexFunc(findings, isFault)
	}
	if at < 0 {
		c.Out = p.String()
	} else {
		c.Failure = &junitOutcome{Message: p.message(findings[at]), Type: inert(string(findings[at].Code)), Text: p.String()}
	}
	return c
}

// isFault is true of an error and of a warning.
func isFault(f causes.Finding) bool { return f.Severity != causes.Info }

// Warned reports whether any config or server has a warning.
func (r Result) Warned() bool {
	isWarning := func(f causes.Finding) bool { return f.Severity == causes.Warning }
	return slices.ContainsFunc(r.Configs, func(c config) bool { return slices.ContainsFunc(c.Findings, isWarning) }) ||
		slices.ContainsFunc(r.Servers, func(s server) bool { return s.Status == causes.Warned })
}
