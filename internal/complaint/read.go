package complaint

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Reading is a text that has been taken apart. Its zero value is an empty text.
type Reading struct {
	// Complaint is the error that the text ends with. Programs that work print alarming lines too, so an
	// error that was followed by another is not this one.
	Complaint
	// Candidates are the ways to read that error, the best first. Complaint is the first.
	Candidates []Complaint
	// Usage is the program's instructions, which name every option and so are not read as errors.
	Usage []string

	// Source is where OfTrace found the text.
	Source string

	// output is all that the program printed, on either stream.
	output     []string
	statements []*statement
	all        func() []Complaint
}

// The middle of a long text is passed over, since a program's start and end say the most.
const (
	headLines = 100
	tailLines = 600
	// maxSkipped is how many statements may stand between an error and the end.
	maxSkipped = 40
	// maxRead is how many of them are interpreted, and maxText how much of one statement or paragraph.
	maxRead = 8
	maxText = 2500
	// maxRemembered is more texts than one server's launches give.
	maxRemembered = 32
)

// Read takes texts apart. Each is one line or several.
func Read(texts ...string) Reading {
	key := sha256.Sum256([]byte(strings.Join(texts, "\n")))
	remembered.Lock()
	reading, known := remembered.readings[key]
	if !known {
		if len(remembered.readings) == 0 || len(remembered.readings) == maxRemembered {
			remembered.readings = map[[sha256.Size]byte]func() Reading{}
		}
		reading = sync.OnceValue(func() Reading { return read(texts) })
		remembered.readings[key] = reading
	}
	remembered.Unlock()
	return reading()
}

// remembered holds the latest readings, since a case is judged again after each of its experiments.
var remembered struct {
	sync.Mutex
	readings map[[sha256.Size]byte]func() Reading
}

func read(texts []string) Reading {
	if len(texts) > headLines+tailLines {
		texts = slices.Concat(texts[:headLines], texts[len(texts)-tailLines:])
	}
	lines := undecorated(texts)
	if len(lines) > headLines+tailLines {
		lines = slices.Concat(lines[:headLines], lines[len(lines)-tailLines:])
	}
	r := Reading{output: texts}
	r.statements, r.Usage = grouped(lines)
	r.all = sync.OnceValue(r.readAll)
	r.Complaint = r.lastWord()
	if r.Kind == Unknown && (len(r.Frames) == 0 || givesUp.Matches(r.Message)) {
		// A program that keeps retrying may be cut off at any line of its round, or end by saying that it has had enough.
		for _, c := range r.All() {
			if c.Repeats > 0 && c.OfNetwork() && !c.Optional {
				r.Complaint = c
			}
		}
	}
	if r.Usage != nil && (r.Line == "" || r.Survived || r.Kind == Unknown && !r.failsAnywhere()) {
		r.Complaint = usageComplaint(r.Usage)
	}
	r.Candidates = r.rivals(r.Complaint)
	r.Complaint = r.Candidates[0]
	return r
}

func (r Reading) failsAnywhere() bool {
	return slices.ContainsFunc(r.statements, (*statement).isMarked)
}

// All reads every error and warning that has a kind, in order and without repeats.
func (r Reading) All() []Complaint {
	if r.all == nil {
		return nil
	}
	return r.all()
}

func (r Reading) readAll() []Complaint {
	var all []Complaint
	var seen []string
	for i := len(r.statements) - 1; i >= max(len(r.statements)-maxSkipped, 0) && len(seen) < maxRead; i-- {
		s := r.statements[i]
		if slices.Contains(seen, s.gist()) || !s.isMarked() && !alarm.Matches(s.text()) {
			continue
		}
		seen = append(seen, s.gist())
		c := r.complaintAt(i)
		if c.Kind != Unknown && !slices.ContainsFunc(all, func(later Complaint) bool { return later.Kind == c.Kind && later.Subject == c.Subject }) {
			all = slices.Insert(all, 0, c)
		}
	}
	return all
}

// Wordless reports whether the program gave no reason at all.
func (c Complaint) Wordless() bool {
	return c.Seen == nil && (c.Survived || len(contentWords(c.Message)) == 0)
}

// Started is the last line in which the program says that it is up, or is empty.
func (r Reading) Started() string {
	for _, s := range slices.Backward(r.statements) {
		if head := s.head(); progress.Matches(head.text) && !s.isMarked() && !alarm.Matches(head.text) {
			return head.printed
		}
	}
	return ""
}

