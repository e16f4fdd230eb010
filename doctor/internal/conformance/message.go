package conformance

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/internal/wire"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
	sessionHeader = "Mcp-Session-Id"
)

// message is one line or HTTP request.
type message struct {
	mcpclient.Raw
	method string
	// ids are those of the requests in it.
	ids []wire.ID
}

type params = mcpclient.Params

var emptyObject = json.RawMessage(`{}`)

func (s *suite) raw(verb, method string, body []byte) message {
	return message{Raw: mcpclient.Raw{Verb: verb, Body: body, Header: http.Header{}}, method: method}
}

func (m message) withHeader(name, value string) message {
	m.Header.Set(name, value)
	return m
}

func (s *suite) meta(version string) *mcpclient.Meta {
	return &mcpclient.Meta{ProtocolVersion: version, Capabilities: emptyObject, ClientInfo: &mcpclient.ClientInfo{Name: "mcp-doctor", Version: s.Client.Release}}
}

func (s *suite) request(method string, p params) message {
	s.lastID++
	return s.requestAs(wire.ID(strconv.Itoa(s.lastID)), method, p)
}

func (s *suite) requestAs(id wire.ID, method string, p params) message {
	if s.Hello.Modern && p.Meta == nil {
		p.Meta = s.meta(s.Hello.Protocol)
	}
	m := s.raw("", method, mcpclient.Message{ID: json.RawMessage(id), Method: method, Params: &p}.Encode())
	m.ids = []wire.ID{id}
	if s.Hello.Modern {
		m = m.withHeader(versionHeader, p.Meta.ProtocolVersion).withHeader(methodHeader, method).withHeader(nameHeader, p.Name)
	}
	return m
}

// greeting opens a session with a revision.
func (s *suite) greeting(version string) message {
	if s.Hello.Modern {
		return s.request("server/discover", params{Meta: s.meta(version)})
	}
	m := s.request("initialize", params{ProtocolVersion: version, Capabilities: emptyObject, ClientInfo: s.meta(version).ClientInfo})
	return m.withHeader(versionHeader, "")
}

func (s *suite) notification(method string, p params) message {
	return s.raw("", method, mcpclient.Message{Method: method, Params: &p}.Encode())
}

func batch(a, b message) message {
	a.Body, a.ids = bytes.Join([][]byte{{'['}, a.Body, {','}, b.Body, {']'}}, nil), append(a.ids, b.ids...)
	return a
}
