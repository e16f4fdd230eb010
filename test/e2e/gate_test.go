package e2e

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-doctor/internal/clients"
)

func TestAWarningFailsTheGateOnlyOnRequest(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"noisy": fake("stdout=ready\n"), "quiet": fake()})
	l.expect(0, []string{config, "--junit", "results/mcp.xml", "--report", "report.md"})
	l.holds(l.read("results/mcp.xml"), `tests="2" failures="0"`)
	l.expect(1, []string{config, "--fail-on", "warning", "--junit", "results/mcp.xml"}, "--fail-on warning makes that a failure")
	l.holds(l.read("results/mcp.xml"), `tests="2" failures="1"`, `type="stdout-noise"`)
	l.expect(0, []string{config, "--server", "quiet", "--fail-on", "warning"})
	piped := l.expect(1, []string{"analyze", "report.md", "--fail-on", "warning", "--junit", "-"}, `name="noisy"`)
	l.must(xml.Unmarshal([]byte(piped.stdout), new(struct{})))
}

func TestWrongUseOfTheGateStartsNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config, address := l.config("mcp.json", map[string]entry{"atlas": fake()}), "http://"+l.deadAddress()
	original := l.read(config)
	for want, args := range map[string][]string{
		"give error or warning":       {config, "--fail-on", "info"},
		"not an earlier JUnit file":   {"--junit", config},
		"cannot both go to stdout":    {config, "--json", "--junit", "-"},
		"need a file each":            {config, "--junit", "out", "--report", "./out"},
		"--env goes with a command":   {address, "--env", "A=1"},
		"--header goes with a URL":    {"--header", "A: 1", "--", serverPath},
		"--header number 1 has no":    {address, "--header", "Bearer " + flagSecret},
		"put quotes around a header":  {address, "--header", "Authorization:", "Bearer", flagSecret},
		"no variable of this":         {"--env", flagSecret, "--", serverPath},
		"--wait is for a URL":         {"--wait", "5", "--", serverPath},
		"cannot go with --client all": {config, "--client", "all", "--fix"},
		"--client all needs a server": {"--client", "all"},
	} {
		out := l.expect(2, args, want)
		l.forbid(out.stdout+out.stderr, flagSecret)
	}
	if l.read(config) != original {
		t.Error("the config was overwritten")
	}
}

func TestVariablesOfTheCommandLineReachTheServerAndNoOutput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("ATLAS=" + inheritedSecret)
	given := []string{"--client", "claude-desktop", "--no-experiments", "--env", "NOTES=a=b," + configuredSecret, "--env", "ATLAS"}
	l.expect(0, append(slices.Clone(given), "--", serverPath, "needs-env=NOTES", "needs-env=ATLAS"))
	out := l.expect(1, append(given, "--json", "--report", "report.md", "--junit", "junit.xml", "--", serverPath, "echo", "exit=1"), "NOTES=[masked:NOTES]")
	l.forbid(out.stdout+out.stderr+l.read("report.md")+l.read("junit.xml"), configuredSecret, inheritedSecret)
}

func TestHeadersOfTheCommandLineReachTheServerAndNoOutput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	official := officialHTTP(nil)
	site := l.site(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+flagSecret || r.Header.Get("X-Team") != "a=b" {
			http.Error(w, "unknown: "+r.Header.Get("X-Team"), http.StatusUnauthorized)
			return
		}
		official.ServeHTTP(w, r)
	}))
	got, out := l.diagnose(site.URL, "--client", "all", "--header", "Authorization: Bearer "+flagSecret, "--header", "X-Team=a=b")
	for _, server := range got.Servers {
		if server.Stage != "ready" && (server.Client != "claude-desktop" || server.Status != "skipped") {
			t.Errorf("%s: %s", server.Client, server.summary())
		}
	}
	refused := l.expect(1, []string{site.URL, "--header", "X-Team: " + configuredSecret, "--verbose", "--report", "report.md"}, "[masked:X-Team]")
	l.forbid(out.stdout+refused.stdout+refused.stderr+l.read("report.md"), flagSecret, configuredSecret)
}

func TestAURLCheckWaitsForItsServer(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	var asked atomic.Int32
	official := officialHTTP(nil)
	site := l.site(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch asked.Add(1) {
		case 1: // as a container's port does before the server listens
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			official.ServeHTTP(w, r)
		}
	}))
	l.expect(0, []string{site.URL, "--wait", "60s"})
	if first := site.seen()[:3]; slices.ContainsFunc(first, func(r *http.Request) bool { return r.Method != http.MethodOptions }) {
		t.Error("waiting opened a session")
	}
	l.expect(1, []string{"http://" + l.deadAddress(), "--wait", "0.2"}, "connect")
}

func TestEveryClientGetsAVerdictFromFewLaunches(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.setenv("ATLAS=" + inheritedSecret)
	l.write("server", "#!/bin/sh\necho >> "+l.path("launches")+"\nexec "+serverPath+" \"$@\"\n")
	got, out := l.diagnose("--client", "all", "--no-experiments", "--", "./server")
	distinct := map[string]bool{}
	for _, server := range got.Servers {
		rules, launch := server.Case.Server.Rules, server.Case.Launch
		distinct[fmt.Sprint(launch.Dir, launch.Sockets, slices.Sorted(slices.Values(launch.Env)), rules.Offers, rules.Probes, rules.Capabilities())] = true
		if server.Status != "ok" {
			t.Errorf("%s: %s", server.Client, server.summary())
		}
	}
	launches := strings.Count(l.read("launches"), "\n")
	known := slices.DeleteFunc(clients.Names(), func(name string) bool { return clients.Named(name).Assumed || clients.Named(name).Generic() })
	if len(got.Servers) != len(known) || launches != len(distinct) || launches >= len(got.Servers) {
		t.Errorf("%d launches, %d distinct, for %d clients: %s", launches, len(distinct), len(got.Servers), out.stderr)
	}

	config := l.config(".cursor/mcp.json", map[string]entry{"atlas": fake("needs-env=ATLAS"), "zebra": fake()})
	screen := l.expect(1, []string{config, "--server", "atlas", "--client", "all", "--no-experiments"}, "✗ Claude Desktop", "fails at initialize").stdout
	if strings.Count(screen, "[crashed]") != 1 || strings.Contains(screen, "zebra") {
		t.Error(screen)
	}
}
