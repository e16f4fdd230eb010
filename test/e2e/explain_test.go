package e2e

import (
	"encoding/json"
	"testing"

	"mcp-doctor/doctor/causes"
)

func TestExplainGivesACodeAsJSON(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	var cause causes.Cause
	l.must(json.Unmarshal([]byte(l.expect(0, []string{"explain", "--json", "port-in-use"}).stdout), &cause))
	if cause.Code != "port-in-use" || cause.Remedy == "" {
		t.Errorf("got %+v", cause)
	}
	l.expect(0, []string{"explain", "Request timed out", "--json"}, `"code": "slow-start"`)
}
