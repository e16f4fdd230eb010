package platform

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// DesktopPath is the PATH of an app that was started from the Dock, not from a terminal: launchd's default.
func DesktopPath(environ.Env) []string { return []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"} }

// StateDir is the system's folder for this user's logs and history.
func StateDir(env environ.Env) string {
	return filepath.Join(env.Home(), "Library", "Application Support")
}

// Describe fills in the system's release, and the real processor when Rosetta hides it.
func Describe(host *evidence.Host) {
	version, _ := unix.Sysctl("kern.osproductversion")
	host.Release = strings.TrimSpace("macOS " + version)
	if translated, _ := unix.SysctlUint32("sysctl.proc_translated"); translated == 1 {
		host.Arch = "arm64"
		host.Release += ", under Rosetta"
	}
}

// Quarantined reports whether macOS marks a file as downloaded, which makes Gatekeeper check it before it runs.
func Quarantined(path string) bool {
	_, err := unix.Getxattr(path, "com.apple.quarantine", nil)
	return err == nil
}

// DeveloperToolsStub reports whether a path is one of macOS's placeholders for the command line tools,
// and they are not installed. Running it opens a dialog.
func DeveloperToolsStub(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	stubs := []string{"python3", "pip3", "git", "make", "cc", "clang", "gcc", "swift"}
	if filepath.Dir(path) != "/usr/bin" || !slices.Contains(stubs, filepath.Base(path)) {
		return false
	}
	folder, err := runTool("/usr/bin/xcode-select", "--print-path") // this opens no dialog
	if err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		return ok && exit.Exited()
	}
	_, err = os.Stat(filepath.Join(strings.TrimSpace(folder), "usr", "bin")) // an upgrade of macOS can remove it
	return errors.Is(err, fs.ErrNotExist)
}
