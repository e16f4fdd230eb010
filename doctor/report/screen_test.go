package report

import (
	"strings"
	"testing"

	"mcp-doctor/internal/redact"
)

func TestAdviceWithAMaskSaysToFillItIn(t *testing.T) {
	screen := func(r Result, fixCommand string) string {
		var text strings.Builder
		r.Reopened = false
		if err := r.Screen(&text, redact.New(), Style{}, fixCommand); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	fixable := savedReport(t, "npx-cache-corrupt.md")
	wantAll(t, screen(fixable, "mcp-doctor --fix -- npx atlas --token abc123"), unmaskNote+" and run:\n  mcp-doctor --fix -- npx atlas --token [masked:token]")
	wantNone(t, screen(fixable, "mcp-doctor --fix"), unmaskNote)

	advised := runOf(crashOf("a", "no"))
	advised.Servers[0].Findings[0].Help = "run atlas --token abc123"
	wantAll(t, screen(advised, ""), "--token [masked:token]\n      note       "+unmaskNote)
}
