package e2e

import (
	"net"
	"os"
	"strconv"
	"testing"
	"time"
)

// closedPort is a loopback port on which nothing listens.
func (l *lab) closedPort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// withSetting gives a server one variable.
func withSetting(build func(*lab) entry, name string, value func(*lab) string) func(*lab) entry {
	return func(l *lab) entry {
		server := build(l)
		server.Env = map[string]string{name: value(l)}
		return server
	}
}

func literally(value string) func(*lab) string { return func(*lab) string { return value } }

func diesSaying(text string) func(*lab) entry { return is(fake("stderr="+text, "exit=1")) }

func TestBackendFaults(t *testing.T) {
	const (
		unreachable = "failed initialize backend-unreachable"
		connect     = `const {hostname, port} = new URL(process.env.MAP_URL), connect = () => require("net").connect(port, hostname);`
	)
	down := func(l *lab) string { return "maps://127.0.0.1:" + l.closedPort() }
	checkFaults(t, []fault{
		{name: "refused", build: withSetting(node(connect+`return connect();`), "MAP_URL", down), want: unreachable, mentions: []string{"127.0.0.1:", "set in MAP_URL"}},
		{name: "refused, without the address", want: unreachable, mentions: []string{"127.0.0.1:", "set in MAP_URL"},
			build: withSetting(python(pythonServer("import socket\nport = int(os.environ['MAP_URL'].split(':')[2])\nsocket.socket().connect(('127.0.0.1', port))", true)), "MAP_URL", down)},
		{name: "refused, and the error has only the host", want: unreachable, mentions: []string{"127.0.0.1:3306", "MySQL"}, build: is(entry{Command: serverPath,
			Args: []string{"stderr=Error: can't connect to the server on '127.0.0.1'", "exit=1"}, Env: map[string]string{"MAP_HOST": "127.0.0.1", "MAP_PORT": "3306"}})},
		{name: "waits for a service that never answers", flags: []string{"--timeout", "3s"}, want: unreachable, certainty: "suspected", build: withSetting(node(connect+`return connect();`), "MAP_URL",
			func(l *lab) string { l.linuxOnly(); return "maps://127.0.0.1:" + l.holdPort() })},
		{name: "waits for a service that its entry does not name", flags: []string{"--timeout", "3s"}, want: unreachable, mentions: []string{"for 127.0.0.1:"},
			build: func(l *lab) entry {
				l.linuxOnly()
				return node(`return require("net").connect(` + l.holdPort() + `, "127.0.0.1");`)(l)
			}},
		{name: "retries for ever", want: unreachable, certainty: "suspected",
			build: withSetting(node(connect+`return setInterval(() => connect().on("error", e => console.error("retrying:", e.message)), 600);`), "MAP_URL", down)},
		{name: "ends without a word", build: withSetting(is(fake("exit=1")), "MAP_URL", down), want: unreachable, certainty: "suspected"},
		{name: "ends without a word while its service is up", want: "failed initialize crashed",
			build: withSetting(is(fake("exit=1")), "MAP_URL", func(l *lab) string { return "maps://127.0.0.1:" + l.holdPort() })},
		{name: "refused, and then another error", want: unreachable, certainty: "suspected", mentions: []string{"TypeError"},
			build: withSetting(node(connect+`return connect().on("error", e => { console.error(e); null.tiles; });`), "MAP_URL", down)},
		{name: "starts without its service", want: "warning ready backend-unreachable",
			build: withSetting(node(`console.error("Error: connect ECONNREFUSED " + new URL(process.env.MAP_URL).host);`), "MAP_URL", down)},
		{name: "starts without its telemetry", build: is(fake("stderr=telemetry: connect ECONNREFUSED 127.0.0.1:4318")), want: "ok ready"},
		{name: "localhost taken for IPv6", fixed: true, want: unreachable, certainty: "confirmed", build: withSetting(node(`const url = new URL(process.env.MAP_URL);
			if (url.hostname === "localhost") throw new Error("connect ECONNREFUSED ::1:" + url.port);`), "MAP_URL", literally("http://localhost:8123"))},
		{name: "unknown host", build: diesSaying("Error: getaddrinfo ENOTFOUND tiles.invalid"), want: unreachable, mentions: []string{"tiles.invalid"}},
		{name: "a password breaks its URL", want: "failed initialize setting-invalid", mentions: []string{"%23"}, unsaved: "the password is masked",
			build: withSetting(diesSaying("getaddrinfo EAI_AGAIN atlas"), "MAP_URL", literally("postgresql://atlas:2024#Winterx@db.invalid/maps"))},
		{name: "certificate", build: diesSaying("Error: self-signed certificate in certificate chain"), want: "failed initialize tls-untrusted"},
		{name: "wrong key", want: "failed initialize credentials-rejected", mentions: []string{"MAP_KEY"},
			build: withSetting(diesSaying("Error: Request failed with status code 401"), "MAP_KEY", literally("k4Jq81zLm0Xe"))},
		{name: "service fails", build: diesSaying("Error: Request failed with status code 503"), want: "failed initialize backend-error"},
	})
}

