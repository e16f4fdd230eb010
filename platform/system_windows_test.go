package platform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func TestCrashStatusPassesThrough(t *testing.T) {
	wantSame(t, ended(t, start(t, helperLaunch(t, "exit", "3221225477"))).String(), "status 0xc0000005")
}

func TestCloseWaitsOnlyForALongGrace(t *testing.T) {
	installing := start(t, helperLaunch(t, "finish"))
	hear[int](t, installing)
	wantSame(t, installing.Close(patience), false)
	wantSame(t, ended(t, installing), evidence.Exit{})

	idle := start(t, helperLaunch(t, "sleep"))
	hear[int](t, idle)
	wantSame(t, idle.Close(5*time.Second), false)
	wantSame(t, ended(t, idle), evidence.Exit{Code: 137})
}

func TestWholeTreeDiesWithItsOwner(t *testing.T) {
	owner := start(t, helperLaunch(t, "own", "abandon", "detach", "sleep"))
	pid := hear[int](t, owner)
	must(0, must(os.FindProcess(owner.PID)).Kill())
	eventually(t, "the last descendant ends", func() bool { return !running(pid) })
}

func TestReplaceFileWaitsForAReader(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "config"), "old", 0o644)
	reader := must(os.Open(path))
	defer reader.Close()
	if err := ReplaceFile(path, []byte("new")); err == nil || !strings.Contains(err.Error(), "have it open") {
		t.Errorf("while held: %v", err)
	}
	wantContent(t, path, "old")
	wantSame(t, len(must(os.ReadDir(filepath.Dir(path)))), 1)

	time.AfterFunc(200*time.Millisecond, func() { reader.Close() })
	must(0, ReplaceFile(path, []byte("new")))
	wantContent(t, path, "new")
}

func TestReplaceFileKeepsTheACL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	acl := func() string {
		return must(windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)).String()
	}
	const everyone = ";WD)"
	must(0, ReplaceFile(path, []byte("old")))
	if got := acl(); strings.Contains(got, everyone) || strings.Count(got, "(") != 2 {
		t.Errorf("a new file is not private: %s", got)
	}
	user := must(windows.GetCurrentProcessToken().GetTokenUser()).User.Sid.String()
	must(0, applyAccess(must(windows.SecurityDescriptorFromString("D:P(A;;FA;;;"+user+")(A;;FR;;;WD)")), path))
	shared := acl()
	wantSame(t, strings.Contains(shared, everyone), true)
	must(0, ReplaceFile(path, []byte("new")))
	wantSame(t, acl(), shared)
}

func TestJunctionData(t *testing.T) {
	header := "\x03\x00\x00\xa0" + "\x24\x00\x00\x00" + "\x00\x00\x10\x00" + "\x12\x00\x08\x00"
	wantSame(t, string(junctionData(`C:\a`)), header+string(wide("\\??\\C:\\a\x00C:\\a\x00")))
}

func TestDesktopPathComesFromTheRegistry(t *testing.T) {
	folders := DesktopPath(environ.Env{OS: "windows", Vars: []string{`PATH=C:\terminal`}})
	system := must(windows.GetSystemDirectory())
	wantSame(t, slices.ContainsFunc(folders, func(folder string) bool { return strings.EqualFold(folder, system) }), true)
	wantSame(t, slices.Contains(folders, `C:\terminal`), false)
}

func TestStateDir(t *testing.T) {
	wantSame(t, StateDir(environ.Env{Vars: []string{`LocalAppData=D:\local`, `USERPROFILE=D:\me`}}), `D:\local`)
	wantSame(t, StateDir(environ.Env{Vars: []string{`USERPROFILE=D:\me`}}), `D:\me\AppData\Local`)
}

func TestReleaseName(t *testing.T) {
	wantSame(t, releaseName(&windows.OsVersionInfoEx{MajorVersion: 10, BuildNumber: 19045, ProductType: 1}), "Windows 10, build 19045")
	wantSame(t, releaseName(&windows.OsVersionInfoEx{MajorVersion: 10, BuildNumber: 26100, ProductType: 1}), "Windows 11, build 26100")
	wantSame(t, releaseName(&windows.OsVersionInfoEx{MajorVersion: 10, BuildNumber: 26100, ProductType: 3}), "Windows Server, build 26100")
}
