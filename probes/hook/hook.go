// Package hook preloads a small script into a Node or Python server, and reads what that saw the server do.
package hook

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
)

var (
	//go:embed hook.cjs
	forNode []byte
	//go:embed sitecustomize.py
	forPython []byte
)

// Watch is the hook's side of one launch.
type Watch struct {
	scripts, notes string
	reader
	// hanging is what had been seen when the stacks were asked for. What follows is only the server being ended.
	hanging *evidence.Observed
}

// Obstacle says why a launch cannot be observed, as far as its command line shows, or is empty.
func Obstacle(launch evidence.Launch) string {
	run := launchers.Parse(launch.Argv)
	restricted := func(word string) bool { return strings.Contains(word, "-permission") }
	switch {
	case run.Role == launchers.RunsContainer || slices.Contains([]string{"wsl", "ssh"}, launchers.Program(run.Words[0])):
		return "it runs in a container or on another system"
	case run.Has(run.IsolatingOptions...):
		return "its Python is told to ignore its variables"
	case run.Runtime == "node" && slices.ContainsFunc(slices.Concat(run.Words[:min(run.Target, len(run.Words))], launch.Env), restricted):
		return "its Node runs with restricted permissions"
	}
	return ""
}

// Start prepares a watch. The scripts stay in the state folder for good, because a child that outlives the launch
// inherits their path, and Node ends at once if that is gone.
func Start(home string) (*Watch, error) {
	sum := sha256.Sum256(slices.Concat(forNode, forPython))
	w := &Watch{scripts: filepath.Join(home, "hooks", fmt.Sprintf("%x", sum[:6]))}
	if err := os.MkdirAll(w.scripts, 0o700); err != nil {
		return nil, err
	}
	for name, script := range map[string][]byte{"hook.cjs": forNode, "sitecustomize.py": forPython} {
		path := filepath.Join(w.scripts, name)
		if present, _ := os.ReadFile(path); bytes.Equal(present, script) {
			continue
		}
		if err := platform.ReplaceFile(path, script); err != nil {
			return nil, err
		}
	}
	var err error
	w.notes, err = os.MkdirTemp(filepath.Dir(w.scripts), "notes-")
	w.began = time.Now()
	return w, err
}

// Into gives the variables with which a launch loads the hook, beside whatever it loads already.
// With stacks, the hook can be asked where the server stands.
func (w *Watch) Into(env environ.Env, stacks bool) []string {
	// Within the quotes a backslash is an escape.
	preload := strings.TrimSpace(fmt.Sprintf(`--require "%s/hook.cjs" %s`, filepath.ToSlash(w.scripts), env.Get("NODE_OPTIONS")))
	search := w.scripts
	if own := env.Get("PYTHONPATH"); own != "" {
		search = env.JoinPath(w.scripts, own)
	}
	env = env.With("NODE_OPTIONS="+preload, "PYTHONPATH="+search, "MCP_DOCTOR_OBSERVE="+w.notes)
	if stacks {
		env = env.With("MCP_DOCTOR_OBSERVE_STACKS=1")
	}
	return env.Vars
}

// answerWait is how long the hooks get to say where they stand.
const answerWait = time.Second

// AskForStacks is for a server that hangs, before it is ended.
func (w *Watch) AskForStacks() {
	var asked []string
	for _, base := range w.processes() {
		// In Python this is a named pipe, which has no reader if the process is gone.
		if question, err := os.OpenFile(base+".ask", os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600); err == nil {
			question.Close()
			asked = append(asked, base+".stack")
		}
	}
	for began := time.Now(); len(asked) > 0 && time.Since(began) < answerWait; time.Sleep(20 * time.Millisecond) {
		asked = slices.DeleteFunc(asked, func(path string) bool { return len(readSideFile(path, 0)) > 0 })
	}
	w.hanging = new(w.News())
}

// processes gives the path of each one's side files, without their ending.
func (w *Watch) processes() (bases []string) {
	entries, _ := os.ReadDir(w.notes)
	for _, entry := range entries {
		if pid, ok := strings.CutSuffix(entry.Name(), ".jsonl"); ok && len(bases) < maxProcesses {
			bases = append(bases, filepath.Join(w.notes, pid))
		}
	}
	return bases
}

// Close removes the side files.
func (w *Watch) Close() { _ = os.RemoveAll(w.notes) }
