//go:build unix

package platform

import (
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
)

// tree is a session leader and its descendants, including those that leave the session.
type tree struct {
	root        int
	rootStarted uint64
	known       map[int]uint64
	current     []entry
	meter       cpuMeter
	// spared are the members that are left to run on, and so no longer count.
	spared map[int]uint64
}

const noRoot = -1

// forest is shared because an orphan that the system hands to us can belong to any running tree.
var forest struct {
	sync.Mutex
	trees []*tree
	// isOurs tells whether a child of this process stems from a launch. It is nil while no orphans are adopted.
	isOurs    func(pid int) bool
	unclaimed map[int]uint64
}

// plant must be called with the forest locked since before the fork, or the new root could be taken for an orphan.
func plant(root int) *tree {
	t := &tree{root: root, known: map[int]uint64{}, meter: cpuMeter{at: time.Now()}}
	if e, ok := readProcess(root); ok {
		t.known[root], t.rootStarted = e.started, e.started
	}
	forest.trees = append(forest.trees, t)
	return t
}

func (t *tree) release() {
	forest.Lock()
	defer forest.Unlock()
	forest.trees = slices.DeleteFunc(forest.trees, func(other *tree) bool { return other == t })
}

func (t *tree) holds(e entry) bool {
	started, ok := t.known[e.pid]
	return ok && started == e.started
}

// grow adds the session's members and the children of known members.
func (t *tree) grow(table []entry) {
	reused := func(e entry) bool { return e.pid == t.root && t.rootStarted != 0 && e.started != t.rootStarted }
	if slices.ContainsFunc(table, reused) {
		t.root = noRoot // the pid has been reused, so a session of that number is a stranger's
	}
	alive := map[int]uint64{}
	for grew := true; grew; {
		grew = false
		for _, e := range table {
			_, seen := alive[e.pid]
			_, parentSeen := alive[e.parent]
			if !seen && (t.holds(e) || e.session == t.root || parentSeen) {
				alive[e.pid], grew = e.started, true
			}
		}
	}
	t.known = alive
}

// survey brings every tree up to date and returns the living members of t.
func (t *tree) survey() []entry {
	forest.Lock()
	defer forest.Unlock()
	table := possibleDescendants()
	for _, each := range forest.trees {
		each.grow(table)
	}
	if forest.isOurs != nil && adopt(table) {
		t.grow(table)
	}
	t.current = slices.DeleteFunc(table, func(e entry) bool { return e.zombie || !t.holds(e) || t.spares(e) })
	return t.current
}

func (t *tree) spares(e entry) bool {
	started, ok := t.spared[e.pid]
	return ok && started == e.started || t.spared != nil && e.session != t.root
}

// spare lets go of the members that have left the session, now or later, or else of all.
func (t *tree) spare(all bool) (spared []entry) {
	members := t.survey()
	forest.Lock()
	defer forest.Unlock()
	if t.spared == nil {
		t.spared = map[int]uint64{}
	}
	for _, e := range members {
		if all || e.session != t.root {
			t.spared[e.pid], spared = e.started, append(spared, e)
		}
	}
	return spared
}

// withoutAdopting lets the orphans of a probe, such as the ssh-agent of a profile, go to the system.
// As ours, they would be laid to a server and ended with it.
func withoutAdopting(probe func()) {
	forest.Lock()
	defer forest.Unlock()
	if forest.isOurs != nil {
		_ = setSubreaper(false)
		defer setSubreaper(true)
	}
	probe()
}

// adopt gives each orphan to its tree when only one can own it, and reaps those that have ended.
func adopt(table []entry) (claimed bool) {
	self := os.Getpid()
	for _, e := range table {
		if e.parent != self || slices.ContainsFunc(forest.trees, func(t *tree) bool { return t.root == e.pid }) {
			continue
		}
		switch _, unclaimed := forest.unclaimed[e.pid]; {
		case e.zombie:
			_, _ = syscall.Wait4(e.pid, nil, syscall.WNOHANG, nil)
		case unclaimed || slices.ContainsFunc(forest.trees, func(t *tree) bool { return t.holds(e) }):
		case !forest.isOurs(e.pid):
		case len(forest.trees) == 1:
			forest.trees[0].known[e.pid], claimed = e.started, true
		default:
			forest.unclaimed[e.pid] = e.started
		}
	}
	return claimed
}

// isOrphan goes by who has adopted the process: init, or the per-user systemd of a desktop session.
func isOrphan(table []entry, e entry) bool {
	parent, _ := findEntry(table, e.parent)
	return e.parent != os.Getpid() && (e.parent == 1 || parent.name == "systemd")
}

// AdoptOrphans makes this process the parent of whatever its servers leave behind, where the system allows it.
// The returned function ends any that no tree claimed. Every child must then be started with Start.
// Children that the process already has, and all that stems from them, are left alone.
func AdoptOrphans() (sweep func()) {
	forest.Lock()
	defer forest.Unlock()
	forest.isOurs, forest.unclaimed = becomeSubreaper(), map[int]uint64{}
	return func() {
		forest.Lock()
		rest := &tree{root: noRoot, known: forest.unclaimed}
		if len(rest.known) == 0 {
			forest.Unlock()
			return
		}
		forest.trees, forest.unclaimed = append(forest.trees, rest), map[int]uint64{}
		forest.Unlock()
		rest.end(nil, 5*time.Second)
		rest.release()
	}
}

func (t *tree) signal(signal os.Signal) {
	number, ok := signal.(syscall.Signal)
	if !ok {
		return
	}
	for _, e := range t.survey() {
		_ = syscall.Kill(e.pid, number)
	}
}

func (t *tree) end(_ *os.File, grace time.Duration) (killed bool) {
	t.signal(syscall.SIGTERM)
	t.signal(syscall.SIGCONT) // a stopped process cannot act on SIGTERM
	if t.gone(grace) {
		return false
	}
	t.killAll()
	return true
}

func (t *tree) kill() { t.signal(syscall.SIGKILL) }

// observe uses the members that the caller has just listed.
func (t *tree) observe(activity *evidence.Activity) {
	forest.Lock()
	members := t.current
	var cpu time.Duration
	for _, e := range members {
		cpu += e.cpu
	}
	busy := t.meter.busy(cpu, time.Now())
	forest.Unlock()

	inspect(members, activity)
	if busy {
		activity.State = evidence.Busy
	}
}
