package mcpclient

import (
	"context"
	"encoding/json"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

// Definitions starts a server for its tools as it defines them, which a trace does not keep. ok means that the list is whole.
func (c Client) Definitions(ctx context.Context, launch evidence.Launch) (tools []json.RawMessage, ok bool) {
	if launch.FallsBack && launch.Transport != evidence.Stdio {
		launch.FallsBack, launch.Transport = false, evidence.HTTP
		if tools, ok = c.Definitions(ctx, launch); ok {
			return tools, true
		}
		launch.Transport = evidence.SSE
	}
	c.Probes = c.Probes && launch.Transport != evidence.SSE
	talk, open := newDialogue(c, launch), connect
	if launch.Transport == evidence.Stdio {
		open = startProcess
	}
	talk.divert = func(e *wire.Event) {
		if talk.log.Take(e); e.Kind == wire.Result && e.Method == transcript.ListTools {
			tools = append(tools, e.Members().Object("result").List("tools")...)
		}
	}
	if open(ctx, talk) != nil {
		return nil, false
	}
	talk.deadline = time.Now().Add(c.Timeout)
	trace := talk.link.close(ctx, talk.play(ctx))
	return tools, trace.End == evidence.EndReady && len(tools) >= trace.Tools.Count
}
