package causes

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// usualService is what listens on a port by default.
func usualService(port string) string {
	return map[string]string{
		"1433": "SQL Server", "1521": "Oracle", "3306": "MySQL", "5432": "PostgreSQL", "5672": "RabbitMQ", "6333": "Qdrant", "6379": "Redis", "7687": "Neo4j",
		"9092": "Kafka", "9200": "Elasticsearch", "9222": "Chrome with --remote-debugging-port", "11434": "Ollama", "19530": "Milvus", "27017": "MongoDB",
	}[port]
}

// peers names the addresses that a server is connected to.
func peers(activity evidence.Activity) string {
	var named []string
	for _, peer := range activity.Peers {
		if _, port := (complaint.Complaint{Subject: peer}).HostAndPort(); usualService(port) != "" {
			peer += " (usually " + usualService(port) + ")"
		}
		named = append(named, peer)
	}
	return some(named, 3)
}

func unreachableBackend(in *inquiry) *Finding {
	if !in.failedOn(complaint.Refused, complaint.Unresolved, complaint.Unanswered, complaint.NoEngine) {
		return nil
	}
	if in.said.Is(complaint.NoEngine) {
		return in.engineFinding()
	}
	return in.backendFinding()
}

func (in *inquiry) backendFinding() *Finding {
	checked := in.checked()
	address := checked.Subject
	host, port := complaint.Complaint{Subject: address}.HostAndPort()
	f := in.fromComplaint(backendUnreachable, "the server cannot reach %s%s", address, in.setIn())
	service := cmp.Or(usualService(port), "the program that should listen there")
	switch local := complaint.IsLoopback(host); {
	case address == "":
		return in.advise(f.reworded(in.saying("the server cannot reach something that it depends on")), "see that it is running, and that its address in %s is right", in.whereSet())
	case slices.ContainsFunc(checked.Settings, func(name string) bool { return strings.HasSuffix(strings.ToUpper(name), "_PROXY") }):
		return f.reworded("the server cannot reach its proxy "+address+in.setIn()).help("start the proxy, or correct or remove %s", in.heldIn())
	case in.said.Is(complaint.Unresolved) && in.takesUserForHost(host):
		return in.fromComplaint(settingInvalid, "the password in a URL of the entry holds a #, / or ?, so the server takes the user's name for the host").
			help("in the password, write %%23 for #, %%2F for /, %%3F for ? and %%40 for @")
	case in.said.Is(complaint.Unresolved) && (host == "http" || host == "https"):
		return in.fromComplaint(settingInvalid, "the server wants a bare host name, and takes %s for it%s", host, in.setIn()).help("remove %s:// from %s", host, in.whereSet())
	case in.said.Is(complaint.Unresolved):
		f.Message += ": there is no such host, or the DNS look-up fails"
		return in.advise(f, "check the network and any VPN, and the host's name in %s", in.whereSet())
	case in.leftUnanswered():
		return in.advise(f.reworded(address+in.setIn()+" takes the server's request, but has not answered in time"), "that service is stuck or overloaded: restart it or try later, and look at its own log")
	case in.said.Seen != nil && in.said.Is(complaint.Unanswered):
		f.Message += ": " + howItEnded(in.said.Seen.Code)
	case local && in.run.Role == launchers.RunsContainer:
		f.Message += ", because inside a container that address is the container itself"
		return f.help("write host.docker.internal for the host in %s; on Linux, also give docker --add-host=host.docker.internal:host-gateway", in.whereSet())
	case strings.Contains(host, ":") && in.prove(f, in.ipv4Fixes()...).Helped():
		f.Message += ": it takes localhost for the IPv6 address ::1, and the service listens on 127.0.0.1 alone"
		return f
	case local && checked.Holder != nil:
		f.Message += ", although " + checked.Holder.Name + " listens on that port"
		return in.advise(f, "see that this is the right program, and that it listens on %s", host)
	case local || host == "":
		f.Message += ", where nothing is listening"
		return in.advise(f, "start %s, or put the right address in %s", service, in.whereSet())
	case in.said.Is(complaint.Refused):
		f.Message += ", which refuses the connection"
		return in.advise(f, "see that the service runs there, and check the host and port in %s", in.whereSet())
	}
	return in.advise(f, "check the network, any VPN, proxy or firewall, and the address in %s", in.whereSet())
}

