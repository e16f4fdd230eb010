package complaint

import (
	"cmp"
	"slices"
	"strings"
)

const (
	validates pattern = `(?i)validation|ZodError|invalid (?:config|env|setting|option)|config\w* error|"?code"?: ["'](?:invalid_|too_|custom)`
	// otherData is the validation of a tool's arguments, a reply or some model that holds no settings.
	otherData  pattern = `(?i)arguments|input validation|\bparams\b|-32602|response|validation errors? for `
	ofSettings pattern = `(?i)validation errors? for \w*(?:settings|config|env|options)`

	// pydantic gives a field on one line and its fault on the next.
	pydanticIssue pattern = `(?m)^([\w.]+)\n(.*(?:\[type=\w+|\(type=[\w.]+).*)`
	// listedIssue is a field and its fault on one line, as programs print the result of Zod, Joi, envalid and convict.
	listedIssue pattern = `(?m)^(?:[-*•] )?["']?([A-Za-z][\w.]*)["']?(?:: (?:\[ ')?| is )((?:[Rr]equired|Invalid|Expected|must |String must|Number must).*)`
	// Zod's issues are objects, in JSON or as Node prints them. Each has one path and one message, in either order.
	zodPath    pattern = `\bpath"?: \[\s*(?:["']([\w.-]+)["'][,\]\s]|(\]))?`
	zodMessage pattern = `\bmessage"?: (?:"(.*)"|'(.*)')`
	absent     pattern = `(?i)\brequired\b|type=missing|received undefined|be empty`
)

// issue is a field and what is wrong with it.
type issue struct{ field, fault string }

func issuesIn(text string) []issue {
	var issues []issue
	paths, messages := zodPath.Groups(text), zodMessage.Groups(text)
	for i := range min(len(paths), len(messages)) {
		issues = append(issues, issue{strings.Trim(paths[i], "]"), strings.ReplaceAll(messages[i], `\"`, `"`)})
	}
	for _, form := range []pattern{pydanticIssue, listedIssue} {
		for _, match := range form.Regexp().FindAllStringSubmatch(text, 20) {
			if !thrown.Matches(match[1]) && match[1] != "message" {
				issues = append(issues, issue{match[1], match[2]})
			}
		}
	}
	return issues
}

// validation reads a library's list of fields and what is wrong with each. Fields that are missing come before all others.
func validation(message []line) (Complaint, line) {
	text := joined(message)
	if !validates.Matches(text) || otherData.Matches(text) && !ofSettings.Matches(text) {
		return Complaint{}, line{}
	}
	issues := issuesIn(text)
	missing := slices.DeleteFunc(slices.Clone(issues), func(each issue) bool { return each.field == "" || !absent.Matches(each.fault) })
	c := Complaint{Kind: BadSetting, Rule: "validation", Basis: Signal, Declared: ofSettings.Matches(text) || calledVariable.Matches(text)}
	switch {
	case len(issues) == 0:
		return Complaint{}, line{}
	case len(missing) > 0:
		c.Kind, issues = NoSetting, missing
	}
	var fields, gist []string
	for _, each := range issues {
		fault, _, _ := strings.Cut(each.fault, " [type=")
		gist = appendNew(gist, strings.TrimPrefix(each.field+": "+fault, ": "))
		if c.Kind == BadSetting {
			c.Value = cmp.Or(c.Value, rejectedValue.Group(each.fault))
		}
		if each.field != "" {
			fields, c.Variables = appendNew(fields, each.field), appendNew(c.Variables, asVariable(each.field))
		}
	}
	c.Subject, c.Message = strings.Join(fields, ", "), strings.Join(gist, "; ")
	if c.Kind == NoSetting && slices.Equal(fields, c.Variables) {
		c.Kind, c.Subject = NoVariable, fields[0]
	}
	if strings.HasSuffix(message[0].text, "[") { // Zod's heading says nothing
		return c, lineWith(message, "message")
	}
	return c, message[0]
}
