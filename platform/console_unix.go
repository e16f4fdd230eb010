//go:build unix

package platform

import (
	"os"
	"strings"

	"golang.org/x/term"

	"mcp-doctor/internal/environ"
)

// PrepareConsole says whether colour, and symbols such as the check mark, suit an output. It honours NO_COLOR.
func PrepareConsole(file *os.File) (colour, unicode bool) {
	env := environ.Env{Vars: os.Environ()}
	return term.IsTerminal(int(file.Fd())) && wantsColour(env), localeHasSymbols(env)
}

// DecodeConsole turns what a program wrote into valid UTF-8. Only Windows has other encodings to try.
func DecodeConsole(raw []byte) string { return strings.ToValidUTF8(string(raw), "\uFFFD") }
