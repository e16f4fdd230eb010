package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

const maxParentCommand = 200

// Markdown writes the bug report. secrets should be anonymous, or the report names its author.
func (r Result) Markdown(w io.Writer, secrets *redact.Redactor) error {
	if len(r.Recordings) == 0 { // the user has chosen each recording
		r = r.focused()
	}
	if r.Reopened || len(r.Recordings) > 0 { // the file may hold somebody else's home folder
		for _, s := range r.Servers {
			env := environ.Env{OS: s.Case.OS, Vars: s.Case.Launch.Env}
			secrets = secrets.Anonymous(env.Home(), cmp.Or(env.Get("USER"), env.Get("USERNAME"), env.Get("LOGNAME")))
		}
	}
	r = r.shared(secrets)
	for i := range r.Configs {
		narrowProblems(r.Configs[i].Problems, true)
		r.Configs[i].Findings = causes.ConfigFindings(r.Configs[i].Config)
	}
	for i := range r.Servers {
		r.Servers[i].revise(keepPrivate)
	}
	for _, recording := range r.Recordings {
		for i := range recording.Flags { // an id is raw JSON, which a cut would spoil, and leads nowhere without the log
			recording.Flags[i].ID = ""
		}
	}
	_, err := io.WriteString(w, withinIssue(r))
	return err
}

// shared is the redacted result without the values that no diagnosis needs, for every form that leaves the machine.
func (r Result) shared(secrets *redact.Redactor) Result {
	r = r.redacted(secrets)
	for i := range r.Host.Parents { // a program's name and first arguments say what it is
		r.Host.Parents[i].Command = clip.Runes(r.Host.Parents[i].Command, maxParentCommand)
	}
	for i := range r.Servers {
		r.Servers[i].revise(r.Servers[i].dropUnneeded)
	}
	if r.Comparison != nil {
		for i, d := range r.Comparison.Differences {
			if name, isVariable := strings.CutPrefix(d.What, "$"); isVariable && !redact.BearsOnLaunch(name) {
				r.Comparison.Differences[i].A, r.Comparison.Differences[i].B = redact.Unshown, redact.Unshown
			}
		}
	}
	return r
}

// focused keeps the evidence of the servers that the report is about: those that fail, or else those with a
// warning, or else the only one.
func (r Result) focused() Result {
	has := func(status causes.Status) bool {
		return slices.ContainsFunc(r.Servers, func(s server) bool { return s.Status == status })
	}
	started := slices.DeleteFunc(slices.Clone(r.Servers), func(s server) bool { return s.Status == causes.Skipped })
	var subject causes.Status
	switch {
	case has(causes.Failed):
		subject = causes.Failed
	case has(causes.Warned):
		subject = causes.Warned
	case len(started) == 1:
		subject = causes.OK
	}
	r.Servers = slices.Clone(r.Servers)
	for i, s := range r.Servers {
		if s.Status != subject && len(r.Servers) > 1 {
			r.Servers[i] = s.brief()
		}
	}
	r.Configs = slices.DeleteFunc(slices.Clone(r.Configs), func(file config) bool {
		return len(r.Servers) > 0 && len(file.Findings) == 0 && len(r.serversOf(file)) == 0
	})
	return r
}

// brief is a server by its name and status.
func (s server) brief() server {
	findings := []causes.Finding{}
	for _, f := range s.Findings {
		if f.Severity != causes.Info {
			findings = append(findings, causes.Finding{Code: f.Code, Severity: f.Severity, Certainty: f.Certainty, Evidence: []causes.Evidence{}})
		}
	}
	return server{Name: s.Name, Client: s.Client, Status: s.Status, Stage: s.Stage, Tools: s.Tools, Findings: findings, Brief: true,
		Case: &evidence.Case{Config: s.Case.Config, Server: evidence.Server{Name: s.Name}}}
}

// revise changes a copy of each of a server's cases.
func (s *server) revise(change func(*evidence.Case)) {
	revised := asSaved(s.Case)
	eachCase(revised, change)
	s.reword(revised)
	s.Case = revised
}

// keepPrivate drops what is no secret, but no business of a maintainer's either.
func keepPrivate(c *evidence.Case) {
	narrowProblems(c.Server.Problems, false)
	for i := range c.Trace.Calls {
		c.Trace.Calls[i].Result = ""
	}
}

func (s *server) dropUnneeded(c *evidence.Case) {
	c.Launch.Env = redact.Inherited(c.Launch.Env, environ.Env{OS: c.OS, Vars: c.Server.Env}.Has)
	for i, variable := range c.Facts.Withheld {
		needed := slices.ContainsFunc(s.Findings, func(f causes.Finding) bool { return slices.Contains(f.Subject.Variables, variable.Name) })
		if variable.Value != "" && !needed && !redact.BearsOnLaunch(variable.Name) {
			c.Facts.Withheld[i].Value = redact.Unshown
		}
	}
}

// narrowProblems deals with a config that is all on one line, where the offending line holds the other servers too.
// An entry has its own text in the report. For the file, the characters around the fault stay.
func narrowProblems(problems []evidence.Problem, keepAround bool) {
	const around = 60
	for i := range problems {
		problem := &problems[i]
		runes := []rune(problem.Text)
		if len(runes) <= 2*around+2 || problem.Line > 1 && len(runes) < maxShown {
			continue
		}
		problem.Text = ""
		if from := min(max(problem.Column-around, 0), len(runes)-2*around); keepAround {
			problem.Text = "…" + string(runes[from:from+2*around]) + "…"
		}
	}
}
