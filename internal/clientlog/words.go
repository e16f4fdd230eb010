package clientlog

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// Failure is what a client's words say about its server.
type Failure struct {
	At   time.Time
	Kind Kind
	// Text is the server's own error, or else the client's words.
	Text string
	// Code is that of a JSON-RPC error, where the client logs it.
	Code int
	// Exit is set where the client logs the status.
	Exit *evidence.Exit
	// Unfinished means that the log stops before the client says what came of it.
	Unfinished bool
}

// Kind is one way to fail.
type Kind string

const (
	NotStarted Kind = "not-started"
	Closed     Kind = "closed"
	TimedOut   Kind = "timed-out"
	Invalid    Kind = "invalid"    // the reply broke the protocol
	Rejected   Kind = "rejected"   // a JSON-RPC error
	ToolError  Kind = "tool-error" // a result with isError
	Noisy      Kind = "noisy"      // other text on stdout
	Unknown    Kind = "unknown"

	cancelled Kind = "cancelled" // by the user, which is no failure
)

type phrase struct {
	kind    Kind
	pattern *regexp.Regexp
}

// phrases are anchored, so that a server's error about its own backend is not taken for the client's words.
// The TypeScript SDK gives a cancelled request the code of a time-out, so cancellations come first.
var phrases = sync.OnceValue(func() []phrase {
	anchored := func(kind Kind, alternatives ...string) phrase {
		return phrase{kind, regexp.MustCompile(`(?i)^(?:` + strings.Join(alternatives, "|") + `)`)}
	}
	return []phrase{
		anchored(cancelled, `AbortError`, `(?:the|this) operation was aborted\.?$`, `aborted$`, `user[- ](?:cancel|reject|abort)`,
			`(?:request |tool call )?cancell?ed(?:$| by)`, `interrupt(?:ed)?(?:$| by)`),
		anchored(TimedOut, `request timed out\.?$`, `maximum total timeout exceeded`, `MCP \S+ ".*" (?:connection timed out|tool ".*" (?:timed out|sent no response))`,
			`connection to MCP server ".*" timed out`, `timed out (?:awaiting|handshaking)`, `MCP lifecycle negotiation did not complete`),
		anchored(Closed, `(?:connection|transport|client) closed\.?$`, `connection closed: \w+ response`, `not connected$`, `MCP transport closed`,
			`MCP server process exited`, `process exited with code`, `server (?:exited before|transport closed|disconnected)`, `write EPIPE$`),
		anchored(NotStarted, `(?:a system error occurred \()?spawn .*\b(?:ENOENT|EACCES|EINVAL|EPERM|ENOEXEC|UNKNOWN)\)?$`, `E[A-Z]+: .*\bposix_spawn`,
			`executable not found in \$PATH`, `failed to spawn MCP server`),
		anchored(Invalid, `invalid result for `, `MCP \S+ ".*" returned a malformed result`, `unexpected response type$`, `\[\s*\{\s*"(?:code|expected)":`,
			`expect(?:ed)? (?:initialized result|CallToolResult)`, `structured content does not match`, `tool \S+ has an output schema but`),
	}
})

const (
	wrappers lazy.Pattern = `(?s)^(?:(?:Error: )?(?:McpError: )?(?:MCP error|Mcp error:|JSON-RPC error:|MPC) (-?\d+):|MCP server '[^']*':|MCP request failed:|` +
		`Transport send error: Transport \[.*?\] error:|failed to initialize MCP client:|handshaking with MCP server failed:|tool call error: .*?Caused by:)\s*`
	exitCode lazy.Pattern = `exit(?:ed with)? code (-?\d+)`
)

// interpret reads the words in which a client reports a failure.
func interpret(at time.Time, words string) Failure {
	f := Failure{At: at, Kind: Unknown, Text: clip.Words(strings.TrimSpace(words), maxText)}
	for {
		match := wrappers.Regexp().FindStringSubmatch(f.Text)
		if match == nil {
			break
		}
		f.Text = f.Text[len(match[0]):]
		if code, err := strconv.Atoi(match[1]); err == nil {
			f.Kind, f.Code = Rejected, code
		}
	}
	for _, p := range phrases() {
		if p.pattern.MatchString(f.Text) {
			f.Kind = p.kind
			break
		}
	}
	switch f.Kind {
	case Closed:
		if match := exitCode.Regexp().FindStringSubmatch(f.Text); match != nil {
			code, _ := strconv.Atoi(match[1])
			f.Exit = &evidence.Exit{Code: code}
		}
	case Invalid:
		f.Text = withoutReply(f.Text)
	}
	return f
}

// KindOf gives the way of failing that a client's words report.
func KindOf(words string) Kind { return interpret(time.Time{}, words).Kind }

const schemaIssue lazy.Pattern = `"path": \[([^\]]*)\],\s*"message": "((?:[^"\\]|\\.)*)"`

// withoutReply sums up an account of an invalid reply, which can run to pages or quote the reply itself.
func withoutReply(text string) string {
	if match := schemaIssue.Regexp().FindStringSubmatch(text); match != nil {
		path := strings.NewReplacer(`"`, "", ",", ".", " ", "", "\n", "").Replace(match[1])
		return strings.TrimPrefix(path+": "+strings.ReplaceAll(match[2], `\"`, `"`), ": ")
	}
	for _, quoting := range []string{", got ", ", but received", "\n"} {
		text, _, _ = strings.Cut(text, quoting)
	}
	return text
}

// callFailure reads the words for a failed call. Any that are not the client's own are the server's error.
func callFailure(at time.Time, words string) Failure {
	f := interpret(at, words)
	if f.Kind == Unknown || f.Kind == NotStarted {
		f.Kind = Rejected
	}
	return f
}

func toolError(at time.Time, text string) Failure {
	return Failure{At: at, Kind: ToolError, Text: clip.Words(text, maxText)}
}

// content is the part of a tool's result that explains an error.
type content []struct{ Text string }

func (c content) String() string {
	var texts []string
	for _, block := range c {
		if block.Text != "" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

const parseError lazy.Pattern = `(?s)Unexpected token '.*?', (?:\.\.\.)?"(.*)"(?:\.\.\.)? is not valid JSON|Unexpected identifier "(.*)"|in JSON at position|after JSON at position|JSON Parse error`

// strayText recognises a JSON parser's complaint about a line of stdout, and gives as much of the line as it quotes.
func strayText(words string) (text string, ok bool) {
	if !strings.Contains(words, "JSON") {
		return "", false
	}
	matches := parseError.Regexp().FindAllStringSubmatch(words, 2)
	for _, match := range matches {
		if quoted := match[1] + match[2]; quoted != "" {
			return quoted, true
		}
	}
	return "(text that is not JSON)", matches != nil
}
