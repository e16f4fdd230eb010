//go:build unix

package platform

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mcp-doctor/internal/evidence"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func TestLookPath(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(root)
	tool := write(t, root+"/b/tool", "", 0o755)
	denied := write(t, root+"/a/tool", "", 0o644)
	must(0, os.MkdirAll("b/deep", 0o755))
	must(0, os.Symlink("b/deep", "link"))
	t.Setenv("PATH", root+"/b")
	for _, c := range []struct {
		name, command, path, dir, want string
		err                            error
	}{
		{"skips what cannot run", "tool", root + "/a:" + root + "/b", "", tool, nil},
		{"not executable", "tool", root + "/a", "", denied, fs.ErrPermission},
		{"not on our PATH", "tool", root, "", "", fs.ErrNotExist},
		{"a folder on PATH", "a", root + ":/none", "", "", fs.ErrNotExist},
		{"a folder by path", root + "/a", "", "", root + "/a", fs.ErrPermission},
		{"relative PATH", "tool", "b", root, tool, nil},
		{"relative folder", "./tool", "", "b", tool, nil},
		{"up from a linked folder", "../tool", "", "link", tool, nil},
		{"empty", "", root, "", "", fs.ErrNotExist},
	} {
		if got, err := LookPath(c.command, []string{"PATH=" + c.path}, c.dir); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", c.name, got, err, c.want, c.err)
		}
	}
}

func TestScriptWithoutShebangRunsInARelativeFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "sub/run", "exit $1\n", 0o755)
	launch := helperLaunch(t)
	launch.Argv, launch.Dir = []string{"./run", "7"}, "sub"
	wantSame(t, ended(t, start(t, launch)).Code, 7)
}

func TestCloseKillsAfterGrace(t *testing.T) {
	child := start(t, helperLaunch(t, "stubborn"))
	hear[int](t, child)
	began := time.Now()
	wantSame(t, child.Close(200*time.Millisecond), true)
	wantSame(t, time.Since(began) >= 200*time.Millisecond, true)
	wantSame(t, ended(t, child), evidence.Exit{Code: 137, Signal: "SIGKILL"})
}

func TestCloseWakesAStoppedChild(t *testing.T) {
	child := start(t, helperLaunch(t, "sleep"))
	hear[int](t, child)
	child.Signal(syscall.SIGSTOP)
	wantSame(t, child.Close(patience), false)
	wantSame(t, ended(t, child), evidence.Exit{Code: 143, Signal: "SIGTERM"})
}

func TestSessionOfAReusedPIDIsLeftAlone(t *testing.T) {
	old := &tree{root: 7, rootStarted: 1, known: map[int]uint64{7: 1, 8: 2}}
	old.grow([]entry{{pid: 7, session: 7, started: 9}, {pid: 9, parent: 7, session: 7, started: 9}, {pid: 8, session: 8, started: 2}})
	wantSame(t, old.known, map[int]uint64{8: 2})
}

func TestDieBy(t *testing.T) {
	names := []string{"SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"}
	if runtime.GOOS == "linux" {
		names = append(names, "SIGABRT", "SIGSEGV", "SIGQUIT", "SIGPIPE", "SIGUSR1")
	}
	for _, name := range names {
		child := start(t, helperLaunch(t, "die", name))
		wantSame(t, string(must(io.ReadAll(child.Stderr))), "")
		wantSame(t, ended(t, child), evidence.Exit{Code: 128 + int(unix.SignalNum(name)), Signal: name})
	}
	wantSame(t, ended(t, start(t, helperLaunch(t, "die", "no-signal"))).Code, 99)
}

func TestObserveSeesUnreadInput(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tell")
	}
	for role, want := range map[string]evidence.Input{"sleep": evidence.InputUnread, "cat": evidence.InputRead} {
		child := start(t, helperLaunch(t, role))
		must(child.Stdin.WriteString("1\n"))
		hear[int](t, child)
		wantSame(t, child.Observe().Input, want)
	}
}

func TestReplaceFileKeepsModeAndOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	must(0, ReplaceFile(path, nil))
	wantSame(t, must(os.Stat(path)).Mode(), 0o600)
	must(0, os.Chmod(path, 0o664))
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
		must(0, os.Chown(path, owner, owner))
	}
	must(0, ReplaceFile(path, []byte("new")))
	info := must(os.Stat(path))
	wantSame(t, info.Mode(), 0o664)
	wantSame(t, int(info.Sys().(*syscall.Stat_t).Uid), owner)
}

func TestReplaceFileKeepsAPosixACL(t *testing.T) {
	const name = "system.posix_acl_access"
	// The owner and user 1234 may read and write; the group and others may not.
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x06\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	path := write(t, filepath.Join(t.TempDir(), "config"), "old", 0o600)
	if err := unix.Setxattr(path, name, []byte(acl), 0); err != nil {
		t.Skipf("no ACLs here: %v", err)
	}
	must(0, ReplaceFile(path, []byte("new")))
	got := make([]byte, 256)
	wantSame(t, string(got[:must(unix.Getxattr(path, name, got))]), acl)
}

func TestReplaceFileFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.MkdirAll("store/deep", 0o755))
	for link, target := range map[string]string{"alias": "store/deep", "store/deep/second": "../config", "first": "alias/second", "loop": "loop"} {
		must(0, os.Symlink(target, link))
	}
	for _, content := range []string{"made behind a dangling link", "replaced"} {
		must(0, ReplaceFile("first", []byte(content)))
		wantContent(t, "store/config", content)
		wantSame(t, must(os.Readlink("first")), "alias/second")
	}
	if err := ReplaceFile("loop", nil); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("loop: %v", err)
	}
}

func TestNamedPipeIsNeitherReadNorReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	must(0, unix.Mkfifo(path, 0o600))
	system, _ := BinaryTarget(path)
	wantSame(t, system, "")
	if err := ReplaceFile(path, nil); err == nil || must(os.Stat(path)).Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("the pipe was replaced (%v)", err)
	}
}
