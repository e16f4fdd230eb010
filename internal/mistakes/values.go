package mistakes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// retype passes every text of an entry through change, and names the first place where that made a difference.
func retype(entry evidence.Server, change func(text string, isWord bool) string) (corrected evidence.Server, place string) {
	visit := func(where, text string, isWord bool) string {
		changed := change(text, isWord)
		if changed != text && place == "" {
			place = where
		}
		return changed
	}
	pairs := func(kind string, old []string) (changed []string) {
		for _, pair := range old {
			name, value := environ.Split(pair)
			where := kind + change(name, false)
			changed = append(changed, visit("the name of "+where, name, false)+"="+visit(where, value, false))
		}
		return changed
	}
	entry.Argv = slices.Clone(entry.Argv)
	for i, word := range entry.Argv {
		entry.Argv[i] = visit(wordName(i), word, true)
	}
	entry.Env, entry.Headers = pairs("the variable ", entry.Env), pairs("the header ", entry.Headers)
	entry.Cwd, entry.URL = visit("the cwd", entry.Cwd, false), visit("the URL", entry.URL, false)
	return entry, place
}

func wordName(i int) string {
	if i == 0 {
		return "the command"
	}
	return fmt.Sprint("argument ", i)
}

// Unseen takes out the characters that a web page or a chat adds to copied text, and that no editor shows.
func Unseen(entry evidence.Server) []Correction {
	var first rune
	corrected, place := retype(entry, func(text string, _ bool) string {
		var kept []rune
		for runes, i := []rune(text), 0; i < len(runes); i++ {
			r := runes[i]
			// Emoji and some scripts need joiners between their own characters.
			joins := (r == '\u200c' || r == '\u200d') && i > 0 && runes[i-1] > unicode.MaxLatin1
			if r != '\u00a0' && (!unicode.Is(unicode.Cf, r) || joins) {
				kept = append(kept, r)
				continue
			}
			if first == 0 {
				first = r
			}
			if r == '\u00a0' && i > 0 && i < len(runes)-1 {
				kept = append(kept, ' ')
			}
		}
		return string(kept)
	})
	if place == "" {
		return nil
	}
	return []Correction{{"unseen", fmt.Sprintf("%s holds an invisible character, %U", place, first), true, corrected}}
}

// unquoted takes off one pair of quotes of any style.
func unquoted(text string) string {
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}} {
		inner, opens := strings.CutPrefix(text, pair[0])
		inner, closes := strings.CutSuffix(inner, pair[1])
		if opens && closes && inner != "" && !strings.Contains(inner, pair[1]) {
			return inner
		}
	}
	return text
}

func inValues(entry evidence.Server) (found []Correction) {
	trimmed, place := retype(entry, func(text string, _ bool) string {
		if inner := strings.TrimSpace(text); inner != "" && !strings.Contains(inner, "\n") { // a key in PEM form ends in a line break
			return inner
		}
		return text
	})
	if place != "" && place != wordName(0) { // the look-up of the command names that
		found = append(found, Correction{"padded", place + " begins or ends with a space or a line break", true, trimmed})
	}
	bare, place := retype(entry, func(text string, isWord bool) string {
		if isWord {
			return text
		}
		scheme, token, _ := strings.Cut(text, " ")
		if strings.EqualFold(scheme, "Bearer") && token != "" {
			return scheme + " " + strings.TrimPrefix(unquoted(token), "Bearer ")
		}
		return unquoted(text)
	})
	if place != "" {
		found = append(found, Correction{"quoted-value", place + " holds quotes or a repeated word that became part of its value", true, bare})
	}
	return found
}

// inHeaders mends a header that was copied as a whole line, and a token without its scheme.
func inHeaders(entry evidence.Server) (found []Correction) {
	for i, pair := range entry.Headers {
		name, value := environ.Split(pair)
		corrected := func(fault string, plain bool, pair string) {
			meant := entry
			meant.Headers = slices.Clone(entry.Headers)
			meant.Headers[i] = pair
			found = append(found, Correction{"header", fault, plain, meant})
		}
		switch bare := strings.TrimSuffix(name, ":"); {
		case bare != name:
			corrected("the name of the header "+bare+" ends in a colon", true, bare+"="+value)
		case strings.HasPrefix(value, name+":"):
			corrected("a header repeats its own name in its value", true, name+"="+strings.TrimSpace(value[len(name)+1:]))
		case strings.EqualFold(name, "Authorization") && value != "" && !strings.Contains(value, " ") && !redact.HasMask(value):
			corrected(`the token in the header Authorization lacks the word "Bearer" in front`, false, name+"=Bearer "+value)
		}
	}
	return found
}

