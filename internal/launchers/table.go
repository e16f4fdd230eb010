package launchers

import "slices"

// Launcher is all that is known of one launcher or runtime. The zero value is any other program.
type Launcher struct {
	Name string
	// Runtime is "node" or "python" when the server runs on one of them.
	Runtime string
	Role    Role

	// Store is where it keeps installed servers, when a probe can check them.
	Store Store
	// CacheVariables and CacheOption point it at another cache.
	CacheVariables []string
	CacheOption    string
	// ProjectFiles are what it reads from its folder or one above, even for a server that is no part of that project.
	ProjectFiles []string

	// These options choose its folder, choose its runtime, add a dependency, spare the registry and silence its banner.
	FolderOption, RuntimeOption, DependencyOption, OfflineOption, QuietOption string
	// EnvironmentVariable moves the environment that it keeps in a project, and replaces when its runtime changes.
	// SpareOption makes it leave that alone.
	EnvironmentVariable, SpareOption string
	// EnvOptions pass a variable on to a server that inherits none.
	EnvOptions []string
	// IsolatingOptions make the runtime ignore its variables. UnbufferedOption works even then.
	IsolatingOptions []string
	UnbufferedOption string
	// LateOptions are those of its own that people put after the server's name.
	LateOptions string
	// Bypass says how to do without a build tool that keeps stdin from the server.
	Bypass string
	// RefusesYes means that it has no -y, which people carry over from npx.
	RefusesYes bool
	// ShellOptions give it a command in place of a package. With neither, it opens a shell.
	ShellOptions []string

	// commands are the ways to call it: a program, and any words that follow its general options.
	commands []string
	// valued are the options that take a value. Where switches is set, they are the ones that take none.
	valued, switches string
	// specOptions name the packages to install, and codeOptions give a program in place of a script.
	specOptions, codeOptions []string
	isScript                 func(inv Invocation) bool
}

// Role is what a launcher does with the word that follows its options.
type Role int

const (
	RunsFile      Role = iota + 1 // an interpreter
	RunsPackage                   // it installs a package from a registry first
	RunsProject                   // a script or program of the project in its folder
	RunsContainer                 // an image, whose paths and variables are its own
)

// Compose is the name of the launcher that, unlike docker, passes stdin on unasked.
const Compose = "docker compose"

// Store is a layout of installed packages.
type Store string

const (
	NpxStore Store = "npx"
	UvStore  Store = "uv"
	BunStore Store = "bun"
)

const (
	npmValued = "-p --package -c --call --cache --userconfig --registry --prefix --loglevel --shell -w --workspace " +
		"--node-options --script-shell -C --dir --cwd --fetch-retries"
	npxSwitches = "-y --yes --no -q --quiet -s --silent --offline --prefer-offline --prefer-online --ignore-scripts " +
		"--legacy-peer-deps --force -f --verbose -d --ignore-existing --foreground-scripts"
	uvValued = "--from --with -w --with-editable --with-requirements -p --python --index --index-url -i --default-index " +
		"--extra-index-url -f --find-links --cache-dir --directory --project --env-file --config-file -c --constraints " +
		"--overrides --extra --group --package --prerelease --resolution --exclude-newer --refresh-package " +
		"--reinstall-package --upgrade-package -P --index-strategy --link-mode --color --python-preference " +
		"--allow-insecure-host --build-constraints -b --config-setting -C --config-settings-package --exclude-newer-package " +
		"--fork-strategy --keyring-provider --no-binary-package --no-build-isolation-package --no-build-package " +
		"--no-editable-package --no-extra --no-group --no-sources-package --only-group --prerelease-package " +
		"--python-platform --torch-backend --upgrade-group"
	nodeValued     = "-r --require --import --loader --experimental-loader --env-file -e --eval -p --package --cwd --config -C --conditions"
	dockerSwitches = "-i -t -d -P -q -D --rm --interactive --tty --detach --init --privileged --read-only --quiet --publish-all " +
		"--no-healthcheck --oom-kill-disable --sig-proxy --debug --use-api-socket --disable-content-trust --tls --tlsverify " +
		"--replace --rmi --env-host --no-hosts --no-hostname --http-proxy --read-only-tmpfs --rootfs --unsetenv-all"
	composeSwitches = "-i -t -T -d -P -q --rm --interactive --tty --no-TTY --no-tty --detach --build --no-deps --privileged --quiet --quiet-build " +
		"--quiet-pull --remove-orphans --service-ports --use-aliases --compatibility --dry-run --all-resources"
)

