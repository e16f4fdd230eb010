package document

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

type change func(data []byte, syntax Syntax) ([]byte, error)

func setting(path string, v Value) change {
	return func(data []byte, s Syntax) ([]byte, error) { return Set(data, s, strings.Split(path, "."), v) }
}

func removing(path string) change {
	return func(data []byte, s Syntax) ([]byte, error) { return Remove(data, s, strings.Split(path, ".")) }
}

func renaming(path, key string) change {
	return func(data []byte, s Syntax) ([]byte, error) { return Rename(data, s, strings.Split(path, "."), key) }
}

func splicing(path string, at, remove int, insert ...string) change {
	return func(data []byte, s Syntax) ([]byte, error) {
		return SpliceList(data, s, strings.Split(path, "."), at, remove, insert...)
	}
}

func nesting(data []byte, s Syntax) ([]byte, error) { return Nest(data, s, "w") }

func TestEditsKeepTheLayout(t *testing.T) {
	server := Fields(Field{"command", Text("npx")}, Field{"args", Strings("-y", "@a/b")}, Field{"env", Fields(Field{"N", Int(1)})})
	for _, c := range []struct {
		syntax Syntax
		text   string
		change change
		want   string
	}{
		{JSON, "{\r\n\t\"a\": 1 // c\r\n}", setting("e.K", Text("<&>")), "{\r\n\t\"a\": 1, // c\r\n\t\"e\": {\r\n\t\t\"K\": \"<&>\"\r\n\t}\r\n}"},
		{JSON, "{\n  \"a\": 1,\n}", setting("b", Boolean(true)), "{\n  \"a\": 1,\n  \"b\": true,\n}"},
		{JSON, `{"a":1}`, setting("s", server), `{"a":1,"s":{"command":"npx","args":["-y","@a/b"],"env":{"N":1}}}`},
		{JSON, `{ "a": null }`, setting("a.b", List(Int(1))), `{ "a": {"b": [1]} }`},
		{JSON, "", setting("a", Int(1)), "{\n  \"a\": 1\n}\n"},
		{JSON, "{“a”: 'C:\\Users' \"b\": \"\xe9\"}", setting("c", Int(1)), "{“a”: 'C:\\Users' \"b\": \"\xe9\", \"c\": 1}"},
		{JSON, `"a": 1`, setting("b", Int(2)), `"a": 1, "b": 2`},
		{JSON, "{\n  // c\n  \"a\": 1, // d\n  \"b\": 2\n}", removing("a"), "{\n  // c\n  // d\n  \"b\": 2\n}"},
		{JSON, `{"a": 1, "b": 2, "a": 3}`, removing("a"), `{"b": 2}`},
		{JSON, `{"a" : 1}`, renaming("a", "b"), `{"b" : 1}`},
		{JSON, "{\"l\": [\n  // c\n  \"x\" // d\n]}", splicing("l", 0, 0, "p", "q"), "{\"l\": [\n  \"p\",\n  \"q\",\n  // c\n  \"x\" // d\n]}"},
		{JSON, `{"l": ["a b", "c"]}`, splicing("l", 0, 1, "a", "b"), `{"l": ["a", "b", "c"]}`},
		{JSON, "// c\n{\n\t\"a\": 1\n}\n", nesting, "// c\n{\n\t\"w\": {\n\t\t\"a\": 1\n\t}\n}\n"},
		{JSON, `"a": {}`, nesting, `{"w": {"a": {}}}`},
		{TOML, "[s.a]\nx = 1 # c\n\n# d\n[t]\n", setting("s.a.env.K", Text("v")), "[s.a]\nx = 1 # c\nenv = { K = \"v\" }\n\n# d\n[t]\n"},
		{TOML, "[s.a]\n# x = 1\n\n[t]\n", setting("s.b", server), "[s.a]\n# x = 1\n\n[s.b]\ncommand = \"npx\"\nargs = [\"-y\", \"@a/b\"]\nenv = { N = 1 }\n\n[t]\n"},
		{TOML, "[s]\n  env.A = 'a'\n  x = 1\n", setting("s.env.B", Int(2)), "[s]\n  env.A = 'a'\n  env.B = 2\n  x = 1\n"},
		{TOML, "e = { a.x = 1, b = 2, a.y = 3 }", removing("e.a"), "e = { b = 2 }"},
		{TOML, "p = 'x' # c", setting("p", Text(`C:\y`)), `p = 'C:\y' # c`},
		{TOML, "[[l]]\n[[l]]\n[t]", setting("l.0.k", Int(1)), "[[l]]\nk = 1\n[[l]]\n[t]"},
		{TOML, "[s.'a b']\n[t]\n[ s.\"a b\".env ] # c\n", renaming("s.a b", "ab"), "[s.ab]\n[t]\n[ s.ab.env ] # c\n"},
		{YAML, "s:\n  - name: a # c\n# d\nt: 1\n", setting("s.0.env.K", Text("yes")), "s:\n  - name: a # c\n    env:\n      K: \"yes\"\n# d\nt: 1\n"},
		{YAML, "args: a b # c\n", setting("args", Strings("a", "b")), "args: # c\n  - a\n  - b\n"},
		{YAML, "env:\nx: 1", setting("env.K", Text("1")), "env:\n  K: \"1\"\nx: 1"},
		{YAML, "env: # c\n  K: 1\nx: 1", removing("env.K"), "env: {} # c\nx: 1"},
		{YAML, "l:\n# c\n- 'a'\n", splicing("l", 0, 0, "p"), "l:\n- 'p'\n# c\n- 'a'\n"},
		{YAML, anchored, setting("merged.x", Int(5)), strings.Replace(anchored, "*m]\n", "*m]\n  x: 5\n", 1)},
	} {
		if got, err := c.change([]byte(c.text), c.syntax); err != nil || string(got) != c.want {
			t.Errorf("%q:\n got %q, %v\nwant %q", c.text, got, err, c.want)
		}
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		syntax Syntax
		text   string
		change change
		want   string
	}{
		{JSON, `{"a": 1}`, removing("b"), ErrNotFound.Error()},
		{JSON, `{"a": 1}`, setting("a.b", Int(1)), "is a number, not an object"},
		{JSON, `{"a": 1}`, setting("a", Text("\xff")), "not valid UTF-8"},
		{JSON, `{"a": 1, "b": 2}`, renaming("a", "b"), "already there"},
		{JSON, `{"a": [1]}`, splicing("a", 1, 1), "a list of 1"},
		{JSON, `{"a": `, setting("a", Int(1)), "line 1"},
		{TOML, `a = 1`, setting("a", Value{}), "null"},
		{TOML, `a = 1`, nesting, "JSON only"},
		{YAML, anchored, setting("same.x", Int(5)), ErrShared.Error()},
		{YAML, anchored, splicing("base.y", 0, 0, "z"), ErrShared.Error()},
		{YAML, anchored, removing("merged.x"), ErrShared.Error()},
	} {
		if got, err := c.change([]byte(c.text), c.syntax); got != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestAnEditThatWouldChangeANeighbourIsRefused(t *testing.T) {
	// The empty line belongs to the text above it.
	if got, err := Set([]byte("a: |+\n  x\n\n"), YAML, Path{"b"}, Int(1)); got != nil || !errors.Is(err, ErrUnsafe) {
		t.Errorf("got %q, %v", got, err)
	}
}

// largeConfig is 20 MB in the shape of a client's state file with its history.
func largeConfig(nl string) []byte {
	data := []byte(`{"projects":{`)
	for i := 0; len(data) < 20<<20; i++ {
		data = fmt.Appendf(data, `%s"/home/u/p%d":{%s"tools":[],"cost":1.5,"trusted":true,%s"history":[`, nl, i, nl, nl)
		for range 10 {
			data = fmt.Appendf(data, `%s{"display":"explain \"café\" in\nthis file, then run the tests","pasted":{}},`, nl)
		}
		data = append(data, `null]},`...)
	}
	return append(data, `"last":{}},"mcpServers":{"notes":{"command":"npx"}}}`...)
}

func BenchmarkLargeJSON(b *testing.B) {
	for name, nl := range map[string]string{"lines": "\n    ", "minified": ""} {
		data := largeConfig(nl)
		b.Run("parse/"+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse(data, JSON); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("set/"+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Set(data, JSON, Path{"mcpServers", "notes", "env", "PATH"}, Text("/bin")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
