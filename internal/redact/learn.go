package redact

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcp-doctor/internal/launchers"
)

const (
	minWord     = 3  // a shorter secret is masked only after its name
	minPiece    = 4  // a shorter piece of a password is not masked by itself
	minAnywhere = 8  // a shorter secret is masked only as a whole word
	minPhrase   = 12 // plain words of this length may be a passphrase
	minUnnamed  = 16 // a key that has only its looks to go by
)

// LearnConfigured learns a value from a config's env or headers. It is masked
// whatever its name, unless it is of a kind that a diagnosis needs, such as a
// path, a version or a URL without credentials.
func (r *Redactor) LearnConfigured(name, value string) {
	r.learn(func(st *store) { st.learnConfigured(name, value) })
}

// LearnInherited learns from NAME=value pairs that no config chose: the values
// of secret-looking names, values that look like keys, and the credentials in
// URLs and connection strings.
func (r *Redactor) LearnInherited(env []string) {
	r.learn(func(st *store) {
		for _, pair := range env {
			name, value, _ := strings.Cut(pair, "=")
			st.variables[name] = true
			if SecretName(name) || (tokenLike(value) || len(value) >= minUnnamed && keyLike(value)) && !harmless(name, value) {
				st.learnSecret(name, value)
			} else {
				st.learnEmbedded(name, value)
			}
		}
	})
}

// LearnURL learns the password, secret query values and token-like path
// segments of a URL.
func (r *Redactor) LearnURL(url string) {
	r.learn(func(st *store) { st.learnURL("url", strings.TrimSpace(url)) })
}

