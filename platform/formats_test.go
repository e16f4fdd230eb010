package platform

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/charmap"

	"mcp-doctor/internal/environ"
)

// sparse lays out a file from pieces at their offsets.
func sparse(pieces map[int]string) []byte {
	file := make([]byte, 2048)
	for offset, piece := range pieces {
		copy(file[offset:], piece)
	}
	return file
}

func TestBinaryTarget(t *testing.T) {
	const intel, apple = "\x01\x00\x00\x07", "\x01\x00\x00\x0c"
	for _, c := range []struct {
		want   string
		pieces map[int]string
	}{
		{"linux/amd64", map[int]string{0: "\x7fELF\x02\x01", 18: "\x3e"}},
		{"linux/arm64", map[int]string{0: "\x7fELF\x02\x01\x01\x03", 18: "\xb7"}},
		{"linux/s390x", map[int]string{0: "\x7fELF\x02\x02", 19: "\x16"}},
		{"freebsd/", map[int]string{0: "\x7fELF\x02\x01\x01\x09", 18: "\xff"}},
		{"darwin/amd64", map[int]string{0: "\xcf\xfa\xed\xfe\x07\x00\x00\x01"}},
		{"darwin/arm64", map[int]string{0: "\xca\xfe\xba\xbe\x00\x00\x00\x02", 8: intel, 28: apple}},
		{"darwin/arm64", map[int]string{0: "\xca\xfe\xba\xbf\x00\x00\x00\x02", 8: intel, 40: apple}},
		{"darwin/amd64", map[int]string{0: "\xca\xfe\xba\xbe\x00\x00\x00\x02", 8: intel, 28: "\x00\x00\x00\x07"}},
		{"windows/arm64", map[int]string{0: "MZ", 0x3c: "\x00\x05", 0x500: "PE\x00\x00\x64\xaa"}},
		{"/", map[int]string{0: "\xca\xfe\xba\xbe\x00\x00\x00\x41"}}, // Java
		{"/", map[int]string{0: "MZ", 0x3c: "\xff\xff\xff\xff"}},
		{"/", map[int]string{0: "#!/bin/sh\n"}},
	} {
		file := sparse(c.pieces)
		system, arch := binaryTarget(bytes.NewReader(file), "arm64")
		wantSame(t, system+"/"+arch, c.want)
		system, _ = binaryTarget(bytes.NewReader(file[:7]), "arm64")
		wantSame(t, system, "")
	}
}

func TestProcArgsNeverShowVariables(t *testing.T) {
	for _, c := range []struct {
		count       uint32
		words, want string
	}{
		{3, "node|a b.js|K=v|KEY=hidden|", "node|a b.js|K=v"},
		{3, "node||last|KEY=hidden|", "node|last"},
		{3, "npm exec x|||||KEY=hidden|", "npm exec x"},
		{3, "npm exec a-title-that-fills-the-space|KEY=hidden|B=2|", "npm exec a-title-that-fills-the-space"},
		{2, "alias|--port=1|KEY=hidden|", "alias|--port=1"},
		{1 << 31, "node|cut sho", "node|cut sho"},
		{0, "KEY=hidden|", ""},
	} {
		raw := binary.LittleEndian.AppendUint32(nil, c.count)
		program, args := parseProcArgs(append(raw, strings.ReplaceAll("/opt/node|||"+c.words, "|", "\x00")...))
		wantSame(t, program, "/opt/node")
		wantSame(t, strings.Join(args, "|"), c.want)
	}
	_, args := parseProcArgs(nil)
	wantSame(t, args, nil)
}

func TestTaskInfo(t *testing.T) {
	info := taskInfo{user: 24e6, system: 12e6}
	wantSame(t, [2]uintptr{unsafe.Sizeof(info), unsafe.Offsetof(info.user)}, [2]uintptr{96, 16})
	wantSame(t, info.cpu(24e6), 1500*time.Millisecond)
}

func TestParseLsof(t *testing.T) {
	output := "p41 f5 n*:8080 TST=LISTEN TQR=0 f6 n[::1]:50000->[::1]:443 TST=ESTABLISHED p42 f3 n*:* TST=CLOSED f4 n[::1]:9 TST=LISTEN "
	wantSame(t, parseLsof(strings.ReplaceAll(output, " ", "\n")), []socket{{41, 8080, true}, {41, 50000, false}, {42, 9, true}})
}

