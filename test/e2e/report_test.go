package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These are assembled so that no scanner takes them for real.
const (
	configuredSecret = "Rk4w8Tn2" + "Qx6Lm9Vz"
	flagSecret       = "Hp3j7Ys5" + "Wd2Bc8Ng"
	inheritedSecret  = "Fz9m4Kq7" + "Jt3Xr6Pw"
)

func (l *lab) forbid(text string, unwanted ...string) {
	l.Helper()
	for _, each := range unwanted {
		if at := strings.Index(text, each); at >= 0 {
			l.Errorf("%q is in: %s", each, text[max(at-150, 0):min(at+100, len(text))])
		}
	}
}

func TestAReportOfARealRunLeaksNothingAndReopens(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("BILLING_TOKEN=" + inheritedSecret)
	careless := fake("--api-key", flagSecret, "echo", "exit=1")
	careless.Env = map[string]string{"ATLAS": configuredSecret, "NODE_ENV": "production"}
	config := l.config("mcp.json", map[string]entry{"atlas": careless, "zebra": fake("stripes")})

	l.expect(1, []string{config}, "add --report")
	out := l.expect(1, []string{config, "--verbose", "--report", "report.md"}, "Wrote the report to report.md", "[crashed]")
	l.forbid(out.stdout, "add --report")
	text := l.read("report.md")
	piped := l.expect(1, []string{config, "--report", "-"}, "NODE_ENV=production", "[masked:ATLAS]", "`zebra` starts")
	_, asJSON := l.diagnose(config, "--report", "report.md") // replaces the earlier one
	l.forbid(out.stdout+out.stderr+text+piped.stdout+piped.stderr+asJSON.stdout, configuredSecret, flagSecret, inheritedSecret)
	l.forbid(text, l.home, "stripes", "=sam")
	if !strings.HasPrefix(piped.stdout, "## mcp-doctor report") || strings.Contains(piped.stderr, "Wrote") {
		t.Errorf("stdout is not the report alone: %v", piped)
	}

	// The maintainer's own secrets must not alter the report.
	maintainer := newLab(t)
	maintainer.setenv("PASSWORD=settings")
	for _, data := range []string{"Hello,\r\n" + strings.ReplaceAll(text, "\n", "\r\n") + "Thanks", asJSON.stdout} {
		pasted := maintainer.write("issue.txt", data)
		maintainer.expect(1, []string{"analyze", pasted}, "settings: [--api-key [masked:api-key]", "1 of 2 servers fails", "do not run them yourself")
		got, out := maintainer.diagnose("analyze", pasted)
		if len(got.Servers) != 2 || !slices.Equal(got.Servers[0].codes(), []string{"crashed"}) || got.Servers[1].Status != "ok" {
			t.Error(out)
		}
		maintainer.expect(2, []string{"analyze", maintainer.write("cut.txt", data[:len(data)/2])}, "cut off")
	}
}

func TestReopeningRunsAndChangesNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	marker := filepath.Join(filepath.Dir(l.home), "started") // outside the home folder, so the report names it in full
	config := l.config("mcp.json", map[string]entry{"atlas": fake("pidfile=" + marker)})
	l.expect(0, []string{config, "--report", "report.md"})
	l.must(os.Remove(marker))
	l.expect(0, []string{"analyze", "report.md", "--verbose", "--report", "again.md"}, "The server starts and lists its tools")
	if !strings.Contains(l.read("again.md"), "`atlas` starts") {
		t.Error(l.read("again.md"))
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the server was started")
	}
}

func TestABadPlaceForAReportIsFoundBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"atlas": fake("pidfile=" + l.path("started"))})
	original, notes := l.read(config), l.write("notes.md", "My notes\n\n## mcp-doctor report\n")
	for want, flags := range map[string][]string{
		"mcp.json is not an earlier report": {"--report", config},
		"notes.md is not an earlier report": {"--report", notes},
		"there is no folder":                {"--report", filepath.Join("nowhere", "report.md")},
		"it is a folder":                    {"--report", "."},
		"cannot write the report":           {"--report", filepath.Join("notes.md", "report.md")},
		"give a file name":                  {"--report", "--json"},
		"or - for stdout":                   {"--report="},
		"cannot both go to stdout":          {"--report", "-", "--json"},
	} {
		l.expect(2, append([]string{config}, flags...), want)
	}
	if left, _ := os.ReadDir(l.work); len(left) != 2 || l.read(config) != original || !strings.HasPrefix(l.read(notes), "My notes") {
		t.Errorf("the folder now holds %v", left)
	}
	l.expect(0, []string{config, "--report", l.write("empty.md", "")}, "Wrote the report")
}

