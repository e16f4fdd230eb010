package causes

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

const (
	tellOperator = "tell whoever runs the server"

	describedError pattern = `(?i)\berror_description\s*=\s*"([^"]+)"`
	aboutRedirect  pattern = `(?i)redirect`
)

// oauthReason is the error in an answer as OAuth words it, or else as HTTP does.
func (c conversation) oauthReason() string {
	body := wire.AsObject([]byte(c.Body))
	code, _ := body.Text("error")
	description, _ := body.Text("error_description")
	_, challenged := describedError.Find([]string{c.Challenge})
	if reason := strings.Trim(code+": "+cmp.Or(description, challenged), ": "); reason != "" {
		return reason
	} else if c.Status == 0 {
		return c.Error
	}
	return c.answerInFull()
}

// failedSignIn names the step at which the doctor's own sign-in stopped.
func (c conversation) failedSignIn() *Finding {
	grant := c.Grant
	if grant == nil || c.SignIn == nil || slices.Contains([]evidence.SignInStep{"", evidence.StepRefresh, evidence.StepRenewed}, grant.Failed) {
		return nil
	}
	if broken := c.brokenSignIn(); broken != nil && (grant.Failed == evidence.StepDiscovery || grant.Failed == evidence.StepRegistration) {
		return broken
	}
	c.Failure = grant.Answer
	f := signInFailed.finding(observed, "the sign-in stops at the search for the authorization server").by(author).help(tellOperator)
	switch reason := c.oauthReason(); grant.Failed {
	case evidence.StepIdentity:
		f.reworded("the doctor cannot sign in, since the server takes only clients that publish a client ID document").by(user).
			help("sign in from %s; to check the tools here, put a client ID in the entry, or a token in its headers", c.caller())
		if c.Trace.Call == nil {
			f.unchecked()
		}
	case evidence.StepListen:
		f.reworded("the doctor cannot listen for the browser's return").by(user).help("end the other sign-in or program that has the port")
	case evidence.StepRegistration:
		f.reworded("the authorization server refuses the registration of a new client").by(user).
			help("it may admit only clients that it knows; if %s cannot sign in either, get a client ID or a token from whoever runs it", c.caller())
		if aboutRedirect.Matches(reason) {
			f.reworded("the authorization server refuses a registration with the redirect to " + grant.Redirect).by(author).
				help(tellOperator + " to allow redirects to 127.0.0.1 and localhost, on any port")
		}
	case evidence.StepRedirect:
		f.reworded("the sign-in page does not know the client ID").by(user).help("check the entry's client ID; without one, tell whoever runs the server that it forgets registrations")
		if aboutRedirect.Matches(c.Body) {
			f.reworded("the sign-in page refuses the redirect to " + grant.Redirect).
				help("allow that address in the settings of the OAuth app, or name an allowed one in the entry's oauth as redirectUri or callbackPort")
		}
		if grant.OwnClient {
			f.with("note", "the client ID is the entry's; "+c.caller()+" may use another redirect than the doctor")
		}
	case evidence.StepWait:
		f.reworded("the sign-in was never finished, as the browser did not come back with your consent").by(user).
			help("run it again and agree in a browser on this machine; if the page shows an error, that is the cause")
	case evidence.StepDenied:
		f.reworded("consent to the sign-in was denied").by(user).help("run it again and agree; if you did, ask your administrator to let your account use this app")
	case evidence.StepReturn:
		f.reworded("the sign-in page sends the browser back without a usable code").with("asked for", describeRequest(grant))
	case evidence.StepExchange:
		f.reworded("you signed in, but the exchange of the code for a token fails")
		if grant.OwnClient {
			f.by(user).help("check the client ID and secret in the entry; the doctor reads no secret that %s has stored", c.caller())
		}
	}
	f.Message += ": " + clipped(c.oauthReason())
	c.Error = "" // it is in the message
	if c.Fault != "" && c.Status == 0 {
		f.reworded(fmt.Sprintf("the authorization server cannot be reached for the %s: %s", grant.Failed, grant.Answer.Error)).by(unknown).
			help("check your network and proxy; if they are in order, " + tellOperator)
	}
	return withGrant(c.withAnswer(f), grant)
}