func wide(text string) []byte {
	return must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))))
}

func TestDecodeWindowsPicksTheCodePage(t *testing.T) {
	decoder := func(page *charmap.Charmap) func([]byte) string {
		return func(raw []byte) string { return string(must(page.NewDecoder().Bytes(raw))) }
	}
	for _, c := range []struct {
		text      string
		oem, ansi *charmap.Charmap
	}{
		{"un programme exécutable ou un fichier de commandes.\r\n", charmap.CodePage850, charmap.Windows1252},
		{"Das System kann die Datei nicht öffnen: ungültig\r\n", charmap.CodePage850, charmap.Windows1252},
		{"'npx' não é reconhecido\r\n", charmap.CodePage850, charmap.Windows1252},
		{"C:\\Users\\José\\x.py\r\n", charmap.CodePage437, charmap.Windows1252},
		{"\"npx\" не является внутренней или внешней командой\r\n", charmap.CodePage866, charmap.Windows1251},
	} {
		mixed := must(c.oem.NewEncoder().String(c.text)) + must(c.ansi.NewEncoder().String(c.text)) + c.text
		wantSame(t, decodeWindows([]byte(mixed), decoder(c.oem), decoder(c.ansi)), strings.Repeat(c.text, 3))
	}
}

func TestDecodeWindowsReadsUTF16(t *testing.T) {
	for _, text := range []string{"There is no distribution with that name.\r\n", "Нет такого дистрибутива.\r\n"} {
		raw := wide(text)
		for _, form := range [][]byte{raw, wide("\ufeff" + text), append([]byte{0}, raw[:len(raw)-1]...)} {
			wantSame(t, decodeWindows(form, nil, nil), text)
		}
	}
	wantSame(t, decodeWindows([]byte("one stray\x00 zero"), nil, nil), "one stray\x00 zero")
}

func TestDecodeConsoleGivesUTF8(t *testing.T) {
	for _, text := range []string{"", "déjà ✓\r\n日本"} {
		wantSame(t, DecodeConsole([]byte(text)), text)
	}
	if got := DecodeConsole([]byte("ex\x82cutable")); !utf8.ValidString(got) || !strings.HasSuffix(got, "cutable") {
		t.Errorf("got %q", got)
	}
}

func TestStoreRedirectDiffersFromStorePython(t *testing.T) {
	alias := func(tag uint32, target string) []byte {
		header := must(binary.Append(nil, binary.LittleEndian, []uint32{tag, 0, 3}))
		return append(header, wide("Package\x00Package!App\x00C:\\Program Files\\WindowsApps\\Package\\"+target+"\x000\x00")...)
	}
	wantSame(t, isStoreRedirect(alias(0x8000001b, "AppInstallerPythonRedirector.exe")), true)
	wantSame(t, isStoreRedirect(alias(0x8000001b, "python3.12.exe")), false)
	wantSame(t, isStoreRedirect(alias(0xa000000c, "AppInstallerPythonRedirector.exe")), false)
	wantSame(t, isStoreRedirect(nil), false)
}

func TestColourAndSymbolsFollowTheVariables(t *testing.T) {
	for vars, want := range map[string][2]bool{
		"":                            {true, true},
		"LANG=de_DE.utf8 NO_COLOR=1":  {false, true},
		"LANG=en_US.UTF-8 LC_ALL=C":   {true, false},
		"LANG=fr_FR.ISO-8859-1":       {true, false},
		"LC_CTYPE=UTF-8 TERM=dumb":    {false, true},
		"LANG=en_US.UTF-8 TERM=linux": {true, false},
	} {
		env := environ.Env{Vars: strings.Fields(vars)}
		if got := [2]bool{wantsColour(env), localeHasSymbols(env)}; got != want {
			t.Errorf("%q: colour and symbols are %v, want %v", vars, got, want)
		}
	}
	file := must(os.Create(filepath.Join(t.TempDir(), "out")))
	defer file.Close()
	colour, _ := PrepareConsole(file)
	wantSame(t, colour, false)
}
