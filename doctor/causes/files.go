package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// relativePath mends every argument that names something from another folder, or once ~ is expanded.
func relativePath(in *inquiry) *Finding {
	var found []evidence.MissingPath
	for _, path := range in.Facts.Paths {
		if path.Found != "" && path.Word < len(in.run.Words) {
			found = append(found, path)
		}
	}
	if len(found) == 0 || !in.mayDependOnSurroundings() {
		return nil
	}
	first := found[0]
	f := wrongCwd.finding(observed, "%s starts the server in %s, where there is no %s", in.caller(), in.Launch.Dir, first.Path)
	if first.From == "" {
		f.Message = fmt.Sprintf("%s does not expand the ~ in %s", in.caller(), first.Path)
	}
	in.withStderr(f).with("found", first.Found).help("write the full path %s", first.Found)

	// Each replacement reads the command as the one before left it.
	edited := evidence.Case{OS: in.OS, Server: in.Server, Launch: in.Launch}
	var fix fixes.Fix
	for _, path := range found {
		fix = fixes.ReplaceWords(&edited, fixes.Respelling, "full-paths", f.Help, path.Word, 1, path.Found)
		edited.Server.Argv = fix.Edit.Argv
		edited.Launch.Argv = launchers.Parse(edited.Launch.Argv).Rewrite(edited.Launch.Argv, path.Word, 1, path.Found)
	}
	isScript := first.Word == in.run.Target && in.run.Script() != ""
	fix.Guess = !isScript
	if in.run.Role == launchers.RunsProject && first.From != "" { // uv also needs the project's dependencies
		fix = fixes.StartIn(in.Case, "project-folder", first.From)
	}
	if !in.prove(f, fix).Helped() && !isScript {
		return nil
	}
	return in.restsOn(evidence.RuleFolder, f)
}

func missingScript(in *inquiry) *Finding {
	script := in.run.Script()
	at := slices.IndexFunc(in.Facts.Paths, func(path evidence.MissingPath) bool { return path.Word == in.run.Target })
	if script == "" || at < 0 || !in.diedAtStart() {
		return nil
	}
	if problem := leftUnexpanded(in); problem != nil && strings.ContainsAny(script, "$%{") {
		return problem
	}
	// An option that we do not know may have taken this word, so the runtime has to name it too.
	slashed := strings.NewReplacer(`\\`, "/", `\`, "/").Replace
	if !strings.Contains(slashed(strings.Join(slices.Concat(in.stderr, in.Trace.Stdout.Noise), "\n")), strings.TrimLeft(slashed(script), "./")) {
		return nil
	}
	f := in.withStderr(scriptNotFound.finding(observed, "there is no file %s", script))
	switch {
	case redact.Placeholder(script):
		return f.help("that path is an example; write the script's real path in its place")
	case strings.Contains(script, "dist") || strings.Contains(script, "build"):
		return f.help("build the server first, or write the script's real, full path")
	}
	return f.help("write the script's real, full path")
}

// missingPath blames a path that is not there only when the server's own error names it.
func missingPath(in *inquiry) *Finding {
	if !in.exited() {
		return nil
	}
	for _, path := range in.Facts.Paths {
		option, _ := in.run.Option("--directory", "--project")
		if problem := leftUnexpanded(in); problem != nil && strings.ContainsAny(path.Path, "$%{") {
			return problem
		}
		switch {
		case option.Value == path.Path:
			return in.withStderr(cwdMissing.finding(observed, "uv is sent to %s, which is not a folder", path.Path)).help("write the project's real, full path after %s", option.Name)
		case strings.Contains(in.said.Message, path.Path) && in.failedOn(complaint.NoFile, complaint.NoModule, complaint.Demand, complaint.Unknown, complaint.BadArgument, complaint.BadSetting):
			return in.advise(in.fromComplaint(scriptNotFound, "the file or folder %s does not exist", path.Path), "create or mount it, or write the right path in the entry's arguments")
		}
	}
	return nil
}

func otherFolder(in *inquiry) *Finding {
	if !in.mayDependOnSurroundings() || in.Trace.Silent() || in.concernsData() {
		return nil
	}
	for i, folder := range in.Facts.Folders {
		// A package from a registry has no folder of its own, so only the terminal's is worth a try.
		if in.run.Package() != "" && i > 0 || in.run.Role == launchers.RunsContainer {
			break
		}
		// A server may write into its folder, so none is tried without a reason.
		id := fmt.Sprint("folder:", i)
		lead := slices.IndexFunc(in.Facts.Leads, func(lead evidence.Lead) bool { return lead.Folder == i })
		if lead < 0 {
			continue
		}
		f := in.withStderr(wrongCwd.finding(suspected, "the server works from %s, but %s starts it in %s", folder, in.caller(), in.Launch.Dir)).
			help("make it start in %s, or give it full paths", folder)
		if in.Facts.Leads[lead].File != "" {
			f.reworded(fmt.Sprintf("the server works from %s, where its %s%s lies, but %s starts it in %s", folder, in.Facts.Leads[lead].File, in.setIn(), in.caller(), in.Launch.Dir))
		}
		if in.prove(f, guess(fixes.StartIn(in.Case, id, folder))).Helped() && !in.worksOnNothing() {
			return in.restsOn(evidence.RuleFolder, f)
		}
	}
	return nil
}

func emptyFolder() fixes.Fix {
	return fixes.Fix{ID: "empty-folder", Title: "start it in an empty folder", Reach: fixes.HarmlessValue, Guess: true, Vary: fixes.Variation{EmptyDir: true}}
}

// worksOnNothing reports whether the server is cured just as well by an empty folder. Another folder then only takes
// it away from its data. A folder that it cannot write to holds none.
func (in *inquiry) worksOnNothing() bool {
	if in.startsInRoot() || in.said.Is(complaint.Forbidden, complaint.ReadOnly) {
		return false
	}
	return in.try(Trial{Fix: emptyFolder()}).Verdict == evidence.Cured
}

func (in *inquiry) startsInRoot() bool {
	return in.Launch.Dir == "/" || strings.EqualFold(base(in.Launch.Dir), "system32")
}
