package clientlog

import (
	"strconv"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
)

// vscodePatience is how long a start has to be awaited to count as failed. VS Code itself waits for ever.
const vscodePatience = 15 * time.Second

// VSCode is the log of one server in one window. It has calls only at debug level. The facts are from VS Code's source
// (mcpServer.ts, mcpServerRequestHandler.ts, extHostMcpNode.ts). Lines about the state are translated, so none is relied on.
func VSCode() *Format {
	return &Format{Client: "vscode", reader: func(log *Log) func(string) bool {
		return (&vscodeReader{log: log, messages: messages{log: log}}).read
	}}
}

type vscodeReader struct {
	log      *Log
	messages messages
	server   string
	// waiting is the failure that the run has for as long as no answer comes.
	waiting *Failure
}

func (v *vscodeReader) read(raw string) bool {
	line, ok := v.log.editorLine(raw)
	if !ok {
		return false
	}
	at, text := line.at, line.text
	switch {
	case strings.HasPrefix(text, "Starting server from "):
		if run := v.log.current[v.server]; run == nil || run.Failure != nil || run.stopped || run.Stage != evidence.StageInitialize {
			v.log.start(v.server, at)
		}
		return true
	case strings.HasPrefix(text, "Starting server "):
		v.server = after(text, "server ")
		v.log.start(v.server, at)
		return true
	}
	return v.readEvent(v.log.run(v.server, at), line)
}

func (v *vscodeReader) readEvent(run *Run, line editorLine) bool {
	at, text := line.at, line.text
	switch {
	case strings.HasPrefix(text, "[server stderr]"):
		run.addStderr(at, after(text, "] "))
	case strings.HasPrefix(text, "Failed to parse message: "):
		stray, err := strconv.Unquote(after(text, ": "))
		if err != nil {
			stray = "(text that is not JSON)"
		}
		run.addNoise(at, strings.TrimSpace(stray))
	case strings.HasPrefix(text, "[editor -> server] "):
		v.messages.fromClient(run, at, after(text, "] "))
	case strings.HasPrefix(text, "[server -> editor] "):
		v.withdrawWait(run)
		v.messages.fromServer(run, at, after(text, "] "))
	case strings.HasPrefix(text, "Waiting for server to respond"):
		if run.Started.IsZero() || at.Sub(run.Started) >= vscodePatience-time.Second {
			v.withdrawWait(run)
			run.failStart(Failure{At: at, Kind: TimedOut, Text: text})
			v.waiting = run.Failure
		}
	case strings.HasPrefix(text, "Discovered "):
		v.withdrawWait(run)
		v.log.connected(v.server, at, evidence.StageReady)
	case strings.HasSuffix(text, "tools have invalid JSON schemas and will be omitted"):
		run.Dropped = append(run.Dropped, Dropped{At: at, Reason: text})
	case strings.HasPrefix(text, "Stopping server"):
		run.stopped = true
	default:
		return v.readFailure(run, line)
	}
	return true
}

func (v *vscodeReader) readFailure(run *Run, line editorLine) bool {
	at, text := line.at, line.text
	switch {
	case strings.HasSuffix(text, "Process exited with code null") && run.Stage == evidence.StageReady:
		run.stopped = true // a signal, as when the window closes
	case strings.Contains(text, "Process exited with code "):
		v.withdrawWait(run)
		run.fail(interpret(at, text[strings.Index(text, "Process exited"):]))
	case strings.HasPrefix(text, "Server exited before responding"):
		v.withdrawWait(run)
		run.failStart(interpret(at, text))
	case strings.HasPrefix(text, "Connection state: Error "):
		run.grievance = interpret(at, after(text, "Error "))
		run.failStart(run.grievance)
	case strings.HasPrefix(text, "Error reading from async stream"):
		run.grievance = interpret(at, text)
	case strings.HasPrefix(text, "Failed to set MCP server log level"): // it is asked for after the handshake, and is optional
		if strings.Contains(text, "MPC -") {
			run.reach(evidence.StageReady)
		}
	case line.level == "info" && strings.Contains(text, " spawn "):
		if f := interpret(at, text[strings.Index(text, "spawn "):]); f.Kind == NotStarted {
			run.failStart(f)
		}
	case line.level == "error" && strings.Contains(text, "MPC -"): // sic
		run.failStart(interpret(at, text[strings.Index(text, "MPC -"):]))
	default:
		return strings.HasPrefix(text, "Connection state: ")
	}
	return true
}

func (v *vscodeReader) withdrawWait(run *Run) {
	if run.Failure != nil && run.Failure == v.waiting && run.Failure.Kind == TimedOut && !run.stopped {
		run.Failure = nil
	}
}
