package complaint

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// alternatives splits a pattern at each bar outside its groups and classes. Each part keeps the flags.
func alternatives(whole string) (parts []string) {
	flags := regexp.MustCompile(`^(?:\(\?\w+\))*`).FindString(whole)
	depth, inClass, start := 0, false, len(flags)
	for i := start; i < len(whole); i++ {
		switch c := whole[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '|' && depth == 0:
			parts, start = append(parts, flags+whole[start:i]), i+1
		}
	}
	return append(parts, flags+whole[start:])
}

func (r *rule) asRead(example string) []line {
	if r.implies.Basis == noBasis {
		return []line{{text: example}}
	}
	return undecorated([]string{example})
}

func TestEveryRuleIsHeldToItsExamples(t *testing.T) {
	t.Parallel()
	const mostAlternatives = 5
	kinds, _ := os.ReadFile("complaint.go")
	signs, _ := os.ReadFile("sign.go")
	seen := map[string]bool{}
	for section, list := range rules() {
		for _, r := range list {
			id, parts := r.implies.Rule, alternatives(string(r.pattern))
			switch {
			case seen[id] || len(parts) > mostAlternatives:
				t.Errorf("%s: the id is taken, or there are more than %d alternatives", id, mostAlternatives)
			case section == noBasis && !strings.Contains(string(signs), `"`+id+`"`):
				t.Errorf("%s: no Sign has this id", id)
			case section != noBasis && r.implies.Wording == nil && !strings.Contains(string(kinds), `"`+string(r.implies.Kind)+`"`):
				t.Errorf("%s: no detector knows the kind %q, and the rule states no finding", id, r.implies.Kind)
			}
			seen[id] = true
			for _, part := range parts {
				if !slices.ContainsFunc(r.examples, func(example string) bool { return pattern(part).Matches(joined(r.asRead(example))) }) {
					t.Errorf("%s: no example matches %s", id, part)
				}
			}
			for _, example := range r.examples {
				if got, _ := firstMatch(section, r.asRead(example)); section != noBasis && got.Rule != id || !r.pattern.Matches(joined(r.asRead(example))) {
					t.Errorf("%s: %q is read by the rule %q", id, example, got.Rule)
				}
			}
			for _, example := range r.counterexamples {
				if r.pattern.Matches(joined(r.asRead(example))) {
					t.Errorf("%s: it matches %q", id, example)
				}
			}
		}
	}
	for _, id := range pattern(`Sign = "(.*)"`).Groups(string(signs)) {
		if !seen[id] {
			t.Errorf("the sign %s has no rule", id)
		}
	}
}

func TestASignalOutranksProse(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"Traceback (most recent call last):\n  File \"a.py\", line 1\nPermissionError: [Errno 13] Permission denied: '/srv/a.json'\n" +
			"During handling of the above exception, another exception occurred:\n" +
			"Traceback (most recent call last):\n  File \"a.py\", line 3\nRuntimeError: MAP_CONFIG is not set",
		"Error: EACCES: permission denied, open '/srv/a.json' for the settings\nError: settings file /srv/a.json not found",
	} {
		got := Read(text)
		if got.Kind != Forbidden || got.IsProse() || !got.Candidates[1].IsProse() {
			t.Errorf("%q: got %+v", text, got.Candidates)
		}
	}
}
