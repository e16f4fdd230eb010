package recorder

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/recording"
	"mcp-doctor/internal/redact"
	"mcp-doctor/internal/transcript"
	"mcp-doctor/internal/wire"
)

// lookBack is how much of the line before is searched along with a line of text, for a secret that spans both.
const lookBack = 256

// maxSearched is how many lines are searched for keys that have no name. Servers print their settings as they start.
const maxSearched = 2000

// masker takes the secrets out of events, in their order.
type masker struct {
	secrets *redact.Redactor
	// previous are the ends of the last stray line and the last line of stderr.
	previous [2]string
	// names remembers masked methods and tools, which repeat.
	names    map[string]string
	searched int
}

func (m *masker) mask(e *entry) {
	e.Method, e.Tool, e.Client = m.name(e.Method), m.name(e.Tool), m.name(e.Client)
	e.ID, e.Cancels = m.id(e.ID), m.id(e.Cancels)
	if e.Reason != "" || e.Detail != "" {
		e.Reason, e.Detail = m.secrets.Text(e.Reason), m.secrets.Text(e.Detail)
	}
	if e.Extra != nil {
		e.Extra = redact.Value(m.secrets, e.Extra)
	}
	if e.Body == "" {
		return
	}
	switch e.Type {
	case wire.Said, recording.WholeCall:
		masked := m.secrets.Text(e.Body)
		if e.Kind == wire.Request && e.Method == transcript.CallTool && (masked != e.Body || strings.Contains(e.Body, "@")) {
			m.secrets.LearnArguments(e.Body) // stderr can repeat them long before the call is known to fail
			masked = m.secrets.Text(e.Body)
		}
		e.Body = masked
	case wire.Logged:
		e.Body = m.line(&m.previous[1], charset.Decode([]byte(e.Body)))
	default:
		e.Body = m.line(&m.previous[0], e.Body)
	}
	if e.Cut {
		e.Body = withoutLastWord(e.Body)
	}
	if e.Size > e.limit && len(e.Body) > e.limit {
		e.Body, e.Cut = clip.Bytes(e.Body, e.limit), true
	}
}

func (m *masker) name(name string) string {
	masked, known := m.names[name]
	if !known && name != "" {
		if m.names == nil || len(m.names) == 1000 {
			m.names = map[string]string{}
		}
		masked = m.secrets.Text(name)
		m.names[name] = masked
	}
	return masked
}

func (m *masker) id(id wire.ID) wire.ID {
	if !strings.HasPrefix(string(id), `"`) {
		return id
	}
	masked := m.secrets.Text(string(id))
	if masked != string(id) && !json.Valid([]byte(masked)) {
		return `"[masked:id]"`
	}
	return wire.ID(masked)
}

func (m *masker) line(previous *string, text string) string {
	if m.searched < maxSearched || strings.Contains(text, "input_value=") {
		m.searched++
		m.secrets.LearnOutput(*previous + "\n" + text)
	}
	masked := m.secrets.Lines([]string{*previous, text})[1]
	*previous = strings.Clone(text[max(len(text)-lookBack, 0):])
	return masked
}

// withoutLastWord drops the word that a cut went through, which may be the start of a secret too long to recognise.
func withoutLastWord(text string) string {
	end := len(text)
	for end > 0 && !strings.ContainsRune(" \t\",;'\\", rune(text[end-1])) {
		end--
	}
	if len(text)-end > 4*margin { // data such as an image; no token is that long
		return text
	}
	return text[:end]
}

// preserveBytes moves a body that JSON cannot hold.
func (e *entry) preserveBytes() {
	if !utf8.ValidString(e.Body) {
		e.Extra, e.Body = &recording.Extra{Bytes: []byte(e.Body)}, ""
	}
}
