package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

func major(version string) string {
	number, _, _ := strings.Cut(version, ".")
	return number
}

// earlierVersions are requirements that lead back from the installed version of a Python package, the loosest first.
func earlierVersions(d evidence.Dependency) []string {
	if d.AtRelease == d.Version {
		return nil
	}
	var bounds []string
	known := cmp.Or(d.AtRelease, d.Floor)
	if major(d.Version) != "0" && major(known) != major(d.Version) {
		bounds = append(bounds, d.Name+"<"+major(d.Version))
	}
	if d.AtRelease != "" {
		return append(bounds, d.Name+"<="+d.AtRelease)
	}
	bounds = append(bounds, d.Name+"<"+d.Version)
	if d.Floor != "" && d.Floor != d.Version {
		bounds = append(bounds, d.Name+"~="+d.Floor)
	}
	return bounds
}

// asReleased has the launcher install everything as it was when the server was published.
func (in *inquiry) asReleased() []fixes.Fix {
	released, cache := in.install().Released, in.Facts.Cache
	switch {
	case released == "" || in.run.Has("--before", "--exclude-newer"):
	case in.run.Store == launchers.UvStore:
		return []fixes.Fix{guess(fixes.AddOption(in.Case, fixes.OtherRuntime, "--exclude-newer", released))}
	case in.run.Store == launchers.NpxStore && cache != nil:
		// npx would go on using the folder that it has.
		fix, fresh := fixes.AddOption(in.Case, fixes.OtherRuntime, "--before="+released), fixes.Reinstall(*cache)
		fix.ID, fix.Title, fix.SetAside, fix.Vary = "as-released", fix.Title+", and "+fresh.Title, fresh.SetAside, fresh.Vary
		return []fixes.Fix{guess(fix)}
	}
	return nil
}

// used is the part of a dependency that the error is about.
func (in *inquiry) used() string {
	if in.said.Is(complaint.Moved, complaint.NoModule) && in.said.Subject != "" {
		return in.said.Subject
	}
	return "something"
}

func (in *inquiry) movedFinding(d evidence.Dependency) *Finding {
	f := in.fromComplaint(dependencyDrift, "the server uses %s that %s %s has dropped or changed", in.used(), d.Name, d.Version)
	if in.used() != "something" {
		f.Message = fmt.Sprintf("the server uses %s, which %s %s has dropped or changed", in.used(), d.Name, d.Version)
	}
	if d.AtRelease != "" {
		f.Message += "; at the server's release it was " + d.AtRelease
	}
	f.Certainty = suspected
	return f
}

// mayHaveDrifted reports whether the error is one that code gives when a library has changed under it.
func (in *inquiry) mayHaveDrifted() bool {
	return in.failedOn(complaint.Moved, complaint.NoModule, complaint.BadSyntax, complaint.Defect, complaint.OtherABI) ||
		in.failedOn(complaint.Unknown, complaint.Demand) && len(in.install().Suspects) > 0
}

// provenDrift tries the dependencies as they were.
func provenDrift(in *inquiry) *Finding {
	if !in.mayHaveDrifted() || !in.run.Installs() && in.run.DependencyOption == "" {
		return nil
	}
	suspects := slices.DeleteFunc(slices.Clone(in.install().Suspects), func(d evidence.Dependency) bool { return d.AtRelease == d.Version })
	if in.run.DependencyOption != "" {
		for i, suspect := range suspects {
			// Without the registry's dates, only the package that the error names is worth its trials.
			if suspect.AtRelease == "" && (i > 0 || !in.said.Is(complaint.Moved, complaint.NoModule, complaint.Defect)) {
				continue
			}
			for j, bound := range earlierVersions(suspect) {
				fix := fixes.AddOption(in.Case, fixes.OtherRuntime, in.run.DependencyOption, bound)
				fix.ID, fix.Guess = fmt.Sprint("earlier:", i, j), !in.said.Is(complaint.Moved, complaint.NoModule) || j > 0
				if f := in.movedFinding(suspect); in.prove(f, fix).Helped() {
					return f
				}
			}
		}
	}
	f := in.fromComplaint(dependencyDrift, "%s", in.saying("a dependency has changed since the server's release"))
	if len(suspects) > 0 && suspects[0].AtRelease != "" {
		f = in.movedFinding(suspects[0])
	}
	if in.prove(f, in.asReleased()...).Helped() {
		return f
	}
	return nil
}

const sdkPackage pattern = `^(?:@modelcontextprotocol/(?:sdk|server|core)|mcp|fastmcp)$`

func (in *inquiry) driftDisproved() bool {
	return slices.ContainsFunc(in.Experiments, func(e evidence.Experiment) bool { return strings.HasPrefix(e.ID, "earlier:") || e.ID == "as-released" })
}

// suspectedDrift is for packages that no launcher of ours can install anew.
func suspectedDrift(in *inquiry) *Finding {
	suspects := in.install().Suspects
	// An SDK takes no settings from the user, so what it throws at the start is about how it is used.
	inSDK := in.failedOn(complaint.Unknown, complaint.Demand, complaint.Defect) && in.diedAtStart() && len(suspects) > 0 && sdkPackage.Matches(suspects[0].Name) &&
		suspects[0].AtRelease != suspects[0].Version && complaint.PackageOf(cmp.Or(in.said.Frames...)) == suspects[0].Name
	if !in.failedOn(complaint.Moved, complaint.NoModule) && !inSDK {
		return nil
	}
	top, _, _ := strings.Cut(cmp.Or(in.said.Module, in.said.Subject), ".")
	named := !inSDK && len(suspects) > 0 && suspects[0].AtRelease != suspects[0].Version &&
		(in.said.Is(complaint.Moved) && in.said.Module != "" || top == strings.ReplaceAll(suspects[0].Name, "-", "_") || strings.Contains(in.said.Subject, suspects[0].Name+"/"))
	switch {
	case in.driftDisproved():
	case named:
		d := suspects[0]
		f := in.movedFinding(d).reworded(fmt.Sprintf("the server uses %s, which the installed %s %s does not have", in.used(), d.Name, d.Version))
		if bounds := earlierVersions(d); in.runtime().Name == "python" {
			return f.help("install the version of %s that the server was written for, such as %q, or update both", d.Name, bounds[0])
		}
		return f.help("install the version of %s that the server was written for, or update both", d.Name)
	case inSDK:
		var versions []string
		for _, d := range suspects {
			versions = append(versions, d.Name+" "+d.Version)
		}
		f := in.fromComplaint(dependencyDrift, "%s", in.saying("the server's code does not fit the installed version of "+strings.Join(versions, " and ")))
		f.Certainty = suspected
		return f.help("update the server; if it is up to date, tell its author to pin a version of %s that it works with", suspects[0].Name)
	}
	return nil
}
