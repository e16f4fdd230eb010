package transcript

import (
	"testing"

	"mcp-doctor/internal/wire"
)

func TestTheSDKsCodeIsATimeoutOnlyByItsWords(t *testing.T) {
	for words, want := range map[string]int{"Request timed out": 1, "mcp-remote: Session not found": 0} {
		tracker := NewTracker(Settings{Slow: DefaultSlow}, func(Alert) {})
		tracker.Take(&wire.Event{Type: wire.Said, From: wire.Client, Message: wire.Message{Kind: wire.Request, ID: "1", Method: CallTool}})
		tracker.Take(&wire.Event{Type: wire.Said, From: wire.Server, Message: wire.Message{Kind: wire.Error, ID: "1", Code: requestTimeout, Reason: words}})
		if got := tracker.profile.Timeouts; got != want {
			t.Errorf("%s: %d time-outs", words, got)
		}
	}
}
