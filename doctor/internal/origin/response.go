package origin

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
)

const (
	// maxKept is the most that is kept of a body or a header.
	maxKept = 1024
	// maxRefusal and refusalWait bound the reading of a body that is only evidence.
	maxRefusal  = 64 << 10
	refusalWait = time.Second
)

// ErrTooLarge means that a body or an event is over its limit.
var ErrTooLarge = errors.New("the message is too large")

// Response is an answer whose body is still to be read. One that came with a failure is closed already.
type Response struct {
	answer *http.Response
	cancel context.CancelFunc
	// read is the body, or the first event, as far as it has been read.
	read []byte
}

// Header gives the first value of a header.
func (r *Response) Header(name string) string { return r.answer.Header.Get(name) }

// URL is where the answer came from, after any redirects.
func (r *Response) URL() *url.URL { return r.answer.Request.URL }

// Accepted reports a status that promises no body.
func (r *Response) Accepted() bool {
	return r.answer.StatusCode == http.StatusAccepted || r.answer.StatusCode == http.StatusNoContent
}

// Is reports whether the body has this media type.
func (r *Response) Is(mediaType string) bool {
	given, _, _ := strings.Cut(r.Header("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(given), mediaType)
}

// Status is the answer's status code.
func (r *Response) Status() int { return r.answer.StatusCode }

// Lapse describes the response by its status and Content-Type, and reads none of it.
func (r *Response) Lapse(fault evidence.HTTPFault) evidence.Failure {
	return evidence.Failure{Fault: fault, Request: requestLine(r.answer.Request.Method, r.URL()), Status: r.Status(), ContentType: kept(r.Header("Content-Type"))}
}

// Body reads the whole body, unless it is over the limit. After a failure it gives what was read.
func (r *Response) Body(limit int) ([]byte, error) {
	var err error
	if r.read == nil {
		r.read, err = readBody(io.LimitReader(r.answer.Body, int64(limit)+1), limit+1)
	}
	if len(r.read) > limit {
		return nil, ErrTooLarge
	}
	return r.read, err
}

// withRoom makes room for more bytes in few, large steps, which leave little garbage.
func withRoom(data []byte, more, most int) []byte {
	if need := len(data) + more; need > cap(data) {
		return append(make([]byte, 0, max(min(8*need, most), need)), data...)
	}
	return data
}

func readBody(body io.Reader, most int) ([]byte, error) {
	for data := []byte{}; ; {
		data = withRoom(data, 512, most+512)
		n, err := body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			return data, nil
		} else if err != nil {
			return data, err
		}
	}
}

// Close may be called more than once.
func (r *Response) Close() {
	r.answer.Body.Close()
	r.cancel()
}

// Failure closes the response and describes it. err may be nil.
func (r *Response) Failure(fault evidence.HTTPFault, err error) *evidence.Failure {
	giveUp := time.AfterFunc(refusalWait, r.cancel)
	_, _ = r.Body(maxRefusal)
	giveUp.Stop()
	r.Close()
	failure := &evidence.Failure{Fault: fault, Request: requestLine(r.answer.Request.Method, r.URL()), Status: r.answer.StatusCode,
		Body: kept(string(r.read[:min(len(r.read), maxKept+1)])), ContentType: kept(r.Header("Content-Type")), RetryAfter: kept(r.Header("Retry-After")),
		Compressed: r.answer.Uncompressed, Challenge: kept(strings.Join(r.answer.Header.Values("WWW-Authenticate"), ", "))}
	if err != nil && !errors.Is(err, io.EOF) {
		failure.Error = kept(err.Error())
	}
	return failure
}

func (c *Client) refusal(r *Response) *evidence.Failure {
	failure := r.Failure(evidence.BadStatus, nil)
	if next, err := r.answer.Location(); err == nil && failure.Status/100 == 3 {
		// The body of a redirect repeats the address, query and all.
		failure.Fault, failure.Location, failure.Body = evidence.Redirected, bare(next), ""
		if !c.Holds(next) {
			failure.Fault = evidence.ForeignRedirect
		}
	} else if failure.Status == http.StatusProxyAuthRequired {
		failure.Fault = evidence.ProxyRefused
	}
	return failure
}

func kept(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(clip.Words(text, maxKept), "?"))
}
