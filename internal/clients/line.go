package clients

import "strings"

// lineWord is a word of a command line and its place there, quotes included.
type lineWord struct {
	text       string
	start, end int
}

// splitLine splits as the gateway does: at white space, with quotes that group and no escapes.
func splitLine(line string) (words []lineWord) {
	blank := func(i int) bool { return strings.IndexByte(" \t\r\n", line[i]) >= 0 }
	for i := 0; i < len(line); i++ {
		if blank(i) {
			continue
		}
		start := i
		var text strings.Builder
		var quote byte
		for ; i < len(line) && (quote != 0 || !blank(i)); i++ {
			switch c := line[i]; {
			case quote != 0 && c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			default:
				text.WriteByte(c)
			}
		}
		words = append(words, lineWord{text.String(), start, i})
	}
	return words
}

func splitWords(line string) (texts []string) {
	for _, word := range splitLine(line) {
		texts = append(texts, word.text)
	}
	return texts
}

// replaceInLine leaves the words at either end as they are written.
func replaceInLine(line string, old, updated []string) string {
	at, remove, insert := difference(old, updated)
	words := splitLine(line)
	if len(words) != len(old) {
		line, words, at, remove, insert = "", nil, 0, 0, updated
	}
	quoted := make([]string, len(insert))
	for i, word := range insert {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, " \t\r\n\"'") {
			quoted[i] = `"` + strings.ReplaceAll(word, `"`, `"'"'"`) + `"`
		}
	}
	var parts []string
	if at > 0 {
		parts = append(parts, line[words[0].start:words[at-1].end])
	}
	parts = append(parts, quoted...)
	if at+remove < len(words) {
		parts = append(parts, line[words[at+remove].start:words[len(words)-1].end])
	}
	if len(words) == 0 {
		return strings.Join(parts, " ")
	}
	return line[:words[0].start] + strings.Join(parts, " ") + line[words[len(words)-1].end:]
}
