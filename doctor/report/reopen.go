package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
)

var (
	errNotReport = errors.New("this is not a report, --json output or recording of mcp-doctor")
	errCutOff    = errors.New("the report is cut off before the end of its evidence; ask for the whole file, attached rather than pasted")
)

// These bound the work that a file can ask for. Real runs stay far below them.
const (
	maxCandidates  = 16
	maxCutNotes    = 40
	maxDepth       = 16
	maxExperiments = 256
)

// IsReport reports whether a file starts as --report writes it.
func IsReport(start []byte) bool { return strings.HasPrefix(readable(start), heading) }

// Reopen reads a report or --json output, wherever it stands in data, and judges its evidence again.
// The notes say where the verdict is not simply that of the file. They hold the file's text.
func Reopen(data []byte) (result Result, notes []string, err error) {
	saved, notes, err := findEvidence(data)
	if err != nil {
		return result, nil, err
	}
	if _, err := json.Marshal(saved); err != nil { // some times can be read but not written
		return result, nil, fmt.Errorf("the report's evidence is damaged: %w", err)
	}
	tame(&saved)
	result = Judge(evidence.Record{Doctor: saved.Doctor, Host: saved.Host, Configs: saved.Configs})
	result.Reopened, result.Cut = true, saved.Cut
	for _, each := range saved.Servers {
		s, note, err := each.reopen()
		if err != nil {
			return Result{}, nil, fmt.Errorf("the evidence of the server %q is damaged: %w", clip.Runes(each.Name, 60), err)
		}
		if note != "" {
			notes = append(notes, inert(clip.Runes(s.Name, 60)+": "+clip.Runes(note, 2*maxShown)))
		}
		result.Servers = append(result.Servers, s)
		// The screen lists servers under their files.
		if !slices.ContainsFunc(result.Configs, func(c config) bool { return c.Path == s.Case.Config && c.Client == s.Client }) {
			result.Configs = append(result.Configs, config{evidence.Config{Path: s.Case.Config, Client: s.Client, ClientTitle: s.Client}, []causes.Finding{}})
		}
	}
	if n := len(saved.Recordings); n == len(saved.Servers) && n > 0 && (n <= 2 || saved.Comparison == nil) { // each belongs to the server in its place
		result.Recordings, result.Comparison = saved.Recordings, saved.Comparison
	}
	return result, notes, nil
}

const opening lazy.Pattern = `\{\s*"version"\s*:[^,{}]{1,40},\s*"doctor"\s*:`

// HoldsEvidence reports whether --json output begins within the start of a file.
func HoldsEvidence(start []byte) bool { return opening.Matches(readable(start)) }

// findEvidence takes the last whole piece of evidence, which in a thread is the newest.
func findEvidence(data []byte) (saved savedResult, notes []string, err error) {
	text := unquoted(readable(data))
	var starts []int
	for _, match := range opening.Regexp().FindAllStringIndex(text, -1) {
		starts = append(starts, match[0])
	}
	if len(starts) == 0 {
		var members map[string]json.RawMessage
		switch bare := strings.TrimSpace(text); {
		case json.Unmarshal([]byte(bare), &members) == nil && members["version"] != nil && (members["doctor"] != nil || members["configs"] != nil):
			starts = []int{0} // a tool has sorted the members
		case strings.Contains(text, reportTitle+"\n") || strings.HasPrefix(strings.Join(strings.Fields(clip.Runes(bare, 40)), ""), `{"version":1,"d`):
			return saved, nil, errCutOff
		case strings.Contains(text, "Please read this report before you post it"):
			return saved, nil, errors.New("the report lacks its evidence; copy it from the issue's source (Edit), since a page leaves collapsed sections out")
		default:
			return saved, nil, errNotReport
		}
	}
	var lastErr error
	for _, start := range slices.Backward(starts[max(len(starts)-maxCandidates, 0):]) {
		if saved, err = decode(text, start); err == nil {
			if len(starts) > 1 {
				notes = append(notes, fmt.Sprintf("the file holds %d reports; this is the last one that can be read", len(starts)))
			}
			return saved, notes, nil
		} else if lastErr == nil {
			lastErr = err
		}
	}
	return saved, nil, lastErr
}

// unquoted removes what quoting in a reply or copying from a page puts at the ends of lines. No line of JSON
// starts or ends with it.
func unquoted(text string) string {
	var plain strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimLeftFunc(line, func(c rune) bool { return c == '>' || unicode.IsSpace(c) })
		plain.WriteString(strings.TrimRightFunc(line, unicode.IsSpace) + "\n")
	}
	return plain.String()
}

