package clients

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// Source is a config file and the client that reads it. Path is empty for a server given on the command line.
type Source struct {
	Path   string
	Client *Client
	// Shared marks a project's file, which other people and machines also use.
	Shared bool
}

// Config is a file as its client understands it.
type Config struct {
	Source
	Data     []byte
	Problems []evidence.Problem
	Entries  []Entry

	machine Machine
	doc     *document.Document
}

// Entry is a server and how its client would launch it.
type Entry struct {
	Server evidence.Server
	Launch evidence.Launch
}

// Load reads a config. Faults in it become problems; the error is for a file beyond our limits.
func Load(source Source, data []byte, machine Machine) (*Config, error) {
	config := &Config{Source: source, Data: data, machine: machine}
	doc, err := document.Parse(data, source.Client.syntax)
	if errors.Is(err, document.ErrTooLarge) || errors.Is(err, document.ErrTooDeep) {
		return nil, err
	}
	if err != nil {
		config.Problems = []evidence.Problem{unreadable(err)}
		return config, nil
	}
	config.doc = doc
	config.noteFlaws()
	config.readServers()
	return config, nil
}

// Reload reads other bytes as the same file.
func (c *Config) Reload(data []byte) (*Config, error) { return Load(c.Source, data, c.machine) }

// Find returns the entry at a server's key.
func (c *Config) Find(key []string) (Entry, bool) {
	i := slices.IndexFunc(c.Entries, func(e Entry) bool { return slices.Equal(e.Server.Key, key) })
	if i < 0 {
		return Entry{}, false
	}
	return c.Entries[i], true
}

// Evidence is what is saved of the file itself.
func (c *Config) Evidence() evidence.Config {
	return evidence.Config{Path: c.Path, Client: c.Client.Client, ClientTitle: c.Client.Title, Problems: c.Problems}
}

func unreadable(err error) evidence.Problem {
	problem := evidence.Problem{ID: "syntax", Code: "config-syntax", Fatal: true, Message: err.Error(),
		Help: "check that this is the right file, or restore it from a backup"}
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok {
		problem.Message, problem.Line, problem.Column, problem.Text = syntax.Reason, syntax.Line, syntax.Column, syntax.Text
		problem.Help = fmt.Sprintf("correct the file at or just before line %d", syntax.Line)
	}
	return problem
}

// noteFlaws reports the first flaw of each kind that the client does not accept.
func (c *Config) noteFlaws() {
	seen := slices.Concat(c.Client.accepts, []document.FlawKind{document.DuplicateKey, document.PathEscape})
	for _, flaw := range c.doc.Flaws {
		if slices.Contains(seen, flaw.Kind) {
			continue
		}
		seen = append(seen, flaw.Kind)
		problem := evidence.Problem{ID: string(flaw.Kind), Code: "config-syntax", Fatal: true,
			Message: fmt.Sprintf("the file has %s, which %s cannot read", flaw.Kind.Describe(), c.Client.Title),
			Line:    flaw.Line, Column: flaw.Column, Text: flaw.Text}
		if flaw.Kind == document.BOM || flaw.Kind == document.UTF16 || flaw.Kind == document.LegacyEncoding {
			problem.Code = "config-encoding"
		}
		if flaw.Repairable {
			problem.Repair = "mend " + flaw.Kind.Describe()
		}
		c.Problems = append(c.Problems, problem)
	}
}

func (c *Config) readServers() {
	found := false
	for _, root := range c.Client.roots {
		servers := c.doc.Root.Get(root)
		if servers == nil || servers.Kind != document.Object {
			continue
		}
		found = true
		for _, member := range servers.Members {
			if servers.Get(member.Key) == member.Value {
				server := c.readServer(document.Path{root, member.Key}, member)
				c.Entries = append(c.Entries, Entry{server, c.launch(server)})
			}
		}
	}
	if !found {
		c.Problems = append(c.Problems, evidence.Problem{ID: "root", Code: "config-wrong-key", Fatal: true,
			Message: "the file has no object called " + strings.Join(c.Client.roots, " or "),
			Help:    fmt.Sprintf("put the servers inside %q: { ... }", c.Client.roots[0])})
	}
}
