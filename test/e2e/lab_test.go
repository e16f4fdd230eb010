// Package e2e tries the built binary on real processes, each in a scratch home.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
)

// doctorPath is the product, built for these tests. serverPath is the test binary, which doubles as a server.
var doctorPath, serverPath string

const (
	testsPerCore  = 8
	hasteVariable = "MCP_DOCTOR_TEST_HASTE"
)

// npmSlots bound the commands that run npm at one time. Each launch of it computes for about a second.
var npmSlots = make(chan struct{}, runtime.GOMAXPROCS(0))

func TestMain(m *testing.M) {
	if !strings.HasSuffix(launchers.Program(os.Args[0]), ".test") {
		fakeServer(os.Args[1:])
		return
	}
	bin, err := os.MkdirTemp("", "mcp-doctor-bin-")
	if err == nil {
		doctorPath, serverPath = filepath.Join(bin, exe("mcp-doctor")), filepath.Join(bin, exe("fake-server"))
		err = errors.Join(buildDoctor(), copySelf(serverPath))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Most tests wait far longer than they compute. -parallel on the command line still wins, since it is read later.
	_ = flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0)))
	status := m.Run()
	os.RemoveAll(bin)
	os.Exit(status)
}

func exe(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

func copySelf(to string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return copyProgram(self, to)
}

// buildDoctor takes a ready binary where there is no Go, as under Wine. It has the race detector if the tests do.
func buildDoctor() error {
	if built := os.Getenv("MCP_DOCTOR_TEST_BINARY"); built != "" {
		return copyProgram(built, doctorPath)
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-X main.hasteVariable="+hasteVariable, "-o", doctorPath, "../../cmd/mcp-doctor")
	build.Stderr = os.Stderr
	return build.Run()
}

// noteSources makes go test run again when the product has changed, since it remembers the files that a test looks at.
var noteSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		_, err = os.Stat(path)
		return err
	})
})

func copyProgram(from, to string) error {
	syscall.ForkLock.RLock() // see lab.write
	defer syscall.ForkLock.RUnlock()
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o755)
}

// lab is a scratch machine: a home folder, a project in it, and an explicit environment.
type lab struct {
	testing.TB
	home, work string
	// bin is on the terminal's PATH, and not on a desktop app's.
	bin string
	env environ.Env
	// runsNpm makes each command wait for one of npmSlots.
	runsNpm bool
}

func newLab(t testing.TB) *lab {
	t.Helper()
	noteSources()
	// t.TempDir would fail the test when Windows still holds a program that has just ended.
	root, err := os.MkdirTemp("", "lab-")
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(root) })
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	l := &lab{TB: t, home: filepath.Join(root, "sam"), env: environ.Env{OS: runtime.GOOS}}
	l.work, l.bin = filepath.Join(l.home, "project"), filepath.Join(l.home, "tools", "bin")
	temp := filepath.Join(root, "tmp")
	for _, folder := range []string{l.work, l.bin, temp} {
		l.must(os.MkdirAll(folder, 0o755))
	}
	// The race detector sleeps for a second at exit unless it is told not to.
	l.setenv("HOME="+l.home, "USER=sam", "LANG=C.UTF-8", "TMPDIR="+temp, "GORACE=atexit_sleep_ms=0", "PATH="+l.bin+":/usr/bin:/bin")
	if runtime.GOOS == "windows" {
		system := os.Getenv("SystemRoot")
		l.setenv("USERPROFILE="+l.home, "USERNAME=sam", "TEMP="+temp, "TMP="+temp, "SystemRoot="+system, "PATH="+l.bin+";"+filepath.Join(system, "System32"),
			"APPDATA="+filepath.Join(l.home, "AppData", "Roaming"), "LOCALAPPDATA="+filepath.Join(l.home, "AppData", "Local"))
	}
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) setenv(pairs ...string) { l.env = l.env.With(pairs...) }

// hurry cuts the doctor's long waits for a server that does nothing to a quarter.
func (l *lab) hurry() { l.setenv(hasteVariable + "=4") }

// path places a name in the project, or with ~/ in the home folder.
func (l *lab) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(l.home, rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.work, name)
}

// write makes a file, runnable if it starts with #!, and returns its path.
func (l *lab) write(name, content string) string {
	l.Helper()
	path, mode := l.path(name), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	l.must(os.MkdirAll(filepath.Dir(path), 0o755))
	// A fork by a parallel test while the file is open for writing would make it "busy" to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	l.must(os.WriteFile(path, []byte(content), mode))
	return path
}

