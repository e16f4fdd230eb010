package doctor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
)

// subject is an entry under examination: as the user wrote it, or as a trial has changed it in memory.
type subject struct {
	config *clients.Config
	entry  clients.Entry
	// recorded is how the client really launched the entry when it was modelled as modelled.
	recorded *evidence.Launch
	modelled evidence.Launch
	logs     logReading

	// stay is how long it takes the server to fail once it is ready, where it does.
	stay time.Duration
	// probeFailed means that its client has given up on server/discover, and opens with initialize from now on.
	probeFailed bool

	vary fixes.Variation
	// extra are the variables, cache the scratch cache and dir the folder that vary asks for.
	extra      []string
	cache, dir string
	// environment is a scratch folder that takes the place of the project's own environment.
	environment string
	// depth counts the changes that lie between the user's entry and this one.
	depth int
	*history

	last *evidence.Case
}

func (d *Doctor) newSubject(config *clients.Config, entry clients.Entry) *subject {
	entry = throughProxy(entry)
	s := &subject{config: config, entry: entry, modelled: entry.Launch}
	s.history = &history{command: strings.Join(append(slices.Clone(entry.Launch.Argv), entry.Launch.URL), "\x00"), answers: map[string]bool{}}
	if s.startable() || entry.Server.Sealed {
		recordings := d.recordingsFor(config, entry)
		s.logs = d.readLogs(config, entry, lastRecording(recordings, config, entry))
		s.recorded = cmp.Or(d.hostedLaunch(config, entry), proxiedLaunch(recordings, config, entry), s.logs.launch)
	}
	if s.logs.ranHere { // what the client did outranks our model of it
		s.entry.Server.Problems = slices.DeleteFunc(slices.Clone(entry.Server.Problems), func(p evidence.Problem) bool { return p.ID == evidence.UnaskedTrustProblem })
	}
	return s
}

// title tells an entry from its namesake in another client.
func (s *subject) title() string {
	if s.config.Client.Generic() {
		return s.entry.Server.Name
	}
	return s.entry.Server.Name + " in " + s.config.Client.Title
}

// saved is the subject's case with every launch that was made for it.
func (s *subject) saved() *evidence.Case {
	s.last.Launches = slices.Clone(s.launches)
	return s.last
}

func (s *subject) startable() bool {
	server := s.entry.Server
	return server.Skip == "" && !slices.ContainsFunc(server.Problems, func(problem evidence.Problem) bool { return problem.Fatal })
}

// launch is what gets started: the model, corrected by any recording, with a trial's changes on top.
func (s *subject) launch() evidence.Launch {
	launch := s.entry.Launch
	env := environ.Env{OS: hostOS, Vars: launch.Env}
	if s.recorded != nil {
		edited := slices.DeleteFunc(slices.Clone(launch.Env), func(pair string) bool { return slices.Contains(s.modelled.Env, pair) })
		var removed []string
		for _, pair := range s.modelled.Env {
			if name, _ := environ.Split(pair); !env.Has(name) {
				removed = append(removed, name)
			}
		}
		env = environ.Env{OS: hostOS, Vars: s.recorded.Env}.With(edited...).Without(removed...)
		if launch.Dir == s.modelled.Dir {
			launch.Dir = s.recorded.Dir
		}
		launch.Source, launch.Origin, launch.Unknown, launch.Answered = evidence.Recorded, s.recorded.Origin, s.recorded.Unknown, s.recorded.Answered
	}
	env = env.With(s.extra...)
	if s.environment != "" {
		env = env.With(launchers.Parse(launch.Argv).EnvironmentVariable + "=" + s.environment)
	}
	if len(s.vary.MorePath) > 0 {
		env = env.With("PATH=" + env.JoinPath(slices.Concat(env.Path(), s.vary.MorePath)...))
	}
	launch.Dir = cmp.Or(s.dir, s.vary.Dir, launch.Dir)
	if s.vary.NoProxy {
		env = env.With("NO_PROXY=*", "no_proxy=*")
	}
	launch.Env, launch.Transport = env.Vars, cmp.Or(s.vary.Transport, launch.Transport)
	launch.Sockets = launch.Sockets && !s.vary.Pipes
	if s.cache != "" {
		launch = withCache(launch, s.cache)
	}
	return launch
}

