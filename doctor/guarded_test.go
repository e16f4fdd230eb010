package doctor

import (
	"testing"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

func TestAPanicBecomesOneServersFinding(t *testing.T) {
	s := &subject{config: &clients.Config{}}
	s.guarded(func() { panic("out of range") })
	// Evidence that contradicts itself makes a detector panic.
	contradictory := &evidence.Case{OS: "windows", Launch: evidence.Launch{Transport: evidence.Stdio}, Facts: evidence.Facts{Command: &evidence.Resolution{}}}
	for _, c := range []*evidence.Case{s.last, contradictory} {
		if d := causes.Classify(c); !causes.Hindered(d.Findings) || d.Status != causes.Warned {
			t.Errorf("%+v", d)
		}
	}
}
