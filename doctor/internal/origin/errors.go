package origin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"mcp-doctor/internal/evidence"
)

const (
	// windowsRefused is WSAECONNREFUSED, which syscall.ECONNREFUSED does not match.
	windowsRefused = syscall.Errno(10061)
	familyWait     = 500 * time.Millisecond
	maxNames       = 20
)

// progress is how far one request got.
type progress struct{ badHandshake, connection atomic.Bool }

// tunnelError is the status with which a proxy refused CONNECT.
type tunnelError int

func (e tunnelError) Error() string { return "the proxy refused to connect" }

func tunnelAnswered(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
	if answer.StatusCode != http.StatusOK {
		return tunnelError(answer.StatusCode)
	}
	return nil
}

// explain sorts the error of a request that got no answer.
func (c *Client) explain(err error, reached *progress) *evidence.Failure {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // the outer one quotes the URL
	}
	failure := &evidence.Failure{Fault: evidence.NoConnection, Error: kept(err.Error())}
	refused, _ := errors.AsType[*tls.CertificateVerificationError](err)
	status, _ := errors.AsType[tunnelError](err)
	lookUp, _ := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[net.Error](err)
	operation, _ := errors.AsType[*net.OpError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case refused != nil && len(refused.UnverifiedCertificates) > 0:
		failure.Fault, failure.Certificate = evidence.BadCertificate, describe(refused)
	case status != 0:
		failure.Fault, failure.Status, failure.Error = evidence.ProxyRefused, int(status), ""
	case lookUp != nil:
		// The whole error would name the user's DNS server.
		failure.Fault, failure.Error = evidence.NameNotFound, lookUp.Name+": "+lookUp.Err[strings.LastIndex(lookUp.Err, ": ")+1:]
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, windowsRefused):
		failure.Fault = evidence.ConnectRefused
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		failure.Fault = evidence.NotTLS
	case reached.badHandshake.Load(), operation != nil && operation.Op == "remote error":
		failure.Fault = evidence.TLSFailed
	case strings.Contains(failure.Error, "malformed"): // net/http has no type for these
		failure.Fault = evidence.NotHTTP
	case reached.connection.Load():
		failure.Fault = evidence.Dropped
	case network != nil && network.Timeout():
		failure.Fault = evidence.ConnectTimeout
	}
	return failure
}

func describe(refused *tls.CertificateVerificationError) *evidence.Certificate {
	leaf := refused.UnverifiedCertificates[0]
	names := slices.Clone(leaf.DNSNames)
	for _, address := range leaf.IPAddresses {
		names = append(names, address.String())
	}
	issuer := cmp.Or(leaf.Issuer.CommonName, leaf.Issuer.String())
	if owner := strings.Join(leaf.Issuer.Organization, ", "); !strings.Contains(issuer, owner) {
		issuer += " (" + owner + ")"
	}
	certificate := &evidence.Certificate{Flaw: evidence.UnknownIssuer, Subject: kept(leaf.Subject.CommonName), Issuer: kept(issuer),
		Names: names[:min(len(names), maxNames)], From: leaf.NotBefore, Until: leaf.NotAfter, SelfSigned: bytes.Equal(leaf.RawIssuer, leaf.RawSubject)}
	// The dates are read here because each system's verifier words them in its own way.
	_, wrongName := errors.AsType[x509.HostnameError](refused.Err)
	switch now := time.Now(); {
	case now.After(leaf.NotAfter):
		certificate.Flaw = evidence.Expired
	case now.Before(leaf.NotBefore):
		certificate.Flaw = evidence.NotYetValid
	case wrongName:
		certificate.Flaw = evidence.WrongName
	}
	return certificate
}

// OtherFamily finds a loopback address that listens on the port of a local URL, or returns "".
// It only opens and closes a connection, and sends nothing.
func (c *Client) OtherFamily(ctx context.Context) string {
	if facts := c.Facts(); !facts.Loopback || facts.Proxy != "" {
		return ""
	}
	for _, host := range []string{"127.0.0.1", "::1"} {
		ctx, cancel := context.WithTimeout(ctx, familyWait) // Windows takes seconds to refuse
		conn, err := c.options.Dial(ctx, "tcp", net.JoinHostPort(host, port(c.URL)))
		cancel()
		if err == nil && conn.Close() == nil && host != c.URL.Hostname() {
			return host
		}
	}
	return ""
}
