package complaint

import (
	"cmp"
	"slices"
)

// Basis is what a complaint rests on. A higher one outranks a lower.
type Basis int

const (
	noBasis Basis = iota
	// Prose is a program's own words.
	Prose
	// Symptom is a runtime's error about the code. It says less than prose that names the variable behind it.
	Symptom
	// Naming is prose that names a variable.
	Naming
	// Signal is the wording, type or number of a runtime's, a system's or a well-known library's error.
	Signal
	// Observation is what a hook saw the server do.
	Observation
)

// IsProse reports whether the complaint rests only on a program's own words.
func (c Complaint) IsProse() bool { return c.Basis == Prose || c.Basis == Naming }

func rank(candidates []Complaint) []Complaint {
	slices.SortStableFunc(candidates, func(a, b Complaint) int { return cmp.Compare(b.Basis, a.Basis) })
	return candidates
}

// candidates are the ways to read a statement, the best first. Of equal ones, that of the outer error comes first.
func (s *statement) candidates() []Complaint {
	var found []Complaint
	add := func(c Complaint, l line) {
		if c.Kind != Unknown {
			c = s.refined(c, l)
			c.Line, c.Message, c.text = l.printed, cmp.Or(c.Message, l.text), l.text
			found = append(found, c)
		}
	}
	for _, message := range s.messages {
		add(s.newSyntax(message))
		add(firstMatch(Signal, message))
		add(s.settings(message))
		add(firstMatch(Symptom, message))
		add(firstMatch(Prose, message))
	}
	if l := s.telling(); found == nil {
		return []Complaint{{Line: l.printed, Message: l.text, text: l.text}}
	}
	return rank(found)
}

// rivals are the readings of the failure that a complaint tells of: those of its statement, and the signal that led to it.
func (r Reading) rivals(c Complaint) []Complaint {
	found := []Complaint{c}
	if c.Kind == Unknown || c.Kind == Usage || c.Survived {
		return found
	}
	s := r.statements[c.at]
	for _, other := range s.candidates()[1:] {
		found = append(found, r.inContext(other, c.at))
	}
	if c.at > 0 && c.IsProse() && r.statements[c.at-1].isMarked() && leadsTo(r.statements[c.at-1], s.text()) {
		if earlier := r.complaintAt(c.at - 1); earlier.Basis == Signal && earlier.isSpecific() && !earlier.Survived {
			found = append(found, earlier)
		}
	}
	return rank(found)
}

// refined finds the subject where the wording has no fixed place for it, and tells apart kinds that share their wording.
func (s *statement) refined(c Complaint, l line) Complaint {
	switch c.Kind {
	case Refused, Unresolved, Unanswered, Untrusted, NotTLS, Rejected, BadStatus, NoRegistry:
		return s.withAddress(c, l)
	case PortTaken, PortForbidden:
		c.Subject = cmp.Or(c.Subject, portIn.Group(l.text), portIn.Group(s.text()))
	case NoFile, Forbidden, ReadOnly, Locked, WrongType, Unparsable, DiskFull, OtherMachine, OtherABI:
		return s.withPath(c, l)
	case Unbuilt, WrongVersion, Moved:
		return s.withCode(c)
	}
	return c
}
