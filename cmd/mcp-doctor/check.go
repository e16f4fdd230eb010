package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/launchers"
)

type checkOptions struct {
	files, command []string
	client, server string
	baseline       string
	timeout        time.Duration
	noExperiments  bool
	trustProject   bool
	shareEnv       bool
	conformance    bool
	fix, yes, dry  bool
	givenOptions
	sessionOptions
	callOptions
	// callTimeout is the timeout, if the user gave one.
	callTimeout time.Duration
	outputOptions
	// ask and askEach are nil where there is nobody to ask.
	ask     func(question string) bool
	askEach func(question string) (yes, all bool)
}

// hasteVariable is set by the tests' build alone. The variable of that name shortens the waits for a server that does nothing.
var (
	hasteVariable string
	haste         int
)

func (a *app) checkCommand() *cobra.Command {
	return a.withCheckOptions(&cobra.Command{
		Use:   "mcp-doctor [NAME | CONFIG... | URL | -- COMMAND [ARG...]]",
		Short: "Find out why an MCP server will not start, and repair it",
		Long: "mcp-doctor starts each MCP server as its client would, says where it stopped and why, proves that\n" +
			"by experiment, and repairs it with --fix. With no file it checks every client's config on this machine.",
		Example: "  mcp-doctor\n  mcp-doctor .cursor/mcp.json --fix\n  mcp-doctor -- npx -y @modelcontextprotocol/server-memory\n" +
			"  mcp-doctor --report report.md",
		Version: release(), SilenceErrors: true, SilenceUsage: true,
	}, a.check)
}

// withCheckOptions gives a command the arguments and flags of a check, but for those that it has no use for.
func (a *app) withCheckOptions(command *cobra.Command, run func(context.Context, checkOptions) error, without ...string) *cobra.Command {
	options := checkOptions{timeout: time.Minute}
	command.Args = cobra.ArbitraryArgs
	command.RunE = func(command *cobra.Command, args []string) error {
		if at := slices.IndexFunc(without, command.Flags().Changed); at >= 0 {
			return fmt.Errorf("--%s does not go with %s", without[at], command.CommandPath())
		}
		options.files = args
		if dash := command.ArgsLenAtDash(); dash >= 0 {
			if options.files, options.command = args[:dash], args[dash:]; len(options.command) == 0 || options.command[0] == "" {
				return errors.New("give the server's command after --")
			}
		}
		if command.Flags().Changed("timeout") {
			options.callTimeout = options.timeout
		}
		ctx, stop := interruptible(command)
		defer stop()
		return run(ctx, options)
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.client, "client", "", "judge as the client `NAME` would, or as all would; the default comes from the file")
	flags.StringVar(&options.server, "server", "", "check only the server called `NAME`")
	flags.Var((*seconds)(&options.timeout), "timeout", "how long to wait for a server")
	options.sessionOptions.register(command)
	options.givenOptions.register(command)
	options.callOptions.register(command)
	flags.BoolVar(&options.noExperiments, "no-experiments", false, "do not try changed launches; causes stay unconfirmed")
	flags.BoolVar(&options.trustProject, "trust-project", false, "also start servers from config files found in this project")
	flags.BoolVar(&options.shareEnv, "share-env", false, "let experiments use the real values of variables that the client withholds")
	flags.BoolVar(&options.conformance, "conformance", false, "also hold each server to the protocol revision that it negotiates")
	flags.StringVar(&options.baseline, "baseline", "", "fail a server whose tools no longer fit `FILE`, the saved output of tools --json")
	options.outputOptions.register(command)
	flags.BoolVar(&options.fix, "fix", false, "repair what an experiment has proven")
	flags.BoolVarP(&options.yes, "yes", "y", false, "agree to the repairs, or the one replay, that are shown")
	flags.BoolVar(&options.dry, "dry-run", false, "with --fix: show the changes, but make none")
	_ = command.RegisterFlagCompletionFunc("client", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return append(clients.Names(), allClients), cobra.ShellCompDirectiveNoFileComp
	})
	for _, name := range without {
		_ = flags.MarkHidden(name)
	}
	return command
}

// seconds is a duration flag that also takes a bare number.
type seconds time.Duration

func (s *seconds) Type() string { return "duration" }

func (s *seconds) String() string {
	if *s == 0 {
		return "" // no default to show
	}
	return fmt.Sprintf("%gs", time.Duration(*s).Seconds())
}

func (s *seconds) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("give a time such as 30s or 2m")
	}
	*s = seconds(d)
	return nil
}

