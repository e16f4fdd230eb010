//go:build unix

package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// moveOver renames temp to path, giving it the owner and permissions of the file that it replaces.
func moveOver(temp, path string) error {
	if old, err := os.Stat(path); err == nil {
		// A rename needs no right to the file itself, but a read-only file is a wish to be respected.
		if !Writable(path) {
			return &os.PathError{Op: "write", Path: path, Err: syscall.EACCES}
		}
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			if err := os.Chown(temp, int(owner.Uid), int(owner.Gid)); err != nil && int(owner.Uid) != os.Getuid() {
				return fmt.Errorf("cannot keep the owner of %s: %w", path, err)
			}
		}
		if err := os.Chmod(temp, old.Mode()); err != nil {
			return err
		}
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // not every file system can
		dir.Close()
	}
	return nil
}

// Writable reports whether this user may change a file or folder.
func Writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// LinkDir makes link stand for the folder target.
func LinkDir(target, link string) error { return os.Symlink(target, link) }
