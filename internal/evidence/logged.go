package evidence

import "time"

// ClientLog is what the user's own client has written down about a server.
// It never holds a result that succeeded, and the arguments of a call only if the user has agreed.
type ClientLog struct {
	// OnlyWitness means that the doctor did not start the server, so that the verdict rests on the log alone.
	OnlyWitness bool `json:"onlyWitness,omitempty"`
	// LastReady is when the client last had the server running, with the entry as it stands.
	LastReady time.Time `json:"lastReady,omitzero"`
	// Failures are those that still stand, the latest first.
	Failures []LoggedFailure `json:"failures,omitempty"`
	// Notes say what is history, and what could not be understood.
	Notes []string `json:"notes,omitempty"`
	// Unread says what was left out for a limit.
	Unread []string `json:"unread,omitempty"`
}

// Decides reports whether the log is the only witness, and shows enough for a verdict. The log may be nil.
func (l *ClientLog) Decides() bool {
	return l != nil && l.OnlyWitness && (len(l.Failures) > 0 || !l.LastReady.IsZero())
}

// LoggedFailure is a start or a call that failed in the client, or a tool that it dropped.
type LoggedFailure struct {
	File string    `json:"file"`
	At   time.Time `json:"at"`
	// Dir is the client's folder, and Program what it started, where the log has them.
	Dir     string `json:"dir,omitempty"`
	Program string `json:"program,omitempty"`
	// Words are the client's for the failure.
	Words string `json:"words,omitempty"`
	// Trace is the start, or the one call, that failed. There is none where the words do not say how.
	Trace *Trace `json:"trace,omitempty"`
	// Call marks the failure of a call. Tool is the one called or dropped, where the log names it.
	Call    bool   `json:"call,omitempty"`
	Dropped bool   `json:"dropped,omitempty"`
	Tool    string `json:"tool,omitempty"`
	// Ready means that the server had started.
	Ready bool `json:"ready,omitempty"`
	// FromTool means that the words are the tool's own result.
	FromTool bool `json:"fromTool,omitempty"`
	// Unfinished means that the log stops at these words, and does not show what came of them.
	Unfinished bool `json:"unfinished,omitempty"`
	// Rewritten means that the config has been written since, and nothing shows whether this entry has changed.
	Rewritten bool `json:"rewritten,omitempty"`
	// Replayable means that the call's arguments are on record.
	Replayable bool   `json:"replayable,omitempty"`
	Arguments  string `json:"arguments,omitempty"`
	// Times counts the failures in a row, and Successes the recent calls of the same tool that worked.
	Times     int `json:"times"`
	Successes int `json:"successes,omitempty"`
}

// NotLogged stands for the arguments that a log leaves out, so that no cause takes them to be missing.
const NotLogged = "[not-logged]"

// Moment words a time in the zone that it was saved in, so that a report reads the same anywhere.
func Moment(at time.Time) string { return at.Format("2 Jan 15:04") }
