package redact

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Unshown stands for a value that is no secret, but that a report has no use for. Like a mask, it is left as it is.
const Unshown = "[not-shown]"

const (
	maskOpen  = "[masked:"
	emptyMark = "[empty]"
	blankMark = "[only-whitespace]"

	notePlaceholder = ":placeholder"
	noteWhitespace  = ":stray-whitespace"

	maxLabel = 64
)

// A mask stands for one secret. It has no space, so it stays one word in a
// command line.
type mask struct {
	label string
	note  string
	// plain marks a value that the user's own screen shows.
	plain bool
	// literal stands in place of the usual form, for words that are private and no secret.
	literal string
}

func (m mask) String() string { return cmp.Or(m.literal, maskOpen+m.label+m.note+"]") }

// noteFor says what is wrong with a value without showing any of it.
func noteFor(value string) string {
	core := strings.TrimSpace(value)
	credential := withoutScheme(core)
	note := ""
	if Placeholder(credential) {
		note = notePlaceholder
	}
	scheme := core[:len(core)-len(credential)]
	if core != value || len(scheme) > len(strings.TrimSpace(scheme))+1 {
		note += noteWhitespace
	}
	return note
}

// labelFor makes a label of a name, unless the name could itself be a secret.
func labelFor(name string) string {
	name = strings.Trim(name, "-.")
	if name == "" || len(name) > maxLabel || tokenLike(name) {
		return "secret"
	}
	return strings.Map(func(c rune) rune {
		if c < 0x80 && isNameByte(byte(c)) {
			return c
		}
		return '_'
	}, name)
}

// maskLen returns the length of the mask that s starts with, or 0.
func maskLen(s string) int {
	switch {
	case strings.HasPrefix(s, emptyMark):
		return len(emptyMark)
	case strings.HasPrefix(s, blankMark):
		return len(blankMark)
	case strings.HasPrefix(s, Unshown):
		return len(Unshown)
	case strings.HasPrefix(s, argumentMark):
		return len(argumentMark)
	case !strings.HasPrefix(s, maskOpen):
		return 0
	}
	end := skip(s, len(maskOpen), func(c byte) bool { return isNameByte(c) || c == ':' })
	if end == len(s) || s[end] != ']' {
		return 0
	}
	return end + 1
}

// HasMask reports whether a secret was taken out of text.
func HasMask(text string) bool { return strings.Contains(text, maskOpen) }

func isMask(s string) bool { return s != "" && maskLen(s) == len(s) }

// rank decides whose mask is shown where findings overlap.
type rank int

const (
	rankUser rank = iota
	rankHome
	rankPosition // found by where it stands
	rankFormat
	rankLearnt
)

// A span is a stretch of text to replace.
type span struct {
	start, end int
	mask       mask
	rank       rank
	jsonNumber bool // needs quotes around its mask to remain JSON
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	out := spans[:0]
	for _, next := range spans {
		if len(out) > 0 {
			last := &out[len(out)-1]
			continues := next.start == last.end && next.rank == rankFormat && next.mask == last.mask
			if next.start < last.end || continues {
				last.end = max(last.end, next.end)
				last.jsonNumber = last.jsonNumber || next.jsonNumber
				if next.rank > last.rank {
					last.mask, last.rank = next.mask, next.rank
				}
				continue
			}
		}
		out = append(out, next)
	}
	return out
}

// outsideMasks cuts the masks already in s out of the merged spans.
func outsideMasks(s string, spans []span) []span {
	var out []span
	at := 0 // no mask starts before this and ends after it
	for _, sp := range spans {
		for {
			i := strings.IndexByte(s[min(at, sp.end):sp.end], '[')
			if i < 0 {
				break
			}
			open := at + i
			n := maskLen(s[open:])
			if n == 0 {
				at = open + 1
				continue
			}
			if open > sp.start {
				head := sp
				head.end = open
				out = append(out, head)
			}
			at = open + n
			sp.start = max(sp.start, at)
			if at > sp.end {
				at = open // the next span may lie in this mask too
				break
			}
		}
		if sp.start < sp.end {
			out = append(out, sp)
			at = sp.end
		}
	}
	return out
}

// wholeEscapes widens a span that would leave half a backslash escape behind.
func wholeEscapes(s string, sp span) span {
	if sp.rank <= rankHome {
		return sp // a backslash next to a folder name is a separator
	}
	for i := max(0, sp.start-5); i < sp.start; i++ {
		if i+jsonEscapeLen(s, i) > sp.start {
			sp.start = i
		}
	}
	for i := max(sp.start, sp.end-5); i < sp.end; i++ {
		if end := i + jsonEscapeLen(s, i); end > sp.end {
			sp.end = end
			break
		}
	}
	return sp
}

// keepInsideStrings ends a value where its string does, on a line that is JSON.
// A decoded view cannot tell the quotes of that line from the escaped ones.
func keepInsideStrings(s string, spans []span) {
	lineStart, lineEnd, isJSON := 0, 0, false
	for i := range spans {
		sp := &spans[i]
		if sp.rank != rankPosition {
			continue
		}
		at := sp.start
		for at < sp.end && s[at] != '"' {
			if s[at] == '\\' {
				at++
			}
			at++
		}
		if at >= sp.end {
			continue
		}
		if at < lineStart || at >= lineEnd {
			inLine := func(c byte) bool { return c != '\n' }
			lineStart, lineEnd = skipBack(s, at, inLine), skip(s, at, inLine)
			isJSON = json.Valid([]byte(s[lineStart:lineEnd]))
		}
		if isJSON {
			sp.end = at
		}
	}
}

// jsonEscapeLen returns the length of the JSON escape that starts at s[i], or 0.
func jsonEscapeLen(s string, i int) int {
	if s[i] != '\\' || i+1 == len(s) || (i-skipBack(s, i, func(c byte) bool { return c == '\\' }))%2 == 1 {
		return 0
	}
	if _, ok := hexValue(s[i+2:], 4); ok && s[i+1] == 'u' {
		return 6
	}
	if strings.IndexByte(`"\/bfnrt`, s[i+1]) >= 0 {
		return 2
	}
	return 0
}

// replace returns s[from:to] with the spans masked, one mask to a line.
func replace(s string, from, to int, spans []span) string {
	if len(spans) == 0 || spans[0].start >= to {
		return s[from:to]
	}
	var b strings.Builder
	b.Grow(to - from + 32)
	for _, sp := range spans {
		if sp.start >= to {
			break
		}
		start, end := max(sp.start, from), min(sp.end, to)
		if start >= end {
			continue
		}
		b.WriteString(s[from:start])
		for line := range strings.Lines(s[start:end]) {
			content := strings.TrimRight(line, "\r\n")
			if content != "" {
				b.WriteString(sp.replacement())
			}
			b.WriteString(line[len(content):])
		}
		from = end
	}
	b.WriteString(s[from:to])
	return b.String()
}

func (sp span) replacement() string {
	switch {
	case sp.rank == rankHome:
		return "~"
	case sp.jsonNumber:
		return `"` + sp.mask.String() + `"`
	}
	return sp.mask.String()
}
