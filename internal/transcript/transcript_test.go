package transcript

import (
	"reflect"
	"strings"
	"testing"

	"mcp-doctor/internal/evidence"
)

const greeting = `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}}`

func opened() *Transcript {
	log := New()
	log.Sent(0, []byte(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`))
	return log
}

func TestAClientRefusesARevisionNewerThanItsOwn(t *testing.T) {
	if Accepts("2025-03-26", "2025-06-18") || !Accepts("2025-06-18", "2024-11-05") || Accepts("2025-11-25", "2025-01-01") {
		t.Error("wrong")
	}
}

func TestUTF16IsRecognised(t *testing.T) {
	log := opened()
	log.Stdout(0, []byte("\xff\xfe"+strings.Join(strings.Split(greeting+"\r\n", ""), "\x00")+"\x00"))
	if trace := log.Trace(); trace.Stdout.Encoding != evidence.UTF16 || trace.End != evidence.EndGarbled {
		t.Errorf("%+v", trace)
	}
}

// A slow server answers the probe after the client has fallen back, and then refuses the fallback.
func TestALateDiscoverReplyWins(t *testing.T) {
	log := New()
	log.Sent(0, []byte(`{"jsonrpc":"2.0","id":"p","method":"server/discover"}`))
	log.Sent(0, []byte(`{"jsonrpc":"2.0","id":1,"method":"initialize"}`))
	log.Stdout(0, []byte(`{"jsonrpc":"2.0","id":"p","result":{"supportedVersions":["2026-07-28"]}}`+"\n"+
		`{"jsonrpc":"2.0","id":1,"error":{"code":0,"message":"duplicate"}}`+"\n"))
	if trace := log.Trace(); !trace.Hello.Modern || trace.Error != nil || log.Waiting() {
		t.Errorf("%+v", trace)
	}
}

func TestWhatIsCutLeavesNoPieceOfAWord(t *testing.T) {
	log := New()
	log.Stderr([]byte("first\n"))
	for range 3000 {
		log.Stderr([]byte(strings.Repeat("BEGINmiddleEND ", 70) + "\n"))
	}
	log.Stderr([]byte(strings.Repeat("BEGINmiddleEND ", 700) + "\nlast"))
	lines := log.Trace().Stderr
	kept := strings.Join(lines, "\n")
	if lines[0] != "first" || lines[len(lines)-1] != "last" || len(kept) > 256<<10 || strings.Count(kept, "BEGIN") != strings.Count(kept, "END") {
		t.Errorf("%d bytes, from %q to %q", len(kept), lines[0], lines[len(lines)-1])
	}
}

func FuzzChunkingDoesNotMatter(f *testing.F) {
	for _, seed := range []string{greeting + "\n", "hi\n\ufeff" + greeting + "\n", "{\n \"id\": 1,\n \"result\": {}\n}\n", "[" + greeting + "]\r\n{"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		if strings.Contains(output, "Content-Length") {
			t.Skip("a frame ends the conversation without a newline")
		}
		whole, pieces := opened(), opened()
		whole.Stdout(0, []byte(output))
		for rest := output; rest != ""; rest = rest[min(int(size)+1, len(rest)):] {
			pieces.Stdout(0, []byte(rest[:min(int(size)+1, len(rest))]))
		}
		if whole.UnendedReply() != pieces.UnendedReply() || !reflect.DeepEqual(whole.Trace(), pieces.Trace()) {
			t.Errorf("%+v\n%+v", whole.Trace(), pieces.Trace())
		}
	})
}