// LastWords is the text of a thrown error, or else of the last statements, for callers with a question of their own.
func (r Reading) LastWords() string {
	var texts []string
	for _, s := range slices.Backward(r.statements[max(len(r.statements)-near, 0):]) {
		texts = slices.Insert(texts, 0, s.text())
		if s.thrown {
			break
		}
	}
	return strings.Join(texts, "\n")
}

// Tail is the last few lines that are neither a trace nor chatter.
func (r Reading) Tail(most int) []string {
	var tail []string
	for _, s := range r.statements[max(len(r.statements)-most, 0):] {
		tail = append(tail, s.telling().printed)
	}
	return tail
}

const (
	alarm pattern = `(?i)error|exception|fatal|panic|fail|cannot|can't|couldn't|unable|denied|refus|reject|invalid|illegal|missing|\b(?:not|no|never|without|bad|wrong|must|needs?|only|too)\b|n't\b|` +
		`require|\bERR[_!\s]|unknown|unsupported|unrecognized|unavailable|unreachable|unauthori[sz]ed|forbidden|unset|unbound|undefined|empty|expired|timed? ?out|corrupt|damaged|locked|already|in use|` +
		`incompatible|deprecated|mismatch|exceeded|abort|killed|\bfault\b|please|provide|specify|(?-i:\bE[A-Z]{4,}\b|\bEAI_)|[^\x00-\x{24f}\x{2000}-\x{2bff}\x{fe0f}\x{1f000}-\x{1ffff}]`
	// recovers is how a program says that it goes on in spite of an error.
	recovers pattern = `(?i)\b(?:\w+ing|will \w+) (?:\S+ ){0,4}instead\b|falling back|fall(?:s)? back|\bcontinuing\b|\bignor(?:ing|ed)\b|\bskipp(?:ing|ed)\b|\(optional\)|\boptional (?:\w+ ){0,2}(?:not|un)|` +
		`non-?fatal|using (?:the )?defaults?|defaulting to|running in [\w-]+ mode|proceeding`
	// dispensable is how a program says that it works without what it lacks.
	dispensable pattern = `(?i)optional|default|fall(?:s|ing)? ?back|\binstead\b|keyless|anonymous|unauthenticated|\b(?:demo|mock|public)\b|rate.?limit|telemetry|analytics|metrics|tracing|otel|` +
		`sentry_dsn|error report|for updates?|update check|latest version|` +
		`not (?:set|found|provided|configured)[,.;:] +(?:using|running|connecting|continuing)|only (?:required|needed|used) (?:for|with|when|if)`
	// neededFor gives the purpose for which a program wants a setting, and wholeServer is one that leaves nothing working.
	neededFor   pattern = `(?i)(?:required|needed|\bset(?: it| \w+)?) ((?:for|when|if|to) [^.;\n]+)|((?:\S+ ){1,3}(?:is|are|will be) disabled)`
	wholeServer pattern = `(?i)\b(?:all|any|every|this|server|mcp|api|auth\w*|connect\w*|run|start|work|operat\w+|function|continue|proceed|your|a valid)\b|^(?:\S+ )?tools|(?:use|for) (?:the )?tools`
	saysSet     pattern = `\b[A-Z][A-Z0-9_]+:? (?:is )?(?:set|configured|present|found|provided)\b`
	// disables is how a program that goes on says that it will not work.
	disables pattern = `(?i)\bwill (?:all |probably |likely )?(?:fail|not (?:work|function)|be unavailable)|\b(?:won't|cannot|can't) (?:work|function)`
	// progress is how a program says that it got further.
	progress pattern = `(?i)\b(?:running (?:on|at|via|with)|started|ready|listening|connected|initiali[sz]ed|loaded|registered)\b`
	// consequence is an error that only sums up the one before it.
	consequence pattern = `(?i)^(?:(?:fatal|error|fatal error)\W+)?(?:(?:the )?(?:mcp )?server )?(?:(?:failed to|unable to|could not|couldn't|cannot|can't|error) ` +
		`(?:start|init|launch|run|continue|proceed|connect|load|create|set ?up|boot)[^:]*|(?:invalid|bad) config\w*|Command .* returned non-zero exit status \d+|[^:]* (?:failed|aborted)(?: after [^:]*)?|[^:]*(?:exiting|will exit|` + givesUp + `)[^:]*)\W*$`
	givesUp pattern = `(?i:giving up|(?:max(?:imum)?|too many) \w*\s?(?:retries|attempts))`
	// elaborates is a sentence about the one before it.
	elaborates pattern = `(?i)^(?:this|it|that|these|they|without|otherwise|note|details?|reason|expected|received|current|searched|tried|looked|(?:possible|common) )\b`
	word       pattern = `(\pL{2,})`
)

