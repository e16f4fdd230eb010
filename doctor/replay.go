package doctor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/platform"
)

// Replay is calls that failed once, with what is known of the server that got them.
type Replay struct {
	Calls  []evidence.ToolCall
	Server string
	// Recording is nil for the calls of a report or a client's log.
	Recording *recording.Recording
}

// Target is the one entry that calls go to.
type Target struct {
	Config *clients.Config
	clients.Entry
}

func targets(configs []*clients.Config, fits func(Target) bool) (found []Target) {
	for _, config := range configs {
		for _, entry := range config.Entries {
			if target := (Target{config, entry}); fits(target) {
				found = append(found, target)
			}
		}
	}
	return found
}

// onlyTarget refuses to make a call where it is not clear which server is meant.
func onlyTarget(candidates []Target) (Target, error) {
	usable := slices.DeleteFunc(slices.Clone(candidates), func(t Target) bool { return t.Server.Skip != "" })
	switch len(usable) {
	case 0:
		return Target{}, fmt.Errorf("%s cannot be called: %s", candidates[0].Server.Name, candidates[0].Server.Skip)
	case 1:
		return usable[0], nil
	}
	var names []string
	for _, t := range usable {
		names = append(names, fmt.Sprintf("%s (%s)", t.Server.Name, t.Server.Rules.Client))
	}
	return Target{}, errors.New("a call goes to one server; choose it with --server and --client from: " + strings.Join(names, ", "))
}

// TargetOf finds the server that the user has named, or else the one that was recorded.
func (r Replay) TargetOf(configs []*clients.Config, named string) (Target, error) {
	candidates := targets(configs, func(t Target) bool {
		switch {
		case named != "":
			return t.Server.Name == named
		case t.Config.Path == "": // a command or URL that the user typed
			return true
		}
		return t.Server.Name == r.Server && (!t.Config.Discovered || r.recorded(t))
	})
	if len(candidates) == 0 && named != "" {
		return Target{}, fmt.Errorf("there is no server called %q", named)
	} else if len(candidates) == 0 {
		return Target{}, fmt.Errorf("the calls were made on %q, and no entry here is known to be that server; name the one that should get them with --server NAME", r.Server)
	}
	return onlyTarget(candidates)
}

// recorded tells the recorded entry from its namesake in another client, which may hold other data.
func (r Replay) recorded(t Target) bool {
	switch {
	case r.Recording == nil:
		return false
	case r.Recording.Entry != nil:
		return platform.SameFile(r.Recording.Entry.Config, t.Config.Path) && slices.Equal(r.Recording.Entry.Key, t.Server.Key)
	}
	return sameCommand(r.Recording.Header, t.Entry)
}

// LastFailed finds the latest call that failed in a client, of any server or of the one with this name.
func (d *Doctor) LastFailed(configs []*clients.Config, name string) (replay Replay, target Target, err error) {
	var latest logReading
	for _, t := range targets(configs, func(t Target) bool { return name == "" || t.Server.Name == name }) {
		reading := d.newSubject(t.Config, t.Entry).logs
		if !reading.lastFailedAt.IsZero() && latest.noteFailedCall(reading.lastFailed, reading.lastFailedAt) {
			target = t
		}
	}
	if target.Config == nil {
		return replay, target, fmt.Errorf("your clients have logged no failed call of %s in the last 7 days; to make one yourself, use --call TOOL", cmp.Or(name, "any server"))
	}
	return Replay{Calls: []evidence.ToolCall{latest.lastFailed}, Server: target.Server.Name}, target, nil
}

// AgreeToReplay shows the calls and their target, and makes them those of the next check once the user has agreed.
func (d *Doctor) AgreeToReplay(replay Replay, target Target) error {
	secrets := d.options.Secrets.OnScreen()
	d.options.Tell("Calls that failed:")
	var sendable []evidence.ToolCall
	for _, call := range d.withoutLaterSuccesses(replay, target) {
		if call.Unsendable != "" {
			d.options.Tell(fmt.Sprintf("  %q is not sent, because %s; to make it yourself, use --call and --args", call.Tool, call.Unsendable))
			continue
		}
		secrets.LearnSource(string(call.Arguments))
		arguments, _ := json.Marshal(call.Arguments) // on one line, and whole: the user agrees to what is shown
		d.options.Tell(fmt.Sprintf("  %q %s", call.Tool, arguments))
		sendable = append(sendable, call)
	}
	if len(sendable) == 0 {
		return errors.New("none of them can be sent again")
	}
	d.options.Tell(fmt.Sprintf("They go to %s, from %s:\n  %s", target.Server.Name, cmp.Or(target.Config.Path, "the command line"),
		cmp.Or(target.Server.URL, launchers.Quote(hostOS, secrets.Args(target.Server.Argv)...))))
	switch {
	case d.options.Yes:
	case d.options.Ask == nil:
		return errors.New("a call may have effects, so nothing was sent; add --yes to agree")
	case !d.options.Ask("They may have effects. Send them again?"):
		return errors.New("nothing was sent")
	}
	d.options.Calls = sendable
	return nil
}

// withoutLaterSuccesses marks the calls that a later recording of the target shows to have worked.
func (d *Doctor) withoutLaterSuccesses(replay Replay, target Target) []evidence.ToolCall {
	calls := slices.Clone(replay.Calls)
	var recordedAt time.Time
	if replay.Recording != nil {
		recordedAt = replay.Recording.Time
	}
	for _, peeked := range d.recordingsFor(target.Config, target.Entry) {
		if recordedAt.IsZero() || !peeked.Time.After(recordedAt) {
			break
		}
		later, _, err := readRecording(peeked.Path)
		for i := 0; err == nil && i < len(calls); i++ {
			if _, worked := later.Worked[transcript.KeyOf(calls[i])]; worked {
				calls[i].Unsendable = transcript.SinceSucceeded
			}
		}
	}
	return calls
}
