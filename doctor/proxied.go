package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/probes"
	"mcp-doctor/probes/hook"
	"mcp-doctor/proxy"
)

const (
	// journalWait is for a --fix that is running elsewhere.
	journalWait = 5 * time.Second
	// maxAside keeps a package that damages itself from filling the disk with copies.
	maxAside = 3
)

// proxied is the server behind the proxy command, as the doctor sees it.
type proxied struct {
	*Doctor
	launch         evidence.Launch
	server, config string
}

// ProxyHooks gives the proxy its diagnosis, and its repair if that is wanted. config is the entry's file, or "".
func (d *Doctor) ProxyHooks(launch evidence.Launch, server, config string, repair bool) proxy.Hooks {
	p := proxied{d, launch, server, config}
	hooks := proxy.Hooks{Describe: p.describe, Failure: p.failure, Explain: p.explain,
		Runtime: func() evidence.Runtime { return d.prober.Runtime(launch) }}
	if repair {
		hooks.Repair = p.mendCache
	}
	return hooks
}

// reader is a prober that starts no program.
func (d *Doctor) reader() *probes.Prober {
	return &probes.Prober{Terminal: d.options.Env, Dir: d.options.Dir, StartsNothing: true}
}

func (p proxied) describe() recording.Header {
	header := recording.Header{Doctor: p.options.Version, PID: os.Getpid(), Machine: proxy.Machine(), Launch: p.launch, Host: probes.Host()}
	var server evidence.Server
	if p.config != "" {
		if config, err := p.Open(p.config, nil); err == nil {
			header.Entry = RecordedEntry(config, p.server, p.launch.Argv)
		}
	}
	if header.Entry != nil {
		server.Env = p.options.Env.Only(header.Entry.Sets...).Vars
	}
	secrets := p.options.Secrets
	secrets.LearnArgs(p.launch.Argv)
	probes.LearnEnvFiles(secrets, p.launch)
	for _, parent := range header.Host.Parents {
		secrets.LearnArgs([]string{parent.Command})
	}
	header.Facts = p.reader().Facts(server, p.launch, evidence.Trace{}, "", probes.Quick)
	if found := p.reader().Runtime(p.launch); found.Name != "" {
		header.Facts.Runtimes = []evidence.Runtime{found}
	}
	return header
}

func (p proxied) failure(stderr []string) evidence.Facts {
	trace := evidence.Trace{Stage: evidence.StageInitialize, End: evidence.EndExited, Stderr: stderr}
	facts := p.reader().Facts(evidence.Server{}, p.launch, trace, "", probes.Full)
	facts.Runtimes, facts.Others = nil, nil // they have no versions
	return facts
}

func (p proxied) explain(err error) []string {
	c := &evidence.Case{OS: hostOS, Launch: p.launch,
		Server: evidence.Server{Name: p.server, Transport: evidence.Stdio, Argv: p.launch.Argv, Rules: clients.Named(evidence.GenericClient).Rules},
		Trace:  evidence.Trace{Stage: evidence.StageSpawn, End: evidence.EndNotStarted, StartError: err.Error()}}
	c.Facts = p.reader().Facts(c.Server, c.Launch, c.Trace, "", probes.Quick)
	f := causes.Classify(c).Findings[0]
	lines := []string{fmt.Sprintf("%s [%s]", f.Message, f.Code)}
	for _, e := range append(f.Evidence, causes.Evidence{Source: "help", Text: f.Help}) {
		lines = append(lines, "  "+e.String())
	}
	return lines
}

// mendCache sets the server's npx folder aside if it differs from what was published.
func (p proxied) mendCache() string {
	cache := probes.NpxCache(p.launch)
	if cache == nil || cache.Folder == "" || len(cache.Damage) == 0 {
		return ""
	}
	first := cache.Damage[0]
	damage := fmt.Sprintf("the npx folder %s is damaged (%s: %s)", cache.Folder, strings.Trim(first.Package+"/"+first.File, "/"), first.Kind)
	// The server starts as soon as npx has installed it, which leaves no moment to give it its files back.
	if stored, altered := ownFiles(*cache); len(stored)+len(altered) > 0 {
		return fmt.Sprintf("%s, but stays as it is, because the server may keep data in %s; mcp-doctor --fix can repair it", damage, slices.Concat(stored, altered)[0])
	}
	if err := p.setAside(cache.Folder); err != nil {
		return fmt.Sprintf("%s, but stays as it is: %v", damage, err)
	}
	return damage + ", so it was set aside and npx installs the server anew"
}

func (p proxied) setAside(folder string) error {
	siblings, _ := os.ReadDir(filepath.Dir(folder))
	copies := slices.DeleteFunc(siblings, func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), filepath.Base(folder)+evidence.AsideMark)
	})
	if len(copies) >= maxAside {
		return fmt.Errorf("%d copies have been set aside already; delete them to allow another", len(copies))
	}
	ctx, cancel := context.WithTimeout(context.Background(), journalWait)
	defer cancel()
	tx, err := journal.Begin(ctx, p.options.Home)
	if err != nil {
		return err
	}
	defer tx.Close()
	// Another proxy may have been first, and its npx be installing by now.
	if again := probes.NpxCache(p.launch); again.Folder != folder || len(again.Damage) == 0 {
		return nil
	}
	return tx.Attempt(p.options.Secrets.Text(p.server+": set "+folder+" aside so that npx reinstalls it"), func() error { return tx.SetAside(folder) })
}

// Observe has a run of the proxy hook its server. The caller calls done once the run is over.
func (d *Doctor) Observe(run *proxy.Options) (done func()) {
	obstacle := hook.Obstacle(run.Launch)
	if obstacle == "" {
		watch, err := hook.Start(d.options.Home)
		if err == nil {
			run.Env, run.Observed = watch.Into(environOf(run.Launch), false), watch.NewsSince
			return watch.Close
		}
		obstacle = err.Error()
	}
	run.Warnings = append(run.Warnings, "the server is not observed, because "+obstacle)
	return func() {}
}
