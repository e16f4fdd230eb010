package document

import (
	"cmp"
	"slices"
)

// FlawKind names a departure from the strict syntax that Parse forgives.
type FlawKind string

// The flaws. A form that is legal in a syntax, such as a comment in TOML, is
// not a flaw there.
const (
	BOM            FlawKind = "bom"    // UTF-8 only
	UTF16          FlawKind = "utf-16" // with a BOM of either order
	LegacyEncoding FlawKind = "legacy-encoding"
	Comment        FlawKind = "comment"
	HashComment    FlawKind = "hash-comment" // which not even JSON with comments allows
	TrailingComma  FlawKind = "trailing-comma"
	MissingComma   FlawKind = "missing-comma"
	CurlyQuotes    FlawKind = "curly-quotes"
	SingleQuotes   FlawKind = "single-quotes"
	BareKey        FlawKind = "bare-key"
	OddSpace       FlawKind = "odd-space"
	Backslash      FlawKind = "backslash"
	MissingBraces  FlawKind = "missing-braces"
	DuplicateKey   FlawKind = "duplicate-key"
	// PathEscape is legal syntax: in "c:\temp" the \t is a tab. Root holds
	// the value as a strict parser reads it.
	PathEscape FlawKind = "path-escape"
)

// Describe words the flaw for users, as a lower-case noun phrase.
func (k FlawKind) Describe() string {
	return cmp.Or(map[FlawKind]string{
		BOM:            "an invisible byte order mark (BOM) at the start",
		UTF16:          "text saved as UTF-16 instead of UTF-8",
		LegacyEncoding: "text saved in an older encoding instead of UTF-8",
		Comment:        "a comment",
		HashComment:    "a comment that starts with #",
		TrailingComma:  "a comma after the last entry",
		MissingComma:   "a missing comma",
		CurlyQuotes:    "curly quotes instead of straight ones",
		SingleQuotes:   "single quotes instead of double ones",
		BareKey:        "a key without quotes",
		OddSpace:       "a no-break or invisible space",
		Backslash:      "a Windows path with single backslashes",
		MissingBraces:  "no braces around the whole file",
		DuplicateKey:   "a key that appears more than once",
		PathEscape:     "a Windows path whose single backslashes are read as control characters",
	}[k], string(k))
}

// Flaw is one thing that Parse forgave.
type Flaw struct {
	Kind         FlawKind
	Line, Column int
	Text         string // the whole line, which may hold secrets
	Path         Path   // the value concerned, for DuplicateKey, Backslash and PathEscape
	Repairable   bool

	offset    int
	mend      []splice
	value     *Node
	duplicate *duplicate
}

// Copies are the two values of a DuplicateKey, in file order. They are nil for any other flaw.
func (f Flaw) Copies() (first, later *Node) {
	if f.duplicate == nil {
		return nil, nil
	}
	return f.duplicate.parent.at(f.duplicate.first), f.duplicate.parent.at(f.duplicate.later)
}

func (d *Document) locateFlaws() {
	slices.SortStableFunc(d.Flaws, func(a, b Flaw) int { return cmp.Compare(a.offset, b.offset) })
	at := locator{text: d.text}
	for i := range d.Flaws {
		f := &d.Flaws[i]
		f.Line, f.Column = at.seek(f.offset)
		f.Text = at.wholeLine()
	}
}

// inspect walks the tree to find duplicate keys and to give flaws their paths.
func (d *Document) inspect() {
	paths := map[*Node]Path{}
	for _, f := range d.Flaws {
		paths[f.value] = nil
	}
	var walk func(n *Node, path Path)
	walk = func(n *Node, path Path) {
		if n.borrowed || n.form == formAlias {
			return
		}
		if _, flawed := paths[n]; flawed {
			paths[n] = slices.Clone(path)
		}
		for _, group := range repeatedKeys(n) {
			d.noteDuplicates(n, group, path)
		}
		for i := range n.size() {
			walk(n.at(i), append(path, n.step(i)))
		}
	}
	walk(d.Root, make(Path, 0, 16))
	for i, f := range d.Flaws {
		if f.value != nil {
			d.Flaws[i].Path = paths[f.value]
		}
	}
}
