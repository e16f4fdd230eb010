package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

func (r *reader) readCommand() {
	command, wantsList := r.get(r.commandKey), r.client.fields.commandList
	var words []string
	switch {
	case is(command, document.Array):
		r.layout, words = listInCommand, r.list("command", r.commandKey)
	case r.text(r.commandKey) != "":
		words = []string{command.Text}
	}
	if len(words) == 0 || strings.TrimSpace(words[0]) == "" {
		return
	}
	args := r.readArgs()
	r.server.Proxy, r.server.Argv = splitProxy(slices.Concat(words, args))
	hasArgs, isList := r.get(r.argsKey) != nil, command.Kind == document.Array
	whole := slices.Concat(words, args)
	switch {
	case r.client.Generic() && isList && len(args) > 0:
		r.layout = malformed
	case r.client.Generic():
	case wantsList && (!isList || len(args) > 0):
		r.layout = malformed
		r.mendable("command-shape", command, r.client.who()+" takes the program and its arguments as one list in command",
			"put the program and its arguments in one list", true, func(s *splicer) {
				s.set(document.Strings(whole...), r.field(r.commandKey)...)
				if hasArgs {
					s.remove(r.field(r.argsKey)...)
				}
			})
	case !wantsList && isList:
		r.layout = malformed
		r.mendable("command-shape", command, r.commandKey+" is a list, but "+r.client.who()+" takes the program alone there",
			"keep the program in "+r.commandKey+" and move the rest to args", true, func(s *splicer) {
				s.set(document.Text(whole[0]), r.field(r.commandKey)...)
				s.set(document.Strings(whole[1:]...), r.field(r.argsKey)...)
			})
	case r.client.fields.argsRequired && !hasArgs:
		r.mendable("args-missing", r.node, "the entry has no args, which "+r.client.who()+" requires even when there are none",
			"add an empty list as args", true, func(s *splicer) { s.set(document.Strings(), r.field(r.argsKey)...) })
	case r.client.fields.lineInURL:
		r.report(command, evidence.Problem{ID: "runbook-form", Code: evidence.ConfigInvalidEntry,
			Message: "the gateway's runbook shows command and args, but its source has no such fields, so it probably cannot start this server",
			Help:    "put the whole command line in url", Suspected: true}, nil)
	}
}

func (r *reader) readArgs() []string {
	node := r.get(r.argsKey)
	if !is(node, document.String) {
		return r.list("args", r.argsKey)
	}
	r.layout = malformed
	const message = "args is one piece of text, but must be a list"
	words, sure := r.wordsIn(node.Text)
	if !sure {
		r.invalid("args-string", node, message, `write each argument as an item of its own, as in ["-y", "name"]`)
		return []string{node.Text}
	}
	r.mendable("args-string", node, message, "make args a list with one item for each argument", true,
		func(s *splicer) { s.set(document.Strings(words...), r.field(r.argsKey)...) })
	return words
}

