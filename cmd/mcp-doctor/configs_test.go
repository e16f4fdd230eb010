package main

import (
	"fmt"
	"testing"
)

func TestServerThatARepairBringsToLightIsChecked(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	text := fmt.Sprintf(`{"mcpServers": {"lost": {"command": "no-such-program"}}, "mcpServers": {"atlas": {"command": %q}}}`, serverPath)
	l.expect(1, []string{l.write("mcp.json", text), "--fix", "--yes"}, "config-duplicate", "command-not-found")
	l.expect(0, []string{l.write("one.json", text), "--server", "atlas", "--fix", "--yes"}, "config-duplicate")
	// Nobody has agreed to start what a project's file holds.
	l.write(".roo/mcp.json", text)
	l.expect(0, []string{"--client", "roo", "--fix", "--yes"}, "brought it to light")
}

func TestReferenceWrittenOutInASharedFileIsFlagged(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.install("atlas")
	config := l.config(".mcp.json", map[string]entry{"atlas": {Command: "${workspaceFolder}/" + exe("atlas")}})
	l.expect(1, []string{config, "--fix", "--dry-run"}, "variable-unresolved", "share")
}
