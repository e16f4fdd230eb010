package clients

import (
	"errors"
	"slices"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// Edit is a change to one entry, in terms that hold for every client. A zero field changes nothing.
type Edit struct {
	// Repair is the ID of one of the entry's problems.
	Repair string
	// Argv replaces the command and its arguments, as written. A proxy in front of them stays.
	Argv []string
	// Proxy replaces the words in front of Argv. An empty list that is not nil removes them.
	Proxy []string
	// Env sets each NAME=value.
	Env        []string
	Cwd        string
	URL        string
	Transport  evidence.Transport
	StartLimit time.Duration
}

// IsZero reports whether the edit changes nothing.
func (e Edit) IsZero() bool {
	return e.Repair == "" && e.Argv == nil && e.Proxy == nil && e.Env == nil && e.Cwd == "" && e.URL == "" &&
		e.Transport == "" && e.StartLimit == 0
}

// ErrUnsupported means that the client's config has no way to say what an edit asks for.
var ErrUnsupported = errors.New("this client's config has no such setting")

// splicer applies one change after another, and stops at the first error.
type splicer struct {
	data   []byte
	syntax document.Syntax
	entry  document.Path
	err    error
}

func (s *splicer) set(value document.Value, field ...string) {
	if s.err == nil {
		s.data, s.err = document.Set(s.data, s.syntax, slices.Concat(s.entry, field), value)
	}
}

// replaceList touches only the items between the lists' common start and end.
func (s *splicer) replaceList(field string, old, updated []string) {
	for len(old) > 0 && len(updated) > 0 && old[len(old)-1] == updated[len(updated)-1] {
		old, updated = old[:len(old)-1], updated[:len(updated)-1]
	}
	at := 0
	for at < len(old) && at < len(updated) && old[at] == updated[at] {
		at++
	}
	if s.err == nil && at < max(len(old), len(updated)) {
		s.data, s.err = document.SpliceList(s.data, s.syntax, slices.Concat(s.entry, []string{field}), at, len(old)-at, updated[at:]...)
	}
}

// Apply returns the config with one entry changed and every other byte as it was.
func (c *Config) Apply(server evidence.Server, edit Edit) (*Config, error) {
	if edit.Repair != "" || edit.StartLimit != 0 || edit.Cwd != "" && !c.Client.HonoursCwd {
		return nil, ErrUnsupported
	}
	s := &splicer{data: c.Data, syntax: c.Client.syntax, entry: server.Key}
	if edit.Argv != nil || edit.Proxy != nil {
		proxy, argv := server.Proxy, server.Argv
		old := slices.Concat(proxy, argv)
		if edit.Proxy != nil {
			proxy = edit.Proxy
		}
		if edit.Argv != nil {
			argv = edit.Argv
		}
		c.setWords(s, old, slices.Concat(proxy, argv))
	}
	for _, pair := range edit.Env {
		name, value := environ.Split(pair)
		s.set(document.Text(value), "env", name)
	}
	for _, field := range [][2]string{{"cwd", edit.Cwd}, {"url", edit.URL}, {"type", string(edit.Transport)}} {
		if field[1] != "" {
			s.set(document.Text(field[1]), field[0])
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return c.Reload(s.data)
}

func (c *Config) setWords(s *splicer, old, updated []string) {
	if len(old) == 0 || old[0] != updated[0] {
		s.set(document.Text(updated[0]), "command")
	}
	if c.doc.Find(s.entry).Get("args") != nil {
		s.replaceList("args", old[1:], updated[1:])
	} else if len(updated) > 1 {
		s.set(document.Strings(updated[1:]...), "args")
	}
}

// Repair returns the config with one of its own problems mended.
func (c *Config) Repair(problem evidence.Problem) (*Config, error) {
	data, err := c.doc.Repair(document.FlawKind(problem.ID))
	if err != nil {
		return nil, err
	}
	return c.Reload(data)
}

// Single makes a config that holds one server, for a command or URL given on the command line.
func Single(client *Client, name string, edit Edit, machine Machine) (*Config, error) {
	key := document.Path{client.roots[0], name}
	data, err := document.Set(nil, client.syntax, key, document.Fields())
	if err != nil {
		return nil, err
	}
	config, err := Load(Source{Client: client}, data, machine)
	if err != nil {
		return nil, err
	}
	return config.Apply(evidence.Server{Key: key}, edit)
}
