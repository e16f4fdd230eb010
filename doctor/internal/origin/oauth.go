package origin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

const (
	maxMetadata       = 256 << 10
	metadataParameter = `(?i)\bresource_metadata\s*=\s*"?([^",\s]+)`
	resourceDocument  = "/.well-known/oauth-protected-resource"
	oauthDocument     = "/.well-known/oauth-authorization-server"
	openIDDocument    = "/.well-known/openid-configuration"
)

// Metadata is either of OAuth's documents: that of a protected resource, or that of an authorization server.
type Metadata struct {
	// The SDK refuses a document in which these have another type.
	Scopes  []string `json:"scopes_supported"`
	Grants  []string `json:"grant_types_supported"`
	Methods []string `json:"token_endpoint_auth_methods_supported"`

	Revoke   *string  `json:"revocation_endpoint"`
	Resource string   `json:"resource"`
	Servers  []string `json:"authorization_servers"`

	Issuer        string   `json:"issuer"`
	Authorize     string   `json:"authorization_endpoint"`
	Token         string   `json:"token_endpoint"`
	Register      string   `json:"registration_endpoint"`
	ResponseTypes []string `json:"response_types_supported"`
	Challenges    []string `json:"code_challenge_methods_supported"`
	URLAsClientID bool     `json:"client_id_metadata_document_supported"`
}

// Discover follows OAuth's discovery as the TypeScript SDK 1.30 does. signIn is nil if the server publishes nothing.
// It sends none of the entry's headers, and reads a document on another origin only if the client roams.
func (c *Client) Discover(ctx context.Context, challenge string) (signIn *evidence.SignIn, resource, server Metadata) {
	places := placesAt(c.URL, resourceDocument+strings.TrimSuffix(c.URL.Path, "/"), resourceDocument)
	var elsewhere *evidence.SignIn
	if match := regexp.MustCompile(metadataParameter).FindStringSubmatch(challenge); match != nil {
		if named, err := c.URL.Parse(match[1]); err == nil && c.reaches(named) {
			places = slices.Insert(places, 0, named)
		} else if isWeb(match[1]) {
			elsewhere = &evidence.SignIn{Metadata: bare(named)}
			c.checkPublic(elsewhere, match[1])
		}
	}
	resource, place, _ := c.firstDocument(ctx, places)
	signIn = &evidence.SignIn{}
	for _, server := range resource.Servers {
		if isWeb(server) && len(signIn.Issuers) < maxNames {
			signIn.Issuers = append(signIn.Issuers, kept(server))
		}
	}
	if len(signIn.Issuers) == 0 { // as in 2025-03-26, the server may be its own issuer
		own, ownPlace, _ := c.firstDocument(ctx, placesAt(c.URL, oauthDocument, openIDDocument))
		if own.Authorize == "" {
			return elsewhere, resource, server
		}
		signIn.Issuers, place = []string{c.URL.Scheme + "://" + c.URL.Host}, ownPlace
	}
	signIn.Metadata = bare(place)
	if len(resource.Servers) > 0 || resource.Resource != "" {
		c.checkResource(signIn, resource.Resource)
	}
	return signIn, resource, c.checkIssuer(ctx, signIn)
}

func placesAt(origin *url.URL, paths ...string) (places []*url.URL) {
	for _, path := range slices.Compact(paths) {
		places = append(places, &url.URL{Scheme: origin.Scheme, Host: origin.Host, Path: path})
	}
	return places
}

var errNoDocument = errors.New("is not published")

