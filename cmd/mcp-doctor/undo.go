package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/fixes/journal"
)

func (a *app) undoCommand() *cobra.Command {
	var list bool
	command := &cobra.Command{
		Use:   "undo [NUMBER]",
		Short: "Reverse the last --fix, wrap or unwrap",
		Long:  "Reverse the last --fix, wrap or unwrap, or the one with this number in --list.\nA file that has been changed since is left alone.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if list {
				return a.listUndo()
			}
			return a.undo(command.Context(), strings.Join(args, ""))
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
	}
	return nil
}
