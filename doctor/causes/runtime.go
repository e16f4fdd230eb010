package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

const maxRuntimeTrials = 2

// satisfies compares a version with npm's or Python's form of a range. ok is false if either cannot be read.
func satisfies(version string, needs *evidence.Requirement) (suits, ok bool) {
	wanted := needs.Range
	if needs.Runtime == "python" {
		var clauses []string
		for clause := range strings.SplitSeq(strings.ReplaceAll(wanted, " ", ""), ",") {
			if rest, compatible := strings.CutPrefix(clause, "~="); compatible && strings.Count(rest, ".") == 1 {
				clause = "^" + rest
			} else if compatible {
				clause = "~" + rest
			} else if strings.HasPrefix(clause, ">") && strings.Count(clause, ".") == 1 {
				clause += ".0" // Python reads >3.9 as >3.9.0, npm as >=3.10
			}
			clauses = append(clauses, strings.Replace(clause, "==", "=", 1))
		}
		wanted = strings.Join(clauses, ",")
	}
	constraint, err := semver.NewConstraint(wanted)
	have, versionErr := semver.NewVersion(version)
	if err != nil || versionErr != nil {
		return false, false
	}
	return constraint.Check(have), true
}

// mismatch words an unmet requirement, or is empty. uv chooses a Python for itself, so the one on PATH says nothing.
func (in *inquiry) mismatch() string {
	needs, have := in.Facts.Needs, in.runtime()
	if needs == nil || needs.Runtime != have.Name || in.run.Installs() && have.Name == "python" {
		return ""
	}
	if suits, ok := satisfies(have.Version, needs); suits || !ok {
		return ""
	}
	return fmt.Sprintf("the server needs %s %s, but gets %s", have.Name, needs.Range, have.Version)
}

// runtimeFixes are the installed runtimes worth a try, in the order in which the user would reach them.
func (in *inquiry) runtimeFixes(worth func(evidence.Runtime) bool) []fixes.Fix {
	var candidates []fixes.Fix
	for i, other := range in.Facts.Others {
		if other.Version != "" && other.Path != in.runtime().Path && worth(other) && len(candidates) < maxRuntimeTrials {
			candidates = append(candidates, fixes.UseRuntime(in.Case, fmt.Sprint("runtime:", i), other))
		}
	}
	return candidates
}

func (in *inquiry) runtimeFinding(message string) *Finding {
	f := in.withStderr(runtimeVersion.finding(suspected, "%s", message))
	if have := in.runtime(); have.Path != "" && (!in.run.Installs() || have.Name != "python") {
		f.with(have.Name, strings.TrimSpace(have.Path+" "+have.Version))
	}
	if needs := in.Facts.Needs; needs != nil {
		f.with("needs", needs.Range+", says "+needs.Source)
	}
	return f
}

func unsuitableRuntime(in *inquiry) *Finding {
	message := in.mismatch()
	if message == "" || !in.exited() {
		return nil
	}
	f := in.runtimeFinding(message)
	suitable := in.runtimeFixes(func(other evidence.Runtime) bool {
		suits, _ := satisfies(other.Version, in.Facts.Needs)
		return suits
	})
	if in.prove(f, suitable...).Helped() {
		return in.restsOn(evidence.RulePath, f)
	}
	return nil
}

// otherRuntime tries what else is installed, when the server states no requirement or meets it.
func otherRuntime(in *inquiry) *Finding {
	have := in.runtime()
	if !in.exited() || in.mismatch() != "" || have.Name == "" || in.knowsWhy() {
		return nil
	}
	if in.run.Installs() && have.Name == "python" && !in.said.Is(complaint.WrongVersion, complaint.NewFeature, complaint.BuildFailed) && in.Trace.Exit.Signal == "" {
		return nil
	}
	f := in.runtimeFinding(fmt.Sprintf("the server fails on %s, but works on another installed version", strings.TrimSpace(have.Name+" "+have.Version)))
	lacksLibrary := have.Name == "python" && in.said.Is(complaint.NoModule)
	if lacksLibrary {
		f = in.withComplaint(moduleMissing.finding(suspected, "%s lacks %s, but another installed Python has it", have.Path, in.said.Subject))
	}
	candidates := in.runtimeFixes(func(other evidence.Runtime) bool { return lacksLibrary || other.Version != have.Version })
	for i := range candidates {
		candidates[i].Guess = true
	}
	if in.prove(f, candidates...).Helped() {
		return in.restsOn(evidence.RulePath, f)
	}
	return nil
}

