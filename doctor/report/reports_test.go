package report

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// savedReports are the files of testdata/reports by name.
func savedReports(t testing.TB) map[string][]byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", "reports", "*"))
	if len(paths) == 0 {
		t.Fatal("no reports")
	}
	files := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return files
}

func mustReopen(t testing.TB, data []byte) Result {
	t.Helper()
	result, _, err := Reopen(data)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func savedReport(t testing.TB, name string) Result { return mustReopen(t, savedReports(t)[name]) }

// codesOf joins the errors and warnings of the configs and of the servers that have evidence.
func codesOf(r Result) string {
	var findings []causes.Finding
	for _, file := range r.Configs {
		findings = append(findings, file.Findings...)
	}
	for _, s := range r.Servers {
		if !s.Brief {
			findings = append(findings, s.Findings...)
		}
	}
	var codes []string
	for _, f := range findings {
		if f.Severity != causes.Info {
			codes = append(codes, string(f.Code))
		}
	}
	if len(codes) == 0 {
		return "ok"
	}
	return strings.Join(codes, "+")
}

func verdictsOf(r Result) (verdicts []string) {
	for _, s := range r.Servers {
		verdicts = append(verdicts, s.Name+" "+string(s.Stage)+" "+outline(s.Status, s.Findings))
	}
	return verdicts
}

func markdownOf(t testing.TB, r Result, secrets *redact.Redactor) string {
	t.Helper()
	var text strings.Builder
	if err := r.Markdown(&text, secrets); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func jsonOf(t testing.TB, r Result, secrets *redact.Redactor) string {
	t.Helper()
	var text strings.Builder
	if err := r.JSON(&text, secrets); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func screenOf(t testing.TB, r Result) string {
	t.Helper()
	var text strings.Builder
	if err := r.Screen(&text, redact.New(), Style{Verbose: true}, ""); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// A file's name gives the codes that it must get. See docs/reports.md.
func TestSavedReports(t *testing.T) {
	for name, data := range savedReports(t) {
		t.Run(name, func(t *testing.T) {
			want, _, _ := strings.Cut(name, ".")
			result := mustReopen(t, data)
			if got := codesOf(result); got != want {
				t.Fatalf("want %s, got %s\n%s", want, got, screenOf(t, result))
			}
			for _, again := range []string{markdownOf(t, result, redact.New()), jsonOf(t, result, redact.New())} {
				reopened, notes, err := Reopen([]byte(again))
				if err != nil || len(notes) > 0 || codesOf(reopened) != want {
					t.Errorf("written again, it gives %s, %q, %v", codesOf(reopened), notes, err)
				}
			}
		})
	}
}

// unmasked puts a home folder, a user and secrets back into a report's evidence, as its author had them.
func unmasked(t *testing.T, r Result) (Result, *redact.Redactor, []string) {
	home, secrets := "/home/marguerite", redact.New()
	if r.Host.OS == "windows" {
		home = `C:\Users\Marguerite Duval`
	}
	record := evidence.Record{Host: r.Host}
	for _, file := range r.Configs {
		record.Configs = append(record.Configs, file.Config)
	}
	for _, s := range r.Servers {
		if !s.Brief {
			record.Cases = append(record.Cases, s.Case)
		}
	}
	encoded, _ := json.Marshal(record)
	quotedHome, _ := json.Marshal(home)
	text := regexp.MustCompile(`~([/\\"])`).ReplaceAllString(string(encoded), strings.Trim(string(quotedHome), `"`)+"$1")
	planted := []string{"arguerite", "Duval"}
	text = maskPattern.Regexp().ReplaceAllStringFunc(text, func(mask string) string {
		label := maskPattern.Regexp().FindStringSubmatch(mask)[1]
		value := "Zq4" + strings.ToLower(label[:1]) + "8Wm2Kx7Rv5Tn"
		switch {
		case label == "user":
			return "marguerite"
		case redact.Placeholder(mask):
			value = "YOUR_API_KEY"
		}
		secrets.LearnConfigured(label, value)
		planted = append(planted, value)
		return value
	})
	record = evidence.Record{}
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		t.Fatal(err)
	}
	return Judge(record), secrets.Anonymous(home, "marguerite"), planted
}

func TestRedactionChangesNoCodes(t *testing.T) {
	for name, data := range savedReports(t) {
		t.Run(name, func(t *testing.T) {
			raw, secrets, planted := unmasked(t, mustReopen(t, data))
			text := markdownOf(t, raw, secrets)
			got, notes, err := Reopen([]byte(text))
			if err != nil || len(notes) > 0 || codesOf(got) != codesOf(raw) || !slices.Equal(verdictsOf(got), verdictsOf(raw)) {
				t.Errorf("%q became %q, %q, %v", verdictsOf(raw), verdictsOf(got), notes, err)
			}
			for _, secret := range planted {
				if strings.Contains(text, secret) {
					t.Errorf("the report holds %q:\n%s", secret, text)
				}
			}
		})
	}
}

// crashOf is a run of one server that wrote these lines and ended.
func crashOf(name string, stderr ...string) *evidence.Case {
	argv := []string{"node", "/srv/" + name + ".js"}
	return &evidence.Case{OS: "linux", Config: "/srv/mcp.json",
		Server: evidence.Server{Name: name, Transport: evidence.Stdio, Argv: argv, Rules: evidence.Rules{Client: "cursor", Title: "Cursor"}},
		Launch: evidence.Launch{Source: evidence.Modelled, Transport: evidence.Stdio, Argv: slices.Clone(argv), Env: []string{"PATH=/usr/bin"}},
		Trace:  evidence.Trace{Stage: evidence.StageInitialize, End: evidence.EndExited, Exit: &evidence.Exit{Code: 1}, Stderr: stderr}}
}

func workingOf(name string) *evidence.Case {
	c := crashOf(name)
	c.Trace = evidence.Trace{Stage: evidence.StageReady, End: evidence.EndReady, Hello: &evidence.Hello{Capabilities: []string{"tools"}}, Tools: evidence.Tools{Count: 2}}
	return c
}

func runOf(cases ...*evidence.Case) Result {
	return Judge(evidence.Record{Doctor: "0.1.0", Host: evidence.Host{OS: "linux", Arch: "amd64"}, Cases: cases,
		Configs: []evidence.Config{{Path: "/srv/mcp.json", Client: "cursor", ClientTitle: "Cursor"}}})
}

func wantAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, clip.Runes(text, 5000))
		}
	}
}

