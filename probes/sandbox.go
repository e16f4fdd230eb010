package probes

import (
	"errors"
	"io/fs"
	"net"

	"mcp-doctor/internal/environ"
)

// Sandbox names the sandbox that the doctor runs in, or is empty. An agent's sandbox denies a server the network
// and most of the disk, which its client does not.
func Sandbox(terminal environ.Env) string {
	for _, mark := range []struct{ variable, owner string }{
		{"CODEX_SANDBOX", "Codex"}, {"CODEX_SANDBOX_NETWORK_DISABLED", "Codex"}, {"SANDBOX_RUNTIME", "Claude Code"}, {"CURSOR_SANDBOX", "Cursor"},
	} {
		if terminal.Get(mark.variable) != "" {
			return mark.owner + "'s sandbox"
		}
	}
	if terminal.Get("SANDBOX") != "" && terminal.Get("GEMINI_CLI") != "" {
		return "Gemini CLI's sandbox"
	}
	// Connecting a datagram socket sends nothing.
	socket, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 9})
	if err == nil {
		socket.Close()
	} else if errors.Is(err, fs.ErrPermission) {
		return "a sandbox"
	}
	return ""
}
