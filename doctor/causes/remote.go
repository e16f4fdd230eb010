package causes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

// conversation is one by URL: the case's own, or the one with the server behind its bridge.
type conversation struct {
	*inquiry
	evidence.Exchange
	// remote is how the server was reached, and heard what came of it.
	remote evidence.Launch
	heard  evidence.Trace
	url    *url.URL
}

func (in *inquiry) conversation() conversation {
	c := conversation{inquiry: in, remote: in.Launch, heard: in.Trace}
	if behind := in.Facts.Bridged; behind != nil {
		c.remote, c.heard = behind.Launch, behind.Trace
	}
	c.url = looseURL(c.remote.URL)
	c.Exchange = *cmp.Or(c.heard.HTTP, &evidence.Exchange{})
	return c
}

// looseURL also takes a saved URL, in which a mask may stand for the password.
func looseURL(text string) *url.URL {
	address, err := url.Parse(strings.TrimSpace(text))
	if scheme, rest, _ := strings.Cut(text, "://"); err != nil {
		address, err = url.Parse(scheme + "://" + rest[strings.LastIndex(rest, "@")+1:])
	}
	if err != nil {
		return &url.URL{Host: "the server"}
	}
	return address
}

func (c conversation) bridged() bool { return c.Launch.Transport == evidence.Stdio }

// unexpanded blames a URL or a header that the client does not send as the user meant it.
func (c conversation) unexpanded() *Finding {
	refused := slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, c.Status)
	lost := c.heard.StartError != "" || c.Status == http.StatusNotFound || c.Fault == evidence.NameNotFound
	inURL := strings.ContainsAny(c.Server.URL, "${%") && (strings.ContainsAny(c.remote.URL, "${") || c.remote.URL != c.Server.URL)
	for _, problem := range c.Server.Problems {
		ofHeaders := problem.ID == "headers-key" || problem.ID == "bearer-token" || problem.InHeaders
		if refused && ofHeaders || (refused || lost) && inURL && problem.Code == evidence.VariableUnresolved {
			return c.withAnswer(problemFinding(problem).as(Error))
		}
	}
	return nil
}

func (c conversation) unsendable() *Finding {
	if c.heard.StartError == "" {
		return nil
	}
	return configInvalidEntry.finding(observed, "%s", c.heard.StartError).help("copy the URL and headers again from the server's instructions")
}

// answer is the status with its name, as in "404 Not Found".
func (c conversation) answer() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", c.Status, http.StatusText(c.Status)))
}

func (c conversation) mediaType() string {
	mediaType, _, _ := strings.Cut(strings.ToLower(c.ContentType), ";")
	return cmp.Or(strings.TrimSpace(mediaType), "no Content-Type")
}

// answerInFull adds the JSON-RPC error that came with the status, or a sentence that is the whole body.
func (c conversation) answerInFull() string {
	reason, text := c.rpcError(), strings.TrimSpace(c.Body)
	if reason == "" && len(text) < maxQuote/2 && !strings.ContainsAny(text, "<{\n") && !strings.Contains(strings.ToLower(c.answer()), strings.ToLower(text)) {
		reason = text
	}
	return strings.TrimSuffix(c.answer()+": "+reason, ": ")
}

// rpcError is the JSON-RPC error in the body, or "".
func (c conversation) rpcError() string {
	var body struct{ Error evidence.RPCError }
	if json.Unmarshal([]byte(c.Body), &body) != nil || body.Error.Message == "" {
		return ""
	}
	return fmt.Sprintf("%s (%d)", body.Error.Message, body.Error.Code)
}

const pageTitle pattern = `(?is)<title[^>]*>(.+?)</title>`

// withAnswer adds the first request that failed, and what came back.
func (c conversation) withAnswer(f *Finding) *Finding {
	if c.Status != 0 {
		f.with("http", cmp.Or(c.Request, "a request")+" got "+c.answer())
	}
	if c.ContentType != "" && (c.Fault != evidence.BadStatus || c.mediaType() != "application/json") {
		f.with("header", "Content-Type: "+c.ContentType)
	}
	if c.Challenge != "" {
		f.with("header", "WWW-Authenticate: "+c.Challenge)
	}
	body := c.Body
	if _, title := pageTitle.Find([]string{body}); title != "" && len(body) > 200 {
		f.with("page", strings.Join(strings.Fields(title), " "))
	}
	if body != "" && c.Trace.Error == nil {
		f.with("body", strings.Join(strings.Fields(body), " "))
	}
	if c.Error != "" {
		f.with("error", c.Error)
	}
	if c.Proxy != "" {
		f.with("proxy", c.Proxy+", from "+c.ProxyVariable)
	}
	return f
}

func (c conversation) unanswered() *Finding {
	stage := c.heard.Stage
	f := noReply.finding(observed, "the server took the connection, but did not answer %s within %s", stage, c.heard.Took).
		help("if it is only slow, try a longer --timeout; a proxy that holds back event streams does this too")
	switch {
	case c.Fault == evidence.Oversized && c.Trace.Call != nil:
		return resultTooLarge.finding(observed, "the result of %s is larger than 16 MiB, which is more than clients read", c.Trace.Call.Name()).help("ask for less at a time")
	case c.Fault == evidence.Oversized:
		f = toolsListFailed.finding(observed, "the server's answer is larger than 16 MiB, which is more than clients read").help("show this to the server's author")
	case c.Fault == evidence.NotMessage:
		f.reworded(fmt.Sprintf("the server answers %s with something that is not an MCP message (%s)", stage, c.mediaType())).help("show this to whoever runs the server")
	case c.Status == http.StatusAccepted || c.Status == http.StatusNoContent:
		f.reworded(fmt.Sprintf("the server answers %s with %s and no reply", stage, c.answer())).help("tell the server's author: only a notification may get that")
	case c.Fault != "":
		f.reworded(fmt.Sprintf("the server ended its response without answering %s", stage)).help("read the server's own log, or tell whoever runs it")
	case c.heard.End == evidence.EndRefused:
		f = initializeRejected.finding(observed, "the server does not take the protocol revision that it was offered").help("update the server, or tell its author")
	}
	return c.withAnswer(f)
}

// adviseForURL replaces the advice of shared causes where it assumes a process on this machine.
func (in *inquiry) adviseForURL(findings []Finding) {
	for i, f := range findings {
		settable := f.Code == slowStart && f.Severity == Error && in.rules.LimitSetting != ""
		if in.Trace.HTTP != nil && (f.Code == intermittent || f.Code == slowStart) && !settable {
			findings[i].Help = "reconnect from the client; if it happens again, tell whoever runs the server"
		}
	}
}

const unknownMethod, headerMismatch, unsupportedVersion = -32601, -32020, -32022

// foundServer reports whether an MCP server, or its demand for a sign-in, answered at a URL.
func foundServer(trace evidence.Trace) bool {
	exchange := trace.HTTP
	if exchange == nil {
		return false
	}
	// With a bad status, only the errors of a server without a handshake show that the URL is right.
	refusal := trace.Error
	return trace.Hello != nil || exchange.Status == http.StatusUnauthorized || refusal != nil &&
		(exchange.Status == 0 || len(refusal.Supported) > 0 || slices.Contains([]int{unknownMethod, headerMismatch, unsupportedVersion}, refusal.Code))
}
