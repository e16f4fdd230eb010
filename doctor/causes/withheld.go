package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

func terminalVariable(in *inquiry) *Finding {
	if !in.mayDependOnSurroundings() {
		return nil
	}
	return in.neededVariable()
}

func (in *inquiry) mentions(name string) bool {
	return slices.Contains(in.said.Variables, name) || strings.Contains(in.said.LastWords(), name)
}

// worthPassing are the withheld variables without those that would only move the server's data.
func (in *inquiry) worthPassing() []evidence.Withheld {
	concernsData := in.concernsData()
	return slices.DeleteFunc(slices.Clone(in.Facts.Withheld), func(v evidence.Withheld) bool {
		return (v.Relocates || v.Locates && concernsData || !in.mayBearOnComplaint(v.Name)) && !in.mentions(v.Name)
	})
}

// routing is the name of a variable that says where a connection goes.
const routing pattern = `(?i)PROXY|URL|URI|HOST|PORT|DSN|ENDPOINT|ADDR|SERVER|CONNECTION`

// mayBearOnComplaint reports whether a variable that the error does not name could change it.
func (in *inquiry) mayBearOnComplaint(name string) bool {
	switch {
	case in.failedOn(complaint.NoProgram) && len(in.checked().Elsewhere) > 0:
		return false
	case in.failedOn(complaint.NoVariable, complaint.NoArgument, complaint.Usage, complaint.BadArgument):
		return in.said.Is(complaint.NoArgument, complaint.Usage) && redact.SecretName(name)
	case in.failedOn(complaint.Refused, complaint.Unresolved, complaint.Unanswered):
		return routing.Matches(name) && (in.heldIn() == "" || strings.Contains(strings.ToUpper(name), "PROXY"))
	}
	return true
}

func namesOf(variables []evidence.Withheld) (names []string) {
	for _, v := range variables {
		names = append(names, v.Name)
	}
	return names
}

func isStandIn(v evidence.Withheld) bool { return v.StandIn }

func passOn(variables []evidence.Withheld) fixes.Fix {
	names := namesOf(variables)
	fix := fixes.Fix{Title: "pass on your terminal's " + some(names, 4), Reach: fixes.HarmlessValue, Guess: true, Vary: fixes.Variation{Inherit: names}}
	if slices.ContainsFunc(variables, isStandIn) {
		fix.Title = "give it a stand-in value for " + some(names, 4)
	}
	return fix
}

// neededVariable finds which of the terminal's variables make the difference.
func (in *inquiry) neededVariable() *Finding {
	// No runtime starts with a made-up proxy or option.
	candidates := slices.DeleteFunc(in.worthPassing(), func(v evidence.Withheld) bool { return v.StandIn && v.Steers })
	indexes := in.narrow("variables", len(candidates), func(indexes []int) fixes.Fix { return passOn(pick(candidates, indexes)) })
	needed := pick(candidates, indexes)
	if indexes == nil {
		return in.neededValue()
	}
	if in.onlyMovesData(needed) {
		return nil
	}
	needed = in.withNextNeeded(needed)
	f := in.lacking(needed)
	trial := passOn(needed)
	trial.ID = "needed-variables"
	trials := []fixes.Fix{trial}
	if !slices.ContainsFunc(needed, func(v evidence.Withheld) bool { return v.Value == "" }) {
		write := fixes.Fix{ID: "write-variables", Title: "copy your terminal's " + strings.Join(namesOf(needed), " and ") + " into the entry's env",
			Reach: fixes.HarmlessValue, Guess: true}
		for _, variable := range needed {
			write.Edit.Env = append(write.Edit.Env, variable.Name+"="+variable.Value)
		}
		trials = []fixes.Fix{write, trial}
	}
	if !in.prove(f, trials...).Helped() {
		return nil
	}
	if e, _ := in.tried(trial.ID); e.Verdict == evidence.Further && slices.ContainsFunc(needed, isStandIn) {
		in.withRealValues(f, needed)
	}
	return in.restsOn(evidence.RuleEnvironment, in.passByName(f, namesOf(needed)))
}

// withNextNeeded follows a server that asks for its variables one at a time.
func (in *inquiry) withNextNeeded(needed []evidence.Withheld) []evidence.Withheld {
	for {
		at := slices.IndexFunc(in.Experiments, func(e evidence.Experiment) bool {
			return slices.Equal(e.Passed, namesOf(needed)) && e.Verdict == evidence.Further
		})
		if at < 0 {
			return needed
		}
		asked := in.Experiments[at].Trial.Asks
		more := slices.DeleteFunc(slices.Clone(in.Facts.Withheld), func(v evidence.Withheld) bool {
			return !slices.Contains(asked, v.Name) || slices.Contains(namesOf(needed), v.Name) || v.Relocates || v.StandIn && v.Steers
		})
		trial := passOn(slices.Concat(needed, more))
		trial.ID = fmt.Sprint("next-variables:", len(needed))
		if len(more) == 0 || !in.try(Trial{Fix: guess(trial)}).Verdict.Helped() {
			return needed
		}
		needed = slices.Concat(needed, more)
	}
}

// onlyMovesData reports whether a server that these variables cure is cured just as well by having no data at all.
// A launcher would have to install it anew in an empty home, so that is not tried.
func (in *inquiry) onlyMovesData(variables []evidence.Withheld) bool {
	if in.run.Installs() || slices.ContainsFunc(variables, func(v evidence.Withheld) bool { return !v.Locates || in.mentions(v.Name) }) {
		return false
	}
	afresh := fixes.Fix{ID: "afresh", Title: "start it with an empty home and folder", Reach: fixes.HarmlessValue, Guess: true,
		Vary: fixes.Variation{EmptyDir: true, EmptyHome: true}}
	return in.try(Trial{Fix: afresh}).Verdict == evidence.Cured
}

// neededValue is for when no stand-in will do, but the error points to variables that the terminal has.
func (in *inquiry) neededValue() *Finding {
	named := slices.DeleteFunc(in.worthPassing(), func(v evidence.Withheld) bool {
		return !v.StandIn || !in.mentions(v.Name) && (!v.Steers || !in.couldNotInstall())
	})
	if len(named) == 0 || in.wanted != nil {
		return nil
	}
	if f := in.lacking(named); in.withRealValues(f, named) {
		return in.restsOn(evidence.RuleEnvironment, in.passByName(f, namesOf(named)))
	}
	return nil
}

func (in *inquiry) lacking(variables []evidence.Withheld) *Finding {
	list := strings.Join(namesOf(variables), " and ")
	return in.withStderr(envMissing.finding(suspected, "the server needs %s, which your terminal has but %s does not pass on", list, in.caller())).
		help("add %s to the entry's env yourself; the doctor does not copy what may be a secret into a file", list).about(namesOf(variables)...)
}

// withRealValues is tried only if the user agrees.
func (in *inquiry) withRealValues(f *Finding, variables []evidence.Withheld) bool {
	names := namesOf(variables)
	fix := fixes.Fix{ID: "real-values", Title: "pass on your terminal's " + some(names, 4), Reach: fixes.RealSecret, Guess: true,
		Vary: fixes.Variation{Inherit: names, RealValues: true}}
	verdict := in.prove(f, fix)
	if verdict == evidence.Untried {
		f.with("note", "the real value was not used; --share-env tries it")
	}
	return verdict.Helped()
}
