package document

import "testing"

func TestSmoke(t *testing.T) {
	out, err := Set([]byte("{\n  \"a\": {\"b\": 1} // c\n}\n"), JSON, Path{"x", "y"}, Strings("p", "q"))
	if want := "{\n  \"a\": {\"b\": 1}, // c\n  \"x\": {\n    \"y\": [\"p\", \"q\"]\n  }\n}\n"; err != nil || string(out) != want {
		t.Fatalf("got %q, %v", out, err)
	}
}
