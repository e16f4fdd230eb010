// Package clientlog reads what MCP clients write down about their servers: starts, calls, and how they failed.
// It is handed lines and touches no file. Each client's format has a file of its own.
package clientlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
)

// Format is one kind of file that a client keeps.
type Format struct {
	// Client is the name of the client that writes it.
	Client string
	// Transcript files hold the user's conversation, of which only the lines that Wants picks are parsed.
	Transcript bool

	// failuresOnly files name only the servers that failed. A run without a name stands for all the others.
	failuresOnly bool
	// marks are texts of which a line must hold one. Without any, every line counts.
	marks []string
	// reader gives a function that takes the lines of one file in order, and reports whether it knew each.
	reader func(*Log) func(line string) bool
}

// ParsesAll reports whether every line is wanted.
func (f *Format) ParsesAll() bool { return f.marks == nil }

// Wants reports whether a line may be about a server. It is much faster than parsing.
func (f *Format) Wants(line []byte) bool {
	return f.ParsesAll() || slices.ContainsFunc(f.marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) })
}

// Log is what one file says.
type Log struct {
	Runs []*Run
	// Known counts the lines that are in the format, and Damaged those that should have been.
	Known, Damaged int
	// Cut means that only the end of the file was read.
	Cut bool

	// zone is that of times which name none.
	zone *time.Location
	// pasted means that it may be an excerpt, with other text around it.
	pasted  bool
	current map[string]*Run
}

// Read parses the wanted lines of a file.
func (f *Format) Read(file string, lines []string, zone *time.Location) *Log {
	return f.read(file, lines, &Log{zone: zone})
}

func (f *Format) read(file string, lines []string, log *Log) *Log {
	log.current = map[string]*Run{}
	read := f.reader(log)
	for _, line := range lines {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && read(line) {
			log.Known++
		}
	}
	for _, run := range log.Runs {
		run.File = file
	}
	return log
}

// Servers lists the names in the order of their first runs.
func (l *Log) Servers() (names []string) {
	seen := map[string]bool{}
	for _, run := range l.Runs {
		if !seen[run.Server] {
			seen[run.Server] = true
			names = append(names, run.Server)
		}
	}
	return names
}

// SetFolder names the client's folder for the runs whose own lines do not.
func (l *Log) SetFolder(folder string) {
	for _, run := range l.Runs {
		run.Dir = cmp.Or(run.Dir, folder)
	}
}

// maxKept is how much of a log's end is parsed, counting only the lines that a format wants.
const maxKept = 2 << 20

// Recognise finds the format in which some lines say most about a server. It gives nil if there is none.
func Recognise(file string, lines iter.Seq[string], zone *time.Location) (format *Format, best *Log) {
	formats := []*Format{ClaudeCode(), ClaudeCodeTranscript(), ClaudeDesktop(), Codex(), Gemini(), Copilot(), CopilotTranscript(), VSCode(), Cursor()}
	tails := make([]Tail, len(formats))
	var around paste
	for pasted := range lines {
		for _, line := range around.lines(pasted) {
			raw := []byte(line)
			for i, f := range formats {
				if f.Wants(raw) {
					tails[i].Add(line, len(line)+1, maxKept)
				}
			}
		}
	}
	for i, f := range formats {
		log := f.read(file, tails[i].Lines, &Log{zone: zone, pasted: true})
		if len(log.Runs) > 0 && log.Known > 0 && (best == nil || log.Known > best.Known) {
			format, best, log.Cut = f, log, tails[i].Cut
		}
	}
	if best != nil {
		best.failUnfinished()
	}
	return format, best
}

// Tail keeps the last lines that fit a room.
type Tail struct {
	Lines []string
	// Cut means that earlier ones were dropped.
	Cut   bool
	costs []int
	used  int
}

// Add drops the oldest lines to make room.
func (t *Tail) Add(line string, cost, room int) {
	t.Lines, t.costs, t.used = append(t.Lines, line), append(t.costs, cost), t.used+cost
	for t.used > room {
		t.used -= t.costs[0]
		t.Lines[0], t.Lines, t.costs, t.Cut = "", t.Lines[1:], t.costs[1:], true
	}
}

// start begins a new run of a server.
func (l *Log) start(server string, at time.Time) *Run {
	delete(l.current, server)
	run := l.run(server, at)
	run.Started = at
	return run
}

// run gives the run that a line at this time belongs to.
func (l *Log) run(server string, at time.Time) *Run {
	run := l.current[server]
	if run == nil {
		run = &Run{Server: strings.Clone(server), Stage: evidence.StageInitialize}
		l.current[server] = run
		l.Runs = append(l.Runs, run)
	}
	run.LastLine = at
	return run
}

// connected notes a good answer to initialize. After a failure or a stop it is another process that gave it.
func (l *Log) connected(server string, at time.Time, next evidence.Stage) *Run {
	run := l.run(server, at)
	if run.Failure != nil || run.stopped {
		earlier := run
		run = l.start(server, at)
		run.Argv, run.Path, run.ProgramOnly, run.Dir, run.Session = earlier.Argv, earlier.Path, earlier.ProgramOnly, earlier.Dir, earlier.Session
	}
	run.reach(next)
	return run
}

// decode counts a line that is not the JSON it should be.
func decode[T any](l *Log, line string) (record T, ok bool) {
	if json.Unmarshal([]byte(line), &record) != nil {
		l.Damaged++
		return record, false
	}
	return record, true
}

// bracketed takes "[word] " off the front of a text.
func bracketed(text string) (word, rest string, ok bool) {
	inner, opened := strings.CutPrefix(text, "[")
	word, rest, closed := strings.Cut(inner, "] ")
	return word, rest, opened && closed
}

// between gives the text after the first opening, up to the next closing.
func between(text, opening, closing string) string {
	_, rest, _ := strings.Cut(text, opening)
	inner, _, _ := strings.Cut(rest, closing)
	return inner
}

func startsWithAny(text string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

// after gives what follows the first such separator, or "".
func after(text, separator string) string {
	_, rest, _ := strings.Cut(text, separator)
	return rest
}
