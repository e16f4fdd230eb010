package causes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
)

func problemFinding(problem evidence.Problem) *Finding {
	f := Code(problem.Code).finding(observed, "%s", problem.Message).help("%s", cmp.Or(problem.Help, problem.Repair))
	f.Line, f.Column, f.problem, f.Rule = problem.Line, problem.Column, problem, path.Join("entry", problem.ID)
	if problem.Line > 0 {
		f.with(fmt.Sprintf("line %d, column %d", problem.Line, problem.Column), strings.TrimSpace(problem.Text))
	}
	if problem.Suspected {
		f.Certainty = suspected
	}
	if problem.Aside {
		f.Severity = Info
	} else if !problem.Fatal {
		f.Severity = Warning
	}
	return f
}

func invalidEntry(in *inquiry) *Finding {
	for _, problem := range in.Server.Problems {
		if problem.Fatal {
			f := problemFinding(problem)
			if problem.Repair != "" {
				in.prove(f, fixes.Repair(problem))
			}
			return f
		}
	}
	return nil
}

// unresolvedVariable blames a problem that the client tolerates, when mending it helps.
func unresolvedVariable(in *inquiry) *Finding {
	for _, problem := range in.Server.Problems {
		if f := in.withStderr(problemFinding(problem).as(Error)); problem.Repair != "" && in.prove(f, fixes.Repair(problem)).Helped() {
			return f
		}
	}
	return nil
}

// leftUnexpanded is the likeliest cause of a failure that nothing else explains.
func leftUnexpanded(in *inquiry) *Finding {
	for _, problem := range in.Server.Problems {
		if problem.Code == evidence.VariableUnresolved && problem.ID != evidence.TildeProblem && !problem.Suspected && in.mayDependOnSurroundings() {
			f := in.withStderr(problemFinding(problem).as(Error))
			f.Certainty = suspected
			return f
		}
	}
	return nil
}

// remainingProblems are those of the entry that no finding has reported. It also fits the reported ones' advice to the file.
func (in *inquiry) remainingProblems(reported []Finding) []Finding {
	for i := range reported {
		in.keepSecretsOut(&reported[i])
	}
	findings := in.withoutShebang()
	for _, problem := range in.Server.Problems {
		onlyIfItHelps := problem.ID == evidence.TildeProblem || problem.ID == evidence.PathReplacedProblem
		if onlyIfItHelps || slices.ContainsFunc(reported, func(f Finding) bool { return f.problem == problem }) {
			continue
		}
		f := problemFinding(problem)
		if problem.ID == evidence.LoginPathProblem || problem.ID == evidence.LoginVariableProblem {
			// The client's log shows its real PATH, and a server that fails anyway has a better finding.
			if in.Launch.Source == evidence.Recorded || in.Trace.End != evidence.EndReady {
				continue
			}
			f.Certainty = suspected
		}
		if problem.Repair != "" && in.Trace.End == evidence.EndReady {
			in.prove(f, fixes.Repair(problem))
		}
		findings = append(findings, *f)
	}
	return findings
}
