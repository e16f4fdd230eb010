package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mcp-doctor/doctor"
	"mcp-doctor/internal/clients"
)

// configs reads what the user named, or else finds every config. trouble means that a file could not be
// read, which does not keep the others from being checked.
func (a *app) configs(ctx context.Context, d *doctor.Doctor, options *checkOptions) (configs []*clients.Config, trouble bool, err error) {
	if options.client == allClients {
		options.client = ""
		defer func() { options.client = allClients }()
		if configs, trouble, err = a.configs(ctx, d, options); err == nil {
			configs, err = a.configsForAllClients(d, configs, options.server)
		}
		return configs, trouble, err
	}
	client, err := namedClient(options.client)
	if err != nil {
		return nil, false, err
	}
	given, err := a.givenEntry(*options)
	if err != nil {
		return nil, false, err
	}
	if len(given.Argv) > 0 || given.URL != "" {
		config, err := d.Given(given, client)
		return []*clients.Config{config}, false, err
	}
	if len(options.files) == 0 {
		return a.discover(ctx, d, client, *options)
	}
	if options.server == "" && len(options.files) == 1 && isServerName(d, client, options.files[0]) {
		options.server, options.files = options.files[0], nil
		return a.discover(ctx, d, client, *options)
	}
	for _, name := range options.files {
		config, err := d.Open(name, client)
		if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
			err = fmt.Errorf("%w, and no client has a server of that name (see mcp-doctor list); to check a command, put -- in front of it", err)
		}
		if err != nil {
			a.warn("%v", err)
			trouble = true
		} else if !slices.ContainsFunc(configs, func(other *clients.Config) bool { return other.Path == config.Path }) {
			configs = append(configs, config)
		}
	}
	if len(configs) == 0 {
		return nil, true, exitStatus(exitTrouble)
	}
	return configs, trouble, nil
}

// isServerName reports whether a word means a server. A file of that name comes first, but not the server's own folder.
func isServerName(d *doctor.Doctor, client *clients.Client, word string) bool {
	if info, err := os.Stat(word); err == nil && !info.IsDir() {
		return false
	}
	return slices.ContainsFunc(d.Discover(client).Configs, func(config *clients.Config) bool {
		return slices.ContainsFunc(config.Entries, func(e clients.Entry) bool { return e.Server.Name == word })
	})
}

func (a *app) discover(ctx context.Context, d *doctor.Doctor, client *clients.Client, options checkOptions) ([]*clients.Config, bool, error) {
	found := d.Discover(client)
	for _, err := range found.Unread {
		a.warn("%v", err)
	}
	if len(found.Configs) == 0 {
		a.sayNoConfig(found.Looked, options.verbose)
		return nil, true, exitStatus(exitTrouble)
	}
	d.SkipUntrusted(found.Configs, options.server)
	return found.Configs, len(found.Unread) > 0, ctx.Err()
}

func (a *app) sayNoConfig(looked []clients.Source, verbose bool) {
	if verbose || len(looked) <= 2 {
		a.warn("found no MCP config; it looked in:")
		for _, source := range looked {
			fmt.Fprintln(a.stderr, a.safe("  %-15s %s", source.Client.Client, source.Path))
		}
	} else {
		a.warn("found no MCP config in %d usual places (--verbose lists them)", len(looked))
	}
	a.say(a.stderr, `
If your project has its own config, run this in its folder. Otherwise:
  mcp-doctor FILE                check the config file that your client uses
  mcp-doctor -- COMMAND ARG...   check a server by its command
  mcp-doctor URL                 check a remote server
  mcp-doctor demo                see what the doctor does`)
}
