package clients

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
)

// Machine is what a launch depends on besides the config. Its system need not be the one that we run on.
type Machine struct {
	// Env and Dir are the terminal's.
	Env environ.Env
	Dir string
	// DesktopPath is the PATH of an app that was not started from a terminal.
	DesktopPath []string
	// Login gives the variables of a new login, or none if they are not known. It may be nil.
	Login func() []string
	// Resolve gives a path without its links. It may be nil.
	Resolve func(path string) string
	// ReadFile and Glob look at the machine's files. Without them it has none.
	ReadFile func(path string) ([]byte, error)
	Glob     func(pattern string) []string

	// unapproved means that the server starts although nobody has agreed to run anything from the current folder.
	unapproved bool
	// config is the file being read, which may hold settings too. A trial changes it in memory alone.
	configPath string
	config     *document.Document
	// parsed holds the files of settings and state by path, since every entry asks for the same ones.
	parsed *sync.Map
}

// Remembering returns a machine that parses each file of settings once.
func (m Machine) Remembering() Machine {
	m.parsed = &sync.Map{}
	return m
}

func (m Machine) windows() bool { return m.Env.OS == "windows" }

func (m Machine) login() environ.Env {
	if m.Login == nil {
		return environ.Env{OS: m.Env.OS}
	}
	return environ.Env{OS: m.Env.OS, Vars: m.Login()}
}

func (m Machine) resolved(file string) string {
	if m.Resolve == nil || file == "" {
		return file
	}
	return m.Resolve(file)
}

// physical has the current folder as a process sees it, which is how clients file their projects.
func (m Machine) physical() Machine {
	if folder := m.resolved(m.Dir); folder != m.Dir {
		m.Dir, m.Env = folder, m.Env.With(m.byOS("HOME=", "HOME=", "USERPROFILE=")+m.resolved(m.Env.Home()))
	}
	return m
}

func (m Machine) read(file string) ([]byte, error) {
	if m.ReadFile == nil {
		return nil, fs.ErrNotExist
	}
	return m.ReadFile(file)
}

// glob matches a pattern inside a folder whose own name is taken literally.
func (m Machine) glob(folder, pattern string) []string {
	if m.Glob == nil || folder == "" {
		return nil
	}
	return m.Glob(m.join(literally(folder), pattern))
}

func (m Machine) exists(file string) bool { return m.Glob != nil && len(m.Glob(literally(file))) > 0 }

// literally escapes a name for a pattern, without the backslash that Windows would take for a separator.
func literally(name string) string {
	for _, special := range []string{"[", "*", "?"} {
		name = strings.ReplaceAll(name, special, "["+special+"]")
	}
	return name
}

