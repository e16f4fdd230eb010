package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// reader takes one entry apart as its client would, and keeps what an edit needs to know about how it is written.
type reader struct {
	config  *Config
	client  *Client
	machine Machine
	server  evidence.Server
	launch  evidence.Launch
	mends   map[string]func(*splicer)

	// node is the entry. connection, at path, holds its command or URL, and is usually the entry itself.
	node, connection *document.Node
	path             document.Path
	layout           layout
	// These keys are the ones that the entry uses, or else the ones to write.
	commandKey, argsKey, envKey, urlKey, typeKey string
	headersPath                                  document.Path
	// envIgnored and headersIgnored mean that the client does not know the key that they are under.
	envIgnored, headersIgnored bool
	fallsBack                  bool

	// spared means that a fault in this entry costs the file nothing, whatever the client does otherwise.
	spared bool
	// costsFile means that the client drops the whole file because of it.
	costsFile bool
	// yields means that the client does not take the entry up, so that it overrides no other.
	yields bool
	// unset are the names that are null in env.
	unset []string
	// passed and headers are what the client adds to the launch because of other fields.
	passed, headers []string
	unresolved      []unresolved
}

// layout is where an entry keeps its command line.
type layout uint8

const (
	commandAndArgs layout = iota
	listInCommand
	lineInCommand
	lineInURL
	// malformed words have to be repaired before they can be edited.
	malformed
)

func envKeys() []string { return []string{"env", "environment", "envs"} }
func urlKeys() []string { return []string{"url", "serverUrl", "httpUrl", "uri", "baseUrl"} }

func (c *Config) readEntry(s slot, g group) *reader {
	r := &reader{config: c, client: c.Client, machine: c.site(), mends: map[string]func(*splicer){}, node: c.merged(s), path: s.key,
		server: evidence.Server{Name: s.name, Key: s.key, Line: s.line, Transport: evidence.Stdio, Written: c.doc.Source(s.key), Rules: c.Client.Rules}}
	r.connection = r.node
	if g.refusal != "" {
		r.report(s.node, evidence.Problem{ID: "misplaced", Code: evidence.ConfigWrongKey, Fatal: true, Message: g.refusal,
			Help: fmt.Sprintf("move it into %q", c.Client.wrapper())}, nil)
	}
	if r.is("entry", "the entry", r.node, document.Object) {
		r.readFields()
		r.readFilters()
		if c.Client.refine != nil {
			c.Client.refine(r)
		}
		r.requireTarget()
		r.noteMisplacedTarget()
		r.noteInnerEntry()
		r.notePathEscapes()
		r.noteCurlyQuotes()
	}
	r.model()
	r.admit(g)
	r.settle()
	if c.Shared {
		r.server.Reference = r.reference()
	}
	return r
}

// reference is how the entry can be given a variable called NAME without holding its value, or "".
func (r *reader) reference() string {
	switch list := r.client.fields.passList; {
	case r.server.URL != "":
		return r.client.variables.spelling(inHeaders, "NAME")
	case list != "":
		return list + ` = ["NAME"]`
	}
	return r.client.variables.spelling(inEnv, "NAME")
}

// merged lays an entry over those of the same name in weaker files, for the clients that do so.
func (c *Config) merged(s slot) *document.Node {
	node := s.node
	if c.Plugin != nil {
		return overlaid(c.Plugin.adjustments.Get(s.name), node)
	}
	if !c.Client.merges || c.Path == "" {
		return node
	}
	m := c.site()
	_, rank := c.Client.locate(c.file(), m)
	for i, p := range c.Client.locations(m) {
		// A project has no say in a file that is started without asking.
		if rank >= 0 && i > rank && (c.Shared || p.project == "") {
			data, _ := m.read(p.path)
			node = overlaid(node, parse(data, c.Client.syntax).Get(c.Client.root).Get(s.name))
		}
	}
	return node
}

