package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/proxy"
)

type wrapOptions struct {
	file, client, server string
	unwrap, dry          bool
	// flags are for the proxy.
	flags []string
}

func (a *app) wrapCommand() *cobra.Command {
	return a.wrapping(wrapOptions{}, &cobra.Command{
		Use:   "wrap [CONFIG] --server NAME [-- PROXY-FLAG...]",
		Short: "Put the recording proxy in front of a server in its config",
		Long: "Change a server's entry so that the client starts it through mcp-doctor proxy. Restart the client, use it as\n" +
			"usual, then run mcp-doctor analyze. With no file it looks in every client's config. unwrap restores the entry.",
		Example: "  mcp-doctor wrap --server playwright\n  mcp-doctor wrap .cursor/mcp.json --server notes -- --slow 2s --max-body all",
	})
}

func (a *app) unwrapCommand() *cobra.Command {
	return a.wrapping(wrapOptions{unwrap: true}, &cobra.Command{
		Use:   "unwrap [CONFIG] --server NAME",
		Short: "Take the proxy out of a server's entry again",
	})
}

func (a *app) wrapping(options wrapOptions, command *cobra.Command) *cobra.Command {
	command.DisableFlagsInUseLine = true
	command.RunE = func(command *cobra.Command, args []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 && !options.unwrap {
			args, options.flags = args[:dash], args[dash:]
		}
		if len(args) > 1 {
			return errors.New("give at most one config file")
		}
		options.file = strings.Join(args, "")
		ctx, stop := interruptible(command) // a write that has begun is finished, so no temporary copy stays behind
		defer stop()
		return a.wrap(ctx, options)
	}
	command.Flags().StringVar(&options.server, "server", "", "the server called `NAME`")
	command.Flags().StringVar(&options.client, "client", "", "the config of the client `NAME`")
	command.Flags().BoolVar(&options.dry, "dry-run", false, "show the change, but do not make it")
	return command
}

// target is one entry in its file.
type target struct {
	config *clients.Config
	clients.Entry
}

func (a *app) wrap(ctx context.Context, options wrapOptions) error {
	t, err := a.findTarget(options)
	if err != nil {
		return err
	}
	if t.config.Plugin != nil {
		return fmt.Errorf("cannot change %s in %s: %w", t.Server.Name, t.config.Path, clients.ErrPlugin)
	}
	name, words, title := t.Server.Name, []string{}, "take the proxy out"
	if !options.unwrap {
		if words, err = a.proxyWords(t, options.flags); err != nil {
			return fmt.Errorf("cannot wrap %s: %w", name, err)
		}
		if words[0] == a.keptCopy() && !options.dry {
			if err := a.keepCopy(); err != nil {
				return fmt.Errorf("cannot wrap %s: %w", name, err)
			}
		}
		title = "start it through the proxy"
	}
	if slices.Equal(words, t.Server.Proxy) {
		a.say(a.stdout, "%s is %s, so nothing was changed.", name, map[bool]string{false: "wrapped already", true: "not wrapped"}[options.unwrap])
		return nil
	}
	changed, err := t.config.Apply(t.Server, clients.Edit{Proxy: words})
	if err == nil {
		err = sameServer(t, changed, words)
	}
	if err != nil {
		return fmt.Errorf("cannot change %s in %s: %w", name, t.config.Path, err)
	}
	change := report.Change{Server: name, Path: t.config.Path, Before: t.config.Data, After: changed.Data, Personal: t.config.Shared && !options.unwrap}
	if err := change.Show(a.stdout, a.secrets, a.style(a.stdout)); err != nil {
		return err
	}
	if options.dry || !a.consent(ctx).MayWrite(t.config.Client) {
		a.say(a.stdout, "\nNothing was changed.")
		return ctx.Err()
	}
	tx, err := journal.Begin(ctx, a.home())
	if err != nil {
		return err
	}
	defer tx.Close()
	if err := tx.Attempt(a.secrets.Text(name+": "+title), func() error { return tx.Rewrite(t.config.Path, t.config.Data, changed.Data) }); err != nil {
		return err
	}
	client := clientToRestart(t.config.Client)
	if options.unwrap {
		a.say(a.stdout, "\n%s is unwrapped. Restart %s for this to take effect.", name, client)
		return nil
	}
	analyze, parser := []string{"mcp-doctor", "analyze"}, a.proxyCommand().Flags()
	_ = parser.Parse(words[2:])
	if dir, _ := parser.GetString("log-dir"); dir != "" && dir != proxy.LogFolder(a.home()) {
		analyze = append(analyze, dir)
	}
	a.say(a.stdout, "\n%s is wrapped. Quit %s completely, start it again and use it as usual. Then run:\n  %s\nTo stop recording, run:\n  %s",
		name, client, launchers.Quote(a.env.OS, analyze...), launchers.Quote(a.env.OS, "mcp-doctor", "unwrap", t.config.Path, "--server", name))
	return nil
}