func (r *Redactor) learn(lesson func(*store)) {
	st := r.store()
	if st == nil {
		return
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	lesson(st)
}

func (st *store) learnConfigured(name, value string) {
	if keyLike(name) { // the key was pasted over its name
		st.learnSecret("secret", name)
	}
	core := strings.TrimSpace(value)
	switch {
	case core == "" || isMask(core):
	case SecretName(name):
		st.learnSecret(name, value)
	case harmless(name, core):
		st.learnEmbedded(name, core)
		if route, ok := strings.CutSuffix(name, "_PATH"); ok && SecretName(route) && !strings.Contains(core, ".") {
			st.learnURL(name, core) // as in SECRET_PATH, the hidden part of an address
		}
	case strings.HasPrefix(core, "--"), core[0] == '-' && (strings.HasSuffix(name, "_OPTS") || strings.HasSuffix(name, "_OPTIONS")):
		for _, words := range launchers.Readings(core) {
			st.learnArgs(words, 1)
		}
	case isURL(core):
		if st.learnURL(name, core) {
			st.configured[setting{name, core}] = true
			st.maskFor(name, value)
		}
	case withoutScheme(core) != core && !plainWords(withoutScheme(core)):
		st.configured[setting{name, core}] = true
		st.learnSecret(name, value)
	case plainWords(core) && (len(core) < minPhrase || strings.ContainsAny(core, "-_")): // my-notes-app is a name
		st.remember(name, value, st.settingMask(name, value), afterName)
	default:
		m := st.settingMask(name, value)
		st.remember(name, value, m, reachOf(core, false))
		st.configured[setting{name, core}] = true
		st.learnParts(name, core, m)
	}
}

// settingMask is the mask of a value under a name that is not secret.
func (st *store) settingMask(name, value string) mask {
	m := st.maskFor(name, value)
	m.plain = plainSetting(name, value)
	return m
}

// noSecret reports whether the value of a secret name is a switch, a key file or a reference.
func (st *store) noSecret(name, value string) bool {
	credential := withoutScheme(value)
	return harmlessUnderSecretName(name, value) || isReference(credential) && st.variables[strings.Trim(credential, "$%")]
}

// learnSecret learns a value that is known to be a secret.
func (st *store) learnSecret(name, value string) {
	core := strings.TrimSpace(value)
	credential := withoutScheme(core)
	if core == "" || isMask(credential) || st.noSecret(name, core) {
		return
	}
	m := st.maskFor(name, value)
	st.remember(name, value, m, reachOf(credential, true))
	st.learnParts(name, credential, m)
	if loginPassword(credential) == "" {
		st.learnPieces(credential, m)
	}
	if hasPrefixFold(core, "basic ") {
		if plain, err := base64.StdEncoding.DecodeString(credential); err == nil && utf8.Valid(plain) {
			_, password, _ := strings.Cut(string(plain), ":")
			st.learnSecret(name+".password", password)
		}
	}
}

func reachOf(value string, secret bool) reach {
	switch {
	case len(value) < minWord:
		return afterName
	case len(value) < minAnywhere || Placeholder(value) || all(value, isLetter) && len(value) < minFragment && !looksRandom(value):
		return asWord
	case strings.Contains(value, "://") || json.Valid([]byte(value)) && !isDigit(value[0]) || strings.ContainsAny(value, "\n;"):
		// The scaffolding of a structured value is ordinary text elsewhere.
		if secret && !isURL(value) && value[0] != '{' && !strings.ContainsAny(value, "\n=") {
			return inPieces
		}
		return anywhere
	case secret || looksRandom(value):
		return inPieces
	}
	return anywhere
}

// maskFor returns the mask of a value, and gives it one if it has none.
func (st *store) maskFor(name, value string) mask {
	credential := withoutScheme(strings.TrimSpace(value))
	m, ok := st.masks[credential]
	if !ok {
		m = mask{label: labelFor(name), note: noteFor(value)}
		st.labels[m.label]++
		if n := st.labels[m.label]; n > 1 {
			m.label += "." + strconv.Itoa(n)
		}
		st.masks[credential] = m
	}
	return m
}

// remember makes a value findable. Learning it again changes nothing.
func (st *store) remember(name, value string, m mask, r reach) {
	core := strings.TrimSpace(value)
	if r == afterName {
		if key := (setting{name, core}); !st.configured[key] {
			st.configured[key] = true
			st.index.add(&needle{text: name, value: core, mask: m, reach: afterName})
		}
		return
	}
	st.index.addValue(withoutScheme(core), m, r)
}

// learnParts learns the pieces of a value that a server may print apart.
func (st *store) learnParts(name, value string, m mask) {
	if st.learnJSON(name, value, true) {
		return
	}
	st.learnEncodedJSON(name, value)
	st.learnEmbedded(name, value)
	if isURL(value) {
		return
	}
	if _, fallback, ok := strings.Cut(value, ":-"); ok && strings.HasPrefix(value, "${") {
		st.learnConfigured(name, strings.TrimSuffix(fallback, "}"))
	}
	if len(value) > 2 && isQuote(value[0]) && value[len(value)-1] == value[0] {
		if inner := value[1 : len(value)-1]; len(inner) >= minWord {
			st.index.addValue(inner, m, reachOf(inner, true))
		}
	}
	lineBreak := "\n"
	if !strings.Contains(value, lineBreak) {
		lineBreak = `\n` // a key pasted on one line, which the server unescapes
	}
	if lines := strings.Split(value, lineBreak); len(lines) > 1 {
		for _, line := range lines {
			if line = strings.TrimSpace(line); !plainWords(line) && !strings.HasPrefix(line, "-----") {
				st.index.addValue(line, m, reachOf(line, false))
			}
		}
		return
	}
	// Lists of keys, cookies, and user:key pairs.
	for _, part := range strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune(",;:= ", c) }) {
		if part != value && len(part) >= minAnywhere && looksRandom(part) {
			st.index.addValue(part, m, reachOf(part, false))
		}
	}
}

// learnPieces learns what is left of a password once a URL parser, a shell or a client has cut it at its
// punctuation. Their errors quote such pieces, and a host name comes back in small letters.
func (st *store) learnPieces(password string, m mask) {
	if isURL(password) || isPath(password) || Placeholder(password) || strings.ContainsAny(password, "\n") ||
		strings.HasPrefix(password, "${") || json.Valid([]byte(password)) {
		return
	}
	isPhrase := strings.Count(password, " ") > 1 // masking its words in prose would show which they are
	isCut := func(c rune) bool { return c < utf8.RuneSelf && !isNameByte(byte(c)) && c != '+' && c != '=' }
	for piece := range strings.FieldsFuncSeq(password, isCut) {
		lower := strings.ToLower(piece)
		isYear := len(piece) == 4 && (strings.HasPrefix(piece, "19") || strings.HasPrefix(piece, "20"))
		isShort := len(piece) < minPiece || isYear || len(piece) < minEncoded && lower == piece && !all(piece, isDigit)
		isEveryday := statusWords.has(lower) || variableWords.has(lower) || settingWords.has(lower) || isPhrase && all(piece, isLower)
		if piece != password && !isShort && !isEveryday {
			st.index.addValue(piece, m, min(reachOf(piece, false), anywhere))
			st.index.addValue(lower, m, asWord)
		}
	}
}

