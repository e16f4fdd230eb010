package causes

import (
	"net/http"
	"slices"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// These are for when something other than the server keeps the doctor from a verdict.

// insideSandbox passes over only the failures that no sandbox can cause.
func insideSandbox(in *inquiry) *Finding {
	ownFault := in.unrunnable(evidence.NotFound, evidence.NoInterpreter, evidence.CRLF) != nil || in.answeredSomehow() && in.Trace.Error == nil ||
		in.failedOn(complaint.NoModule, complaint.BadSyntax, complaint.NewFeature, complaint.Moved, complaint.NoArgument, complaint.BadArgument, complaint.Usage)
	if in.Sandbox == "" || ownFault {
		return nil
	}
	return in.withOutput(sandboxed.finding(observed, "the server could not be checked, because mcp-doctor runs inside %s", in.Sandbox)).unchecked().
		with("there", in.ending()).help("run mcp-doctor in an ordinary terminal, or let the agent run it outside its sandbox")
}

func afterPanic(c *evidence.Case, failure string) Diagnosis {
	f := doctorError.finding(observed, "the server could not be checked, because of an error in mcp-doctor itself: %s", failure).unchecked().decidedBy("panic").
		with("stderr", c.Trace.Stderr[max(len(c.Trace.Stderr)-3, 0):]...).help("add --report report.md, and send that file to mcp-doctor's makers")
	return Diagnosis{Status: Warned, Stage: c.Trace.Stage, Findings: []Finding{*f}}
}

// Hindered reports whether findings say that the doctor could not do its job.
func Hindered(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == sandboxed || f.Code == doctorError })
}

// CredentialsRefused reports whether a launch failed because its password or token was refused.
func CredentialsRefused(c *evidence.Case) bool {
	if exchange := c.Trace.HTTP; exchange != nil && exchange.Status == http.StatusUnauthorized {
		return len(exchange.Credentials) > 0
	}
	return c.Trace.End != evidence.EndReady && newInquiry(c).failedOn(complaint.Rejected)
}

// Unchecked reports whether findings say that the server could not be checked.
func Unchecked(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Unchecked || f.Code == alreadyRunning })
}
