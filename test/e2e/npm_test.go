package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// inLab prepares one of the lab's programs to run there.
func (l *lab) inLab(program string, args ...string) *exec.Cmd {
	command := l.command()
	command.Path, command.Args = "/usr/bin/env", append([]string{"env", program}, args...)
	return command
}

// packedForNpm gives the launcher and this platform's package: those of a release where MCP_DOCTOR_TEST_DIST names
// one, and otherwise those of the test binary.
func (l *lab) packedForNpm() (launcher, binary string) {
	dist := os.Getenv("MCP_DOCTOR_TEST_DIST")
	if dist == "" {
		dist = filepath.Dir(l.write("~/dist/metadata.json", `{"version": "1.2.3"}`))
		l.write("~/dist/artifacts.json", fmt.Sprintf(`[{"type": "Binary", "goos": %q, "goarch": %q, "path": %q}]`, runtime.GOOS, runtime.GOARCH, doctorPath))
		script, err := filepath.Abs("../../packaging/npm/pack.js")
		l.must(err)
		if out := l.finish(l.inLab("node", script, dist)); out.status != 0 {
			l.Fatal(out)
		}
	}
	binaries, _ := filepath.Glob(filepath.Join(dist, "npm", "*-"+nodePlatform()+"-*.tgz"))
	if len(binaries) != 1 {
		l.Fatalf("%s holds %d packages for this platform", dist, len(binaries))
	}
	return strings.Replace(binaries[0], "-"+nodePlatform()+"-", "-", 1), binaries[0]
}

func nodePlatform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

func TestNpmPackages(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.need("node", "npm", "npx")
	launcherPackage, binaryPackage := l.packedForNpm()

	// Through npx, a server gets the terminal's variables and not npx's.
	server := l.write("server", "#!/bin/sh\nenv >seen\nexec "+serverPath+"\n")
	out := l.finish(l.inLab("npx", "--offline", "--yes", "--package", launcherPackage, "--package", binaryPackage, "mcp-doctor", "--", server))
	if out.status != 0 {
		t.Fatal(out)
	}
	l.holds(out.stdout, "2 tools")
	l.holds(l.read("seen"), "PATH="+l.env.Get("PATH")+"\n")
	l.forbid(l.read("seen"), "npm_config_package", "npm_config_yes", "npm_lifecycle")

	launcher := l.installedFile("node_modules/.bin/mcp-doctor")
	modules := filepath.Dir(filepath.Dir(launcher))
	expectNoInstallScripts(l, modules)
	expectATransparentLauncher(l, launcher)

	config := l.config("mcp.json", map[string]entry{"atlas": fake()})
	original := l.read(config)
	l.finish(l.inLab(launcher, "wrap", config, "--server", "atlas", "--dry-run"))
	if kept, _ := filepath.Glob(l.path("~/.local/state/mcp-doctor/bin/*")); len(kept) > 0 {
		t.Errorf("--dry-run made %v", kept)
	}
	l.holds(l.finish(l.inLab(launcher, "wrap", config, "--server", "atlas")).stdout, "A copy of mcp-doctor is kept", "atlas is wrapped")

	l.must(os.RemoveAll(filepath.Dir(l.installedFile(nodePlatform() + "/mcp-doctor"))))
	if out := l.finish(l.inLab(launcher, "--version")); out.status != 127 || !strings.Contains(out.stderr, nodePlatform()+" is missing") {
		t.Errorf("without its binary: %v", out)
	}

	l.must(os.RemoveAll(l.path("~/.npm")))
	var wrapped struct{ McpServers map[string]entry }
	l.must(json.Unmarshal([]byte(l.read(config)), &wrapped))
	atlas := wrapped.McpServers["atlas"]
	if out := l.talk(l.inLab(atlas.Command, atlas.Args...)).greet("test").leave(); out.status != 0 {
		t.Errorf("the wrapped entry does not outlast npx's cache: %v", out)
	}
	if l.expect(0, []string{"unwrap", config, "--server", "atlas"}); l.read(config) != original {
		t.Errorf("unwrap left:\n%s", l.read(config))
	}
}

func expectNoInstallScripts(l *lab, modules string) {
	var lock struct {
		Packages map[string]struct{ HasInstallScript bool }
	}
	l.must(json.Unmarshal([]byte(l.read(filepath.Join(modules, ".package-lock.json"))), &lock))
	if len(lock.Packages) != 2 {
		l.Errorf("installed: %v", lock.Packages)
	}
	for name, installed := range lock.Packages {
		if installed.HasInstallScript {
			l.Errorf("%s has an install script", name)
		}
	}
}

// expectATransparentLauncher uses the proxy, which itself passes on all that its server does.
func expectATransparentLauncher(l *lab, launcher string) {
	through := func(habits ...string) *talk { return l.talk(l.inLab(launcher, proxied("--quiet", habits...)...)) }

	const awkward = "a\r\n\xff\x00 \"$HOME\""
	echo := through("peer=tee")
	if got := echo.ask("first"); got != "first" {
		l.Errorf("got %q", got)
	}
	echo.send(awkward)
	if out := echo.leave(); out.stdout != awkward+"\n" || out.stderr != "first\n"+awkward+"\n" || out.status != 0 {
		l.Errorf("streams: %v", out)
	}

	mute := through("peer=closes-stdout")
	_, err := io.ReadAll(mute.out) // returns only if the end of stdout comes through
	l.must(err)
	mute.leave()

	listener := through("peer=signals")
	listener.hear()
	for name, signal := range map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGQUIT": syscall.SIGQUIT} {
		l.must(listener.command.Process.Signal(signal))
		if got := listener.hear(); got != name {
			l.Errorf("got %s for %s", got, name)
		}
	}
	l.must(listener.command.Process.Signal(syscall.SIGTERM))
	if out := listener.wait(); out.status != 7 {
		l.Errorf("exit status: %v", out)
	}

	killed := l.talk(l.inLab(launcher, "proxy", "--quiet", "--", "sh", "-c", "kill -TERM $$"))
	killed.wait()
	if state := killed.command.ProcessState.String(); state != "signal: terminated" {
		l.Errorf("the launcher ended with %s", state)
	}
}
