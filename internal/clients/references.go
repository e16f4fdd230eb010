package clients

import (
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
)

// form is one way to write a reference to a variable. Forms combine into sets.
type form uint16

const (
	bare            form = 1 << iota // $X
	braced                           // ${X}
	defaulted                        // ${X:-d}
	percent                          // %X%
	envColon                         // ${env:X}
	plainEnv                         // {env:X}
	fileColon                        // ${file:path}
	plainFile                        // {file:path}
	prompted                         // ${input:id}, ${config:key}, ${command:id}
	secrets                          // ${{ secrets.X }}
	workspaceFolder                  // ${workspaceFolder}
	editorNames                      // ${userHome}, ${workspaceFolderBasename}, ${pathSeparator}, ${/}
	scripted                         // ${process.env.X} and ${env.X}, which no client expands
	tilde                            // a leading ~

	shellForms = bare | braced | defaulted | percent | tilde
	envForms   = bare | braced | defaulted | percent | envColon | plainEnv | scripted
)

// part is a part of an entry in which a client may expand references.
type part uint8

const (
	inCommand part = iota
	inArgs
	inEnv
	inCwd
	inURL
	inHeaders
	partCount
)

func inAll(forms form) (all [partCount]form) {
	for i := range all {
		all[i] = forms
	}
	return all
}

// variables are a client's rules for references.
type variables struct {
	forms [partCount]form
	// values are what references stand for. Nil means the client's environment.
	values func(Machine) environ.Env
	// helpToSet says how to give a variable a value, or gives "" where the environment is the place.
	helpToSet func(r *reader, name string) string
	// guarded are the credentials that it never sends to a remote server: a reference to one becomes nothing.
	guarded []string
	// ownOnly clients take values from the entry's own variables alone.
	ownOnly bool
	// An unset reference stays as it is, unless unsetIsEmpty, or emptiesEnv for those in env. There \$ keeps it.
	unsetIsEmpty, emptiesEnv bool
	forwardSlashes           bool
	// cautious clients leave alone whatever may not be meant for them.
	cautious bool
	// verbatim entries hold no references at all.
	verbatim bool
}

// spelling is how a reference to a variable of the environment is written in a part, or "" if it cannot be.
func (v variables) spelling(in part, name string) string {
	switch forms := v.forms[in]; {
	case v.ownOnly:
	case forms&secrets != 0:
		return "${{ secrets." + name + " }}"
	case forms&braced != 0:
		return "${" + name + "}"
	case forms&envColon != 0:
		return "${env:" + name + "}"
	case forms&plainEnv != 0:
		return "{env:" + name + "}"
	}
	return ""
}

// reference is one reference in a text.
type reference struct {
	form           form
	name, fallback string
	start, end     int
}

const referencePattern lazy.Pattern = `\$\{\{\s*secrets\.[\w./-]+\s*\}\}|\$\{[^{}]+\}|\{(?:env|file):[^{}]+\}|\$[A-Za-z_]\w*|%[A-Za-z_][\w()]*%`

func references(text string) (found []reference) {
	if text == "~" || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`) {
		found = append(found, reference{form: tilde, end: 1})
	}
	if !strings.ContainsAny(text, "${%") {
		return found
	}
	for _, at := range referencePattern.Regexp().FindAllStringIndex(text, -1) {
		ref := classify(text[at[0]:at[1]])
		if ref.start, ref.end = at[0], at[1]; ref.form != 0 {
			found = append(found, ref)
		}
	}
	return found
}

func classify(text string) reference {
	inner := strings.Trim(text, "${} %")
	prefix, rest, _ := strings.Cut(inner, ":")
	switch {
	case text[0] == '%':
		return reference{form: percent, name: inner}
	case text[0] == '{' && prefix == "env":
		return reference{form: plainEnv, name: rest}
	case text[0] == '{':
		return reference{form: plainFile, name: rest}
	case text[1] != '{':
		return reference{form: bare, name: inner}
	case text[2] == '{':
		return reference{form: secrets, name: strings.TrimPrefix(inner, "secrets.")}
	case identifier(prefix) && strings.HasPrefix(rest, "-"):
		_, fallback, _ := strings.Cut(text[:len(text)-1], ":-")
		return reference{form: defaulted, name: prefix, fallback: fallback}
	case prefix == "env":
		return reference{form: envColon, name: rest}
	case prefix == "file" && rest != "":
		return reference{form: fileColon, name: rest}
	case (prefix == "input" || prefix == "config" || prefix == "command") && rest != "":
		return reference{form: prompted, name: inner}
	case prefix == "workspaceFolder" || inner == "workspaceRoot":
		return reference{form: workspaceFolder, name: "workspaceFolder"}
	case slices.Contains([]string{"userHome", "workspaceFolderBasename", "pathSeparator", "/"}, inner):
		return reference{form: editorNames, name: inner}
	case strings.HasPrefix(inner, "process.env."), strings.HasPrefix(inner, "env."):
		_, name, _ := strings.Cut(inner, "env.")
		return reference{form: scripted, name: name}
	case identifier(inner):
		return reference{form: braced, name: inner}
	}
	return reference{}
}

func identifier(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') })
}

// meant tells a reference from a password, a template or an escaped URL that happens to look like one.
func (ref reference) meant(text string, env environ.Env) bool {
	capitals := ref.name == strings.ToUpper(ref.name)
	usual := env.Has(ref.name) && len(ref.name) > 2 || slices.Contains([]string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"}, ref.name)
	whole := ref.end == len(text) && (ref.start == 0 || strings.HasSuffix(text[:ref.start], "Bearer "))
	conventional := capitals && whole && strings.Contains(strings.Trim(ref.name, "_"), "_") && !strings.ContainsAny(ref.name, "0123456789")
	switch ref.form {
	case bare:
		apart := (ref.start == 0 || strings.Contains(`=:;, /\`, text[ref.start-1:ref.start])) &&
			(ref.end == len(text) || strings.Contains(`:;, /\`, text[ref.end:ref.end+1]))
		return apart && usual || conventional
	case percent:
		return usual || conventional
	case braced:
		return capitals || usual || whole
	}
	return true
}

// scriptFrom is the index of the first word that a shell or runtime reads as code, or len(argv).
func scriptFrom(argv []string) int {
	interpreter := false
	for i, word := range argv {
		program, option := launchers.Program(word), strings.ToLower(word)
		short := len(option) > 1 && len(option) < 6 && option[0] == '-' && option[1] != '-' && strings.HasSuffix(option, "c")
		switch {
		case interpreter && (short || slices.Contains([]string{"/c", "/k", "-command", "-e", "--eval", "eval"}, option)), program == "wsl":
			return i + 1
		case strings.HasPrefix(program, "python"),
			slices.Contains(strings.Fields("sh bash zsh dash ash ksh fish cmd powershell pwsh node bun deno ruby perl"), program):
			interpreter = true
		case !strings.HasPrefix(word, "-") && (len(word) != 2 || word[0] != '/'):
			interpreter = interpreter && i > 0 && strings.HasPrefix(argv[i-1], "-")
		}
	}
	return len(argv)
}
