package e2e

import "testing"

// Servers built on the TypeScript SDK ask for roots a moment after the handshake, and stay until they are answered.
func TestAServerThatWaitsForRootsDoesNotIgnoreEOF(t *testing.T) {
	checkFaults(t, []fault{{name: "asks after the doctor has left", client: "cursor", want: "ok ready", build: func(l *lab) entry {
		l.unixOnly()
		ask := `echo '{"jsonrpc":"2.0","id":0,"method":"roots/list"}'`
		return commandEntry(l.write("server", "#!/bin/sh\n"+serverPath+"\n"+ask+"\nexec sleep 60\n"))
	}}})
}
