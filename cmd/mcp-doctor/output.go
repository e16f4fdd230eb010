package main

import (
	"github.com/spf13/cobra"

	"mcp-doctor/doctor/report"
)

// outputOptions choose the forms in which a result leaves.
type outputOptions struct {
	verbose, json bool
}

func (o *outputOptions) register(command *cobra.Command) {
	command.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "show every probe, timing and experiment")
	command.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
}

func (o outputOptions) validate() error { return nil }

// thorough reports whether the output shows probes that the verdict does not need.
func (o outputOptions) thorough() bool { return o.verbose || o.json }

// showsScreen is false when stdout carries another form.
func (o outputOptions) showsScreen() bool { return !o.json }

// export writes every form but the screen.
func (a *app) export(result report.Result, options outputOptions) error {
	if options.json {
		return result.JSON(a.stdout, a.secrets)
	}
	return nil
}
