package clientlog

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// ClaudeCode is the log of one server in one session, as Claude Code 2.1.358 writes it.
// Its "error" lines also hold harmless stderr, and failed calls are "debug" lines.
func ClaudeCode() *Format {
	return &Format{Client: "claude-code", reader: func(log *Log) func(string) bool {
		return (&claudeCodeReader{log: log}).read
	}}
}

type claudeCodeReader struct {
	log *Log
	// lastError is the latest "error" line of no known kind. The text of an isError result is logged so.
	lastError string
	// members are those of a record that runs over several lines.
	members string
}

type claudeCodeRecord struct {
	Debug, Error, Cwd, SessionID string
	Timestamp                    time.Time
}

const (
	recordMember lazy.Pattern = `^"(?:debug|error|timestamp|sessionId|cwd)":`
	debugLine    lazy.Pattern = `^(?:(\S+) )?\[(DEBUG|ERROR)\] MCP server "([^"]+)":? (.+)`
)

// read also takes the indented JSON list that releases of 2025 wrote, or any part of it, and the output of --debug.
func (c *claudeCodeReader) read(line string) (known bool) {
	line = strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(line, `"`) && recordMember.Matches(line):
		c.members += line
		return false
	case strings.HasPrefix(line, "}") && c.members != "":
		line, c.members = "{"+c.members+"}", ""
	case strings.Contains(line, `] MCP server "`) && debugLine.Matches(line):
		return c.readDebugLine(debugLine.Regexp().FindStringSubmatch(line))
	}
	records, _ := decode[[]claudeCodeRecord](c.log, "["+strings.Trim(line, "[],")+"]")
	for _, record := range records {
		known = c.take("", record) || known
	}
	return known
}

func (c *claudeCodeReader) readDebugLine(match []string) bool {
	at, err := time.Parse(time.RFC3339, match[1])
	if err != nil {
		at = time.Unix(0, 0)
	}
	if match[2] == "ERROR" {
		return c.take(match[3], claudeCodeRecord{Error: match[4], Timestamp: at})
	}
	return c.take(match[3], claudeCodeRecord{Debug: match[4], Timestamp: at})
}

func (c *claudeCodeReader) take(server string, record claudeCodeRecord) bool {
	at := record.Timestamp
	if at.IsZero() || record.Debug+record.Error == "" {
		return false
	}
	if strings.HasPrefix(record.Debug, "Starting connection") {
		c.log.start(server, at)
	}
	run := c.log.run(server, at)
	run.Dir, run.Session = record.Cwd, record.SessionID
	if record.Error != "" {
		c.readError(run, at, record.Error)
	} else {
		c.readDebug(run, at, record.Debug)
	}
	return true
}

func (c *claudeCodeReader) readError(run *Run, at time.Time, text string) {
	switch {
	case strings.HasPrefix(text, "Server stderr: "):
		run.addStderr(at, after(text, ": "))
	case strings.HasPrefix(text, "Connection failed"):
		run.failStart(claudeCodeStartFailure(at, text))
	case strings.HasPrefix(text, "Failed to fetch tools: "):
		// The log has no line for a list that arrived, so the run counted as ready until now.
		if len(run.Calls) == 0 {
			run.Stage = evidence.StageToolsList
			run.fail(callFailure(at, after(text, ": ")))
		}
	case strings.HasPrefix(text, "Ignoring non-JSON line"):
		stray, _ := strayText(after(text, ": "))
		run.addNoise(at, stray)
	case strings.HasPrefix(text, `Skipping tool "`):
		run.Dropped = append(run.Dropped, Dropped{at, between(text, `"`, `"`), firstSentence(after(text, `": `))})
	case strings.HasPrefix(text, `Tool "`) && strings.Contains(text, `" is not sent to Claude`):
		_, tool := splitClaudeName(between(text, `"`, `"`))
		run.Dropped = append(run.Dropped, Dropped{at, tool, firstSentence(after(text, "Claude: "))})
	default:
		c.lastError = text
	}
}

