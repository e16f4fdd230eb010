package transcript

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wire"
)

// envelopeDefects checks what stands around the result in a reply that can be read.
func (t *Transcript) envelopeDefects(request, reply *wire.Event) (defects []evidence.Defect) {
	add := func(kind evidence.DefectKind, format string, args ...any) {
		defects = append(defects, evidence.Defect{Kind: kind, Fault: fmt.Sprintf(format, args...)})
	}
	members := reply.Members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		switch {
		case name == "jsonrpc" || name == "id" || name == "result":
		case name == "error" || name == "method":
			add(evidence.MixedReply, "%q: %s stands beside the result, and must be left out", name, clip.Words(string(members[name]), 40))
		case len(defects) < maxFaults:
			add(evidence.ExtraMember, "%q stands beside the result, where only jsonrpc and id belong", clip.Words(name, 100))
		}
	}
	switch id := members["id"]; {
	case typeOf(id) == jsonText && !strings.HasPrefix(string(request.ID), `"`):
		add(evidence.QuotedID, "the id is the text %s, but the request had the number", id)
	case typeOf(id) == jsonNumber && string(id) != string(request.ID):
		add(evidence.FractionalID, "the id is %s, but the request had %s", clip.Words(string(id), 40), request.ID)
	}
	if reply.Part > 0 && request.Part == 0 && !t.remote() {
		add(evidence.UnaskedBatch, "the reply is wrapped in a list, as only a batch's may be")
	}
	if escape := loneSurrogate(reply.Body); escape != "" && members != nil {
		add(evidence.NotUnicode, "%s is half of a character, as when text is cut within an emoji", escape)
	}
	return defects
}

// noteEnvelope keeps each kind of defect with the first answer that shows it.
func (t *Transcript) noteEnvelope(request, reply *wire.Event) {
	hello := t.trace.Hello
	for _, d := range t.envelopeDefects(request, reply) {
		switch {
		case hello != nil && slices.ContainsFunc(hello.Defects, func(old evidence.Defect) bool { return old.Kind == d.Kind }):
		case request.Method == ListTools:
			t.noteDefect(d.Kind, d.Fault)
		case hello != nil:
			hello.Defects = append(hello.Defects, d)
		}
	}
}

// loneSurrogate finds an escape in JSON text that lacks the other half of its pair.
func loneSurrogate(text string) string {
	const width = len(`\ud83d`)
	unit := func(text string) rune {
		if len(text) < width || !strings.HasPrefix(text, `\u`) {
			return 0
		}
		value, _ := strconv.ParseUint(text[2:width], 16, 16)
		return rune(value)
	}
	for at := strings.IndexByte(text, '\\'); at >= 0 && at+1 < len(text); at = strings.IndexByte(text, '\\') {
		text = text[at:]
		switch first := unit(text); {
		case !utf16.IsSurrogate(first):
			text = text[2:]
		case utf16.DecodeRune(first, unit(text[width:])) == '\uFFFD':
			return text[:width]
		default:
			text = text[2*width:]
		}
	}
	return ""
}
