package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/platform"
	"mcp-doctor/probes"
)

// maxLoggedFailures is how many of a server's standing failures are judged.
const maxLoggedFailures = 5

// logReading is what an entry's client has written down about it.
type logReading struct {
	// facts are nil when it has written nothing.
	facts *evidence.ClientLog
	// launch is set where the log has the client's PATH.
	launch *evidence.Launch
	// ranHere means that the client has started the server in this terminal's folder.
	ranHere bool
	// startError is the line that explains a failed start which still stands.
	startError string
	// lastFailed is the latest call that failed, even if that is history.
	lastFailed   evidence.ToolCall
	lastFailedAt time.Time
	// arguments are those of each tool's last failed call that can be made again.
	arguments map[string]json.RawMessage
}

// noteFailedCall prefers the later of two calls, unless only the earlier can be sent. It reports whether it took this one.
func (reading *logReading) noteFailedCall(call evidence.ToolCall, at time.Time) (taken bool) {
	sendable, wasSendable := call.Unsendable == "", reading.lastFailed.Unsendable == "" && !reading.lastFailedAt.IsZero()
	if reading.arguments == nil {
		reading.arguments = map[string]json.RawMessage{}
	}
	if sendable {
		reading.arguments[call.Tool] = call.Arguments
	}
	taken = sendable && !wasSendable || sendable == wasSendable && at.After(reading.lastFailedAt)
	if taken {
		reading.lastFailed, reading.lastFailedAt = call, at
	}
	return taken
}

// readLogs takes the newest recording of the entry as one more log. It may be nil.
func (d *Doctor) readLogs(config *clients.Config, entry clients.Entry, recorded *recording.Recording) (reading logReading) {
	runs, skipped := d.loggedRuns(config, entry)
	if len(runs)+len(skipped.Notes)+len(skipped.Unread) == 0 && recorded == nil {
		return reading
	}
	reading.facts = &evidence.ClientLog{Notes: skipped.Notes, Unread: skipped.Unread, OnlyWitness: entry.Server.Sealed}
	reading.ranHere = slices.ContainsFunc(runs, func(run *clientlog.Run) bool { return platform.SameFile(run.Dir, d.options.Dir) })
	if run := lastLaunch(runs); run != nil {
		reading.launch = entry.LoggedLaunch(run)
	}
	if run := clientlog.LastReady(runs); run != nil && time.Since(run.LastLine) < clientlog.MaxAge && d.changeSince(config, entry, runs, run, run.LastLine) == unchangedEntry {
		reading.facts.LastReady = run.LastLine.Local()
	}
	incidents := clientlog.Incidents(runs)
	for _, incident := range incidents {
		if time.Since(incident.At) > clientlog.MaxAge || len(reading.facts.Failures) == maxLoggedFailures {
			break
		}
		history, change := mended(incident), d.changeSince(config, entry, runs, incident.Run, incident.At)
		if stillLacks(entry, incident) {
			change = unchangedEntry
		}
		if history == "" && change == changedEntry {
			history = "the entry has changed since"
		}
		if incident.Call != nil && incident.Mended.IsZero() {
			d.findArguments(config, entry, incident)
		}
		if incident.Call != nil {
			again := incident.Call.Again()
			if !incident.Mended.IsZero() {
				again.Unsendable = transcript.SinceSucceeded
			}
			reading.noteFailedCall(again, incident.At)
		}
		if incident.Call == nil && incident.Dropped == nil && history == "" {
			reading.startError = cmp.Or(complaint.Read(incident.Stderr()...).Line, incident.Words())
		}
		addIncident(reading.facts, incident, history, change == rewrittenFile)
	}
	if recorded != nil {
		reading.addRecorded(recorded, incidents)
	}
	return reading
}

