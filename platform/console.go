package platform

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mcp-doctor/internal/environ"
)

func wantsColour(env environ.Env) bool { return env.Get("NO_COLOR") == "" && env.Get("TERM") != "dumb" }

// localeHasSymbols takes UTF-8 for granted unless the locale or the terminal says otherwise.
func localeHasSymbols(env environ.Env) bool {
	if env.Get("TERM") == "linux" { // the kernel's own console has a small font
		return false
	}
	locale := strings.ToLower(cmp.Or(env.Get("LC_ALL"), env.Get("LC_CTYPE"), env.Get("LANG")))
	return locale == "" || strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}

// decodeWindows reads what Windows programs write to a pipe: UTF-8, UTF-16 (wsl.exe), the OEM code page (cmd.exe)
// or the ANSI one (Python). Several programs share one stderr, so each line is judged alone.
func decodeWindows(raw []byte, oem, ansi func([]byte) string) string {
	if text, ok := decodeUTF16(raw); ok {
		return text
	}
	var out strings.Builder
	for line := range bytes.Lines(raw) {
		if utf8.Valid(line) {
			out.Write(line)
			continue
		}
		text := oem(line)
		if other := ansi(line); oddness(other) < oddness(text) {
			text = other
		}
		out.WriteString(text)
	}
	return out.String()
}

// oddness counts the signs of a wrong code page: symbols in place of letters, and capitals or another script in a word.
func oddness(text string) (count int) {
	previous := ' '
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
		case !unicode.IsLetter(r):
			count += 2
		case unicode.IsUpper(r) && unicode.IsLower(previous), unicode.Is(unicode.Latin, previous) && !unicode.Is(unicode.Latin, r):
			count++
		}
		previous = r
	}
	return count
}

// decodeUTF16 knows little-endian text by its mark, or by the zero bytes that spaces and line ends leave.
func decodeUTF16(raw []byte) (text string, ok bool) {
	raw, marked := bytes.CutPrefix(raw, []byte{0xff, 0xfe})
	if len(raw) > 0 && raw[0] == 0 && !marked {
		raw = raw[1:] // the other half of the line feed at which the text was split
	}
	units := make([]uint16, (len(raw)+1)/2)
	padded := append(bytes.Clone(raw), 0)
	narrow := 0
	for i := range units {
		if units[i] = binary.LittleEndian.Uint16(padded[2*i:]); units[i] != 0 && units[i] < 0x100 && 2*i+1 < len(raw) {
			narrow++
		}
	}
	if !marked && (narrow < 2 || narrow < len(units)/10) {
		return "", false
	}
	return string(utf16.Decode(units)), true
}

// isStoreRedirect reads the data of an app execution alias. Python that was installed from the Store has an
// alias of the same name in the same folder, so only the target tells the placeholder from it.
func isStoreRedirect(reparse []byte) bool {
	const appExecLink = 0x8000001b
	if len(reparse) < 12 || binary.LittleEndian.Uint32(reparse) != appExecLink {
		return false
	}
	text, _ := decodeUTF16(reparse[12:])
	return strings.Contains(strings.ToLower(text), `\appinstallerpythonredirector.exe`)
}
