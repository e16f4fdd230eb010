package evidence

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Observed is what a hook inside the server's runtime saw it do.
type Observed struct {
	// Unseen says why the launch could not be observed, or is empty.
	Unseen     string      `json:"unseen,omitempty"`
	Operations []Operation `json:"operations,omitempty"`
	// Unset names the variables that it looked for in vain, in the order of its first looks.
	Unset []string `json:"unset,omitempty"`
	// Hang is where a silent server stood at the end.
	Hang []Frame `json:"hang,omitempty"`
}

// OperationKind is what a server did.
type OperationKind string

const (
	Connects OperationKind = "connect" // with the look-up before it, and any TLS
	Requests OperationKind = "request" // by HTTP
	Spawns   OperationKind = "spawn"
	UsesFile OperationKind = "file"  // only one that failed
	Prints   OperationKind = "print" // on stdout, and no message
	Raises   OperationKind = "raise" // an exception that became an error reply; its Code is the type
	Exits    OperationKind = "exit"
)

// Operation is one thing that a server did. It holds no value, URL path, header, body or error message.
type Operation struct {
	// ID is the same in each note about it.
	ID   int           `json:"id"`
	Kind OperationKind `json:"kind"`
	// At and Until count from the launch. Until means nothing while it is Open.
	At    Millis `json:"atMs"`
	Until Millis `json:"untilMs,omitempty"`
	Open  bool   `json:"open,omitempty"`

	Host string `json:"host,omitempty"`
	Port int    `json:"port,omitempty"`
	// Address is what the host was dialled as.
	Address string `json:"address,omitempty"`
	// Path is that of a file or a socket.
	Path    string `json:"path,omitempty"`
	Program string `json:"program,omitempty"`

	// Code is the system's or the library's name for its error. Status is that of HTTP, or a program's.
	Code   string `json:"code,omitempty"`
	Status int    `json:"status,omitempty"`
	// Page means that the answer was HTML, and Credential that the request had a header for a key or token.
	Page       bool `json:"page,omitempty"`
	Credential bool `json:"credential,omitempty"`

	Stack []Frame `json:"stack,omitempty"`
}

// Frame is a place in the code.
type Frame struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"`
}

func (f Frame) String() string {
	if f.Function == "" || strings.Contains(f.Function, "<") {
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return fmt.Sprintf("%s:%d (%s)", f.File, f.Line, f.Function)
}

// Peer is host:port, the host alone where the port is the web's or unknown, or the path of a socket.
func (o Operation) Peer() string {
	if o.Port == 0 || o.Port == 443 {
		return o.Host + o.Path
	}
	return net.JoinHostPort(o.Host, strconv.Itoa(o.Port))
}

// OfNetwork reports whether it is a connection or a request.
func (o Operation) OfNetwork() bool { return o.Kind == Connects || o.Kind == Requests }

// These allow for the hook's clock and the doctor's being read apart. The doctor's starts later, if at all.
const earlySlack, lateSlack = 3, 40

// During gives the operations that began between a call and its reply, each as it stood then. For nil it gives those of the start.
func (t Trace) During(call *Call) (operations []Operation) {
	if t.Observed == nil {
		return nil
	} else if call == nil {
		return slices.Clone(t.Observed.Operations)
	}
	end := call.At + call.Took + lateSlack
	for _, o := range t.Observed.Operations {
		if o.At >= call.At-earlySlack && o.At <= end {
			o.Open = o.Open || o.Until > end
			operations = append(operations, o)
		}
	}
	return operations
}

// maxKept bounds the operations of a saved trace.
const maxKept = 100

// Keep adds what was observed to a trace: the latest operations of its start or its calls, with the stacks of those that did not simply succeed.
func (t *Trace) Keep(observed Observed) {
	t.Observed = &observed
	kept := slices.DeleteFunc(slices.Clone(observed.Operations), func(o Operation) bool {
		inCall := slices.ContainsFunc(t.Calls, func(call Call) bool { return o.At >= call.At-earlySlack && o.At <= call.At+call.Took+lateSlack })
		return t.Call != nil && !inCall && o.Kind != Prints && o.Code == "" || t.Call == nil && t.End == EndReady && t.Tools.Count > 0 && !inCall && o.Kind != Prints
	})
	observed.Operations = kept[max(len(kept)-maxKept, 0):]
	for i, o := range observed.Operations {
		if o.OfNetwork() && !o.Open && o.Code == "" && o.Status < 400 && !o.Page {
			observed.Operations[i].Stack = nil
		}
	}
}
