package doctor

import (
	"context"
	"net/http"
	"slices"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/transcript"
)

// converseByURL chooses the transport as the client does, and converses by it.
func (d *Doctor) converseByURL(ctx context.Context, c *evidence.Case, s script, l look) sighting {
	by := func(transport evidence.Transport, l look) sighting {
		s := s
		// HTTP+SSE is older than server/discover.
		s.transport, s.probes = transport, s.probes && transport == evidence.HTTP
		return d.converse(ctx, c, s, l)
	}
	if c.Launch.FallsBack {
		first := by(evidence.HTTP, l)
		if !mayFallBack(first.trace) || s.version == transcript.ModernVersion {
			return first
		}
		l.stall = 0
		second := by(evidence.SSE, l)
		if saysMore(second.trace.HTTP, first.trace.HTTP) {
			return second
		}
		return first
	}
	patiently := l
	patiently.stall = never
	if d.options.NoExperiments {
		l = patiently
	}
	seen := by(c.Launch.Transport, l)
	// A stream that names no endpoint is what many Streamable HTTP servers give to a GET. Any other gets the whole wait.
	if seen.trace.End == evidence.EndExplained && l.first && !spoke(by(evidence.HTTP, look{helloLimit: guessWait}).trace) {
		return by(c.Launch.Transport, patiently)
	}
	return seen
}

func spoke(trace evidence.Trace) bool { return trace.Hello != nil || trace.Error != nil }

// mayFallBack reports whether the first POST was answered, but not as Streamable HTTP would be.
func mayFallBack(trace evidence.Trace) bool {
	exchange := trace.HTTP
	if exchange == nil || trace.Stage != evidence.StageInitialize || trace.Hello != nil || trace.Silent() {
		return false
	}
	return exchange.Fault != "" && exchange.Status != http.StatusUnauthorized && exchange.Status != http.StatusTooManyRequests
}

// saysMore reports whether the GET of a client that fell back shows more than the POST before it did.
// An HTTP+SSE server has no route for that POST, so only the GET meets its checks and its faults.
func saysMore(get, post *evidence.Exchange) bool {
	noRoute := post.Status == http.StatusNotFound || post.Status == http.StatusMethodNotAllowed
	turnedAway := slices.Contains([]int{http.StatusForbidden, http.StatusMisdirectedRequest, http.StatusTooManyRequests}, get.Status) ||
		get.Status >= http.StatusInternalServerError && get.Status != http.StatusNotImplemented
	return get.Endpoint || get.Status == http.StatusUnauthorized || noRoute && turnedAway
}

// behindBridge talks to the server that a failed mcp-remote entry names. It is nil for any other entry.
func (d *Doctor) behindBridge(ctx context.Context, c *evidence.Case, s script) *evidence.Bridged {
	run := launchers.Parse(c.Launch.Argv)
	env := environ.Env{OS: c.OS, Vars: c.Launch.Env}.With(run.Env...)
	bridge, ok := run.Bridge(env.Lookup)
	if !ok {
		return nil
	}
	kept := []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	if bridge.Proxied {
		kept = append(kept, "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")
	}
	direct := &evidence.Case{OS: c.OS, Launch: evidence.Launch{Source: c.Launch.Source, Env: env.Only(kept...).Vars, Dir: c.Launch.Dir,
		Transport: evidence.HTTP, FallsBack: !slices.Contains([]string{"http-only", "sse-only"}, bridge.Strategy), URL: bridge.URL, Headers: bridge.Headers}}
	if bridge.Strategy == "sse-only" {
		direct.Launch.Transport = evidence.SSE
	}
	for _, pair := range bridge.Headers {
		d.options.Secrets.LearnConfigured(environ.Split(pair))
	}
	d.options.Progress(c.Server.Name, "checking its URL without the bridge")
	s.probes = false // by default the bridge opens with initialize
	return &evidence.Bridged{Launch: direct.Launch, Trace: d.converse(ctx, direct, s, look{}).trace}
}
