//go:build unix

package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyAccess gives temp the owner and permissions of the file that it will replace, if there is one.
func copyAccess(path, temp string) error {
	old, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		if err := os.Chown(temp, int(owner.Uid), int(owner.Gid)); err != nil && int(owner.Uid) != os.Getuid() {
			return fmt.Errorf("cannot keep the owner of %s: %w", path, err)
		}
	}
	// On Linux the mode of a file with an ACL shows the widest grant as the group's, so it must not go alone.
	const aclName = "system.posix_acl_access"
	acl := make([]byte, 64<<10)
	if size, err := unix.Getxattr(path, aclName, acl); err == nil {
		if err := unix.Setxattr(temp, aclName, acl[:size], 0); err != nil {
			return fmt.Errorf("cannot keep the permissions of %s: %w", path, err)
		}
	}
	return os.Chmod(temp, old.Mode())
}

func linkCount(path string) int {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat)
	return int(stat.Nlink)
}

// Rename moves a file or folder. On Windows it waits a few seconds for another program to let go of it.
func Rename(old, new string) error { return os.Rename(old, new) }

func moveOver(temp, path string) error {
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

// StoreStub reports whether a path is the placeholder for Python that opens the Microsoft Store on Windows.
func StoreStub(path string) bool { return false }
