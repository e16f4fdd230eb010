package probes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
	"mcp-doctor/platform"
)

const (
	maxEnvFileSize = 1 << 20
	// maxFolderNames bounds the listing of a folder such as /tmp. Its .env is read in any case.
	maxFolderNames = 2000
)

// LearnEnvFiles teaches secrets the values of the .env files that a launch could read, since errors echo them.
func LearnEnvFiles(secrets *redact.Redactor, launch evidence.Launch) {
	if len(launch.Argv) == 0 {
		return
	}
	for _, path := range envFiles(launch) {
		// A password manager can serve the file through a pipe, where reading would block or use it up.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxEnvFileSize {
			continue
		}
		if data, err := os.ReadFile(path); err == nil {
			secrets.LearnEnvFile(charset.Decode(data))
		}
	}
}

// envFiles goes by the paths that a launch names rather than by its launcher, so that it also serves for unknown ones.
// Some of the files that it lists do not exist.
func envFiles(launch evidence.Launch) []string {
	env := environ.Env{Vars: launch.Env}
	run := launchers.Parse(launch.Argv)
	search := envFileSearch{home: env.Home(), folders: []string{cmp.Or(launch.Dir, ".")}}
	search.add(run.Dir, false)
	if program, err := platform.LookPath(run.Words[0], launch.Env, launch.Dir); err == nil {
		search.add(program, false)
	}
	previous := ""
	for _, word := range slices.Concat(run.Env, shellWords(launch.Argv[1:])) {
		if name, value, joined := strings.Cut(word, "="); joined {
			search.add(value, namesEnvFile(name))
		}
		search.add(word, namesEnvFile(previous))
		previous = word
	}
	for _, pair := range launch.Env {
		if name, value := environ.Split(pair); namesEnvFile(name) || name == "PYTHONPATH" {
			for _, path := range filepath.SplitList(value) {
				search.add(path, true)
			}
		}
	}
	for _, folder := range search.folders {
		search.files = append(search.files, envFilesAround(folder)...)
	}
	slices.Sort(search.files)
	return slices.Compact(search.files)
}

// shellWords adds the words of each argument that may be a command line of its own.
func shellWords(args []string) (words []string) {
	for _, arg := range args {
		words = append(words, arg)
		if strings.Contains(arg, " ") {
			words = append(words, slices.Concat(launchers.Readings(arg)...)...)
		}
	}
	return words
}

type envFileSearch struct {
	home           string
	folders, files []string
}

// add notes the folder that a word names or lies in, from any folder that the server may have moved to.
func (s *envFileSearch) add(word string, isEnvFile bool) {
	if word == "" {
		return
	}
	word = strings.NewReplacer("$HOME/", "~/", "${HOME}/", "~/").Replace(word)
	for _, from := range s.folders {
		path := platform.Absolute(word, from, s.home)
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		folders := []string{path}
		if !info.IsDir() {
			target, _ := filepath.EvalSymlinks(path)
			folders = []string{filepath.Dir(path), filepath.Dir(cmp.Or(target, path))}
			if isEnvFile || isEnvFileName(info.Name()) {
				s.files = append(s.files, path)
			}
		}
		for _, folder := range folders {
			if !slices.Contains(s.folders, folder) {
				s.folders = append(s.folders, folder)
			}
		}
		return
	}
}

// namesEnvFile reports whether a flag, variable or shell command is followed by a file of variables.
func namesEnvFile(name string) bool {
	name = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	return name == "source" || name == "." || name == "env" ||
		strings.Contains(name, "envfile") || strings.Contains(name, "envpath") || strings.Contains(name, "dotenv")
}

func isEnvFileName(name string) bool {
	extension := filepath.Ext(name)
	isSample := slices.Contains([]string{".example", ".sample", ".template", ".dist"}, extension)
	return (strings.HasPrefix(name, ".env") || extension == ".env") && !isSample
}

// envFilesAround lists every variant in a folder and in its project's root, and the plain .env of each folder
// above, as far as python-dotenv looks.
func envFilesAround(folder string) (files []string) {
	folder, _ = filepath.Abs(folder)
	listed := []string{folder}
	if marker := nearest(folder, "package.json", "pyproject.toml", ".git"); marker != "" {
		listed = append(listed, filepath.Dir(marker))
	}
	for _, each := range slices.Compact(listed) {
		if open, err := os.Open(each); err == nil {
			names, _ := open.Readdirnames(maxFolderNames)
			_ = open.Close()
			for _, name := range names {
				if isEnvFileName(name) {
					files = append(files, filepath.Join(each, name))
				}
			}
		}
	}
	for previous := ""; folder != previous; previous, folder = folder, filepath.Dir(folder) {
		files = append(files, filepath.Join(folder, ".env"))
	}
	return files
}
