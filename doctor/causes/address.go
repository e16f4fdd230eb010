package causes

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
)

// advertisedPath is an endpoint that an answer names, alone or at the end of a URL.
const advertisedPath pattern = `(?:^|[\s"'` + "`" + `(]|://[\w.:-]+)((?:/[\w.-]+)*/(?:mcp|sse)[\w/-]*)`

const wantsTLS pattern = `(?i)HTTP request (?:was sent )?to (?:an )?HTTPS|speaking plain HTTP to an SSL`

// misaddressed is a URL that answers, but not as an MCP server of the entry's transport does.
func (c conversation) misaddressed() *Finding {
	switch {
	case foundServer(c.heard) && !c.knowsNoGreeting() || c.Endpoint || c.Status > http.StatusNotImplemented || c.Fault == evidence.ProxyRefused:
		return nil
	case c.Fault == evidence.NoEndpoint && c.Compressed && c.Body == "":
		return c.withAnswer(httpNonconforming.finding(suspected, "the event stream is compressed with gzip, which holds its events back in a buffer")).
			help("tell whoever runs it to turn off compression for text/event-stream, in the server or the proxy in front of it")
	case c.Fault == "" && c.Transport == evidence.SSE: // some servers hold a GET back until they have something to say
		return c.wrongTransport()
	case c.Fault == "":
		return nil
	case c.Fault == evidence.ForeignRedirect:
		return c.redirectedAway()
	case wantsTLS.Matches(c.Body):
		f := httpNotMCP.finding(observed, "%s speaks TLS, but the URL begins with http://", c.url.Host)
		return c.withScheme(c.withAnswer(f).help("write https:// in the URL"), "https")
	case c.Fault == evidence.NotHTTP:
		return c.withAnswer(httpNotMCP.finding(observed, "what listens on %s does not speak HTTP", c.url.Host)).help("check the port, and whether the URL should begin with https://")
	case c.Status == http.StatusInternalServerError && c.Transport == evidence.HTTP:
		return nil
	}
	if f := c.wrongTransport(); f != nil {
		return f
	}
	f := c.withAnswer(httpNotMCP.finding(observed, "%s", c.whatAnswers())).help("copy the URL again from the server's instructions")
	if !strings.HasSuffix(strings.TrimRight(c.url.Path, "/"), "/mcp") {
		f.Help += "; it often ends in /mcp"
	}
	// A silent server could cost the whole wait at every path.
	if !c.heard.Silent() && c.Status != http.StatusInternalServerError && c.prove(f, c.otherPaths()...).Helped() {
		return lockedBehind(f)
	}
	elsewhere := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusNotImplemented}
	if c.Fault == evidence.Unanswered || c.Fault == evidence.BadStatus && !slices.Contains(elsewhere, c.Status) {
		return nil
	}
	return f
}

// knowsNoGreeting tells a JSON-RPC error for an unknown path from that of a server without a handshake,
// which refuses initialize in the same words.
func (c conversation) knowsNoGreeting() bool {
	if c.Status != http.StatusNotFound && c.Status != http.StatusMethodNotAllowed || c.heard.Error == nil || c.heard.Hello != nil || c.bridged() {
		return false
	}
	return c.heard.Error.Code == unknownMethod && c.prove(c.versionFinding(transcript.ModernVersion), speak(transcript.ModernVersion)) == evidence.NoBetter
}

// lockedBehind weakens a finding whose trial got only as far as a 401, which any site may give.
func lockedBehind(f *Finding) *Finding {
	if next := f.next; next != nil && next.Trace.Hello == nil && next.Trace.HTTP != nil && next.Trace.HTTP.Status == http.StatusUnauthorized {
		f.Certainty = suspected
		f.Evidence = slices.DeleteFunc(f.Evidence, func(e Evidence) bool { return e.Source == string(confirmed) })
		f.with("trial", next.Trace.HTTP.Request+" asks for a token or a sign-in instead, so the doctor could not check further")
	}
	return f
}

func (c conversation) whatAnswers() string {
	switch {
	case c.Fault == evidence.Redirected:
		return fmt.Sprintf("the URL redirects to %s (%s), in a way that loses the request", c.Location, c.answer())
	case c.Fault == evidence.NoEndpoint:
		return "the URL opens an event stream, but not that of an MCP server"
	case c.Fault == evidence.Oversized:
		return "the URL answers with more than 16 MiB, which is more than clients read"
	case c.Fault == evidence.NotMessage && c.isPage():
		return "the URL is a web page, not an MCP server"
	case c.Fault == evidence.NotMessage || c.Fault == evidence.Unanswered:
		return fmt.Sprintf("the URL answers %s with %s, but not with an MCP message", c.answer(), c.mediaType())
	}
	if notice := retired.Group(c.Body); notice != "" {
		return fmt.Sprintf("there is no MCP server at this path any more: it answers %s and says: %s", c.answer(), strings.TrimSpace(notice))
	}
	return "there is no MCP server at this path: it answers " + c.answerInFull()
}

