package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

func defectiveHello(in *inquiry) *Finding {
	if in.Trace.Hello == nil {
		return nil
	}
	return in.judgeDefects(initializeInvalid, in.Trace.Hello.Defects)
}

func defectiveList(in *inquiry) *Finding {
	return in.judgeDefects(toolsListFailed, slices.DeleteFunc(slices.Clone(in.Trace.Tools.Defects), func(d evidence.Defect) bool { return len(d.Tools) > 0 }))
}

func badSchema(in *inquiry) *Finding {
	tools := in.Trace.Tools
	unread := tools.Names[len(in.readTools()):]
	var defects []evidence.Defect
	for _, d := range tools.Defects {
		// A filter comes into play only once the whole list has been accepted.
		filtered := clients.React(in.rules, d.Kind) != clients.LosesServer
		d.Tools = slices.DeleteFunc(slices.Clone(d.Tools), func(tool string) bool {
			return slices.Contains(unread, tool) ||
				filtered && slices.ContainsFunc(in.Server.Filters, func(filter evidence.ToolFilter) bool { return filter.Withholds(tool) })
		})
		if len(d.Tools) > 0 {
			defects = append(defects, d)
		}
	}
	return in.judgeDefects(toolSchemaInvalid, defects)
}

// judgeDefects reports the defect that costs most in this client, or nil if no client minds any.
func (in *inquiry) judgeDefects(cause Code, defects []evidence.Defect) *Finding {
	reaction := func(d evidence.Defect) clients.Reaction {
		if d.Kind == evidence.HeaderMark && in.Trace.HTTP != nil {
			return clients.DropsTool
		}
		return clients.React(in.rules, d.Kind)
	}
	defects = slices.DeleteFunc(slices.Clone(defects), func(d evidence.Defect) bool { return reaction(d) == clients.Accepts && refusals(d.Kind) == "" })
	if len(defects) == 0 {
		return nil
	}
	slices.SortStableFunc(defects, func(a, b evidence.Defect) int { return cmp.Compare(reaction(b), reaction(a)) })
	worst := defects[0]
	severity, effect := Warning, ""
	switch reaction(worst) {
	case clients.LosesServer:
		severity, effect = Error, "gets none of the server's tools"
	case clients.DropsTool:
		effect = "drops that tool"
	case clients.MayLoseServer:
		effect = "may get none of the server's tools"
	case clients.MayDropTool:
		effect = "may drop that tool, or have its requests refused"
	case clients.RefusesSomeCalls:
		severity, effect = Info, "may refuse to call it outside of chat"
	case clients.Accepts:
		severity, effect = Info, "accepts that"
	}
	f := cause.finding(observed, "%s; %s %s", describeDefect(cause, worst), in.caller(), effect).as(severity).help("update the server, or tell its author")
	if reaction(worst) < clients.DropsTool && refusals(worst.Kind) != "" {
		f.with("note", refusals(worst.Kind))
	}
	if len(worst.Tools) > 1 {
		f.with("also", some(worst.Tools[1:], 8))
	}
	dropped := map[string]bool{}
	for i, d := range defects {
		if i > 0 && reaction(d) > clients.RefusesSomeCalls {
			f.with("also", describeDefect(cause, d))
		}
		for _, tool := range d.Tools {
			dropped[tool] = dropped[tool] || reaction(d) == clients.DropsTool
		}
	}
	if reaction(worst) == clients.DropsTool && !slices.ContainsFunc(in.offeredTools(), func(tool string) bool { return !dropped[tool] }) {
		f.as(Error).with("note", "no tool is left")
	}
	return f
}

func describeDefect(cause Code, d evidence.Defect) string {
	switch {
	case len(d.Tools) > 0:
		return fmt.Sprintf("in the tool %s, %s", d.Tools[0], d.Fault)
	case cause == initializeInvalid:
		return "in the answer to initialize, " + d.Fault
	case d.Kind == evidence.UndeclaredTools:
		return d.Fault
	}
	return "in the answer to tools/list, " + d.Fault
}

// refusals says which clients have been seen to mind a defect, or is empty.
func refusals(kind evidence.DefectKind) string {
	var parts []string
	if titles := clients.Reacting(clients.LosesServer, kind); len(titles) > 0 {
		parts = append(parts, "the whole server in "+strings.Join(titles, ", "))
	}
	if titles := clients.Reacting(clients.DropsTool, kind); len(titles) > 0 {
		parts = append(parts, "the tool in "+strings.Join(titles, ", "))
	}
	if parts == nil {
		return ""
	}
	return "it costs " + strings.Join(parts, ", and ")
}
