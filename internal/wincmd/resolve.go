package wincmd

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"mcp-doctor/internal/evidence"
)

// Disk is what a look-up needs to know about the machine.
type Disk struct {
	// Find gives the full path of a file, if there is one. A relative path starts from the launch's folder.
	Find func(path string) (full string, ok bool)
	// Head reads the start of a file.
	Head func(path string) []byte
	// Shell is the full path of cmd.exe.
	Shell string
}

// Command is what CreateProcess is given.
type Command struct{ Program, Line string }

func base(path string) string { return path[strings.LastIndexAny(path, `\/:`)+1:] }

func hasExtension(path string, extensions ...string) bool {
	path = strings.ToLower(strings.TrimRight(path, ". ")) // Windows ignores these at the end of a name
	return slices.ContainsFunc(extensions, func(extension string) bool { return strings.HasSuffix(path, extension) })
}

func isBatch(path string) bool  { return hasExtension(path, ".cmd", ".bat") }
func isBinary(path string) bool { return hasExtension(path, ".exe", ".com") }

// IsShell reports whether a command names cmd.exe.
func IsShell(command string) bool {
	name := strings.ToLower(base(command))
	return name == "cmd" || name == "cmd.exe"
}

// search tries each ending in the launch's folder and then in each folder of PATH.
func (d Disk) search(command string, env, endings []string) (string, bool) {
	if base(command) == "" {
		return "", false
	}
	places := []string{command}
	if base(command) == command {
		for _, folder := range windowsEnv(env).Path() {
			places = append(places, strings.TrimRight(folder, `\/`)+`\`+command)
		}
	}
	for _, place := range places {
		for _, ending := range endings {
			if path, ok := d.Find(place + ending); ok {
				return path, true
			}
		}
	}
	return "", false
}

// Look finds a command as cross-spawn does: with the endings of PATHEXT, and failing that as written.
// The order matters, because npm puts a shell script named npx beside npx.cmd.
func (d Disk) Look(command string, env []string) (path string, ok bool) {
	endings := strings.FieldsFunc(strings.ToLower(windowsEnv(env).Get("PATHEXT")), func(r rune) bool { return r == ';' })
	if len(endings) == 0 {
		endings = []string{".com", ".exe", ".bat", ".cmd"}
	}
	if hasExtension(command, endings...) {
		endings = slices.Insert(endings, 0, "")
	}
	if path, ok := d.search(command, env, endings); ok {
		return path, true
	}
	return d.search(command, env, []string{""})
}

// Resolve turns a command and its arguments into a process, in the style of a client.
// Its errors match syscall.ENOENT or syscall.EINVAL, and name them as Node does.
func (d Disk) Resolve(style evidence.Spawn, argv, env []string) (Command, error) {
	switch {
	case style == evidence.SpawnDirect:
		return d.direct(argv, env)
	case IsShell(argv[0]):
		// The entry has chosen its own way through cmd.exe, and its faults must show as they do in the client.
		if command, err := d.direct(argv, env); err == nil || base(argv[0]) != argv[0] {
			return command, err
		}
		return Command{d.Shell, join(argv)}, nil
	case style == evidence.SpawnCmd:
		return Command{d.Shell, "cmd.exe /c " + join(argv)}, nil
	}
	return d.crossSpawn(argv, env)
}

// NotFound is the error for a command that names no file.
func NotFound(command string) error {
	return &fs.PathError{Op: "spawn", Path: command, Err: fmt.Errorf("ENOENT: %w", syscall.ENOENT)}
}

func invalid(command, why string) error {
	return &fs.PathError{Op: "spawn", Path: command, Err: fmt.Errorf("EINVAL: %w: %s", syscall.EINVAL, why)}
}

// direct follows Node's spawn, which ignores PATHEXT and has refused batch files since 20.12.2.
func (d Disk) direct(argv, env []string) (Command, error) {
	if isBatch(argv[0]) {
		return Command{}, invalid(argv[0], "a batch file needs cmd.exe")
	}
	endings := []string{".com", ".exe"}
	if strings.Contains(base(argv[0]), ".") {
		endings = slices.Insert(endings, 0, "")
	}
	path, ok := d.search(argv[0], env, endings)
	if !ok {
		return Command{}, NotFound(argv[0])
	}
	return Command{path, join(argv)}, nil
}

func (d Disk) crossSpawn(argv, env []string) (Command, error) {
	path, ok := d.Look(argv[0], env)
	if ok && !isBinary(path) {
		if name := interpreter(d.Head(path)); name != "" {
			argv = append([]string{name, path}, argv[1:]...)
			path, ok = d.Look(name, env)
		}
	}
	switch {
	case !ok:
		return Command{}, NotFound(argv[0])
	case isBinary(path):
		return Command{path, join(argv)}, nil
	}
	return d.throughShell(quotePath(path), path, argv)
}

// interpreter reads a #! line as cross-spawn does: the folder is dropped, and an option stays part of the name.
func interpreter(head []byte) string {
	line, _, _ := strings.Cut(string(head), "\n")
	line, ok := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !ok || len(words) == 0 {
		return ""
	}
	words[0] = words[0][strings.LastIndexByte(words[0], '/')+1:]
	if words = words[:min(len(words), 2)]; words[0] == "env" {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

func (d Disk) throughShell(firstWord, path string, argv []string) (Command, error) {
	line := firstWord + shellArgs(path, argv[1:])
	if strings.ContainsAny(line, "\r\n") {
		return Command{}, invalid(argv[0], "cmd.exe would drop everything after a line break in an argument")
	}
	return Command{d.Shell, join([]string{d.Shell}) + ` /d /s /c "` + line + `"`}, nil
}
