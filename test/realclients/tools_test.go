package realclients

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// Each server has two tools. With none at the model it has failed, with one it needs a warning, and with both it has not failed.
func TestVerdictsMatchTheToolsThatReachTheModel(t *testing.T) {
	allowed := [][]string{{"failed"}, {"warning"}, {"ok", "warning"}}
	names := slices.Sorted(maps.Keys(listingFaults()))
	for _, c := range clients() {
		t.Run(c.name, func(t *testing.T) {
			h := newHome(t, c)
			h.configure(names, 30*time.Second)
			// The doctor goes first, so that the client's log cannot help it.
			said := h.doctor()
			offered := h.converse()
			for _, name := range names {
				t.Run(name, func(t *testing.T) {
					tools := slices.DeleteFunc(slices.Clone(offered), func(tool string) bool {
						return !strings.HasPrefix(tool, fmt.Sprintf(c.prefix, name))
					})
					v := said.server(name)
					t.Logf("%d of 2 tools: %.80q", len(tools), tools)
					// Gemini CLI waits ten minutes for that list, and a check that does not can only warn.
					// Qwen Code loses both tools of one name, where the doctor warns of one.
					onlyWarned := (name == "idleprompts" || name == "samename" && c.name == "qwen") && v.Status == "warning"
					if !slices.Contains(allowed[len(tools)], v.Status) && !onlyWarned {
						t.Errorf("the doctor says %q: %v", v.Status, v.Findings)
					}
				})
			}
		})
	}
}
