package causes

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// couldNotInstall reports whether the launcher failed before it came to the server.
func (in *inquiry) couldNotInstall() bool {
	return in.said.Is(complaint.NoRegistry, complaint.NoPackage, complaint.Conflict, complaint.BuildFailed) || in.Facts.Registry != nil && in.Facts.Registry.Error != ""
}

func deadRegistry(in *inquiry) *Finding {
	var f *Finding
	if registry := in.Facts.Registry; registry != nil && registry.Error != "" && in.Trace.Silent() {
		f = registryUnreachable.finding(observed, "npx is waiting for the registry %s, which cannot be reached", registry.URL).with("error", registry.Error)
	} else if in.said.Is(complaint.NoRegistry) && in.run.Installs() && in.Trace.Stage == evidence.StageInitialize {
		f = in.withComplaint(registryUnreachable.finding(observed, "%s", in.saying(in.run.Name+" cannot reach its registry")))
	} else {
		return nil
	}
	f.help("check the network, the VPN, and the proxy and registry settings")
	// A company's proxy or certificate is often set only in the terminal.
	if variable := in.neededVariable(); variable != nil {
		return variable
	}
	switch cached := in.Facts.Cache != nil && in.Facts.Cache.Folder != ""; {
	case in.run.Has("--offline"):
		f.help("remove --offline until the package has been installed once")
	case cached && in.run.OfflineOption != "" && !in.run.Has(in.run.OfflineOption):
		in.prove(f, guess(fixes.AddOption(in.Case, fixes.OtherRuntime, in.run.OfflineOption)))
	}
	return f
}

func interferingProject(in *inquiry) *Finding {
	if in.Facts.Project == "" || !in.diedAtStart() || in.run.Role == launchers.RunsProject {
		return nil
	}
	f := in.withStderr(projectInterferes.finding(suspected, "%s reads %s from the folder that it starts in, and fails on it", in.run.Name, in.Facts.Project)).
		help("correct that file, or start the server in a folder outside that project")
	verdict := in.prove(f, emptyFolder())
	if f.Certainty == confirmed || in.said.Is(complaint.BadProject) && verdict != evidence.Flaky {
		return f
	}
	return nil
}

// borrowedOption is npx's -y given to a launcher that has no such option.
func borrowedOption(in *inquiry) *Finding {
	option, given := in.run.Option("-y", "--yes")
	if !given || !in.diedAtStart() || !in.run.RefusesYes {
		return nil
	}
	// The server never sees this option, and it limits nothing.
	fix := fixes.ReplaceWords(in.Case, fixes.Respelling, "without:-y", "remove "+option.Name+" from the arguments", option.At, 1)
	f := in.withStderr(configInvalidEntry.finding(observed, "%s has no option %s, which belongs to npx", in.run.Name, option.Name)).help("%s", fix.Title)
	if in.prove(f, fix) == evidence.NoBetter {
		return nil
	}
	return f
}

func unknownPackage(in *inquiry) *Finding {
	if !in.diedAtStart() || !in.run.Installs() && in.run.Role != launchers.RunsContainer {
		return nil
	}
	name := cmp.Or(strings.Join(in.run.Specs(), " "), in.run.TargetWord())
	if in.run.Role == launchers.RunsProject {
		name = "such dependency"
	}
	if in.said.Is(complaint.Declined) {
		return packageNotFound.finding(observed, "%s is not installed, and an npm setting forbids npx to install it", name).
			with("stderr", in.said.Line).help("add -y after npx, if you trust the package")
	}
	if strings.HasPrefix(name, "@") && !strings.Contains(name, "/") && in.runtime().Name == "node" {
		return in.withStderr(packageNotFound.finding(observed, "%s is not a valid package name: a leading @ needs a scope, as in @scope/name", name)).
			help("compare the name with the server's instructions; either the @ is stray or the scope is missing")
	}
	if !in.said.Is(complaint.NoPackage) {
		return nil
	}
	f := in.withStderr(packageNotFound.finding(observed, "the registry has no %s, or does not let you see it", name))
	if name == evidence.NotLogged {
		return f.reworded("the server's package, or one that it depends on, is not in the registry").help("check the package's name in the entry")
	}
	if wanted := in.run.Package(); wanted != "" && !slices.ContainsFunc(in.stderr, func(line string) bool {
		return strings.Contains(strings.ToLower(line), strings.ToLower(base(wanted))) && !strings.HasPrefix(strings.ToLower(line), "npm warn")
	}) {
		return f.by(author).reworded("a package that " + name + " depends on is not in the registry").help("tell the server's author, and try an earlier version")
	}
	if in.said.Says(complaint.LacksExecutable) {
		return in.advise(f.reworded(name+" has no program of that name"), "name the program that it has, after --from %s", name)
	}
	return f.help("compare the spelling of the name and version with the server's instructions; a private package needs a login")
}

