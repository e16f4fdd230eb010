package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
	"mcp-doctor/platform"
	"mcp-doctor/proxy"
)

const (
	slowVariable = "MCP_DOCTOR_SLOW_MS"
	// proxyHeap makes the collector work harder under a flood rather than let the proxy grow.
	proxyHeap = 12 << 20
	// proxyGarbage is the percentage by which the heap may grow between collections. Most of it is buffers, which
	// cost the collector nothing.
	proxyGarbage = 40
)

type proxyOptions struct {
	proxy.Options
	config       string
	fix, observe bool
	slow         time.Duration
}

func (a *app) proxyCommand() *cobra.Command {
	options := proxyOptions{slow: time.Duration(transcript.DefaultSlow), Options: proxy.Options{MaxBody: recording.DefaultMaxBody, MaxLog: recording.DefaultMaxLog}}
	command := &cobra.Command{
		Use:   "proxy [FLAG...] -- COMMAND [ARG...]",
		Short: "Stand between a client and its server, and record what passes",
		Long: "Start a server and pass on everything between it and the client, unchanged. Each run leaves a readable .log\n" +
			"and a .jsonl for mcp-doctor analyze, with secrets masked. mcp-doctor wrap puts this in a config for you.",
		Example:               "  mcp-doctor proxy -- npx -y @modelcontextprotocol/server-memory",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 || args[0] == "":
				return errors.New("give the server's command after --")
			case options.Live && options.Quiet:
				return errors.New("give either --live or --quiet, not both")
			case !command.Flags().Changed("slow"):
				options.slowFrom(a.env.Get(slowVariable))
			}
			return a.proxy(args, options)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.SetInterspersed(false)
	flags.StringVar(&options.LogDir, "log-dir", "", "write the logs to `FOLDER` instead of the state folder")
	flags.Var((*seconds)(&options.slow), "slow", "flag requests that take longer than this; or set "+slowVariable)
	flags.Var((*size)(&options.MaxBody), "max-body", "log this much of each message: a size such as 64k, or all")
	flags.Var((*size)(&options.MaxLog), "max-log", "the most that this run's two logs may take")
	flags.BoolVar(&options.Live, "live", false, "print events on stderr as they pass")
	flags.BoolVarP(&options.Quiet, "quiet", "q", false, "print nothing of the proxy's own")
	flags.StringVar(&options.Output, "output", "", "save the profile as JSON to `FILE`")
	flags.BoolVar(&options.fix, "fix", false, "first set the server's npx folder aside if it is damaged")
	flags.BoolVar(&options.observe, "observe", false, "also record the connections, requests and programs of a Node or Python server")
	flags.StringVar(&options.Server, "server", "", "call the server `NAME` in the logs")
	flags.StringVar(&options.config, "config", "", "the `FILE` that holds this entry, so that its values are masked; wrap sets it")
	return command
}

// slowFrom only warns about a bad value, since a variable can reach a proxy that it was not meant for.
func (o *proxyOptions) slowFrom(text string) {
	if ms, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && ms > 0 && ms < 1e12 {
		o.slow = time.Duration(ms * float64(time.Millisecond))
	} else if text != "" {
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s is ignored, because %q is not a number of milliseconds", slowVariable, text))
	}
}

// size is a flag for a number of bytes.
type size int

const noLimit = 1 << 28

func (s *size) Type() string { return "size" }

func (s *size) String() string {
	if *s >= 1<<20 {
		return fmt.Sprintf("%dm", *s>>20)
	}
	return fmt.Sprintf("%dk", *s>>10)
}

func (s *size) Set(text string) error {
	if text == "all" {
		*s = noLimit
		return nil
	}
	digits := strings.TrimRight(strings.ToLower(text), "kmgib")
	unit, known := map[string]int{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(text)[len(digits):], "b"), "i")]
	number, err := strconv.Atoi(digits)
	if err != nil || !known || number < 0 || number > noLimit/unit {
		return errors.New("give a size up to 256m, such as 500, 64k or 2m, or all")
	}
	*s = size(number * unit)
	return nil
}

// absolute places a path that the user gave, if they gave one.
func (a *app) absolute(path string) string {
	if path == "" {
		return ""
	}
	return platform.Absolute(path, a.dir, a.env.Home())
}

func (a *app) proxy(argv []string, options proxyOptions) error {
	o := options.Options
	o.Launch = evidence.Launch{Source: evidence.Recorded, Transport: evidence.Stdio, Argv: argv, Env: a.env.Vars, Dir: a.dir}
	o.Stdin, o.Stdout, o.Stderr, o.Secrets = a.stdin, a.stdout, a.stderr, a.secrets
	o.Server, o.Slow = cmp.Or(o.Server, launchers.Parse(argv).ServerName()), wire.Span(options.slow)
	o.LogDir, o.Output = cmp.Or(a.absolute(o.LogDir), proxy.LogFolder(a.home())), a.absolute(o.Output)
	d, done := a.newDoctor(checkOptions{}), func() {}
	o.Hooks = d.ProxyHooks(o.Launch, o.Server, options.config, options.fix)
	if options.observe {
		done = d.Observe(&o)
	}
	if o.MaxBody <= recording.DefaultMaxBody {
		debug.SetMemoryLimit(proxyHeap)
		debug.SetGCPercent(proxyGarbage)
	}
	exit := proxy.Run(o)
	done()
	if exit.Signal != "" {
		platform.DieBy(exit.Signal)
	}
	return exitStatus(exit.Code)
}
