package doctor

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// AnalyzeLog judges each server in a client's log or transcript, however old it is, or only the one with this name.
// ok is false for a text that is neither. It starts nothing, and reads no file that the log names.
func (d *Doctor) AnalyzeLog(path string, content io.Reader, only string) (result report.Result, ok bool) {
	text := bufio.NewReaderSize(charset.Reader(content), maxLogLine)
	start, _ := text.Peek(maxLogLine)
	system, unread := systemOf(string(start)), []string(nil)
	format, log := clientlog.Recognise(path, func(yield func(string) bool) {
		for partial := false; ; {
			line, err := text.ReadSlice('\n')
			if errors.Is(err, bufio.ErrBufferFull) {
				partial, unread = true, []string{"a line of " + path + " that has over 2 MiB"}
				continue
			}
			if !partial && !yield(string(line)) || err != nil {
				return
			}
			partial = false
		}
	}, time.Local)
	if format == nil {
		return result, false
	}
	if log.Cut {
		unread = append(unread, "the start of "+path+", which is long; its end was read")
	}
	rules := clients.Named(format.Client).Rules
	record := evidence.Record{Doctor: d.options.Version, Configs: []evidence.Config{{Path: path, Client: rules.Client, ClientTitle: rules.Title}}}
	record.Host.OS = system
	names := log.Servers()
	for _, name := range names {
		shown := cmp.Or(name, serverOfFile(path))
		if name == "" && len(names) > 1 || only != "" && name != "" && name != only {
			continue
		}
		runs := slices.DeleteFunc(slices.Clone(log.Runs), func(run *clientlog.Run) bool { return run.Server != name })
		c := &evidence.Case{OS: record.Host.OS, Config: path, ClientLog: &evidence.ClientLog{OnlyWitness: true, Unread: unread},
			Trace:  evidence.Trace{Stage: evidence.StageConfig, End: evidence.EndNotStarted},
			Server: evidence.Server{Name: shown, Transport: evidence.Stdio, Rules: rules},
			Launch: evidence.Launch{Source: evidence.Recorded, Origin: path, Transport: evidence.Stdio}}
		for _, run := range runs {
			d.options.Secrets.LearnArgs(run.Argv)
		}
		if run := lastLaunch(runs); run != nil {
			c.Launch.Argv = slices.Clone(run.Argv)
			if run.ProgramOnly {
				c.Launch.Argv = append(c.Launch.Argv, evidence.NotLogged)
			}
			c.Server.Argv = c.Launch.Argv
		}
		if run := clientlog.LastReady(runs); run != nil {
			c.ClientLog.LastReady = run.LastLine.Local()
		}
		for _, incident := range clientlog.Incidents(runs) {
			if len(c.ClientLog.Failures) < maxLoggedFailures {
				addIncident(c.ClientLog, incident, mended(incident), false)
			}
		}
		if !c.ClientLog.Decides() {
			c.Server.Skip = "the log ends before the server has either started or failed"
		}
		record.Cases = append(record.Cases, c)
	}
	return report.Judge(record), true
}

const maxLogLine = 2 << 20

const windowsPath lazy.Pattern = `\b[A-Z]:\\`

// systemOf guesses where a log was written. That decides how commands are quoted and which advice applies.
func systemOf(text string) string {
	switch {
	case windowsPath.Matches(text):
		return "windows"
	case strings.Contains(text, "/Users/"):
		return "darwin"
	case strings.Contains(text, "/home/"):
		return "linux"
	}
	return hostOS
}

// serverOfFile names a server after its log, or after the folder that Claude Code keeps its logs in.
func serverOfFile(path string) string {
	if name, ok := strings.CutPrefix(filepath.Base(filepath.Dir(path)), "mcp-logs-"); ok {
		return name
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for _, start := range []string{"mcp-server-", "MCP ", "user-", "mcpServer.mcp.config.usrlocal."} {
		name = strings.TrimPrefix(name, start)
	}
	return strings.TrimSuffix(name, ".workbench")
}
