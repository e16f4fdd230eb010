package clients

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
)

// is reports whether a field is there and of the right kind, and notes one of the wrong kind.
func (r *reader) is(id, name string, node *document.Node, kind document.Kind) bool {
	if node != nil && node.Kind != kind {
		r.invalid(id+"-kind", node, fmt.Sprintf("%s is %s, but must be %s", name, node.Kind, kind), fmt.Sprintf("make %s %s", name, kind))
	}
	return is(node, kind)
}

// text reads a field whose key is one that we know, so that it can stand in an ID.
func (r *reader) text(key string) string {
	if node := r.get(key); r.is(folded(key), key, node, document.String) {
		return node.Text
	}
	return ""
}

// optional reads a field without judging it.
func (r *reader) optional(key string) string {
	if node := r.get(key); is(node, document.String) {
		return node.Text
	}
	return ""
}

func (r *reader) number(path ...string) (float64, bool) {
	key, node := path[0], r.node
	for _, step := range path {
		node = node.Get(step)
	}
	if key == "" || node == nil || node.Kind == document.Null {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(node.Text, "_", ""), 64)
	if whole, notWhole := strconv.ParseInt(node.Text, 10, 64); node.Kind == document.String && notWhole == nil {
		if leniency := r.client.fields.scalars; leniency != converted {
			r.mendable(key, node, key+" is in quotes, but must be a number", "remove the quotes", leniency == refused,
				func(s *splicer) { s.set(document.Int(whole), slices.Concat(r.server.Key, path)...) })
		}
		return value, true
	}
	return value, r.is(key, key, node, document.Number) && err == nil
}

// scalar checks one item or value of a field that holds text.
func (r *reader) scalar(id, name string, node *document.Node, quoteAll func(*splicer)) {
	leniency := r.client.fields.scalars
	if id == "env" && r.client.fields.textOnlyEnv {
		leniency = refused
	}
	switch {
	case node.Kind != document.Number && node.Kind != document.Bool:
		r.is(id+"-item", name, node, document.String)
	case leniency != converted:
		r.mendable(id+"-text", node, fmt.Sprintf("%s is %s, but must be text in quotes", name, node.Kind),
			"put quotes around the value", leniency == refused, quoteAll)
	}
}

// quoting mends every number and boolean of a list or object at once, since the client refuses any of them.
func quoting(container *document.Node, path document.Path) func(*splicer) {
	return func(s *splicer) {
		quote := func(step string, node *document.Node) {
			if node.Kind == document.Number || node.Kind == document.Bool {
				s.set(document.Text(node.Text), slices.Concat(path, []string{step})...)
			}
		}
		for i, item := range container.Items {
			quote(strconv.Itoa(i), item)
		}
		for _, member := range members(container) {
			quote(member.Key, member.Value)
		}
	}
}

func (r *reader) list(id, key string) []string {
	node := r.get(key)
	if !r.is(id, key, node, document.Array) {
		return nil
	}
	for i, item := range node.Items {
		r.scalar(id, fmt.Sprintf("item %d of %s", i+1, key), item, quoting(node, r.field(key)))
	}
	return texts(node)
}

// pairs reads env or headers.
func (r *reader) pairs(id string, node *document.Node) (pairs []string) {
	path := r.field(r.envKey)
	if id == "headers" {
		path = r.field(r.headersPath...)
	}
	if is(node, document.Array) && id == "env" && !slices.ContainsFunc(texts(node), func(item string) bool { return strings.Index(item, "=") < 1 }) {
		var fields []document.Field
		for _, item := range (environ.Env{}).With(texts(node)...).Vars {
			name, value := environ.Split(item)
			fields = append(fields, document.Field{Key: name, Value: document.Text(value)})
		}
		r.mendable("env-list", node, r.envKey+" is a list, but must be an object", "write each variable as a name and a value", true,
			func(s *splicer) { s.set(document.Fields(fields...), path...) })
		return texts(node)
	}
	if !r.is(id, id, node, document.Object) {
		return nil
	}
	for _, member := range members(node) {
		if member.Value.Kind == document.Null && r.client.fields.nullUnsets {
			if id == "env" {
				r.unset = append(r.unset, member.Key)
			}
			continue
		}
		r.scalar(id, member.Key+" in "+id, member.Value, quoting(node, path))
		pairs = append(pairs, member.Key+"="+member.Value.Text)
	}
	return pairs
}
