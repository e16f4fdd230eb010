package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestBadInputGetsAClearError(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	huge := l.write("huge.json", "{}")
	l.must(os.Truncate(huge, 65<<20))
	for _, c := range []struct {
		args   []string
		status int
		texts  []string
	}{
		{[]string{"absent.json"}, 2, []string{"cannot read absent.json"}},
		{[]string{"npx"}, 2, []string{"put -- in front"}},
		{[]string{l.work}, 2, []string{"folder"}},
		{[]string{huge}, 2, []string{"64 MiB"}},
		{[]string{l.write("deep.json", strings.Repeat("[", 300)+strings.Repeat("]", 300))}, 2, []string{"200 levels"}},
		{[]string{l.write("empty.json", "")}, 1, []string{"empty", "config-syntax"}},
		{[]string{l.write("binary.json", "\x7fELF\x02\x01\x00\x00\x00\x00\x00\x03\x00")}, 1, []string{"binary"}},
		{[]string{l.write("syntax.json", "{\n \"mcpServers\": {\n  \"a\" = 3\n }\n}")}, 1, []string{"line 3, column 7", `"a" = 3`}},
		{[]string{l.write("types.json", `{"mcpServers": {"a": {"command": ["x", 3], "env": 7}}}`)}, 1, []string{"config-invalid-entry"}},
		{[]string{l.config("one.json", map[string]entry{"atlas": fake()}), "--server", "atlsa"}, 2, []string{`no server called "atlsa"`, "atlas"}},
		{[]string{"one.json", "--client", "claude"}, 2, []string{"claude-desktop"}},
		{[]string{"one.json", "--timeout", "soon"}, 2, []string{"30s"}},
		{[]string{"one.json", "--yes"}, 2, []string{"--fix"}},
		{[]string{"--"}, 2, []string{"command"}},
		{[]string{"absent.json", "one.json"}, 2, []string{"cannot read", "2 tools"}},
		{[]string{"man"}, 0, []string{".TH MCP-DOCTOR 1", `\-\-dry\-run`, "undo"}},
		{[]string{"explain", "npx-cache"}, 2, []string{"npx-cache-corrupt"}},
		{[]string{"explain", "stdout-noise"}, 0, []string{"What it means", "How it is detected", "What to do"}},
	} {
		l.expect(c.status, c.args, c.texts...)
	}
}

func TestOneBadEntryDoesNotHideTheOthers(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.write("mcp.json", fmt.Sprintf(`{"servers": {"bad": 5, "good": {"command": %q}}}`, serverPath))
	l.expect(1, []string{config}, "config-invalid-entry", "2 tools", "1 of 2 servers fails")
}

func TestCommandLineServer(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.expect(0, []string{"--", serverPath, "--verbose"}, "2 tools", "The server starts and lists its tools.")
	l.expect(0, []string{"--verbose", "--", serverPath}, "resolves", "parent ")
	l.install("~/tools/bin/atlas")
	l.expect(1, []string{"--client", desktop, "--fix", "--yes", "--", "atlas"}, "use the full path", "nothing that --fix can repair")
}

func TestProbesAreShown(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server, _ := l.registry().installed()
	config := l.config("mcp.json", map[string]entry{"atlas": server})
	result, saved := l.diagnose(config)
	out := l.expect(0, []string{"analyze", l.write("saved.json", saved.stdout), "--verbose"},
		"resolves", "node ", "npx ", "replies came through", "5 files compared, 0 damaged", "parent ", "initialize ")
	if strings.Contains(out.stdout, "\x1b") {
		t.Error("colour was written to a pipe")
	}
	if facts := result.Servers[0].Case.Facts; facts.Cache.Package != "@geo/atlas@1.0.0" || facts.Runtimes[0].Version == "" || facts.Stdio.Runtime != "node" {
		t.Errorf("facts: %+v", facts)
	}
	if parents := result.Host.Parents; len(parents) == 0 || parents[0].PID != os.Getpid() {
		t.Errorf("the first parent is not this test: %+v", parents)
	}
}

// The story that the product was made for.
func TestDamagedNpxCacheFromDiagnosisToUndo(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server, modules := l.registry().installed()
	deleteMaps(l, modules)
	l.config(".roo/mcp.json", map[string]entry{"atlas": server})
	whole := func() bool { _, err := os.Stat(filepath.Join(modules, "atlas-core/lib/maps.js")); return err == nil }

	l.expect(1, []string{".roo/mcp.json"}, "Roo Code", "the cached copy of atlas-core lacks lib/maps.js", "from a fresh copy", "mcp-doctor .roo/mcp.json --fix")
	l.expect(1, []string{".roo/mcp.json", "--fix", "--dry-run"}, "rename", "Nothing was changed")
	if whole() {
		t.Fatal("the cache was changed without consent")
	}
	l.expect(0, []string{".roo/mcp.json", "--fix", "--yes"}, "read, write", "Quit Roo Code")
	if !whole() {
		t.Fatal("the package was not reinstalled")
	}
	l.expect(0, []string{"undo", "--list"}, "aside")
	l.expect(0, []string{"undo"})
	if whole() {
		t.Fatal("undo did not bring the old folder back")
	}
	if trials, _ := filepath.Glob(filepath.Join(l.env.Get("TMPDIR"), "mcp-doctor-*")); len(trials) > 0 {
		t.Errorf("scratch folders were left: %v", trials)
	}
}

