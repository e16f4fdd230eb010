package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// listing is a server with one sound tool, and a second that has these members.
func listing(members string) func(*lab) entry {
	return is(fake(`result=tools/list:{"tools":[{"name":"add","inputSchema":{"type":"object"}},{` + members + `}]}`))
}

func TestEachClientsOwnRules(t *testing.T) {
	const find = `"name":"find","inputSchema":{"type":"object"}`
	nullDescription, noType := listing(find+`,"description":null`), listing(`"name":"find","inputSchema":{}`)
	greets := func(version, more string) func(*lab) entry {
		return is(fake(`result=initialize:{"protocolVersion":"` + version + `","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}` + more + `}`))
	}
	endsWith := func(cursor string) func(*lab) entry {
		return is(fake(`result=tools/list:{"tools":[{` + find + `}],"nextCursor":` + cursor + `}`))
	}
	checkFaults(t, []fault{
		{name: "null description, Gemini", client: "gemini", build: nullDescription, want: "failed tools/list tool-schema-invalid", mentions: []string{"find", "description is null", "Gemini CLI"}},
		{name: "null description, Claude Code", client: "claude-code", build: nullDescription, want: "ok ready", mentions: []string{"opencode"}},
		{name: "null description, any client", build: nullDescription, want: "warning ready tool-schema-invalid"},
		{name: "no type, Claude Code", client: "claude-code", build: noType, want: "warning ready tool-schema-invalid", mentions: []string{"drops that tool"}},
		{name: "no type, Copilot", client: "copilot", build: noType, want: "ok ready"},
		{name: "no type in the only tool", client: "claude-code", build: is(fake(`result=tools/list:{"tools":[{"name":"a","inputSchema":{}}]}`)), want: "failed tools/list tool-schema-invalid"},
		{name: "long name, Claude Code", client: "claude-code", build: listing(`"name":"` + strings.Repeat("f", 120) + `","inputSchema":{"type":"object"}`), want: "warning ready tool-name-invalid", mentions: []string{"132 characters"}},
		{name: "spaced name, Gemini", client: "gemini", build: listing(`"name":"a b","inputSchema":{"type":"object"}`), want: "ok ready", mentions: []string{"mcp_atlas_a_b"}},
		{name: "null instructions, Claude Code", client: "claude-code", build: greets("2025-06-18", `,"instructions":null`), want: "failed initialize initialize-invalid"},
		{name: "null instructions, Copilot", client: "copilot", build: greets("2025-06-18", `,"instructions":null`), want: "ok ready"},
		{name: "unknown revision, Copilot", client: "copilot", build: greets("1.0", ""), want: "ok ready"},
		{name: "null cursor, Gemini", client: "gemini", build: endsWith("null"), want: "failed tools/list tools-list-failed"},
		{name: "empty cursor, Claude Code", client: "claude-code", build: endsWith(`""`), want: "warning ready cursor-loop"},
		{name: "empty cursor, Copilot", client: "copilot", build: endsWith(`""`), want: "failed tools/list cursor-loop"},
		{name: "on the login PATH alone", client: desktop, want: "warning ready command-not-on-client-path", certainty: "suspected",
			build: func(l *lab) entry { l.unixOnly(); l.install("~/.local/bin/atlas"); return commandEntry("atlas") }},
		{name: "probe turned away, Claude Code", client: "claude-code", want: "ok ready",
			build: served("http", "/mcp", quirks{"server/discover": instead(canned(401, "no"))})},
		{name: "SSE server of type http, Claude Code", client: "claude-code", build: served("http", "/events", officialSSE()), want: "ok ready"},
		{name: "dies on the probe, Claude Code", client: "claude-code", build: is(fake("dies-on=server/discover")), want: "ok ready"},
	})
}

// replying is a Python server whose results are sent in this form, which takes the id and the result.
func replying(form string) func(*lab) entry {
	const usual = `json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}, ensure_ascii=False)`
	return python(strings.Replace(pythonServer("", true), usual, `'`+form+`' % (request["id"], json.dumps(result))`, 1))
}

