package complaint

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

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
