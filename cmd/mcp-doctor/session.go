package main

import (
	"time"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
)

// sessionOptions say how a session with a server is opened and kept.
type sessionOptions struct {
	wait time.Duration
}

func (o *sessionOptions) register(command *cobra.Command) {
	command.Flags().Var((*seconds)(&o.wait), "wait", "first wait up to this long for a URL to come up")
}

func (a *app) session(o sessionOptions) doctor.Session { return doctor.Session{Wait: o.wait} }
