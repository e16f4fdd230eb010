package clients

import (
	"strings"
	"testing"

	"mcp-doctor/internal/evidence"
)

func logged(level, message string) string {
	return "2026-05-01T10:00:00.000Z [notes] [" + level + "] " + message + "\n"
}

func launchLogged(command, args, paths string) string {
	return logged("info", "Initializing server... { metadata: undefined }") + logged("info", launchRecord+command+
		" with args and path: {\n  metadata: {\n    args: [\n      "+args+",\n      [length]: 2\n    ],\n    paths: [ "+paths+", [length]: 2 ]\n  }\n} %o")
}

func TestReadLog(t *testing.T) {
	const npx = `{"command": "npx", "args": ["-y", "it's"]}`
	started := launchLogged("/opt/bin/npx", `'-y', "it's"`, `'/opt/bin', '/bin'`)
	closed := logged("error", "Server disconnected. For troubleshooting guidance, see the manual { metadata: { context: 'connection' } }")
	for _, c := range []struct{ name, entry, log, argv, path, lastError string }{
		{"crash", npx, launchLogged("/old/npx", `'-y', "it's"`, "'/old'") + logged("error", "old") + started + "Error: no such module\n    at x\n" + closed,
			"/opt/bin/npx -y it's", "/opt/bin:/bin", "Error: no such module"},
		{"notice alone", npx, started + closed, "/opt/bin/npx -y it's", "/opt/bin:/bin", "Server disconnected"},
		{"harmless stderr", npx, started + "Error: no cache yet\n", "/opt/bin/npx -y it's", "/opt/bin:/bin", ""},
		{"Windows", npx, strings.ReplaceAll(launchLogged(`C:\WINDOWS\System32\cmd.exe`, `'/C', 'C:\\my node\\npx.cmd', '-y', "it's"`, `'C:\\a', 'C:\\b'`), "\n", "\r\n"),
			`C:\my node\npx.cmd -y it's`, `C:\a;C:\b`, ""},
		{"wrapped", `{"command": "/b/mcp-doctor", "args": ["proxy", "--", "x"]}`, launchLogged("/b/mcp-doctor", `'proxy', '--', 'x'`, "'/p'"), "x", "/p", ""},
		{"other arguments", `{"command": "npx", "args": ["-y", "new"]}`, started + closed, "", "", ""},
		{"other command", `{"command": "/new/npx", "args": ["-y", "it's"]}`, started + closed, "", "", ""},
		{"PATH of its own", `{"command": "npx", "args": ["-y", "it's"], "env": {"PATH": "/new"}}`, started, "", "", ""},
		{"older build", npx, logged("error", "old") + logged("info", "Initializing server...") + logged("error", "spawn npx ENOENT {") + closed, "", "", "spawn npx ENOENT"},
		{"cut short", npx, started[:strings.Index(started, "it's")], "", "", ""},
	} {
		launch, lastError := ReadLog([]byte(c.log), one(t, "claude-desktop", c.entry, linux()).Entries[0])
		var argv, path string
		if launch != nil {
			argv, path = strings.Join(launch.Argv, " "), variable(Entry{Launch: *launch}, "PATH")
			expect(t, c.name, launch.Source, evidence.Recorded)
		}
		expect(t, c.name, []string{argv, path, lastError}, []string{c.argv, c.path, c.lastError})
	}
}

func TestLogPaths(t *testing.T) {
	paths := func(file string, m Machine) []string {
		config := load(t, "", file, notesFile, m)
		return config.LogPaths(config.Entries[0].Server)
	}
	mac := machine("darwin", nil)
	expect(t, "macOS", paths(mac.appData("Claude/claude_desktop_config.json"), mac), []string{"/home/sam/Library/Logs/Claude/mcp-server-notes.log"})
	expect(t, "a copy of the file", paths("/tmp/claude_desktop_config.json", mac), nil)
	const cache = `C:\Users\sam\AppData\Local\Packages\Claude_abc\LocalCache\`
	const file = cache + `Roaming\Claude\claude_desktop_config.json`
	expect(t, "MSIX", paths(file, machine("windows", files{file: ""}))[:2],
		[]string{cache + `Roaming\Claude\logs\mcp-server-notes.log`, cache + `Local\Claude\logs\mcp-server-notes.log`})
}
