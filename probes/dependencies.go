package probes

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
)

// maxSuspects bounds the dependencies whose history is asked for.
const maxSuspects = 3

// install finds the server's installed code, and which of its dependencies an error involves.
func (p *Prober) install(s subject, c complaint.Complaint, cache *evidence.Cache) *evidence.Install {
	var install *evidence.Install
	if site := folderNamed(c.Frames, "site-packages", cache); site != "" || s.Runtime == "python" {
		install = pythonInstall(s, c, cmp.Or(site, ownSitePackages(s)))
	} else {
		install = nodeInstall(s, c, cache)
	}
	if install == nil {
		return nil
	}
	install.Suspects = install.Suspects[:min(len(install.Suspects), maxSuspects)]
	if cache != nil && cache.Package != "" && !p.StartsNothing && !c.Is(complaint.Unbuilt, complaint.OtherABI, complaint.OtherMachine, complaint.NoLibrary) {
		addHistory(s, install, cache.Package)
	}
	return install
}

// folderNamed finds the outermost folder of that name among the frames, or in the launcher's copy.
func folderNamed(frames []string, name string, cache *evidence.Cache) string {
	for _, file := range frames {
		if at := strings.Index(file, name); at > 0 && isDir(file[:at+len(name)]) {
			return file[:at+len(name)]
		}
	}
	if cache == nil || cache.Folder == "" {
		return ""
	}
	if found := append(glob(cache.Folder, name), glob(cache.Folder, "[Ll]ib/python*/"+name)...); len(found) > 0 {
		return found[0]
	}
	return ""
}

// ownSitePackages belongs to the virtual environment that the command lies in, or that uv keeps in its project.
func ownSitePackages(s subject) string {
	for _, environment := range []string{filepath.Dir(filepath.Dir(s.path(s.Words[0]))), nearest(s.dir, ".venv")} {
		if found := sitePackages(environment, "*.dist-info"); len(found) > 0 && exists(filepath.Join(environment, "pyvenv.cfg")) {
			return filepath.Dir(found[0])
		}
	}
	return ""
}

func wheelName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}

func pythonInstall(s subject, c complaint.Complaint, site string) *evidence.Install {
	if site == "" {
		return nil
	}
	install := &evidence.Install{Folder: site}
	owners, versions := pythonPackages(site)
	var modules []string
	if c.Is(complaint.Moved, complaint.NoModule) {
		top, _, _ := strings.Cut(cmp.Or(c.Module, c.Subject), ".")
		modules = []string{top, importedFrom(c.Frames, top)}
	}
	var caller string
	for _, file := range c.Frames {
		modules = append(modules, complaint.PackageOf(file))
		caller = cmp.Or(owners[complaint.PackageOf(file)], caller)
	}
	server := wheelName(s.Package())
	if server == "" && s.Script() == "" {
		server = caller
	}
	for _, module := range modules {
		name := owners[module]
		known := slices.ContainsFunc(install.Suspects, func(d evidence.Dependency) bool { return wheelName(d.Name) == name })
		if name != "" && name != server && !known {
			install.Suspects = append(install.Suspects, evidence.Dependency{Name: strings.ReplaceAll(name, "_", "-"), Version: versions[name], Floor: pythonFloor(site, server, name)})
		}
	}
	return install
}

// pythonPackages maps each importable name to the wheel that holds it, and each wheel to its version.
func pythonPackages(site string) (owners, versions map[string]string) {
	owners, versions = map[string]string{}, map[string]string{}
	for _, record := range glob(site, "*.dist-info/RECORD") {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(filepath.Dir(record)), ".dist-info"), "-")
		versions[wheelName(name)] = version
		rows, _ := os.ReadFile(record)
		for row := range strings.Lines(string(rows)) {
			if end := strings.IndexAny(row, "/.,"); end > 0 && (owners[row[:end]] == "" || row[:end] == wheelName(name)) {
				owners[row[:end]] = wheelName(name)
			}
		}
	}
	if versions["setuptools"] != "" { // it has dropped this module, so its list of files no longer shows it
		owners["pkg_resources"] = "setuptools"
	}
	return owners, versions
}

// importedFrom finds the package from which the failing code took a name, since an error about a class does not say.
func importedFrom(frames []string, name string) string {
	for _, file := range frames[:min(len(frames), 2)] {
		source, _ := os.ReadFile(file)
		if module := lazy.Pattern(`\b([a-z]\w+)\.` + regexp.QuoteMeta(name) + `\(`).Group(string(source)); module != "" && module != "self" {
			return module
		}
		for statement := range strings.SplitSeq("\n"+string(source), "\nfrom ") {
			module, rest, _ := strings.Cut(statement, " import ")
			names, _, _ := strings.Cut(rest, "\n")
			if strings.HasPrefix(names, "(") {
				names, _, _ = strings.Cut(rest, ")")
			}
			if slices.Contains(strings.FieldsFunc(names, func(r rune) bool { return strings.ContainsRune("(), \r\n\t", r) }), name) {
				top, _, _ := strings.Cut(module, ".")
				return top
			}
		}
	}
	return ""
}

