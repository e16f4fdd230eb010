// Package complaint reads an error text: a server's stderr, a JSON-RPC error, a failed tool's text or a line of a
// client's log. It says what the text claims. Whether the claim holds on the machine is for its callers to check.
//
// Reading has three steps. Each line loses its colour, box and logger's prefix (line.go). Lines are grouped into
// statements, with their stack frames and causes (statement.go). The last statement that says something is then
// matched against rules.txt, and its readings are ranked (read.go, candidates.go).
package complaint

import (
	"slices"

	"mcp-doctor/internal/evidence"
)

// Complaint is what one error says.
type Complaint struct {
	Kind Kind
	// Rule is the id of the rule that found it.
	Rule  string
	Basis Basis
	// Seen is the operation behind an Observation. Agrees means that the server failed right then, or says the like.
	Seen   *evidence.Operation
	Agrees bool
	// Wording is set by a rule whose cause needs no more than that.
	Wording *Wording
	// Subject is what the kind is about. It is empty when the text does not say.
	Subject string
	// Line is the line that states the error, as it was printed but for colour and boxes. It is empty when there is no error.
	Line string
	// Message is Line without a logger's prefix, or the gist of a validation library's list.
	Message string
	// Advice is the first sentence in which the text says what to do, and Command is a command that it suggests.
	Advice, Command string

	// Variables are the names in the error that could be variables. Only under NoVariable does the text say that they are.
	Variables []string
	// Options are the command-line options in the error.
	Options []string
	// Declared means that the text calls them variables, or is a settings library's list of fields.
	Declared bool
	// Either means that one of the Variables or Options would do.
	Either bool
	// Value is the value that the error rejects.
	Value string
	// Needs and Has are versions of the Subject.
	Needs, Has string
	// Module is the module or class that lacks the Subject of a Moved complaint, and the runtime for a NewFeature.
	Module string
	// Process is the pid that the error names, or 0.
	Process int
	// Frames are the files of the stack trace, innermost first.
	Frames []string

	// Panic means that a Go or Rust program broke one of its own assumptions.
	Panic bool
	// Survived means that the error was logged as a warning, or that the program went on after it.
	Survived bool
	// Optional means that the program says that it can do without what it lacks.
	Optional bool
	// Conditional means that it is needed for one purpose only, and SaysSet that the error calls one of its Variables set.
	Conditional, SaysSet bool
	// Disabling means that the program says that it will not work because of this.
	Disabling bool
	// Repeats counts the earlier statements that say the same, as a program that keeps retrying prints them.
	Repeats int

	// at is its statement, and text its line without a logger's prefix.
	at   int
	text string
}

// Wording is a finding as a rule states it. Its texts may hold {subject}, {said}, {service}, {command}, {folder} and {client}.
type Wording struct{ Code, Message, Help string }

// Kind is a sort of complaint. The comments name the Subject.
type Kind string

// Unknown is an error that names no need, or no error at all.
const Unknown Kind = ""

// The network. The subject is host:port, a host, or the path of a socket.
const (
	Refused    Kind = "refused"
	Unresolved Kind = "unresolved"
	// Unanswered is a connection that timed out, had no route, was cut, or failed without a reason.
	Unanswered Kind = "unanswered"
	Untrusted  Kind = "untrusted" // its certificate
	NotTLS     Kind = "not-tls"   // it answers a TLS greeting in plain text
	Rejected   Kind = "rejected"  // credentials, by whoever is at the address
	// BadStatus is an HTTP status other than 401 and 403. Value holds it.
	BadStatus     Kind = "bad-status"
	Waiting       Kind = "waiting"        // for an answer, still
	WebPage       Kind = "web-page"       // where data was expected
	PortTaken     Kind = "port-taken"     // the port
	PortForbidden Kind = "port-forbidden" // the port
)

// Files. The subject is a path as the error gives it.
const (
	NoFile    Kind = "no-file"
	Forbidden Kind = "forbidden"
	ReadOnly  Kind = "read-only"
	Locked    Kind = "locked"
	// WrongType is a folder where a file should be, or the reverse.
	WrongType Kind = "wrong-type"
	// Unparsable is content that is not the JSON, YAML, TOML or database that it should be.
	Unparsable Kind = "unparsable"
	DiskFull   Kind = "disk-full"
	// Undecodable is text that the runtime's default encoding cannot hold. The subject is that encoding.
	Undecodable Kind = "undecodable"
)

// Code and what it runs on.
const (
	NoProgram     Kind = "no-program"     // a program that it starts
	ProgramFailed Kind = "program-failed" // one that it started
	NoModule      Kind = "no-module"      // a module, class or file of code
	NoLibrary     Kind = "no-library"     // a shared library of the system
	Unbuilt       Kind = "unbuilt"        // a native module that was never built or downloaded
	// OtherABI is a native module built for another version of the runtime, and OtherMachine one for another processor or system.
	OtherABI     Kind = "other-abi"
	OtherMachine Kind = "other-machine"
	// WrongVersion has a runtime, library or tool as its subject, such as "node", "java" or "glibc".
	WrongVersion Kind = "wrong-version"
	// NewFeature is syntax, a global, a method or a built-in module that the runtime lacks. Needs has the versions that have it.
	NewFeature Kind = "new-feature"
	// BadSyntax is code that the runtime cannot parse or load.
	BadSyntax Kind = "bad-syntax"
	// Moved is a name, attribute or keyword that a module does not have, or no longer has.
	Moved Kind = "moved"
	// Defect is a runtime's error about the code itself, such as a null pointer.
	Defect Kind = "defect"
)

// What the user gives a server.
const (
	NoVariable Kind = "no-variable" // the first variable
	NoSetting  Kind = "no-setting"  // the server's word for a setting that may or may not be a variable
	BadSetting Kind = "bad-setting" // the setting
	NoArgument Kind = "no-argument" // the option, or the server's word for the argument
	// BadArgument is an option or subcommand that the program does not know, or whose Value it rejects.
	BadArgument Kind = "bad-argument"
	// Usage is a program's instructions, printed without an error.
	Usage      Kind = "usage"
	NoSignIn   Kind = "no-sign-in"
	NoTerminal Kind = "no-terminal"
	// Demand is any other prose in which a program says what it needs.
	Demand Kind = "demand"
)

// A launcher's own errors.
const (
	NoRegistry   Kind = "no-registry"
	NoPackage    Kind = "no-package"
	NoEntryPoint Kind = "no-entry-point" // a package with no program to run
	BuildFailed  Kind = "build-failed"   // the package
	Conflict     Kind = "conflict"       // dependencies that cannot be installed together
	Declined     Kind = "declined"       // npx may not install
	BadProject   Kind = "bad-project"    // the project in the launcher's folder stops it
	BadTree      Kind = "bad-tree"       // npm trips over what it has installed
	NoEngine     Kind = "no-engine"      // docker cannot reach its engine
	NameTaken    Kind = "name-taken"     // by another container
)

// Is reports whether the complaint has one of the kinds.
func (c Complaint) Is(kinds ...Kind) bool { return slices.Contains(kinds, c.Kind) }

// OfNetwork reports whether the program could not reach an address.
func (c Complaint) OfNetwork() bool { return c.Is(Refused, Unresolved, Unanswered) }

// OfLoading reports whether the runtime could not load the program's code.
func (c Complaint) OfLoading() bool {
	return c.Is(NoModule, NoLibrary, Unbuilt, OtherABI, OtherMachine, NewFeature, BadSyntax, Moved)
}
