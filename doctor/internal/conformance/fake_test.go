package conformance

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-doctor/doctor/internal/mcpclient"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
	// exit, among a fake's replies, ends it.
	exit = "exit"

	jsonType, streamType = "application/json", "text/event-stream"
)

// TestMain lets the test binary be a stdio server, whose arguments are its revision and its habit.
func TestMain(m *testing.M) {
	if os.Getenv("CONFORMANCE_FAKE") == "" {
		os.Exit(m.Run())
	}
	f := fake{revision: os.Args[1], habit: os.Args[2]}
	listed := 0
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), `"tools/list","params":{}}`) {
			listed++
		}
		if listed == 3 && f.habit == "loses-one" { // only requests side by side list so often
			listed++
			continue
		}
		for _, reply := range f.replies(lines.Text()) {
			if reply == exit {
				os.Exit(3)
			}
			fmt.Println(reply)
		}
	}
}

// fake keeps every rule of its revision, but for its one habit.
type fake struct{ revision, habit string }

type incoming struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion, Cursor, Name string
		RequestID                     int
		Meta                          mcpclient.Meta `json:"_meta"`
	}
}

func (f fake) replies(line string) []string {
	var parts []json.RawMessage
	if json.Unmarshal([]byte(line), &parts) == nil && f.habit != "no-batches" {
		return []string{"[" + f.replies(string(parts[0]))[0] + "," + f.replies(string(parts[1]))[0] + "]"}
	}
	var m incoming
	err := json.Unmarshal([]byte(line), &m)
	id := cmp.Or(string(m.ID), "null")
	switch {
	case err != nil && f.habit == "dies-of-malformed", m.Params.RequestID == 90001 && f.habit == "dies-of-unknown-cancel",
		m.Params.RequestID > 0 && f.habit == "dies-of-cancel", m.Params.Cursor == unknownName && f.habit == "dies-of-cursor",
		strings.HasSuffix(m.Method, "/list") && f.habit == "dies-of-lists", id[0] == '"' && f.habit == "dies-of-lists":
		return []string{exit}
	case err != nil:
		return []string{`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`}
	case m.Method == "", m.ID == nil && f.habit != "answers-notifications", id == "0" && f.habit == "drops-id-0",
		m.Method == "ping" && f.habit == "ignores-ping", strings.HasPrefix(m.Method, "mcp-doctor/") && f.habit == "ignores-unknown":
		return nil
	case f.habit == "numbers-ids" && id == `"70001"`:
		id = "70001"
	case f.habit == "slow" && m.Params.Name != "":
		time.Sleep(3 * grace)
	}
	reply := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, id, f.outcome(m))
	if f.habit == "answers-twice" && m.Method == "tools/call" {
		return []string{reply, reply}
	}
	if f.habit == "asks-back" {
		return []string{`{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}`, `{"jsonrpc":"2.0","method":"notifications/message"}`, reply}
	}
	return []string{reply}
}

func (f fake) outcome(m incoming) string {
	refuse := func(code int) string {
		return fmt.Sprintf(`"error":{"code":%d,"message":"no","data":{"supported":[%q]}}`, code, f.revision)
	}
	result := func(members string) string {
		if f.revision == modern && f.habit != "no-result-type" {
			members += `,"resultType":"complete","ttlMs":0,"cacheScope":"private"`
		}
		return `"result":{` + members + "}"
	}
	if f.revision == modern && f.habit != "ignores-meta" {
		if m.Params.Meta.ProtocolVersion != modern {
			return refuse(-32022)
		} else if m.Params.Meta.Capabilities == nil {
			return refuse(-32602)
		}
	}
	switch m.Method {
	case "initialize", "server/discover":
		version := f.revision
		if m.Params.ProtocolVersion != f.revision {
			version = cmp.Or(map[string]string{"echoes-version": m.Params.ProtocolVersion, "falls-back-too-far": "2024-11-05"}[f.habit], version)
		}
		return result(fmt.Sprintf(`"protocolVersion":%q`, version))
	case "ping":
		return result(map[string]string{"pongs": `"pong":true`}[f.habit])
	case "tools/list":
		return f.page(m.Params.Cursor, result, refuse)
	case "tools/call":
		if m.Params.Name == "a" || m.Params.Name == "b" {
			panic("a tool of the server's own was called")
		} else if f.habit == "tool-error" {
			return result(`"content":[],"isError":true`)
		}
		return refuse(-32602)
	case "resources/list":
		if m.Params.Cursor != "" {
			return refuse(-32602)
		} else if f.habit == "database-down" {
			return refuse(-32603)
		} else if f.habit != "no-resources" {
			return result(`"resources":[` + map[string]string{"nameless-resource": `{"uri":"x://y"}`}[f.habit] + "]")
		}
	}
	if f.habit == "accepts-unknown" && m.Method != "resources/templates/list" {
		return result("")
	} else if f.habit == "wrong-code" {
		return refuse(-32603)
	}
	return refuse(-32601)
}

