package wincmd

import (
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
)

func windowsEnv(vars []string) environ.Env { return environ.Env{OS: "windows", Vars: vars} }

// ChildEnv gives a child's variables: each name once, plus those that libuv, and so Node, always copies
// from the parent (src/win/process.c). Without SYSTEMROOT, for one, a program cannot open a socket.
func ChildEnv(vars, parent []string) []string {
	env := windowsEnv(nil).With(vars...)
	always := windowsEnv(parent).Only("HOMEDRIVE", "HOMEPATH", "LOGONSERVER", "PATH", "SYSTEMDRIVE", "SYSTEMROOT",
		"TEMP", "USERDOMAIN", "USERNAME", "USERPROFILE", "WINDIR")
	for _, pair := range always.Vars {
		if name, _ := environ.Split(pair); !env.Has(name) {
			env = env.With(pair)
		}
	}
	// An empty entry would end the list, and a nil list would stand for all of the parent's.
	return slices.DeleteFunc(append([]string{}, env.Vars...), func(pair string) bool { return pair == "" })
}

// expand replaces each %NAME% that is set and leaves the rest as written.
func expand(text string, env environ.Env) string {
	before, rest, _ := strings.Cut(text, "%")
	name, after, closed := strings.Cut(rest, "%")
	if !closed {
		return text
	}
	if value, ok := env.Lookup(name); ok {
		return before + value + expand(after, env)
	}
	return before + "%" + name + expand("%"+after, env)
}

// DesktopPath builds PATH as Windows does at sign-in from the registry's variables: the machine's folders, then
// the user's. Other variables in the registry count, since installers write entries such as %NVM_HOME%.
func DesktopPath(base, machine, user []string) []string {
	env := windowsEnv(base).Without("PATH")
	var folders []string
	for _, stored := range []environ.Env{windowsEnv(machine).Without("USERNAME"), windowsEnv(user)} {
		for range 2 { // a variable may use one that is listed after it
			for _, pair := range stored.Without("PATH").Vars {
				name, value := environ.Split(pair)
				env = env.With(name + "=" + expand(value, env.Without(name)))
			}
		}
		path := expand(stored.Get("PATH"), env.With("PATH="+strings.Join(folders, ";")))
		for _, folder := range windowsEnv([]string{"PATH=" + path}).Path() {
			if !slices.ContainsFunc(folders, func(have string) bool { return strings.EqualFold(have, folder) }) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}
