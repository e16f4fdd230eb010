// Package launchers reads a command line: which launcher or runtime it uses, with which options, to run what.
package launchers

import (
	"path"
	"slices"
	"strings"
)

// Kind is a launcher or runtime.
type Kind string

const (
	Other     Kind = ""
	Npx       Kind = "npx" // also npm exec
	NpmScript Kind = "npm" // npm, pnpm or yarn running a script of the project
	PnpmDlx   Kind = "pnpm dlx"
	Bunx      Kind = "bunx"
	Uvx       Kind = "uvx" // also uv tool run
	UvRun     Kind = "uv run"
	Docker    Kind = "docker"
	Node      Kind = "node"
	Bun       Kind = "bun"
	Deno      Kind = "deno"
	Python    Kind = "python"
)

// Invocation is a command line with its wrappers (sh -c, cmd /c, env) peeled off.
type Invocation struct {
	Kind Kind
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
	inv.Kind, inv.OptionsAt = kindOf(Program(inv.Words[0])), 1
	if inv.Kind == Node && len(inv.Words) > 1 && Program(inv.Words[1]) == "npx-cli.js" {
		inv.Kind, inv.OptionsAt = Npx, 2
	}
	inv.readOptions(inv.OptionsAt)
	inv.readSubcommand()
	inv.findOtherScript()
	return inv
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

func kindOf(program string) Kind {
	switch strings.TrimRight(program, "0123456789.") {
	case "npx":
		return Npx
	case "npm", "pnpm", "yarn":
		return NpmScript
	case "pnpx":
		return PnpmDlx
	case "bunx":
		return Bunx
	case "uvx":
		return Uvx
	case "uv":
		return UvRun
	case "docker", "podman":
		return Docker
	case "node", "nodejs":
		return Node
	case "bun":
		return Bun
	case "deno":
		return Deno
	case "python", "pythonw", "py", "pypy":
		return Python
	}
	return Other
}

// readSubcommand moves past the word that makes a general tool a launcher, such as "exec" in npm exec.
func (inv *Invocation) readSubcommand() {
	program, word := Program(inv.Words[0]), inv.TargetWord()
	next := inv.Target + 1
	switch {
	case program == "npm" && (word == "exec" || word == "x"):
		inv.Kind = Npx
	case inv.Kind == NpmScript && word == "dlx":
		inv.Kind = PnpmDlx
	case inv.Kind == Bun && word == "x":
		inv.Kind = Bunx
	case inv.Kind == UvRun && word == "tool" && next < len(inv.Words):
		inv.Kind, next = Uvx, next+1
	case word == "run" && slices.Contains([]Kind{UvRun, Docker, Bun, Deno}, inv.Kind):
	case inv.Kind == Docker && word == "container" && next < len(inv.Words) && inv.Words[next] == "run":
		next++
	case inv.Kind == Docker && word == "exec":
	case inv.Kind == Docker || inv.Kind == UvRun:
		inv.Kind, inv.Target = Other, 0
		return
	default:
		return
	}
	inv.OptionsAt = next
	inv.readOptions(next)
}

func (inv *Invocation) readOptions(at int) {
	for inv.Target = 0; at < len(inv.Words) && inv.Kind != Other; at++ {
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
		} else if !joined && inv.Kind == Npx && !listed(npxSwitches, name) && !strings.HasPrefix(name, "--no-") {
			inv.Unsure = true
		}
		inv.Options = append(inv.Options, option)
		if inv.Kind == Python && name == "-c" || inv.Kind == Node && listed("-e --eval -p --print", name) {
			return
		}
	}
}

const npxSwitches = "-y --yes --no -q --quiet -s --silent --offline --prefer-offline --prefer-online --ignore-scripts " +
	"--legacy-peer-deps --force -f --verbose -d --ignore-existing --foreground-scripts"

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func (inv *Invocation) takesValue(name string) bool {
	switch inv.Kind {
	case Npx, NpmScript, PnpmDlx:
		return listed("-p --package -c --call --cache --userconfig --registry --prefix --loglevel --shell -w --workspace "+
			"--node-options --script-shell -C --dir --cwd --fetch-retries", name)
	case Uvx, UvRun:
		return listed("--from --with -w --with-editable --with-requirements -p --python --index --index-url -i --default-index "+
			"--extra-index-url -f --find-links --cache-dir --directory --project --env-file --config-file -c --constraints "+
			"--overrides --extra --group --package --prerelease --resolution --exclude-newer --refresh-package "+
			"--reinstall-package --upgrade-package -P --index-strategy --link-mode --color --python-preference", name)
	case Docker: // most of its options take a value, so the switches are listed
		short := !strings.HasPrefix(name, "--")
		return short && len(name) == 2 && !listed("-i -t -d -P -q -D", name) || !short && !listed("--rm --interactive --tty "+
			"--detach --init --privileged --read-only --quiet --publish-all --no-healthcheck --oom-kill-disable --sig-proxy --debug", name)
	case Node, Bun, Bunx, Deno:
		return listed("-r --require --import --loader --experimental-loader --env-file -e --eval -p --package --cwd --config -C --conditions", name)
	case Python:
		return listed("-c -W -X", name)
	}
	return false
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

// Switch finds a docker-style switch, also in a cluster such as -it.
func (inv Invocation) Switch(short byte, long string) (Option, bool) {
	for _, option := range inv.Options {
		cluster := strings.TrimLeft(option.Name[1:], "itdPq") == "" && strings.IndexByte(option.Name, short) > 0
		if (cluster || option.Name == long) && option.Value != "false" {
			return option, true
		}
	}
	return Option{}, false
}

// Installs reports whether the launcher may download the server before it starts it.
func (inv Invocation) Installs() bool {
	return slices.Contains([]Kind{Npx, PnpmDlx, Bunx, Uvx, UvRun}, inv.Kind)
}

// Specs are the packages that the launcher installs, exactly as typed.
func (inv Invocation) Specs() []string {
	var specs []string
	switch inv.Kind {
	case Npx, Bunx, PnpmDlx:
		specs = inv.Values("-p", "--package")
	case Uvx:
		specs = inv.Values("--from")
	default:
		return nil
	}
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

// Script is the file that a runtime is told to run, or "".
func (inv Invocation) Script() string {
	target := inv.TargetWord()
	switch {
	case inv.Kind == Other, inv.Kind == Node, inv.Kind == Python && !slices.ContainsFunc(inv.Options, runsModule):
		return target
	case inv.Kind == UvRun && strings.HasSuffix(target, ".py"):
		return target
	case (inv.Kind == Bun || inv.Kind == Deno) && strings.Contains(target, ".") && !strings.Contains(strings.TrimLeft(target[1:], ":"), ":"):
		return target
	}
	return ""
}

// runsModule finds Python's -m or -c, also in forms such as -um and -mname.
func runsModule(option Option) bool {
	rest := strings.TrimLeft(option.Name[1:], "bBdEiIOPqsSuv")
	return strings.HasPrefix(rest, "m") || strings.HasPrefix(rest, "c")
}

// Runtime is "node" or "python" when the server runs on one of them, as far as the command line shows.
func (inv Invocation) Runtime() string {
	switch inv.Kind {
	case Npx, NpmScript, PnpmDlx, Bunx, Node:
		return "node"
	case Uvx, UvRun, Python:
		return "python"
	}
	return ""
}
