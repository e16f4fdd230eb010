package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// unrunnable gives the command if it has one of these faults and the launch failed because of it.
func (in *inquiry) unrunnable(faults ...evidence.Fault) *evidence.Resolution {
	command := in.Facts.Command
	if command == nil || in.Trace.End != evidence.EndNotStarted && !in.diedAtStart() {
		return nil
	}
	// A wrapper can change PATH, so what is inside counts only if the wrapper ended as shells do for a missing program.
	if command.Fault == "" && in.Facts.Inner != nil && in.exited() && (in.OS == "windows" || slices.Contains([]int{126, 127}, in.Trace.Exit.Code)) {
		command = in.Facts.Inner
	}
	if slices.Contains(faults, command.Fault) {
		return command
	}
	return nil
}

func missingFolder(in *inquiry) *Finding {
	if !in.Facts.DirMissing || in.Trace.End != evidence.EndNotStarted {
		return nil
	}
	return cwdMissing.finding(observed, "the server should start in %s, which is not a folder", in.Launch.Dir).
		help("create that folder, or correct or remove the entry's cwd")
}

func wholeLine(in *inquiry) *Finding {
	command := in.unrunnable(evidence.NotFound)
	if command == nil || command.Words == nil || command != in.Facts.Command {
		return nil
	}
	words := command.Words
	if written := in.Server.Argv[0]; written != command.Name && len(words) > 1 { // keep its variables
		words = launchers.SplitLine(written, in.OS)
	}
	if len(words) == 0 {
		return nil
	}
	var env []string
	for len(words) > 1 && launchers.IsAssignment(words[0]) {
		env, words = append(env, words[0]), words[1:]
	}
	f := commandHasArguments.finding(observed, "the command holds its arguments too, and no program is called that")
	fix := fixes.SetCommand(in.Case, "split-command", fmt.Sprintf("make %s the command and move the rest to args", words[0]), words...)
	if args := in.Server.Argv[1:]; len(args) >= len(words)-1 && slices.Equal(args[:len(words)-1], words[1:]) { // they stand in both places
		fix = fixes.SetCommand(in.Case, fix.ID, fmt.Sprintf("make the command just %q", words[0]), words[0])
	}
	if fix.Edit.Env = env; len(env) > 0 {
		fix.Title += ", and its variables to env"
	} else if len(words) == 1 {
		f.Message = fmt.Sprintf("the command %q has stray spaces or quotes", command.Name)
	}
	in.prove(f.help("%s", fix.Title), fix)
	return f
}

// lacksPackage is npx without a package, which then opens a shell on the client's messages.
func (in *inquiry) lacksPackage() bool {
	return in.run.Role == launchers.RunsPackage && in.run.LacksTarget() && in.Trace.Hello == nil
}

func withoutPackage(in *inquiry) *Finding {
	if in.lacksPackage() {
		return configInvalidEntry.finding(observed, "npx is not told which package to run").help("put the server's package name in args")
	}
	return nil
}

const maxLocations = 3

func offClientPath(in *inquiry) *Finding {
	command := in.unrunnable(evidence.NotFound)
	if command == nil || len(command.Elsewhere) == 0 {
		return nil
	}
	best := command.Elsewhere[0]
	f := commandNotOnClientPath.finding(observed, "%s is installed, but not on the PATH that %s gives its servers", command.Name, in.caller())
	switch {
	case best.Via == "your terminal's folder":
		f = wrongCwd.finding(observed, "%s does not expand the command %s, and starts it in %s", in.caller(), command.Name, in.Launch.Dir)
	case base(command.Name) != command.Name || launchers.Program(best.Path) != launchers.Program(command.Name):
		f = commandNotFound.finding(observed, "there is no %s, but %s is installed", command.Name, base(best.Path))
	default:
		f.with("PATH", in.env.Get("PATH"))
	}
	f.with("found", fmt.Sprintf("%s (through %s)", best.Path, best.Via)).help("write %s as the command", best.Path)
	for i, location := range command.Elsewhere[:min(len(command.Elsewhere), maxLocations)] {
		if in.prove(f, fixes.UseFullPath(in.Case, fmt.Sprint("reach:", i), location)).Helped() {
			break
		}
	}
	return in.restsOn(evidence.RulePath, f)
}

