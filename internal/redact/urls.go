package redact

import (
	"net/url"
	"strings"
)

// URLs are taken apart by hand because the ones in broken configs, with a bare
// @, / or # in the password, are those that net/url refuses.

func isURL(s string) bool {
	scheme, rest, ok := strings.Cut(s, "://")
	return ok && all(scheme, func(c byte) bool { return isNameByte(c) || c == '+' || c == ':' }) &&
		!some(rest, isSpace)
}

// userInfo returns the user and password at the start of rest, which is what
// follows "://".
func userInfo(rest string) (user, password string) {
	authority := skip(rest, 0, func(c byte) bool { return c != '/' && c != '?' && c != '#' })
	at := strings.LastIndexByte(rest[:authority], '@')
	if at < 0 {
		// Either there are no credentials, or the password holds a / ? or #.
		_, port, ok := strings.Cut(rest[:authority], ":")
		if !ok || rest[0] == '[' || all(port, isDigit) || referenceLen(port) > 0 || strings.ContainsAny(rest[:authority], "{,") ||
			port == "" && authority == 2 {
			return "", ""
		}
		if at = strings.IndexByte(rest, '@'); at < 0 {
			return "", ""
		}
	}
	if n := max(referenceLen(rest[:at]), maskLen(rest[:at])); n > 0 {
		return rest[:n], strings.TrimPrefix(rest[n:at], ":")
	}
	user, password, _ = strings.Cut(rest[:at], ":")
	return user, password
}

// barePassword finds the password in user:password@host, which proxy settings often give without a scheme.
// Package specs and image digests have the same punctuation, but no host behind it.
func barePassword(value string) string {
	at := strings.LastIndexByte(value, '@')
	user, password, ok := strings.Cut(value[:max(at, 0)], ":")
	address, _, _ := strings.Cut(value[at+1:], "/")
	host, port, _ := strings.Cut(address, ":")
	named := strings.Contains(host, ".") && isLower(host[len(host)-1])
	if !ok || some(value, isSpace) || !all(user, isNameByte) || wordList("npm jsr mailto github").has(user) || isReference(password) ||
		!named && (port == "" || !all(port, isDigit)) {
		return ""
	}
	return password
}

// learnURL reports whether the URL held anything to learn.
func (st *store) learnURL(name, address string) bool {
	found := false
	learn := func(label, value string) {
		if value == "" || isMask(value) || harmlessUnderSecretName(label, value) {
			return
		}
		found = true
		plain, err := url.PathUnescape(value)
		if err != nil || strings.TrimSpace(plain) == "" {
			plain = value
		}
		st.learnFound(label, plain)
		if form, err := url.QueryUnescape(value); err == nil && len(plain) >= minWord {
			m := st.maskFor(label, plain)
			st.index.addValue(form, m, reachOf(form, true))
			st.index.addValue(value, m, reachOf(value, true))
		}
	}
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok {
		scheme, rest = "", address
	}
	user, password := userInfo(rest)
	learn(name+".password", password)
	if tokenLike(user) || password == "" && strings.HasPrefix(scheme, "http") && len(user) >= minAnywhere && looksRandom(user) {
		learn(name+".user", user)
	}
	if password != "" {
		rest = rest[min(len(rest), len(user)+1+len(password)):]
	}
	end := skip(rest, 0, func(c byte) bool { return c != '?' && c != '#' && c != ';' })
	// File and git URLs hold hashes, not keys.
	if segments := strings.Split(rest[:end], "/"); scheme != "file" && scheme != "unix" && !strings.HasPrefix(scheme, "git") {
		for _, segment := range segments[1:] {
			for part := range strings.SplitSeq(segment, ":") {
				if plain, err := url.PathUnescape(part); err == nil && (tokenLike(plain) || keyLike(plain)) {
					learn(name+".path", part)
				}
			}
		}
	}
	for _, pair := range strings.FieldsFunc(rest[end:], func(c rune) bool { return strings.ContainsRune("?&#;", c) }) {
		key, value, _ := strings.Cut(pair, "=")
		if value == "" && tokenLike(key) && !strings.HasPrefix(scheme, "git") {
			key, value = name+".query", key
		}
		plain, _ := url.PathUnescape(value)
		generated := len(plain) >= minAnywhere && looksRandom(plain) && !strings.ContainsAny(plain, " ,:.") && !harmless(key, plain)
		if secretParameter(key, value) || tokenLike(plain) || generated && strings.HasPrefix(scheme, "http") {
			learn(key, value)
		}
	}
	return found
}

// urlCredentials finds the credentials of the URL whose "://" ends at i.
func (f *finder) urlCredentials(i int) {
	const maxAuthority = 2048
	s := f.text[:min(len(f.text), i+maxAuthority)]
	end := skip(s, i, func(c byte) bool { return c > ' ' && c != '"' && c != '<' && c != '>' })
	rest := s[i:end]
	if next := strings.Index(rest, "://"); next >= 0 {
		rest = rest[:next]
	}
	user, password := userInfo(rest)
	if tokenLike(user) {
		f.add(i, i+len(user), mask{label: "url.user"}, rankPosition)
	}
	if start := i + len(user) + 1; password != "" && !isReference(password) && byteAt(s, start-1) == ':' {
		f.add(start, start+len(password), mask{"url.password", noteFor(password)}, rankPosition)
	}
}
