package wincmd

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mcp-doctor/internal/evidence"
)

func machine() Disk {
	files := map[string]string{
		`c:\node js\npx`: "#!/usr/bin/env bash\n", `c:\node js\npx.cmd`: "@ECHO OFF", `c:\node js\node.exe`: "MZ",
		`c:\bin\node.cmd`: "", `c:\bin\python3.12.exe`: "MZ", `c:\%a%\x.cmd`: "",
		`c:\bin\serve`: "#! /usr/bin/env node --flag\r\n", `c:\bin\strict`: "#!/bin/node -e\n", `c:\bin\plain.py`: "print()",
	}
	return Disk{
		Shell: `c:\cmd.exe`,
		Head:  func(path string) []byte { return []byte(files[path]) },
		Find: func(path string) (string, bool) {
			path = strings.ToLower(path)
			_, ok := files[path]
			return path, ok
		},
	}
}

func TestResolve(t *testing.T) {
	const resolved, direct, cmd = evidence.SpawnResolved, evidence.SpawnDirect, evidence.SpawnCmd
	shell := func(line string) Command { return Command{`c:\cmd.exe`, `c:\cmd.exe /d /s /c "` + line + `"`} }
	for _, c := range []struct {
		style evidence.Spawn
		argv  []string
		want  Command
		err   error
	}{
		{direct, []string{"npx"}, Command{}, syscall.ENOENT},
		{direct, []string{"absent.CMD. "}, Command{}, syscall.EINVAL},
		{direct, []string{""}, Command{}, syscall.ENOENT},
		{direct, []string{"python3.12"}, Command{`c:\bin\python3.12.exe`, "python3.12"}, nil},
		{direct, []string{"node", "", `a b\`, `\"`, "a&b"}, Command{`c:\node js\node.exe`, `node "" "a b\\" "\\\"" a&b`}, nil},
		{resolved, []string{"node", "a\nb"}, Command{`c:\node js\node.exe`, "node a\nb"}, nil},
		{resolved, []string{"npx", "-y", "a b&c"}, shell(`"c:\node js\npx.cmd" -y ^"a^ b^&c^"`), nil},
		{resolved, []string{"NPX.cmd", `"&`}, shell(`"c:\node js\npx.cmd" ^^^"\^^^"^^^&^^^"`), nil},
		{resolved, []string{`c:\%a%\x`, "%b%"}, shell(`c:\^%^a^%^\x.cmd ^"^%^b^%^"`), nil},
		{resolved, []string{"npx", "a\nb"}, Command{}, syscall.EINVAL},
		{resolved, []string{"npx -y x"}, Command{}, syscall.ENOENT},
		{resolved, []string{"serve", "x"}, Command{`c:\node js\node.exe`, `node c:\bin\serve x`}, nil},
		{resolved, []string{"strict"}, Command{}, syscall.ENOENT},
		{resolved, []string{"plain.py"}, shell(`"c:\bin\plain.py"`), nil},
		{cmd, []string{"uvx", "mcp<2", "%A%", "a b"}, Command{`c:\cmd.exe`, `cmd.exe /c uvx mcp<2 %A% "a b"`}, nil},
		{cmd, []string{"npx -y x"}, Command{`c:\cmd.exe`, `cmd.exe /c "npx -y x"`}, nil},
		{cmd, []string{"CMD", "/c", `c:\node js\npx`, "a&b"}, Command{`c:\cmd.exe`, `CMD /c "c:\node js\npx" a&b`}, nil},
		{cmd, []string{`d:\cmd.exe`}, Command{}, syscall.ENOENT},
	} {
		got, err := machine().Resolve(c.style, c.argv, []string{`Path="C:\node js";;C:\bin\`})
		if got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%q %q:\ngot  %v, %v\nwant %v, %v", c.style, c.argv, got, err, c.want, c.err)
		}
	}
}

func TestChildEnv(t *testing.T) {
	got := ChildEnv([]string{"a=1", "", "Temp=", "A=2"}, []string{`SystemRoot=C:\W`, `TEMP=C:\T`, "OTHER=1"})
	if want := []string{"Temp=", "A=2", `SystemRoot=C:\W`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if ChildEnv(nil, nil) == nil {
		t.Error("a nil list would inherit everything")
	}
}

func TestDesktopPath(t *testing.T) {
	got := DesktopPath(
		[]string{`SYSTEMROOT=C:\W`, `PATH=C:\terminal`, "USERNAME=me", `NVM=C:\stale`},
		[]string{`Path=%SystemRoot%\system32;;%NVM%;C:\50%;%UNSET%\x`, `NVM=%BASE%\nvm`, `BASE=D:`, "USERNAME=SYSTEM"},
		[]string{`PATH=%PATH%;c:\w\System32;"C:\Users\%USERNAME%\a b"`},
	)
	if want := []string{`C:\W\system32`, `D:\nvm`, `C:\50%`, `%UNSET%\x`, `C:\Users\me\a b`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExposed(t *testing.T) {
	for arg, want := range map[string]string{"mcp<2": "<", "db?a=1&b=2": "&", "pa^ss": "^", "a^&b|c": "|",
		"mcp <2": "", "a^&b": "", "&&": "", "2>nul": "", "plain": "", "": ""} {
		if got := Exposed(arg); got != want {
			t.Errorf("%q: got %q, want %q", arg, got, want)
		}
	}
}