// misnamedVariables renames those whose names are near one that the server asks for and does not get.
func misnamedVariables(entry evidence.Server, said string) []Correction {
	has := environ.Env{Vars: entry.Env}.Has
	mentioned := regexp.MustCompile(`\b[A-Z][A-Z0-9_]{3,}\b`).FindAllString(said, -1)
	wanted := slices.DeleteFunc(slices.Clone(mentioned), has)
	for i, pair := range entry.Env {
		name, value := environ.Split(pair)
		meant := strings.TrimPrefix(name, "export ")
		typed := meant
		if !slices.Contains(wanted, meant) {
			meant = Nearest(meant, wanted)
		}
		if meant != "" && !otherWord(typed, meant) && !slices.Contains(mentioned, name) {
			entry.Env = slices.Clone(entry.Env)
			entry.Env[i] = meant + "=" + value
			return []Correction{{VariableName, fmt.Sprintf("the server asks for %s, but the entry calls it %s", meant, name), true, entry}}
		}
	}
	return nil
}

// assignments moves NAME=value from among the words, where only a shell or a client's add command understands it, to env.
func assignments(entry evidence.Server, l commandLine) []Correction {
	kept := slices.Clone(entry.Argv[:len(entry.Argv)-len(l.words)])
	env := slices.Clone(entry.Env)
	for i, word := range l.words {
		name, _ := environ.Split(word)
		switch {
		case !launchers.IsAssignment(word) || name != strings.ToUpper(name) || strings.ContainsAny(word, " \t"):
			kept = append(kept, word)
		case i > 0 && among(l.words[i-1], "-e --env"):
			kept, env = kept[:len(kept)-1], append(env, word)
		case i > 0 && l.isValue(i):
			kept = append(kept, word)
		default:
			env = append(env, word)
		}
	}
	if len(env) == len(entry.Env) || len(kept) == 0 || l.run.Role == launchers.RunsContainer {
		return nil
	}
	name, _ := environ.Split(env[len(entry.Env)])
	plain := launchers.IsAssignment(l.words[0]) || launchers.IsAssignment(l.run.TargetWord())
	entry.Argv, entry.Env = kept, env
	return []Correction{{"assignment", name + " is set among the arguments, but belongs in the entry's env", plain, entry}}
}

// inURL mends what surrounds a pasted address. It never changes the host that was typed.
func inURL(entry evidence.Server) []Correction {
	address := strings.TrimSpace(entry.URL)
	if link := regexp.MustCompile(`^\[.*\]\((\S+)\)$|^<(\S+)>$`).FindStringSubmatch(address); link != nil {
		address = link[1] + link[2]
	}
	address = strings.TrimRight(address, ".,;")
	if !strings.Contains(address, "(") {
		address = strings.TrimSuffix(address, ")")
	}
	fault := "the URL was pasted with the punctuation around it"
	if word, rest, ok := strings.Cut(address, "://"); ok && regexp.MustCompile(`^h?h?t{1,3}pp?s?$|^htts$`).MatchString(word) && word != "http" && word != "https" {
		word = "http" + strings.TrimLeft(word, "htp")
		address, fault = word+"://"+rest, "the URL's "+word+":// is mistyped"
	}
	scheme := regexp.MustCompile(`(?i)^(?:(https?)(?::/*|/+))+`).FindStringSubmatch(address)
	switch host := regexp.MustCompile(`^(?:(localhost|127\.0\.0\.1|\[::1\])|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?]|$)`).FindStringSubmatch(address); {
	case scheme != nil && !strings.EqualFold(scheme[0], scheme[1]+"://"):
		address, fault = scheme[1]+"://"+address[len(scheme[0]):], "the URL's "+scheme[1]+":// is mistyped"
	case host != nil && host[1] != "":
		address, fault = "http://"+address, "the URL lacks its http://"
	case host != nil:
		address, fault = "https://"+address, "the URL lacks its https://"
	}
	if address == strings.TrimSpace(entry.URL) {
		return nil
	}
	entry.URL = address
	return []Correction{{"url", fault, true, entry}}
}
