package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// group is the entries under one key, which may not be a key that the client reads.
type group struct {
	path  document.Path
	slots []slot
	// refusal says why the client misses these entries, in a file whose other entries it reads.
	refusal string
	// notHere says why entries that are for another project are skipped.
	notHere string
}

// slot is one entry in its place.
type slot struct {
	name string
	key  document.Path
	line int
	node *document.Node
}

func isRootKey(key string) bool {
	return slices.Contains([]string{"mcpservers", "mcpserver", "servers", "contextservers", "mcp", "extensions"}, folded(key))
}

// looksLikeEntry reports an object that says, in any client's words, what to start or where to connect.
func looksLikeEntry(node *document.Node) bool {
	return node != nil && slices.ContainsFunc(node.Members, func(m document.Member) bool {
		key := folded(m.Key)
		aims := key == "command" || key == "cmd" || slices.ContainsFunc(urlKeys(), func(url string) bool { return folded(url) == key })
		return aims && (m.Value.Kind == document.String || m.Value.Kind == document.Array) ||
			key == "command" && is(m.Value.Get("path"), document.String) || key == "transport" && looksLikeEntry(m.Value)
	})
}

func nameOf(entry *document.Node, fallback string) string {
	for _, key := range []string{"id", "name", "displayName", "uses"} {
		if name := entry.Get(anyCase(entry, key)); name != nil && name.Text != "" {
			return name.Text
		}
	}
	return fallback
}

// slotsAt lists the entries of an object or a list.
func (c *Config) slotsAt(path ...string) (slots []slot) {
	node := c.doc.Find(path)
	if node == nil {
		return nil
	}
	for _, member := range members(node) {
		// People leave notes as "_comment": "...", since JSON has no comments.
		note := member.Value.Kind == document.String && c.Client.Generic()
		if !note && !builtIntoGoose(member.Value) {
			slots = append(slots, slot{member.Key, slices.Concat(path, []string{member.Key}), member.Line, member.Value})
		}
	}
	for i, item := range node.Items {
		slots = append(slots, slot{nameOf(item, fmt.Sprintf("server-%d", i+1)), slices.Concat(path, []string{strconv.Itoa(i)}), item.Line, item})
	}
	return slots
}

func holdsEntries(slots []slot) bool {
	return slices.ContainsFunc(slots, func(s slot) bool { return looksLikeEntry(s.node) })
}

