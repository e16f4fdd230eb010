package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// byLogAlone judges a server that the doctor did not start.
func byLogAlone(c *evidence.Case) Diagnosis {
	d := Diagnosis{Status: OK, Stage: evidence.StageReady, Findings: []Finding{}}
	in := newInquiry(c)
	for _, logged := range c.ClientLog.Failures {
		f := in.judgeLogged(logged)
		switch {
		case f.Severity == Error && d.Status != Failed:
			d.Status, d.Stage = Failed, stageOf(logged)
		case f.Severity == Warning && d.Status == OK:
			d.Status = Warned
		}
		d.Findings = append(d.Findings, *f)
	}
	sortBySeverity(d.Findings)
	return d
}

func stageOf(logged evidence.LoggedFailure) evidence.Stage {
	switch {
	case logged.Call:
		return evidence.StageCall
	case logged.Ready:
		return evidence.StageReady
	case logged.Trace == nil:
		return evidence.StageInitialize
	}
	return logged.Trace.Stage
}

// fromClientLog gives warnings about a server that has not failed for the doctor, unless they repeat its own findings.
func (in *inquiry) fromClientLog(own []Finding) (findings []Finding) {
	ready := in.Trace.End == evidence.EndReady
	if in.ClientLog == nil || !ready && slices.ContainsFunc(own, func(f Finding) bool { return f.Severity == Error }) {
		return nil
	}
	for _, logged := range in.ClientLog.Failures {
		// A server that could not be checked, for a sign-in or a running copy, may still have failed in use.
		if !ready && !logged.Call {
			continue
		}
		f := in.judgeLogged(logged)
		if f.Severity == Error {
			f.Severity = Warning
		}
		// A bridge that waited for a sign-in has had it, if it works now.
		if f.Code == httpAuth && !logged.Call && in.Launch.Transport == evidence.Stdio {
			f.Severity = Info
		}
		if in.superseded(logged, f, own) {
			continue
		}
		in.contrastVariables(f)
		if !logged.Call && !logged.Dropped {
			in.contrast(logged, f)
		}
		findings = append(findings, *f)
	}
	return findings
}

// superseded reports whether this check has seen the same thing for itself, or has seen it gone.
func (in *inquiry) superseded(logged evidence.LoggedFailure, f *Finding, own []Finding) bool {
	tools := in.Trace.Tools
	switch {
	case logged.Call && slices.ContainsFunc(in.Trace.Calls, func(c evidence.Call) bool { return c.Requested && c.Tool == logged.Tool }):
		return true
	case logged.Call:
		return logged.Tool != "" && in.Trace.End == evidence.EndReady && len(tools.Names) == tools.Count && !slices.Contains(tools.Names, logged.Tool)
	case logged.Dropped:
		return slices.ContainsFunc(own, func(other Finding) bool {
			return other.Severity != Info && (other.Code == toolSchemaInvalid || other.Code == toolNameInvalid)
		})
	}
	return slices.ContainsFunc(own, func(other Finding) bool { return other.Severity != Info && other.Code == f.Code })
}

// judgeLogged puts what a log says through the same detectors as a launch of our own.
func (in *inquiry) judgeLogged(logged evidence.LoggedFailure) *Finding {
	f := in.loggedCause(logged)
	if logged.Unfinished && f.Code != stdoutNoise {
		f.with("note", "the log stops here, so it does not show whether the server went on").Certainty = suspected
	}
	when := " on " + evidence.Moment(logged.At)
	if logged.At.Unix() == 0 { // the log has no times
		when = ""
	}
	lead := "in " + in.caller() + when
	if logged.Tool != "" && !logged.Dropped && f.Code != callFailed && f.Code != callTimeout && f.Code != resultInvalid { // those name the tool
		lead = fmt.Sprintf("when %s called %s%s", in.caller(), logged.Tool, when)
	}
	f.Message, f.Subject.Logged = lead+", "+f.Message, true
	f.decidedBy("client-log")
	if words, _, _ := strings.Cut(logged.Words, "\n"); words != "" && !strings.Contains(fmt.Sprint(f.Message, f.Evidence), words) { // not to say it twice
		f.with("client", words)
	}
	where := logged.File
	if logged.Times > 1 {
		where = fmt.Sprintf("%d times in a row, last in %s", logged.Times, where)
	}
	f.with("client log", where)
	if logged.Rewritten {
		f.with("note", "the config has been written since; if you have fixed this entry, restart "+in.caller()+", and this passes once it has worked there")
	}
	if logged.Replayable && !in.ClientLog.OnlyWitness {
		replay := in.quote("mcp-doctor", "--client", in.rules.Client, "--server", in.Server.Name, "--replay", "last")
		f.with("to repeat", replay).Commands = append(f.Commands, replay)
	}
	return f
}