func (r *reader) readFields() {
	f := r.client.fields
	commands := []string{f.command}
	for _, key := range []string{f.nested, "command"} {
		if inner := r.node.Get(key); is(inner, document.Object) && (key == f.nested || r.client.Generic()) {
			r.connection, r.path, commands = inner, slices.Concat(r.path, []string{key}), append(commands, "path")
			break
		}
	}
	r.commandKey, _ = r.key("command", commands, []string{"command", "cmd"}, true)
	r.argsKey, _ = r.key("args", []string{"args"}, []string{"args", "arguments", "arg"}, true)
	r.envKey, r.envIgnored = r.key("env", f.env, envKeys(), false)
	r.readCommand()
	r.readURL()
	r.readTransport()
	r.server.Env = r.pairs("env", r.get(r.envKey))
	r.server.Cwd = r.text("cwd")
	r.readHeaders()
	r.readToggle()
	if f.limitOptional && !is(r.node.Get(r.client.LimitSetting), document.Number) {
		return
	}
	if limit, ok := r.number(r.limitPath()...); ok && limit > 0 {
		r.server.Rules.StartLimit = f.millis(limit)
	}
	if limit, ok := r.callLimit(); ok {
		r.server.Rules.Calls.Limit = limit
	}
}

func (f fields) millis(limit float64) evidence.Millis {
	return max(1, evidence.Millis(min(limit*float64(f.limitUnit.Milliseconds()), 1e12)))
}

// callLimit is the entry's own limit for a tool call. Whether its field is valid is judged elsewhere.
func (r *reader) callLimit() (limit evidence.Millis, ok bool) {
	setting := r.client.Calls.Setting
	value, err := strconv.ParseFloat(strings.ReplaceAll(textOf(r.node.Get(setting)), "_", ""), 64)
	return r.client.fields.millis(value), setting != "" && err == nil && value > 0
}

// limitPath is where in the entry its start-up limit is.
func (r *reader) limitPath() []string {
	if key, step := r.client.LimitSetting, r.client.fields.limitStep; step != "" && is(r.node.Get(key), document.Object) {
		return []string{key, step}
	}
	return []string{r.client.LimitSetting}
}

// get finds a field of the connection. Null counts as absent in YAML, where it is how an empty field reads.
func (r *reader) get(key string) *document.Node {
	f := r.client.fields
	if f.anyCase || r.client.Generic() {
		key = anyCase(r.connection, key)
	}
	node := r.connection.Get(key)
	if is(node, document.Null) && (r.client.syntax == document.YAML || f.nullIsAbsent || f.scalars != refused) {
		return nil
	}
	return node
}

// field is the path of a field of the connection.
func (r *reader) field(keys ...string) document.Path { return slices.Concat(r.path, keys) }

// key finds which of its own keys, or else which of other clients' keys, the entry uses for a field.
func (r *reader) key(id string, own, others []string, fatal bool) (key string, foreign bool) {
	for _, key := range own {
		if r.client.fields.anyCase {
			key = anyCase(r.connection, key)
		}
		if r.connection.Get(key) != nil {
			return key, false
		}
	}
	for _, member := range members(r.connection) {
		if !slices.ContainsFunc(others, func(other string) bool { return folded(other) == folded(member.Key) }) {
			continue
		}
		if r.client.Generic() {
			return member.Key, false
		}
		rename := fmt.Sprintf("rename %q to %q", member.Key, own[0])
		r.report(member.Value, evidence.Problem{ID: id + "-key", Code: evidence.ConfigWrongKey, Fatal: fatal, Help: rename, Repair: rename,
			Message: fmt.Sprintf("%s does not read %q: it calls that field %q", r.client.who(), member.Key, own[0])},
			func(s *splicer) { s.rename(own[0], r.field(member.Key)...) })
		return member.Key, true
	}
	return own[0], false
}

func (r *reader) readHeaders() {
	own := r.client.fields.headers
	r.headersPath = document.Path{"headers"}
	switch {
	case r.server.URL == "":
		return
	case len(own) == 1:
		r.headersPath[0], r.headersIgnored = r.key("headers", own, []string{"headers", "http_headers"}, false)
	case len(own) == 2 && r.get("headers") != nil && r.get(own[0]) == nil:
		r.headersIgnored = true
		r.report(r.get("headers"), evidence.Problem{ID: "headers-key", Code: evidence.ConfigWrongKey, Help: "move headers under " + own[0],
			Message: fmt.Sprintf("%s reads headers only under %q", r.client.who(), own[0])}, nil)
	case len(own) == 2:
		r.headersPath = own
	}
	node := r.get(r.headersPath[0])
	if len(r.headersPath) == 2 {
		node = node.Get(r.headersPath[1])
	}
	r.server.Headers = r.pairs("headers", node)
}

