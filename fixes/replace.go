package fixes

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
)

const (
	mask lazy.Pattern = `\[masked:[^\]]*\]`
	// login is a URL with a password, and scheme the word in front of a header's credentials.
	login  lazy.Pattern = `^[\w+:]+://[^:/@\s]*:\S+@[\w.\[\]:,-]+(?:[/?]\S*)?$`
	scheme lazy.Pattern = `^(?i:bearer|basic|token|apikey) +`
)

// MaskedFields are an entry's fields as they may be shown. What stands around a password stays, as it does in an argument.
func MaskedFields(server evidence.Server, secrets *redact.Redactor) []Field {
	fields := Fields(redact.Value(secrets, server))
	for i, field := range Fields(server) {
		switch isWhole := mask.Regexp().FindString(fields[i].Value) == fields[i].Value; {
		case isWhole && login.Matches(field.Value):
			alone := redact.New()
			alone.LearnArgs([]string{field.Value})
			if shown := alone.Text(field.Value); redact.HasMask(shown) {
				fields[i].Value = secrets.Text(shown)
			}
		case isWhole && strings.HasPrefix(field.Name, "headers."):
			fields[i].Value = scheme.Regexp().FindString(field.Value) + fields[i].Value
		}
	}
	return fields
}

// replace changes OLD wherever the entry shows it. A secret that happens to hold the same letters stays as it is, and
// no answer tells what is in one. Only punctuation that shows nowhere is replaced inside secrets, such as a # in a password.
func (d *draft) replace(change string) error {
	shown := MaskedFields(d.server, d.Secrets)
	// OLD may hold an equals sign itself, so the longest one that occurs is meant.
	for cut := strings.LastIndex(change, "="); cut > 0; cut = strings.LastIndex(change[:cut], "=") {
		old, replacement := change[:cut], change[cut+1:]
		isShown := slices.ContainsFunc(shown, func(f Field) bool { return strings.Contains(mask.Regexp().ReplaceAllString(f.Value, "\x00"), old) })
		if !isShown && strings.ContainsFunc(old, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			continue
		}
		var changed []string
		for i, field := range d.fields {
			value := strings.ReplaceAll(field.Value, old, replacement)
			if isShown {
				value = replaceShown(field.Value, shown[i].Value, old, replacement)
			}
			if value != field.Value && field.Name != "type" {
				d.fields[i].Value, changed = value, append(changed, field.Name)
				d.set = append(d.set, d.fields[i])
			}
		}
		if changed != nil {
			d.titles = append(d.titles, fmt.Sprintf("replace %q by %q in %s", old, replacement, strings.Join(changed, " and ")))
			return nil
		}
	}
	return errors.New("--replace takes OLD=NEW, and no value of the entry shows OLD; mcp-doctor list shows them")
}

// replaceShown lays the masked form of a value over the real one, and replaces between the masks.
func replaceShown(value, shown, old, replacement string) string {
	pieces := mask.Regexp().Split(shown, -1)
	for i := range pieces {
		pieces[i] = "(" + regexp.QuoteMeta(strings.ToValidUTF8(pieces[i], "")) + ")"
	}
	parts := regexp.MustCompile("(?s)^" + strings.Join(pieces, "(.+)") + "$").FindStringSubmatch(value)
	if parts == nil {
		return value
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], old, replacement)
	}
	return strings.Join(parts[1:], "")
}

// Proposed is a fix as a proposal for the same entry. ok is false for one that no proposal can spell.
func (f Fix) Proposed(server evidence.Server) (p Proposal, ok bool) {
	e := f.Edit
	if e.Repair != "" || e.StartLimit+e.CallLimit != 0 || e.Rename != nil || f.SetAside != nil {
		return p, false
	}
	set := func(name, old, value string) {
		switch {
		case value == old:
		case redact.HasMask(value) && old != "" && strings.Contains(value, old):
			p.Set = append(p.Set, name+"="+strings.Replace(value, old, "{"+name+"}", 1))
		case redact.HasMask(value) && old != "":
			p.Replace = append(p.Replace, difference(old, value))
		default:
			p.Set = append(p.Set, name+"="+value)
		}
	}
	if e.Argv != nil {
		p.reword(server.Argv, e.Argv, set)
	}
	for _, field := range Fields(evidence.Server{Env: e.Env, Headers: e.Headers, Cwd: e.Cwd, URL: e.URL, Transport: e.Transport}) {
		if old, _ := (&draft{fields: Fields(server)}).find(field.Name); field.Value != "" {
			set(field.Name, old.Value, field.Value)
		}
	}
	for _, name := range slices.Concat(e.Pass, f.Vary.Inherit) {
		p.Set = append(p.Set, "env."+name)
	}
	p.Set = slices.Compact(p.Set)
	return p, p.Flags() != nil
}

// reword leaves alone the words that both lists start and end with.
func (p *Proposal) reword(old, words []string, set func(name, old, value string)) {
	for len(old) > 1 && len(words) > 1 && old[len(old)-1] == words[len(words)-1] {
		old, words = old[:len(old)-1], words[:len(words)-1]
	}
	for i := range max(len(old), len(words)) {
		switch {
		case i >= len(words):
			p.Unset = append(p.Unset, wordField(i))
		case i >= len(old):
			p.Insert = append(p.Insert, wordField(len(old))+"="+words[i])
		default:
			set(wordField(i), old[i], words[i])
		}
	}
}

// difference is OLD=NEW for the first stretch between masks that differs.
func difference(old, changed string) string {
	before, after := mask.Regexp().Split(old, -1), mask.Regexp().Split(changed, -1)
	for i := range min(len(before), len(after)) {
		if before[i] != after[i] {
			// A query that stays is left out, since its equals signs would be mistaken.
			if at := strings.Index(before[i], "?"); at > 0 && strings.HasSuffix(after[i], before[i][at:]) {
				return before[i][:at] + "=" + strings.TrimSuffix(after[i], before[i][at:])
			}
			return before[i] + "=" + after[i]
		}
	}
	return old + "=" + changed
}