// lackedFeature words a feature that the server's runtime is too old or too new for. It is empty if that version has the feature.
func (in *inquiry) lackedFeature() string {
	c, have := in.said, in.runtime()
	if !in.failedOn(complaint.NewFeature) {
		return ""
	}
	if c.Needs == "" {
		return fmt.Sprintf("the server is written for %s, but runs on %s", c.Module, cmp.Or(have.Name, "node"))
	}
	message := fmt.Sprintf("the server uses %s, which needs %s %s", c.Subject, c.Module, c.Needs)
	version := in.runningVersion()
	switch suits, ok := satisfies(version, &evidence.Requirement{Runtime: c.Module, Range: c.Needs}); {
	case suits && strings.Contains(c.Subject, "ES Module"): // no mistake in the code gives this error
		return fmt.Sprintf("the server uses %s, which its node %s has turned off", c.Subject, version)
	case suits:
		return ""
	case ok:
		return message + ", but gets " + version
	}
	return message
}

// runningVersion prefers what the failed process showed, since a launcher may choose a runtime of its own.
func (in *inquiry) runningVersion() string {
	_, shown := in.said.Find(complaint.RuntimeVersion)
	if have := in.runtime(); shown == "" && (have.Name != "python" || !in.run.Installs()) {
		return have.Version
	}
	return shown
}

// oldRuntime is for when nothing suitable is installed to try.
func oldRuntime(in *inquiry) *Finding {
	message, name := in.mismatch(), in.runtime().Name
	disproved := slices.ContainsFunc(in.Experiments, func(e evidence.Experiment) bool { return strings.HasPrefix(e.ID, "runtime:") })
	switch lacked := in.lackedFeature(); {
	case lacked != "":
		message, name = cmp.Or(message, lacked), in.said.Module
	case message == "" || disproved || !in.failedOn(complaint.BadSyntax, complaint.Moved, complaint.Defect, complaint.NewFeature, complaint.WrongVersion):
		return nil
	}
	return in.runtimeHelp(in.runtimeFinding(message), name)
}

const typeScriptFile pattern = `\.[cm]?tsx?$`

func unbuiltScript(in *inquiry) *Finding {
	unread := in.failedOn(complaint.BadSyntax) || in.failedOn(complaint.NewFeature) && (in.said.Subject == ".ts" || in.said.Says(complaint.SyntaxError))
	if !unread || launchers.Program(in.run.Words[0]) != "node" || !typeScriptFile.Matches(in.run.Script()) {
		return nil
	}
	return in.runtimeFinding(fmt.Sprintf("%s is TypeScript, which node %s cannot run", base(in.run.Script()), in.runningVersion())).
		help("build the server and name the .js file that results, or start it with npx tsx; node runs plain TypeScript from version 22.18")
}

func (in *inquiry) runtimeHelp(f *Finding, name string) *Finding {
	switch {
	case name == "python" && in.run.DependencyOption != "":
		return f.help("give uv the option --python with a version that the server supports; uv then downloads it")
	case name == "bun" || name == "deno":
		return f.help("start it with %s, as its instructions say", name)
	}
	return in.advise(f, "install a version of %s that the server supports, make the entry use it, then run mcp-doctor again", name)
}

// wrongVersion is a server, runtime or loader that says which version of something it needs.
func wrongVersion(in *inquiry) *Finding {
	c := in.said
	if !in.failedOn(complaint.WrongVersion) {
		return nil
	}
	f := in.fromComplaint(runtimeVersion, "%s", in.saying("the server needs another version of "+cmp.Or(c.Subject, "a library")))
	if c.Needs != "" {
		f.Message = fmt.Sprintf("the server needs %s %s", c.Subject, c.Needs)
		have := cmp.Or(c.Has, in.checked().Version)
		if c.Subject == in.runtime().Name {
			have = cmp.Or(have, in.runningVersion())
		}
		if have != "" {
			f.Message += ", but gets " + have
		}
	}
	if strings.HasPrefix(c.Subject, "glibc") || c.Subject == "cxxabi" {
		return f.help("its binary was built for a newer Linux; use a static or musl build or a container, build it from source, or upgrade the system")
	}
	return in.runtimeHelp(f, cmp.Or(c.Subject, "that library"))
}
