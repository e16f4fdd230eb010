package clientlog

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"mcp-doctor/internal/lazy"
)

// ClaudeDesktop is the log of one server, or the shared mcp.log. The facts are from logs that users have published,
// up to October 2026. A line without a time is the server's stderr, or goes on with the app's own "{ metadata".
func ClaudeDesktop() *Format {
	return &Format{Client: "claude-desktop", reader: func(log *Log) func(string) bool {
		return (&desktopReader{log: log, messages: messages{log: log}}).read
	}}
}

type desktopReader struct {
	log      *Log
	messages messages
	// latest is the run of the last line that had a time.
	latest *Run
	// metadata gathers an object that runs over several lines. It is nil outside one.
	metadata   []string
	launchOpen bool
	// early is what an excerpt has in front of its first line with a time.
	early []Line
}

func (d *desktopReader) read(line string) bool {
	at, server, level, text, ok := desktopLine(line)
	if !ok {
		d.readUntimed(line)
		return false
	}
	d.metadata, d.launchOpen = nil, false
	// The app starts a second copy for other kinds of session, and logs nothing else of it here.
	if strings.Contains(text, "for Cowork and Code sessions") {
		return true
	}
	if strings.HasPrefix(text, "Initializing server") {
		d.log.start(server, at)
	}
	d.latest = d.log.run(server, at)
	if len(d.latest.Stderr) == 0 && strings.HasPrefix(text, "Server transport closed") {
		d.latest.Stderr = d.early
	}
	d.early = nil
	if before, opened := strings.CutSuffix(text, " {"); opened {
		text, d.metadata = before, []string{}
	}
	record := text
	if end := strings.LastIndex(text, " { metadata: "); end >= 0 {
		text = text[:end]
	}
	if command, isLaunch := strings.CutPrefix(text, "Using MCP server command: "); isLaunch {
		program := command[:max(strings.LastIndex(command, " with "), 0)]
		d.latest.Argv, d.latest.ProgramOnly, d.launchOpen = []string{program}, true, d.metadata != nil
		d.latest.readDesktopLaunch(record)
		return true
	}
	d.readEvent(d.latest, at, level, text)
	return true
}

// desktopLine takes apart "TIME [SERVER] [LEVEL] TEXT". The shared log has the level first.
func desktopLine(line string) (at time.Time, server, level, text string, ok bool) {
	stamp, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	server, rest, named := bracketed(rest)
	level, text, levelled := bracketed(rest)
	if !named || !levelled {
		return at, "", "", "", false
	}
	levels := []string{"info", "error", "warn", "debug"}
	if !slices.Contains(levels, level) {
		server, level = level, server
	}
	at, err := time.Parse(time.RFC3339, stamp)
	return at, server, level, text, err == nil && slices.Contains(levels, level)
}

func (d *desktopReader) readUntimed(line string) {
	switch {
	case line == fence:
		d.latest, d.early = nil, nil
	case d.latest == nil && d.log.pasted:
		d.early = appendLines(d.early, time.Time{}, line)
	case d.latest == nil:
	case d.metadata == nil:
		d.latest.addStderr(d.latest.LastLine, line)
	case strings.HasPrefix(line, "}"):
		if d.launchOpen {
			d.latest.readDesktopLaunch(strings.Join(d.metadata, "\n"))
		}
		d.metadata = nil
	default:
		d.metadata = append(d.metadata, line)
	}
}

func (d *desktopReader) readEvent(run *Run, at time.Time, level, text string) {
	stray, isNoise := "", false
	if level == "error" {
		stray, isNoise = strayText(text)
	}
	switch {
	case strings.HasPrefix(text, "Message from client: "):
		d.fromClient(run, at, after(text, ": "))
	case strings.HasPrefix(text, "Message from server: "):
		d.fromServer(run, at, after(text, ": "))
	case strings.HasPrefix(text, "Shutting down server"), strings.Contains(text, "(intentional shutdown)"):
		run.stopped = true
	case strings.HasPrefix(text, "Client transport closed"):
		run.stopped = run.stopped || !run.serverLeft || run.Failure != nil
	case strings.HasPrefix(text, "Server transport closed unexpectedly"), strings.HasPrefix(text, "Server disconnected"):
		words, _, _ := strings.Cut(firstSentence(text), ",")
		run.fail(Failure{At: at, Kind: Closed, Text: words})
	case strings.HasPrefix(text, "Server transport closed"):
		run.serverLeft = true
		run.failStart(Failure{At: at, Kind: Closed, Text: text})
	case isNoise:
		run.addNoise(at, stray)
	case level == "error":
		if f := interpret(at, text); f.Kind == NotStarted {
			run.failStart(f)
		}
	}
}

// fromClient takes a whole message or, from mid-2026, a summary such as `method="tools/call" id=2 params`.
func (d *desktopReader) fromClient(run *Run, at time.Time, message string) {
	if strings.HasPrefix(message, "{") {
		d.messages.fromClient(run, at, message)
		return
	}
	d.messages.request(run, at, request{id: between(message+" ", " id=", " "), method: between(message, `method="`, `"`)})
}

// fromServer takes a whole message, or a summary such as `id=2 result` or `id=2 error(code=-32603)`.
func (d *desktopReader) fromServer(run *Run, at time.Time, message string) {
	if strings.HasPrefix(message, "{") {
		d.messages.fromServer(run, at, message)
		return
	}
	id, outcome, _ := strings.Cut(strings.TrimPrefix(message, "id="), " ")
	switch {
	case strings.HasPrefix(outcome, "error"):
		code, _ := strconv.Atoi(between(outcome, "code=", ")"))
		d.messages.reply(run, at, id, &Failure{At: at, Kind: Rejected, Code: code, Text: outcome})
	case strings.HasPrefix(outcome, "result") && strings.Contains(outcome, "isError"):
		d.messages.reply(run, at, id, &Failure{At: at, Kind: ToolError})
	case strings.HasPrefix(outcome, "result"):
		d.messages.reply(run, at, id, nil)
	}
}

// readDesktopLaunch takes the lists that follow the command. Builds from mid-2026 leave out the arguments.
func (r *Run) readDesktopLaunch(metadata string) {
	if args, ok := inspectedList(metadata, "args: ["); ok {
		r.Argv, r.ProgramOnly = append(r.Argv[:1], args...), false
	}
	r.Path, _ = inspectedList(metadata, "paths: [")
}

const inspectedItem lazy.Pattern = `^[\s,]*(?:'((?:\\.|[^\\'])*)'|"((?:\\.|[^\\"])*)"|\x60((?:\\.|[^\\\x60])*)\x60)`

// inspectedList reads a list of strings as Node's util.inspect prints it. ok is false if it is missing or cut short.
func inspectedList(record, opening string) (items []string, ok bool) {
	unescaper := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\`, "")
	_, rest, _ := strings.Cut(record, opening)
	for m := inspectedItem.Regexp().FindStringSubmatch(rest); m != nil; m = inspectedItem.Regexp().FindStringSubmatch(rest) {
		items, rest = append(items, unescaper.Replace(m[1]+m[2]+m[3])), rest[len(m[0]):]
	}
	rest = strings.TrimLeft(rest, " \t\n,")
	return items, strings.HasPrefix(rest, "]") || strings.HasPrefix(rest, "[length]")
}