func (o checkOptions) validate() error {
	switch {
	case len(o.files) > 0 && len(o.command) > 0:
		return errors.New("give either config files or a command after --, not both")
	case (o.yes && !o.wanted() || o.dry) && !o.fix:
		return errors.New("--yes and --dry-run go with --fix; --yes also goes with --call and --replay")
	case o.repeat && !o.wanted():
		return errors.New("--repeat-calls goes with --call or --replay")
	case o.yes && o.dry:
		return errors.New("give either --yes or --dry-run, not both")
	case o.client == allClients && o.fix:
		return errors.New("--fix repairs one client's config, so it cannot go with --client all")
	case o.client == allClients && len(o.files)+len(o.command) == 0 && o.server == "":
		return errors.New("--client all needs a server: a command after --, a URL, a config or --server NAME")
	case o.wait > 0 && len(o.command) > 0:
		return errors.New("--wait is for a URL; to give a command longer to start, use --timeout")
	case o.fix && o.baseline != "":
		return errors.New("--fix cannot mend what --baseline finds; run them one after the other")
	case o.fix && o.conformance:
		return errors.New("--fix cannot mend what --conformance finds; run them one after the other")
	case o.fix && o.noExperiments:
		return errors.New("--fix applies only what an experiment has proven, so it cannot go with --no-experiments")
	}
	return o.outputOptions.validate()
}

// namedClient is nil for the empty name.
func namedClient(name string) (*clients.Client, error) {
	client := clients.Named(name)
	if client == nil && name != "" {
		return nil, fmt.Errorf("there is no client called %q; the clients are: %s", name, strings.Join(clients.Names(), ", "))
	}
	return client, nil
}

func (a *app) newDoctor(options checkOptions) *doctor.Doctor {
	a.progress = a.newProgress()
	return doctor.New(doctor.Options{Env: a.env, Dir: a.dir, Home: a.home(), Version: release(), Timeout: options.timeout,
		ShareEnv: options.shareEnv, Consent: doctor.Consent{Ask: options.ask, AskEach: options.askEach, Yes: options.yes, Tell: a.tell},
		TrustProject: options.trustProject, Haste: haste, Conformance: options.conformance,
		Session: a.session(options.sessionOptions), Calls: options.calls, CallTimeout: options.callTimeout, RepeatCalls: options.repeat,
		ComparesClients: options.client == allClients, NoExperiments: options.noExperiments, Thorough: options.thorough(), LoginShell: options.timeout > 0, Secrets: a.secrets,
		Progress: a.progress.update, Suspected: a.progress.suspect, Examined: a.progress.learn})
}

// prepare reads the calls and the configs that the options name. trouble means that a file could not be read.
func (a *app) prepare(ctx context.Context, options *checkOptions) (d *doctor.Doctor, configs []*clients.Config, trouble bool, err error) {
	options.json = options.json || options.brief
	if err := options.validate(); err != nil {
		return nil, nil, false, err
	}
	consent := a.consent(ctx)
	options.ask, options.askEach = consent.Ask, consent.AskEach
	if err := a.readCalls(&options.callOptions); err != nil {
		return nil, nil, false, err
	}
	d = a.newDoctor(*options)
	if configs, trouble, err = a.configs(ctx, d, options); err != nil || options.replay == "" {
		return d, configs, trouble, err
	}
	target, err := prepareReplay(d, configs, options)
	if err != nil {
		return nil, nil, false, errors.Join(ctx.Err(), err)
	}
	options.server, options.private = target.Server.Name, options.replayed.Calls
	return d, []*clients.Config{target.Config}, trouble, nil
}

func (a *app) check(ctx context.Context, options checkOptions) error {
	baseline, err := readBaseline(options.baseline)
	if err != nil {
		return err
	}
	d, configs, trouble, err := a.prepare(ctx, &options)
	if err != nil {
		return err
	}
	d.Await(ctx, configs, options.server)
	stopWatching := a.progress.watch(options.client == allClients)
	checkup, err := d.Check(ctx, configs, options.server)
	if err == nil && options.baseline != "" {
		err = d.HoldTo(ctx, checkup, baseline)
	}
	known := stopWatching()
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), a.showInterrupted(configs, known, options))
	} else if err != nil {
		return err
	}
	result := report.Judge(checkup.Record())
	switch {
	case options.fix:
		result, err = a.fix(ctx, d, checkup, options)
	case options.showsScreen():
		err = result.Screen(a.stdout, a.secrets, a.checkStyle(a.stdout, options), a.fixCommand())
	}
	return a.finish(ctx, result, options, trouble, err)
}

// finish writes the exports, and gives the exit status.
func (a *app) finish(ctx context.Context, result report.Result, options checkOptions, trouble bool, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := errors.Join(err, a.export(result, options.outputOptions)); err != nil {
		return err
	}
	if trouble || result.Hindered() {
		return exitStatus(exitTrouble)
	}
	return a.verdict(result, options.gateOptions)
}

func (a *app) checkStyle(w io.Writer, options checkOptions) report.Style {
	style := a.style(w)
	style.Verbose, style.Reporting, style.ByClient = options.verbose, options.report.path != "", options.client == allClients
	return style
}

// fixCommand is the user's own command with --fix added.
func (a *app) fixCommand() string {
	at := slices.Index(a.args, "--")
	if at < 0 {
		at = len(a.args)
	}
	args := slices.DeleteFunc(slices.Clone(a.args[:at]), func(arg string) bool { return arg == "--no-experiments" })
	return launchers.Quote(a.env.OS, slices.Concat([]string{"mcp-doctor"}, a.secrets.Args(args), []string{"--fix"}, a.secrets.Args(a.args[at:]))...)
}
