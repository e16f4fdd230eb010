package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/wire"
)

const (
	// largeResult is the size from which a reply may be too much for some client.
	largeResult = 12_000
	// maxListed bounds the pages of tools that are kept for their schemas.
	maxListed = 32 << 20
)

// Tool is what a server has said of one of its tools.
type Tool struct {
	Listed, ReadOnly bool
	input, output    json.RawMessage
}

// catalogue reads the lists of tools only once a call needs them.
type catalogue struct {
	unread     []string
	unreadSize int
	tools      map[string]Tool
}

func (c *catalogue) list(page string) {
	if c.unreadSize+len(page) <= maxListed {
		c.unread, c.unreadSize = append(c.unread, page), c.unreadSize+len(page)
	}
}

// Tool looks a tool up in all that the server has listed.
func (c *catalogue) Tool(name string) Tool {
	for _, page := range c.unread {
		for _, raw := range wire.AsObject([]byte(page)).Object("result").List("tools") {
			tool := wire.AsObject(raw)
			name, _ := tool.Text("name")
			c.tools[name] = Tool{true, string(tool.Object("annotations")["readOnlyHint"]) == "true", tool["inputSchema"], tool["outputSchema"]}
		}
	}
	c.unread, c.unreadSize = nil, 0
	return c.tools[name]
}

// Refusal says how arguments break the tool's schema, and which it takes. It is empty if they fit.
func (t Tool) Refusal(arguments json.RawMessage) string {
	fault := breach(t.input, arguments)
	if fault == "" {
		return ""
	}
	schema := wire.AsObject(t.input)
	properties := schema.Object("properties")
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		kind, _ := properties.Object(name).Text("type")
		kind = cmp.Or(kind, "any")
		if slices.Contains(schema.Texts("required"), name) {
			kind += ", required"
		}
		fields = append(fields, fmt.Sprintf("%s (%s)", name, kind))
	}
	return fault + "; its fields are: " + cmp.Or(strings.Join(fields, ", "), "none")
}

// breach says where a value departs from a schema. A schema that cannot be read, or that points to another document, proves nothing.
func breach(rawSchema, rawValue json.RawMessage) (fault string) {
	var schema jsonschema.Schema
	var value any
	if json.Unmarshal(withoutForeignPatterns(rawSchema), &schema) != nil || json.Unmarshal(rawValue, &value) != nil {
		return ""
	}
	if !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil || refersToItself(rawSchema) {
		return ""
	}
	if err = resolved.Validate(value); err == nil {
		return ""
	}
	// The library names each schema on the way down, and quotes the value, which may be private.
	steps := strings.Split(err.Error(), "validating ")
	place, reason, _ := strings.Cut(steps[len(steps)-1], ": ")
	keyword, detail, _ := strings.Cut(reason, ": ")
	field := strings.Trim(strings.NewReplacer("/properties/", ".", "/items", "[]", "/", ".").Replace(place), ".")
	if !strings.HasPrefix(place, "/") {
		field = "the object"
	}
	switch _, types, isType := strings.Cut(detail, " has type "); {
	case keyword == "type" && isType:
		return clip.Words(field+" has the type "+types, 300)
	case keyword == "required":
		return clip.Words(field+" lacks "+strings.Trim(strings.TrimPrefix(detail, "missing properties: "), "[]"), 300)
	}
	return clip.Words(fmt.Sprintf("%s breaks the rule %q", field, keyword), 300)
}

const patternKeyword lazy.Pattern = `"pattern"\s*:\s*("(?:\\.|[^"\\])*")`

// withoutForeignPatterns empties those that only JavaScript can read, such as Zod's for e-mail, so that the rest is still checked.
func withoutForeignPatterns(schema json.RawMessage) []byte {
	return patternKeyword.Regexp().ReplaceAllFunc(schema, func(member []byte) []byte {
		var expression string
		_ = json.Unmarshal([]byte(patternKeyword.Group(string(member))), &expression)
		if _, err := regexp.Compile(expression); err != nil {
			return []byte(`"pattern":""`)
		}
		return member
	})
}

// refersToItself finds a schema that may come back to itself without going into the value, on which the library would never end.
func refersToItself(raw json.RawMessage) bool {
	root := wire.AsObject(raw)
	var loops func(schema wire.Object, depth int) bool
	visits := 0
	loops = func(schema wire.Object, depth int) bool {
		visits++
		if depth > 32 || visits > 10_000 || schema["$dynamicRef"] != nil {
			return true
		}
		next := slices.Concat(schema.List("allOf"), schema.List("anyOf"), schema.List("oneOf"), slices.Collect(maps.Values(schema.Object("dependentSchemas"))),
			[]json.RawMessage{schema["not"], schema["if"], schema["then"], schema["else"]})
		if ref, ok := schema.Text("$ref"); ok {
			next = append(next, pointed(raw, ref))
		}
		return slices.ContainsFunc(next, func(inner json.RawMessage) bool { return inner != nil && loops(wire.AsObject(inner), depth+1) })
	}
	for _, match := range regexp.MustCompile(`"\$ref"\s*:\s*"([^"]*)"`).FindAllSubmatch(raw, -1) {
		if loops(wire.AsObject(pointed(raw, string(match[1]))), 0) {
			return true
		}
	}
	return loops(root, 0)
}

