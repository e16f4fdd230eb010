package probes

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/platform"
)

const (
	versionWait = 5 * time.Second
	maxOthers   = 8
)

const versionPattern lazy.Pattern = `\d+\.\d+(\.\d+)?`

// runtimes gives the path and version of each common runtime as the server would find it.
func (p *Prober) runtimes(s subject, program *evidence.Resolution) []evidence.Runtime {
	names := []string{"node", "npx", "python", "uv", "uvx", "bun", "bunx"}
	found := make([]evidence.Runtime, len(names))
	var work sync.WaitGroup
	for i, name := range names {
		found[i].Name = name
		if path := runtimePath(s, program, name); path != "" {
			work.Go(func() { found[i] = p.version(name, path, s) })
		}
	}
	work.Wait()
	return found
}

// runtimePath prefers the program that the command itself names to the one on PATH.
func runtimePath(s subject, program *evidence.Resolution, name string) string {
	named := []evidence.Interpreter{{Name: program.Name, Path: program.Path}}
	for _, each := range append(named, program.Interpreters...) {
		run := launchers.Parse([]string{each.Name}) // py and pythonw are Python too
		if each.Path != "" && (launchers.Program(each.Name) == name || run.Role == launchers.RunsFile && run.Runtime == name) {
			return each.Path
		}
	}
	for _, command := range commandsOf(name) {
		if path, err := platform.LookPath(command, s.env.Vars, s.dir); err == nil {
			return path
		}
	}
	return ""
}

func commandsOf(runtime string) []string {
	if runtime == "python" {
		return []string{"python3", "python"}
	}
	return []string{runtime}
}

// otherRuntimes lists the installed copies of a runtime, the terminal's first.
func (p *Prober) otherRuntimes(s subject, name string) []evidence.Runtime {
	if name != "node" && name != "python" {
		return nil
	}
	var paths, targets []string
	add := func(folder string) {
		for _, command := range commandsOf(name) {
			path, err := platform.LookPath(command, p.Terminal.With("PATH="+folder).Vars, folder)
			// npx puts the current project's programs on PATH, and asking one for its version runs it.
			if err != nil || filepath.Base(filepath.Dir(folder)) == "node_modules" {
				continue
			}
			// A virtual environment's python is a link too, but it has packages of its own.
			target, _ := filepath.EvalSymlinks(path)
			if exists(filepath.Join(folder, "..", "pyvenv.cfg")) {
				target = path
			}
			if !slices.Contains(targets, target) && len(paths) < maxOthers {
				paths, targets = append(paths, lasting(path)), append(targets, target)
			}
			return
		}
	}
	if script := s.Script(); script != "" && name == "python" {
		if venv := nearest(filepath.Dir(s.path(script)), ".venv", "venv"); venv != "" {
			add(filepath.Join(venv, "bin"))
			add(filepath.Join(venv, "Scripts"))
		}
	}
	for _, folder := range slices.Concat(p.Terminal.Path(), s.env.Path()) {
		add(folder)
	}
	for _, folder := range installFolders(p.Terminal) {
		add(folder.path)
	}
	found := make([]evidence.Runtime, len(paths))
	var work sync.WaitGroup
	for i, path := range paths {
		work.Go(func() { found[i] = p.version(name, path, s) })
	}
	work.Wait()
	return found
}

// version asks each program once. A shim's answer can depend on PATH and folder.
func (p *Prober) version(name, path string, s subject) evidence.Runtime {
	key := strings.Join([]string{name, path, s.env.Get("PATH"), s.dir}, "\x00")
	once, _ := p.versions.LoadOrStore(key, sync.OnceValue(func() evidence.Runtime {
		found := evidence.Runtime{Name: name, Path: path}
		switch {
		case platform.StoreStub(path):
			found.Error = evidence.StorePlaceholder
		case platform.DeveloperToolsStub(path):
			found.Error = evidence.ApplePlaceholder
		case name == "npx" && npmVersion(path) != "":
			found.Version = npmVersion(path)
		case !p.StartsNothing:
			found.Version, found.Error = askVersion(evidence.Launch{Argv: []string{path, "--version"}, Env: s.env.Vars, Dir: cmp.Or(nearest(s.dir, "."), p.Dir)})
		}
		return found
	}))
	return once.(func() evidence.Runtime)()
}

