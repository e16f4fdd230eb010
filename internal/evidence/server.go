package evidence

import "slices"

// Server is one entry of a config, as written: variables are not yet expanded.
type Server struct {
	Name string `json:"name"`
	// Key is the entry's place in its file.
	Key       []string  `json:"key,omitempty"`
	Line      int       `json:"line,omitempty"`
	Transport Transport `json:"transport"`
	// Argv is the command and its arguments, without the proxy in front of a wrapped entry.
	Argv    []string `json:"argv,omitempty" redact:"args"`
	Env     []string `json:"env,omitempty" redact:"env"`
	Cwd     string   `json:"cwd,omitempty"`
	URL     string   `json:"url,omitempty"`
	Headers []string `json:"headers,omitempty" redact:"env"`
	// Proxy is the words of a wrapped entry up to and including "--".
	Proxy []string `json:"proxy,omitempty"`
	// Written is the entry's text in the file.
	Written string `json:"written,omitempty"`
	// Plugin names the plugin, extension or bundle that the entry came with. Its files are never edited.
	Plugin string `json:"plugin,omitempty"`
	// Reference is how the entry can refer to a variable called NAME. It is set only in a file that others share.
	Reference string `json:"reference,omitempty" redact:"-"`
	// Filters choose which of its tools the client offers.
	Filters []ToolFilter `json:"filters,omitempty"`
	// Sealed means that it is skipped only because we lack something that the client has, so the client may run it.
	Sealed bool `json:"sealed,omitempty"`
	// Skip says why the server is not started.
	Skip     string    `json:"skip,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	Rules    Rules     `json:"rules"`
}

// ToolFilter is one setting that lists tools.
type ToolFilter struct {
	// Setting says where the list is.
	Setting string `json:"setting"`
	// Keeps means that only these tools are offered. Otherwise they are withheld.
	Keeps bool     `json:"keeps,omitempty"`
	Names []string `json:"names,omitempty"`
	// All withholds every tool.
	All bool `json:"all,omitempty"`
}

// Withholds reports whether the filter keeps a tool from the model.
func (f ToolFilter) Withholds(tool string) bool {
	return f.All || f.Keeps != slices.Contains(f.Names, tool)
}

// Transport is how messages travel.
type Transport string

const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http" // Streamable HTTP
	SSE   Transport = "sse"  // the older HTTP+SSE
)

// Config is a file that was read. Its servers are saved apart from it.
type Config struct {
	Path        string    `json:"path"`
	Client      string    `json:"client" redact:"-"`
	ClientTitle string    `json:"clientTitle" redact:"-"`
	Problems    []Problem `json:"problems,omitempty"`
	// Unchecked names the entries that --server left out.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Problem is a fault that reading a config is enough to see.
type Problem struct {
	// ID names the problem within its file or entry, so that an edit can ask for its repair.
	ID   string `json:"id" redact:"-"`
	Code string `json:"code" redact:"-"`
	// Fatal means that the client does not start the server, or any server of the file.
	Fatal bool `json:"fatal,omitempty"`
	// Aside means that it is worth knowing, but need not be a fault.
	Aside bool `json:"aside,omitempty"`
	// Suspected means that it rests on users' reports, or on how the client was probably started.
	Suspected bool   `json:"suspected,omitempty"`
	Message   string `json:"message"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	// InHeaders marks a reference in the headers of a remote entry.
	InHeaders bool `json:"inHeaders,omitempty"`
	// Text is the whole offending line.
	Text string `json:"text,omitempty"`
	Help string `json:"help,omitempty"`
	// Repair titles the one possible mend. It is empty when the user has to choose.
	Repair string `json:"repair,omitempty"`
}

// The codes of problems.
const (
	ConfigSyntax       = "config-syntax"
	ConfigEncoding     = "config-encoding"
	ConfigWrongKey     = "config-wrong-key"
	ConfigInvalidEntry = "config-invalid-entry"
	ConfigDuplicate    = "config-duplicate"
	ConfigNotRead      = "config-not-read"
	VariableUnresolved = "variable-unresolved"
	NotOnClientPath    = "command-not-on-client-path"
	ApprovalPending    = "approval-pending"
	FolderUntrusted    = "folder-untrusted"
	FolderProtected    = "folder-protected"
	RestartNeeded      = "restart-needed"
	WindowsShim        = "windows-shim"
	BackendUnreachable = "backend-unreachable"
)

