package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcp-doctor/doctor/causes"
)

// The files of testdata/version-1 stand for those that users hold. Never edit them to make a test pass.
func frozen(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "version-1", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// leaves gives every value of a JSON document by its path.
func leaves(t *testing.T, document string) map[string]string {
	t.Helper()
	var root any
	if err := json.Unmarshal([]byte(document), &root); err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	var descend func(path string, node any)
	descend = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			for name, member := range node {
				descend(path+"."+name, member)
			}
		case []any:
			for i, item := range node {
				descend(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			found[path] = fmt.Sprintf("%#v", node)
		}
	}
	descend("", root)
	return found
}

func TestVersion1OpensWhole(t *testing.T) {
	wording := regexp.MustCompile(`\.findings\[\d+\]\.(message|evidence|help|fix)`)
	for _, name := range []string{"check.md", "check.json", "recording.md", "recording.json"} {
		t.Run(name, func(t *testing.T) {
			saved := frozen(t, name)
			result, notes, err := Reopen([]byte(saved))
			// A crash may have gained a cause since. Any other verdict has to stand.
			explained := len(notes) == 1 && strings.Contains(notes[0], `says "failed crashed (observed)", but this version of mcp-doctor finds "failed `)
			if err != nil || len(notes) > 0 && !explained {
				t.Fatalf("%q, %v", notes, err)
			}
			again := jsonOf(t, result, nil)
			if _, block, isReport := strings.Cut(saved, "```json\n"); isReport {
				saved, _, _ = strings.Cut(block, "\n```")
				again = result.evidenceJSON()
			}
			got := leaves(t, again)
			was := leaves(t, saved)
			for path, want := range was {
				finding := path[:strings.LastIndexByte(path, '.')]
				if got[path] != want && !wording.MatchString(path) && was[finding+".code"] != `"crashed"` {
					t.Errorf("%s was %s and is now %s", path, want, got[path])
				}
			}
		})
	}
}

// members lists what a type can put in JSON, with the kind of each value. A type within itself is not opened again.
func members(path string, t reflect.Type, open map[reflect.Type]bool, found map[string]bool) {
	switch {
	case t == reflect.TypeFor[causes.Evidence]():
		found[path+" string"] = true
	case t.Kind() == reflect.Pointer:
		members(path, t.Elem(), open, found)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		members(path+"[]", t.Elem(), open, found)
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]() && !open[t]:
		open[t] = true
		defer delete(open, t)
		for field := range t.Fields() {
			if name := jsonName(field); field.Anonymous && name == "" {
				members(path, field.Type, open, found)
			} else if field.IsExported() {
				members(strings.TrimPrefix(path+"."+name, "."), field.Type, open, found)
			}
		}
	default:
		found[path+" "+strings.TrimSuffix(t.Kind().String(), "64")] = true
	}
}

// No sample has every member, so they are also listed.
func TestEveryMemberOfVersion1Remains(t *testing.T) {
	found := map[string]bool{}
	members("", reflect.TypeFor[Result](), map[reflect.Type]bool{}, found)
	for member := range strings.Lines(frozen(t, "members.txt")) {
		if member = strings.TrimSpace(member); !found[member] {
			t.Errorf("the member %s is gone", member)
		}
	}
}

func TestARecordingsReportGivesItsProfileBack(t *testing.T) {
	for _, name := range []string{"recording.md", "recording.json"} {
		result := mustReopen(t, []byte(frozen(t, name)))
		screen := screenOf(t, result)
		wantAll(t, screen, "do not run them yourself", "p95", "RETRY-STORM", "differs from their terminal", "with 8 flags")
		wantAll(t, screenOf(t, mustReopen(t, []byte(markdownOf(t, result, nil)))), "p95")
	}
}