// npmVersion reads the version of the npm that an npx belongs to, which is much quicker than running it.
func npmVersion(npx string) string {
	target, _ := filepath.EvalSymlinks(npx)
	for _, path := range []string{"../package.json", "node_modules/npm/package.json"} {
		if m := readManifest(filepath.Join(filepath.Dir(target), path)); m.Name == "npm" {
			return m.Version
		}
	}
	return ""
}

func askVersion(launch evidence.Launch) (version, failure string) {
	stdout, stderr, exit, err := ask(launch)
	if err != nil {
		return "", err.Error()
	}
	text := strings.TrimSpace(stdout + stderr)
	if match := versionPattern.Regexp().FindString(text); match != "" && exit.Code == 0 {
		return match, ""
	}
	first, _, _ := strings.Cut(text, "\n")
	return "", cmp.Or(first, "--version ended with "+exit.String())
}

// ask runs a program that should print a line or two and end.
func ask(launch evidence.Launch) (stdout, stderr string, exit evidence.Exit, err error) {
	child, err := platform.Start(launch)
	if err != nil {
		return "", "", exit, err
	}
	defer child.Close(0)
	child.Stdin.Close()
	var texts [2][]byte
	var reading sync.WaitGroup
	for i, pipe := range []io.Reader{child.Stdout, child.Stderr} {
		reading.Go(func() { texts[i], _ = io.ReadAll(io.LimitReader(pipe, 4096)) })
	}
	ended := make(chan struct{})
	go func() {
		reading.Wait()
		<-child.Done()
		close(ended)
	}()
	select {
	case <-ended:
		return string(texts[0]), string(texts[1]), child.Exit(), nil
	case <-time.After(versionWait):
		return "", "", exit, errors.New("it did not answer " + launch.Argv[len(launch.Argv)-1])
	}
}

// manifest is the part of a package.json that the probes read.
type manifest struct {
	Name, Version string
	Engines       struct{ Node string }
	Bin           json.RawMessage

	Dependencies, OptionalDependencies, PeerDependencies, DevDependencies, Scripts map[string]string
}

// readManifest gives what it can: a member of the wrong type is left empty.
func readManifest(path string) (m manifest) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &m)
	return m
}

const (
	engineWarning lazy.Pattern = `EBADENGINE\s+required: \{ node: '([^']+)'`
	pythonRange   lazy.Pattern = `(?im)^(?:# )?requires-python\s*[:=]\s*["']?([^"'\r\n]+)`
)

// requirement finds the runtime version that the server's package, project or script asks for.
func requirement(s subject, program *evidence.Resolution, cache *evidence.Cache, stderr []string) *evidence.Requirement {
	entry := program.Path
	switch {
	case cache != nil && cache.Entry != "":
		entry = cache.Entry
	case s.Script() != "":
		entry = s.path(s.Script())
	case s.Role == launchers.RunsProject || s.Role == launchers.RunsFile:
		entry = filepath.Join(s.dir, "x")
	case s.Name != "":
		entry = ""
	}
	if target, err := filepath.EvalSymlinks(entry); err == nil {
		entry = target
	}
	switch runtime := stdio(s, program).Runtime; {
	case entry != "" && runtime == "node":
		path := nearest(filepath.Dir(entry), "package.json")
		if wanted := readManifest(path).Engines.Node; wanted != "" {
			return &evidence.Requirement{Runtime: runtime, Range: wanted, Source: path}
		}
	case entry != "" && runtime == "python":
		sources := []string{nearest(filepath.Dir(entry), "pyproject.toml")}
		if s.Script() != "" {
			sources = append([]string{entry}, sources...) // a script can carry its own metadata
		} else if s.Name == "" {
			name := strings.ReplaceAll(filepath.Base(entry), "-", "_")
			sources = glob(filepath.Dir(filepath.Dir(entry)), "lib/python*/site-packages/"+name+"-*.dist-info/METADATA")
		}
		for _, path := range sources {
			text, _ := os.ReadFile(path)
			if match := pythonRange.Regexp().FindSubmatch(text); match != nil {
				return &evidence.Requirement{Runtime: runtime, Range: string(match[1]), Source: path}
			}
		}
	}
	if match := engineWarning.Regexp().FindStringSubmatch(strings.Join(stderr, "\n")); match != nil {
		return &evidence.Requirement{Runtime: "node", Range: match[1], Source: "npm's warning"}
	}
	return nil
}
