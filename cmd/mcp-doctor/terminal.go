package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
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

// prompt shows a question and waits for what read gives. ok is false after an interrupt.
func (a *app) prompt(ctx context.Context, question string, read func() string) (answer string, ok bool) {
	defer a.progress.hold()()
	fmt.Fprint(a.stderr, a.style(a.stderr).Wrap(a.safe("%s", question))+" ")
	answers := make(chan string, 1)
	go func() { answers <- strings.TrimSpace(read()) }()
	select {
	case answer = <-answers:
		return answer, true
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return "", false
	}
}

// choose gives the first letter of yes or all, and "" for any other answer.
func (a *app) choose(ctx context.Context, question string) string {
	if ctx.Err() != nil {
		return ""
	}
	answer, _ := a.prompt(ctx, question, func() string {
		line, _ := bufio.NewReaderSize(a.stdin, 16).ReadString('\n')
		return strings.ToLower(line)
	})
	return map[string]string{"y": "y", "yes": "y", "a": "a", "all": "a"}[answer]
}

// askSecret reads a value without showing it.
func (a *app) askSecret(ctx context.Context, field string) (string, error) {
	if !a.interactive() {
		return "", fmt.Errorf("there is no terminal on which to ask for %s; run this command in one, or write %[1]s=VALUE", field)
	}
	terminal := int(a.stdin.(*os.File).Fd())
	if state, err := term.GetState(terminal); err == nil {
		defer func() { _ = term.Restore(terminal, state) }() // an interrupt would leave the echo off
	}
	value, ok := a.prompt(ctx, "Type or paste the value for "+field+" (it is not shown):", func() string {
		typed, _ := term.ReadPassword(terminal)
		fmt.Fprintln(a.stderr)
		return string(typed)
	})
	if !ok || value == "" {
		return "", cmp.Or(ctx.Err(), errors.New("no value was given"))
	}
	return value, nil
}

func (a *app) consent(ctx context.Context) doctor.Consent {
	consent := doctor.Consent{Tell: a.tell}
	if a.interactive() {
		consent.Ask = func(question string) bool { return a.choose(ctx, question+" [y/N]") == "y" }
		consent.AskEach = func(question string) (yes, all bool) {
			answer := a.choose(ctx, question+" [y/N/all]")
			return answer != "", answer == "a"
		}
	}
	return consent
}

func (a *app) tell(line string) { a.say(a.stderr, "%s", line) }
