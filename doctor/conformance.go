package doctor

import (
	"context"
	"time"

	"mcp-doctor/doctor/internal/conformance"
	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/evidence"
)

// probeConformance adds the probes of --conformance to a subject's case. Clients whose launches and revisions are
// equal share one run.
func (d *Doctor) probeConformance(ctx context.Context, s *subject) {
	c := s.last
	switch {
	case !d.options.Conformance || c.Server.Skip != "":
		return
	case c.Trace.End != evidence.EndReady || c.Trace.Hello == nil:
		c.Conformance = &evidence.Conformance{Stopped: "the server has to list its tools first"}
		return
	case d.mayOpenBrowser(s):
		c.Conformance = &evidence.Conformance{Stopped: "the server may open a browser, so it is not started again"}
		return
	}
	key := s.identity(mcpclient.Script{Offers: c.Trace.Hello.Protocol}, purpose{title: "conformance"})
	if s.shared.launch(key, mcpclient.Script{}, 0) == nil {
		d.options.Progress(c.Server.Label(), "checking its conformance")
		s.shared.remember(key, mcpclient.Script{}, &evidence.Case{Conformance: conformance.Run(ctx, d.conformanceOptions(s))})
	}
	c.Conformance = s.shared.launch(key, mcpclient.Script{}, 0).Conformance
	for range c.Conformance.Launches {
		s.launches = append(s.launches, evidence.Attempt{Purpose: "for --conformance"})
	}
}

func (d *Doctor) conformanceOptions(s *subject) conformance.Options {
	launch, trace := s.last.Launch, s.last.Trace
	if trace.HTTP != nil {
		launch.Transport = trace.HTTP.Transport
	}
	script := mcpclient.Script{Release: d.options.Version, OnNode: d.script(s, firstLaunch).OnNode, Timeout: d.options.Timeout}
	return conformance.Options{Client: d.client(script, nil), Launch: launch, Hello: *trace.Hello, Timeout: d.options.Timeout, Grace: d.scaled(5 * time.Second)}
}
