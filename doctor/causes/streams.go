package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

func heldReply(in *inquiry) *Finding {
	if !in.held() {
		return nil
	}
	f := stdoutBuffered.finding(suspected, "the server's reply comes out only when its stdin is closed").
		help("tell the server's author: it has to read line by line, and flush stdout after each message")
	var candidates []fixes.Fix
	switch runtime := in.runtime().Name; {
	case in.run.Role == launchers.RunsContainer:
		candidates = append(candidates, fixes.AddOption(in.Case, fixes.HarmlessValue, "-e", "PYTHONUNBUFFERED=1"))
	case in.run.Has(in.run.IsolatingOptions...):
		candidates = append(candidates, fixes.AddOption(in.Case, fixes.HarmlessValue, in.run.UnbufferedOption))
	case runtime == "python" || runtime == "":
		candidates = append(candidates, fixes.SetVariable("PYTHONUNBUFFERED", "1"))
	case runtime == "perl":
		candidates = append(candidates, fixes.SetVariable("PERLIO", ":unix"))
	case runtime == "ruby" && in.run.Script() != "": // Ruby has no switch for this
		candidates = append(candidates, fixes.ReplaceWords(in.Case, fixes.HarmlessValue, "ruby-sync", "have ruby turn off its buffer before it loads the script",
			in.run.Target, 0, "-e", "STDOUT.sync = true; load($0 = ARGV.shift)"))
	}
	if runtime := in.runtime().Name; in.OS == "linux" && (runtime == "" || in.run.Wrapped()) && in.run.Role != launchers.RunsContainer {
		candidates = append(candidates, guess(fixes.SetCommand(in.Case, "stdbuf", "start it through stdbuf -oL", "stdbuf", "-oL", in.Server.Argv[0])))
	}
	if in.prove(f, candidates...).Helped() {
		f.Message = "the server's reply is held in a buffer, because it does not flush stdout"
	}
	return f
}

func reopenedStream(in *inquiry) *Finding {
	line, _ := in.said.Find(complaint.Unopenable)
	if line == "" || !in.Launch.Sockets {
		return nil
	}
	f := stdioReopened.finding(suspected, "the server opens one of its standard streams by name, which fails on the sockets that %s gives it", in.caller()).
		with("stderr", line).help("if a setting names /dev/stdout or /dev/stderr, give it a file; otherwise tell the server's author, and meanwhile use mcp-doctor wrap, whose proxy gives it pipes")
	if in.prove(f, fixes.Vary("pipes", "give it pipes", fixes.Variation{Pipes: true})).Helped() {
		return f
	}
	return nil
}

func missingNewline(in *inquiry) *Finding {
	if !in.Trace.Stdout.UnendedReply {
		return nil
	}
	return replyWithoutNewline.finding(observed, "the server wrote its reply without a newline, so no client takes it").
		with("stdout", in.Trace.Stdout.Unended).help("tell the server's author: each message has to end with a newline")
}

func framesWritten(in *inquiry) *Finding {
	f := wrongFraming.finding(observed, "the server writes Content-Length headers, which MCP does not use").
		with("stdout", in.Trace.Stdout.Noise[:min(len(in.Trace.Stdout.Noise), 1)]...).help("tell the server's author: each message has to be one line of JSON")
	switch in.Trace.Stdout.Framing {
	case evidence.MultiLine:
		return f.reworded("the server spreads its reply over several lines")
	case evidence.ContentLength:
		return f
	}
	return nil
}

func framesExpected(in *inquiry) *Finding {
	unread := in.Trace.Activity != nil && in.Trace.Activity.Input == evidence.InputUnread
	waits := in.Trace.Silent() && !unread && !in.explainsSilence()
	if in.Launch.Transport != evidence.Stdio || in.Trace.Stage != evidence.StageInitialize || !waits && !in.said.EndsWith(complaint.ContentLength) {
		return nil
	}
	f := wrongFraming.finding(suspected, "the server waits for Content-Length headers, which MCP does not use").
		help("tell the server's author: each message has to be one line of JSON")
	if in.prove(f, fixes.Vary("content-length", "send Content-Length frames", fixes.Variation{ContentLength: true})).Helped() {
		return f
	}
	return nil
}

func forceUTF8(in *inquiry) fixes.Fix {
	if in.run.Role == launchers.RunsContainer {
		return fixes.AddOption(in.Case, fixes.HarmlessValue, "-e", "PYTHONIOENCODING=utf-8")
	}
	return fixes.SetVariable("PYTHONIOENCODING", "utf-8")
}

func (in *inquiry) encodingFinding(message string) *Finding {
	f := stdoutEncoding.finding(observed, "%s", message).help("tell the server's author: stdout has to be plain UTF-8")
	if runtime := in.runtime().Name; runtime == "python" || runtime == "" {
		in.prove(f, guess(forceUTF8(in)))
	}
	return f
}

func unreadableEncoding(in *inquiry) *Finding {
	switch in.Trace.Stdout.Encoding {
	case evidence.ByteOrderMark:
		return in.encodingFinding("the server starts its output with a byte order mark, which destroys its first reply")
	case evidence.UTF16:
		return in.encodingFinding("the server writes UTF-16, which no client reads")
	}
	return nil
}

