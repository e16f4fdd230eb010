package causes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"mcp-doctor/internal/evidence"
)

// savedCase is a file of testdata. The rows in test/e2e write them.
type savedCase struct {
	Verdict struct {
		Status   Status         `json:"status"`
		Stage    evidence.Stage `json:"stage"`
		Findings []Finding      `json:"findings"`
	} `json:"verdict"`
	Case *evidence.Case `json:"case"`
}

func eachSavedCase(t *testing.T, check func(t *testing.T, path string, saved savedCase)) {
	paths, _ := filepath.Glob("testdata/*/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no saved cases")
	}
	for _, path := range paths {
		t.Run(filepath.ToSlash(path), func(t *testing.T) {
			var saved savedCase
			data, _ := os.ReadFile(path)
			if err := json.Unmarshal(data, &saved); err != nil {
				t.Fatal(err)
			}
			check(t, path, saved)
		})
	}
}

func indented(saved savedCase) string {
	text, _ := json.MarshalIndent(saved, "", "\t")
	return string(text) + "\n"
}

func TestSavedCasesKeepTheirVerdicts(t *testing.T) {
	eachSavedCase(t, func(t *testing.T, path string, saved savedCase) {
		now, d := saved, Classify(saved.Case)
		now.Verdict.Status, now.Verdict.Stage, now.Verdict.Findings = d.Status, d.Stage, d.Findings
		switch diff := udiff.Unified("saved", "now", indented(saved), indented(now)); {
		case diff == "":
		case os.Getenv("MCP_DOCTOR_UPDATE") == "":
			t.Errorf("if this is meant, run MCP_DOCTOR_UPDATE=1 go test ./doctor/causes\n%s", diff)
		case os.WriteFile(path, []byte(indented(now)), 0o644) != nil:
			t.Error("cannot write", path)
		}
	})
}

// Each case is judged again as its experiments came in, which shows every trial that was asked for on the way.
func TestEveryTrialDeclaresItsReach(t *testing.T) {
	eachSavedCase(t, func(t *testing.T, _ string, saved savedCase) {
		sofar := *saved.Case
		for known := range len(saved.Case.Experiments) + 1 {
			sofar.Experiments = saved.Case.Experiments[:known]
			if trial := Classify(&sofar).Wanted; trial != nil && trial.Reach == "" {
				t.Errorf("%s declares no reach", trial.ID)
			}
		}
	})
}
