package causes

import (
	"path"

	"mcp-doctor/internal/evidence"
)

// detector recognises one or more causes. detect returns nil when the case is not its fault.
type detector struct {
	// id is what a finding gives as its rule.
	id     string
	on     source
	detect func(*inquiry) *Finding
}

// source is where a failure was seen.
type source int

const (
	process      source = 1 << iota // a local server's start or call
	urlStart                        // a remote server's start
	urlCall                         // or call
	behindBridge                    // the start of the remote server that a bridge such as mcp-remote leads to

	anywhere   = process | urlStart | urlCall
	connecting = urlStart | behindBridge
)

// failureDetectors are asked in this order, and the first that finds anything has the last word.
// A comment on a row says why it stands before those that follow.
func failureDetectors() []detector {
	return []detector{
		// An entry that the client refuses is never started. In a sandbox or beside a running copy, no launch proves anything.
		{"invalid-entry", anywhere, invalidEntry},
		{"inside-sandbox", anywhere, insideSandbox},
		{"running-copy", anywhere, runningCopy},
		{"ended-when-idle", process, lostWhenIdle}, // no trial would wait as long
		{"forgotten-behind-bridge", process, forgottenBehindBridge},

		// These ask for a second look, whose trace may replace the one that all below read.
		{"skip-probe", anywhere, skipProbe},
		{"check-held", anywhere, checkHeld}, // a reply that is held back needs no longer wait
		{"wait-out", anywhere, waitOut},
		{"find-fatal-message", anywhere, findFatalMessage},
		{"try-modern", anywhere, tryModern},
		{"drop-recording", anywhere, dropRecording}, // a slow server has not failed

		{"flaky", anywhere, flaky}, // a failure that does not repeat proves no cause

		// A fault of the entry's text breaks whatever it stands in: a command, a path or a URL.
		{"refused-capability", anywhere, refusedCapability},
		{"unresolved-variable", anywhere, unresolvedVariable}, // a reference that was left as text is no slip of the user's
		{"dropped-variable", anywhere, droppedVariable},
		{"mistyped-entry", anywhere, mistypedEntry}, // a path in quotes resembles the one without them, but that is not its fault
		{"near-miss", anywhere, nearMiss},
		{"address-as-target", anywhere, addressAsTarget},
		{"tarball-not-installed", anywhere, tarballNotInstalled},

		// HTTP, from the request outwards. The messages matter only once it has done its part.
		{"unexpanded", connecting, overHTTP(conversation.unexpanded)},
		{"unsendable", connecting, overHTTP(conversation.unsendable)},
		{"captured", connecting, overHTTP(conversation.captured)},
		{"untrusted", connecting, overHTTP(conversation.untrusted)},
		{"unreachable", connecting, overHTTP(conversation.unreachable)},
		{"failed-sign-in", urlStart | urlCall, overHTTP(conversation.failedSignIn)},
		{"refused-grant", urlStart | urlCall, overHTTP(conversation.refusedGrant)},
		{"refused-call", urlCall, overHTTP(conversation.refusedCall)},
		{"unauthorized", connecting, overHTTP(conversation.unauthorized)},
		{"turned-away", connecting, overHTTP(conversation.turnedAway)},
		{"used-up", connecting, overHTTP(conversation.usedUp)},
		{"misframed", connecting | urlCall, overHTTP(conversation.misframed)},
		{"misaddressed", connecting, overHTTP(conversation.misaddressed)},
		{"rejected", connecting, overHTTP(conversation.rejected)}, // any other status

		// If the server's own code never ran, its error is that of a shell or the system.
		{"missing-folder", process, missingFolder},      // it stops any command
		{"whole-line", process, wholeLine},              // cmd may be the first word of a whole line
		{"meant-for-windows", process, meantForWindows}, // another machine's path is not to be searched for
		{"inside-wsl", process, insideWSL},
		{"off-client-path", process, offClientPath}, // before it is called not installed
		{"not-executable", process, notExecutable},
		{"carriage-return", process, carriageReturn},
		{"missing-interpreter", process, missingInterpreter},
		{"not-installed", process, notInstalled},
		{"unrunnable-program", process, unrunnableProgram},
		{"unpacked-import", process, unpackedImport},
		{"shim-not-run", process, shimNotRun},

		// A reply that is there, but unreadable or refused, shows that the launcher and the server both ran.
		{"inherited-stdin", process, inheritedStdin},
		{"frames-written", process, framesWritten}, // a frame can hold any bytes
		{"unreadable-encoding", process, unreadableEncoding},
		{"fused-noise", process, fusedNoise},         // the other text is what has to go
		{"missing-newline", process, missingNewline}, // such a reply also comes out at the end, as a held one does
		{"held-reply", process, heldReply},
		{"invalid-result", process | urlCall, invalidResult},
		{"blocked-call", process, blockedCall},
		{"unanswered-question", process | urlCall, unansweredQuestion},
		{"killed-by-probe", process, killedByProbe}, // the replies below may be meant for the probe
		{"refused-version", process | urlStart, refusedVersion},
		{"invalid-hello", process | urlStart, invalidHello},
		{"hello-not-json", process, helloNotJSON},

		// The launcher runs before the server, and its faults look like the server's.
		{"without-package", process, withoutPackage}, // npx without one waits in silence too
		{"stale-lock", process, staleLock},           // npx takes its lock even when the registry is away
		{"borrowed-option", process, borrowedOption},
		{"dead-registry", process, deadRegistry}, // offline, npm also fails to write its log
		{"unwritable-cache", process, unwritableCache},
		{"interfering-project", process, interferingProject}, // it gives the errors of a broken cache, and can name another registry
		{"damaged-cache", process, damagedCache},
		{"docker-terminal", process, dockerTerminal}, // docker refuses -t with the status of its other errors
		{"docker-down", process, dockerDown},         // -i makes no difference while no container starts
		{"docker-without-stdin", process, dockerWithoutStdin},
		{"unknown-package", process, unknownPackage},
		{"failed-install-script", process, failedInstallScript},

		// Facts about ports, files and runtimes cost at most one experiment each. An explained silence spares those below it.
		{"awaits-browser", process, awaitsBrowser}, // it listens for the browser's return
		{"misrouted", process, misrouted},          // the doctor's own look behind a bridge does use the proxy
		{"bridged-server", process, bridgedServer}, // ports and sign-ins matter only if the server is there
		{"taken-port", process, takenPort},         // it may listen on one port and lack another
		{"listens-instead", process, listensInstead},
		{"awaits-sign-in", process, awaitsSignIn},
		{"stuck-in-root", process, stuckInRoot},
		{"overlooks-request", process, overlooksRequest},
		{"hung-on-capability", process, hungOnCapability},
		{"relative-path", process, relativePath}, // the script may be there from another folder
		{"missing-script", process, missingScript},
		{"prints-usage", process, printsUsage},
		{"unsuitable-runtime", process, unsuitableRuntime}, // an old Python also has other default encodings
		{"reopened-stream", process, reopenedStream},
		{"nothing-to-run", process, nothingToRun},
		{"frames-expected", process, framesExpected},
		{"encoding-crash", process, encodingCrash},

		// The entry against its package. Each costs one experiment, and none rests on the error's words.
		{"foreign-settings", process, foreignSettings},
		{"lacks-subcommand", process, lacksSubcommand},
		{"schemeless", process, schemeless},
		{"misnamed-variable", process, misnamedVariable},

		// Searches cost many launches, but end in a proof. The smallest change comes first.
		{"terminal-variable", process, terminalVariable},
		{"terminal-path", process, terminalPath},
		{"other-folder", process, otherFolder},
		{"other-runtime", process, otherRuntime},

		// What the error says yields to proof, since wording changes with the runtime and the language.
		{"left-placeholder", process, leftPlaceholder}, // an example value explains a refusal, a path or a missing variable better
		{"remote-backend", urlCall, remoteBackend},
		{"unreachable-backend", process, unreachableBackend},
		{"rejected-credentials", process | urlCall, rejectedCredentials},
		{"failing-backend", process | urlCall, failingBackend},
		{"missing-path", process, missingPath}, // an argument that is not there has a code of its own
		{"missing-file", process, missingFile},
		{"named-variable", process, namedVariable}, // a missing setting can end in a TypeError or a usage text too
		{"unbuilt-script", process, unbuiltScript}, // a newer Node is not the only cure
		{"old-runtime", process, oldRuntime},       // it costs no install, and new syntax fails to load on an old runtime
		{"shadowed-module", process, shadowedModule},
		{"proven-drift", process, provenDrift},
		{"missing-argument", process, missingArgument},
		{"read-variable", process, readVariable},     // it searches, so it follows all that name what is missing
		{"suspected-drift", process, suspectedDrift}, // only where no trial speaks against it
		{"awaits-answer", process, awaitsAnswer},     // the value that a server rejects may be the client's first message
		{"worded-by-rule", process, wordedByRule},
		{"distrusted-backend", process, distrustedBackend},
		{"broken-package", process, brokenPackage}, // the file, program or module that is missing may be the package's own
		{"forbidden-file", process, forbiddenFile},
		{"locked-file", process, lockedFile},
		{"unusable-file", process, unusableFile},
		{"missing-program", process, missingProgram},
		{"failed-program", process, failedProgram},
		{"missing-module", process, missingModule},
		{"unbuilt-module", process, unbuiltModule},
		{"other-abi", process, otherABI},
		{"other-machine", process, otherMachine},
		{"failed-build", process, failedBuild},
		{"never-reads", process, neverReads}, // it may turn to stdin once its service answers
		{"wrong-version", process, wrongVersion},
		{"invalid-setting", process, invalidSetting},
		{"invalid-argument", process, invalidArgument},
		{"needed-by-reply", process, neededByReply},
		{"still-working", process, stillWorking}, // it may be retrying a download that cannot succeed
		{"without-system-root", process, withoutSystemRoot},

		// These experiments have no evidence behind them. Chance is ruled out first, and the costliest comes last.
		{"second-try", process, secondTry},
		{"tripped-by-capability", process, trippedByCapability},
		{"left-unexpanded", process, leftUnexpanded},
		{"other-version", process | urlStart, otherVersion},

		// What is left is described without a cause. A call has words of its own.
		{"hung-call", process | urlCall, hungCall},
		{"failed-file", process, failedFile},
		{"unfollowed-redirect", process, unfollowedRedirect},
		{"buggy-call", process, buggyCall},
		{"failed-call", process | urlCall, failedCall},
		{"gave-up", process, gaveUp}, // the client may have left a server that was well
		{"wordless-backend", process, wordlessBackend},
		{"refused-hello", process | urlStart, refusedHello},
		{"quoted-setting", process, quotedSetting}, // a setting of the entry is more exact than a need
		{"unmet-range", process, unmetRange},
		{"stated-need", process, statedNeed},
		{"awaits-backend", process, awaitsBackend},
		{"failed-list", process | urlStart, failedList},
		{"exited-in-code", process, exitedInCode},
		{"silent-exit", process, silentExit}, // status 0 is no crash
		{"crash", process, crash},
		{"still-installing", process, stillInstalling},
		{"stuck-in-code", process, stuckInCode},
		{"silence", process, silence},
		{"unanswered", urlStart | urlCall, overHTTP(conversation.unanswered)},
	}
}