func decode(text string, start int) (saved savedResult, err error) {
	var raw json.RawMessage
	var head struct{ Version int }
	// The version is read first, since a newer file may also be cut off or differ in any other way.
	if first, _, ok := strings.Cut(text[start:], ","); ok {
		_ = json.Unmarshal([]byte(first+"}"), &head)
	}
	if head.Version <= formatVersion {
		if err = json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw); err == nil {
			err = json.Unmarshal(raw, &head)
		}
	}
	if head.Version > formatVersion {
		return saved, fmt.Errorf("the report is in format version %d, which is newer than this mcp-doctor reads (%d); update mcp-doctor", head.Version, formatVersion)
	}
	if err == nil {
		err = json.Unmarshal(raw, &saved)
	}
	lineOf := func(offset int64) int { return strings.Count(text[:min(start+int(offset), len(text))], "\n") + 1 }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if end := min(start+int(syntax.Offset), len(text)); strings.TrimSpace(text[end:]) == "" {
			return saved, errCutOff
		}
		return saved, fmt.Errorf("the report's evidence is cut off or damaged at line %d (%w); ask for the file itself", lineOf(syntax.Offset-1), err)
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return saved, fmt.Errorf("the report's evidence is damaged at line %d: %s cannot be a JSON %s", lineOf(mistyped.Offset), mistyped.Field, clip.Runes(mistyped.Value, 40))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return saved, errCutOff
	case err == nil && saved.Version < 1:
		return saved, errors.New("the report's evidence is damaged: it has no format version")
	case err == nil && saved.Servers == nil && !bytes.Contains(raw, []byte(`"servers"`)):
		return saved, errors.New("the report's evidence is damaged: it has no list of servers")
	}
	return saved, err
}

// tame deals with the fields that a run fills from our own words, and that the redactor therefore passes over.
// In a file they can hold anything.
func tame(saved *savedResult) {
	var shapes *redact.Redactor
	ours := func(text string) string { return clip.Runes(inert(shapes.Text(text)), maxShown) }
	eachValue(saved, func(v reflect.Value, field reflect.StructField) {
		named := v.Type() != reflect.TypeFor[string]()
		if v.Kind() == reflect.String && (named || field.Tag.Get("redact") == "-" || slices.Contains([]string{"Doctor", "Client", "Code"}, field.Name)) {
			v.SetString(ours(v.String()))
		}
	})
	for _, recording := range saved.Recordings {
		maps.DeleteFunc(recording.Profile.Flags, func(flag transcript.Flag, _ int) bool { return ours(string(flag)) != string(flag) })
		for i, alert := range recording.Flags {
			if !json.Valid([]byte(alert.ID)) {
				recording.Flags[i].ID = ""
			}
		}
	}
	saved.Cut = saved.Cut[:min(len(saved.Cut), maxCutNotes)]
	for i, note := range saved.Cut {
		saved.Cut[i] = ours(note)
	}
}

func (saved savedServer) reopen() (s server, note string, err error) {
	s = server{Name: saved.Name, Client: saved.Client, Status: saved.Status, Stage: saved.Stage, Tools: saved.Tools,
		Findings: []causes.Finding{}, Carried: saved.Carried, Case: saved.Case}
	for _, f := range saved.Findings {
		s.Findings = append(s.Findings, causes.Finding{Code: f.Code, Severity: f.Severity, Certainty: f.Certainty, Message: f.Message,
			Evidence: append([]causes.Evidence{}, f.Evidence...), Help: f.Help, Owner: f.Owner, Fix: f.Fix})
	}
	if saved.Brief || saved.Carried {
		if !slices.Contains([]causes.Status{causes.OK, causes.Warned, causes.Failed, causes.Skipped}, s.Status) {
			return s, "", fmt.Errorf("%q is not a status", s.Status)
		} else if s.Status == causes.Failed && !slices.ContainsFunc(s.Findings, isError) {
			return s, "", errors.New("it fails without a finding")
		}
	}
	if saved.Brief {
		if s.Case == nil {
			s.Case = &evidence.Case{Config: saved.Config}
		}
		return s.brief(), "", nil
	}
	if err := validate(s.Case, 0); err != nil {
		return s, "", err
	}
	eachCase(s.Case, upgrade)
	s.Name, s.Client, s.Tools, s.Reason = s.Case.Server.Name, s.Case.Server.Rules.Client, s.Case.Trace.Tools.Count, s.Case.Server.Skip
	if s.Carried {
		return s, "masking or a cut hid something that the verdict rests on, so the verdict is the file's own and was not worked out again", nil
	}
	d, ok := causes.Judges(s.Case)
	if !ok {
		return s, "", errors.New("its parts contradict each other")
	}
	if s.Status != d.Status || !slices.EqualFunc(s.Findings, d.Findings, sameCause) {
		note = fmt.Sprintf("the file says %s, but this version of mcp-doctor finds %s in its evidence", outline(s.Status, s.Findings), outline(d.Status, d.Findings))
	}
	s.Status, s.Stage, s.Findings = d.Status, d.Stage, d.Findings
	return s, note, nil
}

func outline(status causes.Status, findings []causes.Finding) string {
	parts := []string{string(status)}
	for _, f := range findings {
		parts = append(parts, fmt.Sprintf("%s (%s)", f.Code, f.Certainty))
	}
	return `"` + strings.Join(parts, " ") + `"`
}

// validate asks for what every real run records.
func validate(c *evidence.Case, depth int) error {
	switch {
	case c == nil:
		return errors.New("it has no case")
	case depth > maxDepth || len(c.Experiments) > maxExperiments:
		return errors.New("it has more experiments than a run can make")
	case c.Server.Skip != "":
	case c.Trace.Stage != evidence.StageConfig && !c.Trace.Stage.After(evidence.StageConfig):
		return fmt.Errorf("%q is not a stage", c.Trace.Stage)
	case c.Trace.Stage != evidence.StageConfig && c.Launch.Transport == evidence.Stdio && len(c.Launch.Argv) == 0:
		return errors.New("it was started, but has no command")
	}
	for _, e := range c.Experiments {
		if e.Next == nil {
			continue
		}
		if err := validate(e.Next, depth+1); err != nil {
			return err
		}
	}
	return nil
}
