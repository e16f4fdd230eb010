package signin

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// revokeWait bounds the farewell to the authorization server.
const revokeWait = 3 * time.Second

// obtain asks for a token. It goes through clientcredentials, which alone can send the resource with any grant.
func (a *Account) obtain(ctx context.Context, step evidence.SignInStep, form url.Values) {
	if a.grant.Resource != "" {
		form.Set("resource", a.grant.Resource)
	}
	request := clientcredentials.Config{ClientID: a.config.ClientID, ClientSecret: a.config.ClientSecret, TokenURL: a.server.Token,
		AuthStyle: a.config.Endpoint.AuthStyle, EndpointParams: form}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, a.http()))
	if err != nil {
		a.fail(step, err)
		return
	}
	a.options.Learn("access_token", token.AccessToken)
	a.options.Learn("refresh_token", token.RefreshToken)
	a.token, a.issuedAt, a.issued = token, time.Now(), append(a.issued, token)
	a.grant.Claims, a.grant.Renewable = claimsOf(token.AccessToken), token.RefreshToken != ""
	if claims := a.grant.Claims; claims != nil && token.Expiry.IsZero() && !claims.Expired {
		token.Expiry = claims.Expires
	}
	if !token.Expiry.IsZero() {
		a.grant.Lifetime = evidence.Ms(time.Until(token.Expiry).Round(time.Second))
	}
	if granted, _ := token.Extra("scope").(string); granted != "" {
		a.grant.Scopes = strings.Fields(granted)
	}
}

// claimsOf is nil for a token that is no JWT.
func claimsOf(token string) *evidence.Claims {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	members := wire.AsObject(payload)
	if members == nil {
		return nil
	}
	claims := &evidence.Claims{Audience: members.Texts("aud")}
	claims.Issuer, _ = members.Text("iss")
	if only, ok := members.Text("aud"); ok {
		claims.Audience = []string{only}
	}
	const lastYear = 253402300799 // JSON holds no later time
	if seconds, err := strconv.ParseFloat(string(members["exp"]), 64); err == nil && seconds > 0 && seconds < lastYear {
		claims.Expires = time.Unix(int64(seconds), 0).UTC()
		claims.Expired = claims.Expires.Before(time.Now())
	}
	return claims
}

func (a *Account) signedIn() bool { return a.current() != "" }

func (a *Account) current() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.token == nil {
		return ""
	}
	return a.token.AccessToken
}

// Token gives the one to send, or "". Like a client, it renews one that is running out, or that has just been refused.
func (a *Account) Token(ctx context.Context, refused string) string {
	a.renewIf(ctx, func() bool {
		age, lifetime := time.Since(a.issuedAt), a.grant.Lifetime.Duration()
		return lifetime > 0 && age > lifetime*9/10 || refused == a.token.AccessToken && age > time.Second
	})
	return a.current()
}

func (a *Account) renewIf(ctx context.Context, due func() bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.grant.Renewable && a.grant.Failed == "" && due() {
		// The end of the request that needed it must not lose a token that replaces the last.
		a.obtain(context.WithoutCancel(ctx), evidence.StepRefresh, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {a.token.RefreshToken}})
	}
}

// TryRefresh renews a token that works, unless that has been done, and shows the new one to the server.
func (a *Account) TryRefresh(ctx context.Context) {
	first := false
	a.renewIf(ctx, func() bool {
		first = len(a.issued) == 1
		return first
	})
	if !first || a.Grant().Failed != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stepWait)
	defer cancel()
	header := http.Header{"Authorization": {"Bearer " + a.current()}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, failure := a.web.Do(ctx, http.MethodPost, a.web.URL, header, []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if failure == nil {
		response.Close()
	} else if failure.Status == http.StatusUnauthorized {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.token = a.issued[0] // for the rest of the check
		a.fail(evidence.StepRenewed, refusal{failure})
	}
}

// Close revokes the tokens, where the server allows.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.web.Close()
	// With the entry's own client ID, a revocation can end the grant that the user's client holds too.
	if a.server.Revoke == nil || a.grant.OwnClient {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), revokeWait)
	defer cancel()
	for _, token := range slices.Backward(a.issued) {
		a.revoke(ctx, "refresh_token", token.RefreshToken)
		a.revoke(ctx, "access_token", token.AccessToken)
	}
}

func (a *Account) revoke(ctx context.Context, kind, token string) {
	form := url.Values{"token": {token}, "token_type_hint": {kind}, "client_id": {a.config.ClientID}}
	inHeader := a.config.Endpoint.AuthStyle == oauth2.AuthStyleInHeader
	if !inHeader {
		form.Set("client_secret", a.config.ClientSecret) // the Python SDK 1.28 demands it, even empty
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, *a.server.Revoke, strings.NewReader(form.Encode()))
	if err != nil || token == "" {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(a.config.ClientID), url.QueryEscape(a.config.ClientSecret))
	}
	if answer, err := a.http().Do(request); err == nil {
		answer.Body.Close()
	}
}
