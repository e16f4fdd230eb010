package transcript

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/wire"
)

// From 2026-07-28 on, a schema can mark an argument that a client has to repeat in an HTTP header.
const (
	headerMark              = "x-mcp-header"
	headerName lazy.Pattern = "^[!#$%&'*+.^_`|~0-9A-Za-z-]+$"
)

// eachMarked visits the marked properties of a schema, each with its value among the arguments.
func eachMarked(schema, arguments wire.Object, depth int, visit func(name string, property wire.Object, value json.RawMessage)) {
	properties := schema.Object("properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property := properties.Object(name)
		if property[headerMark] != nil {
			visit(name, property, arguments[name])
		}
		if depth < maxSchemaDepth {
			eachMarked(property, arguments.Object(name), depth+1, visit)
		}
	}
}

// Headers gives the marked arguments of a call as text, by the names in their marks.
func (t Tool) Headers(arguments json.RawMessage) map[string]string {
	headers := map[string]string{}
	eachMarked(wire.AsObject(t.input), wire.AsObject(arguments), 0, func(_ string, property wire.Object, value json.RawMessage) {
		name, _ := property.Text(headerMark)
		text := string(value)
		if kind := typeOf(value); headerName.Matches(name) && (kind == jsonNumber || kind == jsonBoolean || kind == jsonText && json.Unmarshal(value, &text) == nil) {
			headers[name] = text
		}
	})
	return headers
}

// markFault says why a client has to drop a tool for one of its marks, or is "".
func markFault(schema wire.Object) (fault string) {
	seen := map[string]bool{}
	eachMarked(schema, nil, 0, func(name string, property wire.Object, _ json.RawMessage) {
		header, _ := property.Text(headerMark)
		switch kind, isOne := property.Text("type"); {
		case !headerName.Matches(header):
			fault = fmt.Sprintf("the %s of %s is not the name of a header", headerMark, name)
		case seen[strings.ToLower(header)]:
			fault = fmt.Sprintf("two properties have the %s %s", headerMark, header)
		case isOne && !slices.Contains([]string{"string", "integer", "boolean"}, kind):
			fault = fmt.Sprintf("%s has an %s, but is not a string, integer or boolean", name, headerMark)
		}
		seen[strings.ToLower(header)] = true
	})
	return fault
}
