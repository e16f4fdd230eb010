package e2e

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcp-doctor/probes/hook"
)

// outageServers are published servers, each with its service's host and a call that reaches it.
var outageServers = []struct{ command, variables, host, tool, args string }{
	{"notion-mcp-server", "NOTION_TOKEN", "api.notion.com", "API-get-self", `{}`},
	{"mcp-server-github", "GITHUB_PERSONAL_ACCESS_TOKEN", "api.github.com", "search_repositories", `{"query":"x"}`},
	{"mcp-server-gitlab", "GITLAB_PERSONAL_ACCESS_TOKEN", "gitlab.com", "search_repositories", `{"search":"x"}`},
	{"mcp-server-slack", "SLACK_BOT_TOKEN SLACK_TEAM_ID", "slack.com", "slack_get_users", `{}`},
	{"mcp-server-google-maps", "GOOGLE_MAPS_API_KEY", "maps.googleapis.com", "maps_geocode", `{"address":"x"}`},
	{"brave-search-mcp-server", "BRAVE_API_KEY", "api.search.brave.com", "brave_web_search", `{"query":"x"}`},
	{"tavily-mcp", "TAVILY_API_KEY", "api.tavily.com", "tavily_search", `{"query":"x"}`},
	{"mcp-hubspot", "PRIVATE_APP_ACCESS_TOKEN", "api.hubspot.com", "hubspot-list-objects", `{"objectType":"contacts"}`},
	{"perplexity-mcp", "PERPLEXITY_API_KEY", "api.perplexity.ai", "perplexity_search", `{"query":"x"}`},
	{"pinecone-mcp", "PINECONE_API_KEY", "api.pinecone.io", "list-indexes", `{}`},
	{"context7-mcp", "CONTEXT7_API_KEY", "context7.com", "resolve-library-id", `{"libraryName":"x","query":"x"}`},
	{"exa-mcp-server", "EXA_API_KEY", "api.exa.ai", "web_search_exa", `{"query":"x"}`},
	{"firecrawl-mcp", "FIRECRAWL_API_KEY", "api.firecrawl.dev", "firecrawl_search", `{"query":"x"}`},
	{"figma-developer-mcp --stdio", "FIGMA_API_KEY", "api.figma.com", "get_figma_data", `{"fileKey":"x"}`},
	{"airtable-mcp-server", "AIRTABLE_API_KEY", "api.airtable.com", "list_bases", `{}`},
	{"sentry-mcp", "SENTRY_ACCESS_TOKEN", "sentry.io", "find_organizations", `{}`},
}

// outageFaults give what a right finding says besides the host.
var outageFaults = []struct{ name, words string }{{"dns", "no such host"}, {"401", "rejected"}, {"certificate", "certificate"}, {"500", "HTTP 500"},
	{"refused", "refuses"}, {"stall", "waiting|not answered"}, {"429", "HTTP 429"}, {"reset", "reset or closed"}, {"page", "web page"}}

func skipUnlessOffline(b *testing.B) {
	if os.Getenv("MCP_DOCTOR_BENCH_HOSTS") == "" || !onlyLoopback() {
		b.Skip("run it with .ci/bench, which installs the published programs and cuts them off from the network")
	}
}

// BenchmarkOutages deals four faults to each server in rotation, and counts the findings that name the host and the fault.
func BenchmarkOutages(b *testing.B) {
	skipUnlessOffline(b)
	right, total := 0, 0
	for _, server := range outageServers {
		for range 4 {
			l, fault := newLab(b), outageFaults[total%len(outageFaults)]
			words := strings.Fields(server.command)
			given := fromNpmBin(map[string]string{}, words[0], words[1:]...)(l)
			for _, name := range strings.Fields(server.variables) {
				given.Env[name] = "q7Zk2mVb9XcT" + "4nRw8LpD3sHf"
			}
			authority, stop := serveAs(l, server.host, fault.name)
			if fault.name != "certificate" {
				given.Env["NODE_EXTRA_CA_CERTS"] = authority
			}
			result, _ := l.diagnose(l.config("mcp.json", map[string]entry{"atlas": given}), "--call", server.tool, "--args", server.args, "--timeout", "20s")
			stop()
			total++
			if found := result.Servers[0].Findings; len(found) > 0 && found[0].Code != "call-failed" && strings.Contains(found[0].Message, server.host) &&
				regexp.MustCompile(fault.words).MatchString(found[0].Message) {
				right++
			} else {
				b.Logf("%s, %s: %+v", server.command, fault.name, found)
			}
		}
	}
	b.ReportMetric(float64(right), "right")
	b.ReportMetric(float64(total), "outages")
}

// serveAs answers for a host on port 443 of the loopback network, and gives the file that vouches for it.
func serveAs(l *lab, host, fault string) (authority string, stop func()) {
	names := "127.0.0.1 localhost\n"
	if fault != "dns" {
		names += "127.0.0.1 " + host + "\n"
	}
	l.must(os.WriteFile(os.Getenv("MCP_DOCTOR_BENCH_HOSTS"), []byte(names), 0o644))
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	l.must(err)
	form := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, form, form, key.Public(), key)
	l.must(err)
	service := &http.Server{ErrorLog: quietLog, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answerWith(w, r, fault) })}
	if fault != "refused" {
		listener, err := tls.Listen("tcp", "127.0.0.1:443", &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}})
		l.must(err)
		go func() { _ = service.Serve(listener) }()
	}
	return l.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))), func() { service.Close() }
}

// BenchmarkHookedStart times servers from their start to their first answer, with and without the hook in turn.
func BenchmarkHookedStart(b *testing.B) {
	skipUnlessOffline(b)
	l := newLab(b)
	watch, err := hook.Start(l.path("state"))
	l.must(err)
	for name, argv := range map[string][]string{
		"node":   {fromNpmBin(nil, "mcp-server-github")(l).Command},
		"python": {os.Getenv("MCP_DOCTOR_TEST_PYTHON_SDK"), "-c", "from mcp.server.fastmcp import FastMCP; FastMCP('notes').run()"},
	} {
		b.Run(name, func(b *testing.B) {
			var plain, hooked stopwatch
			for b.Loop() {
				plain.times = append(plain.times, untilFirstAnswer(l, argv, l.env.Vars))
				hooked.times = append(hooked.times, untilFirstAnswer(l, argv, watch.Into(l.env, true)))
			}
			b.ReportMetric(plain.medianMs(), "plain-ms")
			b.ReportMetric(hooked.medianMs()-plain.medianMs(), "added-ms")
		})
	}
}

func untilFirstAnswer(l *lab, argv, env []string) time.Duration {
	command := exec.Command(argv[0], argv[1:]...)
	command.Env = env
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	began := time.Now()
	l.must(command.Start())
	fmt.Fprintln(in, initializeLine("test"))
	_, err := bufio.NewReader(out).ReadString('\n')
	took := time.Since(began)
	l.must(errors.Join(err, command.Process.Kill()))
	_ = command.Wait() // it was killed
	return took
}
