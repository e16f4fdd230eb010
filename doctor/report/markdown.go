package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
)

const (
	reportTitle = "mcp-doctor report"
	heading     = "## " + reportTitle + "\n"
)

// writeMarkdown words a result that is already redacted and cut. The first few servers get their sections.
func writeMarkdown(r Result, sections int) string {
	var m markup
	m.line("%s", heading)
	subjects := slices.DeleteFunc(slices.Clone(r.Servers), func(s server) bool { return s.Brief })
	for _, file := range r.Configs {
		m.fileVerdict(file)
	}
	for _, s := range subjects {
		m.verdict(s)
	}
	m.others(r, len(subjects))
	if r.Reopened {
		m.paragraph("This was written again from somebody's file. Its paths and commands are theirs, so do not run them yourself.")
	}
	for _, s := range subjects[:min(sections, len(subjects))] {
		if len(subjects) > 1 {
			m.paragraph("### %s in %s", span(s.Name), clientName(s.Client, s.Case.Server.Rules.Title))
		}
		m.sections(s.Case)
	}
	if len(subjects) > 1 {
		m.paragraph("### The whole run")
	}
	m.recordings(r)
	m.section("System, parent processes and the doctor's version", hostFacts(r).lines())
	m.paragraph("<details><summary>Evidence for <code>mcp-doctor analyze</code></summary>\n\n```json\n%s\n```\n\n</details>", r.evidenceJSON())
	m.ending(r)
	return m.String()
}

func (m *markup) fileVerdict(file config) {
	if len(file.Findings) == 0 {
		return
	}
	verdict := "has a warning"
	if slices.ContainsFunc(file.Findings, isError) {
		verdict = "fails at stage `config`"
	}
	m.paragraph("**The config %s %s** in %s.", span(file.Path), verdict, clientName(file.Client, file.ClientTitle))
	m.findings(file.Findings, "")
}

func (m *markup) verdict(s server) {
	verdict := "fails at stage " + span(string(s.Stage))
	switch s.Status {
	case causes.OK:
		verdict = "starts and lists its tools"
	case causes.Warned:
		verdict = "has a warning"
		if s.unchecked() {
			verdict = notChecked
		}
	case causes.Skipped:
		m.paragraph("**The server %s was not started:** %s", span(s.Name), span(s.Reason))
		return
	}
	tools := ""
	if s.Stage == evidence.StageReady && s.withoutCount() == "" {
		tools = fmt.Sprintf(" It lists %s in %s.", count(s.Tools, "tool"), s.Case.Trace.Took)
	}
	client := clientName(s.Client, s.Case.Server.Rules.Title)
	launch := "Checked as " + client + " would start it"
	if s.Case.Launch.Source == evidence.Recorded {
		launch = "The launch is as recorded from " + client
	}
	if s.Case.ClientLog.Decides() {
		tools, launch = "", "Judged by the log of "+client+" alone"
	}
	m.paragraph("**The server %s %s.**%s %s, on %s.", span(s.Name), verdict, tools, launch, systemName(s.Case.OS))
	m.call(s)
	m.findings(s.Findings, s.Case.OS)
}

// clientName is a client within a sentence.
func clientName(client, title string) string {
	if client == genericClient {
		return "a generic client"
	}
	return words(title)
}