// TildeProblem is the ID of a fault only where mending it helps, since many servers expand a ~ themselves.
const TildeProblem = "variable-tilde"

// LoginPathProblem is the ID of a command that only the unconfirmed part of a modelled PATH holds.
const LoginPathProblem = "login-path"

// LoginVariableProblem is the ID of a reference to a variable that this terminal has, and a new login has not.
const LoginVariableProblem = "login-variable"

// PathIgnoredProblem is the ID of an entry's PATH that is spelt so that Node drops it on Windows.
const PathIgnoredProblem = "path-ignored"

// PathReplacedProblem is the ID of one that replaces what it would otherwise extend. That is a fault only where mending it helps.
const PathReplacedProblem = "path-replaced"

// CmdArgumentProblem is the ID of an argument that the client hands to cmd.exe unprotected.
const CmdArgumentProblem = "cmd-argument"

// UnaskedTrustProblem is the ID of a folder that the client has not yet asked about, and in some modes never does.
const UnaskedTrustProblem = "trust-unasked"

// DroppedProblem is the ID of a variable that the client leaves out of an entry's env.
const DroppedProblem = "env-dropped"

// Launch is exactly what gets started or connected to.
type Launch struct {
	Source Source `json:"source"`
	// Origin names the recording or log that a launch was taken from.
	Origin string   `json:"origin,omitempty"`
	Argv   []string `json:"argv,omitempty" redact:"args"`
	Env    []string `json:"env,omitempty" redact:"env"`
	Dir    string   `json:"dir,omitempty"`
	Spawn  Spawn    `json:"spawn,omitempty"`
	// Sockets stand in for the three pipes, as they do under Node. That makes a difference only on Linux.
	Sockets bool `json:"sockets,omitempty"`
	// Unknown names the variables that a recording masks, and that the launch therefore lacks.
	Unknown []string `json:"unknown,omitempty"`
	// Answered means that the server answered when it was recorded, with those variables.
	Answered bool `json:"answered,omitempty"`

	Transport Transport `json:"transport"`
	URL       string    `json:"url,omitempty"`
	Headers   []string  `json:"headers,omitempty" redact:"env"`
	// FallsBack means that the client tries Streamable HTTP and then HTTP+SSE, whatever Transport says.
	FallsBack bool `json:"fallsBack,omitempty"`
}

// Source says how a launch is known.
type Source string

const (
	Modelled Source = "modelled" // from the client's rules
	Recorded Source = "recorded" // by the proxy, or in the client's log
)

// Spawn is how a client turns a command into a process. The styles differ mostly on Windows.
type Spawn string

const (
	SpawnResolved Spawn = ""       // finds the command with PATHEXT and runs batch files through cmd.exe, well quoted
	SpawnDirect   Spawn = "direct" // starts .exe files only, so npx.cmd is not found
	SpawnCmd      Spawn = "cmd"    // through cmd.exe /c, with quotes around what has a space and no other protection
)

