package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

const madeUpSecret = "Kq5433vTz81LmXw2"

// try runs it on the server "notes", and fails if the secret shows.
func (l *lab) try(status int, verdict string, args ...string) output {
	l.Helper()
	out := l.expect(status, append([]string{"try", "notes"}, args...), verdict)
	if strings.Contains(out.stdout+out.stderr, madeUpSecret) {
		l.Errorf("the secret shows: %v", out)
	}
	return out
}

func (l *lab) cursorServer(server entry) (path, text string) {
	path = l.config("~/.cursor/mcp.json", map[string]entry{"notes": server})
	return path, l.read(path)
}

func withEnv(server entry, env map[string]string) entry {
	server.Env = env
	return server
}

func TestTryMovesASecretUnseenAndCanBeUndone(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config, before := l.cursorServer(withEnv(fake("echo", "needs-env=NOTES_PASS"), map[string]string{"TOKEN": madeUpSecret}))
	l.try(1, "no better", "--set", "env.OTHER={env.TOKEN}", "--fix", "--yes")
	move := []string{"--set", "env.NOTES_PASS={env.TOKEN}", "--unset", "env.TOKEN"}
	l.try(0, "confirmed", move...)
	l.try(1, "set env.API_KEY to Bearer {env.TOKEN}, and remove env.TOKEN", "--set", "env.API_KEY=Bearer {env.TOKEN}", "--unset", "env.TOKEN")
	l.try(1, "no better", "--set", "env.API_KEY="+madeUpSecret+"2")
	if l.read(config) != before {
		t.Fatal("the config was written without --fix, or for a change that does not help")
	}
	var result struct {
		Tried   struct{ Verdict string }
		Changes []struct{ Undo string }
	}
	l.must(json.Unmarshal([]byte(l.try(0, "confirmed", append(move, "--fix", "--yes", "--json", "--brief")...).stdout), &result))
	if after := l.read(config); !strings.Contains(after, `"NOTES_PASS": "`+madeUpSecret) || strings.Contains(after, `"TOKEN"`) || result.Tried.Verdict != "cured" {
		t.Fatalf("%+v\n%s", result, after)
	}
	l.try(0, "works without the change too", "--set", "env.MORE=1")
	l.try(1, "works without the change, and fails with it", "--unset", "env.NOTES_PASS", "--fix", "--yes")
	if l.expect(0, []string{"undo", result.Changes[0].Undo}); l.read(config) != before {
		t.Error("undo did not restore the config")
	}
}

func TestTryTakesASecretFromTheTerminal(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config, _ := l.cursorServer(fake("echo", "needs-env=NOTES_PASS"))
	l.try(2, "no terminal", "--set", "env.NOTES_PASS")
	l.setenv("ELSEWHERE=" + madeUpSecret)
	if l.try(0, "confirmed", "--set", "env.NOTES_PASS={terminal.ELSEWHERE}", "--fix", "--yes"); !strings.Contains(l.read(config), madeUpSecret) {
		t.Error("the value was not written")
	}
}

func TestTryTellsProgressFromOtherWords(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	script := l.write("s.js", `for (const name of ["NOTES_SHELF", "NOTES_DB"]) if (!process.env[name]) { console.error(name + " environment variable is required"); process.exit(1); }
console.error("Error: connect ECONNREFUSED 127.0.0.1:" + new URL(process.env.NOTES_DB).port); process.exit(1);`)
	config, _ := l.cursorServer(commandEntry("node", script))
	l.try(1, "no better", "--set", "args.1=gone.js")
	l.try(1, "gets further", "--set", "env.NOTES_SHELF=top", "--fix", "--yes")
	l.try(1, "gets further", "--set", "env.NOTES_DB=db://localhost:1/x", "--fix", "--yes")
	written := l.read(config)
	l.try(1, "no better", "--replace", ":1/=:2/", "--fix", "--yes")
	l.try(1, "no better", "--unset", "env.NOTES_SHELF", "--fix", "--yes")
	if !strings.Contains(written, "NOTES_DB") || l.read(config) != written {
		t.Errorf("only the two steps forward should be written:\n%s", l.read(config))
	}
}

