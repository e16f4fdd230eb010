package realclients

import (
	"maps"
	"strings"
)

// dialect is one client's way to write an entry, with variations on it.
type dialect struct {
	// file lies under the home folder, and trust are the files that approve it.
	file  string
	trust map[string]string
	// plain is a config whose entry ends in MORE, and rich is what to put there to exercise the rest of the rules.
	plain, rich string
	// forms each replace one text in plain.
	forms map[string][2]string

	// listing are the arguments that start the servers with no model. requests go to its stdin, and the reply to the last ends the run.
	listing  []string
	requests string
	// listingName is the name that it gives only when listing, where it also declares no capabilities.
	listingName string
	// incidental are the beginnings of variables that identify a run or an installation.
	incidental []string
}

const (
	richEnv = `{"OWN": "1", "BRACED": "${NOTES_DIR}", "BARE": "$NOTES_DIR", "PLAIN": "{env:NOTES_DIR}", "GONE": "a${NOTES_UNSET}b", ` +
		`"OWN_TOKEN": "pa$sword", "PATH": "/bin", "PYTHONPATH": "/srv/lib"}`
	usualConfig = `{"mcpServers": {"notes": {"command": PROGRAM, "args": [ARGS] MORE}}}`
	usualRich   = `, "cwd": "sub", "env": ` + richEnv
)

func jsonForms(more map[string][2]string) map[string][2]string {
	forms := map[string][2]string{
		"byte order mark":   {`{"mcp`, "\ufeff" + `{"mcp`},
		"comment":           {"MORE", "/* mine */"},
		"trailing comma":    {"MORE", ","},
		"unknown field":     {"MORE", `, "colour": "red"`},
		"timeout in quotes": {"MORE", `, "timeout": "30000"`},
		"number in args":    {"ARGS", "ARGS, 8080"},
		"disabled":          {"MORE", `, "disabled": true`},
		"not enabled":       {"MORE", `, "enabled": false`},
		"number in env":     {"MORE", `, "env": {"PORT": 8080}, "environment": {"PORT": 8080}`},
		"null in env":       {"MORE", `, "env": {"PORT": null}, "environment": {"PORT": null}`},
		"broken neighbour":  {`"notes":`, `"other": {"command": 1}, "notes":`},
	}
	maps.Copy(forms, more)
	return forms
}

func dialects() map[string]dialect {
	usualForms := jsonForms(map[string][2]string{
		"foreign type": {"MORE", `, "type": "local"`},
		"no wrapper":   {usualConfig, `{"notes": {"command": PROGRAM, "args": [ARGS]}}`},
	})
	mcpList := []string{"mcp", "list"}
	all := map[string]dialect{
		"claude-code": {
			file: "project/.mcp.json", plain: usualConfig, rich: usualRich, forms: usualForms,
			trust:   map[string]string{".claude.json": `{"projects": {PROJECT: {"hasTrustDialogAccepted": true, "enabledMcpjsonServers": ["notes"]}}}`},
			listing: mcpList, incidental: []string{"CLAUDE_CODE_", "AI_AGENT="},
		},
		"gemini": {
			file: ".gemini/settings.json", plain: usualConfig, rich: usualRich, forms: usualForms,
			trust:   map[string]string{".gemini/trustedFolders.json": `{PROJECT: "TRUST_FOLDER"}`},
			listing: mcpList, listingName: "mcp-test-client", incidental: []string{"GEMINI_CLI_NO_RELAUNCH="},
		},
		"qwen": {
			file: ".qwen/settings.json", plain: usualConfig, rich: usualRich, forms: usualForms,
			listing: mcpList, listingName: "mcp-test-client", incidental: []string{"QWEN_CODE_"},
		},
		"copilot": {
			file: ".copilot/mcp-config.json", plain: usualConfig, rich: usualRich, forms: usualForms,
			incidental: []string{"COPILOT_"},
		},
		"opencode": {
			file:  "project/opencode.json",
			plain: `{"mcp": {"notes": {"type": "local", "command": [PROGRAM, ARGS] MORE}}}`, rich: `, "cwd": "sub", "environment": ` + richEnv,
			forms: jsonForms(map[string][2]string{
				"foreign type":        {`"local"`, `"stdio"`},
				"no type":             {`"type": "local", `, ""},
				"foreign env":         {"MORE", `, "env": {"A": "1"}`},
				"command and args":    {"[PROGRAM, ARGS]", `PROGRAM, "args": [ARGS]`},
				"foreign root":        {`"mcp"`, `"mcpServers"`},
				"limit for each step": {"MORE", `, "timeout": {"startup": 30000}`},
				"missing file":        {"ARGS", `ARGS, "{file:absent}"`},
			}),
			listing: mcpList, incidental: []string{"OPENCODE_PID="},
		},
		"codex": {
			file:  ".codex/config.toml",
			plain: "[mcp_servers.notes]\ncommand = PROGRAM\nargs = [ARGS]\nMORE\n",
			rich:  "cwd = SUB\nenv_vars = [\"NOTES_TOKEN\", \"NOTES_UNSET\"]\nenv = " + strings.ReplaceAll(richEnv, `": `, `" = `),
			forms: map[string][2]string{
				"byte order mark":        {"[mcp", "\ufeff[mcp"},
				"unknown field":          {"MORE", `type = "stdio"`},
				"number in env":          {"MORE", "env = {PORT = 8080}"},
				"not enabled":            {"MORE", "enabled = false"},
				"disabled":               {"MORE", "disabled = true"},
				"with a url":             {"MORE", `url = "http://localhost/mcp"`},
				"foreign root":           {"mcp_servers", "mcpServers"},
				"dot in the name":        {".notes", `."my.notes"`},
				"space in the name":      {".notes", `."my notes"`},
				"timeout in quotes":      {"MORE", `startup_timeout_sec = "30"`},
				"token beside a command": {"MORE", `bearer_token_env_var = "HOME"`},
				"table in env_vars":      {"MORE", `env_vars = [{name = "TZ"}]`},
				"broken neighbour":       {"MORE", "[mcp_servers.other]\ncommand = 1"},
			},
			listing: []string{"app-server"},
			requests: `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"t","version":"1"}}}` + "\n" +
				`{"method":"initialized"}` + "\n" + `{"id":2,"method":"thread/start","params":{}}` + "\n",
		},
	}
	kilo := all["opencode"]
	kilo.file, kilo.incidental = ".config/kilo/kilo.json", []string{"KILO_", "KILOCODE_", "OPENCODE_PID="}
	all["kilo"] = kilo
	return all
}