// groups finds every entry in the file, and notes those that are where the client does not look.
func (c *Config) groups() []group {
	client, root := c.Client, c.doc.Root
	if c.Plugin != nil && c.Plugin.entry != nil {
		node := c.doc.Find(c.Plugin.entry)
		return []group{{path: c.Plugin.entry, slots: []slot{{c.Plugin.Name, c.Plugin.entry, node.Line, node}}}}
	}
	if root.Kind == document.Array || looksLikeEntry(root) && !slices.ContainsFunc(keys(root), isRootKey) && (!client.settings || !c.Discovered) {
		return []group{c.topLevel()}
	}
	var groups []group
	if path := c.localPath(); path != nil {
		groups = append(groups, group{path: path, slots: c.slotsAt(path...)})
	}
	own := group{path: document.Path{client.root}, slots: c.slotsAt(client.root)}
	if node := root.Get(client.root); looksLikeEntry(node) && !slices.ContainsFunc(own.slots, func(s slot) bool { return s.name != "env" && looksLikeEntry(s.node) }) {
		return append(groups, c.nameless(node))
	}
	var strays []group
	own.slots = slices.DeleteFunc(own.slots, func(s slot) bool {
		// A whole snippet, wrapper and all, is often pasted inside the wrapper that was already there.
		inner := c.slotsAt(s.key...)
		wrapper := isRootKey(s.name) && !looksLikeEntry(s.node) && holdsEntries(inner)
		if wrapper {
			strays = append(strays, group{path: s.key, slots: inner})
		}
		// Beside servers, opencode keeps the limits for all of them.
		return wrapper || client.nestedOnly && !looksLikeEntry(s.node) || client.nestedRoot && (s.name == "timeout" || s.name == "servers") && !looksLikeEntry(s.node) && s.node.Get("enabled") == nil
	})
	if client.nestedOnly && c.Path != "" {
		own.refusal = fmt.Sprintf("the entry is directly under %q, but %s", client.root, c.expectation())
	}
	if client.alsoUnder != nil && c.doc.Find(client.alsoUnder) != nil {
		groups = append(groups, group{path: client.alsoUnder, slots: c.slotsAt(client.alsoUnder...)})
	}
	if node := root.Get(client.root); node != nil {
		groups = append(groups, own)
		c.checkContainer(node)
	}
	strays = append(strays, c.strays()...)
	for i, stray := range strays {
		// A file that serves two clients has each server under both keys.
		stray.slots = slices.DeleteFunc(stray.slots, func(s slot) bool {
			return slices.ContainsFunc(own.slots, func(o slot) bool { return o.name == s.name })
		})
		if len(stray.slots) == 0 {
			continue
		}
		nested := client.nestedRoot && slices.Equal(stray.path, document.Path{"mcp", "servers"})
		if other := c.otherReader(stray.path); other != nil {
			stray.notHere = fmt.Sprintf("it is under %q, which is for %s; check it with --client %s", other.root, other.Title, other.Client)
		} else if !client.Generic() && !nested && (len(stray.path) > 0 || !client.wrapperOptional || len(own.slots) > 0) {
			c.misplaced(&stray, len(own.slots) > 0, i)
		}
		groups = append(groups, stray)
	}
	if client.elsewhere != nil {
		groups = append(groups, unavailable(client.elsewhere(c), groups)...)
	}
	// A file that holds other settings too is in order without servers.
	holdsSettings := client.settings || client.OverwritesConfig && root.Get("preferences") != nil
	if len(groups) == 0 && !holdsSettings {
		c.Problems = append(c.Problems, c.at(root, c.noServers()))
	}
	return append(groups, c.unread(groups)...)
}

// unread finds the servers under any other key, so that they are at least mentioned. Among settings, where an editor's
// or a model's entry looks much the same, the key has to speak of MCP.
func (c *Config) unread(known []group) (groups []group) {
	if c.Plugin != nil {
		return nil
	}
	var paths []document.Path
	for _, key := range keys(c.doc.Root) {
		if key == "projects" || strings.Contains(folded(key), "history") { // large, and folded
			continue
		}
		paths = append(paths, document.Path{key})
		for _, inner := range keys(c.doc.Root.Get(key)) {
			if strings.Contains(folded(inner), "servers") {
				paths = append(paths, document.Path{key, inner})
			}
		}
	}
	for _, path := range paths {
		if c.Client.settings && !strings.Contains(folded(path.String()), "mcp") || !is(c.doc.Find(path), document.Object) {
			continue
		}
		slots := slices.DeleteFunc(c.slotsAt(path...), func(s slot) bool {
			return !looksLikeEntry(s.node) || slices.ContainsFunc(known, func(g group) bool {
				return slices.ContainsFunc(g.slots, func(o slot) bool { return o.name == s.name || inside(s.key, o.key) })
			})
		})
		if len(slots) > 0 {
			groups = append(groups, group{path: path, slots: slots,
				notHere: fmt.Sprintf("it is under %q, which mcp-doctor does not read; %s", path.String(), c.expectation())})
		}
	}
	return groups
}

// localPath is the place in this file of the entries for the current project alone, or nil.
func (c *Config) localPath() document.Path {
	if c.Client.local == nil || c.doc == nil {
		return nil
	}
	return c.Client.local(c.doc.Root, c.site())
}

// unavailable keeps the first entry of each name that is for another project, unless this project has that name too.
func unavailable(others, here []group) (kept []group) {
	seen := map[string]bool{}
	for _, g := range here {
		for _, s := range g.slots {
			seen[s.name] = true
		}
	}
	for _, g := range others {
		g.slots = slices.DeleteFunc(g.slots, func(s slot) bool { return seen[s.name] })
		for _, s := range g.slots {
			seen[s.name] = true
		}
		if len(g.slots) > 0 {
			kept = append(kept, g)
		}
	}
	return kept
}

