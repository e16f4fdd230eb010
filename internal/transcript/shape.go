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

// maxSchemaDepth bounds the work on a schema. What lies deeper is not checked.
const maxSchemaDepth = 12

// jsonType words the type of a value.
type jsonType string

const (
	jsonAbsent  jsonType = "missing"
	jsonNull    jsonType = "null"
	jsonBoolean jsonType = "true or false"
	jsonNumber  jsonType = "a number"
	jsonText    jsonType = "text"
	jsonList    jsonType = "a list"
	jsonObject  jsonType = "an object"
)

func typeOf(raw json.RawMessage) jsonType {
	if len(raw) == 0 {
		return jsonAbsent
	}
	switch raw[0] {
	case 'n':
		return jsonNull
	case 't', 'f':
		return jsonBoolean
	case '"':
		return jsonText
	case '[':
		return jsonList
	case '{':
		return jsonObject
	}
	return jsonNumber
}

type member struct {
	name string
	is   jsonType
}

// optional words the first of these members that is null, and the first that has another type.
func optional(path string, of wire.Object, members ...member) (isNull, isWrong string) {
	for _, m := range members {
		switch typeOf(of[m.name]) {
		case jsonAbsent, m.is:
		case jsonNull:
			isNull = cmp.Or(isNull, fmt.Sprintf("%s%s is null, but must be %s or left out", path, m.name, m.is))
		default:
			isWrong = cmp.Or(isWrong, fmt.Sprintf("%s%s must be %s", path, m.name, m.is))
		}
	}
	return isNull, isWrong
}

// optionals gathers what optional finds in several objects.
type optionals struct{ null, wrong string }

func (o *optionals) check(path string, of wire.Object, members ...member) {
	isNull, isWrong := optional(path, of, members...)
	o.null, o.wrong = cmp.Or(o.null, isNull), cmp.Or(o.wrong, isWrong)
}

func (o *optionals) checkIcons(path string, of wire.Object) {
	o.check(path, of, member{"icons", jsonList})
	for _, raw := range of.List("icons") {
		icon := wire.AsObject(raw)
		if typeOf(icon["src"]) != jsonText {
			o.wrong = cmp.Or(o.wrong, "each of "+path+"icons must be an object with a src")
		}
		o.check(path+"icons[].", icon, member{"mimeType", jsonText}, member{"sizes", jsonList})
	}
}

// helloShape checks the optional members of the result of initialize.
func helloShape(result wire.Object) (isNull, isWrong string) {
	var found optionals
	info, capabilities := result.Object("serverInfo"), result.Object("capabilities")
	found.check("", result, member{"instructions", jsonText}, member{"_meta", jsonObject})
	found.check("serverInfo.", info, member{"title", jsonText}, member{"description", jsonText}, member{"websiteUrl", jsonText})
	found.checkIcons("serverInfo.", info)
	for _, name := range []string{"tools", "resources", "prompts", "logging", "completions", "experimental"} {
		found.check("capabilities.", capabilities, member{name, jsonObject})
	}
	for _, name := range []string{"tools", "resources", "prompts"} {
		found.check("capabilities."+name+".", capabilities.Object(name), member{"listChanged", jsonBoolean})
	}
	found.check("capabilities.resources.", capabilities.Object("resources"), member{"subscribe", jsonBoolean})
	experimental := capabilities.Object("experimental")
	for _, name := range slices.Sorted(maps.Keys(experimental)) {
		if typeOf(experimental[name]) != jsonObject {
			found.wrong = cmp.Or(found.wrong, "capabilities.experimental."+clip.Words(name, 200)+" must be an object")
		}
	}
	return found.null, found.wrong
}

// toolDefects are the first of each kind in one tool.
type toolDefects []evidence.Defect

func (d *toolDefects) add(kind evidence.DefectKind, fault string) {
	if fault != "" && !slices.ContainsFunc(*d, func(old evidence.Defect) bool { return old.Kind == kind }) {
		*d = append(*d, evidence.Defect{Kind: kind, Fault: clip.Words(fault, maxKept)})
	}
}

func breaksProtocol(kind evidence.DefectKind) bool {
	return slices.Contains([]evidence.DefectKind{evidence.WrongMember, evidence.RootType, evidence.RootKeyword, evidence.BooleanProperty,
		evidence.ScalarProperty, evidence.WrongOutput, evidence.OutputRoot}, kind)
}

// toolShape checks a tool. From 2026-07-28 on, a property's schema and the output schema may be any JSON Schema.
func toolShape(tool wire.Object, modern bool) (defects toolDefects) {
	var found optionals
	found.check("", tool, member{"description", jsonText}, member{"title", jsonText}, member{"annotations", jsonObject}, member{"_meta", jsonObject},
		member{"execution", jsonObject})
	found.check("annotations.", tool.Object("annotations"), member{"title", jsonText}, member{"readOnlyHint", jsonBoolean},
		member{"destructiveHint", jsonBoolean}, member{"idempotentHint", jsonBoolean}, member{"openWorldHint", jsonBoolean})
	found.checkIcons("", tool)
	defects.add(evidence.WrongMember, found.wrong)
	defects.add(evidence.NullMember, found.null)
	execution := tool.Object("execution")
	if support, _ := execution.Text("taskSupport"); execution["taskSupport"] != nil && !slices.Contains([]string{"forbidden", "optional", "required"}, support) {
		defects.add(evidence.BadExecution, `execution.taskSupport must be "forbidden", "optional" or "required"`)
	}
	if input := tool.Object("inputSchema"); input == nil {
		defects.add(evidence.WrongMember, "inputSchema is missing or is not an object")
	} else {
		defects.checkInput(input)
	}
	defects.checkOutput(tool)
	if modern {
		defects.add(evidence.HeaderMark, markFault(tool.Object("inputSchema")))
		defects = slices.DeleteFunc(defects, func(d evidence.Defect) bool {
			return d.Kind == evidence.BooleanProperty || d.Kind == evidence.OutputRoot
		})
	}
	return defects
}

