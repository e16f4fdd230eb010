package causes

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

const (
	tooLittleScope pattern = `(?i)insufficient[_ ]scope`
	scopeParameter pattern = `(?i)\bscope\s*=\s*(?:"([^"]+)"|([^\s,"]+))`
	aboutTokens    pattern = `(?i)token|api.?key|credential|authenticat|unauthori[sz]ed|authorization|\bscopes?\b`
	aboutForms     pattern = `(?i)[cx]srf|authenticity.?token`
	markup         pattern = `(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)|<[^>]*>?`
	aboutHost      pattern = `(?i)\b(?:invalid|bad|unknown|blocked|forbidden|untrusted|disallowed|illegal)\W+host(?:name)?s?\b|\bhost(?:name)?\b.{0,80}\bnot (?:allowed|permitted|trusted|valid)|dns.?rebinding|allowed.?hosts`
	aboutOrigin    pattern = `(?i)\b(?:invalid|bad|unknown|blocked|forbidden|untrusted|disallowed|illegal|missing|cross)\W+origin\b|\borigin\b.{0,80}\b(?:not (?:allowed|permitted|trusted|valid)|required)`
)

func (c conversation) isPage() bool { return strings.Contains(c.ContentType, "html") }

// bodyText is what a person would read of the body. The markup of any page may speak of tokens and origins.
func (c conversation) bodyText() string {
	if c.isPage() {
		return markup.Regexp().ReplaceAllString(c.Body, " ")
	}
	return c.Body
}

func (c conversation) unauthorized() *Finding {
	said := c.Challenge + " " + c.bodyText()
	forbidden := c.Status == http.StatusForbidden
	sent := strings.Join(c.Credentials, " and ")
	f := httpAuth.finding(observed, "the server refuses the token in %s (%s)", sent, c.answer()).
		help("it may have expired or be for another service; put a new one in the entry")
	switch {
	case (forbidden || c.Status == http.StatusUnauthorized) && tooLittleScope.Matches(said):
		f.reworded("the token is valid, but has too little scope (" + c.answer() + ")").help("get a token with more scope, and put it in the entry")
		if _, scope := scopeParameter.Find([]string{c.Challenge}); scope != "" {
			f.help("get a token with the scope %q, and put it in the entry", scope)
		}
	case forbidden && c.checksHeader() != "":
		return nil
	case c.Status == http.StatusBadRequest && sent != "" && strings.Contains(strings.ToLower(said), "authorization"):
		f.reworded("the server cannot read the token in "+sent+" ("+c.answer()+")").help("%s", `write it as the server's instructions do, usually "Bearer " and then the token`)
	case c.Status != http.StatusUnauthorized && (!forbidden || c.Challenge == "" && (!aboutTokens.Matches(said) || aboutForms.Matches(said))):
		return nil
	case sent != "":
		c.flawedToken(f)
	case c.SignIn != nil:
		return c.needsSignIn()
	default:
		f.reworded("the server wants a token (" + c.answer() + "), and the entry's headers hold none").
			help("add the header that the server's instructions name, usually Authorization; if a key is part of the URL, check that")
		if !forbidden {
			f.with("oauth", "it publishes no way to sign in")
		}
	}
	return c.withAnswer(f)
}

// flawedToken points out what is plainly wrong with a refused token, as far as a masked one shows it too.
func (c conversation) flawedToken(f *Finding) {
	if len(c.Facts.Placeholders) > 0 {
		list := some(c.Facts.Placeholders, 4)
		f.with("note", list+" still holds an example value").help("put your own token in %s", list)
		return
	}
	for _, pair := range c.remote.Headers {
		name, value := environ.Split(pair)
		switch value = strings.TrimSpace(value); {
		case !slices.ContainsFunc(c.Credentials, func(sent string) bool { return strings.EqualFold(sent, "the header "+name) }):
		case value == "" || strings.EqualFold(value, "Bearer"):
			f.with("note", "the header "+name+" holds no token").help("put your token there, or set the variable that it comes from")
		case strings.Contains(value, "${") && c.bridged():
			f.with("note", "the header "+name+" refers to a variable that is not set").help("add that variable to the entry's env")
		}
	}
}

// checksHeader names the header that the server objects to, or is "".
func (c conversation) checksHeader() string {
	switch {
	case c.Status/100 != 4:
	case c.Status == http.StatusMisdirectedRequest || aboutHost.Matches(c.bodyText()):
		return "Host"
	case aboutOrigin.Matches(c.bodyText()):
		return "Origin"
	}
	return ""
}

