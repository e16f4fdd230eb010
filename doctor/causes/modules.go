package causes

import (
	"cmp"
	"fmt"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

func (in *inquiry) install() evidence.Install {
	return *cmp.Or(in.checked().Install, &evidence.Install{})
}

// distribution is the package that provides a Python module, where it is well known. A package of the module's own
// name may be anybody's, so only these are ever installed in a trial.
func distribution(module string) (name string, known bool) {
	top, _, _ := strings.Cut(module, ".")
	name, known = map[string]string{
		"mcp": "mcp", "fastmcp": "fastmcp", "dotenv": "python-dotenv", "yaml": "pyyaml", "PIL": "pillow", "cv2": "opencv-python", "bs4": "beautifulsoup4",
		"dateutil": "python-dateutil", "jwt": "pyjwt", "git": "gitpython", "sklearn": "scikit-learn", "psycopg2": "psycopg2-binary", "pkg_resources": "setuptools<81",
		"pywintypes": "pywin32", "win32api": "pywin32", "win32com": "pywin32", "pydantic_settings": "pydantic-settings", "typing_extensions": "typing-extensions",
		"httpx": "httpx", "requests": "requests", "aiohttp": "aiohttp", "packaging": "packaging", "tzdata": "tzdata", "click": "click", "typer": "typer",
	}[top]
	return cmp.Or(name, top), known
}

// suggestedPackage is the one Python package that a command installs.
const suggestedPackage pattern = `(?:pip3?|uv) (?:install|add) (?:-U |--upgrade )?["']?([\w.-]+(?:\[[\w,-]+\])?)["']?$`

func missingModule(in *inquiry) *Finding {
	if !in.failedOn(complaint.NoModule) {
		return nil
	}
	name := in.said.Subject
	f := in.fromComplaint(moduleMissing, "the server needs %s, which is not installed where it runs", name)
	switch runtime := in.runtime(); {
	case name == "":
		return f.reworded("the script is part of a Python package, so its relative imports fail when it is run as a file").
			help("run it as a module, with -m and its dotted name, and put the folder that holds the package in PYTHONPATH")
	case name == "__main__":
		return in.fromComplaint(scriptNotFound, "%s is a folder, not a script", in.run.TargetWord()).help("add the name of the server's .py file to that path")
	case strings.HasSuffix(name, ".__main__"):
		return f.reworded(strings.TrimSuffix(name, ".__main__")+" is installed, but is a package that cannot be run with -m").
			help("name the module within it that holds the server, such as %s, or use the command that the package installs", strings.TrimSuffix(name, "__main__")+"server")
	case in.checked().ModuleFolder != "" && !in.env.Has("PYTHONPATH"):
		fix := fixes.SetVariable("PYTHONPATH", in.checked().ModuleFolder)
		f.reworded(fmt.Sprintf("the server imports %s, which is in %s, where Python does not look", name, in.checked().ModuleFolder)).help("%s", fix.Title)
		in.prove(f, fix)
		return f
	case strings.HasPrefix(name, ".") || isAbsolute(name):
		return f.reworded("the server needs its file " + name + ", which is missing").help("build or install the server again")
	case runtime.Name == "python" || in.said.Says(complaint.PythonImport):
		return in.missingFromPython(f)
	case runtime.Name == "node" && in.run.Script() != "":
		return f.help("run `npm install` in the project that holds %s", in.run.Script())
	case runtime.Name == "java":
		return in.advise(f, "put the jar that holds it on the class path, or use the server's jar that includes its dependencies")
	}
	return in.advise(f, "install the server's dependencies, as its instructions say")
}

func (in *inquiry) missingFromPython(f *Finding) *Finding {
	wanted, known := distribution(in.said.Subject)
	if _, suggested := suggestedPackage.Find([]string{in.said.Command}); suggested != "" {
		wanted, known = suggested, true
	}
	if in.run.DependencyOption == "" {
		python := cmp.Or(in.runtime().Path, "python3")
		f.Message = fmt.Sprintf("the server needs %s, which is not installed for %s", in.said.Subject, python)
		if !known {
			return f.help("install the packages that the server's instructions name with this Python's own pip, such as: `%s`", in.quote(python, "-m", "pip", "install", wanted))
		}
		return f.help("install it with this Python's own pip: `%s`", in.quote(python, "-m", "pip", "install", wanted))
	}
	fix := fixes.AddOption(in.Case, fixes.OtherRuntime, in.run.DependencyOption, wanted)
	fix.ID = "with-module"
	f.help("add it to the project with uv add, or give uv the project's folder with --directory")
	if in.run.Store == launchers.UvStore {
		f.by(author).help("%s, if that is the package that provides it, and tell the server's author to declare it", fix.Title)
	}
	if known {
		in.prove(f, fix)
	}
	return f
}

func shadowedModule(in *inquiry) *Finding {
	file := in.checked().Shadow
	if file == "" || !in.failedOn(complaint.NoModule, complaint.Moved) {
		return nil
	}
	return in.fromComplaint(moduleMissing, "%s hides the package of the same name, which the server imports", file).help("rename that file")
}

// rebuild is the command that builds a server's native modules in place.
func (in *inquiry) rebuild(name string) string {
	words := []string{"npm", "rebuild", "--ignore-scripts=false"}
	if folder := in.install().Folder; folder != "" {
		words = append(words, "--prefix", folder)
	}
	if name != "" {
		words = append(words, name)
	}
	return in.quote(words...)
}

// platformPackage holds a binary for one system, and is an optional dependency of the package that uses it.
const platformPackage pattern = `[-/](?:linux|darwin|win32)-`

func unbuiltModule(in *inquiry) *Finding {
	if !in.failedOn(complaint.Unbuilt) {
		return nil
	}
	name := in.said.Subject
	f := in.fromComplaint(moduleUnbuilt, "the native module %s was installed without its binary", cmp.Or(name, "that the server uses"))
	switch {
	case platformPackage.Matches(name):
		f.Message = "the optional package " + name + ", which holds the binary for this machine, was not installed"
		return f.help("install the server again on this machine, without npm's omit=optional setting; first rename %s", cmp.Or(in.install().Folder, "its node_modules"))
	case in.install().IgnoresScripts:
		f.Message += ", because npm's ignore-scripts setting is on"
	case in.said.Command != "":
		return in.advise(f, "")
	}
	return f.help("if you trust the package, build it: `%s`", in.rebuild(name))
}

func otherABI(in *inquiry) *Finding {
	if !in.failedOn(complaint.OtherABI) {
		return nil
	}
	name, have := complaint.PackageOf(in.said.Subject), in.runtime()
	return in.fromComplaint(runtimeVersion, "the native module %s was built for another version of Node than the server's %s", cmp.Or(name, base(in.said.Subject)), have.Version).
		help("rebuild it with the Node that the client uses, %s: %s", have.Path, in.rebuild(name))
}

func otherMachine(in *inquiry) *Finding {
	if in.exited() && in.Trace.Exit.Signal == "SIGILL" {
		return in.withStderr(wrongPlatform.finding(suspected, "the server uses an instruction that this processor lacks, such as AVX2 (SIGILL)")).
			help("use a build for older processors, often called baseline, or build it from source")
	}
	if !in.failedOn(complaint.OtherMachine) {
		return nil
	}
	f := in.fromComplaint(wrongPlatform, "%s", in.saying(cmp.Or(in.said.Subject, "the server")+" was built for another processor or system"))
	if in.run.Role == launchers.RunsContainer {
		return f.help("use an image for this processor, or give docker --platform linux/amd64")
	}
	return in.advise(f, "install it again on this machine, with a runtime built for this processor; if there is no build for this platform, tell its author")
}
