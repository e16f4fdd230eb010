package complaint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	quoted pattern = `'([^'\n]+)'|"([^"\n]+)"|\x60([^\x60'\n]+)[\x60']|‘([^’\n]+)’`
	// quotedAfterErrno is where Node and Python put a path, even one that is a bare word.
	quotedAfterErrno pattern = `\bE[A-Z]{3,}: [^,']+, \w+ '([^']+)'|\[(?:Errno|WinError) \d+\] [^:]+: '([^']+)'|\b(?:open|stat|lstat|mkdir|chdir|read) ((?:[A-Z]:)?[^:\n]+): (?:no such|permission|read-only|is a|not a|The system|Access is)|` +
		`(?:@ \w+|directory|denied) - (.+) \(Errno::|: ([^\s:]+): (?:No such file|Permission denied|Is a directory|Not a directory|Read-only)`
	// barePath lets a folder's name hold a space, as long as a separator follows.
	barePath pattern = `(?:^|[\s=(\[])((?:[A-Za-z]:|~|\.{1,2}|[\w.-]+)?[/\\][^\s:'"(),\]]+(?: [A-Z(][^\s/\\:]*[/\\][^\s:'",]*)*)`
	fileName pattern = `(?:^|[\s'"\x60(])((?:[\w.-]*\w)?\.(?:json[c5l]?|mod|csproj|ya?ml|toml|env|ini|conf|cfg|db|sqlite3?|duckdb|pem|key|crt|p12|txt|md|csv|log|lock|xml|properties|pickle|session|jar|exe|sh))\b`
	// notPath is what has a slash or a dot and is no file.
	notPath pattern = `://|^\w+/\w+$|^[^/\\]* [^/\\]*$|:\d+$|^@`
	// shellPrefix is the script that a shell names before its error.
	shellPrefix pattern = `^\S+: (?:line )?\d+(?:: )`
)

// pathIn finds the file or folder that a text is about.
func pathIn(text string) string {
	text = shellPrefix.Regexp().ReplaceAllString(text, ": ")
	path := quotedAfterErrno.Group(text)
	for _, candidate := range quoted.Groups(text) {
		if path == "" && !notPath.Matches(candidate) && (strings.ContainsAny(candidate, `/\`) || fileName.Matches(candidate)) {
			path = candidate
		}
	}
	for _, candidate := range (barePath + "|" + fileName).Groups(webAddress.Remove(text)) {
		if path == "" && !notPath.Matches(candidate) {
			path = strings.TrimRight(candidate, ".;")
		}
	}
	if strings.Contains(path, `:\\`) { // Python doubles the separators of Windows
		path = strings.ReplaceAll(path, `\\`, `\`)
	}
	return path
}

const (
	// spawned is how a program says which other program it was starting.
	spawned     pattern = `(?i)(?:spawn(?:ing)?|exec(?:ute|uting)?|launch(?:ing)?|run|start process):? [\x60'"]?([\w./\\-]+)|subprocess\.\w+\(\s*\[?["']([^"' ]+)`
	processID   pattern = `(?i)\b(?:pid|process)\W{1,3}(\d+)`
	bareName    pattern = `\[Errno 2\] [^:]+: '[a-z][\w+-]*'$`
	usualFolder pattern = `^(?:data|logs?|config|cache|te?mp|out(?:put)?|docs?|static|assets|src|db|files|templates|models|notes)$`
	// rubyPlace opens Ruby's errors.
	rubyPlace pattern = `^\S+:\d+:in [\x60'][^']*': `
	rubySpawn pattern = "in [`'](?:Kernel#|Process\\.)?(?:spawn|exec|system|`)'"
)

func (s *statement) withPath(c Complaint, l line) Complaint {
	source := strings.Join(s.source, "\n")
	c.Subject = cmp.Or(c.Subject, pathIn(rubyPlace.Remove(l.text)))
	for _, message := range s.messages {
		for _, other := range message {
			if !opensOnly.Matches(other.text) && !listItem.Matches(other.text) {
				c.Subject = cmp.Or(c.Subject, pathIn(rubyPlace.Remove(other.text)))
			}
		}
	}
	c.Process, _ = strconv.Atoi(processID.Group(s.text()))
	if c.Kind == NoFile {
		inSubprocess := len(s.frames) > 0 && strings.HasSuffix(s.frames[0], "subprocess.py") && !strings.Contains(source, "cwd=")
		switch program := spawned.Group(s.text()); {
		case inSubprocess || rubySpawn.Matches(l.text):
			c.Kind, c.Subject = NoProgram, cmp.Or(c.Subject, spawned.Group(source))
		case len(s.frames) == 0 && bareName.Matches(l.text) && !usualFolder.Matches(c.Subject):
			c.Kind = NoProgram // a tool's error has lost the trace that would tell
		case c.Subject == "" && program != "" && len(contentWords(program)) > 0:
			c.Kind, c.Subject = NoProgram, program
		}
	}
	if c.Subject == "" && !c.Is(OtherABI, OtherMachine) {
		for _, code := range slices.Backward(s.source) {
			if literal := quoted.Group(code); c.Subject == "" && literal != "" && pathIn(code) == literal && !strings.Contains(literal, "{") {
				c.Subject = literal
			}
		}
	}
	return c
}
