package complaint

import (
	"slices"
	"strings"

	"mcp-doctor/internal/redact"
)

// Sign is a detail of a text that a detector asks about. Its value is its id in rules.txt, which shows an example.
type Sign string

// The signs.
const (
	StartsProgram   Sign = "starts-program"
	OwnProgram      Sign = "own-program"
	Shebang         Sign = "shebang"
	WillCreate      Sign = "will-create"
	Credential      Sign = "credential"
	UndefinedName   Sign = "undefined-name"
	SyntaxError     Sign = "syntax-error"
	PythonImport    Sign = "python-import"
	CircularImport  Sign = "circular-import"
	Database        Sign = "database"
	MakesFolder     Sign = "makes-folder"
	AboutJSON       Sign = "about-json"
	NotPermitted    Sign = "not-permitted"
	Permission      Sign = "permission"
	LacksExecutable Sign = "lacks-executable"
	QuotesRequest   Sign = "quotes-request"
	EndOfInput      Sign = "end-of-input"
	ExtraField      Sign = "extra-field"
	MixedZod        Sign = "mixed-zod"
	Capabilities    Sign = "capabilities"
	ContentLength   Sign = "content-length"
	Taken           Sign = "taken"
	OtherLock       Sign = "other-lock"
	SpoiltData      Sign = "spoilt-data"
	CarriageReturn  Sign = "carriage-return"
	BuildTools      Sign = "build-tools"
	NpmNoFile       Sign = "npm-no-file"
	LocalRange      Sign = "local-range"
	Unopenable      Sign = "unopenable"
	RuntimeVersion  Sign = "runtime-version"
	CutPath         Sign = "cut-path"
	NoSystemRoot    Sign = "no-system-root"
	WSLError        Sign = "wsl-error"
)

func (s Sign) pattern() pattern {
	signs := rules()[noBasis]
	return signs[slices.IndexFunc(signs, func(r *rule) bool { return r.implies.Rule == string(s) })].pattern
}

// Says reports whether the error's message shows a sign.
func (c Complaint) Says(sign Sign) bool { return sign.pattern().Matches(c.Message) }

// EndsWith reports whether the program's last words show one of the signs.
func (r Reading) EndsWith(signs ...Sign) bool {
	return slices.ContainsFunc(signs, func(sign Sign) bool { return sign.pattern().Matches(r.LastWords()) })
}

// SpeaksOfTaken reports whether the last words say that something is taken. ruledOut means that they speak only of a
// lock that no process holds, such as an account's.
func (r Reading) SpeaksOfTaken() (taken, ruledOut bool) {
	return r.EndsWith(Taken), r.EndsWith(OtherLock) && !Taken.pattern().Matches(OtherLock.pattern().Remove(r.LastWords()))
}

// Find gives the last line of a trace's output that shows a sign, and the sign's subject.
func (r Reading) Find(sign Sign) (line, subject string) {
	form := sign.pattern()
	for _, line := range slices.Backward(r.output) {
		if line = redact.Printable(strings.TrimRight(line, "\n")); form.Matches(line) {
			return line, form.Group(line)
		}
	}
	return "", ""
}
