package document

import (
	"slices"
	"strconv"
)

// revision is one edit of a file's bytes.
type revision struct {
	path  Path
	apply func(data []byte) ([]byte, error)
}

// merger compares three trees, and lists the edits that carry the difference from base to target over to current.
// A nil node is a value that is not there. Paths are those of current.
type merger struct {
	syntax Syntax
	// passesGone leaves out the changes within an object that has been deleted.
	passesGone bool
	changes    []revision
	conflicts  []Path
}

func (m *merger) plan(path Path, step func(*Document) (*Document, error)) {
	m.changes = append(m.changes, revision{path, func(data []byte) ([]byte, error) { return edit(data, m.syntax, "change", path, step) }})
}

func (m *merger) value(path Path, base, target, current *Node) {
	switch {
	case same(base, target), same(target, current):
	case m.passesGone && current == nil && hasKind(Object, base, target):
	case hasKind(Object, base, target, current), base == nil && hasKind(Object, target) && target.size() > 0 && (current == nil || current.Kind == Object):
		m.members(path, base, target, current)
	case hasKind(Array, base, target, current) && base.size() > 0 && hasKind(Object, base.Items...):
		m.entries(path, base, target, current)
	case hasKind(Array, base, target, current):
		m.words(path, base.Items, target.Items, current.Items)
	case same(base, current) && target == nil:
		m.plan(path, func(d *Document) (*Document, error) { return d.remove(path) })
	case same(base, current):
		m.plan(path, func(d *Document) (*Document, error) { return d.set(path, target) })
	// A list or object that has to go stays for what was added to it.
	case target == nil && hasKind(Array, base, current):
		m.words(path, base.Items, nil, current.Items)
	case target == nil && hasKind(Object, base, current) && !base.contains(func(n *Node) bool { return n != base && n.Kind == Object }):
		m.members(path, base, nil, current)
	default:
		m.conflicts = append(m.conflicts, path)
	}
}

func (m *merger) members(path Path, base, target, current *Node) {
	done := map[string]bool{}
	for _, key := range keys(base) {
		if target.Get(key) != nil || !same(base.Get(key), current.Get(key)) {
			continue
		}
		// A value that is renamed, rather than written anew, keeps its comments.
		for _, name := range keys(target) {
			if !done[key] && !done[name] && base.Get(name) == nil && current.Get(name) == nil && same(base.Get(key), target.Get(name)) {
				at := slices.Concat(path, Path{key})
				m.changes = append(m.changes, revision{at, func(data []byte) ([]byte, error) { return Rename(data, m.syntax, at, name) }})
				done[key], done[name] = true, true
			}
		}
	}
	// Additions come first, because TOML drops a dotted table with its last key.
	for _, key := range slices.Concat(keys(target), keys(base)) {
		if !done[key] {
			done[key] = true
			m.value(slices.Concat(path, Path{key}), base.Get(key), target.Get(key), current.Get(key))
		}
	}
}

// entries follows each server of a list, wherever it stands now.
func (m *merger) entries(path Path, base, target, current *Node) {
	for i, entry := range base.Items {
		to, now := counterpart(base, i, target), counterpart(base, i, current)
		switch {
		case to >= 0 && (equal(entry, target.Items[to]) || m.passesGone && now < 0):
		case to < 0 || now < 0:
			m.conflicts = append(m.conflicts, path)
		default:
			m.value(slices.Concat(path, Path{strconv.Itoa(now)}), entry, target.Items[to], current.Items[now])
		}
	}
	if target.size() > base.size() {
		m.conflicts = append(m.conflicts, path)
	}
}

// counterpart finds item i of a list in another state of that list, or gives -1.
func counterpart(list *Node, i int, other *Node) int {
	name := list.Items[i].Get("name")
	named := func(item *Node) bool { return same(item.Get("name"), name) }
	if list.size() == other.size() && named(other.Items[i]) {
		return i
	} else if name == nil {
		return -1
	}
	return slices.IndexFunc(other.Items, named)
}

// words replaces the one run of items in which base and target differ.
func (m *merger) words(path Path, base, target, current []*Node) {
	at, end := 0, 0
	for end < min(len(base), len(target)) && equal(base[len(base)-1-end], target[len(target)-1-end]) {
		end++
	}
	for at+end < min(len(base), len(target)) && equal(base[at], target[at]) {
		at++
	}
	old, updated := base[at:len(base)-end], target[at:len(target)-end]
	if !startsWith(current, base[:len(base)-end]) {
		at = onlyPlace(current, old)
	}
	switch {
	case len(old) == 0 && onlyPlace(current, updated) >= 0: // it is there already
	case at < 0:
		m.conflicts = append(m.conflicts, path)
	default:
		m.plan(path, func(d *Document) (*Document, error) {
			return d.spliceList(path, at, len(old), &Node{Kind: Array, Items: updated})
		})
	}
}

// onlyPlace is the index of a run that a list holds exactly once, or -1.
func onlyPlace(list, run []*Node) int {
	place := -1
	for i := range len(list) + 1 {
		if !startsWith(list[i:], run) {
			continue
		} else if place >= 0 {
			return -1
		}
		place = i
	}
	return place
}

func startsWith(list, run []*Node) bool {
	return len(list) >= len(run) && slices.EqualFunc(list[:len(run)], run, equal)
}

func same(a, b *Node) bool { return a == b || a != nil && b != nil && equal(a, b) }

func hasKind(kind Kind, nodes ...*Node) bool {
	return !slices.ContainsFunc(nodes, func(n *Node) bool { return n == nil || n.Kind != kind })
}

func keys(n *Node) (names []string) {
	if n != nil {
		for _, member := range n.Members {
			names = append(names, member.Key)
		}
	}
	return names
}