// leftUnanswered reports whether the connection for a request was made, and the server then stopped waiting.
func (in *inquiry) leftUnanswered() bool {
	request := in.said.Seen
	return request != nil && request.Kind == evidence.Requests && in.said.Is(complaint.Unanswered) && howItEnded(request.Code) == tooLate &&
		in.seen(func(o evidence.Operation) bool {
			return o.Kind == evidence.Connects && o.Peer() == request.Peer() && !o.Open && o.Code == ""
		}) != nil
}

const tooLate = "it has not answered in time"

// howItEnded words the error of a connection that was neither refused nor unknown.
func howItEnded(code string) string {
	switch {
	case pattern(`(?i)RESET|CLOSED|PIPE|SOCKET$|Disconnected|Protocol|ReadError|EOF`).Matches(code):
		return "the connection is reset or closed without an answer"
	case strings.HasSuffix(code, "UNREACH"):
		return "there is no route to it"
	}
	return tooLate
}

func (in *inquiry) takesUserForHost(host string) bool {
	return slices.ContainsFunc(slices.Concat(in.Server.Env, in.Server.Argv), func(value string) bool {
		_, rest, found := strings.Cut(value, "://"+host+":")
		return found && !strings.Contains(host, ".") && strings.Contains(rest, "@")
	})
}

// wordlessBackend is a server that fails without a word, while the service that its entry names is down.
func wordlessBackend(in *inquiry) *Finding {
	checked := in.checked()
	if !checked.Closed || in.exited() && in.Trace.Exit.Code == 0 || in.ignoresStdin() {
		return nil
	}
	_, port := complaint.Complaint{Subject: checked.Subject}.HostAndPort()
	return in.withOutput(backendUnreachable.finding(suspected, "the server gives no reason, but nothing is listening on %s%s", checked.Subject, in.setIn())).
		with("server", in.ending()).help("start %s, or put the right address in %s", cmp.Or(usualService(port), "the program that should listen there"), in.whereSet())
}

// ipv4Fixes write 127.0.0.1 for localhost, or make Node prefer it.
func (in *inquiry) ipv4Fixes() []fixes.Fix {
	fix := fixes.Fix{ID: "ipv4", Title: "write 127.0.0.1 for localhost in " + in.heldIn(), Reach: fixes.Respelling}
	for _, pair := range in.Server.Env {
		if name, value := environ.Split(pair); slices.Contains(in.checked().Settings, name) && strings.Contains(value, "localhost") {
			fix.Edit.Env = append(fix.Edit.Env, name+"="+strings.Replace(value, "localhost", "127.0.0.1", 1))
		}
	}
	if at := slices.IndexFunc(in.Server.Argv, func(word string) bool { return strings.Contains(word, "localhost") }); at > 0 && fix.Edit.Env == nil {
		fix.Edit.Argv = slices.Clone(in.Server.Argv)
		fix.Edit.Argv[at] = strings.Replace(fix.Edit.Argv[at], "localhost", "127.0.0.1", 1)
	}
	switch {
	case fix.Applicable() && in.heldIn() != "":
		return []fixes.Fix{guess(fix)}
	case in.runtime().Name == "node" && !in.env.Has("NODE_OPTIONS"):
		return []fixes.Fix{guess(fixes.SetVariable("NODE_OPTIONS", "--dns-result-order=ipv4first"))}
	}
	return nil
}

// backendName is the service within a sentence.
func (in *inquiry) backendName() string { return cmp.Or(in.checked().Subject, "the service behind it") }

