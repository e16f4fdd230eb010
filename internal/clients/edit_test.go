package clients

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-doctor/internal/evidence"
)

func TestSingleWorksForEveryClient(t *testing.T) {
	argv := []string{"node", "my server.js", `--say="it's"`, ""}
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			config, err := Single(Named(name), "notes", Edit{Argv: argv}, linux())
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "problems", summary(config), "")
			expect(t, "name", config.Entries[0].Server.Name, "notes")
			expect(t, "argv", config.Entries[0].Launch.Argv, argv)

			if config, err = Single(Named(name), "notes", Edit{URL: "https://example.com/mcp"}, linux()); err != nil {
				t.Fatal(err)
			}
			expect(t, "refused", summary(config) != "", name == "claude-desktop")
			expect(t, "url", config.Entries[0].Launch.URL, "https://example.com/mcp")
			expect(t, "transport", config.Entries[0].Launch.Transport, evidence.HTTP)
		})
	}
}

func TestApply(t *testing.T) {
	const remote = `{"type": "sse", "url": "http://h"}`
	for _, c := range []struct {
		client, entry string
		edit          Edit
		want          string // empty for ErrUnsupported
	}{
		{"cursor", `{"command": "py", /* a */ "args": ["${userHome}/s"]}`, Edit{Argv: []string{"py", "-u", "${userHome}/s"}}, `{"command": "py", /* a */ "args": ["-u", "${userHome}/s"]}`},
		{"cursor", `{"command": "mcp-doctor", "args": ["proxy", "--", "a"]}`, Edit{Argv: []string{"b", "c"}}, `{"command": "mcp-doctor", "args": ["proxy", "--", "b", "c"]}`},
		{"opencode", `{"type": "local", "command": ["a", "c"]}`, Edit{Argv: []string{"a", "b", "c"}, Env: []string{"A=1"}}, `{"type": "local", "command": ["a", "b", "c"], "environment": {"A": "1"}}`},
		{"goose", `{"cmd": "a", "args": [], "env": {"A": "x"}}`, Edit{Argv: []string{"b"}, Env: []string{"A=y"}}, `{"cmd": "b", "args": [], "env": {"A": "y"}}`},
		{"goose", `{"cmd": "a"}`, Edit{Env: []string{"pythonpath=x"}}, ""},
		{"continue", notes, Edit{Env: []string{"PATH=x"}}, ""},
		{"gateway", `{"type": "stdio", "url": "py  'a b'"}`, Edit{Argv: []string{"/my py", "a b"}}, `{"type": "stdio", "url": "\"/my py\" 'a b'"}`},
		{"gateway", `{"type": "stdio", "url": "py"}`, Edit{Env: []string{"A=1"}}, ""},
		{"gateway", `{"type": "stdio", "url": "npx"}`, Edit{Argv: []string{"cmd", "/c", "npx"}}, ""},
		{"zed", `{"command": {"path": "a", "args": []}}`, Edit{Argv: []string{"b", "c"}}, `{"command": {"path": "b", "args": ["c"]}}`},
		{"roo", `{"command": "a"}`, Edit{Cwd: "/d"}, `{"command": "a", "cwd": "/d"}`},
		{"claude-code", notes, Edit{Cwd: "/d"}, ""},
		{"windsurf", `{"serverUrl": "http://h"}`, Edit{URL: "http://h/mcp"}, `{"serverUrl": "http://h/mcp"}`},
		{"claude-code", remote, Edit{Transport: evidence.HTTP}, `{"type": "http", "url": "http://h"}`},
		{"roo", remote, Edit{Transport: evidence.HTTP}, `{"type": "streamable-http", "url": "http://h"}`},
		{"cline", remote, Edit{Transport: evidence.HTTP}, `{"type": "streamableHttp", "url": "http://h"}`},
		{"gemini", `{"httpUrl": "http://h"}`, Edit{Transport: evidence.SSE}, `{"url": "http://h", "type": "sse"}`},
		{"codex", "url = 'http://h'", Edit{Transport: evidence.SSE}, ""},
		{"codex", "command = 'a'\nstartup_timeout_sec = 1 # mine", Edit{StartLimit: 2100 * time.Millisecond}, "command = 'a'\nstartup_timeout_sec = 3 # mine"},
		{"gemini", `{"command": "a"}`, Edit{StartLimit: time.Minute}, `{"command": "a", "timeout": 60000}`},
		{"roo", notes, Edit{StartLimit: time.Minute}, ""},
	} {
		config := one(t, c.client, c.entry, linux())
		edited, err := config.Apply(config.Entries[0].Server, c.edit)
		switch {
		case c.want == "":
			expect(t, c.client+" "+c.entry+" is unsupported", errors.Is(err, ErrUnsupported), true)
		case err != nil:
			t.Errorf("%s %s: %v", c.client, c.entry, err)
		default:
			expect(t, c.client, string(edited.Data), wrap(c.client, c.want))
		}
	}
}

func TestUnwrapRestoresEveryByte(t *testing.T) {
	for _, program := range []string{"/my bin/mcp-doctor", `C:\Program Files\mcp-doctor.exe`, "/home/o'neil/mcp-doctor"} {
		checkUnwrap(t, []string{program, "proxy", "--name", "notes", "--"})
	}
}

func checkUnwrap(t *testing.T, proxy []string) {
	cases := [][2]string{
		{"gateway", `[{"id": "n", "type": "stdio", "url": " node   'a b' "}]`},
		{"cursor", wrap("cursor", `{"command": "npx  -y pkg"}`)},
		{"opencode", wrap("opencode", `{"type": "local", "command": [ "x" ]}`)},
		{"goose", gooseNotes},
		{"goose", "extensions:\n  n:\n    cmd: \"x\" # mine\n    args: []\n"},
		{"goose", "extensions:\n  n:\n    cmd: 'x'\n    args:\n    - a\n"},
		{"continue", "mcpServers:\n  - name: n\n    command: x\n"},
		{"continue", "mcpServers:\n  - name: n\n    command: x\n    args: []\n"},
	}
	for _, args := range []string{"", "args = []", "args = [ ]", "args = [\n  'a', # mine\n]"} {
		cases = append(cases, [2]string{"codex", wrap("codex", "command = 'C:\\x'\n"+args)}, [2]string{"codex", wrap("codex", "command = \"x\"\n"+args)})
	}
	for _, args := range []string{"", `,@"args": []`, `,@"args": [ ]`, `,@"args": ["a"]`, `,@"env": {}`, `,@"args": [],@"env": {}`, `,`} {
		for _, gap := range []string{" ", "\n    "} {
			cases = append(cases, [2]string{"vscode", wrap("vscode", strings.ReplaceAll(`{@"command": "C:\\é\u00e9\/"`+args+"@}", "@", gap))})
		}
	}
	for _, c := range cases {
		config := load(t, c[0], "/tmp/config", c[1], linux())
		server := config.Entries[0].Server
		wrapped, err := config.Apply(server, Edit{Proxy: proxy})
		if err != nil {
			t.Errorf("%s: %v", c[1], err)
			continue
		}
		expect(t, "wrapped", slices.Concat(wrapped.Entries[0].Server.Proxy, wrapped.Entries[0].Launch.Argv), slices.Concat(proxy, server.Argv))
		unwrapped, err := wrapped.Apply(server, Edit{Proxy: []string{}})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "unwrapped", string(unwrapped.Data), c[1])
	}
}
