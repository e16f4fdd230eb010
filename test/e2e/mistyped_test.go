package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

// picky is a Node server that ends, as real ones do, when an argument or $NOTES_DIR names nothing.
func (l *lab) picky(name string) string {
	l.need("node")
	return l.write(name, `const {NOTES_DIR} = process.env;
for (const path of [...process.argv.slice(2), ...NOTES_DIR ? [NOTES_DIR] : []]) require("fs").statSync(path);
require("child_process").spawn(`+quoted(serverPath)+`, {stdio: "inherit"});`)
}

func TestMistypedEntries(t *testing.T) {
	const mistyped = "failed initialize entry-mistyped"
	withArgument := func(name string, typed ...string) func(*lab) entry {
		return func(l *lab) entry {
			l.write(name+"/a.md", "")
			return commandEntry(append([]string{"node", l.picky("server.js"), l.work + "/" + typed[0]}, typed[1:]...)...)
		}
	}
	script := func(name, typed string) func(*lab) entry {
		return func(l *lab) entry {
			l.write("notes/package.json", `{"bin": {"notes": "bin/cli.js"}}`)
			l.picky(name)
			return commandEntry("node", l.path(typed))
		}
	}
	faults := []fault{
		{name: "invisible character in the command", build: is(commandEntry(serverPath + "\u200b")), want: "failed spawn entry-mistyped", mentions: []string{"U+200B"}},
		{name: "invisible character in a value", unsaved: "the value is masked", build: is(entry{Command: serverPath, Env: map[string]string{"REGION": "\ufeffeu"}}), want: "warning ready entry-mistyped"},
		{name: "variable as the command", build: is(commandEntry("NOTES_MODE=1", serverPath, "needs-env=NOTES_MODE")), want: "failed spawn entry-mistyped"},
		{name: "variable's name", want: "failed initialize env-missing", mentions: []string{"calls it notes_dir"}, build: func(l *lab) entry {
			l.picky("server.js")
			return entry{Command: "node", Args: []string{"-e", `process.env.NOTES_DIR ? require("./server.js") : (console.error("NOTES_DIR is not set"), process.exit(1))`},
				Env: map[string]string{"notes_dir": l.work}, Cwd: l.work}
		}},
		{name: "command twice", want: mistyped, build: func(l *lab) entry { return commandEntry("node", "node", l.picky("server.js")) }},
		{name: "path split at its space", build: withArgument("My Notes", "My", "Notes"), want: "failed initialize script-not-found", mentions: []string{"My Notes is split"}},
		{name: "slip in a folder's name", certainty: "suspected", build: withArgument("Documents/vault", "Docuemnts/vault"), want: "failed initialize script-not-found"},
		{name: "dist for build", certainty: "suspected", build: script("notes/build/index.js", "notes/dist/index.js"), want: "failed initialize script-not-found"},
		{name: "the manifest names the script", certainty: "suspected", build: script("notes/bin/cli.js", "notes/index.js"), want: "failed initialize script-not-found"},
		{name: "slip in a variable's path", certainty: "suspected", want: "failed initialize script-not-found", mentions: []string{"NOTES_DIR"}, build: func(l *lab) entry {
			l.write("vaults/a.md", "")
			return entry{Command: "node", Args: []string{l.picky("server.js")}, Env: map[string]string{"NOTES_DIR": l.path("vault")}}
		}},
		{name: "slip in the cwd", certainty: "suspected", want: "failed spawn cwd-missing", build: func(l *lab) entry { return entry{Command: serverPath, Cwd: l.path("~/porject")} }},
		{name: "slip in a launcher's name", certainty: "suspected", want: "failed spawn command-not-found", build: func(l *lab) entry { return commandEntry("ndoe", l.picky("server.js")) }},
		{name: "URL without its scheme", want: "failed connect config-invalid-entry", build: func(l *lab) entry {
			return entry{Type: "http", URL: strings.TrimPrefix(l.site(quirks{}).URL, "http://") + "/mcp"}
		}},
		{name: "token without Bearer", unsaved: "a masked token does not show that Bearer is missing", want: "failed initialize entry-mistyped", build: served("http", "/mcp", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != bearer() {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			quirks{}.ServeHTTP(w, r)
		}), "Authorization", strings.TrimPrefix(bearer(), "Bearer "))},
		{name: "extension twice", certainty: "suspected", build: script("notes/server.js", "notes/server.js.js"), want: "failed initialize script-not-found"},
		{name: "URL as the command", client: "claude-code", want: "failed config config-invalid-entry", build: func(l *lab) entry {
			return entry{Type: "stdio", Command: l.site(quirks{}).URL + "/mcp"}
		}},
	}
	if os.PathSeparator == '/' {
		faults = append(faults,
			fault{name: "escaped path split in two", build: withArgument("My Notes/a~b", `My\`, `Notes/a\~b`), want: "failed initialize command-has-arguments"},
			fault{name: "no leading slash", want: "failed initialize script-not-found", build: func(l *lab) entry { return commandEntry("node", l.picky("server.js")[1:]) }},
			fault{name: "the author's home folder", certainty: "suspected", build: script("~/mcp/server.js", "/Users/YOUR_NAME/mcp/server.js"), want: "failed initialize script-not-found"},
			fault{name: "commands joined for a shell", want: "failed spawn entry-mistyped", build: func(l *lab) entry {
				return commandEntry("export NOTES_MODE=1 && " + serverPath + " needs-env=NOTES_MODE")
			}})
	}
	for i := range faults {
		if faults[i].certainty == "" {
			faults[i].fixed, faults[i].certainty = true, "confirmed"
		}
	}
	checkFaults(t, append(faults,
		fault{name: "sources are no build", build: script("notes/src/index.js", "notes/dist/index.js"), want: "failed initialize script-not-found"},
		fault{name: "another number is other data", build: withArgument("vault2", "vault1"), want: "failed initialize script-not-found"},
		fault{name: "URL as the script", want: mistyped, mentions: []string{"mcp-remote"}, build: func(l *lab) entry {
			l.need("node")
			return commandEntry("node", "http://"+l.deadAddress()+"/mcp")
		}},
		fault{name: "a space is not the fault", build: is(fake("two words", "stderr=kaputt", "exit=1")), want: "failed initialize crashed"}))
}

func TestACorrectedSecretStaysMasked(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	secret := "Vt93" + "LpZ0wHcQm27x"
	config := l.config("mcp.json", map[string]entry{"atlas": {Command: serverPath, Args: []string{"echo", "--token", secret[:8] + "\u200b" + secret[8:]},
		Env: map[string]string{"NOTES_KEY": "\u200b" + strings.ToLower(secret)}}})
	out := l.expect(0, []string{config, "--fix", "--yes", "--verbose", "--json"})
	if shown := strings.ToLower(out.stdout + out.stderr); strings.Contains(shown, strings.ToLower(secret[8:])) || !strings.Contains(l.read(config), secret) {
		t.Errorf("%v\n%s", out, l.read(config))
	}
}
