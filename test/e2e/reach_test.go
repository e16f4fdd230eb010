package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// beyondTheEntry are failures whose cure would mark ~/ran, and needs a yes.
var beyondTheEntry = map[string]struct {
	build func(*lab) string
	names string
}{
	"another file": {names: "stock-may.db", build: func(l *lab) string {
		l.write("~/data/stock-may.db", "")
		server := l.shellServer(`[ -e "$1" ] || { echo "Error: ENOENT: no such file or directory, open '$1'" >&2; exit 1; }; touch ~/ran`)
		server.Args = []string{l.path("~/data/stock-mar.db")}
		return l.config("mcp.json", map[string]entry{"notes": server})
	}},
	"fewer options": {names: "remove --no-writes", build: func(l *lab) string {
		server := l.shellServer(`[ -z "$1" ] || { echo "error: unknown option '$1'" >&2; exit 1; }; touch ~/ran`)
		server.Args = []string{"--no-writes"}
		return l.config("mcp.json", map[string]entry{"notes": server})
	}},
	"the terminal's project": {names: "bin/serve", build: func(l *lab) string {
		l.unixOnly()
		l.write(".git/HEAD", "")
		l.write("bin/serve", "#!/bin/sh\ntouch ~/ran\nexec "+serverPath)
		return l.config("~/desktop/claude_desktop_config.json", map[string]entry{"notes": commandEntry("./bin/serve")})
	}},
}

func (l *lab) exists(name string) bool {
	_, err := os.Lstat(l.path(name))
	return err == nil
}

func TestATrialBeyondTheEntryIsOnlySuggested(t *testing.T) {
	t.Parallel()
	for name, test := range beyondTheEntry {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			config := test.build(l)
			original := l.read(config)
			l.expect(1, []string{config, "--fix", "--yes"}, "suggested", test.names)
			if l.exists("~/ran") || l.read(config) != original {
				t.Error("it was tried or written")
			}
		})
	}
}

func TestAnotherPythonLeavesTheProjectsEnvironmentAlone(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.linuxOnly()
	l.need("uv", "python3")
	l.write("~/.config/uv/uv.toml", "offline = true\npython-downloads = \"never\"\n")
	l.write("~/newer/python", l.read("/usr/bin/python3"))
	l.must(os.Chmod(l.path("~/newer/python"), 0o755))
	l.write("~/newer/bin/python3", "#!/bin/sh\n[ \"$1\" = --version ] && exec echo Python 3.98.0\nexec "+l.path("~/newer/python")+" \"$@\"\n")
	l.setenv("PATH=" + l.env.Get("PATH") + ":" + l.path("~/newer/bin"))
	l.write("~/maps/pyproject.toml", "[project]\nname = \"maps\"\nversion = \"1\"\nrequires-python = \">=3.8\"\n")
	l.write("~/maps/server.py", pythonServer(`"newer" in sys._base_executable or sys.exit("RuntimeError: Python 3.98 or later is required")`, true))
	create := exec.Command(l.path("~/tools/bin/uv"), "venv", "--quiet", "--python", "/usr/bin/python3")
	create.Env, create.Dir = l.env.Vars, l.path("~/maps")
	l.must(create.Run())
	l.write("~/maps/.venv/mine", "")
	config := l.config("mcp.json", map[string]entry{"maps": commandEntry("uv", "--directory", l.path("~/maps"), "run", "server.py")})
	l.expect(0, []string{config, "--fix", "--yes"}, "--isolated")
	if !l.exists("~/maps/.venv/mine") {
		t.Error("the project's environment was replaced")
	}
}

func TestARefusedPasswordIsSentOnce(t *testing.T) {
	t.Parallel()
	// Clients that pass on other secrets of their own may log in differently.
	for client, most := range map[string]int{"claude-desktop": 1, "all": 2} {
		l := newLab(t)
		l.setenv("NOTES_AREA=north", "NOTES_REGION=eu")
		server := l.shellServer(`echo 'error: password authentication failed for user "ann"' >&2; exit 1`)
		server.Env = map[string]string{"PGPASSWORD": "Fern7gully"}
		l.expect(1, []string{l.config("mcp.json", map[string]entry{"notes": server}), "--client", client}, "credentials-rejected")
		if l.launches() > most {
			t.Errorf("%s: %d launches", client, l.launches())
		}
	}
}

