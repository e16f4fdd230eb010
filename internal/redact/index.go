package redact

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

const (
	gramLen = 4
	// A run shared with a secret is masked from these lengths on.
	minCutPrefix     = 6  // a random-looking start, cut off at the end of a line
	minEdgeFragment  = 8  // a random-looking start or end
	minFragment      = 12 // a random-looking middle
	minPlainFragment = 20 // any part, words included

	minEncoded = 6 // shorter values match other base64 by chance
	// maxRepeats keeps a value such as "aaaa..." from slowing every search.
	maxRepeats = 4
	filterBits = 18
	// maxBufferShown is how many bytes Node prints of a Buffer.
	maxBufferShown = 50
)

// reach says where a learnt value counts as a secret.
type reach int

const (
	afterName reach = iota // only as the value of its name
	asWord                 // as a whole word
	anywhere               // wherever all of it stands
	inPieces               // also in long fragments
)

// A needle is one spelling of a learnt value.
type needle struct {
	text  string
	mask  mask
	reach reach
	// value is what must follow when reach is afterName; text is then the name.
	value string
	// before and after count the base64 digits that mix the secret's bits with
	// those of its neighbours.
	before, after int
}

// A place is where a gram lies in a needle.
type place struct {
	needle *needle
	offset int
}

// An index finds all needles in one pass. It holds every fourth gram of each
// needle, so any shared run of seven bytes or more contains one of them.
type index struct {
	filter *[1 << filterBits / 64]uint64
	places map[uint32][]place
	short  []*needle // shorter than a gram
	// next holds, for each value added, the least reach that would be news.
	next map[entry]reach
}

// An entry is a value as a secret or as a plain setting. One word can be both, and is then masked everywhere.
type entry struct {
	value string
	plain bool
}

