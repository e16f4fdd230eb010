// Package platform holds what differs between systems: command look-up, process trees and file replacement.
// It is the only package with build tags.
package platform

import (
	"os"
	"time"

	"mcp-doctor/internal/evidence"
)

// Child is a started program together with everything that it starts.
type Child struct {
	PID int
	// The pipes block: Go's poller costs a relay most of its throughput.
	Stdin, Stdout, Stderr *os.File

	done chan struct{}
	exit evidence.Exit
	tree *tree
}

// Start runs a launch in a process tree of its own. The command is looked up on the launch's PATH, not ours.
// The caller must call Close.
func Start(launch evidence.Launch) (*Child, error) {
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
		read, write, err := pipe()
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
	process, tree, err := spawn(launch, theirs[:])
	if err != nil {
		closeAll(ours)
		return nil, err
	}
	child := &Child{PID: process.Pid, Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], done: make(chan struct{}), tree: tree}
	go func() {
		defer close(child.done)
		child.exit = evidence.Exit{Code: -1}
		if state, err := process.Wait(); err == nil {
			child.exit = exitOf(state)
		}
	}()
	return child, nil
}

// Done is closed when the program itself has ended, whoever still holds its pipes.
func (c *Child) Done() <-chan struct{} { return c.done }

// Exit is valid once Done is closed.
func (c *Child) Exit() evidence.Exit { return c.exit }

// Members lists the living processes of the tree. Looking also remembers them, so that
// one which later loses its parent is still known.
func (c *Child) Members() []evidence.Process { return c.tree.members() }

// Signal passes a signal to the whole tree, as far as the system has signals.
func (c *Child) Signal(signal os.Signal) { c.tree.signal(signal) }

// Gone waits up to limit for the whole tree to end, and reports whether it has.
func (c *Child) Gone(limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := 2 * time.Millisecond; len(c.tree.members()) > 0; pause = min(2*pause, 50*time.Millisecond) {
		if !time.Now().Before(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Close asks what is left of the tree to end, kills it after grace, and releases the pipes.
// It reports whether it had to kill.
func (c *Child) Close(grace time.Duration) (killed bool) {
	if !c.Gone(0) {
		c.tree.terminate()
		killed = !c.Gone(grace)
	}
	// A process can fork between the look and the signal, so the kill repeats.
	for attempt := 0; killed && attempt < 20; attempt++ {
		if c.tree.kill(); c.Gone(100 * time.Millisecond) {
			break
		}
	}
	c.tree.release()
	for _, file := range []*os.File{c.Stdin, c.Stdout, c.Stderr} {
		go file.Close() // on some systems Close waits for a read in progress
	}
	return killed
}

// Observe says what the tree is doing. It is busy if it has used the processor since the last look.
func (c *Child) Observe() evidence.Activity {
	activity := evidence.Activity{State: evidence.Idle, Processes: c.tree.members()}
	if unread, ok := unreadBytes(c.Stdin); ok {
		activity.Input = evidence.InputRead
		if unread > 0 {
			activity.Input = evidence.InputUnread
		}
	}
	c.tree.observe(&activity)
	return activity
}
