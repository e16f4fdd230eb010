package causes

import (
	"strings"
	"testing"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

func caseOn(system, client string, trace evidence.Trace, argv ...string) *evidence.Case {
	return &evidence.Case{OS: system, Trace: trace, Server: evidence.Server{Argv: argv, Transport: evidence.Stdio, Rules: clients.Named(client).Rules},
		Launch: evidence.Launch{Argv: argv, Transport: evidence.Stdio}, Facts: evidence.Facts{Command: &evidence.Resolution{Name: argv[0], Path: argv[0]}}}
}

func diedSaying(line string) evidence.Trace {
	return evidence.Trace{End: evidence.EndExited, Stage: evidence.StageInitialize, Exit: &evidence.Exit{Code: 1}, Stderr: []string{line}}
}

func TestAScriptWithoutShebangOnAMac(t *testing.T) {
	for key, want := range map[[2]string]int{{"darwin", "vscode"}: 1, {"linux", "vscode"}: 0, {"darwin", "codex"}: 0} {
		c := caseOn(key[0], key[1], evidence.Trace{End: evidence.EndReady}, "/start")
		c.Facts.Command.Fault = evidence.NoShebang
		if got := newInquiry(c).remainingProblems(nil); len(got) != want {
			t.Errorf("%v: %+v", key, got)
		}
	}
}

func TestACrashUnderPyIsNotTheStoresPlaceholder(t *testing.T) {
	const stub = `C:\WindowsApps\python3.exe`
	for command, want := range map[string]Code{`C:\Windows\py.exe`: moduleMissing, stub: commandNotFound} {
		c := caseOn("windows", "cursor", diedSaying("ModuleNotFoundError: No module named 'yaml'"), command, "s.py")
		c.Facts.Stdio, c.Facts.Runtimes = &evidence.StdioFacts{Runtime: "python"}, []evidence.Runtime{{Name: "python", Path: stub, Error: evidence.StorePlaceholder}}
		if got := Classify(c).Findings[0]; got.Code != want {
			t.Errorf("%s: %+v", command, got)
		}
	}
}

func TestPowerShellRefusesAScript(t *testing.T) {
	c := caseOn("windows", "zed", diedSaying(`npx : File C:\nodejs\npx.ps1 cannot be loaded because running scripts is disabled on this system.`), "npx", "x")
	if got := Classify(c).Findings[0]; got.Code != windowsShim || !strings.Contains(got.Help, "npx.cmd") {
		t.Errorf("%+v", got)
	}
}

func TestASharedFileGetsAReferenceAndNoSecret(t *testing.T) {
	for reference, want := range map[string]string{"${env:NAME}": "${env:NOTES_TOKEN}", "": "add NOTES_TOKEN to the entry's env"} {
		c := caseOn("linux", "cursor", diedSaying("NOTES_TOKEN environment variable is required"), "notes")
		c.Server.Reference = reference
		if got := Classify(c).Findings[0]; !strings.Contains(got.Help, want) {
			t.Errorf("%q: %+v", reference, got)
		}
	}
}
