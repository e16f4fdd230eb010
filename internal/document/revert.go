package document

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"
)

// Merge makes the change from base to target in current, a later state of base, and keeps all else that current holds.
// It fails if current has changed the same part. A change of spelling alone is dropped once its lines are gone.
func Merge(base, target, current []byte) ([]byte, error) {
	return merger{}.files(base, target, current)
}

// Revert is Merge for taking a change back. An object that current no longer has needs nothing taken back.
func Revert(changed, before, current []byte) ([]byte, error) {
	return merger{passesGone: true}.files(changed, before, current)
}

func (m merger) files(base, target, current []byte) ([]byte, error) {
	if bytes.Equal(current, base) || bytes.Equal(current, target) {
		return target, nil
	}
	// Comparing whole files line by line takes many times their size.
	if path, from, to := narrowed(base, target); len(path) > 0 {
		return Within(current, JSON, path, func(now []byte) ([]byte, error) { return m.merge(from, to, now) })
	}
	return m.merge(base, target, current)
}

func (m merger) merge(base, target, current []byte) ([]byte, error) {
	from, syntax := parseAny(base)
	if from == nil {
		_, syntax = parseAny(target)
	}
	to, _ := Parse(target, syntax)
	now, err := Parse(current, syntax)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read now: %w", err)
	}
	// Merging lines keeps comments and spelling, and merging values survives a new layout.
	byLine := mergeLines(string(base), string(target), string(current))
	lines, _ := Parse(byLine, syntax)
	if to != nil && (lines == nil || hasOtherFlaw(lines, slices.Concat(to.Flaws, now.Flaws))) {
		byLine, lines = nil, nil
	}
	if from == nil || to == nil || duplicateCount(from) != duplicateCount(to) { // values cannot express such a change
		if byLine == nil {
			return nil, errors.New("the same lines have other content now")
		}
		return byLine, nil
	}
	m.syntax = syntax
	m.value(nil, from.Root, to.Root, now.Root)
	if len(m.conflicts) > 0 {
		return nil, fmt.Errorf("%q is different now", m.conflicts[0].String())
	}
	byValue := current
	for _, c := range m.changes {
		if byValue, err = c.apply(byValue); err != nil {
			return nil, err
		}
	}
	if values, err := Parse(byValue, syntax); err == nil && lines != nil && equal(lines.Root, values.Root) {
		return byLine, nil
	}
	return byValue, nil
}

// maxSuspects bounds the search in Recover, which tries every combination of them.
const maxSuspects = 8

// Recover finds the state that a file had between before and current, of which isWanted knows no more than a
// checksum. It tries before with some of the later changes, those at a relevant path if there are any. It may give nil.
func Recover(before, current []byte, relevant func(Path) bool, isWanted func([]byte) bool) []byte {
	var byLine []revision
	for _, e := range slices.Backward(udiff.Lines(string(before), string(current))) { // from the end, so offsets hold
		byLine = append(byLine, revision{apply: func(data []byte) ([]byte, error) {
			return slices.Concat(data[:e.Start], []byte(e.New), data[e.End:]), nil
		}})
	}
	if found := search(before, byLine, isWanted); found != nil {
		return found
	}
	from, syntax := parseAny(before)
	now, err := Parse(current, syntax)
	if from == nil || err != nil {
		return nil
	}
	m := merger{syntax: syntax}
	m.value(nil, from.Root, now.Root, from.Root)
	if slices.ContainsFunc(m.changes, func(c revision) bool { return relevant(c.path) }) {
		m.changes = slices.DeleteFunc(m.changes, func(c revision) bool { return !relevant(c.path) })
	}
	if found := search(before, m.changes, isWanted); found != nil {
		return found
	}
	if found := search(before, m.changes, func(data []byte) bool { return isWanted(padded(before, data)) }); found != nil {
		return padded(before, found)
	}
	mended, _ := from.RepairWhere(func(Flaw) bool { return true })
	return search(mended, nil, isWanted)
}

func search(data []byte, changes []revision, isWanted func([]byte) bool) []byte {
	if isWanted(data) {
		return data
	}
	changes = changes[:min(len(changes), maxSuspects)]
	for i, c := range changes {
		if next, err := c.apply(data); err == nil {
			if found := search(next, changes[i+1:], isWanted); found != nil {
				return found
			}
		}
	}
	return nil
}

// padded adds the space with which wrap marks a list that was empty.
func padded(before, after []byte) []byte {
	end := 0
	for end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	at := bytes.LastIndexByte(after[:len(after)-end], '[') + 1
	return slices.Concat(after[:at], []byte{' '}, after[at:])
}

// parseAny reads a config whose syntax is not on record. It gives nil if none fits.
func parseAny(data []byte) (*Document, Syntax) {
	for _, syntax := range []Syntax{JSON, TOML, YAML} {
		if d, err := Parse(data, syntax); err == nil && (d.Root.Kind == Object || d.Root.Kind == Array) {
			return d, syntax
		}
	}
	return nil, ""
}

func hasOtherFlaw(d *Document, known []Flaw) bool {
	return slices.ContainsFunc(d.Flaws, func(f Flaw) bool {
		return !slices.ContainsFunc(known, func(k Flaw) bool { return k.Kind == f.Kind })
	})
}

func duplicateCount(d *Document) (count int) {
	for _, f := range d.Flaws {
		if f.Kind == DuplicateKey {
			count++
		}
	}
	return count
}

// mergeLines gives nil if both sides changed the same lines.
func mergeLines(base, target, current string) []byte {
	edits, ok := udiff.Merge(udiff.Lines(base, target), udiff.Lines(base, current))
	merged, err := udiff.Apply(base, edits)
	if !ok || err != nil {
		return nil
	}
	return []byte(merged)
}
