package report

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcp-doctor/doctor/causes"
)

// causePage is docs/causes.md.
func causePage() string {
	var text strings.Builder
	text.WriteString("# Causes\n\nEvery finding has one of these codes. `mcp-doctor explain CODE` prints the same text.\n" +
		"This page is generated from the catalogue in `doctor/causes` by `MCP_DOCTOR_UPDATE=1 go test ./doctor/report`.\n")
	escape := strings.NewReplacer("<", "&lt;", ">", "&gt;", "_", `\_`, "~", `\~`)
	for _, area := range causes.Catalogue() {
		fmt.Fprintf(&text, "\n## %s\n", area.Name)
		for _, cause := range area.Causes {
			fmt.Fprintf(&text, "\n### %s\n\n%s\n\n- **Detected:** %s\n- **What to do:** %s\n- **Who usually acts:** the %s\n",
				cause.Code, escape.Replace(cause.Meaning), escape.Replace(cause.Detection), escape.Replace(cause.Remedy), cause.Owner)
		}
	}
	return text.String()
}

func TestCausePageIsCurrent(t *testing.T) {
	const path = "../../docs/causes.md"
	if os.Getenv("MCP_DOCTOR_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(causePage()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, _ := os.ReadFile(path); strings.ReplaceAll(string(page), "\r\n", "\n") != causePage() {
		t.Error("docs/causes.md is out of date; run this test with MCP_DOCTOR_UPDATE=1")
	}
}
