package complaint

import (
	"cmp"
	_ "embed"
	"strings"
	"sync"

	"mcp-doctor/internal/lazy"
)

type pattern = lazy.Pattern

//go:embed rules.txt
var rulesFile string

// rule is one way to word a kind of complaint. The pattern's groups are named for the fields that they fill, and
// its first group without a name is the subject.
type rule struct {
	// implies holds the rule's id and kind, and whatever its wording implies.
	implies                   Complaint
	pattern                   pattern
	examples, counterexamples []string
}

// rules are those of each section of the file, in order.
var rules = sync.OnceValue(func() map[Basis][]*rule {
	sections := map[string]Basis{"signal": Signal, "defect": Symptom, "prose": Prose, "sign": noBasis}
	all := map[Basis][]*rule{}
	var section Basis
	var current *rule
	var macros []string
	for text := range strings.Lines(rulesFile) {
		key, value, _ := strings.Cut(strings.TrimRight(text, "\r\n"), " ")
		first, rest, _ := strings.Cut(value, " ")
		switch key {
		case "", "#":
		case "define":
			macros = append(macros, "<<"+first+">>", strings.NewReplacer(macros...).Replace(rest))
		case "section":
			section = sections[value]
		case "\tsubject":
			current.implies.Subject = value
		case "\tmodule":
			current.implies.Module, current.implies.Needs = first, rest
		case "\tfinding":
			current.implies.Wording = &Wording{Code: first, Message: rest}
		case "\thelp":
			current.implies.Wording.Help = value
		case "\t+":
			current.examples = append(current.examples, value)
		case "\t|":
			current.examples[len(current.examples)-1] += "\n" + value
		case "\t-":
			current.counterexamples = append(current.counterexamples, value)
		default:
			if strings.Contains(rest, "<<") {
				rest = strings.NewReplacer(macros...).Replace(rest)
			}
			current = &rule{implies: Complaint{Rule: key, Kind: Kind(first), Basis: section}, pattern: pattern("(?m)" + rest)}
			all[section] = append(all[section], current)
		}
	}
	return all
})

// firstMatch reads a message by one section's rules, and gives the line that shows the result.
func firstMatch(section Basis, message []line) (Complaint, line) {
	message = message[:min(len(message), maxMessage)]
	text := joined(message)
	text = text[:min(len(text), maxText)]
	for _, r := range rules()[section] {
		expression := r.pattern.Regexp()
		at := expression.FindStringSubmatchIndex(text)
		if at == nil {
			continue
		}
		c := r.implies
		fields := map[string]*string{"": &c.Subject, "needs": &c.Needs, "has": &c.Has, "value": &c.Value, "module": &c.Module}
		for i, name := range expression.SubexpNames() {
			if i > 0 && at[2*i] >= 0 {
				*fields[name] = cmp.Or(*fields[name], strings.TrimSpace(text[at[2*i]:at[2*i+1]]))
			}
		}
		l := lineAt(message, at[0])
		if l.npm && opensOnly.Matches(l.text) {
			l = (&statement{messages: [][]line{message}}).telling()
		}
		return c, l
	}
	return Complaint{}, line{}
}

// lineAt is the line that holds an offset into the joined message.
func lineAt(message []line, offset int) line {
	for _, l := range message {
		if offset -= len(l.text) + 1; offset < 0 {
			return l
		}
	}
	return line{}
}