func systemName(os string) string {
	return cmp.Or(map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows"}[os], span(os))
}

// maxVerdicts keeps the top of a report to a few lines. The evidence gives the rest.
const maxVerdicts = 4

func (m *markup) findings(findings []causes.Finding, os string) {
	for _, f := range findings[:min(len(findings), maxVerdicts)] {
		label := map[causes.Severity]string{causes.Error: "Cause", causes.Warning: "Warning"}[f.Severity]
		if label == "" {
			m.paragraph("Note (%s): %s", span(string(f.Code)), span(f.Message))
			continue
		}
		certainty := map[causes.Certainty]string{"confirmed": "confirmed by experiment", "observed": "observed", "suspected": "suspected, not proven"}[f.Certainty]
		owner := map[causes.Owner]string{"server author": "the server's author", "client": "the client's makers"}[f.Owner]
		m.line("- **%s:** %s: %s", label, span(string(f.Code)), span(f.Message))
		m.line("- **Certainty:** %s", cmp.Or(certainty, span(string(f.Certainty))))
		m.paragraph("- **Who can mend it:** %s", cmp.Or(owner, "the "+words(string(f.Owner))))
		var found facts
		for _, e := range f.Evidence[:min(len(f.Evidence), 12)] {
			found.add(e.Source, "%s", middle(e.Text, maxShown))
		}
		found.add("fix", "%s", middle(f.Fix, 2*maxShown))
		if f.Help != f.Fix {
			found.add("help", "%s", middle(unquoteHome(f.Help, os), 2*maxShown))
		}
		m.block(found.lines())
	}
	if more := len(findings) - maxVerdicts; more > 0 {
		m.paragraph("The evidence holds %s.", count(more, "more finding"))
	}
}

const quotedHome lazy.Pattern = ` '~/(?:([\w./@+-]+)'( |$))?`

// unquoteHome keeps a command usable now that the home folder is ~, which a POSIX shell does not expand in quotes.
func unquoteHome(help, os string) string {
	if os == "windows" {
		return help
	}
	return quotedHome.Regexp().ReplaceAllStringFunc(help, func(match string) string {
		if match == " '~/" {
			return " ~/'"
		}
		return strings.ReplaceAll(match, "'", "")
	})
}

func (m *markup) others(r Result, subjects int) {
	var listed []string
	for _, s := range r.Servers {
		if s.Brief {
			listed = append(listed, span(nameOf(s))+" "+s.standing(span))
		}
	}
	switch {
	case len(r.Servers) == 0 && !r.Failed():
		m.paragraph("**No server was checked.**")
	case len(listed) == 0:
	case subjects > 0 || r.Failed():
		m.paragraph("Other servers: %s.", strings.Join(listed, ", "))
	default:
		m.paragraph("**No server fails:** %s. For the details of one, add `--server NAME`.", strings.Join(listed, ", "))
	}
	var unchecked []string
	for _, file := range r.Configs {
		for _, name := range file.Unchecked {
			unchecked = append(unchecked, span(clip.Runes(name, 60)))
		}
	}
	if len(unchecked) > 0 {
		m.paragraph("Also in the config, but not checked: %s.", strings.Join(unchecked, ", "))
	}
}

// standing is the status of a brief server in words.
func (s server) standing(quote func(string) string) string {
	switch {
	case s.Status == causes.OK:
		return "starts"
	case s.unchecked():
		return notChecked
	case s.Status == causes.Warned:
		return "has a warning"
	case s.Status == causes.Skipped:
		return "was skipped"
	case len(s.Findings) > 0:
		return "fails (" + quote(string(s.Findings[0].Code)) + ")"
	}
	return "fails"
}

func (m *markup) sections(c *evidence.Case) {
	m.section("Client and config entry", entryFacts(c).lines(), dedent(c.Server.Written))
	if c.Trace.Stage != evidence.StageConfig {
		m.section("Server version and outcome", append(versionFacts(c), traceFacts(c)...).lines())
		m.section("Launch and runtimes, as the client sees them", append(launchFacts(c), surroundingFacts(c)...).lines())
		if c.Launch.Transport == evidence.Stdio {
			m.section("Environment", environment(c)...)
		}
		m.section("Timeline of messages", timeline(c.Trace))
		m.section("Text on stdout that is not JSON-RPC", slices.DeleteFunc(append(slices.Clone(c.Trace.Stdout.Noise), c.Trace.Stdout.Fused, c.Trace.Stdout.Unended), isEmpty))
		if stderr := c.Trace.Stderr; len(stderr) > 0 {
			m.section("Stderr ("+count(c.Trace.StderrBytes, "byte")+")", stderr)
		} else if c.Launch.Transport == evidence.Stdio {
			m.section("Stderr (empty)", []string{"The server wrote nothing to stderr."})
		}
	}
	m.loggedSections(c.ClientLog)
	if trials := experimentFacts(c).lines(); len(trials) > 0 {
		m.section("Experiments", trials)
	} else {
		m.section("Experiments (none)", []string{"No changed launch was tried."})
	}
	m.section("Launches: "+launchCount(c), attemptFacts(c).lines())
}

func isEmpty(text string) bool { return text == "" }

func entryFacts(c *evidence.Case) (found facts) {
	rules := c.Server.Rules
	found.add("client", "%s", rules.Title)
	if c.Config == "" && c.Launch.Source == evidence.Recorded {
		found.add("file", "not known to the proxy")
	} else if c.Config == "" {
		found.add("file", "none: the server was given on the command line")
	} else if c.Server.Line > 0 {
		found.add("file", "%s, line %d", c.Config, c.Server.Line)
	} else {
		found.add("file", "%s", c.Config)
	}
	found.add("transport", "%s", c.Server.Transport)
	if rules.StartLimit > 0 {
		found.add("waits", "%s for the server to start", rules.StartLimit)
	}
	var guesses []string
	for _, rule := range rules.Unconfirmed {
		guesses = append(guesses, string(rule))
	}
	if len(guesses) > 0 {
		found.add("assumed", "these rules of the client are unconfirmed: %s", strings.Join(guesses, ", "))
	}
	found.add("client log", "%s", c.Facts.LogError)
	return found
}

// dedent lines an entry up with its first line, which has lost its own indentation.
func dedent(text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "  ").Replace(strings.TrimRight(text, "\r\n")), "\n")
	last := lines[len(lines)-1]
	if closing := strings.TrimLeft(last, " "); closing == "}" {
		for i := range lines {
			lines[i] = strings.TrimPrefix(lines[i], last[:len(last)-len(closing)])
		}
	}
	return lines
}

