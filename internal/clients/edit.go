package clients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// Rename comes before Env and Headers, which set each NAME=value.
	Rename       []Renaming
	Env, Headers []string
	// Pass has the client pass on these variables of its own environment, so that no value is written.
	Pass       []string
	Cwd        string
	URL        string
	Transport  evidence.Transport
	StartLimit time.Duration
	CallLimit  time.Duration
	// These remove variables, headers and the folder.
	UnsetEnv, UnsetHeaders []string
	UnsetCwd               bool
	// Convert lets Argv take the place of a URL, or URL that of a command.
	Convert bool
}

// IsZero reports whether the edit changes nothing.
func (e Edit) IsZero() bool {
	return e.Repair == "" && e.Argv == nil && e.Proxy == nil && e.Env == nil && e.Pass == nil && e.Cwd == "" && e.URL == "" &&
		e.Transport == "" && e.Rename == nil && e.Headers == nil && e.StartLimit == 0 && e.CallLimit == 0 &&
		e.UnsetEnv == nil && e.UnsetHeaders == nil && !e.UnsetCwd
}

// ErrUnsupported means that the client's config has no way to say what an edit asks for.
var ErrUnsupported = errors.New("this client's config has no such setting")

// Apply returns the config with one entry changed and every other byte as it was.
func (c *Config) Apply(server evidence.Server, edit Edit) (*Config, error) {
	entry, ok := c.Find(server.Key)
	if !ok {
		return nil, fmt.Errorf("cannot change %s: %w", server.Name, document.ErrNotFound)
	}
	r := c.readEntry(slot{c.writtenName(entry.Server), server.Key, entry.Server.Line, c.doc.Find(server.Key)}, group{})
	if edit.Repair != "" {
		repaired, err := c.repairEntry(r, edit.Repair)
		if edit.Repair = ""; err != nil || edit.IsZero() {
			return repaired, err
		}
		return repaired.Apply(server, edit)
	}
	if !is(r.node, document.Object) {
		return nil, errMalformed
	}
	data, err := document.Within(c.Data, c.Client.syntax, server.Key, func(data []byte) ([]byte, error) { return r.edited(data, edit) })
	if err != nil {
		return nil, err
	}
	changed, err := c.Reload(data)
	if err != nil || !edit.Convert {
		return changed, err
	}
	edit.Convert, edit.Argv, edit.URL = false, nil, ""
	return changed.Apply(server, edit)
}

func (r *reader) edited(data []byte, edit Edit) ([]byte, error) {
	s := &splicer{data: data, syntax: r.client.syntax}
	if edit.Convert {
		r.convert(s, edit)
		return s.data, s.err
	}
	if edit.Argv != nil || edit.Proxy != nil {
		proxy, argv := r.server.Proxy, r.server.Argv
		if edit.Proxy != nil {
			proxy = edit.Proxy
		}
		if edit.Argv != nil {
			argv = edit.Argv
		}
		if len(argv) == 0 {
			return nil, errors.New("the entry has no command")
		}
		r.setWords(s, slices.Concat(proxy, argv), len(proxy) != len(r.server.Proxy))
	}
	r.setPairs(s, edit)
	r.setOthers(s, edit)
	r.unsetFields(s, edit)
	return s.data, s.err
}

// repairEntry mends one problem. A fatal one takes the entry's other fatal problems with it, because nothing can be
// started, and so nothing proven, until they are all gone.
func (c *Config) repairEntry(r *reader, id string) (*Config, error) {
	repaired, err := c.mend(r.mends[id])
	if err != nil {
		return nil, err
	}
	follows := blocksAndMends
	if id == "env-key" || id == "headers-key" {
		// Values from another client's config help only once their references are in this client's syntax.
		follows = func(p evidence.Problem) bool { return p.ID == "variable" && r.mends[p.ID] == nil }
	} else if !slices.ContainsFunc(r.server.Problems, func(p evidence.Problem) bool { return p.ID == id && p.Fatal }) {
		return repaired, nil
	}
	entry, _ := repaired.Find(r.server.Key)
	if i := slices.IndexFunc(entry.Server.Problems, follows); i >= 0 && entry.Server.Problems[i].ID != id {
		return repaired.Apply(entry.Server, Edit{Repair: entry.Server.Problems[i].ID})
	}
	return repaired, nil
}

