// Command mcp-doctor finds out why an MCP server will not start, proves it, and repairs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/redact"
	"mcp-doctor/platform"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitTrouble     = 2
	exitInterrupted = 130
)

// exitStatus is an error that only sets the exit status.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// app is the world as every command sees it.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	env            environ.Env
	dir            string
	// args are those that the user typed, for suggesting a variation of them.
	args    []string
	secrets *redact.Redactor
	// progress is nil until there is a doctor.
	progress *progress
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if hasteVariable != "" {
		haste, _ = strconv.Atoi(os.Getenv(hasteVariable))
		os.Unsetenv(hasteVariable)
	}
	// Left alone, the collector doubles what a large config costs. Collecting often is cheap, since text holds no pointers.
	document.BeforeLargeCopy = func() {
		debug.SetGCPercent(5)
		debug.FreeOSMemory()
	}
	dir, _ := os.Getwd()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, env: environ.Env{OS: runtime.GOOS, Vars: os.Environ()},
		dir: dir, args: args, secrets: redact.New()}
	a.secrets.LearnInherited(a.env.Vars)
	a.secrets.LearnArgs(withoutProposal(args))
	sweep := platform.AdoptOrphans()
	defer sweep()
	return a.execute(context.Background())
}

func (a *app) execute(ctx context.Context) int {
	cobra.MousetrapHelpText = "" // a desktop client may start the proxy
	root := a.checkCommand()
	root.AddCommand(a.tryCommand(), a.listCommand(), a.toolsCommand(), a.serveCommand(), a.skillCommand())
	root.AddCommand(a.undoCommand(), a.explainCommand(), a.demoCommand())
	root.AddCommand(a.demoServerCommand(), a.manCommand())
	root.AddCommand(a.proxyCommand(), a.wrapCommand(), a.unwrapCommand(), a.analyzeCommand(), a.demoTrafficCommand())
	root.SetArgs(append([]string{}, a.args...))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetHelpFunc(a.printHelp)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if errors.Is(err, context.Canceled) {
		a.warn("interrupted")
		return exitInterrupted
	} else if err != nil {
		a.warn("%v", err)
		return exitTrouble
	}
	return 0
}

// interruptible is cancelled by Ctrl-C, so that servers are shut down in good order rather than abandoned.
func interruptible(command *cobra.Command) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed stderr must not end us either
	return signal.NotifyContext(command.Context(), platform.EndSignals()...)
}

// safe is the way out for all text that is not part of a result.
func (a *app) safe(format string, args ...any) string {
	return redact.Printable(a.secrets.Text(fmt.Sprintf(format, args...)))
}

func (a *app) say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, a.style(w).Wrap(a.safe(format, args...)))
}

func (a *app) warn(format string, args ...any) { a.say(a.stderr, "mcp-doctor: "+format, args...) }

// home is where logs, the journal and backups live.
func (a *app) home() string {
	if home := a.env.Get("MCP_DOCTOR_HOME"); filepath.IsAbs(home) {
		return home
	} else if home != "" {
		return filepath.Join(a.dir, home)
	}
	if state := platform.StateDir(a.env); filepath.IsAbs(state) {
		return filepath.Join(state, "mcp-doctor")
	}
	// A client may pass on no home folder.
	return filepath.Join(os.TempDir(), fmt.Sprintf("mcp-doctor-%d", os.Getuid()))
}

func (a *app) style(w io.Writer) report.Style {
	style := report.Style{Home: strings.TrimRight(a.env.Home(), `/\`)}
	if file, ok := w.(*os.File); ok && isTerminal(file) {
		colour, symbols := platform.PrepareConsole(file)
		style.Colour, style.ASCII = colour, !symbols
	}
	style.Width, _ = terminalSize(w)
	return style
}
