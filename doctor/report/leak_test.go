package report_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

func quoted(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

func databaseURL(password string) string {
	return (&url.URL{Scheme: "postgres", User: url.UserPassword("app", password), Host: "db:5432", Path: "/notes"}).String()
}

// planting is where a secret is: in the fields of an entry, the terminal's variables or another process's arguments.
type planting struct {
	fields, inherited, parent, neighbour string
	// unread means that the secret is only in the file's text, so no server can print it.
	unread bool
}

func plantings(s string) map[string]planting {
	args := func(words ...string) planting {
		list, _ := json.MarshalIndent(words, "", " ")
		return planting{fields: `"command": "atlas", "args": ` + string(list)}
	}
	env := func(name, value string) planting {
		return planting{fields: `"command": "atlas", "env": {` + "\n" + quoted(name) + ": " + quoted(value) + "\n}"}
	}
	const plain = `"command": "atlas"`
	shell := "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	return map[string]planting{
		"env":                   env("ATLAS_KEY", s),
		"env, any name":         env("atlas", s),
		"env, stray space":      env("ATLAS_KEY", s+" "),
		"env, URL":              env("DATABASE", databaseURL(s)),
		"header":                {fields: `"url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": ` + quoted("Bearer "+s) + "}"},
		"header, any name":      {fields: `"url": "http://127.0.0.1:1/mcp", "headers": {"X-Atlas": ` + quoted(s) + "}"},
		"URL query":             {fields: `"url": ` + quoted("http://127.0.0.1:1/mcp?api_key="+url.QueryEscape(s))},
		"flag":                  args("--api-key", s),
		"flag=":                 args("--token=" + s),
		"header flag":           args("--header", "Authorization: Bearer "+s),
		"NAME=value":            args("-e", "ATLAS="+s),
		"URL argument":          args(databaseURL(s)),
		"whole line":            {fields: `"command": ` + quoted("atlas --token "+shell)},
		"inherited":             {fields: plain, inherited: "BILLING_TOKEN=" + s},
		"inherited URL":         {fields: plain, inherited: "DATABASE=" + databaseURL(s)},
		"reference":             {fields: env("ATLAS", "${env:OTHER}").fields, inherited: "OTHER=" + s},
		"parent":                {fields: plain, parent: "sh -c run --password " + shell},
		"other process":         {fields: plain, neighbour: "atlas ATLAS=" + shell},
		"comment":               {fields: plain + `, "env": {` + "\n// \"ATLAS\": " + quoted(s) + "\n}", unread: true},
		"duplicate key":         {fields: plain + `, "env": {"atlas": ` + quoted(s) + `, "atlas": "1"}`, unread: true},
		"unparsed env":          {fields: plain + `, "env": {` + "\n\"atlas\": " + quoted(s) + " ? ]\n}", unread: true},
		"unparsed, no colon":    {fields: plain + `, "env": {` + "\n\"ATLAS\" " + quoted(s) + " ? ]\n}", unread: true},
		"unparsed, open string": {fields: plain + `, "env": {` + "\n\"ATLAS\": " + strings.TrimSuffix(quoted(s), `"`) + ",\n}", unread: true},
		"unparsed flag":         {fields: plain + `, "args": ["--api-key",` + "\n" + quoted(s) + " ? }\n]", unread: true},
	}
}

// printings are the ways in which a server may print a secret.
var printings = map[string]func(string) string{
	"raw":        func(s string) string { return s },
	"JSON":       quoted,
	"JSON twice": func(s string) string { return quoted(quoted(s)) },
	"URL":        url.QueryEscape,
	"base64":     func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"basic auth": func(s string) string { return base64.StdEncoding.EncodeToString([]byte("app:" + s)) },
	"wrapped":    func(s string) string { return s[:5] + "\n" + s[5:] },
}

