package report

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/evidence"
)

// savedResult is the evidence in a report: the --json document without what can be worked out again.
// Every format version opens with these two members, which is how a reader finds it in other text.
type savedResult struct {
	Version int               `json:"version"`
	Doctor  string            `json:"doctor"`
	Host    evidence.Host     `json:"host"`
	Cut     []string          `json:"cut,omitempty"`
	Configs []evidence.Config `json:"configs"`
	Servers []savedServer     `json:"servers"`

	Recordings []Recording `json:"recordings,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`
}

type savedServer struct {
	Name     string         `json:"name"`
	Client   string         `json:"client"`
	Status   causes.Status  `json:"status"`
	Stage    evidence.Stage `json:"stage"`
	Tools    int            `json:"tools,omitempty"`
	Findings []savedFinding `json:"findings,omitempty"`
	Carried  bool           `json:"carried,omitempty"`
	// A brief server has the path of its config in place of a case.
	Brief  bool           `json:"brief,omitempty"`
	Config string         `json:"config,omitempty"`
	Case   *evidence.Case `json:"case,omitempty"`
}

// savedFinding has its words only if it is carried.
type savedFinding struct {
	Code      causes.Code       `json:"code"`
	Severity  causes.Severity   `json:"severity"`
	Certainty causes.Certainty  `json:"certainty"`
	Message   string            `json:"message,omitempty"`
	Evidence  []causes.Evidence `json:"evidence,omitempty"`
	Help      string            `json:"help,omitempty"`
	Owner     causes.Owner      `json:"owner,omitempty"`
	Fix       string            `json:"fix,omitempty"`
}

func (r Result) saved() savedResult {
	saved := savedResult{Version: formatVersion, Doctor: r.Doctor, Host: r.Host, Cut: r.Cut, Configs: []evidence.Config{}, Servers: []savedServer{},
		Recordings: r.Recordings, Comparison: r.Comparison}
	for _, file := range r.Configs {
		saved.Configs = append(saved.Configs, file.Config)
	}
	for _, s := range r.Servers {
		each := savedServer{Name: s.Name, Client: s.Client, Status: s.Status, Stage: s.Stage, Tools: s.Tools, Carried: s.Carried, Brief: s.Brief, Case: s.Case}
		if s.Brief {
			each.Config, each.Case = s.Case.Config, nil
		}
		for _, f := range s.Findings {
			finding := savedFinding{Code: f.Code, Severity: f.Severity, Certainty: f.Certainty}
			if s.Carried {
				finding = savedFinding{f.Code, f.Severity, f.Certainty, f.Message, f.Evidence, f.Help, f.Owner, f.Fix}
			}
			each.Findings = append(each.Findings, finding)
		}
		saved.Servers = append(saved.Servers, each)
	}
	return saved
}

const jsonWidth = 120

// evidenceJSON fills each line with values, which takes half the room of indented JSON.
func (r Result) evidenceJSON() string {
	var values, text bytes.Buffer
	encoder := json.NewEncoder(&values)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(r.saved()) // plain data
	used := 0
	for line := range strings.Lines(values.String()) {
		value := strings.TrimSpace(line)
		if used > 0 && used+len(value) > jsonWidth {
			text.WriteByte('\n')
			used = 0
		}
		text.WriteString(value)
		used += len(value)
	}
	// No line can close the block, but people and tools that look for its end go by less.
	return strings.NewReplacer("```", `\u0060\u0060\u0060`, "</", `<\/`).Replace(string(escapeControls(text.Bytes())))
}

// asSaved is a deep copy that holds just what a reader of the file will get.
func asSaved[T any](v T) (saved T) {
	data, _ := json.Marshal(v) // evidence is plain data
	_ = json.Unmarshal(data, &saved)
	return saved
}

// eachCase visits a case and those behind its experiments.
func eachCase(c *evidence.Case, visit func(*evidence.Case)) {
	visit(c)
	for _, e := range c.Experiments {
		if e.Next != nil {
			eachCase(e.Next, visit)
		}
	}
}

// eachValue visits every text and list below a pointer, lists before their items. Going by reflection means
// that a field added to the evidence is bounded and made inert without anybody remembering to.
func eachValue(root any, visit func(v reflect.Value, field reflect.StructField)) {
	var descend func(v reflect.Value, field reflect.StructField)
	descend = func(v reflect.Value, field reflect.StructField) {
		switch v = reflect.Indirect(v); v.Kind() {
		case reflect.String:
			visit(v, field)
		case reflect.Struct:
			for field, member := range v.Fields() {
				if field.IsExported() {
					descend(member, field)
				}
			}
		case reflect.Slice:
			visit(v, field)
			for i := range v.Len() {
				descend(v.Index(i), field)
			}
		}
	}
	descend(reflect.ValueOf(root), reflect.StructField{})
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
