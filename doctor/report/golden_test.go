package report

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

var update = flag.Bool("update", false, "rewrite the files of testdata/screens")

// wantGolden compares a whole screen with its file. After a change of wording, run the tests with -update and read the diff.
func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", "screens", name+".txt")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil || strings.ReplaceAll(string(want), "\r\n", "\n") != got {
		t.Errorf("%s differs (%v); the screen is now:\n%s", path, err, got)
	}
}

// ownRun is a saved report as its author saw the run.
func ownRun(r Result) Result {
	r.Reopened = false
	return r
}

func TestWholeScreens(t *testing.T) {
	noisy, off := workingOf("diary"), crashOf("archive")
	noisy.Trace.Stdout = evidence.Stdout{Noise: []string{"Diary server running on stdio"}, NoiseLines: 1}
	off.Server.Skip = "disabled in the config"
	in := func(title string, c evidence.Case) *evidence.Case {
		c.Server.Name, c.Server.Rules = "diary", evidence.Rules{Client: strings.ToLower(title), Title: title}
		return &c
	}
	lacking := crashOf("notes", "Error: Cannot find module 'left-pad'")
	before := runOf(workingOf("payroll"), noisy, lacking)
	for name, screen := range map[string]struct {
		result Result
		style  Style
	}{
		"mixed": {runOf(workingOf("payroll"), noisy, off, lacking), Style{}},
		"many": {runOf(workingOf("payroll"), workingOf("calendar"), off, lacking, crashOf("maps", "Error: Cannot find module 'left-pad'"),
			crashOf("mail", "fatal: index is damaged")), Style{}},
		"after-repair":  {runOf(workingOf("payroll"), noisy, workingOf("notes")), Style{Shown: &before, Repaired: []string{"notes"}}},
		"all-clients":   {runOf(in("Cursor", *noisy), in("Zed", *noisy), in("Codex", *lacking), in("Goose", *workingOf(""))), Style{ByClient: true}},
		"confirmed-fix": {ownRun(savedReport(t, "npx-cache-corrupt.md")), Style{}},
		"config-faults": {ownRun(savedReport(t, "config-syntax+script-not-found.md")), Style{ASCII: true}},
		"verbose":       {ownRun(savedReport(t, "command-not-on-client-path.md")), Style{Verbose: true}},
		"reopened":      {savedReport(t, "http-auth.md"), Style{}},
		"recording":     {ownRun(mustReopen(t, []byte(frozen(t, "recording.json")))), Style{}},
	} {
		var text strings.Builder
		screen.style.Width = 80
		if err := screen.result.Screen(&text, redact.New(), screen.style, "mcp-doctor --fix"); err != nil {
			t.Fatal(err)
		}
		wantGolden(t, name, text.String())
	}
}