func (r *reader) readToggle() {
	for _, toggle := range [][2]string{{"disabled", "true"}, {"enabled", "false"}} {
		node, own := r.node.Get(anyCase(r.node, toggle[0])), r.client.fields.toggle
		switch {
		case node != nil && node.Kind == document.String && toggle[0] == own && (says(node, "true") || says(node, "false")):
			r.mendable(own, node, own+" is in quotes, but must be true or false without them", "remove the quotes", r.client.fields.scalars == refused,
				func(s *splicer) {
					s.set(document.Boolean(says(node, "true")), slices.Concat(r.server.Key, []string{anyCase(r.node, own)})...)
				})
		case node != nil && node.Kind != document.Bool && node.Kind != document.Null && toggle[0] == own && r.client.allOrNothing:
			r.is(own, own, node, document.Bool)
		case !says(node, toggle[1]):
		case toggle[0] == own || r.client.fields.eitherToggle:
			r.skip(fmt.Sprintf("disabled in the config; to switch it on, remove its %q", toggle[0]))
		default:
			r.report(node, evidence.Problem{ID: "toggle-key", Code: evidence.ConfigWrongKey,
				Message: fmt.Sprintf("%q is not a documented field in %s, so the server is probably still started", toggle[0], r.client.who()),
				Help:    "to switch the server off, use the client's own setting or remove the entry"}, nil)
		}
	}
}

// requireEnabled is for the clients that take no entry as switched on unless it says so.
func (r *reader) requireEnabled(harm string, fatal bool) {
	if r.node.Get(anyCase(r.node, "enabled")) != nil || r.aimless() || r.config.Path == "" {
		return
	}
	const repair = "set enabled to true"
	r.report(r.node, evidence.Problem{ID: "enabled-missing", Code: evidence.ConfigInvalidEntry, Fatal: fatal, Suspected: !fatal, Help: repair, Repair: repair,
		Message: "the entry has no enabled field, " + harm}, func(s *splicer) { s.set(document.Boolean(true), r.field("enabled")...) })
}

// aimless reports an entry with nothing to start or connect to.
func (r *reader) aimless() bool { return len(r.server.Argv) == 0 && r.server.URL == "" }

// noteWrapper reports a whole snippet, wrapper and all, that was pasted as the entry's body.
func (r *reader) noteWrapper() {
	for _, wrapper := range members(r.node) {
		inner := members(r.node.Get(wrapper.Key))
		if !isRootKey(wrapper.Key) || len(inner) == 0 || !looksLikeEntry(inner[0].Value) {
			continue
		}
		problem := evidence.Problem{ID: "wrapper", Code: evidence.ConfigWrongKey, Fatal: true, Help: "take the server out of the inner " + strconv.Quote(wrapper.Key),
			Message: fmt.Sprintf("the entry has another %q nested inside it, where %s does not look", wrapper.Key, r.client.who())}
		var mend func(*splicer)
		if len(inner) == 1 && len(r.node.Members) == 1 {
			problem.Repair, mend = problem.Help, func(s *splicer) { s.set(inner[0].Value.Value(), r.server.Key...) }
		}
		r.report(wrapper.Value, problem, mend)
	}
}

func (r *reader) requireTarget() {
	if r.aimless() {
		r.noteWrapper()
	}
	switch {
	case !r.aimless() || slices.ContainsFunc(r.server.Problems, func(p evidence.Problem) bool { return p.Fatal && p.Repair == "" || p.ID == "wrapper" }):
	case slices.Contains(append(envKeys(), "headers"), r.server.Name):
		r.invalid("no-command", r.node, r.server.Name+" stands beside the servers, so none of them gets it", "move it inside the server that it belongs to")
	default:
		help := fmt.Sprintf("add %q with the program that starts the server", r.client.fields.command)
		if len(r.client.fields.url) > 0 {
			help += fmt.Sprintf(", or %q with its address", r.client.fields.url[0])
		}
		r.invalid("no-command", r.node, "the entry has no command", help)
	}
}

