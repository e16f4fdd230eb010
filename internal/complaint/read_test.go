package complaint

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func check(t *testing.T, rows [][2]string) {
	t.Helper()
	t.Parallel()
	for _, row := range rows {
		if got := summary(Read(row[0]).Complaint); got != row[1] {
			t.Errorf("%q\n got %q\nwant %q", row[0], got, row[1])
		}
	}
}

func TestWhatIsNoVariable(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"./atlas: /lib/libc.so.6: version `GLIBC_2.39' not found (required by ./atlas)",
		"required table MAP_TILES is missing",
		"column USER_ID is missing",
		"ReferenceError: API_KEY is not defined",
		"NameError: name 'DATABASE_URL' is not defined",
		"ImportError: cannot import name 'API_KEY' from 'atlas.config'",
		"TypeError: Cannot read properties of undefined (reading 'API_TOKEN')",
		"KeyError: 'USER_ID'",
		"Error: missing permission READ_FILE",
		"the intent MESSAGE_CONTENT is required",
		"README_FIRST.md not found",
		"missing: /srv/DATA_DIR",
		"request failed with MISSING_API_KEY",
		"Error [ERR_MISSING_ARGS]: an argument must be specified",
		"[ATLAS_SERVER] a region is required",
		"password [masked:DB_PASSWORD] is not set",
		"MAP_TILES is missing",
		"Usage: atlas [options]\n  --key  required unless MAP_KEY is set",
	} {
		if c := Read(text); c.Kind == NoVariable {
			t.Errorf("%q: took %s for a variable", text, c.Subject)
		}
	}
}

func TestSettings(t *testing.T) {
	check(t, [][2]string{
		{"MAP_TOKEN not found", "no-variable MAP_TOKEN"},
		{"Please set MAP_KEY and MAP_TEAM", "no-variable MAP_KEY variables=MAP_KEY,MAP_TEAM"},
		{"Error: environment variable TOKEN is not set", "no-variable TOKEN"},
		{"Missing environment variables:\n  - MAP_AREA\n  - MAP_ZOOM\nExiting", "no-variable MAP_AREA variables=MAP_AREA,MAP_ZOOM"},
		{"Error: no access token was given.\nPass --token, or export MAP_TOKEN.", "no-variable MAP_TOKEN"},
		{"错误：未设置 MAP_API_KEY 环境变量", "no-variable MAP_API_KEY"},
		{"MAP_TILES is missing", "no-setting MAP_TILES"},
		{"Error: API key is required", "no-setting API key"},
		{"MAP_ZOOM must be a number, got 'near'", "bad-setting MAP_ZOOM value=near"},
		{"Error: unknown region 'moon-1'", "bad-setting region value=moon-1"},
		{"Caused by: java.lang.IllegalArgumentException: Could not resolve placeholder 'atlas.api-key' in value", "no-setting atlas.api-key variables=ATLAS_API_KEY"},
		{`ZodError: [
  {
    "code": "invalid_type",
    "expected": "string",
    "received": "undefined",
    "path": [
      "MAP_URL"
    ],
    "message": "Required"
  }
]
    at parse (/srv/zod/types.js:1:1)`, "no-variable MAP_URL"},
		{"Invalid configuration:\n  - apiKey: Required\n  - zoom: Expected number", "no-setting apiKey variables=API_KEY"},
		{"1 validation error for findArguments\nquery\n  Field required [type=missing]", "defect"},
	})
}

func TestArguments(t *testing.T) {
	check(t, [][2]string{
		{"Please give more.\nPlease provide a map file as a command-line argument", "no-argument map file"},
		{"Give the map file on the command line", "no-argument map file"},
		{"error: option '--key <key>' argument missing", "no-argument --key"},
		{"error: required option '-k, --key <key>' not specified", "no-argument --key"},
		{"Error: required flag(s) \"area\" not set\nUsage:\n  atlas [flags]", "no-argument area"},
		{"error: the following required arguments were not provided:\n  --area <AREA>\n\nUsage: atlas --area <AREA>", "no-argument --area"},
		{"Options:\n  --area  the area [required]\n\nMissing required argument: area", "no-argument area"},
		{"Usage: atlas [OPTIONS]\nTry 'atlas --help' for help.\n╭─ Error ───────╮\n│ No such option: --fast │\n╰───────────────╯", "bad-argument --fast"},
		{"Error: unknown command \"serv\" for \"atlas\"", "bad-argument serv"},
		{"Usage: atlas [--fast] <folder> [more...]", "usage <folder>"},
	})
}

func TestProse(t *testing.T) {
	check(t, [][2]string{
		{"launch: Executable doesn't exist at /opt/shell\n╔════════╗\n║ Please run the following command to download it: ║\n║     npx playwright install ║\n║ <3 ║\n╚════════╝",
			"no-file /opt/shell run=npx playwright install"},
		{"You are not logged in. Run `atlas auth login` first.", "no-sign-in run=atlas auth login"},
		{"Error: ffmpeg is not installed. Install it with brew install ffmpeg, then retry.", "no-program ffmpeg run=brew install ffmpeg"},
		{"Could not find the Blender executable. Set BLENDER_PATH.", "no-program Blender variables=BLENDER_PATH"},
		{"Error: no index found.\nRun: atlas index --all", "demand run=atlas index --all"},
		{"atlas requires Node.js 22 or later (current: v18.20.1)", "wrong-version node needs=22 or later has=v18.20.1"},
		{"Connecting to db.example.com:7687\nError: could not connect", "unanswered db.example.com:7687"},
		{"Cannot reach the editor. See https://docs.example.com/setup", "unanswered"},
		{"error: password authentication failed for user \"sam\"", "rejected"},
		{"ERROR: name or password not valid", "rejected"},
		{"Error executing tool cut: [Errno 2] No such file or directory: 'ffmpeg'", "no-program ffmpeg"},
		{"cannot connect to postgresql://sam:2024#win ter@db:5432/maps", "unanswered db:5432"},
		{"Another instance is already running (pid 7)", "locked"},
		{"Vault directory does not exist: /Users/sam/My Notes/main", "no-file /Users/sam/My Notes/main"},
		{`FileNotFoundError: [Errno 2] No such file or directory: 'C:\\maps\\a.db'`, `no-file C:\maps\a.db`},
		{"Errore: Accesso negato. (os error 5)", "forbidden"},
		{"fatal: index is damaged", ""},
	})
}

