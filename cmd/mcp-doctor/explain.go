package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [--json] [CODE | WORDS]",
		Short: "Describe one cause in full, say what a client's error means, or list the causes",
		// A client's words may look like a flag, as -32001 does.
		DisableFlagParsing: true,
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return codesWith(typed), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"--help"}) || slices.Equal(args, []string{"-h"}) {
				return command.Help()
			}
			others := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" })
			words := strings.TrimSpace(strings.TrimPrefix(strings.Join(others, " "), "-- "))
			text, err := explanation(words)
			if err == nil && len(others) < len(args) {
				text = report.ExplainJSON(words)
			}
			if err == nil {
				_, err = io.WriteString(a.stdout, text)
			}
			return err
		},
	}
}

func explanation(words string) (string, error) {
	if words == "" {
		return report.CauseList(), nil
	}
	code := strings.ToLower(strings.Trim(words, "[]"))
	if cause, ok := causes.Lookup(causes.Code(code)); ok {
		return report.Explain(cause), nil
	}
	if symptom, ok := causes.SymptomOf(words); ok {
		return report.ExplainSymptom(symptom), nil
	}
	if start, _, _ := strings.Cut(code, "-"); start != "" && len(codesWith(start)) > 0 {
		return "", fmt.Errorf("there is no code %q; similar ones are: %s", words, strings.Join(codesWith(start), ", "))
	}
	return "", errors.New("that is neither a code nor an error that mcp-doctor knows; mcp-doctor explain lists the codes, and mcp-doctor alone checks your servers")
}

func codesWith(part string) []string {
	var codes []string
	for _, area := range causes.Catalogue() {
		for _, cause := range area.Causes {
			if strings.Contains(string(cause.Code), part) {
				codes = append(codes, string(cause.Code))
			}
		}
	}
	return codes
}
