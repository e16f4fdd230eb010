package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// Choose finds the one entry with this name, or the only one if the name is empty.
func Choose(configs []*clients.Config, name string) (Target, error) {
	all := targets(configs, func(Target) bool { return true })
	named := targets(configs, func(t Target) bool { return name == "" || t.Server.Name == name })
	usable := slices.DeleteFunc(slices.Clone(named), func(t Target) bool { return t.Server.Skip != "" && !t.Server.Sealed })
	list := func(choices []Target) string {
		var names []string
		for _, t := range choices {
			names = append(names, fmt.Sprintf("%s (%s, %s)", t.Server.Name, t.Server.Rules.Client, t.Config.Path))
		}
		return strings.ReplaceAll(strings.Join(names, ", "), "\n", `\n`)
	}
	switch {
	case len(all) == 0:
		return Target{}, errors.New("there is no entry that can be read; a plain check says why")
	case len(named) == 0:
		return Target{}, fmt.Errorf("there is no server called %q; the servers are: %s", name, list(all))
	case len(usable) == 0:
		return Target{}, fmt.Errorf("%s is skipped: %s", named[0].Server.Name, named[0].Server.Skip)
	case len(usable) > 1:
		return Target{}, errors.New("choose one server, by its name and with --client or its file: " + list(usable))
	}
	return usable[0], nil
}

// Spell turns a proposal into the fix for one entry. ask gets a value from the user.
func (d *Doctor) Spell(target Target, proposal fixes.Proposal, ask func(field string) (string, error)) (fixes.Fix, error) {
	if flags := proposal.Flags(); len(flags) == 0 {
		return fixes.Fix{}, errors.New("say what to try, with --set, --insert, --unset, --replace, --bridge or --earlier")
	} else if len(flags) > 1 && (proposal.Bridge || proposal.Earlier) {
		return fixes.Fix{}, errors.New("--bridge and --earlier go with no other change")
	}
	if proposal.Earlier {
		return fixes.Fix{Title: fmt.Sprintf("go back through up to %d earlier releases", MaxEarlier)}, nil
	}
	fix, err := proposal.Fix(target.Server, fixes.Values{Secrets: d.options.Secrets.OnScreen(), Terminal: d.options.Env, Ask: ask})
	if err != nil {
		return fix, err
	}
	changed, entry, err := edit(target.Config, target.Server, fix.Edit)
	switch {
	case errors.Is(err, clients.ErrUnsupported):
		return fix, fmt.Errorf("cannot %s: the config of %s has no such setting for this entry", fix.Title, target.Config.Client.Title)
	case err != nil:
		return fix, fmt.Errorf("cannot %s: %w", fix.Title, err)
	case slices.Equal(changed.Data, target.Config.Data):
		return fix, errors.New("the entry is like that already")
	case fix.Edit.Headers != nil && maps.Equal(sentHeaders(entry), sentHeaders(target.Entry)) && entry.Launch.URL == target.Launch.URL && entry.Launch.Transport == target.Launch.Transport:
		return fix, fmt.Errorf("cannot %s: another setting of the entry gives that header its value, such as a variable for the token", fix.Title)
	}
	d.learn(changed)
	return fix, nil
}

// sentHeaders gives the value that counts for each header, which is the last.
func sentHeaders(entry clients.Entry) map[string]string {
	sent := map[string]string{}
	for _, pair := range entry.Launch.Headers {
		name, value := environ.Split(pair)
		sent[strings.ToLower(name)] = value
	}
	return sent
}

// Attempt is a proposal that has been tried. Fix writes it if it helped.
type Attempt struct {
	*Checkup
	Result report.Result
}

