package realclients

import (
	"fmt"
	"runtime"
	"strings"
	"time"
)

// client says how to make one real client talk to the stand-in model, with no login.
type client struct {
	// name is the doctor's for it. npm is its package, and program lies under node_modules.
	name, npm, program string
	api                api
	// prefix goes before a tool's name, with the server's name for %s.
	prefix string
	// config is the user's file under the home folder, and write gives its text. PROJECT stands for the quoted folder.
	config string
	write  func([]entry) string
	// trust are more files, that approve the project.
	trust map[string]string
	// prompt gives the arguments and variables of one conversation with the model at this URL.
	prompt func(url string) (args, env []string)
	// records are the files that the doctor reads.
	records []record
}

// entry is one server in a config. Its limit is for the start and for each call, as far as the client has settings for them.
type entry struct {
	name  string
	argv  []string
	limit time.Duration
}

const madeUpKey = "made-up"

func clients() []client {
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	return []client{{
		name: "claude-code", npm: "@anthropic-ai/claude-code", program: "@anthropic-ai/claude-code-linux-" + arch + "/claude",
		api: anthropicMessages(), prefix: "mcp__%s__", config: ".claude.json",
		write: func(entries []entry) string {
			return `{"projects": {PROJECT: {"hasTrustDialogAccepted": true}}, "mcpServers": ` + usualEntries(entries) + `}`
		},
		trust: map[string]string{".claude/settings.json": `{"permissions": {"allow": [ALLOWED]}}`},
		prompt: func(url string) (args, env []string) {
			// With tool search the model is offered names alone, and without the wait a slow server misses the first request.
			return []string{"-p", "hi"}, []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey,
				"ENABLE_TOOL_SEARCH=false", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS=120000"}
		},
		records: []record{
			{".cache/claude-cli-nodejs/*/mcp-logs-*/*.jsonl", "*.jsonl", []string{""}},
			{".claude/projects/*/*.jsonl", "transcript.jsonl", []string{`"type":"tool_use"`, `"type":"tool_result"`}},
		},
	}, {
		name: "codex", npm: "@openai/codex", program: ".bin/codex",
		api: openAIResponses(), prefix: "mcp__%s.", config: ".codex/config.toml", write: codexEntries,
		prompt: func(url string) (args, env []string) {
			// A model that Codex knows gets a script runner in place of the tools.
			return []string{"exec", "--skip-git-repo-check", "-c", `model="stand-in"`, "-c", `model_provider="stand-in"`,
				"-c", fmt.Sprintf(`model_providers.stand-in={name="stand-in",base_url=%q,wire_api="responses"}`, url),
				"-c", "mcp_optional_startup_grace_ms=120000", "hi"}, nil
		},
		records: []record{{".codex/sessions/*/*/*/*.jsonl", "transcript.jsonl", []string{`"session_meta"`, `"McpToolCall"`}}},
	}, {
		name: "gemini", npm: "@google/gemini-cli", program: ".bin/gemini",
		api: googleGenerateContent(), prefix: "mcp_%s_", config: ".gemini/settings.json",
		write: func(entries []entry) string {
			return `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "mcpServers": ` + usualEntries(entries) + `}`
		},
		trust: map[string]string{".gemini/trustedFolders.json": `{PROJECT: "TRUST_FOLDER"}`},
		prompt: func(url string) (args, env []string) {
			return []string{"-p", "hi", "--model", "gemini-2.5-pro", "--approval-mode", "yolo"},
				[]string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + madeUpKey}
		},
		records: []record{{".gemini/tmp/*/chats/*.jsonl", "transcript.jsonl", []string{`"projectHash"`, `"toolCalls"`}}},
	}, {
		name: "opencode", npm: "opencode-ai", program: "opencode-linux-" + arch + "/bin/opencode",
		api: anthropicMessages(), prefix: "%s_", config: ".config/opencode/opencode.json", write: opencodeEntries,
		prompt: func(url string) (args, env []string) {
			provider := fmt.Sprintf(`{"npm": "@ai-sdk/anthropic", "options": {"baseURL": %q, "apiKey": %q}, "models": {"model": {}}}`, url, madeUpKey)
			return []string{"run", "hi"}, []string{"OPENCODE_DISABLE_MODELS_FETCH=1",
				`OPENCODE_CONFIG_CONTENT={"model": "stand-in/model", "provider": {"stand-in": ` + provider + `}}`}
		},
	}, {
		name: "kilo", npm: "@kilocode/cli-linux-" + arch, program: "@kilocode/cli-linux-" + arch + "/bin/kilo",
		api: anthropicMessages(), prefix: "%s_", config: ".config/kilo/kilo.json", write: opencodeEntries,
		prompt: func(url string) (args, env []string) {
			provider := fmt.Sprintf(`{"npm": "@ai-sdk/anthropic", "options": {"baseURL": %q, "apiKey": %q}, "models": {"model": {}}}`, url, madeUpKey)
			return []string{"run", "hi"}, []string{"KILO_DISABLE_MODELS_FETCH=1",
				`KILO_CONFIG_CONTENT={"model": "stand-in/model", "provider": {"stand-in": ` + provider + `}}`}
		},
	}, {
		name: "qwen", npm: "@qwen-code/qwen-code", program: ".bin/qwen",
		api: anthropicMessages(), prefix: "mcp__%s__", config: ".qwen/settings.json",
		write: func(entries []entry) string {
			return `{"tools": {"toolSearch": {"enabled": false}}, "mcpServers": ` + usualEntries(entries) + `}`
		},
		prompt: func(url string) (args, env []string) {
			return []string{"-p", "hi", "--auth-type", "anthropic", "--approval-mode", "yolo"},
				[]string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey, "ANTHROPIC_MODEL=stand-in", "QWEN_CODE_LEGACY_MCP_BLOCKING=1"}
		},
	}, {
		name: "copilot", npm: "@github/copilot", program: "@github/copilot-linux-" + arch + "/copilot",
		api: anthropicMessages(), prefix: "%s-", config: ".copilot/mcp-config.json",
		write: func(entries []entry) string { return `{"mcpServers": ` + usualEntries(entries) + `}` },
		prompt: func(url string) (args, env []string) {
			return []string{"-p", "hi", "--allow-all-tools"}, []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_TYPE=anthropic",
				"COPILOT_PROVIDER_BASE_URL=" + url, "COPILOT_PROVIDER_API_KEY=" + madeUpKey, "COPILOT_MODEL=stand-in"}
		},
		records: []record{
			{".copilot/logs/process-*.log", "process.log", []string{"MCP server", "Service initialized"}},
			{".copilot/session-state/*/events.jsonl", "transcript.jsonl", []string{`"session.start"`, `"tool.execution_`}},
		},
	}}
}

