package clients

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-doctor/internal/environ"
)

// realClient says how to make an installed client start its servers, with no login and no network.
type realClient struct {
	name, program, file string
	args                []string
	// trust is a file in the home folder, and its text, that approve the project.
	trust [2]string
	// requests go to its stdin, and the reply to the last one ends the run.
	requests string
	// incidental are the beginnings of variables that identify a run or an installation, which the model leaves out.
	incidental []string
	// listingName is the name that it gives only in this listing mode, where it also declares no capabilities.
	listingName string
	// plain is a config whose entry ends in MORE, and rich is what to put there to exercise the rest of the rules.
	plain, rich string
	// forms change plain, to compare what the client tolerates.
	forms map[string][2]string
}

func realClients() []realClient {
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	const env = `{"OWN": "1", "BRACED": "${NOTES_DIR}", "BARE": "$NOTES_DIR", "PLAIN": "{env:NOTES_DIR}", "GONE": "a${NOTES_UNSET}b", "OWN_TOKEN": "pa$sword", "PATH": "/bin"}`
	const usual = `{"mcpServers": {"notes": {"command": PROGRAM, "args": [ARGS] MORE}}}`
	jsonForms := func(more map[string][2]string) map[string][2]string {
		more["byte order mark"] = [2]string{`{"mcp`, "\ufeff" + `{"mcp`}
		more["comment"] = [2]string{"MORE", "/* mine */"}
		more["trailing comma"] = [2]string{"MORE", ","}
		more["unknown field"] = [2]string{"MORE", `, "colour": "red"`}
		more["timeout in quotes"] = [2]string{"MORE", `, "timeout": "30000"`}
		more["number in args"] = [2]string{"ARGS", "ARGS, 8080"}
		more["disabled"] = [2]string{"MORE", `, "disabled": true`}
		more["not enabled"] = [2]string{"MORE", `, "enabled": false`}
		more["number in env"] = [2]string{"MORE", `, "env": {"PORT": 8080}, "environment": {"PORT": 8080}`}
		more["null in env"] = [2]string{"MORE", `, "env": {"PORT": null}, "environment": {"PORT": null}`}
		more["broken neighbour"] = [2]string{`"notes":`, `"other": {"command": 1}, "notes":`}
		return more
	}
	usualForms := func() map[string][2]string {
		return jsonForms(map[string][2]string{"foreign type": {"MORE", `, "type": "local"`}, "no wrapper": {usual, `{"notes": {"command": PROGRAM, "args": [ARGS]}}`}})
	}
	return []realClient{{
		name: "claude-code", program: "@anthropic-ai/claude-code-linux-" + arch + "/claude", args: []string{"mcp", "list"}, file: "project/.mcp.json",
		trust:      [2]string{".claude.json", `{"projects": {PROJECT: {"hasTrustDialogAccepted": true, "enabledMcpjsonServers": ["notes"]}}}`},
		incidental: []string{"CLAUDE_CODE_", "AI_AGENT="},
		plain:      usual, rich: `, "cwd": "sub", "env": ` + env, forms: usualForms(),
	}, {
		name: "gemini", program: ".bin/gemini", args: []string{"mcp", "list"}, file: ".gemini/settings.json",
		trust: [2]string{".gemini/trustedFolders.json", `{PROJECT: "TRUST_FOLDER"}`}, listingName: "mcp-test-client",
		incidental: []string{"GEMINI_CLI_NO_RELAUNCH="},
		plain:      usual, rich: `, "cwd": "sub", "env": ` + env, forms: usualForms(),
	}, {
		name: "opencode", program: "opencode-linux-" + arch + "/bin/opencode", args: []string{"mcp", "list"}, file: "project/opencode.json",
		incidental: []string{"OPENCODE_PID="},
		plain:      `{"mcp": {"notes": {"type": "local", "command": [PROGRAM, ARGS] MORE}}}`, rich: `, "cwd": "sub", "environment": ` + env,
		forms: jsonForms(map[string][2]string{"foreign type": {`"local"`, `"stdio"`}, "no type": {`"type": "local", `, ""},
			"foreign env": {"MORE", `, "env": {"A": "1"}`}, "command and args": {"[PROGRAM, ARGS]", `PROGRAM, "args": [ARGS]`},
			"foreign root": {`"mcp"`, `"mcpServers"`}, "limit for each step": {"MORE", `, "timeout": {"startup": 30000}`},
			"missing file": {"ARGS", `ARGS, "{file:absent}"`}}),
	}, {
		name: "codex", program: ".bin/codex", args: []string{"app-server"}, file: ".codex/config.toml",
		requests: `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"t","version":"1"}}}` + "\n" +
			`{"method":"initialized"}` + "\n" + `{"id":2,"method":"thread/start","params":{}}` + "\n",
		plain: "[mcp_servers.notes]\ncommand = PROGRAM\nargs = [ARGS]\nMORE\n",
		rich:  "cwd = SUB\nenv_vars = [\"NOTES_TOKEN\", \"NOTES_UNSET\"]\nenv = " + strings.ReplaceAll(env, `": `, `" = `),
		forms: map[string][2]string{"byte order mark": {"[mcp", "\ufeff[mcp"}, "unknown field": {"MORE", `type = "stdio"`},
			"number in env": {"MORE", "env = {PORT = 8080}"}, "not enabled": {"MORE", "enabled = false"}, "disabled": {"MORE", "disabled = true"},
			"with a url": {"MORE", `url = "http://localhost/mcp"`}, "foreign root": {"mcp_servers", "mcpServers"},
			"dot in the name": {".notes", `."my.notes"`}, "space in the name": {".notes", `."my notes"`}, "timeout in quotes": {"MORE", `startup_timeout_sec = "30"`},
			"token beside a command": {"MORE", `bearer_token_env_var = "HOME"`}, "table in env_vars": {"MORE", `env_vars = [{name = "TZ"}]`},
			"broken neighbour": {"MORE", "[mcp_servers.other]\ncommand = 1"}},
	}}
}

