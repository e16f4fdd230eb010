package clientlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func realLogs(t testing.TB) (texts []string) {
	paths, _ := filepath.Glob("testdata/*/*")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	return append(texts, desktopLog("0 [info] Initializing server...", `1 [info] Message from client: {"method":"initialize","id":0}`, "2 [error] Server disconnected."),
		editorLog("0 [info] Starting server a", "1 [warning] [server stderr] x", "1 [error] Error calling tool 'a': b"))
}

func readEverything(t rapid.TB, text string) {
	_, log := Recognise("", strings.Lines(text), time.UTC)
	if log == nil {
		return
	}
	for _, incident := range Incidents(log.Runs) {
		_, _, _ = incident.String(), incident.Words(), incident.Stderr()
		if incident.Dropped == nil && incident.Failure().Kind != Unknown && len(incident.Events()) == 0 {
			t.Fatalf("%q gives a failure without events", text)
		}
	}
}

func TestRealLinesInAnyOrderAndCutAnywhere(t *testing.T) {
	logs := realLogs(t)
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(rapid.SampledFrom(logs).Draw(t, "log"), "\n")
		picked := rapid.SliceOfN(rapid.SampledFrom(lines), 1, 30).Draw(t, "lines")
		picked[0] = picked[0][:rapid.IntRange(0, len(picked[0])).Draw(t, "cut")]
		readEverything(t, strings.Join(rapid.Permutation(picked).Draw(t, "order"), "\n"))
	})
}

func FuzzRecognise(f *testing.F) {
	for _, text := range realLogs(f) {
		f.Add(text[:min(len(text), 4<<10)])
	}
	f.Fuzz(func(t *testing.T, text string) { readEverything(t, text) })
}
