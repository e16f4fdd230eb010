package fixes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
)

// Proposal is a change that a person or an agent has thought of, in the terms of mcp-doctor try.
// Its numbers mean the entry as it is before the change. Replace comes first, so a borrowed value has been through it.
type Proposal struct {
	// Set and Insert hold FIELD=VALUE, Unset holds FIELD and Replace holds OLD=NEW.
	Set, Insert, Unset, Replace []string
	// Bridge reaches the entry's URL through mcp-remote, and Earlier looks for an earlier release.
	Bridge, Earlier bool
}

// Flags are the proposal on a command line.
func (p Proposal) Flags() (words []string) {
	add := func(flag string, values []string) {
		for _, value := range values {
			words = append(words, flag, value)
		}
	}
	add("--set", p.Set)
	add("--insert", p.Insert)
	add("--unset", p.Unset)
	add("--replace", p.Replace)
	if p.Bridge {
		words = append(words, "--bridge")
	}
	if p.Earlier {
		words = append(words, "--earlier")
	}
	return words
}

// Field is one value of an entry, under the name by which a proposal means it.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Fields lists an entry's values.
func Fields(server evidence.Server) (fields []Field) {
	for i, word := range server.Argv {
		fields = append(fields, Field{wordField(i), word})
	}
	if server.URL != "" {
		fields = append(fields, Field{"url", server.URL}, Field{"type", string(server.Transport)})
	}
	if server.Cwd != "" {
		fields = append(fields, Field{"cwd", server.Cwd})
	}
	add := func(prefix string, pairs []string) {
		for _, pair := range pairs {
			name, value := environ.Split(pair)
			fields = append(fields, Field{prefix + name, value})
		}
	}
	add("env.", server.Env)
	add("headers.", server.Headers)
	return fields
}

func wordField(index int) string {
	if index == 0 {
		return "command"
	}
	return "args." + strconv.Itoa(index)
}

const (
	fieldName lazy.Pattern = `^(?:command|args\.[1-9]\d{0,3}|cwd|url|type|(?:env|headers)\.[^\s=]+)$`
	// borrowed stands for a value that whoever makes the proposal need not see.
	borrowed lazy.Pattern = `\$?\{(?:command|url|cwd|ask|(?:args|env|headers|terminal)\.[^\s{}]+)\}`
)

// Borrows reports whether a value stands for another, and so is no secret itself.
func Borrows(value string) bool { return borrowed.Matches(value) }

// Values are where a proposal gets what it does not spell out.
type Values struct {
	// Secrets decides which parts of the entry are hidden.
	Secrets  *redact.Redactor
	Terminal environ.Env
	// Ask has the user type the value of a field.
	Ask func(field string) (string, error)
}

// draft is an entry's fields while a proposal is worked into them.
type draft struct {
	Values
	server evidence.Server
	fields []Field
	// set, inserted and unset are the changes, by field.
	set      []Field
	inserted map[string][]string
	unset    []string
	titles   []string
}

// Fix spells the proposal for one entry. Its title and its errors hold no value that was borrowed.
func (p Proposal) Fix(server evidence.Server, values Values) (Fix, error) {
	if p.Bridge {
		return bridge(server)
	}
	d := &draft{Values: values, server: server, fields: Fields(server), inserted: map[string][]string{}}
	var err error
	apply := func(changes []string, change func(string) error) {
		for _, each := range changes {
			if err == nil && redact.HasMask(each) {
				err = errors.New("[masked:...] only stands for a secret; keep the real one with {FIELD}, such as {env.TOKEN}, or change what is around it with --replace")
			} else if err == nil {
				err = change(each)
			}
		}
	}
	apply(p.Replace, d.replace)
	apply(p.Set, d.assign)
	apply(p.Insert, d.insert)
	apply(p.Unset, d.remove)
	if err != nil {
		return Fix{}, err
	}
	edit, err := d.edit()
	return Fix{ID: "proposal", Reach: UsersOwn, Title: strings.Join(d.titles, ", and "), Edit: edit}, err
}

// find gives the field as the entry spells it. Only the name of a header may be in another case.
func (d *draft) find(name string) (Field, bool) {
	at := slices.IndexFunc(d.fields, func(f Field) bool {
		return f.Name == name || strings.HasPrefix(name, "headers.") && strings.EqualFold(f.Name, name)
	})
	if at < 0 {
		return Field{Name: name}, false
	}
	return d.fields[at], true
}

func (d *draft) lacks(name string) error {
	var names []string
	for _, f := range d.fields {
		names = append(names, f.Name)
	}
	return fmt.Errorf("the entry has no %s; it has: %s", name, strings.Join(names, ", "))
}

// read takes FIELD=VALUE apart, and fills in what the value borrows. shown is the value for a title.
func (d *draft) read(assignment string) (field Field, shown string, err error) {
	name, shown, hasValue := strings.Cut(assignment, "=")
	if !fieldName.Matches(name) { // it is not quoted, since it may be a secret that was typed in the wrong place
		return field, "", errors.New("write FIELD=VALUE, where FIELD is command, args.N (from 1), cwd, url, type, env.NAME or headers.NAME")
	}
	if variable, isVariable := strings.CutPrefix(name, "env."); !hasValue && isVariable && d.Terminal.Has(variable) {
		shown = "{terminal." + variable + "}"
	} else if !hasValue {
		shown = "{ask}"
	}
	field, _ = d.find(name)
	field.Value, err = d.fill(name, shown)
	return field, shown, err
}

func (d *draft) fill(name, text string) (filled string, failure error) {
	filled = borrowed.Regexp().ReplaceAllStringFunc(text, func(reference string) string {
		if reference[0] == '$' { // the client's own kind of reference
			return reference
		}
		value, err := d.borrow(name, strings.Trim(reference, "{}"))
		failure = cmp.Or(failure, err)
		return value
	})
	return filled, failure
}

