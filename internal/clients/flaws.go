package clients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

func unreadable(err error) evidence.Problem {
	problem := evidence.Problem{ID: "syntax", Code: evidence.ConfigSyntax, Fatal: true, Message: err.Error(),
		Help: "check that this is the right file, or restore it from a backup"}
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok {
		problem.Message, problem.Line, problem.Column, problem.Text = syntax.Reason, syntax.Line, syntax.Column, shown(syntax.Text)
		problem.Help = fmt.Sprintf("correct the file at or just before line %d", syntax.Line)
	}
	if errors.Is(err, document.ErrEncoding) {
		problem.Code, problem.Help = evidence.ConfigEncoding, "save the file as UTF-8; if it is damaged, restore it from a backup"
	}
	return problem
}

// readFenced reads a file that was pasted from a page or a chat along with the ``` lines around it.
func (c *Config) readFenced() bool {
	if len(c.Data) > 1<<20 { // nobody pasted that
		return false
	}
	var blanked, removed []byte
	var fences []evidence.Problem
	number := 0
	for line := range bytes.Lines(c.Data) {
		number++
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("```")) {
			// An empty line in its place keeps the numbers of the others.
			fences, blanked = append(fences, evidence.Problem{Line: number, Text: shown(string(bytes.TrimSpace(line)))}), append(blanked, '\n')
		} else {
			blanked, removed = append(blanked, line...), append(removed, line...)
		}
	}
	if len(fences) == 0 || len(fences) > 2 {
		return false
	}
	doc, err := document.Parse(blanked, c.Client.syntax)
	if err != nil {
		return false
	}
	c.doc = doc
	c.read()
	const repair = "remove the ``` lines"
	fence := fences[0]
	c.mends["fence"] = func(s *splicer) { s.data = removed }
	c.Problems = slices.Insert(c.Problems, 0, evidence.Problem{ID: "fence", Code: evidence.ConfigSyntax, Fatal: true, Line: fence.Line, Column: 1, Text: fence.Text,
		Message: "the file has the ``` lines of a Markdown code block, which " + c.Client.who() + " cannot read", Help: repair, Repair: repair})
	return true
}

// remedy words the mend for a flaw.
func remedy(kind document.FlawKind) string {
	switch kind {
	case document.BOM:
		return "save the file as UTF-8 without a byte order mark"
	case document.UTF16, document.LegacyEncoding:
		return "save the file as UTF-8"
	case document.Comment, document.HashComment:
		return "remove the comments"
	case document.TrailingComma:
		return "remove the comma"
	case document.MissingComma:
		return "add the comma"
	case document.CurlyQuotes, document.SingleQuotes:
		return `use straight double quotes (")`
	case document.BareKey:
		return "put double quotes around each key"
	case document.OddSpace:
		return "use ordinary spaces"
	case document.Backslash, document.PathEscape:
		return "double each backslash in the path"
	case document.MissingBraces:
		return "put { and } around the whole file"
	}
	return "keep one of each key, with everything that they hold"
}

// flaws reports the first flaw of each kind that the client does not accept.
func (c *Config) flaws(groups []group) (problems []evidence.Problem) {
	// In JSON the last of two keys wins, which matters to us only among the servers.
	matters := func(flaw document.Flaw) bool {
		return flaw.Kind != document.DuplicateKey || c.Client.syntax != document.JSON ||
			slices.Equal(flaw.Path, document.Path{c.Client.root}) ||
			slices.ContainsFunc(groups, func(g group) bool { return inside(flaw.Path, g.path) })
	}
	seen := map[string]bool{}
	for _, flaw := range c.doc.Flaws {
		id := string(flaw.Kind)
		if flaw.Repairable = c.repairable(flaw); !flaw.Repairable {
			id += "-by-hand"
		}
		if seen[id] || flaw.Kind == document.PathEscape || slices.Contains(c.Client.accepts, flaw.Kind) || !matters(flaw) {
			continue
		}
		seen[id] = true
		problem := c.describe(flaw)
		problem.ID = id
		// Comments are not deleted on a guess.
		if flaw.Repairable && (problem.Fatal || flaw.Kind != document.Comment) {
			problem.Repair = remedy(flaw.Kind)
			c.mends[id] = func(s *splicer) {
				s.data, s.err = c.doc.RepairWhere(func(f document.Flaw) bool { return f.Kind == flaw.Kind && matters(f) && c.repairable(f) })
			}
		}
		problems = append(problems, problem)
	}
	return problems
}

