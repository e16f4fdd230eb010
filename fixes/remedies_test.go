package fixes

import (
	"slices"
	"testing"

	"mcp-doctor/internal/evidence"
)

func onWindows(rule evidence.PathRule, spawn evidence.Spawn, argv ...string) *evidence.Case {
	return &evidence.Case{OS: "windows", Server: evidence.Server{Argv: argv, Rules: evidence.Rules{EnvPath: rule}},
		Launch: evidence.Launch{Argv: argv, Spawn: spawn, Env: []string{`Path=C:\W`}}}
}

func TestRepairsSurviveWindows(t *testing.T) {
	const bare, replaces = evidence.SpawnCmd, evidence.PathReplaces
	ignored := onWindows(replaces, "", "x")
	ignored.Server.Env, ignored.Server.Problems = []string{`Path=C:\own`}, []evidence.Problem{{ID: evidence.PathIgnoredProblem}}
	tools, spaced := []string{`C:\tools`}, evidence.Location{Path: `C:\Program Files\uv\uvx.exe`}
	for name, c := range map[string]struct {
		fix  Fix
		want []string
	}{
		"appended":          {ExtendPath(onWindows(evidence.PathAppended, "", "x"), "", nil, tools), []string{`Path=C:\tools`}},
		"put first":         {ExtendPath(onWindows(evidence.PathAppended, "", "x"), "", tools, nil), []string{`PATH=C:\tools;C:\W`}},
		"ignored spelling":  {ExtendPath(ignored, "", nil, tools), []string{`PATH=C:\own;C:\W;C:\tools`}},
		"pin":               {AddOption(onWindows(replaces, "", "uvx", "x"), OtherRuntime, "--with", "mcp<2"), []string{"uvx", "--with", "mcp<2", "x"}},
		"pin, bare cmd":     {AddOption(onWindows(replaces, bare, "uvx", "x"), OtherRuntime, "--with", "mcp>=1,<2"), []string{"uvx", "--with", "mcp >=1,<2", "x"}},
		"pin, cmd /c":       {AddOption(onWindows(replaces, "", "cmd", "/c", "uvx", "x"), OtherRuntime, "--with", "mcp<2"), []string{"cmd", "/c", "uvx", "--with", "mcp <2", "x"}},
		"operator":          {AddOption(onWindows(replaces, bare, "uvx", "x"), NamedFolder, "--directory", `C:\R&D`), nil},
		"full path":         {UseFullPath(onWindows(replaces, "", "uvx", "x"), "", spaced), []string{spaced.Path, "x"}},
		"spaced, bare cmd":  {UseFullPath(onWindows(replaces, bare, "uvx", "x"), "", spaced), []string{`PATH=C:\Program Files\uv;C:\W`}},
		"docker's programs": {UseFullPath(onWindows(replaces, "", "docker"), "", evidence.Location{Path: `C:\d\docker.exe`}), []string{`C:\d\docker.exe`, `PATH=C:\W;C:\d`}},
	} {
		if got := slices.Concat(c.fix.Edit.Argv, c.fix.Edit.Env); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
