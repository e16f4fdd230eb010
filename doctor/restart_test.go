package doctor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/platform"
)

func TestAClientThatStartedBeforeTheChange(t *testing.T) {
	path, data := filepath.Join(t.TempDir(), "c.json"), []byte(`{"mcpServers": {"notes": {"command": "node", "args": ["notes.js"]}}}`)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	earlier := time.Now().Add(-time.Hour)
	for want, running := range map[string]platform.Instance{
		"nothing":   {Started: time.Now().Add(time.Hour)},
		"a warning": {Started: earlier},
		"a note":    {Started: earlier, Descendants: []string{"/usr/local/bin/node notes.js"}},
	} {
		config, err := clients.Load(clients.Source{Path: path, Client: clients.Named("claude-desktop")}, data, clients.Machine{})
		if err != nil {
			t.Fatal(err)
		}
		noteUnread(config, running)
		got := "nothing"
		for _, problem := range config.Entries[0].Server.Problems {
			got = map[bool]string{true: "a note", false: "a warning"}[problem.Aside]
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
