package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// fault is a server, and what the doctor must say about it.
type fault struct {
	name  string
	build func(*lab) entry
	// client is generic unless it is set, and file is mcp.json.
	client, file string
	flags        []string
	// want is "STATUS STAGE CODE...", with every error and warning in order.
	want      string
	certainty string
	mentions  []string
	// fixed means that --fix must mend it. Otherwise --fix must change nothing.
	fixed bool
	// hurried is for a row that would otherwise sit out a long wait. See lab.hurry.
	hurried bool
	// unsaved says why its verdict cannot be had from a saved case, which is masked. Such a row is always launched.
	unsaved string
}

const namesOurPID = "it has to name the pid of this test"

func is(server entry) func(*lab) entry { return func(*lab) entry { return server } }

// checkFaults holds each row's saved case to the row. It launches those in live.txt, or with MCP_DOCTOR_TEST_ROWS=all every one.
func checkFaults(t *testing.T, faults []fault) {
	t.Parallel()
	expectNothingLeftOver(t, faults)
	for _, f := range faults {
		path := filepath.Join(savedFolder(t), f.fileName())
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			if !renewing && f.unsaved == "" {
				f.expectSaved(t, path)
			}
			if !launchesAll && !isLive(t) && f.unsaved == "" {
				return
			}
			l := newLab(t)
			if server := f.check(l); renewing && f.unsaved == "" && !t.Failed() {
				f.save(l, path, &server.Case)
			}
		})
	}
}

// check launches the row's server.
func (f fault) check(l *lab) verdict {
	if f.hurried {
		l.hurry()
	}
	client, file := cmp.Or(f.client, "generic"), cmp.Or(f.file, "mcp.json")
	// The other entry is never started, and no fix may touch it.
	config := l.config(file, map[string]entry{"atlas": f.build(l), "zebra": commandEntry("zebra", "--stripes")})
	l.must(os.Chmod(config, 0o640))
	original := l.read(config)
	args := append([]string{config, "--client", client, "--server", "atlas"}, f.flags...)

	result, out := l.diagnose(args...)
	server := result.Servers[0]
	if err := f.compare(server); err != nil {
		l.Fatalf("%v\n%+v\n%+v\n%q", err, server.Findings, server.Case.Experiments, server.Case.Trace.Stderr)
	}
	if failed := server.Status == "failed"; failed != (out.status == 1) || !failed && out.status != 0 {
		l.Errorf("exit %d for a server that is %s", out.status, server.Status)
	}
	if l.read(config) != original {
		l.Fatal("a plain check changed the config")
	}
	expectTheSameWhenReopened(l, []byte(out.stdout), server)
	if f.fixed {
		l.holdFixToTheRules(config, args, server)
	}
	return server
}

// compare says how a verdict differs from what the row wants.
func (f fault) compare(server verdict) error {
	if got := server.summary(); got != f.want {
		return fmt.Errorf("want %q, got %q", f.want, got)
	}
	if f.certainty != "" && string(server.Findings[0].Certainty) != f.certainty {
		return fmt.Errorf("want %s, got %s", f.certainty, server.Findings[0].Certainty)
	}
	for _, text := range f.mentions {
		if !strings.Contains(fmt.Sprintf("%+v", server.Findings), text) {
			return fmt.Errorf("no finding mentions %q", text)
		}
	}
	for _, finding := range server.Findings {
		if finding.Help == "" || finding.Owner == "" {
			return fmt.Errorf("%s does not say who should do what", finding.Code)
		}
	}
	if offered := len(server.Findings) > 0 && server.Findings[0].Fix != ""; offered != f.fixed {
		return fmt.Errorf("a fix is offered: %v, want %v", offered, f.fixed)
	}
	return nil
}

// expectTheSameWhenReopened takes a result through a bug report and back.
func expectTheSameWhenReopened(t testing.TB, saved []byte, want verdict) {
	var page bytes.Buffer
	result, _, err := report.Reopen(saved)
	if err == nil {
		err = result.Markdown(&page, redact.New())
	}
	if err == nil {
		result, _, err = report.Reopen(page.Bytes())
	}
	if err != nil || len(result.Servers) != 1 {
		t.Fatalf("the report does not reopen (%v):\n%s", err, &page)
	}
	reopened := result.Servers[0]
	got := verdict{Status: string(reopened.Status), Stage: string(reopened.Stage), Findings: reopened.Findings}
	if got.summary() != want.summary() {
		t.Errorf("reopened as %q: %+v", got.summary(), got.Findings)
	}
}

// undoneKinds holds the kinds of fix that have been repeated and undone in this run.
var undoneKinds sync.Map

// holdFixToTheRules is what every fix must meet: the result parses and works, and other bytes and the
// permissions are untouched. Once for each kind of fix, a second run changes nothing, and undo restores the original.
func (l *lab) holdFixToTheRules(config string, args []string, before verdict) {
	original := l.read(config)
	mode := l.mode(config)
	args = slices.Concat(args, []string{"--fix", "--yes"})
	result, out := l.diagnose(args...)
	if out.status != 0 || result.Servers[0].Status != "ok" {
		l.Fatalf("exit %d after the fix of %q: %+v\n%s", out.status, before.summary(), result.Servers[0].Findings, out.stderr)
	}
	l.holds(out.stderr, "mcp-doctor undo")
	repaired := l.read(config)
	head, _, _ := strings.Cut(original, `"atlas": {`)
	_, tail, _ := strings.Cut(original, `"zebra"`)
	if !strings.HasPrefix(repaired, head) || !strings.HasSuffix(repaired, tail) || l.mode(config) != mode {
		l.Errorf("the fix changed more than its entry:\n%s", repaired)
	}
	if _, done := undoneKinds.LoadOrStore(kindOfFix(&before.Case), true); done {
		return
	}

	result, out = l.diagnose(args...)
	if result.Servers[0].Status != "ok" || l.read(config) != repaired || !strings.Contains(out.stderr, "nothing that --fix can repair") {
		l.Errorf("a second --fix: %+v\n%s", result.Servers[0].Findings, out.stderr)
	}
	l.expect(0, []string{"undo"}, "Undone")
	if l.read(config) != original || l.mode(config) != mode {
		l.Errorf("undo left:\n%s", l.read(config))
	}
	l.expect(0, []string{"undo"}, "nothing to undo")
}

// kindOfFix names the remedies that a case has proven, without their values.
func kindOfFix(c *evidence.Case) string {
	var ids []string
	for _, fix := range causes.Classify(c).Plan {
		ids = append(ids, fix.ID)
	}
	return strings.Join(ids, ", ")
}

func (l *lab) mode(path string) os.FileMode {
	info, err := os.Stat(path)
	l.must(err)
	return info.Mode()
}