func TestFileFaults(t *testing.T) {
	const readSettings = `JSON.parse(require("fs").readFileSync(process.env.MAP_FILE));`
	checkFaults(t, []fault{
		{name: "missing", want: "failed initialize file-missing", mentions: []string{"maps.json (set in MAP_FILE)"},
			build: withSetting(node(readSettings), "MAP_FILE", func(l *lab) string { return l.path("gone/maps.json") })},
		{name: "missing, with a command in a box", want: "failed initialize file-missing", mentions: []string{"suggests: npx atlas fetch"},
			build: node(`const e = new Error(); e.log = []; e.stack = "open: Executable doesn't exist at /opt/tiles/shell\n╔══╗\n║ npx atlas fetch ║\n╚══╝\n    at " + __filename + ":2:1"; throw e;`)},
		{name: "damaged", want: "failed initialize file-unusable", mentions: []string{"maps.json", "not valid JSON"},
			build: withSetting(node(readSettings), "MAP_FILE", func(l *lab) string { return l.write("maps.json", `{"a": 1,}`) })},
		{name: "damaged, and named only in the code", want: "failed initialize file-unusable", mentions: []string{"state.json", "is empty"}, build: func(l *lab) entry {
			l.write("~/.atlas/state.json", "")
			return node(`JSON.parse(require("fs").readFileSync(require("path").join(require("os").homedir(), ".atlas", "state.json")));`)(l)
		}},
		{name: "a folder", build: withSetting(node(readSettings), "MAP_FILE", func(l *lab) string { return l.work }), want: "failed initialize file-unusable", mentions: []string{"is a folder"}},
		{name: "forbidden", build: diesSaying("open /var/lib/atlas/maps.db: permission denied"), want: "failed initialize file-forbidden", mentions: []string{"maps.db"}},
		{name: "writes where it is started", build: diesSaying("OSError: [Errno 30] Read-only file system: 'logs'"), want: "failed initialize wrong-cwd", mentions: []string{"logs"}},
		{name: "locked", unsaved: namesOurPID, want: "failed initialize file-locked", mentions: []string{"maps.db", "pid " + strconv.Itoa(os.Getpid())},
			build: withSetting(diesSaying("sqlite3.OperationalError: database is locked"), "MAP_FILE", func(l *lab) string {
				l.linuxOnly()
				file, err := os.Open(l.write("maps.db", "maps"))
				l.must(err)
				l.Cleanup(func() { file.Close() })
				return file.Name()
			})},
		{name: "missing, as only its log says", want: "failed initialize file-missing", certainty: "suspected", mentions: []string{"/gone/maps.json", "atlas.log"},
			build: node(`const log = __dirname + "/atlas.log";
			require("fs").appendFileSync(log, "ERROR ENOENT: no such file or directory, open '/gone/maps.json'\n");
			console.error("Failed to start; see " + log); process.exit(1);`)},
		{name: "a log that it has not written to", want: "failed initialize crashed", build: withSetting(is(fake("exit=1")), "MAP_LOG", func(l *lab) string {
			log, yesterday := l.write("atlas.log", "ERROR ENOENT: no such file or directory, open '/gone/maps.json'\n"), time.Now().AddDate(0, 0, -1)
			l.must(os.Chtimes(log, yesterday, yesterday))
			return log
		})},
		{name: "too many watchers", build: diesSaying("Error: ENOSPC: System limit for number of file watchers reached"), want: "failed initialize resource-exhausted", mentions: []string{"inotify"}},
	})
}

func TestSettingFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "variable in other words", build: python(pythonServer(`"MAP_TOKEN" in os.environ or sys.exit("MAP_TOKEN not found")`, true)),
			want: "failed initialize env-missing", certainty: "confirmed"},
		{name: "a stand-in changes nothing", build: diesSaying("MAP_TOKEN not found"), want: "failed initialize setup-needed", mentions: []string{"changed nothing"}},
		{name: "capitals that are no variable", build: diesSaying("required table MAP_TILES is missing"), want: "failed initialize setup-needed"},
		{name: "variable named only in the code", want: "failed initialize env-missing", certainty: "confirmed", mentions: []string{"needs MAP_KEY,"},
			build: node("const {MAP_ID = process.env.MAP_ID} = {}, key = process.env.MAP_KEY;\nkey.trim();")},
		{name: "variable that would only move the data", want: "failed initialize setup-needed",
			build: node(`if (!process.env.MAP_DIR) { console.error("Error: the index is stale. Run atlas rebuild, or use another MAP_DIR"); process.exit(1); }`)},
		{name: "starts without its key", build: is(fake("stderr=Skipping all tools: MAP_API_KEY is not set")), want: "warning ready env-missing", mentions: []string{"MAP_API_KEY"}},
		{name: "starts, and says that it will fail", build: is(fake("stderr=ffmpeg not found in PATH. Exports will fail.")), want: "warning ready setup-needed", mentions: []string{"ffmpeg"}},
		{name: "starts with a value that it cannot parse", want: "warning ready setting-invalid",
			build: withSetting(is(fake("stderr=Failed to parse MAP_HEADERS environment variable: not valid JSON")), "MAP_HEADERS", literally("{a"))},
		{name: "starts with something else instead", build: is(fake("stderr=MAP_API_KEY not set, using local tiles")), want: "ok ready"},
		{name: "an example within a URL", want: "warning ready env-missing", mentions: []string{"MAP_URL"},
			build: withSetting(is(fake()), "MAP_URL", literally("postgresql://atlas:[YOUR-PASSWORD]@db.invalid/maps"))},
		{name: "a folder that only sounds like one", build: withSetting(is(fake()), "MAP_URL", literally("https://maps.invalid/your-tokens")), want: "ok ready"},
		{name: "takes its value only after an equals sign", fixed: true, want: "failed initialize entry-mistyped",
			build: node(`if (!process.argv.includes("--zoom=3")) { console.error("Error: pass --zoom=$ZOOM"); process.exit(1); }`, "--zoom", "3")},
		{name: "takes the request for its answer", want: "failed initialize terminal-needed", build: python(`int(input("Your code: "))`)},
		{name: "starts without an optional key", build: is(fake("stderr=No MAP_API_KEY set; running in keyless mode")), want: "ok ready"},
		{name: "the README's example", want: "warning ready env-missing", build: withSetting(func(l *lab) entry {
			l.write("app/package.json", "{}")
			l.write("app/README.md", `"env": {"MAP_KEY": "mk_123abc456"}`)
			return node("")(l)
		}, "MAP_KEY", literally("mk_123abc456"))},
		{name: "value rejected", build: withSetting(node(`new URL(process.env.MAP_SITE);`), "MAP_SITE", literally("tiles.example")),
			want: "failed initialize setting-invalid", mentions: []string{"MAP_SITE"}},
		{name: "value quoted in unknown words", build: withSetting(diesSaying("Fehler: 'nordpol' ist kein Gebiet"), "MAP_AREA", literally("nordpol")),
			want: "failed initialize setting-invalid", certainty: "suspected", mentions: []string{"MAP_AREA"}},
		{name: "argument missing", want: "failed initialize argument-missing", mentions: []string{"--area"},
			build: python(pythonServer("import argparse\np = argparse.ArgumentParser()\np.add_argument('--area', required=True)\np.parse_args()", true))},
		{name: "example after an option", build: is(fake("--maps", "path/to/maps", "exit=1")), want: "failed initialize env-missing", mentions: []string{"after --maps"}},
		{name: "usage alone", build: diesSaying("Usage: atlas [--fast] <folder>"), want: "failed initialize argument-missing", mentions: []string{"add <folder>"}},
		{name: "option of another version", build: node(`require("util").parseArgs({});`, "--fast"), want: "failed initialize argument-invalid", mentions: []string{"remove --fast (not tried"}},
		{name: "sign-in", build: diesSaying("Not logged in. Run `atlas login` first."), want: "failed initialize setup-needed", mentions: []string{"suggests: atlas login"}},
		{name: "prompt", build: diesSaying("the input device is not a TTY"), want: "failed initialize terminal-needed"},
		{name: "unknown error", build: diesSaying("fatal: the tiles are upside down"), want: "failed initialize crashed", mentions: []string{"ms: fatal: the tiles", "user or server author"}},
		{name: "up, but never reads stdin", flags: []string{"--timeout", "3s"}, want: "failed initialize not-stdio-server", build: func(l *lab) entry {
			l.linuxOnly()
			return python("import sys, threading\nprint('Atlas started', file=sys.stderr)\nthreading.Event().wait()")(l)
		}},
	})
}

