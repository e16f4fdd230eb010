package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/transcript"
)

func TestAnalyzeSaysWhoFailed(t *testing.T) {
	t.Parallel()
	hello := func(c *talk) { c.send(initializeLine("Roo Code")) }
	giveUp := func(c *talk) {
		hello(c)
		c.waitUntil("the request has waited", func() bool {
			found, _ := filepath.Glob(filepath.Join(c.logFolder(), "*.jsonl"))
			return len(found) > 0 && strings.Count(c.read(found[0]), `"tick"`) > 2
		})
		c.in.Close()
	}
	for _, c := range []struct {
		habit       string
		play        func(*talk)
		stage, code string
		screen      string
	}{
		{"healthy", func(c *talk) { c.greet("Roo Code").in.Close() }, "ready", "", "The server started and answered."},
		{"healthy", func(c *talk) { c.ask(initializeLine("Roo Code")); c.in.Close() }, "initialized", "client-gave-up", "The client gave up after a good reply"},
		{"healthy", func(c *talk) {
			c.ask(`{"jsonrpc":"2.0","id":0,"method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/clientInfo":{"name":"Roo Code"}}}}`)
			c.in.Close()
		}, "initialize", "client-gave-up", "without sending initialize"},
		{"ignores=initialize", giveUp, "initialize", "no-reply", "The server failed."},
		{"buffered=always", giveUp, "initialize", "stdout-buffered|no-reply", "The server failed."},
		{"writes=initialize:$reply", giveUp, "initialize", "reply-without-newline", "The server failed."},
		{"stdout=Loading...", func(c *talk) { c.ask(initializeLine("Roo Code")); c.in.Close() }, "initialize", "stdout-noise", "Loading..."},
		{"refuses=initialize:no", func(c *talk) { c.ask(initializeLine("Roo Code")); c.in.Close() }, "initialize", "initialize-rejected", "The server failed."},
		{"dies-on=initialize:out of cheese", hello, "initialize", "crashed", "out of cheese"},
		{"dies-on=tools/call:out of cheese", func(c *talk) { c.greet("Roo Code").send(callLine(3, "add_note")) }, "tools/call", "crashed", "out of cheese"},
	} {
		t.Run(c.habit, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			client := l.talk(l.command(proxied("", c.habit)...))
			c.play(client)
			client.wait()
			result, out := l.diagnose("analyze")
			if s := result.Servers[0]; s.Stage != c.stage || s.Client != "roo" || !slices.Contains(strings.Split(c.code, "|"), strings.Join(s.codes(), " ")) {
				t.Fatalf("got %s at %s: %v", s.codes(), s.Stage, out)
			}
			l.expect(min(len(c.code), 1), []string{"analyze"}, c.screen, "messages")
			l.expect(min(len(c.code), 1), []string{"analyze", "--report", "report.md"})
			l.holds(l.read("report.md"), "Recorded traffic", "differs from this terminal")
			if again, out := l.diagnose("analyze", "report.md"); !slices.Equal(again.Servers[0].codes(), result.Servers[0].codes()) {
				t.Errorf("the report says something else: %v", out)
			}
		})
	}
}

func TestAnalyzeBlamesNoiseOnlyIfAStrictClientLeft(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	start := func() *talk {
		c := l.talk(l.command(proxied("", "writes=ping:Loading\n$reply\n")...))
		c.ask(initializeLine("Cline"))
		c.ask(`{"jsonrpc":"2.0","id":9,"method":"ping"}`)
		c.hear()
		return c
	}
	start().leave()
	l.expect(1, []string{"analyze"}, "makes Cline drop it", "The server failed.")
	c := start()
	c.ask(listLine)
	c.leave()
	l.expect(0, []string{"analyze"}, "[stdout-noise]", "skips such lines")
}