// loggedRuns leaves out the runs of another project's server that has the same name.
func (d *Doctor) loggedRuns(config *clients.Config, entry clients.Entry) (runs []*clientlog.Run, skipped probes.Skipped) {
	known := map[string]bool{"": true}
	serves := func(folder string) bool {
		if _, ok := known[folder]; !ok {
			// A client logs its folder with links resolved.
			known[folder] = platform.SameFile(folder, d.options.Dir) && config.ServesIn(entry.Server, d.options.Dir) || config.ServesIn(entry.Server, folder)
		}
		return known[folder]
	}
	for _, place := range config.LogPlaces(entry.Server) {
		found, passedOver := d.logs.Runs(place)
		runs = append(runs, slices.DeleteFunc(found, func(run *clientlog.Run) bool { return !serves(run.Dir) })...)
		skipped.Notes, skipped.Unread = append(skipped.Notes, passedOver.Notes...), append(skipped.Unread, passedOver.Unread...)
	}
	return runs, probes.Skipped{Notes: firstFiles(skipped.Notes, 5), Unread: firstFiles(skipped.Unread, 2)}
}

func firstFiles(notes []string, most int) []string {
	if len(notes) > most {
		return append(notes[:most], fmt.Sprintf("and likewise %d more files", len(notes)-most))
	}
	return notes
}

func lastLaunch(runs []*clientlog.Run) (last *clientlog.Run) {
	for _, run := range runs {
		if run.Argv != nil && (last == nil || !run.LastLine.Before(last.LastLine)) {
			last = run
		}
	}
	return last
}

func (d *Doctor) findArguments(config *clients.Config, entry clients.Entry, incident clientlog.Incident) {
	if place, ok := config.Transcript(entry.Server.Name, incident.Run); ok && incident.Call.Arguments == nil {
		runs, _ := d.logs.Runs(place)
		incident.Call.TakeArguments(runs)
	}
}

// entryChange is what is known of an entry between a logged moment and now.
type entryChange int

const (
	unchangedEntry entryChange = iota
	// rewrittenFile may or may not have touched the entry. No log holds the whole of one.
	rewrittenFile
	changedEntry
)

// changeSince goes by the logged command, our own journal, and the client's own backups.
func (d *Doctor) changeSince(config *clients.Config, entry clients.Entry, runs []*clientlog.Run, run *clientlog.Run, moment time.Time) entryChange {
	repairs, _ := journal.List(d.options.Home)
	beforeRepairs, reinstalled := journal.Earlier(repairs, moment, config.Path, entry.Server.Name)
	differs := func(earlier []byte) bool { return config.DiffersIn(earlier, entry.Server) }
	if !entry.Ran(run) || reinstalled || slices.ContainsFunc(beforeRepairs, differs) {
		return changedEntry
	}
	written := modified(config.Path)
	if !written.After(moment) {
		return unchangedEntry
	}
	backups := probes.NewestFirst(config.BackupPatterns())
	since := backupsCountFrom(runs, run, written)
	for _, backup := range slices.Backward(backups) {
		if backup.Modified.After(since) {
			if data, _ := os.ReadFile(backup.Path); differs(data) {
				return changedEntry
			}
			return unchangedEntry
		}
	}
	return rewrittenFile
}

// stillLacks reports whether a failure was for want of a variable that the same command still does not get.
func stillLacks(entry clients.Entry, incident clientlog.Incident) bool {
	said := complaint.Read(append(incident.Stderr(), incident.Words())...)
	env := environ.Env{OS: hostOS, Vars: entry.Launch.Env}
	return entry.Ran(incident.Run) && said.Is(complaint.NoVariable) && !slices.ContainsFunc(said.Variables, env.Has)
}

// backupsCountFrom gives the time from which a backup shows the entry that a run had. Claude Code makes one as it
// starts, unless the last is under a minute old. Such an older one counts only if the file was written after the run.
func backupsCountFrom(runs []*clientlog.Run, run *clientlog.Run, written time.Time) time.Time {
	const startUp, backupInterval, lastWrite = 10 * time.Second, time.Minute, 2 * time.Second
	since := run.Started.Add(-startUp)
	if written.After(run.LastLine.Add(lastWrite)) {
		return since.Add(-backupInterval)
	}
	for _, other := range runs {
		if other.File != run.File && other.Started.After(since) && other.Started.Before(run.Started) {
			since = other.Started
		}
	}
	return since
}
