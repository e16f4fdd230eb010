// Package clients knows how each MCP client reads its config and launches a server.
// It turns bytes into servers, servers into launches, and edits into bytes. It touches nothing itself.
package clients

import (
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// Client is one program that starts MCP servers.
type Client struct {
	evidence.Rules
	// Assumed means that little more than its files is known.
	Assumed bool
	// Editor clients host others, as extensions that run in the editor's process.
	Editor bool
	// OverwritesConfig clients write their config back from memory, so an edit made while they run may be lost.
	OverwritesConfig bool
	// Restart says how to make it read its config again. It is empty for a client that notices a change by itself.
	Restart string
	// withoutNode clients are not built on Node, so they ignore variables such as NODE_EXTRA_CA_CERTS.
	withoutNode bool
	// SkipsBOM clients read a message that starts with a byte order mark.
	SkipsBOM bool
	// givesSockets clients start a server through Node's or Bun's child_process, whose pipes are socket pairs on Unix.
	givesSockets bool
	// formerName is what earlier releases gave in place of ClientName.
	formerName string
	// programs are the names of its processes. installedIn are parts of their paths, for a name that is not its alone.
	programs, installedIn []string

	// places lists where it looks. Of two entries with one name, that in the earlier place wins.
	places func(Machine) []place
	// logs lists where it writes down how a server fared.
	logs func(Machine, logged) []clientlog.Place
	// endings, with forward slashes, identify a file of this client that is in none of those places.
	endings []string
	// owns recognises a file by what no other client would write in it.
	owns func(root *document.Node) bool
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
	// entryAsFile clients also read a file that is itself one entry, or a list of them.
	entryAsFile bool
	// local gives the place in a file of the entries for the current project alone, or nil.
	local func(root *document.Node, m Machine) document.Path
	// elsewhere finds the entries in a file that are for other projects alone.
	elsewhere func(*Config) []group
	// nestedRoot clients also read servers under mcp.servers.
	nestedRoot bool
	// nestedOnly ones keep other settings beside that key, and read no servers there.
	nestedOnly bool
	// alsoUnder is a second place in the file that holds servers.
	alsoUnder document.Path
	// settings files hold more than servers, so the rest of one is never taken for servers.
	settings bool
	// allOrNothing clients drop the whole file for one invalid entry.
	allOrNothing bool
	// merges clients join same-named entries of several files field by field.
	merges bool
	// InTerminal clients are started from a terminal, in its folder and with its variables.
	InTerminal bool

	fields    fields
	variables variables
	// refine reads the fields, and applies the rules, that no other client has.
	refine func(*reader)
	// admit applies what the client keeps outside an entry about whether it loads it: approval, trust and switches.
	admit func(*reader)
	// plugins finds the files of servers that came with its plugins.
	plugins func(Machine) []Source
	// backups lists the copies that it saves of a file that it keeps rewriting. rewritten is false for any other file.
	backups func(*Config) (paths []string, rewritten bool)
	// removal is its command that removes an entry, with %s for the scope and the name.
	removal string

	// reactions are to defects in a server's answers. Nil means unmeasured. measured ones come from running the client.
	reactions func() reactions
	measured  bool
	naming    naming

	spawn evidence.Spawn
	// throughCmd are the commands that it starts with SpawnCmd, whatever spawn says.
	throughCmd []string
	// pathKey is how the PATH is spelt on Windows in the variables that it lays an entry's env over. Empty means unknown.
	pathKey string
	// fromDesktop clients are usually started from the desktop, and so lack what was set in this terminal alone.
	fromDesktop bool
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
	lineInURL bool
	// refusesLine reports a command line that the client does not take in a url.
	refusesLine func(words []string) bool
	// passList is the field that names the variables which the client is to pass on.
	passList     string
	env, url     []string
	headers      []string // a path
	envFile      bool
	envFileVital bool // the server is not started without it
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
	// httpFallsBack clients do so only for an entry whose type is Streamable HTTP.
	httpFallsBack bool
	// keepList and dropList are the fields that name the tools to offer, and those to withhold.
	keepList, dropList string
	// unchecked are the types and URL schemes that the client has and we have not.
	unchecked []string
	// looseTypes clients are not known to refuse a type that they do not document.
	looseTypes bool

	// nameKey repeats the name inside the entry.
	nameKey string
	// toggle is "disabled" or "enabled".
	toggle       string
	eitherToggle bool
	// limitUnit is the unit of Rules.LimitSetting and Rules.Calls.Setting.
	limitUnit time.Duration
	// limitOptional clients ignore a limit that is no number.
	limitOptional bool
	// limitStep is the key of the start-up limit, where that setting may hold one limit for each step.
	limitStep string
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

// sdkMessageLimit is the largest message that the TypeScript SDK takes, from 1.30.0.
const sdkMessageLimit = 10 << 20

func jsonc() []document.FlawKind {
	return []document.FlawKind{document.Comment, document.TrailingComma}
}

// all has Claude Desktop before Claude Code, whose process has the same name.
func all() []*Client {
	return []*Client{claudeDesktop(), claudeCode(), cursor(), vscode(), roo(), cline(), windsurf(), zed(), codex(),
		gemini(), copilot(), jetBrains(), opencode(), goose(), continueIDE(), gateway(),
		antigravity(), kiro(), amazonQ(), visualStudio(), kilo(), qwen(), lmStudio(), junie(), openClaw(),
		trae(), amp(), factory(), kimi(), crush(), generic()}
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
		begins := func(own string) bool {
			return own != "" && strings.HasPrefix(strings.ToLower(name), strings.ToLower(own))
		}
		if !client.Generic() && (begins(client.ClientName) || begins(client.formerName)) {
			return client
		}
	}
	return nil
}

// OfProcess finds the client that a process belongs to, or returns nil.
func OfProcess(name, commandLine string) *Client {
	// Claude Code's native program is named after its version, and the copy inside Claude Desktop differs from it only in case.
	isVersion := strings.Contains(name, ".") && strings.Trim(name, "0123456789.") == ""
	if first, _, _ := strings.Cut(commandLine, " "); isVersion && launchers.Program(first) == "claude" ||
		strings.Contains(commandLine, "/claude/versions/") && isVersion || strings.Contains(commandLine, "claude.app/Contents/MacOS/claude") {
		return claudeCode()
	}
	commandLine = strings.ToLower(strings.ReplaceAll(commandLine, `\`, "/"))
	name = launchers.Program(name)
	// Some clients are scripts, and show only in their command line.
	if words := strings.Fields(commandLine); len(words) > 1 && (name == "node" || name == "mainthread") {
		name = launchers.Program(words[1])
	}
	name, _, _ = strings.Cut(name, " ") // "Code Helper (Plugin)"
	for _, client := range all() {
		inPath := func(part string) bool { return strings.Contains(commandLine, part) }
		if slices.ContainsFunc(client.installedIn, inPath) || slices.Contains(client.programs, name) {
			return client
		}
	}
	return nil
}

// IsHelper reports a process of a client that reads no config. Some of them run on when the client has quit.
func IsHelper(commandLine string) bool {
	return slices.ContainsFunc([]string{".app/Contents/Helpers/", ".app/Contents/Frameworks/", "chrome-native-host", "crashpad", " --bg-"},
		func(part string) bool { return strings.Contains(commandLine, part) })
}

// RunsOnNode reports whether the client reads Node's variables, such as NODE_EXTRA_CA_CERTS.
func RunsOnNode(rules evidence.Rules) bool {
	client := Named(rules.Client)
	return client == nil || !client.withoutNode
}

// PassList is the field of an entry that has the client pass on variables by name, or "".
func PassList(rules evidence.Rules) string {
	if client := Named(rules.Client); client != nil {
		return client.fields.passList
	}
	return ""
}

// Drops reports a name that the client leaves out of an entry's env.
func Drops(rules evidence.Rules, name string) bool {
	client := Named(rules.Client)
	return client != nil && client.ignores(name)
}

// Named finds a client, or returns nil.
func Named(name string) *Client {
	known := all()
	if i := slices.IndexFunc(known, func(c *Client) bool { return c.Client == name }); i >= 0 {
		return known[i]
	}
	return nil
}
