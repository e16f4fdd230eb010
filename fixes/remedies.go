package fixes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/wincmd"
)

// Again is the unchanged launch.
func Again() Fix {
	return Fix{ID: "again", Title: "start it again, unchanged", Reach: SameLaunch, Guess: true}
}

// Vary is a guess that changes only the doctor's side of the conversation.
func Vary(id, title string, vary Variation) Fix {
	return Fix{ID: id, Title: title, Reach: SameLaunch, Guess: true, Vary: vary}
}

// SetArgv replaces the entry's whole command line.
func SetArgv(reach Reach, id, title string, argv []string) Fix {
	return Fix{ID: id, Title: title, Reach: reach, Edit: clients.Edit{Argv: argv}}
}

// Repair mends a problem that reading the entry showed.
func Repair(problem evidence.Problem) Fix {
	return Fix{ID: "repair:" + problem.ID, Title: problem.Repair, Reach: Respelling, Edit: clients.Edit{Repair: problem.ID}}
}

// Reinstall moves a launcher's copy of the server away, with any cache folders that share its files.
func Reinstall(cache evidence.Cache) Fix {
	return Fix{ID: "fresh-copy", Title: fmt.Sprintf("set %s aside so that %s reinstalls it", cache.Folder, cache.Launcher),
		Reach: OtherRuntime, SetAside: append([]string{cache.Folder}, cache.Linked...), Vary: Variation{FreshCache: true}}
}

// RemoveLock moves away a lock that no process holds.
func RemoveLock(lock string) Fix {
	return Fix{ID: "remove-lock", Title: "set the stale lock " + lock + " aside", Reach: OtherRuntime, SetAside: []string{lock}, Vary: Variation{FreshCache: true}}
}

// SetVariable writes a variable into the entry. The value must not be a secret.
func SetVariable(name, value string) Fix {
	return Fix{ID: "set:" + name, Title: fmt.Sprintf("set %s=%s in the entry's env", name, value), Reach: HarmlessValue,
		Edit: clients.Edit{Env: []string{name + "=" + value}}}
}

// ReplaceWords changes the launcher's words from index at, inside any wrapper.
// If the written command cannot be followed, the fix is not applicable.
func ReplaceWords(c *evidence.Case, reach Reach, id, title string, at, remove int, insert ...string) Fix {
	if throughBareCmd(c) {
		insert = slices.Clone(insert)
		for i, word := range insert {
			// A space before a version's bound means nothing to uv, and makes the client put the word in quotes.
			if bound := strings.IndexAny(word, "<>=!~"); bound > 0 && strings.ContainsAny(word, "<>") && wincmd.Exposed(word) != "" && word[0] != '-' {
				insert[i] = word[:bound] + " " + word[bound:]
			} else if wincmd.Exposed(word) != "" {
				return SetArgv(reach, id, title, nil)
			}
		}
	}
	return SetArgv(reach, id, title, launchers.Parse(c.Launch.Argv).Rewrite(c.Server.Argv, at, remove, insert...))
}

// throughBareCmd reports whether cmd.exe reads the launcher's words, each as an argument that nobody has escaped.
func throughBareCmd(c *evidence.Case) bool {
	argv := c.Launch.Argv
	if c.OS != "windows" || len(argv) == 0 {
		return false
	}
	if wincmd.IsShell(argv[0]) {
		return !strings.Contains(argv[len(argv)-1], " ") || len(argv) > 3
	}
	return c.Launch.Spawn == evidence.SpawnCmd
}

