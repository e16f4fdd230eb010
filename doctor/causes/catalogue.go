// Package causes is the catalogue of faults. It judges a recorded case and asks for the experiments that it
// needs, but runs nothing, so a case gets the same verdict on any machine.
package causes

import "slices"

// Cause is one kind of fault, as `explain` and docs/causes.md describe it.
type Cause struct {
	Code string
	// Meaning, Detection and Remedy are sentences for the user.
	Meaning, Detection, Remedy string
	// Owner is who can usually mend it.
	Owner Owner
}

// Owner is who has to act.
type Owner string

const (
	user   Owner = "user"
	author Owner = "server author"
	client Owner = "client"
)

// Area is a group of related causes.
type Area struct {
	Name   string
	Causes []Cause
}

// Catalogue lists every cause.
func Catalogue() []Area {
	return []Area{
		{"Config", []Cause{configSyntax, configEncoding, configWrongKey, configInvalidEntry, configDuplicate, configNotRead, variableUnresolved}},
		{"Command", []Cause{commandNotFound, commandNotOnClientPath, commandHasArguments, commandNotExecutable, interpreterMissing, scriptCRLF, cwdMissing, windowsShim}},
		{"Launcher", []Cause{npxCacheCorrupt, npxLockStale, uvCacheCorrupt, bunCacheCorrupt, cacheNotWritable, packageNotFound, packageBroken,
			registryUnreachable, projectInterferes, dependencyDrift, dockerNoStdin, dockerTTY, dockerUnavailable}},
		{"Start-up", []Cause{scriptNotFound, moduleMissing, wrongCwd, runtimeVersion, envMissing, portInUse, notStdioServer, slowStart, exitedSilently, intermittent}},
		{"Streams", []Cause{stdoutBuffered, stdoutNoise, stdoutEncoding, replyWithoutNewline, wrongFraming, stderrFlood}},
		{"Protocol", []Cause{initializeRejected, initializeInvalid, protocolVersion, discoverCrash, notificationAnswered, toolsListFailed,
			cursorLoop, toolSchemaInvalid, toolNameInvalid, noTools, toolsHidden}},
		{"Shutdown", []Cause{ignoresEOF, leavesOrphans}},
		{"Remote", remoteCauses()},
		{"Cause unknown", []Cause{crashed, noReply, clientGaveUp}},
	}
}

// Lookup finds a cause by its code.
func Lookup(code string) (Cause, bool) {
	for _, area := range Catalogue() {
		if i := slices.IndexFunc(area.Causes, func(c Cause) bool { return c.Code == code }); i >= 0 {
			return area.Causes[i], true
		}
	}
	return Cause{}, false
}

// A detector returns nil when the case is not its fault.
type detector func(*inquiry) *Finding

// failures are asked in order until one explains why a server is not ready. Plain evidence comes first, then
// experiments, then the wording of errors, and last the admission that the cause is unknown.
func failures() []detector {
	return []detector{
		invalidEntry, flaky, unresolvedVariable, remoteFailure,
		missingFolder, shimNotRun, insideWSL, wholeLine, meantForWindows, offClientPath, notInstalled, notExecutable, carriageReturn, missingInterpreter,
		framesWritten, unreadableEncoding, fusedNoise, missingNewline, heldReply,
		killedByProbe, refusedVersion, invalidHello, helloNotJSON, endlessPages,
		dockerTerminal, dockerDown, dockerWithoutStdin,
		joinedArguments, borrowedOption, staleLock, deadRegistry, unwritableCache, interferingProject, damagedCache, driftedDependency, unknownPackage,
		bridgedServer, takenPort, listensInstead, printsUsage, awaitsSignIn, nothingToRun, framesExpected,
		relativePath, missingScript, unsuitableRuntime, encodingCrash,
		terminalVariable, terminalPath, otherFolder, otherRuntime, leftPlaceholder, namedVariable, requiredSetting, missingArgument,
		oldRuntime, brokenPackage, missingModule, missingProgram, withoutSystemRoot,
		secondTry, leftUnexpanded, otherVersion, refusedHello, failedList, gaveUp, stillInstalling, silentExit, crash, silence,
	}
}

// remarks are all asked about a server that became ready. They may still find that its client cannot use it.
func remarks() []detector {
	return []detector{
		badSchema, tooSlow, strayLines, undrainedStderr, badToolName, withoutTools, hiddenTools, mangledText,
		answeredNotification, workingPlaceholder, lingering, orphans, unusedDamage,
	}
}
