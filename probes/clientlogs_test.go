package probes

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcp-doctor/internal/clientlog"
)

const codexHead = `{"type":"session_meta","payload":{"cwd":"/home/sam/project"}}` + "\n"

func codexCall(tool, result string) string {
	return fmt.Sprintf(`{"timestamp":"2026-10-01T09:00:00Z","type":"event_msg","payload":{"type":"item_completed","item":`+
		`{"type":"McpToolCall","server":"notes","tool":%q,"status":"completed","result":{"content":[{"type":"text","text":%q}]}}}}`+"\n", tool, result)
}

func writeAged(t testing.TB, path, text string, age time.Duration) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

func codexPlace(folder string) clientlog.Place {
	return clientlog.Place{Format: clientlog.Codex(), Server: "notes", Patterns: []string{filepath.Join(folder, "*")}}
}

func TestClientLogsAreReadNewestFirstWithinLimits(t *testing.T) {
	bulky := strings.Repeat(codexCall("bulky", strings.Repeat("x", 1<<20)), 5)
	for _, c := range []struct {
		name string
		// files go from the newest to the oldest, two days apart.
		files       []string
		tools, note string
	}{
		{"age", []string{codexCall("a", ""), codexCall("b", ""), codexCall("c", ""), codexCall("d", ""), codexCall("old", "")}, "d c b a", ""},
		{"end of a long file", []string{codexCall("early", "") + strings.Repeat("{}\n", maxScannedOfFile/3) + codexCall("late", "")}, "late", "its end was read"},
		{"line too long", []string{codexCall("long", strings.Repeat("x", maxLogLine)) + codexCall("next", "")}, "next", "its end was read"},
		{"too many calls", []string{codexCall("early", "") + bulky, codexCall("older", "")}, "bulky bulky bulky", "and older files"},
		{"line cut short", []string{codexCall("whole", "") + codexCall("half", "")[:130]}, "whole", "1 damaged line"},
	} {
		folder := t.TempDir()
		for i, text := range c.files {
			writeAged(t, filepath.Join(folder, fmt.Sprint(i)), codexHead+text, time.Duration(i)*48*time.Hour)
		}
		runs, notes := new(ClientLogs).Runs(codexPlace(folder))
		var tools []string
		for _, run := range runs {
			if run.Dir != "/home/sam/project" {
				t.Errorf("%s: the folder is %q", c.name, run.Dir)
			}
			for _, call := range run.Calls {
				tools = append(tools, call.Tool)
			}
		}
		if noted := strings.Join(append(notes.Notes, notes.Unread...), "\n"); strings.Join(tools, " ") != c.tools || !strings.Contains(noted, c.note) || c.note == "" && noted != "" {
			t.Errorf("%s: read %q and noted %q", c.name, tools, notes)
		}
	}
}

// BenchmarkClientLogs reads 2 GB of recent transcripts, in which MCP calls are rare or are all there is.
func BenchmarkClientLogs(b *testing.B) {
	talk := `{"type":"response_item","payload":{"text":"` + strings.Repeat("Some Markdown about MCP, and more. ", 100) + `"}}` + "\n"
	for name, block := range map[string]string{"conversation": strings.Repeat(talk, 300) + codexCall("find", "1 note"), "calls": codexCall("find", "1 note")} {
		b.Run(name, func(b *testing.B) {
			folder := b.TempDir()
			first := filepath.Join(folder, "0")
			writeAged(b, first, codexHead+strings.Repeat(block, 20<<20/len(block)+1), 0)
			for i := 1; i < 100; i++ {
				if err := os.Link(first, filepath.Join(folder, fmt.Sprint(i))); err != nil {
					b.Fatal(err)
				}
			}
			peak := watchHeap()
			for b.Loop() {
				if runs, _ := new(ClientLogs).Runs(codexPlace(folder)); len(runs) == 0 {
					b.Fatal("no call was found")
				}
			}
			b.ReportMetric(float64(peak())/(1<<20), "peak-MiB")
		})
	}
}

// watchHeap gives a function that says by how much the heap has grown at most, garbage included.
func watchHeap() (peak func() uint64) {
	runtime.GC()
	var before, now runtime.MemStats
	runtime.ReadMemStats(&before)
	most := make(chan uint64)
	go func() {
		for highest := before.HeapAlloc; ; {
			runtime.ReadMemStats(&now)
			highest = max(highest, now.HeapAlloc)
			select {
			case most <- highest - before.HeapAlloc:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-most }
}
