package evidence

import "encoding/json"

// ToolCall is a call that the doctor is asked to make.
type ToolCall struct {
	Tool      string
	Arguments json.RawMessage
	// Typed means that the user gave it on the command line. One that was recorded is private, and is sent as it was.
	Typed bool
	// Unsendable says why a recorded call cannot be made again.
	Unsendable string
}

// Call is how one request after the handshake went: a tool call, or the list of resources or prompts.
type Call struct {
	// Method is empty for a tool call.
	Method string `json:"method,omitempty" redact:"-"`
	Tool   string `json:"tool,omitempty"`
	// End is ready for a call that succeeded, and gave-up for one that a real client timed out on.
	End  Ending `json:"end"`
	At   Millis `json:"atMs"`
	Took Millis `json:"ms"`
	// Requested means that the doctor made it. ReadOnly is the tool's own annotation.
	Requested bool `json:"requested,omitempty"`
	ReadOnly  bool `json:"readOnly,omitempty"`
	// Tries and Failures count all calls of this tool in the conversation.
	Tries    int `json:"tries,omitempty"`
	Failures int `json:"failures,omitempty"`
	// Streak counts its failures since it last worked.
	Streak int `json:"streak,omitempty"`
	// Open means that the recording is live, and the client may still be waiting for it.
	Open bool `json:"open,omitempty"`

	// Arguments have the form "name: type". Values and Result are kept only for a call that the user typed.
	Arguments []string `json:"arguments,omitempty"`
	Values    string   `json:"values,omitempty"`
	Result    string   `json:"result,omitempty"`
	// Size is that of the reply in bytes, and Characters the length of the text in it.
	Size       int `json:"size,omitempty"`
	Characters int `json:"characters,omitempty"`

	// Error has the code 0 for a result with isError.
	Error *RPCError `json:"error,omitempty"`
	// Unmarked means that the Error is the text of a result which claims success.
	Unmarked bool `json:"unmarked,omitempty"`
	// Contentless means that the result has neither content nor structuredContent.
	Contentless bool `json:"contentless,omitempty"`
	// Invalid is what every client refuses in the result, and Mismatch how it departs from the tool's outputSchema.
	Invalid  string `json:"invalid,omitempty"`
	Mismatch string `json:"mismatch,omitempty"`
	// Stdout is what spoilt or held back the reply.
	Stdout Stdout `json:"stdout,omitzero"`
	// Stderr is what was printed meanwhile. StderrBytes counts from the launch to the call's end.
	Stderr      []string `json:"stderr,omitempty"`
	StderrBytes int      `json:"stderrBytes,omitempty"`
	// Asked names the questions for a person or a model that the server put meanwhile.
	Asked []string `json:"asked,omitempty" redact:"-"`
}

// Name is the tool's, or the method.
func (c Call) Name() string {
	if c.Tool == "" && c.Method == "" {
		return "a tool" // some clients do not log which
	}
	return c.Tool + c.Method
}

// Recovered reports whether it is an error after which the same tool has worked.
func (c Call) Recovered() bool {
	return c.Error != nil && c.Failures < c.Tries && c.Streak == 0 && !c.Requested
}

// AtCall gives the trace as it stands for a call that failed, in the form that a failed start has, so that the same causes read it.
func (t Trace) AtCall(call Call) Trace {
	t.Stage, t.Call, t.Answered = StageCall, &call, false
	t.End, t.Took, t.Error, t.Invalid, t.Stdout, t.Stderr = call.End, call.Took, call.Error, call.Invalid, call.Stdout, call.Stderr
	if call.End != EndExited {
		t.Exit = nil
	}
	return t
}
