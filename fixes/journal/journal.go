// Package journal is the only code that changes a user's files. It stores how to reverse each step before it
// takes the step, so a change can be undone even if the doctor is killed half way.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/platform"
)

// version is that of entry.json. A release must go on reading every earlier one.
const version = 1

// Entry is one --fix, wrap or unwrap.
type Entry struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Titles  []string  `json:"titles"`
	Steps   []step    `json:"steps"`
	// Unchanged are the rewritten files in which Undo found nothing left to restore.
	Unchanged []string `json:"-"`

	dir string
}

// step is a rewritten file, a new file or a renamed folder.
type step struct {
	Path string `json:"path"`
	// Backup names the file in the entry's folder that holds the old content. Before and After are SHA-256 sums.
	Backup string `json:"backup,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Created is the outermost of the folders that were made for a new file, or the file itself.
	Created string `json:"created,omitempty"`
	// MovedTo is the folder's new name.
	MovedTo string `json:"movedTo,omitempty"`
	// Carried are the files of that folder that were copied into the folder CarriedTo.
	Carried   []string `json:"carried,omitempty"`
	CarriedTo string   `json:"carriedTo,omitempty"`
}

// writtenSuffix, after a backup's name, names the copy of the new content. An older entry may lack it.
const writtenSuffix = ".written"

// ErrChanged means that somebody else has changed the same part of a file, so the journal leaves it alone.
var ErrChanged = errors.New("it was changed by something else in the meantime")

// Transaction adds steps to a new entry. Only one is open at a time, across processes.
type Transaction struct {
	entry Entry
	lock  *flock.Flock
}

// checkpoint lets tests end the process between any two actions.
var checkpoint = func() {}

func root(home string) string { return filepath.Join(home, "journal") }

func acquire(ctx context.Context, home string) (*flock.Flock, error) {
	if err := os.MkdirAll(root(home), 0o700); err != nil {
		return nil, fmt.Errorf("cannot keep an undo journal: %w", err)
	}
	lock := flock.New(filepath.Join(root(home), "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock the undo journal: %w", err)
	}
	return lock, nil
}

// Begin waits for any other transaction, and starts one in the doctor's state folder. The caller must call Close.
func Begin(ctx context.Context, home string) (*Transaction, error) {
	lock, err := acquire(ctx, home)
	if err != nil {
		return nil, err
	}
	// Entries are numbered, because a clock can go back.
	last := 0
	names, _ := os.ReadDir(root(home))
	for _, name := range names {
		if number, err := strconv.Atoi(name.Name()); err == nil {
			last = max(last, number)
		}
	}
	id := strconv.Itoa(last + 1)
	return &Transaction{Entry{Version: version, ID: id, Time: time.Now(), dir: filepath.Join(root(home), id)}, lock}, nil
}

// ID is the number under which the transaction can be undone.
func (t *Transaction) ID() string { return t.entry.ID }

// Close ends the transaction. One without steps leaves no entry.
func (t *Transaction) Close() {
	if len(t.entry.Steps) == 0 {
		_ = os.RemoveAll(t.entry.dir)
	}
	_ = t.lock.Unlock()
}

// Attempt runs change, which takes steps and checks their result. If it fails, those steps are reversed.
func (t *Transaction) Attempt(title string, change func() error) error {
	steps, titles := len(t.entry.Steps), len(t.entry.Titles)
	t.entry.Titles = append(t.entry.Titles, title)
	err := change()
	if err == nil {
		return nil
	}
	if undoErr := t.entry.reverse(steps); undoErr != nil {
		return fmt.Errorf("%w, and it could not be taken back: %w", err, undoErr)
	}
	t.entry.Titles = t.entry.Titles[:titles]
	return errors.Join(err, t.entry.save())
}

func sum(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}

// Rewrite makes the change from before to after in a file, and keeps whatever else has changed since before was read.
func (t *Transaction) Rewrite(path string, before, after []byte) error {
	err := update(path, before, func(now []byte) error {
		merged, err := document.Merge(before, after, now)
		if err != nil {
			return fmt.Errorf("%w (%w)", ErrChanged, err)
		} else if bytes.Equal(merged, now) {
			return ErrChanged
		}
		s := step{Path: path, Backup: fmt.Sprintf("%d-%s", len(t.entry.Steps)+1, filepath.Base(path)), Before: sum(now), After: sum(merged)}
		copies := map[string][]byte{s.Backup: now, s.Backup + writtenSuffix: merged}
		return t.take(s, copies, func() error { return replace(path, now, merged) })
	})
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return nil
}

var errRaced = fmt.Errorf("%w (another program keeps writing it)", ErrChanged)

// update gives change a file's content, and starts again if another program wrote the file meanwhile.
func update(path string, likely []byte, change func(now []byte) error) error {
	const tries = 5
	for range tries {
		now, err := readFile(path, likely)
		if err == nil {
			err = change(now)
		}
		if !errors.Is(err, errRaced) {
			return err
		}
	}
	return errRaced
}

func readFile(path string, likely []byte) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return document.Read(file, likely)
}

func replace(path string, expected, data []byte) error {
	if now, err := readFile(path, expected); err != nil || !bytes.Equal(now, expected) {
		return errRaced
	}
	return platform.ReplaceFile(path, data)
}

// SetAside renames a folder within its parent. One that is already gone is no error.
func (t *Transaction) SetAside(path string) error {
	if !present(path) {
		return nil
	}
	s := step{Path: path, MovedTo: freeName(path)}
	if err := t.take(s, nil, func() error { return platform.Rename(path, s.MovedTo) }); err != nil {
		return fmt.Errorf("%s was not set aside: %w", path, err)
	}
	return nil
}

// CarryOver copies files from a folder that has been set aside into the one that takes its place.
func (t *Transaction) CarryOver(folder, to string, files []string) error {
	at := slices.IndexFunc(t.entry.Steps, func(s step) bool { return s.Path == folder && s.MovedTo != "" })
	if at < 0 {
		return nil
	}
	s := &t.entry.Steps[at]
	if err := copyFiles(s.MovedTo, to, files); err != nil {
		return fmt.Errorf("the server's own files were not copied to %s: %w", to, err)
	}
	s.Carried, s.CarriedTo = files, to
	return t.entry.save()
}

// copyFiles passes over one that is gone.
func copyFiles(from, to string, files []string) error {
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(from, file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		target := filepath.Join(to, file)
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(target), 0o750)); err != nil {
			return err
		}
		if err := platform.ReplaceFile(target, data); err != nil {
			return err
		}
	}
	return nil
}

func (t *Transaction) take(s step, copies map[string][]byte, act func() error) error {
	if err := os.MkdirAll(t.entry.dir, 0o700); err != nil {
		return err
	}
	checkpoint()
	for name, data := range copies {
		if err := platform.ReplaceFile(filepath.Join(t.entry.dir, name), data); err != nil {
			return err
		}
		checkpoint()
	}
	t.entry.Steps = append(t.entry.Steps, s)
	err := t.entry.save()
	if err == nil {
		checkpoint()
		err = act()
		checkpoint()
	}
	if err != nil {
		t.entry.Steps = t.entry.Steps[:len(t.entry.Steps)-1]
		_ = t.entry.save() // a step that was never taken is harmless in the file
	}
	return err
}

func (e *Entry) save() error {
	if !present(e.dir) {
		return nil
	}
	data, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	return platform.ReplaceFile(filepath.Join(e.dir, "entry.json"), data)
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func freeName(path string) string {
	stem := path + evidence.AsideMark + time.Now().Format("20060102-150405")
	name := stem
	for n := 2; present(name); n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return name
}