// learnEmbedded learns the credentials inside a value that is not itself secret.
func (st *store) learnEmbedded(name, value string) {
	if isURL(value) {
		st.learnURL(name, value)
		return
	}
	if !strings.ContainsAny(value, "=:@") {
		return
	}
	st.learnFound(name+".password", loginPassword(value))
	if strings.Contains(value, ";") && st.learnConnectionString(value) {
		return
	}
	for _, sp := range findShapes(value) {
		if sp.rank == rankPosition {
			st.learnFound(sp.mask.label, value[sp.start:sp.end])
		}
	}
}

// learnConnectionString learns the secrets in "Server=db;Password=x", and
// reports whether text has that form. A quote inside quotes is doubled.
func (st *store) learnConnectionString(text string) bool {
	var found []setting
	for text = strings.TrimSpace(text); text != ""; {
		name, rest, ok := strings.Cut(text, "=")
		if !ok || !all(name, func(c byte) bool { return isAlnum(c) || c == ' ' || c == '_' }) || strings.Count(name, " ") > 2 {
			return false
		}
		end := pairValueEnd(rest, ";")
		value, after := rest[:end], strings.TrimPrefix(rest[end:], ";")
		if quote := rest[:min(1, len(rest))]; quote == `"` || quote == "'" || quote == "{" {
			quote = strings.Replace(quote, "{", "}", 1)
			end = strings.Index(strings.ReplaceAll(rest[1:], quote+quote, "  "), quote) + 1
			if end == 0 {
				return false
			}
			value, after = strings.ReplaceAll(rest[1:end], quote+quote, quote), strings.TrimPrefix(rest[end+1:], ";")
		}
		found, text = append(found, setting{name, value}), strings.TrimSpace(after)
	}
	for _, s := range found {
		if secrecyOf(s.name) != notSecret {
			st.learnFound(s.name, s.value)
		} else if isURL(s.value) {
			st.learnURL(s.name, s.value)
		}
	}
	return len(found) > 1
}

// learnFound learns a secret that was cut out of a larger value.
func (st *store) learnFound(name, value string) {
	if core := strings.TrimSpace(value); core != "" && !isMask(core) && !st.noSecret(name, core) {
		m := st.maskFor(name, value)
		st.remember(name, value, m, reachOf(withoutScheme(core), true))
		st.learnPieces(withoutScheme(core), m)
		st.learnEncodedJSON(name, core)
	}
}

// learnEncodedJSON learns the secrets in settings that travel as base64, which a server prints decoded.
func (st *store) learnEncodedJSON(name, value string) {
	if !strings.HasPrefix(value, "ey") && !strings.HasPrefix(value, "ew") { // the encodings of an opening brace
		return
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		if plain, err := encoding.DecodeString(strings.TrimRight(value, "=")); err == nil && st.learnJSON(name, string(plain), false) {
			return
		}
	}
}

// learnJSON learns the string members of an object or array, and reports
// whether text is one. Unless configured, only secret-looking members count.
func (st *store) learnJSON(name, text string, configured bool) bool {
	var root any
	if c := byteAt(text, 0); c != '{' && c != '[' || json.Unmarshal([]byte(text), &root) != nil {
		return false
	}
	var walk func(name string, node any, configured bool)
	walk = func(name string, node any, configured bool) {
		switch node := node.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(node)) {
				walk(key, node[key], configured || name == "env" || name == "headers")
			}
		case []any:
			for _, item := range node {
				walk(name, item, configured)
			}
		case string:
			if configured || SecretName(name) || tokenLike(node) {
				st.learnConfigured(name, node)
			} else {
				st.learnEmbedded(name, node)
			}
		}
	}
	walk(name, root, configured)
	return true
}
