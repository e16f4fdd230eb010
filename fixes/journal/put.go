package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mcp-doctor/platform"
)

// Put gives a file this content, and makes the file and its folders if they are not there.
func (t *Transaction) Put(path string, data []byte) error {
	if old, err := readFile(path, nil); err == nil && bytes.Equal(old, data) {
		return nil // a link has led to a file that is written already
	} else if !errors.Is(err, fs.ErrNotExist) {
		return t.Rewrite(path, old, data)
	}
	s := step{Path: path, Created: path, After: sum(data)}
	for !present(filepath.Dir(s.Created)) && s.Created != filepath.Dir(s.Created) {
		s.Created = filepath.Dir(s.Created)
	}
	return t.take(s, nil, func() error {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		return platform.ReplaceFile(path, data)
	})
}

// uncreate removes a file that nobody has changed, and those of its new folders that are empty.
func uncreate(s step) error {
	if now, err := readFile(s.Path, nil); err == nil && sum(now) != s.After {
		return fmt.Errorf("%s was not removed: %w", s.Path, ErrChanged)
	} else if err := os.Remove(s.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for folder := filepath.Dir(s.Path); len(folder) >= len(s.Created) && os.Remove(folder) == nil; {
		folder = filepath.Dir(folder)
	}
	return nil
}