// run gives a config to the real client and to our model of it. The recording is nil if the client started nothing.
func (c realClient) run(t *testing.T, text string) (*recording, *Config) {
	t.Helper()
	installed := os.Getenv("MCP_DOCTOR_REAL_CLIENTS")
	if installed == "" || runtime.GOOS != "linux" {
		t.Skip("needs Linux, and MCP_DOCTOR_REAL_CLIENTS as docs/clients.md describes")
	}
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	project, saved := filepath.Join(home, "project"), filepath.Join(home, "recording.json")
	self, _ := os.Executable()
	args := fmt.Sprintf(`%q, %q, "two words", "~/x", "$NOTES_DIR", "${NOTES_DIR}", "${NOTES_UNSET}", "${NOTES_UNSET:-d}", `+
		`"${env:NOTES_DIR}", "{env:NOTES_DIR}", "a{env:NOTES_UNSET}b", "%%NOTES_DIR%%"`, recordFlag, saved)
	fill := strings.NewReplacer("PROGRAM", fmt.Sprintf("%q", self), "ARGS", args, "MORE", "",
		"PROJECT", fmt.Sprintf("%q", project), "SUB", fmt.Sprintf("%q", project+"/sub"))
	for name, content := range map[string]string{c.file: text, c.trust[0]: c.trust[1], "project/sub/keep": "", "project/.env": "FROM_DOTENV=1\n"} {
		if name == "" {
			continue
		}
		file := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(fill.Replace(content)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m := Machine{Dir: project, ReadFile: os.ReadFile, Env: environ.Env{OS: "linux", Vars: []string{
		"HOME=" + home, "TMPDIR=" + t.TempDir(), "PATH=" + filepath.Dir(node) + ":/bin", "LANG=C.UTF-8", "TZ=UTC", "USER=sam", "NOTES_DIR=/srv/notes",
		"NOTES_TOKEN=abc", "OTEL_SERVICE_NAME=x", "DATABASE_URL=x", "SSH_AUTH_SOCK=/none", "NOTES_URL=https://sam:" + "pw@example.com"}}}
	config := load(t, c.name, filepath.Join(home, c.file), fill.Replace(text), m)

	c.start(t, filepath.Join(installed, "node_modules", c.program), saved, m)
	data, err := os.ReadFile(saved)
	if err != nil {
		return nil, config
	}
	var seen recording
	if err := json.Unmarshal(data, &seen); err != nil {
		t.Fatal(err)
	}
	// Codex puts a folder of its own tools in front of PATH.
	env := environ.Env{Vars: seen.Env}
	folders := slices.DeleteFunc(env.Path(), func(folder string) bool {
		return strings.HasPrefix(folder, installed) || strings.HasPrefix(folder, home)
	})
	seen.Env = env.With("PATH=" + strings.Join(folders, ":")).Vars
	return &seen, config
}

// start runs the client to its end, in namespaces that have no network and that take its children with them.
func (c realClient) start(t *testing.T, program, saved string, m Machine) {
	t.Helper()
	if _, err := os.Stat(program); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "unshare", slices.Concat([]string{"--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", program}, c.args)...)
	cmd.Dir, cmd.Env = m.Dir, m.Env.Vars
	stdin, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, _ = io.WriteString(stdin, c.requests); c.requests == "" {
		stdin.Close()
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		t.Logf("%.300s", lines.Text())
		if strings.HasPrefix(lines.Text(), "unshare:") {
			t.Error("cannot run the client without a network")
		}
		if strings.Contains(lines.Text(), `"id":2`) {
			// Servers start after the reply, and nothing says that there are none to wait for.
			for end := time.Now().Add(5 * time.Second); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
				if data, _ := os.ReadFile(saved); len(data) > 0 {
					break
				}
			}
			stdin.Close()
		}
	}
	_ = cmd.Wait()
}

