package causes

import (
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// droppedVariable proves that the server needs a variable that the client takes out of the entry. The client does so
// as a guard, so getting round it is left to the user.
func droppedVariable(in *inquiry) *Finding {
	at := slices.IndexFunc(in.Server.Problems, func(p evidence.Problem) bool { return p.ID == evidence.DroppedProblem && !p.Aside })
	if at < 0 || !in.mayDependOnSurroundings() || in.OS == "windows" {
		return nil
	}
	dropped := slices.DeleteFunc(slices.Clone(in.Server.Env), func(pair string) bool {
		name, _ := environ.Split(pair)
		return !clients.Drops(in.rules, name)
	})
	f := in.withStderr(problemFinding(in.Server.Problems[at]).as(Error))
	f.Code = envMissing
	fix := fixes.Fix{ID: "keep-dropped", Title: "set it for the server", Reach: fixes.Respelling, Guess: true, Advice: true,
		Edit: clients.Edit{Argv: slices.Concat([]string{"env"}, dropped, in.Server.Argv)}}
	if !in.prove(f, fix).Helped() {
		return nil
	}
	return f
}

// passByName offers a client's own way to pass on variables, which writes no value into the file. The trials have
// shown which are needed. This edit is not among them, since it would give the server the real values unasked.
func (in *inquiry) passByName(f *Finding, names []string) *Finding {
	if list := clients.PassList(in.rules); list != "" && f.remedy == nil && in.Launch.Transport == evidence.Stdio {
		f.remedy = &fixes.Fix{ID: "pass-by-name", Title: "list " + strings.Join(names, " and ") + " under " + list, Reach: fixes.RealSecret,
			Edit: clients.Edit{Pass: names}}
	}
	return f
}

// leaveToAuthor turns the edit of a plugin's file into advice, since an update of the plugin would undo it.
func (f *Finding) leaveToAuthor(plugin string) {
	if plugin != "" && f.remedy != nil && !f.remedy.Edit.IsZero() {
		f.help("update %s, or ask its author to %s", plugin, f.remedy.Title)
		f.remedy = nil
	} else if plugin != "" && f.remedy == nil {
		f.with("note", "the entry comes with "+plugin+", so a change to it is for its author to make")
	}
}

// keepSecretsOut changes advice that would put a secret into a file that other people get.
func (in *inquiry) keepSecretsOut(f *Finding) {
	if in.Server.Reference == "" || f.remedy != nil {
		return
	}
	reference := func(name string) string { return strings.ReplaceAll(in.Server.Reference, "NAME", name) }
	names := f.Subject.Variables
	at := slices.IndexFunc(names, redact.SecretName)
	switch {
	case f.Code == httpAuth && f.Severity == Error:
		f.with("note", "others share this file, so keep any token in a variable, and refer to it as "+reference("MY_TOKEN"))
	case f.Code == envMissing && at >= 0 && !strings.Contains(strings.Join(names, ""), " "): // an argument has no name
		f.help("set %s in the environment that %s starts from, and refer to it in the entry, as in %s; others share this file, so keep the value out of it",
			strings.Join(names, " and "), in.caller(), reference(names[at]))
	}
}
