package complaint

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// Error numbers are Linux's, macOS's and Windows's, for messages in other languages.
func networkRules() []rule {
	return []rule{
		{kind: PortTaken, pattern: `(?i)EADDRINUSE|(?:address|port)\b.{0,30}\b(?:already )?in use|AddrInUse|port is already allocated|(?:errno|os error|winerror) (?:98|48|10048)\b|one usage of each socket`},
		{kind: PortForbidden, pattern: `(?i)listen EACCES|bind: permission denied|BindException: Permission|attempting to bind.*permission denied|(?:os error|winerror) 10013`},
		{kind: Untrusted, pattern: `(?i)CERTIFICATE_VERIFY_FAILED|self[- _]signed[ _]cert|unable to (?:get local issuer|verify the first) cert|certificate (?:has expired|signed by unknown|is not (?:trusted|valid))|` +
			`x509: |PKIX path|invalid peer certificate|remote certificate is invalid|ERR_TLS_CERT|certificate verify failed`},
		{kind: NotTLS, pattern: `(?i)wrong[ _]version[ _]number`},
		{kind: Unresolved, pattern: `(?:ENOTFOUND|EAI_AGAIN|querySrv E\w+) ([\w.\[\]:-]*[\w\]])|UnknownHostException: ([\w.-]+)|lookup ([\w.-]+)(?: on \S+)?: |(?i:(?:translate|resolve) host(?: ?name)?:? )["']?([\w.-]+)|` +
			`Unknown MySQL server host '([^']+)'`},
		{kind: Unresolved, pattern: `(?i)ENOTFOUND\b.*getaddrinfo|\bENOTFOUND\b|EAI_AGAIN|gaierror|getaddrinfo|Name or service not known|nodename nor servname|failure in name resolution|no such host|` +
			`failed to lookup address|ERR_NAME_NOT_RESOLVED|UnresolvedAddress|Name does not resolve|SocketException \((?:11|0x\w+)\): Resource temporarily`},
		{kind: Refused, pattern: `connect (?:ENOENT|ECONNREFUSED) ([/\\]\S+)|dial unix (\S+): connect: (?:no such|connection ref)|on socket "([^"]+)" failed: (?:No such|Connection ref)|through socket '([^']+)'`},
		{kind: Refused, pattern: `(?i)ECONNREFUSED|Connection ?Refused|Connect call failed|actively refused|(?:errno|os error|winerror) (?:111|61|10061)\b|ERR_CONNECTION_REFUSED|connection to .* was refused`},
		{kind: Unanswered, pattern: `(?i)connect (?:ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL)|ECONNRESET|Connect(?:ion)?Timeout|connect(?:ion)? timed? ?out|network is unreachable|no route to host|` +
			`dial tcp .*timeout|connection reset by peer|socket hang up|ServerSelection|All connection attempts failed|java\.net\.ConnectException|Communications link failure|httpx\.ConnectError`},
		{kind: Rejected, pattern: `(?i)password authentication failed|Permission denied \(publickey|could not read Username for|access denied for user|login failed for user|WRONGPASS|NOAUTH |ER_ACCESS_DENIED|bad credentials|invalid_(?:grant|client|auth|token|api_key)\b|` +
			`\b401\W+unauthorized|\b403\W+forbidden|(?:status(?: ?code)?|HTTP(?: error)?|error code|returned|responded with)\W+40[13]\b|InvalidClientTokenId|ExpiredToken|AADSTS\d+`},
		{kind: BadStatus, pattern: `(?i)(?:status(?: ?code)?|HTTP(?: error)?|error code|responded with)\W+(?P<value>[45]\d\d)\b|\b(?P<value>[45]\d\d) (?:Client Error|Server Error|Not Found|Too Many Requests|Bad Gateway|Service Unavailable)`},
	}
}

const (
	hostName pattern = `(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|[A-Za-z][\w-]*(?:\.[\w-]+)*|\[[\da-f:]+\]|::1)`
	// hostAndPort are the ways in which libraries write the two apart.
	hostAndPort pattern = `(?i)host\W{1,3}(` + hostName + `)["']?,?\s+port\W{1,3}(\d{2,5})|\(['"](` + hostName + `)['"], (\d{2,5})|["'](` + hostName + `)["'](?: \(\S+\))?,? port (\d{2,5})|` +
		`address: '([^']+)',\s+port: (\d{2,5})|(?:^|[\s'"(=/@])(` + hostName + `)(?:/[\d.]*)?:(\d{2,5})\b(?:$|[^:.]|[:.](?:$|\D))|\bto (` + hostName + `) port (\d{2,5})`
	sourceFile pattern = `(?i)\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|cs|php|c|cc|cpp|json|toml|ya?ml)$|^(?:line|code|port|pid|status|error)$`
	webAddress pattern = `\b([a-zA-Z][\w+]*://[^\s'"<>)\x60]+)`
	// userInfo runs to the last @, since a password that breaks its URL would pass for a host and port.
	userInfo pattern = `://.*@`
	// documentation is a link for the reader, not an address that failed.
	documentation pattern = `(?i)(?:\b(?:see|visit|docs?|documentation|information|details|help|report|issues?|guide|from|one at)\b[^\n]{0,30}?)https?://\S+|file://\S+`
	quotedHost    pattern = `(?i)(?:server (?:on|at)|resolve|host(?:name)?)\W{1,3}'([\w.-]+)'|connect(?:ing)? to ([\w-]+(?:\.[\w-]+)*\.[a-z]{2,})\b`
	portIn        pattern = `(?i)(?:port\W{0,3}|(?:localhost|\d\.\d+|\]|:|tcp6? ):|['"], ?)(\d{2,5})\b`
)

// addressIn finds host:port or a host. It prefers IPv4 where a program has tried both families.
func addressIn(text string) string {
	text = userInfo.Regexp().ReplaceAllString(documentation.Remove(text), "://")
	var found string
	if link, err := url.Parse(strings.TrimRight(webAddress.Group(text), ".,:;")); err == nil {
		found = link.Host
	}
	for _, match := range hostAndPort.Regexp().FindAllStringSubmatch(webAddress.Remove(text), 8) {
		for i := 1; i < len(match); i += 2 {
			host := strings.Trim(match[i], "[]")
			switch {
			case host == "" || sourceFile.Matches(host):
			case !strings.Contains(host, ":"):
				return net.JoinHostPort(host, match[i+1])
			case found == "":
				found = net.JoinHostPort(host, match[i+1])
			}
		}
	}
	return cmp.Or(found, quotedHost.Group(text))
}

func (s *statement) withAddress(c Complaint, l line) Complaint {
	if c.Subject != "" {
		return c
	}
	c.Subject = addressIn(l.text)
	if c.Subject == "" || strings.HasPrefix(c.Subject, "[") {
		c.Subject = cmp.Or(addressIn(s.text()), c.Subject)
	}
	return c
}

// HostAndPort takes apart the subject of a complaint about the network. A socket's path has neither.
func (c Complaint) HostAndPort() (host, port string) {
	if host, port, err := net.SplitHostPort(c.Subject); err == nil {
		return host, port
	}
	if strings.ContainsAny(c.Subject, `/\`) {
		return "", ""
	}
	return c.Subject, ""
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool {
	address := net.ParseIP(host)
	return strings.EqualFold(host, "localhost") || address.IsLoopback() || address.IsUnspecified()
}
