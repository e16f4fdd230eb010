package report

import (
	"os"
	"strings"
	"testing"
)

func TestCausePageIsCurrent(t *testing.T) {
	const path = "../../docs/causes.md"
	if os.Getenv("MCP_DOCTOR_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(CausePage()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, _ := os.ReadFile(path); strings.ReplaceAll(string(page), "\r\n", "\n") != CausePage() {
		t.Error("docs/causes.md is out of date; run this test with MCP_DOCTOR_UPDATE=1")
	}
}
