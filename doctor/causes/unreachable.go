package causes

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

// captured is a request for this machine that went to a proxy, which may be on another.
func (c conversation) captured() *Finding {
	if c.Proxy == "" || !c.Loopback || c.heard.Hello != nil || c.Fault == "" && !c.heard.Silent() {
		return nil
	}
	f := c.withAnswer(httpUnreachable.finding(suspected, "%s is on this machine, but %s sends the request to a proxy", c.url.Host, c.ProxyVariable)).
		help("add %s to NO_PROXY in the environment that %s starts from, and restart it", c.url.Hostname(), c.caller())
	if c.bridged() {
		f.help("remove --enable-proxy from the arguments, or add NO_PROXY=%s to the entry's env", c.url.Hostname())
	} else if !c.rules.Generic() {
		f.with("note", "this holds if "+c.caller()+" is started with this terminal's variables, and obeys them")
	}
	direct := fixes.AvoidProxy()
	if c.prove(f, direct).Helped() {
		return f
	}
	// If the server itself answers no better, the proxy only passed that on.
	switch e := c.try(Trial{Fix: direct}); {
	case c.Certificate != nil:
	case e.Verdict == evidence.Untried && (c.Status == 0 || c.Status >= http.StatusBadGateway):
		return f
	case e.Trial.Stage == evidence.StageConnect, c.Status >= http.StatusBadGateway && e.Trial.Status != c.Status:
		return f.with("direct", "without the proxy it fails too: "+e.Trial.Symptom)
	}
	return nil
}

func (c conversation) unreachable() *Finding {
	if c.Proxy != "" && c.heard.Stage == evidence.StageConnect && c.Fault != evidence.NotTLS && c.Fault != evidence.TLSFailed {
		return c.badProxy()
	}
	host := c.url.Host
	f := c.withAnswer(httpUnreachable.finding(observed, "%s cannot be reached", host)).help("check the URL, your network and any VPN or proxy that this server needs")
	switch c.Fault {
	case evidence.NameNotFound:
		f.reworded("the name " + c.url.Hostname() + " is not found").help("check its spelling, your network, and any VPN that this server needs")
		if strings.HasSuffix(c.url.Hostname(), "docker.internal") {
			f.help("that name is for use inside a container; outside one, write localhost")
		}
	case evidence.ConnectRefused, evidence.NoConnection:
		if c.OtherFamily != "" {
			return c.otherFamily(f)
		} else if c.Loopback {
			f.reworded("nothing listens on " + host).help("start the server first, since a client does not start one that it reaches by URL; if it runs, check the port")
		} else if c.Fault == evidence.ConnectRefused {
			f.reworded(host + " refuses the connection").help("check the port, and ask whoever runs the server whether it is up")
		}
	case evidence.ConnectTimeout:
		f.reworded(fmt.Sprintf("no connection to %s was made within %s", host, c.heard.Took))
	case evidence.NotTLS:
		f.reworded(host + " does not speak TLS, but the URL begins with https://").
			help("check the port; if the server's instructions say http://, write that, but then the headers travel unencrypted")
		if c.Loopback && c.Proxy == "" {
			return c.withScheme(f, "http")
		}
	case evidence.TLSFailed:
		f.reworded("the TLS handshake with " + host + " failed").help("check the port, and ask whoever runs the server whether it needs a client certificate or a VPN")
	case evidence.Dropped:
		if c.heard.Hello != nil {
			return f.reworded(fmt.Sprintf("the server dropped the connection at %s", c.heard.Stage)).by(author).help("read the server's own log, or tell whoever runs it")
		} else if wrong := c.wrongTransport(); wrong != nil {
			return wrong
		}
		f.reworded(host + " takes the connection, then closes it without an answer").
			help("check whether the URL should begin with https://; a server in a container must listen on 0.0.0.0")
	default:
		return nil
	}
	return f
}

func (c conversation) badProxy() *Finding {
	f := c.withAnswer(httpUnreachable.finding(observed, "the proxy %s cannot be reached", c.Proxy)).
		help("correct or unset %s in the environment that %s starts from, or add %s to NO_PROXY", c.ProxyVariable, c.caller(), c.url.Hostname())
	switch {
	case c.Status == http.StatusProxyAuthRequired:
		f.reworded("the proxy "+c.Proxy+" wants a valid user and password").help("write them in %s, as in http://USER:PASSWORD@%s", c.ProxyVariable, c.Proxy)
	case c.Fault == evidence.ProxyRefused:
		f.reworded(fmt.Sprintf("the proxy %s does not connect to %s: it answers %s", c.Proxy, c.url.Host, c.answer())).
			help("check the URL, and ask whoever runs the proxy to allow it")
	case c.Fault == evidence.ConnectTimeout:
		f.reworded(fmt.Sprintf("no connection to %s was made through the proxy %s within %s", c.url.Host, c.Proxy, c.heard.Took))
	}
	return f
}

