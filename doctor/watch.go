package doctor

import (
	"context"
	"sync/atomic"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/probes"
)

const (
	// launcherWait is how long a launcher runs before its lock and registry are looked at.
	launcherWait = 3 * time.Second
	// lockWait is four missed refreshes of npx's lock.
	lockWait = 4 * time.Second
)

// watcher gathers the facts that can only be had while a launch runs, and asks the causes whether to wait on.
type watcher struct {
	*Doctor
	ctx      context.Context
	cancel   context.CancelFunc
	subject  *evidence.Case
	patience causes.Patience
	start    time.Time
	shows    bool

	suspected string
	asked     bool
	registry  atomic.Pointer[evidence.Registry]
	staleLock string
}

func (d *Doctor) watch(ctx context.Context, c *evidence.Case, stall time.Duration, shows bool) *watcher {
	w := &watcher{Doctor: d, subject: c, start: time.Now(), shows: shows, patience: causes.Patience{Stall: stall, Timeout: d.options.Timeout, Scale: d.scaled}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

func (w *watcher) look(trace evidence.Trace) evidence.Ending {
	if w.shows {
		w.options.Progress(w.subject.Server.Label(), describeWait(trace))
	}
	if trace.Activity == nil {
		return ""
	}
	w.probeLauncher(*trace.Activity)
	sofar := *w.subject
	sofar.Trace = trace
	sofar.Facts = evidence.Facts{Registry: w.registry.Load(), Cache: &evidence.Cache{StaleLock: w.staleLock}}
	if w.shows && w.options.Suspected != nil && w.suspected == "" {
		w.suspect(&sofar)
	}
	return w.patience.StopWaiting(&sofar)
}

func (w *watcher) suspect(sofar *evidence.Case) {
	w.suspected = causes.Likely(sofar)
	if w.suspected != "" {
		w.options.Suspected(sofar.Server.Label(), w.suspected)
	}
}

func describeWait(trace evidence.Trace) string {
	switch {
	case trace.Activity != nil:
		return "waiting for " + string(trace.Stage) + ": " + string(trace.Activity.State)
	case trace.HTTP.Peer == "":
		return "connecting"
	}
	return "waiting for " + string(trace.Stage)
}

func (w *watcher) probeLauncher(activity evidence.Activity) {
	if !activity.LauncherOnly || time.Since(w.start) < launcherWait {
		w.registry.Store(nil)
		return
	}
	w.staleLock = probes.StaleLock(w.subject.Launch, lockWait)
	if w.asked {
		return
	}
	w.asked = true
	go func(launch evidence.Launch) {
		if answer := probes.Registry(w.ctx, launch); w.ctx.Err() == nil {
			w.registry.Store(answer)
		}
	}(w.subject.Launch)
}

func (w *watcher) stop() (registry *evidence.Registry, staleLock string) {
	w.cancel()
	return w.registry.Load(), w.staleLock
}
