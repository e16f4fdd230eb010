package platform

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
)

// maxParents guards against a loop made by a reused pid.
const maxParents = 64

// ReplaceFile gives a file new content in one step: a reader, or a crash, sees the old or the new.
// It follows links and keeps the owner and permissions. A new file is readable by the user alone.
func ReplaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err == nil {
		err = temp.Sync()
	}
	if closeErr := temp.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return moveOver(temp.Name(), path)
}

// Head reads the start of a regular file, enough to hold a #! line.
func Head(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512))
	return head
}

// IsText reports whether a file starts like a script rather than a binary.
func IsText(path string) bool { return !bytes.Contains(Head(path), []byte{0}) }
