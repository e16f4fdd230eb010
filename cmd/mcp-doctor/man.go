package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// manCommand prints the man page for the release packages. Cobra's own generator would add a Markdown
// library to the binary, and a page for each command.
func (a *app) manCommand() *cobra.Command {
	return &cobra.Command{
		Use: "man", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := io.WriteString(a.stdout, manPage(command.Root()))
			return err
		},
	}
}

func manPage(root *cobra.Command) string {
	var page strings.Builder
	// \& keeps a line that starts with a full stop or an apostrophe from being taken for a request.
	roff := strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n", "\n\\&").Replace
	verbatim := func(text string) {
		if text != "" {
			fmt.Fprintf(&page, ".PP\n.nf\n\\&%s\n.fi\n", roff(strings.TrimRight(text, "\n")))
		}
	}
	describe := func(command *cobra.Command) {
		text := command.Long
		if text == "" {
			text = command.Short + "."
		}
		fmt.Fprintf(&page, ".PP\n\\&%s\n", roff(text))
		verbatim(command.LocalFlags().FlagUsagesWrapped(72))
		verbatim(command.Example)
	}
	fmt.Fprintf(&page, ".TH MCP-DOCTOR 1\n.SH NAME\nmcp\\-doctor \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", roff(root.Short), roff(root.Use))
	describe(root)
	page.WriteString(".SH COMMANDS\n")
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			fmt.Fprintf(&page, ".SS \"mcp\\-doctor %s\"\n", roff(command.Use))
			describe(command)
		}
	}
	page.WriteString(".SH EXIT STATUS\n0 if every server works, 1 if a config or server fails, 2 if the doctor could not do its job, 130 if it was interrupted.\n" +
		".SH ENVIRONMENT\n.TP\nMCP_DOCTOR_HOME\nThe folder for logs, the undo journal and backups.\n.TP\nNO_COLOR\nTurns colour and live progress off.\n")
	return page.String()
}
