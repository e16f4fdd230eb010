package doctor

import (
	"context"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
)

// script is the client that the doctor plays. It never calls a tool.
type script struct {
	client, version string
	// pinned means that a trial chose the version, so no other is tried.
	pinned                bool
	roots, modern, probes bool
	contentLength, paced  bool
	// transport is set once converseByURL has chosen one.
	transport evidence.Transport
}

// link carries a dialogue to a server, and reports what comes back through dialogue.record.
type link interface {
	// send must not block.
	send(message []byte)
	// lost is closed once the server is gone and all that it sent has been recorded.
	lost() <-chan struct{}
	// watch is called now and then while a reply is awaited. It returns a reason to stop waiting, or "".
	watch(ctx context.Context, stall time.Duration) evidence.Ending
	// close ends all that the link opened, and adds what only the link knows.
	close(ctx context.Context, seen *sighting)
}

const (
	// probeWait is how long SDK clients wait for server/discover before they fall back to initialize.
	probeWait = 10 * time.Second
	// pause is the wait after notifications/initialized in a paced launch, and for tools that arrive late.
	pause = 700 * time.Millisecond
	// undeclaredWait is for tools/list from a server that declared no tools, and so need not answer.
	undeclaredWait = 2 * time.Second
)

// dialogue is one conversation with one launch of a server.
type dialogue struct {
	script
	subject  *evidence.Case
	release  string
	progress func(state string)
	link     link
	start    time.Time
	deadline time.Time
	lastID   int
	// askedLate means that the server made a request after the conversation had ended.
	askedLate atomic.Bool

	mu      sync.Mutex
	log     *transcript.Transcript
	changed chan struct{}
}

// converse launches or connects once, plays the client, and leaves nothing running.
func (d *Doctor) converse(ctx context.Context, c *evidence.Case, s script, l look) sighting {
	if c.Launch.Transport != evidence.Stdio && s.transport == "" {
		return d.converseByURL(ctx, c, s, l)
	}
	talk := &dialogue{script: s, subject: c, release: d.options.Version, log: transcript.New(), changed: make(chan struct{}, 1),
		progress: func(state string) {
			if l.first {
				d.options.Progress(c.Server.Name, state)
			}
		}}
	var err error
	stage := evidence.StageSpawn
	if c.Launch.Transport == evidence.Stdio {
		err = startProcess(talk, d.slots)
	} else {
		stage, err = evidence.StageConnect, connect(ctx, talk, d.options.Timeout)
	}
	if err != nil {
		return sighting{trace: evidence.Trace{Stage: stage, End: evidence.EndNotStarted, StartError: err.Error()}}
	}
	talk.deadline = talk.start.Add(d.options.Timeout)
	end := talk.play(ctx, l)
	var seen sighting
	talk.record(func(log *transcript.Transcript, at time.Duration) {
		log.End(at, end)
		seen.trace = log.Trace()
	})
	talk.link.close(ctx, &seen)
	if talk.askedLate.Load() { // it waits for an answer that a client, which stays longer, would have given
		seen.trace.Shutdown.IgnoredEOF = false
	}
	return seen
}

