package redact

import (
	"slices"
	"strings"
)

// statusWords follow a secret's name in a message about it.
const statusWords wordList = "missing required invalid expired unset not is was set empty unknown unauthorized " +
	"forbidden denied failed error found present provided configured ok valid absent must please no unbound " +
	"string str optional redacted hidden masked ready loaded incorrect wrong rejected revoked the a an or and to"

const valueWindow = 512

// pair finds the value given to the name around i, if that name is secret.
func (f *finder) pair(i int) {
	s := f.text
	start, end := skipBack(s, i, isNameByte), skip(s, i, isNameByte)
	f.nameEnd = end
	if end <= i || end-start > 2*maxLabel {
		return
	}
	// A value is judged by its start, so that text full of names stays quick.
	found := len(f.spans)
	f.text = s[:min(len(s), end+valueWindow)]
	f.valueOf(start, end)
	f.text = s
	if len(f.spans) > found && f.spans[found].end > end+valueWindow/2 {
		f.valueOf(start, end)
	}
}

func (f *finder) valueOf(start, end int) {
	s := f.text
	name := s[start:end]
	at := end + quoteLen(s[end:])
	quotedName := at > end
	sep := skip(s, at, isBlank)
	switch c := byteAt(s, sep); {
	case c == '=' || c == ':':
		if !strings.HasSuffix(s[:start], maskOpen) {
			f.assignment(start, end, sep)
		}
	case name[0] == '-' && (sep > at || quotedName && c == ','):
		if SecretName(name) {
			f.flagValue(name, skip(s, sep, func(c byte) bool { return isBlank(c) || quotedName && (c == ',' || isSpace(c)) }), quotedName)
		}
	case quotedName && c == ',' && strings.EqualFold(name, "authorization"):
		// A list of header pairs, as Python and Node print them.
		if from, to, ok := quotedValue(s, skip(s, sep+1, isSpace)); ok && !plainWords(withoutScheme(s[from:to])) && strings.Contains(s[from:to], " ") {
			f.addValue(name, from, to)
		}
	case quotedName && c == '"' && sep > at && byteAt(s, start-1) == '"' && secrecyOf(name) == surelySecret:
		// A config line that has lost its colon.
		if from, to, _ := quotedValue(s, sep); byteAt(s, to) == '"' && !SecretName(s[from:to]) {
			f.addValue(name, from, to)
		}
	case sep > end && !quotedName && strings.EqualFold(name, "bearer"):
		to := skip(s, sep, func(c byte) bool { return isNameByte(c) || isBase64Byte(c) || c == '~' })
		if value := strings.TrimRight(s[sep:to], "."); len(value) >= minAnywhere && looksRandom(value) {
			f.addValue("Authorization", sep, sep+len(value))
		}
	}
}

// flagValue finds the value at i that follows a secret flag.
func (f *finder) flagValue(flag string, i int, inList bool) {
	s := f.text
	from, to, quoted := quotedValue(s, i)
	if !quoted {
		if inList {
			return // prose that quotes the flag
		}
		from, to = i, bareValueEnd(s, i, "")
	}
	value := s[from:to]
	if strings.HasPrefix(value, "-") {
		return
	}
	if !quoted {
		// Usage text and complaints name the flag too.
		next := skip(s, to, isBlank)
		continues := next > to && isLetter(byteAt(s, next))
		isMetavariable := all(value, func(c byte) bool { return isUpper(c) || c == '_' }) && SecretName(value)
		if isMetavariable || strings.IndexByte("<[({", byteAt(value, 0)) >= 0 || statusWords.has(strings.ToLower(value)) ||
			wordList("flag option argument requires needs").has(value) || !some(value, isAlnum) ||
			continues && all(value, isLetter) && plainWords(value) && (from > 1 && s[from-2] == ' ' || len(value) <= 4) {
			return
		}
	}
	f.addValue(flag, from, to)
}

