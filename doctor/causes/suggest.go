package causes

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// TryCommand is the words that try a proposal on an entry of a file.
func TryCommand(config string, server evidence.Server, flags ...string) []string {
	return slices.Concat([]string{"mcp-doctor", "try", config, "--client", server.Rules.Client, "--server", server.Name}, flags)
}

// suggest names a change that might help, but that is the user's to decide, and the command that tries it.
func (in *inquiry) suggest(f *Finding, text string, proposal fixes.Proposal) {
	f.with("suggested", text)
	flags := slices.Concat(in.Proposed, proposal.Flags())
	if in.Trace.Call != nil && in.Trace.Call.Tool != "" {
		flags = append(flags, "--call", in.Trace.Call.Tool, "--args", cmp.Or(in.Trace.Call.Values, "{}"))
	}
	command := in.quote(in.tryWords(flags)...)
	f.Commands = append(f.Commands, command)
	f.with("try it", command)
}

// tryWords names the entry in its file, or gives it again as it stood on the command line.
func (in *inquiry) tryWords(flags []string) []string {
	if in.Config != "" {
		return TryCommand(in.Config, in.Server, flags...)
	}
	for _, pair := range in.Server.Env {
		flags = append(flags, "--env", pair)
	}
	for _, pair := range in.Server.Headers {
		flags = append(flags, "--header", strings.Replace(pair, "=", ": ", 1))
	}
	if in.Server.URL != "" {
		return slices.Concat([]string{"mcp-doctor", "try", in.Server.URL}, flags)
	}
	return slices.Concat([]string{"mcp-doctor", "try"}, flags, []string{"--"}, in.Server.Argv)
}

// withSuggestions is for the trials that were left out because they need a yes.
func (in *inquiry) withSuggestions(f *Finding) {
	for _, e := range in.Experiments {
		if e.Reason != evidence.NeedsConsent || f.Certainty == confirmed {
			continue
		}
		if proposal, ok := in.declined[e.ID].Proposed(in.Server); ok {
			in.suggest(f, e.Title+" ("+e.Trial.Symptom+")", proposal)
		} else {
			f.with("suggested", e.Title+" ("+e.Trial.Symptom+"; on a terminal the doctor offers to try it)")
		}
	}
}

// withLeads adds the ways on from a first finding that the doctor cannot repair.
func (in *inquiry) withLeads(f *Finding) {
	if f.remedy != nil || f.Severity != Error {
		return
	}
	if len(in.Listeners) > 0 {
		in.withListeners(f, strconv.Itoa(in.closedPort(f)))
	}
	if in.Release != nil {
		in.withRelease(f, *in.Release)
	}
	if in.needsBridge(f) && in.Config != "" && in.Proposed == nil {
		in.suggest(f, "reach the URL through mcp-remote (not tried: it is a package from npm that the entry does not name)", fixes.Proposal{Bridge: true})
	}
	if (f.Code == crashed || f.Code == noReply || f.Code == callFailed) && in.Config != "" && in.Proposed == nil {
		f.with("next", f.withCommands("an AI agent may know this error: run "+commandMark+"mcp-doctor skill --install"+commandMark+", then ask it to fix this server"))
	}
}

func (in *inquiry) needsBridge(f *Finding) bool {
	unspoken := f.Code == httpWrongTransport && in.leftOut(evidence.Unwritable)
	refused := slices.ContainsFunc(in.Server.Problems, func(p evidence.Problem) bool { return p.ID == "remote" || p.ID == "url-as-command" && p.Repair == "" })
	return (unspoken || refused || addressAsTarget(in) != nil) && clients.Unbridged(in.Server) != ""
}

func (in *inquiry) withRelease(f *Finding, r evidence.Release) {
	text := "the entry pins no release of " + r.Package
	if r.Version != "" {
		text += ", and gets " + r.Version
	}
	if r.Published != "" {
		text += ", published on " + r.Published
	}
	if r.LastWorked != "" {
		text += fmt.Sprintf("; %s last worked here, on %s", r.LastWorked, r.LastWorkedOn)
	}
	f.with("release", text)
	if r.HasEarlier && r.LastWorked != r.Version && in.Proposed == nil {
		in.suggest(f, "go back to the newest release that works (not tried: an older one may not know your stored data)", fixes.Proposal{Earlier: true})
	}
}

