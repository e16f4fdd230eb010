package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// Method names that decide the stage.
const (
	Discover    = "server/discover"
	Initialize  = "initialize"
	Initialized = "notifications/initialized"
	ListTools   = "tools/list"
	CallTool    = "tools/call"
	Cancelled   = "notifications/cancelled"
)

// ModernVersion is the first revision without a handshake.
const ModernVersion = "2026-07-28"

// LegacyVersions are the revisions that open with initialize, newest first.
func LegacyVersions() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

// Accepts reports whether a client that offered one revision can go on with the server's choice.
// Every SDK takes its own revision and the older ones, which began with a draft.
func Accepts(offered, chosen string) bool {
	return chosen == offered || chosen == "2024-10-07" || slices.Contains(LegacyVersions(), chosen) && chosen < offered
}

// OnlyLater reports whether a reply to server/discover refuses its revision and names none but later ones.
// A client has to choose among those, and may not fall back to initialize.
func OnlyLater(reply wire.Object) bool {
	failure := reply.Object("error")
	supported := failure.Object("data").Texts("supported")
	return string(failure["code"]) == "-32022" && len(supported) > 0 && slices.Min(supported) > ModernVersion
}

// IsHandshake reports whether a method decides if a server has started.
func IsHandshake(method string) bool {
	return method == Initialize || method == Discover || method == ListTools
}

// maxEarly bounds the messages that are put off until initialize has its reply.
const maxEarly = 100

// handshake follows the way from the first request to the last page of tools.
type handshake struct {
	// awaited is the open request that the stage depends on, or nil.
	awaited *wire.Event
	// early are the messages of a client that did not wait for the reply to initialize.
	early    []wire.Event
	notified bool
	// anyRevision means that the client goes on whatever revision the server names, and skipsBOM that it reads past that mark.
	anyRevision, skipsBOM bool
	// listedAt is when tools were last listed, workedAt when another request first succeeded, and greetedAt when
	// the client acknowledged the server.
	listedAt, workedAt, greetedAt wire.Span

	cursors, names map[string]bool
	next           *string
	changed        bool
}

func (t *Transcript) awaits(method string) bool {
	return t.awaited != nil && t.awaited.Method == method
}

func (t *Transcript) sent(e *wire.Event) {
	if t.awaits(Initialize) && t.trace.End == "" && !e.IsReply() && e.Method != Initialize && e.Method != Cancelled && len(t.early) < maxEarly {
		t.early = append(t.early, *e)
		return
	}
	t.Note(e.At, wire.Client, summary(e))
	switch {
	case t.trace.End != "" || e.IsReply():
	case e.Kind == wire.Notification:
		t.notified = true
		if e.Method == Initialized {
			t.greetedAt = e.At
		}
	case e.Method == Discover && t.trace.Hello == nil:
		t.awaited, t.trace.Probed = new(*e), true
		t.introduce(e.Members().Object("params").Object("_meta").Object("io.modelcontextprotocol/clientInfo"))
	case e.Method == Initialize:
		t.awaited, t.trace.Offered = new(*e), LegacyVersions()[0]
		if members := e.Members(); members != nil {
			t.trace.Offered, _ = members.Object("params").Text("protocolVersion")
			t.introduce(members.Object("params").Object("clientInfo"))
		}
	case e.Method == ListTools && !t.awaits(ListTools):
		t.enter(e.At, evidence.StageToolsList)
		if _, paging := e.Members().Object("params").Text("cursor"); !paging || t.cursors == nil {
			t.trace.Tools, t.cursors, t.names, t.changed = evidence.Tools{}, map[string]bool{}, map[string]bool{}, false
		}
		t.awaited = new(*e)
	}
}

func (t *Transcript) introduce(info wire.Object) {
	name, _ := info.Text("name")
	version, _ := info.Text("version")
	t.trace.Client = clip.Words(strings.TrimSpace(name+" "+version), 200)
	client := clients.Introduced(name)
	t.anyRevision, t.skipsBOM = client != nil && client.AnyRevision, client != nil && client.SkipsBOM
}

func (t *Transcript) received(e *wire.Event) {
	t.Note(e.At, wire.Server, summary(e))
	if !e.IsReply() {
		t.changed = t.changed || e.Method == "notifications/tools/list_changed"
		return
	}
	t.reply(e)
	if !t.awaits(Initialize) {
		early := t.early
		t.early = nil
		for _, each := range early {
			each.At = e.At
			t.sent(&each)
		}
	}
}

