package clients

import (
	"fmt"
	"slices"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// admit settles whether the client loads the entry here and now. One that the user has switched off is skipped. One
// that waits for the user's consent gets a problem, and is examined all the same.
func (r *reader) admit(g group) {
	c, server := r.config, &r.server
	if g.notHere != "" {
		r.yields = true
		r.switchOff("%s", g.notHere)
	}
	if c.Plugin != nil {
		r.admitPlugin()
	}
	if r.client.admit != nil && c.Path != "" {
		r.client.admit(r)
	}
	if local := c.localPath(); local != nil && c.doc.Find(local).Get(server.Name) != nil && c.doc.Root.Get(r.client.root).Get(server.Name) != nil {
		if inside(server.Key, local) {
			server.Problems = append(server.Problems, overriding(localScope, userScope, "this file"))
		} else {
			r.switchOff("%s", c.overridden(server.Name, userScope, localScope, "this file"))
		}
	}
	if reason := c.shadowed[keyOf(server.Key)]; reason != "" {
		r.switchOff("%s", reason)
	}
}

// switchOff skips an entry that the client does not start either. The first such reason stands.
func (r *reader) switchOff(format string, args ...any) {
	if r.server.Sealed {
		r.server.Sealed, r.server.Skip = false, ""
	}
	r.skip(fmt.Sprintf(format, args...))
}

// hold reports an entry that the client loads only once the user agrees. That stays the user's own decision.
func (r *reader) hold(code, message, help string) {
	if r.config.Installed() && Hold(r.server) == nil {
		r.yields = r.yields || r.config.Shared
		r.server.Problems = append(r.server.Problems, evidence.Problem{ID: code, Code: code, Message: message, Help: help})
	}
}

// holdUntrusted is told whether the client has yet to ask about the folder, which in some modes it never does.
func (r *reader) holdUntrusted(folder, help string, unasked bool) {
	r.hold(evidence.FolderUntrusted, fmt.Sprintf("%s does not load this server in %s, which you have not marked as trusted", r.client.Title, folder),
		"if you trust that folder, "+help)
	if unasked {
		r.server.Problems[len(r.server.Problems)-1].ID = evidence.UnaskedTrustProblem
	}
}

// Hold is the problem of a server that waits for the user's consent in its client, or nil.
func Hold(server evidence.Server) *evidence.Problem {
	at := slices.IndexFunc(server.Problems, func(p evidence.Problem) bool {
		return p.Code == evidence.ApprovalPending || p.Code == evidence.FolderUntrusted
	})
	if at < 0 {
		return nil
	}
	return &server.Problems[at]
}

// commandLine writes a command for the user to copy.
func (m Machine) commandLine(words ...string) string { return launchers.Quote(m.Env.OS, words...) }

// readFilters reads the entry's own lists of tools.
func (r *reader) readFilters() {
	keepList, dropList := r.client.fields.keepList, r.client.fields.dropList
	if list := r.node.Get(keepList); keepList != "" && is(list, document.Array) {
		r.server.Filters = append(r.server.Filters, evidence.ToolFilter{Setting: keepList, Keeps: true, Names: texts(list)})
	}
	if dropList != "" {
		r.withhold(dropList, texts(r.node.Get(dropList)))
	}
}

// withhold notes a setting that keeps these tools from the model.
func (r *reader) withhold(setting string, names []string) {
	if len(names) > 0 {
		r.server.Filters = append(r.server.Filters, evidence.ToolFilter{Setting: setting, Names: names})
	}
}

func (r *reader) withholdAll(setting string) {
	r.server.Filters = append(r.server.Filters, evidence.ToolFilter{Setting: setting, All: true})
}

// keepAll withdraws the entry's list of tools to offer.
func (r *reader) keepAll() {
	r.server.Filters = slices.DeleteFunc(r.server.Filters, func(f evidence.ToolFilter) bool { return f.Keeps })
}
