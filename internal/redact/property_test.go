package redact

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func withPassword(s string) string {
	return (&url.URL{Scheme: "postgres", User: url.UserPassword("app", s), Host: "db:5432", Path: "/notes"}).String()
}

// places teach a secret in each way that one reaches the program.
var places = map[string]func(r *Redactor, s string){
	"env":           func(r *Redactor, s string) { r.LearnConfigured("NOTES_KEY", s) },
	"env, any name": func(r *Redactor, s string) { r.LearnConfigured("NOTES", s) },
	"env, spaces":   func(r *Redactor, s string) { r.LearnConfigured("NOTES_KEY", " "+s+"\n") },
	"env, lines":    func(r *Redactor, s string) { r.LearnConfigured("NOTES", "first\n"+s+"\nlast") },
	"env, JSON":     func(r *Redactor, s string) { r.LearnConfigured("HEADERS", `{"X-Notes":`+jsonString("Bearer "+s)+"}") },
	"env, URL":      func(r *Redactor, s string) { r.LearnConfigured("DB", withPassword(s)) },
	"header":        func(r *Redactor, s string) { r.LearnConfigured("Authorization", "Bearer "+s) },
	"inherited":     func(r *Redactor, s string) { r.LearnInherited([]string{"BILLING_TOKEN=" + s}) },
	"inherited URL": func(r *Redactor, s string) { r.LearnInherited([]string{"DB=" + withPassword(s)}) },
	"flag":          func(r *Redactor, s string) { r.LearnArgs([]string{"x", "--api-key", s}) },
	"flag=":         func(r *Redactor, s string) { r.LearnArgs([]string{"x", "--token=" + s}) },
	"header flag":   func(r *Redactor, s string) { r.LearnArgs([]string{"x", "--header", "Authorization: Bearer " + s}) },
	"docker -e":     func(r *Redactor, s string) { r.LearnArgs([]string{"docker", "-e", "NOTES=" + s}) },
	"NAME=value":    func(r *Redactor, s string) { r.LearnArgs([]string{"x", "MYSQL_PASS=" + s}) },
	"URL argument":  func(r *Redactor, s string) { r.LearnArgs([]string{"x", withPassword(s)}) },
	"JSON argument": func(r *Redactor, s string) {
		r.LearnArgs([]string{"x", "--config", `{"apiKey":` + jsonString(s) + "}"})
	},
	"shell line":     func(r *Redactor, s string) { r.LearnArgs([]string{"sh", "-c", "cd /x && x --token " + shellQuote(s)}) },
	"shell variable": func(r *Redactor, s string) { r.LearnArgs([]string{"sh", "-c", "TOKEN=" + shellQuote(s) + " x"}) },
	"parent":         func(r *Redactor, s string) { r.LearnArgs([]string{"sh -c " + shellQuote("x --key "+shellQuote(s))}) },
	"connection string": func(r *Redactor, s string) {
		r.LearnArgs([]string{"x", `Server=db;Password="` + strings.ReplaceAll(s, `"`, `""`) + `";Port=1`})
	},
	"query": func(r *Redactor, s string) { r.LearnURL("https://h/mcp?v=1&api_key=" + url.QueryEscape(s)) },
}

func eachUnit(s, format string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		fmt.Fprintf(&b, format, unit)
	}
	return b.String()
}

func inBase64(encoding *base64.Encoding, prefix string) func(string) string {
	return func(s string) string { return encoding.EncodeToString([]byte(prefix + s + "!")) }
}

