package platform

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ReplaceFile gives a file new content in one step: a reader, or a crash, sees the old or the new.
// It follows links and keeps the owner and permissions. A file with several hard links is written in place instead,
// since a rename would part them. A new file is readable by the user alone.
func ReplaceFile(path string, data []byte) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		switch {
		case old.Mode().Type()&^fs.ModeIrregular != 0: // Windows calls a file that OneDrive manages irregular
			return &fs.PathError{Op: "write", Path: path, Err: errors.New("not a regular file")}
		case !Writable(path): // a rename needs no right to the file, but read-only is a wish to be respected
			return &fs.PathError{Op: "write", Path: path, Err: syscall.EACCES}
		case linkCount(path) > 1:
			return overwrite(path, data)
		}
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err = copyAccess(path, temp.Name()); err == nil {
		_, err = temp.Write(data)
	}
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

// overwrite cuts the file only after the write, so that a full disk leaves it no shorter.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = errors.Join(file.Truncate(int64(len(data))), file.Sync())
	}
	return errors.Join(err, file.Close())
}

// followLinks gives the file that a path stands for, even when the last link points at nothing yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		dir, name := filepath.Split(path)
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return "", &fs.PathError{Op: "write", Path: path, Err: syscall.ELOOP}
}

// SameFile reports whether two paths lead to one file or folder, through any links.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// openRegular looks first, because opening a named pipe would block.
func openRegular(path string) (file *os.File, ok bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := os.Open(path)
	return file, err == nil
}

// Head reads the start of a regular file, enough to hold a #! line.
func Head(path string) []byte {
	file, ok := openRegular(path)
	if !ok {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512))
	return head
}

// IsText reports whether a file starts like a script rather than a binary.
func IsText(path string) bool { return !bytes.Contains(Head(path), []byte{0}) }
