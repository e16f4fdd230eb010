package causes

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mcp-doctor/internal/evidence"
)

func TestCatalogueIsComplete(t *testing.T) {
	seen := map[Code]bool{}
	for _, area := range Catalogue() {
		for _, c := range area.Causes {
			if seen[c.Code] || !pattern(`^[a-z]+(-[a-z]+)*$`).Matches(string(c.Code)) || !slices.Contains([]Owner{user, author, client, unknown}, c.Owner) {
				t.Errorf("bad entry %+v", c)
			}
			for _, text := range []string{c.Meaning, c.Detection, c.Remedy} {
				if !strings.HasSuffix(text, ".") {
					t.Errorf("%s: %q is not a sentence", c.Code, text)
				}
			}
			seen[c.Code] = true
		}
	}
}

func TestRanges(t *testing.T) {
	for _, c := range []struct {
		runtime, wanted, version string
		suits                    bool
	}{
		{"node", ">=18", "16.20.2", false}, {"node", "^18 || >=20", "19.1.0", false}, {"node", ">= 18.0.0 <23", "22.1.0", true},
		{"python", ">=3.10", "3.9.6", false}, {"python", ">=3.9, <3.13", "3.12.1", true}, {"python", "~=3.10", "3.13.0", true},
		{"python", "~=3.10.2", "3.11.0", false}, {"python", "==3.11.*", "3.11.7", true}, {"python", ">3.9", "3.9.6", true},
	} {
		if suits, ok := satisfies(c.version, &evidence.Requirement{Runtime: c.runtime, Range: c.wanted}); suits != c.suits || !ok {
			t.Errorf("%+v: got %v, %v", c, suits, ok)
		}
	}
}

// died is a case on Windows whose command was found at path, and ended with this status and stderr.
func died(argv, path string, status int, stderr ...string) *evidence.Case {
	words := strings.Split(argv, "|")
	return &evidence.Case{OS: "windows", Server: evidence.Server{Argv: words, Rules: evidence.Rules{Title: "Some Client"}},
		Launch: evidence.Launch{Argv: words, Transport: evidence.Stdio},
		Facts: evidence.Facts{Command: &evidence.Resolution{Name: words[0], Path: path}, Stdio: &evidence.StdioFacts{Runtime: "node"},
			Runtimes: []evidence.Runtime{{Name: "node", Path: `C:\Program Files\nodejs\node.exe`}}},
		Trace: evidence.Trace{Stage: evidence.StageInitialize, End: evidence.EndExited, Exit: &evidence.Exit{Code: status}, Stderr: stderr}}
}

// settle answers every experiment: the one with this ID cures the server, and no other helps.
func settle(c *evidence.Case, cure string) Diagnosis {
	for {
		d := Classify(c)
		if d.Wanted == nil {
			return d
		}
		e := evidence.Experiment{ID: d.Wanted.ID, Verdict: evidence.NoBetter}
		if e.ID == cure {
			e.Verdict, e.Trial.Works = evidence.Cured, true
		}
		c.Experiments = append(c.Experiments, e)
	}
}

