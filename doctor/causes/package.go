package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/mistakes"
)

// These hold the entry against what its package reads, lists and asks for, whatever the error says.

const (
	namesURL pattern = `(?i)(?:URL|URI|ENDPOINT)$`
	// bareAddress has a dot or a port, or is this machine.
	bareAddress pattern = `^((?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?|[\w-]+:\d+)(?:/\S*)?$`
	// brokenScheme is http:// or https:// with a sign lost or doubled.
	brokenScheme pattern = `^(https?(?::/?|//?|::/+|:///+|;//|:\\\\+))\w`
	notWeb       pattern = `(?i)DATABASE|DB_|POSTGRES|PG|SQL|REDIS|MONGO|NEO4J|AMQP|KAFKA|MQTT|LDAP|WS_|GRPC|OTLP`
)

// schemeless is the address of a service without its http://, or with a slip in it, unless the server has shown that it understands it.
func schemeless(in *inquiry) *Finding {
	if !in.mayDependOnSurroundings() || in.Trace.Silent() || in.said.Seen != nil && in.said.Seen.Status != 0 ||
		in.said.OfLoading() && !in.said.Is(complaint.Moved) || in.failedOn(complaint.NoVariable, complaint.NoArgument, complaint.NoProgram) {
		return nil
	}
	check := func(name, value string, edit func(url string) clients.Edit) *Finding {
		mistyped := brokenScheme.Group(value)
		value = strings.TrimPrefix(value, mistyped)
		address := bareAddress.Group(value)
		understood := in.said.OfNetwork() && in.said.Subject == address && !in.said.IsProse() ||
			in.seen(func(o evidence.Operation) bool { return o.Peer() == address || o.Host == address }) != nil
		if !namesURL.Matches(name) || notWeb.Matches(name) || address == "" || understood {
			return nil
		}
		scheme, fault := "https://", "lacks its scheme, such as"
		if host, _, _ := strings.Cut(address, ":"); !strings.HasPrefix(mistyped, "https") && (mistyped != "" || complaint.IsLoopback(host)) {
			scheme = "http://"
		}
		if mistyped != "" {
			fault = "starts with " + mistyped + " for"
		}
		fix := fixes.Fix{ID: "add-scheme", Title: fmt.Sprintf("write %s at the start of %s", scheme, name), Reach: fixes.Respelling, Edit: edit(scheme + value)}
		f := in.withStderr(settingInvalid.finding(suspected, "the address in %s %s %s", name, fault, scheme)).help("%s", fix.Title)
		if verdict := in.prove(f, fix); verdict == evidence.NoBetter || verdict == evidence.Flaky {
			return nil
		}
		return f
	}
	for _, pair := range in.Server.Env {
		name, value := environ.Split(pair)
		if f := check(name, value, func(url string) clients.Edit { return clients.Edit{Env: []string{name + "=" + url}} }); f != nil {
			return f
		}
	}
	for i, word := range in.Server.Argv {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i > 0 {
			name, value = in.Server.Argv[i-1], word
		}
		edit := func(url string) clients.Edit {
			return clients.Edit{Argv: slices.Replace(slices.Clone(in.Server.Argv), i, i+1, strings.TrimSuffix(word, value)+url)}
		}
		if strings.HasPrefix(name, "--") {
			if f := check(name, value, edit); f != nil {
				return f
			}
		}
	}
	return nil
}

func misnamedVariable(in *inquiry) *Finding {
	names := in.Facts.Misnamed
	if names == nil || in.Trace.End != evidence.EndReady && (!in.mayDependOnSurroundings() || in.said.OfLoading()) {
		return nil
	}
	fix := fixes.Fix{ID: "rename-unread", Title: "rename " + names.Given + " to " + names.Read, Reach: fixes.Respelling,
		Edit: clients.Edit{Rename: []clients.Renaming{{From: names.Given, To: names.Read}}}}
	if !mistakes.Near(names.Given, names.Read) {
		fix.Reach = fixes.OtherName
	}
	f := in.withStderr(envMissing.finding(suspected, "the server reads %s, which is not set, and nothing in it reads the entry's %s", names.Read, names.Given)).
		about(names.Read).help("%s", fix.Title)
	if in.Trace.End == evidence.EndReady {
		f.Evidence = f.Evidence[:0]
		return f.as(Warning).with("note", "the server starts, but the tools that need it will fail or be missing")
	}
	if verdict := in.prove(f, fix); verdict == evidence.NoBetter || verdict == evidence.Flaky {
		return nil
	}
	return f
}

