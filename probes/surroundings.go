package probes

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
	"mcp-doctor/platform"
)

// folders lists where else the server might expect to be started: its own project, the config's, and the terminal's.
func (p *Prober) folders(s subject, program *evidence.Resolution, configDir string) []string {
	var folders []string
	add := func(folder string) {
		if folder != "" && folder != s.dir && isDir(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	own := s.Script()
	if s.Name == "" && filepath.IsAbs(program.Name) {
		own = program.Name
	}
	if own != "" && exists(s.path(own)) {
		if marker := nearest(filepath.Dir(s.path(own)), "package.json", "pyproject.toml"); marker != "" {
			add(filepath.Dir(marker))
		}
		add(filepath.Dir(s.path(own)))
	}
	add(p.Dir)
	if configDir != "" && strings.HasPrefix(filepath.Base(configDir), ".") { // .vscode, .roo and the like stand in their project
		configDir = filepath.Dir(configDir)
	}
	add(configDir)
	return folders
}

// missingPaths finds the script, and arguments that are plainly paths, when they name nothing.
func missingPaths(s subject, folders []string) []evidence.MissingPath {
	if s.Role == launchers.RunsContainer { // its paths are inside the container
		return nil
	}
	var missing []evidence.MissingPath
	for i, word := range s.Words {
		isScript := i == s.Target && s.Script() != ""
		isPath := filepath.IsAbs(word) || slices.ContainsFunc([]string{"./", "../", "~/", `.\`, `~\`}, func(start string) bool { return strings.HasPrefix(word, start) })
		if i > 0 && s.Words[i-1] == "--directory" && s.Runtime == "python" && i < s.Target { // s.dir is that folder already
			isPath = !isDir(s.dir)
		}
		if i == 0 || s.Wrapped() && strings.ContainsAny(word, "$`%*") || !isScript && !isPath || exists(within(s.dir, word)) || isScript && s.Runtime == "node" && exists(within(s.dir, word)+".js") {
			continue
		}
		path := evidence.MissingPath{Word: i, Path: word}
		if expanded := s.path(word); exists(expanded) {
			if s.Wrapped() { // a shell may expand it
				continue
			}
			path.Found = expanded
		}
		for _, folder := range folders {
			if path.Found == "" && exists(within(folder, word)) {
				path.Found, path.From = within(folder, word), folder
			}
		}
		missing = append(missing, path)
	}
	return missing
}

// project finds the manifest that a launcher reads from its folder although the server is not part of it.
func project(s subject) string {
	if s.Runtime != "node" {
		return nearest(s.dir, s.ProjectFiles...)
	}
	for _, name := range s.ProjectFiles {
		if path := filepath.Join(within(s.dir, s.npmProject()), name); exists(path) && path != s.path("~/.npmrc") {
			return path
		}
	}
	return ""
}

// placeholders names what in an entry still holds an example value, and its variables that are empty.
func placeholders(server evidence.Server, launch evidence.Launch) (examples, blank []string) {
	env := environ.Env{Vars: launch.Env}
	for _, pair := range server.Env {
		name, _ := environ.Split(pair)
		if value, set := env.Lookup(name); isExample(value) {
			examples = append(examples, name)
		} else if set && value == "" {
			blank = append(blank, name)
		}
	}
	for _, pair := range launch.Headers {
		if name, value := environ.Split(pair); redact.Placeholder(strings.TrimPrefix(value, "Bearer ")) {
			examples = append(examples, "the header "+name)
		}
	}
	for i, word := range launch.Argv {
		if _, value, joined := strings.Cut(word, "="); isExample(word) || joined && redact.Placeholder(value) {
			name := "argument " + strconv.Itoa(i)
			if option, _, _ := strings.Cut(word, "="); joined && strings.HasPrefix(option, "--") {
				name = option
			} else if i > 1 && strings.HasPrefix(launch.Argv[i-1], "--") && !strings.Contains(launch.Argv[i-1], "=") {
				name = "the argument after " + launch.Argv[i-1]
			}
			examples = append(examples, name)
		}
	}
	if holdsExample(launch.URL) {
		examples = append(examples, "the URL")
	}
	if i := slices.Index(examples, "argument 0"); i >= 0 {
		examples[i] = "the command"
	}
	return examples, blank
}

// innerExample is sample text within a URL, a header or JSON. It is stricter than for a whole value, since a path may hold any word.
const innerExample lazy.Pattern = `(?i)(?:^|[\s:="\[<]|//)your[-_](?:[a-z]+[-_])*(?:api[-_]?key|key|token|password|secret|(?:sub)?domain|instance|company)\b|[a-z][-_]\*{3,}"|[\s:=]<[a-z_ -]*(?:key|token|password)>`

func holdsExample(value string) bool {
	return (strings.Contains(strings.ToLower(value), "your") || strings.ContainsAny(value, "*<")) && innerExample.Matches(value)
}

func isExample(value string) bool { return redact.Placeholder(value) || holdsExample(value) }

const portNumber lazy.Pattern = `\b\d{4,5}\b`

// maxNumbers is more than a script of one's own holds. A bundle holds every number.
const maxNumbers = 50

// port finds the port that a server could not take. Not every runtime gives the number, so then every number in
// the command line, entry and script is a candidate, and the one that somebody listens on wins.
func port(s subject, server evidence.Server, c complaint.Complaint) *evidence.Port {
	if c.Survived && (c.Optional || c.Line == "") || c.OfNetwork() {
		return nil
	}
	found := &evidence.Port{Error: c.Line}
	candidates := []string{c.Subject}
	if !c.Is(complaint.PortTaken) {
		candidates = portNumber.Regexp().FindAllString(c.Message, 4)
	} else if found.Number, _ = strconv.Atoi(c.Subject); found.Number == 0 {
		candidates = portNumber.Regexp().FindAllString(strings.Join(slices.Concat(s.Words, server.Env), " "), maxNumbers)
		source, _ := os.ReadFile(s.path(s.Script()))
		if numbers := portNumber.Regexp().FindAllString(string(source), maxNumbers); len(numbers) < maxNumbers {
			candidates = append(candidates, numbers...)
		}
		candidates = append(candidates, "8080", "8000", "3000")
	}
	for _, candidate := range candidates {
		number, _ := strconv.Atoi(candidate)
		if holder := platform.PortHolder(number); holder != nil {
			found.Number, found.Holder, found.SameServer = number, holder, s.runs(*holder)
			break
		}
	}
	// In words that we do not know, the number counts only if another copy of the server holds it.
	if !c.Is(complaint.PortTaken) && !found.SameServer {
		return nil
	}
	return found
}

// runs reports whether a process is a copy of this server, by its script, package or program.
func (s subject) runs(process evidence.Process) bool {
	command := filepath.ToSlash(process.Command) + " "
	switch {
	case s.Script() != "":
		return filepath.IsAbs(s.Script()) && strings.Contains(command, filepath.ToSlash(s.Script())+" ")
	case s.Store == launchers.NpxStore:
		folder := npxFolder(s, s.npmCache())
		return folder != "" && strings.Contains(command, filepath.ToSlash(folder))
	case s.Package() != "":
		return strings.Contains(command, "bin/"+filepath.Base(s.Package())+" ")
	}
	return s.Name == "" && strings.HasSuffix(command, filepath.ToSlash(strings.Join(s.Words, " "))+" ")
}

func leftovers(s subject) []evidence.Process {
	return slices.DeleteFunc(platform.Orphans(), func(process evidence.Process) bool { return !s.runs(process) })
}

// ProjectRoot is the checkout or project that holds a folder, or else the folder itself. It is empty for the home
// folder and those above it.
func ProjectRoot(dir, home string) string {
	holdsHome := func(folder string) bool {
		relative, err := filepath.Rel(folder, home)
		return err == nil && filepath.IsLocal(relative)
	}
	for _, marker := range []string{nearest(dir, ".git"), nearest(dir, "package.json", "pyproject.toml"), filepath.Join(dir, "x")} {
		if marker != "" && !holdsHome(filepath.Dir(marker)) {
			return filepath.Dir(marker)
		}
	}
	return ""
}
