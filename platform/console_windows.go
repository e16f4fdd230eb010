package platform

import (
	"os"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"

	"mcp-doctor/internal/environ"
)

// The first two stand for whichever code pages this machine has.
const (
	ansiCodePage = 0
	oemCodePage  = 1
	utf8CodePage = 65001
)

// PrepareConsole turns on escape sequences, and says whether colour, and symbols such as the check mark,
// suit an output. It honours NO_COLOR.
func PrepareConsole(file *os.File) (colour, unicode bool) {
	env := environ.Env{OS: "windows", Vars: os.Environ()}
	handle := windows.Handle(file.Fd())
	var mode uint32
	if windows.GetConsoleMode(handle, &mode) != nil {
		// A shell reads a pipe in its console's code page. Git Bash, which sets TERM, reads UTF-8.
		page, err := windows.GetConsoleOutputCP()
		return false, err != nil || page == utf8CodePage || env.Has("TERM")
	}
	mode |= windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING
	escapes := windows.SetConsoleMode(handle, mode) == nil
	// The classic console's fonts have no check mark. Newer terminals announce themselves.
	modern := len(env.Only("WT_SESSION", "TERM_PROGRAM", "TERM", "ConEmuANSI", "TERMINAL_EMULATOR").Vars) > 0
	return escapes && wantsColour(env), escapes && modern
}

// DecodeConsole turns what a program wrote, in UTF-8, UTF-16 or one of this machine's code pages, into valid UTF-8.
func DecodeConsole(raw []byte) string {
	return decodeWindows(raw, decoder(oemCodePage), decoder(ansiCodePage))
}

func decoder(codePage uint32) func([]byte) string {
	return func(line []byte) string {
		units := make([]uint16, len(line))
		n, err := windows.MultiByteToWideChar(codePage, 0, &line[0], int32(len(line)), &units[0], int32(len(units)))
		if err != nil {
			return strings.ToValidUTF8(string(line), "\uFFFD")
		}
		return string(utf16.Decode(units[:n]))
	}
}
