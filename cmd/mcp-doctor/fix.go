package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/clients"
)

// fix shows the diagnosis, has the doctor repair what it may, and returns the state after that.
func (a *app) fix(ctx context.Context, d *doctor.Doctor, checkup *doctor.Checkup, options checkOptions) (report.Result, error) {
	out, before := a.screen(options), report.Judge(checkup.Record())
	if err := before.Screen(out, a.secrets, a.checkStyle(out, options), ""); err != nil {
		return before, err
	}
	return a.repair(ctx, d, checkup, options, &before)
}

// screen is where text for a person goes.
func (a *app) screen(options checkOptions) io.Writer {
	if options.showsScreen() {
		return a.stdout
	}
	return a.stderr
}

// repair does not repeat what has not changed since the result that was shown, which may be nil.
func (a *app) repair(ctx context.Context, d *doctor.Doctor, checkup *doctor.Checkup, options checkOptions, shown *report.Result) (report.Result, error) {
	out := a.screen(options)
	style := a.checkStyle(out, options)
	offers, err := d.Fix(ctx, checkup, options.dry, func(repair doctor.Repair) error { return repair.Show(out, a.secrets, a.style(out)) })
	var restart []string
	for _, offer := range offers {
		if offer.Withdrawn != nil {
			a.say(out, "\nThe repair of %s does not stand: %v", cmp.Or(offer.Server, offer.Path), offer.Withdrawn)
		} else if offer.Applied {
			style.Repaired, restart = append(style.Repaired, offer.Server), append(restart, clientToRestart(offer.Reader))
		}
	}
	after := report.Judge(checkup.Record())
	after.Changes = doctor.Written(offers)
	switch {
	case len(restart) > 0:
		a.say(out, "\nAfter the repair:\n")
		style.Shown = shown
		err = errors.Join(err, after.Screen(out, a.secrets, style, ""))
		slices.Sort(restart)
		a.say(out, "Quit %s completely, then start again. To reverse the repair, run: mcp-doctor undo", strings.Join(slices.Compact(restart), " and "))
	case len(offers) == 0:
		a.say(out, "There is nothing that --fix can repair.")
	case !errors.Is(err, doctor.ErrNobodyToAsk):
		a.say(out, "\nNothing was changed.")
	}
	return after, err
}

// clientToRestart words a client's title for a sentence, since the generic one is no program.
func clientToRestart(client *clients.Client) string {
	if client.Generic() {
		return "your client"
	}
	return client.Title
}
