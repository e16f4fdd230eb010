// Package conformance sends a working server what clients seldom send, and notes what comes back.
// It judges nothing, and calls none of the server's tools.
package conformance

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
)

// Options say which server is probed, and how long it is waited for.
type Options struct {
	Client mcpclient.Client
	// Launch, with its transport, and Hello are those of the check that the server has passed.
	Launch evidence.Launch
	Hello  evidence.Hello
	// Timeout is for a start or a list. Grace is for a reply that is missing although a later request has its own.
	Timeout, Grace time.Duration
}

const (
	// maxLaunches bounds the starts of a server that the probes keep ending.
	maxLaunches = 6
	sideBySide  = 8

	unknownName = "mcp-doctor-no-such-name"
	// foreignOrigin is only ever the value of a header. Its domain is reserved, so no server can have listed it.
	foreignOrigin = "https://mcp-doctor.invalid"
	// batchRevision is the only one that has batches, and headerRevision the first with MCP-Protocol-Version.
	batchRevision  = "2025-03-26"
	headerRevision = "2025-06-18"
)

// suite is one run of the probes. They share a session for as long as it lasts.
type suite struct {
	Options
	found evidence.Conformance
	open  *session
	// routine is a method that the server answers, with which it is asked whether it is still there.
	routine string
	// slowest is the longest that a page of a list has taken.
	slowest time.Duration
	lastID  int
}

// Run probes a server, one copy at a time, and leaves nothing running.
func Run(ctx context.Context, options Options) *evidence.Conformance {
	s := &suite{Options: options, found: evidence.Conformance{Revision: options.Hello.Protocol, Transport: options.Launch.Transport}}
	defer s.hangUp()
	s.probeBasics(ctx)
	s.probeLists(ctx)
	s.probeRequests(ctx)
	s.probeNotifications(ctx)
	if s.Launch.Transport != evidence.Stdio {
		s.probeHTTP(ctx)
	}
	// A late complaint about the malformed line would be taken for a reply to the next probe, so it ends its session.
	s.try(ctx, evidence.CheckMalformed, s.raw("", s.routine, []byte(`{"jsonrpc":"2.0","id":,}`)))
	s.probeEndedSession(ctx)
	s.probeNegotiation(ctx)
	return &s.found
}

func (s *suite) offers(capability string) bool {
	return slices.Contains(s.Hello.Capabilities, capability)
}

// probeBasics also finds the routine request, without which no other probe could tell a server that has stopped.
func (s *suite) probeBasics(ctx context.Context) {
	check, method := evidence.CheckPing, "ping"
	if s.Hello.Modern {
		check, method = evidence.CheckDiscover, "server/discover"
	}
	if !s.connect(ctx) {
		return
	}
	s.routine = method // it costs the server less than a list
	heard := s.exchange(ctx, s.Grace, s.request(method, params{}))
	if lists := s.lists(); len(lists) > 0 && heard.probe().Reply != evidence.GotResult {
		s.routine = lists[0].method
	}
	probe := s.settle(ctx, check, heard)
	if !s.Hello.Modern {
		probe.Defect = cmp.Or(probe.Defect, pingDefect(heard.first()))
	}
	s.note(ctx, probe)
	if probe.Fatal && s.routine == method {
		s.stop("the server answers no request by which to tell that it is still there")
	}
}

