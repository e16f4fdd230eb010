package clients

import (
	"cmp"
	"slices"

	"mcp-doctor/internal/evidence"
)

// gates are what a client keeps outside an entry about whether it may start.
type gates struct {
	// off gives the reason for each name that is switched off.
	off map[string]string
	// pending reports a server that the client still has to ask about, and that overrides nothing until then.
	pending func(name string) bool
}

// Shadow skips each entry that another of the configs overrides, and says why. That lasts through edits.
func Shadow(configs []*Config) {
	for _, loser := range configs {
		for _, winner := range configs {
			if winner != loser && winner.Client.Client == loser.Client.Client {
				winner.shadow(loser)
			}
		}
	}
}

func (c *Config) shadow(loser *Config) {
	if c.Shared && loser.Shared && !c.Discovered && !c.machine.same(c.Workspace, loser.Workspace) {
		return
	}
	m := c.machine
	if !c.Discovered {
		m.Dir = cmp.Or(c.Workspace, loser.Workspace, m.Dir)
	}
	ours, ourRank := c.Client.locate(c.file(), m)
	theirs, theirRank := c.Client.locate(loser.file(), m)
	if ourRank < 0 || theirRank < 0 || ours.separate || theirs.separate || ours.peer && theirs.peer ||
		ours.instead != "" || theirs.instead != "" || c.refused() {
		return
	}
	for i := range loser.Entries {
		server := &loser.Entries[i].Server
		overrides := func(e Entry) bool {
			waiting := c.gates.pending != nil && c.gates.pending(e.Server.Name)
			return e.Server.Name == server.Name && !waiting && !theirs.exclusive && rank(e.Server, ourRank) < rank(*server, theirRank)
		}
		switch {
		case server.Skip != "":
			continue
		case ours.exclusive:
			server.Skip = c.Client.Title + " loads only the servers in " + c.Path
		case slices.ContainsFunc(c.Entries, overrides):
			server.Skip = "overridden by the entry of the same name in " + c.Path
		default:
			continue
		}
		if loser.shadowed == nil {
			loser.shadowed = map[string]string{}
		}
		loser.shadowed[keyOf(server.Key)] = server.Skip
	}
}

// rank puts the entries that ~/.claude.json keeps for one project above every file.
func rank(server evidence.Server, ofFile int) int {
	if len(server.Key) > 0 && server.Key[0] == "projects" {
		return -1
	}
	return ofFile
}

// refused reports whether the client takes no server from the file.
func (c *Config) refused() bool {
	return slices.ContainsFunc(c.Problems, func(p evidence.Problem) bool { return p.Fatal })
}