func folderOf(path string) string { return path[:max(strings.LastIndexAny(path, `/\`), 0)] }

// AddOption gives the launcher another option, ahead of the package or script.
func AddOption(c *evidence.Case, reach Reach, words ...string) Fix {
	inv := launchers.Parse(c.Launch.Argv)
	title := fmt.Sprintf("add %s after %s", launchers.Quote("", words...), launchers.Program(inv.Words[inv.OptionsAt-1]))
	return ReplaceWords(c, reach, "option:"+words[0], title, inv.OptionsAt, 0, words...)
}

// ChooseStdio gives the server the arguments that turn on its stdio transport, after its others.
func ChooseStdio(c *evidence.Case, words ...string) Fix {
	line := strings.Join(words, " ")
	return ReplaceWords(c, TransportOption, "arguments:"+line, "add "+line+" to the arguments", len(launchers.Parse(c.Launch.Argv).Words), 0, words...)
}

// SetCommand replaces the command by words that start the same program, and keeps the arguments.
func SetCommand(c *evidence.Case, id, title string, words ...string) Fix {
	return SetArgv(Respelling, id, title, slices.Concat(words, c.Server.Argv[1:]))
}

// UseFullPath makes a program that is installed elsewhere the command, and puts its interpreter within its reach.
func UseFullPath(c *evidence.Case, id string, at evidence.Location) Fix {
	var front, back []string
	if at.RuntimeDir != "" {
		front = []string{at.RuntimeDir}
	}
	inv := launchers.Parse(c.Launch.Argv)
	setsPath := c.OS != "windows" || c.Server.Rules.EnvPath != evidence.PathIgnored
	// cmd.exe cuts such a path at its space as soon as another argument is in quotes too.
	if throughBareCmd(c) && setsPath && strings.Contains(at.Path, " ") && folderOf(inv.Words[0]) == "" {
		return withPath(c, Fix{ID: id, Reach: Respelling}, append(front, folderOf(at.Path)), nil)
	}
	// Before any pull, docker runs a credential program that it looks for on PATH.
	if setsPath && launchers.Program(at.Path) == "docker" {
		back = []string{folderOf(at.Path)}
	}
	fix := ReplaceWords(c, Respelling, id, "use the full path "+at.Path, 0, 1, at.Path)
	if front == nil && back == nil {
		return fix
	}
	return withPath(c, fix, front, back)
}

// ExtendPath adds folders to the front and the back of the server's PATH, in the way that its client honours.
func ExtendPath(c *evidence.Case, id string, front, back []string) Fix {
	return withPath(c, Fix{ID: id, Reach: OtherRuntime}, front, back)
}

func withPath(c *evidence.Case, fix Fix, front, back []string) Fix {
	env := environ.Env{OS: c.OS, Vars: c.Launch.Env}
	written := environ.Env{OS: c.OS, Vars: c.Server.Env}
	middle := env.Path()
	rule := c.Server.Rules.EnvPath
	if written.Has("PATH") && rule == evidence.PathReplaces || rule == evidence.PathAppended && len(front) == 0 {
		middle = written.Path() // keeps the variables in it
	}
	name := "PATH"
	if c.OS == "windows" && rule == evidence.PathAppended && len(front) == 0 {
		name = "Path" // only the spelling that the client itself has is appended to
	}
	if slices.ContainsFunc(c.Server.Problems, func(p evidence.Problem) bool { return p.ID == evidence.PathIgnoredProblem }) {
		fix.Edit.Repair, middle = evidence.PathIgnoredProblem, slices.Concat(written.Path(), env.Path())
	}
	setting := name + "=" + env.JoinPath(slices.Concat(front, middle, back)...)
	title := "put " + env.JoinPath(front...) + " first on the server's PATH"
	if len(front) == 0 {
		title = "add " + env.JoinPath(back...) + " to the server's PATH"
	}
	fix.Title = strings.TrimPrefix(fix.Title+", and "+title, ", and ")
	if honoured := rule == evidence.PathReplaces || rule == evidence.PathAppended && len(front) == 0; honoured || c.OS == "windows" {
		fix.Edit.Env = append(fix.Edit.Env, setting)
		return fix
	}
	// This client would drop the setting or put it last, but env can set PATH whatever the client does.
	if fix.Edit.Argv == nil {
		fix.Edit.Argv = c.Server.Argv
	}
	fix.Edit.Argv = slices.Concat([]string{"/usr/bin/env", setting}, fix.Edit.Argv)
	return fix
}

// UseRuntime makes a server run on another installed Node or Python.
func UseRuntime(c *evidence.Case, id string, runtime evidence.Runtime) Fix {
	inv := launchers.Parse(c.Launch.Argv)
	var fix Fix
	switch {
	case inv.Role == launchers.RunsFile:
		fix = ReplaceWords(c, OtherRuntime, id, "run it with "+runtime.Path, 0, 1, runtime.Path)
	case inv.RuntimeOption != "":
		at, width := inv.OptionsAt, 0
		if option, ok := inv.Option(inv.RuntimeOption, "-p"); ok {
			at, width = option.At, option.Width
		}
		words := []string{inv.RuntimeOption, runtime.Path}
		if inv.SpareOption != "" && !inv.Has(inv.SpareOption) {
			words = append(words, inv.SpareOption)
		}
		fix = ReplaceWords(c, OtherRuntime, id, "give "+inv.Name+" the option "+strings.Join(words, " "), at, width, words...)
	default:
		fix = ExtendPath(c, id, []string{folderOf(runtime.Path)}, nil)
	}
	fix.Title += fmt.Sprintf(" (%s %s)", runtime.Name, runtime.Version)
	return fix
}

// StartIn makes a server start in a folder, by whatever means its client and launcher offer.
// Where there is none, the fix is only a trial.
func StartIn(c *evidence.Case, id, folder string) Fix {
	inv := launchers.Parse(c.Launch.Argv)
	fix := Fix{Title: "start it in " + folder, Reach: NamedFolder}
	const noSetting = ", since this client has no setting for the folder"
	switch {
	case inv.FolderOption != "" && !inv.Has(inv.FolderOption):
		fix = AddOption(c, NamedFolder, inv.FolderOption, folder)
	case c.Server.Rules.HonoursCwd:
		fix.Title, fix.Edit.Cwd = "set the entry's cwd to "+folder, folder
	case c.OS != "windows":
		fix.Title += " through sh" + noSetting
		fix.Edit.Argv = slices.Concat([]string{"/bin/sh", "-c", launchers.ChangeFolder, folder}, c.Server.Argv)
	case !strings.HasPrefix(folder, `\\`) && !strings.ContainsAny(folder+strings.Join(c.Launch.Argv, ""), "&|<>^%!\"\n"):
		// cmd.exe cannot enter a network path, and would act on those characters.
		fix.Title += " through cmd" + noSetting
		fix.Edit.Argv = slices.Concat([]string{"cmd", "/c", "cd", "/d", folder, "&&"}, c.Server.Argv)
	default:
		fix.Vary.Dir = folder
	}
	fix.ID = id
	return fix
}

// RaiseLimit gives a server twice the time that it took, in round figures.
func RaiseLimit(setting string, took time.Duration) Fix {
	limit := (2*took + 30*time.Second).Truncate(30 * time.Second)
	return Fix{ID: "raise-limit", Title: fmt.Sprintf("raise %s to allow %.0f seconds", setting, limit.Seconds()), Reach: HarmlessValue,
		Edit: clients.Edit{StartLimit: limit}}
}

// StandIn tries made-up values for variables, which shows whether the server reads them.
func StandIn(names []string) Fix {
	return Fix{ID: "stand-in", Title: "give it a stand-in value for " + strings.Join(names, " and "), Reach: HarmlessValue, Vary: Variation{Inherit: names}}
}
