package origin

import (
	"context"
	"errors"
	"flag"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func eventsOf(stream io.Reader, limit int) *Events {
	return (&Response{answer: &http.Response{Body: io.NopCloser(stream)}}).Events(limit)
}

func readAll(events *Events) (read []string, err error) {
	for {
		event, err := events.Next()
		if err != nil {
			return read, err
		}
		read = append(read, event.Name+"="+string(event.Data))
	}
}

func TestEventsSurviveAnyLineEndAndChunking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		stream := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "start")
		var want []string
		for range rapid.IntRange(0, 5).Draw(t, "events") {
			name := rapid.SampledFrom([]string{"message", "endpoint"}).Draw(t, "name")
			if name != "message" || rapid.Bool().Draw(t, "named") {
				stream += "event:" + name + end
			}
			lines := rapid.SliceOfN(rapid.StringMatching(`[ a:{é]{1,9}`), 1, 3).Draw(t, "data")
			stream += "data: " + strings.Join(lines, end+": comment"+end+"data: ") + end + end + rapid.SampledFrom([]string{"", "event: other" + end + "data:" + end + end}).Draw(t, "empty")
			want = append(want, name+"="+strings.Join(lines, "\n"))
		}
		reader := io.Reader(strings.NewReader(stream + "data: unfinished" + end))
		if rapid.Bool().Draw(t, "bytewise") {
			reader = iotest.OneByteReader(reader)
		}
		if got, err := readAll(eventsOf(reader, 100)); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Fatalf("%q: want %q, got %q, %v", stream, want, got, err)
		}
	})
}

func TestEventsAreBounded(t *testing.T) {
	for stream, want := range map[string]error{
		"data: " + strings.Repeat("x", 100) + "\n\n": io.EOF,
		"data: " + strings.Repeat("x", 101) + "\n\n": ErrTooLarge,
		strings.Repeat("data: x\n", 100):             ErrTooLarge,
		":" + strings.Repeat("x", 9000):              ErrTooLarge,
		strings.Repeat(": still here\n", 9000):       io.EOF,
	} {
		events := eventsOf(strings.NewReader(stream), 100)
		if _, err := readAll(events); !errors.Is(err, want) || len(events.response.read) > 3*maxKept {
			t.Errorf("%.20q: want %v, got %v with %d bytes kept", stream, want, err, len(events.response.read))
		}
	}
}

func TestEventsRememberHowToResume(t *testing.T) {
	events := eventsOf(strings.NewReader("id: 4\nretry: 250\n\nretry: soon\n\nid: 5\ndata: cut"), 100)
	if _, _ = readAll(events); events.LastID != "4" || events.Retry != 250*time.Millisecond {
		t.Errorf("got %q and %v", events.LastID, events.Retry)
	}
}

