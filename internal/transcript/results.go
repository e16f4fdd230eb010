package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/wire"
)

const (
	maxPages = 1000
	// maxTools bounds the names and faults that are kept. All tools are counted and checked.
	maxTools  = 2000
	maxFaults = 50
)

// hello reads the result of initialize, and says what is wrong with it.
func (t *Transcript) hello(result wire.Object) (fault string) {
	if result == nil {
		return "the reply has no result object"
	}
	var lacks []string
	version, ok := result.Text("protocolVersion")
	if !ok {
		lacks = append(lacks, "protocolVersion")
	}
	capabilities := result.Object("capabilities")
	if capabilities == nil {
		lacks = append(lacks, "capabilities")
	}
	info := result.Object("serverInfo")
	if info == nil {
		lacks = append(lacks, "serverInfo")
	}
	for _, member := range []string{"name", "version"} {
		if _, has := info.Text(member); info != nil && !has {
			lacks = append(lacks, "serverInfo."+member)
		}
	}
	null, wrong := helloShape(result)
	t.trace.Hello = newHello(version, info, capabilities)
	if null != "" {
		t.trace.Hello.Defects = []evidence.Defect{{Kind: evidence.NullInHello, Fault: null}}
	}
	if len(lacks) > 0 {
		return "the result lacks a valid " + strings.Join(lacks, " and ")
	}
	return wrong
}

func newHello(version string, info, capabilities wire.Object) *evidence.Hello {
	name, _ := info.Text("name")
	release, _ := info.Text("version")
	maps.DeleteFunc(capabilities, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	declared := slices.Sorted(maps.Keys(capabilities))
	return &evidence.Hello{Protocol: clip.Words(version, 200), Name: clip.Words(name, 200), Version: clip.Words(release, 200),
		Capabilities: declared[:min(len(declared), maxFaults)]}
}

// discovered reads the reply to server/discover. Anything but a modern result means a server with a handshake.
func (t *Transcript) discovered(e *wire.Event) {
	t.ProbeDeclined()
	members := e.Members()
	result := members.Object("result")
	isModern := slices.Contains(result.Texts("supportedVersions"), ModernVersion) || members == nil && e.Kind == wire.Result
	if t.trace.End == "" && t.trace.Offered == "" && OnlyLater(members) {
		t.trace.Error, t.trace.Offered = rpcError(e), ModernVersion
		t.End(e.At, evidence.EndRefused)
	}
	if t.trace.End != "" || t.trace.Hello != nil || !isModern {
		return
	}
	t.trace.Hello = newHello(ModernVersion, result.Object("_meta").Object("io.modelcontextprotocol/serverInfo"), result.Object("capabilities"))
	t.trace.Hello.Modern = true
	if members == nil {
		t.trace.Hello.Capabilities = []string{"tools"}
	}
	t.awaited = nil // a slow start may have made the client fall back; that request no longer matters
}

func (t *Transcript) countPage(size int) {
	t.next = nil
	t.trace.Tools.Pages++
	if t.trace.Tools.Pages == 1 {
		t.trace.Tools.FirstPage = size
	}
}

// page reads one result of tools/list, and says what is wrong with it as a whole.
func (t *Transcript) page(result wire.Object) (fault string) {
	listed := result.List("tools")
	if listed == nil {
		return "the result has no list called tools"
	}
	nullMeta, wrongMeta := optional("", result, member{"_meta", jsonObject})
	nullCursor, wrongCursor := optional("", result, member{"nextCursor", jsonText})
	if wrong := cmp.Or(wrongMeta, wrongCursor); wrong != "" {
		return wrong
	}
	t.countPage(len(listed))
	tools := &t.trace.Tools
	t.noteDefect(evidence.NullInList, nullMeta)
	t.noteDefect(evidence.NullCursor, nullCursor)
	if cursor, ok := result.Text("nextCursor"); ok {
		switch {
		case t.cursors[cursor] && !redact.HasMask(cursor):
			tools.Loop = fmt.Sprintf("page %d repeats the cursor %q", tools.Pages, clip.Words(cursor, 200))
			tools.EmptyCursor = cursor == ""
			return ""
		case tools.Pages == maxPages:
			tools.Loop = fmt.Sprintf("the list has not ended after %d pages", maxPages)
		default:
			t.cursors[cursor], t.next = true, &cursor
		}
	}
	for _, tool := range listed {
		t.tool(tool)
	}
	return ""
}

func (t *Transcript) tool(raw json.RawMessage) {
	tools := &t.trace.Tools
	tools.Count++
	tool := wire.AsObject(raw)
	name, named := tool.Text("name")
	note := func(faults *[]evidence.ToolFault, fault string) {
		if fault != "" && len(*faults) < maxFaults {
			*faults = append(*faults, evidence.ToolFault{Tool: clip.Words(name, 300), Fault: fault})
		}
	}
	if !named {
		name = fmt.Sprintf("number %d", tools.Count)
		note(&tools.BadSchemas, "it has no name")
		t.noteDefect(evidence.Nameless, "it has no name", name)
		return
	}
	if !redact.HasMask(name) { // a recording cannot show what the name was
		note(&tools.BadNames, nameFault(name, t.names[name]))
	}
	if len(tools.Names) < maxTools {
		t.names[name], tools.Names = true, append(tools.Names, clip.Words(name, 300))
	}
	broken := ""
	for _, defect := range toolShape(tool, t.modern()) {
		t.noteDefect(defect.Kind, defect.Fault, clip.Words(name, 300))
		if breaksProtocol(defect.Kind) {
			broken = cmp.Or(broken, defect.Fault)
		}
	}
	note(&tools.BadSchemas, broken)
}

// noteDefect keeps one defect of each kind, with all the tools that have it. An empty fault is none.
func (t *Transcript) noteDefect(kind evidence.DefectKind, fault string, tools ...string) {
	defects := t.trace.Tools.Defects
	at := slices.IndexFunc(defects, func(d evidence.Defect) bool { return d.Kind == kind })
	switch {
	case fault == "":
	case at < 0:
		t.trace.Tools.Defects = append(defects, evidence.Defect{Kind: kind, Fault: fault, Tools: tools})
	case len(defects[at].Tools) < maxTools:
		defects[at].Tools = append(defects[at].Tools, tools...)
	}
}

func (t *Transcript) modern() bool { return t.trace.Hello != nil && t.trace.Hello.Modern }

// nameFault applies the naming rules of 2025-11-25.
func nameFault(name string, repeated bool) string {
	for _, r := range name {
		if isOddInName(r) {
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

func isOddInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-.", r)
}
