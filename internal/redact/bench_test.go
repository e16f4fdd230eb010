package redact

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkText(b *testing.B) {
	const tool = `{"name":"search_notes","description":"Search the notes in a folder and return those that match the query, newest first",` +
		`"inputSchema":{"type":"object","properties":{"query":{"type":"string"},"path":{"type":"string"},"limit":{"type":"number"}},"required":["query"]}},`
	r := taught()
	for _, c := range []struct{ name, text string }{
		{"short", `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"search","_meta":{"progressToken":7}}}`},
		{"clean", strings.Repeat(tool, 200)},
		{"escaped", jsonString(strings.Repeat(tool+"\n", 200))},
		{"secrets", strings.Repeat(tool+filler[:16], 200)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			b.ReportAllocs()
			for b.Loop() {
				r.Text(c.text)
			}
		})
	}
}

// BenchmarkRepetitive shows that no pattern makes the search quadratic.
func BenchmarkRepetitive(b *testing.B) {
	r := taught()
	r.LearnConfigured("RUN_KEY", strings.Repeat("ab", 30)+"c")
	for _, unit := range []string{`\`, "[", "ab", "key=", "token:", `token:"`, "?code=", "x://", "sk-", "eyJ-", "\x1b]", "&", "-----BEGIN X-----",
		"--key ", "cookie:a ", ";pwd=1 ", "Bearer ", "[masked:", "A-----END ", "key=${"} {
		text := strings.Repeat(unit, 256<<10/len(unit))
		b.Run(fmt.Sprintf("%q", unit), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.Text(text)
			}
		})
	}
}

func BenchmarkLearn(b *testing.B) {
	var env []string
	for i := range 100 {
		env = append(env, fmt.Sprintf("SOME_SETTING_%d=/usr/local/share:/usr/share", i))
	}
	for i := range 10 {
		env = append(env, fmt.Sprintf("SERVICE_TOKEN_%d=%s%d", i, filler, i))
	}
	for b.Loop() {
		taught().LearnInherited(env)
	}
}
