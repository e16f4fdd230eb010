package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
)

// datedIndex serves the lab's wheels as a Python index does, each with the year that it was uploaded in.
func (l *lab) datedIndex(years map[string]int) string {
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		if strings.HasSuffix(name, ".whl") {
			http.ServeFile(w, r, l.path("~/wheels/"+name))
			return
		}
		var files []string
		wheels, _ := os.ReadDir(l.path("~/wheels"))
		for _, wheel := range wheels {
			if release := strings.TrimSuffix(wheel.Name(), "-py3-none-any.whl"); strings.HasPrefix(release, strings.ReplaceAll(name, "-", "_")+"-") {
				files = append(files, fmt.Sprintf(`{"filename": %q, "url": "/%s", "hashes": {}, "upload-time": "%d-01-01T00:00:00Z"}`, wheel.Name(), wheel.Name(), years[release]))
			}
		}
		w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
		fmt.Fprintf(w, `{"meta": {"api-version": "1.1"}, "name": %q, "files": [%s]}`, name, strings.Join(files, ","))
	}))
	l.Cleanup(index.Close)
	return index.URL
}

// usesTiles publishes a server that passes a keyword to the package tiles, and the given versions of that package.
func (l *lab) usesTiles(versions map[string]string) entry {
	server := l.uvx("", "uvx")
	for version, parameters := range versions {
		l.wheel("tiles", version, "", map[string]string{"tiles/__init__.py": "class Tiles:\n    def __init__(self" + parameters + "): pass\n"})
	}
	l.wheel("geo_atlas", "1.0", "Requires-Dist: tiles>=1.0\n", map[string]string{
		"geo_atlas.py":   "from tiles import Tiles\nTiles(zoom=3)\ndef main():\n    import atlas_serve\n",
		"atlas_serve.py": pythonServer("", true),
		"geo_atlas-1.0.dist-info/entry_points.txt": "[console_scripts]\ngeo-atlas=geo_atlas:main\n"})
	return server
}

// datedRegistry serves every version of its packages, each published in the year that its minor version counts from 2020.
func (l *lab) datedRegistry(releases map[string]map[string]string) {
	l.need("node", "npx")
	type listing struct {
		Tags     map[string]string          `json:"dist-tags"`
		Versions map[string]packageManifest `json:"versions"`
		Time     map[string]string          `json:"time"`
	}
	listings, tarballs := map[string]*listing{}, map[string][]byte{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tarball, ok := tarballs[path.Base(r.URL.Path)]; ok {
			_, _ = w.Write(tarball)
		} else {
			_ = json.NewEncoder(w).Encode(listings[path.Base(r.URL.Path)])
		}
	}))
	l.Cleanup(server.Close)
	for release, files := range releases {
		name, version, _ := strings.Cut(release, "@")
		manifest := packageManifest{Name: name, Version: version}
		if name == "atlas" {
			manifest.Dependencies, manifest.Bin = map[string]string{"tiles": "^1.0.0"}, map[string]string{name: "main.js"}
		}
		tarballs[release+".tgz"] = l.tarball(manifest, files)
		manifest.Dist = map[string]string{"tarball": server.URL + "/" + release + ".tgz"}
		if listings[name] == nil {
			listings[name] = &listing{map[string]string{}, map[string]packageManifest{}, map[string]string{}}
		}
		listed := listings[name]
		listed.Tags["latest"], listed.Versions[version], listed.Time[version] = max(listed.Tags["latest"], version), manifest, "202"+version[2:3]+"-01-01T00:00:00.000Z"
	}
	l.write("~/.npmrc", "registry="+server.URL+"\nupdate-notifier=false\naudit=false\nfund=false\nyes=true\n")
}

func TestDrift(t *testing.T) {
	const drift = "failed initialize dependency-drift"
	checkFaults(t, []fault{
		{name: "keyword dropped in the last version", fixed: true, want: drift, mentions: []string{"zoom", "tiles<1.2"},
			build: func(l *lab) entry { return l.usesTiles(map[string]string{"1.1": ", zoom", "1.2": ""}) }},
		{name: "keyword dropped long ago", fixed: true, want: drift, mentions: []string{"tiles<=1.1", "release it was 1.1"}, build: func(l *lab) entry {
			server := l.usesTiles(map[string]string{"1.0": "", "1.1": ", zoom", "1.2": "", "1.3": ""})
			server.Args = []string{"--default-index", l.datedIndex(map[string]int{"tiles-1.0": 2020, "tiles-1.1": 2021, "geo_atlas-1.0": 2022, "tiles-1.2": 2023, "tiles-1.3": 2024}), "geo-atlas"}
			delete(server.Env, "UV_OFFLINE")
			return server
		}},
		{name: "keyword that never was", want: "failed initialize package-broken",
			build: func(l *lab) entry { return l.usesTiles(map[string]string{"1.1": "", "1.2": ""}) }},
		{name: "npm package dropped a file", fixed: true, want: drift, mentions: []string{"tiles 1.4.0", "--before=2022"}, build: func(l *lab) entry {
			l.datedRegistry(map[string]map[string]string{
				"tiles@1.1.0": {"zoom.js": ""}, "tiles@1.4.0": {}, "atlas@1.2.0": {"main.js": nodeServer(`require("tiles/zoom");`)}})
			return commandEntry("npx", "atlas")
		}},
	})
}