func (l *lab) read(name string) string {
	l.Helper()
	data, err := os.ReadFile(l.path(name))
	l.must(err)
	return string(data)
}

// need puts real programs on the lab's PATH, or skips the test. Where MCP_DOCTOR_TEST_ALL is set, it fails instead.
func (l *lab) need(programs ...string) {
	l.Helper()
	for _, program := range programs {
		l.runsNpm = l.runsNpm || program == "npx" || program == "npm"
		if _, err := platform.LookPath(program, l.env.Vars, l.work); err == nil {
			continue
		}
		path, err := exec.LookPath(program)
		switch {
		case err != nil && os.Getenv("MCP_DOCTOR_TEST_ALL") != "":
			l.Fatalf("needs %s", program)
		case err != nil:
			l.Skipf("needs %s", program)
		case runtime.GOOS == "windows":
			l.setenv("PATH=" + l.env.Get("PATH") + ";" + filepath.Dir(path))
		default:
			l.must(os.Symlink(path, filepath.Join(l.bin, program)))
		}
	}
}

func (l *lab) unixOnly() {
	l.Helper()
	if runtime.GOOS == "windows" {
		l.Skip("needs #! lines, permissions or signals")
	}
}

// entry is one server of a config.
type entry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Timeout int               `json:"timeout,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

func commandEntry(words ...string) entry { return entry{Command: words[0], Args: words[1:]} }

// fake is a server that needs only Go. See fakeServer for its habits.
func fake(habits ...string) entry { return entry{Command: serverPath, Args: habits} }

// config writes a file with these servers and returns its path.
func (l *lab) config(name string, servers map[string]entry) string {
	l.Helper()
	data, err := json.MarshalIndent(map[string]map[string]entry{"mcpServers": servers}, "", "  ")
	l.must(err)
	return l.write(name, string(data)+"\n")
}

type output struct {
	stdout, stderr string
	status         int
}

func (o output) String() string {
	return fmt.Sprintf("exit %d\n%s%s", o.status, o.stdout[:min(len(o.stdout), 6000)], o.stderr)
}

// command prepares the product to run in the lab.
func (l *lab) command(args ...string) *exec.Cmd {
	command := exec.Command(doctorPath, args...)
	command.Env, command.Dir, command.WaitDelay = l.env.Vars, l.work, 5*time.Second
	return command
}

func (l *lab) run(args ...string) output {
	l.Helper()
	return l.finish(l.command(args...))
}

func (l *lab) finish(command *exec.Cmd) output {
	l.Helper()
	if l.runsNpm {
		npmSlots <- struct{}{}
		defer func() { <-npmSlots }()
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		l.Fatal(err)
	}
	return output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// expect runs the product, and checks its exit status and that its output holds each text.
func (l *lab) expect(status int, args []string, texts ...string) output {
	l.Helper()
	out := l.run(args...)
	if out.status != status {
		l.Fatalf("%v: want exit %d, got %v", args, status, out)
	}
	for _, text := range texts {
		if !strings.Contains(out.stdout+out.stderr, text) {
			l.Errorf("%v: the output lacks %q: %v", args, text, out)
		}
	}
	return out
}

// verdicts is the --json output.
type verdicts struct {
	Version int
	Host    evidence.Host
	Configs []struct {
		Path, Client string
		Findings     []causes.Finding
	}
	Servers []verdict
}

type verdict struct {
	Name, Client, Status, Stage, Reason string
	Tools                               int
	Findings                            []causes.Finding
	Case                                evidence.Case
}

// codes are those of the errors and warnings.
func (v verdict) codes() []string {
	var codes []string
	for _, f := range slices.DeleteFunc(slices.Clone(v.Findings), func(f causes.Finding) bool { return f.Severity == causes.Info }) {
		codes = append(codes, string(f.Code))
	}
	return codes
}

// summary is "STATUS STAGE CODE...".
func (v verdict) summary() string {
	return strings.Join(append([]string{v.Status, v.Stage}, v.codes()...), " ")
}

func (l *lab) diagnose(args ...string) (verdicts, output) {
	l.Helper()
	out := l.run(append([]string{"--json"}, args...)...)
	var result verdicts
	if err := json.NewDecoder(strings.NewReader(out.stdout)).Decode(&result); err != nil && !errors.Is(err, io.EOF) || result.Version != 1 {
		l.Fatalf("no JSON (%v): %v", err, out)
	}
	return result, out
}

func (l *lab) linuxOnly() {
	l.Helper()
	if runtime.GOOS != "linux" {
		l.Skip("needs Linux")
	}
}
