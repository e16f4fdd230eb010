package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// An editor that is started from the desktop gets the variables of a new login, and one that is started from a
// terminal gets that terminal's. Nothing shows which, so servers get this terminal's, and the difference is a warning.

// suspect adds a problem that the entry may not have.
func (r *reader) suspect(problem evidence.Problem) {
	problem.Suspected = true
	if !slices.ContainsFunc(r.server.Problems, func(p evidence.Problem) bool { return p.ID == problem.ID }) {
		r.server.Problems = append(r.server.Problems, problem)
	}
}

// mayLackTerminal reports an editor that probably has another environment than ours. In a development container both have the image's.
func (r *reader) mayLackTerminal() bool {
	return r.client.fromDesktop && !r.machine.Env.Has("REMOTE_CONTAINERS") && !r.machine.Env.Has("CODESPACES")
}

// lastingly says how to give a setting to the apps that the user starts later.
func (r *reader) lastingly(setting string) string {
	const profile = "in your shell's profile"
	return fmt.Sprintf("%s %s and restart %s, or start it from this terminal",
		setting, r.machine.byOS(profile, profile, "among your account's environment variables"), r.client.Title)
}

// noteTerminalCommand reports a command that an activated environment, a version manager or a typed export provides.
func (r *reader) noteTerminalCommand() {
	m, run := r.machine, launchers.Parse(r.launch.Argv)
	ownPath := environ.Env{OS: m.Env.OS, Vars: slices.Concat(r.server.Env, run.Env)}.Has("PATH") && !r.client.ignores("PATH")
	if !r.mayLackTerminal() || len(run.Words) == 0 || ownPath || run.Wrapped() && launchers.IsShell(r.launch.Argv[0]) {
		return
	}
	command, needsNode := run.Words[0], run.Runtime == "node" && run.Role != launchers.RunsFile && run.Store != launchers.BunStore
	if strings.ContainsAny(command, `/\`) {
		if !needsNode || m.windows() {
			return
		}
		command = "node" // its #! line looks for that
	}
	here := m.which(command, m.Env.Path())
	if here == "" || m.which(command, m.DesktopPath) == here {
		return
	}
	login := m.login()
	if login.Vars == nil {
		return
	}
	there := m.which(command, slices.Concat(login.Path(), m.DesktopPath))
	problem := evidence.Problem{ID: evidence.LoginPathProblem, Code: evidence.NotOnClientPath,
		Message: fmt.Sprintf("%s is only on this terminal's PATH, in %s, so %s does not find it if it was started from the desktop", command, m.parent(here), r.client.Title),
		Help:    "write its full path as the command: " + here}
	switch {
	case there == "" && needsNode:
		problem.Help = r.lastingly("add that folder to PATH")
	case there == "":
	case run.Name == "python" && !m.same(m.resolved(m.parent(here)), m.resolved(m.parent(there))): // each has libraries of its own
		problem.Message = fmt.Sprintf("%s is %s only on this terminal's PATH; if %s was started from the desktop, it runs %s", command, here, r.client.Title, there)
	default:
		return
	}
	r.suspect(problem)
}

// noteTerminalVariable is told of each reference that had a value.
func (r *reader) noteTerminalVariable(ref reference, where string) {
	if !r.mayLackTerminal() || ref.form&(envColon|braced) == 0 || !r.machine.Env.Has(ref.name) || sdkVariables(r.machine).Has(ref.name) {
		return
	}
	// The desktop's session sets these by itself.
	ofSession := slices.ContainsFunc([]string{"XDG_", "SSH_", "DBUS_", "LC_", "LANG", "DISPLAY", "WAYLAND_", "TMP", "PROGRAM", "COMPUTERNAME"},
		func(start string) bool { return strings.HasPrefix(strings.ToUpper(ref.name), start) })
	if ofSession {
		return
	}
	if login := r.machine.login(); login.Vars != nil && !login.Has(ref.name) {
		r.suspect(evidence.Problem{ID: evidence.LoginVariableProblem, Code: evidence.VariableUnresolved, Help: r.lastingly("set " + ref.name),
			Message: fmt.Sprintf("%s, which is used in %s, is set only in this terminal, so %s lacks it if it was started from the desktop", ref.name, where, r.client.Title)})
	}
}
