package causes

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

// takenSession is what the official SDKs, and servers that copy their examples, say when their one transport is in use or closed.
const takenSession pattern = `(?i)already (?:been )?(?:initiali[sz]ed|connected|started)|transport cannot be reused|only one (?:client|session|connection)|session (?:not found|has been terminated)`

const restartHelp = "restart the server, then connect only your client; tell its author to make a new transport for each "

// usedUp is a server that refuses what it took, or would have taken, right after its start.
func (c conversation) usedUp() *Finding {
	switch {
	case c.Sharing != nil && c.Sharing.Limit == evidence.OneEver:
		return c.withAnswer(httpSingleSession.finding(observed, "the server answers only the first request after its start, and this check has used that up")).
			with("again", "the request that worked now gets "+c.refusalOf(c.Sharing.Refusal)).help("%s", restartHelp+"request")
	case c.heard.Hello == nil && c.Status >= 400 && takenSession.Matches(c.bodyText()) && !c.Endpoint,
		c.heard.Hello == nil && c.heard.Error != nil && takenSession.Matches(c.heard.Error.Message):
		return c.withAnswer(httpSingleSession.finding(observed, "the server has only one session, which an earlier connection has taken")).help("%s", restartHelp+"session")
	}
	return nil
}

// refusalOf sums up another failure than the first.
func (c conversation) refusalOf(failure evidence.Failure) string {
	c.Failure = failure
	if c.Status == 0 {
		return cmp.Or(c.Error, "no answer")
	}
	return strings.TrimSuffix(c.answer()+": "+cmp.Or(c.rpcError(), strings.Join(strings.Fields(c.bodyText()), " ")), ": ")
}

// oneSession is for a server that served the doctor, and may not serve the client.
func oneSession(in *inquiry) *Finding {
	c := in.conversation()
	if c.Sharing == nil {
		return nil
	}
	f := httpSingleSession.finding(observed, "the server serves only one session after its start, and this check has used that up").help("%s", restartHelp+"session")
	switch c.Sharing.Limit {
	case evidence.OneAtATime:
		f.reworded("the server refuses a second client while one is connected").as(Warning).
			help("connect one client or window at a time; tell its author to make a new server object and transport for each session")
	case evidence.NewestOnly:
		f.reworded("the server stops answering a client as soon as another connects, as this check did").as(Warning).
			help("reconnect your client, and use one at a time; tell its author to keep a transport for each session")
		return f.with("ping", "the earlier of two sessions gets "+c.refusalOf(c.Sharing.Refusal))
	}
	return f.with("again", "a further session gets "+c.refusalOf(c.Sharing.Refusal))
}

// transportLapse judges an answer that the doctor put up with.
func transportLapse(in *inquiry) *Finding {
	c := in.conversation()
	var worst *Finding
	for _, lapse := range c.Lapses {
		c.Failure = lapse
		f := httpNonconforming.finding(observed, "the server answers a notification with %s instead of 202 Accepted", c.answer()).
			help("tell the server's author to answer notifications with 202 and no body")
		if lapse.Fault == evidence.NoStream {
			f.reworded(fmt.Sprintf("the server answers the GET for its event stream with %s instead of a stream or 405", c.answer())).
				help("tell the server's author to answer GET with 405 if it has no stream")
		}
		// No client that was measured minds these.
		harmless := slices.Contains([]int{http.StatusNoContent, http.StatusNotFound}, lapse.Status) || lapse.Fault == evidence.NoStream && lapse.Status/100 == 2
		switch c.withAnswer(f); {
		case !harmless && slices.Contains(in.rules.Refuses, lapse.Fault):
			return f.reworded(f.Message + ", and " + in.caller() + " then drops the server")
		case !harmless && in.rules.Client == "generic":
			worst = f.reworded(f.Message + ", which strict clients refuse").as(Warning)
		case worst == nil:
			worst = f.as(Info)
		}
	}
	return worst
}

// misframed is a reply that is there, but not in the form that its headers promise.
func (c conversation) misframed() *Finding {
	hasReply := strings.Contains(c.Body, `"jsonrpc"`) && (strings.Contains(c.Body, `"result"`) || strings.Contains(c.Body, `"error"`))
	isJSON := strings.HasPrefix(c.Body, "{")
	_, event := namedEvent.Find([]string{c.Body})
	var fault string
	switch mediaType := c.mediaType(); {
	case c.Fault != evidence.NotMessage && c.Fault != evidence.Unanswered || c.Status/100 != 2:
		return nil
	case !hasReply || c.isPage() && !isJSON || c.Transport != evidence.HTTP:
		return nil
	case c.ContentType == "":
		fault = "sends its reply without a Content-Type"
	case mediaType != "application/json" && mediaType != "text/event-stream":
		fault = "sends its reply with the Content-Type " + mediaType
	case mediaType == "application/json" && strings.Contains("\n"+c.Body, "\ndata:"):
		fault = "sends an event stream, but calls it application/json"
	case mediaType == "application/json":
		return nil
	case isJSON:
		fault = "sends plain JSON, but calls it text/event-stream"
	case event != "" && event != "message":
		fault = fmt.Sprintf("sends its reply in an event called %q, where clients read only \"message\"", event)
	default:
		return nil
	}
	return c.withAnswer(httpNotMCP.finding(observed, "the server %s, which clients refuse", fault)).by(author).
		help("tell the server's author: a request's reply is the body of application/json, or a message event of text/event-stream")
}

const namedEvent pattern = `(?m)^event: ?(\S+)`
