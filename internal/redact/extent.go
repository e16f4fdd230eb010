package redact

import (
	"slices"
	"strings"
)

// headerValueEnd returns the end of an unquoted Authorization or Cookie value,
// or at if what follows is prose.
func headerValueEnd(s, name string, at int) int {
	rest := s[at:skip(s, at, func(c byte) bool { return c >= ' ' && !isQuote(c) && c != '\\' })]
	credential := withoutScheme(rest)
	from := at + len(rest) - len(credential)
	to := bareValueEnd(s, from, "")
	word := s[from:to]
	switch {
	case strings.HasSuffix(strings.ToLower(name), "cookie") && strings.Contains(word, "="), strings.HasPrefix(rest, "AWS4-"):
		return at + len(strings.TrimRight(rest, " "))
	case hasPrefixFold(rest, "digest "), hasPrefixFold(rest, "oauth "):
		return at + len(rest)
	case statusWords.has(strings.ToLower(word)) || authSchemes.has(strings.ToLower(word)):
		return at
	case from == at && all(word, isTokenByte) && plainWords(word) && isBlank(byteAt(s, to)):
		// An unknown scheme, if a credential follows.
		if end := bareValueEnd(s, to+1, ""); !plainWords(s[to+1 : end]) {
			return end
		}
		return at
	}
	return to
}

// colonValueEnd returns the end of the unquoted value in "name: value", or at
// if it reads as a message about the name.
func colonValueEnd(s string, name, at int, quotedName bool) int {
	if c := byteAt(s, at); c == '{' || c == '[' || c == '(' || c == '|' || c == '>' {
		return at
	}
	stops := ""
	if quotedName {
		stops = ",}]"
	}
	to := bareValueEnd(s, at, stops)
	word := strings.TrimRight(s[at:to], ".:")
	if statusWords.has(strings.ToLower(word)) || !some(word, isAlnum) {
		return at
	}
	isPosition := at == skip(s, name, isNameByte)+1 && !quotedName && isDigit(word[0]) && len(word) < minAnywhere
	if isPosition || word[0] == '<' && !Placeholder(word) {
		return at
	}
	next := skip(s, to, isBlank)
	if quotedName || !isLetter(byteAt(s, next)) || !plainWords(word) || some(word, isDigit) && some(word, isLetter) {
		return to
	}
	// Several words are a passphrase only on an indented line, as in YAML.
	if indent := skipBack(s, name, isBlank); indent < name && (indent == 0 || isBreak(s[indent-1])) {
		end := skip(s, at, func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' })
		if !slices.ContainsFunc(strings.Fields(strings.ToLower(s[at:end])), statusWords.has) {
			return end
		}
	}
	return at
}

// variableValueEnd lets the value in a dump of the environment run over a
// semicolon or an apostrophe in its middle.
func variableValueEnd(s string, end int) int {
	for (byteAt(s, end) == ';' || byteAt(s, end) == '\'') && isAlnum(byteAt(s, end+1)) {
		next := bareValueEnd(s, end+1, "")
		if strings.Contains(s[end:next], "=") {
			break
		}
		end = next
	}
	return end
}

// connectionValueEnd lets a value run over spaces to the next semicolon.
func connectionValueEnd(s string, at, wordEnd int) int {
	if end := skip(s, at, func(c byte) bool { return c >= ' ' && c != ';' && !isQuote(c) }); byteAt(s, end) == ';' && !strings.Contains(s[at:end], "=") {
		return end
	}
	return wordEnd
}

// quotedValue returns the inside of the string that opens at i. A string that
// is never closed ends with its line.
func quotedValue(s string, i int) (from, to int, ok bool) {
	if byteAt(s, i) == 'b' && isQuote(byteAt(s, i+1)) {
		i++ // Python bytes
	}
	quote := byteAt(s, i)
	if !isQuote(quote) {
		if n := quoteLen(s[i:]); n > 0 {
			from = i + n
			return from, from + typographicLen(s[from:]), true
		}
		return i, i, false
	}
	// In {"log":"enter password:","id":1} the quote closes the text around the name.
	if c := byteAt(s, i+1); c == '}' || c == ']' || c == ',' || c == ':' {
		if next := byteAt(s, skip(s, i+2, isBlank)); next == 0 || isBreak(next) || strings.IndexByte(`"'{}[],`, next) >= 0 {
			return i, i, true
		}
	}
	for to = i + 1; !atLineEnd(s, to) && s[to] != quote; to++ {
		if s[to] == '\\' && !atLineEnd(s, to+1) {
			to++
		}
	}
	if quote != '"' && atLineEnd(s, to) {
		if isBlank(byteAt(s, i+1)) {
			return i, i, true // the quote closes `NAME=`
		}
		to = i + 1 + skip(s[i+1:to], 0, func(c byte) bool { return c != '"' })
	}
	return i + 1, to, true
}

// quoteLen returns the length of the quote that s starts with, or 0. A config
// pasted from a word processor has typographic ones.
func quoteLen(s string) int {
	switch {
	case isQuote(byteAt(s, 0)):
		return 1
	case strings.HasPrefix(s, "“"), strings.HasPrefix(s, "”"):
		return len("“")
	}
	return 0
}

func typographicLen(s string) int {
	if n := strings.IndexAny(s, "”“\"\r\n"); n >= 0 {
		return n
	}
	return len(s)
}

// bareValueEnd returns the end of the unquoted value at i. It stops at a
// backslash, since the decoded view will show what follows.
func bareValueEnd(s string, i int, stops string) int {
	if n := max(referenceLen(s[i:]), maskLen(s[i:])); n > 0 && !isAlnum(byteAt(s, i+n)) {
		return i + n
	}
	if n := skip(s, i+1, func(c byte) bool { return isTokenByte(c) || c == ' ' }); byteAt(s, i) == '<' && byteAt(s, n) == '>' && Placeholder(s[i:n+1]) {
		return n + 1
	}
	end := i
	for ; end < len(s); end++ {
		c := s[end]
		if c <= ' ' || isQuote(c) || c == ';' || strings.IndexByte(stops, c) >= 0 ||
			c == '\\' && (!isAlnum(byteAt(s, end+1)) || strings.IndexByte("nrtux", s[end+1]) >= 0) {
			break
		}
	}
	if word := strings.TrimRight(s[i:end], ",)}]"); word != "" && !strings.ContainsAny(word, "({[") {
		return i + len(word)
	}
	return end
}
