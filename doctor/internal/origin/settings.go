package origin

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"
	"golang.org/x/net/http/httpproxy"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// maxBundle is far above any list of authorities.
const maxBundle = 16 << 20

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	host = strings.ToLower(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || address.IsLoopback() || address.IsUnspecified()
}

// firstSet gives the first of the variables that has a value. Lower case wins, as in curl and undici.
func firstSet(env environ.Env, names ...string) (name, value string) {
	for _, name := range names {
		for _, spelling := range []string{strings.ToLower(name), name} {
			if value := env.Get(spelling); value != "" && env.OS == "windows" {
				return name, value
			} else if value != "" {
				return spelling, value
			}
		}
	}
	return "", ""
}

// proxyFor gives the proxy for an address and the variable that names it, or nil.
func proxyFor(address *url.URL, env environ.Env) (*url.URL, string) {
	variable, value := firstSet(env, strings.ToUpper(address.Scheme)+"_PROXY", "ALL_PROXY")
	_, exempt := firstSet(env, "NO_PROXY")
	exemptions := strings.FieldsFunc(strings.ToLower(exempt), func(r rune) bool { return r == ',' || r == ' ' })
	config := httpproxy.Config{HTTPProxy: value, HTTPSProxy: value, NoProxy: strings.Join(exemptions, ",")}
	if isLoopback(address.Hostname()) {
		// Go never sends loopback to a proxy. Most clients do, unless it is listed, so Go is asked about another name.
		if slices.ContainsFunc(exemptions, func(rule string) bool { return exempts(rule, address) }) {
			return nil, ""
		}
		config.NoProxy, address = "", &url.URL{Scheme: address.Scheme, Host: "remote.invalid"}
	}
	proxy, _ := config.ProxyFunc()(address)
	return proxy, variable
}

func exempts(rule string, address *url.URL) bool {
	host := strings.ToLower(address.Hostname())
	if block, err := netip.ParsePrefix(rule); err == nil {
		ip, _ := netip.ParseAddr(host)
		return block.Contains(ip)
	}
	if name, only, err := net.SplitHostPort(rule); err == nil {
		if only != port(address) {
			return false
		}
		rule = name
	}
	name := strings.Trim(rule, "*.[]")
	return rule == "*" || host == name || strings.HasSuffix(host, "."+name)
}

// roots adds to the system's authorities those that the variables name. The pool is nil if they name none.
func roots(options Options) (pool *x509.CertPool, added []evidence.Authority) {
	variables := []string{"SSL_CERT_FILE", "SSL_CERT_DIR"}
	if options.Node {
		variables = append(variables, "NODE_EXTRA_CA_CERTS")
	}
	for _, variable := range variables {
		path := options.Env.Get(variable)
		if path == "" {
			continue
		}
		if pool == nil {
			system, _ := x509.SystemCertPool()
			pool = cmp.Or(system, x509.NewCertPool())
		}
		authority := evidence.Authority{Variable: variable, Path: path}
		if variable == "SSL_CERT_DIR" {
			addFolders(pool, options.Dir, filepath.SplitList(path))
		} else if err := addBundle(pool, within(options.Dir, path)); err != nil {
			authority.Error = err.Error()
		}
		added = append(added, authority)
	}
	return pool, added
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func addFolders(pool *x509.CertPool, dir string, folders []string) {
	for _, folder := range folders {
		files, _ := os.ReadDir(within(dir, folder))
		for _, file := range files {
			_ = addBundle(pool, filepath.Join(within(dir, folder), file.Name())) // such a folder holds other files too
		}
	}
}

func addBundle(pool *x509.CertPool, path string) error {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxBundle) {
		return errors.New("it is not a file of certificates")
	}
	data, err := os.ReadFile(path)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	if !pool.AppendCertsFromPEM(data) {
		return errors.New("it holds no certificate in PEM form")
	}
	return nil
}

// noteAuthority records a root that only this machine trusts, such as that of a company's TLS inspection.
func (c *Client) noteAuthority(state tls.ConnectionState) error {
	for _, chain := range state.VerifiedChains {
		root := chain[len(chain)-1]
		for public := range bundle.Roots() {
			if bytes.Contains(public.Certificate, root.RawSubjectPublicKeyInfo) {
				return nil
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, chain := range state.VerifiedChains {
		c.facts.PrivateAuthority = chain[len(chain)-1].Subject.String()
	}
	return nil
}
