package e2e

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
)

// savedCase is what a real launch of a row has recorded, with the verdict that doctor/causes holds itself to.
type savedCase struct {
	Verdict savedVerdict   `json:"verdict"`
	Case    *evidence.Case `json:"case"`
}

type savedVerdict struct {
	Status   causes.Status    `json:"status"`
	Stage    evidence.Stage   `json:"stage"`
	Findings []causes.Finding `json:"findings"`
}

//go:embed testdata/live.txt
var liveRows string

var (
	renewing    = os.Getenv("MCP_DOCTOR_UPDATE") != ""
	launchesAll = os.Getenv("MCP_DOCTOR_TEST_ROWS") == "all" || renewing
	notInName   = regexp.MustCompile(`[^a-z0-9]+`)
)

func isLive(t testing.TB) bool { return slices.Contains(strings.Fields(liveRows), t.Name()) }

func savedFolder(table testing.TB) string {
	return filepath.Join("..", "..", "doctor", "causes", "testdata", strings.ReplaceAll(strings.TrimPrefix(table.Name(), "Test"), "/", "-"))
}

func (f fault) fileName() string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(f.name), "-"), "-") + ".json"
}

// expectNothingLeftOver keeps a row that has been renamed or deleted from leaving its case or its line in live.txt behind.
func expectNothingLeftOver(t *testing.T, faults []fault) {
	for name := range strings.FieldsSeq(liveRows) {
		row, ours := strings.CutPrefix(name, t.Name()+"/")
		if ours && !slices.ContainsFunc(faults, func(f fault) bool { return strings.ReplaceAll(f.name, " ", "_") == row }) {
			t.Errorf("live.txt names %s, but there is no such row", name)
		}
	}
	files, _ := os.ReadDir(savedFolder(t))
	for _, file := range files {
		if runtime.GOOS == "linux" && !slices.ContainsFunc(faults, func(f fault) bool { return f.fileName() == file.Name() }) {
			t.Errorf("%s belongs to no row; delete it", filepath.Join(savedFolder(t), file.Name()))
		}
	}
}

// judge gives the verdict on a saved case, and says how it falls short of what the row wants.
func (f fault) judge(c *evidence.Case) (savedVerdict, error) {
	d := causes.Classify(c)
	judged := savedVerdict{d.Status, d.Stage, d.Findings}
	if d.Wanted != nil && !slices.Contains(f.flags, "--no-experiments") && !causes.MayOpenBrowser(c) {
		return judged, fmt.Errorf("it lacks the experiment %q", d.Wanted.ID)
	}
	return judged, f.compare(verdict{Status: string(d.Status), Stage: string(d.Stage), Findings: d.Findings})
}

// expectSaved fails if the row's case is missing or stale.
func (f fault) expectSaved(t *testing.T, path string) {
	var saved savedCase
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err == nil {
		_, err = f.judge(saved.Case)
	}
	if err != nil {
		t.Fatalf("the saved case is stale: %v\nrenew it with: MCP_DOCTOR_UPDATE=1 go test ./test/e2e -run '%s'", err, t.Name())
	}
}

// save keeps the case of a row that has passed.
func (f fault) save(l *lab, path string, c *evidence.Case) {
	if runtime.GOOS != "linux" {
		l.Fatal("cases are saved on Linux, where every row can run")
	}
	encoded, err := json.Marshal(c)
	l.must(err)
	var saved savedCase
	l.must(json.Unmarshal([]byte(l.withoutThisMachine(string(encoded))), &saved.Case))
	saved.Case.Trace.Timeline = nil // no verdict rests on it
	saved.Verdict, err = f.judge(saved.Case)
	l.must(err)
	encoded, err = json.MarshalIndent(saved, "", "\t")
	l.must(err)
	l.must(os.MkdirAll(filepath.Dir(path), 0o755))
	l.must(os.WriteFile(path, append(encoded, '\n'), 0o644))
}

// withoutThisMachine replaces the paths that lead out of the lab. Its variables are already its own, and the
// parent chain is no part of a case.
func (l *lab) withoutThisMachine(text string) string {
	realHome, err := os.UserHomeDir()
	l.must(err)
	checkout, err := filepath.Abs(filepath.Join("..", ".."))
	l.must(err)
	text = strings.NewReplacer(
		checkout+"/", "/opt/source/",
		l.home, "/home/sam",
		filepath.Dir(l.home), "/var/lab",
		filepath.Dir(serverPath), "/opt/lab",
		strings.Join(os.Args, " "), "/opt/lab/tests",
		realHome+"/", "/opt/tools/",
	).Replace(text)
	return regexp.MustCompile(regexp.QuoteMeta(os.TempDir())+`/lab-\d+`).ReplaceAllString(text, "/var/other-lab") // a running copy may be another test's
}