// pointed follows a reference within a schema. One that it cannot follow leads to a schema that counts as a loop.
func pointed(schema json.RawMessage, ref string) json.RawMessage {
	path, isLocal := strings.CutPrefix(ref, "#")
	for _, name := range strings.Split(path, "/")[1:] {
		schema = wire.AsObject(schema)[name]
	}
	if !isLocal || schema == nil || path != "" && path[0] != '/' {
		return json.RawMessage(`{"$dynamicRef":""}`)
	}
	return schema
}

// checkResult holds a tool's result to what the SDKs demand.
func (t *Transcript) checkResult(c *evidence.Call, e *wire.Event) {
	members := e.Members()
	if members == nil {
		return
	}
	result, text := members.Object("result"), wire.ResultText(e.Body)
	c.Invalid, c.Characters = cmp.Or(miscased(members), contentFault(result)), utf8.RuneCountInString(text)
	if c.Invalid == "" && complaint.IsErrorReport(text) {
		c.Error, c.Unmarked = &evidence.RPCError{Message: clip.Words(text, maxKept)}, true
		return
	}
	c.Contentless = result["content"] == nil && result["structuredContent"] == nil && result["task"] == nil
	if c.Values != "" {
		c.Result = clip.Words(cmp.Or(text, string(result["structuredContent"]), describeBlocks(result)), maxKept)
	}
	schema, structured := t.Tool(c.Tool).output, result["structuredContent"]
	switch {
	case c.Invalid != "":
	case structured != nil && typeOf(structured) != jsonObject && typeOf(structured) != jsonNull && !t.modern():
		c.Mismatch = fmt.Sprintf("its structuredContent is %s, where this revision allows only an object", typeOf(structured))
	case wire.AsObject(schema) == nil:
	case structured == nil || string(structured) == "null":
		c.Mismatch = "the tool has an outputSchema, but its result has no structuredContent"
	case !redact.HasMask(string(structured) + string(schema)):
		if fault := breach(schema, structured); fault != "" {
			c.Mismatch = "its structuredContent breaks the tool's outputSchema: " + fault
		}
	}
}

// blockFields are the strings that each type of content must have.
var blockFields = [][]string{{"text", "text"}, {"image", "data", "mimeType"}, {"audio", "data", "mimeType"}, {"resource_link", "uri", "name"}, {"resource"}}

func contentFault(result wire.Object) string {
	blocks := result.List("content")
	switch {
	case result == nil:
		return "the reply has no result object"
	case result["content"] != nil && blocks == nil:
		return "content is not a list"
	case result["isError"] != nil && string(result["isError"]) != "false" && string(result["isError"]) != "null":
		return "isError is neither true nor false"
	}
	for i, raw := range blocks {
		block := wire.AsObject(raw)
		kind, _ := block.Text("type")
		at := slices.IndexFunc(blockFields, func(fields []string) bool { return fields[0] == kind })
		if at < 0 {
			return fmt.Sprintf("content[%d] has the type %q, which is none of text, image, audio, resource_link and resource", i, clip.Words(kind, 100))
		}
		for _, field := range blockFields[at][1:] {
			if value, ok := block.Text(field); !ok {
				return fmt.Sprintf("content[%d].%s is missing or is not a string", i, field)
			} else if field == "data" && strings.HasPrefix(value, "data:") {
				return fmt.Sprintf("content[%d].data is a data: URL, not bare base64", i)
			}
		}
		if resource := block.Object("resource"); kind == "resource" && (resource["uri"] == nil || resource["text"] == nil && resource["blob"] == nil) {
			return fmt.Sprintf("content[%d].resource needs a uri, and a text or a blob", i)
		}
	}
	return ""
}

func describeBlocks(result wire.Object) string {
	var kinds []string
	for _, raw := range result.List("content") {
		kind, _ := wire.AsObject(raw).Text("type")
		kinds = append(kinds, kind)
	}
	return "(" + cmp.Or(strings.Join(kinds, ", "), "empty") + ")"
}

func describeArguments(arguments wire.Object) (described []string) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		kind := map[byte]string{'"': "string", '{': "object", '[': "array", 't': "boolean", 'f': "boolean", 'n': "null"}[arguments[name][0]]
		described = append(described, fmt.Sprintf("%s (%s)", clip.Words(name, 100), cmp.Or(kind, "number")))
	}
	return described[:min(len(described), maxCalls)]
}
