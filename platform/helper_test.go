package platform

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"mcp-doctor/internal/evidence"
)

const (
	helperVariable = "PLATFORM_TEST_HELPER"
	// patience is only ever used up by a failing test.
	patience = 60 * time.Second
)

func TestMain(m *testing.M) {
	if os.Getenv(helperVariable) == "" {
		os.Exit(m.Run())
	}
	play(os.Args[1], os.Args[2:])
}

// play is what the test binary does as a child. Each role answers with one line of JSON.
func play(role string, args []string) {
	say := func(value any) { must(0, json.NewEncoder(os.Stdout).Encode(value)) }
	switch role {
	case "args":
		say(args)
		return
	case "env":
		say(os.Environ())
		return
	case "dir":
		say(must(os.Getwd()))
		return
	case "parents":
		say(Parents())
		return
	case "exit":
		os.Exit(must(strconv.Atoi(args[0])))
	case "die":
		DieBy(args[0])
		os.Exit(99)
	case "cat":
		must(io.Copy(os.Stdout, os.Stdin))
		return
	case "finish": // ends a while after its input does
		say(os.Getpid())
		must(io.Copy(io.Discard, os.Stdin))
		time.Sleep(time.Second)
		return
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		say(os.Getpid())
	case "sleep":
		say(os.Getpid())
	case "spin":
		say(os.Getpid())
		for end := time.Now().Add(5 * patience); time.Now().Before(end); {
			runtime.Gosched()
		}
		return
	case "listen":
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		say(listener.Addr().(*net.TCPAddr).Port)
	case "dial":
		connection := must(net.Dial("tcp", args[0]))
		defer connection.Close()
		say(os.Getpid())
	case "detach", "abandon": // both start the next role apart from themselves; the second then ends
		next := exec.Command(must(os.Executable()), args...)
		next.Stdout, next.SysProcAttr = os.Stdout, detached()
		if must(0, next.Start()); role == "abandon" {
			return
		}
	case "own":
		child := must(Start(evidence.Launch{Argv: append([]string{must(os.Executable())}, args...), Env: os.Environ()}))
		must(io.Copy(os.Stdout, child.Stdout))
	case "adopt":
		say(adoptAndClose(must(strconv.Atoi(args[0]))))
		return
	default:
		panic("unknown role " + role)
	}
	time.Sleep(5 * patience)
}

// survivors counts the double-forked grandchildren that still run after each step.
type survivors struct{ AtFirst, AfterClose, AfterSweep int }

// adoptAndClose runs in a helper because AdoptOrphans changes the whole process.
func adoptAndClose(trees int) (count survivors) {
	sweep := AdoptOrphans()
	var children []*Child
	var pids []int
	for range trees {
		child := must(Start(evidence.Launch{Argv: []string{must(os.Executable()), "abandon", "sleep"}, Env: os.Environ()}))
		var pid int
		must(0, json.NewDecoder(child.Stdout).Decode(&pid))
		<-child.Done()
		children, pids = append(children, child), append(pids, pid)
	}
	living := func() int {
		return len(slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return !running(pid) }))
	}
	count.AtFirst = living()
	for _, child := range children {
		child.Close(time.Second)
	}
	count.AfterClose = living()
	sweep()
	count.AfterSweep = living()
	return count
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func running(pid int) bool {
	e, ok := findEntry(processTable(), pid)
	return ok && !e.zombie
}

func helperLaunch(t *testing.T, args ...string) evidence.Launch {
	home := t.TempDir()
	return evidence.Launch{
		Argv: append([]string{must(os.Executable())}, args...),
		Env:  []string{helperVariable + "=1", "HOME=" + home, "USERPROFILE=" + home, "PATH=", "GOCOVERDIR=" + home},
	}
}

func start(t *testing.T, launch evidence.Launch) *Child {
	t.Helper()
	child, err := Start(launch)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { child.Close(0) })
	return child
}

// hear reads a helper's answer.
func hear[T any](t *testing.T, child *Child) (answer T) {
	t.Helper()
	limit := time.AfterFunc(patience, func() { child.Signal(os.Kill) })
	defer limit.Stop()
	line, _ := bufio.NewReader(child.Stdout).ReadBytes('\n')
	if err := json.Unmarshal(line, &answer); err != nil {
		child.Signal(os.Kill)
		stderr, _ := io.ReadAll(child.Stderr)
		t.Fatalf("answer %q: %v\nstderr: %s", line, err, stderr)
	}
	return answer
}

func ended(t *testing.T, child *Child) evidence.Exit {
	t.Helper()
	select {
	case <-child.Done():
	case <-time.After(patience):
		t.Fatal("the child did not end")
	}
	return child.Exit()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func hasPID(processes []evidence.Process, pid int) bool {
	return slices.ContainsFunc(processes, func(p evidence.Process) bool { return p.PID == pid })
}

func write(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), mode))
	must(0, os.Chmod(path, mode))
	return path
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if got, want := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

var awkward = []string{
	"plain", "", "two words", " edges ", "tab\there", `say "hi"`, `"`, `a"&b`, `{"url":"https://h/?a=1&b=2"}`, "u?a=1&b=2",
	"^", "a^b", "^^", "50%", "%USERPROFILE%", "%USERPROFILE:a=b%", "a%20b%20c", "%1", "!USERPROFILE!", "a|b", "<in>", "(x)",
	"a;b,c", "k=v", "*", `C:\my dir\`, `C:\dir\`, `\"`, `\\"x`, "naïve 日本", "last",
}
