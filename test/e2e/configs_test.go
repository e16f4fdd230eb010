package e2e

import (
	"fmt"
	"os"
	"path/filepath"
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

func TestOneFileLinkedForTwoClients(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	link := func(target, name string) string {
		l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o755))
		l.must(os.Symlink(target, l.path(name)))
		return name
	}
	clean := fmt.Sprintf(`{"mcpServers": {"atlas": {"command": %q}}}`, serverPath)
	config := l.write(".mcp.json", clean+",")
	l.expect(0, []string{config, link(config, ".roo/mcp.json"), "--fix", "--yes"}, "remove the comma")
	// VS Code wants another root key, which would cost Claude Code its servers.
	l.expect(1, []string{config, link(config, ".vscode/mcp.json"), "--fix", "--yes"}, "through a link")
	if got := l.read(config); got != clean {
		t.Errorf("the file is now %s", got)
	}
}
