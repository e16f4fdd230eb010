package recorder

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/wire"
)

const (
	timeLayout = "2006-01-02T15:04:05.000Z07:00"
	// maxLive is the most bytes of an event that --live shows.
	maxLive = 240
)

// clock formats times. Under load, most events share their millisecond with the one before.
type clock struct {
	milli int64
	text  string
}

func (c *clock) format(at time.Time) string {
	if milli := at.UnixMilli(); milli != c.milli {
		c.milli, c.text = milli, at.Format(timeLayout)
	}
	return c.text
}

// inert keeps a text on its line, and away from the terminal.
func inert(text string) string {
	for i := range len(text) {
		if text[i]-' ' >= 0x7f-' ' {
			return strings.ReplaceAll(redact.Printable(text), "\n", `\n`)
		}
	}
	return text
}

func writeHeader(log *bytes.Buffer, h recording.Header) {
	row := func(label, text string) { fmt.Fprintf(log, "%-9s %s\n", label, inert(text)) }
	fmt.Fprintf(log, "mcp-doctor %s proxy log, version %d. Secrets are masked, but read it before you share it.\n\n", h.Doctor, h.Version)
	row("server", h.Server)
	row("started", h.Time.Format(timeLayout))
	row("system", strings.TrimSpace(h.Host.OS+"/"+h.Host.Arch+" "+h.Host.Release))
	if h.Entry != nil {
		row("config", h.Entry.Config)
	}
	row("command", launchers.Quote(h.Host.OS, h.Launch.Argv...))
	if command := h.Facts.Command; command != nil {
		row("resolves", cmp.Or(command.Path, "(not found)"))
		for _, interpreter := range command.Interpreters {
			row("run by", cmp.Or(interpreter.Path, interpreter.Name+" (not found)"))
		}
	}
	row("folder", h.Launch.Dir)
	for _, parent := range h.Host.Parents {
		row("parent", fmt.Sprintf("%d %s  %s", parent.PID, parent.Name, parent.Command))
	}
	for _, pair := range slices.Sorted(slices.Values(h.Launch.Env)) {
		row("env", pair)
	}
	log.WriteByte('\n')
}

func writeEvent(log *bytes.Buffer, e *entry, maxBody int) {
	if e.Type == recording.Tick || e.Type == recording.WholeCall {
		return
	}
	put := func(words ...string) {
		for _, word := range words {
			log.WriteString(word)
		}
	}
	put(e.Time[:10], " ", e.Time[11:23], "  ")
	switch e.Type {
	case wire.Said, wire.Text, wire.Partial:
		if e.From == wire.Client {
			put("client -> ")
		} else {
			put("server <- ")
		}
		put(cmp.Or(string(e.Kind), string(e.Type)))
		for _, word := range []string{e.Method, e.Tool} {
			if word != "" {
				put(" ", inert(word))
			}
		}
		if e.ID != "" {
			put(" id ", inert(string(e.ID)))
		}
		if e.Took > 0 {
			put(" in ", e.Took.String())
		}
		if e.Part > 0 {
			fmt.Fprintf(log, " (part %d of a batch)", e.Part)
		}
		put("  ")
	case wire.Logged:
		put("stderr    ")
	case recording.Flagged:
		put("!! ", string(e.Flag), " ", inert(e.Subject))
		if e.ID != "" {
			put(" id ", inert(string(e.ID)))
		}
		put(": ", inert(e.Detail))
	default:
		put("proxy     ", inert(describe(e)))
	}
	body := clip.Bytes(e.Body, maxBody)
	put(inert(strings.TrimSuffix(body, "\r")))
	if e.Cut || len(body) < len(e.Body) {
		fmt.Fprintf(log, "... (%d bytes in all)", e.Size)
	}
	if e.Unended {
		put(" (no newline)")
	}
	put("\n")
	if e.Type == recording.End {
		// Without the count of flags, a search for a flag finds each just once.
		lines := slices.DeleteFunc(e.Profile.Lines(), func(line string) bool { return strings.HasPrefix(line, "flags      ") })
		put("\n", strings.Join(lines, "\n"), "\n")
	}
}

func describe(e *entry) string {
	switch e.Type {
	case wire.Started:
		return fmt.Sprintf("the server started as pid %d", e.PID)
	case wire.Failed:
		return "the server could not be started: " + e.Detail
	case wire.Exited:
		return "the server ended with " + e.Exit.String()
	case wire.Signalled:
		if e.From == wire.Client {
			return "passed on the signal " + e.Detail
		}
		return "ending the server's processes: " + e.Detail
	case recording.Probed:
		text := "looked at the launch"
		for _, runtime := range e.Facts.Runtimes {
			if runtime.Version != "" {
				text = fmt.Sprintf("the runtime is %s %s, at %s", runtime.Name, runtime.Version, runtime.Path)
			}
		}
		return text
	case recording.Seen:
		return fmt.Sprintf("observed %d operations of the server; analyze shows those that failed", len(e.Observed.Operations))
	case wire.Gap:
		return "events were dropped here"
	case recording.End:
		return "end of the run"
	}
	return e.Detail
}

// liveLine shortens a line of the log for a terminal.
func liveLine(line []byte) []byte {
	text := strings.TrimSuffix(string(line[len("2006-01-02 "):min(len(line), 2*maxLive)]), "\n")
	if len(text) > maxLive {
		text = clip.Bytes(text, maxLive) + "..."
	}
	return []byte("mcp-doctor: " + text + "\n")
}
