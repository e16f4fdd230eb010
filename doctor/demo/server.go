// Package demo holds the small MCP servers that `mcp-doctor demo` starts. Their faults are real ones.
package demo

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
)

// Request is a message from the client. ID is nil for a notification.
type Request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion, Name, Cursor string
	}
}

// Reply is the line that answers a request with this result, without a newline.
func (r Request) Reply(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID, result)
}

// Refuse is the line that answers a request with an error, without a newline.
func (r Request) Refuse(code int, message string) string {
	text, _ := json.Marshal(message)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, r.ID, code, text)
}

// Answer is what a healthy server with two tools replies, or "" for a message that needs no reply.
func Answer(r Request) string {
	switch {
	case r.ID == nil || r.Method == "":
		return ""
	case r.Method == "initialize":
		return r.Reply(fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"demo","version":"1.0.0"}}`,
			min(r.Params.ProtocolVersion, "2025-11-25")))
	case r.Method == "tools/list":
		return r.Reply(`{"tools":[{"name":"add_note","inputSchema":{"type":"object"}},{"name":"find_notes","inputSchema":{"type":"object"}}]}`)
	case r.Method == "ping":
		return r.Reply(`{}`)
	}
	return r.Refuse(-32601, "Method not found")
}

// Serve writes a line for each message to which answer has one, until the input ends.
func Serve(in io.Reader, out io.Writer, answer func(Request) string) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var request Request
		if json.Unmarshal(lines.Bytes(), &request) != nil {
			continue
		}
		if reply := answer(request); reply != "" {
			fmt.Fprintln(out, reply)
		}
	}
}
