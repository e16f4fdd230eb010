package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/platform"
)

// throughProxy allows for the proxy of a wrapped entry, which the doctor does not start but the client does.
func throughProxy(entry clients.Entry) clients.Entry {
	if len(entry.Server.Proxy) == 0 {
		return entry
	}
	if entry.Launch.Spawn == evidence.SpawnDirect { // the proxy can start a batch file where the client cannot
		entry.Launch.Spawn = evidence.SpawnResolved
	}
	proxy := entry.Server.Proxy[0]
	if _, err := platform.LookPath(proxy, entry.Launch.Env, ""); err != nil && filepath.IsAbs(proxy) && !strings.ContainsAny(proxy, "$%{") {
		entry.Server.Problems = append(slices.Clone(entry.Server.Problems), evidence.Problem{ID: "proxy-gone", Code: "command-not-found", Fatal: true,
			Message: "the entry starts the server through the proxy " + proxy + ", which is no longer there",
			Help:    "run mcp-doctor unwrap for this server, or mcp-doctor wrap to go on recording"})
	}
	return entry
}
