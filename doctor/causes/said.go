package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// failedOn reports whether the server's complaint has one of the kinds, and is why it failed. Working servers print
// alarming lines too, so an error that it went on after counts only if it kept coming back to it.
func (in *inquiry) failedOn(kinds ...complaint.Kind) bool {
	if in.Launch.Transport != evidence.Stdio && in.Trace.Error == nil || in.Trace.Silent() && in.said.Optional {
		return false
	}
	if in.blamesArguments() {
		return false
	}
	// The causes of the handshake quote a refusal, which is all that can be done with one that names nothing.
	inHandshake := in.Trace.Stage == evidence.StageInitialize || in.Trace.Stage == evidence.StageToolsList
	namesNothing := in.said.Subject == "" && in.heldIn() == "" && in.said.Command == "" || in.said.Is(complaint.NoSetting)
	if in.said.Source == complaint.Reply && inHandshake && namesNothing && !in.said.Is(complaint.Defect, complaint.Moved) {
		return false
	}
	return in.said.Is(kinds...) && (!in.said.Survived || in.said.Repeats > 0 && !in.said.Optional)
}

// knowsWhy reports whether the complaint is one that no other PATH or runtime could change, which spares those searches.
func (in *inquiry) knowsWhy() bool {
	return in.failedOn(complaint.Refused, complaint.Unresolved, complaint.Unanswered, complaint.Rejected, complaint.BadStatus, complaint.WebPage, complaint.Waiting, complaint.NoSignIn, complaint.NoTerminal,
		complaint.NoVariable, complaint.NoSetting, complaint.NoArgument, complaint.Usage, complaint.Unbuilt, complaint.Locked, complaint.ReadOnly, complaint.WrongType, complaint.DiskFull)
}

// explainsSilence reports whether a server that still runs has said why it does not answer.
func (in *inquiry) explainsSilence() bool {
	return !in.said.Optional && in.failedOn(complaint.Refused, complaint.Unresolved, complaint.Unanswered, complaint.Untrusted, complaint.Rejected, complaint.Locked, complaint.NoVariable)
}

// checked is what the machine shows about the complaint. A case without those facts gives the complaint's own subject.
func (in *inquiry) checked() evidence.Checked {
	checked := evidence.Checked{}
	if in.Facts.Checked != nil {
		checked = *in.Facts.Checked
	}
	if checked.Subject == "" {
		checked.Subject = in.said.Subject
	}
	return checked
}

// isBorneOut reports whether the machine shows what the complaint claims.
func (in *inquiry) isBorneOut() bool {
	checked := in.checked()
	return checked.Closed || in.said.Is(complaint.Locked) && checked.Holder != nil || in.said.Is(complaint.NoFile) && checked.File != nil && !checked.File.Exists
}

// fromComplaint is a finding that rests on what the server said. A server that still runs may have another reason
// to be silent, the error in a log file may be that of an earlier run, and a server's own words may be wrong.
func (in *inquiry) fromComplaint(cause Code, format string, args ...any) *Finding {
	certainty := observed
	if in.Trace.Silent() || in.said.Source == complaint.Log || in.said.IsProse() && !in.isBorneOut() || in.said.Seen != nil && !in.said.Agrees {
		certainty = suspected
	}
	f := in.withComplaint(cause.finding(certainty, format, args...)).about(in.said.Variables...)
	f.Rule = in.said.Rule
	if seen := in.said.Seen; seen != nil {
		f.with("observed", describeOperation(*seen)).withStack(seen.Stack[:min(len(seen.Stack), 2)])
	}
	return f
}

// wordedByRule is for the causes that need no more than the wording in their error rule.
func wordedByRule(in *inquiry) *Finding {
	wording := in.said.Wording
	if wording == nil || !in.failedOn(in.said.Kind) || Code(wording.Code) == dependencyDrift && in.driftDisproved() {
		return nil
	}
	fill := strings.NewReplacer("{subject}", in.said.Subject, "{said}", clipped(in.said.Message), "{command}", in.quote(in.Server.Argv...),
		"{service}", in.backendName()+in.setIn(), "{folder}", in.Launch.Dir, "{client}", in.caller(), "`", commandMark).Replace
	f := in.fromComplaint(Code(wording.Code), "%s", fill(wording.Message)).help("%s", fill(wording.Help))
	if in.said.Is(complaint.Moved, complaint.NoModule) { // only a trial shows which side has changed
		f.Certainty = suspected
	}
	return in.orAsSuggested(f, in.said.Command)
}

