// Package origin speaks HTTP to the one origin that an entry names, and to no other but for a sign-in. It takes its proxy and
// certificates from a given environment, never from the doctor's own, and words each failure as evidence.
package origin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

const (
	maxRedirects = 10
	maxHeaders   = 1 << 20
)

// Options say where a Client connects, and how.
type Options struct {
	URL string
	// Headers are Name=value.
	Headers []string
	// Env holds the proxy and certificate variables. Dir is where their relative paths start.
	Env environ.Env
	Dir string
	// Node clients also read NODE_EXTRA_CA_CERTS.
	Node      bool
	UserAgent string
	// Connected is called once, when the first connection is ready for a request.
	Connected func()
	// Token may be nil. It gives the bearer token to send, or "", and is told of one that has just been refused.
	Token func(ctx context.Context, refused string) string
	// Roams lets Fetch reach the other origins that a sign-in needs.
	Roams bool
	// Dial replaces the system's way to connect, if it is not nil.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Client is safe for concurrent use.
type Client struct {
	// URL must not be changed.
	URL     *url.URL
	options Options
	headers http.Header
	http    http.Client
	// closed ends the dials and handshakes that outlive the request which began them.
	closed context.Context
	close  context.CancelFunc

	mu    sync.Mutex
	facts evidence.Exchange
}

// New connects to nothing yet. It fails for a URL or a header that no client could send.
func New(options Options) (*Client, error) {
	address, err := parse(options.URL)
	if err != nil {
		return nil, err
	}
	c := &Client{URL: address, options: options, headers: http.Header{}}
	for _, pair := range options.Headers {
		name, value := environ.Split(pair)
		value = strings.Trim(value, " \t\r\n") // as fetch does
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("the name of a header holds a space, a colon or another character that no name may") // it may be a whole header, token and all
		} else if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %s holds a line break or a control character", name)
		}
		c.headers.Set(name, value)
	}
	c.headers.Del("Accept-Encoding") // net/http unpacks only what it asked for itself
	if options.Dial == nil {
		c.options.Dial = (&net.Dialer{}).DialContext
	}
	c.closed, c.close = context.WithCancel(context.Background())
	c.facts.Loopback, c.facts.Credentials = isLoopback(address.Hostname()), c.credentials()

	transport := &http.Transport{DialContext: c.dial, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaders,
		OnProxyConnectResponse: tunnelAnswered}
	if proxy, variable := proxyFor(address, options.Env); proxy != nil {
		transport.Proxy, c.facts.Proxy, c.facts.ProxyVariable = http.ProxyURL(proxy), proxy.Host, variable
	}
	if address.Scheme == "https" || transport.Proxy != nil {
		transport.TLSClientConfig = &tls.Config{VerifyConnection: c.noteAuthority}
		transport.TLSClientConfig.RootCAs, c.facts.Authorities = roots(options)
	}
	c.http = http.Client{Transport: transport, CheckRedirect: c.mayFollow}
	return c, nil
}

func parse(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case !strings.Contains(text, "://") || err == nil && address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the URL does not begin with http:// or https://")
	case err != nil: // its wording quotes a part of the URL, which may be a part of a password
		return nil, errors.New("the URL is malformed")
	case address.Hostname() == "":
		return nil, errors.New("the URL names no host")
	}
	return address, nil
}

func (c *Client) credentials() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c.headers)) {
		// These two get a request past a gateway, and leave the server's own sign-in still to do.
		if redact.SecretName(name) && !strings.HasPrefix(name, "Proxy-") && !strings.HasPrefix(name, "Cf-Access-") {
			names = append(names, "the header "+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.URL.Query())) {
		if redact.SecretName(name) || strings.EqualFold(name, "key") {
			names = append(names, "the URL's "+name)
		}
	}
	if c.URL.User != nil {
		names = append(names, "the URL's user and password")
	}
	return names
}

func (c *Client) dial(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := c.options.Dial(c.closed, network, address)
	if err == nil {
		context.AfterFunc(c.closed, func() { conn.Close() })
	}
	return conn, err
}

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

// Holds reports whether an address has the client's scheme, host and port.
func (c *Client) Holds(address *url.URL) bool { return sameOrigin(address, c.URL) }

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// mayFollow also stops where a POST would become a GET, since what follows could only hide the cause.
func (c *Client) mayFollow(next *http.Request, before []*http.Request) error {
	if !c.Holds(next.URL) || next.Method != before[0].Method || len(before) > maxRedirects {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	return nil
}

// Do sends the entry's headers, and over them the given ones. An answer that is not a success is a failure.
func (c *Client) Do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*Response, *evidence.Failure) {
	all := c.headers.Clone()
	maps.Copy(all, header)
	token := ""
	if c.options.Token != nil {
		token = c.options.Token(ctx, "")
	}
	if token == "" {
		return c.do(ctx, method, to, all, body)
	}
	all.Set("Authorization", "Bearer "+token)
	response, failure := c.do(ctx, method, to, all.Clone(), body)
	if failure != nil && failure.Status == http.StatusUnauthorized {
		if renewed := c.options.Token(ctx, token); renewed != token {
			all.Set("Authorization", "Bearer "+renewed)
			return c.do(ctx, method, to, all, body)
		}
	}
	return response, failure
}

func (c *Client) do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*Response, *evidence.Failure) {
	if !c.Holds(to) {
		return nil, &evidence.Failure{Fault: evidence.ForeignEndpoint, Location: bare(to)}
	}
	var reached progress
	ctx, cancel := context.WithCancel(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) { reached.badHandshake.Store(err != nil) },
		GotConn: func(info httptrace.GotConnInfo) {
			reached.connection.Store(true)
			c.connected(info.Conn.RemoteAddr().String())
		}}))
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	var answer *http.Response
	if err == nil {
		header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), c.options.UserAgent))
		// A server may close a kept connection just as it is used again. Nothing that the doctor asks does harm
		// twice, and with this key, which is not sent, net/http asks again on a new one.
		header["Idempotency-Key"] = header.Values("Idempotency-Key")
		request.Header, request.Host = header, cmp.Or(header.Get("Host"), request.Host)
		answer, err = c.http.Do(request) //nolint:bodyclose // Response.Close does
	}
	if err != nil {
		cancel()
		failure := c.explain(err, &reached)
		failure.Request = requestLine(method, to)
		return nil, failure
	}
	response := &Response{answer: answer, cancel: cancel}
	if answer.StatusCode/100 == 2 {
		return response, nil
	}
	return response, c.refusal(response)
}

func (c *Client) connected(peer string) {
	c.mu.Lock()
	first := c.facts.Peer == ""
	c.facts.Peer = peer
	c.mu.Unlock()
	if first && c.options.Connected != nil {
		c.options.Connected()
	}
}

// Facts are what the client knows of its connection so far.
func (c *Client) Facts() evidence.Exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.facts
}

// Close ends every connection.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
	c.close()
}

func requestLine(method string, to *url.URL) string {
	return method + " " + kept(cmp.Or(to.EscapedPath(), "/"))
}

// bare leaves out the parts of an address in which a server may have put a secret.
func bare(address *url.URL) string {
	return kept((&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}).String())
}
