package origin

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"mcp-doctor/internal/evidence"
)

// MayVisit reports whether a sign-in may go to an address: over HTTPS, or on this machine for a server that is too.
func (c *Client) MayVisit(address *url.URL) bool {
	if isLoopback(address.Hostname()) {
		return c.Facts().Loopback && isWeb(address.String())
	}
	return address.Scheme == "https"
}

func (c *Client) reaches(address *url.URL) bool {
	return c.Holds(address) || c.options.Roams && c.MayVisit(address)
}

// Fetch sends neither the entry's headers nor a token. It follows no redirect that leaves the address's own origin.
func (c *Client) Fetch(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*http.Response, *evidence.Failure) {
	if !c.Holds(to) && c.reaches(to) {
		options := c.options
		options.URL, options.Connected = to.String(), nil
		other, err := New(options)
		if err != nil {
			return nil, &evidence.Failure{Error: err.Error()}
		}
		defer other.Close()
		c = other
	}
	response, failure := c.do(ctx, method, to, header, body)
	if failure != nil {
		return nil, failure
	}
	defer response.Close()
	text, _ := response.Body(maxMetadata)
	answer := *response.answer
	answer.Body = io.NopCloser(bytes.NewReader(text))
	return &answer, nil
}
