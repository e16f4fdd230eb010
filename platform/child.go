// Package platform holds what differs between systems: command look-up, process trees and file replacement.
// It is the only package with build tags.
package platform

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
)

// Child is a started program together with everything that it starts.
type Child struct {
	PID int
	// The pipes block: Go's poller costs a relay most of its throughput.
	Stdin, Stdout, Stderr *os.File

	// theirStdin identifies the child's end, which for a socket is another file than ours.
	theirStdin fs.FileInfo

	done chan struct{}
	exit evidence.Exit
	tree *tree
}

// Start runs a launch in a process tree of its own. The command is looked up on the launch's PATH, not ours.
// The caller must call Close.
func Start(launch evidence.Launch) (*Child, error) {
	if err := check(launch); err != nil {
		return nil, err
	}
	var ours, theirs [3]*os.File
	closeAll := func(files [3]*os.File) {
		for _, file := range files {
			if file != nil {
				file.Close()
			}
		}
	}
	defer func() { closeAll(theirs) }()
	for fd := range 3 {
		read, write, err := pipe(launch.Sockets)
		if err != nil {
			closeAll(ours)
			return nil, err
		}
		if fd == 0 {
			ours[fd], theirs[fd] = write, read
		} else {
			ours[fd], theirs[fd] = read, write
		}
	}
	child := &Child{Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], done: make(chan struct{})}
	child.theirStdin, _ = theirs[0].Stat()
	started := make(chan error)
	go child.run(launch, theirs[:], started)
	if err := <-started; err != nil {
		closeAll(ours)
		return nil, err
	}
	return child, nil
}

// check names the faults that the system would blame on the program.
func check(launch evidence.Launch) error {
	if len(launch.Argv) == 0 {
		return errors.New("there is no command to start")
	}
	if launch.Dir == "" {
		return nil
	}
	info, err := os.Stat(launch.Dir)
	if err != nil {
		return &fs.PathError{Op: "chdir", Path: launch.Dir, Err: errors.Unwrap(err)}
	}
	if !info.IsDir() {
		return &fs.PathError{Op: "chdir", Path: launch.Dir, Err: syscall.ENOTDIR}
	}
	return nil
}

// run starts the program and waits for it. It keeps its thread, because Linux kills the child when that thread ends.
func (c *Child) run(launch evidence.Launch, stdio []*os.File, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	process, tree, err := spawn(launch, stdio)
	if err != nil {
		started <- err
		return
	}
	c.PID, c.tree, c.exit = process.Pid, tree, evidence.Exit{Code: -1}
	started <- nil
	if state, err := process.Wait(); err == nil {
		c.exit = exitOf(state)
	}
	close(c.done)
}

// Done is closed when the program itself has ended, whoever still holds its pipes.
func (c *Child) Done() <-chan struct{} { return c.done }

// Exit is valid once Done is closed.
func (c *Child) Exit() evidence.Exit { return c.exit }

// Members lists the living processes of the tree. Looking also remembers them, so that
// one which later loses its parent is still known.
func (c *Child) Members() []evidence.Process { return describeAll(c.tree.survey()) }

// Signal passes a signal to the whole tree. Windows has none, so there it ends the tree, as Node does.
func (c *Child) Signal(signal os.Signal) { c.tree.signal(signal) }

// Spare lets members run on, and lists them: those that have left the program's session, or with all set every one.
// They no longer count as members. Windows has no sessions of this kind, so there it takes all to spare any.
func (c *Child) Spare(all bool) []evidence.Process { return describeAll(c.tree.spare(all)) }

// Gone waits up to limit for the whole tree to end, and reports whether it has.
func (c *Child) Gone(limit time.Duration) bool { return c.tree.gone(limit) }

// End asks what is left of the tree to end, and kills it after grace. It reports whether the tree outlasted the
// grace. The output pipes stay open, and other methods may be called meanwhile.
//
// Windows can ask only by closing stdin. There a grace of up to 5 seconds is cut to half a second, and
// is never reported as outlasted. A longer one is kept, since it protects an install.
func (c *Child) End(grace time.Duration) (killed bool) {
	return !c.Gone(0) && c.tree.end(c.Stdin, grace)
}

// Close calls End, and releases the pipes.
func (c *Child) Close(grace time.Duration) (killed bool) {
	killed = c.End(grace)
	// Once released, the ended program would pass for an orphan, and another tree could take its exit status.
	select {
	case <-c.done:
	case <-time.After(time.Second):
	}
	c.tree.release()
	for _, file := range []*os.File{c.Stdin, c.Stdout, c.Stderr} {
		go file.Close() // on some systems Close waits for a read in progress
	}
	return killed
}

// Observe says what the tree is doing. It is busy if it has used the processor since the last look.
func (c *Child) Observe() evidence.Activity {
	activity := evidence.Activity{State: evidence.Idle, Processes: describeAll(c.tree.survey())}
	if unread, ok := unreadBytes(c.Stdin); ok {
		activity.Input = evidence.InputRead
		if unread > 0 {
			activity.Input = evidence.InputUnread
		}
	}
	c.tree.observe(&activity)
	return activity
}