// assignment finds the value after the = or : at sep.
func (f *finder) assignment(start, end, sep int) {
	s := f.text
	name := s[start:end]
	before, after := byteAt(s, start-1), byteAt(s, sep+1)
	if s[sep] == '=' && (before == '?' || before == '&') && sep == end {
		if to := bareValueEnd(s, sep+1, "&#"); secretParameter(name, s[sep+1:to]) {
			f.addValue(name, sep+1, to)
		}
		return
	}
	// Comparisons, scopes, URLs and file:line positions give no value.
	if after == s[sep] || s[sep] == ':' && (after == '/' && byteAt(s, sep+2) == '/' || isSlash(before) && !isQuote(byteAt(s, end))) || !mayBeSecretName(name) {
		return
	}
	level := secrecyOf(name)
	if level == notSecret {
		return
	}
	if s[sep] == '=' && after == '>' {
		sep++
	}
	at := skip(s, sep+1, isBlank)
	quotedName := isQuote(byteAt(s, end)) && before == s[end]
	if next := skip(s, at, isSpace); quotedName && isQuote(byteAt(s, next)) {
		at = next
	}
	// "Unexpected token: 'x'" is a sentence, and so is "Missing API_KEY: set it".
	inSentence := s[sep] == ':' && !quotedName && before == ' ' && isLetter(byteAt(s, start-2))
	isVariable := s[sep] == '=' && sep == end && (!some(name, isLower) || name[0] == '-' || before == ';')
	doubtful := level == maybeSecret && !isVariable && !wordList("pass pwd pin").has(strings.ToLower(name)) ||
		inSentence && strings.EqualFold(name, "token")

	from, to, quoted := quotedValue(s, at)
	switch {
	case quoted:
	case s[sep] == '=' && sep == end && at > sep+1:
		return // NAME= and then something else
	case isHeaderName(name):
		from, to = at, f.headerValueEnd(name, at)
	case s[sep] == '=':
		from, to = at, bareValueEnd(s, at, "")
		if before == ';' || byteAt(s, to) == ' ' && strings.HasSuffix(strings.TrimRight(s[:start], " "), ";") {
			to = connectionValueEnd(s, at, to)
		}
		if (sep > end || !isVariable) && isExpression(s[from:to], name) {
			return
		}
	default:
		from, to = at, colonValueEnd(s, start, at, quotedName)
	}
	if value := s[from:to]; !doubtful || len(value) >= minAnywhere && looksRandom(value) && !isPath(value) && !some(withoutScheme(value), isSpace) {
		if f.addValue(name, from, to) {
			f.spans[len(f.spans)-1].jsonNumber = isJSONNumber(s, end, from, to)
		}
	}
}

// isExpression reports whether value is source code, as a traceback shows it.
func isExpression(value, name string) bool {
	end := skip(value, 0, func(c byte) bool { return isLetter(c) || c == '_' || c == '.' })
	if next := byteAt(value, end); end == 0 || next != 0 && next != '(' && next != '[' || looksRandom(value[:end]) {
		return false
	}
	if value == name {
		return strings.Contains(name, "_")
	}
	return end < len(value) || strings.Contains(value, ".") && SecretName(value)
}

// mayBeSecretName dismisses the common fields that share a stem with a secret
// word, before the cost of splitting the name.
func mayBeSecretName(name string) bool {
	switch name {
	case "path", "pattern", "code", "status", "state", "author", "createdAt", "created_at", "progressToken":
		return false
	}
	return true
}

func isHeaderName(name string) bool {
	return wordList("authorization proxy-authorization http_authorization cookie set-cookie").has(strings.ToLower(name))
}

// headerValueEnd returns the end of an unquoted Authorization or Cookie value,
// or at if what follows is prose.
func (f *finder) headerValueEnd(name string, at int) int {
	s := f.text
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

// addValue masks the value of a secret name unless it is harmless. The scheme
// of a credential stays.
func (f *finder) addValue(name string, from, to int) bool {
	value := f.text[from:to]
	core := strings.TrimSpace(value)
	credential := withoutScheme(core)
	if core == "" || isMask(credential) || strings.Trim(credential, "*") == "" || harmlessUnderSecretName(name, core) {
		return false
	}
	if credential != core {
		from += strings.LastIndex(value, credential)
	}
	f.add(from, to, mask{labelFor(name), noteFor(value)}, rankPosition)
	f.nameEnd = max(f.nameEnd, to)
	return true
}

// isJSONNumber reports whether s[from:to] is the number in "name": 123.
func isJSONNumber(s string, nameEnd, from, to int) bool {
	return byteAt(s, nameEnd) == '"' && !isQuote(byteAt(s, from-1)) &&
		all(s[from:to], func(c byte) bool { return isDigit(c) || c == '-' || c == '.' })
}
