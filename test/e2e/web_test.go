package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// site is a loopback server that remembers what it was asked.
type site struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func (l *lab) unstartedSite(handler http.Handler) *site {
	s := &site{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Clone(context.Background()))
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	// Close waits for every handler, so a stream that the doctor leaves open makes the test hang.
	l.Cleanup(s.Close)
	return s
}

func (l *lab) site(handler http.Handler) *site {
	s := l.unstartedSite(handler)
	s.Start()
	return s
}

func (s *site) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// deadAddress is a port that refuses connections. It is the near end of one of the test's own, so nobody else can take it.
func (l *lab) deadAddress() string {
	conn, err := net.Dial("tcp", l.site(http.NotFoundHandler()).Listener.Addr().String())
	l.must(err)
	l.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

// tlsSite has a certificate from a new authority, whose own is written to ca.pem. flaw may be nil.
func (l *lab) tlsSite(handler http.Handler, flaw func(*x509.Certificate)) *site {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	l.must(err)
	from, until := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Now().AddDate(0, 6, 0)
	authority := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "Acme Inspection"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "atlas"}, NotBefore: from, NotAfter: until,
		DNSNames: []string{"atlas.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	if flaw != nil {
		flaw(leaf)
	}
	sign := func(certificate *x509.Certificate) []byte {
		der, err := x509.CreateCertificate(rand.Reader, certificate, authority, &key.PublicKey, key)
		l.must(err)
		return der
	}
	l.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(authority)})))
	s := l.unstartedSite(handler)
	s.TLS, s.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{sign(leaf)}, PrivateKey: key}}}, true
	s.StartTLS()
	return s
}

// officialServer is built with the Go SDK, and has one tool.
func officialServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "atlas", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "locate"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
		panic("the doctor must never call a tool")
	})
	return server
}

func officialHTTP(options *mcp.StreamableHTTPOptions) http.Handler {
	server := officialServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

func officialSSE() http.Handler {
	server := officialServer()
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// routes serve exact paths. Any other gets the handler under "", or a 404.
type routes map[string]http.Handler

func (paths routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, path := range []string{r.URL.Path, ""} {
		if handler := paths[path]; handler != nil {
			handler.ServeHTTP(w, r)
			return
		}
	}
	http.NotFound(w, r)
}

// canned always gives the same answer. headers are names and values in turn.
func canned(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// openStream writes the start of a body and then stays silent.
func openStream(status int, contentType, start string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		canned(status, start, "Content-Type", contentType)(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

// endlessBody repeats a text until the client leaves.
func endlessBody(status int, contentType, start, repeated string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		canned(status, start, "Content-Type", contentType)(w, r)
		for {
			if _, err := io.WriteString(w, repeated); err != nil {
				return
			}
		}
	}
}

type posted struct {
	ID     json.RawMessage
	Method string
}

// reply is what a healthy server with a handshake says.
func (m posted) reply() string {
	body := `"error":{"code":-32601,"message":"Method not found"}`
	switch m.Method {
	case "initialize":
		body = `"result":{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},"serverInfo":{"name":"atlas","version":"1"}}`
	case "tools/list":
		body = `"result":{"tools":[{"name":"locate","inputSchema":{"type":"object"}}]}`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, m.ID, body)
}

// quirks make a plain Streamable HTTP server, but for these JSON-RPC or HTTP methods.
type quirks map[string]func(http.ResponseWriter, *http.Request, posted)

func instead(handler http.HandlerFunc) func(http.ResponseWriter, *http.Request, posted) {
	return func(w http.ResponseWriter, r *http.Request, _ posted) { handler(w, r) }
}

func (q quirks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var m posted
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &m)
	switch {
	case q[m.Method] != nil:
		q[m.Method](w, r, m)
	case q[r.Method] != nil:
		q[r.Method](w, r, m)
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case m.ID == nil || m.Method == "":
		w.WriteHeader(http.StatusAccepted)
	default:
		canned(http.StatusOK, m.reply(), "Content-Type", "application/json; charset=utf-8", "Mcp-Session-Id", "one")(w, r)
	}
}

// modernSite speaks 2026-07-28, insists on its headers, and answers initialize with this status and error.
func modernSite(status int, refusal string) http.Handler {
	result := func(body string) func(http.ResponseWriter, *http.Request, posted) {
		return func(w http.ResponseWriter, r *http.Request, m posted) {
			if r.Header.Get("Mcp-Method") != m.Method || r.Header.Get("MCP-Protocol-Version") != "2026-07-28" {
				http.Error(w, "header mismatch", http.StatusBadRequest)
				return
			}
			canned(http.StatusOK, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, body), "Content-Type", "application/json")(w, r)
		}
	}
	return quirks{
		"server/discover": result(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`),
		"tools/list":      result(`{"tools":[{"name":"locate","inputSchema":{"type":"object"}}]}`),
		"initialize":      instead(canned(status, `{"jsonrpc":"2.0","id":null,"error":`+refusal+`}`, "Content-Type", "application/json")),
	}
}
