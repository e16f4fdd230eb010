package e2e

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

func freePort(l *lab) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// pidsIn waits until a file lists at least so many processes.
func (l *lab) pidsIn(file string, least int) (pids []int32) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); len(pids) < least; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("%s lists %d processes, want %d", file, len(pids), least)
		}
		text, _ := os.ReadFile(file)
		pids = nil
		for field := range strings.FieldsSeq(string(text)) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, int32(pid))
		}
	}
	return pids
}

func isRunning(pid int32) bool {
	p, err := process.NewProcess(pid)
	if err != nil {
		return false
	}
	status, _ := p.Status()
	return !slices.Contains(status, process.Zombie)
}

func (l *lab) expectEnded(pids []int32) {
	l.Helper()
	for _, pid := range pids {
		if isRunning(pid) {
			l.Errorf("process %d outlived the doctor", pid)
		}
	}
}

func TestNothingOutlivesTheDoctor(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	note := "pidfile=" + l.path("pids")
	config := l.config("mcp.json", map[string]entry{
		"stubborn": fake(note, "ignores-term", "lingers"),
		"parent":   fake(note, "child="+note+",ignores-term,sleep=1h", "sleep=300ms"),
	})
	l.expect(0, []string{config}, "ignores-eof", "leaves-orphans")
	l.expectEnded(l.pidsIn(l.path("pids"), 3))
}

func TestCtrlCEndsEveryServer(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	note := "pidfile=" + l.path("pids")
	doctor := l.command("--", serverPath, note, "child="+note+",sleep=1h", "sleep=1h")
	l.must(doctor.Start())
	pids := l.pidsIn(l.path("pids"), 2)
	l.must(doctor.Process.Signal(os.Interrupt))
	if _ = doctor.Wait(); doctor.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v", doctor.ProcessState)
	}
	l.expectEnded(pids)
}

func TestTheUsersOwnCopyIsNamedAndLeftRunning(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.linuxOnly()
	port := freePort(l)
	server := fake("listen="+port+":Port "+port+" ist belegt", "pidfile="+l.path("pids"), "lingers")
	own := exec.Command(server.Command, server.Args...)
	own.Env = l.env.Vars
	l.must(own.Start())
	t.Cleanup(func() { _ = own.Process.Kill(); _ = own.Wait() })
	pid := l.pidsIn(l.path("pids"), 1)[0]
	l.expect(0, []string{l.config("mcp.json", map[string]entry{"atlas": server})}, "already running", "port "+port, strconv.Itoa(int(pid)))
	if !isRunning(pid) {
		t.Error("the doctor ended a process that it did not start")
	}
}

func TestAnEarlierOrphanIsListedAndLeftRunning(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.linuxOnly()
	server := fake("pidfile="+l.path("pids"), "lingers")
	starter := exec.Command("/bin/sh", append([]string{"-c", `"$@" >/dev/null 2>&1 &`, "sh", server.Command}, server.Args...)...)
	starter.Env = l.env.Vars
	l.must(starter.Run())
	orphan, err := process.NewProcess(l.pidsIn(l.path("pids"), 1)[0])
	l.must(err)
	t.Cleanup(func() { _ = orphan.Kill() })
	if parent, _ := orphan.Ppid(); parent != 1 {
		t.Skip("orphans do not go to init here")
	}
	l.expect(0, []string{l.config("mcp.json", map[string]entry{"atlas": server})}, "leftover", "pid "+strconv.Itoa(int(orphan.Pid)))
	if !isRunning(orphan.Pid) {
		t.Error("the doctor ended a process that it did not start")
	}
}

func TestFixFollowsALink(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	target := l.config("~/dotfiles/mcp.json", map[string]entry{"atlas": commandEntry(serverPath + " --fast")})
	l.must(os.Symlink(target, l.path("mcp.json")))
	l.expect(0, []string{"mcp.json", "--fix", "--yes"}, `- `, `+ `)
	if link, err := os.Readlink(l.path("mcp.json")); err != nil || link != target || !strings.Contains(l.read(target), `"args"`) {
		t.Errorf("link %q, %v; target:\n%s", link, err, l.read(target))
	}
}

func TestFixIsTakenBackWhenItDoesNotHelp(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"atlas": commandEntry(" "+serverPath, "first-works="+l.path("ran"))})
	original := l.read(config)
	if l.expect(1, []string{config, "--fix", "--yes"}, "taken back"); l.read(config) != original {
		t.Errorf("left:\n%s", l.read(config))
	}
	l.expect(0, []string{"undo"}, "nothing to undo")
}

func TestTwoFixesAtOnce(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"atlas": commandEntry(serverPath + " sleep=200ms")})
	original := l.read(config)
	var runs sync.WaitGroup
	statuses := make([]int, 4)
	for i := range statuses {
		runs.Go(func() { statuses[i] = l.run(config, "--fix", "--yes").status })
	}
	runs.Wait()
	if !slices.Contains(statuses, 0) || slices.Contains(statuses, 1) {
		t.Errorf("statuses %v", statuses)
	}
	l.expect(0, []string{config})
	if l.expect(0, []string{"undo"}); l.read(config) != original {
		t.Errorf("undo left:\n%s", l.read(config))
	}
	l.expect(0, []string{"undo"}, "nothing to undo")
}
