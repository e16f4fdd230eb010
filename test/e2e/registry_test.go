package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcp-doctor/platform"
)

// nodeServer is a healthy server that first runs the given code.
func nodeServer(first string) string {
	return "#!/usr/bin/env node\n" + first + `
const results = {
  "initialize": p => ({protocolVersion: p.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "js", version: "1"}}),
  "tools/list": () => ({tools: ["read", "write"].map(name => ({name, inputSchema: {type: "object"}}))}),
};
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  if (id === undefined) return;
  const body = results[method] ? {result: results[method](params)} : {error: {code: -32601, message: "unknown"}};
  console.log(JSON.stringify({jsonrpc: "2.0", id, ...body}));
});
`
}

// pythonServer is a server that first runs the given code, and is healthy if it flushes.
func pythonServer(first string, flushes bool) string {
	return "#!/usr/bin/env python3\nimport json, os, sys, time\n" + first + `
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result = {"tools": [{"name": n, "description": "\u2713", "inputSchema": {"type": "object"}} for n in ("read", "write")]}
    if request["method"] == "initialize":
        result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}},
                  "serverInfo": {"name": "py", "version": "1"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}, ensure_ascii=False), flush=` +
		map[bool]string{true: "True", false: "False"}[flushes] + ")\n"
}

// registry is an npm registry on loopback, which the lab's ~/.npmrc points to.
type registry struct {
	*httptest.Server
	lab      *lab
	packages sync.Map // name to published
}

type published struct {
	manifest packageManifest
	tarball  []byte
}

type packageManifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Bin          map[string]string `json:"bin,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Scripts      map[string]string `json:"scripts,omitempty"`
	Dist         map[string]string `json:"dist,omitempty"`
}

func (l *lab) registry() *registry {
	l.Helper()
	l.need("node", "npx")
	r := &registry{lab: l}
	r.Server = httptest.NewServer(http.HandlerFunc(r.answer))
	l.Cleanup(r.Close)
	l.write("~/.npmrc", "registry="+r.URL+"\nupdate-notifier=false\naudit=false\nfund=false\nyes=true\nomit-lockfile-registry-resolved=false\n")
	return r
}

// publish makes version 1.0.0 of a package. If it has a main.js, that is its program.
func (r *registry) publish(manifest packageManifest, files map[string]string) {
	manifest.Version = "1.0.0"
	if _, ok := files["main.js"]; ok {
		manifest.Bin = map[string]string{filepath.Base(manifest.Name): "main.js"}
	}
	packed := r.lab.tarball(manifest, files)
	digest := sha512.Sum512(packed)
	manifest.Dist = map[string]string{"tarball": r.URL + "/" + manifest.Name + "/-/1.tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(digest[:])}
	r.packages.Store(manifest.Name, published{manifest, packed})
}

func (r *registry) answer(w http.ResponseWriter, request *http.Request) {
	name, _, wantsTarball := strings.Cut(request.URL.Path[1:], "/-/")
	found, ok := r.packages.Load(name)
	switch {
	case !ok:
		http.Error(w, "{}", http.StatusNotFound)
	case wantsTarball:
		_, _ = w.Write(found.(published).tarball)
	default:
		manifest, _ := json.Marshal(found.(published).manifest)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":%s}}`, name, manifest)
	}
}

// installed publishes a server with one dependency, runs it once through npx, and returns its node_modules.
func (r *registry) installed() (server entry, modules string) {
	r.lab.Helper()
	r.publish(packageManifest{Name: "atlas-core"}, map[string]string{"index.js": `module.exports = require("./lib/maps");`,
		"lib/maps.js": `module.exports = {load() { return "loaded"; }};`})
	r.publish(packageManifest{Name: "@geo/atlas", Dependencies: map[string]string{"atlas-core": "1"}},
		map[string]string{"main.js": nodeServer(`require("atlas-core").load();`)})
	server = r.lab.warm(commandEntry("npx", "-y", "@geo/atlas@latest"))
	return server, filepath.Join(r.lab.npxFolder("@geo/atlas@latest"), "node_modules")
}

func (l *lab) npxFolder(spec string) string {
	digest := sha512.Sum512([]byte(spec))
	cache := l.path("~/.npm")
	if runtime.GOOS == "windows" {
		cache = filepath.Join(l.env.Get("LOCALAPPDATA"), "npm-cache")
	}
	return filepath.Join(cache, "_npx", hex.EncodeToString(digest[:])[:16])
}

// warm runs a server once with no input, so that its launcher fills its cache.
func (l *lab) warm(server entry) entry {
	l.Helper()
	env := l.env
	for name, value := range server.Env {
		env = env.With(name + "=" + value)
	}
	path, err := platform.LookPath(server.Command, env.Vars, l.work)
	l.must(err)
	command := exec.Command(path, server.Args...)
	command.Env, command.Dir = env.Vars, l.work
	if out := l.finish(command); out.status != 0 {
		l.Fatalf("%s: %v", server.Command, out)
	}
	return server
}

func (l *lab) tarball(manifest packageManifest, files map[string]string) []byte {
	described, _ := json.Marshal(manifest)
	files["package.json"] = string(described)
	return l.archive(files)
}

// archive packs files as npm pack does.
func (l *lab) archive(files map[string]string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		l.must(archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(files[name]))}))
		_, _ = archive.Write([]byte(files[name]))
	}
	l.must(archive.Close())
	l.must(zipped.Close())
	return packed.Bytes()
}
