package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/evidence"
)

const (
	// Nothing is shown before this, so a quick check prints no progress at all.
	liveAfter  = 300 * time.Millisecond
	drawEvery  = 100 * time.Millisecond
	plainAfter = 2 * time.Second
)

// progress shows on stderr what is known and what is being waited for. With colour it redraws a few lines,
// which the final screen replaces. Otherwise it prints what is new.
type progress struct {
	app   *app
	style report.Style
	since time.Time

	mu       sync.Mutex
	waiting  map[string]*wait
	examined []*examined
	// watching is true during a check, and false during the launches of a repair.
	watching bool
	held     bool
	drawn    []string
	timer    *time.Timer
}

type wait struct {
	since, printedAt time.Time
	state, printed   string
}

// examined is the latest that is known of one server.
type examined struct {
	latest  *evidence.Case
	settled bool
	// lines word it, once it has been drawn. printed are those that a plain terminal has had.
	lines, printed []string
}

func (e *examined) is(config, client, name string) bool {
	return e.latest.Config == config && e.latest.Server.Rules.Client == client && e.latest.Server.Name == name
}

func (a *app) newProgress() *progress {
	return &progress{app: a, style: a.style(a.stderr), since: time.Now(), waiting: map[string]*wait{}}
}

func (p *progress) update(server, state string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if state == "" {
		delete(p.waiting, server)
		if !p.watching {
			p.redraw(nil)
		}
		return
	}
	if p.waiting[server] == nil {
		p.waiting[server] = &wait{since: time.Now(), printedAt: time.Now()}
	}
	p.waiting[server].state = state
	if p.timer == nil {
		p.timer = time.AfterFunc(liveAfter, p.draw)
	}
}

// suspect prints a likely cause for good, since the wait behind it can be long.
func (p *progress) suspect(server, cause string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw(nil)
	p.app.say(p.app.stderr, "%s: likely cause: %s; waiting as long as its client would, in case it recovers", server, cause)
}

// watch gathers what becomes known of each server, until stop returns it.
func (p *progress) watch(byClient bool) (stop func() []*examined) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watching, p.style.ByClient = true, byClient
	return func() []*examined {
		p.mu.Lock()
		defer p.mu.Unlock()
		known := p.examined
		p.watching, p.examined = false, nil
		clear(p.waiting)
		p.redraw(nil)
		return known
	}
}

func (p *progress) learn(c *evidence.Case, settled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.watching {
		return
	}
	at := slices.IndexFunc(p.examined, func(e *examined) bool { return e.is(c.Config, c.Server.Rules.Client, c.Server.Name) })
	if at < 0 {
		at, p.examined = len(p.examined), append(p.examined, &examined{})
	}
	e := p.examined[at]
	e.latest, e.settled, e.lines = snapshot(c), settled, nil
}

// snapshot copies as much of a case as later experiments change.
func snapshot(c *evidence.Case) *evidence.Case {
	copied := *c
	copied.Experiments = slices.Clone(c.Experiments)
	for i, e := range copied.Experiments {
		if e.Next != nil {
			copied.Experiments[i].Next = snapshot(e.Next)
		}
	}
	return &copied
}

// hold clears the terminal for a question, until release is called. A nil progress has nothing to clear.
func (p *progress) hold() (release func()) {
	set := func(held bool) {
		if p != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.held = held
			p.redraw(nil)
		}
	}
	set(true)
	return func() { set(false) }
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) == 0 && !p.watching {
		p.timer = nil
		return
	}
	p.timer.Reset(drawEvery)
	switch {
	case p.held:
	case p.style.Colour:
		p.redraw(p.liveLines())
	default:
		p.printNews()
	}
}

func (p *progress) linesOf(e *examined) []string {
	if e.lines == nil {
		line, cause := report.Preview(e.latest, e.settled, p.app.secrets, p.style)
		e.lines = []string{"  " + line}
		if cause != "" {
			e.lines = append(e.lines, "    "+cause)
		}
	}
	return e.lines
}

func (p *progress) waitingLine(server string) string {
	w := p.waiting[server]
	return strings.ReplaceAll(p.app.safe("%s: %s (%.0fs)", server, w.state, time.Since(w.since).Seconds()), "\n", " ")
}

// liveLines fit the terminal, since a line that has wrapped or scrolled away cannot be erased.
func (p *progress) liveLines() []string {
	var working, others []string
	for _, e := range p.examined {
		if lines := p.linesOf(e); len(lines) == 1 {
			working = append(working, lines...)
		} else {
			others = append(others, lines...)
		}
	}
	lines := append(working, others...)
	if servers := slices.Sorted(maps.Keys(p.waiting)); len(servers) > 1 {
		lines = append(lines, fmt.Sprintf("  %s, and %d more", p.waitingLine(servers[0]), len(servers)-1))
	} else if len(servers) == 1 {
		lines = append(lines, "  "+p.waitingLine(servers[0]))
	}
	if len(lines) == 0 {
		return nil
	}
	narrower := p.style
	narrower.Width-- // the last column has to stay free
	lines = strings.Split(narrower.Wrap(strings.Join(lines, "\n")), "\n")
	_, height := terminalSize(p.app.stderr)
	lines = lines[max(len(lines)-max(height-2, 1), 0):]
	for i, line := range lines {
		lines[i] = p.style.Clip(line)
	}
	return lines
}

func (p *progress) redraw(lines []string) {
	if slices.Equal(lines, p.drawn) {
		return
	}
	var text strings.Builder
	// Line by line, since some terminals take erasing from the top for a clear, and keep the lines in their history.
	text.WriteString(strings.Repeat("\r\x1b[K\x1b[A\x1b[K", len(p.drawn)))
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	fmt.Fprint(p.app.stderr, text.String())
	p.drawn = lines
}

func (p *progress) printNews() {
	for _, e := range p.examined {
		// A pipe gets each server's first cause, and only once the check has turned out to be slow.
		worthPiping := e.printed == nil && len(p.linesOf(e)) > 1 && time.Since(p.since) >= plainAfter
		if lines := p.linesOf(e); !slices.Equal(lines, e.printed) && (worthPiping || isTerminal(p.app.stderr)) {
			e.printed = lines
			fmt.Fprintln(p.app.stderr, p.style.Wrap(strings.Join(lines, "\n")))
		}
	}
	for _, server := range slices.Sorted(maps.Keys(p.waiting)) {
		if w := p.waiting[server]; w.state != w.printed && time.Since(w.printedAt) >= plainAfter {
			w.printed, w.printedAt = w.state, time.Now()
			fmt.Fprintln(p.app.stderr, p.waitingLine(server))
		}
	}
}
