package launchers

import (
	"slices"
	"strings"
)

// origin is where a word stands in the whole command: an argument, or a span of one that a shell splits.
type origin struct {
	arg        int
	start, end int
	quote      func(string) string // nil for a whole argument
}

// ChangeFolder is a script for sh -c that takes a folder and a command as arguments, so neither needs quoting.
const ChangeFolder = `cd "$0" && exec "$@"`

// unwrap peels off one wrapper, and reports whether there was one.
func (inv *Invocation) unwrap() bool {
	words := inv.Words
	if len(words) < 2 {
		return false
	}
	inShell := inv.origins[0].quote != nil
	switch program := Program(words[0]); {
	case inShell && IsAssignment(words[0]):
		inv.Env = append(inv.Env, words[0])
		return inv.drop(1)
	case program == "exec", program == "nohup", program == "call":
		return inv.drop(1)
	case program == "env", program == "cross-env", program == "stdbuf":
		return inv.unwrapEnv()
	case program == "cd" && inv.origins[0].arg > 0 && slices.Index(words, "&&") > 1:
		at := slices.Index(words, "&&")
		inv.Dir = words[at-1]
		return inv.drop(at + 1)
	case program == "cmd":
		at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "/c") })
		if at == len(words)-2 && strings.Contains(words[at+1], " ") {
			return inv.enter(at+1, false)
		}
		return at > 0 && inv.drop(at+1)
	case IsShell(program):
		at := slices.IndexFunc(words, func(word string) bool {
			return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c")
		})
		if at > 0 && at+3 < len(words) && words[at+1] == ChangeFolder {
			inv.Dir = words[at+2]
			return inv.drop(at + 3)
		}
		return at > 0 && at+1 < len(words) && inv.enter(at+1, true)
	}
	return false
}

// IsShell reports whether a command is a Unix shell.
func IsShell(command string) bool { return listed("sh bash zsh dash ash ksh fish", Program(command)) }

// IsAssignment reports whether a shell takes a word for NAME=value.
func IsAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && name != "" && !strings.ContainsAny(name, `-/\. `)
}

func (inv *Invocation) drop(count int) bool {
	if count >= len(inv.Words) {
		return false
	}
	inv.Words, inv.origins = inv.Words[count:], inv.origins[count:]
	return true
}

func (inv *Invocation) unwrapEnv() bool {
	at := 1
	for ; at < len(inv.Words); at++ {
		switch word := inv.Words[at]; {
		case IsAssignment(word):
			inv.Env = append(inv.Env, word)
		case word == "-u":
			at++
		case word == "-C" && at+1 < len(inv.Words):
			at++
			inv.Dir = inv.Words[at]
		case !strings.HasPrefix(word, "-"):
			return inv.drop(at)
		}
	}
	return false
}

// enter splits the word that a shell runs, and keeps the command in it that starts the server.
func (inv *Invocation) enter(at int, posix bool) bool {
	if inv.origins[at].quote != nil {
		return false
	}
	tokens, closed := tokenize(inv.Words[at], posix)
	if !closed {
		tokens = nil
	}
	var chosen, current []token
	piped := false
	for _, t := range append(tokens, token{text: ";", operator: true}) {
		if !t.operator {
			current = append(current, t)
			continue
		}
		switch {
		case len(current) == 0:
		case current[0].text == "cd":
			inv.Dir = current[len(current)-1].text
		case current[0].text == "export" || current[0].text == "set":
			for _, word := range current[1:] {
				if IsAssignment(word.text) {
					inv.Env = append(inv.Env, word.text)
				}
			}
		case !piped || slices.ContainsFunc(current, func(word token) bool { return Known(word.text) }):
			chosen = current // the last command of a list, and of a pipeline the launcher
		}
		piped, current = t.text == "|", nil
	}
	if len(chosen) == 0 {
		return false
	}
	quote, arg := quoteCmd, inv.origins[at].arg
	if posix {
		quote = quotePOSIX
	}
	inv.Words, inv.origins = nil, nil
	for _, t := range chosen {
		inv.Words = append(inv.Words, t.text)
		inv.origins = append(inv.origins, origin{arg, t.start, t.end, quote})
	}
	return true
}

// Rewrite replaces some of the launcher's words in the command as written, inside any wrapper.
// It returns nil when variables make the written command differ in a way that it cannot follow.
func (inv Invocation) Rewrite(written []string, at, remove int, insert ...string) []string {
	if len(written) != len(inv.argv) || len(inv.origins) == 0 {
		return nil
	}
	last := inv.origins[len(inv.origins)-1]
	if last.quote == nil {
		from := inv.origins[0].arg + at
		return slices.Concat(written[:from], insert, written[from+remove:])
	}
	line := written[last.arg]
	if line != inv.argv[last.arg] {
		return nil
	}
	var quoted []string
	for _, word := range insert {
		quoted = append(quoted, last.quote(word))
	}
	text := strings.Join(quoted, " ")
	switch {
	case remove > 0:
		line = line[:inv.origins[at].start] + text + line[inv.origins[at+remove-1].end:]
	case at < len(inv.origins):
		line = line[:inv.origins[at].start] + text + " " + line[inv.origins[at].start:]
	default:
		line = line[:last.end] + " " + text + line[last.end:]
	}
	return slices.Concat(written[:last.arg], []string{line}, written[last.arg+1:])
}
