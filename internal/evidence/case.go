// Package evidence holds what the doctor records about a server, and nothing else.
// Every type here is saved in reports, so fields may be added but never renamed or given a new meaning.
package evidence

import (
	"strconv"
	"time"
)

// Record is one run of the doctor.
type Record struct {
	// Doctor is the version that made the record.
	Doctor  string
	Host    Host
	Configs []Config
	Cases   []*Case
}

// Case is everything known about one launch of one server. A verdict depends on nothing outside it.
type Case struct {
	OS string `json:"os" redact:"-"`
	// Config is the path of the server's file. It is empty for a server given on the command line.
	Config string `json:"config,omitempty"`
	Server Server `json:"server"`
	Launch Launch `json:"launch"`
	Facts  Facts  `json:"facts"`
	Trace  Trace  `json:"trace"`
	// Sandbox names the sandbox that the doctor itself ran in, or is empty.
	Sandbox string `json:"sandbox,omitempty"`
	// Panic is the error in the doctor's own code that cut this examination short.
	Panic string `json:"panic,omitempty"`
	// ClientLog is nil where the client has written nothing about the server.
	ClientLog   *ClientLog   `json:"clientLog,omitempty"`
	Experiments []Experiment `json:"experiments,omitempty"`
	// Conformance is set by --conformance alone.
	Conformance *Conformance `json:"conformance,omitempty"`
	// Launches are all that were made for this server, in order: the first, the trials and the controls.
	Launches []Attempt `json:"launches,omitempty"`
	// Proposed are the flags of try that made this entry out of the written one.
	Proposed []string `json:"proposed,omitempty" redact:"args"`
	// Listeners may be the service that was not on its port.
	Listeners []Listener `json:"listeners,omitempty"`
	// Breaks are the ways in which the tools depart from a baseline.
	Breaks []ToolFault `json:"breaks,omitempty"`
	// Release is set for an unpinned package that may be broken as published.
	Release *Release `json:"release,omitempty"`
}

// Listener is a TCP port of this machine. Program is empty where the system does not tell.
type Listener struct {
	Port    int    `json:"port"`
	Program string `json:"program,omitempty"`
}

// Release is the version of a package that a launch got. Days have the form 2006-01-02, and what is not known is empty.
type Release struct {
	Package   string `json:"package"`
	Version   string `json:"version,omitempty"`
	Published string `json:"published,omitempty" redact:"-"`
	// HasEarlier means that the registry lists an earlier one.
	HasEarlier bool `json:"hasEarlier,omitempty"`
	// LastWorked is the version that last passed a check on this machine.
	LastWorked   string `json:"lastWorked,omitempty"`
	LastWorkedOn string `json:"lastWorkedOn,omitempty" redact:"-"`
}

// Attempt is one launch, or one connection to a remote server.
type Attempt struct {
	Purpose string `json:"purpose"`
	Stage   Stage  `json:"stage"`
	End     Ending `json:"end"`
	Took    Millis `json:"ms"`
}

// Experiment is one changed launch and, when the change helped, the unchanged launch that followed it.
type Experiment struct {
	// ID is how a cause finds its experiment again. It holds no user data, so it survives redaction.
	ID      string  `json:"id" redact:"-"`
	Title   string  `json:"title"`
	Verdict Verdict `json:"verdict"`
	// Passed names the withheld variables that the trial passed on.
	Passed []string `json:"passed,omitempty" redact:"-"`
	// Reason says why the engine did not run it.
	Reason  Reason   `json:"reason,omitempty"`
	Trial   Outcome  `json:"trial"`
	Control *Outcome `json:"control,omitempty"`
	// Next is the changed launch, examined in turn because it failed in a new way.
	Next *Case `json:"next,omitempty"`
}

// Verdict is what a trial and its control show together.
type Verdict string

const (
	Untried  Verdict = ""
	Cured    Verdict = "cured"     // the change works, or leads to faults that are all cured in turn
	Further  Verdict = "further"   // the change gets past this fault, to one that has no cure
	Flaky    Verdict = "flaky"     // the unchanged launch works too
	NoBetter Verdict = "no-better" // the change does not help
	// Superseded is a second look at the same entry, whose clearer trace has become the case's own.
	Superseded Verdict = "superseded"
)

// Helped reports whether the change got past the fault.
func (v Verdict) Helped() bool { return v == Cured || v == Further }

// Reason is why a trial was not run.
type Reason string

const (
	NeedsConsent Reason = "needs-consent" // it goes beyond what the entry names
	RepeatsCall  Reason = "repeats-call"  // of a tool that may have effects
	Refused      Reason = "refused"       // it would send credentials that have been refused
	OutOfTime    Reason = "out-of-time"
	WouldHang    Reason = "would-hang"
	TurnedOff    Reason = "turned-off" // by --no-experiments
	Unwritable   Reason = "unwritable" // in the client's config
)

// Outcome sums up one launch of an experiment.
type Outcome struct {
	Works bool   `json:"works"`
	Stage Stage  `json:"stage"`
	Tools int    `json:"tools"`
	Took  Millis `json:"ms"`
	// Symptom says in one line how it failed.
	Symptom string `json:"symptom,omitempty"`
	// Asks names the variables that its error asks for, and Status is the HTTP status that ended it.
	Asks   []string `json:"asks,omitempty"`
	Status int      `json:"status,omitempty"`
}

// Millis is a duration as it is saved.
type Millis int64

// Ms converts a duration for saving.
func Ms(d time.Duration) Millis { return Millis(d.Milliseconds()) }

// Duration converts back.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// String gives "40ms", "1.2s" or "60s".
func (m Millis) String() string {
	if m < 1000 {
		return strconv.FormatInt(int64(m), 10) + "ms"
	}
	return strconv.FormatFloat(float64((m+50)/100)/10, 'f', -1, 64) + "s"
}