func TestASecretSplitAcrossWritesIsMasked(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	server := commandEntry(l.write("server", "#!/bin/sh\nprintf 'refused %.3s' \"$ATLAS\" >&2; sleep 0.1; echo \"${ATLAS#???} today\" >&2; exit 1\n"))
	server.Env = map[string]string{"ATLAS": configuredSecret}
	out := l.expect(1, []string{l.config("mcp.json", map[string]entry{"atlas": server}), "--no-experiments", "--report", "-"}, "refused [masked:ATLAS] today")
	l.forbid(out.stdout, configuredSecret[3:9])
}

func TestARepairShowsNoSecretAndKeepsThemAll(t *testing.T) {
	t.Parallel()
	command, _ := json.Marshal(serverPath + " --token " + flagSecret)
	bare, _ := json.Marshal(serverPath)
	env := `"env": {"atlas": "` + configuredSecret + `", "SHARD": "qz7", "PIN": "93"}`
	for name, file := range map[string][2]string{
		"whole line":   {"mcp.json", `{"mcpServers": {"atlas": {"command": ` + string(command) + `, ` + env + `}}}`},
		"missing mark": {"mcp.json", `{"mcpServers": {"atlas": {"command": ` + string(bare) + `, "args": ["--token",` + "\n\"" + flagSecret + `"] ` + env + `}}}`},
		"YAML":         {"mcp.yaml", "mcpServers:\n  atlas:\n    command: " + string(command) + "\n    args:\n      - --pin\n      - \"93\"\n    env:\n      atlas: " + configuredSecret + "\n      REGION: qz7\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			config := l.write(file[0], file[1])
			before := l.expect(1, []string{config, "--report", "-"})
			fixed := l.expect(0, []string{config, "--fix", "--yes", "--verbose"}, "After the repair")
			listed := l.expect(0, []string{"undo", "--list"})
			l.forbid(before.stdout+before.stderr+fixed.stdout+fixed.stderr+listed.stdout, configuredSecret, flagSecret, "qz7", `"93`)
			for _, value := range []string{configuredSecret, flagSecret, "qz7", `"93"`} {
				if !strings.Contains(l.read(config), value) {
					t.Errorf("the config lost %s:\n%s", value, l.read(config))
				}
			}
		})
	}
}

func TestErrorsAboutTheCommandLineShowNoSecret(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	for _, args := range [][]string{{"--api-key=" + flagSecret}, {"--timeout", flagSecret}, {"postgres://app:" + flagSecret + "@db/notes"}, {"http://app:" + flagSecret + "@/"}} {
		out := l.expect(2, args)
		l.forbid(out.stdout+out.stderr, flagSecret)
	}
}

func TestAReportOnOneServerNamesTheOthers(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"atlas": fake("exit=1"), "zebra": fake("stripes")})
	out := l.expect(1, []string{config, "--server", "atlas", "--no-experiments", "--report", "-"}, "but not checked: `zebra`")
	l.forbid(out.stdout, "stripes")
	l.expect(1, []string{"analyze", l.write("report.md", out.stdout)}, "not checked  zebra", "The server fails")
}

func TestAServerNamedLikeItsPasswordKeepsItsName(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"postgres": fake("postgres://app:postgres@db/notes", "echo", "exit=1")})
	out := l.expect(1, []string{config, "--no-experiments", "--report", "report.md"}, " postgres   spawn", "app:[masked:url.password]@db")
	l.forbid(out.stdout+l.read("report.md"), ":postgres@")
	l.expect(1, []string{"analyze", "report.md"}, " postgres   spawn")
}

func TestTheScreenOffersFixOnlyWhereItWorks(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	out := l.expect(1, []string{"--", serverPath + " --token " + flagSecret}, "[command-has-arguments]")
	l.forbid(out.stdout, "--fix", flagSecret)
}
