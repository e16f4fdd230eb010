package causes

var httpAuth = Cause{"http-auth",
	"The server wants you to sign in, or refuses the token that it was sent.",
	"A server that waits for a browser shows it on stderr.",
	"Sign in once, then restart the client.", user}

func remoteCauses() []Cause { return []Cause{httpAuth} }

func remoteFailure(*inquiry) *Finding { return nil }
