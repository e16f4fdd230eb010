package doctor

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"mcp-doctor/internal/clientlog"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/proxy"
)

// mended says why an incident is history, or is empty.
func mended(incident clientlog.Incident) string {
	if incident.Mended.IsZero() {
		return ""
	}
	return "it worked on " + evidence.Moment(incident.Mended.Local())
}

// addIncident adds a failure, or a note if there is a reason why it is history.
func addIncident(log *evidence.ClientLog, incident clientlog.Incident, history string, rewritten bool) {
	if history == "" {
		failure := loggedFailure(incident)
		failure.Rewritten = rewritten
		log.Failures = append(log.Failures, failure)
		return
	}
	log.Notes = append(log.Notes, fmt.Sprintf("%s on %s, but %s", incident, evidence.Moment(incident.At.Local()), history))
}

func loggedFailure(incident clientlog.Incident) evidence.LoggedFailure {
	run := incident.Run
	logged := evidence.LoggedFailure{File: run.File, At: incident.At.Local(), Dir: run.Dir, Words: incident.Words(),
		Ready: run.Stage == evidence.StageReady, Times: incident.Times, Successes: incident.Successes}
	if len(run.Argv) > 0 {
		logged.Program = run.Argv[0]
	}
	if incident.Dropped != nil {
		logged.Dropped, logged.Tool = true, incident.Dropped.Tool
		return logged
	}
	if call := incident.Call; call != nil {
		logged.Call, logged.Tool, logged.Replayable = true, call.Tool, call.Arguments != nil
	}
	failure := incident.Failure()
	logged.FromTool, logged.Unfinished = failure.Kind == clientlog.ToolError, failure.Unfinished
	if failure.Kind == clientlog.Noisy {
		logged.Trace = &evidence.Trace{Stage: run.Stage, End: evidence.EndGarbled, Stdout: evidence.Stdout{Noise: incident.Noise()}}
	} else if failure.Kind != clientlog.Unknown {
		logged.Trace = traceOf(incident)
	}
	return logged
}

func traceOf(incident clientlog.Incident) *evidence.Trace {
	summary := transcript.New(transcript.Settings{}, func(transcript.Alert) {})
	for _, event := range incident.Events() {
		summary.Take(&event)
	}
	trace := summary.Conclude(false)
	if len(trace.Calls) > 0 {
		call := trace.Calls[0]
		// Stray text during a call that then timed out has most likely destroyed the reply.
		if noise := trace.Stdout.Noise; call.End == evidence.EndGaveUp && len(noise) > 0 {
			call.End, call.Stdout.Fused = evidence.EndGarbled, noise[len(noise)-1]
		}
		trace = atOnly(trace, call)
	}
	// The log has none of these, so they would only describe the events that stand in for its words.
	trace.Timeline, trace.Timings, trace.Offered = nil, nil, ""
	if trace.Hello != nil {
		trace.Hello.Protocol = ""
	}
	return &trace
}

// atOnly gives a trace of one failed call, without the rest of its conversation.
func atOnly(trace evidence.Trace, call evidence.Call) evidence.Trace {
	alone := evidence.Trace{Hello: trace.Hello, Exit: trace.Exit, Observed: trace.Observed}
	return alone.AtCall(call)
}

// Of a long recording a plain check reads the start, which has the handshake, and the end.
const recordingHead, recordingTail = 1 << 20, 7 << 20

