package evidence

import "time"

// Exchange is the HTTP side of a conversation with a remote server.
type Exchange struct {
	// Transport is the one that was spoken. It differs from the launch's when the client fell back.
	Transport Transport `json:"transport,omitempty"`
	// Peer is the address that took the connection.
	Peer string `json:"peer,omitempty"`
	// Proxy is a host and port, and ProxyVariable the variable that named it.
	Proxy         string `json:"proxy,omitempty"`
	ProxyVariable string `json:"proxyVariable,omitempty" redact:"-"`
	// Loopback means that the URL names this machine.
	Loopback    bool        `json:"loopback,omitempty"`
	Authorities []Authority `json:"authorities,omitempty"`
	// PrivateAuthority names the root that vouches for the server, if it is not on Mozilla's list.
	PrivateAuthority string `json:"privateAuthority,omitempty"`
	// Credentials name the headers and parts of the URL that carried a secret.
	Credentials []string `json:"credentials,omitempty"`
	// Endpoint means that an HTTP+SSE stream said where to post. Session means that the server gave out a session id.
	Endpoint bool `json:"endpoint,omitempty"`
	Session  bool `json:"session,omitempty"`

	Failure
	// OtherFamily is the loopback address that listens on the port, when the URL's own refuses.
	OtherFamily string `json:"otherFamily,omitempty"`
	// SignIn is set when the server refused a request and publishes how to sign in.
	SignIn *SignIn `json:"signIn,omitempty"`
	// Grant is set when the doctor has signed in, or tried to.
	Grant *Grant `json:"grant,omitempty"`
	// Lapses are the answers that broke a rule of the transport without ending the conversation.
	Lapses []Failure `json:"lapses,omitempty"`
	// Sharing is set when the server does not serve further clients.
	Sharing *Sharing `json:"sharing,omitempty"`
}

// Sharing is a limit on a server's clients, with the request that met it.
type Sharing struct {
	Limit   SessionLimit `json:"limit" redact:"-"`
	Refusal Failure      `json:"refusal"`
}

// SessionLimit is how many clients a server can have.
type SessionLimit string

const (
	OneEver    SessionLimit = "one-ever" // until it is restarted
	OneAtATime SessionLimit = "one-at-a-time"
	NewestOnly SessionLimit = "newest-only"
)

// Failure is the first request that went wrong. It is zero when none did.
type Failure struct {
	Fault HTTPFault `json:"fault,omitempty"`
	// Error is the system's own wording.
	Error string `json:"error,omitempty"`
	// Request is the method and path. The query is left out, since it may hold a session id.
	Request string `json:"request,omitempty"`
	// Status and Body are those of the answer, if there was one. Only the start of the body is kept.
	Status      int    `json:"status,omitempty"`
	Body        string `json:"body,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	// Compressed means that the answer came packed with gzip.
	Compressed bool `json:"compressed,omitempty"`
	// Challenge is the WWW-Authenticate header.
	Challenge  string `json:"challenge,omitempty"`
	RetryAfter string `json:"retryAfter,omitempty"`
	// Location is where a redirect or an endpoint event pointed, without its query.
	Location    string       `json:"location,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`
}

// HTTPFault is the way in which a request went wrong.
type HTTPFault string

const (
	NameNotFound   HTTPFault = "name-not-found"
	ConnectRefused HTTPFault = "refused"
	ConnectTimeout HTTPFault = "timed-out"
	NoConnection   HTTPFault = "no-connection" // for any other reason, such as no route
	ProxyRefused   HTTPFault = "proxy-refused" // the proxy answered in the server's place
	NotTLS         HTTPFault = "not-tls"
	TLSFailed      HTTPFault = "tls-failed" // for a reason other than the server's certificate
	BadCertificate HTTPFault = "bad-certificate"
	Dropped        HTTPFault = "dropped"
	NotHTTP        HTTPFault = "not-http"

	BadStatus       HTTPFault = "bad-status"
	Redirected      HTTPFault = "redirected" // within the origin, but in a loop or turning POST into GET
	ForeignRedirect HTTPFault = "foreign-redirect"
	ForeignEndpoint HTTPFault = "foreign-endpoint"
	NotMessage      HTTPFault = "not-a-message" // a success that holds something else, such as a page
	Oversized       HTTPFault = "oversized"
	Unanswered      HTTPFault = "unanswered"  // the response ended without the reply
	OldStream       HTTPFault = "old-stream"  // a POST opened an HTTP+SSE stream
	NoEndpoint      HTTPFault = "no-endpoint" // a GET opened a stream that never said where to post

	NotAccepted HTTPFault = "not-accepted" // a notification got another success than 202
	NoStream    HTTPFault = "no-stream"    // the optional GET got neither a stream nor 405
)

// Authority is a variable that names more certificates to trust.
type Authority struct {
	Variable string `json:"variable" redact:"-"`
	Path     string `json:"path"`
	// Error is why it added none.
	Error string `json:"error,omitempty"`
}

// Certificate is one that was refused.
type Certificate struct {
	Flaw       CertificateFlaw `json:"flaw"`
	Subject    string          `json:"subject"`
	Issuer     string          `json:"issuer"`
	Names      []string        `json:"names,omitempty"`
	From       time.Time       `json:"from" redact:"-"`
	Until      time.Time       `json:"until" redact:"-"`
	SelfSigned bool            `json:"selfSigned,omitempty"`
}

// CertificateFlaw is why a certificate was refused.
type CertificateFlaw string

const (
	UnknownIssuer CertificateFlaw = "unknown-issuer"
	Expired       CertificateFlaw = "expired"
	NotYetValid   CertificateFlaw = "not-yet-valid"
	WrongName     CertificateFlaw = "wrong-name"
)

// SignIn is a server's OAuth metadata.
type SignIn struct {
	Metadata string `json:"metadata"`
	// Issuers are empty when the metadata is on another origin, and so was not read.
	Issuers []string `json:"issuers,omitempty"`
	// Flaw is the first thing that hinders a sign-in. Detail is the address concerned, or for BadMetadata a phrase.
	Flaw   SignInFlaw `json:"flaw,omitempty" redact:"-"`
	Detail string     `json:"detail,omitempty"`
}

// SignInFlaw is a fault in OAuth metadata.
type SignInFlaw string

const (
	OtherResource    SignInFlaw = "other-resource"
	NoResource       SignInFlaw = "no-resource"
	InnerAddress     SignInFlaw = "inner-address"
	BadMetadata      SignInFlaw = "bad-metadata"
	NoRegistration   SignInFlaw = "no-registration"
	NoIssuerMetadata SignInFlaw = "no-issuer-metadata"
	OtherIssuer      SignInFlaw = "other-issuer"
)

// Bridged is a direct conversation with the server behind a bridge that failed.
type Bridged struct {
	Launch Launch `json:"launch"`
	Trace  Trace  `json:"trace"`
}
