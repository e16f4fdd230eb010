package launchers

import (
	"slices"
	"strings"
)

// token is a word or an operator of a command line, with its place in the line.
type token struct {
	text       string
	start, end int
	operator   bool
}

// tokenize splits a line as a shell would, without expanding anything. Outside POSIX a backslash is a
// path separator and single quotes are text. ok is false if a quote is left open.
func tokenize(line string, posix bool) (tokens []token, ok bool) {
	isOperator := func(i int) bool {
		redirect := line[i] == '&' && i > 0 && line[i-1] == '>'
		return strings.IndexByte("&|;\n", line[i]) >= 0 && !redirect
	}
	for i := 0; i < len(line); {
		start := i
		if strings.IndexByte(" \t\r", line[i]) >= 0 {
			i++
			continue
		}
		if isOperator(i) {
			for i < len(line) && isOperator(i) {
				i++
			}
			tokens = append(tokens, token{line[start:i], start, i, true})
			continue
		}
		var text strings.Builder
		var quote byte
		for ; i < len(line) && (quote != 0 || strings.IndexByte(" \t\r", line[i]) < 0 && !isOperator(i)); i++ {
			switch c := line[i]; {
			case c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\'' && posix):
				quote = c
			case c == '\\' && posix && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
				i++
				text.WriteByte(line[i])
			default:
				text.WriteByte(c)
			}
		}
		tokens = append(tokens, token{text.String(), start, i, false})
		if quote != 0 {
			return tokens, false
		}
	}
	return tokens, true
}

// SplitLine splits a plain command line into words. It returns nil for one that needs a shell.
func SplitLine(line, os string) []string {
	tokens, closed := tokenize(line, os != "windows")
	if !closed || slices.ContainsFunc(tokens, func(t token) bool { return t.operator }) {
		return nil
	}
	return textsOf(tokens)
}

// Readings are the ways to split a line whose shell is not known: as POSIX does, as Windows does, and at white space.
func Readings(line string) [][]string {
	posix, _ := tokenize(line, true)
	windows, _ := tokenize(line, false)
	return slices.CompactFunc([][]string{textsOf(posix), textsOf(windows), strings.Fields(line)}, slices.Equal)
}

func textsOf(tokens []token) (texts []string) {
	for _, t := range tokens {
		texts = append(texts, t.text)
	}
	return texts
}

// Quote joins words into a line for a person to paste: into a POSIX shell, or on Windows into PowerShell.
func Quote(os string, words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case os == "windows" && (!plain(word, `\`) || strings.HasPrefix(word, "@")):
			// PowerShell takes curly single quotes for straight ones.
			quoted[i] = "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’").Replace(word) + "'"
			if i == 0 {
				quoted[i] = "& " + quoted[i]
			}
		case os == "windows":
			quoted[i] = word
		default:
			quoted[i] = quotePOSIX(word)
		}
	}
	return strings.Join(quoted, " ")
}

func quotePOSIX(word string) string {
	if plain(word, ",") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func quoteCmd(word string) string {
	if plain(word, `\,`) {
		return word
	}
	return `"` + word + `"`
}

func plain(word, also string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !alphanumeric && !strings.ContainsRune("_-+=@:./"+also, r)
	})
}

// Program is a command's name without its folder, letter case or Windows extension.
func Program(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat", ".ps1"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}
