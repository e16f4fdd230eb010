package e2e

import (
	"strings"
	"testing"
)

func TestConformanceIsShownSavedAndReopened(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config, report := l.config("mcp.json", map[string]entry{"notes": fake()}), l.path("report.md")
	if out := l.expect(0, []string{config}); strings.Contains(out.stdout, "conformance") {
		t.Errorf("a plain check probed the server: %v", out)
	}
	shown := []string{"probes of 2025-11-25", "[spec-deviation]", "Pagination"}
	l.expect(0, []string{config, "--conformance", "--report", report}, shown...)
	l.expect(0, []string{"analyze", report}, shown...)
	l.expect(2, []string{config, "--conformance", "--fix"}, "one after the other")
}

func TestConformanceSaysWhyItDidNotRun(t *testing.T) {
	t.Parallel()
	newLab(t).expect(1, []string{"--conformance", "--", "no-such-server"}, "not checked: the server has to list its tools first")
}
