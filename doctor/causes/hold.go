package causes

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// span words a time that may be long.
func span(took evidence.Millis) string {
	if took.Duration() < 2*time.Minute {
		return took.String()
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(took.Duration().Round(time.Second).String())
}

// lostWhenIdle judges a session that --hold could not use again.
func lostWhenIdle(in *inquiry) *Finding {
	held := in.Trace.Hold
	if held == nil || held.Lost == "" {
		return nil
	}
	c, idle := in.conversation(), span(held.Idle)
	c.Failure = held.Answer
	f := sessionLost.finding(observed, "the server no longer answers after %s idle", idle).help("reconnect it in %s, and tell its author", in.caller())
	var loss sessionLoss
	switch {
	case held.Exit != nil:
		loss = processEnded
		f.reworded(fmt.Sprintf("the server's process ended with %s after %s idle", held.Exit, idle)).
			help("turn off its idle time-out if it has one; otherwise tell its author that it has to run until stdin closes")
		if said := complaint.Read(held.Stderr...); len(said.Frames) > 0 && held.Exit.Code != 0 {
			f.reworded(fmt.Sprintf("the server crashed after %s idle: %s", idle, clipped(said.Message))).help("see whether its error points to one of your settings; if not, send its author a report")
		}
	case held.Error != nil:
		f.reworded(fmt.Sprintf("the session fails after %s idle: %s", idle, clipped(held.Error.Message)))
	case c.Status == http.StatusUnauthorized && c.Grant != nil:
		f = c.renewalFault()
		f.Message = fmt.Sprintf("the token had run out after %s idle: %s", idle, f.Message)
	case c.Status == http.StatusUnauthorized:
		f = httpAuth.finding(observed, "the server refuses the entry's token after %s idle", idle).help("put a token that lasts in the entry, or remove it and sign in from the client")
	case c.Endpoint && c.Fault == evidence.Unanswered:
		f.reworded(fmt.Sprintf("the event stream was cut after %s idle, which ends the session", idle)).help(keepStreamOpen)
	case c.Session && c.Status == http.StatusNotFound:
		loss = forgottenProperly
		f.reworded(fmt.Sprintf("the server had forgotten the session after %s idle (%s)", idle, c.answerInFull())).as(Warning).
			help("reconnect it in %s if calls fail; whoever runs it can keep sessions longer, or do without them", in.caller())
	case c.Session && c.Status != 0 && held.Reconnects:
		loss = forgottenOddly
		f.reworded(fmt.Sprintf("the server had forgotten the session after %s idle, and says so with %s", idle, c.answerInFull())).
			help("reconnect it in %s; tell its author to answer an unknown session with 404, which asks a client to start a new one", in.caller())
	case c.Fault != "":
		f.reworded(fmt.Sprintf("the server fails after %s idle: %s", idle, c.refusalOf(c.Failure))).help("%s", tellOperator+"; it may sleep or restart when it is idle")
	}
	c.withAnswer(f).with("stderr", plainLines(held.Stderr[max(len(held.Stderr)-4, 0):])...)
	if held.StreamCut > 0 {
		f.with("stream", "it was cut after "+span(held.StreamCut))
	}
	if held.Reconnects {
		f.with("again", "a new session works")
	}
	if loss != "" {
		f.with("client", in.reactionTo(loss))
	}
	f.stage = evidence.StageToolsList
	return f
}

const keepStreamOpen = "tell whoever runs it to send a comment on the stream every few seconds, or to raise the idle limit of the proxy in front of it"

func cutStream(in *inquiry) *Finding {
	held := in.Trace.Hold
	if held == nil || held.Lost != "" || held.StreamCut == 0 {
		return nil
	}
	return sessionLost.finding(observed, "the event stream was cut after %s idle, though the session still works", span(held.StreamCut)).as(Warning).
		with("client", "clients open it again, but may log an error each time, and miss what the server sent meanwhile").help(keepStreamOpen)
}

// sessionLoss is a way to lose a session that clients treat alike.
type sessionLoss string

const (
	processEnded      sessionLoss = "ended"
	forgottenProperly sessionLoss = "404"
	forgottenOddly    sessionLoss = "other"
)

// reactionTo says what the user's client does next. It was measured with the releases in docs/remote.md.
func (in *inquiry) reactionTo(loss sessionLoss) string {
	measured := map[string]map[sessionLoss]bool{
		"claude-code": {processEnded: true, forgottenProperly: true},
		"codex":       {processEnded: false, forgottenProperly: true, forgottenOddly: false},
		"gemini":      {processEnded: false},
		"opencode":    {processEnded: false},
	}
	switch recovers, known := measured[in.rules.Client][loss]; {
	case in.rules.Client == "claude-code" && loss == forgottenOddly:
		return "Claude Code connects again only if it knows the answer's words, such as \"No valid session ID\""
	case recovers:
		return in.caller() + " connects again at the next call, so only what the server held in memory is lost"
	case known:
		return in.caller() + " does not connect again, so calls fail or hang until you reconnect it"
	}
	return "some clients connect again by themselves; in others each call fails until you reconnect"
}