func (c conversation) otherFamily(f *Finding) *Finding {
	listener := net.JoinHostPort(c.OtherFamily, cmp.Or(c.url.Port(), map[string]string{"https": "443"}[c.url.Scheme], "80"))
	f.reworded(fmt.Sprintf("nothing listens on %s, but something does on %s", c.url.Host, listener)).
		help("if that is the server, write %s in the URL", listener)
	// Any other host is another origin, which may be another program and gets no request.
	if strings.EqualFold(c.url.Hostname(), "localhost") {
		c.prove(f, fixes.SetLoopback(c.Case, c.OtherFamily))
	}
	return f
}

func (c conversation) untrusted() *Finding {
	certificate := c.Certificate
	if certificate == nil {
		return nil
	}
	from, until := certificate.From.UTC().Format(time.DateOnly), certificate.Until.UTC().Format(time.DateOnly)
	issuer := certificate.Issuer
	if certificate.SelfSigned {
		issuer += ", self-signed"
	}
	f := tlsUntrusted.finding(observed, "the certificate of %s is issued by %s, which is not trusted here", c.url.Hostname(), certificate.Issuer).
		with("issuer", issuer).with("names", cmp.Or(some(certificate.Names, 6), "none")).with("valid", "from "+from+" to "+until)
	if c.Proxy != "" {
		f.with("proxy", c.Proxy+", from "+c.ProxyVariable)
	}
	if c.skipsChecks() {
		f.with("note", "your environment turns Node's check off for every server, so the client may connect; the doctor always checks")
	}
	switch certificate.Flaw {
	case evidence.Expired:
		return f.reworded("the server's certificate expired on " + until).by(author).help("check this machine's clock; if it is right, whoever runs the server has to renew it")
	case evidence.NotYetValid:
		return f.reworded("the server's certificate is not valid until " + from).help("check this machine's clock")
	case evidence.WrongName:
		if len(certificate.Names) == 0 {
			f.with("note", fmt.Sprintf("it has only the common name %q, which some clients still accept", certificate.Subject))
		}
		return f.reworded("the server's certificate is not for " + c.url.Hostname()).
			help("use one of its names in the URL, or have it reissued; if the names are strange, this network may want you to log in first")
	}
	for _, authority := range c.Authorities {
		f.with("note", fmt.Sprintf("%s is %s, but %s", authority.Variable, authority.Path, cmp.Or(authority.Error, "that does not vouch for this issuer")))
	}
	return f.help("%s", c.howToTrust())
}

// unbundledAuthority is a certificate that the system trusts, and that Node does only if it is told to or was built so.
func (c conversation) unbundledAuthority() *Finding {
	told := c.env.Get("NODE_EXTRA_CA_CERTS") != "" || c.env.Get("NODE_USE_SYSTEM_CA") == "1" || strings.Contains(c.env.Get("NODE_OPTIONS"), "-ca")
	if c.PrivateAuthority == "" || !c.rules.BundledRoots || told || c.skipsChecks() {
		return nil
	}
	return tlsUntrusted.finding(suspected, "%s refuses the server's certificate: this system trusts its issuer, but Node has a list of its own", c.caller()).as(Warning).
		with("issuer", c.PrivateAuthority).help("before you start %s, set NODE_EXTRA_CA_CERTS to that authority's PEM file, or on Node 24 set NODE_USE_SYSTEM_CA=1", c.caller())
}

func (c conversation) skipsChecks() bool {
	return (c.bridged() || clients.RunsOnNode(c.rules)) && c.env.Get("NODE_TLS_REJECT_UNAUTHORIZED") == "0"
}

func (c conversation) howToTrust() string {
	const get = "if you know that issuer, such as your company's proxy, get its CA certificate as a PEM file and "
	switch {
	case c.bridged():
		return get + "set NODE_EXTRA_CA_CERTS to its path in the entry's env"
	case c.rules.Generic():
		return get + "set NODE_EXTRA_CA_CERTS (SSL_CERT_FILE for a client not built on Node) to its path before the client starts"
	case clients.RunsOnNode(c.rules):
		return get + "set NODE_EXTRA_CA_CERTS to its path before " + c.caller() + " starts"
	}
	return get + "add it to the system's trusted certificates, or on Linux set SSL_CERT_FILE to its path before " + c.caller() + " starts"
}
