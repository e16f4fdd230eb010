package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// histories write one more piece of a ~/.claude.json's projects.
var histories = map[string]func(w *bufio.Writer, i int){
	"many-projects": func(w *bufio.Writer, i int) {
		prompt := "\n        {\n          \"display\": \"explain \\\"café\\\"\",\n          \"pastedContents\": {}\n        },"
		fmt.Fprintf(w, "\n    \"/src/p%d\": {\n      \"mcpServers\": {},\n      \"hasTrustDialogAccepted\": true,\n      \"history\": [%s null\n      ]\n    },", i, strings.Repeat(prompt, 20))
	},
	"tiny-values": func(w *bufio.Writer, i int) {
		fmt.Fprintf(w, `"/src/p%d":{"history":[%s0]},`, i, strings.Repeat(`{"n":1},`, 1<<17))
	},
	"large-values": func(w *bufio.Writer, i int) {
		fmt.Fprintf(w, `"/src/p%d":{"history":[{"display":"%s"}]},`, i, strings.Repeat(`a line\n`, 1<<19))
	},
}

// BenchmarkLargeConfig reports peak memory as a multiple of the file: for a check, for --fix of two servers, and for
// undo after the client has rewritten the file.
func BenchmarkLargeConfig(b *testing.B) {
	product := releaseBuild(b)
	for shape, history := range histories {
		for _, megabytes := range []int{18, 64} {
			b.Run(fmt.Sprintf("%s/%dMB", shape, megabytes), func(b *testing.B) {
				for b.Loop() {
					l := newLab(b)
					path, size := l.largeState(product, history, int64(megabytes)*1e6)
					measure := func(name string, status int, args ...string) {
						command := exec.Command(product, args...)
						command.Env, command.Dir = l.env.Vars, l.work
						if out := l.finish(command); out.status != status {
							b.Fatal(out)
						}
						b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)/float64(size), name+"-x")
					}
					measure("check", 1)
					measure("fix", 0, "--fix", "--yes")
					file, err := os.OpenFile(path, os.O_WRONLY, 0)
					l.must(err)
					_, err = file.WriteString(`{"numStartups": 2`)
					l.must(errors.Join(err, file.Close()))
					measure("undo", 0, "undo")
				}
			})
		}
	}
}

// largeState writes the file piece by piece, because a child's peak memory starts from its parent's.
func (l *lab) largeState(product string, history func(*bufio.Writer, int), limit int64) (path string, size int64) {
	l.write(".mcp.json", `{"mcpServers": {}}`)
	file, err := os.Create(l.path("~/.claude.json"))
	l.must(err)
	w := bufio.NewWriter(file)
	fmt.Fprint(w, `{"numStartups": 1, "projects": {`)
	for i, last := 0, int64(0); size+last < limit; i++ {
		history(w, i)
		l.must(w.Flush())
		end, _ := file.Seek(0, io.SeekCurrent)
		size, last = end, end-size
	}
	// Each command holds its arguments, which takes two edits to mend.
	fmt.Fprintf(w, `%q: {"mcpServers": {"local": {"command": %q}}}}, "mcpServers": {"user": {"command": %q}}}`,
		l.work, product+" demo-server notes", "env "+product+" demo-server notes")
	l.must(errors.Join(w.Flush(), file.Close()))
	return file.Name(), size
}

func TestLargeConfigIsRepairedAndRestored(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	path, _ := l.largeState(serverPath, histories["many-projects"], 1_200_000)
	before := l.read(path)
	last := strconv.Itoa(strings.Count(before, "\n") + 1)
	l.expect(0, []string{"--fix", "--yes"}, "line "+last, `"args"`)
	restarted := func(text string) string { return strings.Replace(text, `"numStartups": 1`, `"numStartups": 22`, 1) }
	l.write(path, restarted(l.read(path)))
	l.expect(0, []string{"undo"})
	if l.read(path) != restarted(before) {
		t.Error("undo did not restore the entries and keep the rest")
	}
}

// BenchmarkLargeLog reports the peak memory of analyze, for a client's log of 50 MB that ends in a failed start.
func BenchmarkLargeLog(b *testing.B) {
	const start = "2026-03-02T14:18:57.015Z [notes] [info] "
	product := releaseBuild(b)
	for b.Loop() {
		l := newLab(b)
		file, err := os.Create(l.write("mcp-server-notes.log", ""))
		l.must(err)
		w := bufio.NewWriter(file)
		for id, size := 0, 0; size < 50e6; id++ {
			written, _ := fmt.Fprintf(w, start+`Message from client: {"method":"ping","jsonrpc":"2.0","id":%d}`+"\n"+
				start+`Message from server: {"jsonrpc":"2.0","id":%[1]d,"result":{}}`+"\n", id)
			size += written
		}
		fmt.Fprint(w, start+"Initializing server...\nError: NOTES_KEY is not set\n"+start+"Server transport closed unexpectedly\n")
		l.must(errors.Join(w.Flush(), file.Close()))
		command := exec.Command(product, "analyze", file.Name())
		command.Env, command.Dir = l.env.Vars, l.work
		l.holds(l.finish(command).stdout, "NOTES_KEY")
		peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if peak > 100 {
			b.Errorf("analyze took %.0f MiB", peak)
		}
		b.ReportMetric(peak, "MiB")
	}
}