// Try starts an entry with the fix that Spell gave for a proposal, and then unchanged. The user has asked for this very
// change, so it may have any reach.
func (d *Doctor) Try(ctx context.Context, target Target, proposal fixes.Proposal, fix fixes.Fix) (Attempt, error) {
	s := d.newSubject(target.Config, target.Entry)
	defer s.cleanUp()
	defer d.options.Progress(target.Server.Label(), "")
	var tried report.Tried
	var changed *subject
	var err error
	if proposal.Earlier {
		changed, err = d.searchEarlier(ctx, s, &fix, &tried)
	} else if changed, err = d.with(s, fix); err == nil {
		d.start(ctx, changed, fix.Title)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Attempt{}, err
	} else if misuse := cmp.Or(changed.last.Trace.Misuse, changed.entry.Server.Skip); misuse != "" {
		return Attempt{}, errors.New(misuse)
	}
	against := d.compare(ctx, s, changed, fix.Title, &tried)
	if !tried.Changed.Works && !d.options.NoExperiments {
		d.investigate(ctx, changed, purpose{}, allTrials)
	}
	changed.last.Proposed = proposal.Flags()
	if !proposal.Earlier {
		d.gatherLeads(changed)
	}

	checkup := &Checkup{configs: []*clients.Config{target.Config}, subjects: []*subject{s}, only: target.Server.Name, record: d.newRecord(), proposals: []Repair{}}
	if tried.Verdict.Helped() {
		plan := append([]fixes.Fix{fix}, causes.Classify(changed.last).Plan...)
		checkup.proposals = []Repair{{subject: s, plan: plan, against: against, proposed: true, partial: !tried.Changed.Works && len(plan) == 1}}
	}
	record := checkup.Record()
	record.Configs[0].Problems, record.Cases[0] = changed.config.Problems, changed.saved()
	result := report.Judge(record)
	result.Tried = &tried
	return Attempt{checkup, result}, ctx.Err()
}

// start examines a subject as a first launch would, with launches of its own.
func (d *Doctor) start(ctx context.Context, s *subject, title string) {
	s.begin(&sharedLaunches{})
	s.budget = budget{limit: d.options.Timeout + d.margin(), searchLimit: searchTime}
	d.options.Progress(s.entry.Server.Label(), "trying: "+title)
	d.examine(ctx, s, purpose{title: title, first: true, calls: s.called != "" && d.mayCall(s)})
}

// compare launches the control, and gives the finding that the change removes.
func (d *Doctor) compare(ctx context.Context, s, changed *subject, title string, tried *report.Tried) (against causes.Code) {
	const unchanged = "unchanged, as a control"
	tried.Change, tried.Changed = title, causes.Summarise(changed.last, "")
	if d.mayOpenBrowser(s) {
		tried.NoControl = "it may open a browser again"
	} else {
		d.start(ctx, s, unchanged)
	}
	// Without the call, a control that starts shows nothing.
	if s.last != nil && s.called != "" && !d.mayCall(s) && s.last.Trace.End == evidence.EndReady && !slices.ContainsFunc(s.last.Trace.Calls, func(c evidence.Call) bool { return c.Requested }) {
		tried.NoControl = "the call may have effects, so it was made once; --repeat-calls allows more"
	}
	if tried.NoControl != "" {
		s.last, tried.Verdict = cmp.Or(s.last, changed.last), evidence.NoBetter
		if tried.Changed.Works {
			tried.Verdict = evidence.Cured
		}
		return ""
	}
	tried.Verdict, against = causes.Compare(s.last, changed.last)
	// A server that fails now and then would bear out one guess in four, so a quick one has to hold again, and not in strict turns.
	isQuick := (s.last.Trace.End == evidence.EndExited || s.last.Trace.Call != nil && s.last.Trace.Error != nil) && s.last.Launch.Transport == evidence.Stdio && s.refusals == 0 && (s.called == "" || d.mayCall(s))
	for _, again := range []*subject{s, changed, changed, s} {
		if tried.Verdict != evidence.Cured || !isQuick || d.mayOpenBrowser(s) || ctx.Err() != nil {
			break
		}
		d.start(ctx, again, map[*subject]string{s: unchanged, changed: title}[again])
		tried.Verdict, against = causes.Compare(s.last, changed.last)
	}
	tried.Changed, tried.Unchanged = causes.Summarise(changed.last, against), new(causes.Summarise(s.last, against))
	return against
}
