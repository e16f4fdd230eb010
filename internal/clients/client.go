// Package clients knows how each MCP client reads its config and launches a server.
// It turns bytes into servers, servers into launches, and edits into bytes. It touches nothing itself.
package clients

import (
	"path"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// Client is one program that starts MCP servers.
type Client struct {
	evidence.Rules

	// paths are endings of the places where its config lives, with forward slashes.
	paths  []string
	syntax document.Syntax
	// roots are the keys under which it looks for servers.
	roots []string
	// accepts are the departures from the syntax that it reads without complaint.
	accepts []document.FlawKind
	spawn   evidence.Spawn
	// inherit gives the variables that a server gets before its entry's own.
	inherit func(Machine) environ.Env
	// folder gives where a server starts when its entry does not say.
	folder func(Machine) string
}

// Machine is what a launch depends on besides the config.
type Machine struct {
	// Env and Dir are the terminal's.
	Env environ.Env
	Dir string
	// DesktopPath is the PATH of an app that was not started from a terminal.
	DesktopPath []string
}

func all() []*Client { return []*Client{claudeDesktop(), generic()} }

// Names lists the clients.
func Names() []string {
	var names []string
	for _, client := range all() {
		names = append(names, client.Client)
	}
	return names
}

// Named finds a client, or returns nil.
func Named(name string) *Client {
	known := all()
	if i := slices.IndexFunc(known, func(c *Client) bool { return c.Client == name }); i >= 0 {
		return known[i]
	}
	return nil
}

// Infer tells from a file's place, name and content which client it belongs to.
func Infer(file string, _ []byte, _ Machine) *Client {
	file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
	for _, client := range all() {
		for _, ending := range client.paths {
			if strings.HasSuffix("/"+file, "/"+ending) {
				return client
			}
		}
	}
	return generic()
}
