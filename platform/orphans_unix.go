//go:build unix

package platform

import (
	"os"

	"mcp-doctor/internal/evidence"
)

// Orphans lists the processes whose parent has ended, so that the system's init now holds them.
func Orphans() []evidence.Process {
	table := processTable()
	adopters := map[int]bool{1: true}
	for _, e := range table {
		if e.name == "systemd" { // the per-user instance adopts the orphans of a desktop session
			adopters[e.pid] = true
		}
	}
	var orphans []evidence.Process
	for _, e := range table {
		if adopters[e.parent] && !e.zombie && e.pid != os.Getpid() && e.parent != os.Getpid() {
			orphans = append(orphans, e.process())
		}
	}
	return orphans
}
