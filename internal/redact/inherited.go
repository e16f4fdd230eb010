package redact

import (
	"slices"
	"strings"
)

// BearsOnLaunch reports whether a variable steers a shell, a runtime, a launcher or the network.
func BearsOnLaunch(name string) bool {
	name = strings.ToUpper(name)
	const names = "PATH PATHEXT HOME USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT COMSPEC SHELL TERM TERM_PROGRAM TERM_PROGRAM_VERSION " +
		"USER USERNAME LOGNAME LANG TMPDIR TEMP TMP CI DEBUG PORT LOG_LEVEL VIRTUAL_ENV CONDA_PREFIX JAVA_HOME JAVA_TOOL_OPTIONS WSL_DISTRO_NAME " +
		"PROCESSOR_ARCHITECTURE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE"
	const prefixes = "NODE_ NPM_CONFIG_ NVM_ FNM_ VOLTA_ ASDF_ MISE_ PNPM_ BUN_ DENO_ PYTHON PYENV_ PIP_ UV_ DOCKER_ DOTNET_ " +
		"LC_ LD_ DYLD_ SSL_CERT_ XDG_CACHE_ XDG_CONFIG_ XDG_DATA_ MCP_TIMEOUT"
	return slices.Contains(strings.Fields(names), name) || strings.HasSuffix(name, "_PROXY") ||
		slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Inherited leaves out the values of masked NAME=value pairs, but for those that bear on a launch and those that are
// the entry's own. Any other may be a secret under an ordinary name, and no diagnosis needs it.
func Inherited(env []string, isOwn func(name string) bool) []string {
	env = slices.Clone(env)
	for i, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); name != "" && !isOwn(name) && !BearsOnLaunch(name) && !isMask(value) {
			env[i] = name + "=" + Unshown
		}
	}
	return env
}