func describeRequest(grant *evidence.Grant) string {
	return fmt.Sprintf("the scopes %s, for the resource %s", scopesOf(grant), cmp.Or(grant.Resource, "(none)"))
}

func scopesOf(grant *evidence.Grant) string { return cmp.Or(strings.Join(grant.Scopes, " "), "(none)") }

func withGrant(f *Finding, grant *evidence.Grant) *Finding {
	if grant.Issuer != "" {
		f.with("oauth", "through "+grant.Issuer)
	}
	if claims := grant.Claims; claims != nil {
		expiry := "(none)"
		if !claims.Expires.IsZero() {
			expiry = claims.Expires.Format(time.RFC3339)
		}
		f.with("claims", fmt.Sprintf("issuer %s, audience %s, expiry %s", cmp.Or(claims.Issuer, "(none)"), cmp.Or(some(claims.Audience, 4), "(none)"), expiry))
	}
	return f
}

// refusedGrant is a server that turns away the token of the sign-in which it asked for.
func (c conversation) refusedGrant() *Finding {
	grant := c.Grant
	if grant == nil || c.Status != http.StatusUnauthorized && (c.Status != http.StatusForbidden || c.checksHeader() != "") {
		return nil
	}
	f := httpAuth.finding(observed, "you signed in, but the server refuses the token that its own authorization server gave: %s", clipped(c.oauthReason())).by(author).
		help(tellOperator + ": its check of tokens disagrees with its authorization server, so signing in again will not help")
	same := func(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
	claims := cmp.Or(grant.Claims, &evidence.Claims{})
	switch _, needed := scopeParameter.Find([]string{c.Challenge}); {
	case tooLittleScope.Matches(c.Challenge + c.bodyText()):
		f.reworded(fmt.Sprintf("the server needs the scope %s, but the sign-in granted %s", cmp.Or(needed, "that its instructions name"), scopesOf(grant))).by(user).
			help("add it to the scopes in the entry's oauth, and sign in again; if it is still not granted, ask whoever runs the server")
	case grant.Failed != "":
		return c.renewalFault()
	case c.Status == http.StatusForbidden:
		f.reworded("you signed in, but the server forbids your account this: " + clipped(c.oauthReason())).by(user).help("sign in with another account, or ask for access")
	case claims.Expired:
		f.with("note", "the token had expired when it was given out, so one of the clocks is wrong")
	case len(claims.Audience) > 0 && grant.Resource != "" && !slices.ContainsFunc(claims.Audience, func(a string) bool { return same(a, grant.Resource) }):
		f.with("note", "the token's audience is not the resource that was asked for, "+grant.Resource)
	case claims.Issuer != "" && !same(claims.Issuer, grant.Issuer):
		f.with("note", "the token's issuer is not the authorization server that the metadata names")
	}
	return withGrant(c.withAnswer(f), grant)
}

// notRenewed is a sign-in that works only as long as its first token.
func (c conversation) notRenewed() *Finding {
	const shortLived = 24 * time.Hour
	grant := c.Grant
	if grant == nil || c.Trace.Hold != nil && c.Trace.Hold.Answer.Status == http.StatusUnauthorized {
		return nil // lostWhenIdle says it
	}
	if f := c.renewalFault(); grant.Failed != "" || !grant.Renewable && grant.Lifetime > 0 && grant.Lifetime.Duration() < shortLived {
		f.Message += ", so the sign-in ends when the token does"
		if grant.Lifetime > 0 {
			f.Message += ", after " + span(grant.Lifetime)
		}
		return f.as(Warning)
	}
	return nil
}

func (c conversation) renewalFault() *Finding {
	grant := c.Grant
	c.Failure = grant.Answer
	f := tokenNotRenewed.finding(observed, "the authorization server gives no refresh token").help("sign in again whenever %s asks, and %s", c.caller(), tellOperator)
	switch {
	case grant.Failed == evidence.StepRefresh:
		f.reworded("the refresh of the token fails (" + clipped(c.oauthReason()) + ")")
	case grant.Failed == evidence.StepRenewed:
		f.reworded("the server refuses the token that a refresh gives (" + clipped(c.oauthReason()) + ")")
	case grant.Renewable:
		f.reworded("the server refuses the token, even after a refresh")
	}
	return withGrant(c.withAnswer(f), grant)
}
