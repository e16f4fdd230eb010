package clientlog

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

// minPrivate is the length from which a value is worth hiding. A shorter one would also match within other words.
const minPrivate = 4

// hider hides the arguments of the run's failed calls.
func (r *Run) hider() func(string) string {
	var calls []evidence.ToolCall
	for _, call := range r.Calls {
		if call.Arguments != nil {
			calls = append(calls, call.Again())
		}
	}
	return Hider(calls)
}

// Hider gives a function that hides the values in the arguments of calls, which errors often echo.
func Hider(calls []evidence.ToolCall) func(string) string {
	var values []string
	for _, call := range calls {
		values = append(values, valuesIn(call.Arguments)...)
	}
	return redact.Private(values)
}

// valuesIn lists the texts and numbers at any depth, and each line of a text, but not the names of members.
func valuesIn(raw json.RawMessage) (values []string) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return values
		}
		var text string
		switch value := token.(type) {
		case string:
			text = value
		case json.Number:
			text = value.String()
		}
		if bytes.HasPrefix(bytes.TrimSpace(raw[decoder.InputOffset():]), []byte(":")) {
			continue
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= minPrivate {
				values = append(values, line)
			}
		}
	}
}

// sameCall bounds how far apart a log and a transcript put the end of one call.
const sameCall = 10 * time.Second

// TakeArguments finds a logged call in the runs of a transcript, where the tool's name may be respelt.
func (c *Call) TakeArguments(transcript []*Run) {
	nearest := sameCall
	for _, run := range transcript {
		for _, other := range run.Calls {
			apart := other.Ended.Sub(c.Ended).Abs()
			if other.Failure != nil && apart < nearest && lettersOf(other.Tool) == lettersOf(c.Tool) {
				nearest, c.Arguments = apart, other.Arguments
			}
		}
	}
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, name)
}