func gramAt(s string, i int) uint32 {
	s = s[i : i+gramLen]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func filterSlot(gram uint32) uint32 { return gram * 0x9E3779B1 >> (32 - filterBits) }

// addValue adds the spellings of value that no decoder undoes.
func (x *index) addValue(value string, m mask, r reach) {
	if r < x.next[entry{value, m.plain}] {
		return
	}
	if x.next == nil {
		x.next = map[entry]reach{}
	}
	x.next[entry{value, m.plain}] = r + 1
	spellings := []string{
		value,
		strings.ReplaceAll(value, " ", "+"),
		strings.ReplaceAll(value, "'", `'\''`),
		strings.ReplaceAll(value, "'", `'"'"'`),
		strings.ReplaceAll(value, "'", "''"),
		strings.ReplaceAll(value, `"`, `""`),
		latin1(value),
		unescaped(value),
	}
	slices.Sort(spellings)
	for _, text := range slices.Compact(spellings) {
		x.add(&needle{text: text, mask: m, reach: r})
	}
	if r == inPieces {
		// A key that is taken for a host or header name comes back in small letters, and Node prints a Buffer in hex.
		x.add(&needle{text: strings.ToLower(value), mask: m, reach: anywhere})
		x.add(&needle{text: fmt.Sprintf("%x", value), mask: m, reach: anywhere})
		x.add(&needle{text: fmt.Sprintf("% x", value[:min(len(value), maxBufferShown)]), mask: m, reach: anywhere})
	}
	if len(value) < minEncoded {
		return
	}
	for shift := range 3 {
		digits := base64.RawStdEncoding.EncodeToString(append(make([]byte, shift), value...))
		first, last := (shift*8+5)/6, (shift+len(value))*8/6
		std := needle{text: digits[first:last], mask: m, reach: max(r, anywhere), before: min(shift, 1), after: len(digits) - last}
		x.add(&std)
		if url := std; strings.ContainsAny(std.text, "+/") {
			url.text = strings.ReplaceAll(strings.ReplaceAll(std.text, "+", "-"), "/", "_")
			x.add(&url)
		}
	}
}

// unescaped returns s as it reads once its own backslashes have been taken for
// escapes, which happens before HTML and URL escapes are undone.
func unescaped(s string) string {
	for changed := true; changed; {
		view, ok := decoder{'\\', readBackslash}.decode(s, nil)
		if changed = ok && len(view) >= minAnywhere; changed {
			s = view
		}
	}
	return s
}

// latin1 returns s as it reads once Python's \xe9 has been taken for a byte.
func latin1(s string) string {
	var b strings.Builder
	for _, c := range s {
		if c <= 0xFF {
			b.WriteByte(byte(c))
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}

func (x *index) add(n *needle) {
	if len(n.text) < gramLen {
		if n.text != "" {
			x.short = append(x.short, n)
		}
		return
	}
	if x.filter == nil {
		x.filter = new([1 << filterBits / 64]uint64)
		x.places = map[uint32][]place{}
	}
	last := len(n.text) - gramLen
	for offset := 0; offset < last; offset += gramLen {
		x.addPlace(place{n, offset})
		if n.reach < inPieces {
			break
		}
	}
	x.addPlace(place{n, last})
}

func (x *index) addPlace(p place) {
	gram := gramAt(p.needle.text, p.offset)
	places := x.places[gram]
	if len(places) >= maxRepeats && places[len(places)-maxRepeats].needle == p.needle {
		return
	}
	x.places[gram] = append(places, p)
	slot := filterSlot(gram)
	x.filter[slot/64] |= 1 << (slot % 64)
}

func (x *index) find(s string, onScreen bool) []span {
	var spans []span
	for _, n := range x.short {
		for at := 0; ; at++ {
			i := strings.Index(s[at:], n.text)
			if i < 0 {
				break
			}
			at += i
			if sp, ok := n.match(s, at, 0); ok && (!onScreen || !n.mask.plain) {
				spans = append(spans, sp)
			}
		}
	}
	if x.filter == nil {
		return spans
	}
	for i := x.candidate(s, 0); i >= 0; i = x.candidate(s, i+1) {
		resume := i
		for _, p := range x.places[gramAt(s, i)] {
			if sp, ok := p.needle.match(s, i, p.offset); ok && (!onScreen || !sp.mask.plain) {
				spans = append(spans, sp)
				if p.needle.reach != afterName {
					// A needle that overlaps this one still has its last gram ahead.
					resume = max(resume, sp.end-gramLen-minFragment)
				}
			}
		}
		i = resume
	}
	return spans
}

// candidate returns the next position from i whose gram may be indexed, or -1.
func (x *index) candidate(s string, i int) int {
	filter := x.filter
	for ; i+gramLen <= len(s); i++ {
		if slot := filterSlot(gramAt(s, i)); filter[slot/64]&(1<<(slot%64)) != 0 {
			return i
		}
	}
	return -1
}

// match grows the run that s at i shares with the needle at offset, and
// reports whether that run gives the secret away.
func (n *needle) match(s string, i, offset int) (span, bool) {
	start, from := i, offset
	for start > 0 && from > 0 && s[start-1] == n.text[from-1] {
		start, from = start-1, from-1
	}
	end, to := i, offset
	for end < len(s) && to < len(n.text) && s[end] == n.text[to] {
		end, to = end+1, to+1
	}
	sp := span{start: start, end: end, mask: n.mask, rank: rankLearnt}
	head, tail := from == 0, to == len(n.text)
	switch {
	case !head || !tail:
		isTelling := n.reach == inPieces && (telling(s, start, end, head, tail) || n.mask.literal != "" && end-start >= minFragment)
		if !isTelling && (n.reach == afterName || !elided(s, start, end, head, tail)) {
			return sp, false
		}
	case n.reach == afterName:
		return n.matchValue(s, sp)
	case n.reach == asWord:
		return sp, wholeWord(s, start, end)
	}
	isDigit64 := func(c byte) bool { return isBase64Byte(c) || isTokenByte(c) }
	if head && n.before > 0 && isDigit64(byteAt(s, start-1)) {
		sp.start--
	}
	if tail && n.after > 0 && isDigit64(byteAt(s, end)) {
		sp.end = skip(s, end+1, func(c byte) bool { return c == '=' })
	}
	return sp, true
}

// elided reports whether a fragment is the start or end of a value whose middle was replaced by dots, as pydantic does.
func elided(s string, start, end int, head, tail bool) bool {
	return head && strings.HasPrefix(s[end:], "...") && !isAlnum(byteAt(s, start-1)) ||
		tail && strings.HasSuffix(s[:start], "...") && !isAlnum(byteAt(s, end))
}

// telling reports whether a fragment is too long to be there by chance.
func telling(s string, start, end int, head, tail bool) bool {
	length, enough := end-start, minFragment
	switch {
	case length < minCutPrefix:
		return false
	case length >= minPlainFragment:
		return true
	case head && (atLineEnd(s, end) || strings.HasPrefix(s[end:], "...") || strings.HasPrefix(s[end:], "…")):
		if length >= minFragment {
			return true
		}
		enough = minCutPrefix
	case head || tail:
		enough = minEdgeFragment
	}
	return length >= enough && looksRandom(s[start:end])
}

// matchValue turns the span of a name into the span of the value after it.
func (n *needle) matchValue(s string, name span) (span, bool) {
	isFiller := func(c byte) bool { return isBlank(c) || isQuote(c) }
	isGap := func(c byte) bool { return isSpace(c) || isQuote(c) }
	at := skip(s, name.end, isFiller)
	switch c := byteAt(s, at); {
	case strings.HasSuffix(s[:name.start], "--") && (c == ',' || isSpace(c)):
		// A flag and its value are two items of a list, in JSON, TOML or YAML.
		if at = skip(s, at+1, isGap); strings.HasPrefix(s[at:], "- ") {
			at = skip(s, at+1, isGap)
		}
	case c != '=' && c != ':' || isTokenByte(byteAt(s, name.start-1)):
		return name, false
	default:
		// A value on the next line must be quoted, or it may be the start of something else.
		if at = skip(s, at+1, isFiller); isQuote(byteAt(s, skip(s, at, isSpace))) {
			at = skip(s, at, isGap)
		}
	}
	value := name
	value.start, value.end = at, at+len(n.value)
	value.jsonNumber = isJSONNumber(s, name.end, value.start, value.end)
	return value, strings.HasPrefix(s[at:], n.value) && !isTokenByte(byteAt(s, value.end))
}

// wholeWord reports whether s[start:end] stands alone. A plain word does not
// when it is part of a compound or a URL scheme: the password "postgres" must
// not blank server-postgres or postgres://.
func wholeWord(s string, start, end int) bool {
	before, after := byteAt(s, start-1), byteAt(s, end)
	if isAlnum(before) && isAlnum(s[start]) || isAlnum(after) && isAlnum(s[end-1]) {
		return false
	}
	if !all(s[start:end], isLetter) {
		return true
	}
	return !isTokenByte(before) && !isTokenByte(after) && !strings.HasPrefix(s[end:], "://")
}
