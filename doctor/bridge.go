package doctor

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

//go:embed no_browser.cjs
var noBrowser []byte

// forBridge keeps mcp-remote from opening a browser unasked. With --sign-in it may, and is waited for.
func (d *Doctor) forBridge(s *subject, launch evidence.Launch, client mcpclient.Client) mcpclient.Client {
	if bridge, _ := launchers.Parse(launch.Argv).Bridge(environOf(launch).Lookup); bridge.URL == "" {
		return client
	}
	if d.options.SignIn {
		watch := client.Watch
		client.Timeout = max(client.Timeout, cmp.Or(d.options.CallTimeout, consentWait))
		client.Watch = func(sofar evidence.Trace) evidence.Ending {
			if end := watch(sofar); !causes.MayOpenBrowser(&evidence.Case{Trace: sofar}) {
				return end
			}
			return ""
		}
		return client
	}
	folder, err := s.scratchFolder()
	script := filepath.Join(folder, "no-browser.cjs")
	if err == nil && os.WriteFile(script, noBrowser, 0o600) == nil {
		client.Preload = script
	}
	return client
}

// behindBridge talks to the server that a failed mcp-remote entry names. It is nil for any other entry.
func (d *Doctor) behindBridge(ctx context.Context, c *evidence.Case, script mcpclient.Script) *evidence.Bridged {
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
	direct := evidence.Launch{Source: c.Launch.Source, Env: env.Only(kept...).Vars, Dir: c.Launch.Dir,
		Transport: evidence.HTTP, FallsBack: !slices.Contains([]string{"http-only", "sse-only"}, bridge.Strategy), URL: bridge.URL, Headers: bridge.Headers}
	if bridge.Strategy == "sse-only" {
		direct.Transport = evidence.SSE
	}
	for _, pair := range bridge.Headers {
		d.options.Secrets.LearnConfigured(environ.Split(pair))
	}
	d.options.Progress(c.Server.Label(), "checking its URL without the bridge")
	script.OnNode, script.Patient, script.HelloLimit, script.Calls = true, false, 0, nil
	script.Hold, script.Probes = 0, false // by default the bridge opens with initialize
	waitOn := func(evidence.Trace) evidence.Ending { return "" }
	return &evidence.Bridged{Launch: direct, Trace: d.client(script, waitOn).Converse(ctx, direct)}
}