func TestProxyChoice(t *testing.T) {
	for _, test := range []struct{ url, env, want string }{
		{"http://localhost:3000", "HTTP_PROXY=p:1", "HTTP_PROXY p:1"},
		{"http://localhost:3000", "HTTPS_PROXY=p:1", ""},
		{"https://a.test", "HTTPS_PROXY=http://p:1 https_proxy=http://sam:x@q:2", "https_proxy q:2"},
		{"https://a.test", "ALL_PROXY=socks5://p:1", "ALL_PROXY p:1"},
		{"https://b.a.test", "HTTPS_PROXY=p:1 no_proxy=.a.test", ""},
		{"http://localhost:3000", "HTTP_PROXY=p:1 NO_PROXY=a.test,LOCALHOST", ""},
		{"http://127.0.0.1:3000", "HTTP_PROXY=p:1 NO_PROXY=localhost", "HTTP_PROXY p:1"},
		{"http://127.0.0.1:3000", "HTTP_PROXY=p:1 NO_PROXY=127.0.0.0/8", ""},
		{"http://127.0.0.1:3000", "HTTP_PROXY=p:1 NO_PROXY=127.0.0.1:3000", ""},
		{"http://127.0.0.1:3000", "HTTP_PROXY=p:1 NO_PROXY=127.0.0.1:80", "HTTP_PROXY p:1"},
		{"http://[::1]:3000", "HTTP_PROXY=p:1 NO_PROXY=::1", ""},
		{"http://app.localhost", "HTTP_PROXY=p:1 NO_PROXY=*", ""},
	} {
		address, _ := url.Parse(test.url)
		got := ""
		if proxy, variable := proxyFor(address, environ.Env{Vars: strings.Fields(test.env)}); proxy != nil {
			got = variable + " " + proxy.Host
		}
		if got != test.want {
			t.Errorf("%s with %s: want %q, got %q", test.url, test.env, test.want, got)
		}
	}
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func dialling(t *testing.T, address string, dial dialer) *Client {
	client, err := New(Options{URL: address, Dial: dial})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestConnectionErrors(t *testing.T) {
	for cause, want := range map[error]evidence.HTTPFault{
		&net.DNSError{Name: "a.test", Err: "no such host", IsNotFound: true}:                               evidence.NameNotFound,
		&net.DNSError{Name: "a.test", Server: "192.0.2.53:53", Err: "read udp 192.0.2.53:53: i/o timeout"}: evidence.NameNotFound,
		syscall.ECONNREFUSED:   evidence.ConnectRefused,
		windowsRefused:         evidence.ConnectRefused,
		os.ErrDeadlineExceeded: evidence.ConnectTimeout,
		syscall.ENETUNREACH:    evidence.NoConnection,
	} {
		client := dialling(t, "https://a.test/mcp?key=private", func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: cause}
		})
		_, failure := client.Do(t.Context(), http.MethodPost, client.URL, nil, nil)
		if text := failure.Error + failure.Request; failure.Fault != want || strings.Contains(text, "private") || strings.Contains(text, "192.0.2") {
			t.Errorf("%v: want %s, got %+v", cause, want, failure)
		}
	}
}

func TestOtherFamily(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	onlyIPv6 := func(_ context.Context, network, address string) (net.Conn, error) {
		if address != "[::1]:3000" {
			return nil, syscall.ECONNREFUSED
		}
		return net.Dial(network, server.Listener.Addr().String())
	}
	for address, want := range map[string]string{"http://localhost:3000": "::1", "http://localhost:3001": "", "http://[::1]:3000": "", "http://a.test:3000": ""} {
		if got := dialling(t, address, onlyIPv6).OtherFamily(t.Context()); got != want {
			t.Errorf("%s: want %q, got %q", address, want, got)
		}
	}
}

func TestAKeptConnectionThatIsClosedIsReplaced(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, sent := r.Header["Idempotency-Key"]; sent || requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	client := dialling(t, server.URL, nil)
	for range 2 {
		response, failure := client.Do(t.Context(), http.MethodPost, client.URL, nil, []byte("{}"))
		if failure != nil {
			t.Fatalf("got %+v", failure)
		}
		response.Close()
	}
}

func TestOriginIsSchemeHostAndPort(t *testing.T) {
	client := dialling(t, "https://a.test/mcp", nil)
	for address, want := range map[string]bool{"https://A.test:443/other": true, "http://a.test:443": false, "https://a.test:444": false,
		"https://b.a.test": false, "https://a.test@b.test": false} {
		if parsed, _ := url.Parse(address); client.Holds(parsed) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestEndlessLineIsReadInBoundedMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := eventsOf(endlessLine{}, 1<<20).Next()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || used > 8<<20 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

type endlessLine struct{}

func (endlessLine) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestClipDropsTheWordThatItCuts(t *testing.T) {
	if got := kept(strings.Repeat("x ", maxKept/2-2) + "abcdefgh"); !strings.HasSuffix(got, "x …") {
		t.Errorf("got %q", got[len(got)-20:])
	}
}
