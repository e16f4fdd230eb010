package redact

import "strings"

const argumentMark = "[argument]"

// Private returns a function that hides words of a conversation, in every encoding in which a secret is found.
// It masks nothing else.
func Private(values []string) func(string) string {
	r := New()
	r.valuesOnly = true
	m := mask{literal: argumentMark}
	for _, value := range values {
		r.learnt.masks[value] = m
		slug := strings.Fields(strings.ToLower(value))
		for _, spelling := range []string{value, strings.ToLower(value), strings.ToUpper(value), strings.Join(slug, "-"), strings.Join(slug, "_")} {
			r.learnt.index.addValue(spelling, m, inPieces)
		}
	}
	return r.Text
}
