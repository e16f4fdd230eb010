package journal

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

// repair takes one step of each kind, and then reinstalls as a launcher would.
func repair(t *testing.T, dir string) {
	tx, err := Begin(t.Context(), filepath.Join(dir, "state"))
	must(t, err)
	defer tx.Close()
	must(t, tx.Attempt("mend", func() error {
		return errors.Join(tx.SetAside(filepath.Join(dir, "cache")),
			tx.Rewrite(filepath.Join(dir, "config"), []byte("old"), []byte("new")),
			tx.Rewrite(filepath.Join(dir, "config"), []byte("new"), []byte("newer")),
			os.Mkdir(filepath.Join(dir, "cache"), 0o700))
	}))
}

func broken(t *testing.T) string {
	dir := t.TempDir()
	must(t, errors.Join(os.Mkdir(filepath.Join(dir, "cache"), 0o700), os.WriteFile(filepath.Join(dir, "cache", "file"), []byte("damaged"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte("old"), 0o600)))
	return dir
}

func TestAKillAtAnyStepLosesNothing(t *testing.T) {
	if dir := os.Getenv("JOURNAL_DIR"); dir != "" {
		left, _ := strconv.Atoi(os.Getenv("JOURNAL_STEPS"))
		checkpoint = func() {
			if left--; left < 0 {
				self, _ := os.FindProcess(os.Getpid())
				_ = self.Kill()
				select {}
			}
		}
		repair(t, dir)
		_, err := Undo(t.Context(), filepath.Join(dir, "state"), "")
		must(t, err)
		return
	}
	for steps := 0; ; steps++ {
		dir := broken(t)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = []string{"JOURNAL_DIR=" + dir, "JOURNAL_STEPS=" + strconv.Itoa(steps), "HOME=" + dir}
		out, killed := child.CombinedOutput()
		if config := read(dir, "config"); config != "old" && config != "new" && config != "newer" || strings.Contains(string(out), "FAIL") {
			t.Fatalf("killed at %d: the config is %q\n%s", steps, config, out)
		}
		if _, err := Undo(t.Context(), filepath.Join(dir, "state"), ""); !errors.Is(err, ErrNothing) {
			must(t, err)
		}
		if read(dir, "config") != "old" || read(dir, "cache", "file") != "damaged" {
			t.Fatalf("killed at %d: undo left %q and %q", steps, read(dir, "config"), read(dir, "cache", "file"))
		}
		if killed == nil {
			if steps < 15 {
				t.Errorf("only %d points were tried", steps)
			}
			return
		}
	}
}

func TestAFailedAttemptIsTakenBack(t *testing.T) {
	dir := broken(t)
	tx, err := Begin(t.Context(), dir)
	must(t, err)
	worse := errors.New("worse")
	err = tx.Attempt("mend", func() error {
		return errors.Join(tx.SetAside(filepath.Join(dir, "cache")), tx.Rewrite(filepath.Join(dir, "config"), []byte("old"), []byte("new")), worse)
	})
	tx.Close()
	entries, _ := List(dir)
	if !errors.Is(err, worse) || read(dir, "config") != "old" || read(dir, "cache", "file") != "damaged" || len(entries) > 0 {
		t.Errorf("error %v, config %q, entries %v", err, read(dir, "config"), entries)
	}
}

// Every later release must undo an entry of format 1.
func TestFormat1(t *testing.T) {
	dir := broken(t)
	must(t, errors.Join(os.MkdirAll(filepath.Join(dir, "journal", "1"), 0o700), os.WriteFile(filepath.Join(dir, "config"), []byte("new"), 0o600),
		os.WriteFile(filepath.Join(dir, "journal", "1", "2-config"), []byte("old"), 0o600), os.Rename(filepath.Join(dir, "cache"), filepath.Join(dir, "aside"))))
	entry := strings.ReplaceAll(`{"version": 1, "id": "1", "time": "2026-12-25T12:00:00Z", "titles": ["mend"], "steps": [
		{"path": "DIR/cache", "movedTo": "DIR/aside"},
		{"path": "DIR/config", "backup": "2-config",
		 "before": "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4",
		 "after": "11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437"}]}`, "DIR", filepath.ToSlash(dir))
	file := filepath.Join(dir, "journal", "1", "entry.json")

	must(t, os.WriteFile(file, []byte(strings.Replace(entry, `"version": 1`, `"version": 99`, 1)), 0o600))
	if _, err := Undo(t.Context(), dir, ""); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer format gave %v", err)
	}
	must(t, os.WriteFile(file, []byte(entry), 0o600))
	_, err := Undo(t.Context(), dir, "")
	if must(t, err); read(dir, "config") != "old" || read(dir, "cache", "file") != "damaged" {
		t.Errorf("undo left %q and %q", read(dir, "config"), read(dir, "cache", "file"))
	}
}
