package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

func listed(config *clients.Config, server evidence.Server) report.Listed {
	return report.Listed{Name: server.Name, Client: config.Client.Client, ClientTitle: config.Client.Title, Config: config.Path, Skipped: server.Skip}
}

// List shows the entries with this name, or all. It starts nothing.
func List(configs []*clients.Config, name string, secrets *redact.Redactor) (report.Listing, error) {
	var listing report.Listing
	for _, t := range targets(configs, func(t Target) bool { return name == "" || t.Server.Name == name }) {
		entry := listed(t.Config, t.Server)
		entry.Fields = fixes.MaskedFields(t.Server, secrets)
		listing.Servers = append(listing.Servers, entry)
	}
	for _, config := range configs {
		if slices.ContainsFunc(config.Problems, func(p evidence.Problem) bool { return p.Fatal }) {
			listing.Faulty = append(listing.Faulty, config.Path)
		}
	}
	if name != "" && listing.Servers == nil {
		_, err := Choose(configs, name)
		return listing, err
	}
	return listing, nil
}

// Tools starts each server that has got ready once more, for the definitions of its tools.
func (d *Doctor) Tools(ctx context.Context, checkup *Checkup) (listing report.Listing, err error) {
	for _, s := range checkup.subjects {
		entry := listed(s.config, s.entry.Server)
		if s.last.Trace.End == evidence.EndReady || s.last.Trace.Call != nil {
			if entry.Tools, err = d.definitions(ctx, s); err != nil {
				return listing, errors.Join(ctx.Err(), err)
			}
		}
		listing.Servers = append(listing.Servers, entry)
	}
	return listing, nil
}

func (d *Doctor) definitions(ctx context.Context, s *subject) ([]causes.Tool, error) {
	if d.mayOpenBrowser(s) {
		return nil, fmt.Errorf("%s is not started again for its tools, since it may open a browser; sign in first", s.title())
	}
	d.options.Progress(s.entry.Server.Label(), "reading its tools")
	defer d.options.Progress(s.entry.Server.Label(), "")
	raw, ok := d.client(d.script(s, purpose{}), func(evidence.Trace) evidence.Ending { return "" }).Definitions(ctx, s.last.Launch)
	if !ok {
		return nil, fmt.Errorf("%s listed its tools once, but not a second time", s.title())
	}
	return causes.ReadTools(raw, d.options.Secrets), nil
}

// HoldTo compares the tools of a checkup's servers with a saved listing.
func (d *Doctor) HoldTo(ctx context.Context, checkup *Checkup, baseline report.Listing) error {
	now, err := d.Tools(ctx, checkup)
	if err != nil {
		return err
	}
	isCovered := false
	for i, server := range now.Servers {
		// A server alone may be called otherwise, as a command is in another folder.
		saved := slices.DeleteFunc(slices.Clone(baseline.Servers), func(old report.Listed) bool {
			return old.Tools == nil || old.Name != server.Name && (len(baseline.Servers) > 1 || len(now.Servers) > 1)
		})
		if isCovered = isCovered || len(saved) > 0; len(saved) > 0 && server.Tools != nil {
			old := saved[max(slices.IndexFunc(saved, func(old report.Listed) bool { return old.Client == server.Client }), 0)]
			checkup.subjects[i].last.Breaks = causes.Breaks(old.Tools, server.Tools)
		}
	}
	for _, old := range baseline.Servers {
		inFile := func(server report.Listed) bool { return server.Config == old.Config && old.Config != "" }
		if isCovered && checkup.only == "" && len(baseline.Servers) > 1 && slices.ContainsFunc(now.Servers, inFile) &&
			!slices.ContainsFunc(now.Servers, func(server report.Listed) bool { return server.Name == old.Name }) {
			return fmt.Errorf("the baseline holds %s, which is no longer in %s; if that is meant, save a new one with mcp-doctor tools --json", old.Name, old.Config)
		}
	}
	if !isCovered {
		return errors.New("the baseline holds the tools of none of these servers")
	}
	return nil
}
