package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/clients"
)

func (a *app) undoCommand() *cobra.Command {
	var list bool
	command := &cobra.Command{
		Use:   "undo [NUMBER]",
		Short: "Reverse the last --fix, wrap, unwrap or skill --install",
		Long:  "Reverse the last --fix, wrap, unwrap or skill --install, or the one with this number in --list.\nWhatever else has changed in the file since is kept.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if list {
				return a.listUndo()
			}
			ctx, stop := interruptible(command) // a write that has begun is finished, so no temporary copy stays behind
			defer stop()
			return a.undo(ctx, strings.Join(args, ""))
		},
	}
	command.Flags().BoolVar(&list, "list", false, "show what can be undone, newest first")
	return command
}

func (a *app) listUndo() error {
	entries, err := journal.List(a.home())
	if err == nil && len(entries) == 0 {
		a.say(a.stdout, "There is nothing to undo.")
	}
	for _, entry := range entries {
		a.say(a.stdout, "%3s  %s  %s", entry.ID, entry.Time.Local().Format("2006-01-02 15:04"), strings.Join(entry.Titles, "\n"+strings.Repeat(" ", 23)))
	}
	return err
}

func (a *app) undo(ctx context.Context, id string) error {
	if client := a.clientOfChange(id); client != nil && !a.consent(ctx).MayWrite(client) {
		a.say(a.stdout, "\nNothing was changed.")
		return ctx.Err()
	}
	entry, err := journal.Undo(ctx, a.home(), id)
	switch {
	case errors.Is(err, journal.ErrNothing) && id != "":
		return fmt.Errorf("there is no change with the number %s; see mcp-doctor undo --list", id)
	case errors.Is(err, journal.ErrNothing):
		a.say(a.stdout, "There is nothing to undo.")
	case errors.Is(err, journal.ErrChanged):
		return fmt.Errorf("%w\nto undo an earlier change instead, give its number from: mcp-doctor undo --list", err)
	case err != nil:
		return err
	default:
		a.say(a.stdout, "Undone:\n  %s\nRestart your client for this to take effect.", strings.Join(entry.Titles, "\n  "))
		for _, path := range slices.Compact(entry.Unchanged) {
			a.say(a.stdout, "%s no longer holds what was changed, so it was left as it is.", path)
		}
	}
	return nil
}

// clientOfChange finds a client that overwrites one of the files which undo would restore, or gives nil.
func (a *app) clientOfChange(id string) *clients.Client {
	entry, _ := journal.Find(a.home(), id)
	for _, step := range entry.Steps {
		if config, err := a.newDoctor(checkOptions{}).Open(step.Path, nil); err == nil && config.Client.OverwritesConfig {
			return config.Client
		}
	}
	return nil
}
