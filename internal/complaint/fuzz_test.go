package complaint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func realLines(t testing.TB) (lines []string) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, strings.Split(string(data), "\n")...)
	}
	return append(lines, "Error:", ` Could not find "maps-index" executable.`, " INDEX_MODE=fast", "Set these:", "- MAPS_TOKEN is missing")
}

func askEverything(t rapid.TB, text string) {
	r := read([]string{text})
	_, _, _ = r.Pending(), r.LastWords(), r.Started()
	for _, c := range append(r.All(), r.Complaint) {
		if c.Kind != Unknown && c.Line == "" {
			t.Fatalf("%q gives a complaint without a line: %#v", text, c)
		}
	}
}

func TestRealLinesInAnyOrderAndCutAnywhere(t *testing.T) {
	t.Parallel()
	lines := realLines(t)
	piece := rapid.Custom(func(t *rapid.T) string {
		line := rapid.SampledFrom(lines).Draw(t, "line")
		end := len(line) - rapid.IntRange(0, len(line)).Draw(t, "cut")
		return rapid.SampledFrom([]string{"", " ", "Error: "}).Draw(t, "start") + line[:end] + rapid.SampledFrom([]string{"", ":"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			askEverything(t, strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "pieces"), "\n"))
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("Error:\n Could not find \"maps-index\" executable.\n INDEX_MODE=fast")
	lines := realLines(f)
	for i := 0; i+8 < len(lines); i += 40 {
		f.Add(strings.Join(lines[i:i+8], "\n"))
	}
	f.Fuzz(func(t *testing.T, text string) { askEverything(t, text) })
}
