//go:build unix

package platform

import (
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// LookPath finds a command as a child with these variables and this folder would.
// A file that exists but cannot be run is returned together with fs.ErrPermission.
func LookPath(command string, env []string, dir string) (string, error) {
	var candidates []string
	if command == "" || filepath.Base(command) != command {
		candidates = []string{command}
	} else {
		vars := environ.Env{Vars: env}
		folders := vars.Path()
		if !vars.Has("PATH") {
			folders = []string{"/usr/bin", "/bin"} // what execvp falls back on
		}
		for _, folder := range folders {
			candidates = append(candidates, filepath.Join(folder, command))
		}
	}
	denied := ""
	for _, path := range candidates {
		if path != "" && !filepath.IsAbs(path) {
			path = absolute(dir, path)
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case !info.IsDir() && unix.Access(path, unix.X_OK) == nil:
			return path, nil
		case denied == "" && (!info.IsDir() || path == command || len(candidates) == 1):
			denied = path
		}
	}
	if denied != "" {
		return denied, &fs.PathError{Op: "spawn", Path: denied, Err: syscall.EACCES}
	}
	return "", &fs.PathError{Op: "spawn", Path: command, Err: syscall.ENOENT}
}

// absolute gives the file that a relative path names for a process in dir, where ".." leaves the folder behind a link.
func absolute(dir, path string) string {
	dir, _ = filepath.Abs(dir)
	if strings.HasPrefix(filepath.Clean(path), "../") {
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
	}
	return filepath.Join(dir, path)
}

func pipe(asSockets bool) (read, write *os.File, err error) {
	var fds [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if asSockets {
		fds, err = syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	} else {
		err = syscall.Pipe(fds[:])
	}
	if err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "|0"), os.NewFile(uintptr(fds[1]), "|1"), nil
}

func spawn(launch evidence.Launch, stdio []*os.File) (*os.Process, *tree, error) {
	path, err := LookPath(launch.Argv[0], launch.Env, launch.Dir)
	if err != nil {
		return nil, nil, err
	}
	if DeveloperToolsStub(path) { // each run would open a dialog
		return nil, nil, &fs.PathError{Op: "spawn", Path: path, Err: errors.New(evidence.ApplePlaceholder)}
	}
	// A nil list would hand over our own variables.
	attr := &os.ProcAttr{Dir: launch.Dir, Env: append([]string{}, launch.Env...), Files: stdio, Sys: sessionAttr()}
	forest.Lock()
	defer forest.Unlock()
	process, err := os.StartProcess(path, launch.Argv, attr)
	if errors.Is(err, syscall.ENOEXEC) && IsText(path) {
		// Like execvp, hand a script without a #! line to the shell. Node does not on macOS, where that gets a warning.
		process, err = os.StartProcess("/bin/sh", append([]string{"sh", path}, launch.Argv[1:]...), attr)
	}
	if err != nil {
		return nil, nil, err
	}
	return process, plant(process.Pid), nil
}

func exitOf(state *os.ProcessState) evidence.Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return evidence.Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return evidence.Exit{Code: state.ExitCode()}
}

// EndSignals are the signals that ask a program to end.
func EndSignals() []os.Signal {
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}
}

// DieBy ends this process by the named signal. It returns if it cannot.
func DieBy(name string) {
	number := unix.SignalNum(name)
	switch number {
	case 0:
		return
	case syscall.SIGKILL:
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP:
		signal.Reset(number)
		_ = restoreDefault(number) // it may have been ignored since before we started
	default:
		// Go's runtime would ignore the signal, or print its own stacks as if it had crashed.
		if !restoreDefault(number) {
			return
		}
	}
	_ = syscall.Kill(os.Getpid(), number)
	time.Sleep(time.Second)
}
