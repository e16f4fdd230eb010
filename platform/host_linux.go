package platform

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// DesktopPath is the PATH of an app that was started from the desktop, not from a terminal.
func DesktopPath(environ.Env) []string { return []string{"/usr/local/bin", "/usr/bin", "/bin"} }

// StateDir is the system's folder for this user's logs and history.
func StateDir(env environ.Env) string {
	if state := env.Get("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return state
	}
	return filepath.Join(env.Home(), ".local", "state")
}

// Describe fills in the system's release and whether it is a container or WSL.
func Describe(host *evidence.Host) {
	var name unix.Utsname
	_ = unix.Uname(&name)
	kernel := unix.ByteSliceToString(name.Release[:])
	host.Release = "kernel " + kernel
	release, _ := os.ReadFile("/etc/os-release")
	for line := range strings.Lines(string(release)) {
		if pretty, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			host.Release = strings.Trim(pretty, "\"\n") + ", " + host.Release
		}
	}
	host.WSL = strings.Contains(strings.ToLower(kernel), "microsoft")
	for _, marker := range []string{"/.dockerenv", "/run/.containerenv", "/run/systemd/container", "/var/run/secrets/kubernetes.io"} {
		if _, err := os.Stat(marker); err == nil {
			host.Container = true
		}
	}
}

// Parents lists this process's ancestors, nearest first.
func Parents() []evidence.Process {
	var chain []evidence.Process
	for pid := int32(os.Getppid()); pid > 0 && len(chain) < maxParents; {
		parent := &process.Process{Pid: pid}
		name, err := parent.Name()
		if err != nil {
			break
		}
		command, _ := parent.Cmdline()
		chain = append(chain, evidence.Process{PID: int(pid), Name: name, Command: command})
		// gopsutil's Ppid also works out the boot time and the hypervisor, which would slow the proxy's start.
		row, _ := readProcess(int(pid))
		pid = int32(row.parent)
	}
	return chain
}
