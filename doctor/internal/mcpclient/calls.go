package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

const (
	// maxRounds bounds how often a call is made anew for a server that asks for more input.
	maxRounds = 5
	// afterwardsWait lets what follows a reply arrive: a traceback, or text that would destroy the next one.
	afterwardsWait = 100 * time.Millisecond
)

func idle(log *transcript.Transcript) bool { return !log.Calling() }

func never(*transcript.Transcript) bool { return false }

// use does what the script asks of a server that is ready.
func (t *dialogue) use(ctx context.Context) {
	t.end(evidence.EndReady)
	t.using = true
	if len(t.Calls) == 0 {
		t.listOthers(ctx)
	}
	for _, call := range t.Calls {
		t.misuse = t.check(call)
		if t.misuse != "" {
			return
		}
	}
	for i, call := range t.Calls {
		if !t.call(ctx, call) {
			t.leaveUnsent(t.Calls[i+1:])
			return
		}
	}
	if t.Stay > 0 {
		t.await(ctx, time.Now().Add(t.Stay), never)
	}
	if t.Hold > 0 {
		t.hold(ctx)
	}
}

func (t *dialogue) leaveUnsent(calls []evidence.ToolCall) {
	for _, call := range calls {
		t.unsent = append(t.unsent, call.Tool)
	}
}

// listOthers does not wait long, unless a list that is slow keeps this client's tools from working.
func (t *dialogue) listOthers(ctx context.Context) {
	hello := ask(t, (*transcript.Transcript).Hello)
	for _, method := range []string{transcript.ListResources, transcript.ListPrompts} {
		if hello != nil && slices.Contains(hello.Capabilities, strings.TrimSuffix(method, "/list")) && !slices.Contains(t.Unasked, method) {
			t.request(method, t.versioned(Params{}))
		}
	}
	deadline := time.Now().Add(t.Waits.Undeclared)
	if t.AwaitsLists && t.deadline.After(deadline) {
		deadline = t.deadline
	}
	t.await(ctx, deadline, idle)
}

// check says what is wrong with a call, before any is made.
func (t *dialogue) check(call evidence.ToolCall) string {
	tool := ask(t, func(log *transcript.Transcript) transcript.Tool { return log.Tool(call.Tool) })
	if names := ask(t, (*transcript.Transcript).Trace).Tools.Names; !tool.Listed && len(names) == 0 {
		return fmt.Sprintf("there is no tool called %q; the server lists none", call.Tool)
	} else if !tool.Listed {
		return fmt.Sprintf("there is no tool called %q; the tools are: %s", call.Tool, strings.Join(names, ", "))
	}
	if refusal := tool.Refusal(call.Arguments); refusal != "" && call.Typed {
		return fmt.Sprintf("the arguments do not fit %s: %s", call.Tool, refusal)
	}
	return ""
}

// call reports whether the server can take another.
func (t *dialogue) call(ctx context.Context, call evidence.ToolCall) bool {
	deadline := time.Now().Add(t.CallTimeout)
	p := t.versioned(Params{Name: call.Tool, Arguments: call.Arguments})
	t.link.beginCall()
	for range maxRounds {
		t.record(func(wire.Span) { t.making, t.inputRequired = &call, nil })
		t.request(transcript.CallTool, p)
		if end := t.await(ctx, deadline, idle); end != "" {
			t.abandoned = end
			return false
		}
		result := ask(t, func(*transcript.Transcript) wire.Object { return t.inputRequired })
		if result == nil {
			t.await(ctx, time.Now().Add(afterwardsWait), never)
			return true
		}
		p.RequestState, p.InputResponses = result["requestState"], map[string]json.RawMessage{}
		for key, raw := range result.Object("inputRequests") {
			method, _ := wire.AsObject(raw).Text("method")
			if answer := t.resultFor(method); answer != nil {
				p.InputResponses[key] = answer
			}
		}
	}
	t.misuse = fmt.Sprintf("%s keeps asking for input that only a person or a model can give; call it from your client", call.Tool)
	return false
}

// followCall is part of take.
func (t *dialogue) followCall(e *wire.Event) {
	switch {
	case e.Method != transcript.CallTool || t.making == nil:
	case e.Kind == wire.Request && e.From == wire.Client:
		t.log.Request(e.ID, *t.making)
	case e.InputRequired:
		t.inputRequired = e.Members().Object("result")
	}
}

func (t *dialogue) versioned(p Params) Params {
	if t.isModern() {
		p.Meta = t.meta()
	}
	return p
}
