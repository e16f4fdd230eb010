package e2e

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// answerOnce runs the product on a terminal, and types one line when the screen ends in a prompt.
func (l *lab) answerOnce(prompt, line string, hidden bool, args ...string) (screen string) {
	user, program := l.terminal()
	doctor := l.command(args...)
	doctor.Stdin, doctor.Stdout, doctor.Stderr = program, program, program
	l.must(doctor.Start())
	program.Close()
	text := bufio.NewReader(user)
	for err := error(nil); err == nil && !strings.HasSuffix(screen, prompt); {
		var part string
		part, err = text.ReadString(prompt[len(prompt)-1])
		screen += part
	}
	for state, err := unix.IoctlGetTermios(int(user.Fd()), unix.TCGETS); hidden && err == nil && state.Lflag&unix.ECHO != 0 && strings.HasSuffix(screen, prompt); {
		time.Sleep(5 * time.Millisecond)
		state, err = unix.IoctlGetTermios(int(user.Fd()), unix.TCGETS)
	}
	_, _ = user.WriteString(line + "\n")
	rest, _ := io.ReadAll(text)
	_ = doctor.Wait()
	return screen + string(rest)
}

func TestNewSecretIsTypedAtAHiddenPrompt(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config, _ := l.cursorServer(fake("echo", "needs-env=NOTES_MAGIC"))
	screen := l.answerOnce("shown):", madeUpSecret, true, "try", "notes", "--set", "env.NOTES_MAGIC", "--fix", "--yes")
	if strings.Contains(screen, madeUpSecret) || !strings.Contains(l.read(config), madeUpSecret) {
		t.Error(screen)
	}
}

func TestOneAnswerAppliesAllRepairs(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("~/.cursor/mcp.json", map[string]entry{"one": commandEntry(" " + serverPath), "two": commandEntry(serverPath + " ")})
	screen := l.answerOnce("[y/N/all]", "all", false, "--fix")
	if strings.Count(l.read(config), quoted(serverPath)) != 2 || !strings.Contains(screen, "config of Cursor?") {
		t.Error(screen)
	}
}
