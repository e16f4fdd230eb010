package causes

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// isCutAtSpace reports whether cut is path up to a space. In a report, a space in the user's name is hidden in the ~.
func isCutAtSpace(path, cut string) bool {
	return strings.HasPrefix(strings.ToLower(path), strings.ToLower(cut)+" ") || strings.HasPrefix(path, `~\`) && strings.HasSuffix(cut, `\[masked:user]`)
}

func shimNotRun(in *inquiry) *Finding {
	command := in.Facts.Command
	if in.OS != "windows" || command == nil {
		return nil
	}
	argv := in.Server.Argv
	if launchers.Program(argv[0]) == "cmd" && len(argv) > 2 && slices.Contains([]string{"c:/", `c:\`}, strings.ToLower(argv[1])) {
		f := windowsShim.finding(observed, "cmd's /c was saved as %s, which Git Bash does to arguments", argv[1]).help("change %s back to /c", argv[1])
		in.prove(f, fixes.SetArgv(fixes.Respelling, "restore-c", f.Help, slices.Concat(argv[:1], []string{"/c"}, argv[2:])))
		return f
	}
	if runtime := in.runtime(); runtime.Error == evidence.StorePlaceholder && in.diedAtStart() && in.run.Role == launchers.RunsFile && in.program().Path == runtime.Path {
		f := commandNotFound.finding(observed, "%s is the Microsoft Store's placeholder, not Python", runtime.Path).help("%s", in.installHelp("python"))
		in.prove(f, in.runtimeFixes(func(evidence.Runtime) bool { return true })...)
		return f
	}
	if f := cmp.Or(in.spoiledArgument(), in.refusedScript()); f != nil {
		return f
	}
	program := in.program()
	if path := strings.ToLower(program.Path); !strings.HasSuffix(path, ".cmd") && !strings.HasSuffix(path, ".bat") {
		return nil
	}
	var candidates []fixes.Fix
	var f *Finding
	if line, cut := in.said.Find(complaint.CutPath); in.diedAtStart() && cut != "" && isCutAtSpace(program.Path, cut) {
		f = windowsShim.finding(observed, "cmd.exe cut the path %s at its first space", program.Path).with("stderr", line)
	} else if in.Trace.End == evidence.EndNotStarted && in.Launch.Spawn == evidence.SpawnDirect && program == command {
		f = windowsShim.finding(observed, "%s is a batch file, and %s starts programs without cmd.exe", program.Path, in.caller()).with("error", in.Trace.StartError)
	} else {
		return nil
	}
	if !in.run.Wrapped() {
		candidates = append(candidates, fixes.SetCommand(in.Case, "through-cmd", "start it through cmd /c", "cmd", "/c", launchers.Program(argv[0])))
	}
	if node := in.runtime(); launchers.Program(program.Path) == "npx" && node.Path != "" {
		cli := strings.TrimSuffix(program.Path, base(program.Path)) + `node_modules\npm\bin\npx-cli.js`
		words := slices.Concat([]string{node.Path, cli}, argv[max(len(argv)-len(in.run.Words), 0)+1:])
		candidates = append(candidates, fixes.SetArgv(fixes.Respelling, "through-node", "run npx through node.exe, which needs no cmd.exe", words))
	}
	in.prove(f.help(`make the command "cmd", with "/c" and the program's name as its first arguments`), candidates...)
	return f
}

// spoiledArgument leaves a failure that the server has explained to the detectors that read its words.
func (in *inquiry) spoiledArgument() *Finding {
	at := slices.IndexFunc(in.Server.Problems, func(p evidence.Problem) bool { return p.ID == evidence.CmdArgumentProblem })
	if at < 0 || in.Trace.Hello != nil || in.said.OfLoading() || in.said.Is(complaint.NoVariable) {
		return nil
	}
	f := in.withStderr(problemFinding(in.Server.Problems[at]).as(Error))
	f.Certainty = suspected
	return f
}

const executionPolicy pattern = `\.ps1 cannot be loaded|PSSecurityException`

func (in *inquiry) refusedScript() *Finding {
	line := in.stderrLine(executionPolicy)
	if line == "" || !in.diedAtStart() {
		return nil
	}
	return windowsShim.finding(observed, "PowerShell's execution policy does not let it run a script").with("stderr", line).
		help("name the batch file instead, as in npx.cmd, or allow local scripts with: `Set-ExecutionPolicy -Scope CurrentUser RemoteSigned`")
}

// meantForWindows is an entry that was copied to another system from instructions for Windows.
func meantForWindows(in *inquiry) *Finding {
	command, argv := in.unrunnable(evidence.NotFound), in.Server.Argv
	if in.OS == "windows" || command == nil || command != in.Facts.Command {
		return nil
	}
	program := launchers.Program(command.Name)
	var fix fixes.Fix
	switch at := slices.IndexFunc(argv, func(word string) bool { return strings.EqualFold(word, "/c") }); {
	case program == "cmd" && at > 0 && at+1 < len(argv):
		fix = fixes.SetArgv(fixes.Respelling, "without-cmd", "remove cmd /c from the front of the command", argv[at+1:])
	case windowsProgram.Matches(command.Name):
		fix = fixes.SetCommand(in.Case, "plain-name", "make the command just "+program, program)
		fix.Guess = true
	default:
		return nil
	}
	f := commandNotFound.finding(observed, "%s exists only on Windows", command.Name).help("%s", fix.Title)
	if in.prove(f, fix).Helped() || !fix.Guess {
		return f
	}
	return nil
}

const windowsProgram pattern = `(?i)^[\w.-]+\.(?:cmd|bat|exe)$`

// withoutSystemRoot is mostly seen in recordings, since the doctor's own launch adds the variable as Node does.
func withoutSystemRoot(in *inquiry) *Finding {
	line, _ := in.said.Find(complaint.NoSystemRoot)
	if in.OS != "windows" || line == "" || in.env.Get("SystemRoot") != "" {
		return nil
	}
	fix := fixes.SetVariable("SystemRoot", `C:\Windows`)
	f := envMissing.finding(observed, "the server is started without SystemRoot, which Windows needs for sockets and random numbers").
		with("stderr", line).help("%s", fix.Title)
	if in.prove(f, fix) == evidence.NoBetter {
		return nil
	}
	return f
}

// insideWSL covers what differs when wsl.exe is the command: it reads no shell profile and passes on no variables.
func insideWSL(in *inquiry) *Finding {
	argv := in.Server.Argv
	if in.OS != "windows" || len(argv) == 0 || launchers.Program(argv[0]) != "wsl" || !in.diedAtStart() {
		return nil
	}
	if line, _ := in.said.Find(complaint.WSLError); line != "" || uint32(in.Trace.Exit.Code) == 0xffffffff {
		return in.withOutput(windowsShim.finding(observed, "wsl.exe could not start its Linux system")).
			help("check that it is installed, and its name after -d, with: `wsl --list --verbose`")
	}
	at := 1
	for at < len(argv) && strings.HasPrefix(argv[at], "-") && argv[at] != "--" && argv[at] != "-e" && argv[at] != "--exec" {
		at += 2 // -d, -u and --cd each take a value
	}
	if at < len(argv) && in.Trace.Exit.Code == 127 {
		inner := argv[at:]
		if strings.HasPrefix(inner[0], "-") {
			inner = inner[1:]
		}
		f := in.withStderr(commandNotOnClientPath.finding(suspected, "inside WSL the command is not on PATH, because wsl.exe reads no shell profile")).
			help("write the command's full Linux path, which the command which shows in a WSL terminal")
		through := func(flags, kind string) fixes.Fix {
			words := slices.Concat(argv[:at], []string{"-e", "bash", flags, `exec "$@"`, "bash"}, inner)
			return guess(fixes.SetArgv(fixes.Respelling, "wsl:"+flags, "start it through "+kind+" bash inside WSL", words))
		}
		in.prove(f, through("-lc", "a login"), through("-ic", "an interactive")) // nvm loads only in the second
		return f
	}
	var names []string
	for _, pair := range in.Server.Env {
		name, _ := environ.Split(pair)
		names = append(names, name)
	}
	if len(names) == 0 || slices.Contains(names, "WSLENV") {
		return nil
	}
	f := in.withStderr(envMissing.finding(suspected, "wsl.exe passes on only the variables that WSLENV names"))
	if in.prove(f, guess(fixes.SetVariable("WSLENV", strings.Join(names, ":")))).Helped() {
		return f
	}
	return nil
}