func TestWhatStandsAroundAResult(t *testing.T) {
	const usual = `{"jsonrpc":"2.0","id":%s,"result":%s}`
	nullError, timed := replying(`{"jsonrpc":"2.0","id":%s,"result":%s,"error":null}`), replying(`{"jsonrpc":"2.0","id":%s,"result":%s,"took":3}`)
	quoted, fractional := replying(`{"jsonrpc":"2.0","id":"%s","result":%s}`), replying(`{"jsonrpc":"2.0","id":%s.0,"result":%s}`)
	describing := func(text string) func(*lab) entry {
		return listing(`"name":"find","inputSchema":{"type":"object"},"description":"` + text + `"`)
	}
	unlisted := is(fake(`result=initialize:{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{}},"serverInfo":{"name":"s","version":"1"}}`, "ignores=prompts/list"))
	checkFaults(t, []fault{
		{name: "null error, any client", build: nullError, want: "failed initialize initialize-invalid", mentions: []string{"null stands beside the result"}},
		{name: "null error, Copilot", client: "copilot", build: nullError, want: "ok ready"},
		{name: "another member, Gemini", client: "gemini", build: timed, want: "failed initialize initialize-invalid", mentions: []string{"took"}},
		{name: "another member, Copilot", client: "copilot", build: timed, want: "ok ready"},
		{name: "id as text, Claude Code", client: "claude-code", build: quoted, want: "ok ready"},
		{name: "id as text, any client", build: quoted, want: "warning ready initialize-invalid"},
		{name: "id with a fraction, Copilot", client: "copilot", build: fractional, want: "failed initialize initialize-invalid"},
		{name: "id with a fraction, Gemini", client: "gemini", build: fractional, want: "ok ready"},
		{name: "in a list, Copilot", client: "copilot", build: replying("[" + usual + "]"), want: "failed initialize initialize-invalid", mentions: []string{"wrapped in a list"}},
		{name: "not a number", build: listing(`"name":"find","inputSchema":{"type":"object","maximum":Infinity}`), want: "failed tools/list tools-list-failed", mentions: []string{"Infinity"}},
		{name: "byte order mark, Copilot", client: "copilot", build: replying(`\ufeff` + usual), want: "ok ready"},
		{name: "two newlines, Gemini", client: "gemini", build: replying(usual + `\n`), want: "failed initialize stdout-noise", mentions: []string{"empty lines"}},
		{name: "two newlines, Claude Code", client: "claude-code", build: replying(usual + `\n`), want: "ok ready"},
		{name: "half an emoji, Copilot", client: "copilot", build: describing(`a\ud83d b`), want: "failed tools/list tools-list-failed", mentions: []string{"half of a character"}},
		{name: "a whole emoji, Copilot", client: "copilot", build: describing(`\ud83d\ude00 \\ud83d`), want: "ok ready"},
		{name: "no list of prompts, Gemini", client: "gemini", build: unlisted, flags: []string{"--timeout", "4"}, want: "failed tools/list call-timeout", mentions: []string{"prompts/list"}},
		{name: "no list of prompts, Claude Code", client: "claude-code", build: unlisted, want: "ok ready"},
	})
}

func TestAStreamOpenedByName(t *testing.T) {
	opens := func(l *lab) entry {
		l.linuxOnly()
		return python(pythonServer(`log = open("/dev/stderr", "w")`, true))(l)
	}
	checkFaults(t, []fault{
		{name: "on sockets", client: "claude-code", build: opens, want: "failed initialize stdio-reopened", certainty: "confirmed"},
		{name: "on pipes", client: "copilot", build: opens, want: "ok ready"},
		{name: "another device", client: "claude-code", build: diesSaying("open /dev/ttyUSB0: no such device or address"), want: "failed initialize crashed"},
	})
}

func jsonList(v ...string) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func (l *lab) codexConfig(more string, habits ...string) string {
	return l.write("config.toml", "[mcp_servers.atlas]\ncommand = "+strings.Trim(jsonList(serverPath), "[]")+"\nargs = "+jsonList(append(habits, "-")...)+"\n"+more)
}

