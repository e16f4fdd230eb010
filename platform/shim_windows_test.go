package platform

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcp-doctor/internal/evidence"
)

// shimLaunch runs the helper through a batch file named like npm's, in a folder on the launch's PATH.
func shimLaunch(t *testing.T, folder string, args ...string) evidence.Launch {
	folder = filepath.Join(t.TempDir(), folder)
	write(t, filepath.Join(folder, "npx"), "#!/usr/bin/env bash\n", 0o755)
	write(t, filepath.Join(folder, "npx.cmd"), "@ECHO OFF\r\n\"%HELPER%\" %*\r\n", 0o755)
	launch := helperLaunch(t, args...)
	launch.Env = append(launch.Env, "Path="+folder, "HELPER="+launch.Argv[0])
	launch.Argv[0] = "npx"
	return launch
}

func TestArgumentsSurviveAShim(t *testing.T) {
	for _, folder := range []string{"bin", "Program Files (x86)", "R&D é", `node_modules\.bin`, "50%", "%USERNAME%"} {
		t.Run(folder, func(t *testing.T) {
			launch := shimLaunch(t, folder, append([]string{"args"}, awkward...)...)
			wantSame(t, hear[[]string](t, start(t, launch)), awkward)
		})
	}
}

func TestABareCmdActsOnArgumentsWithoutASpace(t *testing.T) {
	launch := helperLaunch(t, "args", "mcp <2", "%AREA%", "a^b")
	launch.Env, launch.Spawn = append(launch.Env, "AREA=north"), evidence.SpawnCmd
	wantSame(t, hear[[]string](t, start(t, launch)), []string{"mcp <2", "north", "ab"})
}

func TestDirectSpawnCannotStartAShim(t *testing.T) {
	launch := shimLaunch(t, "bin", "args", "x")
	launch.Spawn = evidence.SpawnDirect
	for command, want := range map[string]error{"npx": syscall.ENOENT, "npx.cmd": syscall.EINVAL} {
		launch.Argv[0] = command
		if _, err := Start(launch); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", command, err, want)
		}
	}
	launch.Argv = []string{diskFrom("", nil).Shell, "/c", "npx", "args", "x"}
	wantSame(t, hear[[]string](t, start(t, launch)), []string{"x"})
}

func TestCmdReportsAMissingCommandItself(t *testing.T) {
	launch := helperLaunch(t)
	launch.Argv, launch.Spawn = []string{"no-command"}, evidence.SpawnCmd
	child := start(t, launch)
	if stderr := must(io.ReadAll(child.Stderr)); len(stderr) == 0 || ended(t, child).Code == 0 {
		t.Errorf("exit %v, stderr %q", ended(t, child), stderr)
	}
}

func TestShebangNamesTheInterpreter(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "runner.cmd"), "@ECHO OFF\r\n\"%HELPER%\" args %*\r\n", 0o755)
	script := write(t, filepath.Join(dir, "server.js"), "#!/usr/bin/env runner\r\n", 0o644)
	launch := shimLaunch(t, "bin")
	launch.Argv, launch.Dir = []string{"./server.js", "a b"}, dir
	wantSame(t, hear[[]string](t, start(t, launch)), []string{script, "a b"})
}

func TestShimPassesOnTheExitCode(t *testing.T) {
	wantSame(t, ended(t, start(t, shimLaunch(t, "bin", "exit", "300"))), evidence.Exit{Code: 300})
}

func TestParentsShowTheShim(t *testing.T) {
	chain := hear[[]evidence.Process](t, start(t, shimLaunch(t, "bin", "parents")))
	if len(chain) < 2 || !strings.EqualFold(chain[0].Name, "cmd.exe") || !strings.Contains(chain[0].Command, "npx.cmd") || chain[1].PID != os.Getpid() {
		t.Errorf("chain: %+v", chain)
	}
}

func TestLookPath(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	shim := write(t, root+`\a b\tool.cmd`, "", 0o644)
	program := write(t, root+`\c\tool.exe`, "", 0o644)
	write(t, root+`\a b\tool`, "", 0o644)
	path := `pAtH="` + root + `\a b";` + root + `\c\`
	for _, c := range []struct {
		command   string
		env       []string
		dir, want string
		err       error
	}{
		{"tool", []string{path}, "", shim, nil},
		{"tool", []string{path, "PathExt=.EXE"}, "", program, nil},
		{"tool", []string{path}, "c", program, nil},
		{"../c/tool", []string{"PATH="}, "a b", program, nil},
		{program[len(filepath.VolumeName(program)):], []string{"PATH="}, root, program, nil},
		{"tool", []string{"PATH="}, "", "", fs.ErrNotExist},
		{`.\c`, []string{path}, "", root + `\c`, fs.ErrPermission},
	} {
		if got, err := LookPath(c.command, c.env, c.dir); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestNodeAgrees(t *testing.T) {
	node, err := exec.LookPath("node.exe")
	if err != nil {
		t.Skip("Node is not installed")
	}
	const script = `const run = name => require("child_process").spawnSync(name).error.code
console.log(JSON.stringify([run("npx"), run("npx.cmd"), ...process.argv.slice(3)]))`
	launch := shimLaunch(t, "Program Files", append([]string{write(t, filepath.Join(t.TempDir(), "s.js"), script, 0o644), "-"}, awkward...)...)
	launch.Env = append(launch.Env, "HELPER="+node)
	wantSame(t, hear[[]string](t, start(t, launch)), append([]string{"ENOENT", "EINVAL"}, awkward...))
}
