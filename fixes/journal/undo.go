package journal

import (
	"bytes"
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
	"time"

	"mcp-doctor/internal/document"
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

// Find gives the entry with this ID, or the newest if id is empty.
func Find(home, id string) (Entry, error) {
	entries, err := List(home)
	at := slices.IndexFunc(entries, func(e Entry) bool { return id == "" || e.ID == id })
	if at < 0 {
		return Entry{}, cmp.Or(err, ErrNothing)
	}
	return entries[at], nil
}

// Earlier gives a file as it was before each change since a moment, and reports whether one of those changes
// set a folder aside for the server with this name.
func Earlier(entries []Entry, since time.Time, path, server string) (contents [][]byte, reinstalled bool) {
	for _, e := range entries {
		for _, s := range e.Steps {
			switch {
			case e.Time.Before(since):
			case s.MovedTo != "":
				reinstalled = reinstalled || e.namesServer(server)
			case platform.SameFile(s.Path, path):
				before, _ := readFile(filepath.Join(e.dir, filepath.Base(s.Backup)), nil)
				contents = append(contents, before)
			}
		}
	}
	return contents, reinstalled
}

// namesServer relies on a title starting with its server's name.
func (e *Entry) namesServer(name string) bool {
	return slices.ContainsFunc(e.Titles, func(title string) bool { return strings.HasPrefix(title, name+": ") })
}

// Undo reverses the entry that Find gives. What cannot be reversed stays in the journal.
func Undo(ctx context.Context, home, id string) (Entry, error) {
	if !present(root(home)) {
		return Entry{}, ErrNothing
	}
	lock, err := acquire(ctx, home)
	if err != nil {
		return Entry{}, err
	}
	defer func() { _ = lock.Unlock() }()
	entry, err := Find(home, id)
	if err != nil {
		return entry, err
	}
	steps := len(entry.Steps)
	if err := entry.reverse(0); err != nil {
		if len(entry.Steps) < steps {
			err = fmt.Errorf("%w\nthe rest of the change was undone", err)
			entry.Titles = slices.Compact(append(entry.Titles, "(partly undone)"))
		}
		return entry, errors.Join(err, entry.save())
	}
	return entry, os.RemoveAll(entry.dir)
}

// reverse undoes the steps from index from on, last first. A step that fails holds back no other.
func (e *Entry) reverse(from int) error {
	var failures []error
	for i := len(e.Steps) - 1; i >= from; i-- {
		if err := e.undo(e.Steps[i]); err != nil {
			failures = append(failures, err)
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
	if s.Created != "" {
		return uncreate(s)
	}
	if s.MovedTo != "" {
		if !present(s.MovedTo) {
			return nil
		}
		// The server has gone on writing to these.
		if err := copyFiles(s.CarriedTo, s.MovedTo, s.Carried); err != nil {
			return err
		}
		if present(s.Path) { // the launcher has reinstalled it
			if err := platform.Rename(s.Path, freeName(s.Path)); err != nil {
				return err
			}
			checkpoint()
		}
		return platform.Rename(s.MovedTo, s.Path)
	}
	if !present(s.Path) {
		e.Unchanged = append(e.Unchanged, s.Path)
		return nil
	}
	backup := filepath.Join(e.dir, filepath.Base(s.Backup))
	before, err := readFile(backup, nil)
	if err != nil || sum(before) != s.Before {
		return fmt.Errorf("%s was not restored: its backup %s is missing or damaged", s.Path, backup)
	}
	err = update(s.Path, before, func(now []byte) error {
		if bytes.Equal(now, before) {
			return nil
		}
		written := e.written(s, before, now)
		if written == nil {
			return fmt.Errorf("%w (and the journal does not show which part was ours)", ErrChanged)
		}
		restored, err := document.Revert(written, before, now)
		if err != nil {
			return fmt.Errorf("%w (%w)", ErrChanged, err)
		} else if bytes.Equal(restored, now) {
			e.Unchanged = append(e.Unchanged, s.Path)
			return nil
		}
		return replace(s.Path, now, restored)
	})
	if err != nil {
		return fmt.Errorf("%s was not restored: %w; its earlier content is in %s", s.Path, err, backup)
	}
	return nil
}

// written is the content that a step gave its file, or nil. Where there is no copy, the checksum proves a reconstruction.
func (e *Entry) written(s step, before, now []byte) []byte {
	isWritten := func(data []byte) bool { return sum(data) == s.After }
	kept, _ := readFile(filepath.Join(e.dir, filepath.Base(s.Backup)+writtenSuffix), now)
	for _, data := range [][]byte{kept, now} {
		if isWritten(data) {
			return data
		}
	}
	return document.Recover(before, now, func(path document.Path) bool { return slices.ContainsFunc(path, e.namesServer) }, isWritten)
}
