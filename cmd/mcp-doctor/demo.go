package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/demo"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/clients"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Diagnose and repair built-in broken servers, in a scratch folder",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := interruptible(command)
			defer stop()
			scratch, err := os.MkdirTemp("", "mcp-doctor-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			if err := a.demoRepair(ctx, scratch); err != nil {
				return err
			}
			a.say(a.stdout, "")
			if err := a.demoProxy(ctx, scratch); err != nil {
				return err
			}
			a.say(a.stdout, "\nThat was the demo. To check your own servers, run: mcp-doctor")
			return nil
		},
	}
}

// demoServerCommand is how the demo's servers run as processes of their own.
func (a *app) demoServerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo-server NAME [FILE]", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == "unterminated" {
				demo.Unterminated(a.stdin, a.stdout)
				return nil
			}
			return demo.Notes(a.stdin, a.stdout, args[1:])
		},
	}
}

// demoConfig has a healthy server, two that can be repaired and one that only its author can mend.
const demoConfig = `{
  "mcpServers": {
    "calendar": { "command": %[1]s, "args": ["demo-server", "notes"] },
    "notes": {
      "command": "demo-notes",
      "args": ["demo-server", "notes"]
    },
    "recipes": {
      "command": %[1]s,
      "args": ["demo-server", "notes", "./recipes.txt"]
    },
    "weather": { "command": %[1]s, "args": ["demo-server", "unterminated"] }
  }
}
`

// demoMachine makes a home folder whose terminal has one program more than its desktop apps.
func (a *app) demoMachine(home string) (*app, string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, "", err
	}
	bin := filepath.Join(home, "bin")
	program := filepath.Join(bin, "demo-notes")
	if a.env.OS == "windows" {
		program += ".exe"
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return nil, "", err
	}
	quoted, _ := json.Marshal(program)
	config := filepath.Join(home, "claude_desktop_config.json")
	err = errors.Join(os.Mkdir(bin, 0o700), os.WriteFile(program, binary, 0o700),
		os.WriteFile(filepath.Join(home, "recipes.txt"), []byte("soup\n"), 0o600), os.WriteFile(config, fmt.Appendf(nil, demoConfig, quoted), 0o600))
	inner := *a
	inner.dir = home
	inner.env = a.env.Only("SystemRoot", "TERM").With("HOME="+home, "USERPROFILE="+home, "PATH="+bin, "MCP_DOCTOR_HOME="+filepath.Join(home, "state"))
	return &inner, config, err
}

func (a *app) demoRepair(ctx context.Context, home string) error {
	inner, path, err := a.demoMachine(home)
	if err != nil {
		return err
	}
	a.say(a.stdout, "This demo starts four small servers in a scratch folder, shown as ~. None of your files is read.\n\n"+
		"$ mcp-doctor ~/claude_desktop_config.json --fix --yes\n")
	options := checkOptions{timeout: time.Minute, fix: true, yes: true}
	d := inner.newDoctor(options)
	config, err := d.Open(path, nil)
	if err != nil {
		return err
	}
	checkup, err := d.Check(ctx, []*clients.Config{config}, "")
	if err != nil {
		return err
	}
	before := report.Judge(checkup.Record())
	after, err := inner.fix(ctx, d, checkup, options)
	if err := errors.Join(ctx.Err(), err,
		expectCodes(before, "", "command-not-on-client-path", "wrong-cwd", "reply-without-newline"),
		expectCodes(after, "", "", "", "reply-without-newline")); err != nil {
		return err
	}
	a.say(a.stdout, "\n$ mcp-doctor undo\n")
	if err := inner.undo(ctx, ""); err != nil {
		return err
	}
	if restored, err := os.ReadFile(path); err != nil || !bytes.Equal(restored, config.Data) {
		return errors.New("the demo's undo did not restore its config")
	}
	return inner.demoCall(ctx, path)
}

// demoCall shows a server that starts well, and whose tool fails.
func (a *app) demoCall(ctx context.Context, config string) error {
	a.say(a.stdout, "\n$ mcp-doctor ~/claude_desktop_config.json --server calendar --call find_notes\n")
	err := a.check(ctx, checkOptions{files: []string{config}, server: "calendar", timeout: time.Minute, noExperiments: true, callOptions: callOptions{tool: "find_notes"}})
	if errors.Is(err, exitStatus(exitFailed)) {
		return nil
	}
	return errors.Join(err, errors.New("the demo's call did not fail as intended"))
}

// expectCodes checks the root cause of each server, which is "" for one that works.
func expectCodes(result report.Result, want ...string) error {
	var got []string
	for _, server := range result.Servers {
		code := ""
		if server.Status != "ok" && len(server.Findings) > 0 {
			code = string(server.Findings[0].Code)
		}
		got = append(got, code)
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the demo did not go as intended: it found %q, not %q", got, want)
	}
	return nil
}
