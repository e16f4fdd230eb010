package report

import (
	"github.com/fatih/color"

	"mcp-doctor/internal/clip"
)

// provenance opens the screen of a reopened report. A stranger may have written every word of the file.
func (p *page) provenance(r Result) {
	p.foreign = true
	p.line(0, "%s", p.paint(color.Bold, "A report from "+systemLabel(r)+", made by mcp-doctor "+clip.Runes(inert(r.Doctor), 60)))
	p.prose(0, "Nothing was started here. Paths and commands come from the file and are for its author: do not run them yourself.")
	for _, note := range r.Cut {
		p.row(2, "left out", inert(note))
	}
	p.blank()
}

func systemLabel(r Result) string { return clip.Runes(inert(r.Host.OS+"/"+r.Host.Arch), 40) }

func (p *page) brief(s server, name string) {
	p.hanging("  "+p.mark(statusMark(s))+" "+name+"  ", 6, s.standing(inert)+p.paint(color.Faint, "  (the report gives no details)"))
}
