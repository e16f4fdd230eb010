package platform

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/evidence"
)

// States in /proc/net/tcp.
const (
	tcpEstablished = "01"
	tcpConnecting  = "02"
	tcpListening   = "0A"
)

type tcpSocket struct {
	port         int
	state, inode string
}

func tcpSockets(pid int) []tcpSocket {
	var sockets []tcpSocket
	for _, table := range []string{"net/tcp", "net/tcp6"} {
		text, _ := os.ReadFile(procPath(pid, table))
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			if len(fields) < 10 {
				continue
			}
			_, hexPort, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(hexPort, 16, 16); err == nil {
				sockets = append(sockets, tcpSocket{int(port), fields[3], fields[9]})
			}
		}
	}
	return sockets
}

func socketInodes(pid int) []string {
	var inodes []string
	for _, fd := range numbered(procPath(pid, "fd")) {
		target, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd)))
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			inodes = append(inodes, strings.TrimSuffix(inode, "]"))
		}
	}
	return inodes
}

func describeSockets(pid int, inodes map[string]bool, activity *evidence.Activity) {
	for _, s := range tcpSockets(pid) {
		if inodes[s.inode] && (s.state == tcpListening || s.state == tcpEstablished || s.state == tcpConnecting) {
			socket{port: s.port, listening: s.state == tcpListening}.describe(activity)
		}
	}
}

// PortHolder finds the process that listens on a TCP port. It is nil if there is none, or it is another user's.
func PortHolder(port int) *evidence.Process {
	var inodes []string
	for _, socket := range tcpSockets(os.Getpid()) {
		if socket.port == port && socket.state == tcpListening {
			inodes = append(inodes, socket.inode)
		}
	}
	if len(inodes) == 0 {
		return nil
	}
	for _, e := range processTable() {
		if slices.ContainsFunc(socketInodes(e.pid), func(inode string) bool { return slices.Contains(inodes, inode) }) {
			return new(e.process())
		}
	}
	return nil
}