// noteInnerEntry reports a server that was pasted before the closing brace of another.
func (r *reader) noteInnerEntry() {
	for _, member := range members(r.node) {
		// Some launchers keep a command for each system, or for a helper, inside the entry.
		variant := slices.Contains(strings.Fields("windows win32 linux osx macos darwin settings dev"), strings.ToLower(member.Key))
		if inner := member.Value; !variant && inner != r.connection && is(inner.Get(r.commandKey), document.String) && is(inner.Get("args"), document.Array) {
			r.report(inner, evidence.Problem{ID: "inner-entry", Code: evidence.ConfigWrongKey, Help: "move it out, so that it stands beside this server",
				Message: fmt.Sprintf("%q looks like a server, but is inside this one, where %s does not look", member.Key, r.client.who())}, nil)
		}
	}
}

// settle decides whether the entry is skipped. The client does not look closely at one that is.
func (r *reader) settle() {
	server := &r.server
	for i, problem := range server.Problems {
		passesSchema := slices.Contains([]string{string(document.PathEscape), "misplaced", "args-key", "name", "block-head"}, problem.ID)
		if problem.Fatal && r.client.allOrNothing && !r.spared && !passesSchema {
			server.Problems[i].Message += "; because of it " + r.client.Title + " drops every server in this file"
			server.Skip, r.costsFile = "", true
		}
	}
	if server.Skip != "" {
		server.Problems = nil
	}
	// These are mended together, so each title names them all.
	var titles []string
	for _, problem := range server.Problems {
		if blocksAndMends(problem) && !slices.Contains(titles, problem.Repair) {
			titles = append(titles, problem.Repair)
		}
	}
	for i, problem := range server.Problems {
		if blocksAndMends(problem) {
			server.Problems[i].Repair = strings.Join(titles, ", and ")
		}
	}
}

func (r *reader) skip(reason string) { r.server.Skip = cmp.Or(r.server.Skip, reason) }

// seal skips an entry that the client can start and we cannot.
func (r *reader) seal(reason string) {
	r.server.Sealed = r.server.Sealed || r.server.Skip == ""
	r.skip(reason)
}

// report adds a problem, unless one with its ID is there already.
func (r *reader) report(at *document.Node, problem evidence.Problem, mend func(*splicer)) {
	if slices.ContainsFunc(r.server.Problems, func(p evidence.Problem) bool { return p.ID == problem.ID }) {
		return
	}
	// A field that was merged in from another file has no place in this one.
	if written := r.config.doc.Find(r.server.Key); at != r.node && search(written, func(n *document.Node) bool { return n == at }) == nil {
		at, mend = written, nil
	}
	if r.mends[problem.ID] = mend; mend == nil {
		problem.Repair = ""
	}
	// An entry that starts below its name, as in YAML, is shown by its name.
	if at == r.node && at.Line != r.server.Line {
		r.server.Problems = append(r.server.Problems, r.config.atLine(r.server.Line, 1, problem))
	} else {
		r.server.Problems = append(r.server.Problems, r.config.at(at, problem))
	}
}

func (r *reader) invalid(id string, at *document.Node, message, help string) {
	r.report(at, evidence.Problem{ID: id, Code: evidence.ConfigInvalidEntry, Fatal: true, Message: message, Help: help}, nil)
}

// mendable reports an invalid field that has one repair. A rejection that is not certain is only a warning.
func (r *reader) mendable(id string, at *document.Node, message, repair string, certain bool, mend func(*splicer)) {
	if !certain {
		message += "; whether " + r.client.who() + " accepts that is unconfirmed"
	}
	r.report(at, evidence.Problem{ID: id, Code: evidence.ConfigInvalidEntry, Fatal: certain, Message: message, Help: repair, Repair: repair}, mend)
}
