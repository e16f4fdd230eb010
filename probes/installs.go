package probes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"mcp-doctor/internal/environ"
)

type installFolder struct{ via, path string }

// installFolders lists the folders where version managers and installers put programs, newest version first.
// A manager's own default comes before its other versions.
func installFolders(env environ.Env) []installFolder {
	var folders []installFolder
	add := func(via, root string, patterns ...string) {
		for _, pattern := range patterns {
			if !filepath.IsAbs(root) {
				return
			}
			matches := glob(root, pattern)
			slices.SortStableFunc(matches, func(a, b string) int { return versionIn(b[len(root):]).Compare(versionIn(a[len(root):])) })
			for _, match := range matches {
				folders = append(folders, installFolder{via, match})
			}
		}
	}
	home := func(name string) string { return filepath.Join(env.Home(), name) }
	or := func(variable, fallback string) string { return cmp.Or(env.Get(variable), fallback) }

	add("uv", or("XDG_BIN_HOME", home(".local/bin")), ".")
	add("cargo", home(".cargo"), "bin")
	add("bun", or("BUN_INSTALL", home(".bun")), "bin")
	add("deno", or("DENO_INSTALL", home(".deno")), "bin")
	add("go", or("GOPATH", home("go")), "bin")
	add(".NET", or("DOTNET_ROOT", home(".dotnet")), ".", "tools")
	add("pixi", home(".pixi"), "bin")
	condas := []string{"anaconda3", "miniconda3", "miniforge3", "mambaforge", "micromamba"}
	if env.OS == "windows" {
		local, roaming := env.Get("LOCALAPPDATA"), env.Get("APPDATA")
		add("the Node installer", env.Get("ProgramFiles"), "nodejs")
		add("npm", roaming, "npm")
		add("nvm", or("NVM_SYMLINK", `C:\nvm4w\nodejs`), ".")
		add("nvm", or("NVM_HOME", filepath.Join(local, "nvm")), "v*")
		add("fnm", or("FNM_DIR", filepath.Join(roaming, "fnm")), "aliases/default", "node-versions/*/installation")
		add("Volta", or("VOLTA_HOME", filepath.Join(local, "Volta")), "bin")
		add("Volta", env.Get("ProgramFiles"), "Volta")
		add("mise", or("MISE_DATA_DIR", filepath.Join(local, "mise")), "shims")
		add("pyenv", home(".pyenv"), "pyenv-win/shims")
		add("Scoop", or("SCOOP", home("scoop")), "shims")
		add("pnpm", or("PNPM_HOME", filepath.Join(local, "pnpm")), ".")
		add("the Python installer", local, "Programs/Python/Python3*", "Programs/Python/Python3*/Scripts")
		add("WinGet", local, "Microsoft/WinGet/Links")
		add("pip", roaming, "Python/Python3*/Scripts")
		add("Chocolatey", env.Get("ProgramData"), "chocolatey/bin")
		add("Docker", env.Get("ProgramFiles"), "Docker/Docker/resources/bin")
		for _, conda := range condas {
			for _, root := range []string{env.Home(), local, env.Get("ProgramData")} {
				add("conda", root, conda, conda+"/Scripts")
			}
		}
		return folders
	}
	for _, root := range []string{or("NVM_DIR", home(".nvm")), filepath.Join(or("XDG_CONFIG_HOME", home(".config")), "nvm")} {
		if alias, err := os.ReadFile(filepath.Join(root, "alias", "default")); err == nil {
			add("nvm", root, "versions/node/v"+strings.TrimPrefix(strings.TrimSpace(string(alias)), "v")+"*/bin")
		}
		add("nvm", root, "versions/node/*/bin")
	}
	for _, root := range []string{or("FNM_DIR", home(".local/share/fnm")), home(".fnm"), home("Library/Application Support/fnm")} {
		add("fnm", root, "aliases/default/bin", "node-versions/*/installation/bin")
	}
	add("Volta", or("VOLTA_HOME", home(".volta")), "bin")
	add("asdf", or("ASDF_DATA_DIR", home(".asdf")), "installs/*/*/bin", "shims")
	add("mise", or("MISE_DATA_DIR", home(".local/share/mise")), "installs/*/*/bin", "shims")
	add("pyenv", or("PYENV_ROOT", home(".pyenv")), "shims", "versions/*/bin")
	add("uv", home(".local/share/uv"), "python/*/bin")
	add("pnpm", or("PNPM_HOME", home(".local/share/pnpm")), ".")
	add("pnpm", home("Library/pnpm"), ".")
	add("npm", home(".npm-global"), "bin")
	add("Yarn", home(".yarn"), "bin")
	add("n", or("N_PREFIX", home("n")), "bin")
	add("nodenv", home(".nodenv"), "shims")
	add("rbenv", home(".rbenv"), "shims")
	add("SDKMAN", or("SDKMAN_DIR", home(".sdkman")), "candidates/*/current/bin")
	add("pip", home("Library/Python"), "*/bin")
	for _, conda := range condas {
		for _, root := range []string{env.Home(), home("opt"), "/opt"} {
			add("conda", root, conda+"/bin")
		}
	}
	add("Nix", home(".nix-profile"), "bin")
	add("Docker", home(".docker"), "bin")
	add("Docker Desktop", "/Applications", "Docker.app/Contents/Resources/bin")
	add("OrbStack", home(".orbstack"), "bin")
	add("Rancher Desktop", home(".rd"), "bin")
	for _, root := range []string{"/opt/homebrew", "/home/linuxbrew/.linuxbrew"} {
		add("Homebrew", root, "bin", "opt/node@*/bin")
	}
	add("the Python installer", "/Library/Frameworks/Python.framework/Versions", "3*/bin")
	add("MacPorts", "/opt/local", "bin")
	add("snap", "/snap", "bin")
	add("the system", "/usr/local", "bin", "opt/node@*/bin", "share/dotnet")
	add("the system", "/usr", "bin")
	return folders
}

// versionIn finds the version in a path such as versions/node/v20.1.0/bin.
func versionIn(path string) *semver.Version {
	for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(`/\@-`, r) }) {
		if version, err := semver.NewVersion(part); err == nil {
			return version
		}
	}
	return semver.New(0, 0, 0, "", "")
}
