package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Describe one cause in full, or list them all",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return codesWith(typed), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := io.WriteString(a.stdout, report.CauseList())
				return err
			}
			code := strings.ToLower(strings.Trim(args[0], "[]"))
			if cause, ok := causes.Lookup(code); ok {
				_, err := io.WriteString(a.stdout, report.Explain(cause))
				return err
			}
			if similar := codesWith(strings.SplitN(code, "-", 2)[0]); len(similar) > 0 {
				return fmt.Errorf("there is no code %q; similar ones are: %s", args[0], strings.Join(similar, ", "))
			}
			return fmt.Errorf("there is no code %q; mcp-doctor explain lists them", args[0])
		},
	}
}

func codesWith(part string) []string {
	var codes []string
	for _, area := range causes.Catalogue() {
		for _, cause := range area.Causes {
			if strings.Contains(cause.Code, part) {
				codes = append(codes, cause.Code)
			}
		}
	}
	return codes
}
