package document

import (
	"encoding/json"
	"strings"
)

type jsonParser struct {
	*scanner
	folds     *folds  // nil where nothing is folded
	validated bool    // the text is known to be strict JSON
	only      *string // the one key of the outermost object that is wanted
}

func (d *Document) parseJSON() error {
	p := jsonParser{scanner: d.scanner(0)}
	if len(d.text) > minFoldedFile {
		p.folds = &folds{text: d.text}
	}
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
func (p jsonParser) startsMember() bool {
	ahead := scanner{text: p.text, syntax: JSON, pos: p.pos}
	if !isQuote(p.next()) {
		return false
	}
	_, err := ahead.quoted(nil)
	ahead.skip()
	return err == nil && ahead.peek() == ':'
}

// fragment reads members that were pasted without their outer braces.
func (p jsonParser) fragment() (*Node, error) {
	n, err := p.node(p.pos)
	if err != nil {
		return nil, err
	}
	n.form = formBare
	p.forgive(MissingBraces, p.pos)
	return n, p.object(n, 0, 1)
}

func (p jsonParser) value(depth int) (*Node, error) {
	n, err := p.node(p.pos)
	if err != nil {
		return nil, err
	}
	p, folded := p.fold(n, depth)
	if folded {
		return n, nil
	}
	if c := p.peek(); c == '{' || c == '[' {
		if depth > MaxDepth {
			return nil, ErrTooDeep
		}
		p.pos++
		if c == '[' {
			return n, p.list(n, depth, p.value)
		}
		n.form = formFlow
		flaws := len(p.flaws)
		err = p.object(n, '}', depth)
		if err == nil && len(p.flaws) == flaws {
			p.refold(n, depth)
		}
		return n, err
	}
	if isQuote(p.next()) {
		n.Kind = String
		n.Text, err = p.quoted(n)
		n.end = p.pos
		return n, err
	}
	switch n.Text = strings.Clone(p.word()); {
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

func (p jsonParser) object(n *Node, closer byte, depth int) error {
	n.Kind = Object
	return p.sequence(n, closer, func() (err error) {
		m := Member{key: span{start: p.pos}}
		m.Line, m.Column = p.at.seek(p.pos)
		if m.Key, err = p.key(); err != nil {
			return err
		}
		m.key.end = p.pos
		if p.skip(); !p.take(":") {
			return p.expected("':' after the key")
		}
		p.skip()
		m.Value, err = p.under(m.Key).value(depth + 1)
		if p.only == nil || depth > 1 || m.Key == *p.only {
			n.Members = append(n.Members, m)
		}
		return err
	})
}

// key also takes a name without quotes, as JSON5 does, if a colon follows it at once.
func (p jsonParser) key() (string, error) {
	if isQuote(p.next()) {
		return p.quoted(nil)
	}
	rest := strings.TrimLeftFunc(p.text[p.pos:], func(r rune) bool { return isBareKey(r) && r != '-' || r == '$' })
	start, end := p.pos, len(p.text)-len(rest)
	if start == end || isDigit(p.peek()) || !strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "://") {
		return "", p.expected("a key in double quotes")
	}
	name := strings.Clone(p.text[start:end])
	p.forgive(BareKey, start, splice{span{start, end}, `"` + name + `"`})
	p.pos = end
	return name, nil
}

// isNumber follows JSON's grammar.
func isNumber(word string) bool {
	return word != "" && !isLetter(word[0]) && json.Valid([]byte(word))
}
