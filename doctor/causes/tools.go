package causes

import (
	"fmt"
	"regexp"
	"slices"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

func failedList(in *inquiry) *Finding {
	if in.Trace.Stage != evidence.StageToolsList || in.Trace.End != evidence.EndRefused {
		return nil
	}
	f := toolsListFailed.finding(observed, "clients refuse the server's list of tools: %s", in.Trace.Invalid).help("show this to the server's author")
	if failure := in.Trace.Error; failure != nil {
		in.withStderr(in.withReply(f.reworded("the server cannot list its tools: " + failure.Message)))
		in.racing(f)
		if in.said.OfNetwork() {
			f.by(user).help("it fetches the list from somewhere, so check the network and any VPN, proxy or firewall")
		}
		if in.said.Says(complaint.MixedZod) {
			f.help("it probably mixes two major versions of zod; try another release, and tell the server's author")
		}
	}
	return f
}

// racing confirms that a server fails only because tools/list follows the handshake at once, as it does from clients.
func (in *inquiry) racing(f *Finding) {
	if in.Trace.Stage == evidence.StageToolsList {
		in.prove(f, fixes.Vary("paced", "pause before tools/list", fixes.Variation{Paced: true}))
	}
}

func loopingPages(in *inquiry) *Finding {
	if in.Trace.Tools.Loop == "" {
		return nil
	}
	f := cursorLoop.finding(observed, "the server's list of tools never ends: %s", in.Trace.Tools.Loop).
		help("tell the server's author: the last page must have no nextCursor")
	if in.rules.FirstPageOnly {
		f.as(Warning).with("note", in.caller()+" reads only the first page, so it is not affected")
	} else if in.rules.EmptyCursorEnds && in.Trace.Tools.EmptyCursor {
		f.as(Warning).with("note", in.caller()+" takes an empty cursor for the end, so it is not affected")
	}
	return f
}

func withFaults(f *Finding, faults []evidence.ToolFault) *Finding {
	var others []string
	for _, fault := range faults[1:] {
		others = append(others, fault.Tool)
	}
	if len(others) > 0 {
		f.with("also", some(others, 8))
	}
	return f
}

func badToolName(in *inquiry) *Finding {
	var refused, long []evidence.ToolFault
	allowed, err := regexp.Compile(in.rules.ToolNames)
	names := slices.DeleteFunc(in.offeredTools(), redact.HasMask) // a saved case cannot show what such a name was
	fates := clients.NameFates(in.Server, names)
	for _, name := range names {
		if err == nil && !allowed.MatchString(name) {
			refused = append(refused, evidence.ToolFault{Tool: name, Fault: fmt.Sprintf("%s demands names that match %s", in.caller(), in.rules.ToolNames)})
		} else if budget := in.rules.ToolNameBudget; budget > 0 && len(in.Server.Name)+len(name) > budget {
			long = append(long, evidence.ToolFault{Tool: name, Fault: fmt.Sprintf("%s allows %d characters for it and the server's name together", in.caller(), budget)})
		}
	}
	report := func(faults []evidence.ToolFault) *Finding {
		return withFaults(toolNameInvalid.finding(observed, "the tool name %q is a problem: %s", faults[0].Tool, faults[0].Fault), faults).help("tell the server's author")
	}
	switch {
	case len(refused) > 0:
		return in.restsOn(evidence.RuleTools, report(refused))
	case len(long) > 0:
		return in.restsOn(evidence.RuleTools, report(long).as(Warning).by(user).help("give the server a shorter name in the config"))
	case len(fates) > 0:
		return in.nameFates(fates)
	case len(in.Trace.Tools.BadNames) > 0:
		return report(in.Trace.Tools.BadNames).as(Warning)
	}
	return nil
}

// nameFates reports the tools that the client drops for their names, or else those that it renames.
func (in *inquiry) nameFates(fates []clients.NameFate) *Finding {
	dropped := slices.DeleteFunc(slices.Clone(fates), func(fate clients.NameFate) bool { return !fate.Dropped })
	verb, severity, help := "renames", Info, "nothing needs doing: calls reach the server under the tool's own name"
	if len(dropped) > 0 {
		fates, verb, severity, help = dropped, "drops", Warning, "tell the server's author"
	}
	if len(dropped) == len(in.offeredTools()) {
		severity = Error
	}
	f := toolNameInvalid.finding(observed, "%s %s the tool %q: %s", in.caller(), verb, fates[0].Tool, fates[0].Why).as(severity).help("%s", help)
	if fates[0].Dropped && fates[0].TooLong {
		f.help("give the server a shorter name in the config, or ask its author to shorten the tool's")
	}
	var faults []evidence.ToolFault
	for _, fate := range fates {
		faults = append(faults, evidence.ToolFault{Tool: fate.Tool})
	}
	return withFaults(f, faults)
}

func withoutTools(in *inquiry) *Finding {
	hello := in.Trace.Hello
	if hello == nil || in.Trace.Tools.Loop != "" || in.Trace.Tools.Pages == 0 && slices.Contains(hello.Capabilities, "tools") {
		return nil // the list is unknown: it never ended, or a recorded client never asked
	}
	declares := func(capability string) bool { return slices.Contains(hello.Capabilities, capability) }
	f := noTools.finding(observed, "the server offers no tools").as(Warning).help("check the server's settings and sign-in")
	switch {
	case in.Trace.Tools.Count > 0 && declares("tools"):
		return nil
	case in.Trace.Tools.Count > 0:
		undeclared := evidence.Defect{Kind: evidence.UndeclaredTools, Fault: "the server has tools, but its capabilities do not declare them"}
		return in.judgeDefects(noTools, []evidence.Defect{undeclared}).by(author).help("tell the server's author: capabilities must include tools")
	case in.said.Seen != nil:
		failure := describeOperation(*in.said.Seen)
		f.reworded("the server offers no tools, and while it started, " + failure).withStack(in.said.Seen.Stack).help("see that this works, then restart the client").Certainty = suspected
	case declares("resources") || declares("prompts"):
		return f.as(Info).reworded("the server offers resources or prompts, but no tools").help("nothing needs doing, unless you expected tools")
	case in.rules.NeedsTools:
		return in.restsOn(evidence.RuleTools, f.as(Error).with("note", in.caller()+" counts that as a failure"))
	}
	return f
}

func hiddenTools(in *inquiry) *Finding {
	tools := in.Trace.Tools
	var f *Finding
	switch {
	case in.rules.FirstPageOnly && tools.Count > tools.FirstPage:
		f = toolsHidden.finding(observed, "%s reads only the first page, so it shows %d of %d tools", in.caller(), tools.FirstPage, tools.Count).
			help("ask the client's makers to read every page, or the server's author to send one")
	case in.rules.MaxTools > 0 && len(in.offeredTools()) > in.rules.MaxTools:
		f = toolsHidden.finding(observed, "the server has %d tools, and %s is made for at most %d", tools.Count, in.caller(), in.rules.MaxTools).
			by(user).help("turn off the tools that you do not need")
	default:
		return nil
	}
	return in.restsOn(evidence.RuleTools, f.as(Warning))
}

// readTools are those on the pages that the client reads.
func (in *inquiry) readTools() []string {
	tools := in.Trace.Tools
	if in.rules.FirstPageOnly && tools.Pages > 1 {
		return tools.Names[:min(tools.FirstPage, len(tools.Names))]
	}
	return tools.Names
}

// offeredTools are those of them that pass the client's filters.
func (in *inquiry) offeredTools() []string {
	return slices.DeleteFunc(slices.Clone(in.readTools()), func(tool string) bool {
		return slices.ContainsFunc(in.Server.Filters, func(filter evidence.ToolFilter) bool { return filter.Withholds(tool) })
	})
}

func filteredTools(in *inquiry) *Finding {
	tools := in.Trace.Tools.Names
	if len(tools) == 0 || len(tools) < in.Trace.Tools.Count {
		return nil
	}
	var found []*Finding
	for _, filter := range in.Server.Filters {
		unknown := slices.DeleteFunc(slices.Clone(filter.Names), func(name string) bool { return slices.Contains(tools, name) })
		passes := slices.ContainsFunc(tools, func(tool string) bool { return !filter.Withholds(tool) })
		f := toolsFiltered.finding(observed, "%s lists %s, which the server does not have", filter.Setting, some(unknown, 4)).
			with("its tools", some(tools, 20)).help("correct or remove that in %s", filter.Setting)
		switch {
		case !passes && filter.Keeps && len(unknown) > 0:
			f.Message += ", so " + in.caller() + " offers none of its tools"
		case !passes:
			f.reworded(filter.Setting+" keeps every tool of the server from "+in.caller()).as(Warning).help("change %s, unless you meant that", filter.Setting)
		case len(unknown) > 0 && filter.Keeps:
			f.as(Warning)
		case len(unknown) > 0:
			f.as(Info)
		default:
			continue
		}
		found = append(found, f)
	}
	for _, severity := range []Severity{Error, Warning, Info} {
		if at := slices.IndexFunc(found, func(f *Finding) bool { return f.Severity == severity }); at >= 0 {
			return found[at]
		}
	}
	if len(in.offeredTools()) == 0 && len(in.Server.Filters) > 1 {
		return toolsFiltered.finding(observed, "%s withholds all that %s lets through", in.Server.Filters[1].Setting, in.Server.Filters[0].Setting).
			as(Warning).help("change one of the two, unless you meant that")
	}
	return nil
}
