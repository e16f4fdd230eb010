package clients

import (
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/evidence"
)

// convert puts the edit's command in the place of a URL and its headers, or its URL in the place of a command and what goes with that.
func (r *reader) convert(s *splicer, edit Edit) {
	f := r.client.fields
	drop := func(path ...string) {
		if r.config.doc.Find(r.field(path...)) != nil {
			s.remove(r.field(path...)...)
		}
	}
	switch {
	case edit.URL != "" && len(f.url) == 0, r.layout == lineInURL:
		s.fail(ErrUnsupported)
	case edit.URL != "":
		s.set(document.Text(edit.URL), r.field(f.url[0])...)
		for _, key := range []string{r.commandKey, r.argsKey, r.envKey, f.passList, "cwd"} {
			drop(key)
		}
		r.retype(s, evidence.HTTP)
	default:
		if f.commandList {
			s.set(document.Strings(edit.Argv...), r.field(f.command)...)
		} else {
			s.set(document.Text(edit.Argv[0]), r.field(f.command)...)
			s.set(document.Strings(edit.Argv[1:]...), r.field(r.argsKey)...)
		}
		drop(r.urlKey)
		drop(r.headersPath...)
		if f.word(evidence.Stdio) == "" {
			drop("type")
		}
		r.retype(s, evidence.Stdio)
	}
}

// unsetFields removes what the edit names. A field that was merged in from another file is not found.
func (r *reader) unsetFields(s *splicer, edit Edit) {
	for _, name := range edit.UnsetEnv {
		s.remove(r.field(r.envKey, name)...)
	}
	for _, name := range edit.UnsetHeaders {
		s.remove(r.field(slices.Concat(r.headersPath, []string{name})...)...)
	}
	if edit.UnsetCwd {
		s.remove(r.field("cwd")...)
	}
}

// Unbridged is the address that a bridge could lead to: the URL of an entry, or one among its words. It is "" if there is none.
func Unbridged(server evidence.Server) string {
	at := slices.IndexFunc(server.Argv, func(word string) bool {
		return strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://")
	})
	if at < 0 {
		return server.URL
	} else if slices.ContainsFunc(server.Argv, func(word string) bool { return strings.Contains(word, "mcp-remote") }) {
		return ""
	}
	return server.Argv[at]
}
