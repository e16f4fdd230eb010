package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"mcp-doctor/platform"
	"mcp-doctor/proxy"
)

// peer is the fake server's habit of being no MCP server at all.
func peer(kind string) {
	switch kind {
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "tee":
		_, _ = io.Copy(io.MultiWriter(os.Stdout, os.Stderr), os.Stdin)
	case "closes-stdout":
		os.Stdout.Close()
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "signals": // names those that it gets, and ends on SIGTERM
		received := make(chan os.Signal, 8)
		signal.Notify(received, append(platform.EndSignals(), platform.OtherSignals()...)...)
		fmt.Println("listening")
		for each := range received {
			if fmt.Println(platform.SignalName(each)); each == syscall.SIGTERM {
				os.Exit(7)
			}
		}
	case "trickles": // goes on for twice as long as a silent server may after the end of its input
		for range 40 {
			fmt.Print(".")
			time.Sleep(100 * time.Millisecond)
		}
	case "deaf":
		fmt.Println("listening")
		time.Sleep(time.Hour)
	}
	os.Exit(0)
}

const (
	initializedLine = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	listLine        = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
)

func initializeLine(client string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":%q,"version":"1"}}}`, client)
}

func callLine(id int, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q}}`, id, tool)
}

// proxied gives the arguments that put the proxy in front of a fake server.
func proxied(flags string, habits ...string) []string {
	return append(strings.Fields("proxy "+flags+" --"), append([]string{serverPath}, habits...)...)
}

// talk is a client's side of a running proxy.
type talk struct {
	*lab
	command *exec.Cmd
	in      io.WriteCloser
	pipe    io.ReadCloser
	out     *bufio.Reader
	stderr  bytes.Buffer
}

func (l *lab) talk(command *exec.Cmd) *talk {
	l.Helper()
	c := &talk{lab: l, command: command}
	var err error
	c.in, err = command.StdinPipe()
	l.must(err)
	c.pipe, err = command.StdoutPipe()
	l.must(err)
	if c.out = bufio.NewReader(c.pipe); command.Stderr == nil {
		command.Stderr = &c.stderr
	}
	l.must(command.Start())
	l.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return c
}

func (c *talk) send(line string) {
	c.Helper()
	_, err := io.WriteString(c.in, line+"\n")
	c.must(err)
}

func (c *talk) hear() string {
	c.Helper()
	line, err := c.out.ReadString('\n')
	c.must(err)
	return strings.TrimSpace(line)
}

func (c *talk) ask(line string) string {
	c.Helper()
	c.send(line)
	return c.hear()
}

func (c *talk) greet(client string) *talk {
	c.Helper()
	c.ask(initializeLine(client))
	c.send(initializedLine)
	c.ask(listLine)
	return c
}

// wait keeps stdin open until the proxy has ended.
func (c *talk) wait() output {
	rest, _ := io.ReadAll(c.out)
	_ = c.command.Wait()
	return output{string(rest), c.stderr.String(), c.command.ProcessState.ExitCode()}
}

func (c *talk) leave() output {
	c.in.Close()
	return c.wait()
}

// feed runs the product with this input.
func (l *lab) feed(input string, args ...string) output {
	l.Helper()
	command := l.command(args...)
	command.Stdin = strings.NewReader(input)
	return l.finish(command)
}

func (l *lab) logFolder() string {
	return proxy.LogFolder(cmp.Or(l.env.Get("MCP_DOCTOR_HOME"), filepath.Join(platform.StateDir(l.env), "mcp-doctor")))
}

// parentsText matches the parent chain in either log.
var parentsText = regexp.MustCompile(`(?m)^parent    .*\n|"parents":\[(?:"(?:[^"\\]|\\.)*"|[^"\]])*\]`)

// newest gives the path of the latest recording, and the text of both its logs. They lack the parent chain,
// which reaches outside the lab and can hold any text.
func (l *lab) newest() (path, log, jsonl string) {
	l.Helper()
	found := proxy.Recordings(l.logFolder())
	if len(found) == 0 {
		l.Fatal("there is no recording")
	}
	text := func(path string) string { return parentsText.ReplaceAllString(l.read(path), "") }
	return found[0], text(readableLog(found[0])), text(found[0])
}

func readableLog(recording string) string {
	return strings.TrimSuffix(recording, ".jsonl") + ".log"
}

func (l *lab) waitUntil(what string, holds func() bool) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (l *lab) waitForLog(text string) {
	l.Helper()
	l.waitUntil("the log holds "+text, func() bool {
		logs, _ := filepath.Glob(filepath.Join(l.logFolder(), "*.log"))
		return len(logs) > 0 && strings.Contains(parentsText.ReplaceAllString(l.read(logs[len(logs)-1]), ""), text)
	})
}

// waitForPids waits until so many processes have written to a pidfile.
func (l *lab) waitForPids(file string, count int) (pids []string) {
	l.Helper()
	l.waitUntil("the server has started", func() bool {
		data, _ := os.ReadFile(file)
		pids = strings.Fields(string(data))
		return len(pids) == count
	})
	return pids
}

func (l *lab) waitForEnd(pids []string) {
	l.Helper()
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		l.waitUntil("pid "+text+" has ended", func() bool {
			states, _ := (&process.Process{Pid: int32(pid)}).Status()
			exists, _ := process.PidExists(int32(pid))
			return !exists || len(states) > 0 && states[0] == process.Zombie
		})
	}
}

func (l *lab) holds(text string, wanted ...string) {
	l.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			l.Errorf("%q is not in:\n%.6000s", want, text)
		}
	}
}