func (t *Transcript) reply(e *wire.Event) {
	matched := e.Method != ""
	switch {
	case e.Method == Discover:
		t.discovered(e)
	case t.awaited != nil && (e.ID == t.awaited.ID || e.ID == "" && e.Kind == wire.Error && !t.notified):
		request := t.awaited
		t.awaited = nil
		t.noteRelease(e)
		if t.trace.End == "" && request.Method != Discover {
			t.answered(request, e)
		}
	case matched:
		if e.Kind == wire.Result && t.workedAt == 0 && !IsHandshake(e.Method) && e.Method != "ping" && e.Method != "logging/setLevel" {
			t.workedAt = e.At
		}
	case e.ID == "" && t.notified && !t.over():
		t.trace.Unasked = clip.Words(cmp.Or(e.Body, summary(e)), maxKept)
	case t.awaited != nil && t.trace.End == "" && t.resembles(e):
		t.trace.Invalid = wrongID(e.ID, t.awaited.ID)
		t.End(e.At, evidence.EndRefused)
	}
}

func wrongID(reply, request wire.ID) string {
	return fmt.Sprintf("the reply has the id %s, but the request had %s", cmp.Or(clip.Words(string(reply), 200), "missing"), request)
}

// resembles reports whether a reply with the wrong id is plainly meant for the awaited request.
func (t *Transcript) resembles(e *wire.Event) bool {
	result := e.Members().Object("result")
	if t.awaits(ListTools) {
		return result["tools"] != nil
	}
	return result["protocolVersion"] != nil && t.trace.Hello == nil
}

func (t *Transcript) answered(request, e *wire.Event) {
	method, members := request.Method, e.Members()
	version, _ := members.Text("jsonrpc")
	switch {
	case e.Kind == wire.Error && method == ListTools && !t.DeclaresTools():
		t.End(e.At, evidence.EndReady) // a server without tools may refuse the question
		return
	case e.Kind == wire.Error:
		t.trace.Error = rpcError(e)
	case e.Detail != "": // a client's log has its verdict, but not the reply
		t.trace.Invalid = e.Detail
	case members == nil && method == Initialize:
		t.trace.Hello = &evidence.Hello{Protocol: t.trace.Offered, Capabilities: []string{"tools"}}
	case members == nil:
		t.countPage(e.Tools)
		t.trace.Tools.Count += e.Tools
	case miscased(members) != "":
		t.trace.Invalid = miscased(members)
	case version != "2.0":
		t.trace.Invalid = `the reply lacks "jsonrpc": "2.0"`
	case method == Initialize:
		t.trace.Invalid = t.hello(members.Object("result"))
	default:
		t.trace.Invalid = t.page(members.Object("result"))
	}
	if t.trace.Error == nil && t.trace.Invalid == "" {
		t.noteEnvelope(request, e)
	}
	switch {
	case t.trace.Error != nil || t.trace.Invalid != "":
		t.End(e.At, evidence.EndRefused)
	case method == Initialize && !t.anyRevision && !Accepts(t.trace.Offered, t.trace.Hello.Protocol):
		t.End(e.At, evidence.EndRefused)
	case method == Initialize:
		t.enter(e.At, evidence.StageInitialized)
	case t.next == nil && t.trace.Tools.Count > 0, t.trace.Tools.Loop != "":
		t.End(e.At, evidence.EndReady)
	default: // more pages may follow, or tools that arrive late
		t.listedAt = e.At
	}
}

func rpcError(e *wire.Event) *evidence.RPCError {
	members := e.Members()
	failure := members.Object("error")
	message, _ := failure.Text("message")
	if detail := detailIn(failure, "data"); detail != "" && !strings.Contains(message, detail) {
		message = strings.TrimPrefix(message+": "+detail, ": ")
	}
	supported := failure.Object("data").Texts("supported")
	return &evidence.RPCError{Code: e.Code, Message: clip.Words(cmp.Or(message, e.Reason, string(members["error"])), maxKept),
		Supported: supported[:min(len(supported), 20)]}
}

// detailIn finds the words in a member that is a text, or an object with one under a usual name.
func detailIn(holder wire.Object, member string) string {
	detail, _ := holder.Text(member)
	object := holder.Object(member)
	for _, name := range []string{"message", "error", "detail", "details", "reason", "cause"} {
		text, _ := object.Text(name)
		nested, _ := object.Object(name).Text("message")
		detail = cmp.Or(detail, text, nested)
	}
	return detail
}

// ProbeDeclined records that server/discover will get no reply. Over HTTP, a server with a handshake
// may refuse it with a bare status.
func (t *Transcript) ProbeDeclined() {
	if t.awaits(Discover) {
		t.awaited = nil
	}
}

// Waiting reports whether the request that the stage depends on is still open.
func (t *Transcript) Waiting() bool { return t.awaited != nil }

// Hello is nil until the server has introduced itself.
func (t *Transcript) Hello() *evidence.Hello { return t.trace.Hello }

// DeclaresTools is false only when the server has introduced itself without that capability.
func (t *Transcript) DeclaresTools() bool {
	return t.trace.Hello == nil || slices.Contains(t.trace.Hello.Capabilities, "tools")
}

// NextCursor is nil after the last page of tools.
func (t *Transcript) NextCursor() *string { return t.next }

// ToolsChanged reports whether the server has announced other tools since they were last asked for.
func (t *Transcript) ToolsChanged() bool { return t.changed }