func TestTryDoesNotCreditAChangeWithLuck(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cursorServer(fake("alternates=" + l.write("mark", "")))
	if out := l.run("try", "notes", "--set", "env.MODE=x"); strings.Contains(out.stdout, "confirmed") {
		t.Error(out)
	}
}

func TestTryDoesNotCreditAnErrorThatEchoesTheChange(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	script := l.write("s.js", `console.error("cannot use", process.env.NOTES_DB, ...process.argv.slice(2)); process.exit(1);`)
	l.cursorServer(withEnv(commandEntry("node", script, "--password", madeUpSecret), map[string]string{"NOTES_DB": "db://127.0.0.1:1/notes"}))
	l.try(1, "no better", "--unset", "args.2")
}

func TestTryDoesNotConfirmByADoubtfulCall(t *testing.T) {
	t.Parallel()
	for verdict, body := range map[string]string{
		"no better":    `require("fs").mkdirSync(__dirname + "/one-call-only"); return "1 note";`,
		"gets further": `if (!process.env.SHELF) throw 1; return "[]";`,
	} {
		l := newLab(t)
		l.need("node")
		l.cursorServer(commandEntry("node", l.write("s.js", nodeTool(body))))
		out := l.run("try", "notes", "--set", "env.SHELF=top", "--call", "read", "--repeat-calls")
		l.holds(out.stdout, verdict)
	}
}

func TestTrySaysWhenAnotherSettingOverridesAHeader(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("NOTES_TOKEN=" + madeUpSecret)
	l.write("~/.codex/config.toml", "[mcp_servers.notes]\nurl = \"http://127.0.0.1:"+freePort(l)+"/mcp\"\nbearer_token_env_var = \"NOTES_TOKEN\"\n")
	l.try(2, "another setting", "--set", "headers.Authorization=Bearer other")
}

func TestToolsMasksASecretThatIsANumber(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cursorServer(withEnv(fake(`result=tools/list:{"tools":[{"name":"find","inputSchema":{"type":"object","properties":{"pin":{"default":837492615038}}}}]}`),
		map[string]string{"NOTES_PASSWORD": "837492615038"}))
	l.expect(0, []string{"tools", "notes"}, `"default":"[masked:NOTES_PASSWORD]"`)
}

func TestBaselineNamesAServerThatIsGone(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"notes": fake(), "maps": fake()})
	baseline := l.write("tools.json", l.expect(0, []string{"tools", config, "--json"}).stdout)
	l.config("mcp.json", map[string]entry{"notes": fake()})
	l.expect(2, []string{config, "--baseline", baseline}, "maps, which is no longer in")
}

func TestSuggestionEndsInACommandThatWorks(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.need("node")
	service, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	defer service.Close()
	port := service.Addr().(*net.TCPAddr).Port
	script := l.write("s.js", `require("net").connect(new URL(process.env.NOTES_DB).port, "127.0.0.1", () =>
  require("child_process").spawn(process.argv[2], {stdio: "inherit"}).on("exit", process.exit));`)
	l.cursorServer(withEnv(commandEntry("node", script, serverPath), map[string]string{"NOTES_DB": fmt.Sprintf("db://sam:%s@127.0.0.1:%d/x", madeUpSecret, port-1)}))
	_, line, _ := strings.Cut(l.expect(1, []string{"notes"}, fmt.Sprint("listens on port ", port)).stdout, "mcp-doctor try ")
	line, _, _ = strings.Cut(line, "\n")
	l.expect(0, slices.Concat([]string{"try"}, strings.Fields(strings.ReplaceAll(line, "'", ""))), "confirmed")
}

