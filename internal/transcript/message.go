package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"mcp-doctor/internal/evidence"
)

// Message is one JSON-RPC message. A member that is absent is nil.
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`

	raw []byte
}

// parse gives the messages of a line: one, a batch, or none if it is not JSON-RPC.
func parse(line []byte) []Message {
	line = bytes.Trim(line, " \t\r\n")
	if len(line) < 2 || line[0] != '{' && line[0] != '[' || line[len(line)-1] != line[0]+2 { // ASCII puts } and ] two on
		return nil
	}
	var messages []Message
	if line[0] == '{' {
		messages = make([]Message, 1)
		if json.Unmarshal(line, &messages[0]) != nil {
			return nil
		}
	} else if json.Unmarshal(line, &messages) != nil {
		return nil
	}
	for i := range messages {
		m := &messages[i]
		if string(m.Error) == "null" {
			m.Error = nil
		}
		// A JSON log line can have a member called method, id or error, so only a reply may lack the version.
		isReply := m.Result != nil || m.Error != nil
		if m.Version == "" && (m.ID == nil || !isReply) || m.Method == "" && !isReply && m.ID == nil {
			return nil
		}
		m.raw = line
	}
	return messages
}

func (m Message) hasID() bool { return m.ID != nil && string(m.ID) != "null" }

func (m Message) isRequest() bool { return m.Method != "" && m.hasID() }

// answers allows 1.0 for 1, since JavaScript cannot tell them apart.
func (m Message) answers(request *Message) bool {
	return m.Method == "" && m.ID != nil && strings.TrimSuffix(string(m.ID), ".0") == string(request.ID)
}

func (m Message) rpcError() *evidence.RPCError {
	var body struct {
		Code    int
		Message string
		Data    json.RawMessage
	}
	_ = json.Unmarshal(m.Error, &body)
	var data struct{ Supported []string }
	_ = json.Unmarshal(body.Data, &data)
	if body.Message == "" {
		body.Message = string(m.Error)
	}
	return &evidence.RPCError{Code: body.Code, Message: clip(body.Message, maxKept), Supported: data.Supported[:min(len(data.Supported), 20)]}
}

func (m Message) summary() string {
	switch {
	case m.isRequest():
		return fmt.Sprintf("%s (id %s)", m.Method, m.ID)
	case m.Method != "":
		return m.Method
	case m.Error != nil:
		failure := m.rpcError()
		return fmt.Sprintf("error %d (id %s): %s", failure.Code, m.ID, failure.Message)
	}
	return fmt.Sprintf("result (id %s), %d bytes", m.ID, len(m.raw))
}

// maxKept is the most that is kept of one line.
const maxKept = 8 << 10

// clip bounds what is kept. It runs before redaction, so it also drops the word that it cuts through:
// half a secret could not be recognised.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := strings.LastIndexAny(text[:limit], " \t,;\"'")
	if end < limit-1024 {
		end = max(limit-1024, 0)
	}
	return strings.ToValidUTF8(text[:max(end, 0)], "") + " …"
}