func wantNone(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, each := range unwanted {
		if at := strings.Index(text, each); at >= 0 {
			t.Errorf("%q is in: %s", each, text[max(at-100, 0):min(at+100, len(text))])
		}
	}
}

func TestAReportAnswersAMaintainersQuestions(t *testing.T) {
	text := markdownOf(t, savedReport(t, "npx-cache-corrupt.md"), redact.New())
	verdict, rest, _ := strings.Cut(text, "<details>")
	wantAll(t, verdict, "`atlas` fails at stage `initialize`", "Roo Code", "`npx-cache-corrupt`", "confirmed by experiment", "Who can mend it:** the user",
		"run mcp-doctor ~/project/.roo/mcp.json --client")
	sections, ending, _ := strings.Cut(rest, "```json")
	wantAll(t, sections, `"@geo/atlas@latest"`, "@geo/atlas@1.0.0", "modelled", "/usr/bin/node", "xterm", "PATH=~/.local/bin", "initialize (id 1)",
		"Cannot find module", "control", "0.1.0", "linux/amd64")
	if !strings.HasSuffix(ending, "Please read this report before you post it.**\n") {
		t.Errorf("it ends in %q", ending[len(ending)-80:])
	}
}

func TestOtherServersAppearByNameAndStatus(t *testing.T) {
	secrets := redact.New()
	good, noisy, off := workingOf("payroll"), workingOf("diary"), crashOf("archive")
	good.Server.Env = []string{"PAYROLL_TOKEN=abcdef"}
	noisy.Trace.Stdout = evidence.Stdout{Noise: []string{"dear diary"}, NoiseLines: 1}
	off.Server.Skip = "disabled in the config"
	for name, test := range map[string]struct {
		cases    []*evidence.Case
		detailed []string
	}{
		"two fail":  {[]*evidence.Case{good, crashOf("a", "no"), noisy, off, crashOf("b", "no")}, []string{"a", "b"}},
		"a warning": {[]*evidence.Case{good, noisy, off}, []string{"diary"}},
		"one works": {[]*evidence.Case{good, off}, []string{"payroll"}},
		"two work":  {[]*evidence.Case{good, workingOf("c")}, nil},
	} {
		run := runOf(test.cases...)
		jsonOf(t, run, secrets) // the redactor has now used every mask
		text := markdownOf(t, run, secrets)
		got := mustReopen(t, []byte(text))
		if !slices.Equal(verdictsOf(got), verdictsOf(run)) || got.Failed() != run.Failed() {
			t.Errorf("%s: %q became %q", name, verdictsOf(run), verdictsOf(got))
		}
		for i, s := range got.Servers {
			detailed := slices.Contains(test.detailed, s.Name)
			if s.Brief == detailed || strings.Contains(text, s.Name+".js") != detailed || mustReopen(t, []byte(jsonOf(t, got, nil))).Servers[i].Brief == detailed {
				t.Errorf("%s: %s should have details: %v", name, s.Name, detailed)
			}
			wantAll(t, screenOf(t, got), s.Name)
		}
		if name == "two fail" {
			wantNone(t, text, "PAYROLL", "dear diary")
		}
	}
}