func versionFacts(c *evidence.Case) (found facts) {
	run := launchers.Parse(c.Launch.Argv)
	found.add("asked for", "%s", strings.Join(run.Specs(), " "))
	if cache := c.Facts.Cache; cache != nil && cache.Package != "" {
		found.add("installed", "%s, by %s", cache.Package, cache.Launcher)
	} else if c.Trace.Hello == nil {
		found.add("version", "not known: the server did not introduce itself")
	}
	if needs := c.Facts.Needs; needs != nil {
		found.add("needs", "%s %s, says %s", needs.Runtime, needs.Range, needs.Source)
	}
	found.add("offered", "%s", c.Trace.Offered)
	found.add("ended", "%s at %s, after %s", c.Trace.End, c.Trace.Stage, c.Trace.Took)
	if refusal := c.Trace.Error; refusal != nil {
		found.add("reply", "error %d: %s", refusal.Code, refusal.Message)
	}
	found.add("reply", "%s", c.Trace.Invalid)
	if activity := c.Trace.Activity; activity != nil {
		found.add("process", "%s", activity.State)
	}
	return found
}

func surroundingFacts(c *evidence.Case) (found facts) {
	for _, other := range c.Facts.Others {
		if !slices.Contains(c.Facts.Runtimes, other) {
			found.add("elsewhere", "%s  %s", other.Path, cmp.Or(other.Version, other.Error))
		}
	}
	if registry := c.Facts.Registry; registry != nil {
		found.add("registry", "%s  %s", registry.URL, cmp.Or(registry.Error, "answers"))
	}
	if cache := c.Facts.Cache; cache != nil {
		found.add("unwritable", "%s", cache.Unwritable)
	}
	return found
}

// environment gives the variables whose values are shown, and then the other names.
func environment(c *evidence.Case) [][]string {
	var shown, others, withheld []string
	for _, pair := range slices.Sorted(slices.Values(c.Launch.Env)) {
		if name, value := environ.Split(pair); value == redact.Unshown {
			others = append(others, name)
		} else {
			shown = append(shown, pair)
		}
	}
	for _, variable := range c.Facts.Withheld {
		withheld = append(withheld, variable.Name)
	}
	list := func(title string, items []string) []string {
		if text := strings.Join(items, " "); strings.TrimSpace(text) != "" {
			return strings.Split(title+"\n"+wrap(text, "  ", "  ", plainWidth), "\n")
		}
		return nil
	}
	return [][]string{shown, slices.Concat(list("Also passed on, with values not shown:", others),
		list("In the terminal, but not passed on:", withheld), list("On the terminal's PATH only:", c.Facts.TerminalPath))}
}

func timeline(trace evidence.Trace) (lines []string) {
	for _, event := range trace.Timeline {
		lines = append(lines, fmt.Sprintf("%7s  %-6s  %s", event.At, event.From, event.What))
	}
	return lines
}

const maskPattern lazy.Pattern = `\[masked:([\w.-]{1,80})[a-z:-]*\]`

const maxMasksNamed = 40

func (m *markup) ending(r Result) {
	// Only the masks in this text are named. The redactor has used others, for servers that it leaves out.
	var labels []string
	for _, match := range maskPattern.Regexp().FindAllStringSubmatch(m.String(), -1) {
		if match[1] != "user" {
			labels = append(labels, span(match[1]))
		}
	}
	slices.Sort(labels)
	if labels = slices.Compact(labels); len(labels) > maxMasksNamed {
		labels = append(labels[:maxMasksNamed], fmt.Sprintf("%d more", len(labels)-maxMasksNamed))
	}
	m.paragraph("---")
	if len(r.Cut) > 0 {
		m.paragraph("**Cut to fit an issue,** without changing a diagnosis:")
		for _, note := range r.Cut {
			m.line("- %s", span(note))
		}
		m.line("")
	}
	m.paragraph("**Please add** what the doctor cannot know: your client's version, and whether this server worked before.")
	masked := "the home folder (as `~`) and the user name"
	if len(labels) > 0 {
		masked = strings.Join(labels, ", ") + ", " + masked
	}
	m.line("**Masked:** %s. No filter finds every secret, and host, project and file names remain. "+
		"**Please read this report before you post it.**", masked)
}
