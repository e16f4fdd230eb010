package causes

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// passedToDocker reports whether a variable goes into the container.
func (in *inquiry) passedToDocker(name string) bool {
	return in.run.Has("--env-file") || slices.ContainsFunc(in.run.Values(in.run.EnvOptions...), func(pair string) bool {
		given, value := environ.Split(pair)
		return given == name && (value != "" || in.env.Has(name))
	})
}

// unset keeps the variables that the server gets no value for.
func (in *inquiry) unset(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if in.run.Role == launchers.RunsContainer {
			return in.passedToDocker(name)
		}
		return in.env.Has(name) && !slices.Contains(in.Facts.Blank, name)
	})
}

// lacksVariables words a finding for variables that the server asks for.
func (in *inquiry) lacksVariables(c complaint.Complaint, names []string) *Finding {
	list := strings.Join(names, " and ")
	f := envMissing.finding(suspected, "the server asks for %s, which is not set", list).with(in.said.Source, c.Line).help("add %s to the entry's env", list)
	switch {
	case slices.Contains(in.Facts.Blank, names[0]):
		f.reworded("the server asks for "+names[0]+", which is empty").help("give %s a value in the entry's env", names[0])
	case len(names) > 1 && c.Either:
		f.reworded("the server asks for "+strings.Join(names, " or ")+", and none is set").help("add %s to the entry's env", names[0])
	case len(names) > 1:
		f.reworded("the server asks for " + list + ", which are not set")
	}
	if in.run.Role == launchers.RunsContainer {
		f.Help += ", and -e " + names[0] + " to docker's options"
	}
	if c.Command == "" && len(c.Options) > 0 {
		f.Help += ", or " + some(c.Options, 3) + " to its arguments"
	}
	f.Rule = c.Rule
	return in.orAsSuggested(f.about(names...), c.Command)
}

const locating pattern = `(?:DIR|HOME|PATH|FILE|FOLDER|DB|DATABASE|STORE|ROOT)$`

// namedVariable tests the variables in an error with stand-in values. One that changes nothing is dropped, unless
// the server itself calls it a variable: it may then reject the stand-in in the same words.
func namedVariable(in *inquiry) *Finding {
	c := in.said.Complaint
	// A program may name the variable that lies behind a runtime's error about a missing file or key.
	if at := slices.IndexFunc(in.said.Candidates, func(c complaint.Complaint) bool { return c.Is(complaint.NoVariable) }); at >= 0 {
		c = in.said.Candidates[at]
	}
	names := in.unset(c.Variables)
	if len(names) == 0 || !in.mayDependOnSurroundings() || c.Either && c.Is(complaint.NoVariable) && len(names) < len(c.Variables) ||
		!c.Is(complaint.NoVariable, complaint.NoSetting, complaint.BadSetting, complaint.Defect, complaint.Demand, complaint.Usage, complaint.Unknown) {
		return nil
	}
	// A variable that is only mentioned may be the way to other data, with which the server would work and prove nothing.
	if !c.Is(complaint.NoVariable, complaint.NoSetting, complaint.Defect) && (in.concernsData() || slices.ContainsFunc(names, locating.Matches)) {
		return nil
	}
	f := in.lacksVariables(c, names)
	if in.run.Role == launchers.RunsContainer && in.env.Has(names[0]) {
		reach := fixes.RealSecret
		if in.isInEntry(names[0]) {
			reach = fixes.Respelling
		}
		fix := fixes.AddOption(in.Case, reach, "-e", names[0])
		in.prove(f.reworded(names[0]+" is set, but docker is not told to pass it into the container").help("%s", fix.Title), fix)
		return f
	}
	if c.Either {
		names = names[:1]
	}
	verdict := evidence.Untried
	if in.run.Role != launchers.RunsContainer {
		verdict = in.prove(f, fixes.StandIn(names))
	}
	stated := in.failedOn(complaint.NoVariable) && (c.Declared || verdict == evidence.Untried)
	// A settings library may put a prefix before the names of its fields.
	field := in.failedOn(complaint.NoSetting) && c.Declared
	switch {
	case f.Certainty == confirmed || stated:
		return cmp.Or(leftUnexpanded(in), f)
	case field:
		return f.reworded("the server lacks a value for "+c.Subject).help("add %s to the entry's env; the server's instructions say whether the name takes a prefix", some(names, 4))
	}
	return nil
}