// These cases are written from users' reports of Windows and macOS, whose own messages cannot be produced here.
func TestCasesFromOtherSystems(t *testing.T) {
	const npx = `C:\Program Files\nodejs\npx.cmd`
	with := func(c *evidence.Case, change func(*evidence.Case)) *evidence.Case { change(c); return c }
	for name, test := range map[string]struct {
		c                *evidence.Case
		cure, code, argv string
	}{
		"shim spawned directly": {with(died("npx|-y|p", npx, 0), func(c *evidence.Case) {
			c.Launch.Spawn, c.Trace = evidence.SpawnDirect, evidence.Trace{Stage: evidence.StageSpawn, End: evidence.EndNotStarted, StartError: "ENOENT"}
		}), "through-cmd", "windows-shim", "cmd|/c|npx|-y|p"},
		"path cut at a space, in German": {died("npx|-y|p", npx, 1, `Der Befehl "C:\Program" ist entweder falsch geschrieben oder`), "through-node", "windows-shim",
			`C:\Program Files\nodejs\node.exe|C:\Program Files\nodejs\node_modules\npm\bin\npx-cli.js|-y|p`},
		"path cut at a space": {died("npx|p", npx, 1, `'C:\Program' is not recognized as an internal or external command,`), "through-cmd", "windows-shim", "cmd|/c|npx|p"},
		"a shim that crashes": {died("npx|p", npx, 1, "no maps"), "", "crashed", ""},
		"/c mangled":          {died("cmd|C:/|npx|p", `C:\Windows\cmd.exe`, 0), "restore-c", "windows-shim", "cmd|/c|npx|p"},
		"the Store's python": {with(died("python|s.py", `C:\WindowsApps\python.exe`, 9009), func(c *evidence.Case) {
			c.Facts.Stdio.Runtime = "python"
			c.Facts.Runtimes = []evidence.Runtime{{Name: "python", Path: `C:\WindowsApps\python.exe`, Error: evidence.StorePlaceholder}}
			c.Facts.Others = []evidence.Runtime{{Name: "python", Path: `C:\Py\python.exe`, Version: "3.13.1"}}
		}), "runtime:0", "command-not-found", `C:\Py\python.exe|s.py`},
		"no such distribution": {died("wsl.exe|-d|Ubunto|npx|p", `C:\wsl.exe`, 0xffffffff), "", "windows-shim", ""},
		"nvm inside WSL":       {died("wsl|-d|U|--|npx|p", `C:\wsl.exe`, 127), "wsl:-ic", "command-not-on-client-path", `wsl|-d|U|-e|bash|-ic|exec "$@"|bash|npx|p`},
		"variables stay outside WSL": {with(died("wsl|s", `C:\wsl.exe`, 1), func(c *evidence.Case) { c.Server.Env = []string{"AREA=n"} }),
			"set:WSLENV", "env-missing", ""},
		"no SystemRoot": {died("python|s.py", `C:\Py\python.exe`, 1, "OSError: [WinError 10106] Der angeforderte Dienstanbieter"), "set:SystemRoot", "env-missing", ""},
		"broken Winsock": {with(died("python|s.py", `C:\Py\python.exe`, 1, "OSError: [WinError 10106]"), func(c *evidence.Case) {
			c.Launch.Env = []string{`SYSTEMROOT=C:\Windows`}
		}), "", "crashed", ""},
		"quarantined": {with(died("/a/s", "/a/s", 137), func(c *evidence.Case) {
			c.OS, c.Trace.Exit.Signal, c.Facts.Command.Quarantined = "darwin", "SIGKILL", true
		}), "", "command-not-executable", ""},
		"wrong processor": {with(died("/a/s", "/a/s", 0), func(c *evidence.Case) {
			c.OS, c.Facts.Command.Fault, c.Trace = "darwin", evidence.WrongFormat, evidence.Trace{Stage: evidence.StageSpawn, End: evidence.EndNotStarted}
		}), "", "command-not-executable", ""},
		"other processor, emulated": {with(died("/a/s", "/a/s", 1), func(c *evidence.Case) { c.OS, c.Facts.Command.Fault = "darwin", evidence.WrongFormat }), "", "crashed", ""},
	} {
		d := settle(test.c, test.cure)
		if string(d.Findings[0].Code) != test.code || (len(d.Plan) > 0) != (test.cure != "") {
			t.Errorf("%s: %+v", name, d.Findings)
		} else if test.argv != "" && !slices.Equal(d.Plan[0].Edit.Argv, strings.Split(test.argv, "|")) {
			t.Errorf("%s: the fix writes %q", name, d.Plan[0].Edit.Argv)
		}
	}
}

func TestALastBusyMomentDoesNotHideAListener(t *testing.T) {
	for end, want := range map[evidence.Ending]string{evidence.EndExplained: "not-stdio-server", evidence.EndTimeout: "no-reply"} {
		c := died("s", "s", 0)
		c.Trace = evidence.Trace{Stage: evidence.StageInitialize, End: end, Activity: &evidence.Activity{State: evidence.Busy, Listening: []int{8080}}}
		if got := settle(c, "").Findings[0].Code; string(got) != want {
			t.Errorf("%s: got %s, want %s", end, got, want)
		}
	}
}

func TestAnUnconfirmedRuleGivesOnlyAWarning(t *testing.T) {
	c := died("s", "s", 0)
	c.Trace = evidence.Trace{Stage: evidence.StageReady, End: evidence.EndReady, Stdout: evidence.Stdout{Noise: []string{"hi"}, NoiseLines: 1}}
	if c.Server.Rules.Noise = evidence.NoiseFatal; Classify(c).Status != Failed {
		t.Errorf("a known rule: %+v", Classify(c))
	}
	c.Server.Rules.Unconfirmed = []evidence.Rule{evidence.RuleNoise}
	if d := Classify(c); d.Status != Warned || !strings.Contains(fmt.Sprint(d.Findings[0].Evidence), "unconfirmed") {
		t.Errorf("a guess: %+v", d)
	}
}

func TestEveryCauseIsInTheCatalogue(t *testing.T) {
	declared, _ := os.ReadFile("codes.go")
	rules, _ := os.ReadFile("../../internal/complaint/rules.txt")
	for _, code := range pattern(`(?m)^\tfinding (\S+)|Code = "(.*)"`).Groups(string(rules) + string(declared)) {
		if _, known := Lookup(Code(code)); !known {
			t.Errorf("docs/causes.md lacks %s", code)
		}
	}
}

func TestDetectorsHaveTheirOwnIDs(t *testing.T) {
	var ids []string
	for _, d := range failureDetectors() {
		ids = append(ids, d.id)
	}
	for _, d := range remarkDetectors() {
		ids = append(ids, d.id)
	}
	if slices.Sort(ids); len(slices.Compact(slices.Clone(ids))) != len(ids) {
		t.Errorf("an id stands twice in %v", ids)
	}
}
