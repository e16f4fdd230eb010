package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

const (
	maxPages = 1000
	// maxTools bounds the names and faults that are kept. All tools are counted and checked.
	maxTools  = 2000
	maxFaults = 50
)

// object keeps members raw, because their type is what is being checked, and matches names in their exact case.
type object map[string]json.RawMessage

func asObject(raw json.RawMessage) (members object, ok bool) {
	return members, json.Unmarshal(raw, &members) == nil && members != nil
}

func (o object) text(name string) (text string, ok bool) {
	raw := o[name]
	return text, bytes.HasPrefix(raw, []byte(`"`)) && json.Unmarshal(raw, &text) == nil
}

// hello reads the result of initialize, and says what is wrong with it.
func (t *Transcript) hello(raw json.RawMessage) (fault string) {
	result, ok := asObject(raw)
	if !ok {
		return "the reply has no result object"
	}
	var lacks []string
	version, ok := result.text("protocolVersion")
	if !ok {
		lacks = append(lacks, "protocolVersion")
	}
	capabilities, ok := asObject(result["capabilities"])
	if !ok {
		lacks = append(lacks, "capabilities")
	}
	info, ok := asObject(result["serverInfo"])
	if !ok {
		lacks = append(lacks, "serverInfo")
	}
	for _, member := range []string{"name", "version"} {
		if _, has := info.text(member); ok && !has {
			lacks = append(lacks, "serverInfo."+member)
		}
	}
	t.trace.Hello = newHello(version, info, capabilities)
	if len(lacks) > 0 {
		return "the result lacks a valid " + strings.Join(lacks, " and ")
	}
	if _, ok := asObject(capabilities["tools"]); !ok && slices.Contains(t.trace.Hello.Capabilities, "tools") {
		return "capabilities.tools must be an object"
	}
	return ""
}

func newHello(version string, info, capabilities object) *evidence.Hello {
	name, _ := info.text("name")
	release, _ := info.text("version")
	maps.DeleteFunc(capabilities, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	declared := slices.Sorted(maps.Keys(capabilities))
	return &evidence.Hello{Protocol: clip(version, 200), Name: clip(name, 200), Version: clip(release, 200),
		Capabilities: declared[:min(len(declared), maxFaults)]}
}

// discovered reads the reply to server/discover. Anything but a modern result means a server with a handshake.
func (t *Transcript) discovered(m Message) {
	result, _ := asObject(m.Result)
	var versions []string
	_ = json.Unmarshal(result["supportedVersions"], &versions)
	if t.trace.End != "" || t.trace.Hello != nil || !slices.Contains(versions, ModernVersion) {
		return
	}
	meta, _ := asObject(result["_meta"])
	info, _ := asObject(meta["io.modelcontextprotocol/serverInfo"])
	capabilities, _ := asObject(result["capabilities"])
	t.trace.Hello = newHello(ModernVersion, info, capabilities)
	t.trace.Hello.Modern = true
	if t.awaited != nil { // a slow start made the client fall back; that request no longer matters
		t.others[string(t.awaited.ID)], t.awaited = true, nil
	}
}

// page reads one result of tools/list, and says what is wrong with it as a whole.
func (t *Transcript) page(raw json.RawMessage) (fault string) {
	t.next = nil
	result, _ := asObject(raw)
	var listed []json.RawMessage
	if json.Unmarshal(result["tools"], &listed) != nil || listed == nil {
		return "the result has no list called tools"
	}
	tools := &t.trace.Tools
	if tools.Pages++; tools.Pages == 1 {
		tools.FirstPage = len(listed)
	}
	if cursor, ok := result.text("nextCursor"); ok {
		switch {
		case t.cursors[cursor]:
			tools.Loop = fmt.Sprintf("page %d repeats the cursor %q", tools.Pages, clip(cursor, 200))
			return ""
		case tools.Pages == maxPages:
			tools.Loop = fmt.Sprintf("the list has not ended after %d pages", maxPages)
		}
		t.cursors[cursor], t.next = true, &cursor
	}
	for _, tool := range listed {
		t.tool(tool)
	}
	return ""
}

func (t *Transcript) tool(raw json.RawMessage) {
	tools := &t.trace.Tools
	tools.Count++
	tool, _ := asObject(raw)
	name, named := tool.text("name")
	note := func(faults *[]evidence.ToolFault, fault string) {
		if fault != "" && len(*faults) < maxFaults {
			*faults = append(*faults, evidence.ToolFault{Tool: clip(name, 300), Fault: fault})
		}
	}
	if !named {
		name = fmt.Sprintf("number %d", tools.Count)
		note(&tools.BadSchemas, "it has no name")
		return
	}
	note(&tools.BadNames, nameFault(name, t.names[name]))
	if len(tools.Names) < maxTools {
		t.names[name], tools.Names = true, append(tools.Names, clip(name, 300))
	}
	fault := schemaFault("inputSchema", tool["inputSchema"], t.modern())
	if output := tool["outputSchema"]; fault == "" && output != nil && string(output) != "null" && !t.modern() {
		fault = schemaFault("outputSchema", output, false)
	}
	note(&tools.BadSchemas, fault)
}

func (t *Transcript) modern() bool { return t.trace.Hello != nil && t.trace.Hello.Modern }

// nameFault applies the naming rules of 2025-11-25.
func nameFault(name string, repeated bool) string {
	for _, r := range name {
		if (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-.", r) {
			return fmt.Sprintf("its name holds %q", r)
		}
	}
	switch {
	case name == "":
		return "its name is empty"
	case len(name) > 128:
		return "its name is longer than 128 characters"
	case repeated:
		return "its name is used twice"
	}
	return ""
}

// schemaFault checks what the protocol's own schema demands, which is what SDK clients enforce.
func schemaFault(path string, raw json.RawMessage, modern bool) string {
	schema, ok := asObject(raw)
	if !ok {
		return path + " is missing or is not an object"
	}
	if kind, _ := schema.text("type"); kind != "object" {
		return path + `.type must be "object"`
	}
	if modern {
		return ""
	}
	if raw, present := schema["required"]; present {
		var required []string
		if json.Unmarshal(raw, &required) != nil || required == nil {
			return path + ".required must be a list of names"
		}
	}
	if raw, present := schema["properties"]; present {
		properties, ok := asObject(raw)
		if !ok {
			return path + ".properties must be an object"
		}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if !bytes.HasPrefix(properties[name], []byte("{")) {
				return fmt.Sprintf("%s.properties.%s must be an object", path, clip(name, 200))
			}
		}
	}
	return ""
}
