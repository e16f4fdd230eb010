package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// The server can write the side files too, so all that is read from them is bounded.
const (
	maxProcesses = 32
	maxSideFile  = 5 << 20
	maxUnset     = 200
	maxText      = 1024
	maxFrames    = 6
)

// reader remembers how far each side file has been read.
type reader struct {
	began   time.Time
	offsets map[string]int64
	open    map[key]note
	lastID  int
	started bool
}

type key struct {
	process string
	id      int
}

// note is a line of a side file. A later one with the same id adds to it.
type note struct {
	evidence.Operation
	Variable     string
	Began, Ended int64
}

// readSideFile gives the whole lines from an offset on.
func readSideFile(path string, offset int64) []byte {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() <= offset {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, maxSideFile-offset))
	return data[:bytes.LastIndexByte(data, '\n')+1]
}

// News gives what has been noted since it was last called. An operation that was open then comes again when it ends.
func (w *Watch) News() (news evidence.Observed) {
	if w.offsets == nil {
		w.offsets, w.open = map[string]int64{}, map[key]note{}
	}
	changed := map[int]evidence.Operation{}
	for _, base := range w.processes() {
		data := readSideFile(base+".jsonl", w.offsets[base])
		w.offsets[base] += int64(len(data))
		for line := range bytes.Lines(data) {
			switch n := w.take(base, line); n.Kind {
			case "start":
				w.started = true
			case "unset":
				if len(news.Unset) < maxUnset && !slices.Contains(news.Unset, n.Variable) {
					news.Unset = append(news.Unset, clip.Bytes(n.Variable, maxText))
				}
			case evidence.Connects, evidence.Requests, evidence.Spawns, evidence.UsesFile, evidence.Prints, evidence.Raises, evidence.Exits:
				changed[n.ID] = w.operation(n)
			}
		}
	}
	news.Operations = slices.SortedFunc(maps.Values(changed), func(a, b evidence.Operation) int { return cmp.Or(cmp.Compare(a.At, b.At), a.ID-b.ID) })
	return news
}

// NewsSince is News with its times counted from a moment of the caller's.
func (w *Watch) NewsSince(began time.Time) evidence.Observed {
	w.began = began
	return w.News()
}

// take joins a line to any earlier one about its operation, and gives that an id which no other process has.
func (r *reader) take(process string, line []byte) (n note) {
	if json.Unmarshal(line, &n) != nil || n.ID == 0 {
		return n
	}
	own := key{process, n.ID}
	if earlier, known := r.open[own]; known {
		n = earlier
		_ = json.Unmarshal(line, &n)
		n.ID = earlier.ID
	} else {
		r.lastID++
		n.ID = r.lastID
	}
	delete(r.open, own)
	if n.Ended == 0 {
		r.open[own] = n
	}
	return n
}

func (r *reader) operation(n note) evidence.Operation {
	o, launched := n.Operation, r.began.UnixMilli()
	o.At, o.Open, o.Stack = evidence.Millis(n.Began-launched), n.Ended == 0, shortStack(o.Stack)
	if !o.Open {
		o.Until = evidence.Millis(n.Ended - launched)
	}
	o.Host = strings.Trim(o.Host, "[]")
	for _, text := range []*string{&o.Host, &o.Address, &o.Path, &o.Program, &o.Code} {
		*text = clip.Words(*text, maxText)
	}
	return o
}

// Finish gives all that was seen, and removes the side files.
func (w *Watch) Finish() *evidence.Observed {
	defer w.Close()
	observed := *cmp.Or(w.hanging, new(w.News()))
	if !w.started {
		return &evidence.Observed{Unseen: "it does not run on Node or Python, or did not load the hook"}
	}
	var stacks [][]evidence.Frame
	for _, base := range w.processes() {
		for line := range bytes.Lines(readSideFile(base+".stack", 0)) {
			var stack []evidence.Frame
			_ = json.Unmarshal(line, &stack)
			stacks = append(stacks, stack)
		}
	}
	observed.Hang = tellingStack(stacks)
	return &observed
}

// plumbing is the code of SDKs and event loops, in which an idle server waits too.
const plumbing lazy.Pattern = `(?:-packages|node_modules)[/\\](?:mcp|fastmcp|anyio|trio|@modelcontextprotocol[/\\](?:sdk|server|core))[/\\]|` +
	`io\.modelcontextprotocol\.|modelcontextprotocol/go-sdk|mark3labs/`

func isPlumbing(frame evidence.Frame) bool {
	return plumbing.Matches(frame.File + " " + frame.Function)
}

// tellingStack prefers a thread or task in which the SDK has called the server's own code, and then one that stands in that code.
func tellingStack(stacks [][]evidence.Frame) []evidence.Frame {
	var fallback []evidence.Frame
	for _, stack := range stacks {
		own := slices.IndexFunc(stack, func(frame evidence.Frame) bool { return !isPlumbing(frame) })
		if own >= 0 && slices.ContainsFunc(stack[own:], isPlumbing) {
			return shortStack(stack)
		} else if own == 0 && fallback == nil {
			fallback = shortStack(stack)
		}
	}
	return fallback
}

// shortStack keeps the innermost frame of each library, and leaves out the plumbing.
func shortStack(stack []evidence.Frame) (short []evidence.Frame) {
	library := ""
	for i, frame := range stack {
		if i+1 < len(stack) && stack[i+1].File == frame.File && stack[i+1].Line == frame.Line && strings.HasPrefix(frame.Function, "<") {
			continue // the function around it has a name
		}
		frame.File = complaint.FileOf(frame.File)
		owner := complaint.PackageOf(frame.File)
		if !isPlumbing(frame) && (owner == "" || owner != library) && len(short) < maxFrames {
			short = append(short, evidence.Frame{File: clip.Words(frame.File, maxText), Line: frame.Line, Function: clip.Words(frame.Function, maxText)})
		}
		library = owner
	}
	return short
}