func (in *inquiry) loggedCause(logged evidence.LoggedFailure) *Finding {
	if logged.Dropped {
		return toolDropped.finding(observed, "%s was kept from the model: %s", cmp.Or(logged.Tool, "a tool"), logged.Words).as(Warning).
			help("tell the server's author, or update the server")
	}
	unexplained := failedInClient.finding(observed, "the server failed: %s", cmp.Or(logged.Words, "the log does not say why")).
		help("reconnect it in %s; if it fails again, run `%s` to record what happens", in.caller(), in.wrapCommand())
	if f := in.loggedByURL(logged); f != nil {
		return f
	}
	remote := in.Launch.Transport != evidence.Stdio
	switch {
	case logged.Trace == nil, remote && !logged.Call:
		return unexplained
	case logged.Trace.End == evidence.EndGarbled && !logged.Call:
		return in.loggedNoise(logged)
	case logged.Trace.End == evidence.EndNotStarted:
		return cmp.Or(in.notFoundByClient(logged), unexplained)
	}
	past := &evidence.Case{OS: in.OS, Config: in.Config, Server: in.Server, Launch: in.Launch, Trace: *logged.Trace}
	past.Server.Skip, past.Server.Problems = "", nil
	// What the client did is on record, so nothing rests on its usual limits.
	past.Server.Rules.StartLimit = 0
	// Of the client's environment, only the entry's own part is known.
	past.Launch.Env = slices.DeleteFunc(slices.Clone(in.Launch.Env), in.isInherited)
	past.Launch.Source, past.Launch.Origin = evidence.Recorded, logged.File
	f := cmp.Or(newInquiry(past).explain(), unexplained)
	if logged.Unfinished && f.Code == crashed {
		f.reworded("the server's last words were: " + clipped(newInquiry(past).said.Line))
	}
	if f.Code == crashed && len(logged.Trace.Stderr) == 0 && in.ClientLog.OnlyWitness {
		f.help("the log does not say why; run mcp-doctor on the machine that has the server, which starts it and shows its error")
	}
	if logged.Call && logged.Times == 1 && logged.Successes > 0 && mayBeCallersMistake(f.Code) {
		f.Severity = Info // a tool that works may still refuse one request
	}
	if logged.Call && logged.Tool == "" && f.Code == callFailed {
		f.help("%s logs neither the tool nor the error's text; to record both, run `%s`", in.caller(), in.wrapCommand())
	}
	if logged.Call && f.Code == stdoutNoise {
		f.Certainty = suspected // a log does not show whether the text shared a line with the reply
	}
	return f
}

func (in *inquiry) loggedNoise(logged evidence.LoggedFailure) *Finding {
	noise := logged.Trace.Stdout.Noise
	f := stdoutNoise.finding(observed, "the server printed other text than messages on stdout").with("stdout", noise[max(len(noise)-3, 0):]...).
		help("turn the server's logging off, or tell its author to write it to stderr")
	if logged.Unfinished {
		return f.as(Warning)
	}
	return f.reworded(f.Message + ", and the client dropped it")
}

func (in *inquiry) wrapCommand() string {
	return in.quote("mcp-doctor", "wrap", "--client", in.rules.Client, "--server", in.Server.Name)
}

// notFoundByClient reads the words for a program that is not there. Our own look-up says whether it is installed.
func (in *inquiry) notFoundByClient(logged evidence.LoggedFailure) *Finding {
	words := strings.ToLower(logged.Words)
	if !slices.ContainsFunc([]string{"enoent", "no such file", "not found", "cannot find"}, func(sign string) bool { return strings.Contains(words, sign) }) {
		return nil
	}
	command := in.Facts.Command
	switch {
	case command == nil || command.Path == "":
		return commandNotFound.finding(observed, "the command was not found: %s", logged.Words).
			help("install the program, or write its full path as the entry's command")
	case base(command.Name) == command.Name:
		return commandNotOnClientPath.finding(observed, "%s was not on the client's PATH", command.Name).
			with("differs", "our launch finds it at "+command.Path).
			help("write %s as the entry's command; if you installed it after %s started, restart that first", command.Path, in.caller())
	}
	return commandNotFound.finding(observed, "%s was not found", command.Name).with("differs", "the file is there now").
		help("reconnect the server in %s", in.caller())
}

// contrast says that our launch worked where the client's did not, and all that is known to differ between the two.
func (in *inquiry) contrast(logged evidence.LoggedFailure, f *Finding) {
	f.Message = "our own launch works, but " + f.Message
	if logged.Dir != "" && logged.Dir != in.Launch.Dir && in.Server.Cwd == "" && in.Launch.Transport == evidence.Stdio {
		f.with("differs", fmt.Sprintf("it ran in %s, and ours in %s; check again from that folder", logged.Dir, in.Launch.Dir))
	}
	if command := in.Facts.Command; command != nil && command.Path != "" && base(logged.Program) != logged.Program && logged.Program != command.Path {
		f.with("differs", fmt.Sprintf("it ran %s, and ours %s", logged.Program, command.Path))
	}
	if trace := logged.Trace; trace != nil && trace.Silent() {
		f.with("differs", fmt.Sprintf("ours was ready in %s; a first download, or many servers starting at once, can take much longer", in.Trace.Took)).
			help("reconnect the server in %s; if it fails again, run `%s` to record what happens", in.caller(), in.wrapCommand())
	}
	if !f.cites("differs") {
		f.with("differs", "nothing that the log shows, so the cause has passed or lies in the client's environment")
	}
}

// isInherited reports whether a variable of our launch is not the entry's own.
func (in *inquiry) isInherited(pair string) bool {
	name, _ := environ.Split(pair)
	return !in.isInEntry(name)
}

// contrastVariables is for a variable that the server lacked in the client, although this terminal has it.
func (in *inquiry) contrastVariables(f *Finding) {
	for _, pair := range in.Launch.Env {
		if name, _ := environ.Split(pair); f.Code == envMissing && slices.Contains(f.Subject.Variables, name) && in.isInherited(pair) {
			f.with("differs", fmt.Sprintf("our launch has %s, which the entry does not set, and the client's lacked it", name)).
				help("add %s to the entry's env, or restart %s from this terminal", name, in.caller())
		}
	}
}

// withClientLog adds to the cause of our own failed launch how the same entry has fared in the client.
func (in *inquiry) withClientLog(f *Finding) {
	if in.Facts.LogError != "" {
		f.with("client log", in.Facts.LogError)
	} else if log := in.ClientLog; log != nil && !log.LastReady.IsZero() {
		f.with("client log", fmt.Sprintf("%s last had it running on %s", in.caller(), evidence.Moment(log.LastReady)))
	}
}