func (in *inquiry) orAsSuggested(f *Finding, command string) *Finding {
	if command == "" {
		return f
	}
	return f.help("%s, or run the command that the server suggests: `%s`", f.Help, command)
}

// withComplaint quotes the line that states the error, under the name of the stream that it came from.
func (in *inquiry) withComplaint(f *Finding) *Finding {
	switch {
	case in.said.Source == complaint.Reply && !strings.Contains(in.Trace.Error.Message, "\n"):
		return in.withReply(f)
	case in.said.Line == "":
		return f
	}
	return f.with(in.said.Source, in.said.Line)
}

// withStderr adds the lines that matter: the error, and unless a runtime threw it, the last lines.
func (in *inquiry) withStderr(f *Finding) *Finding {
	if in.said.Source != complaint.Stderr || len(in.said.Frames) > 0 || !slices.Contains(in.said.Tail(3), in.said.Line) {
		in.withComplaint(f)
	}
	if in.said.Source != complaint.Stderr {
		return f.with(complaint.Stderr, complaint.Read(in.Trace.Stderr...).Tail(3)...)
	}
	if len(in.said.Frames) == 0 || in.said.Survived {
		f.with(complaint.Stderr, in.said.Tail(3)...)
	}
	return f
}

// maxQuote is the most of a server's own words that go into one of our sentences.
const maxQuote = 300

func clipped(text string) string { return clip.Words(text, maxQuote) }

// saying ends a message with the server's own words.
func (in *inquiry) saying(message string) string {
	return strings.TrimSuffix(message+": "+clipped(in.said.Message), ": ")
}

// advise sets the action. What the server itself suggests is more exact than ours, so a command takes its place.
func (in *inquiry) advise(f *Finding, format string, args ...any) *Finding {
	switch f.help(format, args...); {
	case in.said.Command != "":
		f.help("run the command that the server suggests: `%s`", in.said.Command)
	case in.said.Advice != "" && !strings.Contains(f.Message, in.said.Advice):
		f.Help += fmt.Sprintf(" (the server says: %s)", clipped(in.said.Advice))
	}
	return f
}

// heldIn is a phrase for the settings that hold the complaint's subject, or is empty.
func (in *inquiry) heldIn() string { return some(in.checked().Settings, 3) }

// setIn is heldIn as the end of a message.
func (in *inquiry) setIn() string {
	if in.heldIn() == "" {
		return ""
	}
	return " (set in " + in.heldIn() + ")"
}

// whereSet names the place to change the complaint's subject: a setting of the entry, or one that the server mentions.
func (in *inquiry) whereSet() string {
	switch {
	case in.heldIn() != "":
		return in.heldIn()
	case len(in.said.Variables) > 0 && !in.said.Is(complaint.Defect):
		return in.said.Variables[0]
	case len(in.said.Options) > 0:
		return in.said.Options[0]
	}
	for _, c := range in.said.All() {
		if c.Is(complaint.NoVariable) && !c.Survived {
			return c.Subject
		}
	}
	return "the server's settings"
}

const incidental pattern = `\S*[/\\]|\d+`

// symptom is a failure without the paths and numbers that change from one launch to the next.
func (in *inquiry) symptom() string {
	text := in.said.Message + strings.Join(in.said.Variables, " ")
	if in.said.Line == "" || in.said.Survived {
		text = strings.Join(in.said.Tail(3), "\n")
	}
	return fmt.Sprint(in.Trace.End, in.Trace.Exit, in.Trace.Invalid, in.Trace.HTTP != nil, in.said.Kind) + incidental.Regexp().ReplaceAllString(text+in.Trace.StartError, "")
}

// withOwnLog quotes the server's log file where the finding rests on it, or has no cause.
func (in *inquiry) withOwnLog(f *Finding) {
	switch log := in.Trace.OwnLog; {
	case log == nil:
	case in.said.Source == complaint.Log:
		f.with("log file", log.Path)
	case slices.Contains([]Code{crashed, callFailed, exitedSilently, noReply, callTimeout}, f.Code) && log.Text != in.said.Line:
		f.reworded(fmt.Sprintf("%s; the last error in its %s is: %s", f.Message, base(log.Path), clipped(log.Text))).with("log file", log.Path)
	}
}
