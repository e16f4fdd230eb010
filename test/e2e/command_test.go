package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const desktop = "claude-desktop"

// install puts the fake server at a path under another name.
func (l *lab) install(name string) string {
	path := exe(l.path(name))
	l.must(os.MkdirAll(filepath.Dir(path), 0o755))
	if runtime.GOOS == "windows" || os.Link(serverPath, path) != nil { // Windows cannot remove a link to a running program
		l.must(copySelf(path))
	}
	return path
}

// script is a server whose command is a file with this content.
func script(content string) func(*lab) entry {
	return func(l *lab) entry {
		l.unixOnly()
		return commandEntry(l.write("start", content))
	}
}

// mainChecker writes a script that serves only if it finds that it is the main module, in the way that many do.
func mainChecker(l *lab, name string) string {
	l.unixOnly()
	server := node("")(l).Args[0]
	return l.write(name, "#!/usr/bin/env node\nif (import.meta.url === `file://${process.argv[1]}`) await import('"+server+"');")
}

func TestCommandFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "not installed", build: is(commandEntry("deno", "run", "x.ts")), want: "failed spawn command-not-found", mentions: []string{"install Deno"}},
		{name: "no such path", build: func(l *lab) entry { return commandEntry(l.path("gone/atlas")) }, want: "failed spawn command-not-found"},
		{name: "terminal's PATH, generic client", want: "ok ready", build: func(l *lab) entry { l.install("~/tools/bin/atlas"); return commandEntry("atlas") }},
		{name: "terminal's PATH, desktop client", client: desktop, fixed: true, want: "failed spawn command-not-on-client-path", certainty: "suspected",
			build: func(l *lab) entry { l.install("~/tools/bin/atlas"); return commandEntry("atlas") }},
		{name: "version manager's folder", fixed: true, want: "failed spawn command-not-on-client-path", mentions: []string{"v22.3.0"}, build: func(l *lab) entry {
			l.unixOnly()
			l.install("~/.nvm/versions/node/v9.11.0/bin/atlas")
			l.install("~/.nvm/versions/node/v22.3.0/bin/atlas")
			return commandEntry("atlas")
		}},
		{name: "gradle run", want: "failed initialize exited-silently", mentions: []string{"does not pass stdin on"},
			build: func(l *lab) entry {
				l.unixOnly()
				return commandEntry(l.write("gradlew", "#!/bin/sh\necho BUILD SUCCESSFUL"), "run")
			}},
		{name: "a script for bash under sh", fixed: true, want: "failed initialize entry-mistyped", build: func(l *lab) entry {
			l.unixOnly()
			l.need("bash")
			return commandEntry("sh", l.write("start", "[ \"${BASH##*/}\" = bash ] || { echo 'set: Illegal option -o pipefail' >&2; exit 2; }\nexec "+serverPath))
		}},
		{name: "conda's folder", fixed: true, want: "failed spawn command-not-on-client-path", mentions: []string{"miniforge3"},
			build: func(l *lab) entry { l.install("~/miniforge3/bin/atlas"); l.unixOnly(); return commandEntry("atlas") }},
		{name: "takes itself for an import behind a link", fixed: true, want: "failed initialize exited-silently", certainty: "confirmed", mentions: []string{"symbolic link"},
			build: func(l *lab) entry {
				l.must(os.Symlink(mainChecker(l, "~/lib/atlas.mjs"), l.path("atlas")))
				return commandEntry(l.path("atlas"))
			}},
		{name: "takes itself for an import in a path with a space", want: "failed initialize exited-silently", certainty: "suspected", mentions: []string{"spaces"},
			build: func(l *lab) entry { return commandEntry("node", mainChecker(l, "~/my maps/atlas.mjs")) }},
		{name: "fnm's link for one shell", client: desktop, fixed: true, want: "failed spawn command-not-on-client-path",
			mentions: []string{"full path /", "node-versions"}, build: func(l *lab) entry {
				l.unixOnly()
				installed := filepath.Dir(l.install("~/fnm/node-versions/v22.3.0/installation/bin/atlas"))
				l.write("~/fnm_multishells/.keep", "")
				l.must(os.Symlink(installed, l.path("~/fnm_multishells/77")))
				l.setenv("PATH=" + l.path("~/fnm_multishells/77") + ":/usr/bin:/bin")
				return commandEntry("atlas")
			}},
		{name: "launcher and its interpreter", client: desktop, fixed: true, want: "failed spawn command-not-on-client-path", mentions: []string{"first on the server's PATH"},
			build: func(l *lab) entry {
				l.unixOnly()
				l.install("~/tools/bin/atlas-vm")
				l.write("~/tools/bin/atlas", "#!/usr/bin/env atlas-vm\n")
				return commandEntry("atlas")
			}},
		{name: "inside sh -c", client: desktop, fixed: true, want: "failed initialize command-not-on-client-path", build: func(l *lab) entry {
			l.unixOnly()
			l.install("~/tools/bin/atlas")
			return commandEntry("sh", "-c", "cd / && exec atlas 'two words'")
		}},
		{name: "a program that the server runs", client: desktop, fixed: true, want: "failed initialize command-not-on-client-path", build: func(l *lab) entry {
			l.install("~/tools/bin/gdal")
			return fake("needs-program=gdal")
		}},
		{name: "interpreter off the PATH", client: desktop, fixed: true, want: "failed initialize interpreter-missing", mentions: []string{"atlas-vm"}, build: func(l *lab) entry {
			l.install("~/tools/bin/atlas-vm")
			return script("#!/usr/bin/env -S atlas-vm --fast\n")(l)
		}},
		{name: "interpreter where PATH is appended", client: "vscode", file: "~/.copilot/mcp-config.json", fixed: true, want: "failed initialize interpreter-missing", build: func(l *lab) entry {
			l.install("~/.volta/bin/atlas-vm")
			return script("#!/usr/bin/env atlas-vm\n")(l)
		}},
		{name: "interpreter gone", build: script("#!/opt/gone/bin/python\n"), want: "failed spawn interpreter-missing", mentions: []string{"/opt/gone"}},
		{name: "whole line", fixed: true, build: is(commandEntry(`"` + serverPath + `" "stderr=two words"`)), want: "failed spawn command-has-arguments"},
		{name: "whole line with a space in the path", fixed: true, want: "failed spawn command-has-arguments",
			build: func(l *lab) entry { return commandEntry(l.install("My Tools/atlas")+" --fast", "--more") }},
		{name: "cmd /c from instructions for Windows", fixed: true, want: "failed spawn command-not-found", mentions: []string{"only on Windows"},
			build: func(l *lab) entry { l.unixOnly(); return commandEntry("cmd", "/c", serverPath, "--fast") }},
		{name: "npx.cmd from instructions for Windows", fixed: true, want: "failed spawn command-not-found", mentions: []string{"only on Windows"},
			build: func(l *lab) entry { l.unixOnly(); l.install("~/tools/bin/atlas"); return commandEntry("atlas.cmd") }},
		{name: "space in the path", want: "ok ready", build: func(l *lab) entry { return commandEntry(l.install("My Tools/atlas")) }},
		{name: "stray space", fixed: true, build: is(commandEntry(" " + serverPath)), want: "failed spawn command-has-arguments", mentions: []string{"stray"}},
		{name: "three faults in a row", client: desktop, fixed: true, want: "failed spawn command-has-arguments command-not-on-client-path wrong-cwd", build: func(l *lab) entry {
			l.install("~/tools/bin/atlas")
			l.write("maps.db", "")
			return commandEntry("atlas needs-file=maps.db")
		}},
		{name: "a fault with no cure behind one with", want: "failed spawn command-has-arguments crashed", build: is(commandEntry(`"` + serverPath + `" exit=9`))},
		{name: "no permission", fixed: true, want: "failed spawn command-not-executable", build: func(l *lab) entry {
			server := script("#!/bin/sh\nexec " + serverPath + "\n")(l)
			l.must(os.Chmod(server.Command, 0o644))
			return server
		}},
		{name: "a folder", want: "failed spawn command-not-executable", build: func(l *lab) entry { l.unixOnly(); return commandEntry(l.work) }},
		{name: "Apple's placeholder", want: "failed initialize command-not-found", mentions: []string{"xcode-select --install"},
			build: script("#!/bin/sh\necho 'xcrun: error: invalid active developer path (/Library/Developer/CommandLineTools)' >&2; exit 1\n")},
		{name: "shell script without #!", want: "ok ready", build: func(l *lab) entry {
			l.linuxOnly() // see TestAScriptWithoutShebangOnAMac
			server := script("exec " + serverPath + "\n")(l)
			l.must(os.Chmod(server.Command, 0o755))
			return server
		}},
		{name: "CRLF shell script", build: script("#!/bin/sh\r\nexec atlas\r\n"), want: "failed spawn script-crlf"},
		{name: "CRLF through env", fixed: true, want: "failed initialize script-crlf", build: func(l *lab) entry {
			l.install("~/tools/bin/atlas-vm")
			return script("#!/usr/bin/env atlas-vm\r\n")(l)
		}},
		{name: "CRLF below the first line", build: script("#!/bin/sh\nexec " + serverPath + " x\r\n"), want: "ok ready"},
		{name: "CRLF in a script given to sh", build: interpreted("sh", "start.sh", "cd /\r\nexec "+serverPath+"\r\n"), want: "failed initialize script-crlf"},
		{name: "harmless CRLF, and a crash", build: script("#!/bin/sh\nexec " + serverPath + " stderr=kaputt exit=1 x\r\n"), want: "failed initialize crashed"},
		{name: "byte order mark before #!", fixed: true, want: "failed initialize command-not-executable", mentions: []string{"byte order mark"}, build: func(l *lab) entry {
			l.need("python3")
			server := script("\ufeff" + pythonServer("", true))(l)
			l.must(os.Chmod(server.Command, 0o755))
			return server
		}},
		{name: "binary for another libc", want: "failed spawn interpreter-missing", mentions: []string{"another kind of Linux"}, build: func(l *lab) entry {
			l.linuxOnly()
			program := l.write("atlas", strings.Replace(l.read("/bin/sh"), "/ld-linux", "/ld-other", 1))
			l.must(os.Chmod(program, 0o755))
			return commandEntry(program)
		}},
		{name: "start script without its launcher", build: script("#!/bin/sh\nexec deno run atlas.ts\n"), want: "failed initialize command-not-found", mentions: []string{"install Deno"}},
		{name: "server without its helper", build: node(`require("child_process").execFileSync("gdal");`), want: "failed initialize command-not-found", mentions: []string{"gdal"}},
		{name: "missing helper, then a crash", build: node(`console.error("sh: 1: gdal: not found"); throw new Error("no maps");`), want: "failed initialize crashed"},
		{name: "folder gone", want: "failed spawn cwd-missing", build: func(l *lab) entry { return entry{Command: serverPath, Cwd: l.path("gone")} }},
		{name: "folder gone, but ignored", client: desktop, want: "ok ready", build: func(l *lab) entry { return entry{Command: serverPath, Cwd: l.path("gone")} }},
	})
}

