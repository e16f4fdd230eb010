package evidence

import "time"

// Grant is what came of the doctor's own sign-in. It never holds a token.
type Grant struct {
	// Issuer is the authorization server, Resource what the token was asked for, and Redirect where the browser was to return.
	Issuer   string `json:"issuer,omitempty"`
	Resource string `json:"resource,omitempty"`
	Redirect string `json:"redirect,omitempty"`
	// OwnClient means that the client ID was the entry's.
	OwnClient bool `json:"ownClient,omitempty"`
	// Failed is the first step that did, and Answer how.
	Failed SignInStep `json:"failed,omitempty" redact:"-"`
	Answer Failure    `json:"answer,omitzero"`

	// Scopes are those that were granted, or else asked for. Lifetime is zero when it is not known.
	Scopes    []string `json:"scopes,omitempty"`
	Lifetime  Millis   `json:"lifetimeMs,omitempty"`
	Renewable bool     `json:"renewable,omitempty"`
	// Claims are those of the latest token, if it is a JWT.
	Claims *Claims `json:"claims,omitempty"`
}

// SignInStep is a part of signing in, and of staying signed in.
type SignInStep string

const (
	StepDiscovery    SignInStep = "discovery"
	StepIdentity     SignInStep = "identity" // only a client that publishes its own metadata can sign in
	StepListen       SignInStep = "listen"   // for the browser's return
	StepRegistration SignInStep = "registration"
	StepRedirect     SignInStep = "redirect" // the sign-in page refuses the client or its return address
	StepWait         SignInStep = "wait"     // the browser never came back
	StepDenied       SignInStep = "denied"
	StepReturn       SignInStep = "return" // it came back with another error, or with what a client must refuse
	StepExchange     SignInStep = "exchange"
	StepRefresh      SignInStep = "refresh"
	StepRenewed      SignInStep = "renewed" // the server refuses the token that the refresh gave
)

// Claims are what a token says of itself. Nothing about its user is read.
type Claims struct {
	Issuer   string    `json:"issuer,omitempty"`
	Audience []string  `json:"audience,omitempty"`
	Expires  time.Time `json:"expires,omitzero" redact:"-"`
	// Expired means that it had already when it was given out, by this machine's clock.
	Expired bool `json:"expired,omitempty"`
}

// Hold is what came of leaving a session idle, and then asking for the tools again.
type Hold struct {
	// Idle is for how long it was, which is less than was asked if the server left first.
	Idle Millis `json:"idleMs"`
	// Lost is how the session was, or empty. Answer, Error and Stderr are the server's last words.
	Lost   Ending    `json:"lost,omitempty"`
	Answer Failure   `json:"answer,omitzero"`
	Error  *RPCError `json:"error,omitempty"`
	Exit   *Exit     `json:"exit,omitempty"`
	Stderr []string  `json:"stderr,omitempty"`
	// Reconnects means that a new session then worked.
	Reconnects bool `json:"reconnects,omitempty"`
	// StreamCut is for how long the first event stream that was cut had been open.
	StreamCut Millis `json:"streamCutMs,omitempty"`
}
