package report

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// maxReport leaves room for an issue's own text within GitHub's 65,536 characters. It counts bytes, and two
// for each line end, so that it holds however they are counted.
const maxReport = 60_000

func fits(text string) bool { return len(text)+strings.Count(text, "\n") <= maxReport }

// caps say how much a report keeps: the items of each list, the bytes of each text,
// and how many servers have their evidence and their names in it.
type caps struct{ items, bytes, detailed, named int }

// withinIssue words a redacted result: whole if that fits an issue, and otherwise under the first caps that do.
func withinIssue(r Result) string {
	text := writeMarkdown(r, len(r.Servers))
	for _, c := range []caps{{100, 1000, 10, 100}, {24, 300, 10, 100}, {8, 200, 1, 20}, {2, 100, 0, 5}} {
		if fits(text) {
			break
		}
		text = writeMarkdown(c.apply(r), 1)
	}
	return text
}

// apply returns a cut copy of the result, which says what it lacks.
func (c caps) apply(whole Result) Result {
	r := asSaved(whole)
	r.Servers = firstOf(r.Servers, c.named, func(s server) bool { return s.Status == causes.Failed || !s.Brief })
	r.Configs = firstOf(r.Configs, c.named, func(file config) bool { return slices.ContainsFunc(file.Findings, isError) })
	fields := slices.Concat(c.cut(&r.Host, nil), c.cut(&r.Recordings, nil), c.cut(r.Comparison, nil))
	for i := range r.Configs {
		file := &r.Configs[i]
		if len(file.Problems) > c.items {
			file.Problems = firstOf(file.Problems, c.items, func(p evidence.Problem) bool { return p.Fatal })
			fields = append(fields, "problems")
		}
		fields = append(fields, c.cut(&file.Config, nil)...)
		file.Findings = causes.ConfigFindings(file.Config)
	}
	detailed := 0
	for i := range r.Servers {
		s := &r.Servers[i]
		if !s.Brief {
			detailed++
		}
		if detailed > c.detailed {
			*s = s.brief()
		}
		fields = append(fields, c.cutServer(s)...)
	}
	if slices.Sort(fields); len(fields) > 0 {
		r.Cut = append(r.Cut, "the middle of "+strings.Join(slices.Compact(fields), ", "))
	}
	if min(detailed, c.detailed) > 1 {
		r.Cut = append(r.Cut, "the sections of every server but the first, which repeat the evidence")
	}
	if lost := detailed - c.detailed; lost > 0 {
		r.Cut = append(r.Cut, "the evidence of "+count(lost, "server")+"; add --server NAME for a report on one")
	}
	if lost := len(whole.Servers) - len(r.Servers); lost > 0 {
		r.Cut = append(r.Cut, fmt.Sprintf("the names of %d of %d servers", lost, len(whole.Servers)))
	}
	return r
}

// cutServer keeps the lines that findings quote. If the verdict needs more than is left, the server carries it.
func (c caps) cutServer(s *server) (fields []string) {
	var quoted []string
	for _, f := range s.Findings {
		for _, e := range f.Evidence {
			quoted = append(quoted, e.Text)
		}
	}
	eachCase(s.Case, func(each *evidence.Case) {
		if env := each.Launch.Env; len(env) > c.items {
			each.Launch.Env = firstOf(env, c.items, func(pair string) bool { return !strings.HasSuffix(pair, "="+redact.Unshown) })
			fields = append(fields, "env")
		}
	})
	fields = append(fields, c.cut(s.Case, quoted)...)
	if len(fields) > 0 && !s.Brief && !s.Carried {
		d, ok := causes.Judges(s.Case)
		s.Carried = !ok || !s.agrees(d) || !slices.EqualFunc(s.Findings, d.Findings, func(a, b causes.Finding) bool { return a.Message == b.Message })
	}
	for i := range s.Findings {
		c.cut(&s.Findings[i], nil)
	}
	s.Name, s.Reason = s.Case.Server.Name, s.Case.Server.Skip
	return fields
}

// cut takes the middle out of every long list and text below a pointer, and names the fields that it cut.
func (c caps) cut(root any, quoted []string) (fields []string) {
	eachValue(root, func(v reflect.Value, field reflect.StructField) {
		head, tail := c.items/4, v.Len()-(c.items-c.items/4)
		lines, isLines := v.Interface().([]string)
		switch {
		case v.Kind() == reflect.String && middle(v.String(), c.bytes) != v.String():
			v.SetString(middle(v.String(), c.bytes))
		case v.Kind() == reflect.String || v.Len() <= c.items:
			return
		case isLines:
			v.Set(reflect.ValueOf(slices.Concat(lines[:head], onlyQuoted(lines[head:tail], quoted), lines[tail:])))
		default:
			v.Set(reflect.AppendSlice(v.Slice(0, head), v.Slice(tail, v.Len())))
		}
		fields = append(fields, jsonName(field))
	})
	return fields
}

// onlyQuoted keeps each quoted line once, and says how many others there were.
func onlyQuoted(lines, quoted []string) (kept []string) {
	for _, line := range lines {
		if slices.Contains(quoted, redact.Printable(line)) && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return append(kept, leftOut(len(lines)-len(kept), "line"))
}

// firstOf keeps at most n items, the urgent ones before the others.
func firstOf[T any](items []T, n int, urgent func(T) bool) []T {
	if len(items) <= n {
		return items
	}
	rest := slices.DeleteFunc(slices.Clone(items), urgent)
	return append(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !urgent(item) }), rest...)[:n]
}

func leftOut(n int, unit string) string { return "… " + count(n, unit) + " left out …" }

// middle shortens text to about limit bytes. An error's point is as often at its end as at its start.
func middle(text string, limit int) string {
	if len(text) <= limit+40 {
		return text
	}
	head, tail := text[:limit*2/3], text[len(text)-limit/3:]
	return strings.ToValidUTF8(head+" "+leftOut(len(text)-len(head)-len(tail), "byte")+" "+tail, "")
}
