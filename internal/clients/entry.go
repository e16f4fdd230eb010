package clients

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
)

// reader takes the fields of one entry, noting each that has the wrong type.
type reader struct {
	server *evidence.Server
	node   *document.Node
}

func (c *Config) readServer(key document.Path, member document.Member) evidence.Server {
	server := evidence.Server{Name: member.Key, Key: key, Line: member.Line, Transport: evidence.Stdio,
		Written: c.doc.Source(key), Rules: c.Client.Rules}
	r := reader{&server, member.Value}
	if !r.is("the entry", member.Value, document.Object) {
		return server
	}
	command := r.text("command")
	server.Env, server.Cwd, server.URL, server.Headers = r.pairs("env"), r.text("cwd"), r.text("url"), r.pairs("headers")
	switch {
	case command != "":
		server.Proxy, server.Argv = splitProxy(append([]string{command}, r.list("args")...))
	case server.URL != "":
		server.Transport = evidence.HTTP
		if r.text("type") == "sse" {
			server.Transport = evidence.SSE
		}
	case len(server.Problems) == 0:
		r.invalid("command", member.Value, "the entry has no command")
	}
	if disabled := member.Value.Get("disabled"); disabled != nil && disabled.Text == "true" {
		server.Skip = "disabled in the config"
	}
	return server
}

// splitProxy separates our own proxy from the server that it wraps.
func splitProxy(argv []string) (proxy, server []string) {
	program := strings.ToLower(path.Base(strings.ReplaceAll(argv[0], `\`, "/")))
	end := slices.Index(argv, "--")
	if strings.HasPrefix(program, "mcp-doctor") && end > 1 && end < len(argv)-1 && argv[1] == "proxy" {
		return argv[: end+1 : end+1], argv[end+1:]
	}
	return nil, argv
}

func (r reader) invalid(id string, at *document.Node, message string) {
	r.server.Problems = append(r.server.Problems, evidence.Problem{ID: id, Code: "config-invalid-entry", Fatal: true,
		Message: message, Line: at.Line, Column: at.Column, Help: fmt.Sprintf("correct line %d of the config", at.Line)})
}

func (r reader) is(name string, node *document.Node, kind document.Kind) bool {
	if node != nil && node.Kind != kind {
		r.invalid(name, node, fmt.Sprintf("%s is %s, but must be %s", name, node.Kind, kind))
	}
	return node != nil && node.Kind == kind
}

func (r reader) text(field string) string {
	if node := r.node.Get(field); r.is(field, node, document.String) {
		return node.Text
	}
	return ""
}

func (r reader) list(field string) (texts []string) {
	if node := r.node.Get(field); r.is(field, node, document.Array) {
		for i, item := range node.Items {
			r.is(fmt.Sprintf("item %d of %s", i+1, field), item, document.String)
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func (r reader) pairs(field string) (pairs []string) {
	if node := r.node.Get(field); r.is(field, node, document.Object) {
		for _, member := range node.Members {
			r.is(field+"."+member.Key, member.Value, document.String)
			pairs = append(pairs, member.Key+"="+member.Value.Text)
		}
	}
	return pairs
}

func (c *Config) launch(server evidence.Server) evidence.Launch {
	env := c.Client.inherit(c.machine).With(server.Env...)
	dir := c.Client.folder(c.machine)
	if c.Client.HonoursCwd {
		dir = within(c.machine.Env, dir, cmp.Or(server.Cwd, dir))
	}
	return evidence.Launch{Source: evidence.Modelled, Transport: server.Transport, Argv: server.Argv, Env: env.Vars,
		Dir: dir, Spawn: c.Client.spawn, URL: server.URL, Headers: server.Headers}
}

// within makes a path absolute by the rules of the machine's system, which need not be ours.
func within(env environ.Env, base, name string) string {
	if env.OS != "windows" {
		if path.IsAbs(name) {
			return name
		}
		return path.Join(base, name)
	}
	if strings.HasPrefix(name, `\`) || strings.HasPrefix(name, "/") || len(name) > 1 && name[1] == ':' {
		return name
	}
	return strings.TrimRight(base, `\`) + `\` + name
}
