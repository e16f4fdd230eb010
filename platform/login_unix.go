//go:build unix

package platform

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mcp-doctor/internal/environ"
)

// LoginEnv is the variables that the user's shell sets up at login, starting from a desktop app's. It is nil if the shell
// takes longer than the limit. Only the shell itself is then ended, and nothing that the profile has started.
func LoginEnv(terminal environ.Env, limit time.Duration) []string {
	shell := terminal.Get("SHELL")
	if !filepath.IsAbs(shell) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell, "-l", "-i", "-c", "echo; /usr/bin/env")
	cmd.Dir = terminal.Home()
	cmd.Env = terminal.Only("HOME", "USER", "LOGNAME", "SHELL", "TMPDIR").With("PATH=" + terminal.JoinPath(DesktopPath(terminal)...)).Vars
	// An interactive shell would take over our terminal, and an agent that it starts would hold its output open.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond
	var output []byte
	withoutAdopting(func() { output, _ = cmd.Output() })
	if vars := strings.Split(string(output), "\n"); (environ.Env{Vars: vars}).Has("PATH") {
		return vars
	}
	return nil
}
