package report

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// redacted is the copy of a result that every form is written from.
//
// Findings quote single lines and words, and a secret is harder to know there than in the whole stream or
// command. So they are worded again from the masked evidence, unless masking has changed what it shows.
func (r Result) redacted(secrets *redact.Redactor) Result {
	// Other processes have secrets that no config of this run holds.
	eachValue(&r, func(v reflect.Value, field reflect.StructField) {
		if field.Name == "Command" && v.Kind() == reflect.String {
			secrets.LearnArgs([]string{v.String()})
		}
	})
	for _, s := range r.Servers {
		eachCase(s.Case, func(c *evidence.Case) {
			for _, call := range c.Trace.Calls {
				secrets.LearnOutput(strings.Join(append(slices.Clone(call.Stderr), cmp.Or(call.Error, &evidence.RPCError{}).Message, call.Result), "\n"))
			}
			refusal := cmp.Or(c.Trace.Error, &evidence.RPCError{}).Message
			secrets.LearnOutput(strings.Join(slices.Concat(c.Trace.Stderr, c.Trace.Stdout.Noise, []string{refusal, c.Facts.LogError}, loggedOutput(c.ClientLog)), "\n"))
		})
	}
	r.Servers = slices.Clone(r.Servers)
	for i := range r.Servers {
		s := &r.Servers[i]
		masked := maskCase(secrets, s.Case)
		if !s.reword(masked) {
			s.Findings = slices.Clone(s.Findings)
			lines := maskedLines(s.Case, masked)
			for j := range s.Findings {
				f := &s.Findings[j]
				f.Evidence = slices.Clone(f.Evidence)
				for k := range f.Evidence {
					f.Evidence[k].Text = cmp.Or(lines[f.Evidence[k].Text], f.Evidence[k].Text)
				}
			}
		}
		name := secrets.Name(s.Name)
		s.Case = nil
		*s = redact.Value(secrets, *s)
		s.Name, s.Case = name, masked
	}
	servers := r.Servers
	r.Servers = nil
	r = redact.Value(secrets, r)
	r.Servers = servers
	return r
}

func maskCase(secrets *redact.Redactor, c *evidence.Case) *evidence.Case {
	masked := redact.Value(secrets, c)
	masked.Server.Name = secrets.Name(c.Server.Name)
	var mendTimeline func(c, masked *evidence.Case)
	mendTimeline = func(c, masked *evidence.Case) {
		lines := maskedLines(c, masked)
		for i, event := range c.Trace.Timeline {
			if what := lines.apply(event.What); what != event.What {
				masked.Trace.Timeline[i].What = secrets.Text(what)
			}
		}
		for i, e := range c.Experiments {
			if e.Next != nil {
				mendTimeline(e.Next, masked.Experiments[i].Next)
			}
		}
	}
	mendTimeline(c, masked)
	return masked
}

// lineMasks maps a server's lines to what they became when they were redacted among their neighbours.
type lineMasks map[string]string

func maskedLines(c, masked *evidence.Case) lineMasks {
	lines := lineMasks{}
	after := slices.Concat(masked.Trace.Stderr, masked.Trace.Stdout.Noise)
	for i, line := range slices.Concat(c.Trace.Stderr, c.Trace.Stdout.Noise) {
		if line != after[i] {
			lines[line], lines[redact.Printable(line)] = after[i], after[i]
		}
	}
	return lines
}

// apply masks the line in "source: line".
func (m lineMasks) apply(text string) string {
	source, line, _ := strings.Cut(text, ": ")
	if masked, ok := m[line]; ok {
		return source + ": " + masked
	}
	return text
}

// reword takes the findings from changed evidence. If that gives another diagnosis, the server carries its own.
func (s *server) reword(changed *evidence.Case) bool {
	if s.Brief || s.Carried {
		return false
	} else if reflect.DeepEqual(s.Case, changed) {
		return true
	}
	d, ok := causes.Judges(changed)
	if s.Carried = !ok || !s.agrees(d); !s.Carried {
		s.Findings = d.Findings
	}
	return !s.Carried
}

// agrees reports whether a diagnosis is the server's in everything but wording.
func (s server) agrees(d causes.Diagnosis) bool {
	return s.Status == d.Status && s.Stage == d.Stage && slices.EqualFunc(s.Findings, d.Findings, func(a, b causes.Finding) bool {
		return sameCause(a, b) && a.Owner == b.Owner && (a.Fix == "") == (b.Fix == "")
	})
}

func sameCause(a, b causes.Finding) bool {
	return a.Code == b.Code && a.Severity == b.Severity && a.Certainty == b.Certainty
}
