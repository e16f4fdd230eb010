package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// placed gives the place on macOS of a desktop app's file, from its place on Linux.
func placed(name string) string {
	if runtime.GOOS != "darwin" {
		return name
	}
	return strings.NewReplacer("~/.config/Claude/logs/", "~/Library/Logs/Claude/", "~/.config/", "~/Library/Application Support/",
		"~/.cache/", "~/Library/Caches/").Replace(name)
}

// interpreter puts one on the lab's PATH, and gives its name on this system.
func (l *lab) interpreter(command string) string {
	if runtime.GOOS == "windows" && command == "python3" {
		command = "python"
		l.setenv("PYTHONIOENCODING=utf-8") // the servers print a tick, which Windows' usual encoding lacks
	} else {
		l.unixOnly()
	}
	l.need(command)
	return command
}

func (l *lab) windowsOnly() {
	l.Helper()
	if runtime.GOOS != "windows" {
		l.Skip("needs Windows")
	}
}

func TestAnEditorLacksWhatOnlyThisTerminalHas(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.install("~/tools/bin/atlas")
	l.setenv("MAP_AREA=north", "SHELL="+l.write("~/shell", "#!/bin/sh\necho >>~/logins\n. ~/.profile\nenv"))
	servers := map[string]entry{"atlas": commandEntry("atlas"), "area": fake("${env:MAP_AREA}")}
	l.config("~/.cursor/mcp.json", servers)
	l.config("~/.codeium/windsurf/mcp_config.json", map[string]entry{"atlas": commandEntry("atlas")})
	l.write("~/.profile", "")
	l.expect(0, nil, "[command-not-on-client-path]", "[variable-unresolved]")
	if logins := l.read("~/logins"); logins != "\n" {
		t.Errorf("the login shell was run %d times", len(logins))
	}
	l.write("~/.profile", "export MAP_AREA=north PATH="+l.bin)
	l.expect(0, []string{"--fail-on", "warning"})
}

func TestAProjectThatIsReachedThroughALink(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.write("~/.claude.json", fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": false, "mcpServers": {"atlas": {"command": %q}}}}}`, l.work, serverPath))
	l.must(os.Symlink(l.work, l.path("~/link")))
	l.work = l.path("~/link")
	l.setenv("PWD=" + l.work)
	l.expectVerdicts(map[string]string{"atlas": "ok ready"})
}

func TestWindowsRepairs(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		client, file, before, after string
		build                       func(*lab) entry
	}{
		"PATH replaces the editor's own": {"vscode", "~/.copilot/mcp-config.json", "config-wrong-key", `"Path"`, func(l *lab) entry {
			l.install("~/tools/bin/atlas")
			return entry{Command: "atlas", Env: map[string]string{"PATH": l.work}}
		}},
		"Path is ignored": {"cline", "mcp.json", "config-wrong-key", `"PATH"`, func(l *lab) entry {
			return entry{Command: "atlas", Env: map[string]string{"Path": filepath.Dir(l.install("~/maps/atlas"))}}
		}},
		"a full path would be cut": {"roo", "mcp.json", "command-not-on-client-path", `"command": "atlas"`, func(l *lab) entry {
			l.setenv("PNPM_HOME=" + filepath.Dir(l.install("~/My Tools/atlas")))
			return commandEntry("atlas", "two words")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.windowsOnly()
			args := []string{l.config(row.file, map[string]entry{"atlas": row.build(l)}), "--client", row.client}
			l.expect(1, args, "["+row.before+"]")
			l.expect(0, append(args, "--fix", "--yes"))
			l.holds(l.read(row.file), row.after)
		})
	}
}
