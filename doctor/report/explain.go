package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
)

// plainWidth is for text that is the same on every screen.
const plainWidth = 80

// Explain describes one cause in full.
func Explain(cause causes.Cause) string {
	var text strings.Builder
	text.WriteString(string(cause.Code) + "\n")
	for _, part := range [][2]string{{"What it means", cause.Meaning}, {"How it is detected", cause.Detection},
		{"What to do", cause.Remedy}, {"Who usually has to act", "The " + string(cause.Owner) + "."}} {
		fmt.Fprintf(&text, "\n%s\n%s\n", part[0], wrap(part[1], "  ", "  ", plainWidth))
	}
	return text.String()
}

// CauseList gives every code with the first sentence of its meaning.
func CauseList() string {
	var text strings.Builder
	for _, area := range causes.Catalogue() {
		text.WriteString(area.Name + "\n")
		for _, cause := range area.Causes {
			text.WriteString(causeInShort(cause))
		}
		text.WriteString("\n")
	}
	return text.String() + "For one in full, run: mcp-doctor explain CODE\n"
}

func causeInShort(cause causes.Cause) string {
	first, _, _ := strings.Cut(cause.Meaning, ". ")
	return wrap(strings.TrimSuffix(first, "."), fmt.Sprintf("  %-28s", cause.Code), strings.Repeat(" ", 30), plainWidth) + "\n"
}

// ExplainSymptom says what a client's words mean, what can lie behind them, and how to find out.
func ExplainSymptom(symptom causes.Symptom) string {
	text := "What it means\n" + wrap(symptom.Meaning, "  ", "  ", plainWidth) + "\n\nWhat can lie behind it\n"
	for _, code := range symptom.Causes {
		cause, _ := causes.Lookup(code)
		text += causeInShort(cause)
	}
	return text + "\nTo find out which, run mcp-doctor: it starts each server as your client does,\nand reads your client's log. For one cause in full, run: mcp-doctor explain CODE\n"
}

// ExplainJSON gives the cause with this code, those that can lie behind these words, or with none all of them.
func ExplainJSON(words string) string {
	var found []causes.Cause
	symptom, _ := causes.SymptomOf(words)
	for _, area := range causes.Catalogue() {
		found = append(found, area.Causes...)
	}
	var explained any = found
	if cause, ok := causes.Lookup(causes.Code(strings.ToLower(strings.Trim(words, "[]")))); ok {
		explained = cause
	} else if words != "" {
		explained = slices.DeleteFunc(found, func(cause causes.Cause) bool { return !slices.Contains(symptom.Causes, cause.Code) })
	}
	text, _ := json.MarshalIndent(explained, "", "  ") // plain data
	return string(text) + "\n"
}
