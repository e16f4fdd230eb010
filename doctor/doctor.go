// Package doctor runs the sequence: load configs, examine each server, experiment on those that fail, repair.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-doctor/doctor/causes"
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
	// Conformance also holds each working server to the revision that it negotiated.
	Conformance bool
	// ComparesClients means that the entries are one server as each client would have it.
	ComparesClients bool
	// Thorough runs every probe, also those that a verdict does not need.
	Thorough bool
	// LoginShell lets the user's login shell be run for its PATH, where the client does so.
	LoginShell bool
	// Secrets learns the values of every config that is read.
	Secrets *redact.Redactor
	// Progress is told what each server is doing, and "" when it is done. It is called from many goroutines.
	Progress func(server, state string)
	// Suspected may be nil. It is told the likely cause while a silent server is still waited for.
	Suspected func(server, cause string)
	// Examined may be nil. It gets a server's case after each step, and last with settled set. It must not keep the case.
	Examined func(c *evidence.Case, settled bool)
	// ShareEnv lets experiments have the real values of variables that the client withholds.
	ShareEnv bool
	// TrustProject starts the servers of configs that were found in the current project, without asking.
	TrustProject bool
	Consent
	Session
	// Calls are made on the one server that is checked. RepeatCalls lets experiments repeat those that may have effects.
	Calls       []evidence.ToolCall
	RepeatCalls bool
	// CallTimeout is how long one may take. With 0 the client's own limit decides.
	CallTimeout time.Duration
	// Haste divides the long waits for a server that does nothing, so that tests need not sit them out.
	Haste int
}

// Doctor checks servers from one terminal.
type Doctor struct {
	// contents are the bytes of each config as last seen, by path.
	contents sync.Map
	options  Options
	prober   *probes.Prober
	machine  func() clients.Machine
	sandbox  func() string
	// recordings gives the recent ones in a folder.
	recordings func(folder string) []*recording.Recording
	logs       probes.ClientLogs
	// slots keep more servers from being busy at once than there are cores.
	slots chan struct{}
	// openedBrowser holds, by command, the case of a launch that may have opened a browser.
	openedBrowser sync.Map
	// host is nil unless a known client has started the doctor.
	host *host
}

