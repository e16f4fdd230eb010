package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

const noDeveloperTools pattern = `^xcode-select: .*(?:[Nn]o developer tools were found)|^xcrun: error: invalid active developer path`

// applePlaceholder is for the programs in /usr/bin that macOS ships in place of Python and Git.
func applePlaceholder(in *inquiry) *Finding {
	refused := strings.HasSuffix(in.Trace.StartError, evidence.ApplePlaceholder)
	line := in.stderrLine(noDeveloperTools)
	if !refused && (line == "" || !in.diedAtStart()) {
		return nil
	}
	f := commandNotFound.finding(observed, "the server needs a program that is only a placeholder until Apple's command line tools are installed").
		with("error", cmp.Or(line, in.Trace.StartError)).help("install them with: `xcode-select --install`")
	if in.runtime().Error == evidence.ApplePlaceholder {
		in.prove(f, in.runtimeFixes(func(evidence.Runtime) bool { return true })...)
	}
	return f
}

// stderrLine is the first line that matches, or "".
func (in *inquiry) stderrLine(wording pattern) string {
	if at := slices.IndexFunc(in.stderr, wording.Matches); at >= 0 {
		return in.stderr[at]
	}
	return ""
}

func notInstalled(in *inquiry) *Finding {
	if f := applePlaceholder(in); f != nil {
		return f
	}
	command := in.unrunnable(evidence.NotFound)
	if command == nil {
		return nil
	}
	if base(command.Name) != command.Name {
		return commandNotFound.finding(observed, "there is no file %s", command.Name).help("write the program's real path as the command")
	}
	return commandNotFound.finding(observed, "%s is not installed", command.Name).
		with("PATH", in.env.Get("PATH")).help("%s", in.installHelp(command.Name))
}

// routes are the ways to install a program.
type routes struct{ what, linux, darwin, windows string }

func installRoutes(command string) (routes, bool) {
	node := routes{"Node.js", "from https://nodejs.org/en/download", "with: `brew install node`", "with: `winget install OpenJS.NodeJS.LTS`"}
	uv := routes{"uv", "with: `curl -LsSf https://astral.sh/uv/install.sh | sh`", "with: `brew install uv`", "with: `winget install astral-sh.uv`"}
	bun := routes{"Bun", "with: `curl -fsSL https://bun.sh/install | bash`", "with: `brew install oven-sh/bun/bun`", "with: `winget install Oven-sh.Bun`"}
	python := routes{"Python", "with your package manager, such as: `sudo apt install python3`", "with: `brew install python`", "with: `winget install Python.Python.3.13`"}
	route, known := map[string]routes{
		"node": node, "npx": node, "npm": node, "uv": uv, "uvx": uv, "bun": bun, "bunx": bun, "python": python, "python3": python, "py": python,
		"pnpm":   {"pnpm", "with: `npm install -g pnpm`", "with: `brew install pnpm`", "with: `winget install pnpm.pnpm`"},
		"deno":   {"Deno", "with: `curl -fsSL https://deno.land/install.sh | sh`", "with: `brew install deno`", "with: `winget install DenoLand.Deno`"},
		"docker": {"Docker", "from https://docs.docker.com/engine/install/", "from https://docs.docker.com/desktop/", "with: `winget install Docker.DockerDesktop`"},
	}[launchers.Program(command)]
	return route, known
}

// installHelp says how to get a program on the case's system. Its commands are marked for help.
func (in *inquiry) installHelp(command string) string {
	marked := func(route string) string { return "install " + strings.ReplaceAll(route, "`", commandMark) }
	switch route, known := installRoutes(command); {
	case !known:
		return "install it as the server's instructions say, or write its full path as the command"
	case in.rules.InstallHint != "":
		return in.rules.InstallHint
	case in.OS == "windows":
		return marked(route.what + " " + route.windows)
	case in.OS == "darwin":
		return marked(route.what + " " + route.darwin)
	default:
		return marked(route.what + " " + route.linux)
	}
}

// missingProgram is for what a server, its start script or uv runs in turn.
func missingProgram(in *inquiry) *Finding {
	name := in.said.Subject
	if !in.failedOn(complaint.NoProgram) {
		return nil
	}
	f := in.fromComplaint(commandNotFound, "the server runs %s%s, which it cannot find", cmp.Or(name, "another program"), in.setIn())
	_, known := installRoutes(name)
	switch found := in.checked().Elsewhere; {
	case in.said.Says(complaint.Shebang) && (strings.Contains(name, " ") || strings.HasSuffix(name, `\r`)):
		return in.fromComplaint(interpreterMissing, "the #! line of the server's script names %q, all of which this system takes for one program's name", name).by(author).
			help("tell the server's author: options in a #! line need env -S, and the line must end in LF; meanwhile run the script through its interpreter")
	case name == "source":
		return f.reworded("the command uses source, which bash has and this shell does not").help("write a dot in place of source, or use bash in place of sh")
	case in.run.Role == launchers.RunsContainer:
		return f.reworded("the image has no program " + name).help("compare what follows the image's name with the server's instructions")
	case in.run.Role == launchers.RunsProject && name == in.run.TargetWord():
		return f.reworded("uv finds no program " + name + " in the project or on PATH").help("add the server to the project with uv add, give uv the right project with --directory, or run the package with uvx")
	case len(found) > 0 && !slices.Contains(in.env.Path(), folderOf(found[0].Path)):
		f = in.fromComplaint(commandNotOnClientPath, "the server runs %s, which is installed, but not on the PATH that %s gives it", name, in.caller()).
			with("found", fmt.Sprintf("%s (through %s)", found[0].Path, found[0].Via))
		fix := fixes.ExtendPath(in.Case, "program-path", nil, []string{folderOf(found[0].Path)})
		in.prove(f.help("%s", fix.Title), fix)
		return f
	case len(found) > 0 && base(found[0].Path) != name:
		return f.with("found", found[0].Path).help("this machine calls it %s; make the server use that name, or install a program called %s", base(found[0].Path), name)
	case in.heldIn() != "":
		return in.advise(f, "put the program's real, full path in %s", in.heldIn())
	case known:
		return f.with("PATH", in.env.Get("PATH")).help("%s", in.installHelp(name))
	}
	return in.advise(f.with("PATH", in.env.Get("PATH")), "install it as the server's instructions say, or add its folder to PATH in the entry's env")
}

func folderOf(path string) string {
	return strings.TrimRight(strings.TrimSuffix(path, base(path)), `/\`)
}
