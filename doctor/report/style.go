package report

import (
	"fmt"
	"strings"

	"github.com/fatih/color"

	"mcp-doctor/internal/redact"
)

// Style is what a screen can show, and how much is wanted.
type Style struct {
	Colour bool
	// ASCII is for consoles without the check mark.
	ASCII   bool
	Verbose bool
	// Home is shortened to ~ in headings.
	Home string
	// Repaired names the servers whose tools are listed, as proof that they work now.
	Repaired []string
	// Reporting means that a report is being written, so there is no need to suggest one.
	Reporting bool
	// Width is where prose wraps. With 0 it does not.
	Width int
	// ByClient means that the result is of the same servers in many clients.
	ByClient bool
	// Interrupted means that the check was cut short, so its causes may lack their proof.
	Interrupted bool
	// Shown is a result that the user has just seen. What has not changed since is not repeated.
	Shown *Result
}

// page gathers lines. Text from users and servers goes through inert; our own words need not.
type page struct {
	Style
	strings.Builder
	// foreign means that the advice is for whoever made a report.
	foreign bool
	// tabled holds the servers of a check that ends in a table, or is nil.
	tabled []server
	// commands are those of the finding that is being written.
	commands []string
}

func (p *page) line(indent int, format string, args ...any) {
	p.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+fmt.Sprintf(format, args...), " ") + "\n")
}

// hanging wraps text that follows a start, and indents its other lines.
func (p *page) hanging(start string, indent int, text string) {
	p.line(0, "%s", wrap(text, start, strings.Repeat(" ", indent), p.Width, p.commands...))
}

func (p *page) prose(indent int, text string) {
	p.hanging(strings.Repeat(" ", indent), indent, text)
}

// blank ends a block with one empty line.
func (p *page) blank() {
	if text := p.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.WriteString("\n")
	}
}

func (p *page) paint(attribute color.Attribute, text string) string {
	if !p.Colour {
		return text
	}
	brush := color.New(attribute)
	brush.EnableColor()
	return brush.Sprint(text)
}

type mark int

const (
	good mark = iota
	bad
	doubtful
	unreached
)

func (p *page) mark(m mark) string {
	symbols := []string{"✓", "✗", "!", "·"}
	if p.ASCII {
		symbols = []string{"+", "x", "!", "-"}
	}
	return p.paint([]color.Attribute{color.FgGreen, color.FgRed, color.FgYellow, color.Faint}[m], symbols[m])
}

// maxShown is the most characters of a server's text on one line of the screen.
const maxShown = 300

// inert makes redacted text one harmless line.
func inert(text string) string {
	text = redact.Printable(strings.ReplaceAll(text, "\r\n", "\n"))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\t", " ")
}

// tilde shortens the home folder in text that is to be read rather than pasted.
func (p *page) tilde(text string) string {
	if len(p.Home) < 2 {
		return text
	}
	for _, separator := range []string{"/", `\`} {
		text = strings.NewReplacer(" "+p.Home+separator, " ~"+separator, "'"+p.Home+separator, "'~"+separator).Replace(" " + text)[1:]
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
