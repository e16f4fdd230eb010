package causes

import (
	"maps"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

var capabilityMishandled = Cause{"capability-mishandled",
	"The server hangs or fails on something that this client says it can do, such as roots or elicitation. Other clients do not say so, which is why it works there.",
	"It is confirmed by a launch that leaves that capability out.",
	"Update the server or its MCP library, or tell its author. The client has no setting for this.", author, protocolArea}

func capabilitiesDetectors() []detector {
	return []detector{
		{detect: refusedCapability, step: mendEntry, causes: []Cause{capabilityMishandled}},
		{detect: hungOnCapability, step: checkMachine, causes: []Cause{capabilityMishandled},
			follows: []precedence{{stuckInRoot, "any explained silence spares its trial"}, {overlooksRequest, "likewise"}}},
		{detect: trippedByCapability, step: tryBlindly, causes: []Cause{capabilityMishandled},
			follows: []precedence{{secondTry, "a failure that does not repeat needs no trial"}}},
	}
}

const aboutCapabilities pattern = `(?i)ClientCapabilities|\belicitation\b|\bcapabilities\W`

// refusedCapability comes early, since a parser's complaint about the request reads like one about a setting.
func refusedCapability(in *inquiry) *Finding {
	said := in.said.LastWords()
	if in.Trace.HTTP != nil {
		said += in.Trace.HTTP.Body
	}
	if in.Trace.Stage != evidence.StageInitialize || in.said.OfLoading() || !aboutCapabilities.Matches(said) {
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
	if !in.proven(in.withReply(in.withOutput(f)), without(needed)) {
		return nil
	}
	return f
}
