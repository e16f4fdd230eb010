package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// Given makes a config for a command with its variables, or a URL with its headers. A nil client is the generic one.
func (d *Doctor) Given(entry clients.Edit, client *clients.Client) (*clients.Config, error) {
	client = cmp.Or(client, clients.Named(evidence.GenericClient))
	if len(entry.Argv) > 0 {
		return d.single(commandName(entry.Argv), entry, client)
	}
	d.options.Secrets.LearnURL(entry.URL)
	parsed, err := url.Parse(entry.URL)
	if err != nil || parsed.Host == "" {
		return nil, fmt.Errorf("%s is not a valid URL", entry.URL)
	}
	return d.single(parsed.Host, entry, client)
}

func commandName(argv []string) string {
	inv := launchers.Parse(argv)
	if inv.Package() != "" {
		return inv.Package()
	} else if inv.Script() != "" {
		return filepath.Base(inv.Script())
	}
	return launchers.Program(inv.Words[0])
}

func (d *Doctor) single(name string, entry clients.Edit, client *clients.Client) (*clients.Config, error) {
	config, err := clients.Single(client, name, entry, d.machine())
	if err != nil {
		return nil, fmt.Errorf("cannot check that as %s would: %w", client.Title, err)
	}
	d.learn(config)
	return config, nil
}

// InEveryClient writes an entry as each client would have it. A client that cannot hold it skips it, and one whose
// rules are only assumed is left out.
func (d *Doctor) InEveryClient(from *clients.Config, entry clients.Entry) (configs []*clients.Config, err error) {
	if len(entry.Launch.Argv) == 0 && entry.Launch.URL == "" {
		return nil, fmt.Errorf("%s has neither a command nor a URL; run this without --client all to see why", entry.Server.Name)
	}
	portable := d.portable(from, entry)
	for _, name := range clients.Names() {
		client := clients.Named(name)
		if client.Generic() || client.Assumed {
			continue
		}
		config, err := d.inClient(client, entry.Server.Name, portable)
		if err != nil {
			return nil, err
		}
		configs = append(configs, config)
	}
	return configs, nil
}

func (d *Doctor) inClient(client *clients.Client, name string, entry clients.Edit) (*clients.Config, error) {
	if !client.HonoursCwd {
		entry.Cwd = ""
	}
	skip := "it takes URLs in its settings only"
	if entry.URL == "" || client.HoldsURLs() {
		config, err := d.single(name, entry, client)
		if !errors.Is(err, clients.ErrUnsupported) {
			return config, err
		}
		skip = "its config cannot hold this entry"
	}
	config, err := d.single(name, clients.Edit{Argv: entry.Argv, URL: entry.URL}, client)
	if err == nil {
		config.Entries[0].Server.Skip = skip
	}
	return config, err
}

// portable is an entry without what only its own client understands, such as references to variables.
func (d *Doctor) portable(from *clients.Config, entry clients.Entry) clients.Edit {
	launch := entry.Launch
	if launch.Transport != evidence.Stdio {
		return clients.Edit{URL: launch.URL, Transport: launch.Transport, Headers: launch.Headers}
	}
	edit := clients.Edit{Argv: launch.Argv}
	for _, pair := range entry.Server.Env {
		name, _ := environ.Split(pair)
		if value, isSet := (environ.Env{OS: hostOS, Vars: launch.Env}).Lookup(name); isSet {
			edit.Env = append(edit.Env, name+"="+value)
		}
	}
	if entry.Server.Cwd != "" {
		edit.Cwd = launch.Dir
	}
	if from.Path == "" {
		edit.Argv = withFullPaths(launch.Argv, d.options.Dir)
	}
	return edit
}

// withFullPaths spells out the paths that somebody typed relative to their terminal, as instructions for a
// client would. Otherwise every client with another folder would fail for that alone.
func withFullPaths(argv []string, dir string) []string {
	run := launchers.Parse(argv)
	script, tarball := run.Script(), run.Tarball()
	argv = slices.Clone(argv)
	for i, word := range argv {
		if tarball != "" && !filepath.IsAbs(tarball) && strings.TrimPrefix(word, "file:") == tarball {
			argv[i] = "file:" + filepath.Join(dir, tarball) // npx takes a bare full path for a program
			continue
		}
		slashed := filepath.ToSlash(word)
		isPath := word == script || i == 0 && strings.Contains(slashed, "/") || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../") || word == "."
		if !isPath || word == "" || filepath.IsAbs(word) {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, word)); err == nil {
			argv[i] = filepath.Join(dir, word)
		}
	}
	return argv
}
