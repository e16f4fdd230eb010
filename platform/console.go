package platform

import (
	"cmp"
	"encoding/binary"
	"strings"

	"mcp-doctor/internal/charset"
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

// isStoreRedirect reads the data of an app execution alias. Python that was installed from the Store has an
// alias of the same name in the same folder, so only the target tells the placeholder from it.
func isStoreRedirect(reparse []byte) bool {
	const appExecLink = 0x8000001b
	if len(reparse) < 12 || binary.LittleEndian.Uint32(reparse) != appExecLink {
		return false
	}
	text := charset.Decode(append([]byte{0xff, 0xfe}, reparse[12:]...)) // the format is UTF-16, with no mark
	return strings.Contains(strings.ToLower(text), `\appinstallerpythonredirector.exe`)
}
