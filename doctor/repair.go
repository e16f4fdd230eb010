package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes"
	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/platform"
	"mcp-doctor/probes"
)

// Repair is the proven remedy for one server, or for a config file as a whole.
type Repair struct {
	report.Change
	// Reader is the client that reads the file.
	Reader *clients.Client

	// config is an index into the checkup. subject is nil for the file's own problems.
	config  int
	subject *subject
	plan    []fixes.Fix
	// against is the code of the finding that the plan removes.
	against causes.Code
	// installed is the launcher's copy of the server, if the plan sets it aside.
	installed string
	// proposed means that the plan is the user's own, and partial that it only leads to the next fault.
	proposed, partial bool
}

// repairs lists what --fix would do. Each change is shown as it follows the ones before it.
func (d *Doctor) repairs(checkup *Checkup) []Repair {
	var repairs []Repair
	for i, config := range checkup.configs {
		candidates := []Repair{{config: i}}
		for _, s := range checkup.subjects {
			if s.config.Path == config.Path && s.config.Client.Client == config.Client.Client {
				candidates = append(candidates, repairOf(i, s))
			}
		}
		if checkup.proposals != nil {
			candidates = checkup.proposals
		}
		for _, repair := range candidates {
			changed, err := repair.render(config)
			// A server from the command line has no file to write to.
			if err == nil && len(repair.Titles) > 0 && (config.Path != "" || changed == config) {
				repairs, config = append(repairs, repair), changed
			}
		}
	}
	return repairs
}

func repairOf(config int, s *subject) Repair {
	diagnosis := causes.Classify(s.last)
	repair := Repair{config: config, subject: s, plan: diagnosis.Plan}
	if at := slices.IndexFunc(diagnosis.Findings, func(f causes.Finding) bool { return f.Fix != "" }); at >= 0 {
		repair.against = diagnosis.Findings[at].Code
	}
	return repair
}

// render applies a repair to a config in memory, and describes the change.
func (r *Repair) render(config *clients.Config) (changed *clients.Config, err error) {
	r.Change = report.Change{Path: config.Path, Client: config.Client.Title, Before: config.Data}
	r.Reader, changed = config.Client, config
	if r.subject == nil {
		changed, r.Titles = mendFile(config)
	} else {
		r.Server = r.subject.entry.Server.Name
		for _, fix := range r.plan {
			r.Titles, r.SetAside = append(r.Titles, fix.Title), append(r.SetAside, fix.SetAside...)
			entry, ok := locate(changed, r.subject.entry.Server)
			if !ok {
				return nil, errors.New("the entry is no longer in the file")
			} else if fix.Edit.IsZero() {
				continue
			}
			var after clients.Entry
			if changed, after, err = edit(changed, entry.Server, fix.Edit); err != nil {
				return nil, err
			}
			r.Personal = r.Personal || config.Shared && addsPath(entry.Server, after.Server)
		}
	}
	if r.subject != nil && r.subject.last.Facts.Cache != nil && slices.Contains(r.SetAside, r.subject.last.Facts.Cache.Folder) {
		r.installed = r.subject.last.Facts.Cache.Folder
		r.Stored, r.Altered = ownFiles(*r.subject.last.Facts.Cache)
	}
	if config.Plugin != nil && changed != config {
		return nil, clients.ErrPlugin
	}
	r.After = changed.Data
	r.Change = r.Excerpt()
	return changed, nil
}

// mendFile repairs each problem that has only one reading.
func mendFile(config *clients.Config) (*clients.Config, []string) {
	var titles []string
	for range 1000 {
		at := slices.IndexFunc(config.Problems, func(problem evidence.Problem) bool { return problem.Repair != "" })
		if at < 0 {
			break
		}
		mended, err := config.Repair(config.Problems[at])
		if err != nil || bytes.Equal(mended.Data, config.Data) {
			break
		}
		config, titles = mended, append(titles, config.Problems[at].Repair)
	}
	return config, titles
}