func (l *lab) expectVerdict(want string, args ...string) verdict {
	l.Helper()
	result, out := l.diagnose(args...)
	if got := result.Servers[0].summary(); got != want {
		l.Fatalf("want %q, got %q: %+v\n%s", want, got, result.Servers[0].Findings, out.stderr)
	}
	return result.Servers[0]
}

func TestToolFilters(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const tools = `result=tools/list:{"tools":[{"name":"add","inputSchema":{"type":"object"}},{"name":"find","inputSchema":{"type":"object"}}]}`
	for filter, want := range map[string]string{
		`enabled_tools = ["fnid"]`:         "failed tools/list tools-filtered",
		`enabled_tools = ["add", "fnid"]`:  "warning ready tools-filtered",
		`disabled_tools = ["add", "find"]`: "warning ready tools-filtered",
		`enabled_tools = ["add"]`:          "ok ready",
	} {
		l.expectVerdict(want, l.codexConfig(filter, tools))
	}
}

func TestCodexIsToldToPassASecretByName(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const secret = "Kd83" + "hWq1Zr56"
	l.setenv("ATLAS_TOKEN=" + secret)
	config := l.codexConfig("", "needs-env=ATLAS_TOKEN")
	l.expectVerdict("ok ready", config, "--fix", "--yes")
	if text := l.read(config); !strings.Contains(text, `env_vars = ["ATLAS_TOKEN"]`) || strings.Contains(text, secret) {
		t.Errorf("the config is now:\n%s", text)
	}
}

func TestAVariableThatGeminiDrops(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	server := fake("needs-env=PYTHONPATH")
	server.Env = map[string]string{"PYTHONPATH": "/lib"}
	f := l.expectVerdict("failed initialize env-missing", l.config("mcp.json", map[string]entry{"atlas": server}), "--client", "gemini").Findings[0]
	if f.Certainty != "confirmed" || f.Fix != "" || !strings.Contains(f.Message, "PYTHONPATH") {
		t.Errorf("%+v", f)
	}
}

func TestAPluginIsDiagnosedButNeverEdited(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("GEMINI_CLI_TRUST_WORKSPACE=true")
	file := l.config("~/.gemini/extensions/kit/gemini-extension.json", map[string]entry{"atlas": commandEntry(serverPath + " --stdio")})
	original := l.read(file)
	f := l.expectVerdict("failed spawn command-has-arguments", "--fix", "--yes").Findings[0]
	if !strings.Contains(f.Help, "ask its author") {
		t.Errorf("%+v", f)
	}
	l.expect(2, []string{"wrap", "--server", "atlas"}, "belongs to a plugin")
	if l.read(file) != original {
		t.Error("the plugin's file was changed")
	}
}

// startClient runs a program under a client's name, with the lab's home.
func (l *lab) startClient(name string) {
	program := l.path("~/" + exe(name))
	l.must(os.Symlink(serverPath, program))
	client := exec.Command(program, "sleep=1h")
	client.Args[0], client.Env, client.Dir = serverPath, l.env.Vars, l.path(".")
	l.must(client.Start())
	l.Cleanup(func() { _ = client.Process.Kill(); _ = client.Wait() })
}

func TestAClientThatHasRunSinceBeforeTheChange(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.linuxOnly()
	l.setenv("GEMINI_CLI_TRUST_WORKSPACE=true")
	touch := func(path string, from time.Duration) { l.must(os.Chtimes(path, time.Time{}, time.Now().Add(from))) }
	servers := map[string]entry{"atlas": fake()}

	settings := l.config("~/.gemini/settings.json", servers)
	touch(settings, time.Hour)
	l.expectVerdict("ok ready", settings)
	l.startClient("gemini")
	l.expectVerdict("warning ready restart-needed", settings)
	touch(settings, -time.Hour)
	l.expectVerdict("ok ready", settings)

	// Claude Code rewrites its file all the time, so only a backup can show that the entry is new.
	state := l.config("~/.claude.json", servers)
	touch(state, time.Hour)
	l.startClient("claude")
	const backup = "~/.claude/backups/.claude.json.backup.1"
	touch(l.config(backup, servers), time.Minute)
	l.expectVerdict("ok ready", state)
	touch(l.write(backup, "{}"), time.Minute)
	l.expectVerdict("warning ready restart-needed", state)
}