// MayBeBadRelease reports a failure that nothing in the entry is known to be behind.
func MayBeBadRelease(c *evidence.Case) bool {
	d := Classify(c)
	return d.Status == Failed && d.Plan == nil && (d.Findings[0].Owner == author || slices.Contains([]Code{crashed, noReply, exitedSilently, moduleMissing, dependencyDrift}, d.Findings[0].Code))
}

// ClosedPort is the loopback port on which a server or its client has found nobody, or 0.
func ClosedPort(c *evidence.Case) int {
	d := Classify(c)
	if d.Status != Failed || d.Plan != nil {
		return 0
	}
	return newInquiry(c).closedPort(&d.Findings[0])
}

func (in *inquiry) closedPort(f *Finding) int {
	host, port := complaint.Complaint{Subject: in.checked().Subject}.HostAndPort()
	if address, err := url.Parse(in.Launch.URL); f.Code == httpUnreachable && err == nil && in.Launch.URL != "" {
		host, port = address.Hostname(), address.Port()
	} else if f.Code != backendUnreachable || in.checked().Holder != nil || in.run.Role == launchers.RunsContainer {
		return 0
	}
	if number, _ := strconv.Atoi(port); complaint.IsLoopback(host) {
		return number
	}
	return 0
}

// LikelyListeners picks those that may be the service which is not on its port: by the program's name, by the usual
// port of a URL's scheme, or by a number close by. The others are nobody's business.
func LikelyListeners(c *evidence.Case, port int, all []evidence.Listener) []evidence.Listener {
	const near, most = 10, 2
	if slices.ContainsFunc(all, func(l evidence.Listener) bool { return l.Port == port }) {
		return nil
	}
	entry := strings.ToLower(fmt.Sprint(c.Server.Argv, c.Server.Env, c.Server.URL, usualService(strconv.Itoa(port))))
	likeness := func(l evidence.Listener) int {
		program, _, _ := strings.Cut(launchers.Program(l.Program), "-")
		named := func(service string) bool {
			return len(service) > 4 && strings.Contains(entry, strings.ToLower(service[:5])) && !launchers.Known(service)
		}
		switch distance := max(l.Port-port, port-l.Port); {
		case named(program) && !strings.HasPrefix(program, "pytho"), named(usualService(strconv.Itoa(l.Port))):
			return near + 1
		case distance <= near:
			return near + 1 - distance
		}
		return 0
	}
	likely := slices.DeleteFunc(slices.Clone(all), func(l evidence.Listener) bool { return likeness(l) == 0 })
	slices.SortStableFunc(likely, func(a, b evidence.Listener) int { return likeness(b) - likeness(a) })
	return likely[:min(len(likely), most)]
}

func (in *inquiry) withListeners(f *Finding, port string) {
	for _, l := range in.Listeners {
		other := strconv.Itoa(l.Port)
		text := cmp.Or(l.Program, "a program") + " listens on port " + other
		var proposal fixes.Proposal
		for _, field := range fixes.Fields(in.Server) {
			isBehindMask := redact.HasMask(field.Value) && slices.Contains(in.checked().Settings, strings.TrimPrefix(field.Name, "env."))
			if strings.Contains(field.Value, ":"+port) || isBehindMask {
				proposal.Replace = []string{":" + port + "=:" + other}
			} else if field.Value == port || strings.HasSuffix(field.Value, "="+port) {
				proposal.Set = append(proposal.Set, field.Name+"="+strings.TrimSuffix(field.Value, port)+other)
			}
		}
		if proposal.Flags() == nil {
			f.with("note", text)
		} else {
			in.suggest(f, text+" (not tried: it may be another service, and would get the entry's credentials)", proposal)
		}
	}
}
