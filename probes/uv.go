package probes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/platform"
)

// uvCache checks the environment that uvx runs a server from against the hashes that each wheel brought along.
func uvCache(s subject, stderr []string) *evidence.Cache {
	cache := &evidence.Cache{Launcher: "uv", Root: uvRoot(s)}
	if folder := nearest(cache.Root, "."); !platform.Writable(folder) || !isDir(folder) {
		cache.Unwritable = folder
	}
	wheel := strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(s.Package()))
	if cache.Folder = uvEnvironment(cache.Root, wheel, stderr); cache.Folder == "" {
		cache.Skipped = "uv has no environment for this package"
		return cache
	}
	for _, record := range sitePackages(cache.Folder, "*.dist-info/RECORD") {
		info := filepath.Base(filepath.Dir(record))
		name, version, _ := strings.Cut(strings.TrimSuffix(info, ".dist-info"), "-")
		if strings.EqualFold(name, wheel) {
			cache.Package = s.Package() + "@" + version
		}
		files, damage := verifyRecord(record, name)
		cache.Files += files
		for _, each := range damage {
			addDamage(cache, each)
		}
		if len(damage) == 0 {
			continue
		}
		// An environment's files are hard links to the unpacked wheel, so a new one would inherit the damage.
		for _, source := range glob(cache.Root, "archive-v*/*/"+info+"/RECORD") {
			folder := filepath.Dir(filepath.Dir(source))
			if _, inherited := verifyRecord(source, name); len(inherited) > 0 && !isSetAside(folder) {
				cache.Linked = append(append(cache.Linked, folder), uvPointers(cache.Root, name, filepath.Base(folder))...)
			}
		}
	}
	return cache
}

// uvPointers are the files in which uv remembers an unpacked wheel. It trusts some of them even when the wheel is gone.
func uvPointers(root, wheel, archive string) (pointers []string) {
	name := strings.ReplaceAll(strings.ToLower(wheel), "_", "-")
	for _, path := range append(glob(root, "wheels-v*/*/"+name+"/*"), glob(root, "wheels-v*/*/*/"+name+"/*")...) {
		if extension := filepath.Ext(path); extension == ".rev" || extension == ".http" {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(archive)) {
				pointers = append(pointers, path)
			}
		}
	}
	return pointers
}

func isSetAside(folder string) bool {
	return strings.Contains(filepath.Base(folder), evidence.AsideMark)
}

func uvRoot(s subject) string {
	option, _ := s.Option("--cache-dir")
	fallback := filepath.Join(cmp.Or(s.env.Get("XDG_CACHE_HOME"), s.path("~/.cache")), "uv")
	if s.env.OS == "windows" {
		fallback = filepath.Join(s.env.Get("LOCALAPPDATA"), "uv", "cache")
	}
	// uv goes on using the folder that its early releases made on macOS.
	if legacy := glob(s.path("~/Library/Caches"), "uv"); s.env.OS == "darwin" && len(legacy) > 0 {
		fallback = legacy[0]
	}
	return s.path(cmp.Or(option.Value, s.env.Get("UV_CACHE_DIR"), uvCacheSetting(s), fallback))
}

// uvCacheSetting is cache-dir in the user's uv.toml. uvx reads no project's.
func uvCacheSetting(s subject) string {
	folder := cmp.Or(s.env.Get("XDG_CONFIG_HOME"), s.path("~/.config"))
	if s.env.OS == "windows" {
		folder = s.env.Get("APPDATA")
	}
	option, _ := s.Option("--config-file")
	data, _ := os.ReadFile(s.path(cmp.Or(option.Value, s.env.Get("UV_CONFIG_FILE"), filepath.Join(folder, "uv", "uv.toml"))))
	if settings, err := document.Parse(data, document.TOML); err == nil && settings.Root.Get("cache-dir") != nil {
		return settings.Root.Get("cache-dir").Text
	}
	return ""
}

func sitePackages(environment, pattern string) []string {
	if found := glob(environment, "lib/python*/site-packages/"+pattern); len(found) > 0 {
		return found
	}
	return glob(environment, "Lib/site-packages/"+pattern)
}

// uvEnvironment has a random name, so it is taken from a traceback, or else is the newest that holds the package.
func uvEnvironment(root, wheel string, stderr []string) (newest string) {
	var newestAt int64
	for _, config := range glob(root, "archive-v*/*/pyvenv.cfg") {
		folder := filepath.Dir(config)
		if isSetAside(folder) {
			continue
		}
		if slices.ContainsFunc(stderr, func(line string) bool { return strings.Contains(line, filepath.Base(folder)) }) {
			return folder
		}
		info, err := os.Stat(config)
		if err == nil && info.ModTime().UnixNano() > newestAt && len(sitePackages(folder, wheel+"-*.dist-info")) > 0 {
			newest, newestAt = folder, info.ModTime().UnixNano()
		}
	}
	return newest
}

// recordRows are the files that a RECORD lists, as path,sha256=hash,size.
func recordRows(record string) [][]string {
	file, err := os.Open(record)
	if err != nil {
		return nil
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.FieldsPerRecord = 3
	rows, _ := reader.ReadAll()
	return rows
}

func verifyRecord(record, name string) (files int, damage []evidence.Damage) {
	for _, row := range recordRows(record) {
		want, hashed := strings.CutPrefix(row[1], "sha256=")
		size, err := strconv.ParseInt(row[2], 10, 64)
		// Installers rewrite scripts, which lie outside site-packages.
		if !hashed || err != nil || !filepath.IsLocal(row[0]) {
			continue
		}
		files++
		if harm := checkHash(filepath.Join(filepath.Dir(filepath.Dir(record)), row[0]), size, want); harm != "" {
			damage = append(damage, evidence.Damage{Package: name, File: row[0], Kind: harm})
		}
	}
	return files, damage
}

func checkHash(path string, size int64, want string) evidence.Harm {
	file, err := os.Open(path)
	if os.IsNotExist(err) {
		return evidence.Missing
	} else if err != nil {
		return ""
	}
	defer file.Close()
	digest := sha256.New()
	switch have, err := io.Copy(digest, file); {
	case err != nil || base64.RawURLEncoding.EncodeToString(digest.Sum(nil)) == strings.TrimRight(want, "="):
		return ""
	case have < size:
		return evidence.Truncated
	}
	return evidence.Altered
}
