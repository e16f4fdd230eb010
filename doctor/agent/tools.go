package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes"
	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

type choice struct {
	Server string `json:"server,omitempty" jsonschema:"the name of the server's entry"`
	Client string `json:"client,omitempty" jsonschema:"only this client's entries, such as cursor; list_servers gives the names"`
}

type checkInput struct {
	choice
	Call      string `json:"call,omitempty" jsonschema:"also call this tool of the server; the user is asked first"`
	Arguments string `json:"arguments,omitempty" jsonschema:"the arguments of that call, as the text of a JSON object"`
	Seconds   int    `json:"seconds,omitempty" jsonschema:"how long to wait for a slow server; the default is 40"`
}

type changeInput struct {
	checkInput
	Set     map[string]string `json:"set,omitempty" jsonschema:"new values by FIELD; {FIELD} in a value stands for that field's present, unmasked value"`
	Insert  []string          `json:"insert,omitempty" jsonschema:"each args.N=VALUE puts an argument in front of the one that is number N now"`
	Unset   []string          `json:"unset,omitempty" jsonschema:"the FIELDs to remove"`
	Replace map[string]string `json:"replace,omitempty" jsonschema:"new text by old text, for part of a value such as the port in a URL with a password"`
	Earlier bool              `json:"earlier,omitempty" jsonschema:"find the newest earlier release of an npx or uvx server that works"`
	Bridge  bool              `json:"bridge,omitempty" jsonschema:"reach the entry's URL through mcp-remote"`
	Write   bool              `json:"write,omitempty" jsonschema:"write the change to the config if it helps; undo reverses that"`
}

type undoInput struct {
	Number string `json:"number,omitempty" jsonschema:"the number that repair or try_change gave; without it the latest change"`
}

func (s *server) addTools(served *mcp.Server) {
	tool := func(name, description string) *mcp.Tool { return &mcp.Tool{Name: name, Description: description} }
	list := tool("list_servers", "Show the entries of the user's MCP servers, field by field, with secrets masked. Starts nothing. Use it in place of reading a config file.")
	list.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	addTool(s, served, list, (*request).list)
	addTool(s, served, tool("check", "Start one MCP server, or all, as its client does, and say where it fails and why. Changes no config. "+
		"A finding marked fix is proven, and repair applies it."), (*request).check)
	addTool(s, served, tool("repair", "Check one MCP server, or all, and write the fixes that the doctor has proven by experiment. undo reverses them."), (*request).repair)
	addTool(s, served, tool("try_change", "Test your own guess on one server: start it with the change and without, and say whether that helps. The user is asked first. "+
		"FIELD is command, args.N (from 1), cwd, url, type, env.NAME or headers.NAME. To move a secret, set env.NEW to {env.OLD}. For a new secret, use {ask}."), (*request).try)
	addTool(s, served, tool("list_tools", "Start one MCP server, and show its tools with their descriptions and schemas."), (*request).tools)
	addTool(s, served, tool("undo", "Reverse a change that repair or try_change wrote."), (*request).undo)
}

// open reads the configs anew. With a server's name, it keeps those that have it, if any does.
func (r *request) open(in checkInput) (*doctor.Doctor, []*clients.Config, error) {
	client := clients.Named(in.Client)
	if client == nil && in.Client != "" {
		return nil, nil, errors.New("the clients are: " + strings.Join(clients.Names(), ", "))
	}
	if in.Seconds > 0 {
		r.options.Timeout = time.Duration(min(in.Seconds, 3600)) * time.Second
	}
	if arguments := cmp.Or(in.Arguments, "{}"); in.Call != "" && wire.AsObject([]byte(arguments)) == nil {
		return nil, nil, errors.New("arguments has to be the text of a JSON object")
	} else if in.Call != "" {
		r.options.Calls, r.options.CallTimeout = []evidence.ToolCall{{Tool: in.Call, Arguments: json.RawMessage(arguments), Typed: true}}, r.options.Timeout
	}
	r.options.Yes = true // the client has had the user approve this call
	d := doctor.New(r.options)
	found := d.Discover(client)
	for _, err := range found.Unread {
		r.say(err.Error())
	}
	if len(found.Configs) == 0 {
		return nil, nil, errors.New("no MCP config was found")
	}
	d.HostedBy(r.host(), found.Configs)
	holding := slices.DeleteFunc(slices.Clone(found.Configs), func(config *clients.Config) bool {
		return !slices.ContainsFunc(config.Entries, func(e clients.Entry) bool { return e.Server.Name == in.Server })
	})
	if len(holding) > 0 {
		return d, holding, nil
	}
	return d, found.Configs, nil
}

