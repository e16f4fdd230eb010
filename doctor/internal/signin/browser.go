package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
)

// lookAfter is when the doctor reads the sign-in page itself, since one that refuses a client tells only the browser.
const lookAfter = 2 * time.Second

const refusesClient lazy.Pattern = `(?i)redirect.?ur[il]|(?:invalid|unauthorized|unknown).client|client.{0,60}not (?:found|registered)`

// callback is where the browser comes back to.
type callback struct {
	address string
	server  http.Server
	queries chan url.Values
}

// listen takes the entry's redirect if that is on this machine, and otherwise a free port.
func listen(redirect string) (*callback, error) {
	address, err := url.Parse(redirect)
	if err != nil || address.Scheme != "http" || !slices.Contains([]string{"localhost", "127.0.0.1"}, address.Hostname()) {
		address = &url.URL{Scheme: "http", Host: "127.0.0.1", Path: "/callback"}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(address.Port(), "0"))
	if err != nil {
		return nil, err
	}
	address.Host = fmt.Sprintf("%s:%d", address.Hostname(), listener.Addr().(*net.TCPAddr).Port)
	c := &callback{address: address.String(), queries: make(chan url.Values, 1)}
	c.server.ReadHeaderTimeout = stepWait
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.URL.Path != cmp.Or(address.Path, "/") || !query.Has("code") && !query.Has("error") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "mcp-doctor has the answer. You can close this page and go back to the terminal.")
		select {
		case c.queries <- query:
		default:
		}
	})
	go c.server.Serve(listener) //nolint:errcheck // it ends with close
	return c, nil
}

func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = c.server.Shutdown(ctx)
	c.server.Close()
}

// authorize gives the code that the user has agreed to, or "".
func (a *Account) authorize(ctx context.Context, back *callback, verifier string) string {
	ctx, cancel := context.WithTimeout(ctx, a.options.Wait)
	defer cancel()
	state := rand.Text()
	a.options.Open(a.link(state, verifier))
	refused := make(chan error, 1)
	look := time.AfterFunc(lookAfter, func() {
		page, _ := url.Parse(a.link(rand.Text(), verifier))                      // with a state of its own, so that the user's is not disturbed
		_, failure := a.web.Fetch(ctx, http.MethodGet, page, http.Header{}, nil) //nolint:bodyclose // it is in memory
		if failure != nil && failure.Status/100 == 4 && refusesClient.Matches(failure.Body) && (failure.Status == http.StatusBadRequest || !strings.Contains(failure.Body, "<")) {
			refused <- refusal{failure}
		}
	})
	defer look.Stop()
	select {
	case query := <-back.queries:
		return a.returned(query, state)
	case err := <-refused:
		a.fail(evidence.StepRedirect, err)
	case <-ctx.Done():
		a.fail(evidence.StepWait, fmt.Errorf("waited %s", a.options.Wait))
	}
	return ""
}

func (a *Account) returned(query url.Values, state string) (code string) {
	a.options.Learn("oauth_secret", query.Get("code"))
	said := errors.New(clip.Words(strings.TrimSuffix(query.Get("error")+": "+query.Get("error_description"), ": "), 500))
	switch issuer := query.Get("iss"); {
	case query.Get("error") == "access_denied":
		a.fail(evidence.StepDenied, said)
	case query.Has("error"):
		a.fail(evidence.StepReturn, said)
	case query.Get("state") != state || query.Get("code") == "":
		a.fail(evidence.StepReturn, errors.New("the answer lacks a code, or the state that was sent"))
	case issuer != "" && strings.TrimSuffix(issuer, "/") != strings.TrimSuffix(a.grant.Issuer, "/"):
		a.fail(evidence.StepReturn, errors.New("the answer is from another issuer, "+clip.Words(issuer, 200)))
	default:
		return query.Get("code")
	}
	return ""
}
