package causes

import (
	"fmt"
	"slices"
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

const (
	// signWait is how long a server that listens or asks for a sign-in may idle, since some do that and then
	// turn to stdin. One that is known to wait for a timer gets sleepWait.
	signWait  = 10 * time.Second
	sleepWait = 30 * time.Second
	// announcedWait is for one that says that it serves MCP over HTTP.
	announcedWait = 2 * time.Second

	signIn pattern = `(?i)https?://\S*(?:[?&](?:client_id|code_challenge|redirect_uri)=|devicelogin|/login/device)|` +
		`(?:open|visit|go to|sign.?in|log.?in|authori[sz]e)\b.* https?://\S*(?:auth|login|sign.?in)|waiting for (?:authori[sz]ation|authentication|sign.?in|login)`
)

// Silence looks for a sign of why a server has not answered yet. With one, the server should be left
// undisturbed, and once it has idled for so long, further waiting is pointless.
func Silence(c *evidence.Case) (sign bool, idle time.Duration) {
	switch in := newInquiry(c); {
	case nothingToRun(in) != nil || in.lacksPackage():
		return true, 0
	case !in.listensOnly() && neverReads(in) == nil && in.signInLine() == "" && in.unreadableHello() == "":
		return false, 0
	case in.saysItListens():
		return true, announcedWait
	case c.Trace.Activity.Sleeping:
		return true, sleepWait
	}
	return true, signWait
}

func (in *inquiry) signInLine() string {
	lines := slices.Concat(in.Trace.Stdout.Noise, in.stderr)
	line, _ := signIn.Find(lines[max(len(lines)-12, 0):])
	return line
}

func awaitsSignIn(in *inquiry) *Finding {
	line := in.signInLine()
	if line == "" || !in.Trace.Silent() {
		return nil
	}
	return httpAuth.finding(suspected, "the server is waiting for you to sign in through a browser").with("stderr", line).
		help("run it once in a terminal and finish the sign-in, then restart the client: `%s`", in.quote(in.Server.Argv...))
}

// nothingToRun is a bare runtime, which reads the client's messages as a program.
func nothingToRun(in *inquiry) *Finding {
	if in.run.Role != launchers.RunsFile || !in.run.LacksTarget() || in.Trace.Hello != nil {
		return nil
	}
	return scriptNotFound.finding(observed, "%s is not told which script to run", base(in.run.Words[0])).help("put the full path of the server's script in args")
}

// answerTime is what a client's start-up limit is measured against.
func (in *inquiry) answerTime() evidence.Millis {
	var took evidence.Millis
	for _, timing := range in.Trace.Timings {
		if !timing.Stage.After(evidence.StageInitialize) {
			took += timing.Took
		}
	}
	return took
}

func tooSlow(in *inquiry) *Finding {
	took, limit := in.answerTime(), in.rules.StartLimit
	if limit == 0 || took <= limit {
		return nil
	}
	f := slowStart.finding(observed, "the server answers after %s, but %s waits only %s", took, in.caller(), limit).
		help("%s has no setting for this in the entry; install the server beforehand, or ask its author to answer sooner", in.caller())
	var second evidence.Outcome
	if setting := in.rules.LimitSetting; setting != "" {
		fix := fixes.RaiseLimit(setting, took.Duration())
		if in.prove(f.help("%s", fix.Title), fix) == evidence.Flaky {
			second = *in.try(Trial{Fix: fix}).Control
		}
	} else {
		second = in.try(Trial{Fix: fixes.Again(), Against: f.Code}).Trial
	}
	if second.Works {
		return in.coldStart(took, second.Took)
	}
	return in.restsOn(evidence.RuleStartLimit, f)
}

func (in *inquiry) coldStart(first, second evidence.Millis) *Finding {
	return slowStart.finding(observed, "the first launch took over %s, too long for a client, and the next took %s", first, second).as(Warning).
		help("restart the client; if a first install was the reason, it is done now, and a pinned version avoids the next")
}

func stillInstalling(in *inquiry) *Finding {
	if in.Trace.End != evidence.EndTimeout || in.Trace.Activity == nil || in.Trace.Activity.State != evidence.Installing {
		return nil
	}
	return in.withStderr(slowStart.finding(suspected, "%s was still installing the server after %s", in.run.Name, in.Trace.Took)).
		help("let it finish once, by running mcp-doctor with --timeout 10m")
}

// flaky stands before every other cause, because a failure that does not repeat proves none of them.
func flaky(in *inquiry) *Finding {
	for _, e := range in.Experiments {
		again := e.Control
		if e.ID == fixes.Again().ID {
			again = &e.Trial
		}
		if again == nil || !again.Works {
			continue
		}
		if in.Trace.End == evidence.EndTimeout && in.Trace.Activity != nil && in.Trace.Activity.State == evidence.Installing {
			return in.coldStart(in.Trace.Took, again.Took)
		}
		return in.withStderr(intermittent.finding(observed, "the server failed at %s, then worked when it was started again unchanged", in.Trace.Stage)).as(Warning).
			with("first", in.ending()).with("again", fmt.Sprintf("lists %s in %s", count(again.Tools, "tool"), again.Took)).
			help("restart the client; if it fails again, record its launches with mcp-doctor wrap")
	}
	return nil
}

// secondTry only asks for the experiment. flaky reads its result.
func secondTry(in *inquiry) *Finding {
	if in.Trace.Call == nil && in.mayDependOnSurroundings() {
		in.try(Trial{Fix: guess(fixes.Again())})
	}
	return nil
}

// Alone is the ID of a launch that the doctor repeated because other servers were starting at the same time.
// Its Control is the first launch, and the case is the second.
const Alone = "alone"

func (in *inquiry) disturbed() *Finding {
	for _, e := range in.Experiments {
		if e.ID == Alone && e.Control != nil {
			return intermittent.finding(observed, "the server works alone, but not while the doctor was starting the others").as(Info).
				with("first", e.Control.Symptom).help("if your client shows this too, two of its servers may want the same port or file")
		}
	}
	return nil
}