func (f fake) page(cursor string, result func(string) string, refuse func(int) string) string {
	tool := func(name string) string { return `"tools":[{"name":"` + name + `","inputSchema":{"type":"object"}}]` }
	switch {
	case cursor == "", cursor != "2" && f.habit == "ignores-cursor":
		return result(tool("a") + `,"nextCursor":"2"`)
	case cursor != "2", f.habit == "refuses-own-cursor":
		return refuse(-32602)
	case f.habit == "endless":
		return result(tool("b") + `,"nextCursor":"2"`)
	case f.habit == "overlaps":
		return result(tool("a"))
	}
	return result(tool("b"))
}

// web serves a fake over Streamable HTTP.
type web struct {
	fake
	mu       sync.Mutex
	sessions map[string]bool
	opened   int
	// held is a reply that waits for its stream to be resumed.
	held string
}

func (s *web) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	var m incoming
	malformed := r.Method == http.MethodPost && !json.Valid(body)
	_ = json.Unmarshal(body, &m)
	if status := s.refusal(r, m); status != 0 || malformed {
		w.WriteHeader(cmp.Or(status, map[string]int{"malformed-500": 500}[s.habit], 400))
		return
	}
	switch {
	case r.Header.Get("Last-Event-ID") != "":
		w.Header().Set("Content-Type", streamType)
		fmt.Fprintf(w, "data: %s\n\n", s.held)
	case r.Method == http.MethodGet:
		w.WriteHeader(cmp.Or(map[string]int{"get-404": 404}[s.habit], 405))
	case r.Method == http.MethodDelete:
		delete(s.sessions, r.Header.Get(sessionHeader))
	case m.Method != "" && m.ID == nil:
		w.WriteHeader(cmp.Or(map[string]int{"notification-200": 200}[s.habit], 202))
	default:
		s.reply(w, r, m, string(body))
	}
}

func (s *web) refusal(r *http.Request, m incoming) int {
	id := r.Header.Get(sessionHeader)
	switch {
	case r.Header.Get("Origin") != "" && s.habit != "any-origin":
		return http.StatusForbidden
	case s.habit == "rate-limited" && m.Method == "tools/call":
		return http.StatusTooManyRequests
	case s.revision == modern, m.Method == "initialize":
	case r.Header.Get(versionHeader) != s.revision && s.habit != "any-version-header" && r.Method != http.MethodDelete:
		return http.StatusBadRequest
	case id == "":
		return cmp.Or(map[string]int{"no-session-500": 500}[s.habit], 400)
	case !s.sessions[id]:
		return cmp.Or(map[string]int{"ended-session-400": 400}[s.habit], 404)
	}
	return 0
}

func (s *web) reply(w http.ResponseWriter, r *http.Request, m incoming, body string) {
	if m.Method == "initialize" {
		s.opened++
		id := map[string]string{"spaced-session": "a b"}[s.habit] + strconv.Itoa(s.opened)
		s.sessions[id] = true
		w.Header().Set(sessionHeader, id)
	}
	replies := s.replies(body)
	reply, status := replies[len(replies)-1], http.StatusOK
	if s.revision == modern && s.habit != "always-200" {
		if r.Header.Get(methodHeader) != m.Method || r.Header.Get(versionHeader) != m.Params.Meta.ProtocolVersion {
			reply = fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32020,"message":"no"}}`, m.ID)
		}
		if strings.Contains(reply, "-32601") {
			status = http.StatusNotFound
		} else if strings.Contains(reply, `"error"`) {
			status = http.StatusBadRequest
		}
	}
	w.Header().Set("Content-Type", jsonType)
	if s.habit == "polls" && m.Method == "tools/call" {
		w.Header().Set("Content-Type", streamType)
		s.held, reply = reply, "id: 1\ndata:\n\n"
	}
	w.WriteHeader(status)
	fmt.Fprint(w, reply)
}
