// Package clients knows how each MCP client reads its config and launches a server.
// It turns bytes into servers, servers into launches, and edits into bytes. It touches nothing itself.
package clients

import (
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// Client is one program that starts MCP servers.
type Client struct {
	evidence.Rules

	// places lists where it looks. Of two entries with one name, that in the earlier place wins.
	places func(Machine) []place
	// endings, with forward slashes, identify a file of this client that is in none of those places.
	endings []string
	// adapt changes the rules for a kind of file that the client reads in another way.
	adapt func(c *Client, source Source)

	syntax document.Syntax
	// accepts are the departures from the syntax that it reads without complaint. It may or may not read the doubtful.
	accepts, doubtful []document.FlawKind
	// root is the key under which it looks for servers. It is empty when the file itself is the list.
	root string
	// listed entries stand in a list and carry their name in this field.
	listed string
	// wrapperOptional clients also read servers that are not under root.
	wrapperOptional bool
	// nestedRoot clients also read servers under mcp.servers.
	nestedRoot bool
	// settings files hold more than servers, so the rest of one is never taken for servers.
	settings bool
	// allOrNothing clients drop the whole file for one invalid entry.
	allOrNothing bool
	// merges clients join same-named entries of several files field by field.
	merges bool
	// terminal clients are started in a folder, where editors open one.
	terminal bool
	// universal is for the client that reads every dialect.
	universal bool

	fields    fields
	variables variables
	// refine reads the fields, and applies the rules, that no other client has.
	refine func(*reader)
	// gates reads what other files and keys say about which servers may start.
	gates func(*Config) gates

	spawn evidence.Spawn
	// inherit gives the variables that a server gets before its entry's own. Machine.Dir is the workspace.
	inherit func(Machine) environ.Env
	// drops are the names, in any case, that it leaves out of an entry's env.
	drops []string
	// forgivesCwd clients use the default folder when cwd does not exist.
	forgivesCwd bool
	// folder gives where a server starts when its entry does not say. Nil means the workspace.
	folder func(Source, Machine) string
}

// fields are the keys of an entry. Where there are several, the first one present counts and the first is written.
type fields struct {
	command string
	// commandList means that command holds the arguments too.
	commandList bool
	// lineInURL means that the url of a stdio entry may hold its command line.
	lineInURL    bool
	env, url     []string
	headers      []string // a path
	envFile      bool
	anyCase      bool
	nested       string // an object that may hold the fields of the connection
	scalars      leniency
	textOnlyEnv  bool // whatever scalars says
	nullUnsets   bool
	nullIsAbsent bool // whatever scalars says
	argsRequired bool

	typeKey string
	// types are the words for each transport. The first for a transport is written.
	types []spelling
	// bareURL is what a url with no type means. It is empty when the type is required.
	bareURL      evidence.Transport
	typeRequired bool
	// triesBoth clients fall back from Streamable HTTP to SSE.
	triesBoth bool
	// typeBinds clients do so only for an entry without a type.
	typeBinds bool
	// unchecked are the types and URL schemes that the client has and we have not.
	unchecked []string
	// looseTypes clients are not known to refuse a type that they do not document.
	looseTypes bool

	// nameKey repeats the name inside the entry.
	nameKey string
	// toggle is "disabled" or "enabled".
	toggle       string
	eitherToggle bool
	// limitUnit is the unit of Rules.LimitSetting.
	limitUnit time.Duration
}

// leniency is what a client does with a number or boolean where text belongs.
type leniency uint8

const (
	refused leniency = iota
	perhapsRefused
	converted
)

type spelling struct {
	word      string
	transport evidence.Transport
}

// usualFields are those that most clients share. The words are the client's own for Streamable HTTP.
func usualFields(http ...string) fields {
	f := fields{command: "command", env: []string{"env"}, url: []string{"url"}, headers: []string{"headers"}}
	if len(http) > 0 {
		f.typeKey, f.types = "type", []spelling{{"stdio", evidence.Stdio}, {"sse", evidence.SSE}}
	}
	for _, word := range http {
		f.types = append(f.types, spelling{word, evidence.HTTP})
	}
	return f
}

// word is how the client spells a transport, or "".
func (f fields) word(transport evidence.Transport) string {
	if i := slices.IndexFunc(f.types, func(s spelling) bool { return s.transport == transport }); i >= 0 {
		return f.types[i].word
	}
	return ""
}

func jsonc() []document.FlawKind {
	return []document.FlawKind{document.Comment, document.TrailingComma}
}

func all() []*Client {
	return []*Client{claudeDesktop(), claudeCode(), cursor(), vscode(), roo(), cline(), windsurf(), zed(), codex(),
		gemini(), copilot(), opencode(), goose(), continueIDE(), gateway(), generic()}
}

// Names lists the clients.
func Names() []string {
	var names []string
	for _, client := range all() {
		names = append(names, client.Client)
	}
	return names
}

// Introduced finds the client that gives servers this name for itself, or returns nil.
func Introduced(name string) *Client {
	for _, client := range all() {
		if client.Client != "generic" && client.ClientName != "" && strings.HasPrefix(strings.ToLower(name), strings.ToLower(client.ClientName)) {
			return client
		}
	}
	return nil
}

// Named finds a client, or returns nil.
func Named(name string) *Client {
	known := all()
	if i := slices.IndexFunc(known, func(c *Client) bool { return c.Client == name }); i >= 0 {
		return known[i]
	}
	return nil
}
