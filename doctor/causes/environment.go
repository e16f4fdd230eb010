package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

// narrow finds the fewest items that a trial needs, by halving. It is nil unless all of them together help.
// Items are known by their index, so an experiment's ID holds nothing of the user's.
func (in *inquiry) narrow(kind string, total int, trial func(indexes []int) fixes.Fix) []int {
	helps := func(needed []int, prefix int) bool {
		indexes := slices.Clone(needed)
		for i := range prefix {
			indexes = append(indexes, i)
		}
		fix := trial(indexes)
		fix.ID = fmt.Sprint(kind, needed, prefix)
		return in.try(Trial{Fix: guess(fix)}).Verdict.Helped()
	}
	if total == 0 || !helps(nil, total) {
		return nil
	}
	// The shortest prefix that helps ends in an item that is needed. Then the search repeats before that item.
	var needed []int
	for high := total; ; high-- {
		for low := 1; low < high; {
			if middle := (low + high) / 2; helps(needed, middle) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		if needed = append(needed, high-1); high == 1 || helps(needed, 0) || in.wanted != nil {
			return needed
		}
	}
}

func pick[T any](items []T, indexes []int) []T {
	var picked []T
	for _, i := range indexes {
		picked = append(picked, items[i])
	}
	return picked
}

// terminalPath is for a server that runs other programs, which only the terminal can find.
func terminalPath(in *inquiry) *Finding {
	if !in.mayDependOnSurroundings() || in.knowsWhy() {
		return nil
	}
	indexes := in.narrow("path", len(in.Facts.TerminalPath), func(indexes []int) fixes.Fix {
		folders := pick(in.Facts.TerminalPath, indexes)
		return fixes.Fix{Title: "add " + some(folders, 2) + " to PATH", Reach: fixes.OtherRuntime, Vary: fixes.Variation{MorePath: folders}}
	})
	if indexes == nil {
		return nil
	}
	folders, program := pick(in.Facts.TerminalPath, indexes), "a program"
	if in.said.Is(complaint.NoProgram) {
		program = cmp.Or(in.said.Subject, program)
	}
	f := in.withStderr(commandNotOnClientPath.finding(suspected, "the server runs %s from %s, which is not on the PATH that %s gives it", program, strings.Join(folders, " and "), in.caller()))
	if !in.prove(f, guess(fixes.ExtendPath(in.Case, "needed-path", nil, folders))).Helped() {
		return nil
	}
	return in.restsOn(evidence.RulePath, f)
}

func (in *inquiry) placeholder(certainty Certainty) *Finding {
	list := some(in.Facts.Placeholders, 4)
	return envMissing.finding(certainty, "%s still holds an example value", list).help("put your own value in %s", list).about(in.Facts.Placeholders...)
}

func leftPlaceholder(in *inquiry) *Finding {
	if len(in.Facts.Placeholders) == 0 || in.said.OfLoading() || !in.mayDependOnSurroundings() || in.Trace.Call != nil && in.Trace.Call.Method != "" {
		return nil
	}
	if f := missingPath(in); f != nil {
		return f.help("that path is an example; write your own in its place")
	}
	return in.withReply(in.withStderr(in.placeholder(suspected)))
}

func workingPlaceholder(in *inquiry) *Finding {
	if len(in.Facts.Placeholders) == 0 {
		return nil
	}
	return in.placeholder(observed).as(Warning).with("note", "the server starts, but its tools are likely to fail")
}
