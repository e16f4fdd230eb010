package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// releaseBuild compiles the product as it is shipped, since the test binary starts more slowly.
func releaseBuild(b *testing.B) string {
	path := filepath.Join(b.TempDir(), exe("mcp-doctor"))
	build := exec.Command("go", "build", "-o", path, "../../cmd/mcp-doctor")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return path
}

// stopwatch gathers the times of one command, run in turn with others.
type stopwatch struct {
	lab   *lab
	argv  []string
	input string
	// A run counts only if it fails or succeeds as expected, and prints this text.
	fails bool
	says  string
	times []time.Duration
}

func (s *stopwatch) run() {
	command := exec.Command(s.argv[0], s.argv[1:]...)
	command.Env, command.Dir, command.Stdin = s.lab.env.Vars, s.lab.work, strings.NewReader(s.input)
	start := time.Now()
	out := s.lab.finish(command)
	s.times = append(s.times, time.Since(start))
	if failed := out.status != 0; failed != s.fails || !strings.Contains(out.stdout+out.stderr, s.says) {
		s.lab.Fatalf("%v: %v", s.argv, out)
	}
}

func (s *stopwatch) medianMs() float64 {
	slices.Sort(s.times)
	return float64(s.times[len(s.times)/2].Microseconds()) / 1000
}

// BenchmarkCheckOneServer reports what a check adds to the time that a healthy server takes by itself.
func BenchmarkCheckOneServer(b *testing.B) {
	l, product := newLab(b), releaseBuild(b)
	server := []string{product, "demo-server", "notes"}
	alone := &stopwatch{lab: l, argv: server, input: `{"id":1,"method":"initialize"}` + "\n" + `{"id":2,"method":"tools/list"}` + "\n"}
	doctor := &stopwatch{lab: l, argv: []string{product, l.config("mcp.json", map[string]entry{"notes": commandEntry(server...)})}}
	for b.Loop() {
		alone.run()
		doctor.run()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(doctor.medianMs()-alone.medianMs(), "added-ms")
}

func BenchmarkCheckTwentyServers(b *testing.B) {
	l, product := newLab(b), releaseBuild(b)
	servers := map[string]entry{}
	for i := range 20 {
		server := python(pythonServer("time.sleep(1)", true))(l)
		server.Args = append(server.Args, strconv.Itoa(i)) // identical launches would be tried once
		servers[strconv.Itoa(i)] = server
	}
	config := l.config("mcp.json", servers)
	one, all := &stopwatch{lab: l, argv: []string{product, config, "--server", "0"}}, &stopwatch{lab: l, argv: []string{product, config}}
	for b.Loop() {
		one.run()
		all.run()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all.medianMs(), "twenty-ms")
	b.ReportMetric(all.medianMs()/one.medianMs(), "times-one")
}

// BenchmarkCheckFlood reports the doctor's peak memory while a server writes without end.
func BenchmarkCheckFlood(b *testing.B) {
	product := releaseBuild(b)
	for name, flood := range map[string]string{"stdout-lines": "yes noise", "stdout-one-line": "cat /dev/zero", "stderr": "yes noise >&2",
		"notifications": `yes '{"jsonrpc":"2.0","method":"notifications/message"}'`, "requests": `yes '{"jsonrpc":"2.0","id":1,"method":"ping"}'`} {
		b.Run(name, func(b *testing.B) {
			l, peakKiB := newLab(b), 0
			l.linuxOnly()
			for b.Loop() {
				doctor := exec.Command(product, "--timeout", "3s", "--", "sh", "-c", flood)
				doctor.Env = l.env.Vars
				l.must(doctor.Start())
				for done := false; !done; time.Sleep(10 * time.Millisecond) {
					status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", doctor.Process.Pid))
					_, rest, running := strings.Cut(string(status), "VmHWM:")
					var kiB int
					_, _ = fmt.Sscan(rest, &kiB)
					peakKiB, done = max(peakKiB, kiB), !running
				}
				_ = doctor.Wait()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
		})
	}
}
