package mistakes

import (
	"path"
	"slices"
	"strings"

	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
)

// launcherRules compare the words with what their launcher expects. None makes up the name of a package.
func launcherRules() []wordRule {
	return []wordRule{
		{"no-launcher", "the launcher is left out, so the command is one of its options or the name of a package", true, withLauncher},
		{"two-launchers", "the arguments begin with the command again, or with another, which the first takes for its package or script", true, withOneLauncher},
		{"runtime", "the command is not the program that runs this kind of file", true, withItsRuntime},
		{"other-system", "the command is Windows' name for Python", true, withoutPyLauncher},
		{"bash", "the script needs bash, but is run by sh", true, withBash},
		{"equals", "the server takes this option's value only after an equals sign", false, withEqualsSign},
		{"subcommand", "the launcher lacks the word that tells it to run something, or has one that it does not take", true, withSubcommand},
		{"module", "Python takes a module's name, with underscores, after -m, and a file's path without -m", false, withModuleForm},
		{"swapped", "the script is the command, and its runtime an argument", true, withRuntimeFirst},
		{"early-option", "an option of the server stands before its script, so the runtime gets it instead", false, withOptionsBehind},
		{"late-option", "an option of the launcher stands after the server's name, so the server gets it instead", false, withOptionsInFront},
	}
}

func (l commandLine) program() string {
	return strings.TrimRight(launchers.Program(l.words[0]), "0123456789.")
}