// wordsIn splits arguments that were written as one string, unless a space in them may be part of a path.
func (r *reader) wordsIn(text string) (words []string, sure bool) {
	if list := parseJSON([]byte(text)); is(list, document.Array) {
		return texts(list), true
	}
	rooted := func(word string) bool {
		return word != "" && strings.Contains(`/\~.$`, word[:1]) || len(word) > 2 && word[1] == ':'
	}
	if !strings.ContainsAny(text, " \t\"'") && text != "" || rooted(text) && r.machine.exists(text) {
		return []string{text}, true
	}
	system := r.machine.Env.OS
	if strings.Contains(text, `:\`) {
		system = "windows"
	}
	words = launchers.SplitLine(text, system)
	for i := 0; i+1 < len(words); i++ {
		last := words[i][strings.LastIndexAny(words[i], `/\`)+1:]
		open := rooted(words[i]) && !strings.Contains(last, ".") && !strings.Contains(words[i], " ")
		if open && !rooted(words[i+1]) && !strings.HasPrefix(words[i+1], "-") {
			return nil, false
		}
	}
	return words, words != nil || strings.TrimSpace(text) == ""
}

// splitProxy separates our own proxy from the server that it wraps.
func splitProxy(argv []string) (proxy, server []string) {
	end := slices.Index(argv, "--")
	if end > 1 && end < len(argv)-1 && argv[1] == "proxy" && strings.HasPrefix(launchers.Program(argv[0]), "mcp-doctor") {
		return argv[: end+1 : end+1], argv[end+1:]
	}
	return nil, argv
}

func (r *reader) readURL() {
	own := r.client.fields.url
	switch {
	case r.get("httpUrl") != nil && slices.Contains(own, "httpUrl"):
		r.urlKey = "httpUrl"
	case len(own) > 0 && len(r.server.Argv) == 0:
		r.urlKey, _ = r.key("url", own, urlKeys(), true)
	default:
		// Nothing is to be renamed, either beside a command or for a client with no remote servers.
		r.urlKey = "url"
		for _, key := range slices.Backward(urlKeys()) {
			if r.get(key) != nil && (len(own) == 0 || slices.Contains(own, key)) {
				r.urlKey = key
			}
		}
	}
	r.server.URL = r.text(r.urlKey)
}

// transportOf understands every client's words.
func transportOf(word string) evidence.Transport {
	switch folded(word) {
	case "stdio", "local":
		return evidence.Stdio
	case "http", "streamablehttp", "httpstreamable", "streamable", "remote":
		return evidence.HTTP
	case "sse":
		return evidence.SSE
	}
	return ""
}

func (r *reader) readTransport() {
	f, server := r.client.fields, &r.server
	r.typeKey = f.typeKey
	if f.anyCase {
		r.typeKey = anyCase(r.connection, f.typeKey)
	}
	if r.client.Generic() && r.get("type") == nil && r.optional("transport") != "" {
		r.typeKey = "transport"
	}
	word := ""
	if r.typeKey != "" {
		word = r.text(r.typeKey)
	}
	said := transportOf(word)
	isLine := said == evidence.Stdio && (!r.client.Generic() || !strings.HasPrefix(server.URL, "http")) ||
		said == "" && !r.client.Generic() && strings.Contains(server.URL, " ")
	if f.lineInURL && isLine && len(server.Argv) == 0 && server.URL != "" {
		server.Proxy, server.Argv = splitProxy(splitWords(server.URL))
		server.URL, r.layout = "", lineInURL
	}
	if server.URL != "" && (len(server.Argv) == 0 || said == evidence.HTTP || said == evidence.SSE) {
		server.Transport, server.Argv, server.Proxy = r.remoteTransport(said), nil, nil
	} else {
		server.URL = ""
	}
	scheme, _, _ := strings.Cut(server.URL, "://")
	switch {
	case r.aimless():
	case server.URL != "" && len(f.url) == 0:
		r.invalid("remote", r.get(r.urlKey), fmt.Sprintf("%s starts only commands from this file, and skips an entry that has just a %s", r.client.who(), r.urlKey),
			"add the address under Settings > Connectors instead, or start a local bridge to it such as mcp-remote")
	case slices.Contains(f.unchecked, word) || server.URL != "" && slices.Contains(f.unchecked, scheme):
		r.skip("it uses a transport that mcp-doctor cannot check")
	case r.typeKey != "":
		r.checkType(word)
	}
}

func (r *reader) remoteTransport(said evidence.Transport) evidence.Transport {
	f := r.client.fields
	if said == evidence.Stdio {
		said = ""
	}
	address, _, _ := strings.Cut(r.server.URL, "?")
	// A URL on the command line has no type that could be wrong.
	r.fallsBack = f.triesBoth && (said == "" || !f.typeBinds) && r.urlKey != "httpUrl" || r.config.Path == "" && f.word(evidence.SSE) != ""
	r.fallsBack = r.fallsBack || f.httpFallsBack && said == evidence.HTTP
	// The address is the only hint of which transport a client that tries both ends up with.
	guesses := f.triesBoth && (said == "" || !f.typeBinds) || said == "" && f.bareURL == ""
	switch {
	case r.urlKey == "httpUrl":
		return evidence.HTTP
	case guesses && strings.HasSuffix(strings.TrimRight(address, "/"), "/sse") && (f.triesBoth || f.word(evidence.SSE) != ""):
		return evidence.SSE
	}
	return cmp.Or(said, f.bareURL, evidence.HTTP)
}

// checkType compares the entry's type with the client's word for what the entry is.
func (r *reader) checkType(word string) {
	f, transport, who := r.client.fields, r.server.Transport, r.client.who()
	right := f.word(transport)
	if transport == evidence.SSE && right == "" && f.triesBoth {
		right = f.word(evidence.HTTP)
	}
	known := slices.ContainsFunc(f.types, func(s spelling) bool { return s.word == word }) ||
		(r.client.Generic() || f.anyCase) && transportOf(word) != ""
	mend := func(s *splicer) { s.set(document.Text(right), r.field(r.typeKey)...) }
	repair := fmt.Sprintf("set %s to %q", r.typeKey, right)
	switch {
	case word == "":
		needed := f.typeRequired || transport != evidence.Stdio && f.bareURL == "" || r.layout == lineInURL
		if needed && r.get(r.typeKey) == nil {
			r.mendable("type-missing", r.node, fmt.Sprintf("the entry has no %s, which %s requires of it", r.typeKey, who), repair, true, mend)
		}
	case right == "":
		r.invalid("type", r.get(r.typeKey), who+" no longer supports SSE servers",
			fmt.Sprintf("use the server's Streamable HTTP address, with %s %q", r.typeKey, f.word(evidence.HTTP)))
	case !known:
		r.mendable("type", r.get(r.typeKey), fmt.Sprintf("%s is %q, but %s calls this kind of server %q", r.typeKey, word, who, right), repair, !f.looseTypes, mend)
	case (transportOf(word) == evidence.Stdio) != (transport == evidence.Stdio):
		has := "a command and no address"
		if transport != evidence.Stdio {
			has = "an address and no command"
		}
		r.mendable("type", r.get(r.typeKey), fmt.Sprintf("%s is %q, but the entry has %s", r.typeKey, word, has), repair, !f.looseTypes, mend)
	}
}

// refuseMixed is for the clients that take an entry with both a command and an address as invalid.
func (r *reader) refuseMixed() {
	if r.get(r.commandKey) != nil && r.get(r.urlKey) != nil {
		r.invalid("mixed", r.get(r.urlKey), fmt.Sprintf("the entry has both %s and %s, which %s refuses", r.commandKey, r.urlKey, r.client.who()),
			"remove the one that you do not need")
	}
}

// refuseField reports a field that belongs to the other kind of entry. Only an empty one is removed, since nothing is lost then.
func (r *reader) refuseField(key, beside string, node *document.Node) {
	message := fmt.Sprintf("the entry has %s beside %s, which %s refuses", key, beside, r.client.who())
	if len(node.Members)+len(node.Items) > 0 || node.Text != "" {
		r.invalid("mixed", node, message, "remove "+key+"; a remote server takes its keys in headers, and a command in env")
		return
	}
	r.mendable("mixed-"+key, node, message, "remove the empty "+key, true, func(s *splicer) { s.remove(r.field(key)...) })
}