func mangledText(in *inquiry) *Finding {
	if in.Trace.Stdout.Encoding != evidence.NotUTF8 {
		return nil
	}
	if clients.React(in.rules, evidence.NotUnicode) == clients.LosesServer {
		return in.encodingFinding("the server's messages are not valid UTF-8, so " + in.caller() + " refuses them")
	}
	return in.encodingFinding("the server's messages are not valid UTF-8, so clients garble or refuse them").as(Warning)
}

func encodingCrash(in *inquiry) *Finding {
	if !in.said.Is(complaint.Undecodable) {
		return nil
	}
	fix := forceUTF8(in)
	f := stdoutEncoding.finding(suspected, "the server fails on text that does not fit the encoding of its stdin and stdout").with("stderr", in.said.Line).help("%s", fix.Title)
	if in.prove(f, fix) == evidence.NoBetter { // it was reading or writing something else
		return nil
	}
	return f
}

// quieten tries the known switches that fit what was printed.
func (in *inquiry) quieten(f *Finding) *Finding {
	said := strings.Join(append(slices.Clone(in.Trace.Stdout.Noise), in.Trace.Stdout.Fused), "\n")
	var candidates []fixes.Fix
	if in.run.QuietOption != "" && !in.run.Has(in.run.QuietOption, "-s") {
		candidates = append(candidates, fixes.AddOption(in.Case, fixes.HarmlessValue, in.run.QuietOption))
	}
	if strings.Contains(said, "dotenv") || strings.Contains(said, "injecting env") || strings.Contains(said, "injected env") {
		candidates = append(candidates, fixes.SetVariable("DOTENV_CONFIG_QUIET", "true"))
	}
	if strings.Contains(said, "info: Microsoft.") {
		candidates = append(candidates, fixes.SetVariable("Logging__LogLevel__Default", "None"))
	}
	if in.prove(in.withPrinter(f), candidates...).Helped() {
		return f.by(user)
	}
	return f.help("tell the server's author: anything but messages has to go to stderr")
}

func fusedNoise(in *inquiry) *Finding {
	if in.Trace.Stdout.Fused == "" {
		return nil
	}
	return in.quieten(stdoutNoise.finding(observed, "the server prints text on the same line as its reply, which destroys the reply").with("stdout", in.Trace.Stdout.Fused))
}

func strayLines(in *inquiry) *Finding {
	out := in.Trace.Stdout
	if f := in.unendedText(); f != nil {
		return f
	} else if out.NoiseLines == 0 {
		return in.emptyLines()
	}
	f := stdoutNoise.finding(observed, "the server prints %s of other text on stdout", count(out.NoiseLines, "line")).with("stdout", out.Noise[:min(len(out.Noise), 3)]...)
	if in.rules.Noise == evidence.NoiseFatal || in.rules.Noise == evidence.NoiseFatalLate && (out.LateNoise || out.LateBlank) {
		f.Message += ", which makes " + in.caller() + " drop it"
		if out.InCall && (in.rules.Noise == evidence.NoiseFatalLate || out.NoiseLines == 1) {
			f.atCall()
		}
		return in.restsOn(evidence.RuleNoise, in.quieten(f))
	}
	return in.quieten(f.as(Warning).with("note", in.caller()+" skips such lines, but may show errors, and stricter clients disconnect"))
}

// unendedText follows the last reply, so the next one would be on the same line.
func (in *inquiry) unendedText() *Finding {
	out := in.Trace.Stdout
	hasShown := slices.ContainsFunc(in.Trace.Calls, func(call evidence.Call) bool { return call.End == evidence.EndGarbled })
	if in.Trace.End != evidence.EndReady || hasShown || strings.TrimSpace(out.Unended) == "" || strings.HasPrefix(out.Unended, "{") {
		return nil
	}
	f := in.withPrinter(stdoutNoise.finding(observed, "after a reply, the server prints text without a newline, which will destroy its next reply")).with("stdout", out.Unended).
		help("tell the server's author: anything but messages has to go to stderr")
	if slices.ContainsFunc(in.Trace.Calls, func(call evidence.Call) bool { return call.Requested }) {
		return f.atCall()
	}
	return f.as(Warning)
}

// emptyLines are no JSON to the TypeScript SDK, which reports each as an error.
func (in *inquiry) emptyLines() *Finding {
	if !in.Trace.Stdout.LateBlank {
		return nil
	}
	f := stdoutNoise.finding(observed, "the server prints empty lines between its messages").help("tell the server's author: each message ends with one newline, not two")
	if in.rules.Noise == evidence.NoiseFatalLate {
		f.Message += ", which makes " + in.caller() + " drop it"
		return in.restsOn(evidence.RuleNoise, f)
	}
	return f.as(Info).with("note", in.caller()+" skips them, but may show errors, and stricter clients disconnect")
}

// pipeSize is what a pipe holds on Linux and macOS.
const pipeSize = 64 << 10

func undrainedStderr(in *inquiry) *Finding {
	if in.Trace.StderrBytes <= cmp.Or(in.rules.StderrLimit, pipeSize) {
		return nil
	}
	f := stderrFlood.finding(observed, "the server writes %d KiB to stderr while it starts", in.Trace.StderrBytes>>10).
		help("lower the server's log level, or make it log to a file")
	switch {
	case in.rules.StderrLimit > 0:
		f.Message += fmt.Sprintf(", and blocks because %s does not read it", in.caller())
		return in.restsOn(evidence.RuleStderr, f)
	case in.rules.Generic():
		return f.as(Warning).with("note", "it would block under a client that does not read stderr")
	}
	return f.as(Info)
}