// everyOutput reads a config as the doctor does, lets its server say something in every channel, and writes every form.
func everyOutput(t rapid.TB, home string, p planting, said string) string {
	secrets := redact.New()
	env := environ.Env{OS: runtime.GOOS, Vars: []string{"HOME=" + home, "USERPROFILE=" + home, "PATH=" + home}}
	if p.inherited != "" {
		env = env.With(p.inherited)
	}
	secrets.LearnInherited(env.Vars)
	path, text := filepath.Join(home, "mcp.json"), "{\"mcpServers\": {\"atlas\": {\n"+p.fields+"\n}}}\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := doctor.New(doctor.Options{Env: env, Dir: home, Home: home, Secrets: secrets}).Open(path, clients.Named("cursor"))
	if err != nil {
		t.Fatal(err)
	}
	record := evidence.Record{Configs: []evidence.Config{config.Evidence()}, Host: evidence.Host{Parents: []evidence.Process{{Command: p.parent}}}}
	lines := strings.Split(said, "\n")
	for _, entry := range config.Entries {
		c := &evidence.Case{OS: runtime.GOOS, Config: path, Server: entry.Server, Launch: entry.Launch}
		c.Facts = evidence.Facts{LogError: said, Leftovers: []evidence.Process{{Command: p.neighbour}}}
		c.Trace = evidence.Trace{Stage: evidence.StageInitialize, End: evidence.EndExited, Exit: &evidence.Exit{Code: 1}, Stderr: lines,
			Stdout: evidence.Stdout{Noise: lines}, Error: &evidence.RPCError{Message: said}, Hello: &evidence.Hello{Version: said}}
		for _, line := range lines {
			c.Trace.Timeline = append(c.Trace.Timeline, evidence.Event{What: "not JSON-RPC: " + line})
		}
		c.Experiments = []evidence.Experiment{{ID: "again", Title: said, Trial: evidence.Outcome{Symptom: said}}}
		// The help of this one quotes the whole command.
		waiting := *c
		waiting.Trace = evidence.Trace{Stage: evidence.StageInitialize, End: evidence.EndExplained, Stderr: append(slices.Clone(lines), "waiting for login")}
		record.Cases = append(record.Cases, c, &waiting)
	}
	result := report.Judge(record)
	var out, markdown strings.Builder
	change := report.Change{Path: path, Titles: []string{said}, Before: []byte(text), After: []byte(strings.ReplaceAll(text, "\n", " \n"))}
	err = errors.Join(result.Markdown(&markdown, secrets.Anonymous(home, "")), result.Screen(&out, secrets, report.Style{Verbose: true}, said),
		result.JSON(&out, secrets), change.Show(&out, secrets, report.Style{}))
	reopened, _, reopenErr := report.Reopen([]byte(markdown.String()))
	if err := errors.Join(err, reopenErr); err != nil || !reopened.Failed() || strings.Contains(markdown.String(), home) {
		t.Fatalf("%v\n%s", err, markdown.String())
	}
	return out.String() + markdown.String()
}

func TestPlantedSecretsReachNoOutput(t *testing.T) {
	home := t.TempDir()
	places := slices.Sorted(maps.Keys(plantings("")))
	report.CheckSeeded(t, 2, func(t *rapid.T) {
		for _, place := range places {
			// No output has a capital, a digit and a small letter in a row by chance, so even a short piece is found.
			part := rapid.StringMatching(`([J-Z][3-9][j-z]){3,5}`)
			head, tail := part.Draw(t, "head"), part.Draw(t, "tail")
			secret := head + rapid.StringMatching(`[-_+/=&%?#@;,'"\\<> é]{0,4}`).Draw(t, "middle") + tail
			planted := plantings(secret)[place]
			said, pieces := []string{"refused"}, []string{head[:5], head[4:9], tail[:5], tail[len(tail)-5:]}
			// Findings quote the last lines, so the order varies.
			for _, way := range rapid.Permutation(slices.Sorted(maps.Keys(printings))).Draw(t, "printings") {
				printed := printings[way](secret)
				if !planted.unread {
					said = append(said, fmt.Sprintf("(%s) as %s", printed, way))
				}
				if strings.HasPrefix(way, "ba") {
					pieces = append(pieces, printed[8:16], printed[len(printed)-12:len(printed)-4])
				}
			}
			out := everyOutput(t, home, planted, strings.Join(said, "\n"))
			for _, piece := range pieces {
				if at := strings.Index(out, piece); at >= 0 {
					t.Fatalf("%s: %s", place, out[max(at-120, 0):min(at+60, len(out))])
				}
			}
		}
	})
}

func TestAKeyThatAServerPrintsStaysMaskedInFindings(t *testing.T) {
	body := []string{strings.Repeat("Qk7x", 16), strings.Repeat("Vm3z", 16), "Jw5pRt=="}
	pem := strings.Join(slices.Concat([]string{"-----BEGIN " + "PRIVATE KEY-----"}, body, []string{"-----END " + "PRIVATE KEY-----"}), "\n")
	out := everyOutput(t, t.TempDir(), planting{fields: `"command": "atlas"`}, pem)
	if strings.Contains(out, "Qk7x") || strings.Contains(out, "Vm3z") || strings.Contains(out, "Jw5p") {
		t.Fatal(out)
	}
}

func TestAKeyThatNoConfigHoldsReachesNoOutput(t *testing.T) {
	const key = "Kd82hQp4" + "Lw07VsYe61bNc3Ru"
	if out := everyOutput(t, t.TempDir(), planting{fields: `"command": "atlas"`}, "signed in\nusing "+key); strings.Contains(out, key[:8]) {
		t.Fatal(out)
	}
}
