package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool {
	in, isFile := a.stdin.(*os.File)
	out, toFile := a.stderr.(*os.File)
	return isFile && toFile && isTerminal(in) && isTerminal(out)
}

// confirm asks a question to which anything but yes means no.
func (a *app) confirm(ctx context.Context, format string, args ...any) bool {
	fmt.Fprint(a.stderr, a.safe(format, args...)+" [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReaderSize(a.stdin, 16).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return false
	}
}

const (
	// A state is shown once it has lasted this long, so a quick check prints no progress at all.
	liveAfter  = 300 * time.Millisecond
	plainAfter = 2 * time.Second
)

// progress shows what is being waited for: as one live line on a terminal, and as plain lines elsewhere.
type progress struct {
	app  *app
	live bool

	mu      sync.Mutex
	waiting map[string]*wait
	drawn   bool
	timer   *time.Timer
}

type wait struct {
	since, printedAt time.Time
	state, printed   string
}

func (a *app) newProgress() *progress {
	return &progress{app: a, live: a.style(a.stderr).Colour, waiting: map[string]*wait{}}
}

func (p *progress) update(server, state string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if state == "" {
		delete(p.waiting, server)
		p.erase()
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

func (p *progress) erase() {
	if p.drawn {
		_, _ = io.WriteString(p.app.stderr, "\r\x1b[K")
		p.drawn = false
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) == 0 {
		p.timer = nil
		return
	}
	p.timer.Reset(liveAfter)
	for _, server := range slices.Sorted(maps.Keys(p.waiting)) {
		w := p.waiting[server]
		line := strings.ReplaceAll(p.app.safe("%s: %s (%.0fs)", server, w.state, time.Since(w.since).Seconds()), "\n", " ")
		if p.live {
			p.drawLive(line)
			return
		}
		if w.state != w.printed && time.Since(w.printedAt) >= plainAfter {
			w.printed, w.printedAt = w.state, time.Now()
			fmt.Fprintln(p.app.stderr, line)
		}
	}
}

func (p *progress) drawLive(line string) {
	if others := len(p.waiting) - 1; others > 0 {
		line += fmt.Sprintf(", and %d more", others)
	}
	runes := []rune(line)
	if width, _, err := term.GetSize(int(p.app.stderr.(*os.File).Fd())); err == nil && width > 1 {
		runes = runes[:min(len(runes), width-1)] // a wrapped line could not be erased
	}
	fmt.Fprint(p.app.stderr, "\r\x1b[K"+string(runes))
	p.drawn = true
}
