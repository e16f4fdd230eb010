package doctor

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/probes"
	"mcp-doctor/probes/hook"
)

// converseWatched fills in a local server's trace. A call cannot be repeated, so a launch that makes one is hooked.
// The hook's variables are added here and nowhere else, so that no case or fix holds them.
func (d *Doctor) converseWatched(ctx context.Context, client mcpclient.Client, c *evidence.Case, why purpose) {
	var dumped []evidence.Frame
	if why.first {
		client.Ending = func(members []evidence.Process, printed func() string) { dumped = hook.Dump(members, printed) }
	}
	if why.observes && why.timeout > 0 {
		client.Waits.EOF /= 8 // the first launch has shown how the silent server ends
	}
	var observed *evidence.Observed
	if why.observes || len(client.Calls) > 0 {
		c.Trace, observed = d.hooked(ctx, client, c.Launch)
	}
	// Whatever kept the hook from loading may have ended the server too, and no call has been made yet.
	if c.Trace.End == "" || observed.Unseen != "" && !why.observes && c.Trace.End == evidence.EndExited && c.Trace.Hello == nil {
		c.Trace = client.Converse(ctx, c.Launch)
	}
	if dumped != nil {
		observed = &evidence.Observed{Hang: dumped}
	}
	if observed != nil {
		c.Trace.Keep(*observed)
		causes.DoubtResults(c)
	}
}

// hooked gives the zero trace if it made no launch.
func (d *Doctor) hooked(ctx context.Context, client mcpclient.Client, launch evidence.Launch) (evidence.Trace, *evidence.Observed) {
	if obstacle := hook.Obstacle(launch); obstacle != "" {
		return evidence.Trace{}, &evidence.Observed{Unseen: obstacle}
	}
	watch, err := hook.Start(d.options.Home)
	if err != nil {
		return evidence.Trace{}, &evidence.Observed{Unseen: "the hook could not be written: " + err.Error()}
	}
	defer watch.Close()
	launch.Env, client.Hanging = watch.Into(environOf(launch), true), watch.AskForStacks
	trace := client.Converse(ctx, launch)
	return trace, watch.Finish()
}

// hangWait is how much longer than it was seen working a silent server is left, before it is asked where it stands.
// One that listens on a port is watched only for a browser, which it opens before it idles.
const hangWait, listenerWait = 2 * time.Second, 400 * time.Millisecond

// observeAgain makes one hooked launch of a server whose fault is still open. What it sees is added to the first
// launch's case if it went the same way, so the hook's presence decides nothing.
func (d *Doctor) observeAgain(ctx context.Context, s *subject) {
	first := s.last
	if !causes.WorthObserving(first) || d.mayOpenBrowser(s) || s.refusals > 0 || ctx.Err() != nil {
		return
	}
	runtime := cmp.Or(first.Facts.Stdio, &evidence.StdioFacts{}).Runtime
	if obstacle := hook.Obstacle(first.Launch); obstacle != "" || runtime != "node" && runtime != "python" && !startsThroughScript(first) {
		first.Trace.Observed = &evidence.Observed{Unseen: cmp.Or(obstacle, "it does not run on Node or Python")}
		return
	}
	why, watched := purpose{title: "to see what it does", observes: true, control: true}, *s
	if activity := first.Trace.Activity; activity != nil {
		wait := hangWait
		if len(activity.Listening) > 0 && first.Trace.End == evidence.EndExplained {
			wait = listenerWait
		}
		why.timeout = min(first.Trace.Took-activity.IdleFor, evidence.Ms(guessWait)).Duration() + wait
		watched.vary.Stall = causes.Never
	}
	d.options.Progress(s.entry.Server.Label(), "watching what it does")
	before := s.budget
	second := d.launch(ctx, &watched, why).Trace
	s.budget = before // the time for experiments stays theirs
	if second.Observed == nil || second.Stage != first.Trace.Stage || second.End != first.Trace.End && (!second.Silent() || !first.Trace.Silent()) {
		return
	}
	first.Trace.Observed = second.Observed
	now := d.prober.Facts(first.Server, first.Launch, first.Trace, s.configDir(), probes.Full)
	first.Facts.Checked, first.Facts.Misnamed = now.Checked, now.Misnamed
}

// startsThroughScript reports whether a shell stands before the server, which may then run on anything.
func startsThroughScript(c *evidence.Case) bool {
	return c.Facts.Inner != nil || c.Facts.Command != nil && len(c.Facts.Command.Interpreters) > 0
}

func (s *subject) configDir() string {
	if s.config.Path == "" {
		return ""
	}
	return filepath.Dir(s.config.Path)
}
