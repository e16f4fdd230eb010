package platform

import (
	"os"
	"slices"
	"time"

	"mcp-doctor/internal/evidence"
)

// Stranger is a running program that this process neither started nor descends from, with what its tree holds.
type Stranger struct {
	evidence.Copy
	Dir     string
	Started time.Time
	// Parents are its ancestors, nearest first.
	Parents []evidence.Process
}

// Strangers lists those that match. dir gives a process's folder, or "" where the system does not tell.
func Strangers(matches func(candidate evidence.Process, dir func() string) bool) []Stranger {
	table := processTable()
	descends := func(e entry, from int) bool {
		return e.pid == from || slices.ContainsFunc(ancestors(table, e.pid), func(parent entry) bool { return parent.pid == from })
	}
	self, _ := findEntry(table, os.Getpid())
	var found []Stranger
	for _, e := range table {
		dir := func() string { return folderOf(e.pid) }
		if e.zombie || !matches(e.process(), dir) || descends(self, e.pid) || descends(e, self.pid) {
			continue
		}
		stranger := Stranger{Copy: evidence.Copy{Process: e.process()}, Dir: dir(), Started: startTime(e), Parents: describeAll(ancestors(table, e.pid))}
		members := slices.DeleteFunc(slices.Clone(table), func(member entry) bool { return !descends(member, e.pid) })
		var activity evidence.Activity
		inspect(members, &activity)
		stranger.Ports = activity.Listening
		for _, member := range members {
			addOpenFiles(member.pid, &stranger.Copy)
		}
		found = append(found, stranger)
	}
	return found
}
