package clientlog

import (
	"cmp"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
)

// Cursor is the log of one server, or the shared log of 2025, whose lines start with the server's id. The facts are
// from logs that users have published, up to October 2026. An error line that is not Cursor's own is the server's stderr.
func Cursor() *Format {
	return &Format{Client: "cursor", reader: func(log *Log) func(string) bool {
		return (&cursorReader{log: log, short: map[string]bool{}}).read
	}}
}

// shortID is how much of the end of a server's name the builds of early 2025 put in front of a line.
const shortID = 4

func cursorOpenings() []string {
	return []string{"Handling ", "Starting new ", "Client closed", "Client error", "Error in MCP", "No server info", "Failed to reload"}
}

type cursorReader struct {
	short map[string]bool
	log   *Log
	// continued is the run whose stderr goes on over the following lines.
	continued *Run
}

func (c *cursorReader) read(raw string) bool {
	line, ok := c.log.editorLine(raw)
	if !ok {
		if raw == fence {
			c.continued = nil
		} else if c.continued != nil && strings.TrimSpace(raw) != "undefined" {
			c.continued.addStderr(c.continued.LastLine, strings.TrimSuffix(raw, " undefined"))
		}
		return false
	}
	c.continued = nil
	var server string
	if id, text, found := strings.Cut(line.text, ": "); found && startsWithAny(id, "user-", "project-") {
		server, line.text = id, text
	} else if found && len(id) == shortID && (c.short[id] || startsWithAny(text, cursorOpenings()...)) {
		server, line.text, c.short[id] = strings.TrimSpace(id), text, true
	}
	line.text = strings.TrimSuffix(strings.TrimPrefix(line.text, "[V2] "), " undefined")
	if line.level == "info" {
		return c.readProgress(server, line)
	}
	return c.readTrouble(c.log.run(server, line.at), line)
}

func (c *cursorReader) readProgress(server string, line editorLine) bool {
	at, text := line.at, line.text
	switch {
	case strings.HasPrefix(text, "Starting new stdio process with command: "):
		c.log.start(server, at).Argv = strings.Fields(after(text, "command: "))
	case strings.Contains(text, "connection:connect_start"), startsWithAny(text, "Creating streamableHttp transport"):
		c.log.start(server, at)
	case strings.Contains(text, "connection:connect_success"), strings.HasPrefix(text, "Successfully connected to "):
		c.log.connected(server, at, evidence.StageReady).grievance = Failure{}
	case strings.HasPrefix(text, "Calling tool '"):
		tool := between(text, "'", "'")
		c.log.run(server, at).call(at, tool, tool, nil)
	case strings.HasPrefix(text, "Successfully called tool '"):
		run := c.log.run(server, at)
		run.answered(at, between(text, "'", "'")).succeed(at)
		run.grievance = Failure{}
	case startsWithAny(text, "Handling DeleteClient", "Handling ReloadClient", "Cleaning up", "stopped connection"):
		run := c.log.run(server, at)
		run.stopped = run.Stage == evidence.StageReady // a failed start is cleaned up before it is logged
	case strings.HasPrefix(text, "Client closed for command"):
		run := c.log.run(server, at)
		run.failStart(cmp.Or(run.grievance, Failure{At: at, Kind: Closed, Text: text}))
	default:
		return strings.HasPrefix(text, "Handling ")
	}
	return true
}

func (c *cursorReader) readTrouble(run *Run, line editorLine) bool {
	at, text := line.at, line.text
	switch {
	case strings.HasPrefix(text, "Error calling tool '"):
		run.answered(at, between(text, "'", "'")).end(callFailure(at, after(text, "': ")))
	case startsWithAny(text, "Client error for command", "Client error: "):
		// Its other complaints here are harmless, and can quote a tool's result.
		words := strings.TrimLeft(strings.TrimPrefix(after(text, "Client error"), " for command"), ": ")
		if stray, ok := strayText(words); ok {
			run.addNoise(at, stray)
		} else if f := interpret(at, words); f.Kind == NotStarted {
			run.failStart(f)
		} else if run.Stage != evidence.StageReady && f.Kind == Unknown || startsWithAny(words, "SSE stream disconnected", "SSE error", "Error POSTing", "Streamable HTTP error: Error POSTing") {
			run.grievance = f
		}
	case strings.Contains(text, "connection:transport_error") && strings.Contains(text, "-> conn=failed"):
		if last := len(run.Noise) - 1; last >= 0 && at.Sub(run.Noise[last].At) < time.Second {
			run.fail(Failure{At: at, Kind: Noisy})
		} else {
			run.fail(cmp.Or(run.grievance, Failure{At: at, Kind: Unknown, Text: "the connection failed"}))
		}
	case strings.HasPrefix(text, "Error in MCP: Client closed") && c.log.pasted: // in a whole log, closing the window ends so too
		run.fail(Failure{At: at, Kind: Closed, Text: "Client closed"})
	case startsWithAny(text, "Connection failed: ", "Failed to reload client: ", "Failed to create client: ", "Pending server creation failed: ", "Error connecting to SSE server"):
		f := interpret(at, after(text, ": "))
		if run.Failure != nil && run.Failure.Kind == Closed && f.Kind == TimedOut {
			run.Failure = nil // Cursor closed it, having waited
		}
		run.failStart(f)
	case strings.HasPrefix(text, "Error listing tools: ") && len(run.Calls) == 0:
		run.Stage = evidence.StageToolsList
		run.fail(callFailure(at, after(text, ": ")))
	case strings.Contains(text, "connection:connect_failure"):
		run.failStart(Failure{At: at, Kind: Unknown, Text: "connection failed"})
	case startsWithAny(text, "No server info found", "Error connecting to streamableHttp", "Error in MCP: ", "Error listing ", "Client closed"):
	default:
		if line.level == "error" {
			run.addStderr(at, text)
			c.continued = run
		}
		return false
	}
	return true
}