func distrustedBackend(in *inquiry) *Finding {
	if !in.failedOn(complaint.Untrusted, complaint.NotTLS) {
		return nil
	}
	f := in.fromComplaint(tlsUntrusted, "the server does not trust the certificate of %s%s", in.backendName(), in.setIn())
	if in.said.Is(complaint.NotTLS) {
		return in.fromComplaint(settingInvalid, "the server speaks TLS to %s%s, which does not", in.backendName(), in.setIn()).help("write http:// for https://, or the service's TLS port, in %s", in.whereSet())
	}
	switch in.runtime().Name {
	case "node", "bun":
		return f.help("set NODE_EXTRA_CA_CERTS in the entry's env to the PEM file of the authority that signed it")
	case "java":
		return f.help("add the authority that signed it to Java's trust store, with keytool -importcert")
	}
	return f.help("set SSL_CERT_FILE and REQUESTS_CA_BUNDLE in the entry's env to a PEM file that holds the authority that signed it")
}

func failingBackend(in *inquiry) *Finding {
	if in.failedOn(complaint.WebPage) {
		return in.fromComplaint(backendError, "%s%s answers the server with a web page, where it expects data", in.backendName(), in.setIn()).
			help("open that address in a browser, since a network may want you to log in first; otherwise check the address and its path in %s", in.whereSet())
	} else if !in.failedOn(complaint.BadStatus) {
		return nil
	}
	status := in.said.Value
	f := in.fromComplaint(backendError, "%s answers the server with HTTP %s%s", in.backendName(), status, in.setIn()).reworded(in.saying("the server gets HTTP " + status + " from " + in.backendName() + in.setIn()))
	switch {
	case status == "429":
		return in.advise(f, "wait, or raise the account's limit; a key of your own often has a higher one")
	case strings.HasPrefix(status, "5"):
		return in.advise(f, "see whether that service is up, and try again later")
	case status == "410":
		return f.by(author).help("that service has removed what the server asks for: update the server, or tell its author")
	case in.Trace.Call != nil && len(in.Trace.Call.Arguments) > 0:
		return in.advise(f, "check the call's arguments, %s, since they may name what is not there; then the whole address, with its path, in %s", some(in.Trace.Call.Arguments, 4), in.whereSet())
	}
	return in.advise(f, "check the whole address, with its path, in %s", in.whereSet())
}

// credentials names the entry's settings that look like them.
func (in *inquiry) credentials() []string {
	var names []string
	for _, pair := range in.Server.Env {
		if name, value := environ.Split(pair); redact.SecretName(name) || strings.Contains(value, "://") && strings.Contains(value, "@") {
			names = append(names, name)
		}
	}
	for _, word := range in.run.Words[min(in.run.Target+1, len(in.run.Words)):] {
		if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(name, "--") && redact.SecretName(name) {
			names = append(names, name)
		} else if strings.Contains(word, "://") && strings.Contains(word, "@") {
			names = append(names, "the URL among its arguments")
		}
	}
	return names
}

func rejectedCredentials(in *inquiry) *Finding {
	if !in.failedOn(complaint.Rejected) {
		return nil
	}
	return in.credentialsFinding()
}

func (in *inquiry) credentialsFinding() *Finding {
	if unset := complaint.UnsetCredentials(in.Trace.Observed); in.said.Seen != nil && in.credentials() == nil && len(unset) > 0 {
		f := in.fromComplaint(envMissing, "%s rejects the server with HTTP %s, and %s is not set", in.backendName(), in.said.Value, unset[0]).about(unset[0])
		f.Certainty = suspected
		return f.help("add %s to the entry's env", unset[0])
	}
	if seen := in.said.Seen; seen != nil && seen.Status == http.StatusForbidden && !seen.Credential && in.credentials() == nil {
		return in.advise(in.fromComplaint(backendError, "%s%s forbids the server's request with HTTP 403", in.backendName(), in.setIn()),
			"see in that service's own settings whether it allows this kind of request, and from your address; or it may want a key, and the entry holds none")
	}
	f := in.fromComplaint(credentialsRejected, "%s", in.saying("the server's credentials are rejected by "+in.backendName()))
	if given := in.credentials(); given != nil && in.heldIn() != "" && !slices.Contains(given, in.heldIn()) {
		return in.advise(f, "check that %s is whole, has not expired, has the rights that the server needs, and is for the address in %s", some(given, 3), in.heldIn())
	} else if given != nil {
		return in.advise(f, "check that %s is whole, has not expired and has the rights that the server needs", some(given, 3))
	}
	return in.advise(f, "the entry holds no key or password; add the one that the server's instructions name, or sign in again")
}