// addRecorded adds what failed in a recording of the proxy. Of two failures of one tool, the later stands.
func (reading *logReading) addRecorded(peeked *recording.Recording, incidents []clientlog.Incident) {
	log := reading.facts
	r, whole, err := readRecording(peeked.Path)
	if err != nil {
		log.Unread = append(log.Unread, fmt.Sprintf("%s: %v", peeked.Path, err))
		return
	}
	if !whole {
		log.Unread = append(log.Unread, "the middle of "+peeked.Path+", which is long; mcp-doctor analyze reads all of it")
	}
	if r.Trace.Unrecorded > 0 {
		log.Failures = append(log.Failures, evidence.LoggedFailure{File: peeked.Path, At: modified(peeked.Path), Call: true, Times: r.Trace.Unrecorded,
			Words: "requests failed after the recording had reached its limit"})
	}
	if r.Trace.Hello == nil && (r.Trace.End == evidence.EndExited || r.Trace.End == evidence.EndNotStarted) {
		log.Notes = append(log.Notes, fmt.Sprintf("the server failed to start on %s, as recorded in %s", evidence.Moment(r.Time.Local()), peeked.Path))
	}
	// A client notes a failure a moment after the proxy, whose account has more in it.
	const sameMoment = 5 * time.Second
	hide := clientlog.Hider(r.Failed)
	for _, call := range r.Trace.Calls {
		at := r.Time.Add((call.At + call.Took).Duration())
		outdated := slices.ContainsFunc(incidents, func(i clientlog.Incident) bool {
			return i.Call != nil && i.Call.Tool == call.Tool && (i.Mended.After(at) || i.At.After(at.Add(sameMoment)))
		})
		if call.End == evidence.EndReady || call.Method != "" || call.Recovered() || outdated {
			continue
		}
		log.Failures = slices.DeleteFunc(log.Failures, func(other evidence.LoggedFailure) bool {
			return other.Call && (other.Tool == call.Tool || other.Tool == "" && other.At.Sub(at).Abs() < sameMoment)
		})
		logged := evidence.LoggedFailure{File: peeked.Path, At: at.Local(), Trace: new(atOnly(r.Trace, withoutArguments(call, hide))), Call: true, Tool: call.Tool,
			Times: max(cmp.Or(call.Streak, call.Failures), 1), Successes: r.Trace.CallsWorked}
		for _, again := range r.Failed {
			if again.Tool == call.Tool && again.Unsendable == "" {
				logged.Replayable = true
				reading.noteFailedCall(again, at)
			}
		}
		log.Failures = append(log.Failures, logged)
	}
	slices.SortStableFunc(log.Failures, func(a, b evidence.LoggedFailure) int { return b.At.Compare(a.At) })
	log.Failures = log.Failures[:min(len(log.Failures), maxLoggedFailures)]
}

func withoutArguments(call evidence.Call, hide func(string) string) evidence.Call {
	if call.Error != nil {
		call.Error = &evidence.RPCError{Code: call.Error.Code, Message: hide(call.Error.Message)}
	}
	call.Stderr = slices.Clone(call.Stderr)
	for i, line := range call.Stderr {
		call.Stderr[i] = hide(line)
	}
	return call
}

func readRecording(path string) (r *recording.Recording, whole bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, false, err
	}
	var content io.Reader = io.NewSectionReader(file, 0, size)
	if whole = size <= recordingHead+recordingTail; !whole {
		content = io.MultiReader(io.NewSectionReader(file, 0, recordingHead), strings.NewReader(recording.Gap), io.NewSectionReader(file, size-recordingTail, recordingTail))
	}
	r, err = recording.Read(content, RunsFor)
	return r, whole, err
}

// RunsFor says for how long the proxy of a recording has been running, or 0 if it is gone or its pid is another's.
func RunsFor(header recording.Header) time.Duration {
	if header.Machine != proxy.Machine() || header.PID <= 0 {
		return 0
	}
	running, err := process.NewProcess(int32(header.PID))
	if err != nil {
		return 0
	}
	created, err := running.CreateTime()
	states, _ := running.Status()
	name, _ := running.Name()
	isLater := time.UnixMilli(created).After(header.Time.Add(2 * time.Second))
	if err != nil || slices.Contains(states, process.Zombie) || !strings.HasPrefix(name, "mcp-doctor") || isLater {
		return 0
	}
	return max(time.Since(header.Time), 1)
}
