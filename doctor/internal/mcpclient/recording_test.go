package mcpclient

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
	"mcp-doctor/platform"
	"mcp-doctor/proxy"
)

// The test binary doubles as the proxy and as a server whose arguments say how it spoils each reply.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 2 && os.Args[1] == "serve":
		serve(os.Args[2], os.Args[3])
	case len(os.Args) > 2 && os.Args[1] == "proxy":
		launch := evidence.Launch{Transport: evidence.Stdio, Argv: os.Args[3:], Env: os.Environ()}
		os.Exit(proxy.Run(proxy.Options{Launch: launch, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, LogDir: os.Args[2], Quiet: true,
			MaxBody: recording.DefaultMaxBody, MaxLog: recording.DefaultMaxLog, Secrets: redact.New(), Hooks: proxy.Hooks{
				Describe: func() recording.Header { return recording.Header{Launch: launch} },
				Runtime:  func() evidence.Runtime { return evidence.Runtime{} },
				Failure:  func([]string) evidence.Facts { return evidence.Facts{} }}}).Code)
	default:
		platform.AdoptOrphans()
		os.Exit(m.Run())
	}
}

// habits turn the right reply into what is written.
var habits = map[string]func(reply string) string{
	"plain":    func(r string) string { return r + "\n" },
	"crlf":     func(r string) string { return r + "\r\n" },
	"batch":    func(r string) string { return "[" + r + "]\n" },
	"banner":   func(r string) string { return "starting\n" + r + "\n" },
	"log line": func(r string) string { return `{"level":"info","id":1}` + "\n" + r + "\n" },
	"large": func(r string) string {
		return strings.Replace(r, `"result":{`, `"result":{"pad":"`+strings.Repeat("x ", 9000)+`",`, 1) + "\n"
	},
	"not utf-8": func(r string) string { return strings.Replace(r, "notes", "caf\xe9", 1) + "\n" },
	"fused":     func(r string) string { return "working..." + r + "\n" },
	"trailed":   func(r string) string { return r + " done\n" },
	"bom":       func(r string) string { return "\ufeff" + r + "\n" },
	"pretty":    func(r string) string { return strings.Replace(r, `"result"`, "\n  \"result\"", 1)[:len(r)+2] + "\n}\n" },
	"framed":    func(r string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(r), r) },
	"unended":   func(r string) string { return r },
	"capitals": func(r string) string {
		return strings.NewReplacer("jsonrpc", "Jsonrpc", `"id"`, `"ID"`, "result", "Result").Replace(r) + "\n"
	},
	"wrong id":   func(r string) string { return strings.Replace(r, `"id":`, `"id":9`, 1) + "\n" },
	"no version": func(r string) string { return strings.Replace(r, `"jsonrpc":"2.0",`, "", 1) + "\n" },
	"hollow":     func(r string) string { return r[:strings.Index(r, `"result"`)] + `"result":{}}` + "\n" },
	"refuses": func(r string) string {
		return r[:strings.Index(r, `"result"`)] + `"error":{"code":-1,"message":"no"}}` + "\n"
	},
	"bad tool": func(r string) string { return strings.Replace(r, `"type":"object"`, `"type":7`, 1) + "\n" },
	"crashes": func(string) string {
		fmt.Fprintln(os.Stderr, "TypeError: x is not a function")
		os.Exit(3)
		return ""
	},
}

func serve(onHello, onList string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch request := wire.Parse(0, wire.Client, lines.Bytes())[0]; request.Method {
		case transcript.Initialize:
			fmt.Print(habits[onHello](`{"jsonrpc":"2.0","id":` + string(request.ID) +
				`,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"}}}`))
		case transcript.ListTools:
			fmt.Print(habits[onList](`{"jsonrpc":"2.0","id":` + string(request.ID) + `,"result":{"tools":[{"name":"add","title":"notes","inputSchema":{"type":"object"}}]}}`))
		}
	}
}

func verdict(trace evidence.Trace) string {
	c := &evidence.Case{OS: runtime.GOOS, Trace: trace, Launch: evidence.Launch{Transport: evidence.Stdio, Argv: []string{"notes"}}}
	c.Server.Argv = c.Launch.Argv
	diagnosis := causes.Classify(c)
	text := fmt.Sprint(diagnosis.Status, " ", diagnosis.Stage, " ", trace.Tools.Count)
	for _, f := range diagnosis.Findings {
		text += " " + string(f.Code)
	}
	return text
}

func TestALiveRunAndItsRecordingGetTheSameVerdict(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	names, random := slices.Sorted(maps.Keys(habits)), rand.New(rand.NewPCG(12, 1))
	harmless := []string{"plain", "crlf", "batch", "banner", "log line", "large", "not utf-8"}
	for _, name := range names {
		for _, pair := range [][2]string{{name, names[random.IntN(len(names))]}, {harmless[random.IntN(len(harmless))], name}} {
			t.Run(pair[0]+", "+pair[1], func(t *testing.T) {
				t.Parallel()
				waits := SDKWaits(func(wait time.Duration) time.Duration { return 10 * wait })
				waits.Newline = 100 * time.Millisecond
				client := Client{Script: Script{Offers: "2025-11-25", Timeout: time.Minute}, Waits: waits, Slots: make(chan struct{}, 1),
					Watch: func(evidence.Trace) evidence.Ending { return "" }}
				logs := t.TempDir()
				live := client.Converse(context.Background(), evidence.Launch{Transport: evidence.Stdio, Env: []string{"GORACE=atexit_sleep_ms=0"},
					Argv: []string{self, "proxy", logs, self, "serve", pair[0], pair[1]}})

				file, err := os.Open(proxy.Recordings(logs)[0])
				if err != nil {
					t.Fatal(err)
				}
				defer file.Close()
				recorded, err := recording.Read(file, func(recording.Header) time.Duration { return 0 })
				if err != nil {
					t.Fatal(err)
				}
				works := slices.Contains(harmless, pair[0]) && slices.Contains(harmless, pair[1])
				if verdict(live) != verdict(recorded.Trace) || works && strings.HasPrefix(verdict(live), "failed") {
					t.Errorf("live: %s\nrecorded: %s", verdict(live), verdict(recorded.Trace))
				}
			})
		}
	}
}
