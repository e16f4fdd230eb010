package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
	"mcp-doctor/probes"
)

const hostOS = runtime.GOOS

// purpose is why a launch is made, and so how it is watched.
type purpose struct {
	title string
	// first marks a server's first examination, as against a trial or a control.
	first bool
	// control needs no facts, since all it has to show is whether the server works.
	control bool
	// helloLimit shortens the wait for the server's first answer.
	helloLimit time.Duration
	// timeout shortens the whole wait.
	timeout time.Duration
	// calls makes the calls that the user asked for, as a first launch does.
	calls bool
	// observes hooks the launch, as one that makes calls always is.
	observes bool
}

var firstLaunch = purpose{title: "as its client would", first: true}

// examine makes a subject's case: one launch, and any second looks that its trace needs.
func (d *Doctor) examine(ctx context.Context, s *subject, why purpose) {
	s.last = d.launch(ctx, s, why)
	d.investigate(ctx, s, why, looksOnly)
}

// launch is the only way in which a server is started. Clients whose launches are equal share each one.
func (d *Doctor) launch(ctx context.Context, s *subject, why purpose) *evidence.Case {
	c := &evidence.Case{OS: hostOS, Config: s.config.Path, Server: s.entry.Server, Launch: s.launch(), Sandbox: d.sandbox()}
	c.Launch.Sockets = c.Launch.Sockets && c.Sandbox == "" // a runtime may not even ask what kind of socket it has
	if why.first && s.depth == 0 {
		c.ClientLog = d.sharedLog(s)
	}
	if !s.startable() || ctx.Err() != nil {
		c.Trace = evidence.Trace{Stage: evidence.StageConfig, End: evidence.EndNotStarted}
		return c
	}
	script := d.script(s, why)
	if len(d.options.Calls) > 0 && (why.calls || why.first && s.called == "") {
		script.Calls, script.CallTimeout = d.options.Calls, d.callTimeout(c.Server.Rules.Calls)
	}
	if why.first {
		script.Hold = d.options.Hold
	}
	key := s.identity(script, why)
	earlier := s.shared.launch(key, script, s.repeats[key])
	if why.first {
		earlier = cmp.Or(earlier, s.shared.refused(c))
	}
	if earlier != nil {
		c.Trace, c.Facts = earlier.Trace, earlier.Facts
	} else {
		d.observe(ctx, s, c, script, why)
		s.shared.remember(key, script, c)
		if causes.CredentialsRefused(c) {
			s.refusals++
		}
	}
	s.repeats[key]++
	s.budget.spent += (c.Trace.Took + c.Trace.Shutdown.Took).Duration()
	s.noteCalls(c.Trace)
	c.Facts.LogError = s.logs.startError
	s.launches = append(s.launches, evidence.Attempt{Purpose: why.title, Stage: c.Trace.Stage, End: c.Trace.End, Took: c.Trace.Took})
	if causes.MayOpenBrowser(c) {
		d.openedBrowser.Store(s.command, c)
	}
	return c
}

// observe fills in a case's trace and facts.
func (d *Doctor) observe(ctx context.Context, s *subject, c *evidence.Case, script mcpclient.Script, why purpose) {
	probes.LearnEnvFiles(d.options.Secrets, c.Launch)
	w := d.watch(ctx, c, s.vary.Stall, why.first)
	launched := time.Now()
	client := d.client(script, w.look)
	client.Holding = func() { d.options.Progress(c.Server.Label(), "leaving it idle for "+script.Hold.String()) }
	if c.Launch.Transport == evidence.Stdio {
		d.converseWatched(ctx, d.forBridge(s, c.Launch, client), c, why)
	} else {
		c.Trace = d.converse(ctx, s, c.Launch, client, why)
	}
	registry, staleLock := w.stop()
	c.Trace.OwnLog = probes.OwnLog(c.Server, c.Launch, c.Trace, launched)

	depth := probes.Quick
	ready := c.Trace.End == evidence.EndReady
	untidy := c.Trace.Shutdown.IgnoredEOF || len(c.Trace.Shutdown.Orphans) > 0
	if !why.control && ctx.Err() == nil && (!ready || why.first && (untidy || d.options.Thorough)) {
		depth = probes.Full
	}
	c.Facts = d.prober.Facts(c.Server, c.Launch, c.Trace, s.configDir(), depth)
	c.Facts.Registry = registry
	if c.Facts.Cache != nil {
		c.Facts.Cache.StaleLock = staleLock
	}
	if why.first && !ready && c.Trace.Call == nil && ctx.Err() == nil {
		c.Facts.Bridged = d.behindBridge(ctx, c, script)
	}
}

func (d *Doctor) client(script mcpclient.Script, watch func(evidence.Trace) evidence.Ending) mcpclient.Client {
	return mcpclient.Client{Script: script, Waits: mcpclient.SDKWaits(d.scaled), Slots: d.slots, Watch: watch, Token: d.options.Accounts.token}
}

// script is how the doctor plays a subject's client.
func (d *Doctor) script(s *subject, why purpose) mcpclient.Script {
	rules, vary := s.entry.Server.Rules, s.vary
	return mcpclient.Script{
		Name: cmp.Or(rules.ClientName, "mcp-doctor"), Release: d.options.Version, Offers: cmp.Or(vary.Protocol, rules.Offers),
		Probes: rules.Probes && !vary.SkipProbe && !s.probeFailed && vary.Protocol == "", Capabilities: declared(rules, vary.Undeclare), AnyRevision: rules.AnyRevision,
		OnNode:        clients.RunsOnNode(rules) && s.entry.Launch.Transport != evidence.Stdio,
		ContentLength: vary.ContentLength, Paced: vary.Paced, Patient: vary.Stall == causes.Never,
		Timeout: cmp.Or(why.timeout, d.options.Timeout), HelloLimit: why.helloLimit, Stay: s.stay, Unasked: rules.Calls.Unasked,
		AwaitsLists: rules.Calls.AwaitsLists,
	}
}

// declared is the client's capabilities without some.
func declared(rules evidence.Rules, without []string) string {
	if without == nil {
		return rules.Capabilities()
	}
	capabilities := wire.AsObject([]byte(rules.Capabilities()))
	maps.DeleteFunc(capabilities, func(name string, _ json.RawMessage) bool { return slices.Contains(without, name) })
	text, _ := json.Marshal(capabilities)
	return string(text)
}

// identity is equal for launches that would go the same way. Scratch folders stand in it only as the wish for one.
func (s *subject) identity(script mcpclient.Script, why purpose) string {
	plain := *s
	plain.extra, plain.cache, plain.dir, plain.environment = nil, "", "", ""
	launch := plain.launch()
	launch.Env = slices.Sorted(slices.Values(launch.Env))
	if hostOS != "windows" {
		launch.Spawn = "" // the ways to spawn differ only there
	}
	described, _ := json.Marshal(launch)
	script.Name, script.Unasked, script.AwaitsLists, script.AnyRevision = "", nil, false, false
	return fmt.Sprint(string(described), script, s.vary, s.cache != "", why.control, why.observes)
}
