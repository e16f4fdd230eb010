package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/platform"
)

// ErrNothing means that the journal holds no such entry.
var ErrNothing = errors.New("there is nothing to undo")

// List gives the entries that can be undone, newest first.
func List(home string) ([]Entry, error) {
	folders, err := os.ReadDir(root(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, folder := range folders {
		entry := Entry{dir: filepath.Join(root(home), folder.Name())}
		file := filepath.Join(entry.dir, "entry.json")
		if !folder.IsDir() || !present(file) {
			continue
		}
		data, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(data, &entry)
		}
		if entry.Version > version {
			return nil, fmt.Errorf("%s was written by a newer mcp-doctor (format %d); use that one to undo", file, entry.Version)
		} else if err != nil {
			return nil, fmt.Errorf("the journal entry %s cannot be read, though the backups beside it may: %w", file, err)
		}
		if len(entry.Steps) > 0 {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(len(b.ID), len(a.ID)), cmp.Compare(b.ID, a.ID)) })
	return entries, nil
}

// Undo reverses the entry with this ID, or the newest if id is empty. What cannot be reversed stays in the journal.
func Undo(ctx context.Context, home, id string) (Entry, error) {
	if !present(root(home)) {
		return Entry{}, ErrNothing
	}
	lock, err := acquire(ctx, home)
	if err != nil {
		return Entry{}, err
	}
	defer func() { _ = lock.Unlock() }()
	entries, err := List(home)
	if err != nil {
		return Entry{}, err
	}
	at := slices.IndexFunc(entries, func(e Entry) bool { return id == "" || e.ID == id })
	if at < 0 {
		return Entry{}, ErrNothing
	}
	entry := entries[at]
	steps := slices.Clone(entry.Steps)
	if err := entry.reverse(0); err != nil {
		var restored []string
		for _, s := range steps {
			if !slices.ContainsFunc(entry.Steps, func(left step) bool { return left.Path == s.Path }) && !slices.Contains(restored, s.Path) {
				restored = append(restored, s.Path)
			}
		}
		if len(restored) > 0 {
			err = fmt.Errorf("%w\nthe rest was restored: %s", err, strings.Join(restored, ", "))
			entry.Titles = []string{"what is left of: " + strings.Join(entry.Titles, "; ")}
		}
		return entry, errors.Join(err, entry.save())
	}
	return entry, os.RemoveAll(entry.dir)
}

// reverse undoes the steps from index from on, last first. A step that fails holds back only those on its own path.
func (e *Entry) reverse(from int) error {
	var failures []error
	stuck := map[string]bool{}
	for i := len(e.Steps) - 1; i >= from; i-- {
		s := e.Steps[i]
		if stuck[s.Path] {
			continue
		}
		if err := e.undo(s); err != nil {
			stuck[s.Path], failures = true, append(failures, err)
			continue
		}
		checkpoint()
		e.Steps = slices.Delete(e.Steps, i, i+1)
		if err := e.save(); err != nil {
			return err
		}
		checkpoint()
	}
	return errors.Join(failures...)
}

// undo is harmless to repeat, and to run for a step that was recorded but never taken.
func (e *Entry) undo(s step) error {
	if s.MovedTo != "" {
		if !present(s.MovedTo) {
			return nil
		}
		if present(s.Path) { // the launcher has reinstalled it
			if err := platform.Rename(s.Path, freeName(s.Path)); err != nil {
				return err
			}
			checkpoint()
		}
		return platform.Rename(s.MovedTo, s.Path)
	}
	backup := filepath.Join(e.dir, filepath.Base(s.Backup))
	now, err := os.ReadFile(s.Path)
	if err == nil && sum(now) == s.Before {
		return nil
	} else if err == nil && sum(now) != s.After {
		err = ErrChanged
	}
	if err != nil {
		return fmt.Errorf("%s was not restored: %w; its earlier content is in %s", s.Path, err, backup)
	}
	old, err := os.ReadFile(backup)
	if err != nil || sum(old) != s.Before {
		return fmt.Errorf("%s was not restored: its backup %s is missing or damaged", s.Path, backup)
	}
	return platform.ReplaceFile(s.Path, old)
}