func notExecutable(in *inquiry) *Finding {
	if command := in.program(); command != nil && command.Quarantined && in.exited() && in.Trace.Exit.Signal == "SIGKILL" {
		return commandNotExecutable.finding(suspected, "macOS stopped %s, which is quarantined as a download", command.Path).
			help("if you trust it, allow it in System Settings under Privacy & Security, or run: `%s`", in.quote("xattr", "-d", "com.apple.quarantine", command.Path))
	}
	command := in.unrunnable(evidence.NotExecutable, evidence.IsFolder, evidence.NoShebang, evidence.HiddenShebang, evidence.WrongFormat, evidence.Damaged)
	if command == nil {
		return nil
	}
	var f *Finding
	switch command.Fault {
	case evidence.IsFolder:
		return commandNotExecutable.finding(observed, "%s is a folder, not a program", command.Path).help("write the path of the program inside it as the command")
	case evidence.WrongFormat:
		if in.Trace.End != evidence.EndNotStarted { // the system emulates it
			return nil
		}
		return commandNotExecutable.finding(observed, "%s was built for %s, which this machine cannot run", command.Path, command.BuiltFor).
			with("error", in.Trace.StartError).help("download the build for this system and processor")
	case evidence.Damaged:
		if in.exited() && in.Trace.Exit.Signal == "" { // it ran, so only our reading of it failed
			return nil
		}
		return commandNotExecutable.finding(observed, "%s is damaged, cut short or not a program", command.Path).help("download or build it again")
	case evidence.NoShebang:
		if interpreterFor(command) == "" {
			return nil
		}
		f = in.withStderr(commandNotExecutable.finding(observed, "%s has no #! line, so the shell tried to run it", command.Path)).
			help("make %s the command and the script its first argument", interpreterFor(command))
	case evidence.HiddenShebang:
		if launchers.IsShell(interpreterFor(command)) { // it gets a shell all the same
			return nil
		}
		f = commandNotExecutable.finding(observed, "%s starts with a byte order mark, which hides its #! line", command.Path).
			help("save it as UTF-8 without a byte order mark")
	default:
		f = commandNotExecutable.finding(observed, "%s lacks the permission to be run", command.Path).help("run: `%s`", in.quote("chmod", "+x", command.Path))
	}
	in.throughInterpreter(f, command)
	return f
}

// withoutShebang is for a script that the doctor could start. On macOS Node uses posix_spawn, which tries no shell.
func (in *inquiry) withoutShebang() []Finding {
	command := in.Facts.Command
	if in.OS != "darwin" || command == nil || command.Fault != evidence.NoShebang || in.Trace.End != evidence.EndReady || !clients.RunsOnNode(in.rules) {
		return nil
	}
	return []Finding{*commandNotExecutable.finding(suspected, "%s has no #! line, and on macOS clients built on Node refuse such a script with ENOEXEC", command.Path).
		as(Warning).help("make #!/bin/sh its first line").decidedBy("without-shebang")}
}

func interpreterFor(command *evidence.Resolution) string {
	if len(command.Interpreters) > 0 {
		return command.Interpreters[0].Name
	}
	extension := command.Path[strings.LastIndexByte(command.Path, '.')+1:]
	return map[string]string{"js": "node", "mjs": "node", "cjs": "node", "py": "python3"}[extension]
}

func (in *inquiry) throughInterpreter(f *Finding, command *evidence.Resolution) {
	if interpreter := interpreterFor(command); interpreter != "" {
		in.prove(f, guess(fixes.ReplaceWords(in.Case, fixes.Respelling, "through-interpreter", "run the script with "+interpreter, 0, 1, interpreter, command.Path)))
	}
}

func carriageReturn(in *inquiry) *Finding {
	finding := func(script, harm string) *Finding {
		return scriptCRLF.finding(observed, "%s has Windows line ends, which %s", script, harm).
			help("convert it with: `%s`", in.quote("perl", "-pi", "-e", `s/\r$//`, script))
	}
	if command := in.unrunnable(evidence.CRLF); command != nil {
		f := finding(command.Path, "spoil its #! line")
		if !launchers.IsShell(interpreterFor(command)) { // a shell would trip over the other lines
			in.throughInterpreter(f, command)
		}
		return f
	}
	if line, _ := in.said.Find(complaint.CarriageReturn); line != "" && in.Facts.CRLFScript != "" && in.diedAtStart() {
		return finding(in.Facts.CRLFScript, "the shell takes for part of its commands").with("stderr", line)
	}
	return nil
}

func missingInterpreter(in *inquiry) *Finding {
	command := in.unrunnable(evidence.NoInterpreter)
	if command == nil || len(command.Interpreters) == 0 {
		return nil
	}
	name := command.Interpreters[len(command.Interpreters)-1].Name
	if base(name) != name {
		f := interpreterMissing.finding(observed, "%s needs %s, which does not exist", command.Path, name)
		if strings.HasPrefix(base(name), "ld-") {
			return f.help("it was built for another kind of Linux; download the build for this one")
		}
		return f.help("reinstall the server; a virtual environment that was moved or deleted has to be made anew")
	}
	f := interpreterMissing.finding(observed, "%s needs %s, which is not on the server's PATH", command.Path, name).
		with("PATH", in.env.Get("PATH")).help("%s", in.installHelp(name))
	for i, location := range command.Elsewhere[:min(len(command.Elsewhere), maxLocations)] {
		id := fmt.Sprint("interpreter:", i)
		fix := fixes.ExtendPath(in.Case, id, []string{folderOf(location.Path)}, nil)
		if launchers.Program(location.Path) != name { // python3 for python
			fix = fixes.ReplaceWords(in.Case, fixes.OtherRuntime, id, "run the script with "+location.Path, 0, 1, location.Path, command.Path)
		}
		if i == 0 {
			f.with("found", fmt.Sprintf("%s (through %s)", location.Path, location.Via)).help("%s", fix.Title)
		}
		if in.prove(f, fix).Helped() {
			break
		}
	}
	return in.restsOn(evidence.RulePath, f)
}
