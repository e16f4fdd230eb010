package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// sessionOptions say how a session with a server is opened and kept.
type sessionOptions struct {
	wait, hold            time.Duration
	signIn, withArguments bool
	given                 func(flag string) bool
}

func (o *sessionOptions) register(command *cobra.Command) {
	flags := command.Flags()
	flags.Var((*seconds)(&o.wait), "wait", "first wait up to this long for a URL to come up")
	flags.BoolVar(&o.signIn, "sign-in", false, "sign in through your browser where a server asks for that")
	flags.Var((*seconds)(&o.hold), "hold", "leave the session idle for this long, and then use it again")
	flags.BoolVar(&o.withArguments, "with-arguments", false, "put the arguments of calls that failed in your client into the report")
	o.given = flags.Changed
}

func (a *app) session(o sessionOptions) doctor.Session {
	accounts := &doctor.Accounts{Open: a.browse}
	cobra.OnFinalize(accounts.Close)
	return doctor.Session{Wait: o.wait, Hold: o.hold, SignIn: o.signIn, Accounts: accounts,
		WithArguments: o.withArguments, Reporting: o.given != nil && o.given("report")}
}

// browse prints the link too, unmasked and on one line, for a machine without a browser.
func (a *app) browse(server, link string) {
	defer a.progress.hold()()
	a.say(a.stderr, "Sign in to %s in your browser. If no page opens, use this link:", server)
	fmt.Fprintln(a.stderr, redact.Printable(link))
	for _, words := range a.browsers() {
		if at := slices.Index(words, "%s"); at > 0 {
			words[at] = link
		} else {
			words = append(words, link)
		}
		if browser := exec.Command(words[0], words[1:]...); browser.Start() == nil {
			go browser.Wait() //nolint:errcheck // a browser may outlive the doctor
			return
		}
	}
}

// browsers are the commands to try. BROWSER is a list, of programs or of command lines.
func (a *app) browsers() (commands [][]string) {
	for _, line := range filepath.SplitList(a.env.Get("BROWSER")) {
		if strings.TrimSpace(line) != "" {
			commands = append(commands, []string{line}, launchers.SplitLine(line, a.env.OS))
		}
	}
	switch a.env.OS {
	case "darwin":
		return append(commands, []string{"open"})
	case "windows":
		return append(commands, []string{"rundll32", "url.dll,FileProtocolHandler"})
	}
	return append(commands, []string{"xdg-open"}, []string{"wslview"})
}
