package probes

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"mcp-doctor/internal/evidence"
)

func TestTheDefaultRegistryComesFromNpm(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs #! lines")
	}
	registry, home := httptest.NewServer(http.NotFoundHandler()), t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "npm"), []byte("#!/bin/sh\necho "+registry.URL+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	launch := evidence.Launch{Argv: []string{"npx", "atlas"}, Env: []string{"HOME=" + home, "PATH=" + home}, Dir: home}
	if got := Registry(t.Context(), launch); got == nil || got.URL != registry.URL || got.Error != "" {
		t.Errorf("a registry that answers: %+v", got)
	}
	registry.Close()
	if got := Registry(t.Context(), launch); got == nil || got.Error == "" {
		t.Errorf("a registry that refuses: %+v", got)
	}
}