// choose prefers the entry of the client that has started us.
func (r *request) choose(configs []*clients.Config, name string) (doctor.Target, error) {
	own := slices.DeleteFunc(slices.Clone(configs), func(c *clients.Config) bool { return r.host() == nil || c.Client.Client != r.host().Client })
	if target, err := doctor.Choose(own, name); err == nil && name != "" {
		return target, nil
	}
	return doctor.Choose(configs, name)
}

// mayStart asks about everything in a request that goes beyond the user's own entries. change is empty for a check.
func (r *request) mayStart(target doctor.Target, in checkInput, change string, command []string) (bool, error) {
	text := r.safe(fmt.Sprintf("Your assistant wants mcp-doctor to start %q of %s, from %s:", target.Server.Name, target.Config.Client.Title, target.Config.Path))
	for _, field := range fixes.MaskedFields(target.Server, r.options.Secrets.OnScreen()) {
		text += fmt.Sprintf("\n  %s %q", field.Name, field.Value)
	}
	if target.Config.Shared {
		text += "\nThat file came with this project, so this runs the project's code."
	}
	text += change
	if in.Call != "" {
		text += fmt.Sprintf("\nIt would call the tool %q, which may have effects, with %q.", in.Call, cmp.Or(in.Arguments, "{}"))
		command = append(command, "--call", in.Call, "--args", cmp.Or(in.Arguments, "{}"))
	}
	return r.agreed(text, command)
}

// examine gives no checkup where the user's yes is lacking.
func (r *request) examine(ctx context.Context, in checkInput) (*doctor.Doctor, *doctor.Checkup, error) {
	d, configs, err := r.open(in)
	if err != nil {
		return nil, nil, err
	}
	target, err := r.choose(configs, in.Server)
	switch {
	case err != nil && in.Call != "":
		return nil, nil, err
	case err == nil && (in.Call != "" || in.Server != "" && target.Config.Shared):
		command := slices.Delete(causes.TryCommand(target.Config.Path, target.Server), 1, 2)
		if yes, err := r.mayStart(target, in, "", command); !yes {
			return nil, nil, err
		}
		configs, in.Server = []*clients.Config{target.Config}, target.Server.Name
	default:
		d.SkipUntrusted(configs, in.Server)
	}
	checkup, err := d.Check(ctx, configs, in.Server)
	if err != nil {
		return nil, nil, err
	}
	return d, checkup, nil
}

func (r *request) show(checkup *doctor.Checkup) error {
	result := report.Judge(checkup.Record())
	if result.Failed() {
		r.advice = "Call repair for what is marked fix. Test any other guess, or a line marked try it, with try_change; list_servers shows the fields."
	}
	return result.Screen(&r.report, r.options.Secrets, report.Style{Reporting: true}, "")
}

func (r *request) list(_ context.Context, in choice) error {
	_, configs, err := r.open(checkInput{choice: in})
	if err != nil {
		return err
	}
	listing, err := doctor.List(configs, in.Server, r.options.Secrets.OnScreen())
	return cmp.Or(err, listing.Screen(&r.report, r.options.Secrets, report.Style{}))
}

