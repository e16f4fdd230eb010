package mistakes

import (
	"regexp"
	"slices"
	"strings"

	"mcp-doctor/internal/launchers"
)

// pasteRules are for a command line that was written for a shell, or that passed through a word processor.
func pasteRules() []wordRule {
	return []wordRule{
		{"prefix", "the entry begins with words that belong to a terminal and not to the server's command", true, withoutPrefix},
		{"needs-shell", "the entry joins commands with &&, which only a shell understands", true, throughShell},
		{"dash", "an option begins with a typographic dash instead of hyphens", true, withHyphens},
		{Quoted, "the arguments hold a shell's quotes or backslashes, which clients pass on as they are", true, withoutShellQuoting},
		{Joined, "an argument holds several words, which clients pass on as one", true, splitOptions},
		{Joined, "an argument holds several words, which clients pass on as one", false, splitWords},
		{Joined, "an argument lists several paths with commas, where the server takes one in each", false, splitPaths},
		{"leftover", "the arguments hold a stray comma, an empty word or a shell's redirection", false, withoutLeftovers},
		{"option", "an option is mistyped, and the server knows one much like it", true, withKnownOptions},
	}
}

// withoutPrefix drops a prompt, or the client's own command for adding a server.
func withoutPrefix(l commandLine) [][]string {
	words := l.words
	if strings.Contains(words[0], " mcp add ") || strings.HasPrefix(words[0], "$ ") {
		words = slices.Concat(launchers.SplitLine(words[0], l.os), words[1:])
	}
	switch end := slices.Index(words, "--"); {
	case end > 2 && words[1] == "mcp" && words[2] == "add" && !slices.ContainsFunc(words[:end], launchers.IsAssignment):
		return [][]string{words[end+1:]}
	case len(words) > 1 && slices.Contains([]string{"$", "%", ">", "--"}, words[0]):
		return [][]string{words[1:]}
	}
	return nil
}

func throughShell(l commandLine) [][]string {
	inCommand := strings.Contains(l.words[0], " && ")
	if !inCommand && !slices.Contains(l.words, "&&") {
		return nil
	} else if l.os == "windows" {
		return [][]string{slices.Concat([]string{"cmd", "/c"}, l.words)}
	}
	var line []string
	for i, word := range l.words {
		if word != "&&" && (i > 0 || !inCommand) {
			word = launchers.Quote(l.os, word)
		}
		line = append(line, word)
	}
	shell := "/bin/sh"
	if slices.Contains(strings.Fields(strings.Join(line, " ")), "source") {
		shell = "/bin/bash"
	}
	return [][]string{{shell, "-c", strings.Join(line, " ")}}
}

func withHyphens(l commandLine) [][]string {
	dashed := regexp.MustCompile(`^-?[‐‑‒–—―−]+-?([A-Za-z])([\w-]*)`)
	return l.each(1, func(_ int, word string) []string {
		switch match := dashed.FindStringSubmatch(word); {
		case match == nil:
			return []string{word}
		case match[2] == "":
			return []string{dashed.ReplaceAllString(word, "-$1")}
		}
		return []string{dashed.ReplaceAllString(word, "--$1$2")}
	})
}

// withoutShellQuoting reads the arguments as a shell would have, also where they were then split at every space.
func withoutShellQuoting(l commandLine) [][]string {
	posix := l.os != "windows"
	escape := regexp.MustCompile(`\\([ ~()&'\[\]!#;,])`)
	meant := l.words[:1:1]
	for i := 1; i < len(l.words); i++ {
		word := l.words[i]
		if word == `\` || !posix && (word == "^" || word == "`") { // it continued a line
			continue
		}
		option, value, isOption := strings.Cut(word, "=")
		if !isOption || !strings.HasPrefix(word, "-") {
			option, value = "", word
		} else {
			option += "="
		}
		if end := closingWord(l.words, i, value); end > i {
			value, i = value+" "+strings.Join(l.words[i+1:end+1], " "), end
		}
		for posix && strings.HasSuffix(value, `\`) && i+1 < len(l.words) {
			i++
			value += " " + l.words[i]
		}
		if bare := unquoted(value); bare != value {
			value = bare
		} else if strings.Contains(value, "/") && posix {
			value = escape.ReplaceAllString(value, "$1")
		}
		meant = append(meant, option+value)
	}
	return [][]string{meant}
}

// closingWord is the index of the word that closes a quote which value, in word i, leaves open. It is i if there is none.
func closingWord(words []string, i int, value string) int {
	for _, quote := range []string{`"`, "'"} {
		if strings.HasPrefix(value, quote) && strings.Count(value, quote) == 1 {
			return i + 1 + slices.IndexFunc(words[i+1:], func(word string) bool { return strings.HasSuffix(word, quote) })
		}
	}
	return i
}