// docker stands in for the docker client's handling of its options. No engine is needed.
func docker(first string, args ...string) func(*lab) entry {
	return func(l *lab) entry {
		l.unixOnly()
		l.write("~/tools/bin/docker", "#!/bin/sh\n"+first+`
case " $* " in *" -d "*|*" -id "*) echo 4f1c; exit 0;; *" -t "*|*" -it "*|*" --tty "*) echo 'stdin ist kein Terminal' >&2; exit 1;; esac
case " $* " in *" -i "*|*" --interactive "*) exec `+serverPath+`;; esac
`)
		return entry{Command: "docker", Args: append([]string{"run"}, args...), Env: map[string]string{"MAP_AREA": "north"}}
	}
}

func TestDockerFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "healthy", build: docker("", "--interactive", "--rm", "-e", "A=-t", "atlas", "-x"), want: "ok ready"},
		{name: "no -i", fixed: true, build: docker("", "--rm", "atlas"), want: "failed initialize docker-no-stdin", certainty: "confirmed"},
		{name: "detached", fixed: true, build: docker("", "-id", "atlas"), want: "failed initialize docker-no-stdin"},
		{name: "-it", fixed: true, build: docker("", "-it", "atlas"), want: "failed initialize docker-tty"},
		{name: "--tty alone", fixed: true, build: docker("", "--tty", "atlas"), want: "failed initialize docker-tty"},
		{name: "engine down", want: "failed initialize docker-unavailable",
			build: docker("echo 'failed to connect to the docker API at unix:///run/x' >&2; exit 1", "-it", "atlas")},
		{name: "docker's own status", build: docker("echo 'ungültige Option' >&2; exit 125", "-i", "atlas"), want: "failed initialize docker-unavailable"},
		{name: "no such image", build: docker("echo 'docker: pull access denied for atlas' >&2; exit 125", "-i", "atlas"), want: "failed initialize package-not-found"},
		{name: "switches and a cluster", build: docker("echo 'no maps' >&2; exit 1", "--use-api-socket", "-ie", "A=1", "atlas"), want: "failed initialize crashed"},
		{name: "no credential program", client: desktop, fixed: true, want: "failed initialize command-not-on-client-path", certainty: "confirmed", build: func(l *lab) entry {
			server := docker(`command -v docker-credential-desktop >/dev/null || { echo 'docker: error getting credentials - err: exec: "docker-credential-desktop": executable file not found in $PATH' >&2; exit 127; }`, "-i", "atlas")(l)
			l.write("~/tools/bin/docker-credential-desktop", "#!/bin/sh\n")
			server.Command = l.path("~/tools/bin/docker")
			return server
		}},
		{name: "socket cannot be mounted", want: "failed initialize docker-unavailable", mentions: []string{"refused to start"},
			build: docker("echo 'docker: Error response from daemon: invalid mount config: /var/run/docker.sock' >&2; exit 125", "-i", "atlas")},
		{name: "socket is not mounted", want: "failed initialize docker-unavailable", mentions: []string{"inside its container"},
			build: docker("echo 'Error: connect ENOENT /var/run/docker.sock' >&2; exit 1", "-i", "atlas")},
		{name: "podman's machine", want: "failed initialize docker-unavailable", mentions: []string{"podman machine start"}, build: func(l *lab) entry {
			l.unixOnly()
			return commandEntry(l.write("podman", "#!/bin/sh\necho 'Cannot connect to Podman.' >&2; exit 125"), "run", "-i", "atlas")
		}},
		{name: "no plug-in", want: "failed initialize docker-unavailable", mentions: []string{"MCP Toolkit"}, build: func(l *lab) entry {
			docker("echo 'docker: unknown command: docker mcp' >&2; exit 1")(l)
			return commandEntry("docker", "mcp", "gateway", "run")
		}},
		{name: "container gone", want: "failed initialize docker-unavailable", mentions: []string{"not running"}, build: func(l *lab) entry {
			docker("echo 'Error response from daemon: No such container: atlas' >&2; exit 1")(l)
			return commandEntry("docker", "exec", "-i", "atlas", "serve")
		}},
		{name: "no such image in containerd", want: "failed initialize package-not-found",
			build: docker(`echo 'docker: Error response from daemon: failed to resolve reference "atlas:9": atlas:9: not found' >&2; exit 125`, "-i", "atlas")},
		{name: "compose wants a terminal", fixed: true, want: "failed initialize docker-tty", build: func(l *lab) entry {
			docker(`case " $* " in *" -T "*) exec ` + serverPath + `;; esac; echo 'the input device is not a TTY' >&2; exit 1`)(l)
			return commandEntry("docker", "compose", "-f", "maps.yml", "run", "--rm", "atlas")
		}},
		{name: "the container crashes", build: docker("echo 'no maps' >&2; exit 1", "-i", "atlas"), want: "failed initialize crashed"},
		{name: "variable not passed in", fixed: true, want: "failed initialize env-missing",
			build: docker(`case " $* " in *" -e MAP_AREA "*) ;; *) echo 'MAP_AREA is required' >&2; exit 1;; esac`, "-i", "atlas")},
	})
}
