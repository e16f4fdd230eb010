package report

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/redact"
)

// conclusion counts the servers and names the next step.
func (r Result) conclusion(style Style, fixCommand string) string {
	if style.Interrupted {
		return "The check was interrupted, so this is only what was known by then. Run it again to finish it."
	}
	statuses := map[causes.Status]int{}
	var all []causes.Finding
	unmended, locked, unchecked, inClient := false, 0, 0, 0
	for _, s := range r.Servers {
		if statuses[s.Status]++; causes.AwaitsSignIn(s.Findings) {
			locked++
		} else if s.unchecked() {
			unchecked++
		}
		if s.failedInClient() {
			inClient++
		}
		all = append(all, s.Findings...)
		unmended = unmended || s.Status == causes.Failed && s.Findings[0].Fix == ""
	}
	badFiles := 0
	for _, file := range r.Configs {
		all = append(all, file.Findings...)
		if slices.ContainsFunc(file.Findings, isError) {
			badFiles++
			unmended = unmended || file.Findings[0].Fix == ""
		}
	}
	var sentences []string
	next := ""
	if badFiles > 0 {
		sentences = append(sentences, fmt.Sprintf("The client cannot use %s as written.", count(badFiles, "config file")))
	}
	checked, failed := len(r.Servers)-statuses[causes.Skipped], statuses[causes.Failed]
	switch {
	case checked == 0 && badFiles == 0:
		sentences = append(sentences, "No server was checked.")
	case checked == 1 && failed == 1:
		sentences = append(sentences, "The server fails.")
	case failed == 1:
		sentences = append(sentences, fmt.Sprintf("1 of %d servers fails.", checked))
	case failed > 1:
		sentences = append(sentences, fmt.Sprintf("%d of %d servers fail.", failed, checked))
	case badFiles > 0:
	case unchecked > 0 && checked == 1:
		sentences = append(sentences, "The server could not be checked.")
	case unchecked > 0:
		sentences = append(sentences, fmt.Sprintf("No server fails, but %d of %d could not be checked.", unchecked+locked, checked))
	case !slices.ContainsFunc(r.Servers, func(s server) bool { return s.Status != causes.Skipped && !s.Case.ClientLog.Decides() }):
		sentences = append(sentences, "The client's log shows no failure that still stands.")
		if statuses[causes.Warned] > 0 {
			sentences = append(sentences, "See the warning above.")
		}
	case inClient > 0 && checked == 1:
		sentences = append(sentences, "The server starts here, but has had trouble in your client.")
	case inClient > 0:
		sentences = append(sentences, fmt.Sprintf("No server fails here, but %d of %d had trouble in your client.", inClient, checked))
	case locked > 0 && checked == 1:
		sentences = append(sentences, "The server is reachable, and needs a sign-in.")
	case locked > 0:
		sentences = append(sentences, fmt.Sprintf("No server fails. %d of %d could be checked only up to the sign-in.", locked, checked))
	default:
		verdict := fmt.Sprintf("All %d servers start and list their tools", checked)
		next = "If a tool fails in use, call it here: add --server NAME --call TOOL"
		if slices.ContainsFunc(r.Servers, func(s server) bool { return len(s.called()) > 0 }) {
			verdict, next = "The call works", ""
			if slices.ContainsFunc(r.Servers, func(s server) bool { return s.Case.Trace.Call != nil || !causes.CallsEarned(s.Case.Trace) }) {
				verdict = "The server answered the call"
			}
		} else if checked == 1 {
			verdict, next = "The server starts and lists its tools", "If a tool fails in use, call it here: add --call TOOL"
		}
		if warned := statuses[causes.Warned]; warned > 0 && checked > 1 {
			verdict += fmt.Sprintf(", %d with a warning", warned)
		} else if warned > 0 {
			verdict += ", with a warning"
		}
		sentences = append(sentences, verdict+".")
	}
	if skipped := statuses[causes.Skipped]; skipped > 0 {
		sentences = append(sentences, fmt.Sprintf("%d skipped.", skipped))
	}
	text := strings.Join(sentences, " ")
	// For a server on the command line there is no file to edit, so the fix is all the help there is.
	switch fixable := fixCommand != "" && slices.ContainsFunc(all, func(f causes.Finding) bool { return f.Fix != "" && f.Help != f.Fix }); {
	case fixable && redact.HasMask(fixCommand):
		return text + " To repair what is marked fix, " + unmaskNote + " and run:\n  " + fixCommand
	case fixable:
		return text + " To repair what is marked fix, run:\n  " + fixCommand
	case r.Reopened:
	case unmended && !style.Reporting:
		return text + "\nTo ask for help, add --report report.md and post that file."
	case next != "" && fixCommand != "":
		return text + "\n" + next
	}
	return text
}