func TestOnlyVariablesThatBearOnALaunchKeepTheirValues(t *testing.T) {
	c := crashOf("a", "no")
	c.Server.Env = []string{"NOTES_DIR=/srv/notes", "RETRIES=1", "BLANK="}
	c.Launch.Env = environ.Env{Vars: c.Server.Env}.With("PATH=/usr/bin", "NODE_ENV=production", "https_proxy=http://proxy:8080", "GIT_AUTHOR_NAME=Ada Byron").Vars
	c.Facts.Withheld = []evidence.Withheld{{Name: "OLDPWD", Value: "/srv/merger"}}
	text := markdownOf(t, runOf(c), redact.New())
	wantAll(t, text, "NOTES_DIR=/srv/notes", "RETRIES=1", "BLANK=[empty]", "NODE_ENV=production", "https_proxy=http://proxy:8080", "GIT_AUTHOR_NAME", "OLDPWD")
	wantNone(t, text, "Byron", "merger")
}

func TestAVerdictThatMaskingHidesIsCarried(t *testing.T) {
	secrets := redact.New()
	secrets.LearnConfigured("PASSWORD", "module")
	run := runOf(crashOf("a", "Error: Cannot find module 'left-pad'"))
	for _, text := range []string{markdownOf(t, run, secrets), jsonOf(t, run, secrets)} {
		wantNone(t, text, "find module")
		got, notes, err := Reopen([]byte(text))
		if err != nil || codesOf(got) != "module-missing" || len(notes) != 1 {
			t.Fatalf("%s, %q, %v", codesOf(got), notes, err)
		}
		wantAll(t, screenOf(t, got), "needs left-pad")
	}
}

func TestAWindowsHomeCutAtItsSpaceKeepsItsVerdict(t *testing.T) {
	c := crashOf("a", `'C:\Users\Marguerite' is not recognized as an internal or external command,`)
	c.OS, c.Server.Argv, c.Launch.Argv = "windows", []string{"npx", "atlas"}, []string{"npx", "atlas"}
	c.Launch.Env = []string{`TEMP=C:\Users\MARGUE~1\AppData\Local\Temp`}
	c.Facts.Command = &evidence.Resolution{Name: "npx", Path: `C:\Users\Marguerite Duval\AppData\Roaming\npm\npx.cmd`}
	text := markdownOf(t, runOf(c), redact.New().Anonymous(`C:\Users\Marguerite Duval`, "mduval"))
	wantNone(t, text, "Marguerite", "MARGUE", "Duval")
	if got, notes, err := Reopen([]byte(text)); err != nil || len(notes) > 0 || codesOf(got) != "windows-shim" {
		t.Errorf("%s, %q, %v", codesOf(got), notes, err)
	}
}

func TestAReportOfSomebodysJSONDoesNotNameThem(t *testing.T) {
	c := crashOf("a", "cannot open /home/marguerite/notes")
	c.Launch.Env = []string{"HOME=/home/marguerite", "USER=marguerite"}
	text := markdownOf(t, mustReopen(t, []byte(jsonOf(t, runOf(c), nil))), redact.New())
	wantAll(t, text, "~/notes")
	wantNone(t, text, "marguerite")
}

func TestAConfigOnOneLineDoesNotBringItsOtherServers(t *testing.T) {
	line := `{"mcpServers":{"a":{"command":"node","arg":[]},` + strings.Repeat(" ", 100) + `"b":{"command":"payroll"}}}`
	problem := evidence.Problem{ID: "key", Code: "config-wrong-key", Fatal: true, Message: "wrong key", Line: 1, Column: 38, Text: line}
	c := crashOf("a")
	c.Server.Problems = []evidence.Problem{problem}
	text := markdownOf(t, Judge(evidence.Record{Cases: []*evidence.Case{c}, Configs: []evidence.Config{{Problems: []evidence.Problem{problem}}}}), nil)
	wantAll(t, text, `"arg":[]`)
	wantNone(t, text, "payroll")
}
