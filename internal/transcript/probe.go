package transcript

// ProbeDeclined records that server/discover will get no reply. Over HTTP, a server with a handshake
// may refuse it with a bare status.
func (t *Transcript) ProbeDeclined() {
	if t.awaited == t.probe {
		t.awaited = nil
	}
	t.probe = nil
}
