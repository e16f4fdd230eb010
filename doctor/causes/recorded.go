package causes

import (
	"slices"
	"strings"
)

// allowForUnknown keeps the blame off a client that did pass on a variable, which only the recording hides.
func (in *inquiry) allowForUnknown(f *Finding) {
	unknown := in.Launch.Unknown
	if len(unknown) == 0 || !in.mayDependOnSurroundings() {
		return
	}
	words := strings.FieldsFunc(f.Message, func(r rune) bool { return r == ' ' || r == ',' })
	named := slices.DeleteFunc(slices.Clone(unknown), func(name string) bool { return !slices.Contains(words, name) })
	if f.Code != envMissing.Code || len(named) == 0 {
		f.with("note", "the recorded launch also had "+some(unknown, 6)+"; masked values are not guessed, so this one went without")
		return
	}
	f.Certainty = suspected
	f.as(Warning).reworded("the server needs " + some(named, 4) + ", which " + in.caller() + " did pass on, but the recording masks its value").
		help("run mcp-doctor analyze to see how the server fared with the real value")
}
