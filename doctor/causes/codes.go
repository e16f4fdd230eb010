package causes

import (
	"slices"

	"mcp-doctor/internal/evidence"
)

// Code names a cause. It never changes once released. docs/causes.md describes each.
type Code string

const (
	approvalPending    Code = evidence.ApprovalPending
	folderUntrusted    Code = evidence.FolderUntrusted
	folderProtected    Code = evidence.FolderProtected
	restartNeeded      Code = evidence.RestartNeeded
	configSyntax       Code = evidence.ConfigSyntax
	configEncoding     Code = evidence.ConfigEncoding
	configWrongKey     Code = evidence.ConfigWrongKey
	configInvalidEntry Code = evidence.ConfigInvalidEntry
	configDuplicate    Code = evidence.ConfigDuplicate
	configNotRead      Code = evidence.ConfigNotRead
	variableUnresolved Code = evidence.VariableUnresolved
	entryMistyped      Code = "entry-mistyped"
	toolsFiltered      Code = "tools-filtered"

	commandNotFound        Code = "command-not-found"
	commandNotOnClientPath Code = evidence.NotOnClientPath
	commandHasArguments    Code = "command-has-arguments"
	commandNotExecutable   Code = "command-not-executable"
	interpreterMissing     Code = "interpreter-missing"
	scriptCRLF             Code = "script-crlf"
	cwdMissing             Code = "cwd-missing"
	windowsShim            Code = "windows-shim"

	npxCacheCorrupt     Code = "npx-cache-corrupt"
	npxLockStale        Code = "npx-lock-stale"
	uvCacheCorrupt      Code = "uv-cache-corrupt"
	bunCacheCorrupt     Code = "bun-cache-corrupt"
	cacheNotWritable    Code = "cache-not-writable"
	dockerNoStdin       Code = "docker-no-stdin"
	dockerTTY           Code = "docker-tty"
	dockerUnavailable   Code = "docker-unavailable"
	dependencyDrift     Code = "dependency-drift"
	packageNotFound     Code = "package-not-found"
	packageBroken       Code = "package-broken"
	registryUnreachable Code = "registry-unreachable"
	projectInterferes   Code = "project-interferes"
	buildFailed         Code = "build-failed"

	envMissing     Code = "env-missing"
	scriptNotFound Code = "script-not-found"
	wrongCwd       Code = "wrong-cwd"
	portInUse      Code = "port-in-use"
	notStdioServer Code = "not-stdio-server"
	alreadyRunning Code = "already-running"
	runtimeVersion Code = "runtime-version"
	exitedSilently Code = "exited-silently"
	serverBug      Code = "server-bug"
	slowStart      Code = "slow-start"
	intermittent   Code = "intermittent"

	backendUnreachable  Code = "backend-unreachable"
	programFailed       Code = "program-failed"
	backendError        Code = "backend-error"
	credentialsRejected Code = "credentials-rejected"
	fileMissing         Code = "file-missing"
	fileForbidden       Code = "file-forbidden"
	fileLocked          Code = "file-locked"
	fileUnusable        Code = "file-unusable"
	resourceExhausted   Code = "resource-exhausted"
	moduleMissing       Code = "module-missing"
	moduleUnbuilt       Code = "module-unbuilt"
	wrongPlatform       Code = "wrong-platform"
	settingInvalid      Code = "setting-invalid"
	argumentMissing     Code = "argument-missing"
	argumentInvalid     Code = "argument-invalid"
	setupNeeded         Code = "setup-needed"
	terminalNeeded      Code = "terminal-needed"

	requestOverlooked   Code = "request-overlooked"
	stdoutBuffered      Code = "stdout-buffered"
	stdoutNoise         Code = "stdout-noise"
	stdoutEncoding      Code = "stdout-encoding"
	replyWithoutNewline Code = "reply-without-newline"
	wrongFraming        Code = "wrong-framing"
	stdioReopened       Code = "stdio-reopened"
	stderrFlood         Code = "stderr-flood"

	capabilityMishandled  Code = "capability-mishandled"
	specViolation         Code = "spec-violation"
	specDeviation         Code = "spec-deviation"
	conformanceIncomplete Code = "conformance-incomplete"
	toolDropped           Code = "tool-dropped"
	initializeRejected    Code = "initialize-rejected"
	initializeInvalid     Code = "initialize-invalid"
	protocolVersion       Code = "protocol-version"
	discoverCrash         Code = "discover-crash"
	notificationAnswered  Code = "notification-answered"
	toolsListFailed       Code = "tools-list-failed"
	cursorLoop            Code = "cursor-loop"
	toolSchemaInvalid     Code = "tool-schema-invalid"
	toolNameInvalid       Code = "tool-name-invalid"
	noTools               Code = "no-tools"
	toolsChanged          Code = "tools-changed"
	toolsHidden           Code = "tools-hidden"

	callFailed     Code = "call-failed"
	callTimeout    Code = "call-timeout"
	stdinInherited Code = "stdin-inherited"
	resultEmpty    Code = "result-empty"
	resultInvalid  Code = "result-invalid"
	resultTooLarge Code = "result-too-large"

	ignoresEOF    Code = "ignores-eof"
	leavesOrphans Code = "leaves-orphans"

	httpUnreachable    Code = "http-unreachable"
	tlsUntrusted       Code = "tls-untrusted"
	httpAuth           Code = "http-auth"
	httpWrongTransport Code = "http-wrong-transport"
	httpNotMCP         Code = "http-not-mcp"
	httpRejected       Code = "http-rejected"
	httpSingleSession  Code = "http-single-session"
	httpNonconforming  Code = "http-nonconforming"
	oauthInvalid       Code = "oauth-invalid"
	signInFailed       Code = "sign-in-failed"
	tokenNotRenewed    Code = "token-not-renewed"
	sessionLost        Code = "session-lost"

	sandboxed      Code = "sandboxed"
	doctorError    Code = "doctor-error"
	failedInClient Code = "failed-in-client"
	crashed        Code = "crashed"
	noReply        Code = "no-reply"
	clientGaveUp   Code = "client-gave-up"
)

// IsOpen reports whether the code says only how a server failed, and not why.
func (c Code) IsOpen() bool {
	return slices.Contains([]Code{crashed, exitedSilently, noReply, callFailed, callTimeout, initializeRejected, toolsListFailed}, c)
}
