package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// damaged installs a server through npx, spoils its folder, and may put a wrapper around the command.
func damaged(spoil func(l *lab, modules string), wrap ...string) func(*lab) entry {
	return func(l *lab) entry {
		server, modules := l.registry().installed()
		spoil(l, modules)
		if len(wrap) > 0 {
			l.unixOnly()
			return commandEntry(wrap...)
		}
		return server
	}
}

func deleteMaps(l *lab, modules string) {
	l.must(os.Remove(filepath.Join(modules, "atlas-core/lib/maps.js")))
}

func justPublished(files map[string]string) func(*lab) entry {
	return func(l *lab) entry {
		l.registry().publish(packageManifest{Name: "atlas"}, files)
		return commandEntry("npx", "atlas")
	}
}

func TestNpxFaults(t *testing.T) {
	const corrupt = "failed initialize npx-cache-corrupt"
	checkFaults(t, []fault{
		{name: "cold cache", build: justPublished(map[string]string{"main.js": nodeServer("")}), want: "ok ready"},
		{name: "file missing", fixed: true, build: damaged(deleteMaps), want: corrupt, certainty: "confirmed", mentions: []string{"atlas-core lacks lib/maps.js"}},
		{name: "file full of NULs, in sh -c", fixed: true, want: corrupt, mentions: []string{"lib/maps.js"}, build: damaged(func(l *lab, modules string) {
			path := filepath.Join(modules, "atlas-core/lib/maps.js")
			l.write(path, strings.Repeat("\x00", len(l.read(path))))
		}, "sh", "-c", "DEBUG=0 exec npx --yes '@geo/atlas@latest'")},
		{name: "entry file empty, through env and npm exec", fixed: true, want: corrupt, mentions: []string{"main.js"}, build: damaged(func(l *lab, modules string) {
			l.need("npm")
			l.must(os.Truncate(filepath.Join(modules, "@geo/atlas/main.js"), 0))
		}, "env", "A=1", "npm", "exec", "--yes", "--", "@geo/atlas@latest")},
		{name: "install killed half way", fixed: true, want: corrupt, build: damaged(func(l *lab, modules string) {
			l.write(filepath.Join(modules, "../package.json"), "")
		})},
		{name: "no tarballs to compare with", fixed: true, want: corrupt, certainty: "confirmed", build: damaged(func(l *lab, modules string) {
			deleteMaps(l, modules)
			l.must(os.RemoveAll(filepath.Join(modules, "../../../_cacache")))
		})},
		{name: "cache moved in npmrc", fixed: true, want: corrupt, mentions: []string{"elsewhere"}, build: damaged(func(l *lab, modules string) {
			deleteMaps(l, modules)
			l.must(os.Rename(filepath.Join(modules, "../../.."), l.path("~/elsewhere")))
			l.write("~/.npmrc", l.read("~/.npmrc")+"cache=~/elsewhere\n")
		})},
		{name: "edited on purpose, and works", want: "ok ready", build: damaged(func(l *lab, modules string) {
			l.write(filepath.Join(modules, "atlas-core/lib/maps.js"), "exports.load = () => 1;")
		})},
		{name: "changed by its install script, and crashes", want: "failed initialize crashed", build: func(l *lab) entry {
			l.registry().publish(packageManifest{Name: "atlas", Scripts: map[string]string{"postinstall": "node setup.js"}}, map[string]string{
				"main.js": nodeServer(`console.error("no maps"); process.exit(1);`), "stub": "stub", "setup.js": `require("fs").writeFileSync("stub", "real thing");`})
			return commandEntry("npx", "atlas")
		}},
		{name: "published without a file", build: justPublished(map[string]string{"main.js": nodeServer(`require("./maps");`)}),
			want: "failed initialize package-broken", mentions: []string{"fresh copy fails too"}},
		{name: "server that talks like a launcher", want: "failed initialize file-missing",
			build: justPublished(map[string]string{"main.js": nodeServer(`console.error("Error: Failed to fetch: maps.db was not found in the cache"); process.exit(1);`)})},
		{name: "the user's own file is broken", want: "failed initialize crashed", build: func(l *lab) entry {
			justPublished(map[string]string{"main.js": nodeServer(`require(process.argv[2]);`)})(l)
			return commandEntry("npx", "atlas", l.write("settings.js", "{{"))
		}},
		{name: "option and package in one argument", fixed: true, want: "failed initialize command-has-arguments", build: func(l *lab) entry {
			justPublished(map[string]string{"main.js": nodeServer("")})(l)
			return commandEntry("npx", "-y atlas")
		}},
		{name: "published without a program", build: justPublished(map[string]string{"index.js": ""}), want: "failed initialize package-broken"},
		{name: "published without #!", want: "failed initialize package-broken", build: func(l *lab) entry {
			l.unixOnly()
			return justPublished(map[string]string{"main.js": "const x = (1);\n"})(l)
		}},
		{name: "main guard", want: "failed initialize exited-silently", certainty: "confirmed", build: func(l *lab) entry {
			l.unixOnly()
			return justPublished(map[string]string{"main.js": nodeServer(`if (!process.argv[1].endsWith("main.js")) return;`)})(l)
		}},
		{name: "no such version", want: "failed initialize package-not-found", mentions: []string{"atlas@7"}, build: func(l *lab) entry {
			justPublished(map[string]string{"main.js": ""})(l)
			return commandEntry("npx", "atlas@7")
		}},
		{name: "stale lock", fixed: true, want: "failed initialize npx-lock-stale", build: damaged(func(l *lab, modules string) {
			l.needsNpm11(modules)
			l.abandonLock(filepath.Join(modules, "../concurrency.lock"))
		})},
		{name: "registry down, cache warm", fixed: true, want: "failed initialize registry-unreachable", mentions: []string{"--prefer-offline"}, build: func(l *lab) entry {
			registry := l.registry()
			server, _ := registry.installed()
			registry.Close()
			return server
		}},
		{name: "registry down, cache cold", want: "failed initialize registry-unreachable", build: func(l *lab) entry {
			l.registry().Close()
			return entry{Command: "npx", Args: []string{"atlas"}, Env: map[string]string{"npm_config_fetch_retries": "0"}}
		}},
		{name: "cache is a file", want: "failed initialize cache-not-writable", build: func(l *lab) entry {
			l.unixOnly()
			server := justPublished(map[string]string{"main.js": nodeServer("")})(l)
			l.write("~/.npm", "")
			return server
		}},
		{name: "project in the way", want: "failed initialize project-interferes", certainty: "confirmed", build: damaged(func(l *lab, _ string) {
			l.write("package.json", `{"dependencies": {"atlas-core": "^1"}, "overrides": {"atlas-core": "1.0.0"}}`)
		})},
		{name: "project not in the way", want: "ok ready", build: damaged(func(l *lab, _ string) { l.write("package.json", `{"name": "mine"}`) })},
		{name: "npm's banner", fixed: true, want: "warning ready stdout-noise", mentions: []string{"--silent"}, build: func(l *lab) entry {
			l.need("npm")
			node("")(l)
			l.write("package.json", `{"name": "atlas", "version": "1.0.0", "scripts": {"serve": "node app/atlas.js"}}`)
			return commandEntry("npm", "run", "serve")
		}},
		{name: "dotenv's banner", fixed: true, want: "warning ready stdout-noise",
			build: node(`if (!process.env.DOTENV_CONFIG_QUIET) console.log("[dotenv@17.2.1] injecting env (0) from .env");`)},
	})
}

