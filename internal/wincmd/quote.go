// Package wincmd works out what Windows runs for a launch: which file, with which command line and variables.
// It touches no file itself, so its rules hold on every system.
package wincmd

import "strings"

// special are the characters that mean something to cmd.exe.
const special = "()[]%!^\"`<>&|;, *?"

// quote wraps an argument so that a program's C runtime reads it back unchanged.
func quote(arg string) string {
	var out strings.Builder
	out.WriteByte('"')
	slashes := 0
	for _, c := range []byte(arg) {
		if c == '"' {
			out.WriteString(strings.Repeat(`\`, slashes+1))
		}
		out.WriteByte(c)
		if slashes++; c != '\\' {
			slashes = 0
		}
	}
	return out.String() + strings.Repeat(`\`, slashes) + `"`
}

// join makes the command line of a program that is started directly. Like Node, it quotes only where it must.
func join(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		if words[i] = arg; arg == "" || strings.ContainsAny(arg, " \t\"") {
			words[i] = quote(arg)
		}
	}
	return strings.Join(words, " ")
}

// escape protects text from one reading by cmd.exe.
func escape(text string) string {
	var out strings.Builder
	for i, c := range []byte(text) {
		// Variables expand before carets count, so only a caret inside the name stops %PATH:a=b%.
		if strings.IndexByte(special, c) >= 0 || i > 0 && text[i-1] == '%' {
			out.WriteByte('^')
		}
		out.WriteByte(c)
	}
	return out.String()
}

// quotePath makes a file's path the first word for cmd.exe. Quotes would not stop a variable; carets do.
func quotePath(path string) string {
	if strings.Count(path, "%") > 1 {
		return escape(path)
	}
	return `"` + path + `"`
}

// shellArgs gives the arguments for a program that cmd.exe starts, each after a space.
func shellArgs(program string, args []string) string {
	var out strings.Builder
	for _, arg := range args {
		word := escape(quote(arg))
		switch {
		case arg != "" && !strings.ContainsAny(arg, special+"\t="):
			word = arg // the commands built into cmd.exe would take quotes literally
		case isBatch(program) && strings.Contains(arg, `"`):
			// A batch file reads its arguments again when it passes them on. Their quotes protect them
			// then, unless a quote inside ends the protection early.
			word = escape(word)
		}
		out.WriteString(" " + word)
	}
	return out.String()
}

// Exposed gives the first character of an argument that a bare cmd.exe /c would act on, or "". Node quotes only an
// argument with a space or a quote in it. An operator on its own, a redirection of stderr and a caret in front of a
// special character are meant.
func Exposed(arg string) string {
	const operators = "&|<>^"
	if strings.ContainsAny(arg, " \t\"") || strings.Trim(arg, "&|<>") == "" || strings.HasPrefix(arg, "2>") {
		return ""
	}
	for i := 0; i < len(arg); i++ {
		switch {
		case arg[i] == '^' && i+1 < len(arg) && strings.IndexByte(operators, arg[i+1]) >= 0:
			i++
		case strings.IndexByte(operators, arg[i]) >= 0:
			return arg[i : i+1]
		}
	}
	return ""
}
