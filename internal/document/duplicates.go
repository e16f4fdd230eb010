package document

import "slices"

// duplicate is a later member of parent that repeats the key of an earlier one.
type duplicate struct {
	parent       *Node
	first, later int
}

// repeatedKeys groups the indexes of members that share a key.
func repeatedKeys(n *Node) [][]int {
	if !mayRepeat(n.Members) {
		return nil
	}
	var groups [][]int
	first := make(map[string]int, len(n.Members))
	groupOf := map[string]int{}
	for i, m := range n.Members {
		earlier, seen := first[m.Key]
		if !seen {
			first[m.Key] = i
		} else if g, ok := groupOf[m.Key]; ok {
			groups[g] = append(groups[g], i)
		} else {
			groupOf[m.Key] = len(groups)
			groups = append(groups, []int{earlier, i})
		}
	}
	return groups
}

// mayRepeat spares the many small objects a map.
func mayRepeat(members []Member) bool {
	if len(members) > 16 {
		return true
	}
	for i := range members {
		for j := range i {
			if members[i].Key == members[j].Key {
				return true
			}
		}
	}
	return false
}

func (d *Document) noteDuplicates(parent *Node, group []int, path Path) {
	repairable := reconcilable(parent, group)
	path = append(path, parent.Members[group[0]].Key)
	for _, i := range group[1:] {
		d.Flaws = append(d.Flaws, Flaw{
			Kind: DuplicateKey, Path: slices.Clone(path), Repairable: repairable,
			offset: parent.Members[i].key.start, duplicate: &duplicate{parent, group[0], i},
		})
	}
}

// reconcilable reports whether the members can become one with no value lost.
func reconcilable(parent *Node, group []int) bool {
	first := parent.at(group[0])
	same, alike := true, first.Kind == Object && (first.form == formFlow || first.form == formBlock)
	for _, i := range group {
		n := parent.at(i)
		if n.lent {
			return false
		}
		same = same && (n == first || equal(first, n))
		alike = alike && n.Kind == Object && n.form == first.form
	}
	if same || !alike {
		return same
	}
	seen := map[string]*Node{}
	for _, i := range group {
		for _, m := range parent.at(i).Members {
			if other, ok := seen[m.Key]; m.Value.borrowed || ok && !equal(other, m.Value) {
				return false
			}
			seen[m.Key] = m.Value
		}
	}
	return true
}

// resolve removes the later member, after moving its content into the first
// when they differ. Keys that both hold become duplicates for the next round.
func (d *Document) resolve(dup *duplicate) ([]splice, error) {
	first, later := dup.parent.at(dup.first), dup.parent.at(dup.later)
	if later.size() == 0 || equal(first, later) {
		return d.editor().remove(dup.parent, dup.later, dup.later+1)
	}
	return d.editor().merge(dup)
}
