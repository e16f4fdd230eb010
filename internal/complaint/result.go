package complaint

import (
	"encoding/json"
	"strings"
)

const (
	// maxErrorReport is longer than a message with its traceback. More than that is a log or a document.
	maxErrorReport = 4000
	// A report of an error has a failureWord within its first errorOpening bytes.
	errorOpening         = 60
	failureWord  pattern = `error|fail|false|exception|traceback|unable|could`
	// opensWithError is how a handler words what it has caught.
	opensWithError pattern = `^\PL{0,8}(?:(?:Error|ERROR|(?:Unexpected|Internal|API|Tool) [Ee]rror|An (?:unexpected )?error occurred|\w+(?:Error|Exception))(?: \w+ing [^:\n]{1,80}| \(?\d{3}\)?)?:\**\s|` +
		`Failed to \w[^:\n]{0,80}: |Traceback \(most recent)`
	// opensWithFailure is the same in a sentence, which only a short result can be taken for.
	opensWithFailure pattern = `^\PL{0,8}(?:Failed to|Unable to|Could not|Couldn't|Error (?:while|\w+ing)|(?:The )?(?:[Rr]equest|API (?:call|request)|[Oo]peration) failed)\b`
	maxSentence              = 300
	aboutErrors      pattern = `^\PL*Error (?:handling|logging|reporting|tracking|monitoring) (?:in|for|with|and|best)\b`
)

// IsErrorReport reports whether a tool's result is an error and nothing else. Many servers return what they catch as plain text.
func IsErrorReport(text string) bool {
	text = strings.TrimSpace(text)
	if len(text) > maxErrorReport || !failureWord.Matches(strings.ToLower(text[:min(len(text), errorOpening)])) {
		return false
	}
	if !strings.HasPrefix(text, "{") {
		return (opensWithError.Matches(text) || len(text) < maxSentence && opensWithFailure.Matches(text)) && !aboutErrors.Matches(text)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &members) != nil {
		return false
	}
	reason := string(members["error"])
	hasReason := len(reason) > len(`""`) && strings.ContainsAny(reason[:1], `"{`)
	saysFailed := string(members["success"]) == "false" || string(members["ok"]) == "false" || string(members["status"]) == `"error"`
	return hasReason && len(members) == 1 || saysFailed && (hasReason || members["message"] != nil || members["errors"] != nil)
}