// firstDocument reads the first place that holds JSON. Failing that, the error is the first answer at which a client stops.
func (c *Client) firstDocument(ctx context.Context, places []*url.URL) (document Metadata, found *url.URL, err error) {
	var faults []error
	for _, place := range places {
		place.User = nil
		response, failure := c.Fetch(ctx, http.MethodGet, place, http.Header{"Accept": {"application/json"}}, nil)
		if failure != nil {
			if failure.Status >= http.StatusInternalServerError {
				faults = append(faults, fmt.Errorf("at %s answers with status %d", bare(place), failure.Status))
			} else if failure.Status == 0 && !c.Holds(place) {
				faults = append(faults, fmt.Errorf("at %s cannot be reached: %s", bare(place), failure.Error))
			}
			continue
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if json.Unmarshal(body, &document) == nil {
			return document, place, nil
		}
		document, faults = Metadata{}, append(faults, fmt.Errorf("at %s is not the JSON that OAuth defines", bare(place)))
	}
	return document, nil, append(faults, errNoDocument)[0]
}

func flaw(signIn *evidence.SignIn, kind evidence.SignInFlaw, detail string) {
	if signIn.Flaw == "" {
		signIn.Flaw, signIn.Detail = kind, kept(detail)
	}
}

// checkResource demands that the metadata is about this URL, or about a path above it.
func (c *Client) checkResource(signIn *evidence.SignIn, resource string) {
	named, err := parse(resource)
	if err != nil {
		flaw(signIn, evidence.NoResource, signIn.Metadata)
		return
	}
	if !Within(c.URL.String(), resource) {
		flaw(signIn, evidence.OtherResource, bare(named))
	}
}

// Within reports whether an address is a resource's own, or a path below it.
func Within(address, resource string) bool {
	inner, innerErr := parse(address)
	outer, outerErr := parse(resource)
	folder := func(address *url.URL) string { return strings.TrimSuffix(address.Path, "/") + "/" }
	return innerErr == nil && outerErr == nil && sameOrigin(inner, outer) &&
		len(outer.Path) <= max(len(inner.Path), 1) && strings.HasPrefix(folder(inner), folder(outer))
}

// checkPublic finds the address that a server behind a proxy takes for its own.
func (c *Client) checkPublic(signIn *evidence.SignIn, address string) {
	named, err := parse(address)
	if err == nil && (isLoopback(named.Hostname()) || named.Hostname() == "0.0.0.0") && !c.Facts().Loopback {
		flaw(signIn, evidence.InnerAddress, bare(named))
	}
}

func (c *Client) checkIssuer(ctx context.Context, signIn *evidence.SignIn) Metadata {
	c.checkPublic(signIn, signIn.Issuers[0])
	issuer, err := parse(signIn.Issuers[0])
	if err != nil || !c.reaches(issuer) {
		return Metadata{}
	}
	path := strings.TrimSuffix(issuer.Path, "/")
	server, place, err := c.firstDocument(ctx, placesAt(issuer, oauthDocument+path, openIDDocument+path, path+openIDDocument))
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, errNoDocument):
		flaw(signIn, evidence.NoIssuerMetadata, signIn.Issuers[0])
	case err != nil:
		flaw(signIn, evidence.BadMetadata, err.Error())
	case server.unusable() != "":
		flaw(signIn, evidence.BadMetadata, "at "+bare(place)+" "+server.unusable())
	default:
		c.checkPublic(signIn, server.Authorize)
		c.checkPublic(signIn, server.Token)
		if server.Register == "" && !server.URLAsClientID {
			flaw(signIn, evidence.NoRegistration, bare(place))
		} else if strings.TrimSuffix(server.Issuer, "/") != strings.TrimSuffix(signIn.Issuers[0], "/") {
			flaw(signIn, evidence.OtherIssuer, server.Issuer)
		}
	}
	return server
}

// unusable says why no client could sign in with this authorization server, or is "".
func (m Metadata) unusable() string {
	switch {
	case m.Issuer == "":
		return "lacks issuer"
	case !isWeb(m.Authorize):
		return "lacks a full URL as authorization_endpoint"
	case !isWeb(m.Token):
		return "lacks a full URL as token_endpoint"
	case m.Revoke != nil && !isWeb(*m.Revoke):
		return "has a revocation_endpoint that is not a full URL"
	case !slices.Contains(m.ResponseTypes, "code"):
		return `lacks "code" in response_types_supported`
	case m.Challenges != nil && !slices.Contains(m.Challenges, "S256"):
		return "lacks PKCE's S256 in code_challenge_methods_supported"
	}
	return ""
}

func isWeb(text string) bool {
	_, err := parse(text)
	return err == nil
}