func TestAnalyzeComparesLaunches(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	record := func(client, dir string, vars ...string) string {
		command := l.command(proxied("", "needs-env=REGION")...)
		command.Env, command.Dir = l.env.With(vars...).Vars, dir
		c := l.talk(command)
		_, _ = c.in.Write([]byte(initializeLine(client) + "\n" + initializedLine + "\n" + listLine + "\n"))
		c.leave()
		path, _, _ := l.newest()
		return path
	}
	extra := l.path("~/extra")
	good := record("Zed", l.work, "REGION=north", "LANG=fr_FR")
	bad := record("claude-ai", l.home, "PATH="+l.env.JoinPath(extra))
	l.expect(1, []string{"analyze"}, "differs from this terminal", "folders that only one PATH has", "extra", filepath.Join("tools", "bin"), "folder\n")
	l.expect(0, []string{"analyze", strings.TrimSuffix(good, "jsonl") + "log"}, "$LANG", "fr_FR", "recorded  REGION")
	l.expect(1, []string{"analyze", good, bad}, "How the two recordings differ", "first   REGION", "First: The server started", "Second: The server failed")
	l.expect(0, []string{"analyze", good, good}, "no difference")
}

func TestAnalyzeFindsTheCommandOnTheTerminalsPath(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.install(filepath.Join(l.bin, "atlas"))
	command := l.command("proxy", "--", "atlas")
	command.Env = l.env.With("PATH=" + l.work).Vars
	l.finish(command)
	l.expect(1, []string{"analyze"}, "command-not-on-client-path", "your terminal's PATH")
}

func TestAnalyzeStartsAndChangesNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	runtimeScript := func(version string) string {
		return "#!/bin/sh\n: > \"$0.ran\"\n[ \"$1\" = --version ] && echo v" + version + " && exit\necho broken >&2\nexit 1\n"
	}
	old := l.write("~/old/node", runtimeScript("16.20.2"))
	l.write(filepath.Join(l.bin, "node"), runtimeScript("22.1.0"))
	command := l.command("proxy", "--", "node", l.write("server.js", ""))
	command.Env = l.env.With("PATH=" + filepath.Dir(old)).Vars
	l.talk(command).wait()
	l.must(os.Remove(old + ".ran"))
	files := func() (all []string) {
		l.must(filepath.WalkDir(l.home, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && path != filepath.Join(l.bin, "node.ran") {
				all = append(all, path, l.read(path))
			}
			return err
		}))
		return all
	}
	before := files()
	l.expect(1, []string{"analyze"}, "node 16.20.2", "node 22.1.0")
	l.setenv("PATH=" + filepath.Dir(old))
	if l.expect(1, []string{"analyze", "--verbose"}); !slices.Equal(before, files()) {
		t.Error("something was run or changed")
	}
}

func TestAnalyzeRefusesBadInput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("notes.txt", "hello")
	l.write("newer.jsonl", `{"format":"mcp-doctor-recording","version":99}`)
	for args, want := range map[string]string{"": "there is no recording", ".": "there is no recording", "missing.jsonl": "cannot read",
		"notes.txt": "notes.txt", "newer.jsonl": "use a newer one", "notes.txt notes.txt": "only recordings"} {
		l.expect(2, strings.Fields("analyze "+args), want)
	}
}

// The sample is version 1 of the format, with a made-up launch. It must never be changed.
func TestVersion1RecordingsStillOpen(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	sample, err := filepath.Abs("testdata/recording-v1.jsonl")
	l.must(err)
	out := l.expect(1, []string{"analyze", "--json", sample}) // it holds failed calls
	var result struct {
		verdicts
		Recordings []report.Recording
	}
	l.must(json.Unmarshal([]byte(out.stdout), &result))
	if s := result.Servers[0]; s.Client != "cursor" || s.Tools != 5 || s.Stage != "tools/call" || !slices.Contains(s.codes(), "stdout-noise") || s.Case.Launch.Dir != "/home/sam/notes" {
		t.Error(out)
	}
	for _, flag := range transcript.Flags() {
		r := result.Recordings[0]
		if r.Profile.Flags[flag] == 0 || !slices.ContainsFunc(r.Flags, func(a transcript.Alert) bool { return a.Flag == flag }) {
			t.Errorf("%s is missing", flag)
		}
	}
}
