//go:build darwin || windows

package platform

import (
	"os"

	"mcp-doctor/internal/evidence"
)

// Parents lists this process's ancestors, nearest first.
func Parents() []evidence.Process {
	var chain []evidence.Process
	for _, e := range ancestors(processTable(), os.Getpid()) {
		chain = append(chain, e.process())
	}
	return chain
}

// PortHolder finds the process that listens on a TCP port. It is nil if there is none, or the system does not say.
func PortHolder(port int) *evidence.Process {
	for _, s := range socketsOn(port) {
		if !s.listening {
			continue
		}
		if e, ok := findEntry(processTable(), s.pid); ok {
			return new(e.process())
		}
	}
	return nil
}

// unreadBytes cannot be learnt from the writing end of a pipe here.
func unreadBytes(*os.File) (unread int, ok bool) { return 0, false }