func TestEarlierReleaseIsFoundAndPinned(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server := l.uvx("", "uvx")
	publish := func(version, first string) {
		l.wheel("geo_atlas", version, "", map[string]string{"geo_atlas.py": first + "\ndef main():\n    import atlas_serve\n", "atlas_serve.py": pythonServer("", true),
			"geo_atlas-" + version + ".dist-info/entry_points.txt": "[console_scripts]\ngeo-atlas=geo_atlas:main\n"})
	}
	server.Args = []string{"--no-config", "--default-index", l.datedIndex(map[string]int{"geo_atlas-1.0": 2020, "geo_atlas-1.1": 2021, "geo_atlas-1.2": 2022, "geo_atlas-1.10": 2023}), "geo-atlas@latest"}
	delete(server.Env, "UV_OFFLINE")
	config, _ := l.cursorServer(server)
	publish("1.0", "")
	publish("1.1", "")
	l.expect(0, []string{"notes"})
	publish("1.2", "oops()")
	publish("1.10", "oops()")
	l.expect(1, []string{"notes"}, "gets 1.10, published on 2023-01-01; 1.1 last worked here", "--earlier")
	if l.try(0, "confirmed", "--earlier", "--fix", "--yes"); !strings.Contains(l.read(config), "geo-atlas==1.1\"") {
		t.Error(l.read(config))
	}
}

func TestURLThatTheClientCannotTakeIsBridged(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.write("~/tools/bin/npx", "#!/bin/sh\n[ \"$2 $3 $5\" = 'mcp-remote http://127.0.0.1:1/mcp X-Key:${AUTH_HEADER_1}' ] && [ \"$AUTH_HEADER_1\" ] && exec "+serverPath+"\n")
	l.setenv("SHELL=" + l.write("~/shell", "#!/bin/sh\nPATH="+l.bin+":$PATH\nfor last; do :; done\neval \"$last\"\n"))
	config := l.config("claude_desktop_config.json", map[string]entry{"notes": {Type: "http", URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"X-Key": madeUpSecret}}})
	l.expect(1, []string{config}, "--bridge")
	l.expect(0, []string{"try", config, "--bridge", "--fix", "--yes"}, "confirmed")
	if after := l.read(config); strings.Contains(after, `"url"`) || strings.Contains(after, `"type"`) || !strings.Contains(after, madeUpSecret) {
		t.Error(after)
	}
}

func TestListStartsNothingAndShowsWhatIsAroundASecret(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cursorServer(withEnv(fake("pidfile="+l.path("ran")), map[string]string{"DATABASE_URL": "postgres://sam:" + madeUpSecret + "@localhost:5439/app", "TOKEN": madeUpSecret}))
	for _, args := range [][]string{{"list"}, {"list", "notes", "--json"}} {
		if out := l.expect(0, args, "env.DATABASE_URL", "@localhost:5439/app"); strings.Contains(out.stdout, madeUpSecret) || exists(l.path("ran")) {
			t.Error(out)
		}
	}
}

func TestBaselineFailsOnlyWhatBreaksOldCalls(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	lists := func(schema string) {
		l.cursorServer(fake(`result=tools/list:{"tools":[{"name":"find","description":"Finds notes","inputSchema":{"type":"object",` + schema + `}}]}`))
	}
	lists(`"properties":{"password":{"type":"string"}}`)
	baseline := l.write("tools.json", "\ufeff"+l.expect(0, []string{"tools", "notes", "--json"}, "Finds notes").stdout)
	lists(`"properties":{"password":{"type":"string"},"shelf":{"type":"string"}}`)
	l.expect(0, []string{"notes", "--baseline", baseline})
	lists(`"properties":{"password":{"type":"number"}}`)
	l.expect(1, []string{"notes", "--baseline", baseline}, "tools-changed", "find no longer takes string for password")
	l.expect(2, []string{"notes", "--baseline", l.write("other.json", "{}")}, "not the output of")
}