func (s *suite) probeRequests(ctx context.Context) {
	// A string of digits shows a server that turns ids into numbers.
	s.try(ctx, evidence.CheckStringID, s.requestAs(`"70001"`, s.routine, params{}))
	s.try(ctx, evidence.CheckStringID, s.requestAs(`"mcp-doctor"`, s.routine, params{}))
	s.try(ctx, evidence.CheckZeroID, s.requestAs(`0`, s.routine, params{}))
	s.try(ctx, evidence.CheckUnknownMethod, s.request("mcp-doctor/no-such-method", params{}))
	if s.offers("tools") {
		s.try(ctx, evidence.CheckUnknownTool, s.request("tools/call", params{Name: unknownName, Arguments: emptyObject}))
	}
	// Replies of two shapes show one that went to the wrong request.
	methods := []string{s.routine}
	if lists := s.lists(); len(lists) > 0 {
		methods = append(methods, lists[0].method)
	}
	var requests []message
	for i := range sideBySide {
		requests = append(requests, s.request(methods[i%len(methods)], params{}))
	}
	s.try(ctx, evidence.CheckSideBySide, requests...)
	if s.Hello.Protocol == batchRevision {
		s.try(ctx, evidence.CheckBatch, batch(s.request(s.routine, params{}), s.request(s.routine, params{})))
	}
	if s.Hello.Modern {
		incomplete := s.meta(s.Hello.Protocol)
		incomplete.Capabilities = nil
		s.try(ctx, evidence.CheckMissingMeta, s.request(methods[len(methods)-1], params{Meta: incomplete}))
	}
}

func (s *suite) probeNotifications(ctx context.Context) {
	if s.Hello.Modern && s.Launch.Transport != evidence.Stdio { // there a client sends none
		return
	}
	s.try(ctx, evidence.CheckNotification, s.notification("notifications/mcp-doctor/no-such-event", params{}))
	// The last id is that of the routine request that followed the probe above.
	s.try(ctx, evidence.CheckCancelFinished, s.notification("notifications/cancelled", params{RequestID: s.lastID}))
	s.try(ctx, evidence.CheckCancelUnknown, s.notification("notifications/cancelled", params{RequestID: 90001}))
}

func (s *suite) probeHTTP(ctx context.Context) {
	with := func(name, value string) message { return s.request(s.routine, params{}).withHeader(name, value) }
	s.try(ctx, evidence.CheckOrigin, with("Origin", foreignOrigin))
	if s.Launch.Transport != evidence.HTTP {
		return
	}
	if s.Hello.Protocol >= headerRevision {
		s.try(ctx, evidence.CheckVersionHeader, with(versionHeader, evidence.UnknownRevision))
	}
	if s.Hello.Modern {
		s.try(ctx, evidence.CheckMethodHeader, with(methodHeader, ""))
		return
	}
	s.try(ctx, evidence.CheckStream, s.raw(http.MethodGet, "", nil).withHeader("Accept", "text/event-stream").withHeader("Content-Type", ""))
	if id := s.sessionID(); id != "" {
		probe := evidence.Probe{Check: evidence.CheckSessionID}
		if strings.ContainsFunc(id, func(r rune) bool { return r < '!' || r > '~' }) {
			probe.Defect = "holds a space or a character that is not ASCII"
		}
		s.note(ctx, probe)
		s.try(ctx, evidence.CheckNoSession, with(sessionHeader, ""))
	}
}

// probeEndedSession ends our own session, which a server may refuse, and uses it once more.
func (s *suite) probeEndedSession(ctx context.Context) {
	if s.sessionID() == "" || s.exchange(ctx, s.Timeout, s.raw(http.MethodDelete, "", nil)).probe().Status/100 != 2 {
		return
	}
	probe := s.exchange(ctx, s.patience(), s.request(s.routine, params{})).probe()
	probe.Check = evidence.CheckEndedSession
	s.note(ctx, probe)
}

// probeNegotiation asks for a revision that does not exist. A handshake happens once, so it takes a launch of its own.
func (s *suite) probeNegotiation(ctx context.Context) {
	s.hangUp()
	if !s.launch(ctx) {
		return
	}
	heard := s.exchange(ctx, s.Timeout, s.greeting(evidence.UnknownRevision))
	probe := heard.probe()
	probe.Check, probe.Exit = evidence.CheckUnknownVersion, s.open.Exit()
	reply := heard.first().Members()
	probe.Version, _ = reply.Object("result").Text("protocolVersion")
	probe.Version = clip.Words(probe.Version, maxQuoted)
	if s.Hello.Modern && len(reply.Object("error").Object("data").Texts("supported")) == 0 {
		probe.Defect = "lacks data.supported"
	}
	s.note(ctx, probe)
}

