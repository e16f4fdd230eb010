package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

func (in *inquiry) listensOnly() bool {
	activity := in.Trace.Activity
	return activity != nil && len(activity.Listening) > 0 && in.Trace.Stage == evidence.StageInitialize &&
		(activity.Input != evidence.InputRead || in.announcedURL() != "")
}

// announcedURL is the MCP address that the server has printed for a port that it listens on, or "".
func (in *inquiry) announcedURL() string {
	lines := slices.Concat(in.Trace.Stdout.Noise, in.stderr[max(len(in.stderr)-50, 0):])
	for _, port := range in.Trace.Activity.Listening {
		for _, path := range []string{"/mcp", "/sse"} {
			if slices.ContainsFunc(lines, pattern(fmt.Sprintf(`http://\S+:%d%s\b`, port, path)).Matches) {
				return fmt.Sprintf("http://localhost:%d%s", port, path)
			}
		}
	}
	return ""
}

func takenPort(in *inquiry) *Finding {
	port := in.Facts.Port
	if in.failedOn(complaint.PortForbidden) {
		return in.fromComplaint(portInUse, "the server is denied permission to listen on port %s", in.said.Subject).help("give it another port, above 1023, in %s", in.whereSet())
	}
	if port == nil {
		return nil
	}
	f := in.withOutput(portInUse.finding(observed, "the server wants a port that is taken")).help("quit the program that holds it, or give the server another port")
	if port.Number != 0 {
		f.Message = fmt.Sprintf("the server wants port %d, which is taken", port.Number)
	}
	switch holder := port.Holder; {
	case holder == nil:
		// Whoever held it may have gone.
		if !in.exited() || in.try(Trial{Fix: guess(fixes.Again())}).Verdict.Helped() {
			return nil
		}
	case port.SameServer:
		f.Message = fmt.Sprintf("port %d is held by your own running copy of this server (pid %d, %s)", port.Number, holder.PID, holder.Name)
		f.help("if your client is running this server, that is no fault: quit the client and check again; otherwise end pid %d", holder.PID)
	default:
		f.Message = fmt.Sprintf("the server wants port %d, which %s holds (pid %d)", port.Number, holder.Name, holder.PID)
	}
	return f
}

func listensInstead(in *inquiry) *Finding {
	if !in.Trace.Silent() || !in.listensOnly() || in.signInLine() != "" {
		return nil
	}
	// A wait that ended early was idle throughout, whatever the one last look caught.
	if in.Trace.Activity.State == evidence.Busy && in.Trace.End != evidence.EndExplained {
		return nil
	}
	port := in.Trace.Activity.Listening[0]
	f := in.withStderr(notStdioServer.finding(suspected, "the server listens on port %d and does not answer on stdout", port)).
		help("look for a stdio option in its instructions, or run it yourself and give the client its URL, such as %s",
			cmp.Or(in.announcedURL(), fmt.Sprintf("http://localhost:%d/mcp", port)))
	if at := slices.IndexFunc(in.run.Words, func(word string) bool { return httpMode.Matches(strings.TrimLeft(word, "-")) }); at > in.run.Target {
		f.Help = "the entry asks for that with " + in.run.Words[at] + "; remove it, or " + f.Help
	}
	if !in.prove(f, in.stdioFixes()...).Helped() {
		f.with("note", "if it is only slow to turn to stdin, --timeout 2m waits for that")
	}
	return f
}

// ignoresStdin reports whether the process has long been idle without reading the request, and waits for no timer.
func (in *inquiry) ignoresStdin() bool {
	activity := in.Trace.Activity
	return in.Trace.Silent() && in.Trace.Stage == evidence.StageInitialize && activity != nil && activity.Input == evidence.InputUnread &&
		activity.State == evidence.Idle && !activity.Sleeping && activity.Timer.Duration() < heartbeat
}

// heartbeat is the longest timer that says nothing about a slow start.
const heartbeat = 1500 * time.Millisecond

// neverReads is a server that says that it is up, but has no transport on stdin.
func neverReads(in *inquiry) *Finding {
	started := cmp.Or(in.said.Started(), complaint.Read(in.Trace.Stdout.Noise...).Started())
	if !in.ignoresStdin() || started == "" {
		return nil
	}
	f := notStdioServer.finding(suspected, "the server says that it has started, but never reads stdin").with("said", started).
		help("look for the option or setting that turns on its stdio transport")
	in.prove(f, in.stdioFixes()...)
	return f
}

