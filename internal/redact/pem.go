package redact

import "strings"

const (
	pemLabel = "pem"
	// minPEMRun tells a block's body from prose that mentions its first line.
	minPEMRun = 16
	// maxPEMGap is the most text between two runs of one body: headers, or a
	// log's line prefix.
	maxPEMGap = 200
)

// armour finds the body after a BEGIN line, or the last line of one before an
// END line. The last dash before the word is at i.
func (f *finder) armour(i int) {
	s := f.text
	if !strings.HasSuffix(s[:i], "----") {
		return
	}
	switch {
	case strings.HasPrefix(s[i:], "-BEGIN "):
		title := skip(s, i+1, func(c byte) bool { return isAlnum(c) || c == ' ' })
		if strings.HasPrefix(s[title:], "-----") {
			f.pemBody(title + len("-----"))
		}
	case strings.HasPrefix(s[i:], "-END "):
		end := skipBack(s, i-len("----"), isSpace)
		start := skipBack(s, end, isBase64Byte)
		if (start == 0 || isBreak(s[start-1])) && (end-start)%4 == 0 {
			f.add(start, end, mask{label: pemLabel}, rankFormat)
		}
	}
}

func (f *finder) pemBody(at int) {
	s := f.text
	var short span // the latest short run, which may be the body's last line
	found := false
	for last := at; at < len(s) && at-last < maxPEMGap; {
		if strings.HasPrefix(s[at:], "-----") {
			if found {
				f.add(short.start, short.end, mask{label: pemLabel}, rankFormat)
			}
			break
		}
		if s[at] == '\\' && !isSlash(byteAt(s, at+1)) {
			at += 2
			continue
		}
		end := skip(s, at, isBase64Byte)
		switch run := s[at:end]; {
		case len(run) >= minPEMRun && (len(run) >= 40 || looksRandom(run) && !isPath(run)):
			f.add(at, end, mask{label: pemLabel}, rankFormat)
			found, last, short = true, end, span{}
		case short.end == 0 && run != "" && (atLineEnd(s, end) || strings.HasPrefix(s[end:], " -----")):
			short = span{start: at, end: end}
		}
		at = max(end, at+1)
	}
	f.armourEnd = at
}

// pemLines finds lines of a PEM body that arrive without their BEGIN line.
func (f *finder) pemLines() {
	at, inBody := 0, false
	for line := range strings.Lines(f.text) {
		start := skip(line, 0, isBlank)
		run := line[start:skip(line, start, isBase64Byte)]
		if atLineEnd(line, start+len(run)) && run != "" {
			full := (len(run) == 64 || len(run) == 70 || len(run) == 76) && some(run, isUpper) && some(run, isLower) && looksRandom(run) && !isPath(run)
			padded := len(run)%4 == 0 && len(run) >= minPEMRun && len(run) < 76 && strings.HasSuffix(run, "=") && looksRandom(run)
			if full || padded || inBody && (len(run)%4 == 0 || strings.HasSuffix(run, "=")) {
				f.add(at+start, at+start+len(run), mask{label: pemLabel}, rankFormat)
			}
			inBody = full
		} else {
			inBody = false
		}
		at += len(line)
	}
}
