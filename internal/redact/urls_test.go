package redact

import (
	"strings"
	"testing"
)

func TestPasswordsWithoutAScheme(t *testing.T) {
	r := New()
	r.LearnInherited([]string{"HTTPS_PROXY=alice:" + "Tr0ub4dor@proxy.test", "DB_HOST=root:" + "hunter2pw@127.0.0.1:5432"})
	specs := []string{"npm:server-notes@1.2.3", "notes:stable@sha256:0a1b2c", "git@example.com:team/notes.git"}
	r.LearnArgs(append([]string{"run"}, specs...))
	if got := r.Text("Tr0ub4dor hunter2pw"); strings.Contains(got, "Tr0ub4dor") || strings.Contains(got, "hunter2pw") {
		t.Errorf("got %s", got)
	}
	if text := strings.Join(specs, " "); r.Text(text) != text {
		t.Errorf("got %s", r.Text(text))
	}
}

func TestAnAttachedPasswordNeverLabelsAMask(t *testing.T) {
	if got := strings.Join(New().Args([]string{"mysql", "-p" + "Secret123", "notes"}), " "); got != "mysql -p[masked:password] notes" {
		t.Errorf("got %s", got)
	}
}
