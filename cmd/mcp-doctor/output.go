package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/redact"
	"mcp-doctor/platform"
)

// outputOptions choose the forms in which a result leaves.
type outputOptions struct {
	verbose, json bool
	report        reportFile
}

func (o *outputOptions) register(command *cobra.Command) {
	command.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "show every probe, timing and experiment")
	command.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	command.Flags().Var(&o.report, "report", "write a bug report with secrets masked to `FILE`, or with - to stdout")
}

// validate runs before any server is started, so that a long check does not end in a report that cannot be written.
func (o outputOptions) validate() error {
	if o.json && o.report == toStdout {
		return errors.New("--json and --report - cannot both go to stdout; give --report a file name")
	}
	return o.report.check()
}

// thorough reports whether the output shows probes that the verdict does not need.
func (o outputOptions) thorough() bool { return o.verbose || o.json || o.report != "" }

// showsScreen is false when stdout carries another form.
func (o outputOptions) showsScreen() bool { return !o.json && o.report != toStdout }

// export writes every form but the screen.
func (a *app) export(result report.Result, options outputOptions) error {
	if options.json {
		if err := result.JSON(a.stdout, a.secrets); err != nil {
			return err
		}
	}
	secrets := a.secrets
	switch {
	case options.report == "":
		return nil
	case !result.Reopened:
		secrets = a.anonymous()
	}
	if options.report == toStdout {
		return result.Markdown(a.stdout, secrets)
	}
	var text bytes.Buffer
	if err := result.Markdown(&text, secrets); err != nil {
		return err
	}
	if err := options.report.write(text.Bytes()); err != nil {
		return err
	}
	a.say(a.stderr, "Wrote the report to %s. Secrets are masked, but read it before you post it.", options.report)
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

// reportFile is the value of --report.
type reportFile string

const toStdout reportFile = "-"

func (f *reportFile) Type() string   { return "file" }
func (f *reportFile) String() string { return string(*f) }

func (f *reportFile) Set(name string) error {
	if name == "" || name != string(toStdout) && name[0] == '-' {
		return errors.New("give a file name such as report.md, or - for stdout")
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok { // cmd.exe and --report=~/x leave ~ as it is
		if home, err := os.UserHomeDir(); err == nil {
			name = filepath.Join(home, rest)
		}
	}
	*f = reportFile(name)
	return nil
}

// isStream reports whether the file is a pipe or device, such as /dev/stderr, which has no content to lose.
func (f reportFile) isStream() bool {
	info, err := os.Stat(string(f))
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0
}

// check refuses a place that cannot be written, and a file that holds anything but an earlier report:
// in "mcp-doctor --report mcp.json" the file was meant as the config.
func (f reportFile) check() error {
	if f == "" || f == toStdout || f.isStream() {
		return nil
	}
	path := string(f)
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return f.cannotWrite(err)
	case info.IsDir():
		return f.cannotWrite(errors.New("it is a folder; give a file name such as report.md"))
	case info.Size() > 0 && !report.IsReport(platform.Head(path)):
		return fmt.Errorf("%s is not an earlier report, so it is left as it is; give --report a new file name, such as mcp-report.md", path)
	case !platform.Writable(path):
		return f.cannotWrite(fs.ErrPermission)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	probe, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no folder %s", filepath.Dir(path))
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (f reportFile) write(text []byte) error {
	err := f.check() // the file may have appeared during the run
	if err != nil {
		return err
	}
	if f.isStream() {
		err = os.WriteFile(string(f), text, 0o600)
	} else {
		err = platform.ReplaceFile(string(f), text)
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return nil
}

func (f reportFile) cannotWrite(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write the report to %s: %w", f, err)
}
