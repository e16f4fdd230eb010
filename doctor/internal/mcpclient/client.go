// Package mcpclient plays a client, over stdio or HTTP, and passes all that happens to a transcript as events.
// It knows no cause: whether a silence is worth waiting out is for its caller to say.
package mcpclient

import (
	"context"
	"net/http"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
)

// Script is how the client behaves. Equal scripts hold equal conversations.
type Script struct {
	// Name and Release introduce it, and Offers is its revision of the protocol.
	Name, Release, Offers string
	// Probes opens with server/discover.
	Probes bool
	// Capabilities are those of initialize, as JSON. Empty means none.
	Capabilities string
	// AnyRevision goes on with whatever revision the server names.
	AnyRevision bool
	// OnNode means that it trusts the certificates that Node does.
	OnNode bool
	// ContentLength frames messages as language servers do, and Paced pauses after notifications/initialized.
	ContentLength, Paced bool
	// Patient waits for a stream that has not said where to post.
	Patient bool
	// Timeout bounds the whole conversation. HelloLimit, if it is not 0, bounds the wait for the first answer.
	Timeout, HelloLimit time.Duration
	// Calls are made once the tools are listed, each within CallTimeout. Without any, the other lists are asked for but those in Unasked.
	Calls       []evidence.ToolCall
	CallTimeout time.Duration
	Unasked     []string
	// AwaitsLists gives those lists the whole timeout.
	AwaitsLists bool
	// Stay is how long it stays connected at the end.
	Stay time.Duration
	// Hold is how long the session is then left idle, before it is used again.
	Hold time.Duration
}

// Waits are the times that the client allows for what may never come.
type Waits struct {
	// Probe is for the reply to server/discover, and ProbeIdle the same for a server that has read it and idles.
	Probe, ProbeIdle time.Duration
	// Pause is for tools that arrive late, and that of a paced launch.
	Pause time.Duration
	// Undeclared is for tools/list from a server that declared no tools, and so need not answer.
	Undeclared time.Duration
	// Newline is for a complete reply's newline, and for the exit once stdout has closed.
	Newline time.Duration
	// Endpoint is for an open stream to say where to post. HTTP+SSE servers do so at once.
	Endpoint time.Duration
	// EOF is for a server to end once its stdin is closed. Term is for a busy one, and from SIGTERM to SIGKILL.
	EOF, Term time.Duration
	// Orphans is for the programs that a server leaves behind.
	Orphans time.Duration
}

// SDKWaits are those of the official SDKs where they have one, each passed through scale.
func SDKWaits(scale func(time.Duration) time.Duration) Waits {
	return Waits{Probe: scale(10 * time.Second), ProbeIdle: time.Second, Pause: 700 * time.Millisecond, Undeclared: scale(2 * time.Second),
		Newline: scale(2 * time.Second), Endpoint: scale(3 * time.Second), EOF: scale(2 * time.Second), Term: scale(5 * time.Second), Orphans: scale(time.Second)}
}

// Client holds one conversation after another.
type Client struct {
	Script
	Waits Waits
	// Slots keep more servers from being busy at once than it has room for.
	Slots chan struct{}
	// Watch gets the trace so far, now and then while a reply is awaited. It returns a reason to stop waiting, or "".
	Watch func(evidence.Trace) evidence.Ending
	// Preload is a script that Node loads before a local server, or "".
	Preload string
	// Holding is told when a hold begins.
	Holding func()
	// Token may be nil. It gives the bearer token for a URL, or "", and is told of one that has just been refused.
	Token func(ctx context.Context, url, refused string) string
	// Hanging may be nil. It is called when a silent server is given up, before anything is done to it.
	Hanging func()
	// Ending may be nil. It is called just before that server is ended, and can read what it prints from then on.
	Ending func(members []evidence.Process, printed func() string)
}

// Converse launches or connects, plays the script, and leaves nothing running.
func (c Client) Converse(ctx context.Context, launch evidence.Launch) evidence.Trace {
	if !launch.FallsBack || launch.Transport == evidence.Stdio {
		return c.converse(ctx, launch)
	}
	launch.Transport = evidence.HTTP
	post := c.converse(ctx, launch)
	if !mayFallBack(post) || c.Offers == transcript.ModernVersion {
		return post
	}
	launch.Transport, c.Patient = evidence.SSE, false
	if get := c.converse(ctx, launch); get.HTTP != nil && saysMore(get.HTTP, post.HTTP) {
		return get
	}
	return post
}

func (c Client) converse(ctx context.Context, launch evidence.Launch) evidence.Trace {
	c.Probes = c.Probes && launch.Transport != evidence.SSE // HTTP+SSE is older than server/discover
	talk := newDialogue(c, launch)
	open, stage := connect, evidence.StageConnect
	if launch.Transport == evidence.Stdio {
		open, stage = startProcess, evidence.StageSpawn
	}
	if err := open(ctx, talk); err != nil {
		return evidence.Trace{Stage: stage, End: evidence.EndNotStarted, StartError: err.Error()}
	}
	talk.deadline = talk.start.Add(c.Timeout)
	end := talk.play(ctx)
	if end == evidence.EndReady {
		talk.use(ctx)
	} else {
		talk.leaveUnsent(c.Calls)
	}
	trace := talk.link.close(ctx, end)
	if failure := talk.panicked.Load(); failure != nil {
		panic(*failure)
	}
	trace.Misuse, trace.Unsent, trace.Hold = talk.misuse, talk.unsent, talk.held
	return trace
}

// mayFallBack reports whether the first POST was answered, but not as Streamable HTTP would be.
func mayFallBack(trace evidence.Trace) bool {
	exchange := trace.HTTP
	if exchange == nil || trace.Stage != evidence.StageInitialize || trace.Hello != nil || trace.Silent() {
		return false
	}
	return exchange.Fault != "" && exchange.Status != http.StatusUnauthorized && exchange.Status != http.StatusTooManyRequests
}

// saysMore reports whether the GET of a client that fell back shows more than the POST before it did.
// An HTTP+SSE server has no route for that POST, so only the GET meets its checks and its faults.
func saysMore(get, post *evidence.Exchange) bool {
	noRoute := post.Status == http.StatusNotFound || post.Status == http.StatusMethodNotAllowed
	turnedAway := slices.Contains([]int{http.StatusForbidden, http.StatusMisdirectedRequest, http.StatusTooManyRequests}, get.Status) ||
		get.Status >= http.StatusInternalServerError && get.Status != http.StatusNotImplemented
	return get.Endpoint || get.Status == http.StatusUnauthorized || noRoute && (turnedAway || get.Fault == evidence.NoEndpoint && get.Compressed)
}