func TestNoExperimentsLeavesACauseUnconfirmed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.install("~/tools/bin/atlas")
	result, _ := l.diagnose("--no-experiments", "--client", desktop, "--", "atlas")
	if server := result.Servers[0]; len(server.Case.Experiments) > 0 || server.Findings[0].Certainty == "confirmed" || server.Findings[0].Fix != "" {
		t.Errorf("%+v", server.Findings)
	}
}

func TestServersDoNotSpoilEachOther(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	port := freePort(l)
	config := l.config("mcp.json", map[string]entry{"a": fake("listen="+port, "sleep=1s", "a"), "b": fake("listen="+port, "sleep=1s", "b")})
	l.expect(0, []string{config}, "All 2 servers start and list their tools.")
}

func TestDiscovery(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.expect(2, []string{"--client", "cursor"}, "found no MCP config", filepath.Join(".cursor", "mcp.json"), "mcp-doctor demo")

	launches := l.path("launches")
	l.config("~/.cursor/mcp.json", map[string]entry{"one": fake("pidfile=" + launches), "same": fake("pidfile=" + launches), "atlas": fake("exit=1")})
	l.config(".cursor/mcp.json", map[string]entry{"atlas": fake("pidfile=" + l.path("project-ran"))})
	statuses := func(args ...string) string {
		result, _ := l.diagnose(append(args, "--client", "cursor")...)
		var all []string
		for _, server := range result.Servers {
			all = append(all, server.Name+":"+server.Status)
		}
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	if got := statuses(); got != "atlas:failed atlas:skipped one:ok same:ok" {
		t.Errorf("got %s", got)
	}
	if _, err := os.Stat(l.path("project-ran")); err == nil {
		t.Error("a project's server was started without approval")
	}
	if count := len(strings.Fields(l.read(launches))); count != 1 {
		t.Errorf("an identical launch was tried %d times", count)
	}
	if got := statuses("--trust-project"); got != "atlas:failed atlas:ok one:ok same:ok" {
		t.Errorf("with trust: got %s", got)
	}
}

func TestConfigAndServerAreMendedInOneRun(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	original := fmt.Sprintf("\ufeff{\r\n\t\"servers\": {\r\n\t\t\"atlas\": {\"command\": %q},\r\n\t}\r\n}\r\n", " "+serverPath)
	config := l.write("claude_desktop_config.json", original)
	l.expect(1, []string{config}, "config-encoding", "config-syntax", "config-wrong-key", "command-has-arguments")
	if l.expect(2, []string{config, "--fix"}, "--yes"); l.read(config) != original {
		t.Fatal("the config was changed without consent")
	}
	l.expect(0, []string{config, "--fix", "--yes"})
	if want := fmt.Sprintf("{\r\n\t\"mcpServers\": {\r\n\t\t\"atlas\": {\"command\": %q}\r\n\t}\r\n}\r\n", serverPath); l.read(config) != want {
		t.Errorf("got %q", l.read(config))
	}
	if l.expect(0, []string{"undo"}); l.read(config) != original {
		t.Errorf("undo left %q", l.read(config))
	}
}

func TestFixSaysWhenItPutsPathsInASharedFile(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.install("~/.cargo/bin/atlas")
	const note = "others may share"
	l.expect(1, []string{l.config(".roo/mcp.json", map[string]entry{"atlas": commandEntry("atlas")}), "--fix", "--dry-run"}, note)
	out := l.expect(1, []string{l.config(".mcp.json", map[string]entry{"atlas": commandEntry(" " + serverPath)}), "--fix", "--dry-run"}, "edit")
	if strings.Contains(out.stdout, note) {
		t.Errorf("the path was there before: %v", out)
	}
}

func TestClaudeDesktopLogReplacesTheModel(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	program := l.install("~/tools/atlas")
	config := l.config(placed("~/.config/Claude/claude_desktop_config.json"), map[string]entry{"atlas": commandEntry("atlas")})
	l.expect(1, []string{config}, "command-not-found")
	l.write(placed("~/.config/Claude/logs/mcp-server-atlas.log"), fmt.Sprintf("2026-01-02T03:04:05.678Z [atlas] [info] Using MCP server command: %s with args and path: {\n"+
		"  metadata: {\n    args: [ [length]: 0 ],\n    paths: [\n      '%s',\n      '/usr/bin',\n      [length]: 2\n    ]\n  }\n} %%o\n", program, filepath.Dir(program)))
	l.expect(0, []string{config}, "launch as recorded")
}

func TestDemo(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	if runtime.GOOS != "windows" {
		l.setenv("PATH=")
	}
	l.expect(0, []string{"demo"}, "command-not-on-client-path", "After the repair", "Undone", "SILENT-FAIL", "That was the demo")
	if left, _ := os.ReadDir(l.env.Get("TMPDIR")); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
