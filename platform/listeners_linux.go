package platform

import (
	"os"
	"strings"
)

// allSockets adds those of other users, such as a database's, whose owner the system does not tell.
func allSockets(table []entry) []socket {
	sockets := tcpSockets(table, os.Getpid())
	for _, name := range []string{"net/tcp", "net/tcp6"} {
		text, _ := os.ReadFile(procPath(os.Getpid(), name))
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == tcpListening {
				sockets = append(sockets, socket{port: int(procAddress(fields[1]).Port()), listening: true})
			}
		}
	}
	return sockets
}