// Rules are the habits of a client that decide whether a server works for it.
type Rules struct {
	Client string `json:"client" redact:"-"`
	Title  string `json:"title" redact:"-"`
	// ClientName, Offers and Roots shape the initialize request.
	ClientName string `json:"clientName,omitempty" redact:"-"`
	Offers     string `json:"offers" redact:"-"`
	Roots      bool   `json:"roots,omitempty"`
	// Declares is the client's capabilities as JSON, where they are known to be more than Roots.
	Declares string `json:"declares,omitempty" redact:"-"`
	// Modern clients speak 2026-07-28. Those that probe send server/discover before anything else.
	Modern bool `json:"modern,omitempty"`
	Probes bool `json:"probes,omitempty"`
	// Recovers means that the client starts again with initialize when server/discover ends the server or is refused.
	Recovers bool `json:"recovers,omitempty"`
	// AnyRevision clients go on whatever revision the server names in its answer.
	AnyRevision bool `json:"anyRevision,omitempty"`
	// StartLimit is zero when the client waits for ever. LimitSetting names the entry's field that changes it.
	StartLimit   Millis   `json:"startLimitMs,omitempty"`
	LimitSetting string   `json:"limitSetting,omitempty" redact:"-"`
	Noise        Noise    `json:"noise,omitempty"`
	EnvPath      PathRule `json:"envPath,omitempty"`
	HonoursCwd   bool     `json:"honoursCwd,omitempty"`
	// StderrLimit is how many bytes a server can write before it blocks, when the client never reads them.
	StderrLimit int `json:"stderrLimit,omitempty"`

	// BundledRoots clients run on the user's own Node, which by default trusts only Mozilla's list of authorities.
	BundledRoots bool `json:"bundledRoots,omitempty"`
	// Refuses are the lapses from the HTTP transport's rules for which the client drops a server.
	Refuses []HTTPFault `json:"refuses,omitempty" redact:"-"`

	FirstPageOnly bool `json:"firstPageOnly,omitempty"`
	// EmptyCursorEnds means that the client takes a nextCursor of "" for the end of the list.
	EmptyCursorEnds bool `json:"emptyCursorEnds,omitempty"`
	// DropsBadTools clients never lose the whole list for one tool. It decides only for a trace that has no Defects.
	DropsBadTools bool `json:"dropsBadTools,omitempty"`
	// ToolNames is a pattern that the client demands of every tool name.
	ToolNames string `json:"toolNames,omitempty" redact:"-"`
	// ToolNameBudget bounds the length of the server's name and a tool's name together.
	ToolNameBudget int  `json:"toolNameBudget,omitempty"`
	MaxTools       int  `json:"maxTools,omitempty"`
	NeedsTools     bool `json:"needsTools,omitempty"`

	Calls CallRules `json:"calls,omitzero"`

	// InstallHint adds to the advice for a launcher that is not installed.
	InstallHint string `json:"installHint,omitempty" redact:"-"`
	Unconfirmed []Rule `json:"unconfirmed,omitempty"`
}

// Capabilities are those of the client's initialize request, as JSON.
func (r Rules) Capabilities() string {
	switch {
	case r.Declares != "":
		return r.Declares
	case r.Roots:
		return `{"roots":{}}`
	}
	return `{}`
}

// GenericClient stands for any client, so its title is not the name of a program.
const GenericClient = "generic"

// Generic reports the rules of no client in particular.
func (r Rules) Generic() bool { return r.Client == GenericClient }

// Doubts reports whether a rule is a guess rather than a known fact.
func (r Rules) Doubts(rule Rule) bool {
	return slices.Contains(r.Unconfirmed, rule) || rule == RulePath && r.Doubts(RuleEnvironment)
}

// Rule names one of a client's habits, to mark it as unconfirmed.
type Rule string

const (
	RuleEnvironment Rule = "environment"
	RulePath        Rule = "path"
	RuleFolder      Rule = "folder"
	RuleStartLimit  Rule = "start-limit"
	RuleProtocol    Rule = "protocol"
	RuleNoise       Rule = "noise"
	RuleStderr      Rule = "stderr"
	RuleTools       Rule = "tools"
)

// Noise is what a client does about a stdout line that is not JSON-RPC.
type Noise string

const (
	NoiseSkipped   Noise = ""
	NoiseFatal     Noise = "fatal"
	NoiseFatalLate Noise = "fatal-after-handshake"
)

// PathRule is what a client does with a PATH in an entry's env.
type PathRule string

const (
	PathReplaces PathRule = ""
	PathAppended PathRule = "appended"
	PathIgnored  PathRule = "ignored"
)

// Label tells a server from its namesake in another client.
func (s Server) Label() string {
	if s.Rules.Generic() {
		return s.Name
	}
	return s.Name + " (" + s.Rules.Title + ")"
}
