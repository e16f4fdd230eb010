package causes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

func runningCopy(in *inquiry) *Finding {
	if in.Trace.End != evidence.EndExited && in.Trace.Error == nil && !in.Trace.Silent() || in.answeredSomehow() && in.Trace.Error == nil {
		return nil
	}
	for _, running := range in.Facts.Copies {
		held, certainty := in.conflictWith(running)
		if certainty == "" {
			continue
		}
		owner, quit := "", fmt.Sprintf("quit the client that uses it, or end pid %d if none does", running.PID)
		if client := clients.Named(running.Role); client != nil {
			owner, quit = ", started by "+client.Title, "quit "+client.Title
		}
		message := fmt.Sprintf("a copy of this server is already running (pid %d, %s%s)", running.PID, running.Name, owner)
		if held != "" {
			message += " and holds " + held
		}
		return in.withReply(in.withOutput(alreadyRunning.finding(certainty, "%s, so it could not be checked", message))).unchecked().
			help("if it works in your client, nothing is wrong; to check it, %s, and run mcp-doctor again", quit)
	}
	return nil
}

// conflictWith says what the launch wanted of a running copy's. The certainty is empty if the copy explains nothing.
func (in *inquiry) conflictWith(running evidence.Copy) (held string, certainty Certainty) {
	said := in.said.LastWords()
	saysTaken, ruledOut := in.said.SpeaksOfTaken()
	if ruledOut {
		return "", ""
	}
	words := strings.FieldsFunc(said, func(r rune) bool { return strings.ContainsRune(" \n\t'\"`()[]{},:;=/\\", r) })
	names := func(word string) bool { return slices.Contains(words, word) || slices.Contains(words, word+".") }
	if in.ownFault() && !saysTaken {
		return "", ""
	}
	for _, port := range running.Ports {
		if names(strconv.Itoa(port)) || in.Facts.Port != nil && in.Facts.Port.Number == port {
			return fmt.Sprint("port ", port), observed
		}
	}
	for _, file := range slices.Concat(running.Locks, running.Files) {
		if names(base(file)) && (saysTaken || slices.Contains(running.Locks, file)) {
			return file, observed
		}
	}
	if holder := in.Facts.Port; holder != nil && holder.Holder != nil && !holder.SameServer {
		return "", ""
	}
	held = cmp.Or(running.Locks...)
	if held == "" && len(running.Ports) > 0 && !in.Trace.Silent() {
		held = fmt.Sprint("port ", running.Ports[0])
	}
	switch {
	case names(strconv.Itoa(running.PID)) || saysTaken && held != "":
		return held, observed
	// A tool fails for many reasons, so there the error itself has to point at the copy.
	case saysTaken || held != "" && !in.namesAnother(held) && in.Trace.Stage != evidence.StageCall && (in.Trace.Activity == nil || !in.Trace.Activity.AwaitsInput):
		return held, suspected
	}
	return "", ""
}

// namesAnother reports whether the entry names a file of the same sort as a copy's, but not that one. The copy is then another entry's.
func (in *inquiry) namesAnother(held string) bool {
	values := slices.Concat(in.Server.Env, in.Server.Argv)
	ending := func(text string) func(string) bool {
		return func(value string) bool { return strings.HasSuffix(value, text) }
	}
	return path.Ext(held) != "" && slices.ContainsFunc(values, ending(path.Ext(held))) && !slices.ContainsFunc(values, ending(base(held)))
}

// ownFault reports whether the error is one that no running copy can cause.
func (in *inquiry) ownFault() bool {
	return in.said.OfLoading() || in.said.OfNetwork() || in.said.Is(complaint.Defect, complaint.Rejected, complaint.NoSignIn, complaint.NoFile, complaint.NoProgram,
		complaint.NoVariable, complaint.NoSetting, complaint.BadSetting, complaint.NoArgument, complaint.BadArgument, complaint.Usage)
}

// concernsData reports whether the failure may lie in what the server has stored. If so, a change that merely
// gives it other data would work, and prove nothing.
func (in *inquiry) concernsData() bool {
	return len(in.Facts.Copies) > 0 || in.said.Is(complaint.Locked, complaint.Unparsable) || in.said.EndsWith(complaint.Taken, complaint.SpoiltData)
}
