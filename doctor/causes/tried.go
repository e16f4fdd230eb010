package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// Compare judges a change that the user has proposed, by the changed launch and the unchanged one. against is the
// finding that the change removes.
func Compare(unchanged, changed *evidence.Case) (verdict evidence.Verdict, against Code) {
	before, after := Classify(unchanged).Findings, Classify(changed).Findings
	if at := slices.IndexFunc(before, func(f Finding) bool {
		return f.Severity != Info && !slices.ContainsFunc(after, func(still Finding) bool { return still.Code == f.Code })
	}); at >= 0 {
		against = before[at].Code
	}
	worked, works := Summarise(unchanged, against).Works, Summarise(changed, against).Works
	switch {
	case works && worked:
		return evidence.Flaky, against
	case works && slices.ContainsFunc(after, func(f Finding) bool { return f.Code == resultEmpty }):
		return evidence.Further, against
	case works:
		return evidence.Cured, against
	case !worked && len(before) > 0 && len(after) > 0 && !Unchecked(before) && getsFurther(unchanged, changed, before[0], after[0]):
		return evidence.Further, against
	}
	return evidence.NoBetter, against
}

// step orders the faults that a server meets on its way up, within one stage. It is 0 for one that says nothing of that.
func step(code Code) int {
	return 1 + slices.IndexFunc([][]Code{
		{commandNotFound, commandNotOnClientPath, commandHasArguments, commandNotExecutable, interpreterMissing, cwdMissing, entryMistyped},
		{packageNotFound, registryUnreachable, buildFailed, scriptNotFound, wrongCwd},
		{packageBroken, dependencyDrift, runtimeVersion, moduleMissing, moduleUnbuilt, wrongPlatform},
		{envMissing, argumentMissing, argumentInvalid, settingInvalid, variableUnresolved, fileMissing, fileForbidden, fileUnusable},
		{backendUnreachable, tlsUntrusted},
		{credentialsRejected},
		{backendError},
	}, func(codes []Code) bool { return slices.Contains(codes, code) })
}

// getsFurther asks for more than other words, since a wrong guess brings those too.
func getsFurther(unchanged, changed *evidence.Case, before, after Finding) bool {
	progressed := Progressed(unchanged, changed, Trial{Fix: fixes.Fix{Reach: fixes.UsersOwn, Guess: true}})
	if unchanged.Trace.Stage != changed.Trace.Stage || changed.Trace.HTTP != nil && changed.Trace.Call == nil {
		return progressed
	} else if progressed && changed.Trace.Hello == nil && !newInquiry(unchanged).answeredSomehow() {
		return true
	}
	from, to, settings := step(before.Code), step(after.Code), step(envMissing)
	said := complaint.OfTrace(changed.Trace)
	switch {
	case said.Line == complaint.OfTrace(unchanged.Trace).Line:
		return false
	case from > 0 && to > from:
		return true
	case concernsChange(unchanged.Server, changed.Server, after.Message+"\n"+said.Line):
		return false
	case to == 0:
		return from > 0 && from < settings || before.Code == envMissing || before.Code == argumentMissing
	}
	return to == from && (before.Code != after.Code || subjectOf(unchanged) != subjectOf(changed)) || from == 0 && to >= settings
}

// subjectOf is what a failure is about, apart from its words.
func subjectOf(c *evidence.Case) string {
	said := complaint.OfTrace(c.Trace)
	return fmt.Sprint(said.Subject, said.Variables)
}

// concernsChange reports whether an error names a variable or quotes a value that the change has brought or taken away.
func concernsChange(before, after evidence.Server, text string) bool {
	old, changed := fixes.Fields(before), fixes.Fields(after)
	return slices.ContainsFunc(slices.Concat(old, changed), func(f fixes.Field) bool {
		_, name, isVariable := strings.Cut(f.Name, "env.")
		isSame := func(other fixes.Field) bool { return other.Value == f.Value && (other.Name == f.Name || !isVariable) }
		if slices.ContainsFunc(old, isSame) && slices.ContainsFunc(changed, isSame) {
			return false
		}
		isAddress := strings.Contains(f.Value, ":") && strings.Contains(text, "(set in ")
		return isVariable && strings.Contains(text, name) || len(f.Value) > 2 && strings.Contains(text, f.Value) || isAddress
	})
}
