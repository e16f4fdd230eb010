// Package launchers reads a command line: which launcher or runtime it uses, with which options, to run what.
package launchers

import (
	"path"
	"slices"
	"strings"
)

// Invocation is a command line with its wrappers (sh -c, cmd /c, env) peeled off.
type Invocation struct {
	Launcher
	// Words start with the launcher.
	Words []string
	// Env and Dir are what the wrappers set.
	Env []string
	Dir string

	// Options are the launcher's own. OptionsAt is the index in Words where another can go.
	Options   []Option
	OptionsAt int
	// Target is the index in Words of the package, image, script or module. It is 0 when there is none.
	Target int
	// Unsure means that an unknown option may have taken the target as its value.
	Unsure bool

	argv    []string
	origins []origin
}

// Option is one of a launcher's options. At is its index in Words, and Width the number of words that it takes.
type Option struct {
	Name, Value string
	At, Width   int
}

// Parse reads a command and its arguments.
func Parse(argv []string) Invocation {
	inv := Invocation{Words: argv, argv: argv}
	if len(argv) == 0 {
		return inv
	}
	for i := range argv {
		inv.origins = append(inv.origins, origin{arg: i})
	}
	for inv.unwrap() {
	}
	inv.OptionsAt = 1
	program := bareProgram(inv.Words[0])
	if strings.HasPrefix(program, "node") && len(inv.Words) > 1 && Program(inv.Words[1]) == "npx-cli.js" {
		program, inv.OptionsAt = "npx", 2
	}
	for _, launcher := range table {
		for _, command := range launcher.commands {
			if read, ok := inv.readAs(launcher, program, strings.Fields(command)); ok {
				return read
			}
		}
	}
	inv.findOtherScript()
	return inv
}

// bareProgram is a program's name without the version in python3.12.
func bareProgram(command string) string { return strings.TrimRight(Program(command), "0123456789.") }

// Known reports whether a command is the program of a launcher or runtime in the table.
func Known(command string) bool {
	program := bareProgram(command)
	return slices.ContainsFunc(table, func(launcher Launcher) bool {
		return slices.ContainsFunc(launcher.commands, func(each string) bool { return strings.Fields(each)[0] == program })
	})
}

// readAs reads the words as one of a launcher's commands. Options may stand before each word of it.
func (inv Invocation) readAs(launcher Launcher, program string, command []string) (Invocation, bool) {
	if program != command[0] {
		return inv, false
	}
	inv.Launcher = launcher
	inv.readOptions(inv.OptionsAt)
	for _, word := range command[1:] {
		if inv.TargetWord() != word {
			return inv, false
		}
		inv.OptionsAt = inv.Target + 1
		inv.readOptions(inv.OptionsAt)
	}
	return inv, true
}

// findOtherScript covers interpreters that need no rules of their own, in their plainest form.
func (inv *Invocation) findOtherScript() {
	at := 1
	if len(inv.Words) > 1 && inv.Words[1] == "-jar" {
		at++
	}
	if at < len(inv.Words) && listed("sh bash zsh perl ruby php java dotnet", Program(inv.Words[0])) &&
		listed(".sh .bash .pl .rb .php .jar .dll", path.Ext(inv.Words[at])) && !strings.HasPrefix(inv.Words[at], "-") {
		inv.Target = at
	}
}

