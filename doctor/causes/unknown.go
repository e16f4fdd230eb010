package causes

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// ending says how the launch ended.
func (in *inquiry) ending() string {
	switch trace := in.Trace; {
	case trace.Exit != nil:
		return "ended" + withStatus(trace.Exit) + after(trace.Took)
	case trace.HTTP != nil:
		return in.conversation().ending()
	case trace.Error != nil:
		return "answered with an error: " + trace.Error.Message
	}
	return cmp.Or(in.Trace.StartError, in.Trace.Invalid, "no answer in "+in.Trace.Took.String())
}

// withStatus is empty for a status that a log does not give.
func withStatus(exit *evidence.Exit) string {
	if exit == nil || exit.Unknown {
		return ""
	}
	return " with " + exit.String()
}

func (in *inquiry) withOutput(f *Finding) *Finding {
	noise := in.Trace.Stdout.Noise
	f.with("stdout", noise[max(len(noise)-3, 0):]...)
	if unended := in.Trace.Stdout.Unended; unended != "" {
		f.with("stdout", unended)
	}
	return in.withStderr(f)
}

func silentExit(in *inquiry) *Finding {
	if !in.diedAtStart() || in.Trace.Exit.Code != 0 || in.said.Line != "" && !in.said.Survived {
		return nil
	}
	f := in.withOutput(exitedSilently.finding(observed, "the program ended with status 0 before it answered, so it never started a server")).
		help("compare the arguments with the server's instructions, and see that it is not switched off in its own settings; otherwise tell its author, since its entry point may be a library")
	if in.run.Bypass != "" {
		return f.reworded(launchers.Program(in.run.Words[0])+" does not pass stdin on to the server, which ends at once").by(user).help("%s", in.run.Bypass)
	}
	if left := in.Trace.Shutdown.Orphans; len(left) > 0 {
		return f.with("background", processNames(left)...).help("it put itself in the background; a stdio server has to stay in the foreground")
	}
	if cache := in.Facts.Cache; cache != nil && cache.Entry != "" && in.run.Store == launchers.NpxStore {
		direct := fixes.ReplaceWords(in.Case, fixes.Respelling, "run-entry", "run its file directly", 0, in.run.Target+1, "node", cache.Entry)
		direct.Guess, direct.Advice = true, true // a config must not point into npx's cache
		if in.prove(f, direct).Helped() {
			f.reworded(takenForImport + "npx starts it through a symbolic link").help(mendMainCheck)
		}
	}
	if in.Facts.MainCheck != "" {
		in.explainMainCheck(f)
	}
	return f
}

const (
	takenForImport = "the script ends at once, taking itself for an imported module, because "
	mendMainCheck  = "tell the server's author: compare fileURLToPath(import.meta.url) with realpathSync(process.argv[1])"
)

// explainMainCheck knows the two ways in which comparing import.meta.url with process.argv[1] goes wrong.
func (in *inquiry) explainMainCheck(f *Finding) {
	script := in.Facts.MainCheck
	direct := fixes.ReplaceWords(in.Case, fixes.Respelling, "real-path", "start it as "+in.quote("node", script), 0, 1, "node", script)
	if in.run.Script() != "" {
		direct = fixes.ReplaceWords(in.Case, fixes.Respelling, "real-path", "write its real path, "+script, in.run.Target, 1, script)
	}
	switch {
	case in.run.Script() != script && in.prove(f, guess(direct)).Helped():
		f.reworded(takenForImport + "it is started through a symbolic link")
	case in.OS == "windows" || (&url.URL{Path: script}).EscapedPath() != script:
		f.reworded(takenForImport + "its path is spelt otherwise in a URL, as spaces, accents and Windows paths are").help(mendMainCheck).Certainty = suspected
	}
}

// ownBug words an error that can only lie in the server's code, or is empty.
func (in *inquiry) ownBug() string {
	said := in.said
	switch {
	case said.Survived:
	case said.Panic:
		return fmt.Sprintf("the server panics at %s, which is a bug in it", in.Trace.Stage)
	case len(said.Frames) == 0 || in.failedInUsersFile():
	case said.Is(complaint.BadSyntax), said.Is(complaint.NewFeature) && said.Says(complaint.SyntaxError), said.Is(complaint.Defect) && said.Says(complaint.UndefinedName):
		return "the server has a bug in " + cmp.Or(in.place(), said.Frames[0])
	}
	return ""
}

// place is where the error was thrown, or is empty.
func (in *inquiry) place() string {
	if stack := in.said.Stack(); len(stack) > 0 {
		return stack[0].String()
	}
	return ""
}