func TestRealClientsLaunchAsModelled(t *testing.T) {
	for _, c := range realClients() {
		for name, more := range map[string]string{"plain": "", "rich": c.rich} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				seen, config := c.run(t, strings.Replace(c.plain, "MORE", more, 1))
				if seen == nil {
					t.Fatal("the client did not start the server")
				}
				launch, rules := config.Entries[0].Launch, config.Entries[0].Server.Rules
				expect(t, "arguments", launch.Argv, seen.Argv)
				expect(t, "folder", launch.Dir, seen.Dir)
				expect(t, "variables that only the model has", c.missing(launch.Env, seen.Env), nil)
				expect(t, "variables that only the client has", c.missing(seen.Env, launch.Env), nil)
				expect(t, "probes", rules.Probes, seen.First == "server/discover")
				expect(t, "version", rules.Offers, seen.Offers)
				if c.listingName == "" || seen.Name != c.listingName {
					expect(t, "name", rules.ClientName, seen.Name)
					expect(t, "roots", rules.Roots, seen.Roots)
				}
			})
		}
	}
}

// missing lists the variables of one environment that the other lacks, or has with another value.
func (c realClient) missing(from, in []string) (pairs []string) {
	for _, pair := range from {
		if !slices.Contains(in, pair) && !slices.ContainsFunc(c.incidental, func(start string) bool { return strings.HasPrefix(pair, start) }) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func TestRealClientsTolerateWhatTheModelDoes(t *testing.T) {
	for _, c := range realClients() {
		for name, change := range c.forms {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				seen, config := c.run(t, strings.Replace(c.plain, change[0], change[1], 1))
				starts := !config.refused()
				for _, entry := range config.Entries {
					ours := entry.Server.Name != "other"
					starts = starts && (!ours || entry.Server.Skip == "")
					for _, problem := range entry.Server.Problems {
						starts = starts && (!problem.Fatal || !ours && !config.Client.allOrNothing)
					}
				}
				expect(t, "the model starts the server", starts, seen != nil)
			})
		}
	}
}
