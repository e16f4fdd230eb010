package complaint

import "strings"

const (
	optional pattern = `\[[^\[\]]*\]`
	// required is an option or a placeholder of a usage line, outside its brackets.
	required pattern = `(?:^| )(--[a-z][\w-]*(?:[ =](?:<[^>]+>|[A-Z_]+))?|<[^>]+>|[A-Z][A-Z_]+\b)`
)

// usageComplaint has what the usage line requires as its subject.
func usageComplaint(usage []string) Complaint {
	first := usage[0]
	if strings.HasSuffix(first, ":") && len(usage) > 1 {
		first += " " + usage[1]
	}
	bare := usageHeading.Remove(first)
	for optional.Matches(bare) {
		bare = optional.Remove(bare)
	}
	c := Complaint{Kind: Usage, Rule: "usage", Basis: Signal, Line: first, Message: first, Subject: strings.Join(required.Groups(bare), " "), Options: optionsIn(bare)}
	for _, text := range usage {
		if advice.Matches(text) && calledVariable.Matches(text) {
			c.Advice, c.Variables = text, variablesIn(text)
		}
	}
	return c
}

const longOption pattern = `(?:^|[\s'"\x60(/])(--[a-z][\w-]*)`

func optionsIn(text string) []string {
	var options []string
	for _, name := range longOption.Groups(text) {
		if name != "--help" && name != "--version" {
			options = appendNew(options, name)
		}
	}
	return options
}
