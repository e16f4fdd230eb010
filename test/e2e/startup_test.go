package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func node(first string, args ...string) func(*lab) entry {
	return func(l *lab) entry {
		l.need("node")
		return commandEntry(append([]string{"node", l.write("app/atlas.js", nodeServer(first))}, args...)...)
	}
}

// oldRuntime puts a runtime first on the entry's PATH that has this version and fails on everything.
func (l *lab) oldRuntime(name, version string, server entry) entry {
	l.unixOnly()
	old := l.write("~/old/"+name, "#!/bin/sh\n[ \"$1\" = --version ] && exec echo "+version+"\necho 'Fehler in Zeile 3' >&2; exit 1\n")
	server.Env = map[string]string{"PATH": filepath.Dir(old) + ":/usr/bin:/bin"}
	return server
}

func (l *lab) holdPort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	l.Cleanup(func() { listener.Close() })
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestStartUpFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "slow, and cancels at the end of input", want: "ok ready", build: node(`const write = console.log;
			console.log = line => { const timer = setTimeout(write, line.includes("serverInfo") ? 5600 : 0, line);
			process.stdin.on("end", () => { clearTimeout(timer); write('{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"bye"}}'); }); };`)},
		{name: "script named through a shell variable", want: "failed initialize crashed", build: func(l *lab) entry {
			l.unixOnly()
			node(`throw new Error("no maps");`)(l)
			return commandEntry("sh", "-c", "node $HOME/project/app/atlas.js")
		}},
		{name: "script and flag in one argument", fixed: true, want: "failed initialize command-has-arguments", build: func(l *lab) entry {
			l.unixOnly()
			return commandEntry("node", node("")(l).Args[0]+" --fast")
		}},
		{name: "variable in front of the command", fixed: true, want: "failed spawn command-has-arguments",
			build: is(commandEntry(`AREA=north "` + serverPath + `" needs-env=AREA`))},
		{name: "proxy with a password and no scheme", client: desktop, flags: []string{"--share-env"}, want: "failed initialize env-missing",
			build: func(l *lab) entry {
				l.setenv("FTP_PROXY=sam:" + "hunter2x@127.0.0.1:1")
				return fake("needs-env=FTP_PROXY")
			}},
		{name: "path that is no file", client: desktop, want: "failed initialize env-missing",
			build: func(l *lab) entry { l.setenv("HOOK_PATH=/services/T01/B04"); return fake("needs-env=HOOK_PATH") }},
		{name: "script missing", want: "failed initialize script-not-found", build: func(l *lab) entry { l.need("node"); return commandEntry("node", l.path("dist/index.js")) }},
		{name: "shell script missing", want: "failed initialize script-not-found", build: func(l *lab) entry { l.unixOnly(); return commandEntry("sh", "start.sh") }},
		{name: "example path", want: "failed initialize script-not-found", mentions: []string{"example"},
			build: func(l *lab) entry { l.need("node"); return commandEntry("node", "/path/to/server.js") }},
		{name: "no script at all", want: "failed initialize script-not-found", build: func(l *lab) entry { l.need("node"); return commandEntry("node") }},
		{name: "folder argument missing", want: "failed initialize script-not-found", build: func(l *lab) entry {
			return fake(l.path("gone"), "stderr=cannot open "+l.path("gone"), "exit=1")
		}},
		{name: "missing path that is not needed", want: "ok ready", build: func(l *lab) entry { return fake(l.path("log.txt")) }},
		{name: "relative script", client: desktop, fixed: true, want: "failed initialize wrong-cwd", certainty: "confirmed", build: func(l *lab) entry {
			l.unixOnly()
			node("")(l)
			return commandEntry("node", "app/atlas.js")
		}},
		{name: "tilde that the server expands", want: "ok ready", build: is(fake("~/maps"))},
		{name: "tilde", fixed: true, want: "failed initialize variable-unresolved", mentions: []string{"~"}, build: func(l *lab) entry {
			node("")(l)
			return commandEntry("node", "~/project/app/atlas.js")
		}},
		{name: "reads from its own folder", fixed: true, want: "failed initialize wrong-cwd", build: func(l *lab) entry {
			l.write("app/maps.db", "")
			return node(`require("fs").readFileSync("maps.db");`)(l)
		}},
		{name: "node module", build: node(`require("@geo/tiles");`), want: "failed initialize module-missing", mentions: []string{"@geo/tiles"}},
		{name: "optional node module", build: node(`try { require("tiles"); } catch (e) { console.error(e); }`), want: "ok ready"},
		{name: "python module", build: python(pythonServer("import shapely_x", true)), want: "failed initialize module-missing", mentions: []string{"shapely_x"}},
		{name: "module in the project's venv", fixed: true, want: "failed initialize module-missing", certainty: "confirmed", build: func(l *lab) entry {
			l.unixOnly()
			server := python(pythonServer("import shapely_x", true))(l)
			l.write("extra/shapely_x.py", "")
			l.write(".venv/pyvenv.cfg", "")
			l.write(".venv/bin/python3", "#!/bin/sh\nPYTHONPATH="+l.path("extra")+" exec python3 \"$@\"\n")
			return server
		}},
		{name: "engines unmet", fixed: true, want: "failed initialize runtime-version", certainty: "confirmed", mentions: []string{"12.22.1", "^18 || >=20"}, build: func(l *lab) entry {
			l.write("app/package.json", `{"engines": {"node": "^18 || >=20"}}`)
			return l.oldRuntime("node", "v12.22.1", node("")(l))
		}},
		{name: "engines unmet, but it works", want: "ok ready", build: func(l *lab) entry {
			l.write("app/package.json", `{"engines": {"node": ">=99"}}`)
			return node("")(l)
		}},
		{name: "nothing suitable installed", want: "failed initialize runtime-version", certainty: "suspected", build: func(l *lab) entry {
			l.write("app/package.json", `{"engines": {"node": ">=99"}}`)
			return node("[].notYet();")(l)
		}},
		{name: "requires-python unmet", fixed: true, want: "failed initialize runtime-version", mentions: []string{"3.6.9"}, build: func(l *lab) entry {
			l.write("pyproject.toml", "[project]\nrequires-python = \"~=3.8\"\n")
			return l.oldRuntime("python3", "Python 3.6.9", python(pythonServer("", true))(l))
		}},
		{name: "old runtime, nothing declared", fixed: true, want: "failed initialize runtime-version",
			build: func(l *lab) entry { return l.oldRuntime("node", "v10.0.0", node("")(l)) }},
		{name: "two withheld secrets", client: desktop, want: "failed initialize env-missing", certainty: "confirmed", mentions: []string{"MAP_TOKEN and ATLAS_KEY"},
			build: func(l *lab) entry {
				for i := range 60 {
					l.setenv(fmt.Sprintf("%c_OTHER_%d=x", 'A'+i%26, i))
				}
				l.setenv("ATLAS_KEY=abcdefgh12345678", "MAP_TOKEN=ijklmnop12345678")
				return fake("needs-env=ATLAS_KEY", "needs-env=MAP_TOKEN")
			}},
		{name: "harmless withheld variable", client: desktop, fixed: true, want: "failed initialize env-missing", mentions: []string{"JAVA_HOME"},
			build: func(l *lab) entry { l.setenv("JAVA_HOME="+l.work, "OTHER=x"); return fake("needs-env=JAVA_HOME") }},
		{name: "proxy with a password", client: desktop, flags: []string{"--share-env"}, want: "failed initialize env-missing",
			build: func(l *lab) entry {
				l.setenv("ALL_PROXY=http://sam:" + "hunter2x@127.0.0.1:1")
				return fake("needs-env=ALL_PROXY")
			}},
		{name: "variable set nowhere", build: python(pythonServer(`os.environ["ATLAS_KEY"]`, true)), want: "failed initialize env-missing",
			certainty: "confirmed", mentions: []string{"ATLAS_KEY"}},
		{name: "variable of one word", build: python(pythonServer(`os.environ["TOKEN"]`, true)), want: "failed initialize env-missing", mentions: []string{"TOKEN"}},
		{name: "key that is no variable", build: python(pythonServer(`{}["TOKEN"]`, true)), want: "failed initialize crashed"},
		{name: "two variables", build: node(`if (!process.env.MAP_KEY || !process.env.MAP_TEAM) throw "Please set MAP_KEY and MAP_TEAM";`), want: "failed initialize env-missing",
			mentions: []string{"asks for MAP_KEY and MAP_TEAM"}},
		{name: "complaint, then usage", want: "failed initialize argument-invalid", mentions: []string{"unknown option"},
			build: is(fake("stderr=Error: unknown option --fast\nUsage: atlas [options]\nOptions:\n  --key  required unless MAP_KEY is set\nSee the manual", "exit=1"))},
		{name: "usage, then complaint", want: "failed initialize env-missing", mentions: []string{"MAP_KEY"},
			build: is(fake("stderr=cannot load plugins\nusage: atlas [-h]\natlas: error: the variable MAP_KEY is required", "exit=2"))},
		{name: "only a library's warning", want: "failed initialize exited-silently",
			build: python(pythonServer("import warnings\nwarnings.warn('this may cause errors')\nsys.exit()", true))},
		{name: "required setting", want: "failed initialize env-missing", mentions: []string{"MAP_AREA"},
			build: is(fake("stderr=ValidationError: 1 validation error for AtlasSettings", "stderr=map_area", "stderr=  Field required [type=missing]", "exit=1"))},
		{name: "required field that is no setting", want: "failed initialize crashed",
			build: is(fake("stderr=ValidationError: 1 validation error for Tool", "stderr=input_schema", "stderr=  Field required [type=missing]", "exit=1"))},
		{name: "error about a variable that is set", want: "failed initialize setting-invalid",
			build: is(entry{Command: serverPath, Args: []string{"stderr=ATLAS_LEVEL must be a number", "exit=1"}, Env: map[string]string{"ATLAS_LEVEL": "high"}})},
		{name: "placeholder, fails", want: "failed initialize env-missing", mentions: []string{"ATLAS_KEY", "example"},
			build: is(entry{Command: serverPath, Args: []string{"stderr=401", "exit=1"}, Env: map[string]string{"ATLAS_KEY": "YOUR_API_KEY"}})},
		{name: "placeholder, starts", want: "warning ready env-missing", build: is(fake("--token", "<your-token>"))},
		{name: "port taken", unsaved: namesOurPID, want: "failed initialize port-in-use", mentions: []string{"pid " + strconv.Itoa(os.Getpid())},
			build: func(l *lab) entry { l.linuxOnly(); return fake("listen=" + l.holdPort()) }},
		{name: "port taken, node", want: "failed initialize port-in-use", build: func(l *lab) entry {
			return node(`require("net").createServer().listen(` + l.holdPort() + `, "127.0.0.1"); return;`)(l)
		}},
		{name: "port taken, number not in the error", want: "failed initialize port-in-use", mentions: []string{"pid "}, build: func(l *lab) entry {
			l.linuxOnly()
			return python(pythonServer("import socket\nN = "+l.holdPort()+"\nsocket.socket().bind(('127.0.0.1', N))", true))(l)
		}},
		{name: "port taken, said on stdout", want: "failed initialize port-in-use", build: func(l *lab) entry {
			return node(`require("net").createServer().on("error", e => { console.log(e.message); process.exit(1); }).listen(` + l.holdPort() + `, "127.0.0.1"); return;`)(l)
		}},
		{name: "crash that names another program's port", want: "failed initialize crashed",
			build: func(l *lab) entry {
				return fake("stderr=the database on port "+l.holdPort()+" refuses our password", "exit=1")
			}},
		{name: "HTTP mode, set by a variable", hurried: true, fixed: true, want: "failed initialize not-stdio-server", certainty: "confirmed", build: func(l *lab) entry {
			server := node(`if (process.env.MODE === "sse") return require("net").createServer().listen(0, "127.0.0.1");`)(l)
			server.Env = map[string]string{"MODE": "sse"}
			return server
		}},
		{name: "HTTP mode, reading stdin", hurried: true, want: "failed initialize not-stdio-server", mentions: []string{"such as http://localhost:", "/sse"}, build: node(`process.stdin.resume();
			return require("net").createServer().listen(0, "127.0.0.1", function () { console.error("at http://0.0.0.0:" + this.address().port + "/sse"); });`)},
		{name: "HTTP mode, and stdio needs a key", hurried: true, want: "failed initialize not-stdio-server env-missing", mentions: []string{"--stdio", "MAP_KEY"},
			build: node(`if (!process.argv.includes("--stdio")) return require("net").createServer().listen(0, "127.0.0.1");
				if (!process.env.MAP_KEY) { console.error("MAP_KEY is required"); process.exit(1); }`)},
		{name: "HTTP mode", hurried: true, build: is(fake("listen=0", "sleep=1h")), want: "failed initialize not-stdio-server", certainty: "suspected"},
		{name: "HTTP mode without its flag", hurried: true, fixed: true, want: "failed initialize not-stdio-server", certainty: "confirmed",
			build: node(`if (!process.argv.includes("--stdio")) return require("net").createServer().listen(0, "127.0.0.1");`)},
		{name: "usage that names a stdio command", fixed: true, want: "failed initialize not-stdio-server",
			build: node(`if (process.argv[2] !== "stdio") return console.log("Commands:\n  stdio  serve on stdio\n  http   serve on a port");`)},
		{name: "slower than the client", client: "cline", fixed: true, want: "failed initialize slow-start", certainty: "confirmed",
			build: is(entry{Command: serverPath, Args: []string{"sleep=1500ms"}, Timeout: 1})},
		{name: "slow only at first", client: "cline", want: "warning ready slow-start", mentions: []string{"first launch", "the next took"},
			build: func(l *lab) entry {
				return entry{Command: serverPath, Args: []string{"first-sleeps=" + l.path("ran")}, Timeout: 2}
			}},
	})
}