// maxReads is more variables than one server asks its user for.
const maxReads = 12

// readVariable is for an error that names no variable. Those that the server was seen to look for get stand-ins.
func readVariable(in *inquiry) *Finding {
	names := in.said.Unsupplied(in.Trace.Observed)
	names = names[:min(len(names), maxReads)]
	isVague := in.said.Wordless() || in.said.Is(complaint.Unknown, complaint.Defect, complaint.NoSetting, complaint.BadSetting, complaint.NoSignIn, complaint.Demand)
	if !in.exited() && in.Trace.Error == nil || !isVague || in.concernsData() {
		return nil
	}
	standIn := func(indexes []int) fixes.Fix { return guess(fixes.StandIn(pick(names, indexes))) }
	indexes := in.narrow("reads", len(names), standIn)
	if indexes == nil {
		return nil
	}
	list := strings.Join(pick(names, indexes), " and ")
	f := in.withStderr(envMissing.finding(suspected, "the server needs %s, which is not set", list)).help("add %s to the entry's env", list).
		about(pick(names, indexes)...)
	fix := standIn(indexes)
	fix.ID = "read-variables"
	if !in.prove(f, fix).Helped() {
		return nil
	}
	return f
}

func invalidSetting(in *inquiry) *Finding {
	if !in.failedOn(complaint.BadSetting) {
		return nil
	}
	given := slices.DeleteFunc(slices.Clone(in.said.Variables), func(name string) bool { return !in.env.Has(name) })
	name := cmp.Or(in.heldIn(), some(given, 3))
	if name != "" {
		return in.advise(in.fromComplaint(settingInvalid, "%s", in.saying("the server rejects the value of "+name)), "correct %s in the entry", name)
	}
	if in.Trace.Error != nil {
		return nil
	}
	f := in.fromComplaint(settingInvalid, "%s", in.saying("the server rejects one of its settings"))
	f.Certainty = suspected
	return in.advise(f, "correct it in the entry, or in the server's own settings, such as a .env file")
}

// quotedSetting is an error in words that we do not know, which quotes the value of just one of the entry's settings.
func quotedSetting(in *inquiry) *Finding {
	if !in.failedOn(complaint.Unknown, complaint.Demand) || len(in.checked().Settings) != 1 || in.checked().Closed || !in.exited() || in.said.Command != "" {
		return nil
	}
	f := in.fromComplaint(settingInvalid, "%s", in.saying("the server fails on the value of "+in.heldIn()))
	f.Certainty = suspected
	return in.advise(f, "check %s in the entry", in.heldIn())
}

func missingArgument(in *inquiry) *Finding {
	c := in.said.Complaint
	if !in.failedOn(complaint.NoArgument, complaint.Usage) || !in.diedAtStart() {
		return nil
	}
	wanted := c.Subject
	if wanted != "" && c.Is(complaint.NoArgument) && len(c.Options) == 0 && slices.ContainsFunc(in.said.Usage, func(line string) bool { return strings.Contains(line, "--"+wanted) }) {
		wanted = "--" + wanted
	}
	f := in.fromComplaint(argumentMissing, "the server needs %s as an argument", wanted)
	switch {
	case wanted == "" && c.Is(complaint.Usage):
		f.Message = in.saying("the server prints its usage and ends, so it lacks a subcommand or another argument")
		return f.help("add the arguments that start it as an MCP server; its instructions name them")
	case wanted == "":
		return in.advise(f.reworded(in.saying("the server lacks an argument")), "add it to the entry's args")
	case slices.Contains(in.run.Words[in.run.Target+1:], wanted) && strings.Contains(in.output(), wanted+"="):
		return f.reworded("the server takes the value of "+wanted+" only after an equals sign").help("write %s=VALUE as one argument, and its other options likewise", wanted)
	case slices.Contains(in.run.Words[in.run.Target+1:], wanted):
		return f.reworded("the option " + wanted + " lacks its value").help("put the value after it in the entry's args, or remove the option")
	case len(c.Options) > 0 && !strings.Contains(wanted, "--"):
		return f.help("add %s to the entry's args", strings.Join(c.Options, " or "))
	case len(c.Options) > 1 && c.Is(complaint.NoArgument):
		f.Message = in.saying("the server lacks arguments")
	}
	return f.help("add %s to the entry's args", wanted)
}