func blocksAndMends(p evidence.Problem) bool { return p.Fatal && p.Repair != "" }

var errMalformed = errors.New("the entry has to be corrected before it can be changed")

// Repair returns the config with one of its own problems mended.
func (c *Config) Repair(problem evidence.Problem) (*Config, error) {
	return c.mend(c.mends[problem.ID])
}

func (c *Config) mend(mend func(*splicer)) (*Config, error) {
	if mend == nil {
		return nil, errors.New("there is no such problem, or it has to be mended by hand")
	}
	s := &splicer{data: c.Data, syntax: c.Client.syntax}
	if mend(s); s.err != nil {
		return nil, s.err
	}
	if bytes.Equal(s.data, c.Data) {
		return nil, document.ErrUnsafe
	}
	return c.Reload(s.data)
}

// setWords writes the command line in the layout that the entry has. wrapping means that a proxy comes or goes.
func (r *reader) setWords(s *splicer, words []string, wrapping bool) {
	old := slices.Concat(r.server.Proxy, r.server.Argv)
	command, args := r.field(r.commandKey), r.field(r.argsKey)
	written, refuses := r.config.doc.Find, r.client.fields.refusesLine
	switch {
	case len(old) == 0, r.layout == lineInURL && refuses != nil && refuses(words) && !refuses(old):
		s.fail(ErrUnsupported)
	case r.layout == lineInURL:
		s.set(document.Text(replaceInLine(r.optional(r.urlKey), old, words)), r.field(r.urlKey)...)
	case r.layout == malformed:
		s.fail(errMalformed)
	case written(command) == nil, written(args) == nil && r.get(r.argsKey) != nil:
		s.fail(errors.New("the entry's command is written in another file"))
	case r.layout == lineInCommand:
		s.set(document.Text(replaceInLine(r.optional(r.commandKey), old, words)), command...)
	case r.layout == listInCommand:
		s.replaceList(command, old, words)
	default:
		switch {
		case !is(written(args), document.Array):
			if len(words) > 1 {
				s.set(document.Strings(words[1:]...), args...)
			}
		case wrapping && len(old) == 1 && !r.client.fields.argsRequired:
			s.fill(args, words[1:])
		case wrapping && len(words) == 1 && !r.client.fields.argsRequired:
			s.empty(args, old[1:], r.config.doc.Source(item(args, len(old)-2)))
		default:
			s.replaceList(args, old[1:], words[1:])
		}
		s.set(document.Text(words[0]), command...)
		// The server's program keeps its quotes and escapes as it moves between command and args.
		if proxy, _ := splitProxy(words); wrapping && len(r.server.Proxy) == 0 && len(proxy) > 0 {
			s.respell(item(args, len(proxy)-1), r.config.doc.Source(command))
		} else if wrapping && len(proxy) == 0 {
			s.respell(command, r.config.doc.Source(item(args, len(r.server.Proxy)-1)))
		}
	}
}

func (r *reader) setOthers(s *splicer, edit Edit) {
	client, remote := r.client, r.server.Transport != evidence.Stdio
	for _, pair := range edit.Env {
		name, value := environ.Split(pair)
		if client.ignores(name) || !client.Generic() && (remote || r.layout == lineInURL) {
			s.fail(ErrUnsupported)
		}
		if r.envIgnored {
			s.fail(errMalformed)
		}
		if r.machine.windows() {
			name = anyCase(r.get(r.envKey), name)
		}
		s.set(document.Text(value), r.field(r.envKey, name)...)
	}
	if edit.Pass != nil {
		if client.fields.passList == "" || remote {
			s.fail(ErrUnsupported)
		}
		r.pass(s, edit.Pass)
	}
	if edit.Cwd != "" {
		if !client.HonoursCwd || remote {
			s.fail(ErrUnsupported)
		}
		s.set(document.Text(edit.Cwd), r.field("cwd")...)
	}
	if edit.URL != "" {
		if !remote || len(client.fields.url) == 0 {
			s.fail(ErrUnsupported)
		}
		s.set(document.Text(edit.URL), r.field(r.urlKey)...)
	}
	if edit.Transport != "" {
		r.setTransport(s, edit.Transport)
	}
	if edit.StartLimit != 0 {
		r.setLimit(s, edit.StartLimit, r.limitPath()...)
	}
	if edit.CallLimit != 0 {
		r.setLimit(s, edit.CallLimit, client.Calls.Setting)
	}
}

