package document

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// encoding is what it takes to turn the text back into the file's bytes.
type encoding struct {
	wide, bigEndian bool // UTF-16
	marks           int  // tools that add a BOM blindly leave more than one
}

func decode(data []byte) (string, encoding, error) {
	enc := sniff(data)
	text, intact := "", true
	if enc.wide {
		text, intact = enc.narrow(data)
	} else {
		text = string(data)
	}
	for strings.HasPrefix(text, byteOrderMark) {
		text = text[len(byteOrderMark):]
		enc.marks++
	}
	switch {
	case looksBinary(text), !intact && enc.marks == 0:
		return "", enc, ErrBinary
	case !intact:
		return "", enc, syntaxError(text, len(text), "the file is saved as UTF-16, and is damaged or cut short here")
	}
	return text, enc, nil
}

// sniff relies on a config starting with an ASCII character, which in UTF-16
// has a zero byte on one side.
func sniff(data []byte) encoding {
	ascii := func(b byte) bool { return b >= ' ' && b < 0x7f || b == '\t' || isBreak(b) }
	switch {
	case len(data) < 2:
		return encoding{}
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), ascii(data[0]) && data[1] == 0:
		return encoding{wide: true}
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && ascii(data[1]):
		return encoding{wide: true, bigEndian: true}
	}
	return encoding{}
}

func looksBinary(text string) bool {
	head, controls := text[:min(len(text), 1024)], 0
	for i := range len(head) {
		if c := head[i]; c < ' ' && c != '\t' && !isBreak(c) {
			controls++
		}
	}
	return controls > 2 && controls*16 > len(head) || strings.IndexByte(text, 0) >= 0
}

// narrow decodes UTF-16 up to the first unit that could not be written back.
func (e encoding) narrow(data []byte) (text string, intact bool) {
	unit := binary.LittleEndian.Uint16
	if e.bigEndian {
		unit = binary.BigEndian.Uint16
	}
	var out strings.Builder
	out.Grow(len(data) / 2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(unit(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(unit(data[2:]))); r == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		out.WriteRune(r)
	}
	return out.String(), len(data) == 0
}

func (e encoding) encode(text string) []byte {
	text = strings.Repeat(byteOrderMark, e.marks) + text
	if !e.wide {
		return []byte(text)
	}
	put := binary.LittleEndian.AppendUint16
	if e.bigEndian {
		put = binary.BigEndian.AppendUint16
	}
	out := make([]byte, 0, 2*len(text))
	var units [2]uint16
	for _, r := range text {
		for _, u := range utf16.AppendRune(units[:0], r) {
			out = put(out, u)
		}
	}
	return out
}

func (e encoding) flaws(text string) []Flaw {
	var flaws []Flaw
	if e.wide {
		flaws = append(flaws, Flaw{Kind: UTF16, Repairable: true})
	} else if e.marks > 0 {
		flaws = append(flaws, Flaw{Kind: BOM, Repairable: true})
	}
	if utf8.ValidString(text) {
		return flaws
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			// The bytes do not say which code page wrote them, so there is no sure repair.
			return append(flaws, Flaw{Kind: LegacyEncoding, offset: i})
		}
	}
	return flaws
}

// asUTF8 puts U+FFFD for each invalid byte, as strict readers do.
func asUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