// repairable refuses to join two servers of one name, which would give a third that nobody wrote.
func (c *Config) repairable(flaw document.Flaw) bool {
	first, later := flaw.Copies()
	if !looksLikeEntry(later) || c.Client.syntax != document.JSON && !looksLikeEntry(first) {
		return flaw.Repairable
	}
	return flaw.Repairable && !slices.ContainsFunc(first.Members, func(m document.Member) bool { return !alike(m.Value, later.Get(m.Key)) })
}

func (c *Config) describe(flaw document.Flaw) evidence.Problem {
	who := c.Client.who()
	problem := evidence.Problem{Code: evidence.ConfigSyntax, Fatal: true, Help: remedy(flaw.Kind),
		Message: fmt.Sprintf("the file has %s, which %s cannot read", flaw.Kind.Describe(), who),
		Line:    flaw.Line, Column: flaw.Column, Text: shown(flaw.Text)}
	if flaw.Kind == document.BOM || flaw.Kind == document.UTF16 || flaw.Kind == document.LegacyEncoding {
		problem.Code = evidence.ConfigEncoding
	}
	json := c.Client.syntax == document.JSON
	switch {
	case flaw.Kind == document.DuplicateKey:
		key := flaw.Path[len(flaw.Path)-1]
		problem.Code, problem.Fatal = evidence.ConfigDuplicate, !json
		problem.Message = fmt.Sprintf("%q appears more than once, so %s cannot read the file", key, who)
		if json {
			problem.Message = fmt.Sprintf("%q appears more than once, and %s uses only the last", key, who)
		}
		if !flaw.Repairable {
			problem.Help = "the copies differ: delete the one that you do not want, or give it another name"
		}
	case flaw.Kind == document.LegacyEncoding && json:
		problem.Fatal = false
		problem.Message = fmt.Sprintf("the file has %s, so %s misreads its accented letters", flaw.Kind.Describe(), who)
	case slices.Contains(c.Client.doubtful, flaw.Kind):
		problem.Fatal = false
		problem.Message = fmt.Sprintf("the file has %s; whether %s accepts that is unconfirmed", flaw.Kind.Describe(), who)
	}
	return problem
}

func inside(path, outer document.Path) bool {
	return len(path) >= len(outer) && slices.Equal(path[:len(outer)], outer)
}

// notePathEscapes reports a path such as "C:\temp", which is legal but holds a tab. It harms only its own entry.
func (r *reader) notePathEscapes() {
	ours := func(f document.Flaw) bool { return f.Kind == document.PathEscape && inside(f.Path, r.server.Key) }
	i := slices.IndexFunc(r.config.doc.Flaws, ours)
	if i < 0 {
		return
	}
	flaw := r.config.doc.Flaws[i]
	problem := evidence.Problem{ID: string(flaw.Kind), Code: evidence.ConfigSyntax, Message: "the entry has " + flaw.Kind.Describe(),
		Help: remedy(flaw.Kind), Fatal: !slices.Contains(flaw.Path[len(r.server.Key):], r.envKey)}
	var mend func(*splicer)
	if flaw.Repairable {
		problem.Repair = remedy(flaw.Kind)
		mend = func(s *splicer) { s.data, s.err = r.config.doc.RepairWhere(ours) }
	}
	r.report(r.config.doc.Find(flaw.Path), problem, mend)
}

// noteCurlyQuotes reports “node” in YAML, where it is legal but the quotes are part of the value.
func (r *reader) noteCurlyQuotes() {
	if r.client.syntax != document.YAML {
		return
	}
	var first *document.Node
	var mends []func(*splicer)
	check := func(node *document.Node, path ...string) {
		for _, quotes := range [][2]string{{"“", "”"}, {"‘", "’"}} {
			rest, opened := strings.CutPrefix(node.Text, quotes[0])
			if text, closed := strings.CutSuffix(rest, quotes[1]); opened && closed && r.config.doc.Source(r.field(path...)) == node.Text {
				first, mends = cmp.Or(first, node), append(mends, func(s *splicer) { s.set(document.Text(text), r.field(path...)...) })
			}
		}
	}
	for _, key := range []string{r.commandKey, r.argsKey, r.envKey, r.urlKey, "cwd"} {
		node := r.get(key)
		if node == nil {
			continue
		}
		check(node, key)
		for i, item := range node.Items {
			check(item, key, strconv.Itoa(i))
		}
		for _, member := range members(node) {
			check(member.Value, key, member.Key)
		}
	}
	if first != nil {
		const repair = "remove the curly quotes"
		r.report(first, evidence.Problem{ID: string(document.CurlyQuotes), Code: evidence.ConfigSyntax, Help: repair, Repair: repair,
			Message: "the entry has curly quotes, which YAML takes as part of the value"}, together(mends))
	}
}