func (r *request) check(ctx context.Context, in checkInput) error {
	_, checkup, err := r.examine(ctx, in)
	if checkup == nil {
		return err
	}
	return r.show(checkup)
}

func (r *request) tools(ctx context.Context, in choice) error {
	d, checkup, err := r.examine(ctx, checkInput{choice: in})
	if checkup == nil {
		return err
	} else if report.Judge(checkup.Record()).Failed() {
		err = r.show(checkup)
	}
	listing, unlisted := d.Tools(ctx, checkup)
	return cmp.Or(err, unlisted, listing.Screen(&r.report, r.options.Secrets, report.Style{}))
}

func (r *request) repair(ctx context.Context, in choice) error {
	d, checkup, err := r.examine(ctx, checkInput{choice: in})
	if checkup == nil {
		return err
	}
	written, err := r.write(ctx, d, checkup)
	err = errors.Join(err, r.show(checkup))
	r.advice = cmp.Or(written, "Nothing was written, since no fix is proven. "+r.advice)
	return err
}

// write gives the advice that follows a change, or "" if nothing was written.
func (r *request) write(ctx context.Context, d *doctor.Doctor, checkup *doctor.Checkup) (advice string, err error) {
	offers, err := d.Fix(ctx, checkup, false, func(repair doctor.Repair) error { return repair.Show(&r.report, r.options.Secrets, report.Style{}) })
	for _, offer := range offers {
		if offer.Withdrawn != nil {
			r.say(fmt.Sprintf("The change of %s does not stand: %v", cmp.Or(offer.Server, offer.Path), offer.Withdrawn))
		} else if offer.Applied {
			advice = "It is written, and undo number " + offer.Undo + " reverses it. The user has to quit that client completely and start it again."
		}
	}
	r.say("")
	return advice, err
}

var errNeedsTerminal = errors.New("a new secret is typed in a terminal")

func (r *request) try(ctx context.Context, in changeInput) error {
	d, configs, err := r.open(in.checkInput)
	if err != nil {
		return err
	}
	target, err := r.choose(configs, in.Server)
	if err != nil {
		return err
	}
	proposal := fixes.Proposal{Set: pairs(in.Set), Insert: in.Insert, Unset: in.Unset, Replace: pairs(in.Replace), Earlier: in.Earlier, Bridge: in.Bridge}
	command := causes.TryCommand(target.Config.Path, target.Server, append(proposal.Flags(), "--fix")...) // it asks before it writes
	fix, err := d.Spell(target, proposal, func(string) (string, error) { return "", errNeedsTerminal })
	if errors.Is(err, errNeedsTerminal) {
		r.handOver("A new secret must not pass through you, so the user types it at a hidden prompt.", command)
		return nil
	} else if err != nil {
		return err
	}
	// The title holds the model's own words, unmasked, so that nothing can hide behind a mask.
	change := fmt.Sprintf("\nIt would make this change, and start it with your secrets:\n  %s", strings.ReplaceAll(fix.Title, "\n", `\n`))
	if in.Write {
		change += "\nIf that helps, it is written to the file."
	}
	if yes, err := r.mayStart(target, in.checkInput, change, command); !yes {
		return err
	}
	attempt, err := d.Try(ctx, target, proposal, fix)
	if err != nil {
		return err
	}
	err = attempt.Result.Attempt(&r.report, r.options.Secrets, report.Style{})
	r.advice = "Nothing was written."
	if helped := attempt.Result.Tried.Verdict.Helped(); helped && in.Write {
		written, err := r.write(ctx, d, attempt.Checkup)
		r.advice = cmp.Or(written, r.advice)
		return err
	} else if helped {
		r.advice += " To keep the change, call try_change again with write."
	}
	return err
}

func (r *request) undo(ctx context.Context, in undoInput) error {
	entry, err := journal.Undo(ctx, r.options.Home, in.Number)
	if err == nil {
		r.say("Undone: " + strings.Join(entry.Titles, "; "))
		r.advice = "The user has to restart their client."
	}
	return err
}
