package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// model works out the launch, and notes the references that the client leaves unresolved on the way.
func (r *reader) model() {
	server, client := r.server, r.client
	var mends []func(*splicer)
	// field expands one text, and plans to write it back mended.
	field := func(in part, where, text string, path ...string) string {
		expanded, mended := r.resolve(in, where, text, 0)
		if mended != text {
			mends = append(mends, func(s *splicer) { s.set(document.Text(mended), r.field(path...)...) })
		}
		return expanded
	}
	pairs := func(in part, written []string, ignored bool, path ...string) (expanded []string) {
		for _, pair := range written {
			if name, value := environ.Split(pair); !ignored {
				expanded = append(expanded, name+"="+field(in, name+" in "+path[len(path)-1], value, slices.Concat(path, []string{name})...))
			}
		}
		return expanded
	}

	argv, mendedArgv := r.modelArgv()
	if !slices.Equal(mendedArgv, server.Argv) {
		mends = append(mends, func(s *splicer) { r.setWords(s, slices.Concat(server.Proxy, mendedArgv), false) })
	}
	r.launch = evidence.Launch{Source: evidence.Modelled, Transport: server.Transport, Argv: argv, Spawn: r.spawn(), Dir: r.folder(), FallsBack: r.fallsBack}
	r.launch.Sockets = client.givesSockets && r.machine.Env.OS == "linux" && server.Transport == evidence.Stdio && server.Proxy == nil
	r.launch.Env = r.environment(pairs(inEnv, server.Env, r.envIgnored, r.envKey)).Vars
	if client.HonoursCwd && server.Transport == evidence.Stdio {
		base := r.launch.Dir
		if plugin := r.config.Plugin; plugin != nil && plugin.root != "" && server.Cwd != "" {
			base = plugin.root
		}
		cwd := r.machine.within(base, field(inCwd, "cwd", server.Cwd, "cwd"))
		if !client.forgivesCwd || r.machine.Glob == nil || r.machine.exists(cwd) {
			r.launch.Dir = cwd
		}
	}
	r.launch.URL = field(inURL, r.urlKey, server.URL, r.urlKey)
	r.launch.Headers = append(pairs(inHeaders, server.Headers, r.headersIgnored, r.headersPath...), r.headers...)

	r.noteUnresolved(together(append(mends, r.passByName)))
	r.noteCmdArgument()
	r.noteTerminalCommand()
}

func (r *reader) spawn() evidence.Spawn {
	if words := slices.Concat(r.server.Proxy, r.server.Argv); len(words) > 0 && slices.Contains(r.client.throughCmd, words[0]) {
		return evidence.SpawnCmd
	}
	return r.client.spawn
}

func (r *reader) modelArgv() (expanded, mended []string) {
	argv := r.server.Argv
	script := scriptFrom(argv)
	// mcp-remote fills in ${X} by itself, and its manual tells people to rely on that.
	bridged := slices.ContainsFunc(argv, func(word string) bool { return strings.Contains(word, "mcp-remote") })
	for i, word := range argv {
		if words, isList := r.config.Plugin.spread(word); isList {
			expanded, mended = append(expanded, words...), append(mended, word)
			continue
		}
		in, where := inArgs, "the arguments"
		if i == 0 {
			in, where = inCommand, "the command"
		}
		var downstream form
		switch {
		case i >= script && slices.ContainsFunc(argv[:script], isProgram("powershell", "pwsh")):
			downstream = shellForms | envColon
		case i >= script && slices.ContainsFunc(argv[:script], isProgram("cmd")):
			downstream = percent
		case i >= script:
			downstream = shellForms
		case r.spawn() == evidence.SpawnCmd && r.machine.windows():
			downstream = percent
		}
		if bridged && strings.Contains(word, ":") && i > 0 && argv[i-1] == "--header" {
			downstream |= braced
		}
		value, written := r.resolve(in, where, word, downstream)
		expanded, mended = append(expanded, value), append(mended, written)
	}
	return expanded, mended
}

func isProgram(names ...string) func(string) bool {
	return func(word string) bool { return slices.Contains(names, launchers.Program(word)) }
}

