package doctor

import (
	"context"
	"net/http"
	"slices"
	"time"

	"mcp-doctor/doctor/internal/origin"
	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

const awaitEvery = 100 * time.Millisecond

// Await waits until the remote servers of the configs are up, or only those with this name if it is not empty.
// It gives up in silence after the limit, since the check that follows says what is wrong.
func (d *Doctor) Await(ctx context.Context, configs []*clients.Config, name string) {
	limit := d.options.Wait
	if limit == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var awaited []string
	for _, config := range configs {
		for _, entry := range config.Entries {
			server, address := entry.Server, entry.Launch.URL
			if address == "" || server.Skip != "" || name != "" && server.Name != name || slices.Contains(awaited, address) {
				continue
			}
			awaited = append(awaited, address)
			d.options.Progress(server.Label(), "waiting for it to come up")
			d.awaitOne(ctx, entry)
			d.options.Progress(server.Label(), "")
		}
	}
}

// awaitOne asks with OPTIONS, which opens no session: a server that serves only one would have none left for the check.
func (d *Doctor) awaitOne(ctx context.Context, entry clients.Entry) {
	launch := entry.Launch
	client, err := origin.New(origin.Options{URL: launch.URL, Env: environ.Env{OS: hostOS, Vars: launch.Env}, Dir: launch.Dir,
		Node: clients.RunsOnNode(entry.Server.Rules), UserAgent: "mcp-doctor/" + d.options.Version})
	if err != nil {
		return
	}
	defer client.Close()
	for pause := awaitEvery; ; pause = min(2*pause, time.Second) {
		response, failure := client.Do(ctx, http.MethodOptions, client.URL, nil, nil)
		if response != nil {
			response.Close()
		}
		if failure == nil || !comingUp(failure) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// comingUp is true of what a server, or the container port or proxy in front of it, does while it starts.
func comingUp(failure *evidence.Failure) bool {
	early := []evidence.HTTPFault{evidence.NameNotFound, evidence.ConnectRefused, evidence.ConnectTimeout, evidence.NoConnection, evidence.Dropped, evidence.TLSFailed}
	return slices.Contains(early, failure.Fault) ||
		slices.Contains([]int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, failure.Status)
}
