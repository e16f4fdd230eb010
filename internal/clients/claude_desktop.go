package clients

import (
	"cmp"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// claudeDesktop is closed source. These facts come from its debugging guide and from users' logs up to May 2026.
func claudeDesktop() *Client {
	return &Client{
		Rules: evidence.Rules{
			Client: "claude-desktop", Title: "Claude Desktop", ClientName: "claude-ai",
			Offers: "2025-11-25", StartLimit: 60_000,
		},
		paths:  []string{"claude_desktop_config.json"},
		syntax: document.JSON,
		roots:  []string{"mcpServers"},
		inherit: func(m Machine) environ.Env {
			return sdkVariables(m.Env).With("PATH=" + m.Env.JoinPath(m.DesktopPath...))
		},
		folder: func(m Machine) string {
			if m.Env.OS == "windows" {
				return cmp.Or(m.Env.Get("SystemRoot"), `C:\Windows`) + `\System32`
			}
			return "/"
		},
	}
}

// sdkVariables are those that the TypeScript SDK's stdio transport passes on (1.30.0).
func sdkVariables(env environ.Env) environ.Env {
	if env.OS == "windows" {
		return env.Only("APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PROCESSOR_ARCHITECTURE",
			"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE", "PROGRAMFILES")
	}
	return env.Only("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER")
}
