package platform

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

func TestArgumentsArriveIntact(t *testing.T) {
	for _, style := range []evidence.Spawn{evidence.SpawnResolved, evidence.SpawnDirect} {
		launch := helperLaunch(t, append([]string{"args"}, awkward...)...)
		launch.Spawn = style
		wantSame(t, hear[[]string](t, start(t, launch)), awkward)
	}
}

func TestChildGetsOnlyItsOwnVariables(t *testing.T) {
	t.Setenv("ONLY_OURS", "1")
	launch := helperLaunch(t, "env")
	launch.Env = append(launch.Env, "THEIRS=a=b c")
	env := environ.Env{OS: runtime.GOOS, Vars: hear[[]string](t, start(t, launch))}
	wantSame(t, env.Has("ONLY_OURS"), false)
	wantSame(t, env.Get("THEIRS"), "a=b c")
	wantSame(t, env.Has("SystemRoot"), runtime.GOOS == "windows")
}

func TestChildStartsInItsFolder(t *testing.T) {
	folder := t.TempDir()
	launch := helperLaunch(t, "dir")
	launch.Dir = folder
	if got := hear[string](t, start(t, launch)); !os.SameFile(must(os.Stat(got)), must(os.Stat(folder))) {
		t.Errorf("started in %s, want %s", got, folder)
	}
}

func TestStartNamesWhatIsMissing(t *testing.T) {
	if _, err := Start(evidence.Launch{}); err == nil {
		t.Error("started nothing without an error")
	}
	launch := helperLaunch(t, "sleep")
	launch.Dir = filepath.Join(t.TempDir(), "no-folder")
	if _, err := Start(launch); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "no-folder") {
		t.Errorf("missing folder: %v", err)
	}
	launch.Dir, launch.Argv = "", []string{"no-command"}
	if _, err := Start(launch); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "no-command") {
		t.Errorf("missing command: %v", err)
	}
}

func TestPipesCarryAnyBytes(t *testing.T) {
	sent := make([]byte, 1<<20)
	must(rand.NewChaCha8([32]byte{}).Read(sent))
	child := start(t, helperLaunch(t, "cat"))
	go func() {
		_, _ = child.Stdin.Write(sent)
		child.Stdin.Close()
	}()
	if got := must(io.ReadAll(child.Stdout)); !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes that differ from the %d sent", len(got), len(sent))
	}
	wantSame(t, ended(t, child), evidence.Exit{})
	wantSame(t, child.Close(time.Second), false)
}

func TestExitCodePassesThrough(t *testing.T) {
	wantSame(t, ended(t, start(t, helperLaunch(t, "exit", "3"))), evidence.Exit{Code: 3})
}

func TestSignalEndsTheChild(t *testing.T) {
	child := start(t, helperLaunch(t, "sleep"))
	hear[int](t, child)
	wantSame(t, child.Gone(10*time.Millisecond), false)
	child.Signal(os.Kill)
	wantSame(t, ended(t, child).Code, 137)
	wantSame(t, child.Gone(patience), true)
}

func TestCloseEndsDetachedDescendants(t *testing.T) {
	bystander := start(t, helperLaunch(t, "sleep"))
	child := start(t, helperLaunch(t, "detach", "detach", "sleep"))
	last := hear[int](t, child)
	members := child.Members()
	if len(members) != 3 || !hasPID(members, child.PID) || !hasPID(members, last) {
		t.Fatalf("members: %+v", members)
	}
	wantSame(t, child.Close(5*time.Second), false)
	for _, member := range members {
		if !strings.HasSuffix(member.Command, " sleep") || member.Name == "" {
			t.Errorf("poorly described: %+v", member)
		}
		wantSame(t, running(member.PID), false)
	}
	wantSame(t, running(bystander.PID), true)
}

func TestEndLeavesTheOutputToBeRead(t *testing.T) {
	child := start(t, helperLaunch(t, "sleep"))
	must(child.Stdout.Read(make([]byte, 1)))
	var looking sync.WaitGroup
	looking.Go(func() { child.Observe() })
	wantSame(t, child.End(5*time.Second), false)
	looking.Wait()
	wantSame(t, child.Gone(0), true)
	wantSame(t, bytes.HasSuffix(must(io.ReadAll(child.Stdout)), []byte("\n")), true)
}

func TestCloseReturnsWhileAWriteIsBlocked(t *testing.T) {
	child := start(t, helperLaunch(t, "sleep"))
	hear[int](t, child)
	failed := make(chan error)
	go func() {
		_, err := child.Stdin.Write(make([]byte, 4<<20))
		failed <- err
	}()
	child.Close(time.Second)
	if <-failed == nil {
		t.Error("the write succeeded though nobody read it")
	}
}

