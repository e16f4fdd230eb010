package doctor

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes/journal"
)

// maxRounds allows for faults that come to light only once a file can be read.
const maxRounds = 3

// Offer is a repair that was shown, and what became of it.
type Offer struct {
	Repair
	Applied bool
	// Undo is the number under which it is in the journal.
	Undo string
	// Withdrawn says why one that was agreed to does not stand, although nothing went wrong.
	Withdrawn error
}

// ErrNobodyToAsk means that a repair was shown, but could not be agreed to.
var ErrNobodyToAsk = errors.New("nothing was changed: there is no terminal to ask on, so add --yes to apply this")

// Fix shows each repair and applies those that the user agrees to, as one change in the journal. With dry it only shows.
// The checkup then holds the new state.
func (d *Doctor) Fix(ctx context.Context, checkup *Checkup, dry bool, show func(Repair) error) (offers []Offer, err error) {
	var tx *journal.Transaction
	var trouble []error
	cleared, toAll := map[string]bool{}, false
	for range maxRounds {
		var agreed []int
		before := len(offers)
		repairs := d.repairs(checkup)
		for i, repair := range repairs {
			isSame := func(o Offer) bool { return o.Path == repair.Path && o.Summary() == repair.Summary() } // two clients may share a file
			if ctx.Err() != nil || slices.ContainsFunc(offers, isSame) {
				continue
			}
			if err := show(repair); err != nil {
				return offers, err
			}
			if !dry && d.agreesTo(repair, i < len(repairs)-1, &toAll) {
				agreed = append(agreed, len(offers))
			}
			offers = append(offers, Offer{Repair: repair})
		}
		if len(offers) > before && !dry && !d.options.Yes && d.options.Ask == nil {
			return offers, ErrNobodyToAsk
		}
		agreed = slices.DeleteFunc(agreed, func(i int) bool { return !d.mayWriteFor(offers[i].Repair, cleared) })
		if len(agreed) == 0 || ctx.Err() != nil {
			break
		}
		if tx == nil {
			if tx, err = journal.Begin(ctx, d.options.Home); err != nil {
				return offers, err
			}
			defer tx.Close()
		}
		for _, i := range agreed {
			err := d.apply(ctx, tx, checkup, offers[i].Repair)
			if err == nil {
				offers[i].Applied, offers[i].Undo = true, tx.ID()
			}
			if errors.Is(err, errNoBetter) || errors.Is(err, errOvertaken) || errors.Is(err, errLinked) {
				offers[i].Withdrawn = err
			} else {
				trouble = append(trouble, err)
			}
		}
		if checkup.proposals != nil {
			break
		}
	}
	return offers, errors.Join(trouble...)
}

// agreesTo offers "all" while more repairs follow. That never covers a file that may be shared.
func (d *Doctor) agreesTo(repair Repair, more bool, toAll *bool) bool {
	question := "Apply this to the config of " + repair.Client
	if repair.Reader.Generic() || bytes.Equal(repair.Before, repair.After) {
		question = "Apply this"
	}
	switch {
	case d.options.Yes || *toAll && !repair.Personal:
		return true
	case d.options.Ask == nil:
		return false
	case repair.Personal:
		return d.options.Ask(question + ", although the file may be shared?")
	case !more || d.options.AskEach == nil:
		return d.options.Ask(question + "?")
	}
	yes, all := d.options.AskEach(question + "?")
	*toAll = all
	return yes
}

// Written lists what became of some offers, for a result.
func Written(offers []Offer) []report.Written {
	changes := []report.Written{}
	for _, offer := range offers {
		change := report.Written{Server: offer.Server, Client: offer.Reader.Client, Path: offer.Path, Titles: offer.Titles, Applied: offer.Applied, Undo: offer.Undo}
		if offer.Withdrawn != nil {
			change.Reason = offer.Withdrawn.Error()
		}
		changes = append(changes, change)
	}
	return changes
}

// mayWriteFor asks once for each client.
func (d *Doctor) mayWriteFor(repair Repair, cleared map[string]bool) bool {
	if bytes.Equal(repair.Before, repair.After) {
		return true
	}
	if _, asked := cleared[repair.Client]; !asked {
		cleared[repair.Client] = d.options.MayWrite(repair.Reader)
	}
	return cleared[repair.Client]
}