// join appends a path with forward slashes. A base that is unknown gives "".
func (m Machine) join(base, rest string) string {
	switch {
	case base == "":
		return ""
	case m.windows():
		return strings.TrimRight(base, `\/`) + `\` + strings.ReplaceAll(path.Clean(rest), "/", `\`)
	}
	return path.Join(base, rest)
}

// within makes a path absolute.
func (m Machine) within(base, name string) string {
	rooted := strings.HasPrefix(name, "/") || m.windows() && (strings.HasPrefix(name, `\`) || len(name) > 1 && name[1] == ':')
	switch {
	case rooted || base == "":
		return name
	case name == "." || name == "":
		return base
	}
	return m.join(base, name)
}

// split gives a path's folder, which is "" at the top, and its last name.
func (m Machine) split(file string) (folder, name string) {
	separators := "/"
	if m.windows() {
		separators = `/\`
	}
	file = strings.TrimRight(file, separators)
	i := strings.LastIndexAny(file, separators)
	if i == 0 || i == 2 && m.windows() && file[1] == ':' {
		return file[:i+1], file[i+1:]
	}
	return file[:max(i, 0)], file[i+1:]
}

func (m Machine) parent(file string) string {
	folder, _ := m.split(file)
	return folder
}

func (m Machine) same(a, b string) bool {
	if m.windows() {
		return strings.EqualFold(slashed(a), slashed(b))
	}
	return path.Clean(a) == path.Clean(b) || m.Env.OS == "darwin" && strings.EqualFold(path.Clean(a), path.Clean(b))
}

// holds reports whether a path is the folder or lies below it.
func (m Machine) holds(folder, file string) bool {
	for ; file != "" && folder != ""; file = m.parent(file) {
		if m.same(folder, file) {
			return true
		}
	}
	return false
}

// which gives the file that a bare command names in the first of the folders that has it, or "".
func (m Machine) which(command string, folders []string) string {
	endings := []string{""}
	if m.windows() && !slices.Contains([]string{".exe", ".cmd", ".bat"}, strings.ToLower(path.Ext(command))) {
		endings = []string{".exe", ".cmd", ".bat"}
	}
	for _, folder := range folders {
		for _, ending := range endings {
			if file := m.join(folder, command+ending); m.exists(file) {
				return file
			}
		}
	}
	return ""
}

func (m Machine) finds(command string, folders []string) bool { return m.which(command, folders) != "" }

func slashed(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

func endsWith(file, ending string) bool {
	return strings.HasSuffix(strings.ToLower("/"+slashed(file)), strings.ToLower("/"+ending))
}

func (m Machine) home(rest string) string { return m.join(m.Env.Home(), rest) }

// setting is the path in a variable, or else the fallback.
func (m Machine) setting(name, fallback string) string {
	if value := m.Env.Get(name); value != "" {
		return m.within(m.Dir, value)
	}
	return fallback
}

func (m Machine) xdgConfig(rest string) string {
	return m.join(m.setting("XDG_CONFIG_HOME", m.home(".config")), rest)
}

// appData is where a desktop app keeps its settings.
func (m Machine) appData(rest string) string {
	switch m.Env.OS {
	case "windows":
		return m.join(m.setting("APPDATA", m.home("AppData/Roaming")), rest)
	case "darwin":
		return m.home("Library/Application Support/" + rest)
	}
	return m.xdgConfig(rest)
}

func (m Machine) localAppData(rest string) string {
	return m.join(m.setting("LOCALAPPDATA", m.home("AppData/Local")), rest)
}

func (m Machine) programData(rest string) string {
	return m.join(cmp.Or(m.Env.Get("ProgramData"), `C:\ProgramData`), rest)
}

func (m Machine) byOS(linux, darwin, windows string) string {
	switch m.Env.OS {
	case "windows":
		return windows
	case "darwin":
		return darwin
	}
	return linux
}

// upwards are the current folder and those above it, as far as the home folder.
func (m Machine) upwards() (folders []string) {
	for folder := m.Dir; folder != ""; folder = m.parent(folder) {
		if folders = append(folders, folder); m.same(folder, m.Env.Home()) {
			break
		}
	}
	return folders
}

// upToRepository ends them at the root of a Git repository, if there is one. A home folder does not count as one.
func (m Machine) upToRepository() (folders []string, found bool) {
	folders = m.upwards()
	for i, folder := range folders {
		if !m.same(folder, m.Env.Home()) && len(m.glob(folder, ".git")) > 0 {
			return folders[:i+1], true
		}
	}
	return folders, false
}

// projectFolders are the current folder and, inside a Git repository, those above it up to its root.
func (m Machine) projectFolders() []string {
	if folders, found := m.upToRepository(); found {
		return folders
	}
	return []string{m.Dir}
}

// editorFolders are the settings folders of VS Code and the editors made from it.
func (m Machine) editorFolders() []string {
	var folders []string
	for _, editor := range []string{"Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"} {
		folders = append(folders, m.appData(editor+"/User"))
	}
	return append(folders, m.home(".vscode-server/data/User"))
}

// everything is for the clients that pass on their whole environment.
func everything(m Machine) environ.Env { return m.Env }

// sdkVariables are those that the TypeScript SDK's stdio transport passes on (1.30.0).
func sdkVariables(m Machine) environ.Env {
	if m.windows() {
		// Node itself adds the last three to any child's environment.
		return m.Env.Only("APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PROCESSOR_ARCHITECTURE",
			"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE", "PROGRAMFILES",
			"LOGONSERVER", "USERDOMAIN", "WINDIR")
	}
	return without(m.Env.Only("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"),
		func(_, value string) bool { return strings.HasPrefix(value, "()") })
}

func without(env environ.Env, unwanted func(name, value string) bool) environ.Env {
	kept := environ.Env{OS: env.OS}
	for _, pair := range env.Vars {
		if !unwanted(environ.Split(pair)) {
			kept.Vars = append(kept.Vars, pair)
		}
	}
	return kept
}
