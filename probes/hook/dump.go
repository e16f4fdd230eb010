package hook

import (
	"debug/buildinfo"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// dumpWait is how long a runtime gets to print its threads.
const dumpWait = 400 * time.Millisecond

// Dump has a Go or JVM server print its threads, and says where it stands. That ends a Go program, so it is only for
// one that is about to be ended. Windows has no such signal.
func Dump(members []evidence.Process, printed func() string) []evidence.Frame {
	for _, member := range members {
		if target, err := os.FindProcess(member.PID); err == nil && dumpsOnQuit(member) && target.Signal(syscall.SIGQUIT) == nil {
			time.Sleep(dumpWait)
			var stacks [][]evidence.Frame
			for thread := range strings.SplitSeq(printed(), "\n\n") {
				stacks = append(stacks, complaint.FramesIn(thread))
			}
			return tellingStack(stacks)
		}
	}
	return nil
}

func dumpsOnQuit(member evidence.Process) bool {
	name := launchers.Program(member.Name)
	switch name {
	case "java":
		return true
	case "go", "docker", "podman", "esbuild": // they only carry or build the server
		return false
	}
	program, _ := (&process.Process{Pid: int32(member.PID)}).Exe()
	_, err := buildinfo.ReadFile(program)
	return err == nil
}
