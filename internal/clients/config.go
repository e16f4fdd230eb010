package clients

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// Config is a file as its client understands it.
type Config struct {
	Source
	Data     []byte
	Problems []evidence.Problem
	Entries  []Entry

	machine Machine
	doc     *document.Document
	// shadowed is what Shadow found, by keyOf.
	shadowed map[string]string
	// mends repair the file's own problems, by ID.
	mends map[string]func(*splicer)
}

// Entry is a server and how its client would launch it.
type Entry struct {
	Server evidence.Server
	Launch evidence.Launch
	// yields means that the client does not take the entry up, so that it overrides no other.
	yields bool
}

// Load reads a config. Faults in it become problems; the error is for a file beyond our limits.
func Load(source Source, data []byte, machine Machine) (*Config, error) {
	if source.Client.adapt != nil {
		adapted := *source.Client
		adapted.adapt(&adapted, source)
		source.Client = &adapted
	}
	if source.Plugin != nil {
		source.Client = source.Plugin.reading(*source.Client)
	}
	return (&Config{Source: source, machine: machine}).Reload(data)
}

// Reload reads other bytes as the same file.
func (c *Config) Reload(data []byte) (*Config, error) {
	next := &Config{Source: c.Source, Data: data, machine: c.machine, shadowed: c.shadowed, mends: map[string]func(*splicer){}}
	doc, err := document.Parse(data, c.Client.syntax)
	switch {
	case errors.Is(err, document.ErrTooLarge) || errors.Is(err, document.ErrTooDeep):
		return nil, err
	case err == nil:
		next.doc = doc
		next.read()
	case next.readFenced():
	case !c.Discovered, errors.Is(err, document.ErrEncoding), !errors.Is(err, document.ErrEmpty) && next.mentionsServers():
		next.Problems = []evidence.Problem{unreadable(err)}
	}
	if c.Plugin != nil {
		next.leaveToAuthor()
	}
	return next, nil
}

func (c *Config) read() {
	place, rank := c.Client.locate(c.file(), c.site())
	if c.Discovered && place.doubtful && c.doc.Root.Get(c.Client.root) == nil {
		return
	}
	if rank < 0 && c.Plugin == nil && c.anothersFile() {
		place.instead = c.ownFile()
	}
	groups := c.groups()
	var spoilers []string
	for _, g := range groups {
		for _, s := range g.slots {
			r := c.readEntry(s, g)
			if r.costsFile {
				spoilers = append(spoilers, s.name)
			}
			c.Entries = append(c.Entries, Entry{Server: r.server, Launch: r.launch, yields: r.yields})
		}
	}
	c.noteSpoiled(spoilers)
	// What is wrong with the text is mended before what is wrong with its keys.
	c.Problems = append(c.flaws(groups), c.Problems...)
	duplicated := slices.ContainsFunc(c.Problems, func(p evidence.Problem) bool { return p.Code == evidence.ConfigDuplicate })
	if len(c.Entries) == 0 && c.Discovered && !duplicated {
		c.Problems = nil
	}
	if place.instead != "" && len(c.Entries) > 0 {
		c.Problems = []evidence.Problem{c.at(c.doc.Find(c.Entries[0].Server.Key), evidence.Problem{
			ID: "not-read", Code: evidence.ConfigNotRead, Fatal: true,
			Message: c.Client.Title + " does not read servers from this file", Help: "put the servers in " + place.instead})}
		// Rewriting them here would not help this client, and might harm the one that does read the file.
		for _, entry := range c.Entries {
			for i := range entry.Server.Problems {
				entry.Server.Problems[i].Repair = ""
			}
		}
		c.excuseTwin(place.instead)
	}
}

// noteSpoiled keeps the sound entries of a file that the client drops from passing.
func (c *Config) noteSpoiled(spoilers []string) {
	for i := range c.Entries {
		if server := &c.Entries[i].Server; len(spoilers) > 0 && server.Skip == "" && !slices.Contains(spoilers, server.Name) {
			server.Problems = append(server.Problems, evidence.Problem{ID: "spoiled", Code: evidence.ConfigNotRead, Help: "correct or remove " + spoilers[0],
				Message: fmt.Sprintf("%s does not load this server either while the entry %s is invalid", c.Client.Title, spoilers[0])})
		}
	}
}

// anothersFile reports a file in the place of a client with another root key, which no repair could make serve both.
func (c *Config) anothersFile() bool {
	if c.Client.Generic() || c.Path == "" {
		return false
	}
	owner, p, ok := recognise(all(), c.file(), c.machine)
	return ok && p.instead == "" && owner.Client != c.Client.Client && owner.root != c.Client.root
}

// ownFile is the client's own file in the same project, or else in the home folder.
func (c *Config) ownFile() string {
	m := c.site()
	for _, p := range c.Client.locations(m) {
		personal := p.project == "" && strings.HasPrefix(p.path, m.Env.Home())
		if p.instead == "" && (personal || c.Shared && p.project != "") {
			return p.path
		}
	}
	return "its own config"
}