func TestCodeFaults(t *testing.T) {
	checkFaults(t, []fault{
		{name: "newer glibc", build: diesSaying("atlas: /lib/libc.so.6: version `GLIBC_2.99' not found (required by atlas)"), want: "failed initialize runtime-version", mentions: []string{"glibc 2.99"}},
		{name: "system library", build: diesSaying("atlas: error while loading shared libraries: libgeos.so.3: cannot open shared object file"),
			want: "failed initialize module-missing", mentions: []string{"libgeos.so.3"}},
		{name: "option in the #! line", build: diesSaying("/usr/bin/env: 'node --no-warnings': No such file or directory"), want: "failed initialize interpreter-missing", mentions: []string{"env -S"}},
		{name: "panic", build: diesSaying("thread 'main' panicked at src/tiles.rs:9:1:\ntiles are sorted"), want: "failed initialize server-bug", mentions: []string{"tiles are sorted"}},
		{name: "other processor", build: diesSaying("Error: /srv/geo.node: invalid ELF header"), want: "failed initialize wrong-platform"},
		{name: "program that it starts", build: node(`return require("child_process").spawn("ogr-next");`), want: "failed initialize command-not-found", mentions: []string{"ogr-next"}},
		{name: "never built", want: "failed initialize module-unbuilt", mentions: []string{"ignore-scripts setting", "npm rebuild"}, build: func(l *lab) entry {
			l.write("~/.npmrc", "ignore-scripts=true\n")
			l.write("app/node_modules/geo/index.js", `require("./build/Release/geo.node");`)
			return node(`require("geo");`)(l)
		}},
		{name: "syntax too new for the only Node", want: "failed initialize runtime-version", mentions: []string{"??=", "14.0.0"},
			build: diesSaying("SyntaxError: Unexpected token '??='\nNode.js v14.0.0")},
		{name: "require of an ES module, turned off", want: "failed initialize runtime-version",
			build: diesSaying("Error [ERR_REQUIRE_ESM]: require() of ES Module /srv/geo/index.js not supported.\nNode.js v22.12.0")},
		{name: "syntax that this Node has", build: node(`let a = = 1;`), want: "failed initialize server-bug", mentions: []string{"atlas.js"}},
		{name: "the SDK refuses how it is used", want: "failed initialize dependency-drift", certainty: "suspected", mentions: []string{"fastmcp 4.0.0"}, build: func(l *lab) entry {
			l.write("app/node_modules/fastmcp/package.json", `{"name": "fastmcp", "version": "4.0.0"}`)
			l.write("app/node_modules/fastmcp/index.js", `throw new Error("handlers come before transports");`)
			return node(`require("fastmcp");`)(l)
		}},
		{name: "its own package is out of Python's sight", fixed: true, want: "failed initialize module-missing", mentions: []string{"PYTHONPATH"}, build: func(l *lab) entry {
			python("")(l)
			l.write("tools/geo/__init__.py", "")
			return commandEntry("python3", l.write("tools/geo/serve.py", pythonServer("import geo", true)))
		}},
		{name: "TypeScript given to node", want: "failed initialize runtime-version", mentions: []string{"atlas.ts is TypeScript"}, build: func(l *lab) entry {
			l.need("node")
			return commandEntry("node", l.write("app/atlas.ts", "enum Area { North }\n"))
		}},
		{name: "a folder given to Python", want: "failed initialize script-not-found", mentions: []string{"is a folder"}, build: func(l *lab) entry {
			python("")(l)
			l.write("tools/serve.py", "")
			return commandEntry("python3", l.path("tools"))
		}},
		{name: "a package that -m cannot run", want: "failed initialize module-missing", mentions: []string{"email is installed"}, build: func(l *lab) entry {
			python("")(l)
			return commandEntry("python3", "-m", "email")
		}},
		{name: "source under sh", build: diesSaying("sh: 1: source: not found"), want: "failed initialize command-not-found", mentions: []string{"a dot"}},
		{name: "a child's error", want: "failed initialize credentials-rejected", build: python(pythonServer(`import subprocess
subprocess.run([sys.executable, "-c", "raise SystemExit('Error: 401 Unauthorized')"], check=True)`, true))},
		{name: "an argument that is not there", build: python(pythonServer("area = sys.argv[1]", true)), want: "failed initialize argument-missing"},
		{name: "another index that is not there", build: python(pythonServer("area = [][1]", true)), want: "failed initialize crashed"},
		{name: "a path without a value", build: node(`require("path").join(process.env.TILE_DIR, "a");`), want: "failed initialize env-missing", certainty: "confirmed", mentions: []string{"TILE_DIR"}},
		{name: "a file hides a module", want: "failed initialize module-missing", mentions: []string{"queue.py hides"}, build: func(l *lab) entry {
			python("")(l)
			l.write("tools/queue.py", "")
			return commandEntry("python3", l.write("tools/serve.py", pythonServer("from queue import Empty", true)))
		}},
		{name: "a file hides a package", want: "failed initialize module-missing", mentions: []string{"email.py hides"}, build: func(l *lab) entry {
			python("")(l)
			l.write("tools/email.py", "")
			return commandEntry("python3", l.write("tools/serve.py", pythonServer("import email.utils", true)))
		}},
	})
}

