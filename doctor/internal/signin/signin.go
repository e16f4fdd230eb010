// Package signin gets and renews an OAuth token as a client does, and notes the step that fails. Tokens stay in memory.
package signin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcp-doctor/doctor/internal/origin"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

// stepWait bounds each request to the authorization server.
const stepWait = 20 * time.Second

// Options say where and how to sign in.
type Options struct {
	Origin origin.Options
	// Challenge is the WWW-Authenticate header that asked for it.
	Challenge string
	Entry     clients.OAuth
	// Open sends the user to a page, and Wait is how long they have there.
	Open func(link string)
	Wait time.Duration
	// Learn is told each secret before it is used.
	Learn func(name, value string)
}

// Account is one sign-in, which may have failed. It is safe for concurrent use.
type Account struct {
	options Options
	web     *origin.Client
	server  origin.Metadata
	config  oauth2.Config
	// Metadata is what the server publishes, also on other origins. It may be nil.
	Metadata *evidence.SignIn

	mu       sync.Mutex
	grant    evidence.Grant
	token    *oauth2.Token
	issuedAt time.Time
	// issued are all the tokens so far.
	issued []*oauth2.Token
}

// Run signs in. It fails only for a URL that cannot be used; any other fault is in the account's Grant.
func Run(ctx context.Context, options Options) (*Account, error) {
	options.Origin.Roams = true
	web, err := origin.New(options.Origin)
	if err != nil {
		return nil, err
	}
	a := &Account{options: options, web: web}
	if !a.discover(ctx) {
		return a, nil
	}
	back, err := listen(options.Entry.Redirect)
	if err != nil {
		a.fail(evidence.StepListen, err)
		return a, nil
	}
	defer back.close()
	a.config.RedirectURL, a.grant.Redirect = back.address, back.address
	if a.config.ClientID == "" && !a.register(ctx) {
		return a, nil
	}
	verifier := oauth2.GenerateVerifier()
	if code := a.authorize(ctx, back, verifier); code != "" {
		a.obtain(ctx, evidence.StepExchange, url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {back.address}})
	}
	return a, nil
}

// discover leaves the reading to origin, since the Go SDK refuses metadata that most clients take.
func (a *Account) discover(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, stepWait)
	defer cancel()
	var resource origin.Metadata
	a.Metadata, resource, a.server = a.web.Discover(ctx, a.options.Challenge)
	found := cmp.Or(a.Metadata, &evidence.SignIn{})
	switch {
	case len(found.Issuers) == 0:
		return a.fail(evidence.StepDiscovery, errors.New("the server's OAuth metadata cannot be read"))
	case slices.Contains([]evidence.SignInFlaw{evidence.OtherResource, evidence.InnerAddress, evidence.BadMetadata}, found.Flaw):
		return a.fail(evidence.StepDiscovery, errors.New(found.Detail))
	case found.Flaw == evidence.NoIssuerMetadata: // clients then go by the paths of 2025-03-26
		root := strings.Join(strings.SplitN(found.Issuers[0], "/", 4)[:3], "/")
		a.server = origin.Metadata{Authorize: root + "/authorize", Token: root + "/token", Register: root + "/register"}
	}
	a.grant.Issuer, a.grant.Resource = cmp.Or(a.server.Issuer, found.Issuers[0]), resource.Resource
	for _, endpoint := range []string{found.Issuers[0], a.server.Authorize, a.server.Token} {
		if address, err := url.Parse(endpoint); err != nil || !a.web.MayVisit(address) {
			return a.fail(evidence.StepDiscovery, errors.New(cmp.Or(endpoint, found.Issuers[0])+" gives no HTTPS address to sign in at"))
		}
	}
	entry := a.options.Entry
	a.options.Learn("client_secret", entry.ClientSecret)
	a.grant.OwnClient, a.grant.Scopes = entry.ClientID != "", a.scopes(resource)
	a.config = oauth2.Config{ClientID: entry.ClientID, ClientSecret: entry.ClientSecret, Scopes: a.grant.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: a.server.Authorize, AuthStyle: oauth2.AuthStyleInParams}}
	if entry.ClientSecret != "" && !slices.Contains(a.server.Methods, "client_secret_post") {
		a.config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return true
}

