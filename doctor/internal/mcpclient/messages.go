package mcpclient

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

// Message is one that the client sends.
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  *Params         `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

// Params are those of any method.
type Params struct {
	ProtocolVersion string                     `json:"protocolVersion,omitempty"`
	Capabilities    json.RawMessage            `json:"capabilities,omitempty"`
	ClientInfo      *ClientInfo                `json:"clientInfo,omitempty"`
	Cursor          *string                    `json:"cursor,omitempty"`
	Name            string                     `json:"name,omitempty"`
	Arguments       json.RawMessage            `json:"arguments,omitempty"`
	InputResponses  map[string]json.RawMessage `json:"inputResponses,omitempty"`
	RequestState    json.RawMessage            `json:"requestState,omitempty"`
	RequestID       int                        `json:"requestId,omitempty"`
	Meta            *Meta                      `json:"_meta,omitempty"`
}

// ClientInfo introduces the client.
type ClientInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Meta is what each request carries from revision 2026-07-28 on.
type Meta struct {
	ProtocolVersion string          `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities    json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities,omitempty"`
	ClientInfo      *ClientInfo     `json:"io.modelcontextprotocol/clientInfo"`
}

func (t *dialogue) info() *ClientInfo { return &ClientInfo{t.Name, t.Release} }

func (t *dialogue) meta() *Meta {
	return &Meta{transcript.ModernVersion, t.capabilities(), t.info()}
}

func (t *dialogue) capabilities() json.RawMessage {
	return json.RawMessage(cmp.Or(t.Capabilities, `{}`))
}

func (t *dialogue) request(method string, p Params) {
	t.lastID++
	id, _ := json.Marshal(t.lastID)
	t.write(Message{ID: id, Method: method, Params: &p})
}

// Encode gives the message as one line.
func (m Message) Encode() []byte {
	m.Version = "2.0"
	line, _ := json.Marshal(m)
	return line
}

func (t *dialogue) write(m Message) {
	line := m.Encode()
	var sent wire.Message
	t.record(func(at wire.Span) { sent = t.takeText(at, wire.Client, line)[0].Message })
	t.link.send(outgoing{sent, line})
}

// answer gives each of a server's own requests the least that lets it go on.
func (t *dialogue) answer(request wire.Event) {
	reply := Message{ID: request.Members()["id"]}
	if reply.ID == nil {
		return // it was too large to keep
	}
	reply.Result = t.resultFor(request.Method)
	if reply.Result == nil {
		reply.Error = json.RawMessage(`{"code":-32601,"message":"Method not found"}`)
	}
	t.write(reply)
}

// resultFor is nil for what the client cannot answer, such as sampling.
func (t *dialogue) resultFor(method string) json.RawMessage {
	switch {
	case method == "ping":
		return json.RawMessage(`{}`)
	case method == "elicitation/create":
		return json.RawMessage(`{"action":"decline"}`)
	case method != "roots/list":
		return nil
	case wire.AsObject(t.capabilities())["roots"] == nil:
		return json.RawMessage(`{"roots":[]}`)
	}
	folder := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(t.launch.Dir), "/")}
	uri, _ := json.Marshal(folder.String())
	return json.RawMessage(`{"roots":[{"uri":` + string(uri) + `}]}`)
}
