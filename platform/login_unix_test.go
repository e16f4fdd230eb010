//go:build unix

package platform

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mcp-doctor/internal/environ"
)

func TestLoginPathComesFromTheProfileAndNotTheTerminal(t *testing.T) {
	t.Parallel()
	loginWith := func(profile string, limit time.Duration) []string {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, ".profile"), []byte(profile), 0o600); err != nil {
			t.Fatal(err)
		}
		return environ.Env{Vars: LoginEnv(environ.Env{Vars: []string{"HOME=" + home, "SHELL=/bin/sh", "PATH=/terminal:/bin"}}, limit)}.Path()
	}
	if got := loginWith("printf welcome; PATH=/profile:$PATH", time.Minute); !slices.Contains(got, "/profile") || slices.Contains(got, "/terminal") {
		t.Errorf("got %q", got)
	}
	if got := loginWith("exec sleep 600", 50*time.Millisecond); got != nil {
		t.Errorf("a shell that hangs gave %q", got)
	}
}
