package probes

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
)

// bookkeeping is what launchers and runtimes themselves put into an installed copy.
const bookkeeping lazy.Pattern = `^(?:package(?:-lock)?\.json|bun\.lockb?|pyvenv\.cfg|CACHEDIR\.TAG|\.lock|(?:bin|Scripts)/.*)$|` +
	`(?:^|/)(?:node_modules/(?:@[^/]+/)?\.|__pycache__/|_virtualenv\.|\.(?:git|npm)ignore$)`

// Installed is the launcher's copy of a server, or nil for a launcher that keeps none.
func Installed(launch evidence.Launch) *evidence.Cache {
	return cache(subjectOf(launch), evidence.Trace{})
}

// StoredFiles lists the files in an installed copy that no package shipped, relative to its folder.
// Some servers keep their user's data there.
func StoredFiles(cache evidence.Cache) (stored []string) {
	isShipped := map[launchers.Store]func(evidence.Cache) func(string) bool{
		launchers.NpxStore: shippedByNpm, launchers.UvStore: shippedByUv, launchers.BunStore: shippedByBun,
	}[launchers.Store(cache.Launcher)](cache)
	_ = fs.WalkDir(os.DirFS(cache.Folder), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !bookkeeping.Matches(file) && !isShipped(file) {
			stored = append(stored, file)
		}
		return nil
	})
	return stored
}

const packageFolder lazy.Pattern = `^((?:.*/)?node_modules/(?:@[^/]+/)?[^/]+)/`

// installTime is how long after a package was unpacked its install script may still add files.
const installTime = 10 * time.Minute

// predates reports whether a file was written no later than another, give or take some time.
func predates(cache evidence.Cache, file, last string, slack time.Duration) bool {
	written, err := os.Stat(filepath.Join(cache.Folder, file))
	installed, missing := os.Stat(filepath.Join(cache.Folder, last))
	return err != nil || missing != nil || !written.ModTime().After(installed.ModTime().Add(slack))
}

// shippedByNpm goes by the time where a tarball is gone, or an install script may have added files.
func shippedByNpm(cache evidence.Cache) func(file string) bool {
	shipped, known := map[string]bool{}, map[string]bool{}
	for key, locked := range readLock(cache.Folder) {
		tarball, _, _ := openTarball(cache.Root, locked.Integrity)
		if tarball == nil {
			continue
		}
		files, err := compareArchive(tarball, filepath.Join(cache.Folder, key))
		tarball.Close()
		known[key] = err == nil && !locked.HasInstallScript
		for name := range files {
			shipped[path.Join(key, name)] = true
		}
	}
	return func(file string) bool {
		owner := packageFolder.Group(file)
		cameWithInstall := predates(cache, file, "package.json", 0) && predates(cache, file, path.Join(owner, "package.json"), installTime)
		return shipped[file] || owner != "" && !known[owner] && cameWithInstall
	}
}

func shippedByUv(cache evidence.Cache) func(file string) bool {
	shipped := map[string]bool{}
	for _, record := range sitePackages(cache.Folder, "*.dist-info/RECORD") {
		for _, row := range recordRows(record) {
			shipped[filepath.Join(filepath.Dir(filepath.Dir(record)), row[0])] = true
		}
	}
	return func(file string) bool {
		return shipped[filepath.Join(cache.Folder, file)] || strings.Contains(file, ".dist-info/")
	}
}

// shippedByBun has only the time to go by. A shipped file that was changed is still one of bun's unpacked copy.
func shippedByBun(cache evidence.Cache) func(file string) bool {
	return func(file string) bool {
		if predates(cache, file, "bun.lock", 0) {
			return true
		}
		owner := packageFolder.Group(file)
		m := readManifest(filepath.Join(cache.Folder, owner, "package.json"))
		sources := glob(cache.Root, m.Name+"@"+m.Version+"@@*")
		return len(sources) > 0 && exists(filepath.Join(sources[0], strings.TrimPrefix(file, owner)))
	}
}
