//go:build unix

package platform

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// OtherSignals are those besides EndSignals that one program sends another.
func OtherSignals() []os.Signal {
	return []os.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM}
}

// WatchPeer returns a function that tells, without reading or writing, whether the program at the far end
// of our stdin and stdout has let go of them.
func WatchPeer() func() (stdin, stdout bool) {
	return func() (stdin, stdout bool) {
		ends := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}, {Fd: 1, Events: unix.POLLOUT}}
		_, _ = unix.Poll(ends, 0)
		const gone = unix.POLLHUP | unix.POLLERR
		return ends[0].Revents&gone != 0, ends[1].Revents&gone != 0
	}
}

// SignalName gives a name such as SIGTERM.
func SignalName(signal os.Signal) string {
	number, _ := signal.(syscall.Signal)
	return unix.SignalName(number)
}
