package report

import (
	"reflect"
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// trimmer cuts evidence in place. It takes back any cut after which the diagnosis no longer holds.
type trimmer struct {
	allowance
	holds func() bool
	// quoted are the lines, and said the messages, of the findings.
	quoted []string
	said   string
	notes  []loss
}

type loss struct {
	field, unit string
	amount      int
}

func (t *trimmer) note(field string, amount int, unit string) {
	if i := slices.IndexFunc(t.notes, func(l loss) bool { return l.field == field && l.unit == unit }); i >= 0 {
		t.notes[i].amount += amount
	} else if amount > 0 {
		t.notes = append(t.notes, loss{field, unit, amount})
	}
}

func (t *trimmer) summary() string {
	var parts []string
	for _, l := range t.notes {
		parts = append(parts, count(l.amount, l.unit)+" of "+l.field)
	}
	return strings.Join(parts, ", ")
}

// try makes one cut, and reports whether it stands.
func (t *trimmer) try(place, shorter reflect.Value) bool {
	old := reflect.ValueOf(place.Interface())
	place.Set(shorter)
	if t.holds() {
		return true
	}
	place.Set(old)
	return false
}

// trim shortens every long list, and then every long text, by its middle.
func (t *trimmer) trim(root any) {
	walk(root, func(v reflect.Value, field reflect.StructField) {
		if v.Kind() != reflect.Slice || v.Len() <= t.items || field.Name == "Stderr" {
			return
		}
		over, head := v.Len()-t.items, t.items/2
		shorter := reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, t.items+1), v.Slice(0, head))
		switch items := v.Interface().(type) {
		case []evidence.Event:
			shorter = reflect.Append(shorter, reflect.ValueOf(evidence.Event{At: items[head].At, From: "doctor", What: leftOut(over, "event")}))
		case []string:
			if field.Name == "Env" {
				kept := firstOf(items, t.items, func(pair string) bool { return !strings.HasSuffix(pair, "="+redact.Unshown) })
				if t.try(v, reflect.ValueOf(kept)) {
					t.note("env", over, "item")
				}
				return
			}
			shorter = reflect.Append(shorter, reflect.ValueOf(leftOut(over, "item")))
		}
		if t.try(v, reflect.AppendSlice(shorter, v.Slice(head+over, v.Len()))) {
			t.note(jsonName(field), over, "item")
		}
	})
	t.texts(root)
}

// texts cuts all long texts at once, since each check classifies the case, and one by one only if that fails.
func (t *trimmer) texts(root any) {
	type cut struct {
		place            reflect.Value
		field, old, text string
	}
	var cuts []cut
	walk(root, func(v reflect.Value, field reflect.StructField) {
		if v.Kind() != reflect.String {
			return
		}
		limit := t.characters
		if name, _ := environ.Split(v.String()); field.Name == "Written" || strings.EqualFold(name, "PATH") {
			limit *= 3
		}
		if text := middle(v.String(), limit); text != v.String() {
			cuts = append(cuts, cut{v, jsonName(field), v.String(), text})
		}
	})
	var apply func(cuts []cut)
	apply = func(cuts []cut) {
		for _, c := range cuts {
			c.place.SetString(c.text)
		}
		stands := len(cuts) == 0 || t.holds()
		for _, c := range cuts {
			if stands {
				t.note(c.field, len([]rune(c.old))-len([]rune(c.text)), "character")
			} else {
				c.place.SetString(c.old)
			}
		}
		if !stands && len(cuts) > 1 {
			apply(cuts[:len(cuts)/2])
			apply(cuts[len(cuts)/2:])
		}
	}
	apply(cuts)
}

// maxStderrChecks bounds the search for the lines that a diagnosis rests on.
const maxStderrChecks = 60

// stderr keeps its start, its end and the lines that findings quote, and any others that the diagnosis needs.
func (t *trimmer) stderr(place *[]string) {
	lines := *place
	if len(lines) <= t.lines {
		return
	}
	from, to := t.lines/4, len(lines)-(t.lines-t.lines/4)
	needed, dropped := make([]bool, len(lines)), make([]bool, len(lines))
	unseen := slices.Clone(t.quoted)
	for i, line := range slices.Backward(lines) {
		if at := slices.Index(unseen, redact.Printable(line)); at >= 0 {
			needed[i], unseen = true, slices.Delete(unseen, at, at+1)
		}
	}
	checks := 0
	var drop func(from, to int)
	drop = func(from, to int) {
		trial := slices.Clone(dropped)
		for i := from; i < to; i++ {
			trial[i] = !needed[i]
		}
		if checks++; t.try(reflect.ValueOf(place).Elem(), reflect.ValueOf(without(lines, trial))) {
			dropped = trial
		} else if to-from > 1 && checks < maxStderrChecks {
			drop(from, (from+to)/2)
			drop((from+to)/2, to)
		}
	}
	drop(from, to)
	t.note("stderr", len(slices.DeleteFunc(dropped, func(gone bool) bool { return !gone })), "line")
}

// without puts one marker in place of each run of dropped lines.
func without(lines []string, dropped []bool) (kept []string) {
	run := 0
	for i, line := range lines {
		if !dropped[i] {
			kept = append(kept, line)
		} else if run++; i+1 == len(lines) || !dropped[i+1] {
			kept, run = append(kept, leftOut(run, "line")), 0
		}
	}
	return kept
}

// withheld empties the variables that no finding names. Experiments know them by index, so they keep their places.
func (t *trimmer) withheld(c *evidence.Case) {
	if len(c.Facts.Withheld) <= t.items || t.said == "" {
		return
	}
	names, emptied := slices.Clone(c.Facts.Withheld), 0
	for i, variable := range names {
		if !strings.Contains(t.said, " "+variable.Name) {
			names[i] = evidence.Withheld{}
			emptied++
		}
	}
	if emptied < len(names) && t.try(reflect.ValueOf(&c.Facts.Withheld).Elem(), reflect.ValueOf(names)) {
		t.note("withheld", emptied, "name")
	}
}

func leftOut(n int, unit string) string { return "… " + count(n, unit) + " left out …" }

// middle shortens text to about limit characters. An error's point is as often at its end as at its start.
func middle(text string, limit int) string {
	if len(text) <= limit+40 {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit+40 {
		return text
	}
	head := limit * 2 / 3
	return string(runes[:head]) + " " + leftOut(len(runes)-limit, "character") + " " + string(runes[len(runes)-(limit-head):])
}