// sameServer makes sure that the client would read the changed entry as the same server behind these words.
func sameServer(t target, changed *clients.Config, words []string) error {
	after, ok := changed.Find(t.Server.Key)
	if !ok || !slices.Equal(after.Server.Proxy, words) || !slices.Equal(after.Server.Argv, t.Server.Argv) {
		return errors.New("the client would not read the changed entry as the same server")
	}
	return nil
}

func (a *app) findTarget(options wrapOptions) (target, error) {
	client, err := namedClient(options.client)
	if err != nil {
		return target{}, err
	}
	d := a.newDoctor(checkOptions{})
	var configs []*clients.Config
	if options.file == "" {
		configs = d.Discover(client).Configs
	} else if config, err := d.Open(options.file, client); err != nil {
		return target{}, err
	} else if at := slices.IndexFunc(config.Problems, func(p evidence.Problem) bool { return p.Fatal }); at >= 0 && !options.unwrap {
		return target{}, fmt.Errorf("%s has to be mended first: %s; run mcp-doctor on it", options.file, config.Problems[at].Message)
	} else {
		configs = append(configs, config)
	}
	var names []string
	var found []target
	for _, config := range configs {
		for _, entry := range config.Entries {
			names = append(names, entry.Server.Name)
			listed := slices.ContainsFunc(found, func(t target) bool {
				return t.config.Path == config.Path && slices.Equal(t.Server.Key, entry.Server.Key)
			})
			if entry.Server.Name == options.server && !listed {
				found = append(found, target{config, entry})
			}
		}
	}
	found = prefer(found, func(t target) bool { return !options.unwrap || t.Server.Proxy != nil })
	found = prefer(found, func(t target) bool { return t.Server.Skip == "" })
	slices.Sort(names)
	switch list := strings.Join(slices.Compact(names), ", "); {
	case len(names) == 0:
		return target{}, errors.New("found no server; name the config file that holds it")
	case options.server == "":
		return target{}, fmt.Errorf("say which server with --server NAME; the servers are: %s", list)
	case len(found) == 0:
		return target{}, fmt.Errorf("there is no server called %q; the servers are: %s", options.server, list)
	case len(found) > 1:
		places := ""
		for _, t := range found {
			places += fmt.Sprintf("\n  %-15s %s, line %d", t.config.Client.Client, t.config.Path, t.Server.Line)
		}
		return target{}, fmt.Errorf("several servers are called %q, so name the file or add --client:%s", options.server, places)
	}
	return found[0], nil
}

// prefer keeps the targets that are good, if there are any.
func prefer(targets []target, good func(target) bool) []target {
	if !slices.ContainsFunc(targets, good) {
		return targets
	}
	return slices.DeleteFunc(targets, func(t target) bool { return !good(t) })
}

// proxyWords gives what should stand in front of the server's command. An entry that is wrapped keeps its own,
// unless there are new flags or its proxy is gone.
func (a *app) proxyWords(t target, flags []string) ([]string, error) {
	old := t.Server.Proxy
	if t.Server.Transport != evidence.Stdio {
		return nil, errors.New("it is a remote server, and the proxy records only those that the client starts itself")
	} else if at := slices.IndexFunc(t.Server.Problems, func(p evidence.Problem) bool { return p.Fatal }); at >= 0 {
		return nil, fmt.Errorf("%s; run mcp-doctor on its config first", t.Server.Problems[at].Message)
	}
	parser := a.proxyCommand().Flags()
	if err := parser.Parse(flags); err != nil || parser.NArg() > 0 || slices.Contains(flags, "--") {
		return nil, errors.Join(errors.New("after -- give only flags of mcp-doctor proxy"), err)
	} else if parser.Changed("live") && parser.Changed("quiet") {
		return nil, errors.New("give either --live or --quiet, not both")
	}
	for _, name := range []string{"log-dir", "output"} {
		if path, _ := parser.GetString(name); path != "" && !filepath.IsAbs(path) {
			return nil, fmt.Errorf("the client starts the proxy in another folder, so give --%s a full path, such as %s", name, a.absolute(path))
		}
	}
	if old != nil && len(flags) == 0 {
		if _, err := os.Stat(old[0]); err == nil || !filepath.IsAbs(old[0]) {
			return old, nil
		}
	}
	self, err := a.lastingSelf()
	if err != nil {
		return nil, err
	}
	if old != nil && len(flags) == 0 {
		return append([]string{self}, old[1:]...), nil
	}
	words := []string{self, "proxy"}
	// A client might expand or split such a name.
	if !strings.ContainsAny(t.config.Path+t.Server.Name, "$%{}\"'`&|;<>^\n") {
		words = append(words, "--config="+t.config.Path, "--server="+t.Server.Name)
	}
	// The client may not pass on what tells this terminal where the logs belong.
	asLaunched := app{env: environ.Env{OS: a.env.OS, Vars: t.Launch.Env}, dir: t.Launch.Dir}
	if !parser.Changed("log-dir") && (asLaunched.home() != a.home() || a.env.Get("MCP_DOCTOR_HOME") != "") {
		words = append(words, "--log-dir="+proxy.LogFolder(a.home()))
	}
	return append(append(words, flags...), "--"), nil
}