func TestDoubleForkedGrandchildrenEnd(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS gives orphans to launchd")
	}
	wantSame(t, hear[survivors](t, start(t, helperLaunch(t, "adopt", "1"))), survivors{AtFirst: 1})
	if count := hear[survivors](t, start(t, helperLaunch(t, "adopt", "2"))); count.AtFirst != 2 || count.AfterSweep != 0 {
		t.Errorf("with two trees: %+v", count)
	}
}

func TestChildDiesWithItsOwner(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS cannot tie a child to its parent")
	}
	owner := start(t, helperLaunch(t, "own", "sleep"))
	pid := hear[int](t, owner)
	owner.Members() // so that a survivor is cleaned up
	must(0, must(os.FindProcess(owner.PID)).Kill())
	eventually(t, "the child ends", func() bool { return !running(pid) })
}

func TestChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	launch := helperLaunch(t, "sleep")
	for range 3 { // Go never ends the main thread, which one of these may get
		started := make(chan *Child)
		go func() {
			runtime.LockOSThread()
			child := must(Start(launch))
			time.Sleep(50 * time.Millisecond)
			started <- child
		}()
		child := <-started
		wantSame(t, child.Gone(100*time.Millisecond), false)
		child.Close(0)
	}
}

func TestObserve(t *testing.T) {
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	defer server.Close()
	for want, args := range map[evidence.State][]string{
		evidence.Idle:      {"sleep"},
		evidence.Busy:      {"detach", "spin"},
		evidence.OnNetwork: {"dial", server.Addr().String()},
	} {
		t.Run(string(want), func(t *testing.T) {
			child := start(t, helperLaunch(t, args...))
			pid := hear[int](t, child)
			child.Observe() // starting up used the processor
			inARow := 0
			eventually(t, string(want), func() bool {
				activity := child.Observe()
				if inARow++; activity.State != want || !hasPID(activity.Processes, pid) || activity.Listening != nil {
					inARow = 0
				}
				return inARow == 3
			})
		})
	}
}

func TestListeningPortAndItsHolder(t *testing.T) {
	child := start(t, helperLaunch(t, "listen"))
	port := hear[int](t, child)
	wantSame(t, child.Observe().Listening, []int{port})
	if holder := PortHolder(port); holder == nil || holder.PID != child.PID || !strings.HasSuffix(holder.Command, " listen") {
		t.Errorf("holder: %+v, want pid %d", holder, child.PID)
	}
	child.Close(time.Second)
	eventually(t, "the port is free", func() bool { return PortHolder(port) == nil })
}

func TestParentsAreNearestFirst(t *testing.T) {
	child := start(t, helperLaunch(t, "detach", "parents"))
	chain := hear[[]evidence.Process](t, child)
	if len(chain) < 2 || chain[0].PID != child.PID || chain[1].PID != os.Getpid() {
		t.Fatalf("chain: %+v", chain)
	}
	wantSame(t, chain[0].Name, filepath.Base(must(os.Executable())))
	wantSame(t, strings.HasSuffix(chain[0].Command, " detach parents"), true)
}

func TestOrphans(t *testing.T) {
	attended := start(t, helperLaunch(t, "sleep"))
	child := start(t, helperLaunch(t, "detach", "sleep"))
	pid := hear[int](t, child)
	child.Members()
	wantSame(t, hasPID(Orphans(), pid), false)
	must(0, must(os.FindProcess(child.PID)).Kill())
	ended(t, child)
	table := processTable()
	orphan, _ := findEntry(table, pid)
	if parent, ok := parentOf(table, orphan); runtime.GOOS == "linux" && ok && parent.pid != 1 && parent.name != "systemd" {
		t.Skipf("%s adopts orphans here", parent.name)
	}
	eventually(t, "it is listed", func() bool { return hasPID(Orphans(), pid) })
	wantSame(t, hasPID(Orphans(), attended.PID), false)
}

func TestAncestorsStopAtAReusedPID(t *testing.T) {
	table := []entry{
		{pid: 0}, {pid: 4, parent: 0, started: 1},
		{pid: 10, parent: 20, started: 50}, {pid: 20, parent: 30, started: 50}, {pid: 30, parent: 40, started: 30},
		{pid: 40, parent: 4, started: 90}, {pid: 50, parent: 99}, {pid: 60, parent: 61}, {pid: 61, parent: 60},
	}
	pids := func(pid int) (list []int) {
		for _, e := range ancestors(table, pid) {
			list = append(list, e.pid)
		}
		return list
	}
	wantSame(t, pids(10), []int{20, 30})
	wantSame(t, pids(40), []int{4})
	wantSame(t, slices.Concat(pids(50), pids(99)), nil)
	wantSame(t, len(pids(60)), maxParents)
}

func TestDescribeNamesTheRelease(t *testing.T) {
	var host evidence.Host
	Describe(&host)
	if word := map[string]string{"linux": "kernel ", "darwin": "macOS ", "windows": "Windows "}[runtime.GOOS]; !strings.Contains(host.Release, word) {
		t.Errorf("release %q lacks %q", host.Release, word)
	}
}
