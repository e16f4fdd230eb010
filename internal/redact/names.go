package redact

import (
	"slices"
	"strings"
)

// secrecy is how strongly a name suggests that its value is a secret.
type secrecy int

const (
	notSecret secrecy = iota
	// maybeSecret names, such as "key", mean a secret in a variable or a flag,
	// but have everyday uses in other text.
	maybeSecret
	surelySecret
)

const (
	// secretEndings may close a longer word, as in PGPASSWORD.
	secretEndings = "password passwords passwd passphrase passcode secret secrets token apikey apikeys accesskey " +
		"secretkey privatekey authkey licensekey credential credentials authorization cookie cookies " +
		"pswd passwort kennwort motdepasse contrasena senha"
	secretWords wordList = "key keys pass pwd pw pat pin psk auth jwt bearer creds dsn salt otp sig signature " +
		"session sessionid webhook mnemonic hmac"
	// describingWords end a name that is about a secret and does not hold one.
	describingWords wordList = "file files filename path paths dir directory folder location url uri endpoint host " +
		"hostname server port domain address sock socket pid id ids name names user username email type kind mode " +
		"method methods scheme provider format algorithm alg version length size count limit limits max min budget " +
		"usage ttl timeout expiry expires expiration lifetime interval at in ms seconds enabled disabled required " +
		"supported error errors exception failed failure status hint help description prefix env var helper command " +
		"cmd stdin store storage backend cache scope scopes audience issuer region class desktop manager policy " +
		"source prompt field label arn tenant realm"
	// publicQualifiers turn the secret word after them into something else.
	publicQualifiers wordList = "progress page next continuation pagination cancellation sync max min num " +
		"public pub primary foreign sort partition cache idempotency hot unexpected no skip disable use enable " +
		"require allow has is with without ignore ask desktop term gpg"
	credentialQualifiers wordList = "api access secret private auth license signing encryption master app " +
		"subscription service account admin client bearer refresh"
)

// SecretName reports whether a variable, header, flag or field called name is
// likely to hold a secret: API_KEY and clientSecret are, but TOKEN_URL,
// max_tokens and SSH_AUTH_SOCK are not.
func SecretName(name string) bool { return name != "PWD" && secrecyOf(name) != notSecret }

func secrecyOf(name string) secrecy {
	words := splitWords(name)
	if len(words) == 0 || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return notSecret
	}
	last := len(words) - 1
	if describingWords.has(words[last]) {
		switch {
		case slices.Contains(words, "webhook") && words[last] == "url":
			return surelySecret
		case last > 0 && words[last] == "id" && (words[last-1] == "secret" || strings.HasSuffix(strings.Join(words, ""), "accesskeyid")):
			return surelySecret
		}
		return notSecret
	}
	found := notSecret
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		if publicQualifiers.has(previous) && previous+word != "nextauth" {
			continue
		}
		switch {
		case word == "tokens" && credentialQualifiers.has(previous), hasSecretEnding(word), isPasswordOf(word):
			return surelySecret
		case !secretWords.has(word):
		case word == "session" && (i != last || words[0] == "xdg"):
		case i == last && i > 0 && (credentialQualifiers.has(previous) || !some(name, isLower) || wordList("pass pwd pw").has(word)):
			return surelySecret
		default:
			found = maybeSecret
		}
	}
	return found
}

// isPasswordOf knows names such as SSHPASS, dbpwd and rootpw.
func isPasswordOf(word string) bool {
	const owners wordList = "db ssh pg my mysql sql redis mongo smtp imap mail ftp ldap proxy root admin user app api key store vnc rdp sudo vault"
	return slices.ContainsFunc([]string{"pass", "pwd", "pw"}, func(ending string) bool {
		owner, ok := strings.CutSuffix(word, ending)
		return ok && owners.has(owner)
	})
}

func hasSecretEnding(word string) bool {
	for ending := range strings.SplitSeq(secretEndings, " ") {
		if qualifier, ok := strings.CutSuffix(word, ending); ok {
			return !publicQualifiers.has(qualifier)
		}
	}
	return false
}

// splitWords returns the lower-case words of a name in any naming style.
func splitWords(name string) []string {
	var words []string
	for i := 0; i < len(name); {
		if !isLetter(name[i]) {
			i++
			continue
		}
		end := skip(name, i, isUpper)
		if end-i > 1 && isLower(byteAt(name, end)) {
			end-- // the last capital of "APIKey" starts the next word
		} else {
			end = skip(name, end, isLower)
		}
		words = append(words, strings.ToLower(name[i:end]))
		i = end
	}
	return words
}

// secretParameter is SecretName for the query of a URL.
func secretParameter(name, value string) bool {
	return SecretName(name) || wordList("code state code_verifier code_challenge ticket").has(name) && tokenLike(value)
}