// variable is the one that an entry sets. Some clients do not pass on PYTHONPATH.
func (e entry) variable() string {
	if e.name == "needspythonpath" {
		return "PYTHONPATH"
	}
	return "NOTES_LIB"
}

func quoted(words []string) string {
	var list []string
	for _, word := range words {
		list = append(list, fmt.Sprintf("%q", word))
	}
	return strings.Join(list, ", ")
}

func usualEntries(entries []entry) string {
	var members []string
	for _, e := range entries {
		members = append(members, fmt.Sprintf(`%q: {"command": %q, "args": [%s], "env": {%q: "/srv/lib"}, "timeout": %d}`,
			e.name, e.argv[0], quoted(e.argv[1:]), e.variable(), e.limit.Milliseconds()))
	}
	return "{\n" + strings.Join(members, ",\n") + "\n}"
}

func opencodeEntries(entries []entry) string {
	var members []string
	for _, e := range entries {
		members = append(members, fmt.Sprintf(`%q: {"type": "local", "command": [%s], "environment": {%q: "/srv/lib"}, "timeout": %d}`,
			e.name, quoted(e.argv), e.variable(), e.limit.Milliseconds()))
	}
	return "{\"mcp\": {\n" + strings.Join(members, ",\n") + "\n}}"
}

func codexEntries(entries []entry) string {
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&text, "[mcp_servers.%s]\ncommand = %q\nargs = [%s]\nenv = {%s = \"/srv/lib\"}\n", e.name, e.argv[0], quoted(e.argv[1:]), e.variable())
		fmt.Fprintf(&text, "startup_timeout_sec = %[1]v\ntool_timeout_sec = %[1]v\ndefault_tools_approval_mode = \"approve\"\n\n", e.limit.Seconds())
	}
	return text.String()
}
