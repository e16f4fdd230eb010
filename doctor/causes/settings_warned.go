package causes

import (
	"fmt"
	"slices"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// cannotWork is a server that starts, but says that it lacks a credential or cannot use what the entry names.
func cannotWork(in *inquiry) *Finding {
	if len(in.Facts.Placeholders) > 0 || in.Launch.Transport != evidence.Stdio || in.Sandbox != "" {
		return nil
	}
	for _, c := range in.said.All() {
		names := in.unset(c.Variables)
		var f *Finding
		switch {
		case c.Optional:
		case c.Is(complaint.NoVariable) && !c.Disabling && (c.Conditional || len(names) < len(c.Variables) && c.SaysSet):
		case c.Is(complaint.NoVariable) && (slices.ContainsFunc(names, redact.SecretName) || c.Disabling && len(names) > 0) && (!c.Either || len(names) == len(c.Variables)):
			f = in.lacksVariables(c, names)
			f.Certainty = observed
		case c.Is(complaint.BadSetting, complaint.Unparsable) && slices.ContainsFunc(c.Variables, in.isInEntry):
			name := c.Variables[slices.IndexFunc(c.Variables, in.isInEntry)]
			f = settingInvalid.finding(observed, "the server rejects the value of %s: %s", name, clipped(c.Message)).help("correct %s in the entry", name)
		case c.Disabling && (!c.Is(complaint.NoVariable) || len(names) > 0):
			f = setupNeeded.finding(observed, "the server says what it needs: %s", clipped(c.Message)).help("do what it says; the server's instructions may explain how")
		case c.Line != in.said.Line:
		case c.OfNetwork() && in.heldIn() != "" && in.checked().Holder == nil:
			f = in.withoutTrials().backendFinding()
		case c.Is(complaint.Rejected) && in.credentials() != nil:
			f = in.credentialsFinding()
		case c.Is(complaint.NoFile) && in.heldIn() != "" && in.checked().File != nil && !in.checked().File.Exists && !c.Says(complaint.WillCreate):
			f = in.fromComplaint(fileMissing, "the server needs %s%s, which does not exist", in.checked().Subject, in.setIn()).help("create it, or correct %s", in.heldIn())
		}
		if f != nil {
			return f.as(Warning).with("note", fmt.Sprintf("the server starts and lists %s, but says that it cannot do all of its work", count(in.Trace.Tools.Count, "tool")))
		}
	}
	return nil
}

func (in *inquiry) isInEntry(variable string) bool {
	return environ.Env{OS: in.OS, Vars: in.Server.Env}.Has(variable)
}

// withoutTrials is a copy whose wishes for experiments go nowhere.
func (in *inquiry) withoutTrials() *inquiry {
	inert := *in
	return &inert
}