func TestWhichErrorIsTheLastWord(t *testing.T) {
	const refused = "Error: connect ECONNREFUSED 127.0.0.1:5432\n"
	check(t, [][2]string{
		{refused + "Failed to start server\nShutting down", "refused 127.0.0.1:5432"},
		{refused + "Make sure that DATABASE_URL is set correctly", "refused 127.0.0.1:5432 variables=DATABASE_URL"},
		{refused + refused + "[Fatal] Stack: Error: too many retries\n    at connect (/srv/a.js:1:1)", "refused 127.0.0.1:5432"},
		{refused + "fatal: index is damaged", ""},
		{refused + "MAP_KEY is required", "no-variable MAP_KEY"},
		{refused + "Server running on stdio", "refused 127.0.0.1:5432 survived"},
		{"ERROR: Cannot find module 'fsevents', polling instead", "no-module fsevents survived"},
		{"WARNING: MAP_KEY is not set\n" + refused, "refused 127.0.0.1:5432"},
		{"\x1b[31m2026-01-02 10:00:01.5 | ERROR | atlas.db:open:12 - cannot open /srv/a.db: permission denied\x1b[0m", "forbidden /srv/a.db"},
		{`{"level":50,"msg":"startup","err":{"message":"getaddrinfo ENOTFOUND db"}}`, "unresolved db"},
		{`{"level":"info","msg":"no MAP_KEY set"}`, ""},
		{"╭── Traceback (most recent call last) ──╮\n│ /srv/a.py:3 in main │\n│ ❱ 3 │ key = missing('MAP_KEY') │\n╰──╯\nOSError: [Errno 30] Read-only file system: 'logs'", "read-only logs"},
	})
}

func TestFeaturesNameTheVersionsThatHaveThem(t *testing.T) {
	check(t, [][2]string{
		{"SyntaxError: Unexpected token '??='", "new-feature ??= module=node needs=>=16.11"},
		{"TypeError: list.toSorted is not a function", "new-feature toSorted module=node needs=>=20"},
		{"ImportError: cannot import name 'UTC' from 'datetime'", "new-feature UTC module=python needs=>=3.11"},
		{"  File \"a.py\", line 3\n    match kind:\n          ^\nSyntaxError: invalid syntax", "new-feature match module=python needs=>=3.10"},
		{"SyntaxError: Unexpected end of input", "bad-syntax"},
	})
}

func TestRepeats(t *testing.T) {
	if got := Read(strings.Repeat("Error: connect ECONNREFUSED 127.0.0.1:6379\nretrying\n", 3)).Repeats; got != 2 {
		t.Errorf("got %d repeats", got)
	}
}

func TestAnyMixOfLinesIsRead(t *testing.T) {
	t.Parallel()
	pieces := []string{"Traceback (most recent call last):", `  File "a.py", line 1`, "    at f (/a.js:1:1)", "^", "Error:", "Usage:", "npm error", "npm error code E404", "goroutine 1 [running]:",
		"Caused by:", "During handling of the above exception", "│", "{\"level\":\"error\"}", "level= msg=", "[x]", "ERROR", "10:00:00", "A_KEY is required:", "  - B", "\xff\x1b[", "Node.js v20"}
	rapid.Check(t, func(t *rapid.T) {
		r := Read(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), rapid.SampledFrom([]string{"\n", " ", "\r\n"}).Draw(t, "between")))
		for _, c := range append(r.All(), r.Complaint) {
			if c.Kind != Unknown && c.Line == "" || strings.ContainsAny(c.Line+c.Subject+c.Command, "\x1b\n") {
				t.Fatalf("%#v", c)
			}
		}
	})
}

func BenchmarkLongRecords(b *testing.B) {
	var lines []string
	for i := range 120 {
		lines = append(lines, "error: "+strings.Repeat(string(rune('a'+i%26))+"x cannot be <b>done</b> at /srv/a ", 40))
	}
	for b.Loop() {
		read(lines).All()
	}
}

func TestSyntaxThatIsTooNew(t *testing.T) {
	for text, needs := range map[string]string{
		"  File \"/srv/s.py\", line 3\n    type Zoom = int\n         ^^^^\nSyntaxError: invalid syntax":     ">=3.12",
		"  File \"/srv/s.py\", line 3\n    def first[T](items):\n             ^\nSyntaxError: expected '('": ">=3.12",
		"/srv/s.js:2\nusing file = open();\n      ^^^^\n\nSyntaxError: Unexpected identifier 'file'":        ">=24",
		"  File \"/srv/s.py\", line 3\n    zoom = = 3\n           ^\nSyntaxError: invalid syntax":           "",
	} {
		if got := Read(text); got.Needs != needs {
			t.Errorf("%q: got %+v", text, got.Complaint)
		}
	}
}
