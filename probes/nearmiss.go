package probes

import (
	"encoding/json"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/mistakes"
	"mcp-doctor/platform"
)

// maxListed bounds the names that are read in one folder, or in one search of a project.
const maxListed = 5000

// nearMisses finds, for each path of an entry that names nothing, the one thing on disk that it may have meant.
func (p *Prober) nearMisses(s subject, server evidence.Server, program *evidence.Resolution) (found []evidence.NearMiss) {
	note := func(miss evidence.NearMiss, meant string) {
		if meant != "" {
			miss.Found, miss.Respelt = meant, miss.Width > 1 || s.spells(miss.Path, meant)
			found = append(found, miss)
		}
	}
	if server.Cwd != "" && !isDir(s.dir) {
		note(evidence.NearMiss{Place: evidence.InCwd, Path: server.Cwd}, s.meant(s.dir))
		return found
	}
	if program.Fault == evidence.NotFound && filepath.Base(program.Name) == program.Name {
		note(evidence.NearMiss{Place: evidence.InWords, Width: 1, Path: program.Name}, p.meantProgram(program.Name))
	}
	for i, word := range s.Words {
		if _, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(word, "-") {
			word = value
		}
		isScript := i > 0 && i == s.Target && s.Script() != ""
		if !isScript && !strings.ContainsAny(word, `/\`) || exists(s.path(word)) || i > 0 && s.Role == launchers.RunsContainer {
			continue
		}
		whole, width := s.rejoined(word, s.Words[i+1:])
		if width == 1 {
			whole = s.meant(word)
		}
		if whole == "" && isScript {
			whole = meantScript(s.path(word))
		}
		note(evidence.NearMiss{Place: evidence.InWords, Word: i, Width: width, Path: word}, whole)
	}
	for _, pair := range server.Env {
		name, _ := environ.Split(pair)
		if value := s.env.Get(name); strings.ContainsAny(value, `/\`) && !exists(s.path(value)) {
			note(evidence.NearMiss{Place: evidence.InEnv, Variable: name, Path: value}, s.meant(value))
		}
	}
	return found
}

// rejoined puts together a path that was split at its spaces. width counts its words, and is 1 if it was not.
func (s subject) rejoined(first string, rest []string) (path string, width int) {
	for n := len(rest); n > 0; n-- {
		if path := s.path(first + " " + strings.Join(rest[:n], " ")); exists(path) {
			return path, n + 1
		}
	}
	return "", 1
}

// meantProgram knows launchers and MCP servers only, since starting any other program on a hunch could do harm.
func (p *Prober) meantProgram(typed string) string {
	isLauncher := func(name string) bool { return launchers.Parse([]string{name}).Name != "" }
	if isLauncher(typed) && typed == strings.ToLower(typed) {
		return ""
	}
	var names []string
	for _, folder := range p.Terminal.Path() {
		for _, name := range list(folder) {
			if name = launchers.Program(name); isLauncher(name) || strings.Contains(name, "mcp") {
				names = append(names, name)
			}
		}
	}
	meant := mistakes.Nearest(typed, names)
	if _, err := platform.LookPath(meant, p.Terminal.Vars, p.Dir); meant == "" || err != nil {
		return ""
	}
	return meant
}

// plainPath reads a path as each system and program would spell it. It is empty for a URL of anything but a file.
func plainPath(typed string) string {
	slashed := strings.ReplaceAll(typed, `\`, "/")
	if address, err := url.Parse(slashed); err == nil && address.Scheme == "file" {
		slashed = address.Path
	} else if strings.Contains(slashed, "://") {
		return ""
	} else if decoded, err := url.PathUnescape(slashed); err == nil {
		slashed = decoded
	}
	if runtime.GOOS == "windows" { // as Git Bash, WSL and file URLs write a drive
		slashed = regexp.MustCompile(`^(?:/mnt)?/([A-Za-z]):?/`).ReplaceAllString(slashed, "$1:/")
	}
	return slashed
}

// spells reports whether a typed path is the found one but for its form, letter case or leading slash.
func (s subject) spells(typed, found string) bool {
	plain := plainPath(typed)
	return slices.ContainsFunc([]string{plain, s.path(plain), "/" + plain}, func(reading string) bool {
		return strings.EqualFold(norm.NFC.String(filepath.Clean(reading)), norm.NFC.String(found))
	})
}

// meant allows a slip in any of a path's names.
func (s subject) meant(typed string) string {
	slashed := plainPath(typed)
	if slashed == "" {
		return ""
	}
	readings := []string{s.path(slashed)}
	if !filepath.IsAbs(slashed) && strings.Count(slashed, "/") > 1 {
		readings = append(readings, "/"+strings.TrimLeft(slashed, "~."), filepath.Join(s.env.Home(), slashed))
	}
	// Instructions show their author's home folder, or a stand-in for the reader's.
	if home := regexp.MustCompile(`^(?:[A-Za-z]:)?/(?:Users|home)/[^/]+/`).FindString(slashed); home != "" && !isDir(home) {
		readings = append(readings, filepath.Join(s.env.Home(), slashed[len(home):]))
	}
	for _, reading := range readings {
		if found := resembling(filepath.Clean(reading)); len(found) == 1 {
			return found[0]
		}
	}
	return ""
}

// resembling lists what exists under a path, or else under names that resemble its own.
func resembling(path string) (found []string) {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if exists(path) {
		return []string{path}
	} else if parent == path {
		return nil
	}
	for _, folder := range resembling(parent) {
		if exists(filepath.Join(folder, name)) {
			found = append(found, filepath.Join(folder, name))
			continue
		}
		for _, other := range list(folder) {
			if mistakes.Near(name, other) || usualName(name) == usualName(other) || missesExtension(name, other) {
				found = append(found, filepath.Join(folder, other))
			}
		}
	}
	return found
}

// missesExtension reports a script's name without its extension, or with it twice, as an editor that hides it leaves one.
func missesExtension(typed, name string) bool {
	return slices.ContainsFunc([]string{".py", ".js", ".mjs", ".jar"}, func(extension string) bool {
		return typed+extension == name || typed == name+extension && strings.HasSuffix(name, extension)
	})
}

// usualName is the same for the names that different tools give to one thing.
func usualName(name string) string {
	switch name {
	case "build", "out":
		return "dist"
	case "Scripts":
		return "bin"
	case "python3", "python.exe":
		return "python"
	}
	name = strings.TrimSuffix(strings.TrimSuffix(name, "-main"), "-master") // a download from GitHub
	return strings.NewReplacer(".mjs", ".js", ".cjs", ".js").Replace(name)
}

// meantScript looks in the project that should hold a script: at what its manifest starts, or for the same name.
func meantScript(path string) string {
	manifest := nearest(filepath.Dir(path), "package.json", "pyproject.toml", "requirements.txt")
	project := filepath.Dir(manifest)
	below, _ := filepath.Rel(project, path)
	if manifest == "" || strings.Count(filepath.ToSlash(below), "/") > 2 {
		return ""
	}
	var sameName []string
	listed := 0
	_ = filepath.WalkDir(project, func(other string, entry fs.DirEntry, err error) error {
		listed++
		switch {
		case err != nil || listed > maxListed:
			return fs.SkipAll
		case entry.IsDir() && other != project && (strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"node_modules", "venv", "test", "tests"}, entry.Name())):
			return fs.SkipDir
		case entry.Name() == filepath.Base(path):
			sameName = append(sameName, other)
		}
		return nil
	})
	started := startedBy(manifest)
	switch {
	case started != "" && filepath.Ext(path) != ".py" && (len(sameName) == 0 || slices.Contains(sameName, started)):
		return started
	// Sources are no stand-in for a build that has yet to be made, and a sibling project is another server.
	case len(sameName) == 1 && listed <= maxListed && usualName(filepath.Base(filepath.Dir(path))) != "dist" && nearest(filepath.Dir(sameName[0]), filepath.Base(manifest)) == manifest:
		return sameName[0]
	case len(sameName) == 1 && strings.HasPrefix(sameName[0], filepath.Dir(path)+string(filepath.Separator)):
		return sameName[0]
	}
	return ""
}

// startedBy is the file that a package.json names as its program, if that exists.
func startedBy(manifest string) string {
	var fields struct {
		Main string
		Bin  json.RawMessage
	}
	data, _ := os.ReadFile(manifest)
	_ = json.Unmarshal(data, &fields)
	file, named := fields.Main, map[string]string{}
	if json.Unmarshal(fields.Bin, &file) != nil && json.Unmarshal(fields.Bin, &named) == nil && len(named) == 1 {
		file = slices.Collect(maps.Values(named))[0]
	}
	if path := filepath.Join(filepath.Dir(manifest), file); exists(path) && !isDir(path) {
		return path
	}
	return ""
}

func list(folder string) []string {
	if !isDir(folder) { // opening a pipe would block
		return nil
	}
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxListed)
	return names
}