func (c *Config) noServers() evidence.Problem {
	return evidence.Problem{ID: "no-servers", Code: evidence.ConfigWrongKey, Fatal: true,
		Message: "the file holds no MCP servers", Help: "check that this is the right file; " + c.expectation()}
}

// nameless is for the fields of one entry that stand where the names of the entries belong.
func (c *Config) nameless(node *document.Node) group {
	root := c.Client.root
	c.Problems = append(c.Problems, c.at(node, evidence.Problem{ID: "nameless", Code: evidence.ConfigWrongKey, Fatal: true,
		Message: fmt.Sprintf("the fields of a server stand directly in %q", root), Help: c.containerHelp()}))
	return group{path: document.Path{root}, slots: []slot{{nameOf(node, "server"), document.Path{root}, node.Line, node}}}
}

func (c *Config) expectation() string {
	if c.Client.root == "" {
		return c.Client.who() + " expects a list of servers, each with an id"
	}
	return fmt.Sprintf("%s looks for servers under %q", c.Client.who(), c.Client.wrapper())
}

// wrapper is the key that users are told to put their servers under.
func (c *Client) wrapper() string {
	if c.nestedOnly {
		return c.root + ".servers"
	}
	return c.root
}

// topLevel is for a file that is itself a list of entries, or one entry.
func (c *Config) topLevel() group {
	root := c.doc.Root
	g := group{slots: c.slotsAt()}
	what := "a list"
	if root.Kind == document.Object {
		_, file := c.machine.split(c.Path)
		stem, _, _ := strings.Cut(strings.TrimPrefix(file, "."), ".")
		g.slots, what = []slot{{name: nameOf(root, cmp.Or(stem, "server")), line: root.Line, node: root}}, "one entry on its own"
	}
	// Under another name it is a snippet, such as the gateway's runbook shows.
	isOwnFile := slices.ContainsFunc(c.Client.endings, func(ending string) bool { return endsWith(c.Path, ending) })
	if c.Client.root == "" && root.Kind == document.Object && isOwnFile {
		c.Problems = append(c.Problems, c.at(root, evidence.Problem{ID: "root", Code: evidence.ConfigWrongKey, Fatal: true,
			Message: fmt.Sprintf("the file is %s, but %s", what, c.expectation()), Help: "put [ and ] around it"}))
	}
	if c.Client.root != "" && !c.Client.Generic() && !c.Client.entryAsFile {
		c.Problems = append(c.Problems, c.at(root, evidence.Problem{ID: "root", Code: evidence.ConfigWrongKey, Fatal: true,
			Message: fmt.Sprintf("the file is %s, but %s", what, c.expectation()),
			Help:    fmt.Sprintf("put each server, with its name, inside %q", c.Client.root)}))
	}
	return g
}

func (c *Config) containerKind() document.Kind {
	if c.Client.listed != "" {
		return document.Array
	}
	return document.Object
}

func (c *Config) containerHelp() string {
	if c.Client.listed != "" {
		return "write each server as an item of a list, with its name in " + c.Client.listed
	}
	return "write each server under its own name"
}

func (c *Config) checkContainer(node *document.Node) {
	either := c.Client.Generic() && node.Kind == document.Array
	if node.Kind == c.containerKind() || node.Kind == document.Null || either {
		return
	}
	c.Problems = append(c.Problems, c.at(node, evidence.Problem{ID: "root-kind", Code: evidence.ConfigWrongKey, Fatal: true, Help: c.containerHelp(),
		Message: fmt.Sprintf("%q is %s, but %s needs %s", c.Client.root, node.Kind, c.Client.who(), c.containerKind())}))
}