// New returns a Doctor.
func New(options Options) *Doctor {
	if options.Progress == nil {
		options.Progress = func(string, string) {}
	}
	d := &Doctor{options: options, prober: &probes.Prober{Terminal: options.Env, Dir: options.Dir, SharesEnv: options.ShareEnv}, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	d.machine, d.recordings = sync.OnceValue(d.describeMachine), remembered(recentRecordings)
	d.sandbox = sync.OnceValue(func() string { return probes.Sandbox(options.Env) })
	return d
}

// Checkup is the state of some configs and their servers.
type Checkup struct {
	configs  []*clients.Config
	subjects []*subject
	record   evidence.Record
	// only is the name of the servers that were asked for, or empty for all.
	only string
	// proposals, unless it is nil, are all that Fix may write.
	proposals []Repair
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
	for _, s := range c.subjects {
		record.Cases = append(record.Cases, s.saved())
	}
	return record
}

// Check examines the servers of the configs, or only those with this name if it is not empty.
func (d *Doctor) Check(ctx context.Context, configs []*clients.Config, name string) (*Checkup, error) {
	checkup := &Checkup{configs: configs, only: name, record: d.newRecord()}
	var names []string
	d.noteRestarts(configs)
	for _, config := range configs {
		for _, entry := range config.Entries {
			names = append(names, entry.Server.Name)
			if name == "" || entry.Server.Name == name {
				checkup.subjects = append(checkup.subjects, d.newSubject(config, entry))
			}
		}
	}
	if name != "" && len(checkup.subjects) == 0 && len(names) > 0 {
		return nil, fmt.Errorf("there is no server called %q; the servers are: %s", name, strings.ReplaceAll(strings.Join(names, ", "), "\n", `\n`))
	}
	if len(d.options.Calls) > 0 && len(checkup.subjects) > 0 {
		if _, err := onlyTarget(targets(configs, func(t Target) bool { return name == "" || t.Server.Name == name })); err != nil {
			return nil, err
		}
	}
	d.checkAll(ctx, checkup.subjects)
	for _, s := range checkup.subjects {
		if misuse := s.last.Trace.Misuse; misuse != "" {
			return nil, errors.New(misuse)
		}
	}
	return checkup, ctx.Err()
}

func (d *Doctor) newRecord() evidence.Record {
	record := evidence.Record{Doctor: d.options.Version, Host: evidence.Host{OS: runtime.GOOS, Arch: runtime.GOARCH}}
	if d.options.Thorough {
		record.Host = probes.Host()
		for _, parent := range record.Host.Parents {
			d.options.Secrets.LearnArgs([]string{parent.Command})
		}
	}
	return record
}

// checkAll gives every server its first launch at the same time. Experiments then run one by one,
// so that no copy of a server can spoil another's verdict.
func (d *Doctor) checkAll(ctx context.Context, subjects []*subject) {
	shared := map[string]*sharedLaunches{}
	queues := map[string][]*subject{}
	for _, s := range subjects {
		if shared[s.command] == nil {
			shared[s.command] = &sharedLaunches{}
		}
		s.begin(shared[s.command])
		// Copies of one server would fight over its files, and two installs of one package can damage the launcher's cache.
		queue := cmp.Or(strings.Join(launchers.Parse(s.entry.Launch.Argv).Specs(), " "), s.command)
		queues[queue] = append(queues[queue], s)
	}
	var work sync.WaitGroup
	for _, queue := range queues {
		work.Go(func() {
			for _, s := range queue {
				s.guarded(func() { d.firstLook(ctx, s) })
			}
		})
	}
	work.Wait()

	crowded := len(slices.DeleteFunc(slices.Collect(maps.Values(shared)), func(s *sharedLaunches) bool { return s.made == nil })) > 1
	for _, s := range subjects {
		if s.last.Panic == "" && (!isSettled(s.last) || d.options.Conformance) {
			s.guarded(func() { d.settle(ctx, s, crowded) })
		}
		if s.last.Panic == "" && ctx.Err() == nil {
			s.guarded(func() { d.gatherLeads(s) })
		}
		s.cleanUp()
		d.options.Progress(s.entry.Server.Label(), "")
	}
}

func (d *Doctor) settle(ctx context.Context, s *subject, crowded bool) {
	if crowded && len(s.launches) > 0 {
		d.repeatAlone(ctx, s)
	}
	if !d.options.NoExperiments {
		d.observeAgain(ctx, s)
		d.investigate(ctx, s, firstLaunch, allTrials)
	}
	d.probeConformance(ctx, s)
	d.announce(ctx, s, true)
}

// guarded lets an error in the doctor's own code cost one server its diagnosis, and no other.
func (s *subject) guarded(examine func()) {
	defer func() {
		if failure := recover(); failure != nil {
			s.last = cmp.Or(s.last, &evidence.Case{OS: hostOS, Config: s.config.Path, Server: s.entry.Server, Launch: s.entry.Launch,
				Trace: evidence.Trace{Stage: evidence.StageConfig, End: evidence.EndNotStarted}})
			s.last.Panic = fmt.Sprint(failure)
		}
	}()
	examine()
}

func (d *Doctor) firstLook(ctx context.Context, s *subject) {
	script := d.script(s, firstLaunch)
	isNew := s.shared.launch(s.identity(script, firstLaunch), script, 0) == nil
	if isNew && s.startable() && d.mayOpenBrowser(s) {
		s.entry.Server.Skip = "it may open a browser, and has been started once for another entry; check it alone with --client and --server"
	}
	why := firstLaunch
	s.budget = budget{limit: d.options.Timeout + d.margin(), searchLimit: searchTime}
	if isNew && d.options.ComparesClients && s.shared.onlyTimedOut() {
		// It has had the whole timeout once, which a dozen clients must not multiply.
		why.timeout = min(d.options.Timeout, max(d.options.Timeout/6, 2*time.Second))
		s.budget = budget{limit: why.timeout}
	}
	d.examine(ctx, s, why)
	d.options.Progress(s.entry.Server.Label(), "")
	d.announce(ctx, s, isSettled(s.last) && !d.options.Conformance)
}

// isSettled reports whether no further launch could change a verdict.
func isSettled(c *evidence.Case) bool {
	diagnosis := causes.Classify(c)
	return diagnosis.Wanted == nil && (diagnosis.Status == causes.OK || diagnosis.Status == causes.Skipped)
}

func (d *Doctor) announce(ctx context.Context, s *subject, settled bool) {
	if d.options.Examined != nil && ctx.Err() == nil {
		d.options.Examined(s.saved(), settled)
	}
}

func (d *Doctor) scaled(wait time.Duration) time.Duration {
	return wait / time.Duration(max(d.options.Haste, 1))
}
