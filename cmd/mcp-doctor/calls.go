package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// replayLast stands in place of a file, for the call that last failed in the user's client.
const replayLast = "last"

type callOptions struct {
	tool, arguments, replay string
	repeat                  bool
	// calls is what --call comes to, and replayed what --replay does.
	calls    []evidence.ToolCall
	replayed doctor.Replay
}

func (o *callOptions) register(command *cobra.Command) {
	flags := command.Flags()
	flags.Var((*single)(&o.tool), "call", "also call `TOOL` once, and judge the result")
	flags.Var((*single)(&o.arguments), "args", "with --call: its arguments, as a `JSON` object")
	flags.Var((*single)(&o.replay), "replay", "repeat the failed calls of the recording or report `FILE`, or with \"last\" the client's last one, after asking")
	flags.BoolVar(&o.repeat, "repeat-calls", false, "let experiments repeat a call that is not marked read-only")
}

// single is a flag whose second value would otherwise replace the first in silence.
type single string

func (s *single) Type() string   { return "string" }
func (s *single) String() string { return string(*s) }

func (s *single) Set(text string) error {
	if *s != "" {
		return errors.New("it can be given only once; run mcp-doctor once for each call")
	}
	*s = single(text)
	return nil
}

func (o callOptions) wanted() bool { return o.tool != "" || o.replay != "" }

// readCalls fills in the calls that the flags ask for.
func (a *app) readCalls(o *callOptions) error {
	switch {
	case o.tool != "" && o.replay != "":
		return errors.New("give either --call or --replay, not both")
	case o.arguments != "" && o.tool == "":
		return errors.New("--args goes with --call")
	case o.replay == replayLast: // it is looked for once the configs are read
		return nil
	case o.replay != "":
		return a.readFailedCalls(o)
	case o.tool == "":
		return nil
	case o.arguments == "":
		o.arguments = "{}"
	}
	a.secrets.LearnSource(o.arguments)
	if wire.AsObject([]byte(o.arguments)) == nil {
		return errors.New(`--args takes a JSON object, such as '{"text": "milk"}'; cmd.exe and Windows PowerShell need "{\"text\": \"milk\"}"`)
	}
	o.calls = []evidence.ToolCall{{Tool: o.tool, Arguments: json.RawMessage(o.arguments), Typed: true}}
	return nil
}

func (a *app) readFailedCalls(o *callOptions) error {
	path, err := a.findRecording(o.replay)
	if err != nil {
		return err
	}
	r, other, err := a.readRecording(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	if r != nil {
		o.replayed = doctor.Replay{Calls: r.Failed, Server: r.Server, Recording: r}
	} else {
		defer other.Close()
		data, unread := readReport(other)
		result, _, err := report.Reopen(data)
		if err = cmp.Or(unread, err); err != nil {
			return fmt.Errorf("%s is neither a recording nor a report: %w", o.replay, err)
		}
		o.replayed.Calls, o.replayed.Server = result.FailedCalls()
	}
	if len(o.replayed.Calls) == 0 {
		return fmt.Errorf("%s holds no failed call", o.replay)
	}
	return nil
}

// prepareReplay gives the one entry that the user has agreed to send the calls to.
func prepareReplay(d *doctor.Doctor, configs []*clients.Config, options *checkOptions) (target doctor.Target, err error) {
	if options.replay == replayLast {
		options.replayed, target, err = d.LastFailed(configs, options.server)
	} else {
		target, err = options.replayed.TargetOf(configs, options.server)
	}
	if err != nil {
		return target, err
	}
	return target, d.AgreeToReplay(options.replayed, target)
}