// sibling is another program from the folder of the command.
func (l commandLine) sibling(name string) string {
	command := l.words[0]
	return command[:strings.LastIndexAny(command, `/\`)+1] + name
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// namesServer keeps a registry from being asked for anything but what the user has plainly named as a server.
func namesServer(word string) bool {
	return strings.Contains(word, "mcp") || strings.Contains(word, "modelcontextprotocol")
}

func (l commandLine) python() string {
	if l.os == "windows" {
		return "python"
	}
	return "python3"
}

// withLauncher needs a first word that only one launcher takes. A bare name could be anybody's package.
func withLauncher(l commandLine) [][]string {
	switch first := l.words[0]; {
	case among(first, "-y --yes") && namesServer(l.word(1)):
		return l.with(0, 0, "npx")
	case strings.HasPrefix(first, "@") && strings.Contains(first, "/") && !strings.Contains(first, " ") && namesServer(first):
		return l.with(0, 0, "npx", "-y")
	case first == "-m":
		return l.with(0, 0, l.python())
	case first == "-jar":
		return l.with(0, 0, "java")
	case first == "--directory" && slices.Contains(l.words, "run"):
		return l.with(0, 0, "uv")
	}
	return nil
}

func withOneLauncher(l commandLine) [][]string {
	switch second := strings.TrimRight(launchers.Program(l.word(1)), "0123456789."); {
	case len(l.words) < 3:
		return nil
	case second == l.program():
		return l.with(1, 1)
	case among(l.program(), "node python") && among(second, "npx uvx uv docker node python"):
		return l.with(0, 1)
	}
	return nil
}

func withItsRuntime(l commandLine) [][]string {
	program, at := l.program(), max(l.run.Target, 1)
	file := l.word(at)
	switch extension := path.Ext(file); {
	case among(extension, ".js .mjs .cjs") && (program == "python" || among(program, "npx npm") && strings.ContainsAny(file, `/\`) && file[0] != '@'):
		return l.with(0, at, "node")
	case extension == ".py" && among(program, "node npx"):
		return l.with(0, at, l.python())
	case extension == ".py" && program == "uvx":
		return l.with(0, 1, l.sibling("uv"), "run")
	case extension == ".jar" && program == "java" && at == 1:
		return l.with(1, 0, "-jar")
	}
	return nil
}

func withoutPyLauncher(l commandLine) [][]string {
	if l.words[0] != "py" || l.os == "windows" {
		return nil
	}
	if strings.HasPrefix(l.word(1), "-3") {
		return l.with(0, 2, l.python())
	}
	return l.with(0, 1, l.python())
}

// bashOnly is how dash fails on what only bash has.
const bashOnly lazy.Pattern = `Illegal option -o pipefail|: (?:source|\[\[|shopt|declare|function): not found|Bad substitution|Syntax error: "\(" unexpected`

func withBash(l commandLine) [][]string {
	if l.program() != "sh" || !bashOnly.Matches(l.said) {
		return nil
	}
	return l.with(0, 1, l.sibling("bash"))
}

// withEqualsSign needs the server to show an option in that form. It then takes all of its options so.
func withEqualsSign(l commandLine) [][]string {
	words, shown := slices.Clone(l.words), false
	for i := l.run.Target + 1; i+1 < len(words); i++ {
		if word, value := words[i], words[i+1]; strings.HasPrefix(word, "--") && !strings.Contains(word, "=") && value != "" && value[0] != '-' {
			words, shown = slices.Replace(words, i, i+2, word+"="+value), shown || strings.Contains(l.said, word+"=")
		}
	}
	if !shown {
		return nil
	}
	return [][]string{words}
}

func withSubcommand(l commandLine) [][]string {
	program, first := l.program(), l.word(1)
	switch {
	case among(program, "npx uvx bunx") && first == "run" && namesServer(l.word(2)):
		return l.with(1, 1)
	case program == "npm" && among(first, "-y --yes") && namesServer(l.word(2)):
		return l.with(0, 1, l.sibling("npx"))
	case among(program, "npm npx") && among(first, "install i") && len(l.words) == 3 && namesServer(l.word(2)):
		return l.with(0, 2, l.sibling("npx"), "-y")
	case among(program, "docker podman") && among(first, "-i -it --rm"):
		return l.with(1, 0, "run")
	case program == "uv" && len(l.words) > 1 && !slices.Contains(l.words, "run"):
		asRun := launchers.Parse(l.with(1, 0, "run")[0])
		if asRun.Script() != "" || asRun.Target > 0 && asRun.Has("--directory", "--project") {
			return l.with(1, 0, "run")
		} else if namesServer(asRun.TargetWord()) {
			return l.with(0, 1, l.sibling("uvx"))
		}
	}
	return nil
}

func withModuleForm(l commandLine) [][]string {
	at, name := l.run.Target, l.run.TargetWord()
	switch asModule := at > 0 && l.words[at-1] == "-m"; {
	case l.program() != "python" || at == 0:
	case asModule && strings.HasSuffix(name, ".py"):
		return l.with(at-1, 1)
	case asModule:
		return l.with(at, 1, strings.ReplaceAll(name, "-", "_"))
	case l.run.Script() != "" && !strings.ContainsAny(name, `/\ `) && !strings.HasSuffix(name, ".py"):
		return l.with(at, 1, "-m", strings.ReplaceAll(name, "-", "_"))
	}
	return nil
}

func withRuntimeFirst(l commandLine) [][]string {
	if len(l.words) < 2 || !among(path.Ext(l.words[0]), ".js .mjs .cjs .py") || launchers.Parse(l.words[1:2]).Role != launchers.RunsFile {
		return nil
	}
	return l.with(0, 2, l.words[1], l.words[0])
}

// withOptionsBehind needs the runtime to have refused the option, since it has many of its own.
func withOptionsBehind(l commandLine) [][]string {
	script := slices.IndexFunc(l.words, func(word string) bool { return among(path.Ext(word), ".js .mjs .cjs .py") })
	if l.run.Role != launchers.RunsFile || script < 2 {
		return nil
	}
	first := slices.IndexFunc(l.words[:script], func(word string) bool { return strings.HasPrefix(word, "--") && l.refuses(word) })
	if first < 0 {
		return nil
	}
	return l.with(first, script+1-first, slices.Concat(l.words[script:script+1], l.words[first:script])...)
}

func withOptionsInFront(l commandLine) [][]string {
	if l.run.Target == 0 {
		return nil
	}
	front := l.words[:l.run.Target:l.run.Target]
	var rest []string
	for i := l.run.Target; i < len(l.words); i++ {
		if !among(l.words[i], l.run.LateOptions) {
			rest = append(rest, l.words[i])
			continue
		}
		option, _ := launchers.Parse(slices.Concat(front, l.words[i:min(i+2, len(l.words))])).Option(l.words[i])
		width := max(option.Width, 1)
		front = append(front, l.words[i:i+width]...)
		i += width - 1
	}
	return [][]string{slices.Concat(front, rest)}
}