func (inv *Invocation) readOptions(at int) {
	for inv.Target = 0; at < len(inv.Words); at++ {
		word := inv.Words[at]
		if word == "--" {
			continue
		}
		if !strings.HasPrefix(word, "-") {
			inv.Target = at
			return
		}
		name, value, joined := strings.Cut(word, "=")
		option := Option{name, value, at, 1}
		if !joined && inv.takesValue(name) && at+1 < len(inv.Words) {
			at++
			option.Value, option.Width = inv.Words[at], 2
		} else if !joined && inv.Role == RunsPackage && inv.switches != "" && !listed(inv.switches, name) && !strings.HasPrefix(name, "--no-") {
			inv.Unsure = true
		}
		inv.Options = append(inv.Options, option)
		if slices.Contains(inv.codeOptions, name) {
			return
		}
	}
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func (inv *Invocation) takesValue(name string) bool {
	if inv.valued != "" {
		return listed(inv.valued, name)
	}
	if !strings.HasPrefix(name, "--") && len(name) > 2 { // in -ie the last letter takes one, and in -eX it has one
		return len(strings.TrimLeft(name[1:], shortSwitches)) == 1
	}
	return !listed(inv.switches, name)
}

// Wrapped reports whether the launcher stands inside a wrapper.
func (inv Invocation) Wrapped() bool {
	return len(inv.origins) > 0 && (inv.origins[0].arg > 0 || inv.origins[0].quote != nil)
}

// TargetWord is the package, image, script or module, or "".
func (inv Invocation) TargetWord() string {
	if inv.Target == 0 {
		return ""
	}
	return inv.Words[inv.Target]
}

// Option finds the last of the launcher's options with one of these names.
func (inv Invocation) Option(names ...string) (Option, bool) {
	for _, option := range slices.Backward(inv.Options) {
		if slices.Contains(names, option.Name) {
			return option, true
		}
	}
	return Option{}, false
}

// Has reports whether the launcher was given one of these options.
func (inv Invocation) Has(names ...string) bool {
	_, ok := inv.Option(names...)
	return ok
}

// Values lists the values of every option with one of these names.
func (inv Invocation) Values(names ...string) []string {
	var values []string
	for _, option := range inv.Options {
		if slices.Contains(names, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// shortSwitches are docker's letters that take no value.
const shortSwitches = "itTdPq"

// Switch finds a docker-style switch, also in a cluster such as -it.
func (inv Invocation) Switch(short byte, long string) (Option, bool) {
	for _, option := range inv.Options {
		cluster := strings.TrimSuffix(option.Name, strings.TrimLeft(option.Name[1:], shortSwitches))
		if (strings.IndexByte(cluster, short) > 0 || option.Name == long) && option.Value != "false" {
			return option, true
		}
	}
	return Option{}, false
}

// Installs reports whether the launcher may download the server before it starts it.
func (inv Invocation) Installs() bool {
	return inv.Role == RunsPackage || inv.DependencyOption != ""
}

// Specs are the packages that the launcher installs, exactly as typed.
func (inv Invocation) Specs() []string {
	if inv.Role != RunsPackage {
		return nil
	}
	specs := inv.Values(inv.specOptions...)
	if len(specs) == 0 && inv.Target > 0 {
		specs = []string{inv.TargetWord()}
	}
	return specs
}

// Package is the name of the server's package without its version, or "".
func (inv Invocation) Package() string {
	specs := inv.Specs()
	if len(specs) == 0 || specs[0] == "" {
		return ""
	}
	if end := strings.IndexAny(specs[0][1:], "@=<>~![ "); end >= 0 {
		return specs[0][:end+1]
	}
	return specs[0]
}

// Tarball is the path of the packed file that the launcher installs in place of a published package, or "".
func (inv Invocation) Tarball() string {
	for _, spec := range inv.Specs() {
		if inv.Runtime == "node" && !strings.Contains(spec, "://") && (strings.HasSuffix(spec, ".tgz") || strings.HasSuffix(spec, ".tar.gz")) {
			return strings.TrimPrefix(spec, "file:")
		}
	}
	return ""
}

// Script is the file that a runtime is told to run, or "".
func (inv Invocation) Script() string {
	if inv.Name == "" || inv.isScript != nil && inv.isScript(inv) {
		return inv.TargetWord()
	}
	return ""
}

func namesPythonFile(inv Invocation) bool { return strings.HasSuffix(inv.TargetWord(), ".py") }

// namesFile tells a file from a task's name and from a specifier such as npm:pkg.
func namesFile(inv Invocation) bool {
	target := inv.TargetWord()
	return strings.Contains(target, ".") && !strings.Contains(strings.TrimLeft(target[1:], ":"), ":")
}

// runsModule finds Python's -m or -c, also in forms such as -um and -mname.
func runsModule(option Option) bool {
	rest := strings.TrimLeft(option.Name[1:], "bBdEiIOPqsSuv")
	return strings.HasPrefix(rest, "m") || strings.HasPrefix(rest, "c")
}

// LacksTarget reports whether the launcher is given nothing to run, and so reads the client's messages as commands.
func (inv Invocation) LacksTarget() bool {
	return inv.Role == RunsFile && len(inv.Words) == 1 || inv.ShellOptions != nil && inv.Target == 0 && !inv.Has(inv.ShellOptions...)
}

// ServerName is what a server is called when its entry's name is not known.
func (inv Invocation) ServerName() string {
	switch script := inv.Script(); {
	case inv.Package() != "":
		return inv.Package()
	case script != "":
		return script[strings.LastIndexAny(script, `/\`)+1:]
	}
	return Program(inv.Words[0])
}

// IsOwnProcess reports whether a process is a launcher or a shell, and so not yet the server.
func IsOwnProcess(name, command string) bool {
	name, _, _ = strings.Cut(Program(name), " ") // npm renames itself "npm exec ..."
	ownScript := slices.ContainsFunc([]string{"npx-cli.js", "npm-cli.js", "npm-prefix.js", "bin/npx ", "bin/npm ", "pnpm"}, func(script string) bool {
		return strings.Contains(command, script)
	})
	return ownScript || strings.HasPrefix(command, "npm ") || listed("npm npx uv uvx bunx sh bash zsh env cmd conhost", name) ||
		name == "bun" && !strings.Contains(command, "node_modules")
}
