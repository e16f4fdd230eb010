package e2e

import (
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestVerdictsShowAsTheyAreKnownAndSurviveCtrlC(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"TERM=xterm", "NO_COLOR=1"} {
		l := newLab(t)
		l.setenv(variable)
		config := l.config("mcp.json", map[string]entry{"quick": fake(), "stuck": fake("sleep=1h"),
			"broken": fake("stderr=Error: Cannot find module 'left-pad'", "exit=1")})
		user, program := l.terminal()
		doctor := l.command(config)
		doctor.Stdout, doctor.Stderr = program, program
		l.must(doctor.Start())
		program.Close()
		live := ""
		for chunk := make([]byte, 4096); !strings.Contains(live, "quick   2 tools") || !strings.Contains(live, "the server needs left-pad"); {
			n, err := user.Read(chunk)
			if live += string(chunk[:n]); err != nil {
				t.Fatalf("%s: the check ended first:\n%s", variable, live)
			}
		}
		l.must(doctor.Process.Signal(os.Interrupt))
		rest, _ := io.ReadAll(user) // it ends in an error once the program has gone
		_ = doctor.Wait()
		l.holds(string(rest), "2 tools in", "[module-missing]", "had not answered yet", "was interrupted")
		if status := doctor.ProcessState.ExitCode(); status != 130 {
			t.Errorf("%s: exit %d", variable, status)
		}
	}
}

func TestScreensFitEightyColumns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.setenv("NO_COLOR=1")
	config := l.config("mcp.json", map[string]entry{"healthy": fake(), "a-server-whose-name-is-much-longer-than-most": commandEntry(" " + serverPath)})
	screens := map[string]string{}
	for name, args := range map[string][]string{"no config": {"--trust-project"}, "help": {"--help"}, "proxy": {"proxy", "--help"},
		"explain": {"explain"}, "fix": {config, "--fix", "--yes"}} {
		screens[name] = l.converse(nil, args...)
		for line := range strings.Lines(screens[name]) {
			isWhole := strings.Contains(line, serverPath) || strings.HasPrefix(line, "  mcp-doctor")
			if utf8.RuneCountInString(strings.TrimRight(line, "\r\n")) > 80 && !isWhole {
				t.Errorf("%s: %s", name, line)
			}
		}
	}
	if strings.Count(screens["no config"], "\n") > 10 {
		t.Error(screens["no config"])
	}
	l.expect(2, []string{"--verbose"}, "settings.json")
	if _, after, _ := strings.Cut(screens["fix"], "After the repair"); strings.Contains(after, "healthy") || !strings.Contains(after, "much-longer") {
		t.Error(screens["fix"])
	}
}