// cannotLoadItself reports whether the runtime or shell failed on the package's own code or program.
func (in *inquiry) cannotLoadItself() bool {
	ownProgram := in.said.Is(complaint.NoProgram, complaint.Forbidden) && in.said.Says(complaint.OwnProgram)
	return ownProgram || in.failedOn(complaint.NoModule, complaint.BadSyntax, complaint.Moved)
}

// lacksDependency tells a package that the launcher could add from a part that the server's own package lacks.
func (in *inquiry) lacksDependency() bool {
	_, known := distribution(in.said.Subject)
	return in.run.DependencyOption != "" && in.said.Is(complaint.NoModule) && (known || in.said.Command != "")
}

func failedBuild(in *inquiry) *Finding {
	if !in.failedOn(complaint.BuildFailed) {
		return nil
	}
	f := in.fromComplaint(buildFailed, "%s fails to build or to run the install script of %s", launchers.Program(in.run.Words[0]), cmp.Or(in.said.Subject, "a package"))
	line, _ := in.said.Find(complaint.BuildTools)
	switch {
	case line == "":
		return f.by(unknown).help("run it in a terminal to see the whole error, and show that to the server's author: `%s`", in.quote(in.Server.Argv...))
	case in.runtime().Name == "python":
		return f.with("stderr", line).help("give uv an older Python that the package has wheels for, such as --python 3.12, or install a compiler and the headers that it names")
	}
	return f.with("stderr", line).help("use a Node that the package has builds for, usually the current LTS, or install the build tools: Python, make and a C++ compiler")
}

func brokenPackage(in *inquiry) *Finding {
	name := in.run.Package()
	if name == "" || !in.diedAtStart() || in.lacksDependency() {
		return nil
	}
	f := packageBroken.finding(suspected, "%s is broken as published", name).help("tell its author, and pin an earlier version meanwhile")
	if in.run.Tarball() != "" {
		f.help("mend that, then pack it again")
	}
	if in.said.Is(complaint.NoEntryPoint, complaint.Conflict) {
		f.Certainty = observed
		return in.withStderr(f.reworded(in.saying(f.Message)))
	}
	if !in.cannotLoadItself() {
		return nil
	}
	for _, word := range in.run.Words[in.run.Target+1:] {
		if base(word) != word && strings.Contains(strings.Join(in.stderr, "\n"), base(word)) { // it failed on the user's own file
			return nil
		}
	}
	in.withComplaint(f)
	cache := in.Facts.Cache
	if cache == nil || cache.Folder == "" {
		return f.help("clear the launcher's cache; if that does not help, tell the server's author")
	}
	f.Message = in.saying(cmp.Or(cache.Package, name) + " is broken as published")
	if cache.Damaged == 0 && cache.Skipped == "" && cache.Launcher != "bun" {
		f.Certainty = observed
		f.with("cache", "all "+count(cache.Files, "file")+" match what was published")
	}
	if in.try(Trial{Fix: guess(fixes.Reinstall(*cache)), Controlled: true}).Verdict == evidence.NoBetter {
		f.with("trial", "a fresh copy fails too")
	}
	return f
}
