package probes

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
)

// bunCache finds the folder that bunx runs a server from. bun keeps no hashes, so the only signs of
// damage are a file that its unpacked copy has and the folder lacks, or one changed after the install.
func bunCache(s subject, stderr []string) *evidence.Cache {
	base := cmp.Or(s.env.Get("BUN_INSTALL"), filepath.Join(cmp.Or(s.env.Get("XDG_CACHE_HOME"), s.env.Home()), ".bun"))
	cache := &evidence.Cache{Launcher: "bun", Root: s.path(cmp.Or(s.env.Get("BUN_INSTALL_CACHE_DIR"), filepath.Join(base, "install", "cache")))}
	if cache.Folder = bunxFolder(s, cache.Root); cache.Folder == "" {
		cache.Skipped = "bunx has no folder for this package"
		return cache
	}
	installed := time.Now()
	if info, err := os.Stat(filepath.Join(cache.Folder, "bun.lock")); err == nil {
		installed = info.ModTime()
	}
	for _, path := range append(glob(cache.Folder, "node_modules/*/package.json"), glob(cache.Folder, "node_modules/@*/*/package.json")...) {
		m, folder := readManifest(path), filepath.Dir(path)
		if m.Name == s.Package() {
			cache.Package, cache.Entry = m.Name+"@"+m.Version, path
		}
		for _, source := range glob(cache.Root, m.Name+"@"+m.Version+"@@*") {
			if isSetAside(source) {
				continue
			}
			changed := compareWithUnpacked(cache, m.Name, source, folder, installed)
			blamed := slices.ContainsFunc(stderr, func(line string) bool { return strings.Contains(line, folder+string(filepath.Separator)) })
			if changed || blamed || m.Name == s.Package() {
				cache.Linked = append(cache.Linked, source)
			}
		}
	}
	return cache
}

// bunxFolder is in the package cache from bun 1.5, and in the temporary folder before that.
func bunxFolder(s subject, root string) string {
	if s.Package() == "" {
		return ""
	}
	spec := s.Specs()[0]
	if spec == s.Package() {
		spec += "@latest"
	}
	temp := cmp.Or(s.env.Get("BUN_TMPDIR"), s.env.Get("TMPDIR"), s.env.Get("TMP"), s.env.Get("TEMP"), "/tmp")
	for _, folder := range slices.Concat(glob(root, ".bunx-*/"+spec), glob(temp, "bunx-*-"+spec)) {
		if isDir(filepath.Join(folder, "node_modules")) {
			return folder
		}
	}
	return ""
}

// compareWithUnpacked reports whether the unpacked copy itself was changed, through a hard link.
func compareWithUnpacked(cache *evidence.Cache, name, source, folder string, installed time.Time) (changed bool) {
	_ = fs.WalkDir(os.DirFS(source), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		cache.Files++
		original, err := entry.Info()
		copied, missing := os.Stat(filepath.Join(folder, file))
		switch {
		case os.IsNotExist(missing):
			addDamage(cache, evidence.Damage{Package: name, File: file, Kind: evidence.Missing})
		case err != nil || missing != nil:
		case copied.Size() != original.Size() || copied.ModTime().After(installed) && os.SameFile(original, copied):
			addDamage(cache, evidence.Damage{Package: name, File: file, Kind: evidence.Altered})
			changed = changed || os.SameFile(original, copied)
		}
		return nil
	})
	return changed
}
