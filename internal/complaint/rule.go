package complaint

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/internal/lazy"
)

type pattern = lazy.Pattern

// rule is one way to word a kind of complaint. The pattern's groups are named for the fields that they fill, and
// its first group without a name is the subject.
type rule struct {
	kind    Kind
	pattern pattern
	// subject is for wording that implies its subject.
	subject string
}

// exactRules hold the wording of runtimes, systems and well-known libraries. An error often wraps a plainer one,
// as a missing library does "no such file", so the more particular rules come first.
func exactRules() []rule {
	return slices.Concat(launcherRules(), codeRules(), argumentRules(), networkRules(), fileRules(), sessionRules())
}

// interpret finds a statement's kind and the line that shows it. Exact wording anywhere in a chain of causes
// counts for more than the prose that a program wraps around it.
func (s *statement) interpret() (Complaint, line) {
	for _, message := range s.messages {
		if c, l := s.lackedFeature(message); c.Kind != Unknown {
			return c, l
		}
		if c, l := firstMatch(exactRules(), message); c.Kind != Unknown {
			return s.refined(c, l), l
		}
		if c, l := s.settings(message); c.Kind != Unknown {
			return c, l
		}
	}
	for _, rules := range [][]rule{defectRules(), proseRules()} {
		for _, message := range s.messages {
			if c, l := firstMatch(rules, message); c.Kind != Unknown {
				return s.refined(c, l), l
			}
		}
	}
	return Complaint{}, s.telling()
}

func firstMatch(rules []rule, message []line) (Complaint, line) {
	message = message[:min(len(message), maxMessage)]
	text := joined(message)
	text = text[:min(len(text), maxText)]
	for _, r := range rules {
		expression := ("(?m)" + r.pattern).Regexp()
		at := expression.FindStringSubmatchIndex(text)
		if at == nil {
			continue
		}
		c := Complaint{Kind: r.kind}
		fields := map[string]*string{"": &c.Subject, "needs": &c.Needs, "has": &c.Has, "value": &c.Value, "module": &c.Module}
		for i, name := range expression.SubexpNames() {
			if i > 0 && at[2*i] >= 0 {
				*fields[name] = cmp.Or(*fields[name], strings.TrimSpace(text[at[2*i]:at[2*i+1]]))
			}
		}
		c.Subject = cmp.Or(c.Subject, r.subject)
		l := lineAt(message, at[0])
		if l.npm && opensOnly.Matches(l.text) {
			l = (&statement{messages: [][]line{message}}).telling()
		}
		return c, l
	}
	return Complaint{}, line{}
}

// lineAt is the line that holds an offset into the joined message.
func lineAt(message []line, offset int) line {
	for _, l := range message {
		if offset -= len(l.text) + 1; offset < 0 {
			return l
		}
	}
	return line{}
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