func (c *claudeCodeReader) readDebug(run *Run, at time.Time, text string) {
	tool := between(text, "Tool '", "' ")
	switch {
	case startsWithAny(text, "Successfully connected", "Connection established"):
		c.log.connected(run.Server, at, evidence.StageReady).grievance = Failure{}
	case startsWithAny(text, "Connection failed after ", "Connection failed: "):
		run.failStart(claudeCodeStartFailure(at, text))
	case startsWithAny(text, "HTTP Connection failed after ", "SSE Connection failed after "):
		run.grievance = interpret(at, after(text, ": "))
	case strings.HasPrefix(text, "Tool call returned 40") && len(run.Calls) > 0:
		if failure := run.Calls[len(run.Calls)-1].Failure; failure != nil {
			failure.Text = text // the call's own line says only "Unauthorized"
		}
	case strings.HasPrefix(text, "Sending SIGINT"):
		run.stopped = run.Stage == evidence.StageReady // a start that fails is ended so before it is logged
	case strings.HasPrefix(text, "Calling MCP tool: "):
		run.call(at, after(text, ": "), after(text, ": "), nil)
		c.lastError = ""
	case strings.HasPrefix(text, "Tool '"+tool+"' completed successfully"):
		run.answered(at, tool).succeed(at)
	case strings.HasPrefix(text, "Tool '"+tool+"' failed after "):
		words := after(after(text, "' failed after "), ": ")
		if words == c.lastError {
			run.answered(at, tool).end(toolError(at, words))
		} else {
			run.answered(at, tool).end(callFailure(at, words))
		}
	}
}

// claudeCodeStartFailure reads "Connection failed (CODE): WORDS". The code counts for more, because Claude Code
// replaces any of the entry's arguments within the words. Older releases give none.
func claudeCodeStartFailure(at time.Time, text string) Failure {
	head, words, _ := strings.Cut(text, ": ")
	f := interpret(at, words)
	code := between(head, "(", ")")
	kinds := map[string]Kind{"CONNECTION_CLOSED": Closed, "CONNECT_TIMEOUT": TimedOut, "ENOENT": NotStarted, "EACCES": NotStarted}
	if kind, known := kinds[code]; known {
		f.Kind = kind
	} else if number, err := strconv.Atoi(code); err == nil && number < 0 && f.Kind == Unknown {
		f.Kind, f.Code = Rejected, number
	}
	return f
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return clip.Words(sentence, maxText)
}

// splitClaudeName takes apart mcp__SERVER__TOOL.
func splitClaudeName(name string) (server, tool string) {
	server, tool, _ = strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	return server, tool
}

// ClaudeCodeTranscript is a session of Claude Code. It has the arguments that the log lacks,
// but servers and tools go by the names that the model sees.
func ClaudeCodeTranscript() *Format {
	return &Format{Client: "claude-code", Transcript: true, marks: []string{`name":"mcp__`, `tool_use_id":`}, reader: readClaudeCodeTranscript}
}

type claudeBlock struct {
	Type, ID, Name string
	Input          json.RawMessage
	Answers        string `json:"tool_use_id"`
	IsError        bool   `json:"is_error"`
	Content        json.RawMessage
}

func readClaudeCodeTranscript(log *Log) func(string) bool {
	open := map[string]*Call{}
	return func(line string) bool {
		// The results of the client's own tools are none of our business.
		if !strings.Contains(line, `name":"mcp__`) && open[between(line, `"tool_use_id":"`, `"`)] == nil {
			return false
		}
		record, ok := decode[struct {
			Timestamp time.Time
			Message   struct{ Content json.RawMessage }
		}](log, line)
		var blocks []claudeBlock
		if !ok || json.Unmarshal(record.Message.Content, &blocks) != nil {
			return false
		}
		at := record.Timestamp
		for _, block := range blocks {
			if block.Type == "tool_use" && strings.HasPrefix(block.Name, "mcp__") {
				server, tool := splitClaudeName(block.Name)
				open[block.ID] = log.run(server, at).call(at, block.ID, tool, block.Input)
			} else if call := open[block.Answers]; call != nil {
				delete(open, block.Answers)
				endClaudeCall(call, at, block)
			}
		}
		return true
	}
}

func endClaudeCall(call *Call, at time.Time, result claudeBlock) {
	if !result.IsError {
		call.succeed(at)
		return
	}
	var words string
	var blocks content
	if json.Unmarshal(result.Content, &words) != nil && json.Unmarshal(result.Content, &blocks) == nil {
		words = blocks.String()
	}
	failure := callFailure(at, words)
	if startsWithAny(words, "The user doesn't want", "[Request interrupted", "Claude requested permissions", "Permission ", "<tool_use_error>") {
		failure.Kind = cancelled // the call never reached the server
	}
	call.end(failure)
}
