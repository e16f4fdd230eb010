package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
)

func (in *inquiry) withReply(f *Finding) *Finding {
	if failure := in.Trace.Error; failure != nil && failure.Code == 0 && in.Trace.Stage == evidence.StageCall {
		f.with("result", failure.Message)
	} else if failure != nil {
		f.with("reply", fmt.Sprintf("error %d: %s", failure.Code, failure.Message))
	}
	if in.source() == urlStart {
		in.conversation().withAnswer(f)
	}
	return f
}

func speak(version string) fixes.Fix {
	return fixes.Vary("speak:"+version, "speak "+version, fixes.Variation{Protocol: version})
}

func knownVersion(version string) bool {
	return version == transcript.ModernVersion || slices.Contains(transcript.LegacyVersions(), version)
}

func (in *inquiry) versionFinding(theirs string) *Finding {
	f := in.withReply(protocolVersion.finding(observed, "the server speaks protocol %s, but %s offers %s", theirs, in.caller(), in.Trace.Offered))
	if theirs > in.Trace.Offered && knownVersion(theirs) {
		return f.by(client).help("update %s, or use an earlier release of the server", in.caller())
	}
	return f.help("update the server, or tell its author")
}

func refusedVersion(in *inquiry) *Finding {
	if in.Trace.End != evidence.EndRefused || in.Trace.Stage != evidence.StageInitialize || in.Trace.Invalid != "" {
		return nil
	}
	var theirs []string
	if failure := in.Trace.Error; failure != nil {
		theirs = failure.Supported
	} else if in.Trace.Hello != nil {
		theirs = []string{in.Trace.Hello.Protocol}
	}
	if len(theirs) == 0 {
		return nil
	}
	f := in.versionFinding(strings.Join(theirs, " or "))
	if at := slices.IndexFunc(theirs, knownVersion); at >= 0 {
		in.prove(f, speak(theirs[at]))
		return in.restsOn(evidence.RuleProtocol, f)
	}
	return f.with("note", "no revision of MCP has that name")
}

// otherVersion is for a server that refuses the client's revision without naming its own.
func otherVersion(in *inquiry) *Finding {
	if in.Trace.Error == nil || in.Trace.Stage != evidence.StageInitialize {
		return nil
	}
	for _, version := range append(transcript.LegacyVersions(), transcript.ModernVersion) {
		if f := in.versionFinding(version); version != in.Trace.Offered && in.prove(f, speak(version)).Helped() {
			return in.restsOn(evidence.RuleProtocol, f)
		}
	}
	return nil
}

func killedByProbe(in *inquiry) *Finding {
	if !in.Trace.Probed || in.Trace.Stage != evidence.StageInitialize || in.Trace.End == evidence.EndExplained {
		return nil
	}
	f := in.withStderr(discoverCrash.finding(suspected, "%s opens with server/discover, which the server does not survive", in.caller())).
		help("update the server, or tell its author to answer unknown requests with an error")
	if in.prove(f, fixes.Vary("skip-probe", "open with initialize", fixes.Variation{SkipProbe: true})).Helped() {
		return in.restsOn(evidence.RuleProtocol, f)
	}
	return nil
}

func invalidHello(in *inquiry) *Finding {
	if in.Trace.Invalid == "" || in.Trace.Stage != evidence.StageInitialize {
		return nil
	}
	return initializeInvalid.finding(observed, "clients refuse the server's answer to initialize: %s", in.Trace.Invalid).help("tell the server's author")
}

// likeHello is an answer to initialize in any notation.
const likeHello pattern = `result\W.*serverInfo\W`

// unreadableHello is the server's last stray line, if that is its answer in something other than JSON.
func (in *inquiry) unreadableHello() string {
	out := in.Trace.Stdout
	if in.Trace.Stage != evidence.StageInitialize || out.NoiseLines == 0 || out.NoiseLines != len(out.Noise) {
		return ""
	}
	line, _ := likeHello.Find(out.Noise[len(out.Noise)-1:])
	return line
}

func helloNotJSON(in *inquiry) *Finding {
	line := in.unreadableHello()
	if line == "" || !in.Trace.Silent() {
		return nil
	}
	return initializeInvalid.finding(suspected, "the server's answer to initialize is not valid JSON-RPC").with("stdout", line).
		help("tell the server's author: each message has to be one line of JSON")
}

func refusedHello(in *inquiry) *Finding {
	if in.Trace.Error == nil || in.Trace.Stage != evidence.StageInitialize {
		return nil
	}
	return in.withStderr(in.withReply(initializeRejected.finding(observed, "the server refuses to start a session: %s", in.Trace.Error.Message))).
		help("do what its message says, or show it to the server's author")
}

func answeredNotification(in *inquiry) *Finding {
	if in.Trace.Unasked == "" {
		return nil
	}
	f := notificationAnswered.finding(observed, "the server answers a notification, which strict clients take for an error").
		with("stdout", in.Trace.Unasked).help("tell the server's author: a message without an id gets no reply")
	if in.rules.Noise == evidence.NoiseFatalLate && in.Launch.Transport == evidence.Stdio {
		return in.restsOn(evidence.RuleNoise, f.reworded("the server answers a notification, which makes "+in.caller()+" drop it"))
	}
	return f.as(Warning)
}
