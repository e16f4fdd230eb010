package causes

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestBreaks(t *testing.T) {
	tool := func(argument string) []Tool {
		return []Tool{{Name: "find", InputSchema: json.RawMessage(`{"type": "object", "properties": {"a": ` + argument + `},
			"$defs": {"Text": {"type": "string"}, "Tree": {"type": "object", "properties": {"in": {"$ref": "#/$defs/Tree"}}}}}`)}}
	}
	for _, test := range []struct{ old, now, want string }{
		{`{"type": "integer"}`, `{"type": "number", "description": "new"}`, ""},
		{`{"type": "string"}`, `{"anyOf": [{"$ref": "#/$defs/Text"}, {"type": "null"}]}`, ""},
		{`{"$ref": "#/$defs/Tree"}`, `{"$ref": "#/$defs/Tree"}`, ""},
		{`{"enum": [1]}`, `{"enum": [1, 2]}`, ""},
		{`{"maximum": 5}`, `{"maximum": 9}`, ""},
		{`{"type": ["string", "null"]}`, `{"type": "string"}`, "no longer takes null for a"},
		{`{"enum": [1, 2]}`, `{"const": 1}`, "takes fewer values for a"},
		{`{"maximum": 9}`, `{"maximum": 5}`, "takes fewer values for a"},
		{`{"items": {"properties": {"b": {}}}}`, `{"items": {"properties": {"b": {}}, "required": ["b"]}}`, "now requires a[].b"},
		{`{"properties": {"b": {}}}`, `{"properties": {"c": {}}}`, "no longer has the argument a.b"},
	} {
		var faults []string
		for _, each := range Breaks(tool(test.old), tool(test.now)) {
			faults = append(faults, each.Fault)
		}
		if got := strings.Join(faults, "; "); got != test.want {
			t.Errorf("%s to %s: got %q, want %q", test.old, test.now, got, test.want)
		}
	}
	if got := Breaks(tool("{}"), nil); len(got) != 1 || got[0].Fault != "is gone" {
		t.Errorf("a lost tool gives %v", got)
	}
}
