package document

import "strings"

// flow edits the entries between a pair of brackets, in any syntax. Removing
// what insert added gives back the same bytes.
type flow struct {
	*Document
	inside  span
	entries []span
}

func (d *Document) flowOf(n *Node) flow {
	f := flow{Document: d, inside: span{n.start + 1, n.end - 1}}
	if n.form == formBare {
		f.inside = n.span
	}
	for _, item := range n.Items {
		f.entries = append(f.entries, item.span)
	}
	for _, m := range n.Members {
		if !m.Value.borrowed {
			f.entries = append(f.entries, span{m.key.start, m.Value.end})
		}
	}
	return f
}

// comma is the offset of the comma after entry i, or -1.
func (f flow) comma(i int) int {
	s := f.scanner(f.entries[i].end)
	if s.skip(); s.peek() == ',' {
		return s.pos
	}
	return -1
}

// past is the end of entry i with its comma, or of the opening bracket for -1.
func (f flow) past(i int) int {
	if i < 0 {
		return f.inside.start
	}
	return max(f.entries[i].end, f.comma(i)+1)
}

// breakAfter is the line break that follows entry i with no token between, or -1.
func (f flow) breakAfter(i int) int {
	s := f.scanner(f.past(i))
	if s.skipLine(); isBreak(s.peek()) {
		return s.pos
	}
	return -1
}

// gap is the white space that follows a comma within a line.
func (f flow) gap(fallback string) string {
	for i := 1; i < len(f.entries); i++ {
		if between := f.text[f.entries[i-1].end:f.entries[i].start]; between == "," || between == ", " {
			return between[1:]
		}
	}
	return fallback
}

// ownLine reports whether an entry inserted at index at gets a line to itself,
// and that line's indentation.
func (f flow) ownLine(at int) (indent string, own bool) {
	if len(f.entries) == 0 {
		return indentAt(f.text, f.inside.start-1) + indentUnit(f.text), f.breakAfter(-1) >= 0
	}
	neighbour := f.entries[min(at, len(f.entries)-1)].start
	if !beginsLine(f.text, neighbour) {
		return "", false
	}
	return indentAt(f.text, neighbour), f.breakAfter(at-1) >= 0 || at == len(f.entries) && multiline(f.text[:neighbour])
}

func (f flow) insert(at int, texts []string, gap string) []splice {
	count := len(f.entries)
	lead := f.gap(gap)
	indent, own := f.ownLine(at)
	if own {
		lead = f.newline + indent
	}
	joined := strings.Join(texts, ","+lead)
	end := f.breakAfter(at - 1)
	switch {
	case own && end >= 0:
		var splices []splice
		if at < count || count > 0 && f.comma(count-1) >= 0 || count == 0 && f.syntax == TOML {
			joined += ","
		} else if count > 0 {
			splices = append(splices, insertAt(f.entries[count-1].end, ","))
		}
		return append(splices, insertAt(end, lead+joined))
	case at < count:
		return []splice{insertAt(f.entries[at].start, joined+","+lead)}
	case count > 0:
		return []splice{insertAt(f.entries[count-1].end, ","+lead+joined)}
	case f.text[f.inside.start] == ' ':
		joined = " " + joined
	}
	return []splice{insertAt(f.inside.start, joined)}
}

func (f flow) remove(from, to int) []splice {
	var splices []splice
	tail := to == len(f.entries)
	for i := from; i < to; i++ {
		e, comma := f.entries[i], f.comma(i)
		alone := beginsLine(f.text, e.start) && f.breakAfter(i) >= 0
		if tail && i == to-1 && from > 0 && (comma < 0 || !alone) {
			// The new last entry gives up its comma, and inherits a trailing one.
			if before := f.comma(from - 1); before >= 0 {
				splices, comma = append(splices, cut(before, before+1)), -1
			}
		}
		if comma >= 0 && afterBlanks(f.text, e.end) == comma {
			e.end = comma + 1
		} else if comma >= 0 {
			splices = append(splices, cut(comma, comma+1))
			alone = false
		}
		switch {
		case alone:
			splices = append(splices, cutEntry(f.text, e))
		case tail && beforeSpace(f.text, e.start) == f.past(i-1):
			splices = append(splices, cut(f.past(i-1), e.end))
		case tail || f.breakAfter(i) >= 0:
			splices = append(splices, cut(beforeBlanks(f.text, e.start), e.end))
		default:
			splices = append(splices, cut(e.start, afterBlanks(f.text, e.end)))
		}
	}
	return splices
}

// absorb copies the entries of other, comments included, to the end of f.
func (f flow) absorb(other flow) []splice {
	count := len(f.entries)
	last := len(other.entries) - 1
	body := span{other.inside.start, other.inside.end}
	var trim []splice
	if comma := other.comma(last); comma >= 0 && (count == 0 || f.comma(count-1) < 0) {
		trim = append(trim, cut(comma-body.start, comma-body.start+1))
	}
	text := apply(f.text[body.start:body.end], trim)
	at := beforeSpace(f.text, f.inside.end)
	if end := f.breakAfter(count - 1); end >= 0 && at > f.past(count-1) {
		// After a comment, the copy needs a line of its own.
		if at = max(at, end); !endsLine(text, 0) {
			indent, _ := f.ownLine(count)
			text = f.newline + indent + strings.TrimLeft(text, " \t")
		}
	}
	var splices []splice
	if count > 0 && f.comma(count-1) < 0 {
		splices = append(splices, insertAt(f.entries[count-1].end, ","))
	}
	if count > 0 && beforeSpace(text, 1) == 1 {
		text = f.gap(" ") + text
	}
	if !multiline(text) {
		return append(splices, insertAt(at, strings.TrimRight(text, " \t")))
	}
	return append(splices, splice{span{at, f.inside.end}, text})
}

// indentUnit is the first indentation in the text, taken as one level.
func indentUnit(text string) string {
	for start := 0; start < len(text); start = afterBreak(text, lineEnd(text, start)) {
		if first := afterBlanks(text, start); first > start && !endsLine(text, first) && strings.IndexByte("*/#", text[first]) < 0 {
			return indentAt(text, first)
		}
	}
	return "  "
}
