// Package fixes describes remedies as data. The same value is tried in memory, shown to the user and then
// written, so what was proven is what gets applied.
package fixes

import (
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

// Fix is one remedy, or a trial that only tells causes apart.
type Fix struct {
	// ID identifies the trial within a case. It must hold no user data.
	ID string
	// Title is a verb phrase with the real values in it.
	Title string
	Reach Reach

	// Edit and SetAside are the two things that --fix can do.
	Edit     clients.Edit
	SetAside []string

	// Vary changes the trial launch alone. It stands in for SetAside, which a trial may not do.
	Vary Variation
	// Guess marks a trial without evidence behind it, where failing in other words is no progress.
	Guess bool
	// Advice marks a remedy that changes what the user trusts or relies on, so it is never applied.
	Advice bool
}

// Variation is a change to a launch that no config can express.
type Variation struct {
	// FreshCache installs the server anew in a scratch folder.
	FreshCache bool
	// Inherit passes on these variables of the terminal, with stand-ins for all but harmless values.
	Inherit []string
	// RealValues passes their real values.
	RealValues bool
	// Stay keeps the client connected for so long after the tools are listed.
	Stay time.Duration
	// AsModelled leaves a recording of the client's launch aside.
	AsModelled bool
	// Stall is how long the server may idle on a request before its stdin is closed. With 0 the causes decide.
	Stall time.Duration
	// MorePath adds folders to the end of PATH.
	MorePath []string
	Dir      string
	// EmptyDir starts the server in an empty scratch folder, and EmptyHome makes that its home as well.
	EmptyDir, EmptyHome bool
	ContentLength       bool
	Protocol            string
	// SkipProbe opens with initialize where the client would open with server/discover.
	SkipProbe bool
	// Undeclare leaves out these capabilities of the client.
	Undeclare []string
	// Pipes takes the place of the client's sockets.
	Pipes bool
	// Paced pauses after notifications/initialized.
	Paced bool
	// Transport and NoProxy are for a remote server.
	Transport evidence.Transport
	NoProxy   bool
}

// Applicable reports whether --fix can carry the remedy out.
func (f Fix) Applicable() bool { return !f.Advice && (!f.Edit.IsZero() || len(f.SetAside) > 0) }
