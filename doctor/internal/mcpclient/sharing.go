package mcpclient

import (
	"context"
	"net/http"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/transcript"
)

// visit is a short further session with a remote server, which shows only whether the server takes one.
type visit struct {
	*remote
	wait time.Duration
}

// visit opens a session like this one. It is nil if that could not even be tried.
func (r *remote) visit(ctx context.Context, probes bool, wait time.Duration) (*visit, *evidence.Failure) {
	client := r.talk.Client
	client.Probes, client.HelloLimit = probes, 0
	client.Watch = func(evidence.Trace) evidence.Ending { return "" }
	link, err := newRemote(newDialogue(client, r.talk.launch))
	if err != nil {
		return nil, &evidence.Failure{Error: err.Error()}
	}
	link.visiting = true
	link.start(ctx)
	v := &visit{link, min(wait, client.Timeout)}
	v.talk.deadline = time.Now().Add(v.wait)
	if end := v.talk.greet(ctx); end != "" {
		return v, v.refusal()
	}
	v.talk.write(Message{Method: transcript.Initialized})
	return v, nil
}

func (v *visit) refusal() *evidence.Failure {
	var failure evidence.Failure
	if refused := ask(v.talk, (*transcript.Transcript).Trace).Error; refused != nil {
		failure.Error = refused.Message
	}
	v.change(func() {
		if v.failure != nil {
			failure = *v.failure
		}
	})
	return &failure
}

// ping is nil if the server still answers this session, even with an error.
func (v *visit) ping(ctx context.Context) *evidence.Failure {
	before := v.replies.Load()
	v.talk.request("ping", Params{})
	if v.talk.await(ctx, time.Now().Add(v.wait/3), func(*transcript.Transcript) bool { return v.replies.Load() > before }) != "" {
		return v.refusal()
	}
	return nil
}

func (v *visit) leave(ctx context.Context) {
	if v != nil {
		v.hangUp(ctx)
		v.client.Close()
	}
}

// aboutSessions rules out the refusals that a second client would meet for another reason.
func aboutSessions(ctx context.Context, failure *evidence.Failure) bool {
	return failure != nil && ctx.Err() == nil && failure.Status != http.StatusTooManyRequests && failure.Status != http.StatusUnauthorized
}

// sharing finds out, once a conversation has gone well and ended, whether the server would serve the user's client too.
func (r *remote) sharing(ctx context.Context, took time.Duration) *evidence.Sharing {
	wait := r.talk.Waits.Probe + 3*took
	// The server may need a moment to see that the last client has left.
	afterLeaving := func() (*visit, *evidence.Failure) {
		v, refusal := r.visit(ctx, false, wait)
		if aboutSessions(ctx, refusal) && (refusal.Fault != "" || refusal.Error != "") {
			v.leave(ctx)
			time.Sleep(r.talk.Waits.Pause)
			return r.visit(ctx, false, wait)
		}
		return v, refusal
	}
	limited := func(limit evidence.SessionLimit, refusal *evidence.Failure) *evidence.Sharing {
		if !aboutSessions(ctx, refusal) {
			return nil
		}
		return &evidence.Sharing{Limit: limit, Refusal: *refusal}
	}
	first, refusal := afterLeaving()
	if refusal != nil || r.session == "" && r.endpoint == nil {
		first.leave(ctx)
		return limited(evidence.OneEver, refusal)
	}
	second, refusal := r.visit(ctx, false, wait)
	if refusal == nil {
		defer first.leave(ctx)
		defer second.leave(ctx)
		if unanswered := first.ping(ctx); unanswered != nil && second.ping(ctx) == nil {
			return limited(evidence.NewestOnly, unanswered)
		}
		return nil
	}
	second.leave(ctx)
	first.leave(ctx)
	third, lasting := afterLeaving()
	defer third.leave(ctx)
	if lasting != nil {
		return limited(evidence.OneEver, lasting)
	}
	return limited(evidence.OneAtATime, refusal)
}

// usedUp repeats the first request of a conversation that was refused later, to see whether that is now refused too.
func (r *remote) usedUp(ctx context.Context, failure evidence.Failure) *evidence.Sharing {
	if failure.Fault != evidence.BadStatus || r.firstStatus == failure.Status || r.firstStatus == 0 || !aboutSessions(ctx, &failure) {
		return nil
	}
	again, refusal := r.visit(ctx, r.talk.Probes, r.talk.Waits.Probe)
	again.leave(ctx)
	if again == nil || !aboutSessions(ctx, refusal) || again.firstStatus < http.StatusBadRequest || again.firstStatus == r.firstStatus {
		return nil
	}
	return &evidence.Sharing{Limit: evidence.OneEver, Refusal: *refusal}
}