// abandonLock makes a lock that stays ten seconds old however long the test takes, since npx takes over one of a minute.
func (l *lab) abandonLock(path string) {
	l.must(os.Mkdir(path, 0o755))
	ours, err := os.Stat(path)
	l.must(err)
	go func() {
		for now := ours; os.SameFile(now, ours); now, _ = os.Stat(path) {
			then := time.Now().Add(-10 * time.Second)
			_ = os.Chtimes(path, then, then)
			time.Sleep(time.Second)
		}
	}()
}

// needsNpm11 skips where npx takes no lock. Only npm 11 marks its folders.
func (l *lab) needsNpm11(modules string) {
	if !strings.Contains(l.read(filepath.Join(modules, "../package.json")), "_npx") {
		l.Skip("needs npm 11")
	}
}

func (l *lab) wheel(name, version, metadata string, files map[string]string) {
	info := name + "-" + version + ".dist-info/"
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	files[info+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n" + metadata
	record := info + "RECORD,,\n"
	for path, content := range files {
		digest := sha256.Sum256([]byte(content))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", path, base64.RawURLEncoding.EncodeToString(digest[:]), len(content))
	}
	files[info+"RECORD"] = record
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for path, content := range files {
		file, err := archive.Create(path)
		l.must(err)
		_, _ = file.Write([]byte(content))
	}
	l.must(archive.Close())
	l.write("~/wheels/"+name+"-"+version+"-py3-none-any.whl", packed.String())
}

// uvx publishes a server as a local wheel, and starts it with the given launcher words.
func (l *lab) uvx(metadata string, launcher ...string) entry {
	l.unixOnly()
	l.need("uv", "uvx", "python3")
	l.wheel("mcp", "1.9", "", map[string]string{"mcp/__init__.py": "", "mcp/server/__init__.py": "", "mcp/server/fastmcp.py": ""})
	l.wheel("geo_atlas", "1.0", "Requires-Dist: mcp\n"+metadata, map[string]string{
		"geo_atlas.py":   "import mcp.server.fastmcp\nfrom atlas_maps import AREA\ndef main():\n    import atlas_serve\n",
		"atlas_maps.py":  "AREA = 'north'\n",
		"atlas_serve.py": pythonServer("", true),
		"geo_atlas-1.0.dist-info/entry_points.txt": "[console_scripts]\ngeo-atlas=geo_atlas:main\n"})
	server := commandEntry(append(launcher, "--no-index", "--find-links", l.path("~/wheels"), "geo-atlas")...)
	server.Env = map[string]string{"UV_OFFLINE": "1", "UV_PYTHON_DOWNLOADS": "never", "PYTHONDONTWRITEBYTECODE": "1"}
	return server
}

// installedFile finds the one file below the lab whose path ends like this.
func (l *lab) installedFile(ending string) (found string) {
	l.must(filepath.WalkDir(filepath.Dir(l.home), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(filepath.ToSlash(path), ending) {
			found = path
		}
		return err
	}))
	if found == "" {
		l.Fatalf("%s is not installed", ending)
	}
	return found
}

