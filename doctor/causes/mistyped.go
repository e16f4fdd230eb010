package causes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/mistakes"
)

// output is all that a failed launch said.
func (in *inquiry) output() string {
	stderr := in.Trace.Stderr
	lines := slices.Concat(in.Trace.Stdout.Noise, plainLines(stderr[max(len(stderr)-300, 0):]))
	if in.Trace.Error != nil {
		lines = append(lines, in.Trace.Error.Message)
	}
	return strings.Join(lines, "\n")
}

// mistypedEntry tries each correction that the entry's text suggests.
func mistypedEntry(in *inquiry) *Finding {
	if in.Trace.End == evidence.EndGaveUp || in.Trace.Invalid != "" && in.Launch.Transport == evidence.Stdio { // no slip makes a reply malformed
		return nil
	}
	for i, correction := range mistakes.Corrections(in.Server, in.OS, in.output()) {
		cause, known := map[string]Code{mistakes.Joined: commandHasArguments, mistakes.Quoted: commandHasArguments, mistakes.VariableName: envMissing}[correction.Rule]
		if !known && in.Launch.Transport != evidence.Stdio && in.Trace.StartError != "" {
			cause = configInvalidEntry // no request could even be made of it
		} else if !known {
			cause = entryMistyped
		}
		fix := fixes.Retype(in.Case, fmt.Sprint("retype:", correction.Rule, ":", i), correction.Entry)
		fix.Guess = !correction.Plain || !in.failsOver(correction)
		f := in.withStderr(cause.finding(suspected, "%s", correction.Fault)).help("%s", fix.Title)
		if verdict := in.prove(f, fix); verdict.Helped() || verdict == evidence.Untried && !fix.Guess {
			return f
		}
	}
	return nil
}

// failsOver reports whether the failure points at what a correction changes.
func (in *inquiry) failsOver(correction mistakes.Correction) bool {
	typed, meant := in.Server.Argv, correction.Entry.Argv
	switch {
	case correction.Rule == mistakes.VariableName:
		return in.exited()
	case in.Launch.Transport != evidence.Stdio:
		return in.Trace.StartError != ""
	case slices.Equal(typed, meant):
		return in.Facts.DirMissing && correction.Entry.Cwd != in.Server.Cwd
	case in.unrunnable(evidence.NotFound) != nil:
		return typed[0] != meant[0]
	}
	at := 0
	for at < len(typed)-1 && at < len(meant) && typed[at] == meant[at] {
		at++
	}
	word := strings.TrimSpace(strings.Join(plainLines(typed[at:at+1]), ""))
	return in.lacksPackage() || len(word) > 1 && in.diedNaming(word)
}

func (in *inquiry) diedNaming(text string) bool {
	return in.exited() && strings.Contains(in.said.Line+"\n"+in.said.LastWords(), text)
}

const endpointURL pattern = `^https?://[^/\s]+(?:/[^?\s]*)?/(?:mcp|sse)/?(?:\?|$)`

// addressAsTarget has no fix, because a bridge is a package that the user has not chosen.
func addressAsTarget(in *inquiry) *Finding {
	if in.run.Runtime == "" || in.Trace.Hello != nil || !endpointURL.Matches(in.run.TargetWord()) || strings.Contains(in.run.TargetWord(), "github.com/") {
		return nil
	}
	return entryMistyped.finding(observed, "%s is given the URL of a remote server, where it expects a package or a script", base(in.run.Words[0])).
		help("make it an entry with a url instead of a command, or start a bridge: `npx -y mcp-remote`, and then the URL")
}

// withScheme is the entry's URL with the other of http and https. The port has to be written, so that it stays the same.
func (c conversation) withScheme(f *Finding, scheme string) *Finding {
	meant := c.Server
	if _, rest, ok := strings.Cut(meant.URL, "://"); ok && c.url.Port() != "" {
		meant.URL = scheme + "://" + rest
		fix := fixes.Retype(c.Case, "scheme", meant)
		fix.Advice = scheme == "http" // giving up TLS is for the user to decide
		c.prove(f, guess(fix))
	}
	return f
}

// unseenCharacter is for a server that starts, and will meet the spoilt value only when a tool uses it.
func unseenCharacter(in *inquiry) *Finding {
	for _, correction := range mistakes.Unseen(in.Server) {
		fix := fixes.Retype(in.Case, "retype:unseen", correction.Entry)
		f := entryMistyped.finding(observed, "%s", correction.Fault).as(Warning).help("%s", fix.Title)
		// A name on disk may really hold one, and then the corrected entry fails.
		if in.prove(f, fix) != evidence.NoBetter {
			return f.with("note", "the server starts, but its tools may fail")
		}
	}
	return nil
}

// nearMiss tries what is on disk in the place of a path that is not, once the failure points at that path.
func nearMiss(in *inquiry) *Finding {
	for i, miss := range in.Facts.NearMisses {
		cause, what := scriptNotFound, "there is no "+miss.Path
		named := in.diedNaming(base(strings.TrimRight(miss.Path, `/\`)))
		switch {
		case miss.Place == evidence.InCwd:
			cause, named = cwdMissing, true
		case miss.Place == evidence.InEnv:
			value, _ := environ.Env{OS: in.OS, Vars: in.Server.Env}.Lookup(miss.Variable)
			what, named = fmt.Sprintf("%s names %s, which is not there", miss.Variable, value), named || in.diedNaming(miss.Variable)
		case miss.Word == 0:
			// The very program, installed elsewhere, is likelier than one that resembles it.
			command := in.unrunnable(evidence.NotFound)
			cause, named = commandNotFound, command != nil && command.Elsewhere == nil && command.Words == nil
		case slices.ContainsFunc(in.Facts.Paths, func(path evidence.MissingPath) bool { return path.Word == miss.Word && path.Found != "" }):
			continue // it is right, but for another folder
		}
		f := in.withStderr(cause.finding(suspected, "%s, but there is %s", what, miss.Found))
		if miss.Width > 1 {
			f.reworded("the path " + miss.Found + " is split into several words at its spaces")
		}
		fix := fixes.UseNearMiss(in.Case, fmt.Sprint("near-miss:", i), miss)
		if !named {
			continue
		}
		if verdict := in.prove(f.help("%s", fix.Title), fix); verdict.Helped() || verdict == evidence.Untried && !fix.Guess {
			return f
		}
	}
	return nil
}
