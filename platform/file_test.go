package platform

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcp-doctor/internal/evidence"
)

func underWine() bool {
	var host evidence.Host
	Describe(&host)
	return strings.Contains(host.Release, "Wine")
}

func TestReplaceFileLeavesNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, content := range []string{"the first, longer text", "second"} {
		must(0, ReplaceFile("config", []byte(content)))
		wantContent(t, "config", content)
	}
	must(0, os.Mkdir("folder", 0o755))
	for _, path := range []string{"folder", filepath.Join("missing", "config")} {
		if ReplaceFile(path, nil) == nil {
			t.Errorf("replaced %s", path)
		}
	}
	wantSame(t, len(must(os.ReadDir("."))), 2)
}

func TestReadOnlyFileIsRespected(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may write anything")
	}
	path := write(t, filepath.Join(t.TempDir(), "config"), "old", 0o444)
	defer func() { must(0, os.Chmod(path, 0o644)) }()
	wantSame(t, Writable(path), false)
	if err := ReplaceFile(path, []byte("new")); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old")
}

func TestWritable(t *testing.T) {
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "file"), "kept", 0o644)
	wantSame(t, []bool{Writable(dir), Writable(path), Writable(path + "x")}, []bool{true, true, false})
	wantContent(t, path, "kept")
}

func TestRenameMovesAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "old/file", "kept", 0o644)
	must(0, Rename("old", "new"))
	wantContent(t, "new/file", "kept")
	if err := Rename("old", "other"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestLinkDirWorksOrLeavesNothing(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "a target"), filepath.Join(t.TempDir(), "link")
	file := write(t, filepath.Join(target, "file"), "kept", 0o644)
	if err := LinkDir(target, link); err != nil {
		if _, statErr := os.Lstat(link); !underWine() || statErr == nil {
			t.Fatalf("%v; the link's own state: %v", err, statErr)
		}
		t.Skipf("Wine has no junctions: %v", err)
	}
	wantContent(t, filepath.Join(link, "file"), "kept")
	must(0, os.RemoveAll(link))
	wantContent(t, file, "kept")
}

func TestAnOrdinaryProgramIsNoStub(t *testing.T) {
	self := must(os.Executable())
	wantSame(t, []bool{StoreStub(self), DeveloperToolsStub(self), Quarantined(self), IsText(self)}, make([]bool, 4))
	system, arch := BinaryTarget(self)
	wantSame(t, system+"/"+arch, runtime.GOOS+"/"+runtime.GOARCH)
}