// scopes are the entry's, or else those that the server asks for, or else all that it has.
func (a *Account) scopes(resource origin.Metadata) []string {
	scopes := resource.Scopes
	challenges, _ := oauthex.ParseWWWAuthenticate([]string{a.options.Challenge})
	for _, challenge := range challenges {
		if named := challenge.Params["scope"]; named != "" {
			scopes = strings.Fields(named)
		}
	}
	if own := a.options.Entry.Scopes; len(own) > 0 {
		scopes = own
	}
	const renewable = "offline_access"
	if len(scopes) > 0 && slices.Contains(a.server.Scopes, renewable) && !slices.Contains(scopes, renewable) {
		return append(slices.Clone(scopes), renewable)
	}
	return scopes
}

func (a *Account) register(ctx context.Context) bool {
	if a.server.Register == "" && a.server.URLAsClientID {
		return a.fail(evidence.StepIdentity, errors.New("it has no registration_endpoint"))
	} else if a.server.Register == "" {
		return a.fail(evidence.StepRegistration, errors.New("it has no registration_endpoint"))
	}
	method := "none"
	if len(a.server.Methods) > 0 && !slices.Contains(a.server.Methods, method) {
		method = "client_secret_basic"
		if slices.Contains(a.server.Methods, "client_secret_post") {
			method = "client_secret_post"
		}
	}
	client, err := oauthex.RegisterClient(ctx, a.server.Register, &oauthex.ClientRegistrationMetadata{ClientName: "mcp-doctor", ApplicationType: "native",
		RedirectURIs: []string{a.config.RedirectURL}, TokenEndpointAuthMethod: method, Scope: strings.Join(a.config.Scopes, " "),
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}}, a.http())
	if err != nil {
		return a.fail(evidence.StepRegistration, err)
	}
	a.options.Learn("client_secret", client.ClientSecret)
	a.config.ClientID, a.config.ClientSecret = client.ClientID, client.ClientSecret
	if client.ClientSecret != "" && cmp.Or(client.TokenEndpointAuthMethod, method) == "client_secret_basic" {
		a.config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return true
}

func (a *Account) link(state, verifier string) string {
	parameters := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if a.grant.Resource != "" {
		parameters = append(parameters, oauth2.SetAuthURLParam("resource", a.grant.Resource))
	}
	return a.config.AuthCodeURL(state, parameters...)
}

// fail notes the first step that does, and is always false.
func (a *Account) fail(step evidence.SignInStep, err error) bool {
	// The libraries quote an answer that they cannot read, which may hold a secret.
	words, _, _ := strings.Cut(err.Error(), "\n")
	words, _, _ = strings.Cut(words, "({")
	answer := evidence.Failure{Error: words}
	if refused, ok := errors.AsType[refusal](err); ok {
		answer = *refused.Failure
	}
	if a.grant.Failed == "" {
		a.grant.Failed, a.grant.Answer = step, answer
	}
	return false
}

// Grant is the evidence so far.
func (a *Account) Grant() *evidence.Grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	return new(a.grant)
}

// Serves reports whether the token is for a URL: the one that asked for it, or another within its resource.
func (a *Account) Serves(address string) bool {
	return address == a.options.Origin.URL || a.Grant().Resource != "" && a.signedIn() && origin.Within(address, a.Grant().Resource)
}

// refusal carries a failed request through the libraries.
type refusal struct{ *evidence.Failure }

func (refusal) Error() string { return "the request failed" }

// courier sends the libraries' requests by origin's rules.
type courier struct{ web *origin.Client }

func (a *Account) http() *http.Client {
	return &http.Client{Transport: courier{a.web}, Timeout: stepWait}
}

func (c courier) RoundTrip(request *http.Request) (*http.Response, error) {
	if !c.web.MayVisit(request.URL) {
		return nil, errors.New("the address is not HTTPS")
	}
	body, _ := io.ReadAll(cmp.Or[io.Reader](request.Body, http.NoBody))
	answer, failure := c.web.Fetch(request.Context(), request.Method, request.URL, request.Header.Clone(), body)
	if failure != nil {
		return nil, refusal{failure}
	}
	return answer, nil
}
