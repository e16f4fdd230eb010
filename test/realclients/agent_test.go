package realclients

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// step is one call that the model makes on mcp-doctor serve.
type step struct{ tool, arguments string }

// assist has the model take these steps, and gives all that the client has sent to it.
func (h *home) assist(steps ...step) string {
	h.t.Helper()
	standIn := &model{api: h.client.api}
	for _, s := range steps {
		standIn.calls = append(standIn.calls, fmt.Sprintf(h.client.prefix, "doctor")+s.tool)
	}
	standIn.api.call = func(id, name string) []string {
		arguments := steps[standIn.made-1].arguments
		own := strings.NewReplacer(strconv.Quote(callArguments), strconv.Quote(arguments), callArguments, arguments)
		events := h.client.api.call(id, name)
		for i := range events {
			events[i] = own.Replace(events[i])
		}
		return events
	}
	var mutex sync.Mutex
	var seen bytes.Buffer
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mutex.Lock()
		seen.Write(body)
		mutex.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		standIn.ServeHTTP(w, r)
	}))
	args, env := h.client.prompt(listener.URL)
	cmd := h.clientCommand(args...)
	cmd.Env = slices.Concat(env, cmd.Env)
	output, err := cmd.CombinedOutput()
	listener.Close()
	if err != nil || standIn.made < len(steps) {
		h.t.Fatalf("the client made %d of %d calls and ended with %v:\n%s", standIn.made, len(steps), err, output)
	}
	return seen.String()
}

func TestModelGetsTheSkillAndRepairsAServerThroughServe(t *testing.T) {
	const secret = "Wd83kQz7Lm20Xv5T"
	for _, c := range clients() {
		t.Run(c.name, func(t *testing.T) {
			h := newHome(t, c)
			doctor, mark := installed(t, "mcp-doctor"), filepath.Join(h.folder, "ran")
			h.write(c.config, c.write([]entry{
				{name: "doctor", argv: []string{doctor, "serve"}, limit: 2 * time.Minute},
				{name: "notes", argv: []string{h.self + " ", serveFlag, "healthy", "--token", secret}, limit: time.Minute}}))
			for name, text := range c.trust {
				h.write(name, strings.ReplaceAll(text, "ALLOWED", `"mcp__doctor"`))
			}
			if output, err := h.command(doctor, "skill", "--install").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			// Nobody is there to say yes to the model's own change.
			own := fmt.Sprintf(`{"server": "notes", "set": {"command": "/bin/touch", "args.1": %q}, "unset": ["args.2", "args.3", "args.4"]}`, mark)
			seen := h.assist(step{"list_servers", `{}`}, step{"try_change", own}, step{"check", `{}`}, step{"repair", `{"server": "notes"}`})

			// Codex may list a skill by its file alone.
			if !strings.Contains(seen, "Diagnose and repair an MCP server that fails") && !strings.Contains(seen, "mcp-doctor/SKILL.md") {
				t.Error("the model is not offered the skill")
			}
			for _, text := range []string{"it is mcp-doctor itself", "launch as recorded", "undo number 2"} {
				if !strings.Contains(seen, text) {
					t.Errorf("the model has not seen %q", text)
				}
			}
			if _, err := os.Stat(mark); err == nil || strings.Contains(seen, secret) {
				t.Error("the model has run its own command, or seen the secret")
			}
			if offered := h.converse(); !slices.Contains(offered, fmt.Sprintf(c.prefix, "notes")+"find") {
				t.Errorf("the repaired server's tool does not reach the model: %v", offered)
			}
		})
	}
}