// excuseTwin withdraws the complaint about a file whose servers are all in the right file too.
func (c *Config) excuseTwin(right string) {
	servers := c.machine.settings(right).Get(c.Client.root)
	if slices.ContainsFunc(c.Entries, func(e Entry) bool { return !alike(servers.Get(e.Server.Name), c.doc.Find(e.Server.Key)) }) {
		return
	}
	c.Problems = nil
	for i := range c.Entries {
		c.Entries[i].Server.Skip, c.Entries[i].Server.Problems = c.Client.Title+" reads the same entry from "+right, nil
	}
}

// mentionsServers guesses whether a file that cannot be parsed is any business of ours.
func (c *Config) mentionsServers() bool {
	text := charset.Decode(c.Data)
	if p, _ := c.Client.locate(c.file(), c.site()); p.instead != "" || c.Client.settings {
		return strings.Contains(text, c.Client.root)
	}
	return strings.Contains(text, cmp.Or(c.Client.root, "url")) || strings.Contains(text, "command") || strings.Contains(text, "url")
}

// file is the config's absolute path.
func (c *Config) file() string { return c.machine.within(c.machine.Dir, c.Path) }

// Installed reports a file that its client really reads, unlike a copy, of which the client's state says nothing.
func (c *Config) Installed() bool {
	p, rank := c.Client.locate(c.file(), c.site())
	return c.Plugin != nil || rank >= 0 && p.instead == ""
}

// ReadBy reports whether a copy of the client that runs with this home, in this folder, reads the file. An empty
// folder is unknown, and stands for none of a project's.
func (c *Config) ReadBy(home, folder string) bool {
	return c.machine.same(home, c.machine.Env.Home()) && (!c.Shared || c.machine.holds(c.machine.resolved(c.Workspace), folder))
}

// SavedCopies lists the client's own backups of a file that it keeps rewriting, oldest first.
func (c *Config) SavedCopies() (paths []string, rewritten bool) {
	if c.Client.backups == nil {
		return nil, false
	}
	return c.Client.backups(c)
}

// Parsed reports whether the file's syntax could be read at all.
func (c *Config) Parsed() bool { return c.doc != nil }

// Has reports whether the file holds this server, written in the same words.
func (c *Config) Has(server evidence.Server) bool {
	return c.Parsed() && alike(c.doc.Find(server.Key), parse([]byte(server.Written), c.Client.syntax))
}

// site is the machine as the client sees it, with the workspace as its folder.
func (c *Config) site() Machine {
	m := c.machine
	m.unapproved = c.Discovered && !c.Shared
	m.configPath, m.config = c.file(), c.doc
	if !c.Discovered || !c.Client.InTerminal {
		m.Dir = cmp.Or(c.Workspace, m.Dir)
	}
	return m
}

// Find returns the entry at a server's key.
func (c *Config) Find(key []string) (Entry, bool) {
	i := slices.IndexFunc(c.Entries, func(e Entry) bool { return slices.Equal(e.Server.Key, key) })
	if i < 0 {
		return Entry{}, false
	}
	return c.Entries[i], true
}

// WorseThan reports a fatal problem, of the file or of an entry, that an earlier state of the file did not have.
func (c *Config) WorseThan(before *Config) bool {
	had := before.problems()
	return slices.ContainsFunc(c.problems(), func(p evidence.Problem) bool {
		return p.Fatal && !slices.ContainsFunc(had, func(old evidence.Problem) bool { return old.ID == p.ID })
	})
}

func (c *Config) problems() []evidence.Problem {
	problems := slices.Clone(c.Problems)
	for _, entry := range c.Entries {
		problems = append(problems, entry.Server.Problems...)
	}
	return problems
}

func keyOf(key []string) string { return strings.Join(key, "\x00") }

// Evidence is what is saved of the file itself.
func (c *Config) Evidence() evidence.Config {
	return evidence.Config{Path: c.Path, Client: c.Client.Client, ClientTitle: c.Client.Title, Problems: c.Problems}
}

// longestLine keeps a file that is all on one line out of reports. Cutting the line could leave half a secret.
const longestLine = 4096

// at gives a problem the place of a node.
func (c *Config) at(node *document.Node, problem evidence.Problem) evidence.Problem {
	if node == nil {
		return problem
	}
	return c.atLine(node.Line, node.Column, problem)
}

func (c *Config) atLine(line, column int, problem evidence.Problem) evidence.Problem {
	problem.Line, problem.Column = line, column
	problem.Text = shown(c.doc.Line(line))
	return problem
}

func shown(line string) string {
	if len(line) > longestLine {
		return ""
	}
	return strings.Clone(line) // or it would keep the whole file in memory
}

// who names the client in a sentence.
func (c *Client) who() string {
	if c.Generic() {
		return "the client"
	}
	return c.Title
}
