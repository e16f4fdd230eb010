package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// unresolved is a reference that reaches the server as it is written, or as nothing.
type unresolved struct {
	// written is the reference's text, and where names its field.
	written, where string
	reference
	// unset means that the client knows the form, but has no value for it.
	unset bool
	// guarded means that the client keeps this credential from remote servers.
	guarded bool
	// halved means that the client expands it, but leaves its dollar sign.
	halved bool
	// cut means that it is more likely part of a password, so its text is not shown.
	cut bool
	in  part
	// replacement is what to write instead, or "".
	replacement string
}

// expand gives a text as the client passes it on.
func (r *reader) expand(in part, where, text string) string {
	expanded, _ := r.resolve(in, where, text, 0)
	return expanded
}

// resolve gives a text as the client passes it on, and as it should be written. It notes what stays unresolved,
// apart from the forms in downstream, which the program that gets the text expands by itself.
func (r *reader) resolve(in part, where, text string, downstream form) (expanded, mended string) {
	if filled := r.config.Plugin.fill(text); filled != text {
		expanded, _ = r.resolveReferences(in, where, filled, downstream)
		return expanded, text
	}
	return r.resolveReferences(in, where, text, downstream)
}

func (r *reader) resolveReferences(in part, where, text string, downstream form) (expanded, mended string) {
	rules := r.client.variables
	if rules.verbatim {
		return text, text
	}
	done := 0
	for _, ref := range references(text) {
		written := text[ref.start:ref.end]
		value, replacement := written, written
		noted := ref.form&downstream == 0 && ref.meant(text, r.machine.Env)
		u := unresolved{written: written, where: where, in: in, reference: ref}
		dotenvPass := rules.emptiesEnv && in == inEnv && ref.form&rules.forms[in] != 0
		if dotenvPass && strings.HasSuffix(text[:ref.start], `\`) && !r.values().Has(ref.name) && ref.form != defaulted {
			expanded, mended, done = expanded+text[done:ref.start-1]+written, mended+text[done:ref.end], ref.end
			continue
		}
		if ref.form&rules.forms[in] == 0 || rules.cautious && !noted {
			u.replacement = r.rewrite(in, ref)
			// To a client that looks for {env:X}, ${env:X} is a dollar sign and a reference.
			if u.halved = ref.form == envColon && rules.forms[in]&plainEnv != 0 && !rules.cautious; u.halved {
				value = "$" + r.values().Get(ref.name)
			}
		} else if (in == inHeaders || in == inURL) && slices.Contains(rules.guarded, ref.name) {
			value, u.guarded, noted = "", true, true
		} else if found, ok := r.value(ref); ok {
			value, noted = found, false
			r.noteTerminalVariable(ref, where)
			if rules.forwardSlashes {
				value = strings.ReplaceAll(value, `\`, "/")
			}
		} else if u.unset = true; rules.unsetIsEmpty || dotenvPass {
			value, u.cut = "", dotenvPass && !noted
		}
		if noted || u.cut {
			r.unresolved = append(r.unresolved, u)
			replacement = cmp.Or(u.replacement, written)
		}
		expanded += text[done:ref.start] + value
		mended += text[done:ref.start] + replacement
		done = ref.end
	}
	return expanded + text[done:], mended + text[done:]
}

// values are the variables that the client's references can name.
func (r *reader) values() environ.Env {
	switch rules := r.client.variables; {
	case rules.ownOnly:
		return environ.Env{OS: r.machine.Env.OS, Vars: slices.Concat(r.passed, r.server.Env)}
	case rules.values != nil && r.config.Plugin != nil:
		return rules.values(r.machine).With(r.config.Plugin.env...)
	case rules.values != nil:
		return rules.values(r.machine)
	}
	return r.machine.Env
}

func (r *reader) value(ref reference) (string, bool) {
	m := r.machine
	switch {
	case ref.home():
		return m.Env.Home(), m.Env.Home() != ""
	case ref.form == workspaceFolder:
		return m.Dir, true
	case ref.form == editorNames && ref.name == "workspaceFolderBasename":
		_, name := m.split(m.Dir)
		return name, true
	case ref.form == editorNames:
		return m.byOS("/", "/", `\`), true
	case ref.form == prompted:
		return r.input(ref.name)
	case ref.form == fileColon || ref.form == plainFile:
		file := m.within(m.parent(r.config.file()), ref.name)
		if rest, ok := strings.CutPrefix(ref.name, "~/"); ok {
			file = m.home(rest)
		}
		data, err := m.read(file)
		return strings.TrimSpace(string(data)), err == nil
	}
	value, ok := r.values().Lookup(ref.name)
	if !ok && ref.form == defaulted {
		return ref.fallback, true
	}
	return value, ok
}

func (ref reference) home() bool {
	return ref.form == tilde || ref.form == editorNames && ref.name == "userHome"
}

// input gives the default of one of VS Code's inputs. Without one, only VS Code knows the value.
func (r *reader) input(name string) (value string, defined bool) {
	root := r.config.doc.Root
	// A generic file may be a part of one, and ${config:key} and ${command:id} need no definition.
	defined = r.client.Generic() || !strings.HasPrefix(name, "input:")
	if inputs := cmp.Or(root.Get("inputs"), root.Get("mcp").Get("inputs")); inputs != nil {
		for _, input := range inputs.Items {
			if id := input.Get("id"); id != nil && "input:"+id.Text == name {
				if fallback := input.Get("default"); fallback != nil && fallback.Text != "" {
					return fallback.Text, true
				}
				defined = true
			}
		}
	}
	if defined {
		r.seal("it needs ${" + name + "}, whose value only " + r.client.who() + " has")
	}
	return "${" + name + "}", defined
}

// rewrite gives the client's own way to write a reference, or else its value when that is surely no secret.
func (r *reader) rewrite(in part, ref reference) string {
	rules, m := r.client.variables, r.machine
	forms, name := rules.forms[in], ref.name
	switch {
	case ref.home() && forms&editorNames != 0 && !rules.cautious:
		return "${userHome}"
	case ref.home() || name == "HOME" && !m.Env.Has(name) && ref.form&envForms != 0:
		name = m.byOS("HOME", "HOME", "USERPROFILE")
	case ref.form == workspaceFolder && r.config.Shared, ref.form == editorNames:
		value, _ := r.value(ref)
		return value
	case ref.form&envForms == 0:
		return ""
	}
	value, set := m.Env.Lookup(name)
	switch own := rules.spelling(in, name); {
	case !set:
		return ref.fallback
	case own != "" && !rules.cautious: // generic stands for clients whose syntax is unknown
		return own
	case redact.SecretName(name):
		return ""
	}
	// A harmless name can hold a password too, as DATABASE_URL does, so only paths and the user's name are copied.
	isPath := strings.HasPrefix(value, "/") || len(value) > 2 && value[1:3] == `:\`
	if isPath || slices.Contains([]string{"USER", "USERNAME", "LOGNAME"}, name) {
		return value
	}
	return ""
}

// noteUnresolved makes one problem of all the references that can be mended, since a server that needs several
// gets no further with one of them, and one problem of the rest.
func (r *reader) noteUnresolved(mend func(*splicer)) {
	who := r.client.who()
	for _, u := range r.unresolved {
		problem := evidence.Problem{ID: "variable-literal", Code: evidence.VariableUnresolved, InHeaders: u.in == inHeaders,
			Message: fmt.Sprintf("%s does not expand %s in %s, so the server gets that text itself", who, u.written, u.where),
			Help:    "write the value itself in place of " + u.written}
		if u.form == defaulted {
			// The default is a value.
			problem.Message = strings.Replace(problem.Message, u.written, "${"+u.name+":-...}", 1)
			problem.Help = "write the value itself in place of the reference"
		}
		if own := r.client.variables.spelling(u.in, u.name); own != "" && u.form&envForms != 0 && !r.client.Generic() {
			problem.Help = "write " + own + " instead, and " + r.helpToSet(u.name)
		} else if r.config.Shared && redact.SecretName(u.name) {
			problem.Help = "others share this file, so move the entry to your own config, and write the value there"
		}
		if u.halved {
			problem.Message = fmt.Sprintf("%s leaves the $ of %s in %s in front of the value", who, u.written, u.where)
		}
		var repair func(*splicer)
		switch {
		case u.guarded:
			problem.ID, problem.Help = "variable-guarded", "give the server a token of its own, in a variable with another name"
			problem.Message = fmt.Sprintf("%s does not send %s to remote servers, so it is empty in %s", who, u.name, u.where)
		case u.cut:
			problem.ID, problem.Help = "variable-cut", `put \\ before a $ that belongs to the value, or else set the variable`
			problem.Message = fmt.Sprintf("%s takes a $ in %s for the start of a variable that is not set, and cuts that part out", who, u.where)
		case u.unset && u.form == prompted:
			problem.ID, problem.Fatal, problem.Help = "variable-input", true, `add an item with that id to "inputs", or correct the reference`
			problem.Message = fmt.Sprintf("%s in %s names an input that this file does not define", u.written, u.where)
		case u.unset && u.form&(fileColon|plainFile) != 0:
			problem.ID, problem.Help = "variable-file", "create that file, or correct its path"
			problem.Fatal = u.form == plainFile && r.client.allOrNothing
			problem.Message = fmt.Sprintf("the file that is named in %s cannot be read", u.where)
		case u.unset:
			problem.ID, problem.Help = "variable-unset", r.helpToSet(u.name)
			problem.Message = fmt.Sprintf("the variable %s, which is used in %s, is not set", cmp.Or(u.name, "HOME"), u.where)
		case u.replacement != "":
			problem.ID, problem.Repair, repair = "variable", "write out the value of "+cmp.Or(u.name, "~"), mend
			if strings.HasSuffix(u.replacement, "}") && u.replacement != u.fallback {
				problem.Repair = "write " + u.replacement + " instead"
			}
			if problem.Help = problem.Repair; !slices.ContainsFunc(r.unresolved, r.beyondTheServer) {
				problem.ID = evidence.TildeProblem
				problem.Message = fmt.Sprintf("%s does not expand ~ in %s, so it works only if the server does that itself", who, u.where)
			}
		case r.passable(u):
			problem.ID, problem.Repair, repair = "variable", "list "+u.name+" under "+r.client.fields.passList+" instead", mend
			problem.Help = problem.Repair
		}
		r.report(search(r.node, func(n *document.Node) bool { return strings.Contains(n.Text, u.written) }), problem, repair)
	}
}

// beyondTheServer reports a reference that can be mended, unless it is a ~ that the server may well expand by itself.
func (r *reader) beyondTheServer(u unresolved) bool {
	script := launchers.Parse(r.server.Argv).TargetWord()
	return u.replacement != "" && (u.form != tilde || u.in != inEnv && (u.in != inArgs || strings.HasPrefix(script, "~")))
}

func (r *reader) helpToSet(name string) string {
	if help := r.client.variables.helpToSet; help != nil && help(r, name) != "" {
		return help(r, name)
	}
	return fmt.Sprintf("set %s in the environment that %s starts from", cmp.Or(name, "HOME"), r.client.who())
}

// passable reports X = "${X}" for a client that passes a variable on when it is listed by name.
func (r *reader) passable(u unresolved) bool {
	return r.client.fields.passList != "" && u.form&envForms != 0 && r.machine.Env.Has(u.name) && slices.Contains(r.server.Env, u.name+"="+u.written)
}
