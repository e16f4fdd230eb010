package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/fatih/color"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/document"
	"mcp-doctor/internal/redact"
)

// Change is one repair as the user is asked about it.
type Change struct {
	// Server is empty for a change to the file as a whole. Client is the client's title.
	Server, Client, Path string
	Titles               []string
	Before, After        []byte
	SetAside             []string
	// Stored are the server's own files in the first of those folders, which go on into the new copy.
	// Altered are its published files that have changed, which do not.
	Stored, Altered []string
	// Personal means that it writes this machine's paths into a file that others share.
	Personal bool

	// skipped counts the lines above an excerpt.
	skipped int
}

// Written is a change that --fix has shown, and what became of it.
type Written struct {
	Server  string   `json:"server,omitempty"`
	Client  string   `json:"client" redact:"-"`
	Path    string   `json:"path,omitempty"`
	Titles  []string `json:"titles"`
	Applied bool     `json:"applied"`
	// Undo is the number for mcp-doctor undo, and Reason why a change that was agreed to does not stand.
	Undo   string `json:"undo,omitempty" redact:"-"`
	Reason string `json:"reason,omitempty"`
}

// Changed reports whether --fix has applied anything.
func (r Result) Changed() bool {
	return slices.ContainsFunc(r.Changes, func(c Written) bool { return c.Applied })
}

// Excerpt cuts Before and After of a file over 1 MiB down to the part that differs, with a margin.
func (c Change) Excerpt() Change {
	// The margin is more than is shown of a line, so a secret that the cut has halved stays out of sight.
	const maxWhole, margin = 1 << 20, 16 << 10
	if len(c.Before) <= maxWhole || !utf8.Valid(c.Before) {
		return c
	}
	head, tail := document.Difference(c.Before, c.After)
	head, tail = max(head-margin, 0), max(tail-margin, 0)
	c.skipped += bytes.Count(c.Before[:head], []byte("\n"))
	c.Before, c.After = bytes.Clone(c.Before[head:len(c.Before)-tail]), bytes.Clone(c.After[head:len(c.After)-tail])
	return c
}

// Summary is the change in one line.
func (c Change) Summary() string {
	return cmp.Or(c.Server, c.Path) + ": " + strings.Join(c.Titles, "; ")
}

// Show writes what the change would do, with the lines of the file that it alters.
func (c Change) Show(w io.Writer, secrets *redact.Redactor, style Style) error {
	p := &page{Style: style}
	secrets = secrets.OnScreen()
	safe := func(text string) string { return p.tilde(inert(secrets.Text(text))) }
	p.line(0, "")
	p.line(0, "%s", p.paint(color.Bold, cmp.Or(inert(secrets.Name(c.Server)), safe(c.Path))))
	for _, title := range c.Titles {
		p.row(2, "fix", safe(title))
	}
	for _, folder := range c.SetAside {
		p.row(2, "rename", safe(folder))
	}
	if len(c.Stored) > 0 {
		p.row(2, "keep", safe("the new copy gets the files that the server has stored there: "+firstFiles(c.Stored)))
	}
	if len(c.Altered) > 0 {
		p.row(2, "note", safe("if the server keeps data in "+firstFiles(c.Altered)+", copy that back from the renamed folder before you delete it"))
	}
	if !bytes.Equal(c.Before, c.After) {
		p.row(2, "edit", safe(c.Path))
		c = c.Excerpt()
		p.diff(secrets.Text(readable(c.Before)), secrets.Text(readable(c.After)), c.skipped)
	}
	if c.Personal {
		p.row(2, "note", "this writes paths of this machine into a project file that others may share")
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func firstFiles(files []string) string {
	const most = 8
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}

// readable makes UTF-16 and CRLF files comparable with their mended form.
func readable(data []byte) string {
	return strings.ReplaceAll(charset.Decode(data), "\r\n", "\n") + "\n"
}

// diff shows no unchanged lines, which may belong to other servers or settings.
func (p *page) diff(before, after string, skipped int) {
	hunks, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 0)
	if err != nil {
		return
	}
	if len(hunks.Hunks) == 0 {
		p.line(4, "%s", p.paint(color.Faint, "(the change is in the encoding, or within a masked value)"))
	}
	for _, hunk := range hunks.Hunks {
		p.line(4, "%s", p.paint(color.Faint, "line "+strconv.Itoa(skipped+hunk.ToLine)))
		// In a file that is one long line, show the part that differs.
		skip := 0
		if len(hunk.Lines) == 2 && len(hunk.Lines[0].Content) > maxShown {
			for a, b := hunk.Lines[0].Content, hunk.Lines[1].Content; skip+60 < min(len(a), len(b)) && a[skip] == b[skip] && a[skip+60] == b[skip+60]; {
				skip++
			}
		}
		for _, line := range hunk.Lines {
			text := line.Content[skip:min(len(line.Content), skip+16*maxShown)]
			text = clip.Runes(inert(strings.ToValidUTF8(strings.TrimRight(text, "\n"), "")), 4*maxShown)
			if line.Kind == udiff.Delete {
				p.line(4, "%s", p.paint(color.FgRed, "- "+text))
			} else {
				p.line(4, "%s", p.paint(color.FgGreen, "+ "+text))
			}
		}
	}
}
