package causes

import (
	"fmt"

	"mcp-doctor/internal/evidence"
)

const ownClientID pattern = `(?i)client_?id`

func (c conversation) needsSignIn() *Finding {
	f := httpAuth.finding(observed, "the server is reachable and needs you to sign in").as(Warning).
		help("add --sign-in to check its tools too; %s needs a sign-in of its own", c.caller())
	if broken := c.brokenSignIn(); broken != nil {
		f = broken
	}
	f.with("http", c.Request+" got "+c.answer())
	if len(c.SignIn.Issuers) == 0 {
		f.Certainty = suspected
		return f.with("oauth", "its metadata is at "+c.SignIn.Metadata+", which is another origin and was not read")
	}
	switch c.SignIn.Flaw {
	case evidence.NoResource:
		f.Message += ", but its OAuth metadata names no resource, so clients ignore it and the sign-in may fail"
	case evidence.NoIssuerMetadata:
		f.Message += ", but publishes no metadata for its authorization server, so the sign-in may fail"
	case evidence.OtherIssuer:
		f.Message += fmt.Sprintf(", but its authorization server calls itself %s, which strict clients refuse", c.SignIn.Detail)
	}
	return f.with("oauth", "through "+some(c.SignIn.Issuers, 3))
}

func (c conversation) brokenSignIn() *Finding {
	detail := c.SignIn.Detail
	switch c.SignIn.Flaw {
	case evidence.OtherResource:
		return oauthInvalid.finding(observed, "the server's OAuth metadata is for %s and not for the entry's URL, so clients refuse to sign in", detail).by(user).
			help("if %s is this server, write that as the URL; otherwise whoever runs it has to set its public address", detail)
	case evidence.InnerAddress:
		return oauthInvalid.finding(observed, "the server sends clients to %s to sign in, which exists only on its own machine", detail).
			help("tell whoever runs the server to set its public address to %s://%s", c.url.Scheme, c.url.Host)
	case evidence.BadMetadata:
		return oauthInvalid.finding(observed, "clients cannot sign in, because the OAuth metadata %s", detail).
			help("tell whoever runs the server; if its instructions offer a token, put that in the entry's headers")
	case evidence.NoRegistration:
		if !ownClientID.Matches(c.Server.Written) {
			return oauthInvalid.finding(suspected, "the server needs a sign-in, but offers no dynamic client registration").by(user).with("oauth", detail+" has no registration_endpoint").
				help("get a client ID or a token from whoever runs the server, and give it to %s as the server's instructions say", c.caller())
		}
	}
	return nil
}

// AwaitsSignIn reports a remote server whose only fault is that the doctor has not signed in.
func AwaitsSignIn(findings []Finding) bool {
	return len(findings) > 0 && findings[0].Severity == Warning && findings[0].Code == httpAuth
}
