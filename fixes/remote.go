package fixes

import (
	"net/url"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// TransportName is how a transport is called in a sentence.
func TransportName(transport evidence.Transport) string {
	if transport == evidence.SSE {
		return "HTTP+SSE"
	}
	return "Streamable HTTP"
}

// SetTransport writes the type in the client's own spelling, or the --transport of a bridge.
func SetTransport(c *evidence.Case, transport evidence.Transport) Fix {
	id := "transport:" + string(transport)
	if bridge, ok := bridgeOf(c); ok {
		strategy := string(transport) + "-only"
		return ReplaceWords(c, TransportOption, id, "give mcp-remote --transport "+strategy, bridge.StrategyAt, 1, strategy)
	}
	return Fix{ID: id, Title: "set the entry's type to " + TransportName(transport), Reach: TransportOption, Edit: clients.Edit{Transport: transport}}
}

// SpeakTransport tries a transport that the client has no word for.
func SpeakTransport(transport evidence.Transport) Fix {
	return Fix{ID: "speak:" + string(transport), Title: "speak " + TransportName(transport), Reach: SameLaunch, Vary: Variation{Transport: transport}}
}

// AvoidProxy connects directly.
func AvoidProxy() Fix {
	return Fix{ID: "no-proxy", Title: "connect without the proxy", Reach: SameLaunch, Vary: Variation{NoProxy: true}}
}

// SetPath gives the URL another path, already escaped. The transport is left as it is when it is "".
func SetPath(c *evidence.Case, reach Reach, id, path string, transport evidence.Transport) Fix {
	fix := rewriteURL(c, reach, id, "change the URL's path to "+path, func(address string, old *url.URL) (string, bool) {
		end := strings.IndexAny(address+"?", "?#")
		start, ok := strings.CutSuffix(address[:end], old.EscapedPath())
		if !ok { // a space or an accent may be written as it is
			start, ok = strings.CutSuffix(address[:end], old.Path)
		}
		return start + path + address[end:], ok
	})
	if transport != "" {
		fix.Title, fix.Edit.Transport = fix.Title+", and its type to "+TransportName(transport), transport
	}
	return fix
}

// SetLoopback puts a loopback address in the place of localhost.
func SetLoopback(c *evidence.Case, host string) Fix {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return rewriteURL(c, Respelling, "loopback", "write "+host+" in place of localhost", func(address string, old *url.URL) (string, bool) {
		before, after, ok := strings.Cut(address, "//"+old.Hostname())
		return before + "//" + host + after, ok
	})
}

// rewriteURL changes the URL as it is written, so that its variables stay. If the part to change comes from
// a variable, the fix is only advice: the variable's value may be a secret.
func rewriteURL(c *evidence.Case, reach Reach, id, title string, change func(address string, old *url.URL) (string, bool)) Fix {
	written, expanded := c.Server.URL, c.Launch.URL
	bridge, bridged := bridgeOf(c)
	if bridged {
		written, expanded = "", bridge.URL
		if words := launchers.Parse(c.Server.Argv).Words; bridge.URLAt < len(words) {
			written = words[bridge.URLAt]
		}
	}
	fix := Fix{ID: id, Title: title, Reach: reach}
	old, err := url.Parse(strings.TrimSpace(expanded))
	if err != nil { // a masked URL, in a saved case
		old = &url.URL{}
	}
	address, inPlace := change(strings.TrimSpace(written), old)
	if !inPlace || written == "" {
		address, _ = change(old.String(), old)
		fix.Advice = true
	}
	if bridged {
		fix.Edit = ReplaceWords(c, reach, id, title, bridge.URLAt, 1, address).Edit
	} else {
		fix.Edit.URL = address
	}
	return fix
}

func bridgeOf(c *evidence.Case) (launchers.Bridge, bool) {
	bridge, _ := launchers.Parse(c.Launch.Argv).Bridge(func(string) (string, bool) { return "", false })
	return bridge, c.Facts.Bridged != nil
}
