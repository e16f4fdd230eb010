package probes

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/mistakes"
	"mcp-doctor/internal/redact"
)

// packageOf is the folder of the server's package or project, however it is started, or is empty.
func packageOf(s subject, program *evidence.Resolution) string {
	file := program.Path
	switch {
	case s.Store == launchers.NpxStore:
		return filepath.Join(npxFolder(s, s.npmCache()), "node_modules", s.Package())
	case s.Script() != "":
		file = s.path(s.Script())
	case s.Name != "" || len(program.Interpreters) == 0:
		return ""
	}
	target, err := filepath.EvalSymlinks(file)
	manifest := nearest(filepath.Dir(target), "package.json", "pyproject.toml")
	if err != nil || manifest == "" {
		return ""
	}
	return filepath.Dir(manifest)
}

func readmeOf(folder string) string {
	if !filepath.IsAbs(folder) {
		return ""
	}
	return smallFile(filepath.Join(folder, "README.md"))
}

// These bound the reading of a package's own code.
const maxVisited, maxCode = 2000, 8 << 20

const sourceFile lazy.Pattern = `\.(?:[cm]?[jt]s|py)$`

// codeOf is empty unless all of it could be read, since only then does a name's absence show anything.
func codeOf(folder string) string {
	var code strings.Builder
	visited := 0
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		visited++
		switch {
		case err != nil || visited > maxVisited || code.Len() > maxCode:
			return cmp.Or(err, fs.ErrInvalid)
		case entry.IsDir() && path != folder && (entry.Name() == "node_modules" || entry.Name() == "venv" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case sourceFile.Matches(entry.Name()):
			text := smallFile(path)
			if info, err := entry.Info(); err != nil || text == "" && info.Size() > 0 {
				return fs.ErrInvalid
			}
			code.WriteString(text + "\n")
		}
		return nil
	})
	if err != nil {
		return ""
	}
	return code.String()
}

// namesLike lists the names in capitals that start as this one does.
func namesLike(name, text string) (names []string) {
	isPart := func(r rune) bool { return r == '_' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' }
	start := name[:min(len(name), 3)]
	for at := strings.Index(text, start); at >= 0; at = strings.Index(text, start) {
		end := strings.IndexFunc(text[at:], func(r rune) bool { return !isPart(r) })
		if end < 0 {
			break
		}
		if found := text[at : at+end]; (at == 0 || !isPart(rune(text[at-1]))) && !slices.Contains(names, found) {
			names = append(names, found)
		}
		text = text[at+max(end, len(start)):]
	}
	return names
}

// misnamed looks further for a server that has failed. One that works may leave a variable to a library.
func misnamed(s subject, server evidence.Server, program *evidence.Resolution, trace evidence.Trace) *evidence.Misnamed {
	var folder, readme, code string
	for _, pair := range server.Env {
		given, _ := environ.Split(pair)
		if len(given) < 3 || given != strings.ToUpper(given) || redact.BearsOnLaunch(given) {
			continue
		}
		folder = cmp.Or(folder, packageOf(s, program))
		if readme == "" {
			readme = readmeOf(folder)
		}
		if !filepath.IsAbs(folder) || slices.Contains(namesLike(given, readme), given) {
			continue
		}
		if code == "" {
			code = codeOf(folder)
		}
		read := namesLike(given, code)
		if code == "" || slices.Contains(read, given) {
			continue
		}
		// A name in the code may be a constant, so the README or a look that was seen has to show it as a variable.
		known := slices.Concat(cmp.Or(trace.Observed, &evidence.Observed{}).Unset, namesLike(given, readme))
		read = slices.DeleteFunc(read, func(name string) bool { return s.env.Has(name) || !slices.Contains(known, name) })
		at := slices.IndexFunc(read, func(name string) bool { return mistakes.Near(given, name) })
		if at < 0 && trace.End != evidence.EndReady {
			at = slices.IndexFunc(read, func(name string) bool { return meansTheSame(given, name) })
		}
		if at >= 0 {
			return &evidence.Misnamed{Given: given, Read: read[at]}
		}
	}
	return nil
}

// meansTheSame reports whether two names start alike and end in words for one sort of thing, as NOTES_KEY and NOTES_API_TOKEN do.
func meansTheSame(a, b string) bool {
	first := func(name string) string { return strings.Split(name, "_")[0] }
	last := func(name string) string { return " " + name[strings.LastIndexByte(name, '_')+1:] + " " }
	return first(a) == first(b) && slices.ContainsFunc([]string{" KEY APIKEY TOKEN PAT ", " PATH ROOT DIR FOLDER ", " URL URI HOST ENDPOINT ", " USER USERNAME ", " PASS PASSWORD "},
		func(sort string) bool { return strings.Contains(sort, last(a)) && strings.Contains(sort, last(b)) })
}