// servingCommand is a line of a usage text, with the subcommand that starts a server.
const servingCommand pattern = `^(?:\S+ )?(stdio|mcp|serve|server|start|run)(?: [\[<]\S+)*\s{2,}\S`

// lacksSubcommand is a server that ends with its usage, where that lists how to start it.
func lacksSubcommand(in *inquiry) *Finding {
	listed := servingCommand.Regexp()
	var commands []string
	for _, line := range slices.Concat(in.said.Usage, complaint.Read(in.Trace.Stdout.Noise...).Usage) {
		if match := listed.FindStringSubmatch(line); match != nil {
			commands = append(commands, match[1])
		}
	}
	if !in.diedAtStart() || commands == nil || slices.ContainsFunc(commands, func(name string) bool { return slices.Contains(in.run.Words[1:], name) && name != "run" }) {
		return nil
	}
	command := commands[max(slices.Index(commands, "stdio"), slices.Index(commands, "mcp"), 0)]
	fix := fixes.ChooseStdio(in.Case, command)
	if command != "stdio" && command != "mcp" { // it may start anything
		fix.Reach = fixes.OtherName
	}
	f := argumentMissing.finding(suspected, "the server needs a subcommand, and its usage lists %s", command).help("%s", fix.Title)
	if in.prove(f, fix) == evidence.NoBetter {
		return nil
	}
	return f
}

// usageRow is a command or an option with its description, in a list that has no heading.
const usageRow pattern = `^ {1,4}-{0,2}[a-z][\w-]* {2,}[A-Za-z]`

// withUsage shows the server's instructions beside a failure that they may explain.
func (in *inquiry) withUsage(f *Finding) {
	usage := in.said.Usage
	if usage == nil && in.diedAtStart() {
		usage = complaint.Read(in.Trace.Stdout.Noise...).Usage
	}
	if usage == nil && in.diedAtStart() && f.Code == crashed {
		usage = slices.DeleteFunc(slices.Clone(in.Trace.Stderr), func(line string) bool { return !usageRow.Matches(line) })
	}
	if f.Certainty != confirmed && slices.Contains([]Code{argumentMissing, argumentInvalid, crashed, exitedSilently, setupNeeded}, f.Code) {
		f.with("usage", usage[:min(len(usage), 16)]...)
	}
}

// unmetRange is the likeliest cause of a failure that nothing else explains, on a runtime that the package rules out.
func unmetRange(in *inquiry) *Finding {
	if in.mismatch() == "" || !in.exited() || slices.ContainsFunc(in.Experiments, func(e evidence.Experiment) bool { return strings.HasPrefix(e.ID, "runtime:") }) {
		return nil
	}
	return in.runtimeHelp(in.runtimeFinding(in.mismatch()), in.runtime().Name)
}

// foreignSettings is a server that reads the .env of whatever project it is started in, and rejects what is not its own.
func foreignSettings(in *inquiry) *Finding {
	if !in.failedOn(complaint.BadSetting) || !in.said.Says(complaint.ExtraField) || slices.ContainsFunc(in.said.Variables, in.isInEntry) {
		return nil
	}
	f := in.fromComplaint(wrongCwd, "the server reads the .env file in its working folder, %s, and rejects the settings there that are not its own: %s",
		in.Launch.Dir, cmp.Or(some(in.said.Variables, 3), "all")).help("make it start in a folder of its own, or ask its author to ignore extra settings")
	if !in.prove(f, emptyFolder()).Helped() {
		return nil
	}
	return f
}
