// Package recording holds the format in which the proxy saves a run, and reads it.
package recording

import (
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

const (
	// Format opens every recording.
	Format = "mcp-doctor-recording"
	// Version is that of the .jsonl. Fields and types of event may be added without raising it,
	// and a release must go on reading every earlier version.
	Version = 1
)

// Header is the first line: the launch as it really was.
type Header struct {
	Format  string    `json:"format" redact:"-"`
	Version int       `json:"version"`
	Doctor  string    `json:"doctor" redact:"-"`
	Time    time.Time `json:"time"`
	PID     int       `json:"pid"`
	// Machine tells whether a recording is read where it was made, without naming the place.
	Machine  string              `json:"machine,omitempty" redact:"-"`
	Server   string              `json:"server"`
	Entry    *Entry              `json:"entry,omitempty"`
	Launch   evidence.Launch     `json:"launch"`
	Host     evidence.Host       `json:"host"`
	Facts    evidence.Facts      `json:"facts"`
	Settings transcript.Settings `json:"settings"`
	Hidden   *Hidden             `json:"hidden,omitempty"`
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

// These types of event are the proxy's own. The others are those of the wire.
const (
	Flagged wire.Type = "flag"
	Seen    wire.Type = "observed"
	Probed  wire.Type = "facts"
	Note    wire.Type = "note"
	// WholeCall is the request of a call that failed or is overdue, where its own event holds only the start.
	WholeCall wire.Type = "call"
	Tick      wire.Type = "tick" // a request is still open; it dates a proxy that is then killed
	End       wire.Type = "end"
)

// Event is every line but the first.
type Event struct {
	wire.Event
	Time string `json:"time,omitempty"`
	*Extra
}

// Extra holds the members that few events have.
type Extra struct {
	// Bytes stands for a body that is not UTF-8.
	Bytes    []byte              `json:"bytes,omitempty"`
	Flag     transcript.Flag     `json:"flag,omitempty"`
	Subject  string              `json:"subject,omitempty"`
	PID      int                 `json:"pid,omitempty"`
	Facts    *evidence.Facts     `json:"facts,omitempty"`
	Observed *evidence.Observed  `json:"observed,omitempty"`
	Dropped  *transcript.Dropped `json:"dropped,omitempty"`
	// Shutdown and Profile belong to the end.
	Shutdown *evidence.Shutdown  `json:"shutdown,omitempty"`
	Profile  *transcript.Profile `json:"profile,omitempty"`
}

// DefaultMaxBody and DefaultMaxLog are the limits on one body and on the two logs of one run.
const (
	DefaultMaxBody = 4 << 10
	DefaultMaxLog  = 64 << 20
)
