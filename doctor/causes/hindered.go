package causes

import (
	"net/http"
	"slices"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// These are for when something other than the server keeps the doctor from a verdict.

var (
	sandboxed = Cause{"sandboxed",
		"The doctor runs inside an agent's sandbox, which denies the server the network or files that its client allows. A failure there proves nothing.",
		"From the agent's variables, or because the system refuses the doctor a socket.",
		"Run mcp-doctor in an ordinary terminal, or let the agent run it outside its sandbox.", user, unknownArea}
	doctorError = Cause{"doctor-error",
		"mcp-doctor has met an error in its own code while it judged this server. The other servers' verdicts stand.",
		"The error is caught for each server.",
		"Send mcp-doctor's makers the file from --report.", unknown, unknownArea}
)

// insideSandbox passes over only the failures that no sandbox can cause.
func insideSandbox(in *inquiry) *Finding {
	ownFault := in.unrunnable(evidence.NotFound, evidence.NoInterpreter, evidence.CRLF) != nil || in.answeredSomehow() && in.Trace.Error == nil ||
		in.failedOn(complaint.NoModule, complaint.BadSyntax, complaint.NewFeature, complaint.Moved, complaint.NoArgument, complaint.BadArgument, complaint.Usage)
	if in.Sandbox == "" || ownFault {
		return nil
	}
	return in.withOutput(sandboxed.finding(observed, "the server could not be checked, because mcp-doctor runs inside %s", in.Sandbox)).as(Warning).
		with("there", in.ending()).help("run mcp-doctor in an ordinary terminal, or let the agent run it outside its sandbox")
}

func afterPanic(c *evidence.Case, failure string) Diagnosis {
	f := doctorError.finding(observed, "the server could not be checked, because of an error in mcp-doctor itself: %s", failure).as(Warning).
		with("stderr", c.Trace.Stderr[max(len(c.Trace.Stderr)-3, 0):]...).help("add --report report.md, and send that file to mcp-doctor's makers")
	return Diagnosis{Status: Warned, Stage: c.Trace.Stage, Findings: []Finding{*f}}
}

// Hindered reports whether findings say that the doctor could not do its job.
func Hindered(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == sandboxed.Code || f.Code == doctorError.Code })
}

// CredentialsRefused reports whether a launch failed because its password or token was refused.
func CredentialsRefused(c *evidence.Case) bool {
	if exchange := c.Trace.HTTP; exchange != nil && exchange.Status == http.StatusUnauthorized {
		return len(exchange.Credentials) > 0
	}
	return c.Trace.End != evidence.EndReady && newInquiry(c).failedOn(complaint.Rejected)
}
