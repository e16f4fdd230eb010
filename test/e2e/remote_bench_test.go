package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// BenchmarkRemoteLargeReply reports the doctor's peak memory for a list of tools of 15 MB.
func BenchmarkRemoteLargeReply(b *testing.B) {
	product := releaseBuild(b)
	tools := make([]string, 15_000)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"t%d","description":"%s","inputSchema":{"type":"object"}}`, i, strings.Repeat("x", 940))
	}
	for name, form := range map[string][2]string{"event": {eventStream, "data: %s\n\n"}, "JSON": {"application/json", "%s"}} {
		b.Run(name, func(b *testing.B) {
			l, peakKiB := newLab(b), 0
			l.linuxOnly()
			s := l.site(quirks{"tools/list": func(w http.ResponseWriter, r *http.Request, m posted) {
				reply := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"tools":[%s]}}`, m.ID, strings.Join(tools, ","))
				canned(http.StatusOK, fmt.Sprintf(form[1], reply), "Content-Type", form[0])(w, r)
			}})
			for b.Loop() {
				doctor := exec.Command(product, s.URL)
				doctor.Env = l.env.Vars
				l.must(doctor.Start())
				// The system's own count at exit would include this process's memory from before the exec.
				for running := true; running; time.Sleep(time.Millisecond) {
					status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", doctor.Process.Pid))
					var rest string
					var kiB int
					_, rest, running = strings.Cut(string(status), "VmHWM:")
					_, _ = fmt.Sscan(rest, &kiB)
					peakKiB = max(peakKiB, kiB)
				}
				l.must(doctor.Wait())
			}
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
		})
	}
}