var (
	npmProject = []string{"package.json", ".npmrc"}
	uvProject  = []string{"uv.toml", "pyproject.toml", ".python-version"}
	npmSpecs   = []string{"-p", "--package"}
)

// table is searched in order, so a command with a subcommand stands before the bare program.
var table = []Launcher{
	{Name: "npx", commands: []string{"npx", "npm exec", "npm x"}, Runtime: "node", Role: RunsPackage, valued: npmValued, switches: npxSwitches,
		specOptions: npmSpecs, Store: NpxStore, CacheVariables: []string{"npm_config_cache"}, CacheOption: "--cache", ProjectFiles: npmProject,
		OfflineOption: "--prefer-offline", ShellOptions: []string{"-c", "--call"}, LateOptions: "-y --yes"},
	{Name: "pnpm dlx", commands: []string{"pnpx", "pnpm dlx", "yarn dlx"}, Runtime: "node", Role: RunsPackage, valued: npmValued,
		specOptions: npmSpecs, ProjectFiles: npmProject, RefusesYes: true},
	{Name: "npm", commands: []string{"npm"}, Runtime: "node", Role: RunsProject, valued: npmValued, FolderOption: "--prefix", QuietOption: "--silent"},
	{Name: "pnpm", commands: []string{"pnpm"}, Runtime: "node", Role: RunsProject, valued: npmValued, QuietOption: "--silent"},
	{Name: "yarn", commands: []string{"yarn"}, Runtime: "node", Role: RunsProject, valued: npmValued, QuietOption: "--silent"},
	{Name: "bunx", commands: []string{"bunx", "bun x"}, Runtime: "node", Role: RunsPackage, valued: nodeValued, specOptions: npmSpecs,
		Store: BunStore, CacheVariables: []string{"BUN_INSTALL_CACHE_DIR", "BUN_TMPDIR", "TMPDIR", "TEMP", "TMP"}, ProjectFiles: npmProject},
	{Name: "uvx", commands: []string{"uvx", "uv tool run", "uv tool uvx"}, Runtime: "python", Role: RunsPackage, valued: uvValued,
		specOptions: []string{"--from"}, Store: UvStore, CacheVariables: []string{"UV_CACHE_DIR"}, CacheOption: "--cache-dir", ProjectFiles: uvProject,
		FolderOption: "--directory", RuntimeOption: "--python", DependencyOption: "--with", OfflineOption: "--offline", RefusesYes: true,
		LateOptions: "--from --with --python"},
	{Name: "uv run", commands: []string{"uv run"}, Runtime: "python", Role: RunsProject, valued: uvValued, isScript: namesPythonFile,
		ProjectFiles: uvProject, FolderOption: "--directory", RuntimeOption: "--python", DependencyOption: "--with",
		EnvironmentVariable: "UV_PROJECT_ENVIRONMENT", SpareOption: "--isolated", LateOptions: "--directory --project --with"},
	{Name: "docker", Role: RunsContainer, switches: dockerSwitches, EnvOptions: []string{"-e", "--env"},
		LateOptions: "-i --rm -e --env --env-file -v --mount --network",
		commands:    []string{"docker run", "docker container run", "docker exec", "podman run", "podman container run", "podman exec"}},
	{Name: Compose, Role: RunsContainer, switches: composeSwitches, EnvOptions: []string{"-e", "--env"},
		commands: []string{"docker compose run", "docker compose exec", "docker-compose run", "docker-compose exec"}},
	{Name: "node", commands: []string{"node", "nodejs"}, Runtime: "node", Role: RunsFile, valued: nodeValued,
		codeOptions: []string{"-e", "--eval", "-p", "--print"}, isScript: func(Invocation) bool { return true }},
	{Name: "gradle", commands: []string{"gradle", "gradlew"},
		Bypass: "build the server once, with the task installDist or shadowJar, and make the script or java -jar the command"},
	{Name: "bun", commands: []string{"bun run", "bun"}, valued: nodeValued, isScript: namesFile},
	{Name: "deno", commands: []string{"deno run", "deno"}, valued: nodeValued, isScript: namesFile},
	{Name: "python", commands: []string{"python", "pythonw", "py", "pypy"}, Runtime: "python", Role: RunsFile, valued: "-c -W -X",
		codeOptions: []string{"-c"}, isScript: func(inv Invocation) bool { return !slices.ContainsFunc(inv.Options, runsModule) },
		IsolatingOptions: []string{"-I", "-E"}, UnbufferedOption: "-u"},
}
