package e2e

import (
	"strings"
	"testing"
)

func TestATrialBeyondTheEntryIsOfferedOnATerminal(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := beyondTheEntry["another file"].build(l)
	for _, answer := range []string{"n", "y"} {
		var questions []string
		screen := l.converse(func(question string) string {
			questions = append(questions, question)
			return answer
		}, config, "--fix", "--yes")
		if len(questions) != 1 {
			t.Fatalf("%d questions:\n%s", len(questions), screen)
		}
		l.holds(questions[0], "- command:", "stock-mar.db", "+ command:", "stock-may.db")
		if agreed := answer == "y"; l.exists("~/ran") != agreed || strings.Contains(l.read(config), "stock-may.db") != agreed {
			t.Errorf("after %q:\n%s", answer, screen)
		}
	}
}