// retired is the text of a page or an error that announces the end of an address.
const retired pattern = `(?i)([^<>"\n]{10,120}\b(?:shut down|turned down|retired|discontinued|deprecated|sunset|no longer (?:available|supported)|has moved)\b[^<>"\n]{0,200})`

func (c conversation) redirectedAway() *Finding {
	f := c.withAnswer(httpNotMCP.finding(observed, "the URL redirects to another origin, %s", c.Location)).
		help("if that is the server and you trust it with the entry's headers, write it as the URL; if it is a login page, the URL is not for MCP clients")
	// A home page may lead to the documentation, and a server behind a gateway adds a slash under its inner name.
	if c.prove(f, c.otherPaths()...).Helped() {
		return lockedBehind(f)
	}
	if c.Status == http.StatusTemporaryRedirect || c.Status == http.StatusPermanentRedirect || c.Transport == evidence.SSE {
		return f.with("note", "the doctor does not follow it; your client may, but without the Authorization header")
	}
	return f
}

func opposite(transport evidence.Transport) evidence.Transport {
	if transport == evidence.SSE {
		return evidence.HTTP
	}
	return evidence.SSE
}

func (c conversation) wrongTransport() *Finding {
	if c.remote.FallsBack {
		return nil
	}
	theirs := opposite(c.Transport)
	f := c.withAnswer(httpWrongTransport.finding(suspected, "the server speaks %s, but the entry makes %s use %s",
		fixes.TransportName(theirs), c.sender(), fixes.TransportName(c.Transport)))
	fix := fixes.SetTransport(c.Case, theirs)
	verdict := c.prove(f.help("%s", fix.Title), guess(fix))
	// A trial that stops at the config means that the client has no word for that transport.
	if c.try(Trial{Fix: fix}).Trial.Stage == evidence.StageConfig {
		f.reworded(fmt.Sprintf("the server speaks %s at this URL, which %s does not", fixes.TransportName(theirs), c.caller())).
			help("ask the server's author for a %s address, or reach it through a bridge such as mcp-remote", fixes.TransportName(c.Transport))
		if verdict = c.prove(f, guess(fixes.SpeakTransport(theirs))); verdict == evidence.Cured {
			c.prove(f, c.otherPaths()...)
		}
	}
	switch verdict {
	case evidence.Cured, evidence.Further:
		return lockedBehind(f)
	case evidence.Untried:
		oldPath := strings.HasSuffix(strings.TrimRight(c.url.Path, "/"), "/sse")
		refusesMethod := c.Status == http.StatusBadRequest || c.Status == http.StatusMethodNotAllowed || c.Fault == evidence.NoEndpoint
		if c.Fault == evidence.OldStream {
			return f
		} else if theirs == evidence.HTTP && refusesMethod || theirs == evidence.SSE && oldPath && c.Status/100 == 4 {
			return f.reworded(fmt.Sprintf("the entry's type is wrong: %s gets no usable answer (%s)", fixes.TransportName(c.Transport), c.answer()))
		}
	}
	return nil
}

func (c conversation) sender() string {
	if c.bridged() {
		return "mcp-remote"
	}
	return c.caller()
}

// otherPaths are where else on its origin the server may be: where it redirects, below, beside or above the path,
// at the usual places, or where its answer says.
// A fix's ID is its place in this list, so that it holds nothing of the URL.
func (c conversation) otherPaths() (candidates []fixes.Fix) {
	current := c.url.EscapedPath()
	trimmed := strings.TrimRight(current, "/")
	folder := strings.TrimSuffix(strings.TrimSuffix(trimmed, "/mcp"), "/sse")
	paths := []string{current, current, folder + "/mcp", "/mcp", folder + "/sse", "/sse", path.Clean("/" + strings.ToLower(current)), cmp.Or(folder, "/"), "/", "/api/mcp", "/v1/mcp"}
	guessed := len(paths)
	if _, named := advertisedPath.Find([]string{c.bodyText()}); named != "" {
		paths = append(paths, named)
	}
	if c.Fault == evidence.Redirected {
		paths[0] = looseURL(c.Location).EscapedPath()
	}
	if folder != trimmed && current == trimmed {
		paths[1] = current + "/"
	}
	for i, path := range paths {
		// What stands before /mcp may choose a tenant or a project, and the path without it is then another server.
		leavesEndpoint := folder != trimmed && i > 1 && i < guessed && !strings.HasPrefix(strings.ToLower(path), strings.ToLower(folder))
		if path == cmp.Or(current, "/") || path == "" || slices.Index(paths, path) < i || leavesEndpoint && path != "/mcp" {
			continue
		}
		reach := fixes.TransportOption
		if leavesEndpoint {
			reach = fixes.OtherName
		}
		transport := evidence.HTTP
		if strings.HasSuffix(strings.TrimRight(path, "/"), "/sse") {
			transport = evidence.SSE
		}
		if transport == c.remote.Transport || c.remote.FallsBack || c.bridged() || i < 2 {
			transport = ""
		}
		candidates = append(candidates, guess(fixes.SetPath(c.Case, reach, fmt.Sprint("path:", i), path, transport)))
	}
	return candidates
}
