package report

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCommandsStayOnOneLine(t *testing.T) {
	for _, c := range []struct{ before, command, after string }{
		{"take the folder back, since it was once made by root, with: ", `sudo chown -R "$(id -u):$(id -g)" '/home/sam/my cache, old'`, ""},
		{"install it with this Python's own pip: ", "/opt/a/long/way/down/bin/python3 -m pip install some-package another-package", ""},
		{"run it once in a terminal and finish the sign-in, then restart the client: ", "atlas-mcp --login --region eu-west-1 --profile work", ""},
		{"if nothing else of all the above has helped, run ", "npm install --include optional", " in the project that holds it"},
		{"the server says that its browser is missing and to try ", "`npx playwright install chromium`", " first"},
		{"in PowerShell, and as an ordinary user, you can install it with: ", `powershell -c "irm https://example.com/install.ps1 | iex"`, "; then restart"},
	} {
		for width := 30; width <= 100; width++ {
			if got := wrap(c.before+c.command+c.after, "      help  ", "            ", width, c.command); !strings.Contains(got, c.command) {
				t.Fatalf("at %d columns:\n%s", width, got)
			}
		}
	}
}

func TestProseFitsAndLosesNothing(t *testing.T) {
	word := rapid.SampledFrom([]string{"the", "server's", "reply,", "世界世界", "é", "\x1b[2m[code]\x1b[0m", "it:", "run", "intermittently", " ", "'"})
	CheckSeeded(t, 100, func(t *rapid.T) {
		text, width := strings.Join(rapid.SliceOfN(word, 1, 40).Draw(t, "words"), " "), rapid.IntRange(40, 100).Draw(t, "width")
		got := wrap(text, "  label  ", "         ", width)
		if !slices.Equal(strings.Fields(got)[1:], strings.Fields(text)) {
			t.Fatalf("%q became %q", text, got)
		}
		for line := range strings.SplitSeq(got, "\n") {
			if columns(line) > width {
				t.Fatalf("too wide: %q", line)
			}
		}
	})
}

func TestAClippedLineLeavesTheLastColumnFree(t *testing.T) {
	for _, line := range []string{strings.Repeat("x", 20), strings.Repeat("世", 30), "\x1b[31m" + strings.Repeat("x", 30) + "\x1b[0m"} {
		if got := (Style{Width: 20}).Clip(line); columns(got) >= 20 || !strings.HasSuffix(got, "...") {
			t.Errorf("%q became %q", line, got)
		}
	}
}