func (l *lab) bunx() entry {
	l.unixOnly()
	l.need("bun")
	l.registry().publish(packageManifest{Name: "@geo/atlas"}, map[string]string{"main.js": nodeServer(`require("./maps").load();`), "maps.js": "exports.load = () => 1;\n"})
	return l.warm(commandEntry("bun", "x", "@geo/atlas@1.0.0"))
}

func TestUvAndBunFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "uvx healthy", want: "ok ready", build: func(l *lab) entry { return l.uvx("", "uvx") }},
		{name: "uvx given -y", fixed: true, want: "failed initialize config-invalid-entry", build: func(l *lab) entry { return l.uvx("", "uvx", "-y") }},
		{name: "uvx file missing", fixed: true, want: "failed initialize uv-cache-corrupt", mentions: []string{"atlas_maps.py"}, build: func(l *lab) entry {
			server := l.warm(l.uvx("", "uvx"))
			l.must(os.Remove(l.installedFile("site-packages/atlas_maps.py")))
			return server
		}},
		{name: "uv tool run with a hard link truncated", fixed: true, want: "failed initialize uv-cache-corrupt", certainty: "confirmed", build: func(l *lab) entry {
			server := l.warm(l.uvx("", "uv", "tool", "run"))
			l.must(os.Truncate(l.installedFile("site-packages/atlas_maps.py"), 0))
			return server
		}},
		{name: "mcp 2 came out", fixed: true, want: "failed initialize dependency-drift", certainty: "confirmed", build: func(l *lab) entry {
			l.wheel("mcp", "2.0", "", map[string]string{"mcp/__init__.py": "", "mcp/server/__init__.py": ""})
			return l.uvx("", "uvx")
		}},
		{name: "mcp is not installed", build: python(pythonServer("import mcp_x.server.fastmcp", true)), want: "failed initialize module-missing"},
		{name: "uvx needs a newer Python", want: "failed initialize runtime-version", build: func(l *lab) entry { return l.uvx("Requires-Python: >=3.99\n", "uvx") }},
		{name: "uvx no such package", want: "failed initialize package-not-found", build: func(l *lab) entry {
			server := l.uvx("", "uvx")
			server.Args[len(server.Args)-1] = "geo-altas"
			return server
		}},
		{name: "uv's folder is the example", want: "failed initialize cwd-missing", mentions: []string{"path/to/atlas", "example"}, build: func(l *lab) entry {
			l.need("uv")
			return commandEntry("uv", "--directory", "path/to/atlas", "run", "atlas")
		}},
		{name: "uv run from elsewhere", client: desktop, fixed: true, want: "failed initialize wrong-cwd", mentions: []string{"--directory"}, build: func(l *lab) entry {
			server := l.uvx("", "uvx")
			l.write("atlas.py", pythonServer("", true))
			server.Command, server.Args = filepath.Join(l.bin, "uv"), []string{"run", "atlas.py"}
			return server
		}},
		{name: "bunx healthy", want: "ok ready", build: (*lab).bunx},
		{name: "bunx file missing", fixed: true, want: "failed initialize bun-cache-corrupt", mentions: []string{"maps.js"}, build: func(l *lab) entry {
			server := l.bunx()
			l.must(os.Remove(l.installedFile("node_modules/@geo/atlas/maps.js")))
			return server
		}},
		{name: "bunx hard link truncated", fixed: true, want: "failed initialize bun-cache-corrupt", build: func(l *lab) entry {
			server := l.bunx()
			l.must(os.Truncate(l.installedFile("node_modules/@geo/atlas/maps.js"), 0))
			return server
		}},
	})
}