const (
	// springBanner is Spring Boot's last line of a start.
	springBanner pattern = `Started \w+ in [\d.]+ seconds`
	stdioFlag    pattern = `--transport[ =]stdio|--stdio\b|(?m:^\s+stdio\s)`
	httpMode     pattern = `(?i)^(?:http|sse|streamable[-_]?http)$`
)

// printsUsage is a server that ends with its usage, in which stdio is a mode to be asked for.
func printsUsage(in *inquiry) *Finding {
	if !in.diedAtStart() || in.mentionedStdioFlag() == nil {
		return nil
	}
	f := notStdioServer.finding(suspected, "the server has to be told to use stdio")
	if in.prove(f, guess(fixes.ChooseStdio(in.Case, in.mentionedStdioFlag()...))).Helped() {
		return f
	}
	return nil
}

func (in *inquiry) mentionedStdioFlag() []string {
	said := strings.Join(slices.Concat(in.Trace.Stdout.Noise, plainLines(in.Trace.Stderr)), "\n")
	if flag := stdioFlag.Regexp().FindString(said); flag != "" {
		return strings.Fields(flag)
	}
	return nil
}

// stdioFixes are the flags worth a try: the entry's own choice reversed, one that the server mentions, or the common ones.
func (in *inquiry) stdioFixes() []fixes.Fix {
	for i, word := range in.run.Words {
		name, value, joined := strings.Cut(word, "=")
		if !joined {
			name, value = "", strings.TrimPrefix(word, "--")
		}
		if i > in.run.Target && httpMode.Matches(value) {
			stdio := strings.TrimSuffix(word, value) + "stdio"
			if name == "" || strings.HasPrefix(name, "-") {
				choose := []fixes.Fix{guess(fixes.ReplaceWords(in.Case, fixes.TransportOption, "choose-stdio", "replace "+word+" by "+stdio, i, 1, stdio))}
				if !joined && strings.HasPrefix(word, "--") {
					choose = append(choose, guess(fixes.ReplaceWords(in.Case, fixes.TransportOption, "without-http", "remove "+word, i, 1)))
				}
				return choose
			}
		}
	}
	for _, pair := range in.Server.Env {
		if name, value := environ.Split(pair); httpMode.Matches(value) {
			return []fixes.Fix{guess(fixes.SetVariable(name, "stdio"))}
		}
	}
	if line, _ := springBanner.Find(slices.Concat(in.Trace.Stdout.Noise, in.stderr)); line != "" && launchers.Program(in.run.Words[0]) == "java" {
		const property = "-Dspring.ai.mcp.server.stdio=true"
		return []fixes.Fix{guess(fixes.ReplaceWords(in.Case, fixes.TransportOption, "spring-stdio", "add "+property+" after java", 1, 0, property))}
	}
	if flag := in.mentionedStdioFlag(); flag != nil {
		return []fixes.Fix{guess(fixes.ChooseStdio(in.Case, flag...))}
	}
	return []fixes.Fix{guess(fixes.ChooseStdio(in.Case, "--stdio")), guess(fixes.ChooseStdio(in.Case, "--transport", "stdio"))}
}

// announcesHTTP is how a server says that it serves MCP on a port.
const announcesHTTP pattern = `(?i)(?:\bMCP\b|HTTP|\bSSE\b|uvicorn).*\b(?:listening|running|serving|started|available)\b.*(?:port |:)\d{2,5}\b|\b(?:listening|running|serving)\b.*http://\S+/(?:mcp|sse)\b`

// saysItListens reports whether the server has announced a port that it listens on as its way in, and has said nothing of stdio.
func (in *inquiry) saysItListens() bool {
	lines := slices.Concat(in.Trace.Stdout.Noise, in.stderr[max(len(in.stderr)-50, 0):])
	isAside := pattern(`(?i)stdio|dashboard|metrics|health|callback|oauth|websocket|bridge|extension|\bUI\b`).Matches
	return in.listensOnly() && slices.ContainsFunc(lines, func(line string) bool { return announcesHTTP.Matches(line) && !isAside(line) }) &&
		!slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(strings.ToLower(line), "on stdio") })
}
