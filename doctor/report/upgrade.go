package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/mistakes"
)

// upgrade gives the case of an earlier release's report the shape that detectors know. It leaves a current one as it is.
func upgrade(c *evidence.Case) {
	tools := &c.Trace.Tools
	if tools.Loop != "" && c.Trace.Stage == evidence.StageToolsList { // an endless list used to end a launch
		c.Trace.Stage, c.Trace.End = evidence.StageReady, evidence.EndReady
	}
	if tools.Defects == nil {
		for _, bad := range tools.BadSchemas {
			tools.Defects = append(tools.Defects, evidence.Defect{Kind: evidence.RootType, Fault: bad.Fault, Tools: []string{bad.Tool}})
		}
	}
	if checked := c.Facts.Checked; checked != nil && checked.Reads != nil && c.Trace.Observed == nil {
		c.Trace.Observed = &evidence.Observed{Unset: checked.Reads}
	}
	for i, problem := range c.Server.Problems {
		c.Server.Problems[i].InHeaders = problem.InHeaders || problem.Code == evidence.VariableUnresolved && strings.Contains(problem.Message, "headers")
	}
	for i := range c.Experiments {
		upgradeExperiment(c, &c.Experiments[i])
	}
}

// upgradeExperiment takes from its sentences what has since become a field.
func upgradeExperiment(c *evidence.Case, e *evidence.Experiment) {
	symptom := e.Trial.Symptom
	e.Reason = cmp.Or(e.Reason, map[string]evidence.Reason{
		"not tried: the call would be repeated": evidence.RepeatsCall, "not tried: the time was used up": evidence.OutOfTime}[symptom])
	if e.Passed == nil && strings.Contains(e.ID, "variables") {
		words := strings.Fields(strings.ReplaceAll(e.Title, ",", ""))
		e.Passed = slices.DeleteFunc(words, func(word string) bool {
			return !slices.ContainsFunc(c.Facts.Withheld, func(v evidence.Withheld) bool { return v.Name == word })
		})
		e.Trial.Asks = complaint.Read(symptom).Variables
	}
	if http := c.Trace.HTTP; http != nil && e.Trial.Status == 0 && strings.Contains(symptom, strconv.Itoa(http.Status)+" ") {
		e.Trial.Status = http.Status
	}
	kind, number, _ := strings.Cut(e.ID, ":")
	folder, _ := strconv.Atoi(number)
	switch {
	case kind == "folder" && !slices.ContainsFunc(c.Facts.Leads, func(lead evidence.Lead) bool { return lead.Folder == folder }):
		c.Facts.Leads = append(c.Facts.Leads, evidence.Lead{Folder: folder})
	case kind == "split-argument":
		at := slices.IndexFunc(mistakes.Corrections(c.Server, c.OS, ""), func(m mistakes.Correction) bool { return m.Rule == mistakes.Joined })
		e.ID = fmt.Sprint("retype:", mistakes.Joined, ":", at)
	}
}
