package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcp-doctor/doctor/internal/mcpclient"
	"mcp-doctor/doctor/internal/signin"
	"mcp-doctor/internal/evidence"
)

// consentWait is how long the user has in the browser, unless they have given a timeout.
const consentWait = 3 * time.Minute

// Session says how a session with a server is opened and kept.
type Session struct {
	// Wait is how long a URL may take to come up.
	Wait time.Duration
	// Hold is how long a server that works is left idle, before it is used again.
	Hold time.Duration
	// SignIn signs in without asking first. It needs Accounts.
	SignIn   bool
	Accounts *Accounts
	// WithArguments keeps the arguments of the calls that failed in a client. Otherwise Reporting asks about each.
	WithArguments, Reporting bool
}

// asking lets servers that start side by side turn to the user one at a time.
var asking sync.Mutex

// Accounts hold the sign-ins of one run.
type Accounts struct {
	// Open sends the user to the page on which they sign in to a server.
	Open func(server, link string)

	// declined is guarded by asking.
	declined []string
	mu       sync.Mutex
	all      []*signin.Account
}

// Close revokes the tokens.
func (a *Accounts) Close() {
	for _, account := range a.all {
		account.Close()
	}
	a.all = nil
}

// serving is nil if nobody has signed in for a URL.
func (a *Accounts) serving(address string) *signin.Account {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if at := slices.IndexFunc(a.all, func(account *signin.Account) bool { return account.Serves(address) }); at >= 0 {
		return a.all[at]
	}
	return nil
}

// token is the client's source of tokens.
func (a *Accounts) token(ctx context.Context, address, refused string) string {
	if account := a.serving(address); account != nil {
		return account.Token(ctx, refused)
	}
	return ""
}

// converse holds a remote server's conversation, and holds it again after a sign-in if the server asks for one.
func (d *Doctor) converse(ctx context.Context, s *subject, launch evidence.Launch, client mcpclient.Client, why purpose) evidence.Trace {
	hadAccount := d.options.Accounts.serving(launch.URL) != nil
	trace := client.Converse(ctx, launch)
	if trace.HTTP != nil && trace.HTTP.SignIn != nil && !hadAccount && why.first && d.signIn(ctx, s, client, launch, trace.HTTP.Challenge) {
		if trace.Call != nil { // those before the one that was turned away have had their effects
			client.Calls = client.Calls[len(client.Calls)-len(trace.Unsent)-1:]
		}
		trace = client.Converse(ctx, launch)
	}
	if account := d.options.Accounts.serving(launch.URL); account != nil && trace.HTTP != nil {
		if trace.End == evidence.EndReady && ctx.Err() == nil {
			account.TryRefresh(ctx)
		}
		trace.HTTP.Grant = account.Grant()
		if trace.HTTP.SignIn != nil {
			trace.HTTP.SignIn = cmp.Or(account.Metadata, trace.HTTP.SignIn)
		}
	}
	return trace
}

// signIn reports whether there is now a token for a launch. It asks, and opens the browser, once for each resource.
func (d *Doctor) signIn(ctx context.Context, s *subject, client mcpclient.Client, launch evidence.Launch, challenge string) bool {
	accounts, name := d.options.Accounts, s.entry.Server.Name
	if accounts == nil || !d.options.SignIn && d.options.Ask == nil {
		return false
	}
	asking.Lock()
	defer asking.Unlock()
	if accounts.serving(launch.URL) == nil && !slices.Contains(accounts.declined, launch.URL) && ctx.Err() == nil {
		d.options.Progress(name, "signing in")
		if !d.options.SignIn && !d.options.Ask(fmt.Sprintf("%s needs a sign-in. The doctor keeps the token only for this check. Sign in now, in your browser?", name)) {
			accounts.declined = append(accounts.declined, launch.URL)
			return false
		}
		account, err := signin.Run(ctx, signin.Options{Origin: client.Origin(launch), Challenge: challenge, Entry: s.config.OAuth(s.entry, d.options.Env),
			Open: func(link string) { accounts.Open(name, link) }, Wait: cmp.Or(d.options.CallTimeout, consentWait), Learn: d.options.Secrets.LearnConfigured})
		if err != nil {
			return false
		}
		accounts.mu.Lock()
		accounts.all = append(accounts.all, account)
		accounts.mu.Unlock()
	}
	return accounts.token(ctx, launch.URL, "") != ""
}
