package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var allFlaws = []FlawKind{
	BOM, UTF16, LegacyEncoding, Comment, HashComment, TrailingComma, MissingComma, CurlyQuotes,
	SingleQuotes, OddSpace, Backslash, MissingBraces, DuplicateKey, PathEscape,
}

func anyFlaw(Flaw) bool { return true }

func mustParse(t testing.TB, text string, syntax Syntax) *Document {
	t.Helper()
	d, err := Parse([]byte(text), syntax)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return d
}

func listFlaws(d *Document) string {
	var list []string
	for _, f := range d.Flaws {
		list = append(list, fmt.Sprintf("%s@%d:%d", f.Kind, f.Line, f.Column))
	}
	return strings.Join(list, " ")
}

func TestFlawsAreListedAndRepaired(t *testing.T) {
	wide := func(enc encoding) string { return string(enc.encode("{\"é\": \"😀\"}\r\n")) }
	for _, c := range []struct {
		syntax              Syntax
		text, flaws, mended string
	}{
		{JSON, "\ufeff{}", "bom@1:1", "{}"},
		{JSON, "\ufeff\ufeff{}", "bom@1:1", "{}"},
		{JSON, wide(littleEndian), "utf-16@1:1", "{\"é\": \"😀\"}\r\n"},
		{JSON, wide(bigEndian), "utf-16@1:1", "{\"é\": \"😀\"}\r\n"},
		{JSON, "// a\r\n{\r\n  /* b\r\n  c */\r\n  \"u\": /* d */ \"http://x\" // e\r\n}\r\n// f", "comment@1:1 comment@3:3 comment@5:8 comment@5:27 comment@7:1", "{\r\n  \"u\": \"http://x\"\r\n}\r\n"},
		{JSON, "# a\n{\"u\": \"x # y\" # b\n  #\"v\": 1\n}", "hash-comment@1:1 hash-comment@2:15 hash-comment@3:3", "{\"u\": \"x # y\"\n}"},
		{JSON, `{"é": [1,],},`, "trailing-comma@1:9 trailing-comma@1:11 trailing-comma@1:13", `{"é": [1]}`},
		{JSON, "{\"a\": [\"x\" \"y\"]\n\"b\": 1}", "missing-comma@1:11 missing-comma@1:16", "{\"a\": [\"x\", \"y\"],\n\"b\": 1}"},
		{JSON, `{“a”: [“b”, “c", ”it’s”]}`, "curly-quotes@1:2 curly-quotes@1:8 curly-quotes@1:13 curly-quotes@1:18", `{"a": ["b", "c", "it’s"]}`},
		{JSON, `["b”, "c"]`, "curly-quotes@1:4", `["b", "c"]`},
		{JSON, `[‘it’s’]`, "curly-quotes@1:2", `["it’s"]`},
		{JSON, `{'a': 'it\'s "b"'}`, "single-quotes@1:2 single-quotes@1:7", `{"a": "it's \"b\""}`},
		{JSON, "{\n\u00a0\u00a0\"a\":\u200b1}", "odd-space@2:1 odd-space@2:7", "{\n  \"a\":1}"},
		{JSON, `["C:\Users\new\\x"]`, "backslash@1:5", `["C:\\Users\\new\\x"]`},
		{JSON, `["C:\temp\", "-y", "D:\"]`, "backslash@1:5 backslash@1:23", `["C:\\temp\\", "-y", "D:\\"]`},
		{JSON, `["C:\\x\"]`, "backslash@1:8", `["C:\\x\\"]`},
		{JSON, `["\\host\share", "dist\index.js"]`, "backslash@1:3 backslash@1:23", `["\\\\host\\share", "dist\\index.js"]`},
		{JSON, `["cd \"C:\My Files\" && x"]`, "backslash@1:10", `["cd \"C:\\My Files\" && x"]`},
		{JSON, `[“C:\Users\”]`, "curly-quotes@1:2 backslash@1:5", `["C:\\Users\\"]`},
		{JSON, `["c:\temp\new", "--dir=D:\\a\bin"]`, "path-escape@1:5 path-escape@1:29", `["c:\\temp\\new", "--dir=D:\\a\\bin"]`},
		{JSON, `"a": {}`, "missing-braces@1:1", `{"a": {}}`},
		{JSON, "\"a\": {\n\t\"b\": 1\n},\n", "missing-braces@1:1 trailing-comma@3:2", "{\n\t\"a\": {\n\t\t\"b\": 1\n\t}\n}\n"},
		{JSON, "  \"a\": {\n    \"b\": 1\n  }\n", "missing-braces@1:3", "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{JSON, "\"a\": {\n    \"b\": 1\n  }\n", "missing-braces@1:1", "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{JSON, `{"a": {"x": 1, "y": 2}, "a": {"y": 2, "x": 1}}`, "duplicate-key@1:25", `{"a": {"x": 1, "y": 2}}`},
		{JSON, `{"a": {"x": 1}, "a": {"x": 1, "y": 2}}`, "duplicate-key@1:17", `{"a": {"x": 1, "y": 2}}`},
		{JSON, "{\n  \"s\": {\n    \"x\": 1\n  },\n  \"s\": {\n    \"y\": 2\n  }\n}", "duplicate-key@5:3", "{\n  \"s\": {\n    \"x\": 1,\n    \"y\": 2\n  }\n}"},
		{TOML, "a = \"C:\\Users\\x\" # c\nb = “c”\nc = [\"x\" \"y\",]", "backslash@1:8 curly-quotes@2:5 missing-comma@3:9", "a = \"C:\\\\Users\\\\x\" # c\nb = \"c\"\nc = [\"x\", \"y\",]"},
		{TOML, `a = "c:\temp"`, "path-escape@1:8", `a = "c:\\temp"`},
		{TOML, "[s.a]\nx = 1\n\n[t]\n\n[s.a] # c\ny = 2\n[s.a.env]\n", "duplicate-key@6:4", "[s.a]\nx = 1\n# c\ny = 2\n\n[t]\n[s.a.env]\n"},
		{YAML, "\ufeffa: \"c:\\temp\"", "bom@1:1 path-escape@1:7", `a: "c:\\temp"`},
		{YAML, `a: ["C:\Users\new", 'D:\x', "--dir=E:\My Files\"] # "F:\x"`, "backslash@1:8 backslash@1:38",
			`a: ["C:\\Users\\new", 'D:\x', "--dir=E:\\My Files\\"] # "F:\x"`},
		{YAML, "s:\n  x: 1\nt: 0\ns:\n    y: 2 # c\n", "duplicate-key@4:1", "s:\n  x: 1\n  y: 2 # c\nt: 0\n"},
	} {
		d := mustParse(t, c.text, c.syntax)
		if got := listFlaws(d); got != c.flaws {
			t.Errorf("%q: flaws %s, want %s", c.text, got, c.flaws)
		}
		if got, err := d.RepairWhere(anyFlaw); err != nil || string(got) != c.mended {
			t.Errorf("%q: repaired to %q, %v; want %q", c.text, got, err, c.mended)
		}
		if got, err := d.RepairWhere(func(Flaw) bool { return false }); err != nil || string(got) != c.text {
			t.Errorf("%q: repairing nothing gave %q, %v", c.text, got, err)
		}
		if left := listFlaws(mustParse(t, c.mended, c.syntax)); left != "" {
			t.Errorf("%q: %s left after repair", c.text, left)
		}
	}
}

func TestNearMissesAreNotFlaws(t *testing.T) {
	for _, text := range []string{
		`["say “hi”, ‘you’", "a // b /* c */", "x\u00a0y", "it's"]`,
		`["C:\\temp\\new", "C:\\dir\\", "one\ntwo", "Q:\nwhy?", "C:\\a\nC:\\b", "C:\\a\n", "see c:\temp"]`,
		`{"a": {"x": 1}, "b": {"x": 1}, "A": "\ufffd"}`,
	} {
		if got := listFlaws(mustParse(t, text, JSON)); got != "" {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestUncertainFlawsAreLeftAlone(t *testing.T) {
	for _, text := range []string{"{\"a\": \"Jos\xe9\"}", `{"a": 1, "a": 2}`, `{"a": {"x": 1}, "a": {"x": 2, "y": 3}}`} {
		d := mustParse(t, text, JSON)
		got, err := d.RepairWhere(anyFlaw)
		if len(d.Flaws) != 1 || d.Flaws[0].Repairable || err != nil || string(got) != text {
			t.Errorf("%q: flaws %+v, repaired to %q, %v", text, d.Flaws, got, err)
		}
	}
}

func TestRepairMendsOnlyTheKindsAsked(t *testing.T) {
	got, err := mustParse(t, "\ufeff[“a”, // c\n]", JSON).RepairWhere(func(f Flaw) bool { return f.Kind == TrailingComma })
	if want := "\ufeff[“a” // c\n]"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRepairWhereGoesByPath(t *testing.T) {
	d := mustParse(t, `{"a": "c:\temp", "b": "A:\nyes"}`, JSON)
	got, err := d.RepairWhere(func(f Flaw) bool { return slices.Equal(f.Path, Path{"a"}) })
	if want := `{"a": "c:\\temp", "b": "A:\nyes"}`; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFlawsCarryPathAndLine(t *testing.T) {
	line := `{"s": [{"p": "c:\temp", "k": 1, "k": 2}]}`
	d := mustParse(t, "\r\n"+line+"\r\n", JSON)
	for i, want := range []Path{{"s", "0", "p"}, {"s", "0", "k"}} {
		if f := d.Flaws[i]; !slices.Equal(f.Path, want) || f.Text != line {
			t.Errorf("flaw %d: path %q, text %q", i, f.Path, f.Text)
		}
	}
	if p, k := d.Find(Path{"s", "0", "p"}), d.Find(Path{"s", "0", "k"}); p.Text != "c:\temp" || k.Text != "2" {
		t.Errorf("read %q and %q", p.Text, k.Text)
	}
	for _, kind := range allFlaws {
		if kind.Describe() == string(kind) {
			t.Errorf("%s has no description", kind)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{JSON, "{\r\n\"é😀\": private\r\n}", "line 2, column 7: this is not a number"},
		{JSON, "{\n  \"a\": {\n}", "line 3, column 2: expected '}' to close the '{' on line 1, but the file ends"},
		{JSON, `{"a": [1}`, "line 1, column 9: expected a comma, or ']'"},
		{JSON, `{private 1}`, "column 2: expected a key in double quotes"},
		{JSON, `{"a" 1}`, "column 6: expected ':'"},
		{JSON, "{\"a\": \"private\n}", "line 1, column 7: the text that starts here has no closing quote"},
		{JSON, `["echo "1" private"]`, "column 9: expected a comma"},
		{JSON, `[“a, "private"]`, "column 7: expected a comma"},
		{JSON, `["/My\ private"]`, "column 6: this backslash"},
		{JSON, `["\n\u00e9\\\ private"]`, "column 13: this backslash"},
		{JSON, "[\"a\tprivate\"]", "column 4: a tab"},
		{JSON, `[1,,2]`, "column 4: expected a value"},
		{JSON, "{}\n{}", "line 2, column 1: a second object"},
		{JSON, "{}}", "column 3: expected the end of the file"},
		{JSON, "{ /* private", "column 3: this comment is never closed"},
		{JSON, "[\x93private\x94]", "column 2: this line is not saved as UTF-8"},
		{JSON, "[\"Jos\xe9\",\nprivate]", "line 2, column 1: this is not a number"},
		{TOML, "[a]\r\n\"é\" = private", "line 2, column 7: this is not a valid number"},
		{TOML, "[a\nb = 1", "line 1, column 3: expected ']'"},
		{TOML, "a = 1 private", "column 7: expected the end of the line"},
		{TOML, "a = \"\"\"\n\\t \\\n \\\\ \\q private\"\"\"", "line 3, column 5: this backslash"},
		{TOML, "a = '''\nprivate''", "line 1, column 5: the text that starts here is never closed"},
		{TOML, "a: 1", "column 2: expected '='"},
		{YAML, "a:\r\n  b: 1\r\n  é: private: x\r\n", "line 3, column 13: a colon cannot"},
		{YAML, "a:\n    b: 1\n    c: 2\n  private: 3\n", "line 4, column 3: this does not line up"},
		{YAML, "a:\n\tb: 1\n", "line 2, column 1: YAML is indented with spaces"},
		{YAML, "a: 1\nb: \"it\\&s\"\n", "line 2, column 7: this backslash"},
		{YAML, "a: 1\nb: \"private\nc: 2\n", "line 2, column 4: the text that starts here"},
		{YAML, "a: 1\nb: *private\n", "line 2, column 4: this alias has no anchor"},
		{YAML, "a:\n  - @private/x\n", "line 2, column 5: text that starts with this character"},
		{YAML, "a: 1\nprivate\nb: 2\n", "line 2, column 1: this key has no colon"},
		{YAML, "a: &x [*x]", "column 8: this alias refers to the value that holds it"},
		{YAML, "a: 1\n---\nb: 2\n", "line 3, column 1: a second document"},
	} {
		_, err := Parse([]byte(c.text), c.syntax)
		var e *SyntaxError
		if !errors.As(err, &e) || !strings.Contains(e.Error(), c.want) || strings.Contains(e.Error(), "private") {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		} else if line := strings.TrimSuffix(strings.Split(c.text, "\n")[e.Line-1], "\r"); e.Text != line {
			t.Errorf("%q: text %q, want %q", c.text, e.Text, line)
		}
	}
}

func TestWholeFileErrors(t *testing.T) {
	t.Parallel()
	if _, err := Parse(make([]byte, MaxSize+1), JSON); !errors.Is(err, ErrTooLarge) {
		t.Errorf("one byte over the limit: %v", err)
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	aliases := "a0: &a0 [1]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for i, c := range []struct {
		syntax Syntax
		text   string
		want   error
	}{
		{JSON, "", ErrEmpty}, {JSON, "\ufeff \n// c", ErrEmpty}, {TOML, "# c\n", ErrEmpty}, {YAML, "---\n# c\n", ErrEmpty},
		{JSON, "\x7fELF\x02\x01\x01\x00", ErrEncoding}, {YAML, "\x00\x00\x00\x00", ErrEncoding}, {TOML, "\x89PNG\r\n", ErrEncoding},
		{JSON, "{\x00}\x00", ErrEncoding}, {JSON, "\x00{\x00}", ErrEncoding}, {JSON, "\xff\xfe{\x00}", ErrEncoding}, {JSON, "[\x93a\x94]", ErrEncoding},
		{YAML, aliases, ErrTooLarge},
		{JSON, nested(MaxDepth), nil}, {JSON, nested(MaxDepth + 1), ErrTooDeep},
		{YAML, nested(MaxDepth), nil}, {YAML, nested(MaxDepth + 1), ErrTooDeep}, {YAML, nested(20000), ErrTooDeep},
		{TOML, "a=" + nested(MaxDepth-1), nil}, {TOML, "a=" + nested(MaxDepth), ErrTooDeep},
		{TOML, "[" + strings.Repeat("a.", MaxDepth) + "a]", ErrTooDeep}, {TOML, strings.Repeat("a.", MaxDepth) + "a=1", ErrTooDeep},
	} {
		if _, err := Parse([]byte(c.text), c.syntax); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
}

func TestPositionsAndSource(t *testing.T) {
	const sections = "[s.a]\nx = 0x10 # c\n\n[t]\n\n[s.a.env]\nK = '''\nv'''\n[[l]]\n[[l]]\nd = 2020-01-02 03:04:05\n"
	const blocks = "# c\r\né: &e\r\n  - 'it''s'\r\n  - |\r\n    a # b\r\nm: {k: v w} # c\r\nr: *e\r\n"
	for _, c := range []struct {
		syntax           Syntax
		text, path, want string
	}{
		{JSON, "{\r\n \"é\": [1.50, { /* c */ }]}", "é.0", `a number "1.50" 2:8 1.50`},
		{JSON, "{\r\n \"é\": [1.50, { /* c */ }]}", "é.1", `an object "" 2:14 { /* c */ }`},
		{TOML, sections, "s.a", "an object \"\" 1:4 [s.a]\nx = 0x10\n[s.a.env]\nK = '''\nv'''"},
		{TOML, sections, "s.a.x", `a number "0x10" 2:5 0x10`},
		{TOML, sections, "l.1.d", `text "2020-01-02 03:04:05" 11:5 2020-01-02 03:04:05`},
		{YAML, blocks, "é.0", `text "it's" 3:5 'it''s'`},
		{YAML, blocks, "é.1", "text \"a # b\\n\" 4:5 |\r\n    a # b"},
		{YAML, blocks, "m", `an object "" 6:4 {k: v w}`},
		{YAML, blocks, "r", `a list "" 7:4 *e`},
	} {
		d, path := mustParse(t, c.text, c.syntax), strings.Split(c.path, ".")
		n := d.Find(path)
		if got := fmt.Sprintf("%s %q %d:%d %s", n.Kind, n.Text, n.Line, n.Column, d.Source(path)); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.syntax, c.path, got, c.want)
		}
		if missing := append(path, "7", "z"); d.Find(missing) != nil || d.Source(missing) != "" || d.Find(missing).Get("z") != nil {
			t.Errorf("%s: found %q", c.syntax, missing)
		}
	}
}

const anchored = "base: &b\n  x: 1\n  y: [2]\nmore: &m {x: 9, z: 3}\nmerged:\n  y: own\n  <<: [*b, *m]\nsame: *b\n"

func TestYAMLAliasesAndMerges(t *testing.T) {
	d := mustParse(t, anchored, YAML)
	want := `{"base":{"x":1,"y":[2]},"merged":{"x":1,"y":"own","z":3},"more":{"x":9,"z":3},"same":{"x":1,"y":[2]}}`
	if got := asJSON(plain(d.Root)); got != want || len(d.Flaws) > 0 {
		t.Errorf("got %s with flaws %q", got, listFlaws(d))
	}
}
