package causes

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

const nodeImporter pattern = `(?:^- |imported from )(.+)`

// asPacked is the installed package, unless a fault in it could be that of the cached copy alone.
func (in *inquiry) asPacked() *evidence.Packaging {
	cache := in.Facts.Cache
	if cache == nil || cache.Damaged > 0 || cache.Scripted > 0 || cache.Skipped != "" && in.run.Tarball() == "" {
		return nil
	}
	return in.Facts.Packaging
}

// packedWrongly is a fault of the package, with what its author has to do. A user can only pass that on.
func (in *inquiry) packedWrongly(message, remedy string) *Finding {
	f := in.withStderr(packageBroken.finding(observed, "%s", message))
	if in.run.Tarball() == "" {
		return f.help("pin an earlier version meanwhile, and tell its author to %s", remedy)
	}
	return f.help("%s, then pack it again", remedy)
}

func tarballNotInstalled(in *inquiry) *Finding {
	tarball := in.run.Tarball()
	if tarball == "" || !in.diedAtStart() {
		return nil
	}
	noFile, _ := in.said.Find(complaint.NpmNoFile)
	switch _, protocol := in.said.Find(complaint.LocalRange); {
	case in.run.TargetWord() == tarball && isAbsolute(tarball) && in.Facts.Packaging == nil && in.shellGaveUp():
		fix := fixes.ReplaceWords(in.Case, fixes.Respelling, "file-spec", "write file: in front of the tarball's path", in.run.Target, 1, "file:"+tarball)
		f := in.withStderr(configInvalidEntry.finding(suspected, "npx takes the full path of a tarball for a program to run")).help("%s", fix.Title)
		if in.prove(f, fix) == evidence.NoBetter {
			return nil
		}
		return f
	case noFile != "" && slices.ContainsFunc(in.stderr, func(line string) bool { return strings.HasSuffix(line, base(tarball)) }):
		return packageNotFound.finding(observed, "there is no tarball %s in %s", tarball, in.Launch.Dir).
			help("run `npm pack`, and give the name that it prints")
	case in.said.Is(complaint.NoEntryPoint):
		return in.packedWrongly(base(tarball)+" has no program that npx can choose",
			`give package.json a "bin" with one program, or with one that has the package's name`)
	case protocol != "":
		return in.packedWrongly(base(tarball)+" depends on a package through "+protocol+", which only a workspace knows",
			"replace that by a version, as pnpm pack and yarn pack do")
	}
	return nil
}

func unrunnableProgram(in *inquiry) *Finding {
	p := in.asPacked()
	if p == nil || in.Trace.Stage != evidence.StageInitialize || in.answeredSomehow() {
		return nil
	}
	switch program := p.Program + " in " + p.Name; {
	case p.ProgramFault == evidence.NotFound:
		return in.packedWrongly(p.Name+" lacks "+p.Program+`, which its "bin" names`, `build it before packing, and list it under "files" in package.json`)
	case p.ProgramFault == evidence.NoShebang && path.Ext(p.Program) != ".sh": // a shell script runs without one
		return in.packedWrongly(program+" has no #! line, so it is not run by Node", "make #!/usr/bin/env node its first line")
	case p.ProgramFault == evidence.HiddenShebang:
		return in.packedWrongly(program+" has a byte order mark in front of its #! line", "save it as UTF-8 without that mark")
	case in.shellGaveUp():
		return in.interpreterOfTheAuthor()
	}
	return nil
}

// failedInstallScript is for npx, which ends with the script's status and without a word.
func failedInstallScript(in *inquiry) *Finding {
	script := in.Facts.FailedScript
	if script == nil || in.Facts.Packaging != nil || !in.diedAtStart() || !in.said.Wordless() { // an optional package may fail, and the rest be installed
		return nil
	}
	message := fmt.Sprintf("npx cannot install the server: the %s script of %s (%s) fails", script.Event, script.Package, clipped(script.Command))
	if in.run.Tarball() != "" && in.shellGaveUp() {
		return in.packedWrongly(message+", for want of a program", `move what only developers need to the "prepare" script`)
	}
	return packageBroken.finding(observed, "%s", message).by(unknown).
		help("to see why, run in an empty folder: `%s`", in.quote(slices.Concat([]string{"npm", "install"}, in.run.Specs())...))
}

// shellGaveUp goes by the statuses with which a shell says that it cannot run, or cannot find, a program.
func (in *inquiry) shellGaveUp() bool {
	return in.exited() && (in.Trace.Exit.Code == 126 || in.Trace.Exit.Code == 127)
}

// interpreterOfTheAuthor is a #! line that works on the machine where the package was made, and on few others.
func (in *inquiry) interpreterOfTheAuthor() *Finding {
	p := in.Facts.Packaging
	program := p.Program + " in " + p.Name
	switch {
	case slices.Contains(p.DevDependencies, p.Interpreter) && !slices.Contains(p.Dependencies, p.Interpreter):
		return in.packedWrongly(program+" is run by "+p.Interpreter+", which is only in devDependencies", "publish JavaScript that starts with #!/usr/bin/env node")
	case isAbsolute(p.Interpreter) && path.Dir(p.Interpreter) != "/bin":
		return in.packedWrongly(program+" is run by "+p.Interpreter+", which other machines have elsewhere", "make #!/usr/bin/env "+base(p.Interpreter)+" its first line")
	}
	return nil
}

func authorsInterpreter(in *inquiry) *Finding {
	if in.Facts.Packaging == nil || in.run.Tarball() == "" {
		return nil
	}
	if f := in.interpreterOfTheAuthor(); f != nil {
		return f.as(Warning)
	}
	return nil
}

func unpackedImport(in *inquiry) *Finding {
	p := in.asPacked()
	if p == nil || in.run.Tarball() == "" || !in.failedOn(complaint.NoModule) || !in.exited() {
		return nil
	}
	module := strings.ReplaceAll(in.said.Subject, `\`, "/")
	own, inPackage := strings.CutPrefix(module, strings.ReplaceAll(p.Folder, `\`, "/")+"/")
	switch name := npmPackageOf(module); {
	case !in.failedInside(p.Folder), isAbsolute(module) && !inPackage:
		return nil
	case inPackage || strings.HasPrefix(module, "."):
		return in.packedWrongly(p.Name+" loads "+own+", which is not in the package", `build it before packing, and list it under "files" in package.json`)
	case slices.Contains(p.Dependencies, name):
		return nil
	case slices.Contains(p.DevDependencies, name):
		return in.packedWrongly(p.Name+" loads "+name+", which is only in devDependencies", `move it to "dependencies" in package.json`)
	default:
		return in.packedWrongly(p.Name+" loads "+name+", but does not depend on it", `add it to "dependencies" in package.json`)
	}
}

// failedInside reports whether the file that asked for a missing module, which Node names first, lies in a folder.
func (in *inquiry) failedInside(folder string) bool {
	first := slices.IndexFunc(in.stderr, nodeImporter.Matches)
	_, importer := nodeImporter.Find(in.stderr[:first+1])
	return strings.HasPrefix(importer, folder)
}

// npmPackageOf cuts a path within a package off a module's name.
func npmPackageOf(module string) string {
	parts := strings.Split(module, "/")
	if strings.HasPrefix(module, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}