// remarkDetectors are all asked about a server that became ready, wherever it is.
func remarkDetectors() []remarkDetector {
	return []remarkDetector{
		{"lost-when-idle", lostWhenIdle},
		{"cut-stream", cutStream},
		{"not-renewed", overHTTP(conversation.notRenewed)},
		{"unbundled-authority", overHTTP(conversation.unbundledAuthority)},
		{"unused-damage", unusedDamage},
		{"unrecorded-failures", unrecordedFailures},
		{"open-list", openList},
		{"slow-call", slowCall},
		{"mismatched-result", mismatchedResult},
		{"nothing-in-result", nothingInResult},
		{"large-result", largeResult},
		{"flooding-call", floodingCall},
		{"stopped-probing", stoppedProbing},
		{"working-placeholder", workingPlaceholder},
		{"unread-variable", misnamedVariable},
		{"unseen-character", unseenCharacter},
		{"authors-interpreter", authorsInterpreter},
		{"answered-notification", answeredNotification},
		{"one-session", oneSession},
		{"transport-lapse", transportLapse},
		{"cannot-work", cannotWork},
		{"late-failure", lateFailure},
		{"lingering", lingering},
		{"orphans", orphans},
		{"bad-schema", badSchema},   // more time does not mend a list that is refused
		{"too-slow", tooSlow},       // only the first fix is applied, and time matters more than noise
		{"stray-lines", strayLines}, // and noise more than an encoding
		{"undrained-stderr", undrainedStderr},
		{"mangled-text", mangledText},
		{"looping-pages", loopingPages},
		{"defective-hello", defectiveHello},
		{"defective-list", defectiveList},
		{"filtered-tools", filteredTools},
		{"bad-tool-name", badToolName},
		{"without-tools", withoutTools},
		{"hidden-tools", hiddenTools},
	}
}

