package recording

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/scan"
	"mcp-doctor/internal/traffic"
	"mcp-doctor/internal/transcript"
)

const (
	// patience is how long a request must have been open for the end of stdin to mean that the client gave up on it.
	// A script closes stdin at once, and reads the replies afterwards.
	patience = traffic.Span(time.Second)
	// heldWait is how soon after the end of stdin a reply counts as released by it.
	heldWait = traffic.Span(250 * time.Millisecond)
	maxHeld  = 100
)

var anyMask = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[masked:[\w.:-]+\]`) })

// opening plays the start of a recorded conversation to the transcript that the doctor's own launches use.
type opening struct {
	log *transcript.Transcript
	// held are the messages of a client that did not wait for the reply to initialize.
	held         []*Event
	initializing bool
	askedAt      traffic.Span
	// batch is the bodies of the batch being read.
	batch []json.RawMessage
	// unended is the last line of stdout, while it has no newline.
	unended string

	// listedAt is when tools were last listed, workedAt when another request first succeeded, and greetedAt when
	// the client acknowledged the server.
	listedAt, workedAt, greetedAt traffic.Span
	// unseenTools were in lists whose bodies the recording lacks.
	unseenTools        int
	stderrBytes, masks int
	// ready is the trace as it stood when the server was ready.
	ready *evidence.Trace

	leftAt, closedAt      traffic.Span
	gaveUp, released, gap bool
	closedStdin           bool
}

func newOpening() opening { return opening{log: transcript.New()} }

func (o *opening) message(e *Event) {
	if e.Part == 1 {
		o.batch = nil
		_ = json.Unmarshal([]byte(e.Body), &o.batch)
	}
	if e.Part > 0 {
		if e.Body = ""; e.Part <= len(o.batch) {
			e.Body, e.Cut = string(o.batch[e.Part-1]), false
		}
	}
	switch {
	case e.From == traffic.Server:
		o.received(e)
	case o.initializing && e.Method != transcript.Initialize && e.Method != "notifications/cancelled" && len(o.held) < maxHeld:
		o.held = append(o.held, e)
	default:
		o.sent(e, e.At)
	}
}

func (o *opening) sent(e *Event, at traffic.Span) {
	if e.Kind == scan.Request && isHandshake(e.Method) {
		o.askedAt, o.initializing = at, e.Method == transcript.Initialize && o.log.Ending() == ""
	} else if e.Method == transcript.Initialized {
		o.greetedAt = at
	}
	o.log.Sent(time.Duration(at), []byte(o.bodyOf(e)))
}

func (o *opening) received(e *Event) {
	at := time.Duration(e.At)
	isReply := e.Kind == scan.Result || e.Kind == scan.Error
	if o.unended = ""; e.Unended {
		o.unended = o.bodyOf(e)
		return
	}
	if o.gaveUp && isReply && isHandshake(e.Method) && o.closedStdin && e.At-o.leftAt <= heldWait {
		o.released = true
	}
	o.log.Stdout(at, []byte(o.bodyOf(e)+"\n"))
	if o.initializing && !o.log.Waiting() {
		held := o.held
		o.initializing, o.held = false, nil
		for _, each := range held {
			o.sent(each, e.At)
		}
	}
	switch {
	case e.Kind != scan.Result || o.log.Ending() != "":
	case e.Method == transcript.ListTools && !o.log.Waiting():
		if o.listedAt = e.At; o.log.NextCursor() == nil && o.log.ToolCount()+o.unseenTools > 0 {
			o.becomeReady(e.At)
		}
	case !isHandshake(e.Method) && e.Method != "" && e.Method != "ping" && e.Method != "logging/setLevel" && o.workedAt == 0:
		o.workedAt = e.At
	}
}

func (o *opening) becomeReady(at traffic.Span) {
	o.log.End(time.Duration(at), evidence.EndReady)
	if o.ready == nil && o.log.Ending() == evidence.EndReady {
		o.ready = new(o.log.Trace())
	}
}

// bodyOf gives a message as it was, or else a well-formed stand-in: what the recording lacks is no fault of the server's.
func (o *opening) bodyOf(e *Event) string {
	if !e.Cut && json.Valid([]byte(e.Body)) {
		if e.Kind != scan.Result || e.Method != transcript.ListTools {
			return e.Body
		}
		// A mask would pass for a bad character in a tool's name, and two of them for a repeated cursor.
		return anyMask().ReplaceAllStringFunc(e.Body, func(string) string {
			o.masks++
			return fmt.Sprint("masked-", o.masks)
		})
	}
	members := []string{`"jsonrpc":"2.0"`}
	add := func(format string, args ...any) { members = append(members, fmt.Sprintf(format, args...)) }
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text)
		return quoted
	}
	if e.ID != "" {
		add(`"id":%s`, e.ID)
	}
	switch newest := transcript.LegacyVersions()[0]; {
	case e.Kind == scan.Error:
		add(`"error":{"code":%d,"message":%s}`, e.Code, quote(e.Reason))
	case e.Kind != scan.Result:
		add(`"method":%s,"params":{"protocolVersion":%q}`, quote(e.Method), newest)
	case e.Method == transcript.Initialize:
		add(`"result":{"protocolVersion":%s,"capabilities":{"tools":{}},"serverInfo":{"name":"","version":""}}`, quote(o.log.Trace().Offered))
	case e.Method == transcript.Discover:
		add(`"result":{"supportedVersions":[%q],"capabilities":{"tools":{}}}`, transcript.ModernVersion)
	case e.Method == transcript.ListTools:
		if add(`"result":{"tools":[]}`); o.log.Ending() == "" {
			o.unseenTools += e.Tools
		}
	default:
		add(`"result":{}`)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (o *opening) text(e *Event) {
	switch {
	case e.From != traffic.Server:
	case e.Unended:
		o.unended = e.Body
	default:
		o.unended = ""
		o.log.Stdout(time.Duration(e.At), []byte(e.Body+"\n"))
	}
}

func (o *opening) stderr(e *Event) {
	if o.log.Stderr([]byte(e.Body + "\n")); o.log.Ending() == "" && o.workedAt == 0 && o.listedAt == 0 {
		o.stderrBytes += e.Size + 1
	}
}

func (o *opening) clientLeft(e *Event) {
	o.leftAt, o.closedStdin = e.At, e.Type == Closed
	if o.log.Waiting() && o.log.Ending() == "" && (e.Type == Signal || e.At-o.askedAt >= patience) {
		o.gaveUp = true
		o.log.End(time.Duration(e.At), evidence.EndGaveUp)
	}
}

// finish ends the conversation in this way, unless it has shown the server to be ready.
func (o *opening) finish(at time.Duration, end evidence.Ending) evidence.Trace {
	switch {
	case o.log.Waiting() && !o.gap:
	case o.listedAt > 0:
		o.becomeReady(o.listedAt)
	case o.workedAt > 0:
		o.becomeReady(o.workedAt)
	case o.greetedAt > 0 && (!o.log.DeclaresTools() || o.gap):
		o.becomeReady(o.greetedAt)
	}
	o.log.Stdout(at, []byte(o.unended))
	unendedReply := o.log.UnendedReply()
	if end != "" {
		o.log.End(at, end)
	}
	trace := o.log.Trace()
	trace.Tools.Count += o.unseenTools
	trace.StderrBytes, trace.Stdout.UnendedReply, trace.Stdout.Held = o.stderrBytes, unendedReply, o.released
	// The stdout of a server that ends after the client has left is no reason for its silence.
	trace.Stdout.Closed = trace.Silent() && !trace.Answered && o.closedAt > 0 && (o.leftAt == 0 || o.closedAt < o.leftAt)
	if o.ready != nil {
		trace.Stderr = o.ready.Stderr
	}
	return trace
}
