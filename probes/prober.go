// Package probes gathers facts about a launch and the machine. It changes nothing and judges nothing.
package probes

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
)

// Prober probes from one terminal. It is safe for concurrent use.
type Prober struct {
	// Terminal and Dir are the doctor's own variables and folder.
	Terminal environ.Env
	Dir      string
	// StartsNothing leaves out the versions that only running a program could give.
	StartsNothing bool
	// SharesEnv lets trials have the real values of all the terminal's variables.
	SharesEnv bool

	versions sync.Map // string to func() evidence.Runtime
}

// subject is a launch as its launcher sees it, once any wrapper has set variables and changed folder.
type subject struct {
	launchers.Invocation
	env environ.Env
	dir string
}

func subjectOf(launch evidence.Launch) subject {
	inv := launchers.Parse(launch.Argv)
	s := subject{inv, environ.Env{OS: runtime.GOOS, Vars: launch.Env}, launch.Dir}
	for _, pair := range inv.Env {
		s.env = s.env.With(os.Expand(pair, s.env.Get))
	}
	if inv.Dir != "" {
		s.dir = s.path(inv.Dir)
	}
	if option, ok := inv.Option("--directory"); ok && inv.Runtime == "python" {
		s.dir = s.path(option.Value)
	}
	return s
}

func (s subject) path(name string) string { return platform.Absolute(name, s.dir, s.env.Home()) }

func within(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nearest finds the first of the names in dir or the closest folder above it.
func nearest(dir string, names ...string) string {
	for {
		for _, name := range names {
			if path := filepath.Join(dir, name); exists(path) {
				return path
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// glob matches a pattern below a folder whose own name may hold pattern characters.
func glob(root, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(root), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(root, match)
	}
	return matches
}

// Depth is how much a caller needs to know.
type Depth int

const (
	// Quick costs no more than a few file look-ups.
	Quick Depth = iota
	// Full also runs the runtimes for their versions and compares the launcher's cache.
	Full
)

// Facts probes a launch. The trace decides which of the probes for failures are worth running.
// configDir is the folder of the config file, or "".
func (p *Prober) Facts(server evidence.Server, launch evidence.Launch, trace evidence.Trace, configDir string, depth Depth) evidence.Facts {
	var facts evidence.Facts
	facts.Placeholders, facts.Blank = placeholders(server, launch)
	if launch.Transport != evidence.Stdio || len(launch.Argv) == 0 {
		return facts
	}
	s := subjectOf(launch)
	facts.DirMissing = !isDir(launch.Dir)
	facts.Command = p.resolve(launch.Argv[0], launch.Env, launch.Dir)
	if s.Wrapped() {
		facts.Inner = p.resolve(s.Words[0], s.env.Vars, s.dir)
	}
	program := cmp.Or(facts.Inner, facts.Command)
	facts.Stdio = stdio(s, program)
	for _, name := range readmeExamples(s, server, program) {
		if !slices.Contains(facts.Placeholders, name) {
			facts.Placeholders = append(facts.Placeholders, name)
		}
	}
	facts.Misnamed = misnamed(s, server, program, trace)
	said := complaint.OfTrace(trace).Complaint
	if trace.End == evidence.EndReady && said.Kind == complaint.Unknown && len(trace.Calls) == 1 && trace.Calls[0].Method != "" && trace.Calls[0].Error != nil {
		said = complaint.OfTrace(trace.AtCall(trace.Calls[0])).Complaint // a list that has failed
	}
	if depth == Quick && trace.End == evidence.EndReady && (said.OfNetwork() || said.Is(complaint.NoFile)) {
		facts.Checked = p.check(s, server, said, nil)
	}
	if s.Store == launchers.NpxStore && (s.Tarball() != "" || depth == Full && trace.End != evidence.EndReady) {
		facts.Packaging = packaging(s)
	}
	if depth == Quick {
		return facts
	}

	var work sync.WaitGroup
	work.Go(func() { facts.Runtimes = p.runtimes(s, program) })
	facts.Cache = cache(s, trace)
	facts.Checked = p.check(s, server, said, facts.Cache)
	facts.Leftovers = leftovers(s)
	if trace.End != evidence.EndReady {
		facts.Folders = p.folders(s, program, configDir)
		facts.Paths = missingPaths(s, facts.Folders)
		facts.Leads, facts.Copies = leads(s, facts.Folders, trace), copies(s, program, facts.Packaging)
		facts.NearMisses = p.nearMisses(s, server, program)
		facts.Project = project(s)
		facts.Needs = requirement(s, program, facts.Cache, trace.Stderr)
		facts.Withheld, facts.TerminalPath = p.withheld(launch)
		facts.Port = port(s, server, said)
		facts.CRLFScript = crlfShellScript(s, program)
		if trace.Exit != nil && s.Store == launchers.NpxStore {
			facts.FailedScript = failedScript(s, trace)
		}
		if trace.Exit != nil && trace.Exit.Code == 0 && facts.Stdio.Runtime == "node" && !s.Installs() {
			facts.MainCheck = mainCheck(s, program)
		}
		if trace.End == evidence.EndExited {
			facts.Others = p.otherRuntimes(s, facts.Stdio.Runtime)
		}
	}
	work.Wait()
	return facts
}

func cache(s subject, trace evidence.Trace) *evidence.Cache {
	switch s.Store {
	case launchers.NpxStore:
		return npxCache(s)
	case launchers.UvStore:
		return uvCache(s, trace.Stderr)
	case launchers.BunStore:
		return bunCache(s, trace.Stderr)
	}
	return nil
}

// Host describes the machine and the doctor's ancestors.
func Host() evidence.Host {
	host := evidence.Host{OS: runtime.GOOS, Arch: runtime.GOARCH, Parents: platform.Parents()}
	platform.Describe(&host)
	for i, parent := range host.Parents {
		host.Parents[i].Role = role(parent)
	}
	return host
}

// role recognises shells and clients.
func role(process evidence.Process) string {
	name := strings.TrimPrefix(launchers.Program(process.Name), "-")
	if slices.Contains(strings.Fields("sh bash zsh fish dash ash ksh tcsh csh nu cmd powershell pwsh"), name) {
		return "shell"
	}
	if client := clients.OfProcess(process.Name, process.Command); client != nil {
		return client.Client
	}
	return ""
}

// stdio notes the runtime and whatever on the command line bears on buffering.
func stdio(s subject, program *evidence.Resolution) *evidence.StdioFacts {
	facts := &evidence.StdioFacts{Runtime: s.Runtime}
	if facts.Runtime == "" {
		name := program.Name
		if count := len(program.Interpreters); count > 0 {
			name = program.Interpreters[count-1].Name
		}
		name = strings.TrimRight(launchers.Program(name), "0123456789.")
		if slices.Contains([]string{"node", "python", "bun", "deno", "ruby", "perl", "php", "java"}, name) {
			facts.Runtime = name
		}
	}
	facts.Buffers = slices.Contains([]string{"python", "ruby", "perl"}, facts.Runtime)
	if facts.Runtime != "python" {
		return facts
	}
	ignoresEnv := s.Has(s.IsolatingOptions...)
	if ignoresEnv {
		facts.Flags = append(facts.Flags, "ignores PYTHON* variables")
	}
	if s.Has(s.UnbufferedOption) {
		facts.Flags, facts.Buffers = append(facts.Flags, "-u"), false
	}
	if s.env.Get("PYTHONUNBUFFERED") != "" {
		facts.Flags, facts.Buffers = append(facts.Flags, "PYTHONUNBUFFERED"), facts.Buffers && ignoresEnv
	}
	return facts
}
