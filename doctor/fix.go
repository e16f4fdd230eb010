package doctor

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"mcp-doctor/fixes/journal"
)

// maxRounds allows for faults that come to light only once a file can be read.
const maxRounds = 3

// Offer is a repair that was shown, and what became of it.
type Offer struct {
	Repair
	Applied bool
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
	cleared := map[string]bool{}
	for range maxRounds {
		var agreed []int
		before := len(offers)
		for _, repair := range d.repairs(checkup) {
			isSame := func(o Offer) bool { return o.Path == repair.Path && o.Summary() == repair.Summary() } // two clients may share a file
			if ctx.Err() != nil || slices.ContainsFunc(offers, isSame) {
				continue
			}
			if err := show(repair); err != nil {
				return offers, err
			}
			if !dry && d.agreesTo(repair) {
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
			offers[i].Applied = err == nil
			if errors.Is(err, errNoBetter) || errors.Is(err, errOvertaken) || errors.Is(err, errLinked) {
				offers[i].Withdrawn = err
			} else {
				trouble = append(trouble, err)
			}
		}
	}
	return offers, errors.Join(trouble...)
}

func (d *Doctor) agreesTo(repair Repair) bool {
	question := "Apply this?"
	if repair.Personal {
		question = "Apply this, although the file may be shared?"
	}
	return d.options.Yes || d.options.Ask != nil && d.options.Ask(question)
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
