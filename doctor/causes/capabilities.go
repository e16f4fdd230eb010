package causes

import (
	"maps"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// refusedCapability comes early, since a parser's complaint about the request reads like one about a setting.
func refusedCapability(in *inquiry) *Finding {
	inBody := in.Trace.HTTP != nil && (complaint.Complaint{Message: in.Trace.HTTP.Body}).Says(complaint.Capabilities)
	if in.Trace.Stage != evidence.StageInitialize || in.said.OfLoading() || !inBody && !in.said.EndsWith(complaint.Capabilities) {
		return nil
	}
	return in.mishandledCapability()
}

// hungOnCapability comes before the searches, since each trial of a silent server is slow.
func hungOnCapability(in *inquiry) *Finding {
	if !in.Trace.Silent() || in.explainsSilence() {
		return nil
	}
	return trippedByCapability(in)
}

func trippedByCapability(in *inquiry) *Finding {
	refusedRemotely := in.Trace.HTTP != nil && in.Trace.Error != nil
	if !in.mayDependOnSurroundings() && !refusedRemotely || in.Trace.Activity != nil && in.Trace.Activity.Input == evidence.InputUnread {
		return nil
	}
	return in.mishandledCapability()
}

func (in *inquiry) mishandledCapability() *Finding {
	names := slices.Sorted(maps.Keys(wire.AsObject([]byte(in.rules.Capabilities()))))
	without := func(indexes []int) fixes.Fix {
		return fixes.Vary("undeclare", "leave out "+strings.Join(pick(names, indexes), " and "), fixes.Variation{Undeclare: pick(names, indexes)})
	}
	needed := in.narrow("capabilities", len(names), without)
	if needed == nil {
		return nil
	}
	f := capabilityMishandled.finding(suspected, "the server fails at %s when the client declares the %s capability, as %s does",
		in.Trace.Stage, strings.Join(pick(names, needed), " and "), in.caller()).help("update the server or its MCP library, or send its author a report")
	if !in.prove(in.withReply(in.withOutput(f)), without(needed)).Helped() {
		return nil
	}
	return f
}
