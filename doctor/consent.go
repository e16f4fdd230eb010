package doctor

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
)

// Consent is how a front end reaches its user.
type Consent struct {
	// Ask puts a question to the user, and reports a yes. It is nil where there is nobody to ask.
	Ask func(question string) bool
	// AskEach is Ask for one of several questions, where the answer may be a yes to all. It may be nil.
	AskEach func(question string) (yes, all bool)
	// Yes agrees to the repairs, or the one replay, that are shown. It answers no other question.
	Yes bool
	// Tell shows the user a line beside the result.
	Tell func(line string)
}

// MayWrite comes before a write to a client's config, and reports whether to go on. With nobody to ask it only warns,
// since the write does no harm and may well last.
func (c Consent) MayWrite(client *clients.Client) bool {
	running := func() bool {
		return slices.ContainsFunc(platform.Processes(), func(p evidence.Process) bool {
			owner := clients.OfProcess(p.Name, p.Command)
			return owner != nil && owner.Client == client.Client
		})
	}
	if !client.OverwritesConfig || !running() {
		return true
	}
	danger := "\n" + client.Title + " is running, and may write its own copy of the config over this change.\n"
	if c.Yes || c.Ask == nil {
		c.Tell(danger + "Quit it completely now. If the change is gone after that, run this command again.")
		return true
	}
	return c.Ask(danger+"Quit it completely first; closing its window is not enough. Go on?") &&
		(!running() || c.Ask(client.Title+" is still running. Write anyway?"))
}

// SkipUntrusted keeps the servers of a discovered project's configs from being started, unless the user agrees to them.
func (d *Doctor) SkipUntrusted(configs []*clients.Config, only string) {
	trusted := map[string]bool{}
	for _, config := range configs {
		if !config.Shared || d.options.TrustProject {
			continue
		}
		if _, asked := trusted[config.Path]; !asked {
			trusted[config.Path] = d.agreesToStart(config, only)
		}
		for i := range config.Entries {
			if server := &config.Entries[i].Server; !trusted[config.Path] && server.Skip == "" {
				server.Skip = "a project's config runs that project's code; name the file, or add --trust-project"
				if hold := clients.Hold(*server); hold != nil {
					server.Skip += ". " + hold.Message + ": " + hold.Help
				}
			}
		}
	}
}

// agreesToStart shows what a project's config would run, and asks.
func (d *Doctor) agreesToStart(config *clients.Config, only string) bool {
	var lines []string
	for _, entry := range config.Entries {
		if server := entry.Server; server.Skip == "" && (only == "" || only == server.Name) {
			words := slices.Concat(server.Env, d.options.Secrets.Args(server.Argv))
			lines = append(lines, "  "+strings.ReplaceAll(server.Name+": "+launchers.Quote(hostOS, words...)+server.URL, "\n", `\n`))
		}
	}
	return len(lines) > 0 && d.options.Ask != nil &&
		d.options.Ask(fmt.Sprintf("%s came with this project, and would run:\n%s\nStart these servers, as %s would?", config.Path, strings.Join(lines, "\n"), config.Client.Title))
}
