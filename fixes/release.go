package fixes

import (
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
)

const (
	registryName lazy.Pattern = `^(?:@[\w.-]+/)?\w[\w.-]*$`
	// afterName has the extras of a Python package, and then whatever chooses its version.
	afterName lazy.Pattern = `^(\[[^\]]*\])?([^:/]*)$`
	exact     lazy.Pattern = `^(?:@|==)v?\d+\.\d+\.\d`
)

// Published is the package that a launch takes from a registry, or "". pinned means that it names one release.
func Published(launch evidence.Launch) (name string, pinned bool) {
	run := launchers.Parse(launch.Argv)
	if name = run.Package(); !registryName.Matches(name) || run.Tarball() != "" || strings.HasSuffix(name, ".whl") {
		return "", false
	}
	parts := afterName.Regexp().FindStringSubmatch(run.Specs()[0][len(name):])
	if parts == nil {
		return "", false
	}
	return name, exact.Matches(parts[2])
}

// Pin names one release of a package that Published knows.
func Pin(c *evidence.Case, version string) Fix {
	run := launchers.Parse(c.Launch.Argv)
	name, spec := run.Package(), run.Specs()[0]
	pinned := name + "@" + version
	if run.Runtime == "python" {
		pinned = name + afterName.Regexp().FindStringSubmatch(spec[len(name):])[1] + "==" + version
	}
	at := 1 + slices.IndexFunc(run.Words[1:], func(word string) bool { return word == spec || strings.HasSuffix(word, "="+spec) })
	return ReplaceWords(c, UsersOwn, "pin", "pin "+pinned, at, 1, strings.TrimSuffix(run.Words[at], spec)+pinned)
}
