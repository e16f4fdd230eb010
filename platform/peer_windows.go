package platform

import (
	"os"

	"golang.org/x/sys/windows"
)

// OtherSignals are those besides EndSignals that one program sends another.
func OtherSignals() []os.Signal { return nil }

// WatchPeer returns a function that tells, without reading or writing, whether the program at the far end
// of our stdin and stdout has let go of them. Windows cannot ask a pipe that is being read, so there stdin
// counts as let go once our parent has ended.
func WatchPeer() func() (stdin, stdout bool) {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	return func() (stdin, stdout bool) {
		if err != nil {
			return false, false
		}
		event, _ := windows.WaitForSingleObject(parent, 0)
		return event == windows.WAIT_OBJECT_0, false
	}
}

// SignalName gives a name such as SIGTERM.
func SignalName(signal os.Signal) string {
	if signal == os.Interrupt {
		return "SIGINT"
	}
	return "SIGTERM"
}
