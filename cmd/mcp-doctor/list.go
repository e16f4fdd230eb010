package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/report"
)

func (a *app) listCommand() *cobra.Command {
	options := checkOptions{trustProject: true} // nothing is started, so there is nothing to ask
	command := &cobra.Command{
		Use:   "list [NAME | CONFIG...]",
		Short: "Show every server's entry with its secrets masked, and start nothing",
		RunE: func(command *cobra.Command, args []string) error {
			options.files = args
			configs, trouble, err := a.configs(command.Context(), a.newDoctor(options), &options)
			if err != nil {
				return err
			}
			secrets := a.secrets
			if !options.json {
				secrets = secrets.OnScreen()
			}
			listing, err := doctor.List(configs, options.server, secrets)
			if err == nil {
				err = a.showListing(listing, options)
			}
			if err == nil && trouble {
				return exitStatus(exitTrouble)
			}
			return err
		},
	}
	command.Flags().StringVar(&options.client, "client", "", "show only the entries of the client `NAME`")
	command.Flags().StringVar(&options.server, "server", "", "show only the server called `NAME`")
	command.Flags().BoolVar(&options.json, "json", false, "print the entries as JSON")
	return command
}

func (a *app) showListing(listing report.Listing, options checkOptions) error {
	if options.json {
		return listing.JSON(a.stdout, a.secrets)
	}
	return listing.Screen(a.stdout, a.secrets, a.style(a.stdout))
}

func (a *app) toolsCommand() *cobra.Command {
	return a.withCheckOptions(&cobra.Command{
		Use:     "tools [NAME | CONFIG... | URL | -- COMMAND [ARG...]]",
		Short:   "Show a server's tools, with their descriptions, schemas and annotations",
		Example: "  mcp-doctor tools notes\n  mcp-doctor tools notes --json > tools.json\n  mcp-doctor notes --baseline tools.json",
	}, a.tools, "fix", "yes", "dry-run", "call", "args", "replay", "repeat-calls", "conformance", "baseline", "brief", "report", "junit")
}

func (a *app) tools(ctx context.Context, options checkOptions) error {
	d, configs, trouble, err := a.prepare(ctx, &options)
	if err != nil {
		return err
	}
	d.Await(ctx, configs, options.server)
	checkup, err := d.Check(ctx, configs, options.server)
	if err != nil {
		return err
	}
	listing, err := d.Tools(ctx, checkup)
	if err != nil {
		return err
	}
	result := report.Judge(checkup.Record())
	if err = a.showListing(listing, options); result.Failed() || result.Warned() {
		fmt.Fprintln(a.stderr)
		err = errors.Join(err, result.Screen(a.stderr, a.secrets, a.checkStyle(a.stderr, options), ""))
	}
	options.json = false
	return a.finish(ctx, result, options, trouble, err)
}

// readBaseline gives a listing without servers for the empty path.
func readBaseline(path string) (baseline report.Listing, err error) {
	if path == "" {
		return baseline, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		baseline, err = report.ReadBaseline(data)
	}
	if err != nil {
		return baseline, fmt.Errorf("cannot use the baseline %s: %w", path, err)
	}
	return baseline, nil
}
