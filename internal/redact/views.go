package redact

import (
	"html"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxLayers is how many encodings, one inside another, are undone.
const maxLayers = 8

// A decoder undoes one layer of one encoding.
type decoder struct {
	lead byte // starts every encoded sequence
	// read appends the meaning of the sequence at the start of s, and returns
	// its length, or 0 if there is none.
	read func(dst []byte, s string) ([]byte, int)
}

// decoders are tried in order. Terminal strings come last because what they
// hold, such as a hyperlink, must be searched before it is dropped.
var decoders = [...]decoder{
	{escape, readColour},
	{0, readNUL},
	{'\\', readBackslash},
	{'&', readEntity},
	{'%', readPercent},
	{escape, readTerminalSequence},
}

// find returns the sorted, disjoint spans of s that must be replaced.
func (r *Redactor) find(s string) []span {
	spans := r.findInLayers(s, maxLayers)
	if len(spans) == 0 {
		return nil
	}
	for i, sp := range spans {
		spans[i] = wholeEscapes(s, sp)
	}
	keepInsideStrings(s, spans)
	return outsideMasks(s, merge(spans))
}

func (r *Redactor) findInLayers(s string, layers int) []span {
	var spans []span
	if r == nil || !r.valuesOnly {
		spans = findShapes(s)
	}
	spans = append(spans, r.findLearnt(s)...)
	if r != nil && len(r.people) > 0 {
		if layers == maxLayers { // unescaped, sam\.local would read as one name
			spans = append(spans, findProfiles(s)...)
		}
		for _, p := range r.people {
			spans = append(spans, p.find(s)...)
		}
	}
	if layers == 0 {
		return spans
	}
	for _, d := range decoders {
		if view, ok := d.decode(s, nil); ok {
			return append(spans, d.restore(s, r.findInLayers(view, layers-1))...)
		}
	}
	return spans
}

// findLearnt finds the learnt values in s, also where a line break splits one.
func (r *Redactor) findLearnt(s string) []span {
	st := r.store()
	if st == nil {
		return nil
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	if len(st.masks) == 0 {
		return nil
	}
	spans := st.index.find(s, r.onScreen)
	s = strings.TrimRight(s, "\r\n")
	for _, lead := range []byte{'\r', '\n'} {
		unwrap := decoder{lead, readLineBreak}
		if view, ok := unwrap.decode(s, nil); ok {
			return append(spans, unwrap.restore(s, st.index.find(view, r.onScreen))...)
		}
	}
	return spans
}

// An edit records where one decoded sequence lies in a view and in its source.
type edit struct{ viewStart, viewEnd, start, end int }

// decode returns the view of s, if it differs from s. It records what it
// changed if edits is not nil.
func (d decoder) decode(s string, edits *[]edit) (string, bool) {
	var view []byte
	copied := 0
	for at := 0; ; {
		i := strings.IndexByte(s[at:], d.lead)
		if i < 0 {
			break
		}
		at += i
		if view == nil {
			if _, n := d.read(nil, s[at:]); n == 0 {
				at++
				continue
			}
			view = make([]byte, 0, len(s))
		}
		view = append(view, s[copied:at]...)
		viewStart, n := len(view), 0
		view, n = d.read(view, s[at:])
		if edits != nil && n > 0 {
			*edits = append(*edits, edit{viewStart, len(view), at, at + n})
		}
		copied = at + n
		at += max(n, 1)
	}
	if view == nil {
		return s, false
	}
	return string(append(view, s[copied:]...)), true
}

// restore moves spans found in the view of s to their place in s. It decodes
// again so that clean text never pays for the bookkeeping.
func (d decoder) restore(s string, spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	var edits []edit
	d.decode(s, &edits)
	source := func(at int) (start, end int) {
		i := sort.Search(len(edits), func(i int) bool { return edits[i].viewStart > at })
		if i > 0 {
			e := edits[i-1]
			if at < e.viewEnd {
				return e.start, e.end
			}
			at += e.end - e.viewEnd
		}
		return at, at + 1
	}
	spans = slices.DeleteFunc(spans, func(sp span) bool { return sp.start >= sp.end })
	for i := range spans {
		sp := &spans[i]
		sp.start, _ = source(sp.start)
		_, sp.end = source(sp.end - 1)
		sp.jsonNumber = false
	}
	return spans
}

func readColour(dst []byte, s string) ([]byte, int) {
	if byteAt(s, 1) != '[' {
		return dst, 0
	}
	return dst, sequenceLen(s)
}

func readTerminalSequence(dst []byte, s string) ([]byte, int) { return dst, sequenceLen(s) }

// readNUL makes ASCII out of UTF-16.
func readNUL(dst []byte, _ string) ([]byte, int) { return dst, 1 }

func readLineBreak(dst []byte, s string) ([]byte, int) { return dst, skip(s, 0, isSpace) }

// readBackslash reads the escapes of JSON, Go, Python, Node and the shell.
func readBackslash(dst []byte, s string) ([]byte, int) {
	c := byteAt(s, 1)
	if i := strings.IndexByte("nrtbfva", c); i >= 0 {
		return append(dst, "\n\r\t\b\f\v\a"[i]), 2
	}
	if c >= ' ' && c < utf8.RuneSelf && !isAlnum(c) {
		return append(dst, c), 2
	}
	kind := strings.IndexByte("xuU", c)
	if kind < 0 {
		return dst, 0
	}
	digits := []int{2, 4, 8}[kind]
	v, ok := hexValue(s[2:], digits)
	switch {
	case !ok:
		return dst, 0
	case c == 'x':
		return append(dst, byte(v)), 4
	case c == 'u' && utf16.IsSurrogate(v) && strings.HasPrefix(s[6:], `\u`):
		if low, ok := hexValue(s[8:], 4); ok {
			return utf8.AppendRune(dst, utf16.DecodeRune(v, low)), 12
		}
	}
	return utf8.AppendRune(dst, v), 2 + digits
}

func readPercent(dst []byte, s string) ([]byte, int) {
	if v, ok := hexValue(s[1:], 2); ok {
		return append(dst, byte(v)), 3
	}
	return dst, 0
}

// readEntity reads the HTML escapes of an error page that echoes its request.
func readEntity(dst []byte, s string) ([]byte, int) {
	end := skip(s, 1, func(c byte) bool { return isAlnum(c) || c == '#' })
	if byteAt(s, end) != ';' {
		return dst, 0
	}
	if name := s[1:end]; !strings.HasPrefix(name, "#") && !wordList("amp lt gt quot apos").has(name) {
		return dst, 0
	}
	plain := html.UnescapeString(s[:end+1])
	if plain == s[:end+1] {
		return dst, 0
	}
	return append(dst, plain...), end + 1
}
