package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"mcp-doctor/doctor"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// terminalSize is the classic one for a terminal that does not say, and zero for anything else.
func terminalSize(w io.Writer) (width, height int) {
	if !isTerminal(w) {
		return 0, 0
	}
	width, height, _ = term.GetSize(int(w.(*os.File).Fd()))
	return cmp.Or(width, 80), cmp.Or(height, 24)
}

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool { return isTerminal(a.stdin) && isTerminal(a.stderr) }

// confirm asks a question to which anything but yes means no.
func (a *app) confirm(ctx context.Context, format string, args ...any) bool {
	defer a.progress.hold()()
	fmt.Fprint(a.stderr, a.style(a.stderr).Wrap(a.safe(format, args...)+" [y/N]")+" ")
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

func (a *app) consent(ctx context.Context) doctor.Consent {
	consent := doctor.Consent{Tell: a.tell}
	if a.interactive() {
		consent.Ask = func(question string) bool { return ctx.Err() == nil && a.confirm(ctx, "%s", question) }
	}
	return consent
}

func (a *app) tell(line string) { a.say(a.stderr, "%s", line) }