func (c conversation) sends(header string) bool {
	return slices.ContainsFunc(c.remote.Headers, func(pair string) bool { return strings.HasPrefix(strings.ToLower(pair), strings.ToLower(header)+"=") })
}

// turnedAway is for the answers after which another path or transport would do no better.
func (c conversation) turnedAway() *Finding {
	f := c.withAnswer(httpRejected.finding(observed, "the server limits the rate of requests (%s)", c.answer()))
	switch header := c.checksHeader(); {
	case c.Status == http.StatusTooManyRequests:
		return c.withRetry(f).by(user).help("wait, then try again; if it lasts, check your plan's limits")
	case header != "" && c.sends(header):
		return f.reworded(fmt.Sprintf("the server does not accept the entry's %s header (%s)", header, c.answer())).by(user).
			help("remove that header from the entry, or add its value to those that the server allows")
	case header == "Host":
		return f.reworded(fmt.Sprintf("the server's Host check does not accept %s (%s)", c.url.Host, c.answer())).by(user).
			help("use the name that it expects in the URL, often localhost, or add %s to the server's allowed hosts", c.url.Host)
	case header == "Origin":
		return f.reworded("the server's Origin check refuses a request without that header (" + c.answer() + ")").
			help("add an Origin header that it allows to the entry, or tell its author that only browsers send one")
	case c.Fault == evidence.ForeignEndpoint:
		return f.reworded("the server wants its messages at "+c.Location+", which is another origin").
			help("clients refuse that; use that origin in the URL, or set the server's public address to %s://%s", c.url.Scheme, c.url.Host)
	}
	return nil
}

func (c conversation) withRetry(f *Finding) *Finding {
	if c.RetryAfter != "" {
		f.with("header", "Retry-After: "+c.RetryAfter)
	}
	return f
}

// rejected is any other status, unless it came with a JSON-RPC error that says more.
func (c conversation) rejected() *Finding {
	if c.Fault != evidence.BadStatus && c.Fault != evidence.ProxyRefused && c.Fault != evidence.Redirected && c.Fault != evidence.ForeignRedirect || c.heard.Error != nil {
		return nil
	}
	f := c.withRetry(c.withAnswer(httpRejected.finding(observed, "the server refuses %s with %s", c.heard.Stage, c.answerInFull()))).
		help("do what its answer says, or show it to whoever runs the server")
	switch {
	case c.Status >= http.StatusBadGateway && c.Status <= http.StatusGatewayTimeout:
		f.reworded("the server is down, or a gateway in front of it cannot reach it (" + c.answer() + ")").help("try again later; if it lasts, tell whoever runs the server")
	case c.Status >= http.StatusInternalServerError:
		f.reworded(fmt.Sprintf("the server fails at %s with %s", c.heard.Stage, c.answerInFull())).help("read the server's own log, or tell whoever runs it")
		if c.Loopback && c.heard.Hello == nil {
			f.help("restart the server and check again, since some answer only one request; otherwise read its log")
		}
	case c.Status == http.StatusBadRequest && c.Session && strings.Contains(strings.ToLower(c.Body), "not initialized"):
		f.reworded("the server has forgotten the session that it just opened (" + c.answerInFull() + ")").
			help("tell whoever runs it: it has to keep each session's transport between requests, or issue no session id")
	case c.Status == http.StatusNotFound && c.Session:
		f.reworded("the server has forgotten the session that it just opened (" + c.answer() + ")").
			help("tell whoever runs it: several copies of a server need shared or sticky sessions")
	case c.heard.Stage == evidence.StageInitialized && c.Status == http.StatusBadRequest && !strings.Contains(strings.ToLower(c.Body), "session"):
		f.reworded("the server refuses the notification that ends the handshake (notifications/initialized) with " + c.answerInFull()).
			help("tell whoever runs it: a message without an id has to get the status 202")
	case c.Status == http.StatusNotFound && c.Endpoint:
		f.reworded("the address that the server gave for messages is not found (" + c.answer() + ")").
			help("tell whoever runs it: behind a proxy, that address must include the proxy's path")
	case c.Status == http.StatusForbidden && len(c.Credentials) > 0 && !c.isPage() && !c.sends("Origin") && !c.sends("Host"):
		f = c.withAnswer(httpAuth.finding(suspected, "the server refuses the request that has the token in %s (%s)", strings.Join(c.Credentials, " and "), c.answer())).
			help("check that the token is current, and that its account and your network may use this server")
		c.flawedToken(f)
	case c.Status == http.StatusForbidden:
		f.by(user).help("check that your token, account and network may use this server; a firewall in front of it can do this too")
	}
	return f
}