// splitOptions parts an option from its value and its neighbours. The value may or may not hold spaces itself.
func splitOptions(l commandLine) [][]string {
	joined := regexp.MustCompile(`^--?[A-Za-z][\w-]*[ ,].|[ ,]--?[A-Za-z]`)
	split := func(valuesHoldSpaces bool) [][]string {
		return l.each(1, func(i int, word string) []string {
			if !joined.MatchString(word) || l.isValue(i) {
				return []string{word}
			} else if !strings.Contains(word, " ") {
				return strings.Split(word, ",")
			}
			option, value, _ := strings.Cut(word, " ")
			if valuesHoldSpaces && strings.HasPrefix(option, "-") && !joined.MatchString(" "+value) {
				return []string{option, unquoted(strings.TrimSpace(value))}
			}
			return l.split(word)
		})
	}
	return slices.CompactFunc(slices.Concat(split(true), split(false)), slices.Equal)
}

// splitWords parts subcommands, and a script or package from what follows it.
func splitWords(l commandLine) [][]string {
	joined := regexp.MustCompile(`^(?:[a-z@][\w@./-]*|\S+\.(?:[cm]?js|ts|py|jar)) `)
	return l.each(1, func(i int, word string) []string {
		if !joined.MatchString(word) || l.isValue(i) || strings.Contains(word, " -") {
			return []string{word}
		}
		return l.split(word)
	})
}

func splitPaths(l commandLine) [][]string {
	listed := regexp.MustCompile(`^(?:/|[A-Za-z]:[/\\]).*, ?(?:/|[A-Za-z]:[/\\])`)
	return l.each(1, func(i int, word string) []string {
		if !listed.MatchString(word) || l.isValue(i) {
			return []string{word}
		}
		return strings.Split(strings.ReplaceAll(word, ", ", ","), ",")
	})
}

// isValue reports a word that may belong to the option before it, and so may hold anything.
func (l commandLine) isValue(i int) bool {
	before := l.words[i-1]
	return i != l.run.Target && !strings.HasPrefix(l.words[i], "-") && strings.HasPrefix(before, "-") && !strings.ContainsAny(before, "= ")
}

func (l commandLine) split(word string) []string {
	if words := launchers.SplitLine(word, l.os); len(words) > 0 {
		return words
	}
	return []string{word}
}

func withoutLeftovers(l commandLine) [][]string {
	redirection := regexp.MustCompile(`^(?:2>>?\s*\S+|&)$`)
	return l.each(0, func(i int, word string) []string {
		if i > 0 && (redirection.MatchString(word) || word == "" && !l.isValue(i)) {
			return nil
		}
		return []string{strings.TrimRight(word, ",;")}
	})
}

// withKnownOptions takes the right spelling from the server's usage text or from its own suggestion.
func withKnownOptions(l commandLine) [][]string {
	known := slices.DeleteFunc(regexp.MustCompile(`--[A-Za-z][\w-]+`).FindAllString(l.said, -1), func(option string) bool {
		return slices.ContainsFunc(l.words, func(word string) bool { return word == option || strings.HasPrefix(word, option+"=") })
	})
	return l.each(1, func(_ int, word string) []string {
		option, _, _ := strings.Cut(word, "=")
		if meant := Nearest(option, known); meant != "" && !otherWord(option, meant) && strings.HasPrefix(word, "-") && l.refuses(word) {
			return []string{meant + word[len(option):]}
		}
		return []string{word}
	})
}

// refuses reports whether the output calls an option unknown.
func (l commandLine) refuses(option string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(option, "-"), "=")
	const unknown = `(?i)(?:unknown|unrecogni[sz]ed|unexpected|no such|invalid|not defined|bad option).*`
	return regexp.MustCompile(unknown + regexp.QuoteMeta(strings.ToValidUTF8(name, ""))).MatchString(l.said)
}
