package demo

import (
	"fmt"
	"io"
	"time"
)

// SlowTool is how long the troubled server's slow tool takes.
const SlowTool = 400 * time.Millisecond

// ServeTroubled is a server that starts well, but most of whose tools go wrong, each in its own way.
func ServeTroubled(in io.Reader, out io.Writer) {
	const text = `{"content":[{"type":"text","text":%q}]%s}`
	Serve(in, out, func(r Request) string {
		if r.Method == "tools/list" {
			tools := ""
			for _, name := range []string{"find_notes", "export_notes", "sync_notes", "share_note", "watch_notes"} {
				tools += fmt.Sprintf(`,{"name":%q,"inputSchema":{"type":"object"}}`, name)
			}
			return r.Reply(`{"tools":[` + tools[1:] + `]}`)
		} else if r.Method != "tools/call" {
			return Answer(r)
		}
		switch r.Params.Name {
		case "export_notes":
			fmt.Fprintln(out, "exporting 120 notes...")
			time.Sleep(SlowTool)
		case "sync_notes":
			return r.Reply(fmt.Sprintf(text, "the notes service is not answering", `,"isError":true`))
		case "share_note":
			return r.Refuse(-32602, "a note's id is required")
		case "watch_notes":
			return ""
		}
		return r.Reply(fmt.Sprintf(text, "done", ""))
	})
}

// Line is one message of a client, and whether it waits for a reply to it.
type Line struct {
	Text  string
	Waits bool
}

// TroubledRun is what a client sends to ServeTroubled to meet every kind of trouble.
func TroubledRun() []Line {
	lines := []Line{
		{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"demo","version":"1.0.0"}}}`, true},
		{`{"jsonrpc":"2.0","method":"notifications/initialized"}`, false},
		{`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`, true},
	}
	for i, tool := range []string{"find_notes", "export_notes", "share_note", "sync_notes", "sync_notes", "sync_notes", "watch_notes"} {
		lines = append(lines, Line{fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{}}}`, i+3, tool), tool != "watch_notes"})
	}
	return lines
}