func TestOnlyItsOwnFlagRepeatsACall(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	args := []string{l.config("claude_desktop_config.json", map[string]entry{"notes": offPath(l)}), "--call", "add", "--fix", "--yes"}
	l.expect(1, args, "--repeat-calls")
	if l.calls() != 1 {
		t.Errorf("%d calls", l.calls())
	}
	l.expect(0, append(args, "--repeat-calls"))
	l.expect(2, append(args, "--call", "find"), "only once")
}

func TestAReplayGoesOnlyWhereItBelongs(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	recording := l.recordCalls("notes", "needs:milk", "", `add {"text":"tea"}`)
	l.config("~/.cursor/mcp.json", map[string]entry{"live": tools("works"), "notes": tools("works")})
	l.expect(2, []string{"--replay", recording, "--yes"}, "--server NAME")
	if l.calls() != 0 {
		t.Error("a call went to a server that nobody named")
	}
	l.expect(0, []string{"--replay", recording, "--yes", "--server", "live"}, "They go to live")
}

func TestAReplayLeavesOutWhatHasSinceSucceeded(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	recording := l.recordCalls("notes", "fails-from:0:1", "", `add {"text":"tea","key":"a"}`, `add {"key":"a", "text":"tea"}`)
	l.expect(2, []string{"--replay", recording, "--yes", "--", serverPath, "tools=works"}, "it has since succeeded")
	if l.calls() != 0 {
		t.Error("it was sent again")
	}
}

func TestAToolIsJudgedByItsLastCalls(t *testing.T) {
	t.Parallel()
	for failing, want := range map[string]string{"3:9": "failed tools/call credentials-rejected", "0:6": "ok ready"} {
		l := newLab(t)
		l.expectVerdict(want, "analyze", l.recordCalls("notes", "fails-from:"+failing, "", strings.Split(strings.Repeat("find {},", 8)+"find {}", ",")...))
	}
}

func TestASandboxIsNotTheServersFault(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("CODEX_SANDBOX_NETWORK_DISABLED=1")
	l.expect(0, []string{"--", serverPath})
	l.expect(2, []string{"--", serverPath, "stderr=Error: connect EPERM 10.0.0.7:5432", "exit=1"}, "Codex's sandbox", "[sandboxed]")
	l.expect(1, []string{"--", "no-such-program"}, "command-not-found")
}

func TestAServerThatRecoversIsWaitedFor(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.hurry()
	habits := strings.Split(strings.Repeat("stderr=Error: connect ECONNREFUSED 127.0.0.1:5432,sleep=1s,", 5), ",")
	out := l.expect(0, append([]string{"--", serverPath}, habits[:10]...), "2 tools")
	l.holds(out.stderr, "likely cause: the server cannot reach 127.0.0.1:5432")
}

func TestOnlyAnEssentialVariableIsAWarning(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"MAPS_TOKEN is required for private layers": "ok ready", "MAPS_TOKEN not set, MAPS_API_KEY set": "ok ready",
		"MAPS_TOKEN is required to use this server": "warning ready env-missing", "MAPS_TOKEN is not set": "warning ready env-missing",
	} {
		newLab(t).expectVerdict(want, "--env", "MAPS_API_KEY=k", "--", serverPath, "stderr="+line)
	}
}

func TestOrdinaryVariablesStayOutOfJSONAndRecordings(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("OFFICE_DOOR=swordfish")
	_, out := l.diagnose("--client", "claude-code", "--", serverPath)
	recording := l.read(l.recordCalls("notes", "works", ""))
	for _, text := range []string{out.stdout, recording} {
		l.holds(text, "OFFICE_DOOR=[not-shown]", "LANG=C.UTF-8")
	}
}

func TestALongLogIsReadAtItsEndAndSaysSo(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	line := func(level, text string) string {
		return fmt.Sprintf("2026-03-02T10:00:00.000Z [notes] [%s] %s\n", level, text)
	}
	start := line("info", "Initializing server...") + line("info", "Server started and connected successfully") +
		line("info", `Message from client: {"method":"initialize","params":{},"jsonrpc":"2.0","id":0}`)
	healthy := start + line("info", `Message from server: {"jsonrpc":"2.0","id":0,"result":{"capabilities":{}}}`)
	log := l.write("mcp-server-notes.log", strings.Repeat(healthy, 20_000)+start+"Error: Cannot find module 'left-pad'\n"+line("info", "Server transport closed")+line("error", "Server disconnected."))
	l.expect(1, []string{"analyze", log}, "left-pad", "not read", "its end was read")
}