// record gives access to the transcript, and wakes the dialogue to look at the result.
func (t *dialogue) record(change func(log *transcript.Transcript, at time.Duration)) {
	t.mu.Lock()
	change(t.log, time.Since(t.start))
	t.mu.Unlock()
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

func ask[T any](t *dialogue, question func(*transcript.Transcript) T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return question(t.log)
}

func (t *dialogue) play(ctx context.Context, l look) evidence.Ending {
	if end := t.greet(ctx, l); end != "" {
		return end
	}
	if !t.isModern() {
		t.write(message{Method: transcript.Initialized})
		if t.paced {
			if end := t.linger(ctx, func(*transcript.Transcript) bool { return false }); end != "" {
				return end
			}
		}
	}
	end := t.listTools(ctx, l)
	if end == evidence.EndReady && ask(t, (*transcript.Transcript).ToolCount) == 0 && ask(t, (*transcript.Transcript).DeclaresTools) {
		if t.linger(ctx, (*transcript.Transcript).ToolsChanged) == "" && ask(t, (*transcript.Transcript).ToolsChanged) {
			return t.listTools(ctx, l)
		}
	}
	return end
}

func (t *dialogue) isModern() bool {
	hello := ask(t, (*transcript.Transcript).Hello)
	return hello != nil && hello.Modern
}

// greet returns "" once the server has introduced itself.
func (t *dialogue) greet(ctx context.Context, l look) evidence.Ending {
	deadline := t.deadline
	if l.helloLimit > 0 {
		deadline = earlier(deadline, t.start.Add(l.helloLimit))
	}
	if t.version == transcript.ModernVersion && !t.probes {
		t.request(transcript.Discover, params{Meta: t.meta()})
		if end := t.await(ctx, deadline, l.stall, answered); end != "" || t.isModern() {
			return end
		}
		return evidence.EndRefused
	}
	if t.probes {
		t.request(transcript.Discover, params{Meta: t.meta()})
		end := t.await(ctx, earlier(deadline, time.Now().Add(probeWait)), time.Second, answered)
		if end != "" && end != evidence.EndTimeout && end != evidence.EndStalled || t.isModern() {
			return end
		}
	}
	t.request(transcript.Initialize, params{ProtocolVersion: t.version, Capabilities: t.capabilities(), ClientInfo: t.info()})
	return t.await(ctx, deadline, l.stall, answered)
}

func (t *dialogue) listTools(ctx context.Context, l look) evidence.Ending {
	declared := ask(t, (*transcript.Transcript).DeclaresTools)
	for cursor := (*string)(nil); ; {
		page := params{Cursor: cursor}
		if t.isModern() {
			page.Meta = t.meta()
		}
		t.request(transcript.ListTools, page)
		if !declared {
			if t.await(ctx, earlier(t.deadline, time.Now().Add(undeclaredWait)), never, answered) != "" {
				return evidence.EndReady
			}
		} else if end := t.await(ctx, t.deadline, l.stall, answered); end != "" {
			return end
		}
		if cursor = ask(t, (*transcript.Transcript).NextCursor); cursor == nil {
			return evidence.EndReady
		}
	}
}

func answered(log *transcript.Transcript) bool { return !log.Waiting() }

// linger waits briefly for something that may not come, and returns "" unless the conversation ends.
func (t *dialogue) linger(ctx context.Context, done func(*transcript.Transcript) bool) evidence.Ending {
	if end := t.await(ctx, time.Now().Add(pause), never, done); end != evidence.EndTimeout {
		return end
	}
	return ""
}

// await returns "" when done holds, and otherwise the reason why it never will.
func (t *dialogue) await(ctx context.Context, deadline time.Time, stall time.Duration, done func(*transcript.Transcript) bool) evidence.Ending {
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	interval := 20 * time.Millisecond
	tick := time.NewTimer(interval)
	defer tick.Stop()
	for reason := evidence.Ending(""); ; {
		if end := ask(t, (*transcript.Transcript).Ending); end != "" || ask(t, done) {
			return end
		} else if reason != "" {
			return reason
		}
		select {
		case <-t.changed:
		case <-t.link.lost():
			reason = evidence.EndExited
		case <-timeout.C:
			reason = evidence.EndTimeout
		case <-ctx.Done():
			return evidence.EndGaveUp
		case <-tick.C:
			reason = t.link.watch(ctx, stall)
			interval = min(interval*5/4, 250*time.Millisecond)
			tick.Reset(interval)
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  *params         `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

type params struct {
	ProtocolVersion string          `json:"protocolVersion,omitempty"`
	Capabilities    json.RawMessage `json:"capabilities,omitempty"`
	ClientInfo      *clientInfo     `json:"clientInfo,omitempty"`
	Cursor          *string         `json:"cursor,omitempty"`
	Meta            *meta           `json:"_meta,omitempty"`
}

type clientInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type meta struct {
	ProtocolVersion string          `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities    json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
	ClientInfo      *clientInfo     `json:"io.modelcontextprotocol/clientInfo"`
}

func (t *dialogue) info() *clientInfo { return &clientInfo{t.client, t.release} }

func (t *dialogue) meta() *meta {
	return &meta{transcript.ModernVersion, json.RawMessage(`{}`), t.info()}
}

func (t *dialogue) capabilities() json.RawMessage {
	if t.roots {
		return json.RawMessage(`{"roots":{}}`)
	}
	return json.RawMessage(`{}`)
}

func (t *dialogue) request(method string, p params) {
	t.lastID++
	id, _ := json.Marshal(t.lastID)
	t.write(message{ID: id, Method: method, Params: &p})
}

func (t *dialogue) write(m message) {
	m.Version = "2.0"
	line, _ := json.Marshal(m)
	t.record(func(log *transcript.Transcript, at time.Duration) { log.Sent(at, line) })
	t.link.send(line)
}

// answer gives each of a server's own requests the least that lets it go on.
func (t *dialogue) answer(requests []transcript.Message) {
	if len(requests) > 0 && ask(t, (*transcript.Transcript).Ending) != "" {
		t.askedLate.Store(true)
	}
	for _, request := range requests {
		reply := message{ID: request.ID}
		switch request.Method {
		case "ping":
			reply.Result = json.RawMessage(`{}`)
		case "roots/list":
			reply.Result = json.RawMessage(`{"roots":[]}`)
			if t.roots {
				folder := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(t.subject.Launch.Dir), "/")}
				uri, _ := json.Marshal(folder.String())
				reply.Result = json.RawMessage(`{"roots":[{"uri":` + string(uri) + `}]}`)
			}
		case "elicitation/create":
			reply.Result = json.RawMessage(`{"action":"decline"}`)
		default:
			reply.Error = json.RawMessage(`{"code":-32601,"message":"Method not found"}`)
		}
		t.write(reply)
	}
}
