package complaint

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/redact"
)

// level is how grave a line says that it is.
type level int

const (
	unmarked level = iota
	informs
	warns
	fails
)

// line is one line of text without its decoration.
type line struct {
	// printed keeps the logger's prefix, and text does not.
	printed, text string
	level         level
	indented      bool
	// logged means that a logger began a new record here.
	logged bool
	npm    bool
}

// A long line is quoted up to maxLine, and read at its two ends, where its error and the innermost cause stand.
const (
	maxLine  = 2000
	lineHead = 350
	lineTail = 150
)

func ends(text string) string {
	if len(text) <= lineHead+lineTail {
		return text
	}
	_, tail, _ := strings.Cut(text[len(text)-lineTail:], " ") // half a secret would not be masked
	return clip.Words(text, lineHead) + " " + tail
}

const (
	// boxSide is the left or right side of a box, and the margin of Python's exception groups.
	boxSide pattern = `^\s*[│║┃|](?: |$)|\s*[│║┃]\s*$|^\s+\+ `
	// boxTitle is the top of a box with a word in it.
	boxTitle pattern = `^\s*[╭┌╔][─═]+ (.+?) [─═]+[╮┐╗]$`
	// causeArrow leads to a cause in uv and other Rust programs.
	causeArrow pattern = `^\s*[├╰]─▶ `
	npmPrefix  pattern = `^npm (error|ERR!|warn|WARN|notice|info|verbose|http)(?: |$)`

	timestamp pattern = `^\[?(?:(?:\d{2,4}[-/.]\d\d?[-/.]\d{2,4}|[A-Z][a-z]{2} +\d\d?,?(?: \d{4})?)[T ,]+)?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M|Z| ?[+-]\d\d:?\d\d| UTC)?\]?`
	// tag is a logger's name or level in brackets. Python's errno, Node's errors and our own masks are not tags.
	tag       pattern = `^\[([^\[\]]{1,60})\]:?`
	notTag    pattern = `^(?:Errno |WinError |SSL|cause$|errors$|masked|\w*Error(?::| \[))`
	levelWord pattern = `^(?:(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|ERRO|ERR|FATAL|FATA|CRITICAL|SEVERE|DBG|INF|WRN|FTL)(?:$|[\s:|\[])|((?i:trace|debug|dbug|info|warn|warning|fail|crit)):)`
	// loggerName is what stands between the time and the level, or between the level and the message.
	loggerName pattern = `^(?:[\w.:-]+ +[-|] |\d+ --- |[\w.$]+ +: |(?:root|__main__|[a-z_]+(?:[._-][a-z_]+)+):(?:[A-Z]|\b))`
	logfmtPair pattern = `(?:^| )(\w+)=("(?:[^"\\]|\\.)*"|\S*)`
)

func levelOf(word string) level {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "trace", "debug", "dbug", "dbg", "info", "inf", "notice", "verbose", "http", "log", "10", "20", "30":
		return informs
	case "warn", "warning", "wrn", "40":
		return warns
	case "error", "erro", "err", "err!", "fatal", "fata", "ftl", "critical", "crit", "severe", "fail", "panic", "50", "60":
		return fails
	}
	return unmarked
}

// undecorated splits texts into lines, and takes from each what is not its message.
func undecorated(texts []string) []line {
	var lines []line
	for _, text := range texts {
		for printed := range strings.Lines(text) {
			printed = strings.TrimRight(printed, " \t\r\n")
			if record := structured(printed); record != nil {
				lines = append(lines, record...)
			} else if printed != "" {
				lines = append(lines, plainLine(printed))
			}
		}
	}
	return lines
}

func plainLine(printed string) line {
	printed = redact.Printable(clip.Words(printed, maxLine))
	if title := boxTitle.Group(printed); title != "" {
		printed = title + ":"
	}
	if strings.ContainsAny(printed, "│║┃|+▶") {
		printed = causeArrow.Regexp().ReplaceAllString(boxSide.Remove(printed), "  cause: ")
	}
	l := line{printed: strings.TrimSpace(printed)}
	if word := npmPrefix.Group(printed); word != "" {
		l.npm, l.level = true, levelOf(word)
		printed = npmPrefix.Remove(printed)
	}
	l.text = ends(strings.TrimSpace(printed))
	l.indented = strings.HasPrefix(printed, " ") || strings.HasPrefix(printed, "\t")
	if !l.npm {
		l.dropPrefix()
	}
	return l
}

