package doctor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"mcp-doctor/internal/evidence"
)

// sharedLog is what a subject's client has logged, with the arguments of each failed call that the user agrees to report.
func (d *Doctor) sharedLog(s *subject) *evidence.ClientLog {
	if s.logs.facts == nil {
		return nil
	}
	log := *s.logs.facts
	log.Failures = slices.Clone(log.Failures)
	for i, failure := range log.Failures {
		var arguments bytes.Buffer
		if json.Compact(&arguments, s.logs.arguments[failure.Tool]) == nil && failure.Call && d.mayShare(s, failure.Tool, arguments.String()) {
			log.Failures[i].Arguments = arguments.String()
		}
	}
	return &log
}

func (d *Doctor) mayShare(s *subject, tool, arguments string) bool {
	options := d.options
	if arguments == "{}" {
		return true
	} else if !options.WithArguments && (!options.Reporting || options.Ask == nil) {
		return false
	}
	options.Secrets.LearnSource(arguments)
	if options.WithArguments {
		return true
	}
	asking.Lock()
	defer asking.Unlock()
	question := fmt.Sprintf("%s: this call failed in your client:\n  %q %s\nWith its arguments, the server's author can repeat it. Put them in the report?", s.entry.Server.Name, tool, arguments)
	if _, asked := s.answers[question]; !asked {
		s.answers[question] = options.Ask(question)
	}
	return s.answers[question]
}
