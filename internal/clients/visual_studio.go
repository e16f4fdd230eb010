package clients

import (
	"slices"

	"mcp-doctor/internal/document"
)

// visualStudio is closed source. Its guide (August 2025) gives the files, the key and the inputs.
func visualStudio() *Client {
	c := assumed("visual-studio", "Visual Studio", func(m Machine) []place {
		return slices.Concat(separateFiles(m.byOS("", "", m.home(".mcp.json"))), projectFiles(m, ".vs/mcp.json", ".mcp.json"))
	})
	c.root, c.Roots, c.withoutNode, c.fromDesktop = "servers", true, true, true
	c.fields.types = usualFields("http").types
	c.variables.forms = inAll(envColon | prompted)
	return c
}

// servesVisualStudio tells its .mcp.json from one for Claude Code that has the wrong key.
func servesVisualStudio(file string, root *document.Node, m Machine) bool {
	if !endsWith(file, ".mcp.json") || !is(root.Get("servers"), document.Object) {
		return false
	}
	inSolution := func(pattern string) bool { return len(m.glob(m.parent(file), pattern)) > 0 }
	return is(root.Get("inputs"), document.Array) || m.windows() && m.same(file, m.home(".mcp.json")) ||
		slices.ContainsFunc([]string{"*.sln", "*.slnx", ".vs"}, inSolution)
}

// otherReader is the client that a key of .mcp.json is for, when that is not the file's own. Such a key must stay.
func (c *Config) otherReader(key document.Path) *Client {
	switch {
	case c.Client.Generic() || !endsWith(c.Path, ".mcp.json"):
		return nil
	case key.String() == "servers" && servesVisualStudio(c.file(), c.doc.Root, c.machine):
		return visualStudio()
	case key.String() == "mcpServers":
		return claudeCode()
	}
	return nil
}
