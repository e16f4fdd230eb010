package e2e

import "testing"

func TestACallersMistakeIsNotBlamedOnTheEntry(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a note's id is required": "call-failed",
		"invalid value for limit": "call-failed",
		"an API key is required":  "setup-needed",
	} {
		result, _ := newLab(t).diagnose("--call", "add", "--", serverPath, "tools=fails:"+text)
		if got := result.Servers[0]; got.summary() != "failed tools/call "+want {
			t.Errorf("%s: %+v", text, got.Findings)
		}
	}
}
