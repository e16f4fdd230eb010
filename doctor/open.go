package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/document"
	"mcp-doctor/platform"
)

// loginLimit is how long Claude Desktop waits for the login shell.
const loginLimit = 5 * time.Second

func (d *Doctor) describeMachine() clients.Machine {
	return clients.Machine{Env: d.options.Env, Dir: d.options.Dir, DesktopPath: platform.DesktopPath(d.options.Env),
		Login: sync.OnceValue(func() []string {
			if !d.options.LoginShell {
				return nil
			}
			return platform.LoginEnv(d.options.Env, loginLimit)
		}),
		Resolve: func(path string) string {
			if target, err := filepath.EvalSymlinks(path); err == nil {
				return target
			}
			return path
		},
		ReadFile: func(path string) ([]byte, error) {
			// A config may name any file, and opening a pipe would block.
			if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
				return nil, errors.New("it is not a regular file")
			}
			return d.readConfig(path)
		},
		Glob: remembered(func(pattern string) []string {
			matches, _ := filepath.Glob(pattern)
			return matches
		})}.Remembering()
}

// remembered asks the disk each question once, since every client and entry brings the same ones.
func remembered[T any](look func(string) []T) func(string) []T {
	var answers sync.Map
	return func(question string) []T {
		answer, _ := answers.LoadOrStore(question, sync.OnceValue(func() []T { return look(question) }))
		return slices.Clone(answer.(func() []T)())
	}
}

// readConfig gives the bytes of the last reading again if the file still holds them. A large ~/.claude.json is read
// as a config, as the state behind other configs, and after each repair.
func (d *Doctor) readConfig(path string) ([]byte, error) {
	last, _ := d.contents.Load(path)
	known, _ := last.([]byte)
	data, err := readFile(path, known)
	d.contents.Store(path, data)
	return data, err
}

func readFile(path string, known []byte) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.New("it is a folder, not a file")
	}
	return document.Read(file, known)
}

func cannotRead(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// Open reads a config that the user named. With a nil client, the client is inferred.
func (d *Doctor) Open(path string, client *clients.Client) (*clients.Config, error) {
	full := platform.Absolute(path, d.options.Dir, d.options.Env.Home())
	data, err := d.readConfig(full)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	return d.load(clients.SourceFor(full, client, data, d.machine()), data)
}

func (d *Doctor) load(source clients.Source, data []byte) (*clients.Config, error) {
	config, err := clients.Load(source, data, d.machine())
	if err != nil {
		return nil, cannotRead(source.Path, err)
	}
	d.learn(config)
	return config, nil
}

// Discovery is what a search of every client's places found.
type Discovery struct {
	// Configs are the files that hold servers or faults.
	Configs []*clients.Config
	// Looked is every place that was tried, and Unread the files that are there but could not be read.
	Looked []clients.Source
	Unread []error
}

// Discover finds the configs of one client, or of all if it is nil. It starts nothing.
func (d *Doctor) Discover(client *clients.Client) Discovery {
	var found Discovery
	var only []*clients.Client
	if client != nil {
		only = append(only, client)
	}
	for _, source := range clients.Candidates(d.machine(), only...) {
		found.Looked = append(found.Looked, source)
		if info, err := os.Stat(source.Path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := d.readConfig(source.Path)
		if client == nil {
			source = source.Claimed(data, d.machine())
		}
		if err != nil {
			found.Unread = append(found.Unread, cannotRead(source.Path, err))
		} else if config, err := d.load(source, data); err != nil {
			found.Unread = append(found.Unread, err)
		} else {
			found.Configs = append(found.Configs, config)
		}
	}
	// An administrator's file switches off the others even when it is empty.
	clients.Shadow(found.Configs)
	found.Configs = slices.DeleteFunc(found.Configs, func(c *clients.Config) bool { return len(c.Entries)+len(c.Problems) == 0 })
	return found
}
