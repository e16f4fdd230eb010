package platform

import (
	"slices"

	"mcp-doctor/internal/evidence"
)

// Listeners lists the TCP ports that programs of this machine listen on, as far as the system says. It connects to none.
func Listeners() (found []evidence.Listener) {
	table := processTable()
	for _, s := range allSockets(table) {
		if s.listening && !slices.ContainsFunc(found, func(l evidence.Listener) bool { return l.Port == s.port }) {
			e, _ := findEntry(table, s.pid)
			found = append(found, evidence.Listener{Port: s.port, Program: e.name})
		}
	}
	return found
}