func (d *draft) borrow(name, source string) (string, error) {
	if source == "ask" {
		value, err := d.Ask(name)
		d.Secrets.LearnConfigured("SECRET", value)
		return value, err
	}
	if variable, inTerminal := strings.CutPrefix(source, "terminal."); inTerminal {
		value, isSet := d.Terminal.Lookup(variable)
		if !isSet {
			return "", fmt.Errorf("%s is not set in this terminal", variable)
		}
		d.Secrets.LearnConfigured(variable, value)
		return value, nil
	}
	if field, has := d.find(source); has {
		return field.Value, nil
	}
	return "", d.lacks(source)
}

func (d *draft) assign(assignment string) error {
	field, shown, err := d.read(assignment)
	title := "set " + field.Name + "=" + shown
	if Borrows(shown) { // after a secret's name and an equals sign, it would be masked
		title = "set " + field.Name + " to " + shown
	}
	d.set, d.titles = append(d.set, field), append(d.titles, title)
	return err
}

func (d *draft) insert(assignment string) error {
	field, shown, err := d.read(assignment)
	if number, _ := argument(field.Name); err == nil && (number == 0 || number > len(d.server.Argv)) {
		err = fmt.Errorf("--insert takes args.N=VALUE, where N is at most %d", len(d.server.Argv))
	}
	d.inserted[field.Name] = append(d.inserted[field.Name], field.Value)
	d.titles = append(d.titles, "insert "+shown+" at "+field.Name)
	return err
}

func (d *draft) remove(name string) error {
	field, has := d.find(name)
	if !has {
		name, _, _ = strings.Cut(name, "=")
		return d.lacks(name)
	}
	d.unset, d.titles = append(d.unset, field.Name), append(d.titles, "remove "+field.Name)
	return nil
}

// argument is the index of a field among the entry's words.
func argument(name string) (index int, ok bool) {
	number, isArgument := strings.CutPrefix(name, "args.")
	index, _ = strconv.Atoi(number)
	return index, isArgument || name == "command"
}

func (d *draft) edit() (edit clients.Edit, err error) {
	words := slices.Clone(d.server.Argv)
	slices.SortStableFunc(d.set, func(a, b Field) int { // so that each argument can follow the one before
		first, _ := argument(a.Name)
		second, _ := argument(b.Name)
		return first - second
	})
	for _, field := range d.set {
		kind, name, _ := strings.Cut(field.Name, ".")
		switch index, isWord := argument(field.Name); {
		case field.Value == "" && name == "":
			return edit, fmt.Errorf("%s cannot be empty", field.Name)
		case isWord && index > len(words):
			return edit, fmt.Errorf("%s would leave a gap; the next one is %s", field.Name, wordField(len(words)))
		case isWord:
			words = slices.Replace(words, index, min(index+1, len(words)), field.Value)
		case kind == "env":
			edit.Env = append(edit.Env, name+"="+field.Value)
		case kind == "headers":
			edit.Headers = append(edit.Headers, name+"="+field.Value)
		case kind == "cwd":
			edit.Cwd = field.Value
		case kind == "url":
			edit.URL = field.Value
		case field.Value != string(evidence.HTTP) && field.Value != string(evidence.SSE):
			return edit, errors.New("type is http or sse; it is written in the client's own spelling")
		default:
			edit.Transport = evidence.Transport(field.Value)
		}
	}
	for i := range len(words) + 1 {
		edit.Argv = append(edit.Argv, d.inserted[wordField(i)]...)
		if i < len(words) && !slices.Contains(d.unset, wordField(i)) {
			edit.Argv = append(edit.Argv, words[i])
		}
	}
	if slices.Equal(edit.Argv, d.server.Argv) {
		edit.Argv = nil
	}
	edit.Convert = edit.URL != "" && d.server.URL == "" || edit.Argv != nil && d.server.Argv == nil
	remote := (d.server.URL != "") != edit.Convert && edit.Argv == nil || edit.URL != ""
	if edit.Headers != nil && !remote || edit.Env != nil && remote {
		return edit, errors.New("headers go with a url, and env with a command")
	}
	return d.withUnset(edit)
}

func (d *draft) withUnset(edit clients.Edit) (clients.Edit, error) {
	for _, field := range d.unset {
		switch kind, name, _ := strings.Cut(field, "."); {
		case edit.Convert, kind == "args":
		case kind == "env":
			edit.UnsetEnv = append(edit.UnsetEnv, name)
		case kind == "headers":
			edit.UnsetHeaders = append(edit.UnsetHeaders, name)
		case kind == "cwd":
			edit.UnsetCwd = true
		default:
			return edit, fmt.Errorf("%s cannot be removed; set it to another value", field)
		}
	}
	return edit, nil
}

// bridge hands headers over in variables, which keeps them out of the list of processes. mcp-remote fills them in.
func bridge(server evidence.Server) (Fix, error) {
	address := clients.Unbridged(server)
	if address == "" {
		return Fix{}, errors.New("--bridge is for an entry with a URL that is not bridged yet")
	}
	edit := clients.Edit{Argv: []string{"npx", "-y", "mcp-remote", address}, Convert: server.URL != ""}
	for i, pair := range server.Headers {
		name, value := environ.Split(pair)
		variable := fmt.Sprint("AUTH_HEADER_", i+1)
		edit.Argv, edit.Env = append(edit.Argv, "--header", name+":${"+variable+"}"), append(edit.Env, variable+"="+value)
	}
	return Fix{ID: "bridge", Reach: UsersOwn, Title: "reach the URL through mcp-remote, a package from npm", Edit: edit}, nil
}