// try sends the messages of one probe together, and then sees whether the server is still there.
func (s *suite) try(ctx context.Context, check evidence.Check, messages ...message) {
	if s.connect(ctx) {
		s.note(ctx, s.settle(ctx, check, s.exchange(ctx, s.Grace+4*s.slowest, messages...)))
	}
}

// settle follows an exchange with a routine request. Silence counts only once that has been answered, so that
// a server that is merely slow is not faulted.
func (s *suite) settle(ctx context.Context, check evidence.Check, heard *exchange) evidence.Probe {
	alive := s.exchange(ctx, s.patience(), s.request(s.routine, params{})).first().IsReply()
	switch {
	case !alive:
	case len(heard.methods) == 0 && s.Launch.Transport != evidence.HTTP:
		s.open.await(ctx, s.Grace/10, func() bool { return false }) // for a reply that should not come
	default:
		s.open.await(ctx, s.Grace, heard.complete)
	}
	probe := heard.probe()
	probe.Check, probe.Fatal, probe.Defect = check, !alive, s.defect(heard)
	if !alive {
		probe.Exit = s.open.Exit()
		s.hangUp()
	}
	return probe
}

// patience is for a request that a server has answered before.
func (s *suite) patience() time.Duration {
	return min(s.Timeout, max(s.Timeout/4, 10*s.Grace)+4*s.slowest)
}

// note keeps a probe, unless something other than the probe decided how it went.
func (s *suite) note(ctx context.Context, probe evidence.Probe) {
	if ctx.Err() != nil {
		s.stop("the check was interrupted")
	}
	if s.found.Stopped == "" {
		s.found.Probes = append(s.found.Probes, probe)
	}
}

func (s *suite) stop(reason string) {
	if s.found.Stopped == "" {
		s.found.Stopped = reason
	}
}

// connect reports whether there is a session that has been through its handshake, and opens one if need be.
func (s *suite) connect(ctx context.Context) bool {
	if s.open != nil || !s.launch(ctx) {
		return s.found.Stopped == ""
	}
	if s.exchange(ctx, s.Timeout, s.greeting(s.Hello.Protocol)).probe().Reply != evidence.GotResult {
		s.stop("the server did not start or connect another time")
		return false
	}
	if !s.Hello.Modern {
		heard := s.exchange(ctx, s.Timeout, s.notification("notifications/initialized", params{}))
		s.open.await(ctx, s.Grace/10, func() bool { return s.Launch.Transport == evidence.HTTP })
		if probe := heard.probe(); s.found.Launches == 1 {
			probe.Check = evidence.CheckInitialized
			s.note(ctx, probe)
		}
	}
	return s.found.Stopped == ""
}

func (s *suite) launch(ctx context.Context) bool {
	if s.found.Launches == maxLaunches {
		s.stop("the server had to be started again too often")
	}
	if s.found.Stopped != "" || ctx.Err() != nil {
		return false
	}
	s.found.Launches++
	var err error
	if s.open, err = openSession(ctx, s.Options); err != nil {
		s.stop("the server did not start or connect another time")
	}
	return err == nil
}

func (s *suite) hangUp() {
	if s.open != nil {
		s.open.close()
		s.open = nil
	}
}

func (s *suite) sessionID() string {
	if s.open == nil || s.found.Stopped != "" {
		return ""
	}
	return s.open.SessionID()
}

// exchange sends messages together, and waits up to limit for what they bring.
func (s *suite) exchange(ctx context.Context, limit time.Duration, messages ...message) *exchange {
	heard := s.open.begin(messages)
	s.open.await(ctx, limit, heard.complete)
	if heard.probe().Status == http.StatusTooManyRequests {
		s.stop("the server limits how many requests it takes")
	}
	return heard
}
