package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/agent"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Be an MCP server, so that your client's assistant can check and repair the others",
		Long:  "Be an MCP server on stdin and stdout. Add it to your client with the command mcp-doctor and the argument serve.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := interruptible(command)
			defer stop()
			if isTerminal(a.stdin) {
				a.warn("serve waits for a client on stdin; add it to your client's config, or press Ctrl-C")
			}
			// Many clients give up on a call after a minute.
			return agent.Serve(ctx, os.Stdin, os.Stdout, doctor.Options{Env: a.env, Dir: a.dir, Home: a.home(), Version: release(),
				Timeout: 40 * time.Second, LoginShell: true, Haste: haste})
		},
	}
}

func (a *app) skillCommand() *cobra.Command {
	var install bool
	command := &cobra.Command{
		Use:   "skill",
		Short: "Print the skill that teaches an AI agent to use mcp-doctor, or install it",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !install {
				_, err := fmt.Fprint(a.stdout, agent.Skill)
				return err
			}
			ctx, stop := interruptible(command)
			defer stop()
			written, err := agent.InstallSkill(ctx, a.env, a.home())
			if err == nil && len(written) == 0 {
				a.say(a.stdout, "The skill is installed already.")
			} else if err == nil {
				a.say(a.stdout, "Wrote:\n  %s\nStart your agent anew, and ask it to fix your MCP server. To remove the skill, run: mcp-doctor undo", strings.Join(written, "\n  "))
			}
			return err
		},
	}
	command.Flags().BoolVar(&install, "install", false, "put it where Claude Code, Codex, Gemini CLI and Cursor look")
	return command
}
