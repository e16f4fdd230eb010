package clients

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcp-doctor/internal/evidence"
)

// surroundings are the text of a client's file before and after the entry that gets edited, and that entry.
func surroundings(client *Client) (before, entry, after string) {
	switch client.Client {
	case "codex":
		return "model = 'm'  # mine\n\n[mcp_servers.notes]\n", "command = \"x\"\nargs = [\"a\"]\n", "\n# next\n[mcp_servers.z]\ncommand = 'z'\n"
	case "goose":
		return "# mine\nextensions:\n  notes:\n", "    name: notes\n    enabled: true\n    type: stdio\n    cmd: x\n    args:\n      - a\n", "  z: {type: builtin}   # next\n"
	case "continue":
		return "# mine\nmcpServers:\n", "  - name: notes\n    command: x\n", "  - {name: z,   command: z}\n"
	case "gateway":
		return "[\n\t", `{"id": "notes", "type": "stdio", "url": "x a", "enabled": true}`, " ,{\"id\":\"z\",\"url\":\"http://h\",\"enabled\":true}]"
	case "openclaw":
		return "{mcp: {idle: 5, servers: {notes: ", `{command: 'x', args: ["a"]}`, ",}}}"
	case "opencode", "kilo":
		return "// mine\n{\"mcp\": {\"notes\": ", `{"type": "local", "command": ["x"]}`, ",}}"
	}
	return "{\"n\":1.50,\n\t\"" + client.root + "\": {\n\t\t\"notes\": ", "{\n\t\t\t\"command\": \"x\",\n\t\t\t\"args\": [\"a\"]\n\t\t}", " ,\"z\":{\"command\":\"\\u007a\",\"args\":[]}}}"
}

func TestEditsReadBackAndLeaveTheRestAlone(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	word := rapid.OneOf(rapid.StringOfN(rapid.RuneFrom([]rune("ab -=:#,'\"\\/[]é\t")), 0, 8, -1), rapid.SampledFrom([]string{"true", "null", "1", "no", `C:\temp`}))
	for _, client := range all() {
		t.Run(client.Client, rapid.MakeCheck(func(t *rapid.T) {
			lineEnds := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
			before, entry, after := surroundings(client)
			before, entry, after = lineEnds.Replace(before), lineEnds.Replace(entry), lineEnds.Replace(after)
			config, _ := Load(Source{Path: "/tmp/config", Client: client}, []byte(before+entry+after), Machine{Env: linux().Env})
			for range rapid.IntRange(1, 4).Draw(t, "edits") {
				value := word.Draw(t, "value")
				edit := rapid.SampledFrom([]Edit{
					{Argv: append([]string{"y"}, rapid.SliceOfN(word, 0, 3).Draw(t, "args")...)},
					{Proxy: []string{"mcp-doctor", "proxy", "--"}}, {Proxy: []string{}},
					{Env: []string{"A=" + value}}, {Cwd: "/" + value}, {StartLimit: 7 * time.Second},
				}).Draw(t, "edit")
				next, err := config.Apply(config.Entries[0].Server, edit)
				if errors.Is(err, ErrUnsupported) {
					continue
				} else if err != nil {
					t.Fatal(err)
				}
				text, was, now := string(next.Data), config.Entries[0].Server, next.Entries[0].Server
				if !strings.HasPrefix(text, before) || !strings.HasSuffix(text, after) || summary(next) != "" || !reflects(was, now, edit) {
					t.Fatalf("%+v gave %+v in\n%s", edit, now, text)
				}
				config = next
			}
		}))
	}
}

// reflects reports whether a server has changed by the edit, and by nothing else.
func reflects(was, now evidence.Server, edit Edit) bool {
	pick := func(edited, old []string) []string {
		if edited != nil {
			return edited
		}
		return old
	}
	return slices.Equal(now.Argv, pick(edit.Argv, was.Argv)) && slices.Equal(now.Proxy, pick(edit.Proxy, was.Proxy)) &&
		slices.Equal(now.Env, pick(edit.Env, was.Env)) && (now.Cwd == edit.Cwd || edit.Cwd == "" && now.Cwd == was.Cwd) &&
		(now.Rules.StartLimit == evidence.Ms(edit.StartLimit) || edit.StartLimit == 0 && now.Rules.StartLimit == was.Rules.StartLimit)
}

func FuzzLoad(f *testing.F) {
	for i, client := range all() {
		before, entry, after := surroundings(client)
		f.Add(uint8(i), before+entry+after)
		f.Add(uint8(i), notesFile)
		f.Add(uint8(i), `{"a": {"cmd": ["x", 1], "args": "~/a ${HOME}", "envs": ["A=$HOME"]}, "servers": {"b": {"uri": "{env:A}/sse", "type": "x", "headers": {"A": 1}}}}`)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		config, err := Load(Source{Path: "/tmp/config", Client: all()[int(which)%len(all())]}, []byte(text), linux())
		if err != nil {
			return
		}
		for _, entry := range config.Entries {
			if len(entry.Launch.Argv) != len(entry.Server.Argv) {
				t.Fatalf("%q launches as %q", entry.Server.Argv, entry.Launch.Argv)
			}
			refused := slices.ContainsFunc(entry.Server.Problems, func(p evidence.Problem) bool { return p.Fatal })
			if len(entry.Server.Argv) == 0 && entry.Server.URL == "" && entry.Server.Skip == "" && !refused {
				t.Fatalf("nothing to start, and no reason: %+v", entry.Server)
			}
			_, _ = config.Apply(entry.Server, Edit{Proxy: []string{"mcp-doctor", "proxy", "--"}, Env: []string{"A=1"}})
			_, _ = config.Apply(entry.Server, Edit{URL: "http://h", Transport: evidence.SSE, StartLimit: time.Second})
		}
		for repairs := 0; config != nil; repairs++ {
			if repairs > 20+len(text) {
				t.Fatalf("the repairs never settle:\n%s", config.Data)
			}
			config, _ = mendOne(config)
		}
	})
}

func FuzzTexts(f *testing.F) {
	f.Add("A=\"b\nc\" # d\n~/${{ secrets.E }} ${F:-g} %H% {env:I} $J 'k l'")
	f.Fuzz(func(t *testing.T, text string) {
		dotenv([]byte(text))
		end := 0
		for _, ref := range references(text) {
			if ref.start < end || ref.end <= ref.start {
				t.Fatalf("references overlap in %q", text)
			}
			end = ref.end
		}
		words := splitWords(text)
		expect(t, "words", splitWords(replaceInLine("", nil, words)), words)
	})
}

func BenchmarkEditInLargeState(b *testing.B) {
	var text strings.Builder
	text.WriteString(`{"projects": {"/": {}`)
	for i := 0; text.Len() < 20<<20; i++ {
		fmt.Fprintf(&text, ",\n  \"/p/%d\": {\"history\": [{\"display\": %q}]}", i, strings.Repeat("word ", 80))
	}
	text.WriteString("},\n" + notesFile[1:])
	config := load(b, "claude-code", "/home/sam/.claude.json", text.String(), linux())
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := config.Apply(config.Entries[0].Server, Edit{Env: []string{"A=1"}}); err != nil {
			b.Fatal(err)
		}
	}
}
