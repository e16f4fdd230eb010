package evidence

import (
	"slices"
	"strconv"
)

// Stage is a step between reading the config and holding the tools.
type Stage string

const (
	StageConfig      Stage = "config"
	StageSpawn       Stage = "spawn"
	StageConnect     Stage = "connect"
	StageInitialize  Stage = "initialize"
	StageInitialized Stage = "initialized"
	StageToolsList   Stage = "tools/list"
	StageCall        Stage = "tools/call"
	StageReady       Stage = "ready"
)

// After reports whether s comes later than other.
func (s Stage) After(other Stage) bool {
	order := []Stage{StageConfig, StageSpawn, StageConnect, StageInitialize, StageInitialized, StageToolsList, StageCall, StageReady}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Ending is why a conversation ended.
type Ending string

const (
	EndReady      Ending = "ready"
	EndNotStarted Ending = "not-started"
	EndExited     Ending = "exited"    // the process ended, or the HTTP exchange failed
	EndRefused    Ending = "refused"   // the reply was an error or unusable
	EndGarbled    Ending = "garbled"   // the reply was written in a form that no client reads
	EndTimeout    Ending = "timeout"   // the whole wait passed
	EndStalled    Ending = "stalled"   // the server took the request and went idle; it may still be slow
	EndExplained  Ending = "explained" // the doctor stopped waiting because the facts explain the silence
	EndGaveUp     Ending = "gave-up"   // in a recording: the client left first
)

// Trace is what happened in one conversation.
type Trace struct {
	Stage Stage  `json:"stage"`
	End   Ending `json:"end,omitempty"`
	// Took runs from the start to the last page of tools, or to the failure.
	Took       Millis   `json:"ms"`
	Timings    []Timing `json:"timings,omitempty"`
	StartError string   `json:"startError,omitempty"`
	// Exit is set when the server ended before it was asked to.
	Exit *Exit `json:"exit,omitempty"`

	// Answered means that no request of the handshake was open at the end.
	Answered bool `json:"answered,omitempty"`

	Offered string    `json:"offered,omitempty" redact:"-"`
	Probed  bool      `json:"probed,omitempty"`
	Hello   *Hello    `json:"hello,omitempty"`
	Error   *RPCError `json:"error,omitempty"`
	// Invalid says what is wrong with a reply that is not an error.
	Invalid string `json:"invalid,omitempty"`
	// OpenLists are the requests for resources and prompts that were left unanswered.
	OpenLists []string `json:"openLists,omitempty" redact:"-"`
	// Unasked is a reply to a notification.
	Unasked string `json:"unasked,omitempty"`
	Tools   Tools  `json:"tools,omitzero"`

	// OwnLog is the last error in a log file that the server wrote to meanwhile.
	OwnLog *LogLine `json:"ownLog,omitempty"`

	// Observed is nil unless a hook was tried.
	Observed *Observed `json:"observed,omitempty"`

	// Client is the name and version that the client gave.
	Client string `json:"client,omitempty"`
	// Calls are those that failed or that the doctor made, and CallsWorked counts all that succeeded.
	Calls       []Call `json:"calls,omitempty"`
	CallsWorked int    `json:"callsWorked,omitempty"`
	// Misuse says why a call that was asked for was not made.
	Misuse string `json:"-"`
	// Unrecorded counts the errors and unanswered requests of which a recording, for its limits, holds only the flag.
	Unrecorded int `json:"unrecorded,omitempty"`
	// Unsent names the tools whose calls were asked for, but never made: the start or an earlier call had failed.
	Unsent []string `json:"unsent,omitempty"`
	// Call is the one that the trace stands at, at the stage tools/call.
	Call *Call `json:"call,omitempty"`
	// Hold is set by --hold alone.
	Hold *Hold `json:"hold,omitempty"`

	Stdout      Stdout   `json:"stdout,omitzero"`
	Stderr      []string `json:"stderr,omitempty"`
	StderrBytes int      `json:"stderrBytes,omitempty"`

	// Started names the programs that were seen in its process tree.
	Started []string `json:"started,omitempty"`
	// Activity is what a silent server was last seen doing.
	Activity *Activity `json:"activity,omitempty"`
	Shutdown Shutdown  `json:"shutdown,omitzero"`
	HTTP     *Exchange `json:"http,omitempty"`
	Timeline []Event   `json:"timeline,omitempty"`
}

// Silent reports whether the server was still running and had not answered.
func (t Trace) Silent() bool {
	return t.End == EndTimeout || t.End == EndStalled || t.End == EndExplained || t.End == EndGaveUp
}

// Timing is how long one stage took.
type Timing struct {
	Stage Stage  `json:"stage"`
	Took  Millis `json:"ms"`
}

// Exit is how a process ended.
type Exit struct {
	Code   int    `json:"code"`
	Signal string `json:"signal,omitempty" redact:"-"`
	// Unknown means that a client's log has the end but not the status. Code is then -1.
	Unknown bool `json:"unknown,omitempty"`
}

func (e Exit) String() string {
	switch {
	case e.Unknown:
		return "an unknown status"
	case e.Signal != "":
		return "signal " + e.Signal
	case e.Code > 0xffff: // Windows status values are known by their hex form
		return "status 0x" + strconv.FormatInt(int64(e.Code), 16)
	}
	return "status " + strconv.Itoa(e.Code)
}

// Hello is the server's answer to initialize or server/discover.
type Hello struct {
	Protocol     string   `json:"protocol"`
	Modern       bool     `json:"modern,omitempty"`
	Name         string   `json:"name,omitempty"`
	Version      string   `json:"version,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Defects      []Defect `json:"defects,omitempty"`
}

// RPCError is an error reply. Supported lists the protocol versions that it names.
type RPCError struct {
	Code      int      `json:"code"`
	Message   string   `json:"message"`
	Supported []string `json:"supported,omitempty"`
}

// Tools is what tools/list gave, over all its pages.
type Tools struct {
	Count     int      `json:"count"`
	Names     []string `json:"names,omitempty"`
	Pages     int      `json:"pages,omitempty"`
	FirstPage int      `json:"firstPage,omitempty"`
	// Loop says how the paging failed to end.
	Loop string `json:"loop,omitempty"`
	// EmptyCursor means that the cursor that repeats is "".
	EmptyCursor bool `json:"emptyCursor,omitempty"`
	// Defects hold every departure. BadSchemas are the first few that break the protocol's own rules.
	Defects    []Defect    `json:"defects,omitempty"`
	BadSchemas []ToolFault `json:"badSchemas,omitempty"`
	BadNames   []ToolFault `json:"badNames,omitempty"`
}

// ToolFault is one thing wrong with one tool.
type ToolFault struct {
	Tool  string `json:"tool"`
	Fault string `json:"fault"`
}

// Stdout is whatever the server wrote there that was not a well-formed message.
type Stdout struct {
	Noise      []string `json:"noise,omitempty"`
	NoiseLines int      `json:"noiseLines,omitempty"`
	// LateNoise is noise after the handshake.
	LateNoise bool `json:"lateNoise,omitempty"`
	// InCall means that the first of it came during a tool call.
	InCall bool `json:"inCall,omitempty"`
	// LateBlank is an empty line after the handshake.
	LateBlank bool `json:"lateBlank,omitempty"`
	// Fused is text on the same line as the awaited reply.
	Fused string `json:"fused,omitempty"`
	// Unended is the last line, when it has no newline. UnendedReply means that it is the awaited reply.
	Unended      string `json:"unended,omitempty"`
	UnendedReply bool   `json:"unendedReply,omitempty"`
	// Held means that the reply came only when stdin closed.
	Held     bool     `json:"held,omitempty"`
	Closed   bool     `json:"closed,omitempty"`
	Framing  Framing  `json:"framing,omitempty"`
	Encoding Encoding `json:"encoding,omitempty"`
}

// Framing is a way to delimit messages other than one to a line.
type Framing string

const (
	ContentLength Framing = "content-length"
	MultiLine     Framing = "multi-line"
)

// Encoding is a departure from plain UTF-8.
type Encoding string

const (
	ByteOrderMark Encoding = "bom"
	UTF16         Encoding = "utf-16"
	NotUTF8       Encoding = "not-utf-8"
)

// Activity is what a process tree is doing.
type Activity struct {
	State State `json:"state"`
	// IdleFor is how long it has done nothing.
	IdleFor Millis `json:"idleMs,omitempty"`
	// Input says whether the request was taken from stdin.
	Input Input `json:"input,omitempty"`
	// AwaitsInput means that a process with a single thread is blocked reading stdin.
	AwaitsInput bool `json:"awaitsInput,omitempty"`
	// Sleeping means that a thread waits for a timer, so the tree will move again by itself.
	Sleeping bool `json:"sleeping,omitempty"`
	// PipeFull means that a thread is blocked writing to a pipe.
	PipeFull bool `json:"pipeFull,omitempty"`
	// Timer is how long an event loop was ready to wait when it last went idle, if it has a timer pending.
	Timer Millis `json:"timerMs,omitempty"`
	// TimerSet and TimerDue are when its latest long timer was first seen and is due, counted like IdleFor.
	TimerSet Millis `json:"timerSetMs,omitempty"`
	TimerDue Millis `json:"timerDueMs,omitempty"`
	// LauncherOnly means that a launcher is running which has not yet started the server.
	LauncherOnly bool `json:"launcherOnly,omitempty"`
	// LauncherBusy means that it is Installing on the processor, rather than waiting for the network.
	LauncherBusy bool `json:"launcherBusy,omitempty"`
	// Children were started during a call. StdinReader is one of them that waits for input on the server's own stdin.
	Children    []Process `json:"children,omitempty"`
	StdinReader *Process  `json:"stdinReader,omitempty"`
	Listening   []int     `json:"listening,omitempty"`
	// Peers are the addresses that it has connected to, or is trying to.
	Peers     []string  `json:"peers,omitempty"`
	Processes []Process `json:"processes,omitempty"`
}

// State is the word shown while the doctor waits.
type State string

const (
	Installing State = "installing"
	Busy       State = "busy"
	OnNetwork  State = "on the network"
	Idle       State = "idle"
)

// Input is empty where the system cannot tell.
type Input string

const (
	InputRead   Input = "read"
	InputUnread Input = "unread"
)

// Process is one running program.
type Process struct {
	PID     int    `json:"pid"`
	Name    string `json:"name"`
	Command string `json:"command,omitempty"`
	// Role is "shell", or the name of a known client.
	Role string `json:"role,omitempty" redact:"-"`
}

// Shutdown is how a server behaved when it was asked to end.
type Shutdown struct {
	Took Millis `json:"ms,omitempty"`
	// Exit and Stderr are those of a server that was ready, and failed so long after its stdin was closed.
	Exit        *Exit     `json:"exit,omitempty"`
	Stderr      []string  `json:"stderr,omitempty"`
	FailedAfter Millis    `json:"failedAfterMs,omitempty"`
	IgnoredEOF  bool      `json:"ignoredEof,omitempty"`
	IgnoredTerm bool      `json:"ignoredTerm,omitempty"`
	Orphans     []Process `json:"orphans,omitempty"`
}

// Event is one line of the timeline.
type Event struct {
	At Millis `json:"ms"`
	// From is "client", "server" or "doctor".
	From string `json:"from" redact:"-"`
	What string `json:"what"`
}

// LogLine is one line of a log file.
type LogLine struct {
	Path string `json:"path"`
	Text string `json:"text"`
}