// withCache points a launcher at another cache, by variable and, since that is stronger, by any option it has.
func withCache(launch evidence.Launch, cache string) evidence.Launch {
	inv := launchers.Parse(launch.Argv)
	launch.Env = slices.Clone(launch.Env)
	for _, name := range inv.CacheVariables {
		launch.Env = slices.DeleteFunc(launch.Env, func(pair string) bool {
			have, _ := environ.Split(pair)
			return strings.EqualFold(have, name)
		})
		launch.Env = append(launch.Env, name+"="+cache)
	}
	flag := inv.CacheOption
	if option, ok := inv.Option(flag); ok {
		launch.Argv = inv.Rewrite(launch.Argv, option.At, option.Width, flag, cache)
	} else if flag != "" && inv.Wrapped() { // the wrapper may set the variable
		launch.Argv = inv.Rewrite(launch.Argv, inv.OptionsAt, 0, flag, cache)
	}
	return launch
}

// with returns the subject as a fix would leave it. No file of the user's is touched.
func (d *Doctor) with(s *subject, fix fixes.Fix) (*subject, error) {
	next := *s
	if !fix.Edit.IsZero() {
		var err error
		if next.config, next.entry, err = edit(s.config, s.entry.Server, fix.Edit); err != nil {
			return nil, err
		}
		d.learn(next.config) // a mended reference, key or word gives the server new values
	}
	vary := fix.Vary
	next.vary, next.depth, next.extra, next.dir = vary, s.depth+1, nil, ""
	var err error
	switch {
	case vary.EmptyDir:
		next.dir, err = s.scratchFolder()
		if vary.EmptyHome {
			next.extra = []string{"HOME=" + next.dir, "USERPROFILE=" + next.dir}
		}
	case vary.RealValues:
		next.extra = d.options.Env.Only(vary.Inherit...).Vars
	case len(vary.Inherit) > 0:
		var scratch string
		scratch, err = s.scratchFolder()
		next.extra = d.prober.Pass(vary.Inherit, scratch)
	}
	if s.environment == "" && err == nil && mayReplaceEnvironment(s.launch(), next.launch()) {
		next.environment, err = s.scratchFolder()
	}
	if vary.FreshCache && s.cache == "" && err == nil {
		next.cache, err = s.scratchFolder()
		// With npm's store of tarballs the trial is what the fix will be, and works offline. Without, it downloads.
		if cache := s.last.Facts.Cache; err == nil && cache != nil && cache.Launcher == string(launchers.NpxStore) {
			if store := filepath.Join(cache.Root, "_cacache"); platform.Writable(store) {
				_ = platform.LinkDir(store, filepath.Join(next.cache, "_cacache"))
			}
		}
	}
	return &next, err
}

// edit applies a change to one entry, and finds that entry in the result.
func edit(config *clients.Config, server evidence.Server, change clients.Edit) (*clients.Config, clients.Entry, error) {
	changed, err := config.Apply(server, change)
	if err != nil {
		return nil, clients.Entry{}, err
	}
	entry, ok := locate(changed, server)
	if !ok {
		return nil, entry, clients.ErrUnsupported
	}
	return changed, entry, nil
}

// locate finds a server again after a change, which may have moved it under another key.
func locate(config *clients.Config, server evidence.Server) (clients.Entry, bool) {
	if entry, ok := config.Find(server.Key); ok {
		return entry, true
	}
	at := slices.IndexFunc(config.Entries, func(e clients.Entry) bool { return e.Server.Name == server.Name })
	if at < 0 {
		return clients.Entry{}, false
	}
	return config.Entries[at], true
}

// looking returns the same subject, to be launched or watched in another way.
func (s *subject) looking(vary fixes.Variation) *subject {
	same := *s
	same.vary.Stall, same.vary.Paced, same.vary.ContentLength = vary.Stall, s.vary.Paced || vary.Paced, s.vary.ContentLength || vary.ContentLength
	same.vary.Protocol, same.vary.Transport = cmp.Or(vary.Protocol, s.vary.Protocol), cmp.Or(vary.Transport, s.vary.Transport)
	same.stay = max(s.stay, vary.Stay)
	same.probeFailed = s.probeFailed || vary.SkipProbe
	if vary.AsModelled {
		same.recorded = nil
	}
	return &same
}