// strays finds entries under another client's key, and entries with no key around them.
func (c *Config) strays() (groups []group) {
	var loose group
	top := c.slotsAt()
	for _, s := range top {
		switch {
		case s.name == c.Client.root:
		case c.Client.settings && says(s.node.Get("type"), "command"): // such as Claude Code's statusLine
		case looksLikeEntry(s.node):
			loose.slots = append(loose.slots, s)
		case isRootKey(s.name):
			for _, path := range []document.Path{s.key, {s.name, "servers"}} {
				if slots := c.slotsAt(path...); holdsEntries(slots) {
					groups = append(groups, group{path: path, slots: slots})
					break
				}
			}
		}
	}
	// Among other settings, an object with a url or a command need not be a server.
	if c.Client.settings && (c.Discovered || len(loose.slots) < len(top)) {
		loose.slots = slices.DeleteFunc(loose.slots, func(s slot) bool { return s.node.Get("args") == nil })
	}
	return append(groups, loose)
}

// misplaced reports entries that the client does not find. With others that it does find, the file is not lost.
func (c *Config) misplaced(g *group, others bool, n int) {
	root := c.Client.root
	where := "outside any wrapper"
	if len(g.path) > 0 {
		where = fmt.Sprintf("under %q", g.path.String())
	}
	problem := evidence.Problem{ID: fmt.Sprintf("root-%d", n+1), Code: evidence.ConfigWrongKey, Fatal: !others,
		Message: fmt.Sprintf("the file has servers %s, but %s", where, c.expectation()),
		Help:    fmt.Sprintf("move them into %q", c.Client.wrapper())}
	if others {
		g.refusal = fmt.Sprintf("the entry is %s, where %s does not look", where, c.Client.who())
	}
	if root == "" {
		problem.Help = `write the file as [{"id": "NAME", "type": "stdio", "url": "COMMAND ARGUMENTS"}]`
	} else if title, mend := c.rehousing(*g); mend != nil {
		problem.Repair, problem.Help, c.mends[problem.ID] = title, title, mend
	}
	line, column := g.slots[0].line, 1
	if len(g.path) > 0 {
		parent := c.doc.Find(g.path[:len(g.path)-1])
		if i := slices.IndexFunc(parent.Members, func(m document.Member) bool { return m.Key == g.path[len(g.path)-1] }); i >= 0 {
			line, column = parent.Members[i].Line, parent.Members[i].Column
		}
	}
	c.Problems = append(c.Problems, c.atLine(line, column, problem))
}

// rehousing plans how to bring entries under the client's key. It gives nil if something would be lost.
func (c *Config) rehousing(g group) (title string, mend func(*splicer)) {
	root := c.Client.root
	own, from := c.doc.Root.Get(root), c.doc.Find(g.path)
	whole := len(g.slots) == len(from.Members)+len(from.Items)
	switch {
	case c.Client.nestedOnly, from.Kind != c.containerKind() || own != nil && own.Kind != from.Kind:
		return "", nil
	case len(g.path) == 1 && (own == nil || len(own.Members)+len(own.Items) == 0):
		return fmt.Sprintf("rename %q to %q", g.path[0], root), func(s *splicer) {
			if own != nil {
				s.remove(root)
			}
			s.rename(root, g.path...)
		}
	case len(g.path) == 0 && own == nil && whole && c.Client.syntax == document.JSON:
		return fmt.Sprintf("put the servers inside %q", root), func(s *splicer) {
			s.data, s.err = document.Nest(s.data, s.syntax, root)
		}
	case from.Kind == document.Array:
		return "", nil
	}
	moved := &splicer{data: c.Data, syntax: c.Client.syntax}
	for _, s := range g.slots {
		moved.remove(s.key...)
	}
	// A TOML table that only its entries name has gone with them.
	if doc, err := document.Parse(moved.data, moved.syntax); err == nil && whole && len(g.path) > 0 && doc.Find(g.path) != nil {
		moved.remove(g.path...)
	}
	for _, s := range g.slots {
		moved.set(s.node.Value(), root, s.name)
	}
	// An entry that moves is written afresh, without its comments.
	lost := func(mark string) bool {
		return strings.Count(charset.Decode(moved.data), mark) < strings.Count(charset.Decode(c.Data), mark)
	}
	if moved.err != nil || slices.ContainsFunc([]string{"#", "//", "/*"}, lost) {
		return "", nil
	}
	return fmt.Sprintf("move the servers into %q", root), func(s *splicer) { s.data = moved.data }
}
