package doctor

import (
	"go/build"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A saved case must get the same verdict on any machine, so the packages that judge it may not look at this one.
func TestPurePackagesTouchNothing(t *testing.T) {
	pure := []string{"doctor/causes", "doctor/report", "fixes", "internal/clients", "internal/document", "internal/environ",
		"internal/evidence", "internal/launchers", "internal/redact", "internal/scan", "internal/traffic", "internal/transcript"}
	impure := []string{"os", "os/exec", "syscall", "path/filepath", "runtime", "mcp-doctor/platform", "mcp-doctor/probes", "mcp-doctor/proxy", "mcp-doctor/doctor"}
	for _, name := range pure {
		described, err := build.ImportDir(filepath.Join("..", name), 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range described.Imports {
			if slices.Contains(impure, imported) || strings.Contains(imported, "gopsutil") {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}
