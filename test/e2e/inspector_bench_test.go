package e2e

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// These benchmarks time a check and Inspector's tools/list in turn, on the same server. .ci/bench runs them.

// contest is a server, and what each program must say about it for its time to count.
type contest struct {
	name                      string
	build                     func(*lab) entry
	fails                     bool
	doctorSays, inspectorSays string
}

func BenchmarkInspectorOnQuickServers(b *testing.B) {
	product := releaseBuild(b)
	runContests(b, product, []contest{
		{name: "healthy-native", build: is(commandEntry(product, "demo-server", "notes")), doctorSays: "2 tools", inspectorSays: "add_note"},
		{name: "postgres-without-argument", build: fromNpmBin(nil, "mcp-server-postgres"), fails: true, doctorSays: "database URL", inspectorSays: "Connection closed"},
		{name: "brave-without-key", build: fromNpmBin(nil, "brave-search-mcp-server"), fails: true, doctorSays: "[env-missing]", inspectorSays: "Connection closed"},
	})
}

func BenchmarkInspectorOnSilentServers(b *testing.B) {
	madeUpToken := map[string]string{"APIFY_TOKEN": "apify_api_" + "Qm27xVt93LpZ0wHc"}
	runContests(b, releaseBuild(b), []contest{
		{name: "buffered-python", build: python(pythonServer("", false)), fails: true, doctorSays: "[stdout-buffered]", inspectorSays: "timed out"},
		{name: "apify-without-network", build: fromNpmBin(madeUpToken, "actors-mcp-server"), fails: true, doctorSays: "api.apify.com", inspectorSays: "timed out"},
		{name: "redis-down", build: fromNpmBin(nil, "mcp-server-redis", "redis://localhost:6379"), fails: true, doctorSays: "6379", inspectorSays: `"error"`},
	})
}

// fromNpmBin is a program that .ci/bench has installed.
func fromNpmBin(env map[string]string, program string, args ...string) func(*lab) entry {
	return func(*lab) entry {
		return entry{Command: filepath.Join(os.Getenv("MCP_DOCTOR_BENCH_PROGRAMS"), program), Args: args, Env: env}
	}
}

func runContests(b *testing.B, product string, contests []contest) {
	if os.Getenv("MCP_DOCTOR_BENCH_PROGRAMS") == "" || !onlyLoopback() {
		b.Skip("run it with .ci/bench, which installs the published programs and cuts them off from the network")
	}
	for _, c := range contests {
		b.Run(c.name, func(b *testing.B) {
			l := newLab(b)
			l.setenv("PATH=" + os.Getenv("MCP_DOCTOR_BENCH_NODE") + ":" + l.env.Get("PATH"))
			server := c.build(l)
			inspectorArgs := slices.Concat([]string{fromNpmBin(nil, "mcp-inspector")(l).Command, "--cli", server.Command}, server.Args)
			for name, value := range server.Env {
				inspectorArgs = append(inspectorArgs, "-e", name+"="+value)
			}
			doctor := &stopwatch{lab: l, argv: []string{product, l.config("mcp.json", map[string]entry{"atlas": server})}, fails: c.fails, says: c.doctorSays}
			inspector := &stopwatch{lab: l, argv: append(inspectorArgs, "--method", "tools/list"), fails: c.fails, says: c.inspectorSays}
			for b.Loop() {
				doctor.run()
				inspector.run()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(doctor.medianMs(), "doctor-ms")
			b.ReportMetric(inspector.medianMs(), "inspector-ms")
			b.ReportMetric(inspector.medianMs()/doctor.medianMs(), "times-faster")
		})
	}
}

func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(each net.Interface) bool {
		return each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0
	})
}
