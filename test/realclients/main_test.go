// Package realclients holds mcp-doctor to the real clients that install from npm and run offline.
// Run it with .ci/real-clients, which installs them and takes the network away. Without that, every test skips.
package realclients

import (
	"net"
	"os"
	"path/filepath"
	"testing"
)

// TestMain lets the test binary be the server that the clients and the doctor start.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 {
		switch os.Args[1] {
		case serveFlag:
			behaviours()[os.Args[2]].serve()
			return
		case recordFlag:
			recordLaunch(os.Args[2]).serve()
			return
		}
	}
	os.Exit(m.Run())
}

// installed gives a path in the folder that holds the clients and the doctor.
func installed(t *testing.T, path string) string {
	t.Helper()
	folder := os.Getenv("MCP_DOCTOR_REAL_CLIENTS")
	if folder == "" {
		t.Skip("needs the real clients: run .ci/real-clients")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the clients could call out through %s: run .ci/real-clients", found.Name)
		}
	}
	return filepath.Join(folder, path)
}
