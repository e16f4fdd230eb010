package platform

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcp-doctor/internal/evidence"
)

// From <sys/proc.h>, <sys/syscall.h> and <sys/proc_info.h>.
const (
	stateZombie     = 5
	maxNameLength   = 16
	sysProcInfo     = 336
	procCallPIDInfo = 2
	procPIDTaskInfo = 4
	procPIDPathInfo = 9
)

// macOS cannot tie a child's life to its parent's, or hand orphans to anyone but launchd.
func sessionAttr() *syscall.SysProcAttr            { return &syscall.SysProcAttr{Setsid: true} }
func becomeSubreaper() (isOurs func(pid int) bool) { return nil }

func setSubreaper(bool) (done bool) { return false }

// restoreDefault would need cgo.
func restoreDefault(syscall.Signal) bool { return false }

// possibleDescendants is the whole table, which costs one call here.
func possibleDescendants() []entry { return processTable() }

func processTable() []entry {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]entry, 0, len(rows))
	for i := range rows {
		if rows[i].Proc.P_pid > 0 {
			table = append(table, entryOf(&rows[i]))
		}
	}
	return table
}

func readProcess(pid int) (entry, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return entryOf(row), true
}

func entryOf(row *unix.KinfoProc) entry {
	e := entry{
		pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), name: unix.ByteSliceToString(row.Proc.P_comm[:]),
		started: uint64(row.Proc.P_starttime.Nano()), zombie: row.Proc.P_stat == stateZombie,
	}
	e.cpu = cpuTime(e.pid)
	if session, err := unix.Getsid(e.pid); err == nil {
		e.session = session
	}
	return e
}

func procArgs(pid int) (program string, args []string) {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // refused for another user's process
	return parseProcArgs(raw)
}

// identify gives the name in full, which the process table cuts short.
func identify(e entry) (name, command string) {
	program, args := procArgs(e.pid)
	if name = e.name; len(name) == maxNameLength && strings.HasPrefix(filepath.Base(program), name) {
		name = filepath.Base(program)
	}
	return name, strings.Join(args, " ")
}

var ticksPerSecond = sync.OnceValue(func() uint64 {
	if frequency, err := unix.SysctlUint64("hw.tbfrequency"); err == nil && frequency > 0 {
		return frequency
	}
	return uint64(time.Second)
})

// cpuTime makes the system call behind proc_pidinfo, which x/sys does not wrap. It is zero if that fails.
func cpuTime(pid int) time.Duration {
	var info taskInfo
	size, _, errno := syscall.Syscall6(sysProcInfo, procCallPIDInfo, uintptr(pid), procPIDTaskInfo, 0,
		uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 || size != unsafe.Sizeof(info) {
		return 0
	}
	return info.cpu(ticksPerSecond())
}

// folderOf is a process's current folder, or "". Without cgo, gopsutil cannot tell.
func folderOf(pid int) string {
	var current [2]struct { // proc_vnodepathinfo: the current folder, then the root
		_    [152]byte
		path [1024]byte
	}
	size, _, errno := syscall.Syscall6(sysProcInfo, procCallPIDInfo, uintptr(pid), procPIDPathInfo, 0,
		uintptr(unsafe.Pointer(&current)), unsafe.Sizeof(current))
	if errno != 0 || size != unsafe.Sizeof(current) {
		return ""
	}
	return unix.ByteSliceToString(current[0].path[:])
}

// runTool gives whatever a system tool printed in time. The path is absolute because PATH may be empty.
func runTool(path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	tool := exec.CommandContext(ctx, path, args...)
	tool.WaitDelay = 100 * time.Millisecond
	output, err := tool.Output()
	return string(output), err
}

func lsof(selection ...string) []socket {
	// Its status is 1 as soon as one of the processes has no socket.
	output, _ := runTool("/usr/sbin/lsof", append([]string{"-nPw", "-F", "pnT"}, selection...)...)
	return parseLsof(output)
}

func socketsOn(port int) []socket {
	return slices.DeleteFunc(lsof("-iTCP:"+strconv.Itoa(port)), func(s socket) bool { return s.port != port })
}

func inspect(members []entry, activity *evidence.Activity) {
	if len(members) == 0 {
		return
	}
	pids := make([]string, len(members))
	for i, e := range members {
		pids[i] = strconv.Itoa(e.pid)
	}
	describeSockets(lsof("-a", "-iTCP", "-p", strings.Join(pids, ",")), activity)
}

func startTime(e entry) time.Time { return time.Unix(0, int64(e.started)) }