// addsPath reports whether an edit writes a full path, which other machines may not have.
func addsPath(before, after evidence.Server) bool {
	had := strings.Join(slices.Concat(before.Argv, before.Env), " ")
	return after.Cwd != before.Cwd || slices.ContainsFunc(slices.Concat(after.Argv, after.Env), func(word string) bool {
		_, value, _ := strings.Cut(word, "=")
		isPath := func(text string) bool {
			return strings.HasPrefix(text, "/") && len(text) > 2 || strings.Contains(text, `:\`)
		}
		return (isPath(word) || isPath(value)) && !strings.Contains(had, word)
	})
}

// Reasons why a repair does not stand, although nothing went wrong.
var (
	errNoBetter  = errors.New("it did not help, so it was taken back")
	errOvertaken = errors.New("it was left out, because an earlier repair has changed this server")
	errLinked    = errors.New("it was left out, because another client reads the same file through a link and could then not use it")
)

// apply carries out one repair, checks the result from the file, and takes it back if it is no better.
// The checkup then shows the new state.
func (d *Doctor) apply(ctx context.Context, tx *journal.Transaction, checkup *Checkup, repair Repair) error {
	if s := repair.subject; s != nil && !repair.proposed && !reflect.DeepEqual(repairOf(repair.config, s).plan, repair.plan) {
		return errOvertaken
	}
	config := checkup.configs[repair.config]
	changed, err := repair.render(config)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(checkup.configs, func(other *clients.Config) bool { return other != config && harms(changed, other) }) {
		return errLinked
	}
	return tx.Attempt(d.options.Secrets.Text(repair.Summary()), func() error {
		for _, folder := range repair.SetAside {
			if err := tx.SetAside(folder); err != nil {
				return err
			}
		}
		if changed != config {
			if err := tx.Rewrite(config.Path, config.Data, changed.Data); err != nil {
				return err
			}
			d.contents.Store(config.Path, changed.Data)
			written, err := d.readConfig(config.Path)
			if err != nil {
				return err
			}
			if changed, err = config.Reload(written); err != nil {
				return err
			}
		}
		if s := repair.subject; s != nil {
			if err := d.carryOver(ctx, tx, s, changed, repair); err != nil {
				return err
			}
			if err := d.recheck(ctx, s, changed, repair); err != nil {
				return err
			}
		}
		d.adopt(ctx, checkup, config, changed, repair.subject)
		return nil
	})
}

// harms reports whether a change brings new faults for another client that reads the same file.
func harms(changed, other *clients.Config) bool {
	if !platform.SameFile(changed.Path, other.Path) {
		return false
	}
	after, err := other.Reload(changed.Data)
	return err != nil || after.WorseThan(other)
}

const codeFile lazy.Pattern = `(?:\.(?:[cm]?[jt]s|map|py|node|so|dll|wasm)|package\.json)$`

// ownFiles are those in an installed copy that may hold the user's data: the ones that it did not ship, and the
// shipped ones that have changed and are no code.
func ownFiles(cache evidence.Cache) (stored, altered []string) {
	for _, damage := range cache.Damage {
		if (damage.Kind == evidence.Altered || damage.Kind == evidence.Truncated) && !codeFile.Matches(damage.File) {
			altered = append(altered, damage.File)
		}
	}
	return probes.StoredFiles(cache), altered
}

// carryOver has the launcher install the new copy, and gives that the files which the server had stored in the old one.
func (d *Doctor) carryOver(ctx context.Context, tx *journal.Transaction, s *subject, changed *clients.Config, repair Repair) error {
	if len(repair.Stored) == 0 {
		return nil
	}
	after := s.after(changed)
	after.begin(&sharedLaunches{})
	fresh := probes.Installed(d.launch(ctx, after, purpose{title: "to install it anew", control: true}).Launch)
	if fresh.Folder == "" {
		return fmt.Errorf("%w (no new copy was installed that could take the server's own files)", errNoBetter)
	}
	return tx.CarryOver(repair.installed, fresh.Folder, repair.Stored)
}

// after is the subject as a rewritten config has it.
func (s *subject) after(changed *clients.Config) *subject {
	after := *s
	after.config = changed
	after.entry, _ = locate(changed, s.entry.Server)
	return &after
}

func (d *Doctor) recheck(ctx context.Context, s *subject, changed *clients.Config, repair Repair) error {
	after := s.after(changed)
	now := d.newSubject(changed, after.entry) // what the logs show is history now
	after.logs, after.entry.Server.Problems = now.logs, now.entry.Server.Problems
	wasCall := causes.Classify(s.last).Stage == evidence.StageCall || repair.proposed && len(d.options.Calls) > 0
	d.options.Progress(s.entry.Server.Label(), "checking the repair")
	if tried, opened := d.openedBrowser.Load(s.command); opened { // the trial of this very repair has to do
		after.last = new(*tried.(*evidence.Case))
	} else {
		after.begin(&sharedLaunches{})
		d.examine(ctx, after, purpose{title: "after the repair", first: true, calls: wasCall && d.mayCall(s)})
	}
	d.options.Progress(s.entry.Server.Label(), "")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if outcome := causes.Summarise(after.last, repair.against); !outcome.Works && !repair.partial && (wasCall || after.last.Trace.Call == nil) {
		return fmt.Errorf("%w (%s)", errNoBetter, outcome.Symptom)
	}
	*s = *after
	return nil
}

// adopt brings the checkup up to date with a rewritten file, which several clients may share.
// Servers whose launch it changed are examined again, as are those that it brought to light.
func (d *Doctor) adopt(ctx context.Context, checkup *Checkup, old, changed *clients.Config, repaired *subject) {
	var again []*subject
	for i, config := range checkup.configs {
		if changed == old || !platform.SameFile(config.Path, old.Path) {
			continue
		}
		reloaded, err := config.Reload(changed.Data)
		if err != nil {
			continue
		}
		checkup.configs[i] = reloaded
		d.learn(reloaded) // a file that did not parse before has entries now
		for _, s := range checkup.subjects {
			entry, ok := locate(reloaded, s.entry.Server)
			if !ok || s == repaired || s.config.Path != config.Path || s.config.Client.Client != config.Client.Client {
				continue
			}
			entry.Server.Skip = s.entry.Server.Skip
			moved := !reflect.DeepEqual(entry.Launch, s.entry.Launch) || len(entry.Server.Problems) != len(s.entry.Server.Problems)
			if s.config, s.entry = reloaded, entry; moved {
				again = append(again, s)
			}
		}
		for _, entry := range reloaded.Entries {
			if _, known := locate(config, entry.Server); !known && (checkup.only == "" || checkup.only == entry.Server.Name) {
				if reloaded.Shared && reloaded.Discovered { // any approval was for the others
					entry.Server.Skip = cmp.Or(entry.Server.Skip, "the repair brought it to light; run mcp-doctor again to check it")
				}
				s := d.newSubject(reloaded, entry)
				checkup.subjects, again = append(checkup.subjects, s), append(again, s)
			}
		}
	}
	d.checkAll(ctx, again)
}
