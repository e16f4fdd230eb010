package e2e

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// behindShell has a real shell run a line in which "$@" is the product with these arguments.
func (l *lab) behindShell(shell, line string, args ...string) *exec.Cmd {
	l.Helper()
	l.need(shell)
	command := l.command(args...)
	command.Path, command.Args = "/usr/bin/env", append([]string{"env", shell, "-c", line, shell}, command.Args...)
	return command
}

// sleeper is a shell command that notes its pid in a file and stays. The test ends it.
func (l *lab) sleeper(file string) string {
	l.Cleanup(func() {
		noted, _ := os.ReadFile(l.path(file))
		for field := range strings.FieldsSeq(string(noted)) {
			pid, _ := strconv.Atoi(field)
			if process, err := os.FindProcess(pid); err == nil && isRunning(int32(pid)) {
				_ = process.Kill()
			}
		}
	})
	return `sh -c 'echo $$ >>` + file + `; exec sleep 600' </dev/null >/dev/null 2>&1`
}

// awaitLines is a shell command that waits until a file has so many lines.
func awaitLines(file string, count int) string {
	return `until [ "$(cat ` + file + ` 2>/dev/null | wc -l)" -ge ` + strconv.Itoa(count) + ` ]; do sleep 0.05; done`
}

// serverCommands are those that start a server, with what each says of its orphans.
var serverCommands = map[string]struct {
	args       []string
	orphanText string
}{
	"check": {[]string{"--"}, "leaves-orphans"},
	"proxy": {[]string{"proxy", "--"}, "is left running"},
}

func TestAProcessSubstitutionGetsAllTheOutput(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{"2 tools": {"--", serverPath}, "serverInfo": proxied("--quiet")} {
		l := newLab(t)
		l.unixOnly()
		command := l.behindShell("bash", `exec "$@" > >(tee log; echo tee has ended by itself)`, args...)
		command.Stdin = strings.NewReader(initializeLine("test") + "\n")
		out := l.finish(command)
		if out.status != 0 {
			t.Error(out)
		}
		l.holds(out.stdout, want, "tee has ended by itself")
		l.holds(l.read("log"), want)
	}
}

func TestOnlyWhatAServerStartedIsEnded(t *testing.T) {
	t.Parallel()
	for name, product := range serverCommands {
		for _, shell := range []string{"sh", "bash"} {
			for kind, serverLeavesDaemon := range map[string]bool{"tidy server": false, "server that leaves a daemon": true} {
				t.Run(name+" from "+shell+", "+kind, func(t *testing.T) {
					t.Parallel()
					l := newLab(t)
					l.linuxOnly()
					l.need("setsid")
					// The shell's second job waits for the server. It then starts a child, an orphan and a daemon.
					bystander := l.sleeper("bystanders")
					jobs := bystander + " &\n{ " + awaitLines("started", 1) + "; (" + bystander + " &); (setsid " + bystander + " &); " +
						bystander + " & wait; } </dev/null >/dev/null 2>&1 &\n"
					server := "echo >>started; " + awaitLines("bystanders", 4) + "\n"
					if serverLeavesDaemon {
						server += "(env -i PATH=$PATH setsid " + l.sleeper("daemon") + " &); " + awaitLines("daemon", 1) + "\n"
					}
					script := l.write("server", "#!/bin/sh\n"+server+"exec "+serverPath+"\n")

					command := l.behindShell(shell, jobs+`exec "$@"`, append(product.args, script)...)
					command.Stdin = strings.NewReader(initializeLine("test") + "\n")
					out := l.finish(command)
					said := out.stdout
					if name == "proxy" {
						_, said, _ = l.newest()
					}
					if out.status != 0 || strings.Contains(said, product.orphanText) != serverLeavesDaemon {
						t.Errorf("%v\n%s", out, said)
					}
					for _, pid := range l.pidsIn(l.path("bystanders"), 4) {
						if !isRunning(pid) {
							t.Errorf("process %d was ended, though the shell started it", pid)
						}
					}
					if serverLeavesDaemon && name != "proxy" {
						l.expectEnded(l.pidsIn(l.path("daemon"), 1))
					} else if serverLeavesDaemon && !isRunning(l.pidsIn(l.path("daemon"), 1)[0]) {
						t.Error("the proxy ended the daemon")
					}
				})
			}
		}
	}
}