func (d *toolDefects) checkInput(schema wire.Object) {
	d.checkRoot("inputSchema", schema)
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if schema[keyword] != nil {
			d.add(evidence.RootCombinator, "inputSchema has "+keyword+" at its root")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Object("properties"))) {
		if name == "" || len(name) > 64 || strings.ContainsFunc(name, isOddInName) {
			d.add(evidence.PropertyKey, fmt.Sprintf("the name of its property %q is not 1 to 64 letters, digits, _, . and -", clip.Words(name, 200)))
		}
	}
}

func (d *toolDefects) checkOutput(tool wire.Object) {
	isNull, isWrong := optional("", tool, member{"outputSchema", jsonObject})
	d.add(evidence.NullOutput, isNull)
	d.add(evidence.WrongOutput, isWrong)
	schema := tool.Object("outputSchema")
	if schema == nil {
		return
	}
	var inner toolDefects
	inner.checkRoot("outputSchema", schema)
	for _, defect := range inner {
		switch defect.Kind {
		case evidence.InnerKeyword, evidence.InnerValue:
			d.add(evidence.OutputInvalid, defect.Fault)
		case evidence.TupleItems, evidence.UntypedItems:
		default:
			d.add(evidence.OutputRoot, defect.Fault)
		}
	}
	if dialect, _ := schema.Text("$schema"); strings.Contains(dialect, "draft-07") {
		d.add(evidence.OutputDraft07, "outputSchema declares JSON Schema draft-07")
	}
}

// checkRoot checks what the protocol's own schema demands, and then what lies below.
func (d *toolDefects) checkRoot(path string, schema wire.Object) {
	if kind, _ := schema.Text("type"); kind != "object" {
		d.add(evidence.RootType, path+`.type must be "object"`)
	}
	isNull, isWrong := optional(path+".", schema, member{"properties", jsonObject}, member{"required", jsonList})
	d.add(evidence.NullMember, isNull)
	if isNull == "" && typeOf(schema["required"]) != jsonAbsent && schema.Texts("required") == nil {
		d.add(evidence.RootKeyword, path+".required must be a list of names")
	}
	d.add(evidence.RootKeyword, isWrong)
	properties := schema.Object("properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		at := path + ".properties." + clip.Words(name, 200)
		switch typeOf(properties[name]) {
		case jsonObject, jsonList:
			d.checkSchema(at, properties[name], 1)
		case jsonBoolean:
			d.add(evidence.BooleanProperty, at+" must be an object")
		default:
			d.add(evidence.ScalarProperty, at+" must be an object")
		}
	}
	d.checkBranches(path, schema, 0)
}

// checkSchema looks for the breaches of JSON Schema that hand-written and converted schemas have.
func (d *toolDefects) checkSchema(path string, raw json.RawMessage, depth int) {
	if typeOf(raw) == jsonBoolean || depth > maxSchemaDepth {
		return
	}
	schema := wire.AsObject(raw)
	if schema == nil {
		d.add(evidence.InnerKeyword, path+" must be an object")
		return
	}
	isNull, isWrong := optional(path+".", schema, member{"properties", jsonObject}, member{"required", jsonList}, member{"enum", jsonList}, member{"description", jsonText})
	d.add(evidence.InnerKeyword, isWrong)
	d.add(evidence.InnerValue, isNull)
	_, isWrong = optional(path+".", schema, member{"minimum", jsonNumber}, member{"maximum", jsonNumber}, member{"exclusiveMinimum", jsonNumber},
		member{"exclusiveMaximum", jsonNumber}, member{"minLength", jsonNumber}, member{"maxLength", jsonNumber}, member{"pattern", jsonText})
	d.add(evidence.InnerValue, isWrong)
	kinds := schema.Texts("type")
	if kind, ok := schema.Text("type"); ok {
		kinds = []string{kind}
	}
	if slices.Contains(kinds, "array") && schema["items"] == nil {
		d.add(evidence.UntypedItems, path+" is an array with no items")
	}
	for _, kind := range kinds {
		if !slices.Contains([]string{"string", "number", "integer", "boolean", "array", "object", "null"}, kind) && !redact.HasMask(kind) {
			d.add(evidence.InnerValue, fmt.Sprintf("%s.type is %q, which JSON Schema does not have", path, clip.Words(kind, 200)))
		}
	}
	properties := schema.Object("properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		d.checkSchema(path+".properties."+clip.Words(name, 200), properties[name], depth+1)
	}
	d.checkBranches(path, schema, depth)
}

// checkBranches checks the schemas that one holds besides its properties.
func (d *toolDefects) checkBranches(path string, schema wire.Object, depth int) {
	switch typeOf(schema["items"]) {
	case jsonList:
		d.add(evidence.TupleItems, path+".items is a list, but must be one schema")
	case jsonObject:
		d.checkSchema(path+".items", schema["items"], depth+1)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		for i, branch := range schema.List(keyword) {
			d.checkSchema(fmt.Sprintf("%s.%s[%d]", path, keyword, i), branch, depth+1)
		}
	}
}
