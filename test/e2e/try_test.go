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
