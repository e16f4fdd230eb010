package report

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"mcp-doctor/internal/redact"
)

// Wrap breaks each line between words at the style's width, and a row of a table within its last column.
// The commands stay whole.
func (s Style) Wrap(text string, commands ...string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		column := len(line) - len(strings.TrimLeft(line, " "))
		if gap := strings.LastIndex(line, "  "); gap > column && gap < s.Width/2 {
			column = gap + len("  ")
		}
		lines[i] = wrap(line[column:], line[:column], strings.Repeat(" ", columns(line[:column])), s.Width, commands...)
	}
	return strings.Join(lines, "\n")
}

// commandIndent is that of a command which is too long for its column, so that as little of it as can be runs over.
const commandIndent = "  "

// wrap starts text after first, and its other lines after indent. A limit of 0 leaves it on one line.
// No command, path or URL is broken: the terminal wraps what is too long, and it still copies as one line.
func wrap(text, first, indent string, limit int, commands ...string) string {
	if limit <= 0 || columns(first+text) <= limit {
		return first + text
	}
	var lines []string
	line, empty := first, true
	for _, unit := range unbreakable(text, commands) {
		word := strings.TrimRight(unit, " ")
		if !empty && columns(line+word) > limit {
			lines = append(lines, strings.TrimRight(line, " "))
			line = indent
			if columns(indent+word) > limit && len(indent) > len(commandIndent) {
				line = commandIndent
			}
		}
		line, empty = line+unit, false
		if strings.HasPrefix(line, commandIndent+unit) && len(lines) > 0 && len(indent) > len(commandIndent) {
			lines = append(lines, strings.TrimRight(line, " ")) // what follows returns to its column
			line, empty = indent, true
		}
	}
	if !empty {
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}

// columns is the room that text takes in a terminal.
func columns(text string) (n int) {
	for _, c := range redact.Printable(text) {
		switch kind := width.LookupRune(c).Kind(); {
		case unicode.In(c, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// Clip shortens a line to one less than the style's width, for text that has to be erased again.
func (s Style) Clip(line string) string {
	if s.Width < 5 || columns(line) < s.Width {
		return line
	}
	runes := []rune(redact.Printable(line))
	runes = runes[:min(len(runes), s.Width)]
	for columns(string(runes))+len("...") >= s.Width {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + "..."
}

// unbreakable splits text into words and whole commands, each with the spaces after it.
func unbreakable(text string, commands []string) (units []string) {
	for text != "" {
		whole := 0
		for _, command := range append([]string{"mcp-doctor "}, commands...) { // our name stays with its subcommand
			if strings.HasPrefix(text, command) {
				whole = max(whole, len(command))
			}
		}
		_, rest, _ := strings.Cut(text[whole:], " ")
		rest = strings.TrimLeft(rest, " ")
		units, text = append(units, text[:len(text)-len(rest)]), rest
	}
	return units
}
