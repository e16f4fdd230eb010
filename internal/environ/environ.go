// Package environ reads and changes lists of NAME=value by the rules of a given system.
package environ

import (
	"slices"
	"strings"
)

// Env is a list of variables. Its methods never change it in place.
type Env struct {
	OS   string
	Vars []string
}

// Split separates NAME=value. Windows has names that begin with "=".
func Split(pair string) (name, value string) {
	if pair == "" {
		return "", ""
	}
	rest, value, _ := strings.Cut(pair[1:], "=")
	return pair[:1] + rest, value
}

func (e Env) holds(pair, name string) bool {
	have, _ := Split(pair)
	return have == name || e.OS == "windows" && strings.EqualFold(have, name)
}

// Lookup gives the last value of a name.
func (e Env) Lookup(name string) (value string, ok bool) {
	for _, pair := range slices.Backward(e.Vars) {
		if e.holds(pair, name) {
			_, value = Split(pair)
			return value, true
		}
	}
	return "", false
}

// Get gives the value of a name, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Has reports whether a name is set.
func (e Env) Has(name string) bool {
	_, ok := e.Lookup(name)
	return ok
}

// With sets each NAME=value.
func (e Env) With(pairs ...string) Env {
	vars := slices.Clone(e.Vars)
	for _, pair := range pairs {
		name, _ := Split(pair)
		vars = append(slices.DeleteFunc(vars, func(old string) bool { return e.holds(old, name) }), pair)
	}
	return Env{e.OS, vars}
}

// Without removes the names.
func (e Env) Without(names ...string) Env {
	return Env{e.OS, slices.DeleteFunc(slices.Clone(e.Vars), func(pair string) bool { return e.holdsAny(pair, names) })}
}

// Only keeps the names.
func (e Env) Only(names ...string) Env {
	return Env{e.OS, slices.DeleteFunc(slices.Clone(e.Vars), func(pair string) bool { return !e.holdsAny(pair, names) })}
}

func (e Env) holdsAny(pair string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return e.holds(pair, name) })
}

// Home is the user's home folder.
func (e Env) Home() string {
	if e.OS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

func (e Env) separator() string {
	if e.OS == "windows" {
		return ";"
	}
	return ":"
}

// Path is the folders of PATH, in order, without empty entries.
func (e Env) Path() []string {
	var folders []string
	for folder := range strings.SplitSeq(e.Get("PATH"), e.separator()) {
		if e.OS == "windows" {
			folder = strings.Trim(folder, `"`)
		}
		if folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}

// JoinPath makes a value for PATH, keeping the first of each folder.
func (e Env) JoinPath(folders ...string) string {
	var unique []string
	for _, folder := range folders {
		if !slices.Contains(unique, folder) {
			unique = append(unique, folder)
		}
	}
	return strings.Join(unique, e.separator())
}
