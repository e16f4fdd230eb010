//go:build !darwin

package platform

import "github.com/shirou/gopsutil/v3/process"

// Quarantined reports whether macOS marks a file as downloaded, which makes Gatekeeper check it before it runs.
func Quarantined(path string) bool { return false }

// DeveloperToolsStub reports whether a path is one of macOS's placeholders for the command line tools,
// and they are not installed. Running it opens a dialog.
func DeveloperToolsStub(path string) bool { return false }

// folderOf is a process's current folder, or "".
func folderOf(pid int) string {
	path, _ := (&process.Process{Pid: int32(pid)}).Cwd()
	return path
}