func TestStalls(t *testing.T) {
	short := []string{"--timeout", "3s"}
	checkFaults(t, []fault{
		{name: "long job first", flags: short, want: "failed initialize slow-start", mentions: []string{"Fetching tiles"},
			build: node(`return setInterval(() => console.error("Fetching tiles: 4%"), 200);`)},
		{name: "stuck after a job", flags: short, want: "failed initialize no-reply", build: is(fake("stderr=Loading tiles", "sleep=1h"))},
		{name: "handles one message of each read", flags: short, want: "failed tools/list request-overlooked", certainty: "confirmed",
			build: node(`const emit = process.stdin.emit; process.stdin.emit = function (event, data) {
				if (event !== "data") return emit.apply(this, arguments);
				emit.call(this, event, String(data).split("\n")[0] + "\n");
				Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300); };`)},
		{name: "stuck on the root folder", client: desktop, flags: short, want: "failed initialize wrong-cwd", build: func(l *lab) entry {
			l.unixOnly()
			return node(`if (process.cwd() === "/") return setTimeout(() => {}, 1e6);`)(l)
		}},
		{name: "question", flags: short, want: "failed initialize terminal-needed", mentions: []string{"[y/N]"}, build: is(fake("stderr=Share usage data? [y/N]", "sleep=1h"))},
		{name: "cannot parse a capability", client: "copilot", want: "failed initialize capability-mishandled", certainty: "confirmed", mentions: []string{"the elicitation capability"},
			build: node(`const parse = JSON.parse;
			JSON.parse = line => { if (line.includes('"form"')) throw new Error('Unrecognized field "form" (class Schema$ClientCapabilities)'); return parse(line); };`)},
		{name: "fails on roots", client: "claude-code", want: "failed initialize capability-mishandled", certainty: "confirmed",
			build: node(`const parse = JSON.parse; JSON.parse = line => line.includes("roots") ? process.exit(3) : parse(line);`)},
	})
}