func (r *reader) folder() string {
	switch {
	case r.client.Generic():
		return r.config.machine.Dir
	case r.config.Plugin != nil && r.config.Plugin.dir != "":
		return r.config.Plugin.dir
	case r.client.folder != nil:
		return r.client.folder(r.config.Source, r.machine)
	}
	return r.machine.Dir
}

func (r *reader) environment(own []string) environ.Env {
	env := r.client.inherit(r.machine).With(r.passed...)
	if r.config.Plugin != nil {
		env = env.With(r.config.Plugin.env...)
	}
	if r.server.Transport != evidence.Stdio {
		// The client itself makes the connection, so its own proxy and certificate settings count, and env does not.
		if r.client.Generic() {
			return env.With(own...)
		}
		return r.machine.Env
	}
	env = env.With(r.envFile()...)
	r.notePathKey()
	for _, pair := range own {
		name, value := environ.Split(pair)
		switch {
		case r.client.ignores(name):
			r.noteDropped(name)
		case r.losesPath(name):
		case r.server.Rules.EnvPath == evidence.PathAppended && strings.EqualFold(name, "PATH"):
			added := environ.Env{OS: env.OS, Vars: []string{"PATH=" + value}}
			env = env.With("PATH=" + env.JoinPath(append(env.Path(), added.Path()...)...))
		default:
			env = env.With(pair)
		}
	}
	return env.Without(r.unset...)
}

// noteDropped reports a variable of the entry's that never reaches the server.
func (r *reader) noteDropped(name string) {
	help := "remove it, and have a script set it and then start the server"
	if !r.machine.windows() {
		help = fmt.Sprintf(`remove it, make "env" the command, and put %s=VALUE and the old command first in the arguments`, name)
	}
	r.report(r.get(r.envKey).Get(name), evidence.Problem{ID: evidence.DroppedProblem, Code: evidence.ConfigInvalidEntry, Help: help,
		Aside:   strings.EqualFold(name, "PATH"), // these clients make a good one themselves
		Message: fmt.Sprintf("%s leaves %s out of the entry's %s, so the server does not get it", r.client.Title, name, r.envKey)}, nil)
}

// ignores reports a name that the client leaves out of an entry's env.
func (c *Client) ignores(name string) bool {
	return c.EnvPath == evidence.PathIgnored && strings.EqualFold(name, "PATH") ||
		slices.ContainsFunc(c.drops, func(dropped string) bool { return strings.EqualFold(dropped, name) })
}

func (r *reader) envFile() []string {
	name, node := r.optional("envFile"), r.get("envFile")
	if name == "" {
		return nil
	}
	if !r.client.fields.envFile {
		r.report(node, evidence.Problem{ID: "env-file-key", Code: evidence.ConfigWrongKey,
			Message: r.client.who() + " does not read envFile here, so the server gets none of its variables",
			Help:    "put the variables under " + r.envKey}, nil)
		return nil
	}
	file := r.machine.within(r.machine.Dir, r.expand(inCwd, "envFile", name))
	data, err := r.machine.read(file)
	if err != nil {
		problem := evidence.Problem{ID: "env-file", Code: evidence.ConfigInvalidEntry, Fatal: r.client.fields.envFileVital,
			Message: "the envFile " + file + " cannot be read", Help: "create that file, or correct or remove envFile"}
		if !problem.Fatal {
			problem.Message += "; whether " + r.client.who() + " still starts the server is unconfirmed"
		}
		r.report(node, problem, nil)
	}
	return dotenv(data)
}

// passByName moves each X = "${X}" from env to the list of variables that the client passes on.
func (r *reader) passByName(s *splicer) {
	var names []string
	for _, u := range r.unresolved {
		if u.replacement == "" && u.where == u.name+" in "+r.envKey && r.passable(u) {
			s.remove(r.field(r.envKey, u.name)...)
			names = append(names, u.name)
		}
	}
	r.pass(s, names)
}

// pass adds names to that list.
func (r *reader) pass(s *splicer, names []string) {
	key := r.client.fields.passList
	listed := texts(r.get(key))
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(listed, name) })
	switch {
	case len(names) == 0:
	case r.config.doc.Find(r.field(key)) != nil:
		s.replaceList(r.field(key), listed, slices.Concat(listed, names))
	default: // what is listed in a weaker file would be replaced
		s.set(document.Strings(slices.Concat(listed, names)...), r.field(key)...)
	}
}