type remarkDetector struct {
	id     string
	detect func(*inquiry) *Finding
}

func overHTTP(detect func(conversation) *Finding) func(*inquiry) *Finding {
	return func(in *inquiry) *Finding { return detect(in.conversation()) }
}

func (in *inquiry) source() source {
	switch {
	case in.Launch.Transport == evidence.Stdio:
		return process
	case in.Trace.Call != nil:
		return urlCall
	}
	return urlStart
}

// firstFinding is nil only behind a bridge, since every other source has a detector that fits any case.
func (in *inquiry) firstFinding(seen source) *Finding {
	for _, d := range failureDetectors() {
		if d.on&seen == 0 {
			continue
		}
		if f := d.detect(in); f != nil {
			return in.withUnsent(f.decidedBy(d.id), seen)
		}
	}
	return nil
}

// withUnsent keeps a check from passing with a warning when the call that was asked for was never made.
func (in *inquiry) withUnsent(f *Finding, seen source) *Finding {
	if unsent := in.Trace.Unsent; len(unsent) > 0 && in.Trace.Call == nil && f.Severity == Warning && f.Code != sandboxed && seen != behindBridge {
		f.as(Error).with("call", unsent[0]+" was not called")
	}
	return f
}

func (in *inquiry) remarks() (findings []Finding) {
	for _, d := range remarkDetectors() {
		if f := d.detect(in); f != nil {
			findings = append(findings, *f.decidedBy(d.id))
		}
	}
	return findings
}

// decidedBy puts a detector's id before that of any detector or error rule that it relied on.
func (f *Finding) decidedBy(id string) *Finding {
	f.Rule = path.Join(id, f.Rule)
	return f
}
