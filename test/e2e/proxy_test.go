package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"mcp-doctor/doctor/demo"
	"mcp-doctor/internal/transcript"
)

func TestProxyPassesBytesUnchanged(t *testing.T) {
	t.Parallel()
	random := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	for _, input := range []string{"", "a\r\nb\r\n\xff\xfe\x00\n\n{\"no\":\"newline\"}", string(random), strings.Repeat("x", 20<<20)} {
		l := newLab(t)
		c := l.talk(l.command(proxied("--quiet", "peer=tee")...))
		c.ask("started") // the end of stdin would begin the proxy's wait for a server that a busy machine has yet to run
		go func() {
			_, _ = io.WriteString(c.in, input)
			c.in.Close()
		}()
		if out := c.wait(); out.stdout != input || out.stderr != "started\n"+input || out.status != 0 {
			t.Errorf("%d bytes became %d and %d, exit %d", len(input), len(out.stdout), len(out.stderr), out.status)
		}
	}
}

func TestProxyPassesArgumentsVariablesAndStatus(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	habits := []string{"--live", "--", "two words", "", `q"uote`, "echo", "exit=3"}
	direct := l.command(habits...)
	direct.Path, direct.Args[0] = serverPath, serverPath
	want := l.finish(direct)
	if runtime.GOOS == "windows" { // the order of variables is the system's choice
		want.stderr, _, _ = strings.Cut(want.stderr, "]")
	}
	for _, args := range [][]string{proxied("-q", habits...), append([]string{"proxy", "-q", serverPath}, habits...)} {
		if got := l.talk(l.command(args...)).wait(); got.status != 3 || got.stdout != "" || !strings.HasPrefix(got.stderr, want.stderr) {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}
}

func TestProxyPassesOnTheEndOfStdout(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	c := l.talk(l.command(proxied("", "peer=closes-stdout")...))
	if rest, err := io.ReadAll(c.out); err != nil || len(rest) > 0 {
		t.Fatalf("got %q, %v", rest, err)
	}
	if out := c.leave(); out.status != 0 {
		t.Error(out)
	}
}

func TestProxyWaitsForAReplyThatIsOwed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.holds(l.feed(initializeLine("script")+"\n", proxied("", "delays=initialize:3s")...).stdout, "serverInfo")
}

func TestProxyWaitsForAServerThatStillWrites(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	c := l.talk(l.command(proxied("", "peer=trickles")...))
	_, err := c.out.Peek(1)
	l.must(err)
	if out := c.leave(); len(out.stdout) != 40 || out.status != 0 {
		t.Error(out)
	}
}

func TestProxyEndsTheTreeWhenTheClientGoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		habits []string
		leave  func(*talk)
	}{
		"it ignores the end of stdin": {[]string{"lingers"}, func(c *talk) { c.in.Close() }},
		"it ignores SIGTERM too":      {[]string{"lingers", "ignores-term"}, func(c *talk) { c.in.Close() }},
		"it leaves a child behind":    {nil, func(c *talk) { c.in.Close() }},
		"only stdout is closed": {nil, func(c *talk) {
			c.pipe.Close()
			c.send(listLine)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			file := l.path("pids")
			habits := append(c.habits, "pidfile="+file, "child=ignores-term,pidfile="+file+",sleep=1h")
			client := l.talk(l.command(proxied("", habits...)...))
			pids := l.waitForPids(file, 2)
			c.leave(client)
			l.holds(client.wait().stderr, "profile of")
			l.waitForEnd(pids)
		})
	}
}

func TestAKilledProxyLeavesLogsAndNoServer(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	file := l.path("pids")
	habits := []string{"pidfile=" + file, "ignores=tools/call"}
	if runtime.GOOS != "darwin" { // which cannot tie a child's life to its parent's
		habits = append(habits, "lingers")
	}
	c := l.talk(l.command(proxied("--slow 1h", habits...)...)).greet("test")
	c.send(callLine(3, "add_note"))
	l.waitForLog("tools/call add_note")
	l.expect(0, []string{"analyze"}, "the proxy is still running", "flags      none")
	l.must(c.command.Process.Kill())
	pids := l.waitForPids(file, 1)
	c.wait()
	l.waitForEnd(pids)
	l.expect(0, []string{"analyze"}, "2 tools", "the proxy was killed", "1 UNANSWERED")
}

func TestProxyFlagsAndProfile(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("MCP_DOCTOR_SLOW_MS=300")
	var input, direct bytes.Buffer
	for _, line := range demo.TroubledRun() {
		input.WriteString(line.Text + "\n")
	}
	out := l.feed(input.String(), "proxy", "--live", "--output", "profile.json", "--", doctorPath, "demo-traffic")
	if demo.ServeTroubled(&input, &direct); out.stdout != direct.String() {
		t.Errorf("stdout differs: %v", out)
	}
	_, log, jsonl := l.newest()
	flags := []string{"ERROR share_note", "SILENT-FAIL sync_notes", "SLOW export_notes", "RETRY-STORM sync_notes", "UNANSWERED watch_notes", "NOISE stdout"}
	l.holds(log, flags...)
	l.holds(out.stderr, flags...)
	l.holds(out.stderr, "10 from the client, 8 from the server", "3 lifecycle, 2 discovery, 13 tool call", "p95")
	l.holds(jsonl, `"flag":"RETRY-STORM","subject":"sync_notes"`)
	var profile transcript.Profile
	l.must(json.Unmarshal([]byte(l.read("profile.json")), &profile))
	if first := profile.Tools[0]; profile.Overall.Calls != 7 || profile.Overall.Errors != 4 || first.Name != "sync_notes" || first.Errors != 3 {
		t.Errorf("got %+v", profile)
	}
}

