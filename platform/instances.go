package platform

import (
	"os"
	"os/user"
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// Instance is a running program of this user's, with its helpers.
type Instance struct {
	evidence.Process
	Started time.Time
	// Dir is its folder, or "" where the system does not say. Home is the home folder that it runs with.
	Dir, Home string
	// Descendants are the command lines of all that it has started.
	Descendants []string
}

// Instances lists this user's processes that match, leaving out those that another match has started.
func Instances(matches func(evidence.Process) bool) (found []Instance) {
	table := slices.DeleteFunc(processTable(), func(e entry) bool { return e.zombie })
	described := map[int]evidence.Process{}
	for _, e := range table {
		described[e.pid] = e.process()
	}
	for _, e := range table {
		if !matches(described[e.pid]) || owner(e.pid) != owner(os.Getpid()) ||
			slices.ContainsFunc(ancestors(table, e.pid), func(parent entry) bool { return matches(described[parent.pid]) }) {
			continue
		}
		instance := Instance{Process: described[e.pid], Started: startTime(e), Dir: folderOf(e.pid), Home: homeOf(e.pid)}
		for family := []int{e.pid}; len(family) > 0 && len(instance.Descendants) < len(table); family = family[1:] {
			for _, child := range table {
				if child.parent == family[0] && child.started >= e.started {
					family, instance.Descendants = append(family, child.pid), append(instance.Descendants, described[child.pid].Command)
				}
			}
		}
		found = append(found, instance)
	}
	return found
}

func owner(pid int) string {
	name, _ := (&process.Process{Pid: int32(pid)}).Username()
	return name
}

// homeOf keeps nothing else of the process's environment. Where that cannot be read, the account's own folder stands in.
func homeOf(pid int) string {
	vars, _ := (&process.Process{Pid: int32(pid)}).Environ()
	if home := (environ.Env{OS: runtime.GOOS, Vars: vars}).Home(); home != "" {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}
