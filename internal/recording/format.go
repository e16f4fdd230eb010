// Package recording writes and reads the two logs of a proxied run.
package recording

import (
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/scan"
	"mcp-doctor/internal/traffic"
)

const (
	formatName = "mcp-doctor-recording"
	// formatVersion is that of the .jsonl. Fields and types of event may be added without raising it,
	// and a release must go on reading every earlier version.
	formatVersion = 1
)

// Header is the first line: the launch as it really was.
type Header struct {
	Format  string    `json:"format" redact:"-"`
	Version int       `json:"version"`
	Doctor  string    `json:"doctor" redact:"-"`
	Time    time.Time `json:"time"`
	PID     int       `json:"pid"`
	// Machine tells whether a recording is read where it was made, without naming the place.
	Machine  string           `json:"machine,omitempty" redact:"-"`
	Server   string           `json:"server"`
	Entry    *Entry           `json:"entry,omitempty"`
	Launch   evidence.Launch  `json:"launch"`
	Host     evidence.Host    `json:"host"`
	Facts    evidence.Facts   `json:"facts"`
	Settings traffic.Settings `json:"settings"`
}

// Entry is the config entry that the proxy stood in, as it was then.
type Entry struct {
	Config string   `json:"config"`
	Key    []string `json:"key"`
	// Sets names the entry's own variables.
	Sets []string `json:"sets,omitempty"`
	// References are those of them, with their values as written, that a client may expand or add to.
	References []string `json:"references,omitempty" redact:"env"`
	Cwd        string   `json:"cwd,omitempty"`
}

// Type is what an event tells.
type Type string

const (
	Message Type = "message" // a JSON-RPC message
	Text    Type = "text"    // a line of stdin or stdout that is not one
	Stderr  Type = "stderr"
	Partial Type = "partial" // the start of a line of stdout whose newline is overdue
	Flagged Type = "flag"
	Closed  Type = "closed" // the client closed stdin or went away, or the server closed stdout
	Signal  Type = "signal" // from the client, or with no From, from the proxy
	Started Type = "started"
	Failed  Type = "not-started"
	Exited  Type = "exit"
	Probed  Type = "facts"
	Note    Type = "note"
	Tick    Type = "tick" // the handshake is still open; it dates a proxy that is then killed
	Gap     Type = "gap"  // events were dropped here
	End     Type = "end"
)

// Event is every line but the first.
type Event struct {
	Type Type         `json:"type"`
	At   traffic.Span `json:"ms"`
	Time string       `json:"time,omitempty"`
	From traffic.Side `json:"from,omitempty"`
	// A reply has the method and tool of its request, and Took is the time since then.
	scan.Message
	Took traffic.Span `json:"tookMs,omitempty"`
	// Part numbers the messages of a batch from 1. The first has the body of the whole line.
	Part int `json:"part,omitempty"`
	// Size is that of the line, without its newline.
	Size    int  `json:"size,omitempty"`
	Unended bool `json:"unended,omitempty"`
	// Cut means that the body is only the start of the line, or is missing.
	Cut  bool   `json:"cut,omitempty"`
	Body string `json:"body,omitempty"`
	*Extra

	// limit is the most that is logged of the body, which until then is longer so that it can be masked.
	limit int
}

// Extra holds the members that few events have.
type Extra struct {
	// Bytes stands for a body that is not UTF-8.
	Bytes   []byte           `json:"bytes,omitempty"`
	Flag    traffic.Flag     `json:"flag,omitempty"`
	Subject string           `json:"subject,omitempty"`
	Detail  string           `json:"detail,omitempty"`
	PID     int              `json:"pid,omitempty"`
	Exit    *evidence.Exit   `json:"exit,omitempty"`
	Facts   *evidence.Facts  `json:"facts,omitempty"`
	Dropped *traffic.Dropped `json:"dropped,omitempty"`
	// Shutdown and Profile belong to the end.
	Shutdown *evidence.Shutdown `json:"shutdown,omitempty"`
	Profile  *traffic.Profile   `json:"profile,omitempty"`
}

// Say makes an event that has only a text.
func Say(kind Type, from traffic.Side, detail string) *Event {
	return &Event{Type: kind, From: from, Extra: &Extra{Detail: detail}}
}

// isHandshake reports whether a method decides if a server has started.
func isHandshake(method string) bool {
	return method == "initialize" || method == "server/discover" || method == "tools/list"
}
