// Package redact removes secrets from text before it leaves the program.
//
// A [Redactor] finds a secret by value, once it has learnt it from a config,
// an environment or a command line, and by shape otherwise. Both searches run
// on the text and on each decoded view of it, so neither needs to know how the
// text was escaped. Redact before truncating: a cut secret is harder to find.
package redact

import (
	"slices"
	"strings"
	"sync"
)

// A Redactor masks secrets. It is safe for concurrent use, learning included.
// A nil Redactor masks by shape and learns nothing.
type Redactor struct {
	learnt   *store
	people   []*person // set by Anonymous
	onScreen bool
	// valuesOnly leaves out the search by shape.
	valuesOnly bool
}

// store is what a Redactor and its other forms have in common.
type store struct {
	mu         sync.RWMutex
	masks      map[string]mask // by value, without surrounding whitespace
	labels     map[string]int  // how many values asked for each label
	configured map[setting]bool
	variables  map[string]bool // the names that are set in an environment
	arguments  int             // how many values were learnt from tool calls
	index      index
}

// A setting is a variable or header with its value.
type setting struct{ name, value string }

// maxPasses bounds the repeats of Text. A mask can expose a new word
// boundary, so one pass is not always the last.
const maxPasses = 8

// New returns a Redactor that has learnt nothing yet.
func New() *Redactor {
	return &Redactor{learnt: &store{masks: map[string]mask{}, labels: map[string]int{}, configured: map[setting]bool{}, variables: map[string]bool{}}}
}

func (r *Redactor) store() *store {
	if r == nil {
		return nil
	}
	return r.learnt
}

// Text returns s with every secret replaced by its mask. Line breaks stay, a
// JSON string stays valid, and a second call changes nothing.
func (r *Redactor) Text(s string) string {
	for range maxPasses {
		spans := r.find(s)
		if len(spans) == 0 {
			break
		}
		s = replace(s, 0, len(s), spans)
	}
	return s
}

// Name is Text for what the user calls a server. A plain word stays even if a
// password is the same word, as with "postgres": its mask would leave the server
// without a name, and show where that word is a password.
func (r *Redactor) Name(name string) string {
	if r != nil && len(name) < minFragment && all(name, isAlnum) && plainWords(name) {
		return (&Redactor{people: r.people}).Text(name)
	}
	return r.Text(name)
}

// Lines is Text for consecutive lines, which a PEM block or a wrapped secret
// may span. The result has the same length as lines.
func (r *Redactor) Lines(lines []string) []string {
	out := slices.Clone(lines)
	joined := strings.Join(lines, "\n")
	spans := r.find(joined)
	start := 0
	for i, line := range lines {
		for len(spans) > 0 && spans[0].end <= start {
			spans = spans[1:]
		}
		out[i] = r.Text(replace(joined, start, start+len(line), spans))
		start += len(line) + 1
	}
	return out
}

// Variable returns the value of a variable or header as a listing may show it:
// "[empty]" if it is empty, one mask if it is secret or was learnt as
// configured, and otherwise Text(value).
func (r *Redactor) Variable(name, value string) string {
	if value == "" {
		return emptyMark
	}
	core := strings.TrimSpace(value)
	if core == "" {
		return blankMark
	}
	isSecret := SecretName(name) && !harmlessUnderSecretName(name, core)
	isPrivate := r.store().isConfigured(setting{name, core}) && (!r.onScreen || !plainSetting(name, core))
	if !isSecret && !isPrivate {
		return r.Text(value)
	}
	return r.maskWhole(name, value)
}

// maskWhole returns the one mask that stands for all of value.
func (r *Redactor) maskWhole(name, value string) string {
	credential := withoutScheme(strings.TrimSpace(value))
	if isMask(credential) {
		return value
	}
	m, ok := r.store().maskOf(credential)
	if !ok {
		m = mask{label: labelFor(name)}
		if format, ok := formatOf(credential); ok {
			m.label = format
		}
	}
	m.note = noteFor(value)
	return m.String()
}

func (st *store) maskOf(value string) (mask, bool) {
	if st == nil {
		return mask{}, false
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	m, ok := st.masks[value]
	return m, ok
}

func (st *store) isConfigured(s setting) bool {
	if st == nil {
		return false
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	return st.configured[s]
}
