package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// terminal gives the two ends of a pseudo-terminal.
func (l *lab) terminal() (user, program *os.File) {
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	l.must(err)
	l.must(unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(user.Fd()), unix.TIOCGPTN)
	l.must(err)
	program, err = os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	l.must(err)
	l.Cleanup(func() { user.Close() })
	return user, program
}

// converse runs the product on a terminal, and has answer reply to the text before each question.
func (l *lab) converse(answer func(question string) string, args ...string) (screen string) {
	user, program := l.terminal()
	doctor := l.command(args...)
	doctor.Stdin, doctor.Stdout, doctor.Stderr = program, program, program
	l.must(doctor.Start())
	program.Close()
	for text, asked := bufio.NewReader(user), 0; ; {
		part, err := text.ReadString(']')
		screen += part
		if err != nil {
			_ = doctor.Wait()
			return screen
		} else if strings.HasSuffix(screen, "[y/N]") {
			_, _ = user.WriteString(answer(screen[asked:]) + "\n")
			asked = len(screen)
		}
	}
}

// This test runs alone, because every other would see its Claude Desktop.
func TestAClientThatOverwritesItsConfigIsQuitFirst(t *testing.T) {
	l := newLab(t)
	app := exec.Command(serverPath, "sleep=1h")
	app.Args[0], app.Env = "/Applications/Claude.app/Contents/MacOS/Claude", l.env.Vars
	l.must(app.Start())
	quit := func() { _ = app.Process.Kill(); _ = app.Wait() }
	t.Cleanup(quit)
	config := l.config("claude_desktop_config.json", map[string]entry{"atlas": commandEntry(" " + serverPath)})
	original := l.read(config)

	l.expect(0, []string{config, "--fix", "--yes"}, "Claude Desktop is running")
	l.expect(0, []string{"undo"}, "Claude Desktop is running")
	screen := l.converse(func(question string) string {
		if strings.Contains(question, "still running") {
			return "n"
		}
		return "y"
	}, config, "--fix")
	if l.read(config) != original {
		t.Fatalf("written under a running client:\n%s", screen)
	}
	screen = l.converse(func(question string) string {
		if strings.Contains(question, "Quit it") {
			quit()
			l.write(config, l.relaid(original))
		}
		return "y"
	}, config, "--fix")
	if got := l.read(config); !strings.Contains(got, `"starts": 6`) || !strings.Contains(got, quoted(serverPath)) {
		t.Errorf("left\n%s\nafter\n%s", got, screen)
	}
}
