package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// LogPlaces lists where the client writes down how this server fared.
func (c *Config) LogPlaces(server evidence.Server) []clientlog.Place {
	if c.Client.logs == nil || c.Path == "" {
		return nil
	}
	// The logs are about the installed config, and say nothing of a copy.
	if p, rank := c.Client.locate(c.file(), c.site()); c.Plugin == nil && (rank < 0 || p.instead != "") {
		return nil
	}
	return c.Client.logs(c.machine, logged{name: server.Name, file: c.file(), project: c.projectOf(server)})
}

// projectOf is the folder that an entry is for, or "" for one that serves everywhere.
func (c *Config) projectOf(server evidence.Server) string {
	if len(server.Key) > 2 && server.Key[0] == "projects" {
		return server.Key[1]
	}
	return c.Workspace
}

// ServesIn reports whether this entry is the one that its name stands for when the client runs in a folder.
func (c *Config) ServesIn(server evidence.Server, folder string) bool {
	m := c.site()
	if project := c.projectOf(server); project != "" {
		return m.holds(project, folder)
	}
	if m.same(folder, m.Dir) {
		return true // or it would have been skipped
	}
	m.Dir = folder
	if c.Client.local != nil && c.doc != nil {
		if key := c.Client.local(c.doc.Root, m); key != nil && c.doc.Find(key).Get(server.Name) != nil {
			return false
		}
	}
	return m.exists(folder) && !slices.ContainsFunc(c.Client.locations(m), func(p place) bool {
		if p.project == "" || p.instead != "" {
			return false
		}
		data, _ := m.read(p.path)
		doc, err := document.Parse(data, c.Client.syntax)
		return err == nil && doc.Root.Get(c.Client.root).Get(server.Name) != nil
	})
}

// BackupPatterns match the copies that the client keeps of this file. Claude Code rewrites ~/.claude.json at every
// start, so only they can tell whether an entry has changed.
func (c *Config) BackupPatterns() []string {
	m := c.machine
	if !m.same(c.file(), claudeState(m)) {
		return nil
	}
	return m.patterns([]string{claudeFolder(m, "backups"), m.parent(c.file())}, ".claude.json.backup*")
}

// DiffersIn reports whether another state of the file starts a server differently. A proxy in front makes no difference.
func (c *Config) DiffersIn(other []byte, server evidence.Server) bool {
	earlier, err := c.Reload(other)
	if err != nil {
		return false
	}
	then, found := earlier.Find(server.Key)
	settings := func(s evidence.Server) string {
		return fmt.Sprintf("%q", []any{s.Argv, slices.Sorted(slices.Values(s.Env)), s.Cwd, s.URL, slices.Sorted(slices.Values(s.Headers)), s.Transport,
			s.Rules.StartLimit.String(), s.Rules.Calls.Limit.String()})
	}
	return found && (settings(then.Server) != settings(server) || len(then.Launch.Env) < len(c.launchOf(server).Env))
}

func (c *Config) launchOf(server evidence.Server) evidence.Launch {
	entry, _ := c.Find(server.Key)
	return entry.Launch
}

// Ran reports whether a run may be of this entry, as far as its log gives the command.
func (e Entry) Ran(run *clientlog.Run) bool {
	if run.Argv == nil || e.Server.Skip != "" {
		return true
	}
	// A log that has the command as one line has lost the bounds of its words.
	if run.Path == nil && !run.ProgramOnly {
		written := strings.Fields(strings.Join(slices.Concat(e.Server.Proxy, e.Launch.Argv), " "))
		expands := slices.ContainsFunc(e.Server.Argv, func(word string) bool { return strings.Contains(word, "${") })
		if expands || slices.Equal(written, run.Argv) {
			return true
		}
	}
	return e.loggedArgv(run) != nil
}

// LoggedLaunch takes the command and PATH from a run of this entry. It is nil if the log has no PATH, or if the
// entry sets its own, which replaces the client's.
func (e Entry) LoggedLaunch(run *clientlog.Run) *evidence.Launch {
	env := environ.Env{Vars: e.Launch.Env}
	if slices.ContainsFunc(run.Path, func(folder string) bool { return strings.Contains(folder, `:\`) }) {
		env.OS = "windows"
	}
	if len(run.Path) == 0 || (environ.Env{OS: env.OS, Vars: e.Server.Env}).Has("PATH") {
		return nil
	}
	launch := e.Launch
	launch.Source, launch.Origin = evidence.Recorded, run.File
	launch.Argv, launch.Env = e.loggedArgv(run), env.With("PATH="+env.JoinPath(run.Path...)).Vars
	if launch.Argv == nil {
		return nil
	}
	return &launch
}

// loggedArgv gives the entry's words with the command that the client found, or nil if the run is of another entry.
func (e Entry) loggedArgv(run *clientlog.Run) []string {
	logged, written := run.Argv, slices.Concat(e.Server.Proxy, e.Launch.Argv)
	if len(e.Launch.Argv) == 0 || len(logged) == 0 {
		return nil
	}
	// On Windows the client puts cmd.exe /C in front of a batch file.
	shell := launchers.Program(logged[0]) == "cmd"
	switch {
	case run.ProgramOnly && shell:
		logged = written
	case run.ProgramOnly:
		logged = slices.Concat(logged, written[1:])
	case shell && len(logged) == len(written)+2 && strings.EqualFold(logged[1], "/c"):
		logged = logged[2:]
	}
	found := !strings.ContainsAny(written[0], `/\`) && launchers.Program(logged[0]) == launchers.Program(written[0])
	switch {
	case !slices.Equal(logged[1:], written[1:]), !found && slashed(logged[0]) != slashed(written[0]):
		return nil
	case len(e.Server.Proxy) > 0:
		return e.Launch.Argv
	}
	return logged
}
