package causes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// Tool is a tool as its server defines it.
type Tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
}

// jsonValue is a text or a number.
const jsonValue pattern = `"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`

// ReadTools masks each text by itself, since the schema of an argument that is called "password" is no secret.
func ReadTools(definitions []json.RawMessage, secrets *redact.Redactor) []Tool {
	tools := []Tool{}
	mask := func(value string) string {
		masked := secrets.Text(value)
		if masked == value || value[0] == '"' {
			return masked
		}
		return strconv.Quote(masked)
	}
	for _, raw := range definitions {
		var tool Tool
		_ = json.Unmarshal([]byte(jsonValue.Regexp().ReplaceAllStringFunc(string(raw), mask)), &tool) // a check names what is malformed
		tools = append(tools, tool)
	}
	return tools
}

// Breaks lists why calls that fitted the old tools may not fit the new ones.
func Breaks(old, now []Tool) (breaks []evidence.ToolFault) {
	for _, was := range old {
		note := func(fault string) { breaks = append(breaks, evidence.ToolFault{Tool: was.Name, Fault: fault}) }
		at := slices.IndexFunc(now, func(t Tool) bool { return t.Name == was.Name })
		var before, after jsonschema.Schema
		switch {
		case at < 0:
			note("is gone")
		case json.Unmarshal(was.InputSchema, &before) != nil:
		case json.Unmarshal(now[at].InputSchema, &after) != nil:
			note("has a schema that can no longer be read")
		default:
			for _, fault := range (schemas{&before, &after}).narrowings("", &before, &after, 0) {
				note(fault)
			}
		}
	}
	return breaks
}

// schemas are the two roots, in which references are looked up.
type schemas struct{ old, now *jsonschema.Schema }

// alternatives follows a reference, and splits a schema that allows several shapes.
func alternatives(root, s *jsonschema.Schema) (all []*jsonschema.Schema) {
	resolve := func(s *jsonschema.Schema) *jsonschema.Schema {
		s = cmp.Or(s, &jsonschema.Schema{})
		name := s.Ref[strings.LastIndex(s.Ref, "/")+1:]
		return cmp.Or(root.Defs[name], root.Definitions[name], s)
	}
	s = resolve(s)
	shapes := slices.Concat(s.AnyOf, s.OneOf)
	if len(shapes) == 0 || s.Properties != nil {
		shapes = []*jsonschema.Schema{s}
	}
	for _, shape := range shapes {
		shape = resolve(shape)
		for _, kind := range slices.Concat(shape.Types, []string{shape.Type})[:max(len(shape.Types), 1)] {
			single := *shape
			single.Type = kind
			all = append(all, &single)
		}
	}
	return all
}

// narrowings is empty if each old shape still fits a new one.
func (r schemas) narrowings(path string, old, now *jsonschema.Schema, depth int) (faults []string) {
	const maxDepth = 6 // a schema may refer to itself
	if depth > maxDepth {
		return nil
	}
	for _, was := range alternatives(r.old, old) {
		fewest, isFirst := []string{fmt.Sprintf("no longer takes %s for %s", cmp.Or(was.Type, "every type"), path)}, true
		for _, is := range alternatives(r.now, now) {
			if is.Type != "" && is.Type != was.Type && (was.Type != "integer" || is.Type != "number") && depth > 0 {
				continue
			}
			if found := r.ofShape(path, was, is, depth); isFirst || len(found) < len(fewest) {
				fewest, isFirst = found, false
			}
		}
		faults = append(faults, fewest...)
	}
	return faults
}

func (r schemas) ofShape(path string, was, is *jsonschema.Schema, depth int) (faults []string) {
	inner := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	for _, name := range is.Required {
		if !slices.Contains(was.Required, name) {
			faults = append(faults, "now requires "+inner(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if is.Properties[name] == nil {
			faults = append(faults, "no longer has the argument "+inner(name))
		} else {
			faults = append(faults, r.narrowings(inner(name), was.Properties[name], is.Properties[name], depth+1)...)
		}
	}
	if is.Items != nil {
		faults = append(faults, r.narrowings(path+"[]", was.Items, is.Items, depth+1)...)
	}
	if losesValues(was, is) || above(was.Minimum, is.Minimum, 1) || above(was.Maximum, is.Maximum, -1) || above(was.MinLength, is.MinLength, 1) ||
		above(was.MaxLength, is.MaxLength, -1) || above(was.MinItems, is.MinItems, 1) || above(was.MaxItems, is.MaxItems, -1) {
		faults = append(faults, "takes fewer values for "+path)
	}
	return faults
}

// above reports a bound that is new or, times sign, higher.
func above[T int | float64](was, is *T, sign T) bool {
	return is != nil && (was == nil || *is*sign > *was*sign)
}

func losesValues(was, is *jsonschema.Schema) bool {
	old, now := was.Enum, is.Enum
	if was.Const != nil {
		old = []any{*was.Const}
	}
	if is.Const != nil {
		now = []any{*is.Const}
	}
	return now != nil && (old == nil || slices.ContainsFunc(old, func(value any) bool {
		return !slices.ContainsFunc(now, func(other any) bool { return reflect.DeepEqual(value, other) })
	}))
}

func changedTools(in *inquiry) []Finding {
	const most = 20
	if len(in.Breaks) == 0 {
		return nil
	}
	f := toolsChanged.finding(observed, "calls that fit the baseline can break, for %s", count(len(in.Breaks), "reason")).
		help("pin the release that the baseline was made with; if the change is meant, save a new one with `mcp-doctor tools --json`")
	for _, each := range in.Breaks[:min(len(in.Breaks), most)] {
		f.with("tool", each.Tool+" "+each.Fault)
	}
	f.stage = evidence.StageToolsList
	return []Finding{*f.decidedBy("changed-tools")}
}
