package causes

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// proxyVariable gives the first of the launch's proxy variables that is set.
func (in *inquiry) proxyVariable() string {
	names := []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"}
	return cmp.Or(slices.DeleteFunc(names, func(name string) bool { return in.env.Get(name) == "" })...)
}

func (in *inquiry) isExempt(host string) bool {
	return slices.ContainsFunc(strings.Split(cmp.Or(in.env.Get("NO_PROXY"), in.env.Get("no_proxy")), ","), func(each string) bool {
		each = strings.TrimLeft(strings.TrimSpace(each), "*.")
		return each != "" && strings.HasSuffix(host, each)
	})
}

// misrouted is a request that went past a proxy which it needs, or through one that cannot reach this machine.
func misrouted(in *inquiry) *Finding {
	failed, variable := in.said.Seen, in.proxyVariable()
	if f := in.bridgeWithoutProxy(variable); f != nil {
		return f
	}
	if failed == nil || failed.Host == "" || variable == "" || slices.Contains(in.checked().Settings, variable) {
		return nil
	}
	connectedTo := func(host string, port int) bool {
		return in.seen(func(o evidence.Operation) bool {
			return o.Kind == evidence.Connects && o.Host == host && o.Port == port
		}) != nil
	}
	direct, local := failed.Kind == evidence.Connects || connectedTo(failed.Host, failed.Port), complaint.IsLoopback(failed.Host)
	proxy := looseURL(in.env.Get(variable))
	proxyPort, _ := strconv.Atoi(proxy.Port())
	switch {
	case local && !direct && connectedTo(proxy.Hostname(), proxyPort):
		fix := fixes.SetVariable("NO_PROXY", strings.TrimPrefix(in.env.Get("NO_PROXY")+",localhost,127.0.0.1", ","))
		f := in.fromComplaint(backendUnreachable, "the server sends its request for %s, which is on this machine, through the proxy in HTTP_PROXY or HTTPS_PROXY",
			net.JoinHostPort(failed.Host, strconv.Itoa(failed.Port))).help("%s", fix.Title)
		in.prove(f, fix)
		return f
	case !local && direct && !in.isExempt(failed.Host) && (in.said.OfNetwork() || in.said.Is(complaint.Waiting)):
		f := in.fromComplaint(backendUnreachable, "the server cannot reach %s, because it connects directly and does not use the proxy in %s", failed.Peer(), variable).
			help("look for a proxy option in the server's instructions, or tell its author")
		f.Certainty = suspected
		if in.runtime().Name == "node" {
			fix := fixes.SetVariable("NODE_USE_ENV_PROXY", "1")
			in.prove(f.help("%s, which needs Node 22.21 or later", fix.Title), guess(fix))
		}
		return f
	}
	return nil
}

// bridgeWithoutProxy is mcp-remote, which uses a proxy only when it is told to.
func (in *inquiry) bridgeWithoutProxy(variable string) *Finding {
	c := in.conversation()
	isBlocked := c.heard.Hello == nil && c.Status == 0 && c.Fault != "" && c.Certificate == nil
	if in.Facts.Bridged == nil || variable == "" || c.Proxy != "" || !isBlocked || complaint.IsLoopback(c.url.Hostname()) || in.isExempt(c.url.Hostname()) {
		return nil
	}
	fix := fixes.SetArgv(fixes.TransportOption, "enable-proxy", "add --enable-proxy to the arguments", append(slices.Clone(in.Server.Argv), "--enable-proxy"))
	f := c.withAnswer(httpUnreachable.finding(suspected, "%s cannot be reached directly, and mcp-remote does not use the proxy in %s", c.url.Host, variable)).help("%s", fix.Title)
	if in.prove(f, fix) == evidence.NoBetter {
		return nil
	}
	return f
}
