package doctor

import "time"

// Session says how a session with a server is opened and kept.
type Session struct {
	// Wait is how long a URL may take to come up.
	Wait time.Duration
}
