package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/wincmd"
)

// losesPath reports a spelling of PATH that the server never gets. Of two names that differ in case, Node on Windows
// keeps the one that sorts first.
func (r *reader) losesPath(name string) bool {
	return r.machine.windows() && r.client.pathKey != "" && strings.EqualFold(name, "PATH") && name > r.client.pathKey
}

// notePathKey reports a PATH in the entry that is not spelt as the client's own.
func (r *reader) notePathKey() {
	env, own := r.get(r.envKey), r.client.pathKey
	name := anyCase(env, own)
	if !r.machine.windows() || own == "" || name == own || r.envIgnored {
		return
	}
	rename := fmt.Sprintf("rename %q to %q", name, own)
	problem := evidence.Problem{ID: evidence.PathIgnoredProblem, Code: evidence.ConfigWrongKey, Help: rename, Repair: rename,
		Suspected: r.client.Doubts(evidence.RulePath),
		Message:   fmt.Sprintf("%s ignores %q in the entry's %s, because it sets %q itself", r.client.Title, name, r.envKey, own)}
	if !r.losesPath(name) {
		r.server.Rules.EnvPath, problem.ID = evidence.PathReplaces, evidence.PathReplacedProblem
		problem.Message = fmt.Sprintf("in %s on Windows, %q in the entry's %s replaces the whole PATH, while %q adds to it", r.client.Title, name, r.envKey, own)
	}
	r.report(env.Get(name), problem, func(s *splicer) { s.rename(own, r.field(r.envKey, name)...) })
}

// noteCmdArgument does not quote the argument, which is often a password or an address with one in it.
func (r *reader) noteCmdArgument() {
	argv := r.launch.Argv
	if !r.machine.windows() || r.launch.Spawn != evidence.SpawnCmd || len(argv) == 0 || wincmd.IsShell(argv[0]) {
		return
	}
	for i, word := range argv[1:] {
		// Without its caret, a range such as name@^1 still names a release.
		if sign := wincmd.Exposed(strings.Replace(word, "@^", "@", 1)); sign != "" {
			r.report(r.get(r.argsKey), evidence.Problem{ID: evidence.CmdArgumentProblem, Code: evidence.WindowsShim,
				Message: fmt.Sprintf("%s starts the server through cmd.exe, which acts on the %s in argument %d, so the server does not get it whole", r.client.Title, sign, i+1),
				Help:    `pass the value in a variable under env if the server takes one; in a version's bound, put a space before the sign, as in "mcp <2"`}, nil)
			return
		}
	}
}

// startsShim reports a command that on Windows is one of the scripts that npm installs.
func (r *reader) startsShim() bool {
	argv := r.launch.Argv
	return r.machine.windows() && len(argv) > 0 && r.server.Proxy == nil && slices.Contains([]string{"npx", "npm", "pnpm", "pnpx", "yarn"}, launchers.Program(argv[0]))
}

// noteBatchArgument rests on reports (anthropics/claude-ai-mcp#891, anthropics/claude-code#91526). A space is common
// and mostly harmless, so it gets only a note.
func (r *reader) noteBatchArgument() {
	if !r.startsShim() {
		return
	}
	args := r.launch.Argv[1:]
	at := slices.IndexFunc(args, func(word string) bool { return strings.ContainsAny(strings.Replace(word, "@^", "@", 1), "&|<>^") })
	what, aside := "a character that cmd.exe acts on", at < 0
	if aside {
		at, what = slices.IndexFunc(args, func(word string) bool { return strings.Contains(word, " ") }), "a space"
	}
	if at >= 0 {
		r.suspect(evidence.Problem{ID: "batch-argument", Code: evidence.WindowsShim, Aside: aside,
			Message: fmt.Sprintf("argument %d holds %s, and some versions of %s spoil that on the way through cmd.exe", at+1, what, r.client.Title),
			Help:    "if the server fails there, install its package, and make node the command and the server's script its first argument"})
	}
}
