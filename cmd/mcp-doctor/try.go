package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
)

func (a *app) tryCommand() *cobra.Command {
	var proposal fixes.Proposal
	command := &cobra.Command{
		Use:   "try [NAME | CONFIG --server NAME] CHANGE...",
		Short: "Try a change of your own on one server, without touching its config",
		Long: "Start one server with a change, and again without it, and say whether the change helps. --fix writes one that does.\n\n" +
			"FIELD is command, args.N (from 1), cwd, url, type, env.NAME or headers.NAME, as mcp-doctor list shows them.\n" +
			"In a VALUE, {FIELD} is that field's present value, {terminal.NAME} a variable of this terminal, and {ask} what you\n" +
			"type at a hidden prompt. So no secret has to be seen or typed on the command line.",
		Example: "  mcp-doctor try notes --replace :5433=:5432\n  mcp-doctor try notes --set 'env.API_TOKEN={env.TOKEN}' --unset env.TOKEN --fix\n" +
			"  mcp-doctor try notes --set env.API_TOKEN\n  mcp-doctor try notes --earlier",
	}
	flags := command.Flags()
	flags.StringArrayVar(&proposal.Set, "set", nil, "set `FIELD=VALUE`; with FIELD alone, take this terminal's variable or ask for the value")
	flags.StringArrayVar(&proposal.Insert, "insert", nil, "put an argument in front of another, as `args.N=VALUE`")
	flags.StringArrayVar(&proposal.Unset, "unset", nil, "remove `FIELD`")
	flags.StringArrayVar(&proposal.Replace, "replace", nil, "replace part of a value, as `OLD=NEW`, in every field that shows it")
	flags.BoolVar(&proposal.Earlier, "earlier", false, "find the newest earlier release that works")
	flags.BoolVar(&proposal.Bridge, "bridge", false, "reach the entry's URL through mcp-remote")
	return a.withCheckOptions(command, func(ctx context.Context, options checkOptions) error { return a.try(ctx, options, proposal) }, "conformance", "baseline")
}

func (a *app) try(ctx context.Context, options checkOptions, proposal fixes.Proposal) error {
	if options.client == allClients {
		return errors.New("a change is tried on one client's entry, so it cannot go with --client all")
	}
	a.learnProposed(proposal)
	d, configs, _, err := a.prepare(ctx, &options)
	if err != nil {
		return err
	}
	target, err := doctor.Choose(configs, options.server)
	if err != nil {
		return err
	}
	fix, err := d.Spell(target, proposal, func(field string) (string, error) { return a.askSecret(ctx, field) })
	if err != nil {
		return err
	}
	d.Await(ctx, []*clients.Config{target.Config}, target.Server.Name)
	attempt, err := d.Try(ctx, target, proposal, fix)
	if err != nil {
		return err
	}
	result, out := attempt.Result, a.screen(options)
	if options.showsScreen() || options.fix {
		err = result.Attempt(out, a.secrets, a.checkStyle(out, options))
	}
	switch helped := result.Tried.Verdict.Helped(); {
	case err != nil:
	case target.Config.Plugin != nil && (options.showsScreen() || options.fix):
		a.say(out, "Nothing was written: %v.", clients.ErrPlugin)
	case options.fix && helped && target.Config.Path != "":
		tried := result.Tried
		if result, err = a.repair(ctx, d, attempt.Checkup, options, nil); !result.Changed() {
			attempt.Result.Changes, result = result.Changes, attempt.Result
		}
		result.Tried = tried
	case helped && options.showsScreen() && target.Config.Path != "":
		a.say(out, "Nothing was written. To write the change, run the same command with --fix.")
	case options.showsScreen() || options.fix:
		a.say(out, "Nothing was written.")
	}
	if err == nil && !result.Hindered() && !result.Works() {
		err = a.export(result, options.outputOptions)
		return cmp.Or[error](err, exitStatus(exitFailed))
	}
	return a.finish(ctx, result, options, false, err)
}

// learnProposed comes before anything is printed, since a value may be a secret that was typed after all.
func (a *app) learnProposed(proposal fixes.Proposal) {
	for _, assignment := range slices.Concat(proposal.Set, proposal.Insert) {
		field, value, _ := strings.Cut(assignment, "=")
		if kind, name, _ := strings.Cut(field, "."); kind != "args" && name != "" && !fixes.Borrows(value) {
			a.secrets.LearnConfigured(name, value)
		} else if !fixes.Borrows(value) {
			a.secrets.LearnArgs([]string{value})
		}
	}
}

// withoutProposal leaves out the changes of try, in which a field such as env.API_KEY would be taken for a secret.
func withoutProposal(args []string) (rest []string) {
	for i, arg := range args {
		if i == 0 || args[0] != "try" || !slices.Contains([]string{"--set", "--insert", "--unset", "--replace"}, args[i-1]) || slices.Contains(args[:i], "--") {
			rest = append(rest, arg)
		}
	}
	return rest
}
