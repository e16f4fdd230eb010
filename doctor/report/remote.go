package report

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// httpFacts describe a connection by URL, and the first request that failed.
func httpFacts(launch evidence.Launch, trace evidence.Trace) (found facts) {
	exchange := cmp.Or(trace.HTTP, &evidence.Exchange{Transport: launch.Transport})
	session := ""
	if exchange.Session {
		session = "with a session"
	}
	found.add("url", "%s (%s)", launch.URL, joinSome([]string{fixes.TransportName(exchange.Transport), session}, ", "))
	var names []string
	for _, pair := range launch.Headers {
		name, _ := environ.Split(pair)
		names = append(names, name)
	}
	found.add("headers", "%s", cmp.Or(strings.Join(names, ", "), "none"))
	route := "no proxy"
	if exchange.Proxy != "" {
		route = "proxy " + exchange.Proxy + " from " + exchange.ProxyVariable
	}
	found.add("peer", "%s, %s", cmp.Or(exchange.Peer, "not connected"), route)
	for _, authority := range exchange.Authorities {
		found.add("trusts", "%s", joinSome([]string{authority.Path + " from " + authority.Variable, authority.Error}, ": "))
	}
	if certificate := exchange.Certificate; certificate != nil {
		found.add("tls", "%s: issued by %s for %s, until %s", certificate.Flaw, certificate.Issuer,
			cmp.Or(strings.Join(certificate.Names, ", "), certificate.Subject), certificate.Until.UTC().Format(time.DateOnly))
	}
	if exchange.Fault != "" {
		outcome := string(exchange.Fault)
		if exchange.Status != 0 {
			outcome = "status " + strconv.Itoa(exchange.Status)
		}
		found.add("failed", "%s", joinSome([]string{exchange.Request, outcome, exchange.ContentType, exchange.Location, exchange.Error}, ", "))
	}
	if exchange.Body != "" {
		found.add("body", "%s", strings.Join(strings.Fields(exchange.Body), " "))
	}
	if exchange.SignIn != nil {
		found.add("oauth", "%s", exchange.SignIn.Metadata)
	}
	return found
}
