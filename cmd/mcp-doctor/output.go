package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// outputOptions choose the forms in which a result leaves.
type outputOptions struct {
	verbose, json, brief bool
	report               outputFile
	gateOptions
	// private are recorded calls, whose arguments stay out of every export, even where an error echoes them.
	private []evidence.ToolCall
}

func (o *outputOptions) register(command *cobra.Command) {
	command.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "show every probe, timing and experiment")
	command.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	command.Flags().BoolVar(&o.brief, "brief", false, "with --json: only the verdicts, without the cases and the host")
	command.Flags().Var(&o.report, "report", "write a bug report with secrets masked to `FILE`, or with - to stdout")
	o.report.form = reportForm
	o.gateOptions.register(command)
}

// validate runs before any server is started, so that a long check does not end in a report that cannot be written.
func (o outputOptions) validate() error {
	var onStdout []string
	if o.json {
		onStdout = append(onStdout, "--json")
	}
	for _, file := range []outputFile{o.report, o.junit} {
		if file.path == toStdout {
			onStdout = append(onStdout, file.form.flag+" -")
		}
	}
	switch {
	case len(onStdout) > 1:
		return fmt.Errorf("%s and %s cannot both go to stdout; give %s a file name", onStdout[0], onStdout[1], strings.TrimSuffix(onStdout[1], " -"))
	case o.report.path != "" && o.junit.path != "" && filepath.Clean(o.report.path) == filepath.Clean(o.junit.path):
		return errors.New("--report and --junit need a file each")
	}
	return errors.Join(o.report.check(), o.junit.check())
}

// thorough reports whether the output shows probes that the verdict does not need.
func (o outputOptions) thorough() bool { return o.verbose || o.json && !o.brief || o.report.path != "" }

// showsScreen is false when stdout carries another form.
func (o outputOptions) showsScreen() bool {
	return !o.json && o.report.path != toStdout && o.junit.path != toStdout
}

// export writes every form but the screen.
func (a *app) export(result report.Result, options outputOptions) error {
	if len(options.private) > 0 {
		result = result.Without(clientlog.Hider(options.private))
	}
	if options.json {
		write := result.JSON
		if options.brief {
			write = result.BriefJSON
		}
		if err := write(a.stdout, a.secrets); err != nil {
			return err
		}
	}
	return errors.Join(a.exportJUnit(result, options.gateOptions), a.exportReport(result, options.report))
}

func (a *app) exportReport(result report.Result, file outputFile) error {
	if file.path == "" {
		return nil
	}
	secrets := a.secrets
	if !result.Reopened {
		secrets = a.anonymous()
	}
	var text bytes.Buffer
	if err := result.Markdown(&text, secrets); err != nil {
		return err
	}
	if err := file.write(a.stdout, text.Bytes()); err != nil || file.path == toStdout {
		return err
	}
	a.say(a.stderr, "Wrote the report to %s. Secrets are masked, but read it before you post it.", file.path)
	return nil
}

// anonymous also masks the user, under each name and home folder that the system has for them.
func (a *app) anonymous() *redact.Redactor {
	home := a.env.Home()
	secrets := a.secrets.Anonymous(home, a.env.Get("USER")).Anonymous("", a.env.Get("USERNAME")).
		Anonymous("", a.env.Get("LOGNAME")).Anonymous("", a.env.Get("SUDO_USER"))
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		secrets = secrets.Anonymous(resolved, "")
	}
	if account, err := user.Current(); err == nil {
		if home != "" { // a second folder called ~ would mislead
			account = &user.User{Username: account.Username}
		}
		secrets = secrets.Anonymous(account.HomeDir, account.Username)
	}
	return secrets
}
