package document

import (
	"slices"
	"strings"
)

type jsonParser struct {
	*scanner
	// Entries gather here first, so that each container allocates once.
	members []Member
	items   []*Node
}

func (d *Document) parseJSON() error {
	p := jsonParser{scanner: d.scanner(0)}
	if p.skip(); p.peek() == 0 {
		return nil
	}
	var err error
	if p.startsMember() {
		d.Root, err = p.fragment()
	} else {
		d.Root, err = p.value(1)
	}
	if err != nil {
		return err
	}
	p.skip()
	if comma := p.pos; d.Root.form == formFlow && p.take(",") {
		p.forgive(TrailingComma, comma, cutComma(p.text, comma))
		p.skip()
	}
	switch p.peek() {
	case 0:
		d.Flaws = append(d.Flaws, p.flaws...)
		return nil
	case '{':
		return p.fail(p.pos, "a second object starts here, but a JSON file holds only one")
	}
	return p.expected("the end of the file after its last closing bracket")
}

// startsMember looks ahead for a quoted key and a colon.
func (p *jsonParser) startsMember() bool {
	ahead := scanner{text: p.text, syntax: JSON, pos: p.pos}
	if r, _ := p.runeAt(p.pos); !isQuote(r) {
		return false
	}
	_, err := ahead.quoted(nil)
	ahead.skip()
	return err == nil && ahead.peek() == ':'
}

// fragment reads members that were pasted without their outer braces.
func (p *jsonParser) fragment() (*Node, error) {
	n, err := p.node(p.pos)
	if err != nil {
		return nil, err
	}
	n.form = formBare
	p.forgive(MissingBraces, p.pos)
	return n, p.object(n, 0, 1)
}

func (p *jsonParser) value(depth int) (*Node, error) {
	n, err := p.node(p.pos)
	if err != nil {
		return nil, err
	}
	if c := p.peek(); c == '{' || c == '[' {
		if depth > MaxDepth {
			return nil, ErrTooDeep
		}
		p.pos++
		if n.form = formFlow; c == '{' {
			return n, p.object(n, '}', depth)
		}
		return n, p.list(n, depth)
	}
	if r, _ := p.runeAt(p.pos); isQuote(r) {
		n.Kind = String
		n.Text, err = p.quoted(n)
		n.end = p.pos
		return n, err
	}
	switch n.Text = p.word(); {
	case n.Text == "true", n.Text == "false":
		n.Kind = Bool
	case n.Text == "null":
		n.Kind = Null
	case isNumber(n.Text):
		n.Kind = Number
	case n.Text == "":
		return nil, p.expected("a value")
	default:
		return nil, p.fail(p.pos, "this is not a number, true, false or null; text needs double quotes around it")
	}
	p.pos += len(n.Text)
	n.end = p.pos
	return n, nil
}

func (p *jsonParser) object(n *Node, closer byte, depth int) error {
	n.Kind = Object
	base := len(p.members)
	err := p.sequence(n, closer, func() (err error) {
		if r, _ := p.runeAt(p.pos); !isQuote(r) {
			return p.expected("a key in double quotes")
		}
		m := Member{key: span{start: p.pos}}
		m.Line, m.Column = p.at.seek(p.pos)
		if m.Key, err = p.quoted(nil); err != nil {
			return err
		}
		m.key.end = p.pos
		if p.skip(); !p.take(":") {
			return p.expected("':' after the key")
		}
		p.skip()
		m.Value, err = p.value(depth + 1)
		p.members = append(p.members, m)
		return err
	})
	if len(p.members) > base {
		n.Members, p.members = slices.Clone(p.members[base:]), p.members[:base]
	}
	return err
}

func (p *jsonParser) list(n *Node, depth int) error {
	n.Kind = Array
	base := len(p.items)
	err := p.sequence(n, ']', func() error {
		item, err := p.value(depth + 1)
		p.items = append(p.items, item)
		return err
	})
	if len(p.items) > base {
		n.Items, p.items = slices.Clone(p.items[base:]), p.items[:base]
	}
	return err
}

// isNumber follows JSON's grammar.
func isNumber(s string) bool {
	digits := func() bool {
		n := 0
		for n < len(s) && isDigit(s[n]) {
			n++
		}
		s = s[n:]
		return n > 0
	}
	take := func(set string) bool {
		found := s != "" && strings.IndexByte(set, s[0]) >= 0
		if found {
			s = s[1:]
		}
		return found
	}
	take("-")
	if !take("0") && !digits() || take(".") && !digits() {
		return false
	}
	if take("eE") {
		take("+-")
		return digits() && s == ""
	}
	return s == ""
}
