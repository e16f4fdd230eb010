package doctor

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the top-level folders from the bottom up. A package imports only its own folder and those below it.
var layers = []string{"docs", "internal", "platform", "probes", "fixes", "proxy", "doctor", "cmd"}

// forbidden are further imports that a package, and all below it, must do without.
var forbidden = map[string][]string{
	"proxy":                     {"probes", "fixes"}, // diagnosis and repair are passed in
	"doctor/internal/mcpclient": {"doctor/causes", "probes", "fixes", "internal/clients"},
}

// A saved case must get the same verdict on any machine, so the packages that judge it may not look at this one.
func isPure(name string) bool {
	return strings.HasPrefix(name, "internal/") || slices.Contains([]string{"docs", "doctor/causes", "doctor/report", "fixes"}, name)
}

func TestImportsPointDownwards(t *testing.T) {
	layer := func(name string) int { return slices.Index(layers, strings.Split(name, "/")[0]) }
	checked := 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), "../")
		if err != nil || !entry.IsDir() || layer(name) < 0 {
			return err
		}
		described, _ := build.ImportDir(path, 0)
		for _, imported := range described.Imports {
			checked++
			own, isOurs := strings.CutPrefix(imported, "mcp-doctor/")
			touches := slices.Contains([]string{"os", "os/exec", "path/filepath", "runtime"}, imported) || strings.Contains(imported, "gopsutil")
			if isOurs && layer(own) > layer(name) || isPure(name) && (touches || isOurs && !isPure(own)) {
				t.Errorf("%s imports %s", name, imported)
			}
			for root, banned := range forbidden {
				if isOurs && strings.HasPrefix(name, root) && slices.ContainsFunc(banned, func(each string) bool { return strings.HasPrefix(own, each) }) {
					t.Errorf("%s imports %s", name, imported)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("%d imports were checked: %v", checked, err)
	}
}
