package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor/demo"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/platform"
)

const demoProxyLimit = time.Minute

func (a *app) demoTrafficCommand() *cobra.Command {
	return &cobra.Command{Use: "demo-traffic", Hidden: true, Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { demo.ServeTroubled(a.stdin, a.stdout) }}
}

// demoProxy plays a client that uses a troubled server through the proxy, and shows what the recording holds.
// It works in the scratch folder dir, and fails unless every flag fires.
func (a *app) demoProxy(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	logs := filepath.Join(dir, "proxy-logs")
	slow := (demo.SlowTool * 3 / 4).String()
	a.say(a.stdout, "$ mcp-doctor proxy --slow %s -- notes-server\n  (a client connects, calls seven tools and leaves)\n", slow)
	env := a.env.Only("SystemRoot", "GORACE").With("HOME="+dir, "USERPROFILE="+dir, "MCP_DOCTOR_HOME="+dir)
	proxy, err := platform.Start(evidence.Launch{Env: env.Vars, Dir: dir,
		Argv: []string{self, "proxy", "--quiet", "--server", "notes", "--slow", slow, "--log-dir", logs, "--", self, "demo-traffic"}})
	if err != nil {
		return err
	}
	defer proxy.Close(time.Second)
	go playTroubledRun(proxy)
	select {
	case <-proxy.Done():
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(demoProxyLimit):
		return errors.New("the proxied run did not end")
	}
	path, err := a.findRecording(logs)
	if err != nil {
		return fmt.Errorf("the proxy ended with %s and left no recording", proxy.Exit())
	}
	r, _, err := a.readRecording(path)
	if r == nil {
		return errors.Join(errors.New("the proxy's recording does not open"), err)
	}
	return a.showDemoRecording(r)
}

func playTroubledRun(proxy *platform.Child) {
	defer proxy.Stdin.Close()
	replies := bufio.NewScanner(proxy.Stdout)
	for _, line := range demo.TroubledRun() {
		_, _ = io.WriteString(proxy.Stdin, line.Text+"\n")
		for line.Waits && replies.Scan() && !strings.HasPrefix(replies.Text(), "{") {
		}
	}
}

func (a *app) showDemoRecording(r *recording.Recording) error {
	for _, alert := range r.Alerts {
		a.say(a.stdout, "  %-11s  %s: %s", alert.Flag, alert.Subject, alert.Detail)
	}
	a.say(a.stdout, "")
	for _, line := range r.Profile.Lines() {
		a.say(a.stdout, "%s", strings.TrimRight("  "+line, " "))
	}
	for _, flag := range transcript.Flags() {
		if r.Profile.Flags[flag] == 0 {
			return fmt.Errorf("the proxy did not raise %s", flag)
		}
	}
	return nil
}
