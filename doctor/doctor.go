// Package doctor runs the sequence: load configs, examine each server, experiment on those that fail, repair.
package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/probes"
)

// Options are everything that a Doctor takes from outside.
type Options struct {
	// Env and Dir are the terminal's. Home is the doctor's state folder.
	Env       environ.Env
	Dir, Home string
	Version   string
	// Timeout is how long one launch may take.
	Timeout       time.Duration
	NoExperiments bool
	// Thorough runs every probe, also those that a verdict does not need.
	Thorough bool
	// Secrets learns the values of every config that is read.
	Secrets *redact.Redactor
	// Progress is told what each server is doing, and "" when it is done. It is called from many goroutines.
	Progress func(server, state string)
}

// Doctor checks servers from one terminal.
type Doctor struct {
	options Options
	prober  *probes.Prober
	machine func() clients.Machine
	// recordings gives the recent ones in a folder.
	recordings func(folder string) []*recording.Recording
	// slots keep more servers from being busy at once than there are cores.
	slots chan struct{}
}

// New returns a Doctor.
func New(options Options) *Doctor {
	if options.Progress == nil {
		options.Progress = func(string, string) {}
	}
	d := &Doctor{options: options, prober: &probes.Prober{Terminal: options.Env, Dir: options.Dir}, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	d.machine, d.recordings = sync.OnceValue(d.describeMachine), remembered(recentRecordings)
	return d
}

// Checkup is the state of some configs and their servers.
type Checkup struct {
	configs  []*clients.Config
	patients []*patient
	record   evidence.Record
	// only is the name of the servers that were asked for, or empty for all.
	only string
}

// Record is what was found, as it is reported and saved.
func (c *Checkup) Record() evidence.Record {
	record := c.record
	for _, config := range c.configs {
		file := config.Evidence()
		for _, entry := range config.Entries {
			if c.only != "" && entry.Server.Name != c.only {
				file.Unchecked = append(file.Unchecked, entry.Server.Name)
			}
		}
		record.Configs = append(record.Configs, file)
	}
	for _, p := range c.patients {
		record.Cases = append(record.Cases, p.last)
	}
	return record
}

// Check examines the servers of the configs, or only those with this name if it is not empty.
func (d *Doctor) Check(ctx context.Context, configs []*clients.Config, name string) (*Checkup, error) {
	checkup := &Checkup{configs: configs, only: name, record: evidence.Record{Doctor: d.options.Version}}
	var names []string
	for _, config := range configs {
		for _, entry := range config.Entries {
			names = append(names, entry.Server.Name)
			if name == "" || entry.Server.Name == name {
				checkup.patients = append(checkup.patients, d.admit(config, entry))
			}
		}
	}
	if name != "" && len(checkup.patients) == 0 && len(names) > 0 {
		return nil, fmt.Errorf("there is no server called %q; the servers are: %s", name, strings.ReplaceAll(strings.Join(names, ", "), "\n", `\n`))
	}
	checkup.record.Host = evidence.Host{OS: runtime.GOOS, Arch: runtime.GOARCH}
	if d.options.Thorough {
		checkup.record.Host = probes.Host()
		for _, parent := range checkup.record.Host.Parents {
			d.options.Secrets.LearnArgs([]string{parent.Command})
		}
	}
	d.checkAll(ctx, checkup.patients)
	return checkup, ctx.Err()
}

// checkAll gives every server its first launch at the same time. Experiments then run one by one,
// so that no copy of a server can spoil another's verdict.
func (d *Doctor) checkAll(ctx context.Context, patients []*patient) {
	twins := map[*patient]*patient{}
	byLaunch := map[string]*patient{}
	installs := map[string]*sync.Mutex{}
	var work sync.WaitGroup
	for _, p := range patients {
		if key := p.identity(); byLaunch[key] != nil && p.startable() {
			twins[p] = byLaunch[key]
			continue
		} else if p.startable() {
			byLaunch[key] = p
		}
		// Two installs of one package at once can damage the launcher's cache.
		turn := &sync.Mutex{}
		if specs := strings.Join(launchers.Parse(p.entry.Launch.Argv).Specs(), " "); installs[specs] != nil {
			turn = installs[specs]
		} else if specs != "" {
			installs[specs] = turn
		}
		work.Go(func() {
			turn.Lock()
			defer turn.Unlock()
			p.last = d.examine(ctx, p, look{first: true})
			d.options.Progress(p.entry.Server.Name, "")
		})
	}
	work.Wait()

	for _, p := range patients {
		twin := twins[p]
		if twin != nil {
			p.last = &evidence.Case{OS: twin.last.OS, Config: p.config.Path, Server: p.entry.Server, Launch: twin.last.Launch, Facts: twin.last.Facts, Trace: twin.last.Trace}
			if a, b := p.entry.Server, twin.entry.Server; reflect.DeepEqual(a.Rules, b.Rules) && slices.Equal(a.Argv, b.Argv) && slices.Equal(a.Env, b.Env) {
				p.last.Experiments = slices.Clone(twin.last.Experiments)
			}
		} else if len(byLaunch) > 1 {
			d.repeatAlone(ctx, p)
		}
		if !d.options.NoExperiments {
			budget := maxTrials
			d.investigate(ctx, p, 0, &budget)
		}
		p.cleanUp()
		d.options.Progress(p.entry.Server.Name, "")
	}
}

// identity is equal for servers whose first launch and conversation are the same.
func (p *patient) identity() string {
	launch, rules := p.launch(), p.entry.Server.Rules
	launch.Env = slices.Sorted(slices.Values(launch.Env))
	key, _ := json.Marshal(launch)
	return fmt.Sprint(string(key), rules.Offers, rules.Modern, rules.Probes, rules.Roots)
}