// dropPrefix takes off a logger's time, level and names, in whatever order they stand.
func (l *line) dropPrefix() {
	for rest := l.text; ; rest = strings.TrimLeft(rest, " \t-|:") {
		if strings.HasPrefix(rest, "❌") || strings.HasPrefix(rest, "✖") || strings.HasPrefix(rest, "×") {
			l.level, l.indented = fails, false
		} else if strings.HasPrefix(rest, "⚠") && l.level == unmarked {
			l.level = warns
		}
		rest = strings.TrimLeftFunc(rest, isPicture)
		l.text = rest
		word, name := levelWord.Group(rest), tag.Group(rest)
		switch {
		case timestamp.Matches(rest):
			rest = timestamp.Remove(rest)
		case name != "" && !notTag.Matches(name):
			l.level = max(l.level, levelOf(name))
			rest = tag.Remove(rest)
		case word != "" && (!l.indented || word == strings.ToUpper(word)):
			l.level = max(l.level, levelOf(word))
			rest = rest[len(word):]
		case l.logged && strings.Contains(rest, " ") && loggerName.Matches(rest) && !thrown.Matches(rest):
			rest = rest[strings.LastIndexAny(loggerName.Regexp().FindString(rest), " :")+1:]
		default:
			return
		}
		l.logged, l.indented = true, false
	}
}

func isPicture(r rune) bool {
	return r == ' ' || r == '×' || r == '\ufe0f' || unicode.Is(unicode.So, r) && (r < '─' || r > '╿')
}

// record is a line of a JSON or logfmt logger, or a JSON-RPC error.
type record struct {
	Level, Severity, Levelname json.RawMessage
	Msg, Message, Event        json.RawMessage
	Err, Error, Exception      json.RawMessage
	Cause, Stack, Detail, Data json.RawMessage
	Fields, Reason             json.RawMessage
}

// structured reads a record as its message followed by its error. It is nil for any other line.
func structured(printed string) []line {
	var r record
	switch {
	case strings.HasPrefix(printed, `{"`):
		if json.Unmarshal([]byte(printed), &r) != nil {
			return nil
		}
	case strings.Contains(printed, "level=") && strings.Contains(printed, "msg="):
		fields := map[string]string{}
		for _, pair := range logfmtPair.Regexp().FindAllStringSubmatch(printed, 40) {
			fields[pair[1]] = pair[2]
			if unquoted, err := strconv.Unquote(pair[2]); err == nil {
				fields[pair[1]] = unquoted
			}
		}
		encoded, _ := json.Marshal(fields)
		if json.Unmarshal(encoded, &r) != nil {
			return nil
		}
	default:
		return nil
	}
	var lines []line
	for text := range strings.Lines(r.text()) {
		l := plainLine(strings.TrimRight(text, "\r\n"))
		l.indented, l.logged = len(lines) > 0, len(lines) == 0
		lines = append(lines, l)
	}
	if len(lines) == 0 {
		return []line{{printed: redact.Printable(printed), level: informs, logged: true}}
	}
	for _, field := range []json.RawMessage{r.Level, r.Severity, r.Levelname} {
		lines[0].level = max(lines[0].level, levelOf(strings.Trim(string(field), `"`)))
	}
	if lines[0].level == unmarked && (r.Err != nil || r.Error != nil) {
		lines[0].level = fails
	}
	return lines
}

func (r record) text() string {
	var joined string
	for _, field := range []json.RawMessage{r.Msg, r.Message, r.Event, r.Fields, r.Err, r.Error, r.Exception, r.Cause, r.Reason, r.Detail, r.Data, r.Stack} {
		var part string
		var inner record
		if json.Unmarshal(field, &part) != nil && json.Unmarshal(field, &inner) == nil {
			part = inner.text()
		}
		switch {
		case strings.Contains(joined, part):
		case joined == "":
			joined = part
		case strings.Contains(joined+part, "\n"):
			joined += "\n" + part
		default:
			joined += ": " + part
		}
	}
	return joined
}
