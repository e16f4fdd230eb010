package clients

import (
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// generic stands for no client in particular: a tolerant one, started from this terminal.
func generic() *Client {
	return &Client{
		Rules: evidence.Rules{
			Client: "generic", Title: "Generic client", ClientName: "mcp-doctor",
			Offers: "2025-11-25", Modern: true, HonoursCwd: true,
		},
		syntax:  document.JSON,
		roots:   []string{"mcpServers", "servers"},
		accepts: []document.FlawKind{document.BOM, document.UTF16, document.Comment, document.TrailingComma},
		inherit: func(m Machine) environ.Env { return m.Env },
		folder:  func(m Machine) string { return m.Dir },
	}
}