var encodings = map[string]func(string) string{
	"raw":           func(s string) string { return s },
	"JSON":          jsonString,
	"JSON twice":    func(s string) string { return jsonString(jsonString(s)) },
	"JSON slashes":  func(s string) string { return strings.ReplaceAll(jsonString(s), "/", `\/`) },
	"JSON units":    func(s string) string { return eachUnit(s, `\u%04X`) },
	"ASCII quoting": strconv.QuoteToASCII,
	"repr":          strings.NewReplacer(`\`, `\\`, "'", `\'`, "é", `\xe9`).Replace,
	"bytes repr":    func(s string) string { return strings.ReplaceAll(fmt.Sprintf(" % x", s), " ", `\x`) },
	"shell":         shellQuote,
	"HTML":          html.EscapeString,
	"path":          url.PathEscape,
	"form":          url.QueryEscape,
	"form twice":    func(s string) string { return url.QueryEscape(url.PathEscape(s)) },
	"form of JSON":  func(s string) string { return url.PathEscape(jsonString(s)) },
	"lower hex":     func(s string) string { return strings.ReplaceAll(fmt.Sprintf(" % x", s), " ", "%") },
	"base64":        inBase64(base64.StdEncoding, ""),
	"base64+1":      inBase64(base64.StdEncoding, ":"),
	"base64+2":      inBase64(base64.StdEncoding, "a:"),
	"base64url":     inBase64(base64.RawURLEncoding, ""),
	"base64url+1":   inBase64(base64.RawURLEncoding, ":"),
	"base64url+2":   inBase64(base64.RawURLEncoding, "a:"),
	"coloured":      func(s string) string { return s[:2] + "\x1b[1;31m" + s[2:] },
}

// secrets start like a key, so that none can be mistaken for a path or a word.
var secrets = rapid.StringMatching(`[G-Z][0-9][g-z][0-9][A-Za-z0-9]{4,12}[-_+/=&%?#@:;,'"\\<>$ é世🔑a-z]{0,8}[A-Za-z0-9]{4,20}`)

func TestPlantedSecretsNeverShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := secrets.Draw(t, "secret")
		for _, place := range slices.Sorted(maps.Keys(places)) {
			r := New()
			places[place](r, secret)
			name := rapid.SampledFrom(slices.Sorted(maps.Keys(encodings))).Draw(t, "encoding")
			for _, name := range []string{"raw", name} {
				encoded := encodings[name](secret)
				text := "refused (" + encoded + ") today"
				inJSON := r.Text(jsonString(text))
				if !json.Valid([]byte(inJSON)) {
					t.Fatalf("%s, %s: no longer JSON: %s", place, name, inJSON)
				}
				for _, got := range []string{
					r.Text(text), inJSON, r.Lines([]string{"", text})[1],
					r.Variable("OTHER", text), r.Args([]string{text})[0], Value(r.Anonymous("/home/ada", "ada"), text),
				} {
					// Only quotes and the base64 of the neighbours may remain.
					_, rest, opened := strings.Cut(got, "refused (")
					before, rest, _ := strings.Cut(rest, maskOpen)
					_, after, _ := strings.Cut(rest, "]")
					after, _, closed := strings.Cut(after, ") today")
					if !opened || !closed || len(strings.Trim(before, `"'\%2`)) > 2 || len(strings.Trim(after, `"'\%2=`)) > 2 || r.Text(got) != got {
						t.Fatalf("%s, %s: %s became %s", place, name, text, got)
					}
				}
			}
		}
	})
}

func TestWrappedAndCutSecretsNeverShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[G-Z][0-9][g-z][0-9][A-Za-z0-9]{20,40}`).Draw(t, "secret")
		at := rapid.IntRange(1, len(secret)-1).Draw(t, "at")
		r := New()
		r.LearnConfigured("KEY", secret)
		want := []string{"( [masked:KEY]", "[masked:KEY] )"}
		if got := r.Lines([]string{"( " + secret[:at], secret[at:] + " )"}); !slices.Equal(got, want) {
			t.Fatalf("wrapped: %q", got)
		}
		if got := r.Text("( " + secret[:max(at, minCutPrefix)]); got != want[0] {
			t.Fatalf("cut: %q", got)
		}
	})
}

type failer interface{ Fatal(args ...any) }

// checkInvariants holds for any text and anything learnt.
func checkInvariants(t failer, learnt, text string) {
	r := New()
	r.LearnConfigured("NOTES", learnt)
	r.LearnInherited([]string{"KEY=" + learnt})
	r.LearnArgs(strings.Split(text, " "))
	r.LearnURL(learnt)
	r.LearnSource(text)
	for _, r := range []*Redactor{nil, r} {
		got := r.Text(text)
		if again := r.Text(got); again != got {
			t.Fatal(fmt.Sprintf("%q became %q, then %q", text, got, again))
		}
		if strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatal(fmt.Sprintf("%q lost a line: %q", text, got))
		}
		r.Args(strings.Split(text, " "))
		r.Anonymous(learnt, learnt).Variable(learnt, text)
	}
	if quoted := (*Redactor)(nil).Text(jsonString(text)); !json.Valid([]byte(quoted)) {
		t.Fatal(fmt.Sprintf("%s became %s", jsonString(text), quoted))
	}
	shown := Printable(text)
	if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
		t.Fatal(fmt.Sprintf("Printable(%q) = %q", text, shown))
	}
}

func TestInvariants(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"password", "API_KEY", "--token", "Cookie", "Authorization", "Bearer", "x://", "a", "b", "n", "1",
		filler[:12], " ", " ", "=", ":", `"`, "'", `\`, "/", "@", "?", "&", ";", ",", "{", "}", "[", "]", "${X}", "%22", "%0A", "\n", "\x1b[1m",
		"[masked:A]", "“", "é", "<", "-----BEGIN X-----", "-----END X-----", "ghp" + "_" + filler})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 14), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) { checkInvariants(t, texts.Draw(t, "learnt"), texts.Draw(t, "text")) })
}

func FuzzText(f *testing.F) {
	for _, text := range diagnosticText {
		f.Add(filler[:12], text)
	}
	f.Fuzz(func(t *testing.T, learnt, text string) { checkInvariants(t, learnt, text) })
}