func TestDemoProxyRaisesEveryFlag(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	out := l.expect(0, []string{"demo"})
	for _, flag := range transcript.Flags() {
		l.holds(out.stdout, string(flag))
	}
}

func TestProxyFindsIsErrorBehindALargeResult(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	reply := `{"result":{"content":"` + strings.Repeat("word ", 300000) + `the end","isError":true},"id":1,"jsonrpc":"2.0"}`
	// The server repeats what it is sent, so the client's "reply" comes back as the server's.
	for flags, whole := range map[string]bool{"": false, "--max-body all": true} {
		c := l.talk(l.command(proxied(flags, "peer=cat")...))
		c.ask(callLine(1, "big"))
		go func() { _, _ = io.WriteString(c.in, reply+"\n") }()
		c.hear()
		c.leave()
		_, log, jsonl := l.newest()
		if !strings.Contains(log, "SILENT-FAIL big") || strings.Contains(log, "the end") != whole || strings.Contains(jsonl, "the end") != whole || !whole && len(jsonl) > 100<<10 {
			t.Errorf("%q: %d bytes: %.3000s", flags, len(jsonl), log)
		}
	}
}

func TestProxyLogsEveryMessageOfABurst(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	var input strings.Builder
	for id := range 3000 {
		input.WriteString(callLine(id, "add_note") + "\n")
	}
	l.feed(input.String(), proxied("--slow 1h", "result=tools/call:{}")...)
	_, log, jsonl := l.newest()
	if readable, saved := strings.Count(log, `{"jsonrpc"`), strings.Count(jsonl, `"type":"message"`); readable != 6000 || saved != 6000 {
		t.Errorf("%d and %d messages", readable, saved)
	}
	if _, flag, raised := strings.Cut(log, "  !! "); raised {
		t.Errorf("a false alarm: %.300s", flag)
	}
}

func TestProxyLogsTheLaunchWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	key, argument := "sk"+"-"+strings.Repeat("Tq7", 12), "hunter"+"2-and-more"
	l.setenv("NOTES_KEY="+key, "COLOUR=green")
	out := l.feed(initializeLine("test")+"\n", proxied("--live", "--password", argument, "echo", "refuses=initialize:bad key "+key)...)
	path, log, _ := l.newest()
	l.holds(log, "resolves  "+serverPath, "folder    "+l.work, "COLOUR=green", "NOTES_KEY=[masked:NOTES_KEY]", "stderr    settings:")
	l.holds(l.read(readableLog(path)), fmt.Sprintf("\nparent    %d ", os.Getpid()))
	l.holds(out.stdout+out.stderr, key, argument) // what the server itself writes is not ours to change
	ours := l.read(path) + l.read(readableLog(path)) + l.run("analyze", "-v").stdout + l.run("analyze", "--json").stdout
	for line := range strings.Lines(out.stderr) {
		if strings.HasPrefix(line, "mcp-doctor: ") {
			ours += line
		}
	}
	if strings.Contains(ours, key) || strings.Contains(ours, argument) {
		t.Errorf("a secret is in:\n%s", ours)
	}
	for _, name := range []string{path, readableLog(path)} {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestProxyGoesOnWithoutItsLog(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("file", "")
	out := l.talk(l.command(proxied("--log-dir file/logs")...)).greet("test").leave()
	if out.status != 0 || strings.Count(out.stderr, "cannot write the log") != 1 || !strings.Contains(out.stderr, "3 from the client") {
		t.Error(out)
	}
}

func TestProxyIsNotHeldUpByUnreadStderr(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	unread, stderr, err := os.Pipe()
	l.must(err)
	defer unread.Close()
	defer stderr.Close()
	command := l.command(proxied("--live")...)
	command.Stderr = stderr
	c := l.talk(command)
	for id := range 1000 {
		c.ask(callLine(id, "add_note"))
	}
	if out := c.leave(); out.status != 0 {
		t.Error(out)
	}
}

func TestProxyDiagnosesACommandThatCannotStart(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	out := l.feed(initializeLine("Zed")+"\n", "proxy", "--", "no-such-server")
	if out.status != 127 || out.stdout != "" || !strings.Contains(out.stderr, "[command-not-found]") {
		t.Error(out)
	}
	l.expect(1, []string{"analyze"}, "command-not-found", "The server failed.")
}

func TestProxyRefusesBadInput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	for flags, want := range map[string]string{"--slow soon": "give a time", "--max-body 1x": "give a size", "--live --quiet": "not both", "--loud": "unknown flag"} {
		if out := l.expect(2, proxied(flags), want); out.stdout != "" {
			t.Error(out)
		}
	}
	l.expect(2, []string{"proxy"}, "give the server's command")
	l.write("mcp.json", "{}")
	l.setenv("MCP_DOCTOR_SLOW_MS=soon")
	out := l.talk(l.command(proxied("--output mcp.json")...)).greet("test").leave()
	if l.holds(out.stderr, "MCP_DOCTOR_SLOW_MS is ignored", "not an earlier profile"); out.status != 0 || l.read("mcp.json") != "{}" {
		t.Errorf("it failed, or the file was overwritten: %v", out)
	}
}
