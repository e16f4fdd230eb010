package platform

import (
	"encoding/binary"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unsafe"

	"mcp-doctor/internal/evidence"

	"mcp-doctor/internal/environ"
)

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
	wantSame(t, parseLsof(strings.ReplaceAll(output, " ", "\n")), []socket{
		{pid: 41, port: 8080, listening: true}, {pid: 41, port: 50000, peer: netip.MustParseAddrPort("[::1]:443")}, {pid: 42, port: 9, listening: true}})
}

func TestPeersAreOnlyThoseThatTheTreeWaitsFor(t *testing.T) {
	to := func(port int, peer string) socket { return socket{port: port, peer: netip.MustParseAddrPort(peer)} }
	var activity evidence.Activity
	describeSockets([]socket{to(8080, "192.0.2.1:50000"), {port: 8080, listening: true}, to(50001, "127.0.0.1:50002"), to(50002, "127.0.0.1:50001"),
		to(50003, "[::ffff:192.0.2.7]:5432"), to(50004, "192.0.2.7:5432")}, &activity)
	wantSame(t, activity.Peers, []string{"192.0.2.7:5432"})
}

func wide(text string) []byte {
	return must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))))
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
