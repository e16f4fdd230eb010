package report

import (
	"fmt"
	"strings"

	"mcp-doctor/doctor/causes"
)

// Explain describes one cause in full.
func Explain(cause causes.Cause) string {
	var text strings.Builder
	text.WriteString(cause.Code + "\n")
	for _, part := range [][2]string{{"What it means", cause.Meaning}, {"How it is detected", cause.Detection},
		{"What to do", cause.Remedy}, {"Who usually has to act", "The " + string(cause.Owner) + "."}} {
		fmt.Fprintf(&text, "\n%s\n%s", part[0], wrap(part[1], "  ", "  "))
	}
	return text.String()
}

// CauseList gives every code with the first sentence of its meaning.
func CauseList() string {
	var text strings.Builder
	for _, area := range causes.Catalogue() {
		text.WriteString(area.Name + "\n")
		for _, cause := range area.Causes {
			first, _, _ := strings.Cut(cause.Meaning, ". ")
			text.WriteString(wrap(strings.TrimSuffix(first, "."), fmt.Sprintf("  %-28s", cause.Code), strings.Repeat(" ", 30)))
		}
		text.WriteString("\n")
	}
	return text.String() + "For one in full, run: mcp-doctor explain CODE\n"
}

// wrap breaks text into lines of at most 100 characters.
func wrap(text, first, indent string) string {
	var wrapped strings.Builder
	line, empty := first, true
	for word := range strings.FieldsSeq(text) {
		if !empty && len(line)+len(word) >= 100 {
			wrapped.WriteString(line + "\n")
			line, empty = indent, true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	return wrapped.String() + line + "\n"
}
