package redact

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = 0x1B

// Printable makes s safe to write to a terminal. It drops ANSI sequences and
// shows other control characters, direction overrides and invalid UTF-8 as
// escapes such as \x07. Tabs and line feeds stay; a carriage return does not.
func Printable(s string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		c, size := utf8.DecodeRuneInString(s[i:])
		shown := ""
		switch {
		case c == escape && sequenceLen(s[i:]) > 0:
			size = sequenceLen(s[i:])
		case c == utf8.RuneError && size == 1, c < utf8.RuneSelf && unicode.IsControl(c) && c != '\n' && c != '\t':
			shown = fmt.Sprintf(`\x%02x`, s[i])
		case c >= utf8.RuneSelf && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) || c == '\u2028' || c == '\u2029'):
			shown = fmt.Sprintf(`\u%04x`, c)
		default:
			i += size
			continue
		}
		b.WriteString(s[copied:i])
		b.WriteString(shown)
		i += size
		copied = i
	}
	if copied == 0 {
		return s
	}
	return b.String() + s[copied:]
}

// sequenceLen returns the length of the ECMA-48 sequence that s starts with.
// It is 0 for an unfinished one, which must not swallow the text after it.
func sequenceLen(s string) int {
	isIntermediate := func(c byte) bool { return c >= 0x20 && c <= 0x2F }
	switch byteAt(s, 1) {
	case '[':
		end := skip(s, 2, func(c byte) bool { return c >= 0x30 && c <= 0x3F })
		if end = skip(s, end, isIntermediate); byteAt(s, end) >= 0x40 && s[end] <= 0x7E {
			return end + 1
		}
	case ']', 'P', 'X', '^', '_':
		end := skip(s, 2, func(c byte) bool { return c != '\a' && c != escape && c != '\n' })
		if byteAt(s, end) == '\a' {
			return end + 1
		}
		if strings.HasPrefix(s[end:], "\x1b\\") {
			return end + 2
		}
	case '(', ')': // the character set, which tput sgr0 resets
		if isAlnum(byteAt(s, 2)) {
			return 3
		}
	}
	return 0
}
