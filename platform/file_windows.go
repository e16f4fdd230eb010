package platform

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// renamePatience outlasts a virus scanner or a client that is reading its config.
const renamePatience = 3 * time.Second

// Rename moves a file or folder. On Windows it waits a few seconds for another program to let go of it.
func Rename(old, new string) error {
	deadline := time.Now().Add(renamePatience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := os.Rename(old, new)
		// An open file gives "access denied" to a rename over it, or of a folder above it.
		held := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION) ||
			errors.Is(err, windows.ERROR_LOCK_VIOLATION)
		if !held {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w (another program may have it open)", err)
		}
		time.Sleep(pause)
	}
}

// moveOver renames. ReplaceFileW would keep the ACL unasked, but it can fail with the old file already gone.
func moveOver(temp, path string) error {
	const kept = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM | windows.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
	if attributes, _ := attributesOf(path); attributes&kept != 0 {
		if name, err := windows.UTF16PtrFromString(temp); err == nil {
			_ = windows.SetFileAttributes(name, attributes&kept|windows.FILE_ATTRIBUTE_ARCHIVE)
		}
	}
	return Rename(temp, path)
}

// copyAccess gives temp the ACL and owner of the file that it will replace, or else makes it private.
func copyAccess(path, temp string) error {
	old, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|windows.OWNER_SECURITY_INFORMATION)
	if errors.Is(err, os.ErrNotExist) {
		old, err = privateAccess()
	}
	if err == nil && old != nil {
		err = applyAccess(old, temp)
	}
	// FAT and the folders of WSL have no ACLs.
	if err == nil || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return nil
	}
	return fmt.Errorf("cannot set the permissions of %s: %w", path, err)
}

func privateAccess() (*windows.SECURITY_DESCRIPTOR, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	return windows.SecurityDescriptorFromString("D:P(A;;FA;;;SY)(A;;FA;;;" + user.User.Sid.String() + ")")
}

// applyAccess sets an ACL exactly as given. SetNamedSecurityInfo would work out the inherited part anew.
func applyAccess(access *windows.SECURITY_DESCRIPTOR, path string) error {
	set := func(right uint32, part windows.SECURITY_INFORMATION) error {
		handle, err := openHandle(path, right, 0)
		if err != nil {
			return err
		}
		defer func() { _ = windows.CloseHandle(handle) }()
		return windows.SetKernelObjectSecurity(handle, part, access)
	}
	if control, _, _ := access.Control(); control&windows.SE_DACL_AUTO_INHERITED != 0 {
		// Windows keeps that flag only on request.
		_ = access.SetControl(windows.SE_DACL_AUTO_INHERIT_REQ, windows.SE_DACL_AUTO_INHERIT_REQ)
	}
	if err := set(windows.WRITE_DAC, windows.DACL_SECURITY_INFORMATION); err != nil {
		return err
	}
	if owner, _, _ := access.Owner(); owner != nil {
		_ = set(windows.WRITE_OWNER, windows.OWNER_SECURITY_INFORMATION) // only an administrator may name another
	}
	return nil
}

func attributesOf(path string) (attributes uint32, ok bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, false
	}
	data, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return 0, false
	}
	return data.FileAttributes, true
}

// openHandle opens a file or folder without getting in the way of other programs.
func openHandle(path string, access, flags uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, access, shareAll, nil, windows.OPEN_EXISTING, flags|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

// Writable reports whether this user may change a file or folder. One that is merely in use counts.
func Writable(path string) bool {
	// On a folder the read-only attribute means something else.
	if attributes, _ := attributesOf(path); attributes&(windows.FILE_ATTRIBUTE_READONLY|windows.FILE_ATTRIBUTE_DIRECTORY) == windows.FILE_ATTRIBUTE_READONLY {
		return false
	}
	handle, err := openHandle(path, windows.FILE_WRITE_DATA, 0) // for a folder, the right to add a file
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return err == nil || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// LinkDir makes link stand for the folder target. It is a junction, since a symbolic link needs a privilege.
func LinkDir(target, link string) error {
	if err := os.Mkdir(link, 0o700); err != nil {
		return err
	}
	if err := makeJunction(absolute(filepath.Dir(link), target), link); err != nil {
		_ = os.Remove(link)
		return &os.LinkError{Op: "junction", Old: target, New: link, Err: err}
	}
	return nil
}

func makeJunction(target, link string) error {
	want, err := os.Stat(target)
	if err != nil {
		return err
	}
	data := junctionData(strings.TrimPrefix(target, `\\?\`))
	if len(data) > windows.MAXIMUM_REPARSE_DATA_BUFFER_SIZE {
		return windows.ERROR_FILENAME_EXCED_RANGE
	}
	handle, err := openHandle(link, windows.GENERIC_WRITE, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return err
	}
	var returned uint32
	err = windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
	_ = windows.CloseHandle(handle)
	if err != nil {
		return err
	}
	// Windows accepts a junction to a network folder, which then leads nowhere.
	if got, err := os.Stat(link); err != nil || !os.SameFile(want, got) {
		return errors.New("the link does not lead to its target")
	}
	return nil
}

// junctionData is a REPARSE_DATA_BUFFER for a mount point: the kernel's name for the target, then the one to show.
func junctionData(target string) []byte {
	kernel, shown := utf16.Encode([]rune(`\??\`+target+"\x00")), utf16.Encode([]rune(target+"\x00"))
	kernelSize, shownSize := uint16(2*len(kernel)), uint16(2*len(shown))
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	header := []uint16{8 + kernelSize + shownSize, 0, 0, kernelSize - 2, kernelSize, shownSize - 2}
	for _, part := range [][]uint16{header, kernel, shown} {
		for _, unit := range part {
			data = binary.LittleEndian.AppendUint16(data, unit)
		}
	}
	return data
}

// StoreStub reports whether a path is the placeholder for Python that opens the Microsoft Store on Windows.
func StoreStub(path string) bool {
	handle, err := openHandle(path, 0, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	data := make([]byte, windows.MAXIMUM_REPARSE_DATA_BUFFER_SIZE)
	var size uint32
	err = windows.DeviceIoControl(handle, windows.FSCTL_GET_REPARSE_POINT, nil, 0, &data[0], uint32(len(data)), &size, nil)
	return err == nil && isStoreRedirect(data[:size])
}

func linkCount(path string) int {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	_ = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return int(info.NumberOfLinks)
}
