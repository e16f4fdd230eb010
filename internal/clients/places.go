package clients

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
)

// Source is a config file and the client that reads it. Path is empty for a server given on the command line.
type Source struct {
	Path   string
	Client *Client
	// Shared marks a project's file, which other people and machines also use.
	Shared bool
	// Discovered marks a file that nobody named, so that it is no fault for it to hold no servers.
	Discovered bool
	// Workspace is the project that a shared file is in. When it is empty, the current folder stands in.
	Workspace string
	// Plugin is set for a file that came with one. Such a file is changed in memory alone, for trials.
	Plugin *Plugin
}

// place is one file that a client reads, or that people wrongly expect it to.
type place struct {
	path string
	// project is the folder that a project's file belongs to.
	project string
	// instead is the file to use, when the client does not read this one.
	instead string
	// separate files belong to another edition or profile, so they neither override nor are overridden.
	separate bool
	// peer files are the same file in different editors, so none overrides another.
	peer bool
	// doubtful files may be another program's, unless they have the client's key.
	doubtful bool
	// system files are an administrator's.
	system bool
	// exclusive files switch off the servers of all others.
	exclusive bool
}

func userFiles(paths ...string) []place {
	places := make([]place, len(paths))
	for i, path := range paths {
		places[i].path = path
	}
	return places
}

func separateFiles(paths ...string) []place {
	places := userFiles(paths...)
	for i := range places {
		places[i].separate = true
	}
	return places
}

func systemFiles(paths ...string) []place {
	places := userFiles(paths...)
	for i := range places {
		places[i].system = true
	}
	return places
}

// projectFiles gives each name in each of the project's folders, nearest first.
func projectFiles(m Machine, names ...string) []place {
	return filesIn(m, m.projectFolders(), names...)
}

func filesIn(m Machine, folders []string, names ...string) (places []place) {
	for _, folder := range folders {
		for _, name := range names {
			places = append(places, place{path: m.join(folder, name), project: folder})
		}
	}
	return places
}

func unread(instead string, places []place) []place {
	for i := range places {
		places[i].instead = instead
	}
	return places
}

// locations are the client's places, each once. In the home folder a project's file is the user's own.
func (c *Client) locations(m Machine) (places []place) {
	if c.places == nil {
		return nil
	}
	listed := c.places(m)
	for _, p := range listed {
		personal := func(other place) bool { return other.project == "" && m.same(other.path, p.path) }
		repeated := func(other place) bool { return m.same(other.path, p.path) }
		if p.path != "" && !slices.ContainsFunc(places, repeated) && (p.project == "" || !slices.ContainsFunc(listed, personal)) {
			places = append(places, p)
		}
	}
	return places
}

// locate finds a file among the client's places. Its rank is -1 when it is in none.
func (c *Client) locate(file string, m Machine) (found place, rank int) {
	places := c.locations(m)
	rank = slices.IndexFunc(places, func(p place) bool { return m.same(p.path, file) })
	if rank < 0 {
		return place{}, rank
	}
	return places[rank], rank
}

// Candidates lists every place where a client would look, or where people put servers by mistake, whether or not
// the file exists. A file that several clients read is listed once, for the client that it was made for.
// With no clients given, it lists those of all.
func Candidates(m Machine, of ...*Client) []Source {
	if len(of) == 0 {
		of = all()
	}
	var sources []Source
	for _, client := range of {
		for _, p := range client.locations(m) {
			if !slices.ContainsFunc(sources, func(s Source) bool { return m.same(s.Path, p.path) }) {
				sources = append(sources, Source{Path: p.path, Client: client, Shared: p.project != "", Discovered: true, Workspace: p.project})
			}
		}
		sources = append(sources, client.pluginSources(m)...)
	}
	return sources
}

// SourceFor describes a file that the user named. A nil client is inferred.
func SourceFor(path string, client *Client, data []byte, m Machine) Source {
	owners := all()
	if client != nil {
		owners = []*Client{client}
	}
	for _, owner := range owners {
		for _, source := range owner.pluginSources(m) {
			if m.same(source.Path, m.within(m.Dir, path)) {
				source.Discovered = false
				return source
			}
		}
	}
	if client != nil {
		owners = append(owners, all()...)
	}
	owner, p, _ := recognise(owners, m.within(m.Dir, path), m)
	source := Source{Path: path, Client: cmp.Or(client, owner), Shared: p.project != "", Workspace: p.project}
	if source.Client == nil {
		source.Client = byLikeness(owners, path, data)
	}
	if client == nil {
		return source.Claimed(data, m)
	}
	return source
}

// Claimed gives a file that two clients have one place for to the client that it was written for.
func (s Source) Claimed(data []byte, m Machine) Source {
	if s.Plugin != nil || !endsWith(s.Path, ".mcp.json") {
		return s
	}
	file, root := m.within(m.Dir, s.Path), parseJSON(data)
	if root.Get("mcpServers") == nil && servesVisualStudio(file, root, m) {
		s.Client = visualStudio()
		if m.windows() && m.same(file, m.home(".mcp.json")) {
			s.Shared, s.Workspace = false, ""
		}
	}
	return s
}

// recognise finds the first client that has a place for the file, in whichever project the file is.
func recognise(clients []*Client, file string, m Machine) (*Client, place, bool) {
	var folders []string
	// The deepest project file is .continue/mcpServers/NAME. The outermost folder goes first, so that
	// .claude/.mcp.json is not taken for the .mcp.json of a project called .claude.
	for folder := m.parent(file); folder != "" && len(folders) < 3; folder = m.parent(folder) {
		folders = slices.Insert(folders, 0, folder)
	}
	for _, client := range clients {
		for _, m.Dir = range folders {
			if p, rank := client.locate(file, m); rank >= 0 {
				return client, p, true
			}
		}
	}
	return nil, place{}, false
}

// byLikeness goes by the name and content of a file that is in no client's place.
func byLikeness(known []*Client, file string, data []byte) *Client {
	for _, client := range known {
		if slices.ContainsFunc(client.endings, func(ending string) bool { return endsWith(file, ending) }) {
			return client
		}
	}
	syntax := syntaxOf(file)
	root := parse(data, syntax)
	// Most clients write mcpServers in JSON, so it says nothing.
	if root == nil || syntax == document.JSON && root.Get("mcpServers") != nil {
		return generic()
	}
	for _, client := range known {
		if client.syntax == syntax && client.owns != nil && client.owns(root) {
			return client
		}
	}
	return generic()
}

func holding(key string, kind document.Kind) func(*document.Node) bool {
	return func(root *document.Node) bool { return is(root.Get(key), kind) }
}

func is(node *document.Node, kind document.Kind) bool { return node != nil && node.Kind == kind }

func syntaxOf(file string) document.Syntax {
	switch strings.ToLower(file[strings.LastIndex(file, ".")+1:]) {
	case "toml":
		return document.TOML
	case "yaml", "yml":
		return document.YAML
	}
	return document.JSON
}