func invalidArgument(in *inquiry) *Finding {
	c := in.said.Complaint
	if !in.failedOn(complaint.BadArgument) || !in.diedAtStart() {
		return nil
	}
	f := in.fromComplaint(argumentInvalid, "%s", in.saying("the server rejects its arguments"))
	at := slices.IndexFunc(in.run.Words, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return c.Subject != "" && strings.TrimLeft(name, "-") == strings.TrimLeft(strings.Split(c.Subject, "=")[0], "-")
	})
	if at <= 0 {
		return in.advise(f, "compare the entry's args with the instructions for this version of the server")
	}
	word, _, _ := strings.Cut(in.run.Words[at], "=")
	who := "the server"
	if at < in.run.Target {
		who = launchers.Program(in.run.Words[0])
	}
	if c.Value != "" {
		return f.reworded(in.saying(who+" rejects the value of "+word)).help("correct the value of %s in the entry's args", word)
	}
	f.reworded(in.saying(who+" does not know the argument "+word)).help("correct or remove %s; if the instructions name it, they are for another version", word)
	width := 1
	if at+1 < len(in.run.Words) && at > in.run.Target && word == in.run.Words[at] && strings.HasPrefix(word, "-") && !strings.HasPrefix(in.run.Words[at+1], "-") {
		width = 2
	}
	without := fixes.ReplaceWords(in.Case, fixes.DropsOption, "without-argument", "remove "+word, at, width)
	without.Advice = true
	in.prove(f, without)
	return f
}

// neededByReply is a reply that says what to do. It comes before the causes that would only quote the reply.
func neededByReply(in *inquiry) *Finding {
	if in.Trace.Error == nil || !in.failedOn(complaint.Demand, complaint.NoSignIn, complaint.NoSetting) {
		return nil
	}
	return statedNeed(in)
}

// statedNeed passes on what a server says that it needs, when nothing more exact has fitted.
func statedNeed(in *inquiry) *Finding {
	if in.Trace.Error != nil && in.said.Command == "" && !in.said.Is(complaint.NoSignIn, complaint.NoSetting) {
		return nil // the causes of the protocol quote a reply
	}
	f := in.fromComplaint(setupNeeded, "%s", in.saying("the server says what it needs"))
	switch {
	case in.failedOn(complaint.NoSignIn):
		return in.advise(f.reworded(in.saying("the server needs you to sign in, or to give it credentials")), "sign in as its instructions say, in a terminal, then restart the client")
	case in.failedOn(complaint.NoVariable) && in.env.Has(in.said.Subject):
		return f.reworded(in.saying("the server asks for " + in.said.Subject + ", although it gets that variable")).help("check its value; the server may also expect it in a settings file of its own")
	case in.failedOn(complaint.NoVariable):
		return in.advise(f.reworded(in.saying("the server lacks a setting")), "a stand-in for %s in its env changed nothing, so look in its instructions for where that goes, and in what form", in.said.Subject)
	case in.failedOn(complaint.NoSetting) && len(in.said.Unsupplied(in.Trace.Observed)) > 0:
		return in.advise(f.reworded(in.saying("the server lacks a setting")), "add it to the entry's env; it looks for %s", some(in.said.Unsupplied(in.Trace.Observed), 4))
	case in.failedOn(complaint.NoSetting):
		return in.advise(f.reworded(in.saying("the server lacks a setting")), "supply that as its instructions say")
	case in.failedOn(complaint.Demand) && !in.Trace.Silent(), in.said.Command != "" && in.failedOn(in.said.Kind):
		return in.advise(f, "do what it says; the server's instructions may explain how")
	}
	return nil
}
