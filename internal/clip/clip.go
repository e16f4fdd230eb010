// Package clip shortens text.
package clip

import (
	"strings"
	"unicode/utf8"
)

// maxWord is longer than any secret that is printed as one word.
const maxWord = 1024

// Words is for text that is still to be masked. It drops the word that it cuts through, since half a secret could
// not be recognised. The result keeps no hold on a larger text.
func Words(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	start := Bytes(text, limit)
	end := strings.LastIndexFunc(start, func(r rune) bool {
		return strings.ContainsRune(" \t\r\n,;\"'<>", r) || r >= '\u3000' && r != utf8.RuneError
	})
	return Bytes(start, max(end, limit-maxWord, 0)) + " …"
}

// Bytes cuts between characters, and does not mark the cut.
func Bytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 0; back < utf8.UTFMax-1 && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}

// Runes is for masked text that is shown.
func Runes(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return text
}

// FirstLine is the start of an error: its first line, or all of one that is indented JSON.
func FirstLine(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) <= 1 {
		line = strings.Join(strings.Fields(text), " ")
	}
	return Words(line, limit)
}