func (r *reader) setLimit(s *splicer, limit time.Duration, path ...string) {
	// A setting that holds one limit for each step is not replaced by a single number.
	if path[0] == "" || len(path) == 1 && is(r.node.Get(path[0]), document.Object) {
		s.fail(ErrUnsupported)
		return
	}
	unit := r.client.fields.limitUnit
	s.set(document.Int(int64((limit+unit-1)/unit)), slices.Concat(r.server.Key, path)...)
}

func (r *reader) setTransport(s *splicer, transport evidence.Transport) {
	word, now := r.client.fields.word(transport), r.server.Transport
	switch {
	case (transport == evidence.Stdio) != (now == evidence.Stdio), word == "" && transport != now:
		s.fail(ErrUnsupported)
	case word == "":
	case r.urlKey == "httpUrl" && transport == evidence.SSE:
		// That key means Streamable HTTP whatever the type says.
		s.rename("url", r.field(r.urlKey)...)
		fallthrough
	default:
		s.set(document.Text(word), r.field(r.typeKey)...)
	}
}

// Single makes a config that holds one server, for a command or URL given on the command line.
func Single(client *Client, name string, edit Edit, machine Machine) (*Config, error) {
	if len(edit.Argv) == 0 && edit.URL == "" {
		return nil, errors.New("a server needs a command or a URL")
	}
	entry := client.newEntry(name, edit)
	var data []byte
	var err error
	switch {
	case client.root == "":
		data, err = document.Set([]byte("[null]\n"), client.syntax, document.Path{"0"}, entry)
	case client.listed != "":
		data, err = document.Set(nil, client.syntax, document.Path{client.root}, document.List(entry))
	default:
		data, err = document.Set(nil, client.syntax, document.Path{client.root, name}, entry)
	}
	if err != nil {
		return nil, err
	}
	config, err := Load(Source{Client: client}, data, machine)
	if edit.Argv, edit.Proxy, edit.Headers, edit.URL = nil, nil, nil, ""; err != nil || edit.IsZero() {
		return config, err
	}
	return config.Apply(config.Entries[0].Server, edit)
}

// HoldsURLs reports whether the client's config can name a remote server.
func (c *Client) HoldsURLs() bool { return len(c.fields.url) > 0 }

// newEntry writes the least that the client needs to start a command or connect to an address.
func (c *Client) newEntry(name string, edit Edit) document.Value {
	f := c.fields
	var fields []document.Field
	add := func(key string, value document.Value) {
		fields = append(fields, document.Field{Key: key, Value: value})
	}
	if key := cmp.Or(c.listed, f.nameKey); key != "" {
		add(key, document.Text(name))
	}
	words := slices.Concat(edit.Proxy, edit.Argv)
	transport := evidence.Stdio
	if len(edit.Argv) == 0 {
		transport = evidence.HTTP
	}
	// A client that works the transport out is left to do so.
	if word := f.word(transport); word != "" && (f.typeRequired || !f.triesBoth) {
		add(f.typeKey, document.Text(word))
	}
	switch {
	case len(edit.Argv) == 0:
		add(append(f.url[:len(f.url):len(f.url)], "url")[0], document.Text(edit.URL))
		if len(edit.Headers) > 0 && len(f.headers) > 0 {
			add(f.headers[0], headersUnder(f.headers[1:], edit.Headers))
		}
	case f.commandList:
		add(f.command, document.Strings(words...))
	case f.lineInURL && !c.Generic() && edit.Env == nil:
		add("url", document.Text(replaceInLine("", nil, words)))
	default:
		add(f.command, document.Text(words[0]))
		add("args", document.Strings(words[1:]...))
	}
	return document.Fields(fields...)
}

func headersUnder(path, headers []string) document.Value {
	if len(path) > 0 {
		return document.Fields(document.Field{Key: path[0], Value: headersUnder(path[1:], headers)})
	}
	var fields []document.Field
	for _, pair := range headers {
		name, value := environ.Split(pair)
		fields = slices.DeleteFunc(fields, func(earlier document.Field) bool { return strings.EqualFold(earlier.Key, name) })
		fields = append(fields, document.Field{Key: name, Value: document.Text(value)})
	}
	return document.Fields(fields...)
}