// filler are the words of a statement that says no more than that the program ends.
const filler = " a an the to of in on at with due is was has have be will and for during after while above see logs log details more " +
	"mcp server servers process program application app service main node python npm script command stdio transport connection client " +
	"fatal error errors exception unexpected unhandled uncaught critical occurred encountered failed failure fail fails cannot could not unable " +
	"start starting startup started run running initialize initialization initializing init launch " +
	"exit exited exiting code status signal stop stopped stopping shut shutting down shutdown closed closing close cleanup cleaning up complete completed " +
	"terminated terminating aborted aborting abort core dumped crashed crash goodbye bye done gracefully now elifecycle lifecycle "

func contentWords(text string) []string {
	return slices.DeleteFunc(word.Groups(strings.ToLower(text)), func(w string) bool { return strings.Contains(filler, " "+w+" ") })
}

// isMarked reports whether the statement presents itself as an error.
func (s *statement) isMarked() bool {
	head := s.head()
	return head.level == fails || head.level == unmarked && (s.thrown || thrown.Matches(head.text) || marked.Matches(head.text)) || head.level == informs && s.thrown
}

// lastWord walks back from the end, past farewells and advice, to the statement that gives the reason.
func (r Reading) lastWord() Complaint {
	var vague, warning Complaint
	var vagueText string
	var seen []string
	wentOn := false
	for i := len(r.statements) - 1; i >= max(len(r.statements)-maxSkipped, 0) && len(seen) < maxRead; i-- {
		s := r.statements[i]
		head := s.head()
		if slices.Contains(seen, s.gist()) {
			continue
		}
		if !s.isMarked() && (head.level == informs || !alarm.Matches(s.text()) && !advice.Matches(head.text)) {
			wentOn = wentOn || progress.Matches(head.text) && !r.advisedBefore(i)
			continue
		}
		seen = append(seen, s.gist())
		c := r.complaintAt(i)
		c.Survived = c.Survived || wentOn
		switch {
		case c.Survived && c.isSpecific() && !c.Optional && vague.Line != "" && !vague.isSpecific() && sharesWord(s.text(), vagueText):
			c.Survived = false // it was the warning that led to the end
			return c
		case c.Survived:
			if warning.Line == "" || warning.Kind == Unknown && c.Kind != Unknown {
				warning = c
			}
		case vague.Line != "" && !leadsTo(s, vagueText):
			return vague
		case c.isSpecific() && (!advice.Matches(head.text) || s.isMarked() || !r.errorBefore(i)):
			return c
		case s.thrown && len(contentWords(s.text())) > 0 && !consequence.Matches(thrown.Remove(head.text)):
			return better(vague, c)
		default:
			vague, vagueText = better(vague, c), s.text()
		}
	}
	if vague.Line == "" || vague.Kind == Unknown && len(contentWords(vague.Message)) == 0 && warning.Line != "" {
		return warning
	}
	return vague
}

// better chooses between a later and an earlier statement about one failure. The earlier is nearer to its cause.
func better(later, earlier Complaint) Complaint {
	if later.Line != "" && (later.isSpecific() && !earlier.isSpecific() && earlier.Kind != Defect || len(contentWords(earlier.Message)) == 0) {
		return later
	}
	if earlier.Kind == Unknown && later.Kind != Unknown {
		earlier.Kind, earlier.Subject, earlier.Rule, earlier.Basis = later.Kind, later.Subject, later.Rule, later.Basis
	}
	return earlier
}

// isSpecific reports whether a complaint leaves nothing for an earlier statement to add.
func (c Complaint) isSpecific() bool {
	if c.Is(BadSetting) {
		return c.Value != "" || c.Variables != nil
	}
	return !c.Is(Unknown, Demand, NoSetting, Defect) && (c.Subject != "" || !c.Is(Unanswered, NoFile, NoSignIn))
}

// leadsTo reports whether a later text is about the same failure as a statement.
func leadsTo(s *statement, later string) bool {
	first, _, _ := strings.Cut(later, "\n")
	first = strings.TrimSpace(thrown.Remove(first))
	words := contentWords(later)
	if len(words) == 0 || advice.Matches(first) || consequence.Matches(first) || elaborates.Matches(first) || strings.HasSuffix(first, ":") && !marked.Matches(first) {
		return true
	}
	return sharesWord(s.text(), later)
}

// stem is how much of two words must agree for them to count as one.
const stem = 6