// pythonFloor reads the lower bound from a line such as "Requires-Dist: mcp[cli]>=1.2,<3".
func pythonFloor(site, server, name string) string {
	for _, path := range glob(site, server+"-*.dist-info/METADATA") {
		metadata, _ := os.ReadFile(path)
		for line := range strings.Lines(string(metadata)) {
			requirement, isRequirement := strings.CutPrefix(line, "Requires-Dist: ")
			requirement, _, _ = strings.Cut(requirement, ";")
			words := strings.FieldsFunc(requirement, func(r rune) bool { return strings.ContainsRune("[]<>=~!(), \r\n", r) })
			if _, bound, bounded := strings.Cut(requirement, ">="); isRequirement && bounded && wheelName(words[0]) == name {
				return versionPattern.Regexp().FindString(strings.TrimSpace(strings.Split(bound, ",")[0]) + ".0")
			}
		}
	}
	return ""
}

func nodeInstall(s subject, c complaint.Complaint, cache *evidence.Cache) *evidence.Install {
	modules := folderNamed(append(slices.Clone(c.Frames), c.Subject), "node_modules", cache)
	if modules == "" && s.Script() != "" {
		modules = nearest(filepath.Dir(s.path(s.Script())), "node_modules")
	}
	if modules == "" {
		return nil
	}
	install := &evidence.Install{Folder: filepath.Dir(modules), IgnoresScripts: s.npmSetting("ignore-scripts") == "true"}
	var names []string
	if c.Is(complaint.Moved, complaint.NoModule) {
		names = []string{complaint.PackageOf(cmp.Or(c.Module, c.Subject)), complaint.PackageOf("node_modules/" + cmp.Or(c.Module, c.Subject))}
	}
	for _, file := range c.Frames {
		names = append(names, complaint.PackageOf(file))
	}
	server := s.Package()
	if s.Role == launchers.RunsFile {
		server = complaint.PackageOf(s.Script())
	}
	for _, name := range names {
		known := slices.ContainsFunc(install.Suspects, func(d evidence.Dependency) bool { return d.Name == name })
		if m := readManifest(filepath.Join(modules, name, "package.json")); m.Name == name && name != "" && name != server && !known {
			install.Suspects = append(install.Suspects, evidence.Dependency{Name: name, Version: m.Version})
		}
	}
	return install
}

// oftenShadowed are modules whose names people give to files of their own.
const oftenShadowed = " mcp fastmcp json logging types typing email http queue random secrets token socket select string calendar platform asyncio requests httpx "

// shadow finds a file beside a Python script that has the name of the package that could not be imported.
func shadow(s subject, c complaint.Complaint) string {
	module := cmp.Or(c.Module, c.Subject)
	top, _, nested := strings.Cut(module, ".")
	if s.Runtime != "python" || s.Script() == "" || !c.Is(complaint.Moved, complaint.NoModule) || c.Is(complaint.NoModule) && !nested {
		return ""
	}
	path := filepath.Join(filepath.Dir(s.path(s.Script())), top+".py")
	if exists(path) && (c.Is(complaint.NoModule) || slices.Contains(c.Frames, path) || c.Says(complaint.CircularImport) || strings.Contains(oftenShadowed, " "+top+" ")) {
		return path
	}
	return ""
}

// maxAncestors is how far above a script its project's root may lie.
const maxAncestors = 3

// moduleFolder finds a missing Python module in the server's own project: above its script, or in the terminal's folder.
func (p *Prober) moduleFolder(s subject, c complaint.Complaint) string {
	top, _, _ := strings.Cut(c.Subject, ".")
	if !c.Is(complaint.NoModule) || !c.Says(complaint.PythonImport) || top == "" || s.Store == launchers.UvStore {
		return ""
	}
	roots := []string{s.dir, p.Dir}
	if s.Script() != "" {
		roots = []string{filepath.Dir(s.path(s.Script()))}
		for range maxAncestors {
			roots = append(roots, filepath.Dir(roots[len(roots)-1]))
		}
	}
	for _, root := range roots {
		for _, folder := range []string{root, filepath.Join(root, "src")} {
			// A folder that merely has the package's name must also hold what is imported.
			module := filepath.Join(folder, strings.ReplaceAll(c.Subject, ".", "/"))
			holdsScript := strings.HasPrefix(s.path(s.Script()), module+string(filepath.Separator)) && (top == "src" || exists(filepath.Join(filepath.Dir(s.path(s.Script())), "__init__.py")))
			if exists(module+".py") || exists(filepath.Join(module, "__init__.py")) || exists(filepath.Join(module, "__main__.py")) || holdsScript {
				return folder
			}
		}
	}
	return ""
}
