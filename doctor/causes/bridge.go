package causes

import (
	"cmp"
	"fmt"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// bridgedServer blames the server behind mcp-remote, if it fails without the bridge too.
func bridgedServer(in *inquiry) *Finding {
	behind := in.Facts.Bridged
	if behind == nil || in.said.OfLoading() {
		return nil
	}
	c := in.conversation()
	if line := in.said.Line; in.said.Is(complaint.Untrusted) && c.Peer != "" && c.url.Scheme == "https" {
		// Node has its own list of authorities, and does not read the system's.
		return tlsUntrusted.finding(suspected, "this machine trusts the certificate of %s, but the Node that runs mcp-remote does not", c.url.Hostname()).
			with("stderr", line).help("%s", c.howToTrust())
	}
	if behind.Trace.End == evidence.EndReady {
		return nil
	}
	f := in.firstFinding(behindBridge)
	if f == nil && behind.Trace.End == evidence.EndTimeout {
		f = c.unanswered()
	}
	// The bridge may hold a sign-in that the doctor has not, follows redirects, and may have been told to take any certificate.
	if f == nil || f.Severity != Error || c.Fault == evidence.ForeignRedirect || c.Certificate != nil && c.skipsChecks() {
		return nil
	}
	return f.with(bridgeLabel, "its URL fails without mcp-remote too, so the bridge is not at fault")
}

const bridgeLabel = "bridge"

// withBridge says how the server behind a bridge does, for a fault that was found elsewhere.
func (in *inquiry) withBridge(f *Finding) {
	behind := in.Facts.Bridged
	if behind == nil || f.cites(bridgeLabel) {
		return
	}
	switch c := in.conversation(); {
	case behind.Trace.End == evidence.EndReady:
		f.with(bridgeLabel, fmt.Sprintf("its URL lists %s without mcp-remote, so the server is not at fault", count(behind.Trace.Tools.Count, "tool")))
		if f.Code == crashed || f.Code == noReply || f.Code == exitedSilently {
			f.help("update mcp-remote and Node, or give the URL to the client itself if it takes one")
		}
	case c.SignIn != nil:
		f.with(bridgeLabel, "its URL is reachable without mcp-remote, and needs a sign-in")
	default:
		f.with(bridgeLabel, fmt.Sprintf("without mcp-remote, its URL stops at %s: %s", behind.Trace.Stage, c.ending()))
	}
}

// ending says in a few words how the conversation failed.
func (c conversation) ending() string {
	switch {
	case c.heard.Error != nil:
		return c.heard.Error.Message
	case c.Location != "":
		return "it points to " + c.Location
	case c.Status/100 > 2:
		return "it answers " + c.answer()
	case c.Fault != "":
		return cmp.Or(c.Error, string(c.Fault))
	}
	return cmp.Or(c.heard.StartError, c.heard.Invalid, "no usable answer in "+c.heard.Took.String())
}
