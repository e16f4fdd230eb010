//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestProxyPassesOnSignals(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	c := l.talk(l.command(proxied("", "peer=signals")...))
	c.hear()
	for _, each := range []struct {
		signal syscall.Signal
		name   string
	}{{syscall.SIGUSR1, "SIGUSR1"}, {syscall.SIGQUIT, "SIGQUIT"}, {syscall.SIGTERM, "SIGTERM"}} {
		l.must(c.command.Process.Signal(each.signal))
		if got := c.hear(); got != each.name {
			t.Errorf("got %s for %s", got, each.name)
		}
	}
	if out := c.wait(); out.status != 7 {
		t.Error(out)
	}
}

func TestProxyDiesAsItsServerDid(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.linuxOnly()
	for name, want := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL, "SEGV": syscall.SIGSEGV, "PIPE": syscall.SIGPIPE} {
		command := l.command("proxy", "-q", "--", "sh", "-c", "ulimit -c 0; kill -"+name+" $$")
		out := l.talk(command).wait()
		if status := command.ProcessState.Sys().(syscall.WaitStatus); !status.Signaled() || status.Signal() != want || out.stderr != "" {
			t.Errorf("%s: %v, %v", name, command.ProcessState, out)
		}
	}
}

func TestProxyKillsAServerThatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	c := l.talk(l.command(proxied("", "ignores-term", "peer=deaf")...))
	c.hear()
	l.must(c.command.Process.Signal(syscall.SIGTERM))
	c.wait()
	_, log, _ := l.newest()
	l.holds(log, "ended with signal SIGKILL")
}

func TestProxySeesTheClientGoWhileTheServerDoesNotRead(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	c := l.talk(l.command(proxied("", "peer=deaf")...))
	c.hear()
	go func() { _, _ = io.WriteString(c.in, strings.Repeat("x", 4<<20)) }()
	time.Sleep(200 * time.Millisecond) // for the pipes to fill; the test holds without it
	c.leave()
	_, log, _ := l.newest()
	l.holds(log, "ended with signal SIGTERM")
}

func TestProxyWaitsForASlowReader(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	// This is more than one widened pipe holds and less than two, so the server ends while the proxy is still writing.
	const size = 800 << 10
	c := l.talk(l.command(proxied("", "peer=cat")...))
	c.ask("started")
	go func() {
		_, _ = io.WriteString(c.in, strings.Repeat("x", size))
		c.in.Close()
	}()
	time.Sleep(3 * time.Second) // longer than any wait of the proxy's own at the end
	if out := c.wait(); len(out.stdout) != size || out.status != 0 {
		t.Errorf("%d bytes, exit %d", len(out.stdout), out.status)
	}
}

func TestProxyOverASocket(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	syscall.ForkLock.RUnlock()
	l.must(err)
	ours, theirs := os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")
	defer ours.Close()
	command := l.command(proxied("-q", "peer=cat")...)
	command.Stdin, command.Stdout = theirs, theirs
	l.must(command.Start())
	replies := bufio.NewReader(ours)
	_, _ = ours.WriteString("first\n")
	_, _ = replies.ReadString('\n')
	l.must(syscall.SetNonblock(fds[1], true)) // behind the proxy's back, as Node does
	theirs.Close()
	input := strings.Repeat("0123456789", 200000)
	go func() {
		_, _ = ours.WriteString(input)
		_ = syscall.Shutdown(fds[0], syscall.SHUT_WR)
	}()
	if got, err := io.ReadAll(replies); string(got) != input || err != nil {
		t.Errorf("%d bytes, %v", len(got), err)
	}
	l.must(command.Wait())
}

func TestProxyOutlivesAClosedStderr(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	closed, stderr, err := os.Pipe()
	l.must(err)
	closed.Close()
	defer stderr.Close()
	command := l.command(proxied("--live", "stderr=hello")...)
	command.Stderr = stderr
	if out := l.talk(command).greet("test").leave(); out.status != 0 {
		t.Error(out)
	}
	_, log, _ := l.newest()
	l.holds(log, "stderr    hello", "end of the run")
}

// A limit on the size of files makes writes fail as a full disk does.
func TestProxyGoesOnWhenTheDiskFills(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	command := l.command()
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 64; exec "$@"`, "sh", doctorPath}, proxied("", `result=tools/call:{"content":[]}`)...)
	c := l.talk(command).greet("test")
	for id := 3; id < 500; id++ {
		c.ask(callLine(id, "add_note"))
	}
	if out := c.leave(); out.status != 0 || strings.Count(out.stderr, "cannot write the log") != 1 {
		t.Error(out)
	}
	l.expect(0, []string{"analyze"}, "2 tools")
}