func sharesWord(a, b string) bool {
	stems := func(text string) (found []string) {
		for _, w := range contentWords(barePath.Remove(text)) {
			if len(w) > 4 && !alarm.Matches(w) {
				found = append(found, w[:min(len(w), stem)])
			}
		}
		return found
	}
	others := stems(b)
	return slices.ContainsFunc(stems(a), func(w string) bool { return slices.Contains(others, w) })
}

// near is how far around a statement its context reaches.
const near = 12

func (r Reading) errorBefore(at int) bool {
	return slices.ContainsFunc(r.statements[max(at-near, 0):at], func(s *statement) bool {
		return s.isMarked() || s.head().level == unmarked && alarm.Matches(s.text()) && !advice.Matches(s.head().text)
	})
}

// advisedBefore reports whether a plain line is part of a paragraph of instructions.
func (r Reading) advisedBefore(at int) bool {
	return r.statements[at].head().level == unmarked && at > 0 && strings.HasSuffix(r.statements[at-1].head().text, ":")
}

func (r Reading) complaintAt(at int) Complaint {
	return r.inContext(r.statements[at].candidates()[0], at)
}

// inContext completes a reading of one statement with the help of those around it.
func (r Reading) inContext(c Complaint, at int) Complaint {
	s := r.statements[at]
	c.at, c.Frames = at, s.frames
	c.Survived = !s.isMarked() && s.head().level != unmarked || !s.thrown && recovers.Matches(s.head().text)

	paragraph := s.text()
	paragraph = paragraph[:min(len(paragraph), maxText)]
	for _, next := range r.statements[at+1 : min(at+near, len(r.statements))] {
		if len(paragraph) > maxText/2 || next.thrown || next.isMarked() && !advice.Matches(next.head().text) || next.head().level == informs && progress.Matches(next.head().text) {
			break
		}
		paragraph += "\n" + next.text()
	}
	c.Advice, c.Command = adviceIn(paragraph), commandIn(paragraph)
	c.Panic = panics.Matches(s.head().text)
	c.Optional, c.Disabling = dispensable.Matches(paragraph), disables.Matches(s.text())
	purpose := neededFor.Group(s.text())
	c.Conditional, c.SaysSet = purpose != "" && !wholeServer.Matches(purpose), saysSet.Matches(s.text())
	c.Needs = cmp.Or(c.Needs, framework.Group(paragraph))
	c.addNames(s, paragraph)
	if c.Kind == Unknown && (c.Command != "" || c.Advice != "" || len(c.Options) > 0 && !s.head().npm && !failedRun.Matches(paragraph)) {
		c.Kind, c.Rule, c.Basis = Demand, "advice", Prose
	}
	if c.Subject == "" && (c.OfNetwork() || c.Is(Untrusted, NotTLS, Rejected, BadStatus)) {
		c.Subject = cmp.Or(addressIn(paragraph), addressIn(strings.Join(s.source, "\n")), r.addressBefore(at))
	}
	// Attempts are counted, and the same error may be logged under several headings.
	said := withoutDigits(c.text)
	for _, earlier := range r.statements[max(at-maxSkipped, 0):at] {
		text := earlier.gist()
		if said != "" && strings.Contains(text, said) || c.Subject != "" && c.OfNetwork() && strings.Contains(earlier.text(), c.Subject) && earlier.isMarked() {
			c.Repeats++
		}
	}
	return c
}

const (
	panics pattern = `^panic: |^thread .* panicked at `
	// connecting is how a program announces the address that its next error is about.
	connecting pattern = `(?i)connect|database|backend|endpoint|\b(?:url|host|using)\b`
)

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

// gist is a statement without the counts and times that change when it is repeated.
func (s *statement) gist() string { return withoutDigits(s.text()) }

func (r Reading) addressBefore(at int) string {
	for _, s := range slices.Backward(r.statements[max(at-4, 0):at]) {
		if address := addressIn(s.text()); address != "" && connecting.Matches(s.text()) && !progress.Matches(s.text()) {
			return address
		}
	}
	return ""
}

// telling is the line of a statement that says most: its last cause, or else its first line with content.
func (s *statement) telling() line {
	for _, message := range s.messages {
		for _, l := range slices.Backward(message) {
			if causeLine.Matches(l.text) && len(contentWords(causeLine.Remove(l.text))) > 0 {
				return l
			}
		}
		for _, l := range message {
			if !opensOnly.Matches(l.text) && len(contentWords(thrown.Remove(l.text))) > 0 {
				return l
			}
		}
	}
	return s.head()
}

// opensOnly is a line whose message comes on the next.
const opensOnly pattern = `panicked at \S+:$|^(?:code|errno|syscall|path) \S+$|^Caused by:$|ExceptionGroup`