// failedInUsersFile reports whether the error lies in a file that is one of the server's arguments. Node gives the
// place of a syntax error on a line of its own, and not among the frames.
func (in *inquiry) failedInUsersFile() bool {
	return slices.ContainsFunc(in.run.Words[min(in.run.Target+1, len(in.run.Words)):], func(argument string) bool {
		return argument == in.said.Frames[0] || slices.ContainsFunc(in.stderr, func(line string) bool {
			return isAbsolute(argument) && strings.HasPrefix(strings.TrimPrefix(line, "file://"), argument+":")
		})
	})
}

func crash(in *inquiry) *Finding {
	f := crashed.finding(observed, "the server %s", in.ending()).
		help("see whether its error points to one of your settings; if not, send the server's author a report")
	if in.said.Line != "" && !in.said.Survived {
		f.Message = in.saying(f.at(in.said.Stack()).Message)
	} else {
		f.at(in.exitStack())
	}
	switch {
	case in.Trace.End == evidence.EndNotStarted:
		return f.reworded("the server could not be started: " + in.Trace.StartError).by(user).help("check the entry's command, arguments and env")
	case in.Trace.End != evidence.EndExited:
		return nil
	case in.ownBug() != "":
		return in.fromComplaint(serverBug, "%s", in.saying(in.ownBug())).withStack(in.said.Stack()).help("build or update the server; if that does not help, send its author a report")
	case in.Trace.Exit != nil && in.Trace.Exit.Signal == "SIGKILL":
		f.with("note", "the system does that when memory runs out")
	}
	if in.failedOn(complaint.Defect, complaint.BadSyntax) && len(in.said.Frames) > 0 {
		f.help("this is an error in the server's code, which a missing setting can set off; compare the entry with its instructions, then send its author a report")
	}
	if call := in.Trace.Call; call != nil && len(in.said.Frames) > 0 && !in.said.Survived {
		f.reworded(in.saying(fmt.Sprintf("an uncaught error in %s ends the whole server%s", call.Name(), withStatus(in.Trace.Exit)) + strings.TrimSuffix(", at "+in.place(), ", at "))).
			help("see whether the error points to the call or to one of your settings, and tell the server's author: a tool's error should become its result")
	}
	if e, _ := in.tried(emptyFolder().ID); e.Verdict == evidence.Cured {
		f.with("note", "it starts in an empty folder, so the fault may lie in what it has stored in "+in.Launch.Dir)
	}
	if mismatch := in.mismatch(); mismatch != "" {
		f.with("note", mismatch)
	}
	return in.withOutput(f)
}

func gaveUp(in *inquiry) *Finding {
	if in.Trace.End != evidence.EndGaveUp {
		return nil
	}
	noise := strayLines(in)
	if noise != nil && noise.Severity == Error {
		return noise
	} else if !in.Trace.Answered {
		return nil
	}
	f := clientGaveUp.finding(observed, "the server's last reply was good, but the client left at %s", in.Trace.Stage).
		help("read the client's own log; the fault is unlikely to be in the server")
	if in.Trace.Hello == nil {
		f.reworded("the client left without sending initialize")
	}
	if noise != nil {
		in.withOutput(f).help("read the client's own log; it may have left because of the other text on stdout")
	}
	return f
}

func silence(in *inquiry) *Finding {
	trace := in.Trace
	f := noReply.finding(observed, "the server did not answer %s within %s", trace.Stage, trace.Took).
		help("if it is only slow, try a longer --timeout; otherwise send the server's author a report")
	switch {
	case trace.Stdout.Closed:
		f.Message = "the server closed its stdout without answering " + string(trace.Stage)
	case in.ignoresStdin() && trace.End != evidence.EndGaveUp:
		f.Message = fmt.Sprintf("the server is idle, and after %s has still not read the request from stdin", trace.Took)
		f.by(unknown).help("it is stuck or has no stdio transport, so waiting will not help; compare the entry with its instructions")
	case trace.End == evidence.EndGaveUp:
		f.Message = fmt.Sprintf("the server had not answered %s when the client gave up%s", trace.Stage, after(trace.Took))
		f.help("run mcp-doctor on the config, which waits longer and looks for the reason")
	}
	if activity := trace.Activity; activity != nil {
		state := string(activity.State)
		switch activity.Input {
		case evidence.InputRead:
			state += ", and has read the request"
		case evidence.InputUnread:
			state += ", and has not read the request"
		}
		if len(activity.Listening) > 0 {
			state += fmt.Sprintf("; it listens on port %d", activity.Listening[0])
		}
		f.with("process", state)
	}
	if line, _ := likeHello.Find(in.stderr); line != "" && trace.Stage == evidence.StageInitialize {
		f.with("note", "its answer shows on stderr, but clients read only stdout")
	}
	return in.withOutput(f)
}
